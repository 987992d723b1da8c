//! A policy's own tests: reading them, running them through the engine, and making them from a plan.

mod capture;
mod expect;
mod pseudonyms;
mod read;
pub(super) mod schema;
pub(super) mod stand_in;

use std::collections::BTreeSet;

use jiff::civil::Date;

pub use capture::{Captured, capture};
pub use read::{FORMAT, read};

use self::expect::Expectation;
use self::schema::{Declared, Samples};
use self::stand_in::StandIn;
use super::hcl;
use crate::engine::driver::{Driver, Instance};
use crate::engine::{
    self, Action, Arrival, Change, Effect, Explained, History, Marked, Record, Report, Respelling,
    Rules, Salt, Severity, judge_plan, respell,
};
use crate::policy::{Place, Policy, Rule};
use crate::value::{Block, Strings, Text, Value, masked};

const DEFAULT_WORKSPACE: &str = "default";

/// One `test` block.
pub struct PolicyTest {
    pub name: String,
    pub place: Place,
    resource: String,
    prior: Value,
    config: Value,
    /// Null if there is no record.
    last_applied: Value,
    /// What the provider plans, where that is not the proposed state.
    planned: Value,
    /// What its apply returns, where that is not the plan.
    result: Value,
    date: Option<Date>,
    address: Option<Text>,
    workspace: Option<String>,
    declared: Declared,
    /// Of a test that is about a whole plan, and not about one object.
    changes: Option<Vec<Change>>,
    expect: Expectation,
}

/// What a rule may ask about an object, other than its values.
#[derive(Clone, Copy)]
struct Setting<'a> {
    type_name: &'a str,
    address: Option<&'a Text>,
    workspace: &'a str,
    today: Date,
}

/// What the engine made of one object.
struct Replayed {
    action: Action,
    /// As Terraform shows it.
    planned: Value,
    /// As the first call planned it, with no string concealed.
    unconcealed: Value,
    /// What is stored of the result.
    state: Value,
    /// The labels of the rules that acted, in order and once each.
    rules: Vec<String>,
    denied: bool,
    /// Every report's text.
    messages: Vec<String>,
    /// The texts that say that a rule failed or held back.
    remarks: Vec<String>,
    explained: Vec<Explained>,
}

impl PolicyTest {
    /// How the outcome departs from what is expected; nothing if the test passes.
    pub fn run(&self, policy: &Policy, today: Date) -> Vec<String> {
        match self.replayed(policy, today) {
            Ok((schema, replayed)) => self.expect.failures(&schema, &replayed),
            Err(cause) => vec![cause],
        }
    }

    fn replayed(&self, policy: &Policy, today: Date) -> Result<(Block, Replayed), String> {
        let workspace = self.workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE);
        let today = self.date.unwrap_or(today);
        if let Some(changes) = &self.changes {
            let reports = judge_plan(policy, Ok(changes), workspace, today);
            return Ok((Block::default(), Replayed::of(&reports)));
        }
        let samples = Samples {
            configs: vec![&self.config, &self.last_applied],
            states: vec![
                &self.prior,
                &self.planned,
                &self.result,
                &self.expect.planned,
                &self.expect.state,
            ],
            paths: naming(policy, &self.resource)
                .flat_map(Rule::paths)
                .map(|path| &*path.0)
                .collect(),
        };
        let schema = schema::infer(&samples, &self.declared);
        let typed = |name: &str, value: &Value| {
            schema::complete(&schema, value)
                .map_err(|cause| format!("`{name}` does not fit the schema: {cause}"))
        };
        let (prior, config) = (typed("prior", &self.prior)?, typed("config", &self.config)?);
        let planned =
            typed("planned", &stand_in::overlaid(&schema, &prior, &config, &self.planned))?;
        let last_applied = typed("last_applied", &self.last_applied)?;
        let stand_in = StandIn::new(&schema, &prior, &config, planned, &self.declared);
        let setting =
            Setting { type_name: &self.resource, address: self.address.as_ref(), workspace, today };
        let replayed = replay(policy, setting, [&last_applied, &self.result], stand_in);
        Ok((schema.clone(), replayed?))
    }
}

fn naming<'p>(policy: &'p Policy, type_name: &'p str) -> impl Iterator<Item = &'p Rule> {
    policy.rules.iter().filter(move |rule| rule.names(type_name))
}

/// Plans one object with the proxy's engine.
fn replay(
    policy: &Policy,
    Setting { type_name, address, workspace, today }: Setting<'_>,
    [last_applied, result]: [&Value; 2],
    mut stand_in: StandIn<'_>,
) -> Result<Replayed, String> {
    // A schema made from a test's values is no judge of spelling, so a misfit is only left out.
    let schema = stand_in.schema;
    let fitting = Policy {
        rules: naming(policy, type_name)
            .filter(|rule| rule.applies_to(type_name, schema).is_ok())
            .cloned()
            .collect(),
        protections: policy
            .protections
            .iter()
            .filter(|one| one.applies_to(type_name, schema).is_ok())
            .cloned()
            .collect(),
        waivers: policy.waivers.clone(),
        adopts: policy.adopts.clone(),
        digest: String::new(),
    };
    let rules = Rules::select(&fitting, type_name, schema.clone(), today, workspace)
        .map_err(|error| error.to_string())?;
    let past = [last_applied, &stand_in.last_planned(last_applied), stand_in.prior];
    let history = match last_applied.is_null() {
        // An `adopt` block acts on the record that a refresh infers.
        true if rules.adopts() => engine::read(
            &rules,
            &History::Absent,
            Arrival::Stored(stand_in.prior),
            stand_in.prior,
            &Salt::default(),
        ),
        true => History::Absent,
        false => Record::assumed(&rules, past, &Salt::default()).into(),
    };
    let (instance, resource) =
        (Instance { state: stand_in.prior.clone(), history }, stand_in.config.clone().into());
    let mut plan = Driver::new(&rules)
        .explaining(address.cloned())
        .plan(&instance, &resource, &mut stand_in)
        .map_err(|error| error.to_string())?;

    let mut state = plan.planned.without_unknowns();
    if !result.is_null() {
        let returned = schema::complete(schema, &stand_in::merge(&state, result, schema.root()))
            .map_err(|cause| format!("`result` does not fit the schema: {cause}"))?;
        let (config, addresses) =
            (Some(stand_in.config), address.map_or(&[][..], std::slice::from_ref));
        let respelling =
            Respelling { config, expected: &plan.planned, returned: &returned, addresses };
        let reports;
        (state, reports) = respell(&rules, &respelling);
        plan.reports.extend(reports);
    }

    let marked = |value: &Value| Marked {
        value: value.clone(),
        public: masked(value, schema.root(), Strings::Shown),
    };
    let change = Change {
        address: address.map_or_else(|| format!("{type_name}.test"), Text::to_string),
        previous_address: None,
        action: plan.action.name().into(),
        prior: marked(stand_in.prior),
        planned: marked(&plan.planned),
    };
    plan.reports.extend(judge_plan(policy, Ok(&[change]), workspace, today));
    Ok(Replayed {
        action: plan.action,
        planned: plan.planned,
        state,
        unconcealed: plan.unconcealed,
        explained: plan.explained,
        ..Replayed::of(&plan.reports)
    })
}

impl Replayed {
    /// With nothing but what `reports` tell.
    fn of(reports: &[Report<'_>]) -> Self {
        let has_acted = |report: &&Report<'_>| {
            !matches!(report.effect, None | Some(Effect::Protected | Effect::Dropped))
        };
        let labels = BTreeSet::from_iter(
            reports.iter().filter(has_acted).map(|it| it.rule.origin.label.clone()),
        );
        let text =
            |report: &Report<'_>| Some(format!("{}: {}", report.rule.origin.label, report.text()?));
        Self {
            action: Action::None,
            rules: labels.into_iter().collect(),
            denied: reports.iter().any(|report| report.severity == Severity::Error),
            messages: reports.iter().filter_map(text).collect(),
            remarks: reports
                .iter()
                .filter(|report| report.effect.is_none())
                .filter_map(text)
                .collect(),
            planned: Value::null(),
            state: Value::null(),
            unconcealed: Value::null(),
            explained: Vec::new(),
        }
    }
}
