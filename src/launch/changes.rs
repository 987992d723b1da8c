//! What a saved plan does with each managed object, from `show -json`.

use std::collections::HashSet;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::engine::{Change, Marked};
use crate::value::{Type, Value, from_deep_json};

const MANAGED: &str = "managed";

#[derive(Deserialize)]
struct Shown {
    format_version: String,
    /// A state has none.
    #[serde(rename = "planned_values")]
    _planned: serde::de::IgnoredAny,
    #[serde(default)]
    resource_changes: Vec<Planned>,
    #[serde(default)]
    prior_state: State,
}

#[derive(Deserialize)]
struct Planned {
    address: String,
    previous_address: Option<String>,
    mode: String,
    deposed: Option<String>,
    change: Sides,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sides {
    actions: Vec<String>,
    before: Json,
    before_sensitive: Json,
    after: Json,
    after_sensitive: Json,
    after_unknown: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    values: Values,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Values {
    root_module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    resources: Vec<Stored>,
    child_modules: Vec<Module>,
}

#[derive(Deserialize)]
struct Stored {
    address: String,
    mode: String,
    deposed_key: Option<String>,
    #[serde(default)]
    values: Json,
    #[serde(default)]
    sensitive_values: Json,
}

/// Those that `-target` leaves out are in the plan's state alone. No error quotes a value.
pub fn read(mut json: impl Read) -> Result<Vec<Change>> {
    let mut bytes = Vec::new();
    json.read_to_end(&mut bytes)?;
    let Shown { format_version, resource_changes, prior_state, .. } =
        from_deep_json(&bytes).ok().context("`show -json` printed no plan")?;
    ensure!(
        format_version.starts_with(['0', '1']),
        "its JSON has the unknown format {format_version:?}"
    );

    let (mut changes, mut planned) = (Vec::new(), HashSet::new());
    for Planned { address, previous_address, deposed, change, .. } in
        resource_changes.into_iter().filter(|it| it.mode == MANAGED)
    {
        let action = match Vec::from_iter(change.actions.iter().map(String::as_str))[..] {
            ["no-op"] => "none",
            [one @ ("create" | "update" | "delete" | "forget")] => one,
            ["create", "delete" | "forget"] | ["delete" | "forget", "create"] => "replace",
            _ => bail!("it has the unknown action {:?} for {address}", change.actions),
        };
        planned.insert((address.clone(), deposed));
        changes.push(Change {
            previous_address: previous_address.filter(|it| *it != address),
            address,
            action: action.into(),
            prior: marked(&change.before, &Json::Null, &change.before_sensitive)?,
            planned: marked(&change.after, &change.after_unknown, &change.after_sensitive)?,
        });
    }
    let mut modules = vec![prior_state.values.root_module];
    while let Some(Module { resources, child_modules }) = modules.pop() {
        modules.extend(child_modules);
        for Stored { address, mode, deposed_key, values, sensitive_values } in resources {
            if mode == MANAGED && !planned.contains(&(address.clone(), deposed_key)) {
                let prior = marked(&values, &Json::Null, &sensitive_values)?;
                changes.push(Change {
                    address,
                    previous_address: None,
                    action: "none".into(),
                    planned: prior.clone(),
                    prior,
                });
            }
        }
    }
    changes.sort_by(|a, b| a.address.cmp(&b.address));
    Ok(changes)
}

fn marked(json: &Json, unknown: &Json, sensitive: &Json) -> Result<Marked> {
    let value = with_unknowns(&Value::from_json(json)?, unknown);
    Ok(Marked { public: with_unknowns(&value, sensitive), value })
}

/// `value` with an unknown wherever `marks`, which has its shape, has `true`.
fn with_unknowns(value: &Value, marks: &Json) -> Value {
    match (marks, value) {
        (Json::Bool(true), _) => Value::unknown(Type::Dynamic),
        (Json::Array(marks), Value::Seq(_, items)) => Value::tuple(
            items
                .iter()
                .enumerate()
                .map(|(at, item)| with_unknowns(item, marks.get(at).unwrap_or(&Json::Null))),
        ),
        // An unknown attribute is missing from the value.
        (Json::Object(marks), Value::Map(_, fields)) if !marks.is_empty() => {
            let marked =
                marks.iter().filter(|(name, it)| **it == true || fields.get(name).is_some());
            marked.fold(value.clone(), |all, (name, marks)| {
                all.with_field(&name.as_str().into(), Some(with_unknowns(value.field(name), marks)))
            })
        }
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_understood_is_an_error() {
        let plan = |actions: &str| {
            format!(
                r#"{{"format_version": "1.2", "planned_values": {{}}, "resource_changes": [{{"address": "t.a", "mode": "managed", "change": {{"actions": {actions}}}}}]}}"#
            )
        };
        assert_eq!(read(plan(r#"["create", "delete"]"#).as_bytes()).unwrap()[0].action, "replace");
        let later = plan(r#"["update"]"#).replace("1.2", "2.0");
        for text in [
            plan(r#"["melt"]"#),
            plan("[]"),
            later,
            r#"{"format_version": "1.0", "values": {}}"#.into(),
            String::new(),
        ] {
            assert!(read(text.as_bytes()).is_err(), "{text}");
        }
    }
}
