//! Holds each object's findings against the other objects, the whole plan and the policy in force.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::drafts::{Drafts, Object};
use super::place::Path;
use super::plan::{Plan, UNSEEN};
use super::signs::Handle;
use super::{Confidence, Finding, Kind, Sketch, Suggestion};
use crate::policy::{self, Origin, Policy};
use crate::value::Pattern;

const UNREAD: &str = "It is unknown, but nothing else that changes is known to read it.";
const NO_ADDRESS: &str = "The object's address is not known, so this would act on every object of \
                          its type. Add `address`.";
const STARRED: &str =
    "A `*` in an address stands for any text, so this may act on other objects too.";

/// `taken` holds the labels that are in use, and `used` the packs.
pub fn review(
    findings: &[Finding],
    plan: &Plan,
    policy: &Policy,
    taken: BTreeSet<String>,
    used: &BTreeSet<String>,
) -> Drafts {
    let mut scalers: HashMap<Handle, BTreeSet<String>> = HashMap::new();
    for finding in findings {
        for handle in &finding.scales {
            scalers.entry(*handle).or_default().insert(finding.object().name());
        }
    }
    let mut drafts = Drafts::default();
    for finding in findings {
        let (object, addresses) = (finding.object(), &finding.addresses);
        let is_public = !addresses.is_empty()
            && addresses.iter().all(|address| plan.is_public(address, &finding.hidden));
        let mut reviewed = Vec::new();
        for Suggestion { path, rule } in if is_public { &finding.open } else { &finding.guarded } {
            let rule = rule.clone().and_then(|mut sketch| {
                let is_read = |path| addresses.iter().any(|address| plan.is_read(address, path));
                if !sketch.if_read.is_empty() {
                    let read = sketch.if_read.iter().find(|path| is_read(path)).ok_or(UNREAD)?;
                    sketch.evidence += &format!(" Another change reads {read}.");
                }
                objection(finding, path, &sketch, policy, used).map_or(Ok(()), Err)?;
                let moved = addresses.iter().find_map(|address| plan.moves_to(address));
                if let Some(new) = moved.filter(|_| sketch.form.kind.is_own()) {
                    sketch.evidence += &format!(" After the next apply its `address` is {new}.");
                }
                let scaler = sketch.handles.iter().find_map(|it| scalers.get(it)?.first());
                sketch.sign = scaler.map(|name| format!("{name} scales it.")).or(sketch.sign);
                if let Some(doubt) = address_doubt(finding).filter(|_| sketch.form.kind.is_own()) {
                    sketch.form.confidence = Confidence::HeldBack(match &sketch.form.confidence {
                        Confidence::HeldBack(other) => format!("{other} {doubt}"),
                        _ => doubt.into(),
                    });
                }
                Ok(sketch)
            });
            reviewed.push((path, rule));
        }
        let filled: BTreeSet<&Path> = (reviewed.iter())
            .filter(|(_, rule)| rule.as_ref().is_ok_and(|sketch| sketch.form.kind == Kind::Fill))
            .map(|(path, _)| *path)
            .collect();
        for (path, rule) in reviewed {
            match rule {
                Ok(sketch) => drafts.add(&object, path, sketch),
                Err(_) if filled.contains(path) => {}
                Err(reason) => drafts.refuse(reason, object.name(), Some(path)),
            }
        }
    }
    unanswered(findings, plan, &mut drafts);
    drafts.settle(taken);
    drafts
}

/// Gives a reason for each change in `plan` about which no proxy had anything to say.
fn unanswered(findings: &[Finding], plan: &Plan, drafts: &mut Drafts) {
    let answered: HashSet<&str> = (findings.iter().filter(|finding| !finding.open.is_empty()))
        .flat_map(|finding| {
            let nameless = finding.addresses.is_empty().then_some(&*finding.type_name);
            finding.addresses.iter().map(|address| &**address).chain(nameless)
        })
        .collect();
    for (stored, object) in plan.objects().filter(|(_, object)| object.changes()) {
        let is_answered = answered.contains(stored) || answered.contains(&*object.type_name);
        if let Some(reason) = object.beyond_rules().or((!is_answered).then_some(UNSEEN)) {
            drafts.refuse(reason.into(), object.address.clone(), None);
        }
    }
}

impl Finding {
    fn object(&self) -> Object {
        Object { type_name: self.type_name.clone(), addresses: self.addresses.clone() }
    }
}

fn address_doubt(Finding { addresses, .. }: &Finding) -> Option<&'static str> {
    let is_starred = addresses.iter().any(|address| address.contains('*'));
    addresses.is_empty().then_some(NO_ADDRESS).or(is_starred.then_some(STARRED))
}

pub fn labels(policy: &Policy) -> impl Iterator<Item = String> {
    policy.origins().map(|origin| origin.label.clone())
}

pub fn packs(policy: &Policy) -> impl Iterator<Item = String> {
    policy.rules.iter().filter_map(|rule| rule.origin.pack.clone())
}

/// A `protect` on the path, or an `own` that has it and chose not to act, is someone's decision.
fn objection(
    finding: &Finding,
    path: &Path,
    Sketch { form, evidence, .. }: &Sketch,
    policy: &Policy,
    used: &BTreeSet<String>,
) -> Option<String> {
    let meets = |pattern: &Pattern| path.meets(pattern);
    let name =
        |origin: &Origin| format!("{:?} ({:?}, line {})", origin.label, origin.file, origin.line);
    let mut protections = policy.protections.iter().filter(|it| it.names(&finding.type_name));
    if let Some(protection) = protections.find(|it| it.attributes.iter().any(meets)) {
        return Some(format!("It is protected by {}.", name(&protection.origin)));
    }
    if form.kind == Kind::Use && used.contains(&form.topic) {
        return Some(format!(
            "{evidence} A layer can use a pack only once, so widen or upgrade your `use \"{}\"`.",
            form.topic
        ));
    }
    let owner = policy.rules.iter().find(|rule| {
        let named = match (&rule.kind, &form.kind) {
            (policy::Kind::Own(own), Kind::Own) => &own.attributes,
            (policy::Kind::Own(own), Kind::OwnElements(_)) => &own.elements,
            _ => return false,
        };
        rule.names(&finding.type_name) && rule.covers(&finding.addresses) && named.iter().any(meets)
    })?;
    let owner = name(&owner.origin);
    Some(match form.is_ignored {
        true => format!(
            "The rule {owner} covers it, and so does `ignore_changes`. Apply once with the rule, \
             then take the path out of `ignore_changes`."
        ),
        false => {
            format!("The rule {owner} covers it and did not act. `trueplan explain` says why.")
        }
    })
}
