//! Applying: the whole planned object goes to the service, which decides what was unknown.

use serde_json::Value;

use crate::codec::UNKNOWN;
use crate::plan::overlook;
use crate::schema::{Attribute, Nesting, Request, Resource, conform, objects};
use crate::switches::Switches;
use crate::world::World;

/// Returns the new state and, if the apply failed, why.
pub fn apply(
    resource: &Resource,
    [prior, config, planned]: [&Value; 3],
    world: &World,
    switches: &Switches,
    region: &Value,
) -> (Value, Option<String>) {
    if switches.refuse {
        return (prior.clone(), Some("The service is unavailable".into()));
    }
    if planned.is_null() {
        world.remove(&prior["id"]);
        return (Value::Null, None);
    }
    let live = if prior.is_null() { Value::Null } else { world.load(&planned["name"]) };
    let mut object = planned.clone();
    overlook(&resource.attributes, &mut object, prior);
    resolve(&resource.attributes, &mut object, &live);
    object["id"] = object["name"].clone();
    if live.is_null() {
        object["provider_region"] = region.clone();
    }
    if let Err(reason) = (resource.serve)(&Request { live: &live, config, planned }, &mut object) {
        return (prior.clone(), Some(reason));
    }
    for name in switches.reject.iter().chain(&switches.ignore) {
        object[name] = live[name].clone();
    }
    for (name, value) in &switches.during_apply {
        object[name] = value.clone();
    }
    let mut stored = object.clone();
    (resource.store)(&mut stored);
    world.save(&stored);
    conform(&resource.attributes, &mut object);
    (object, switches.reject.first().map(|name| format!("The service rejected {name}")))
}

/// Gives each unknown its live value, or in a new object its initial one.
fn resolve(attributes: &[Attribute], object: &mut Value, live: &Value) {
    for attribute in attributes {
        let (value, old) = (&mut object[attribute.name], &live[attribute.name]);
        if *value == UNKNOWN {
            *value = if live.is_null() { &attribute.initial } else { old }.clone();
        } else if let Some((nesting, inner)) = &attribute.nested {
            for (item, [mut counterpart]) in objects(*nesting, value, [old]) {
                // The service knows an element by its id or name, wherever it stands in a list.
                let key = ["id", "name"].into_iter().find(|key| item.get(key).is_some());
                if let (Nesting::List, Some(key), Some(old)) = (nesting, key, old.as_array()) {
                    counterpart =
                        old.iter().find(|old| old[key] == item[key]).unwrap_or(&Value::Null);
                }
                resolve(inner, item, counterpart);
            }
        }
    }
}
