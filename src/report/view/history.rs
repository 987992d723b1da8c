//! Across runs: what needs attention, the differences that rules keep out of plans, and the rules that never act.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::attention::{Attention, Concerns};
use super::item::{Resource, Rewrite, RuleName};
use super::merged;
use super::page::{Page, minute};
use super::room::{self, Room};
use super::seen::{Counter, Seen};
use crate::policy::{Mode, Origin, Policy, Rule};
use crate::report::journal::{Event, Line};
use crate::report::log::{Effect, Entry};
use crate::report::tag::{FOLDER, Labels, WORKSPACE};
use crate::report::terminal::counted;

pub struct History<'p> {
    in_force: BTreeMap<RuleName, &'p Rule>,
    /// A label, the folder or the workspace.
    by: Option<String>,
    /// By their value of that. Without one, all is under `None`.
    groups: BTreeMap<Option<String>, Group<'p>>,
    counter: Counter,
    room: Room,
    concerns: Concerns,
    /// For the names of groups and rules.
    names: Room,
}

#[derive(Default)]
struct Group<'p> {
    whole: Option<Seen>,
    attention: Attention,
    /// By resource, rule and path.
    hidden: BTreeMap<(Resource, RuleName, Option<String>), Hidden>,
    acted: BTreeMap<RuleName, Seen>,
    /// The labels of the rules in force that had objects of their types, as journals tell.
    offered: Option<BTreeSet<&'p str>>,
    /// The same as the log tells, which does not know what policy a run had.
    named: BTreeSet<&'p str>,
}

struct Hidden {
    latest: Rewrite,
    /// What `latest` takes of the room.
    size: usize,
    seen: Seen,
}

impl<'p> History<'p> {
    pub fn new(policy: &'p Policy, by: Option<String>) -> Self {
        let named = policy.rules.iter().map(|rule| {
            let Origin { label, layer, .. } = rule.origin.clone();
            (RuleName { rule: label, kind: rule.kind.name().into(), layer }, rule)
        });
        let groups = by.is_none().then(|| (None, Group::default())).into_iter().collect();
        let (counter, room, concerns, names) = Default::default();
        Self { in_force: named.collect(), by, groups, counter, room, concerns, names }
    }

    /// The key of the group of a run, which is made if need be. `None` if there is no room for it.
    fn key(
        &mut self,
        [folder, workspace]: [Option<&String>; 2],
        labels: &Labels,
    ) -> Option<Option<String>> {
        let key = self.by.as_deref().and_then(|by| match by {
            FOLDER => folder.cloned(),
            WORKSPACE => workspace.cloned(),
            label => labels.get(label).cloned(),
        });
        if !self.groups.contains_key(&key) {
            self.names.admit(key.as_ref().map_or(0, String::len), None).then_some(())?;
            self.groups.insert(key.clone(), Group::default());
        }
        Some(key)
    }

    pub fn note(&mut self, Line { run, event, .. }: &Line) {
        let key = self.key([Some(&run.folder), Some(&run.workspace)], &run.labels);
        if let (Event::Planned(labels), Some(group)) =
            (event, key.and_then(|key| self.groups.get_mut(&key)))
        {
            let in_force = self.in_force.values().map(|rule| &*rule.origin.label);
            group
                .offered
                .get_or_insert_default()
                .extend(in_force.filter(|it| labels.iter().any(|label| label == it)));
        }
    }

    pub fn add(&mut self, entry: &Entry) {
        let Some(key) = self.key([entry.folder.as_ref(), entry.workspace.as_ref()], &entry.labels)
        else {
            return;
        };
        let Some(group) = self.groups.get_mut(&key) else { return };
        if let (Some(type_name), None) = (&entry.resource_type, &group.offered) {
            let naming = self.in_force.values().filter(|rule| rule.names(type_name));
            group.named.extend(naming.map(|rule| &*rule.origin.label));
        }
        let unseen = || Seen::new(entry.time);
        self.counter.add(group.whole.get_or_insert_with(unseen), &key, entry);
        group.attention.add(entry, &mut self.concerns);
        if matches!(
            entry.effect,
            Effect::Skipped | Effect::Protected | Effect::Dropped | Effect::Flagged
        ) {
            return;
        }
        let (name, size) = (RuleName::of(entry), room::size(entry));
        // A rule in force always has room, so it is never taken for idle.
        let is_listed = group.acted.contains_key(&name) || self.in_force.contains_key(&name);
        if !is_listed && !self.names.admit(name.rule.len() + name.kind.len(), None) {
            return;
        }
        let rule = (&key, &entry.rule, &entry.kind, entry.layer as u8);
        self.counter.add(group.acted.entry(name.clone()).or_insert_with(unseen), rule, entry);
        if entry.effect != Effect::Kept || entry.mode != Mode::Enforce {
            return;
        }
        let place = (Resource::of(entry), name, entry.path.clone());
        if !group.hidden.contains_key(&place) && !self.room.admit(size, None) {
            return;
        }
        let first = || Hidden { latest: Rewrite::of(entry), size, seen: unseen() };
        let hidden = group.hidden.entry(place).or_insert_with(first);
        if entry.time > hidden.seen.last {
            if !self.room.admit(size, Some(hidden.size)) {
                return;
            }
            (hidden.latest, hidden.size) = (Rewrite::of(entry), size);
        }
        self.counter.add(&mut hidden.seen, (rule, Resource::of(entry), &entry.path), entry);
    }

    pub fn notices(&self) -> Vec<String> {
        [self.concerns.notice(), self.names.notice(), self.room.notice()]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The rules that had objects of their types to act on. A `deny` that nobody breaks is doing its job.
    fn idle(&self, group: &Group<'_>) -> Vec<(&RuleName, &Origin)> {
        let is_idle = |(name, rule): &(&RuleName, &&Rule)| {
            !group.acted.contains_key(name)
                && rule.as_deny().is_none()
                && group.offered.as_ref().unwrap_or(&group.named).contains(&*name.rule)
        };
        self.in_force.iter().filter(is_idle).map(|(name, rule)| (name, &rule.origin)).collect()
    }

    pub fn json(&self) -> Json {
        let of = |group: &Group<'_>| {
            let hidden =
                group.hidden.iter().map(|((resource, name, _), Hidden { latest, seen, .. })| {
                    merged([json!(resource), json!(name), json!(latest), json!(seen)])
                });
            let acted = group.acted.iter().map(|(name, seen)| merged([json!(name), json!(seen)]));
            let idle =
                self.idle(group).into_iter().map(|(name, Origin { file, line, pack, .. })| {
                    merged([json!(name), json!({"file": file, "line": line, "pack": pack})])
                });
            let fields = [
                ("period", json!(group.whole)),
                ("hidden", hidden.collect()),
                ("acted", acted.collect()),
                ("never_acted", idle.collect()),
            ];
            merged([group.attention.json(), Json::from_iter(fields)])
        };
        let report = match &self.by {
            None => merged(self.groups.values().map(of)),
            Some(by) => {
                let groups = self
                    .groups
                    .iter()
                    .map(|(value, group)| merged([json!({"value": value}), of(group)]));
                Json::from_iter([("by", json!(by)), ("groups", groups.collect())])
            }
        };
        let left_out = self.room.left_out + self.concerns.left_out + self.names.left_out;
        merged([report, json!({"left_out_lines": left_out})])
    }

    /// All that needs attention comes before any rule, and all rules before any hidden difference, so
    /// that a page which is cut loses the least.
    pub fn write(&self, page: &mut Page) {
        let title = |key: &Option<String>, page: &Page| match (&self.by, key) {
            (None, _) => "trueplan".into(),
            (Some(by), Some(value)) => {
                format!("{} {}: trueplan", page.quote(by), page.quote(value))
            }
            (Some(by), None) => format!("Without {}: trueplan", page.quote(by)),
        };
        let among = |key: &Option<String>, page: &Page| match (self.by.as_deref(), key) {
            (None | Some(FOLDER | WORKSPACE), _) | (_, None) => String::new(),
            (Some(by), Some(value)) => format!(" of {} {}", page.quote(by), page.quote(value)),
        };
        if self.groups.is_empty() {
            page.paragraph(super::NOTHING);
        }
        for (key, group) in &self.groups {
            group.attention.write(page, |entry, page| {
                format!(
                    "{}{}, last at {}",
                    Resource::of(entry).place.show(page),
                    among(key, page),
                    minute(entry.time)
                )
            });
        }
        for (key, group) in &self.groups {
            match &group.whole {
                Some(whole) => page.title(&format!("{} logged {}", title(key, page), whole.show())),
                None => page.title(&format!("{} has logged no rewrites.", title(key, page))),
            }
            self.write_rules(page, group);
        }
        if self.by.is_some() && self.groups.values().any(|group| !group.hidden.is_empty()) {
            page.title("The differences that rules are hiding");
        }
        for (key, group) in &self.groups {
            let mut above = None;
            for ((resource, name, _), Hidden { latest, seen, .. }) in &group.hidden {
                if above.replace(resource) != Some(resource) {
                    page.heading(&format!(
                        "Hidden on {}{}{}",
                        resource.show(page),
                        resource.place.show(page),
                        among(key, page)
                    ));
                }
                page.item(0, &latest.show(page));
                page.item(1, &format!("by {} in {}", name.show(page), seen.show()));
            }
        }
    }

    fn write_rules(&self, page: &mut Page, group: &Group<'_>) {
        if !group.acted.is_empty() {
            page.heading(&format!("{} acted", counted(group.acted.len(), "rule")));
        }
        for (name, seen) in &group.acted {
            page.item(0, &format!("{} in {}", name.show(page), seen.show()));
        }
        let idle = self.idle(group);
        if !idle.is_empty() {
            page.heading(&format!("{} in force never acted", counted(idle.len(), "rule")));
        }
        for (name, origin) in idle {
            let place = page.quote(&format!("{}:{}", origin.file, origin.line));
            page.item(0, &format!("{} ({place})", name.show(page)));
        }
    }
}
