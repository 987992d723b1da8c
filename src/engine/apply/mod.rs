//! Applying a rewritten plan: the provider gets what it planned for, and its result is checked.

mod predecessor;
pub mod recording;
mod reread;
mod verify;

use std::collections::BTreeSet;

use crate::engine::conditions::Facts;
use crate::engine::pending::{Pending, Promise};
use crate::engine::plan::{Request, plan};
use crate::engine::read::{Arrival, read};
use crate::engine::record::OwnedPath;
use crate::engine::record::{History, Record, Salt};
use crate::engine::report::{Effect, Report, Severity};
use crate::engine::rules::deny::{self, IfUnknown};
use crate::engine::rules::equivalent::results::{Respelling, respell};
use crate::engine::rules::reveal;
use crate::engine::selection::Rules;
use crate::engine::terraform::ignored::with_values_of;
use crate::engine::terraform::validity::is_compatible;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::{Compared, Site};
use crate::engine::{Action, Provider, Question, edit};
use crate::policy::{Kind, Mode, Rule};
use crate::value::{NULL, NoPlace, Type, Value};
pub use predecessor::reread_predecessor;
use recording::{Ending, Execution, next_record};
use verify::{about, broken_fills, unremoved, unrevealed};

/// The values of an Apply call. `planned` is null for a delete.
#[derive(Clone)]
pub struct ApplyRequest {
    pub prior: Value,
    pub config: Value,
    pub planned: Value,
}

/// The result of an apply.
#[derive(Clone)]
pub struct Applied {
    pub actual: Value,
    pub failed: bool,
    /// The `legacy_type_system` flag.
    pub legacy: bool,
}

/// An apply that is ready to be sent.
pub struct Prepared<'p> {
    pub sent: ApplyRequest,
    /// If the object was planned once more, the question whose answer `sent` carries out.
    pub asked: Option<Question>,
    /// If one is an error, nothing may be sent.
    pub reports: Vec<Report<'p>>,
    /// What Terraform expects.
    promised: Value,
    /// The plan that is carried out: Terraform's, or the one made since.
    request: ApplyRequest,
    /// Its prior with what the owners have changed since, if that could not be kept.
    found: Option<Value>,
    history: History,
    pending: Pending,
    salt: Salt,
}

/// Works out what to send for the plan that left `pending`. `salt` is for a first record.
pub async fn prepare<'p>(
    rules: &Rules<'p>,
    request: ApplyRequest,
    history: History,
    pending: Pending,
    salt: Salt,
    provider: &mut impl Provider,
) -> Result<Prepared<'p>, NoPlace> {
    let verdicts = if request.planned.is_null() {
        // This is the only look at a tainted object, and at one whose plan was made without the rule.
        let root = Site::root(&rules.schema, &NULL, &request.prior, &NULL);
        let comparison = Comparison { root, compared: Compared::Planned, legacy: false };
        let facts = Facts { config: &NULL, comparison, result: None, workspace: &rules.workspace };
        deny::judge(rules, &facts, Some([&pending.addresses, &pending.destinations]), |_| {
            &[Action::Delete]
        })
    } else {
        pending.verdicts.clone()
    };
    let prepared = Prepared {
        sent: to_send(rules, &request, &pending)?,
        asked: None,
        found: None,
        reports: deny::reports(rules, &verdicts, IfUnknown::RefuseApply),
        promised: request.planned.clone(),
        history: match &pending.adopted {
            _ if request.prior.is_null() => History::Absent,
            Some(adopted) => adopted.clone().into(),
            None => history,
        },
        request,
        pending,
        salt,
    };
    let ApplyRequest { prior, planned, .. } = &prepared.request;
    let is_update = !prior.is_null() && !planned.is_null();
    let refused = prepared.reports.iter().any(|report| report.severity == Severity::Error);
    let addresses = &prepared.pending.addresses;
    match rules.owners().find(|(rule, _)| rule.mode == Mode::Enforce && rule.covers(addresses)) {
        Some((owner, _)) if is_update && !refused => {
            prepared.refreshed(rules, owner, provider).await
        }
        _ => Ok(prepared),
    }
}

/// `request` as the provider planned it, or would have but for what `own` keeps.
fn to_send(
    rules: &Rules<'_>,
    request: &ApplyRequest,
    pending: &Pending,
) -> Result<ApplyRequest, NoPlace> {
    let (schema, mut sent) = (&rules.schema, request.clone());
    if request.planned.is_null() {
        return Ok(sent);
    }
    for edits in &pending.edits {
        sent.config = edit::apply(
            schema,
            &sent.config,
            pending.source(&request.prior),
            edits,
            Compared::Config,
        )
        .map_err(|_| NoPlace)?;
    }
    let hidden: BTreeSet<_> = pending.hidden.values().flatten().cloned().collect();
    sent.prior = reveal::hide(schema, &request.prior, &hidden);
    for patch in &pending.patches {
        // Under `ignore_changes`, Terraform may have put something else there.
        if *request.planned.at(&patch.at) == patch.ours.0 {
            sent.planned.put(&patch.at, patch.theirs.0.clone())?;
        }
    }
    Ok(sent)
}

impl<'p> Prepared<'p> {
    /// This apply with the owners' latest values, if it then still makes the changes that were shown.
    /// A failed read is reported in the name of `owner`.
    async fn refreshed(
        mut self,
        rules: &Rules<'p>,
        owner: &'p Rule,
        provider: &mut impl Provider,
    ) -> Result<Self, NoPlace> {
        let ApplyRequest { prior: old, config: written, .. } = &self.request;
        let Some(live) = provider.read(old).await else {
            let detail = "The object could not be read before the update, so owned values are sent as the plan saw them.";
            self.reports.push(Report::notice(owner, detail));
            return Ok(self);
        };
        let moved = (!live.is_null())
            .then(|| reread::with_owners_changes(rules, &self.request, &self.pending, &live));
        let Some((prior, paths)) = moved.flatten() else { return Ok(self) };

        let config =
            with_values_of(written, &prior, self.pending.ignored.as_deref().unwrap_or_default());
        let history = match self.pending.records {
            true => read(rules, &self.history, Arrival::Stored(old), &prior, &self.salt),
            false => self.history.clone(),
        };
        let found = Some(prior.clone());
        let again = Request {
            written: Some(written.clone()),
            history,
            salt: self.salt.clone(),
            addresses: self.pending.addresses.clone(),
            destinations: self.pending.destinations.clone(),
            ..Request::new(prior, config)
        };
        let outcome = plan(rules, &again, provider).await;
        let errors = outcome.reports.iter().filter(|report| report.severity == Severity::Error);
        if let Some(answer) = outcome.answer {
            let is_in_place = Action::of(&rules.schema, &again.prior, &answer) != Action::Replace;
            let request = ApplyRequest {
                prior: again.prior,
                config: written.clone(),
                planned: answer.planned,
            };
            let pending = Pending { records: self.pending.records, ..outcome.pending };
            let sent = to_send(rules, &request, &pending)?;
            let changes =
                [(&self.request, &self.sent), (&request, &sent)].map(|(request, sent)| {
                    ApplyRequest { prior: request.prior.clone(), ..sent.clone() }
                });
            if is_in_place && reread::is_as_shown(rules, changes.each_ref(), answer.legacy) {
                let kept =
                    outcome.reports.iter().filter(|report| report.effect == Some(Effect::Kept));
                self.reports.extend(kept.chain(errors).cloned());
                let asked = Some(outcome.question);
                return Ok(Self { sent, asked, request, history: again.history, pending, ..self });
            }
        }
        self.reports.extend(paths.iter().map(|OwnedPath { rule, pattern, .. }| {
            let detail = format!(
                "{pattern} has changed since the plan, and keeping that would change what the plan \
                 showed. So it is sent as the plan saw it."
            );
            Report::warning(rule, detail)
        }));
        Ok(Self { found, ..self })
    }

    /// Checks `result`, the provider's answer, and amends it for Terraform. Returns the history to
    /// store with it.
    pub async fn conclude(
        &self,
        rules: &Rules<'p>,
        result: &mut Applied,
        provider: &mut impl Provider,
    ) -> Result<(History, Vec<Report<'p>>), NoPlace> {
        let Self { request, pending, .. } = self;
        let giver = pending.giver().filter(|_| result.failed && request.prior.is_null());
        let mut reports = giver.map(|it| predecessor::unreplaced(rules, it)).unwrap_or_default();
        if result.actual.is_null() {
            return Ok((History::Absent, reports));
        }
        if result.failed {
            for (rule, hidden) in &pending.hidden {
                if let Some((rule, Kind::Reveal(reveal))) =
                    rules.find(rule).map(|rule| (rule, &rule.kind))
                {
                    result.actual = reveal::restore(
                        &rules.schema,
                        &result.actual,
                        &request.prior,
                        hidden,
                        rule,
                        reveal,
                    )?;
                }
            }
        } else {
            let (config, expected, addresses) =
                (Some(&request.config), &request.planned, &pending.addresses);
            let respelling = Respelling { config, expected, returned: &result.actual, addresses };
            (result.actual, reports) = respell(rules, &respelling);
            reports.extend(broken_fills(rules, pending, result));
            reports.extend(unrevealed(rules, &self.sent, pending, result));
            reports.extend(self.tolerate_owners(rules, result)?);
        }
        // What such a rule has revealed in vain, it must find in the record again.
        reports.extend(unremoved(rules, request, pending, result));
        let is_broken =
            reports.iter().any(|it| it.effect == Some(Effect::Broken) && it.rule.looks_back());
        // The state of a failed apply may claim what never landed, so the object itself is asked.
        let live = match result.failed && pending.records {
            true => provider.read(&result.actual).await.filter(|live| !live.is_null()),
            false => None,
        };
        let ending = match (result.failed, is_broken) {
            (true, _) => Ending::Failed(live.as_ref()),
            (false, true) => Ending::Failed(Some(&result.actual)),
            (false, false) => Ending::Succeeded,
        };
        Ok((self.history_after(rules, &result.actual, ending), reports))
    }

    fn history_after(&self, rules: &Rules<'_>, actual: &Value, ending: Ending<'_>) -> History {
        let ApplyRequest { prior, config: written, .. } = &self.request;
        let is_unreadable = self.history == History::Unreadable;
        if matches!(ending, Ending::Failed(_)) && (!self.pending.records || is_unreadable) {
            return self.history.clone();
        }
        // A record that no rule keeps up would go stale.
        if !self.pending.records {
            return History::Absent;
        }
        // To the record, an object that has got its predecessor's values is that one, updated.
        let (prior, history) = match self.pending.giver().filter(|_| prior.is_null()) {
            Some(predecessor) => (predecessor.state(), &predecessor.history()),
            None => (prior, &self.history),
        };
        let ApplyRequest { config: asked, planned, .. } = &self.sent;
        let found = self.found.as_ref().unwrap_or(prior);
        let execution = Execution { written, asked, prior, found, planned, actual };
        let record = Record::trusted(history, rules, [written, prior], &self.salt);
        next_record(rules, &record, &self.pending, &execution, ending).into()
    }

    /// An owner may move a value after the plan. The provider has kept its word all the same, so
    /// Terraform must not fail the apply and blame it.
    fn tolerate_owners(
        &self,
        rules: &Rules<'p>,
        result: &mut Applied,
    ) -> Result<Vec<Report<'p>>, NoPlace> {
        let planned = &self.request.planned;
        let has_moved = |promise: &&Promise| {
            !is_compatible(planned.at(&promise.at), result.actual.at(&promise.at), result.legacy)
        };
        let moved: Vec<&Promise> = self.pending.owned.iter().filter(has_moved).collect();
        let mut rest = planned.clone();
        for promise in &moved {
            rest.put(&promise.at, Value::unknown(Type::Dynamic))?;
        }
        result.legacy |= !is_compatible(&self.promised, &result.actual, false)
            && is_compatible(&rest, &result.actual, false);
        let detail = "The value changed during the apply. The state has the new one; whatever depends on it gets it at the next apply.";
        let warning =
            |promise| Some(about(rules, promise, None, Severity::Warning)?.saying(detail));
        Ok(moved.into_iter().filter_map(warning).collect())
    }
}
