//! `on_replace = "keep"`: the object that replaces another gets the values that were kept in that.
//!
//! What it gets is worked out anew by each plan of it, since an unknown may have left that open.

use super::keep;
use crate::engine::edit::Edit;
use crate::engine::packed::Packed;
use crate::engine::pending::{Pending, Predecessor};
use crate::engine::plan::admit::Draft;
use crate::engine::plan::{Look, Planner, Request, Stage, ask_again};
use crate::engine::proposal::{Pairing, Proposal};
use crate::engine::record::History;
use crate::engine::record::OwnedPath;
use crate::engine::report::{Effect, Report, Severity};
use crate::engine::selection::Rules;
use crate::engine::{Provider, Question};
use crate::policy::{Kind, Rule};
use crate::value::{Position, Redacted, Strings, Value};

/// The plan of the old object under the rules that hand values on, for the new one's configuration.
pub struct Inheritance<'p> {
    pub draft: Draft,
    pub reports: Vec<Report<'p>>,
    pending: Pending,
    mover: Option<&'p Rule>,
}

/// Works out what this object would hand on, and leaves it for the second call of a replacement.
pub async fn offer<'p>(planner: &mut Planner<'_, 'p, impl Provider>) {
    let Request { prior, config, written, history, addresses, .. } = planner.request;
    let written = written.as_ref().unwrap_or(config);
    if !planner.request.carries
        || *history == History::Unreadable
        || !planner.active.iter().any(|rule| rule.hands_on())
    {
        return;
    }
    let predecessor = Predecessor {
        state: Packed(prior.clone()),
        record: history.record().cloned(),
        addresses: addresses.clone(),
        successor: Packed(written.without_write_only(planner.rules.schema.root())),
        is_only_watched: false,
    };
    planner.inheritance = inheritance_from(planner, &predecessor, written).await;
    let is_open = is_open(planner.rules, written);
    let gives =
        planner.inheritance.as_ref().is_some_and(|it| is_open || !it.pending.edits.is_empty());
    let is_covered = planner.active.iter().any(|rule| rule.hands_on() && rule.covers(addresses));
    planner.pending.predecessor =
        is_covered.then_some(Predecessor { is_only_watched: !gives, ..predecessor });
}

/// The plan of a create, with what its predecessor hands on.
pub async fn inherit<'p>(planner: &mut Planner<'_, 'p, impl Provider>, plain: Draft) -> Draft {
    let Request { prior, config, earlier, .. } = planner.request;
    let rule = planner.active.iter().copied().find(|rule| rule.hands_on());
    let (Some(predecessor), Some(rule), false) = (&earlier.predecessor, rule, config.is_null())
    else {
        return plain;
    };
    let successor = Packed(config.without_write_only(planner.rules.schema.root()));
    planner.pending.predecessor = Some(Predecessor { successor, ..predecessor.clone() });
    if predecessor.is_only_watched {
        return plain;
    }
    let mut inherited = None;
    if let Some(inheritance) = inheritance_from(planner, predecessor, config).await {
        let question =
            Question { prior: prior.clone(), config: inheritance.draft.question.config.clone() };
        inherited =
            planner.ask(&question).await.map(|answer| (Draft::new(question, answer), inheritance));
    }
    let Some((mut draft, Inheritance { reports, pending, mover, .. })) = inherited else {
        let detail = "The provider refuses to plan the replacing object with the values that the rule keeps. \
                      Configure the values that it should get, or lift the rule for this run with `--skip`.";
        planner.reports.push(Report::new(rule, None, Severity::Error).saying(detail));
        return plain;
    };
    let Pending { edits, kept, overridden, .. } = pending;
    planner.pending = Pending { edits, kept, overridden, ..std::mem::take(&mut planner.pending) };
    planner.mover = mover;
    planner.leave_undecided(&mut draft);
    // The first call of a replacement has said it all.
    if !earlier.awaits_replacement() {
        planner.reports.extend(reports);
    }
    draft
}

/// Whether two states of `predecessor` give a successor with `config` the same values for certain.
pub async fn gives_the_same(
    rules: &Rules<'_>,
    predecessors: [&Predecessor; 2],
    config: &Value,
    provider: &mut impl Provider,
) -> bool {
    let request = Request::new(Value::null(), config.clone());
    let enforced = rules.enforced().collect();
    let (mut planner, mut asked) = (Planner::new(rules, &request, provider, enforced), Vec::new());
    for predecessor in predecessors {
        let inheritance = inheritance_from(&mut planner, predecessor, config).await;
        asked.push(inheritance.map(|it| it.draft.question.config));
    }
    matches!(asked.as_slice(), [Some(then), Some(now)] if then == now && !is_open(rules, then))
        && !is_open(rules, config)
}

/// Whether an unknown in `config` leaves open what is handed on.
fn is_open(rules: &Rules<'_>, config: &Value) -> bool {
    OwnedPath::of(rules)
        .any(|path| path.rule.hands_on() && path.is_unknown_in(&rules.schema, config))
}

async fn inheritance_from<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    predecessor: &Predecessor,
    config: &Value,
) -> Option<Inheritance<'p>> {
    let request = Request {
        history: predecessor.history(),
        addresses: predecessor.addresses.clone(),
        salt: planner.request.salt.clone(),
        ..Request::new(predecessor.state().clone(), config.clone())
    };
    let active = planner.active.iter().copied().filter(|rule| rule.hands_on()).collect();
    let mut heir = Planner::new(planner.rules, &request, &mut *planner.provider, active);
    let (plain, _) = heir.plain().await;
    let stage = heir.first_stage(&plain);
    let mut draft = ask_again(&mut heir, plain.clone(), &stage).await;
    if !draft.refused {
        draft = pin(&mut heir, draft, &stage).await;
    }
    let Planner { mut reports, pending, mover, rules, .. } = heir;
    // The plan itself shows no value that stays the same.
    let pairing = Pairing::of(reports.iter().map(|report| report.rule));
    let old = pairing.walk().open(&rules.schema, predecessor.state()).value;
    for report in
        reports.iter_mut().filter(|it| it.effect == Some(Effect::Kept) && it.after.is_hidden())
    {
        let shown =
            |at: &Position| Redacted::new(old.at(at), rules.schema.root().at(at), Strings::Shown);
        report.inherited = report.place.as_ref().map(shown);
    }
    (!draft.refused).then_some(Inheritance { draft, reports, pending, mover })
}

/// Asks again with the live values that the provider would leave as they are, unless they are protected.
async fn pin<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    let mut proposals = Vec::new();
    for &(rule, acts) in &stage.acting {
        let Kind::Own(own) = &rule.kind else { continue };
        let proposer = planner.proposer(&draft, stage, Look::CONFIGURED);
        let protections = planner.rules.binding(rule);
        let is_free = |proposal: &Proposal<'p, Edit>| {
            protections.iter().all(|it| !proposal.claim.may_touch(&it.attributes))
        };
        proposals.extend(
            keep::pin(proposer, (rule, own), acts, planner.readable_record())
                .into_iter()
                .filter(is_free),
        );
    }
    planner.edit_question(draft, proposals).await.0
}
