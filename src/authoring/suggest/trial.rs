//! Planning again under the drafts. A rule stays only if its difference goes and nothing new appears.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::drafts::{Draft, Drafts, Object};
use super::plan::{Plan, REPLACED};
use super::review::{Id, Review};
use super::{Finding, Kind};

const STAYS: &str = "A rule was tried, and the difference stayed.";
const ADDS: &str = "A rule was tried, and brought a new change or a warning into the plan.";
const FAILS: &str = "A rule was tried, and the plan failed under it.";

/// A plan that has succeeded.
pub struct Planned {
    pub findings: Vec<Finding>,
    pub plan: Plan,
}

/// The drafts that have stood their trial, and the plan under those that are active, if there are any.
pub fn run(
    mut review: Review,
    mut plan_under: impl FnMut(&[&Draft]) -> Result<Option<Planned>>,
) -> Result<(Drafts, Option<Plan>)> {
    let left = loop {
        let drafts = review.drafts();
        let active = Vec::from_iter(drafts.rules.iter().filter(|it| it.is_active()));
        if active.is_empty() {
            break None;
        }
        let planned = plan_under(&active)?;
        if !review.learn(&active, planned.as_ref()) {
            break planned.map(|it| it.plan);
        }
    };
    // One that is held back must work once its comment marks are off.
    let drafts = review.drafts();
    let held = Vec::from_iter(drafts.rules.iter().filter(|it| !it.is_active()));
    if !held.is_empty() {
        review.learn(&held, plan_under(&Vec::from_iter(&drafts.rules))?.as_ref());
    }
    Ok((review.drafts(), left))
}

impl Review<'_> {
    /// Rules out what `planned` shows to be wrong with `tried`, and returns whether anything is.
    fn learn(&mut self, tried: &[&Draft], planned: Option<&Planned>) -> bool {
        let all = tried
            .iter()
            .flat_map(|draft| draft.sources.iter().map(|id| (*id, draft.form.kind == Kind::Use)));
        let all = Vec::from_iter(all);
        let faults = match planned {
            Some(planned) => self.faults(&all, planned),
            None => Vec::from_iter(
                suspects(&all, &[&|(_, is_pack)| is_pack]).into_iter().map(|it| (it, FAILS)),
            ),
        };
        for ((id, is_pack), why) in &faults {
            match is_pack {
                true => _ = self.packless.insert(*id),
                false => _ = self.rejected.insert(*id, why),
            }
        }
        !faults.is_empty()
    }

    fn faults(&self, all: &[Tried], planned: &Planned) -> Vec<(Tried, &'static str)> {
        let (before, after) = (by_object(self.findings), by_object(&planned.findings));
        let trails = |all: &HashMap<Object, Vec<&Finding>>, object: &Object| {
            Vec::from_iter(all.get(object).into_iter().flatten().flat_map(|it| it.trails.clone()))
        };
        let object_of = |(finding, _): Id| self.findings.get(finding).map(Finding::object);
        let stays = |((finding, suggestion), _): &&Tried| {
            let ours = self
                .findings
                .get(*finding)
                .and_then(|it| Some((it.object(), self.suggestions(it).get(*suggestion)?)));
            ours.is_some_and(|(object, ours)| {
                trails(&after, &object).iter().any(|it| it.overlaps(&ours.trail))
            })
        };
        let mut faults = Vec::from_iter(all.iter().filter(stays).map(|it| (*it, STAYS)));

        let is_worse = |(object, found): &(&Object, &Vec<&Finding>)| {
            let (known, was_grave) = (
                trails(&before, object),
                before.get(object).into_iter().flatten().any(|it| it.needs_attention),
            );
            found.iter().any(|it| {
                (it.needs_attention && !was_grave)
                    || it.trails.iter().any(|new| !known.iter().any(|old| old.overlaps(new)))
            })
        };
        let mut worse =
            BTreeSet::from_iter(after.iter().filter(is_worse).map(|(object, _)| object.clone()));
        let fates = HashMap::<_, _>::from_iter(
            self.plan.objects().map(|(stored, it)| (stored, it.changes().then(|| it.fate()))),
        );
        for (stored, object) in planned.plan.objects().filter(|(_, it)| it.changes()) {
            if fates.get(stored).is_some_and(|fate| {
                fate.is_none_or(|it| it != REPLACED && object.fate() == REPLACED)
            }) {
                worse.insert(Object {
                    type_name: object.type_name.clone(),
                    addresses: vec![stored.into()],
                });
            }
        }
        // A rule that has failed by itself may be the cause, so the others get another trial first.
        for object in worse.iter().filter(|_| faults.is_empty()).collect::<Vec<_>>() {
            let is_there = |(id, _): Tried| object_of(id).as_ref() == Some(object);
            let is_of_type =
                |(id, _): Tried| object_of(id).is_some_and(|it| it.type_name == object.type_name);
            faults.extend(
                suspects(all, &[&is_there, &is_of_type, &|(_, is_pack)| is_pack])
                    .into_iter()
                    .map(|it| (it, ADDS)),
            );
        }
        faults
    }
}

/// A suggestion, and whether a pack stood in for its rule.
type Tried = (Id, bool);

/// Those that the first of `tests` to pick any picks, or else all.
fn suspects(all: &[Tried], tests: &[&dyn Fn(Tried) -> bool]) -> Vec<Tried> {
    let picked =
        tests.iter().map(|test| Vec::from_iter(all.iter().copied().filter(|it| test(*it))));
    picked.into_iter().find(|it| !it.is_empty()).unwrap_or_else(|| all.into())
}

/// Twins share an entry.
fn by_object(findings: &[Finding]) -> HashMap<Object, Vec<&Finding>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    findings.iter().for_each(|it| all.entry(it.object()).or_default().push(it));
    all
}
