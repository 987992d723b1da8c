//! Which values may be security settings, so that a rule which rests on a guess is held back.

use std::net::IpAddr;

use super::difference::{Difference, Sides, Subject, disputed};
use super::words::{CODE, ENVIRONMENT, MEMBERSHIP, METADATA, RUNTIME, SECURITY, SHARES, VAGUE};
use super::{View, capacity, signs};
use crate::value::{Text, Value};

/// What is at stake if a change at `at` is hidden.
pub fn risk(View { seen, user, .. }: View, at: &Difference) -> Option<&'static str> {
    let Sides { stored, prior, planned, .. } = at.values;
    let is_added = !at.place.keys.is_empty() && planned.is_null();
    let is_listed = |name: &Text| {
        RUNTIME.is_in(name) || MEMBERSHIP.is_in(name) || (!is_added && ENVIRONMENT.is_in(name))
    };
    // In a tag, a word such as "network" says little, and an ARN only tells who made the object.
    let is_in_metadata = at.place.names.iter().any(|name| METADATA.is_in(name));
    let is_tag = at.metadata().is_some_and(|path| path.topic().contains("tag"));
    // What the apply itself came back with is no intruder's, so only a plain word of security counts.
    let is_answer = user.is_applied && !at.has_moved();
    let security = is_named(seen.type_name, at)
        || (capacity::of(at).is_none() && leaf(at).iter().any(is_listed))
        || (!is_in_metadata && !is_answer && key(at).is_some_and(|key| RUNTIME.is_in(key)))
        || (!is_tag && [stored, prior].into_iter().any(looks_like_it));
    if at.node.sensitive {
        Some("It is sensitive, and no plan would show that someone has replaced it.")
    } else if security {
        Some(
            "It may be a security setting, and no plan would show that an intruder has changed it.",
        )
    } else if is_switch(prior) {
        Some("It is a switch, and any switch may be a security setting.")
    } else {
        None
    }
}

/// The last name on the way, and those above it for as long as they say nothing.
fn leaf<'a>(at: &'a Difference) -> &'a [Text] {
    let names = &at.place.names;
    names.get(names.iter().rposition(|name| !VAGUE.is(name)).unwrap_or(0)..).unwrap_or_default()
}

/// The key of the entry that changed, unless it is a well-known controller's.
fn key<'a>(at: &'a Difference) -> Option<&'a str> {
    let is_entry =
        at.node.attribute.is_none() || at.subject != Subject::Value || leaf(at).len() > 1;
    at.place
        .keys
        .last()
        .map(|key| &**key)
        .filter(|key| is_entry && signs::controller(key).is_none())
}

/// Whether the value says what code runs.
pub fn is_code(at: &Difference) -> bool {
    at.place.names.last().is_some_and(|name| CODE.is_in(name))
}

pub fn is_switch(value: &Value) -> bool {
    let word = disputed(value).and_then(Value::as_str).unwrap_or_default().to_lowercase();
    matches!(value, Value::Bool(_)) || ["y", "n", "yes", "no", "on", "off"].contains(&&*word)
}

/// Whether the leaf speaks of security. So does the type, without its provider's name, for all but
/// the object's own tags, its description, a capacity and a weight.
pub fn is_named(type_name: &str, at: &Difference) -> bool {
    let kind = type_name.split_once('_').map_or("", |(_, kind)| kind);
    let is_plain = |name: &Text| **name == *"description" || SHARES.is_in(name);
    let is_harmless =
        at.metadata().is_some() || capacity::of(at).is_some() || leaf(at).iter().all(is_plain);
    (!is_harmless && SECURITY.is_in(kind))
        || leaf(at).iter().any(|name| SECURITY.is_in(name))
        || key(at).is_some_and(|key| SECURITY.is_in(key))
}

/// Whether an object, or a list of them, sets a field that speaks of security.
pub fn is_inside(value: &Value) -> bool {
    let is_set = |(name, field): (&Text, &Value)| {
        // Every container has an `image_pull_policy`, and a real policy is known by its text.
        !field.is_zero() && SECURITY.is_in(name) && !name.to_lowercase().ends_with("policy")
    };
    value.fields().iter().any(is_set) || value.children().any(is_inside)
}

/// Whether a value holds an address, a key, an identity or a policy, whatever its name is.
pub fn looks_like_it(value: &Value) -> bool {
    let Some(text) = value.as_str() else { return value.children().any(looks_like_it) };
    text.split('/').next().is_some_and(|address| address.parse::<IpAddr>().is_ok())
        || text == "*"
        || text.starts_with("sg-")
        || ["-----BEGIN", ":iam:", ":kms:", "\"Statement\"", "gserviceaccount.com"]
            .iter()
            .any(|sign| text.contains(sign))
}
