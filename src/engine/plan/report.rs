//! What can be said, and must be unsaid, only once the action is known.

use super::Planner;
use super::admit::Draft;
use crate::engine::pending::{Loss, Replacement};
use crate::engine::proposal::Pairing;
use crate::engine::report::{Effect, Report, Severity};
use crate::engine::rules::own::ignore_changes;
use crate::engine::selection::RuleId;
use crate::engine::walk::changes::Changes;
use crate::engine::walk::site::Site;
use crate::engine::{Action, Provider};
use crate::policy::Kind;
use crate::value::Redacted;

impl<'p, P: Provider> Planner<'_, 'p, P> {
    pub fn settle_reports(&mut self, draft: &Draft, action: Action) {
        // With no difference to leave, a rule that could not hide one has done no harm.
        if !matches!(action, Action::Update | Action::Replace) {
            let hiding =
                self.reports.iter_mut().filter(|it| !matches!(it.rule.kind, Kind::Reveal(_)));
            hiding.for_each(|report| report.is_grave = false);
        }
        if matches!(action, Action::None | Action::Update) {
            ignore_changes::look_behind(self);
        }
        ignore_changes::warn_of_doubt(self, action);
        match (action, &self.request.earlier.replacement) {
            (Action::None, _) => self.catch_up(&draft.question.config),
            (Action::Update, _) => {
                self.raise_doubts(draft);
                self.may_need_carrier = self.may_come_to_need_carrier(draft);
            }
            (Action::Replace, _) => {
                self.raise_doubts(draft);
                let mut reports = std::mem::take(&mut self.reports);
                reports.retain(|report| {
                    !is_hiding(report, Effect::Undecided) && !self.is_handed_on(report)
                });
                for report in reports.iter_mut().filter(|report| is_live(report)) {
                    (report.before, report.after) = live_and_new(report);
                    lose(report, self.request.carries);
                }
                let inherited = self.inheritance.iter().flat_map(|it| &it.reports).cloned();
                reports.extend(inherited.map(|report| match is_live(&report) {
                    true => {
                        report.saying("The object is replaced, and the new one gets this value.")
                    }
                    false => report,
                }));
                self.reports = reports;
            }
            (Action::Create, Some(Replacement::Forced { losses, .. })) => {
                for Loss { rule, path, live, new } in losses.iter().cloned() {
                    let Some(rule) = self.rules.find(&rule) else { continue };
                    let mut report = Report::rewrite(rule, Effect::Lost);
                    (report.path, report.before, report.after) = (path, live, new);
                    lose(&mut report, true);
                    self.reports.push(report);
                }
            }
            (Action::Create | Action::Delete, _) => {}
        }
    }

    /// What would be lost of the values reported as kept, should the object be replaced after all.
    pub fn losses(&self) -> Vec<Loss> {
        let loss = |report: &Report<'_>| {
            let (live, new) = live_and_new(report);
            Loss { rule: RuleId::of(report.rule), path: report.path.clone(), live, new }
        };
        let kept =
            self.reports.iter().filter(|report| is_live(report) && !self.is_handed_on(report));
        kept.filter(|report| matches!(report.rule.kind, Kind::Own(_))).map(loss).collect()
    }

    /// Whether the rewrite in `report` holds for a replacing object too.
    fn is_handed_on(&self, report: &Report<'_>) -> bool {
        let mut inherited = self.inheritance.iter().flat_map(|it| &it.reports);
        inherited.any(|it| {
            std::ptr::eq(it.rule, report.rule)
                && (it.effect, &it.path) == (report.effect, &report.path)
        })
    }

    fn raise_doubts(&mut self, draft: &Draft) {
        if self.doubts.is_empty() {
            return;
        }
        let root = Site::root(
            &self.rules.schema,
            &draft.question.config,
            &self.request.prior,
            &draft.answer.planned,
        );
        let pairing = Pairing::of(self.doubts.iter().map(|(_, report)| report.rule));
        let changes = Changes::of(&root, &pairing.walk(), draft.answer.legacy);
        let raised = self.doubts.drain(..).filter(|(claim, _)| claim.meets(&changes));
        self.reports.extend(raised.map(|(_, report)| report));
    }
}

fn is_hiding(report: &Report<'_>, effect: Effect) -> bool {
    report.effect == Some(effect) && matches!(report.rule.kind, Kind::Own(_) | Kind::Equivalent(_))
}

/// Whether `report` says that the plan goes by a live value.
fn is_live(report: &Report<'_>) -> bool {
    is_hiding(report, Effect::Kept) || report.effect == Some(Effect::Clamped)
}

/// The live value of such a report, and the one that a replacing object gets.
fn live_and_new(report: &Report<'_>) -> (Redacted, Redacted) {
    match &report.configured {
        Some(configured) => (report.before.clone(), configured.clone()),
        None => (report.after.clone(), report.before.clone()),
    }
}

/// Makes `report`, whose `before` is the live value, say that this goes with the object.
fn lose(report: &mut Report<'_>, carries: bool) {
    report.effect = Some(Effect::Lost);
    report.followed.clear();
    report.inferred = false;
    let cure = match (report.rule.hands_on(), carries) {
        (true, false) => " `on_replace = \"keep\"` works only under `trueplan run` or a shim.",
        (true, true) => {
            " `on_replace = \"keep\"` hands on only what can be put into the configuration."
        }
        (false, _) => "",
    };
    report.detail = Some(format!(
        "The object is replaced all the same, and the new one gets the configuration as written.{cure}"
    ));
    if matches!(report.rule.kind, Kind::Own(_)) {
        (report.severity, report.is_grave) = (Severity::Warning, true);
    }
}
