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
use crate::policy::{EvalError, Expr, Kind, Rule, Scope, Waiver};
use crate::value::{NULL, Position, Text, Type, Value, masked};
use jiff::civil::Date;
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

/// A rule's verdict, and its message for that change. Plans that 0.2.0 saved have no message.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling(RuleId, Verdict, #[serde(default)] Option<Message>);

pub type Verdicts = Vec<Ruling>;

/// A rule's `message`, filled in.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    shown: String,
    /// Without any value of the object, in case one is from a sensitive variable.
    bare: String,
}

impl Message {
    /// Of a text that is known to hold no secret.
    pub fn public(text: String) -> Self {
        Self { shown: text.clone(), bare: text }
    }

    pub fn text(&self) -> &str {
        &self.shown
    }

    pub fn shows_values(&self) -> bool {
        self.shown != self.bare
    }

    pub fn withhold(&mut self) {
        self.shown = self.bare.clone();
    }

    fn of(rules: &Rules<'_>, rule: &Rule, facts: &Facts<'_>) -> Option<Self> {
        let (template, extra) = (&rule.as_deny()?.message, [("type", &rules.type_name)]);
        let shown = facts
            .render(template, rule, &extra, |it| masked(it, rules.schema.root(), rule.strings));
        Some(Self {
            shown,
            bare: facts.render(template, rule, &extra, |_| Value::unknown(Type::Dynamic)),
        })
    }
}

/// Judges the change in `facts` as each of `actions`, and keeps each rule's gravest verdict.
/// `addresses` are where the object is stored and where it moves to, unless the change makes one anew.
pub fn judge(
    rules: &Rules<'_>,
    facts: &Facts<'_>,
    addresses: Option<[&[Text]; 2]>,
    actions: impl Fn(&Rule) -> &'static [Action],
) -> Verdicts {
    let reaches = |rule: &Rule| {
        addresses.map_or(rule.addresses.is_empty(), |it| rule.may_cover(&it.concat()))
    };
    let denies =
        rules.rules.iter().filter(|rule| matches!(rule.kind, Kind::Deny(_)) && reaches(rule));
    let gravest = |rule: &&Rule| {
        let verdicts = actions(rule).iter().filter_map(|action| {
            let facts = seen_as(rules, facts, *action);
            let holds = |when: &Expr| facts.holds(when, rule, &[("type", &rules.type_name)]);
            Some((verdict(rules.waivers, rules.today, rule, holds)?, facts))
        });
        // Of equal verdicts, the first is about the change as it is.
        let (verdict, facts) = verdicts.rev().max_by(|a, b| a.0.cmp(&b.0))?;
        Some(Ruling(RuleId::of(rule), verdict, Message::of(rules, rule, &facts)))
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

/// `None` if `rule` has nothing against what `holds` is asked about.
pub fn verdict(
    waivers: &[Waiver],
    today: Date,
    rule: &Rule,
    holds: impl Fn(&Expr) -> Result<Truth, EvalError>,
) -> Option<Verdict> {
    let verdict = match rule.when.as_ref().map_or(Ok(Truth::Yes), &holds) {
        Ok(Truth::No) => return None,
        Err(error) if error.reads_absent() => return None,
        Ok(Truth::Yes) => Verdict::Holds(None),
        Ok(Truth::Unknown) => Verdict::Unknown,
        Err(error) => Verdict::Failed(error.to_string()),
    };
    let (mut unknown, mut useless) = (false, None);
    for waiver in waivers.iter().filter(|waiver| waiver.rule == rule.origin.label) {
        let Waiver { origin, expires, reason, .. } = waiver;
        let name = format!("The waiver \"{}\" ({}:{})", origin.label, origin.file, origin.line);
        match waiver.when.as_ref().map_or(Ok(Truth::Yes), &holds) {
            Ok(Truth::No) => {}
            Err(error) if error.reads_absent() => {}
            _ if origin.layer < rule.origin.layer => {
                useless = Some(format!("{name} cannot lift a rule of the organisation."))
            }
            _ if *expires < today => useless = Some(format!("{name} expired on {expires}.")),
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
    let one = |Ruling(rule, verdict, message): &Ruling| {
        let rule = rules.find(rule)?;
        let constant = rule
            .as_deny()
            .map(|it| Message::public(it.message.render(&Scope::EMPTY, &Scope::EMPTY)));
        Some(report(rule, verdict, message.clone().or(constant)?, if_unknown))
    };
    verdicts.iter().filter_map(one).collect()
}

pub fn report<'p>(
    rule: &'p Rule,
    verdict: &Verdict,
    message: Message,
    if_unknown: IfUnknown,
) -> Report<'p> {
    let grave = if rule.as_deny().is_some_and(|it| it.warn_only) {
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
    let mut report = Report::new(rule, Some(effect), severity);
    (report.message, report.detail) = (Some(message), remark);
    report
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
    let addresses = match (action, &planner.request.earlier) {
        (Create, earlier) => {
            earlier.awaits_replacement().then_some([&earlier.addresses[..], &earlier.destinations])
        }
        _ => Some(whereabouts(planner)),
    };
    let judge_as = |actions: &'static [Action]| judge(rules, &facts, addresses, |_| actions);
    let (verdicts, if_unknown) = match (action, &planner.request.earlier.replacement) {
        // Terraform shows only the errors of a replacement's second call, so the first does the warning.
        (Replace, _) => (
            as_replacement(planner, draft, plain, |rule| {
                if rule.refuses() { &[Replace, Delete] } else { &[Replace, Delete, Create] }
            }),
            IfUnknown::RefuseReplacement,
        ),
        (Create, Some(Replacement::Judged)) => (
            judge(rules, &facts, addresses, |rule| if rule.refuses() { &[Create] } else { &[] }),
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
        planner.pending.verdicts.retain(|Ruling(_, verdict, _)| *verdict == Verdict::Unknown);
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

fn whereabouts<'a, P>(planner: &Planner<'a, '_, P>) -> [&'a [Text]; 2] {
    [&planner.request.addresses, &planner.request.destinations]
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
    judge(planner.rules, &Facts { config: written, ..facts }, Some(whereabouts(planner)), actions)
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
    judge(planner.rules, &facts, Some(whereabouts(planner)), |_| &[Action::Update])
}
