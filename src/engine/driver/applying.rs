//! Refreshing, importing, adopting and applying, which only the engine's own tests do in memory.

use super::*;
use crate::engine::{
    Applied, ApplyRequest, Arrival, Respelling, adopt, is_compatible, prepare, read,
    reread_predecessor, respell,
};

pub trait Applies: Provider {
    fn apply(&mut self, request: &ApplyRequest) -> Applied;

    /// Whether its private bytes have room for a record.
    fn holds_record(&self) -> bool;

    /// Whether it is reached through plain overrides, with no `trueplan run` around the CLI.
    fn is_overridden(&self) -> bool {
        false
    }
}

type Result<'p> = std::result::Result<(Instance, Vec<Report<'p>>), Rejected>;

impl<'p> Driver<'_, 'p> {
    pub fn refresh(&self, instance: &Instance, provider: &mut impl Applies) -> Instance {
        let stored = &instance.state;
        match (!stored.is_null()).then(|| now(provider.read(stored))).flatten() {
            None => instance.clone(),
            Some(state) if state.is_null() => Instance { state, history: History::Absent },
            Some(returned) => {
                let (config, addresses) = (None, &self.addresses);
                let respelling =
                    Respelling { config, expected: stored, returned: &returned, addresses };
                let (state, _) = respell(self.rules, &respelling);
                if !provider.holds_record() {
                    return Instance { state, history: History::Absent };
                }
                let history = read(
                    self.rules,
                    &instance.history,
                    Arrival::Stored(stored),
                    &state,
                    &self.salt,
                );
                Instance { state, history }
            }
        }
    }

    /// The object that an import has read as `state`.
    pub fn import(&self, state: Value) -> Instance {
        let history = read(self.rules, &History::Absent, Arrival::Imported, &state, &self.salt);
        Instance { state, history }
    }

    /// Records `resource` as applied. Like `trueplan adopt`, it goes by the stored state.
    pub fn adopt(
        &self,
        Instance { state, history }: &Instance,
        resource: &Resource,
        provider: &mut impl Applies,
    ) -> Instance {
        let stored = as_config(state, self.rules.schema.root());
        let request = Request {
            prior: state.clone(),
            config: with_values_of(&resource.config, &stored, &resource.ignore_changes),
            written: Some(resource.config.clone()),
            history: history.clone(),
            earlier: Pending::default(),
            salt: self.salt.clone(),
            is_shown: true,
            destinations: Vec::new(),
            marked: Vec::new(),
            discard: Discard::Never,
            is_replaced: false,
            addresses: self.addresses.clone(),
            carries: true,
            explains: false,
            is_public: false,
            adopts: false,
        };
        let adopted = now(adopt(self.rules, &request, provider));
        let records = adopted.outcome.pending.records;
        let history = if records { adopted.record.into() } else { request.history };
        Instance { state: state.clone(), history }
    }

    /// Carries out `plan`, which was made for `instance`. `resource` has no unknowns any more.
    /// After an empty plan it stores the record, as `trueplan run` or a record-only update does.
    pub fn apply(
        &self,
        instance: &Instance,
        plan: &Plan<'_>,
        resource: &Resource,
        provider: &mut impl Applies,
    ) -> Result<'p> {
        match plan.action {
            Action::None if provider.is_overridden() && !plan.needs_carrier => {
                Ok((instance.clone(), Vec::new()))
            }
            Action::None => {
                let history =
                    plan.pending.catch_up.clone().map_or(instance.history.clone(), History::from);
                Ok((Instance { state: instance.state.clone(), history }, Vec::new()))
            }
            Action::Create | Action::Update => self.put(instance, plan, resource, provider),
            Action::Delete => self.delete(instance, provider),
            Action::Replace => {
                let rereading = now(reread_predecessor(self.rules, &plan.pending, provider));
                if rereading.iter().any(|report| report.severity == Severity::Error) {
                    return Ok((instance.clone(), rereading));
                }
                let (left, deleting) = self.delete(instance, provider)?;
                if !left.state.is_null() {
                    return Ok((left, deleting));
                }
                let (made, creating) = self.put(&left, plan, resource, provider)?;
                Ok((made, [deleting, creating].concat()))
            }
        }
    }

    fn delete(&self, instance: &Instance, provider: &mut impl Applies) -> Result<'p> {
        let none = Value::Null(self.rules.ty.clone());
        let request =
            ApplyRequest { prior: instance.state.clone(), config: none.clone(), planned: none };
        let pending = Pending { addresses: self.addresses.clone(), ..Pending::default() };
        self.send(instance, request, pending, provider)
    }

    fn put(
        &self,
        instance: &Instance,
        first: &Plan<'_>,
        resource: &Resource,
        provider: &mut impl Applies,
    ) -> Result<'p> {
        let predecessor =
            first.pending.predecessor.clone().filter(|_| first.action == Action::Replace);
        let earlier = predecessor.map(Pending::succeeding).unwrap_or_default();
        let plan = self.plan_once(
            instance,
            resource,
            earlier,
            Some(&first.pending.let_through),
            provider,
        )?;
        if plan.denied() {
            return Ok((instance.clone(), plan.reports));
        }
        if plan.action == Action::Replace || !is_compatible(&first.planned, &plan.planned, true) {
            return Err(Rejected::InconsistentPlan);
        }
        if plan.action == Action::None {
            return self.apply(instance, &plan, resource, provider);
        }
        let mut pending = plan.pending;
        pending.records &= provider.holds_record();
        let (prior, config) = (instance.state.clone(), resource.config.clone());
        let (stored, applying) = self.send(
            instance,
            ApplyRequest { prior, config, planned: plan.planned },
            pending,
            provider,
        )?;
        Ok((stored, [plan.reports, applying].concat()))
    }

    fn send(
        &self,
        instance: &Instance,
        request: ApplyRequest,
        pending: Pending,
        provider: &mut impl Applies,
    ) -> Result<'p> {
        let (planned, history) = (request.planned.clone(), instance.history.clone());
        let prepared =
            now(prepare(self.rules, request, history, pending, self.salt.clone(), provider));
        let prepared = prepared.map_err(|_| Rejected::NoPlace)?;
        if prepared.reports.iter().any(|report| report.severity == Severity::Error) {
            return Ok((instance.clone(), prepared.reports));
        }
        let mut result = provider.apply(&prepared.sent);
        let (history, reports) = now(prepared.conclude(self.rules, &mut result, provider))
            .map_err(|_| Rejected::NoPlace)?;
        let failed =
            result.failed || reports.iter().any(|report| report.severity == Severity::Error);
        if !failed && !result.legacy && !is_compatible(&planned, &result.actual, false) {
            return Err(Rejected::InconsistentResult);
        }
        let stored = if failed && result.actual.is_null() {
            instance.clone()
        } else {
            Instance { state: result.actual, history }
        };
        Ok((stored, [prepared.reports, reports].concat()))
    }
}
