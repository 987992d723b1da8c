//! `deny`: this change is not allowed.

use super::own::on_replace::Inheritance;
use crate::engine::Action;
use crate::engine::conditions::Facts;
use crate::engine::pending::Replacement;
use crate::engine::plan::Planner;
use crate::engine::plan::admit::Draft;
use crate::engine::report::{Effect, Report, Severity};
use crate::engine::selection::{RuleId, Rules};
use crate::engine::terraform::ignored::with_values_of;
use crate::engine::truth::Truth;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::Site;
use crate::engine::{Answer, Provider};
use crate::policy::{Deny, Kind, Mode, Rule, Waiver};
use crate::value::NULL;
use crate::value::{Position, Value};
use serde::{Deserialize, Serialize};

/// What one rule makes of one change. Verdicts are ordered from mildest to gravest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It holds, and this says which waiver lifts it.
    Waived(String),
    Unknown,
    /// The condition failed, for this reason.
    Failed(String),
    /// It holds. The text, if any, is about a waiver that does not help.
    Holds(Option<String>),
}

pub type Verdicts = Vec<(RuleId, Verdict)>;

/// Whether a rule can fail a plan, as opposed to only warning.
pub fn blocks(rule: &Rule) -> bool {
    rule.mode == Mode::Enforce && matches!(rule.kind, Kind::Deny(Deny { warn_only: false, .. }))
}

/// Judges the change in `facts` as each of `actions`, and keeps each rule's gravest verdict.
pub fn judge(
    rules: &Rules<'_>,
    facts: &Facts<'_>,
    actions: impl Fn(&Rule) -> &'static [Action],
) -> Verdicts {
    let denies = rules.rules.iter().filter(|rule| matches!(rule.kind, Kind::Deny(_)));
    let gravest = |rule: &&Rule| {
        let verdicts = actions(rule)
            .iter()
            .filter_map(|action| verdict(rules, rule, &seen_as(rules, facts, *action)));
        Some((RuleId::of(rule), verdicts.max()?))
    };
    denies.filter_map(gravest).collect()
}

/// `facts` without what `action` lacks.
fn seen_as<'a>(rules: &'a Rules<'_>, facts: &Facts<'a>, action: Action) -> Facts<'a> {
    let root = &facts.comparison.root;
    let planned = facts.result.map_or(&NULL, |(planned, _)| planned);
    let (config, planned, root) = match action {
        Action::Delete => (&NULL, &NULL, Site::root(&rules.schema, &NULL, root.prior.value, &NULL)),
        Action::Create => (
            facts.config,
            planned,
            Site::root(&rules.schema, root.config.value, &NULL, root.planned.value),
        ),
        _ => (facts.config, planned, root.clone()),
    };
    Facts {
        config,
        comparison: Comparison { root, ..facts.comparison },
        result: Some((planned, action)),
        ..*facts
    }
}

fn verdict(rules: &Rules<'_>, rule: &Rule, facts: &Facts<'_>) -> Option<Verdict> {
    let verdict =
        match rule.when.as_ref().map_or(Ok(Truth::Yes), |when| facts.holds(when, rule, &[])) {
            Ok(Truth::No) => return None,
            Err(error) if error.reads_absent() => return None,
            Ok(Truth::Yes) => Verdict::Holds(None),
            Ok(Truth::Unknown) => Verdict::Unknown,
            Err(error) => Verdict::Failed(error.to_string()),
        };
    let (mut unknown, mut useless) = (false, None);
    for waiver in rules.waivers.iter().filter(|waiver| waiver.rule == rule.origin.label) {
        let Waiver { origin, expires, reason, .. } = waiver;
        let name = format!("The waiver \"{}\" ({}:{})", origin.label, origin.file, origin.line);
        let applies =
            waiver.when.as_ref().map_or(Ok(Truth::Yes), |when| facts.holds(when, rule, &[]));
        match applies {
            Ok(Truth::No) => {}
            Err(error) if error.reads_absent() => {}
            _ if origin.layer < rule.origin.layer => {
                useless = Some(format!("{name} cannot lift a rule of the organisation."))
            }
            _ if *expires < rules.today => useless = Some(format!("{name} expired on {expires}.")),
            Err(error) => useless = Some(format!("{name} failed: {error}")),
            Ok(Truth::Unknown) => unknown = true,
            Ok(Truth::Yes) => {
                return Some(Verdict::Waived(format!("{name} lifts it until {expires}: {reason}")));
            }
        }
    }
    Some(match verdict {
        Verdict::Holds(_) if unknown => Verdict::Unknown,
        Verdict::Holds(_) => Verdict::Holds(useless),
        other => other,
    })
}

/// What becomes of a verdict that is still unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfUnknown {
    WaitForApply,
    /// The old object would be gone before the apply could decide.
    RefuseReplacement,
    RefuseApply,
}

pub fn reports<'p>(
    rules: &Rules<'p>,
    verdicts: &Verdicts,
    if_unknown: IfUnknown,
) -> Vec<Report<'p>> {
    let report = |(rule, verdict): &(RuleId, Verdict)| {
        let rule = rules.find(rule)?;
        let Kind::Deny(Deny { message, warn_only }) = &rule.kind else { return None };
        let grave = if *warn_only {
            (Effect::Warned, Severity::Warning)
        } else {
            (Effect::Denied, Severity::Error)
        };
        let ((effect, severity), remark) = match (verdict, if_unknown) {
            (Verdict::Holds(remark), _) => (grave, remark.clone()),
            (Verdict::Waived(by), _) => ((Effect::Waived, Severity::Warning), Some(by.clone())),
            (Verdict::Failed(error), _) => {
                ((Effect::Denied, Severity::Error), Some(format!("Its condition failed, so the change cannot be cleared: {error}")))
            }
            (Verdict::Unknown, IfUnknown::WaitForApply) => (
                (Effect::Warned, Severity::Warning),
                Some("Its condition is not known yet. It will be decided during the apply, before anything is sent.".into()),
            ),
            (Verdict::Unknown, IfUnknown::RefuseReplacement) => (
                grave,
                Some("Its condition is not known yet, and a replacement cannot wait for it. Apply what it depends on first, with -target.".into()),
            ),
            (Verdict::Unknown, IfUnknown::RefuseApply) => (
                grave,
                Some("Its condition depends on a value that is known only after the apply, so the change cannot be cleared. \
                      Write the condition over values that are known before.".into()),
            ),
        };
        let detail =
            remark.map_or_else(|| message.clone(), |remark| format!("{message}\n\n{remark}"));
        Some(Report::new(rule, Some(effect), severity).saying(detail))
    };
    verdicts.iter().filter_map(report).collect()
}

/// `uncorrected` is the plan before the second stage, and `plain` the one before any.
pub fn step<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: &Draft,
    uncorrected: &Value,
    plain: &Answer,
    action: Action,
) {
    use Action::{Create, Delete, Replace, Update};
    let rules = planner.rules;
    let facts = planner.facts(&draft.question.config, uncorrected, &draft.answer, action);
    let judge_as = |actions: &'static [Action]| judge(rules, &facts, |_| actions);
    let (verdicts, if_unknown) = match (action, &planner.request.earlier.replacement) {
        // Terraform shows only the errors of a replacement's second call, so the first does the warning.
        (Replace, _) => (
            as_replacement(planner, draft, plain, |rule| {
                if blocks(rule) { &[Replace, Delete] } else { &[Replace, Delete, Create] }
            }),
            IfUnknown::RefuseReplacement,
        ),
        (Create, Some(Replacement::Judged)) => (
            judge(rules, &facts, |rule| if blocks(rule) { &[Create] } else { &[] }),
            IfUnknown::RefuseReplacement,
        ),
        (Create, Some(Replacement::Forced { verdicts: first, .. })) => {
            let mut verdicts = [first.clone(), judge_as(&[Create])].concat();
            verdicts.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
            verdicts.dedup_by(|milder, graver| milder.0 == graver.0);
            (verdicts, IfUnknown::RefuseReplacement)
        }
        (Create, None) => (judge_as(&[Create]), IfUnknown::WaitForApply),
        (Update, _) => (judge_as(&[Update]), IfUnknown::WaitForApply),
        (Delete, _) => (judge_as(&[Delete]), IfUnknown::WaitForApply),
        (Action::None, _) => (judge_as(&[Action::None]), IfUnknown::WaitForApply),
    };
    planner.reports.extend(reports(rules, &verdicts, if_unknown));
    if if_unknown == IfUnknown::WaitForApply {
        planner.pending.verdicts = verdicts;
        planner.pending.verdicts.retain(|(_, verdict)| *verdict == Verdict::Unknown);
    }
    if action == Replace && draft.answer.legacy {
        planner.pending.verdicts = as_update(planner, draft);
    }
    planner.pending.replacement = match action {
        _ if !rules.needs(|it| it.written) => None,
        Replace => Some(Replacement::Judged),
        Update | Action::None => Some(Replacement::Forced {
            verdicts: as_replacement(planner, draft, plain, |_| &[Replace, Delete]),
            losses: planner.losses(),
        }),
        Create | Delete => None,
    };
}

/// A replacing object gets the configuration as written: nothing that `ignore_changes` ignored
/// stays ignored, and nothing that a rule hid stays hidden unless it is handed on.
fn as_replacement<'p>(
    planner: &Planner<'_, 'p, impl Provider>,
    draft: &Draft,
    plain: &Answer,
    actions: impl Fn(&Rule) -> &'static [Action],
) -> Verdicts {
    let known = planner.request.written.as_ref().zip(planner.pending.ignored.as_deref());
    let (written, ignored) = known.unwrap_or((&planner.request.config, &[]));
    let (asked, plain, ignored) = match &planner.inheritance {
        Some(Inheritance { draft, .. }) => (&draft.question.config, &draft.answer, &[][..]),
        None => (written, plain, ignored),
    };
    let revealed = draft.answer.planned.departures(&draft.given.planned);
    let removed = planner.pending.removed.iter().map(|promise| &promise.at);
    let revealed = revealed.iter().chain(removed).filter(|_| planner.has_revealed);
    let attributes = revealed.map(|at| at.iter().take(1).cloned().collect());
    let places: Vec<Position> = ignored.iter().cloned().chain(attributes).collect();
    let answer =
        Answer { planned: with_values_of(&plain.planned, asked, &places), ..plain.clone() };
    let facts = planner.facts(asked, &answer.planned, &answer, Action::Replace);
    judge(planner.rules, &Facts { config: written, ..facts }, actions)
}

/// The legacy SDK's demand for a replacement comes to nothing at a path that `ignore_changes`
/// names, and that is not always known here. These verdicts are for Apply, if it is an update.
fn as_update<'p>(planner: &Planner<'_, 'p, impl Provider>, draft: &Draft) -> Verdicts {
    let planned = with_values_of(
        &draft.answer.planned,
        &planner.request.prior,
        &draft.answer.requires_replace,
    );
    let answer = Answer { planned, ..draft.answer.clone() };
    let facts = planner.facts(&draft.question.config, &answer.planned, &answer, Action::Update);
    judge(planner.rules, &facts, |_| &[Action::Update])
}
