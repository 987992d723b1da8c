//! The engine and its driver, in the model's terms.

use std::cell::RefCell;
use std::collections::HashMap;

use super::documents::{Format, has_form_of};
use super::object::{Attr, Object, Subject};
use super::plain::{Action, Resource};
use super::policy::Policy;
use super::provider::{Kind, Mishap, Provider};
use super::values::Codec;
use crate::engine::driver::{self, Applies, Driver, Instance};
use crate::engine::{self, Answer, Applied, ApplyRequest, Effect, History, Question, Rules};
use crate::policy::{Layer, Source, compile};
use crate::value::{Position, Slot, Value};

/// A policy, compiled for a resource type.
struct Compiled {
    codec: Codec,
    rules: Rules<'static>,
}

/// Compiling costs more than a whole history, so each thread keeps what it has compiled for good.
fn compiled(kind: Kind, policy: Policy) -> &'static Compiled {
    type Cache = HashMap<(Subject, bool, Option<Format>, Policy), &'static Compiled>;
    thread_local!(static CACHE: RefCell<Cache> = RefCell::default());
    let make = || {
        let source = |layer, text| Source::new(format!("{layer:?}.hcl"), text, layer);
        let sources = [
            source(Layer::Project, policy.project(kind)),
            source(Layer::Organisation, policy.organisation(kind)),
        ];
        let policy = compile(&sources).unwrap_or_else(|problems| panic!("{problems}"));
        let (codec, today) = (Codec::new(kind), jiff::civil::date(2026, 1, 1));
        let rules = Rules::select(
            Box::leak(policy.into()),
            "thing",
            codec.schema.clone(),
            today,
            "default",
        );
        let rules = rules.unwrap_or_else(|problems| panic!("{problems}"));
        &*Box::leak(Box::new(Compiled { codec, rules }))
    };
    CACHE.with_borrow_mut(|cache| {
        *cache.entry((kind.subject, kind.legacy, kind.document, policy)).or_insert_with(make)
    })
}

fn position(subject: Subject, attr: Attr) -> Position {
    vec![Slot::Field(subject.name(attr).unwrap().into())]
}

struct Plugin<'a> {
    codec: &'a Codec,
    provider: &'a mut Provider,
    is_overridden: bool,
}

impl engine::Provider for Plugin<'_> {
    async fn plan(&mut self, question: &Question) -> Option<Answer> {
        let (Self { codec, provider, .. }, Question { prior, config, .. }) = (&*self, question);
        let asked = codec.object(config);
        if asked.as_ref().is_some_and(|it| !provider.accepts(it)) {
            return None;
        }
        let plan = asked.map(|it| provider.plan(codec.object(prior).as_ref(), &it));
        let (planned, forced) = plan.unzip();
        let forced = forced.into_iter().flatten();
        Some(Answer {
            planned: codec.echoing(codec.value(planned.as_ref()), config),
            requires_replace: forced.map(|attr| position(provider.kind.subject, attr)).collect(),
            legacy: provider.kind.legacy,
        })
    }

    async fn read(&mut self, state: &Value) -> Option<Value> {
        let fresh = self.codec.object(state).and_then(|state| self.provider.read(&state));
        Some(self.codec.value(fresh.as_ref()))
    }
}

impl Applies for Plugin<'_> {
    fn apply(&mut self, request: &ApplyRequest) -> Applied {
        let Self { codec, provider, .. } = self;
        let [prior, config, planned] =
            [&request.prior, &request.config, &request.planned].map(|value| codec.object(value));
        let actual = match planned {
            Some(planned) => Some(provider.apply(prior.as_ref(), &config.unwrap(), &planned)),
            None => {
                provider.delete();
                None
            }
        };
        let actual = codec.value(actual.as_ref());
        Applied {
            actual: if provider.kind.legacy {
                actual
            } else {
                codec.echoing(actual, &request.planned)
            },
            failed: provider.trouble().is_some_and(|mishap| mishap != Mishap::Drops),
            legacy: provider.kind.legacy,
        }
    }

    fn holds_record(&self) -> bool {
        self.provider.kind.holds_record()
    }

    fn is_overridden(&self) -> bool {
        self.is_overridden
    }
}

/// Terraform with trueplan, and the state of its one object.
#[derive(Clone)]
pub struct Trueplan {
    kind: Kind,
    compiled: &'static Compiled,
    instance: Instance,
}

pub struct Plan {
    pub action: Action,
    pub planned: Option<Object>,
    pub denied: bool,
    /// It is empty, but for the record.
    pub is_record_only: bool,
    pub reports_kept: bool,
    pub reports_lost: bool,
    /// Where the engine has written a document itself, whether it has the configured form.
    pub keeps_form: Option<bool>,
    saved: driver::Plan<'static>,
}

/// What an apply said.
pub struct Said {
    pub denied: bool,
    /// It warned that an owner's move since the plan is undone.
    pub sent_as_shown: bool,
    /// It refused to replace an object that an owner has moved since the plan.
    pub stopped: bool,
}

impl Trueplan {
    pub fn new(kind: Kind, policy: Policy) -> Self {
        Self { kind, compiled: compiled(kind, policy), instance: Instance::default() }
    }

    pub fn set_policy(&mut self, policy: Policy) {
        self.compiled = compiled(self.kind, policy);
    }

    pub fn state(&self) -> Option<Object> {
        self.compiled.codec.object(&self.instance.state)
    }

    /// Stores what a run without trueplan has made.
    pub fn overwrite(&mut self, state: Option<&Object>, record_survives: bool) {
        self.instance.state = self.compiled.codec.value(state);
        if !record_survives {
            self.instance.history = History::Absent;
        }
    }

    /// Returns whether there was a record to damage.
    pub fn damage_record(&mut self) -> bool {
        let recorded = matches!(self.instance.history, History::Recorded(_));
        if recorded {
            self.instance.history = History::Unreadable;
        }
        recorded
    }

    pub fn age_record(&mut self) {
        if let Some(record) = self.instance.history.record() {
            self.instance.history = record.as_version_2().into();
        }
    }

    pub fn record(&self) -> String {
        serde_json::to_string(&self.instance.history.record()).unwrap()
    }

    pub fn has_record(&self) -> bool {
        self.instance.history != History::Absent
    }

    pub fn record_is_unreadable(&self) -> bool {
        matches!(self.instance.history, History::Unreadable)
    }

    fn parts<'a>(&self, provider: &'a mut Provider) -> (Driver<'static, 'static>, Plugin<'a>) {
        (
            Driver::new(&self.compiled.rules),
            Plugin { codec: &self.compiled.codec, provider, is_overridden: false },
        )
    }

    fn resource(&self, resource: &Resource) -> driver::Resource {
        let ignored = resource.ignored.iter().map(|attr| position(self.kind.subject, *attr));
        let (unignored, ignore_changes) = ignored.partition(|_| resource.is_unignored);
        driver::Resource {
            config: self.compiled.codec.value(resource.config.as_ref()),
            ignore_changes,
            unignored,
            force_replace: resource.force_replace,
        }
    }

    pub fn refreshed(&self, provider: &mut Provider) -> Self {
        let (driver, mut plugin) = self.parts(provider);
        Self { instance: driver.refresh(&self.instance, &mut plugin), ..*self }
    }

    pub fn import(&mut self, state: &Object) {
        let Compiled { codec, rules } = self.compiled;
        self.instance = Driver::new(rules).import(codec.value(Some(state)));
    }

    pub fn adopt(&mut self, resource: &Resource, provider: &mut Provider) {
        let (driver, mut plugin) = self.parts(provider);
        self.instance = driver.adopt(&self.instance, &self.resource(resource), &mut plugin);
    }

    pub fn plan(&self, resource: &Resource, provider: &mut Provider) -> Result<Plan, String> {
        let (driver, mut plugin) = self.parts(provider);
        let resource = self.resource(resource);
        let saved = driver.plan(&self.instance, &resource, &mut plugin);
        let saved = saved.map_err(|rejected| format!("the plan: {rejected:?}"))?;
        let reports = |effect| saved.reports.iter().any(|report| report.effect == Some(effect));
        let [config, prior, planned] = [&resource.config, &self.instance.state, &saved.planned]
            .map(|value| self.compiled.codec.text(value));
        let written = planned.filter(|it| ![&config, &prior].contains(&&Some(it.clone())));
        Ok(Plan {
            keeps_form: written.zip(config).map(|(text, config)| has_form_of(&text, &config)),
            action: match saved.action {
                engine::Action::None => Action::None,
                engine::Action::Update => Action::Update,
                engine::Action::Replace => Action::Replace,
                engine::Action::Create => Action::Create,
                engine::Action::Delete => Action::Delete,
            },
            planned: self.compiled.codec.object(&saved.planned),
            denied: saved.denied(),
            is_record_only: saved.needs_carrier,
            reports_kept: reports(Effect::Kept),
            reports_lost: reports(Effect::Lost),
            saved,
        })
    }

    /// The state afterwards, and what the apply said.
    pub fn apply(
        &self,
        plan: &Plan,
        resource: &Resource,
        provider: &mut Provider,
    ) -> Result<(Self, Said), String> {
        let (driver, mut plugin) = self.parts(provider);
        plugin.is_overridden = resource.plain_overrides;
        let applied =
            driver.apply(&self.instance, &plan.saved, &self.resource(resource), &mut plugin);
        let (instance, reports) = applied.map_err(|rejected| format!("the apply: {rejected:?}"))?;
        let denied = reports.iter().any(|report| report.effect == Some(Effect::Denied));
        let says =
            |words| reports.iter().filter_map(|it| it.detail.as_ref()).any(|it| it.contains(words));
        let (sent_as_shown, stopped) = (says("sent as the plan saw it"), says("is not replaced"));
        Ok((Self { instance, ..*self }, Said { denied, sent_as_shown, stopped }))
    }
}
