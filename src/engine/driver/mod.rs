//! Terraform in memory: the calls that it makes for one object, and its checks of the answers.
//!
//! `trueplan test` and the engine's own tests go through here, and the proxy makes the same calls
//! of the life cycle, so they cannot disagree with a real plan.

#[cfg(test)]
mod applying;

#[cfg(test)]
pub use applying::Applies;

use super::terraform::ignored::with_values_of;
use super::terraform::proposed::as_config;
use super::terraform::validity::is_valid;
use super::{
    Action, Discard, Explained, History, Pending, Provider, Report, Request, Rules, Salt, Severity,
    explain, now, plan, plan_unignored,
};
use crate::value::{Position, Text, Value};

/// One object in the state.
#[derive(Clone)]
pub struct Instance {
    /// Null if there is no object.
    pub state: Value,
    pub history: History,
}

impl Default for Instance {
    fn default() -> Self {
        Self { state: Value::null(), history: History::Absent }
    }
}

/// One resource in the configuration.
#[derive(Clone)]
pub struct Resource {
    /// As written. Null deletes the object.
    pub config: Value,
    pub ignore_changes: Vec<Position>,
    /// The paths that were taken out of that for `through_ignore_changes`.
    pub unignored: Vec<Position>,
    /// `-replace`.
    pub force_replace: bool,
}

impl From<Value> for Resource {
    fn from(config: Value) -> Self {
        Self { config, ignore_changes: Vec::new(), unignored: Vec::new(), force_replace: false }
    }
}

pub struct Plan<'p> {
    pub action: Action,
    /// For a replacement, the plan of the new object.
    pub planned: Value,
    /// What the first call planned, with the strings that it conceals.
    pub unconcealed: Value,
    pub reports: Vec<Report<'p>>,
    pub pending: Pending,
    pub explained: Vec<Explained>,
    /// What the provider was asked in the end.
    #[cfg(test)]
    pub question: super::Question,
    /// The plan is empty, but the proxy makes a record-only update of it.
    #[cfg(test)]
    pub needs_carrier: bool,
}

impl Plan<'_> {
    pub fn denied(&self) -> bool {
        self.reports.iter().any(|report| report.severity == Severity::Error)
    }
}

/// What stops a command, other than a rule.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejected {
    #[error("the provider made no plan")]
    NoPlan,
    #[error("Terraform would reject the plan as invalid")]
    InvalidPlan,
    #[cfg(test)]
    #[error("the plan made during the apply contradicts the first")]
    InconsistentPlan,
    #[cfg(test)]
    #[error("the result contradicts the plan")]
    InconsistentResult,
    #[cfg(test)]
    #[error("the plan has no place for its own edits")]
    NoPlace,
}

pub struct Driver<'a, 'p> {
    rules: &'a Rules<'p>,
    salt: Salt,
    addresses: Vec<Text>,
    explains: bool,
}

impl<'a, 'p> Driver<'a, 'p> {
    pub fn new(rules: &'a Rules<'p>) -> Self {
        Self { rules, salt: Salt::from([0; 12]), addresses: Vec::new(), explains: false }
    }

    /// This driver for an object that is stored at `address`, with its plans explained.
    pub fn explaining(self, address: Option<Text>) -> Self {
        Self { addresses: address.into_iter().collect(), explains: true, ..self }
    }

    /// Plans a refreshed `instance`, with the second call if it is replaced.
    pub fn plan(
        &self,
        instance: &Instance,
        resource: &Resource,
        provider: &mut impl Provider,
    ) -> Result<Plan<'p>, Rejected> {
        let first = self.plan_once(instance, resource, Pending::default(), None, provider)?;
        let is_forced =
            resource.force_replace && matches!(first.action, Action::Update | Action::None);
        if first.denied() || (first.action != Action::Replace && !is_forced) {
            return Ok(Plan {
                action: if is_forced { Action::Replace } else { first.action },
                ..first
            });
        }
        let none = Instance {
            state: Value::Null(self.rules.ty.clone()),
            history: instance.history.clone(),
        };
        let second = self.plan_once(&none, resource, first.pending, None, provider)?;
        let reports = [first.reports, second.reports].concat();
        let Plan { unconcealed, explained, .. } = first;
        Ok(Plan { action: Action::Replace, unconcealed, reports, explained, ..second })
    }

    fn plan_once(
        &self,
        Instance { state: prior, history }: &Instance,
        resource: &Resource,
        earlier: Pending,
        shown: Option<&[Position]>,
        provider: &mut impl Provider,
    ) -> Result<Plan<'p>, Rejected> {
        let schema = &self.rules.schema;
        let stays = !prior.is_null() && !resource.config.is_null();
        let ignored = if stays { &resource.ignore_changes[..] } else { &[] };
        let config = with_values_of(&resource.config, &as_config(prior, schema.root()), ignored);
        let mut request = Request {
            prior: prior.clone(),
            config: config.clone(),
            written: Some(resource.config.clone()),
            history: history.clone(),
            earlier,
            salt: self.salt.clone(),
            is_shown: true,
            destinations: Vec::new(),
            marked: Vec::new(),
            discard: Discard::Never,
            is_replaced: resource.force_replace,
            addresses: self.addresses.clone(),
            carries: true,
            explains: self.explains,
            is_public: false,
            adopts: true,
        };
        let outcome = match stays && !resource.unignored.is_empty() {
            true => {
                now(plan_unignored(self.rules, &mut request, &resource.unignored, shown, provider))
            }
            false => now(plan(self.rules, &request, provider)),
        };
        let explained = self
            .explains
            .then(|| explain(self.rules, &request, &outcome))
            .flatten()
            .map_or_else(Vec::new, |(all, _)| all);
        #[cfg(test)]
        let needs_carrier = outcome.needs_carrier();
        let mut answer = outcome.answer.ok_or(Rejected::NoPlan)?;
        let is_sound = |config, planned: &Value| is_valid(schema, prior, config, planned);
        if answer.legacy {
            answer.planned = with_values_of(&answer.planned, prior, ignored);
        } else if !is_sound(&config, &answer.planned)
            && outcome.plain.is_none_or(|plain| is_sound(&request.config, &plain.planned))
        {
            return Err(Rejected::InvalidPlan);
        }
        let action = Action::of(schema, prior, &answer);
        let (unconcealed, reports, pending) =
            (outcome.unconcealed, outcome.reports, outcome.pending);
        Ok(Plan {
            action,
            planned: answer.planned,
            unconcealed,
            reports,
            pending,
            explained,
            #[cfg(test)]
            question: outcome.question,
            #[cfg(test)]
            needs_carrier,
        })
    }
}
