//! The steps of a plan, in order, each with why it is there.
//!
//! A step takes the draft so far, and returns it with those of its proposals that were [admitted](admit).

pub mod admit;
mod adopt;
mod catch_up;
mod live_values;
mod patches;
mod planner;
mod report;
mod request;

use std::collections::HashSet;

pub use admit::Draft;
pub use adopt::{Adopted, adopt};
pub use catch_up::carriers;
pub use live_values::Look;
pub use patches::Correction;
pub use planner::{Acting, Planner, Stage};
pub use request::{Discard, Outcome, Request};

use super::pending::{Pending, Replacement};
use super::report::{Effect, Report};
use super::rules::equivalent::send;
use super::rules::own::{clamp, conceal, keep, on_replace, together};
use super::rules::reveal::{always, missed, on_removal};
use super::rules::{deny, fill, recompute};
use super::selection::{RuleId, Rules};
use super::terraform::validity::is_valid;
use super::{Action, Answer, Provider};
use crate::policy::{Kind, Mode, Rule};
use crate::value::Value;

/// Plans one object under `rules`. `provider` may be asked one question more than once.
pub async fn plan<'p>(
    rules: &Rules<'p>,
    request: &Request,
    provider: &mut impl Provider,
) -> Outcome<'p> {
    match request.adopts && rules.adopts() {
        true => Box::pin(adopt::by_blocks(rules, request, provider)).await,
        false => as_recorded(rules, request, provider).await,
    }
}

/// Rules in audit mode are tried first, beside the others, and only their reports are kept.
async fn as_recorded<'p>(
    rules: &Rules<'p>,
    request: &Request,
    provider: &mut impl Provider,
) -> Outcome<'p> {
    let is_audited = |rule: &Rule| rule.mode == Mode::Audit && !matches!(rule.kind, Kind::Deny(_));
    let (mut audited, mut stops) = Default::default();
    if rules.rules.iter().any(|rule| is_audited(rule)) {
        Outcome { reports: audited, stops, .. } =
            run_whole(rules, request, provider, rules.rules.clone()).await;
        audited.retain(|report| is_audited(report.rule));
        stops.retain(|stop| is_audited(stop.rule));
    }
    let enforced = rules.rules.iter().copied().filter(|rule| !is_audited(rule)).collect();
    let mut outcome = run_whole(rules, request, provider, enforced).await;
    outcome.reports.retain(|report| !is_audited(report.rule));
    outcome.reports.extend(audited);
    outcome.stops.extend(stops);

    // A stage that looks twice finds what is wrong twice, or succeeds the second time.
    let place = |report: &Report<'_>| (RuleId::of(report.rule), report.path.clone());
    let kept = outcome.reports.iter().filter(|report| report.effect == Some(Effect::Kept));
    let (kept, mut said): (HashSet<_>, _) = (kept.map(place).collect(), HashSet::new());
    outcome.reports.retain(|report| match report.effect {
        Some(Effect::Dropped) if kept.contains(&place(report)) => false,
        None | Some(Effect::Protected | Effect::Dropped) => {
            said.insert((place(report), report.detail.clone()))
        }
        Some(_) => true,
    });
    outcome
}

/// Starts again without each rule whose values belong `together`, if it keeps only some.
async fn run_whole<'p>(
    rules: &Rules<'p>,
    request: &Request,
    provider: &mut impl Provider,
    mut active: Vec<&'p Rule>,
) -> Outcome<'p> {
    let mut warnings = Vec::new();
    loop {
        let mut outcome = run(Planner::new(rules, request, provider, active.clone())).await;
        let Some((rule, why)) = together::parted(&outcome.reports) else {
            outcome.reports.extend(warnings);
            return outcome;
        };
        active.retain(|other| !std::ptr::eq(*other, rule));
        warnings.extend(why);
    }
}

async fn run<'p>(mut planner: Planner<'_, 'p, impl Provider>) -> Outcome<'p> {
    let (schema, request @ Request { prior, config, .. }) =
        (&planner.rules.schema, planner.request);
    // The plain plan comes first, since every rewrite is checked against it.
    let (unaided, plain) = planner.plain().await;
    let mut draft = unaided.clone();
    if !prior.is_null() && !config.is_null() {
        let stage = planner.first_stage(&unaided);
        draft = Box::pin(ask_again(&mut planner, draft, &stage)).await;
        if !draft.refused {
            draft = Box::pin(amend_answer(&mut planner, draft, &stage)).await;
        }
        // Any object may turn out to be replaced, and `deny` must know what the new one would get.
        Box::pin(on_replace::offer(&mut planner)).await;
    } else {
        planner.note_derived(&draft);
        draft = Box::pin(on_replace::inherit(&mut planner, draft)).await;
    }
    if draft.refused {
        return refusal(planner, draft, plain);
    }

    // Unknowns are corrected only now, when it is settled what differs. `recompute` has the last word.
    let (uncorrected, action) = (draft.clone(), Action::of(schema, prior, &draft.answer));
    let (draft, fills) = fill::step(&mut planner, &uncorrected, action).await;
    let mut draft = recompute::step(&mut planner, &uncorrected, draft, action).await;
    fill::promise(&mut planner, &draft, fills);

    let action = Action::of(schema, prior, &draft.answer);
    planner.pending.is_discarded = match request.discard {
        Discard::Always => true,
        _ if action == Action::Delete => false,
        Discard::Never => request.earlier.is_discarded,
        Discard::UnlessEmpty => action != Action::None,
        Discard::UnlessDelete => true,
    };
    if planner.pending.is_discarded {
        planner.reports.iter_mut().for_each(|report| report.is_grave = false);
        planner.pending.predecessor = None;
        planner.pending.replacement = (action != Action::Create).then_some(Replacement::Judged);
    } else {
        // What was kept is lost if the object is replaced, so the reports wait for the action.
        let is_forced = request.is_replaced && matches!(action, Action::Update | Action::None);
        planner.settle_reports(&draft, if is_forced { Action::Replace } else { action });
        // `deny` judges what will happen, but `recompute` must not take a difference out of its sight.
        deny::step(&mut planner, &draft, &uncorrected.answer.planned, &unaided.answer, action);
    }

    // Concealing is for the reader of the plan alone, so no rule may see it.
    let unconcealed = draft.answer.planned.clone();
    if matches!(action, Action::Update | Action::Create) {
        conceal::step(&mut planner, &mut draft);
        planner.note_patches(&uncorrected.answer.planned, &draft);
    }
    finish(planner, draft, plain, unconcealed)
}

/// The steps that put other values into the configuration, and ask the provider again.
pub async fn ask_again<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    // Steps that want a change go first, so that no later one hides it.
    let draft = on_removal::in_place(planner, draft, stage).await;
    let draft = clamp::step(planner, draft, stage).await;
    // What a large document has too much of to propose one by one.
    let draft = keep::in_bulk(planner, draft, stage).await;
    // `own` and `equivalent`, for what is configured. A provider that refused may accept this.
    let draft = planner.keep_configured(draft, stage).await;
    if draft.refused {
        return draft;
    }
    // What the provider derives from that is recorded before any rule overrules it.
    planner.note_derived(&draft);
    // Only its answer shows what becomes of the attributes that are not set.
    planner.keep_unset(draft, stage).await
}

/// The steps that need the provider's answer to the last configuration.
async fn amend_answer<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    // This may ask once more, which would undo any amendment before it.
    let draft = missed::step(planner, draft, stage).await;
    // `own` and `equivalent`, for what only the provider sets.
    let draft = planner.keep_planned(draft, stage).await;
    // It acts only if nothing else differs, so it follows all that hides.
    let draft = send::step(planner, draft, stage).await;
    // A replacement is the last resort, for the changes that are left.
    let draft = on_removal::by_replacing(planner, draft, stage).await;
    always::step(planner, draft, stage).await
}

/// The outcome if the provider gives no plan. Only a rule that was stopped has something to add.
fn refusal<'p, P>(planner: Planner<'_, 'p, P>, draft: Draft, plain: Option<Answer>) -> Outcome<'p> {
    let outcome = finish(planner, draft, plain, Value::null());
    Outcome {
        answer: None,
        amended: false,
        pending: Pending::default(),
        stops: Vec::new(),
        ..outcome
    }
}

fn finish<'p, P>(
    planner: Planner<'_, 'p, P>,
    draft: Draft,
    plain: Option<Answer>,
    unconcealed: Value,
) -> Outcome<'p> {
    let Planner {
        rules,
        request,
        reports,
        mut pending,
        stops,
        idle,
        unrecorded,
        may_need_carrier,
        ..
    } = planner;
    let (schema, Request { prior, config, .. }) = (&rules.schema, request);
    let Draft { question, given, mut answer, .. } = draft;
    // The flag also switches off Terraform's check of the provider, so that check is made here.
    answer.legacy |= (question.config != *config || question.prior != *prior || answer != given)
        && !is_valid(schema, prior, config, &answer.planned)
        && is_valid(schema, &question.prior, &question.config, &given.planned);
    if !rules.looks_back() {
        pending.ignored = None;
    }
    let (amended, answer, stops) = (answer != given, Some(answer), stops.into_vec());
    Outcome {
        question,
        answer,
        amended,
        plain,
        unconcealed,
        reports,
        pending,
        stops,
        idle,
        unrecorded,
        may_need_carrier,
    }
}
