//! Drafts as rules, each under its evidence, and then the reasons for what gets no rule.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::drafts::{Draft, Drafts};
use super::{Confidence, Kind, Side};
use crate::authoring::hcl;

/// How many sentences of one sort a rule shows, and how many objects a sentence names.
const SHOWN: usize = 4;

/// Nothing if there is nothing to say.
pub fn render(drafts: &Drafts, workspace: &str, today: Date) -> String {
    let refusals = drafts.refused.iter().map(|(reason, objects)| {
        let lines = objects.iter().map(|(object, paths)| {
            let paths = Vec::from_iter(paths.iter().map(ToString::to_string)).join(", ");
            hcl::comment(format!("- {object}: {paths}").trim_end_matches(": "))
        });
        hcl::comment(&format!("NO RULE: {reason}")) + &String::from_iter(lines)
    });
    let mut blocks: Vec<String> =
        drafts.rules.iter().map(|it| annotated(it, today)).chain(refusals).collect();
    if !blocks.is_empty() {
        blocks.insert(0, hcl::comment(&format!("From a plan of the workspace {workspace:?}.")));
    }
    blocks.join("\n")
}

/// One rule under its evidence.
pub fn annotated(draft: &Draft, today: Date) -> String {
    let mut evidence = Vec::from_iter(&draft.evidence);
    evidence.sort_by_key(|(_, objects)| *objects);
    let evidence = evidence.into_iter().map(|(sentence, objects)| {
        format!("{}: {sentence}", some(objects.iter().cloned(), "and", "more").join(", "))
    });
    let mut notes = some(evidence, "And", "more like these.");
    notes.extend(some(draft.signs.iter().map(|it| format!("OWNER: {it}")), "And", "more signs."));
    if draft.lacks_sign() {
        notes.push("NO SIGN OF AN OWNER among the objects of this plan.".into());
    }
    notes.extend(draft.packs.iter().map(|sentence| format!("PACK: {sentence}")));
    notes.extend(match &draft.form.confidence {
        Confidence::Proven => None,
        Confidence::Unproven(what) => Some(format!("UNPROVEN: {what}")),
        Confidence::HeldBack(why) => Some(format!("HELD BACK: {why}")),
    });
    if draft.replaces_ignore_changes() {
        notes.push(
            "IGNORED: Add this rule, apply, and then take the path out of `ignore_changes`.".into(),
        );
    } else if draft.form.is_ignored {
        notes.push("IGNORED: Add this rule and apply. Your edits then arrive, and the module stays as it is.".into());
    }
    let notes: String = notes.iter().map(|note| hcl::comment(note)).collect();
    let code = code(draft, today);
    notes + &if draft.is_active() { code } else { hcl::commented_out(&code) }
}

/// The rule, and the `adopt` block that it needs.
pub fn code(draft: &Draft, today: Date) -> String {
    let addresses = draft.adopted.iter().flat_map(|object| &object.addresses);
    let address = draft.adopted.iter().all(|it| !it.addresses.is_empty());
    let narrowing = address.then(|| ("address", one_or_list(addresses.map(|it| &**it).collect())));
    let adopt = hcl::adopt(&format!("{} as applied", draft.label), &draft.label, narrowing, today);
    rule(draft) + if draft.needs_adopt() { &adopt } else { "" }
}

/// The first few of `all`, and then how many are left, between `before` and `after`.
pub fn some(all: impl ExactSizeIterator<Item = String>, before: &str, after: &str) -> Vec<String> {
    let left = all.len().saturating_sub(SHOWN);
    all.take(SHOWN).chain((left > 0).then(|| format!("{before} {left} {after}"))).collect()
}

fn rule(draft: &Draft) -> String {
    let kind = &draft.form.kind;
    let mut arguments = Vec::new();
    let mut set = |name: &str, value: String| arguments.push((name.to_owned(), value));
    if *kind != Kind::Use {
        set("resource", one_or_list(draft.types()));
    }
    if !draft.addresses.is_empty() {
        set("address", one_or_list(draft.addresses.iter().map(String::as_str).collect()));
    }
    if !draft.match_by.is_empty() {
        set("match_by", list(draft.match_by.iter().cloned().collect()));
    }
    let paths = list(draft.paths.iter().map(ToString::to_string).collect());
    match kind {
        Kind::Use => {}
        Kind::Equivalent | Kind::Own | Kind::Fill => set("attributes", paths),
        Kind::Elements(name, side) => {
            set("attributes", paths);
            set("same", same_but_for(name, &draft.kept, *side));
        }
        Kind::OwnElements(name) => {
            set("elements", paths);
            if !draft.kept.is_empty() {
                set("keep_if", is_one_of(name, &draft.kept));
            }
        }
    }
    arguments.extend(draft.form.settings.iter().cloned());
    if *kind == Kind::Use && !draft.kept.is_empty() {
        arguments.push(("include".into(), list(draft.kept.iter().cloned().collect())));
    }
    hcl::block(kind.name(), &draft.label, &hcl::lines(&arguments, 2))
}

/// A `same` for two lists or sets of which `side` may also have the elements `kept`.
pub(super) fn same_but_for(name: &str, kept: &BTreeSet<String>, side: Side) -> String {
    let [more, less] = if side == Side::Live { ["old", "new"] } else { ["new", "old"] };
    format!(
        "[for item in {more} : item if !({})] == [for item in {less} : item]",
        is_one_of(name, kept)
    )
}

/// A test that `name` is one of `kept`, which are HCL. In a string, `*` stands for any text.
pub(super) fn is_one_of(name: &str, kept: &BTreeSet<String>) -> String {
    let (patterns, exact): (Vec<_>, Vec<_>) =
        kept.iter().map(String::as_str).partition(|it| it.contains('*'));
    let exact = match &exact[..] {
        [] => None,
        [only] => Some(format!("{name} == {only}")),
        several => Some(format!("contains([{}], {name})", several.join(", "))),
    };
    // Of a plain key's characters, only the dot means something in a regular expression.
    let matches = |it: &str| {
        format!(
            "can(regex(\"^{}$\", {name}))",
            it.trim_matches('"').replace('.', "[.]").replace('*', ".*")
        )
    };
    Vec::from_iter(exact.into_iter().chain(patterns.into_iter().map(matches))).join(" || ")
}

pub(super) fn list(items: Vec<String>) -> String {
    if let [only] = &items[..] { format!("[{only}]") } else { hcl::list(items, 2) }
}

fn one_or_list(texts: BTreeSet<&str>) -> String {
    let mut quoted: Vec<String> = texts.into_iter().map(hcl::quoted).collect();
    if quoted.len() == 1 { quoted.remove(0) } else { hcl::list(quoted, 2) }
}
