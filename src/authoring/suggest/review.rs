//! Holds each object's findings against the other objects, the whole plan and the policy in force.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::drafts::{Drafts, Object};
use super::own::THROUGH;
use super::place::Path;
use super::plan::{Plan, UNSEEN};
use super::signs::Handle;
use super::{Finding, Kind, Sketch, Suggestion};
use crate::policy::{self, Origin, Policy};
use crate::value::Pattern;

const UNREAD: &str = "It is unknown, but nothing else that changes is known to read it.";
const NO_ADDRESS: &str = "The object's address is not known, so this would act on every object of \
                          its type. Add `address`.";
const STARRED: &str =
    "A `*` in an address stands for any text, so this may act on other objects too.";
const PARTED: &str = "It belongs together with a value that gets no rule.";

/// The number of a finding, and of a suggestion in it.
pub type Id = (usize, usize);

pub struct Review<'a> {
    pub(super) findings: &'a [Finding],
    pub(super) plan: &'a Plan,
    policy: &'a Policy,
    /// The labels and the packs that are in use.
    labels: BTreeSet<String>,
    packs: BTreeSet<String>,
    /// By what they scale or join, the names of the objects that do.
    scalers: HashMap<Handle, String>,
    attachments: HashMap<Handle, String>,
    /// Where a trial has shown that the pack does not do, and why each rule that was tried does not.
    pub(super) packless: HashSet<Id>,
    pub(super) rejected: HashMap<Id, Vec<&'static str>>,
}

impl<'a> Review<'a> {
    /// `beside` holds rules that will be in force with the new ones, and `skipped` the labels of those that are lifted.
    pub fn new(
        findings: &'a [Finding],
        plan: &'a Plan,
        [policy, beside]: [&'a Policy; 2],
        skipped: &[String],
    ) -> Self {
        let named = |handles: fn(&Finding) -> &Vec<Handle>| {
            let mut all = Vec::from_iter(
                findings
                    .iter()
                    .flat_map(|it| handles(it).iter().map(|handle| (*handle, it.object().name()))),
            );
            all.sort_by(|a, b| b.1.cmp(&a.1));
            all.into_iter().collect()
        };
        let origins = || policy.origins().chain(beside.origins());
        Self {
            findings,
            plan,
            policy,
            labels: origins().map(|it| &it.label).chain(skipped).cloned().collect(),
            packs: origins().filter_map(|it| it.pack.clone()).collect(),
            scalers: named(|it| &it.scales),
            attachments: named(|it| &it.attaches),
            packless: HashSet::new(),
            rejected: HashMap::new(),
        }
    }

    pub(super) fn suggestions(&self, finding: &'a Finding) -> &'a [Suggestion] {
        let is_public = !finding.addresses.is_empty()
            && finding
                .addresses
                .iter()
                .all(|address| self.plan.is_public(address, &finding.hidden));
        if is_public { &finding.open } else { &finding.guarded }
    }

    pub fn drafts(&self) -> Drafts {
        let mut drafts = Drafts::default();
        for (number, finding) in self.findings.iter().enumerate() {
            let (object, all) = (finding.object(), self.suggestions(finding));
            let ids = (0..all.len()).map(|it| (number, it));
            let mut rules =
                Vec::from_iter(ids.clone().zip(all).map(|(id, it)| self.reviewed(id, finding, it)));
            keep_groups_whole(all, &mut rules);
            let is_fill =
                |rule: &Result<Sketch, _>| rule.as_ref().is_ok_and(|it| it.form.kind == Kind::Fill);
            let filled = BTreeSet::from_iter(
                all.iter().zip(&rules).filter(|(_, rule)| is_fill(rule)).map(|(it, _)| &it.path),
            );
            for ((id, suggestion), rule) in ids.zip(all).zip(rules) {
                match self.by_pack(id, suggestion, rule) {
                    Ok(sketch) => drafts.add(id, &object, suggestion, sketch),
                    Err(_) if filled.contains(&suggestion.path) => {}
                    Err(reason) => drafts.refuse(reason, object.name(), Some(&suggestion.path)),
                }
            }
        }
        unanswered(self.findings, self.plan, &mut drafts);
        drafts.settle(self.labels.clone(), self.plan);
        drafts
    }

    fn reviewed(
        &self,
        id: Id,
        finding: &Finding,
        Suggestion { path, rule, otherwise, .. }: &Suggestion,
    ) -> Result<Sketch, String> {
        let is_owned = otherwise.as_ref().is_some_and(|it| {
            self.attachment(it).is_some() || (it.sign.is_some() && !it.kept.is_empty())
        });
        let first = rule.as_ref().map_err(String::clone)?;
        let mut rules =
            (first.form.kind.is_own() || !is_owned).then_some(first).into_iter().chain(otherwise);
        let rejected = self.rejected.get(&id).map_or(&[][..], Vec::as_slice);
        let mut sketch = rules.nth(rejected.len()).ok_or(*rejected.last().unwrap_or(&""))?.clone();
        let addresses = &finding.addresses;
        if !sketch.if_read.is_empty() {
            let is_read = |path| addresses.iter().any(|address| self.plan.is_read(address, path));
            let read = sketch.if_read.iter().find(|path| is_read(path)).ok_or(UNREAD)?;
            sketch.evidence += &format!(" Another change reads {read}.");
        }
        objection(finding, path, &sketch, self.policy).map_or(Ok(()), Err)?;

        let scaler = sketch.handles.iter().find_map(|it| self.scalers.get(it));
        sketch.sign = scaler.map(|name| format!("{name} scales it.")).or(sketch.sign);
        if let Some(name) = self.attachment(&sketch) {
            (sketch.sign, sketch.risk) = (Some(format!("{name} attaches it.")), None);
        }
        let address_doubt = address_doubt(finding).filter(|_| sketch.form.is_local);
        for doubt in sketch.risk.take().as_deref().into_iter().chain(address_doubt) {
            sketch.form.confidence.hold_back(doubt);
        }
        Ok(sketch)
    }

    /// The name of one, if attachments account for all that `sketch` keeps.
    fn attachment(&self, sketch: &Sketch) -> Option<&String> {
        let of = |member: &Vec<Handle>| member.iter().find_map(|it| self.attachments.get(it));
        sketch.members.iter().map(of).collect::<Option<Vec<_>>>()?.pop()
    }

    /// A pack's rule takes the place of one that is ready for use. It also serves where it knows what
    /// a plan cannot show, such as two words for one thing, but the replay cannot tell an edit from drift.
    fn by_pack(
        &self,
        id: Id,
        suggestion: &Suggestion,
        rule: Result<Sketch, String>,
    ) -> Result<Sketch, String> {
        let Some(found) = suggestion.pack.as_ref().filter(|_| !self.packless.contains(&id)) else {
            return rule;
        };
        let serves = match &rule {
            // One that is off by default would reach further than the evidence.
            _ if found.is_optional
                && !rule.as_ref().is_ok_and(|it| it.is_active() && !it.form.is_local) =>
            {
                false
            }
            Ok(sketch) if !found.is_own && sketch.form.kind == Kind::Equivalent => {
                !sketch.form.is_ignored
            }
            Ok(sketch) => {
                sketch.is_active()
                    && !sketch.needs_adopt
                    && !sketch.form.is_ignored
                    && sketch.group.is_none()
            }
            Err(_) => suggestion.rule.is_err() && !found.is_own,
        };
        match rule {
            _ if serves && !self.packs.contains(&found.pack) => Ok(found.sketch(&suggestion.path)),
            Err(_) if serves => Err(format!(
                "{} A layer can use a pack only once, so widen or upgrade your `use`.",
                found.mention()
            )),
            rule => rule,
        }
    }
}

/// Gives all the `rules` of a group the doubts of any, and the sign of any.
fn keep_groups_whole(all: &[Suggestion], rules: &mut [Result<Sketch, String>]) {
    let group = |it: &Suggestion| it.rule.as_ref().ok()?.group.clone();
    for name in HashSet::<_>::from_iter(all.iter().filter_map(group)) {
        let mut members = Vec::from_iter(
            all.iter()
                .zip(&mut *rules)
                .filter(|(it, _)| group(it).as_ref() == Some(&name))
                .map(|(_, rule)| rule),
        );
        let is_parted = members.iter().any(|rule| rule.is_err());
        let sketches = || members.iter().filter_map(|rule| rule.as_ref().ok());
        let held = sketches().find(|it| !it.is_active()).map(|it| it.form.confidence.clone());
        let sign = sketches().find_map(|it| it.sign.clone());
        for sketch in members.iter_mut().filter_map(|rule| rule.as_mut().ok()) {
            sketch.sign.clone_from(&sign);
            held.iter().for_each(|held| sketch.form.confidence = held.clone());
            is_parted.then(|| sketch.form.confidence.hold_back(PARTED));
        }
    }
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
    pub(super) fn object(&self) -> Object {
        Object { type_name: self.type_name.clone(), addresses: self.addresses.clone() }
    }
}

fn address_doubt(Finding { addresses, .. }: &Finding) -> Option<&'static str> {
    let is_starred = addresses.iter().any(|address| address.contains('*'));
    addresses.is_empty().then_some(NO_ADDRESS).or(is_starred.then_some(STARRED))
}

/// A `protect` on the path, or an `own` that has it and chose not to act, is someone's decision.
fn objection(
    finding: &Finding,
    path: &Path,
    Sketch { form, .. }: &Sketch,
    policy: &Policy,
) -> Option<String> {
    let meets = |pattern: &Pattern| path.meets(pattern);
    let name =
        |origin: &Origin| format!("{:?} ({:?}, line {})", origin.label, origin.file, origin.line);
    let mut protections = policy.protections.iter().filter(|it| it.names(&finding.type_name));
    if let Some(protection) = protections.find(|it| it.attributes.iter().any(meets)) {
        return Some(format!("It is protected by {}.", name(&protection.origin)));
    }
    let owner = policy.rules.iter().find(|rule| {
        let named = match (&rule.kind, &form.kind) {
            (policy::Kind::Own(own), Kind::Own) => &own.attributes,
            (policy::Kind::Own(own), Kind::OwnElements(_)) => &own.elements,
            _ => return false,
        };
        rule.names(&finding.type_name) && rule.covers(&finding.addresses) && named.iter().any(meets)
    })?;
    let (goes_through, owner) = (owner.goes_through(), name(&owner.origin));
    Some(match form.is_ignored {
        true if goes_through => {
            format!("The rule {owner} leaves it to its owner, and lets your edits through.")
        }
        true if form.settings.iter().any(|(name, _)| name == THROUGH) => format!(
            "The rule {owner} covers it, and so does the module's `ignore_changes`. For your edits to arrive, give it `{THROUGH} = true`."
        ),
        true => format!(
            "The rule {owner} covers it, and so does `ignore_changes`. Apply once with the rule, \
             then take the path out of `ignore_changes`."
        ),
        false => {
            format!("The rule {owner} covers it and did not act. `trueplan explain` says why.")
        }
    })
}
