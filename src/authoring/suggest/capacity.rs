//! Numbers that autoscalers set, and the condition within which a rule keeps one.

use std::cmp::Ordering::{Greater, Less};

use super::difference::{Difference, Subject};
use super::place::{Part, Path};
use super::words::CAPACITY;
use crate::engine::Observation;
use crate::value::{Number, Type, Value};

pub fn number(value: &Value) -> Option<Number> {
    match value.convert(&Type::Number) {
        Ok(Value::Number(number)) => Some(number),
        _ => None,
    }
}

/// The live value, if it is a number that an autoscaler may set.
pub fn of(at: &Difference) -> Option<Number> {
    let is_named = at.place.words().last().is_some_and(|name| CAPACITY.is_in(name));
    number(at.values.prior).filter(|_| is_named && at.subject == Subject::Value)
}

/// The condition that the evidence gives, or why the rule is unsafe without one.
pub fn guard(seen: &Observation, at: &Difference) -> Result<Option<String>, &'static str> {
    let Some(live) = of(at) else { return Ok(None) };
    if live == Number::from(0) {
        return Err("It is at zero, where autoscalers seldom put things and people do.");
    }
    let (path, limits) = (&at.place.path, limits(at, &live)?);
    Ok((path.is_exact() && at.place.document.is_none()).then(|| within(seen, path, &limits)))
}

/// The one minimum and the one maximum beside a capacity that are as configured, each with its operator.
fn limits(at: &Difference, live: &Number) -> Result<Vec<(&'static str, Path)>, &'static str> {
    let mut limits = Vec::new();
    let Some(Part::Name(own)) = at.place.path.0.last() else { return Ok(limits) };
    if at.node.attribute.is_none() || has(own, "min") || has(own, "max") {
        return Ok(limits);
    }
    for (word, operator, beyond) in [("min", ">=", Less), ("max", "<=", Greater)] {
        let stands = |name| is_limit(name, word) && !differs(at, name);
        let mut found = (at.beside.config.fields().iter())
            .filter_map(|(name, value)| Some((name, number(value).filter(|_| stands(name))?)));
        let (Some((name, limit)), None) = (found.next(), found.next()) else { continue };
        if live.cmp(&limit) == beyond {
            return Err("It is outside the configured minimum and maximum.");
        }
        limits.push((operator, at.place.path.beside(name)));
    }
    Ok(limits)
}

fn has(name: &str, word: &str) -> bool {
    name.split('_').any(|part| part.starts_with(word))
}

/// `word` is `min` or `max`.
pub fn is_limit(name: &str, word: &str) -> bool {
    name == word || (has(name, word) && CAPACITY.is_in(name))
}

/// Whether the plan changes the number of this name beside `at`.
pub fn differs(at: &Difference, name: &str) -> bool {
    let [live, planned] = [at.beside.prior, at.beside.planned].map(|it| number(it.field(name)));
    live.zip(planned).is_some_and(|(live, planned)| live != planned)
}

/// A test that the live value is within `limits`, or above zero if there are none.
fn within(seen: &Observation, path: &Path, limits: &[(&str, Path)]) -> String {
    let each =
        limits.iter().map(|(operator, limit)| format!("prior.{path} {operator} config.{limit}"));
    let test = each.reduce(|a, b| format!("{a} && {b}")).unwrap_or(format!("prior.{path} > 0"));
    // A condition that met a null would warn on every other resource of the type.
    let attribute = |path: &Path| seen.schema.attributes.get(path.to_string().as_str());
    let always_set = attribute(path).is_some_and(|found| found.required || found.computed)
        && limits.iter().all(|(_, limit)| attribute(limit).is_some_and(|found| found.required));
    if always_set { test } else { format!("try({test}, false)") }
}
