//! The keys that a provider adds to a map of its own accord, such as default tags.

use crate::value::{Attribute, Block, NULL, Text, Type, Value};

pub fn is_map(attribute: &Attribute) -> bool {
    matches!(attribute.ty, Type::Map(_)) && attribute.nested.is_none()
}

/// The names of the top-level maps that `config` leaves to the provider. Such a map tends to be a
/// configured one together with the provider's own defaults.
pub fn computed_maps<'a>(schema: &'a Block, config: &'a Value) -> impl Iterator<Item = &'a Text> {
    let left =
        |name: &Text, attribute: &Attribute| attribute.computed && config.field(name).is_null();
    let maps = schema.attributes.iter().filter(|(_, attribute)| is_map(attribute));
    maps.filter(move |(name, attribute)| left(name, attribute)).map(|(name, _)| name)
}

/// `config` with the keys that the provider adds to its maps by default, such as default tags.
///
/// They are in a computed map of `state` and not in the configured one. Once the default changes,
/// a refresh moves them there, and they must not be taken for an owner's.
pub(super) fn with_default_keys(schema: &Block, config: &Value, state: &Value) -> Value {
    let mut marked = config.clone();
    let maps = schema.attributes.iter().filter(|(_, map)| matches!(map.ty, Type::Map(_)));
    for (name, _) in maps.filter(|(_, map)| !map.computed) {
        let keys = computed_maps(schema, &NULL).flat_map(|all| state.field(all).fields().keys());
        let mut map = config.field(name).clone();
        for key in keys.filter(|key| state.field(name).field(key).is_null()) {
            if map.field(key).is_null() {
                map = map.with_field(key, Some(ours()));
            }
        }
        marked = marked.with_field(name, Some(map));
    }
    marked
}

/// `state` with the keys of `written` that a refresh leaves out because they equal a default.
pub(super) fn with_shadowed_keys(schema: &Block, written: &Value, state: &Value) -> Value {
    let mut whole = state.clone();
    for (name, _) in schema.attributes.iter().filter(|(_, map)| is_map(map) && !map.computed) {
        for key in
            written.field(name).fields().keys().filter(|it| state.field(name).field(it).is_null())
        {
            let mut values = computed_maps(schema, &NULL).map(|all| state.field(all).field(key));
            if let Some(value) = values.find(|value| !value.is_null()) {
                let map = whole.field(name).clone().with_field(key, Some(value.clone()));
                whole = whole.with_field(name, Some(map));
            }
        }
    }
    whole
}

/// `changed`, whose computed maps lose each key that a configured map has lost since `state`. They
/// would pass for defaults.
pub fn without_lost_keys(schema: &Block, state: &Value, changed: Value) -> Value {
    let maps = schema.attributes.iter().filter(|(_, map)| is_map(map) && !map.computed);
    let lost = Vec::from_iter(maps.flat_map(|(name, _)| {
        state.field(name).fields().keys().filter(|key| changed.field(name).field(key).is_null())
    }));
    computed_maps(schema, &NULL).filter(|name| !state.field(name).is_empty()).fold(
        changed,
        |all, name| {
            let is_there = |key: &&&Text| all.field(name).fields().get(key).is_some();
            let map = lost
                .iter()
                .filter(is_there)
                .fold(all.field(name).clone(), |map, key| map.with_field(key, None));
            all.with_field(name, Some(map))
        },
    )
}

/// Stands in the record for a key that is Terraform's to set, and not configured. No configuration has this text.
pub(super) fn ours() -> Value {
    "\0ours".into()
}
