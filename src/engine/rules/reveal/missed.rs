//! `reveal` takes what the provider missed out of the question's prior, and puts it into the answer.

use std::collections::BTreeSet;

use super::{REPLACED, reveals};
use crate::engine::check::{Claim, Intent};
use crate::engine::pending::Promise;
use crate::engine::plan::admit::{Draft, Unworkable};
use crate::engine::plan::{Acting, Planner, Request, Stage};
use crate::engine::proposal::Proposal;
use crate::engine::record::OwnedPath;
use crate::engine::report::{Report, Severity};
use crate::engine::rules::reveal;
use crate::engine::selection::RuleId;
use crate::engine::truth::Truth;
use crate::engine::walk::site::Site;
use crate::engine::{Action, Provider, Question};
use crate::policy::{Reveal, Rule};
use crate::value::Position;

/// A change that the provider missed.
struct Missed<'p> {
    reveal: &'p Reveal,
    /// In the asked config.
    at: Position,
    /// What to take out of prior, so that the provider sees it.
    hide: Option<Position>,
    decided: bool,
}

/// The rules that reveal a configured value which differs from the live one.
///
/// `always` and `on_removal` are for providers that see such a difference, so one that they pass
/// over is their spelling unless it was edited. In doubt the object is not replaced for it.
pub fn revealing<'p>(
    planner: &Planner<'_, 'p, impl Provider>,
    acting: &Acting<'p>,
) -> Vec<(&'p Rule, &'p Reveal, Truth)> {
    let (schema, Request { config, written, .. }) = (&planner.rules.schema, planner.request);
    let written = written.as_ref().unwrap_or(config);
    let is_edited = |path: OwnedPath<'_>, reveal: &Reveal| {
        let past = planner.record.past(&path);
        let now = planner.record.digester(&path).of(schema, written);
        let differs =
            !past.is(now.as_ref()) && past.planned.is_none_or(|then| now.as_ref() != Some(then));
        // Where nothing was set, an unknown removes nothing, and the provider plans any new value.
        if path.is_unknown_in(schema, written) {
            return past.was_delivered() || reveal.always || !reveal.replace;
        }
        differs && (past.basis.is_applied() || !reveal.replace)
    };
    let acts = |(rule, reveal, _): &(&Rule, &Reveal, Truth)| {
        !reveal.is_recorded() || OwnedPath::revealed(rule).any(|path| is_edited(path, reveal))
    };
    reveals(acting).filter(acts).collect()
}

pub async fn step<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    let (schema, prior) = (&planner.rules.schema, &planner.request.prior);
    // A new object gets the configuration as written, so there is nothing to reveal.
    if Action::of(schema, prior, &draft.answer) == Action::Replace {
        return draft;
    }
    let root = Site::root(schema, &draft.question.config, prior, &draft.answer.planned);
    let mut proposals = Vec::new();
    for (rule, reveal, acts) in revealing(planner, &stage.acting) {
        for wanted in reveal::wanted(&root, rule, reveal) {
            let Some(at) = wanted.site.config.position.clone().filter(|_| wanted.is_missed(reveal))
            else {
                continue;
            };
            let mut report = wanted.report(schema, rule, acts.holds() || reveal.replace);
            report.detail = reveal.replace.then(|| REPLACED.into());
            let change = Missed { reveal, at, hide: wanted.to_hide(prior), decided: acts.holds() };
            proposals.push(Proposal {
                change,
                claim: Claim::at(&wanted.site, Intent::Add),
                report,
            });
        }
    }

    let (draft, admitted) = planner.admit(draft, proposals, show).await;
    let replacing = admitted.iter().any(|proposal| proposal.change.reveal.replace);
    for Proposal { change, report, .. } in admitted.iter().filter(|_| !replacing) {
        let rule = RuleId::of(report.rule);
        planner.pending.hidden.entry(rule.clone()).or_default().extend(change.hide.clone());
        planner.pending.revealed.push(Promise {
            rule,
            at: change.at.clone(),
            path: report.path.clone(),
        });
        // A rule that asks for a change in place must never destroy the object to get it.
        if Action::of(schema, prior, &draft.answer) == Action::Replace {
            let detail = "The provider can make this change only by replacing the object. To allow that, add \
                          as_action = \"replace\" to the rule. Otherwise take the change back.";
            planner.reports.push(Report::new(report.rule, None, Severity::Error).saying(detail));
        }
    }
    planner.has_revealed |= !admitted.is_empty();
    planner.report(admitted);
    draft
}

/// `start` with the `chosen` changes in it.
async fn show<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    start: &Draft,
    chosen: &[&Proposal<'p, Missed<'p>>],
) -> Result<Draft, Unworkable> {
    let (schema, prior) = (&planner.rules.schema, &planner.request.prior);
    let mut draft = start.clone();
    let hidden: BTreeSet<Position> =
        chosen.iter().filter_map(|it| it.change.hide.clone()).collect();
    if !hidden.is_empty() && !chosen.iter().any(|it| it.change.reveal.replace) {
        let question =
            Question { prior: reveal::hide(schema, prior, &hidden), config: draft.question.config };
        let answer = planner.ask(&question).await.ok_or(Unworkable::Refused)?;
        draft = Draft::new(question, answer);
    }
    let root = Site::root(schema, &draft.question.config, prior, &draft.given.planned);
    for of_rule in chosen.chunk_by(|a, b| std::ptr::eq(a.report.rule, b.report.rule)) {
        let Some(Proposal { change: Missed { reveal, decided, .. }, report, .. }) = of_rule.first()
        else {
            continue;
        };
        let missed: BTreeSet<&Position> = of_rule.iter().map(|it| &it.change.at).collect();
        for wanted in reveal::wanted(&root, report.rule, reveal) {
            if wanted.site.config.position.as_ref().is_some_and(|at| missed.contains(at)) {
                let place = wanted.put(&root, &mut draft.answer, *decided)?;
                if reveal.replace && !draft.answer.requires_replace.contains(&place) {
                    draft.answer.requires_replace.push(place);
                }
            }
        }
    }
    Ok(draft)
}
