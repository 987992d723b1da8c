//! Tests of the whole engine, against a model of a provider.

#[rustfmt::skip]
mod bounds;
#[rustfmt::skip]
mod bulk;
#[rustfmt::skip]
mod changed;
#[rustfmt::skip]
mod derived;
#[rustfmt::skip]
mod documents;
#[rustfmt::skip]
mod elements;
mod generate;
#[rustfmt::skip]
mod histories;
#[rustfmt::skip]
mod ledger;
#[rustfmt::skip]
mod owners;
mod model;
#[rustfmt::skip]
mod moves;
mod properties;
#[rustfmt::skip]
mod reach;
#[rustfmt::skip]
mod records;
#[rustfmt::skip]
mod removals;
pub mod shorthand;
#[rustfmt::skip]
mod spellings;
mod story;
#[rustfmt::skip]
mod successors;
#[rustfmt::skip]
mod through;
#[rustfmt::skip]
mod together;

use super::driver::{Applies, Driver, Instance, Plan};
use super::{
    Answer, Applied, ApplyRequest, History, Provider, Question, Record, Rules, Salt, proposed,
};
use crate::policy::{Layer, Policy, Source, compile};
use crate::value::{Block, Node, Value};

pub fn policy(text: &str) -> Policy {
    let source = Source::new("policy.hcl", text, Layer::Project);
    compile(&[source]).unwrap_or_else(|problems| panic!("{problems}"))
}

pub fn rules<'p>(policy: &'p Policy, schema: &Block) -> Rules<'p> {
    Rules::select(policy, "thing", schema.clone(), jiff::civil::date(2026, 1, 1), "default")
        .unwrap_or_else(|problems| panic!("{problems}"))
}

fn salt() -> Salt {
    [7; 12].into()
}

/// Plans as the framework does: any difference turns the unset computed values unknown.
struct Framework<'a> {
    schema: &'a Block,
    /// An attribute whose changes it misses once it has a value.
    overlooks: Option<&'a str>,
    /// What the last apply was sent.
    sent: Option<ApplyRequest>,
}

impl<'a> Framework<'a> {
    fn new(schema: &'a Block) -> Self {
        Self { schema, overlooks: None, sent: None }
    }

    fn planned(&self, Question { prior, config }: &Question) -> Value {
        let missed = self.overlooks.filter(|name| !prior.field(name).is_null());
        let overlook = |planned: Value| match missed {
            Some(name) => planned.with_field(&name.into(), Some(prior.field(name).clone())),
            None => planned,
        };
        if overlook(proposed(self.schema, prior, config)) == *prior {
            return prior.clone();
        }
        overlook(with_computed(config, self.schema.root(), &|unset| Value::unknown(unset.ty())))
    }
}

impl Provider for Framework<'_> {
    async fn plan(&mut self, question: &Question) -> Option<Answer> {
        Some(Answer {
            planned: self.planned(question),
            requires_replace: Vec::new(),
            legacy: false,
        })
    }

    async fn read(&mut self, state: &Value) -> Option<Value> {
        Some(state.clone())
    }
}

impl Applies for Framework<'_> {
    fn apply(&mut self, request: &ApplyRequest) -> Applied {
        self.sent = Some(request.clone());
        Applied { actual: request.planned.without_unknowns(), failed: false, legacy: true }
    }

    fn holds_record(&self) -> bool {
        true
    }
}

/// `config` with each unset computed attribute given a value.
fn with_computed(config: &Value, node: Node<'_>, value: &dyn Fn(&Value) -> Value) -> Value {
    if node.is_computed() && config.is_null() {
        return value(config);
    }
    config.map_children(node, |child, node| with_computed(child, node, value))
}

/// An object whose configuration was `last` when it was applied, and which is now `prior`.
fn instance(rules: &Rules<'_>, last: &Value, prior: &Value) -> Instance {
    let record = Record::assumed(rules, [last, &Value::null(), prior], &salt());
    Instance { state: prior.clone(), history: History::from(record) }
}

fn plan<'p>(rules: &Rules<'p>, instance: &Instance, config: &Value) -> Plan<'p> {
    let plan = Driver::new(rules).plan(
        instance,
        &config.clone().into(),
        &mut Framework::new(&rules.schema),
    );
    plan.unwrap()
}
