//! Planning again under the drafts. A rule stays only if its difference goes and nothing new appears.

use std::collections::{BTreeMap, BTreeSet, HashMap};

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

/// Plans under some drafts. `None` if the plan fails.
pub type PlanUnder<'a> = &'a mut dyn FnMut(&[&Draft]) -> Result<Option<Planned>>;

/// The drafts that have stood their trial, and the plan under those that are active, if there are any.
pub fn run(mut review: Review, plan_under: PlanUnder) -> Result<(Drafts, Option<Plan>)> {
    let mut left = None;
    // One that is held back must work once its comment marks are off.
    let (mut has_tried_active, mut has_tried_held) = (false, false);
    loop {
        let drafts = review.drafts();
        let (active, held): (Vec<_>, Vec<_>) = drafts.rules.iter().partition(|it| it.is_active());
        if !has_tried_active && !active.is_empty() {
            left = review.try_out(&[], &active, plan_under)?;
            has_tried_active = left.is_some();
        } else if !has_tried_held && !held.is_empty() {
            has_tried_held = review.try_out(&active, &held, plan_under)?.is_some();
            has_tried_active &=
                review.drafts().rules.iter().filter(|it| it.is_active()).count() == active.len();
        } else {
            return Ok((drafts, left));
        }
    }
}

impl Review<'_> {
    /// The plan under `tried` and the `proven` drafts, unless it shows a fault. What is at fault is ruled out.
    fn try_out(
        &mut self,
        proven: &[&Draft],
        mut tried: &[&Draft],
        plan_under: PlanUnder,
    ) -> Result<Option<Plan>> {
        let sources = |drafts: &[&Draft]| {
            Vec::from_iter(
                drafts
                    .iter()
                    .flat_map(|it| it.sources.iter().map(|id| (*id, it.form.kind == Kind::Use))),
            )
        };
        let faults = match plan_under(&[proven, tried].concat())? {
            Some(planned) => match self.faults(&sources(tried), &planned) {
                faults if faults.is_empty() => return Ok(Some(planned.plan)),
                faults => faults,
            },
            None => {
                while let (first @ [_, ..], second) = tried.split_at(tried.len() / 2) {
                    tried = if plan_under(&[proven, first].concat())?.is_none() {
                        first
                    } else {
                        second
                    };
                }
                sources(tried).into_iter().map(|it| (it, FAILS)).collect()
            }
        };
        for ((id, is_pack), why) in BTreeMap::from_iter(faults) {
            match is_pack {
                true => _ = self.packless.insert(id),
                false => self.rejected.entry(id).or_default().push(why),
            }
        }
        Ok(None)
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
