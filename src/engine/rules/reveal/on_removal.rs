//! `on_removal`: the provider takes a deleted value for one that it may leave as it is.

use super::{REPLACED, reveals};
use crate::engine::check::{Claim, Intent};
use crate::engine::edit::{Edit, Op};
use crate::engine::packed::Packed;
use crate::engine::pending::Promise;
use crate::engine::plan::admit::Draft;
use crate::engine::plan::{Planner, Stage};
use crate::engine::proposal::Proposal;
use crate::engine::record::OwnedPath;
use crate::engine::record::{Past, Record};
use crate::engine::report::{Effect, Report};
use crate::engine::selection::RuleId;
use crate::engine::walk::site::{Compared, Site};
use crate::engine::{Action, Provider};
use crate::value::Value;
use crate::value::{Position, Progress, Slot};

pub async fn in_place<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    let proposals = removals(planner, &draft, stage, false);
    let mut promises = Vec::new();
    for Proposal { change, claim, report } in &proposals {
        // What others have added to a collection can still be kept.
        if !matches!(&change.op, Op::Set { value, .. } if value.0.is_container()) {
            planner.settled.push(claim.place.clone());
        }
        let (rule, path) = (RuleId::of(report.rule), report.path.clone());
        promises.push(Promise { rule, at: claim.place.clone(), path });
    }
    let (draft, made) = planner.edit_question(draft, proposals).await;
    let unmade: Vec<_>;
    (planner.pending.removed, unmade) = promises.into_iter().partition(|it| made.contains(&it.at));
    planner.has_revealed |= !planner.pending.removed.is_empty();
    planner.pending.overridden.extend(unmade.into_iter().map(|promise| promise.at));
    draft
}

pub async fn by_replacing<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    if Action::of(&planner.rules.schema, &planner.request.prior, &draft.answer) == Action::Replace {
        return draft;
    }
    let proposals = removals(planner, &draft, stage, true);
    let (draft, admitted) = planner
        .admit(draft, proposals, async |planner, start, chosen| {
            let mut draft = planner.amend(start, chosen).await?;
            for Proposal { change, .. } in chosen {
                draft.answer.replace_for(&change.at, &planner.request.prior);
            }
            Ok(draft)
        })
        .await;
    planner.has_revealed |= !admitted.is_empty();
    planner.report(admitted);
    draft
}

/// Edits of the question, or of the answer for the rules that are `replacing`.
fn removals<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: &Draft,
    stage: &Stage<'_, 'p>,
    replacing: bool,
) -> Vec<Proposal<'p, Edit>> {
    let (schema, prior) = (&planner.rules.schema, &planner.request.prior);
    let root = Site::root(schema, &draft.question.config, prior, &draft.answer.planned);
    let mut proposals = Vec::new();
    for (rule, reveal, acts) in reveals(&stage.acting).filter(|(_, it, _)| it.replace == replacing)
    {
        let Some(removal) = &reveal.on_removal else { continue };
        let all = OwnedPath::revealed(rule).flat_map(|path| removed(&root, &path, &planner.record));
        for Removed { site, at } in all {
            let (live, from) = (site.prior.value, site.place());
            let report = Report::rewrite(rule, Effect::Revealed).at(schema, &site);
            let Ok(value) = removal.value.convert(&site.node.ty()) else {
                let detail =
                    "Its `on_removal` is not of this value's type, so the removal is not planned.";
                planner.reports.push(report.stopped(Effect::Dropped, detail.into()));
                continue;
            };
            let is_done = |other: &Value| value == *other || (value.is_empty() && other.is_empty());
            if is_done(if replacing { live } else { site.planned.value }) {
                continue;
            }
            let mut report = report.showing(site.node, live, &value);
            let (at, intent) = match site.planned.position.clone() {
                Some(at) if replacing => (at, Intent::Add),
                _ => (at, Intent::Ask),
            };
            report.detail =
                Some(if replacing { REPLACED } else { "It has left the configuration." }.into());
            // A replacement cannot be decided during the apply.
            let op = if acts.holds() || replacing {
                Op::Set { value: Packed(value), from }
            } else {
                (report.effect, report.detail) = (Some(Effect::Undecided), None);
                Op::Unknown
            };
            proposals.push(Proposal {
                change: Edit { at, op },
                claim: Claim::at(&site, intent),
                report,
            });
        }
    }
    proposals
}

/// A value that was last applied and has left the configuration, in an object that stays in the plan.
struct Removed<'a> {
    site: Site<'a>,
    /// Where the configuration would have it.
    at: Position,
}

fn removed<'a>(root: &Site<'a>, path: &OwnedPath<'_>, record: &Record) -> Vec<Removed<'a>> {
    let (walk, digester) = (path.walk(Compared::Planned), record.digester(path));
    let mut found = Vec::new();
    let mut waiting: Vec<(Removed<'a>, Progress, Past<'_>)> = vec![(
        Removed { site: root.clone(), at: Vec::new() },
        path.pattern.start(),
        record.past(path),
    )];
    while let Some((Removed { site, at }, progress, past)) = waiting.pop() {
        let (config, prior, planned) = (site.config.value, site.prior.value, site.planned.value);
        if !past.was_delivered() || !progress.is_live() || prior.is_null() || config.is_unknown() {
            continue;
        }
        let is_gone = config.is_null() || (config.is_empty() && site.node.blocks().is_some());
        if progress.inside && !at.is_empty() {
            found.extend(is_gone.then_some(Removed { site, at }));
            continue;
        }
        // The provider plans the removal of all that is here.
        if planned.is_empty() {
            continue;
        }
        let kept = if planned.is_unknown() { &site.prior } else { &site.planned };
        let kept = Site { planned: kept.clone(), ..site.clone() };
        for (child, past) in past.children(&digester, &walk, &kept).into_iter().rev() {
            let slot = match child.path.last().map(Slot::from) {
                Some(Slot::Item(_)) if is_gone && prior.items().len() == 1 => Some(Slot::Item(0)),
                Some(Slot::Item(_)) => child.config.index().map(Slot::Item),
                field => field,
            };
            let (Some(slot), below) = (slot, child.advance(&path.pattern, progress)) else {
                continue;
            };
            waiting.push((Removed { site: child, at: [&at[..], &[slot]].concat() }, below, past));
        }
    }
    found
}
