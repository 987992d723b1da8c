//! The proposed state, derived as Terraform derives it, and its inverse.

use std::sync::Arc;

use crate::value::{Block, NULL, Nested, Nesting, Node, Value};

/// `config` with the computed attributes that it leaves unset taken from `prior`.
pub fn proposed(schema: &Block, prior: &Value, config: &Value) -> Value {
    let mut merged = config.clone();
    let Value::Map(_, fields) = &mut merged else {
        return merged;
    };
    let fields = Arc::make_mut(fields);
    for (name, attribute) in &schema.attributes {
        let Some(field) = fields.get_mut(name) else { continue };
        let live = prior.field(name);
        if attribute.computed && field.is_null() {
            // A nested attribute that holds something only a configuration can set was removed from it.
            let removed = attribute.configurable
                && attribute.nested.as_ref().is_some_and(|nested| was_configured(nested, live));
            if !removed && !live.is_null() {
                *field = live.clone();
            }
        } else if let Some(nested) = &attribute.nested {
            *field = proposed_nested(nested, live, field);
        }
    }
    merged
}

fn proposed_nested(nested: &Nested, prior: &Value, config: &Value) -> Value {
    let merge = |prior: &Value, config: &Value| proposed(&nested.block, prior, config);
    match (nested.nesting, config) {
        (Nesting::Single, _) => merge(prior, config),
        (Nesting::Set, Value::Seq(kind, items)) => {
            let mut spare: Vec<&Value> = prior.items().iter().collect();
            let items = items.iter().map(|item| {
                let source =
                    spare.iter().position(|live| could_come_from(&nested.block, live, item));
                merge(source.map_or(&NULL, |at| spare.remove(at)), item)
            });
            Value::Seq(kind.clone(), Arc::new(items.collect()))
        }
        (_, Value::Seq(kind, items)) => {
            let items = items.iter().enumerate().map(|(at, item)| merge(prior.item(at), item));
            Value::Seq(kind.clone(), Arc::new(items.collect()))
        }
        (_, Value::Map(kind, fields)) => {
            let fields =
                fields.iter().map(|(key, item)| (key.clone(), merge(prior.field(key), item)));
            Value::Map(kind.clone(), Arc::new(fields.collect()))
        }
        _ => config.clone(),
    }
}

fn objects<'a>(nested: &Nested, value: &'a Value) -> Vec<&'a Value> {
    if nested.nesting == Nesting::Single { vec![value] } else { value.children().collect() }
}

fn was_configured(nested: &Nested, value: &Value) -> bool {
    objects(nested, value).into_iter().any(|object| {
        nested.block.attributes.iter().any(|(name, attribute)| {
            let field = object.field(name);
            let below =
                || attribute.nested.as_ref().is_some_and(|nested| was_configured(nested, field));
            !field.is_null() && (!attribute.computed || below())
        })
    })
}

/// Whether `live` is `config` with nothing but computed attributes added.
fn could_come_from(block: &Block, live: &Value, config: &Value) -> bool {
    if live.is_null() || !config.is_container() {
        return live.is_null();
    }
    block.attributes.iter().all(|(name, attribute)| {
        let (live, config) = (live.field(name), config.field(name));
        live == config
            || match &attribute.nested {
                None => attribute.computed && config.is_null(),
                Some(nested) => match nested.nesting {
                    Nesting::Set => false,
                    Nesting::Single => could_come_from(&nested.block, live, config),
                    Nesting::List => (live.items().iter().enumerate())
                        .all(|(at, item)| could_come_from(&nested.block, item, config.item(at))),
                    Nesting::Map => (live.fields().iter())
                        .all(|(key, item)| could_come_from(&nested.block, item, config.field(key))),
                },
            }
    })
}

/// `config` as it would be if it asked for no change of `prior`. What it leaves to the provider stays so.
pub fn unedited(config: &Value, prior: &Value, node: Node<'_>) -> Value {
    if config == prior || node.write_only || (config.is_null() && node.is_computed()) {
        return config.clone();
    }
    let nests = node.block().is_some() || node.blocks().is_some();
    let same_outline = config.is_container()
        && !config.is_set()
        && config.slots().map(|(slot, _)| slot).eq(prior.slots().map(|(slot, _)| slot));
    if !nests || !same_outline {
        return as_config(prior, node);
    }
    let mut live = prior.children();
    config.map_children(node, |child, node| unedited(child, live.next().unwrap_or(&NULL), node))
}

/// A state value as a configuration would give it: without the attributes that only the provider sets.
pub fn as_config(value: &Value, node: Node<'_>) -> Value {
    if node.attribute.is_some_and(|attribute| !attribute.configurable) {
        return Value::Null(value.ty());
    }
    if node.block().is_none() && node.blocks().is_none() {
        return value.clone();
    }
    value.map_children(node, as_config)
}
