//! Playing a short story of one object under one rule.
//!
//! A line is a step, with its values written as in [`shorthand`](super::shorthand):
//! - `apply CONFIG` refreshes, plans and applies, `direct CONFIG` does so without trueplan, and
//!   `plan CONFIG` stops after the plan. In `EARLY => CONFIG`, the plan sees unknowns;
//! - `live VALUES` changes the object behind Terraform's back, and `late VALUES` does so between the
//!   next plan and its apply;
//! - `drops NAME`, `fails NAME` and `returns VALUES` say how the next apply goes wrong;
//! - `ignore PATHS` sets `ignore_changes`, `unignore PATHS` what was taken out of that, and `defaults VALUES` what the
//!   provider plans for unset attributes and adds to `tags`;
//! - `import VALUES` starts from an existing object, `adopt CONFIG` records that as applied,
//!   `record HOW` alters the stored record, and `stored` reports it;
//! - `is VALUES` checks the live object, `holds VALUES` the state, and `says WORDS` and `omits WORDS` the last step's reports.

use super::shorthand::{object, position, schema, show};
use super::{policy, rules, salt};
use crate::engine::driver::{Applies, Driver, Instance, Resource};
use crate::engine::{
    Answer, Applied, ApplyRequest, Arrival, History, Provider, Question, Record, Report, Rules,
    proposed, read,
};
use crate::value::{Block, Text, Value};

/// A provider on the legacy SDK that sends the whole object. It lowers the case of `groups`, and
/// derives `tags_all` from `tags` and its defaults, and `object` from `manifest`.
struct Cloud {
    schema: Block,
    live: Value,
    defaults: Value,
    holds_record: bool,
    /// What the next apply leaves as it is, and whether it then fails.
    spared: Option<(Text, bool)>,
    returns: Vec<(Text, Value)>,
}

fn set(object: Value, name: &str, value: Value) -> Value {
    object.with_field(&name.into(), Some(value))
}

/// The attributes that `text` names, nulls included.
fn named(text: &str) -> Vec<(Text, Value)> {
    let is_named = |name: &str| format!(", {text}").contains(&format!(", {name}: "));
    object(text)
        .fields()
        .iter()
        .filter(|(name, _)| is_named(name))
        .map(|(n, v)| (n.clone(), v.clone()))
        .collect()
}

fn overlaid(object: Value, fields: impl IntoIterator<Item = (Text, Value)>) -> Value {
    fields.into_iter().fold(object, |object, (name, value)| object.with_field(&name, Some(value)))
}

impl Provider for Cloud {
    async fn plan(&mut self, Question { prior, config }: &Question) -> Option<Answer> {
        let mut planned = proposed(&self.schema, prior, config);
        let lower =
            |group: &Value, _| group.as_str().map_or(group.clone(), |it| it.to_lowercase().into());
        planned =
            set(planned, "groups", config.field("groups").map_children(self.schema.root(), lower));
        let all =
            overlaid(self.defaults.field("tags").clone(), config.field("tags").fields().cloned());
        let all =
            if config.field("tags").is_unknown() { config.field("tags").clone() } else { all };
        planned = set(set(planned, "tags_all", all), "object", config.field("manifest").clone());
        let is_default = |(name, value): &(Text, Value)| {
            &**name != "tags" && !value.is_empty() && config.field(name).is_null()
        };
        planned = overlaid(planned, self.defaults.fields().cloned().filter(is_default));
        Some(Answer { planned, requires_replace: vec![position("name")], legacy: true })
    }

    async fn read(&mut self, _: &Value) -> Option<Value> {
        let all = self.live.field("tags_all");
        let defaults = self
            .defaults
            .field("tags")
            .fields()
            .iter()
            .filter(|(key, value)| all.field(key) == *value);
        let tags = defaults.fold(all.clone(), |tags, (key, _)| tags.with_field(key, None));
        let tags = if tags.is_empty() { Value::Null(tags.ty()) } else { tags };
        Some(set(self.live.clone(), "tags", tags))
    }
}

impl Applies for Cloud {
    fn apply(&mut self, ApplyRequest { planned, .. }: &ApplyRequest) -> Applied {
        let mut actual = overlaid(planned.without_unknowns(), self.returns.drain(..));
        let spared = self.spared.take();
        if let Some((name, _)) = &spared {
            actual = set(actual, name, self.live.field(name).clone());
        }
        self.live = actual.clone();
        Applied { actual, failed: spared.is_some_and(|(_, fails)| fails), legacy: true }
    }

    fn holds_record(&self) -> bool {
        self.holds_record
    }
}

fn planned(plan: &crate::engine::driver::Plan<'_>) -> String {
    said(&plan.reports) + if plan.needs_carrier { "record-only update\n" } else { "" }
}

fn said(reports: &[Report<'_>]) -> String {
    let line = |report: &Report<'_>| {
        let Report { effect, path, detail, inferred, .. } = report;
        let words = [
            effect.map(|it| format!("{it:?}")),
            path.clone(),
            inferred.then(|| "inferred".into()),
            detail.clone(),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ") + "\n"
    };
    reports.iter().map(line).collect()
}

/// `history` as it is when `unreadable`, `lost`, `blanked` behind its seal, or of version `1`.
/// That may name the configuration that was recorded, as in `1 size: 2`.
fn altered(history: &History, how: &str, rules: &Rules<'_>) -> History {
    let without = |record: &Record, fields: &[&str]| -> Record {
        let mut json = serde_json::to_value(record).unwrap();
        for entry in json["paths"].as_object_mut().unwrap().values_mut() {
            entry.as_object_mut().unwrap().retain(|name, _| !fields.contains(&name.as_str()));
        }
        // Only a sealed record has the names of elements.
        let names = if fields.contains(&"seal") { r##""#name":"[^"]*","## } else { "^$" };
        let names = regex::Regex::new(names).unwrap();
        serde_json::from_str(&names.replace_all(&json.to_string().replace("\"[]\"", "\"\""), ""))
            .unwrap()
    };
    match how.split_once(' ').unwrap_or((how, "")) {
        ("unreadable", _) => History::Unreadable,
        ("lost", _) => History::Absent,
        ("blanked", _) => without(history.record().unwrap(), &["applied"]).into(),
        ("1", "") => without(history.record().unwrap(), &["seal", "planned", "counts_empty"])
            .migrated()
            .into(),
        (_, config) => {
            let record =
                Record::assumed(rules, [&object(config), &object(""), &object("")], &salt());
            without(&record, &["seal", "counts_empty"]).migrated().into()
        }
    }
}

/// `own` holds the arguments of one such rule, with `; ` between them. ` AND ` starts another rule.
#[track_caller]
pub fn tell(own: &str, story: &str) {
    tell_of("own", own, story)
}

#[track_caller]
pub fn tell_of(kind: &str, arguments: &str, story: &str) {
    let (schema, none) = (schema(), policy(""));
    let rule = |(arguments, label): (&str, char)| {
        format!(
            "{kind} \"{label}\" {{\nresource = \"thing\"\n{}\n}}\n",
            arguments.replace("; ", "\n")
        )
    };
    let policy = policy(&String::from_iter(arguments.split(" AND ").zip('o'..).map(rule)));
    let [with, without] = [&policy, &none].map(|policy| rules(policy, &schema));
    let (live, defaults, holds_record) =
        (object("null"), object(""), !arguments.contains("object"));
    let mut cloud = Cloud {
        schema: schema.clone(),
        live,
        defaults,
        holds_record,
        spared: None,
        returns: Vec::new(),
    };
    let mut instance = Instance { state: object("null"), ..Instance::default() };
    let (mut ignore_changes, mut late, mut reports) = (Vec::new(), Vec::new(), String::new());
    let mut unignored = Vec::new();
    for line in story.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (step, text) = line.split_once(' ').unwrap_or((line, ""));
        let (early, known) = text.split_once(" => ").unwrap_or((text, text));
        let config = |text| Resource {
            ignore_changes: Vec::clone(&ignore_changes),
            unignored: Vec::clone(&unignored),
            ..object(text).into()
        };
        match step {
            "apply" | "direct" => {
                let driver = Driver::new(if step == "apply" { &with } else { &without });
                let refreshed = driver.refresh(&instance, &mut cloud);
                let plan = driver.plan(&refreshed, &config(early), &mut cloud).unwrap();
                cloud.live = overlaid(cloud.live.clone(), late.drain(..));
                let (stored, applying) =
                    driver.apply(&refreshed, &plan, &config(known), &mut cloud).unwrap();
                reports = planned(&plan) + &said(&applying);
                let history = if step == "apply" { stored.history } else { instance.history };
                instance = Instance { state: stored.state, history };
            }
            "plan" => {
                let driver = Driver::new(&with);
                let plan = driver
                    .plan(&driver.refresh(&instance, &mut cloud), &config(early), &mut cloud)
                    .unwrap();
                reports = format!("{:?} {}\n{}", plan.action, show(&plan.planned), planned(&plan));
            }
            "import" => {
                let state = overlaid(object(""), named(text));
                let history = read(&with, &History::Absent, Arrival::Imported, &state, &salt());
                (cloud.live, instance) = (state.clone(), Instance { state, history });
            }
            "adopt" => instance = Driver::new(&with).adopt(&instance, &config(early), &mut cloud),
            "record" => instance.history = altered(&instance.history, text, &with),
            "stored" => reports = serde_json::to_string(&instance.history.record()).unwrap(),
            "live" => cloud.live = overlaid(cloud.live.clone(), named(text)),
            "late" => late = named(text),
            "returns" => cloud.returns = named(text),
            "drops" | "fails" => cloud.spared = Some((text.into(), step == "fails")),
            "ignore" => ignore_changes = text.split_whitespace().map(position).collect(),
            "unignore" => unignored = text.split_whitespace().map(position).collect(),
            "defaults" => cloud.defaults = object(text),
            "is" | "holds" => {
                for (name, want) in named(text) {
                    let got = if step == "is" { &cloud.live } else { &instance.state }.field(&name);
                    assert!(*got == want, "`{line}` of {story}\nfinds {}\n{reports}", show(got));
                }
            }
            "says" | "omits" => assert!(
                reports.contains(text) == (step == "says"),
                "`{line}` of {story}\nfinds {reports}"
            ),
            _ => panic!("no step is called {step}"),
        }
    }
}
