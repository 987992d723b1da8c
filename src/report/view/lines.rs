//! The lines in which `trueplan run` names each rewritten object, ahead of Terraform's plan.
//!
//! Terraform closes each provider before it shows a plan, and waits until that is done. So a proxy's
//! rewrites are held until then, and printed together and in order.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::item::{Rewrite, RuleName};
use super::name::Name;
use super::page::{Page, printable, wrap};
use crate::policy::packs::PACK_FILE;
use crate::report::log::{Effect, Entry};
use crate::report::message::INFERRED;
use crate::report::terminal::counted;

/// The most lines that a run gives to single rewrites.
const MAX_SINGLE: usize = 50;
/// The most rewrites that a group's first line lists.
const MAX_LISTED: usize = 4;

#[derive(Default)]
pub struct Lines {
    /// By the proxy's process id, the rewrites of each of its calls.
    held: BTreeMap<u32, Vec<Vec<Entry>>>,
    /// An apply plans again, and what it finds once more is no news.
    told: HashSet<(Name, Fact)>,
    singles: usize,
    has_told_caveat: bool,
    told_reasons: HashSet<String>,
}

/// A rewrite without the value that it displaced, which may be unknown in one plan and not the next.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Fact {
    rule: String,
    path: Option<String>,
    effect: Effect,
    after: String,
}

/// A rewrite in words.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Told {
    by: String,
    brief: String,
    full: String,
}

impl Lines {
    /// `entries` are the rewrites of one call about one object.
    pub fn hold(&mut self, proxy: u32, entries: Vec<Entry>) {
        let calls = self.held.entry(proxy).or_default();
        // Only the second call of a replacement that the user forces shows that nothing was kept.
        let is_loss = |entry: &&Entry| entry.effect == Effect::Lost && entry.address.is_some();
        for lost in entries.iter().filter(is_loss) {
            let is_undone = |entry: &Entry| {
                (entry.effect, &entry.address, &entry.rule, &entry.path)
                    == (Effect::Kept, &lost.address, &lost.rule, &lost.path)
            };
            calls.iter_mut().for_each(|call| call.retain(|entry| !is_undone(entry)));
        }
        calls.push(entries);
    }

    /// What there is to say of one proxy's rewrites, or else of all that are held. A message may
    /// have further lines, which are indented.
    pub fn release(&mut self, proxy: Option<u32>) -> Vec<String> {
        let is_due = |held_for: &u32, _: &mut _| proxy.is_none_or(|proxy| proxy == *held_for);
        let mut calls: Vec<_> = self.held.extract_if(.., is_due).flat_map(|(_, all)| all).collect();
        for call in &mut calls {
            call.retain(|entry| !self.told.contains(&(Name::of(entry), Fact::of(entry))));
        }
        for entry in calls.iter().flatten() {
            let names = Name::all_of(entry);
            self.told.extend(names.into_iter().map(|name| (name, Fact::of(entry))));
        }

        let rewrites = named(&calls);
        let mut messages: Vec<_> = if self.singles + rewrites.len() <= MAX_SINGLE {
            self.singles += rewrites.len();
            rewrites.iter().map(|(name, told)| single(name, told)).collect()
        } else {
            grouped(&rewrites)
        };
        // A pack's reasons are in its page, and would double the lines.
        for entry in calls.iter().flatten().filter(|it| !it.file.starts_with(PACK_FILE)) {
            let by = RuleName::of(entry).show(&Page::new(false));
            let reason = entry.reason.as_ref().map(|it| format!("{by}: {}", printable(it)));
            messages.extend(reason.filter(|it| self.told_reasons.insert(it.clone())));
        }
        if !self.has_told_caveat && calls.iter().flatten().any(|entry| entry.inferred) {
            self.has_told_caveat = true;
            messages.push(wrapped(format!("\"inferred\": {INFERRED}").split(' ')));
        }
        messages
    }
}

impl Fact {
    fn of(entry: &Entry) -> Self {
        let Entry { rule, path, effect, after, .. } = entry;
        Self { rule: rule.clone(), path: path.clone(), effect: *effect, after: after.to_string() }
    }
}

impl Told {
    fn of(entry: &Entry) -> Self {
        let (page, rewrite) = (Page::new(false), Rewrite::of(entry));
        let inferred = if entry.inferred { ", inferred" } else { "" };
        let by = format!("[{}{inferred}]{}", RuleName::of(entry).show(&page), rewrite.audit_note());
        Self { by, brief: rewrite.brief(&page), full: rewrite.with_values(&page) }
    }
}

/// Each rewrite with its object. Calls about objects that cannot be told apart are counted.
fn named(calls: &[Vec<Entry>]) -> BTreeSet<(Name, Told)> {
    let mut counts = HashMap::<_, (usize, &Entry)>::new();
    for call in calls {
        // Two keys that are withheld look alike, but are of one object.
        let distinct: HashMap<_, _> = call.iter().map(|entry| (Told::of(entry), entry)).collect();
        for (told, entry) in distinct {
            counts.entry((Name::of(entry), told)).or_insert((0, entry)).0 += 1;
        }
    }
    let with_names = |((_, told), (count, entry)): ((Name, Told), _)| {
        Name::of_several(entry, count).into_iter().map(move |name| (name, told.clone()))
    };
    counts.into_iter().flat_map(with_names).collect()
}

fn single(name: &Name, told: &Told) -> String {
    format!("{}: {} {}", name.whole, told.full, told.by)
}

/// One message for each resource and rule.
fn grouped(rewrites: &BTreeSet<(Name, Told)>) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (name, told) in rewrites {
        groups.entry((&name.resource, &told.by)).or_default().push((name, told));
    }
    let message = |((resource, by), group): (_, Vec<(&Name, &Told)>)| {
        let names = Vec::from_iter(BTreeSet::from_iter(group.iter().map(|(name, _)| *name)));
        let briefs = BTreeSet::from_iter(group.iter().map(|(_, told)| told.brief.as_str()));
        let mut what = Vec::from_iter(briefs.iter().copied().take(MAX_LISTED)).join(", ");
        if briefs.len() > MAX_LISTED {
            what += &format!(" and {} more", briefs.len() - MAX_LISTED);
        }
        match (group.as_slice(), names.as_slice()) {
            ([(name, told)], _) => single(name, told),
            (_, [only]) => format!("{}: {what} {by}", only.whole),
            _ => {
                let keys = wrapped(names.iter().map(|name| name.key.as_str()));
                format!("{resource}: {what} {by} in {}:\n  {keys}", counted(names.len(), "object"))
            }
        }
    };
    groups.into_iter().map(message).collect()
}

fn wrapped<'a>(words: impl Iterator<Item = &'a str>) -> String {
    wrap(words).join("\n  ")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::report::view::merged;

    fn call(fields: Json) -> Vec<Entry> {
        let usual = json!({
            "version": 1, "time": "2026-03-02T09:00:00Z", "run_id": "", "resource_type": "t",
            "resource_id": "i", "rule": "r", "kind": "own", "layer": "project", "file": "", "line": 1,
            "policy_digest": "", "mode": "enforce", "effect": "kept", "path": "size", "before": 2,
            "after": 7,
        });
        vec![serde_json::from_value(merged([usual, fields])).unwrap()]
    }

    fn said(lines: &mut Lines, calls: impl IntoIterator<Item = Json>) -> Vec<String> {
        calls.into_iter().for_each(|fields| lines.hold(1, call(fields)));
        lines.release(Some(1))
    }

    #[test]
    fn objects_that_cannot_be_told_apart_are_named_only_as_far_as_is_known() {
        let twin = json!({"twins": ["t.a[0]", "t.a[1]"]});
        for (calls, names) in [
            (vec![twin.clone(), twin.clone()], &["t.a[0]", "t.a[1]"][..]),
            (vec![twin], &["1 of the identical objects t.a[0], t.a[1]"]),
            (vec![json!({}), json!({}), json!({"resource_id": "j"})], &["t i (2 objects)", "t j"]),
            (vec![json!({"resource_id": null})], &["t (no id)"]),
            (vec![json!({"address": "t.a[\"\u{1b}\"]"})], &[r#"t.a["\u001b"]"#]),
        ] {
            let line = |name| format!("{name}: size kept: 7 instead of 2 [own \"r\"]");
            assert_eq!(said(&mut Lines::default(), calls), Vec::from_iter(names.iter().map(line)));
        }
    }

    #[test]
    fn a_later_plan_tells_only_what_is_new() {
        let lines = &mut Lines::default();
        let first = json!({"address": "t.a", "before": "(known after apply)", "inferred": true});
        assert_eq!(said(lines, [first]).len(), 2);
        // The same object with its address, and without.
        assert_eq!(said(lines, [json!({"address": "t.a"}), json!({})]), [""; 0]);
        let moved = json!({"address": "t.a", "after": 9, "inferred": true});
        assert_eq!(
            said(lines, [moved, json!({"address": "t.b"})]),
            [
                "t.a: size kept: 9 instead of 2 [own \"r\", inferred]",
                "t.b: size kept: 7 instead of 2 [own \"r\"]"
            ]
        );
    }

    #[test]
    fn each_proxy_is_released_on_its_own_and_all_share_one_limit() {
        let mut lines = Lines::default();
        for (proxy, index) in (1..=2).flat_map(|proxy| (0..30).map(move |index| (proxy, index))) {
            let address = format!("module.m[\"a.b]\"].t.p{proxy}[{index}]");
            lines.hold(proxy, call(json!({ "address": address })));
        }
        let singles = lines.release(Some(1));
        assert_eq!(singles.len(), 30);
        assert!(singles[10].starts_with("module.m[\"a.b]\"].t.p1[10]: "), "{singles:?}");
        let [group] = &lines.release(None)[..] else { panic!("not one group") };
        let (head, keys) = group.split_once('\n').unwrap();
        assert_eq!(head, "module.m[*].t.p2[*]: size kept [own \"r\"] in 30 objects:");
        assert!(keys.split_whitespace().eq((0..30).map(|index| format!("[\"a.b]\"][{index}]"))));
    }
}
