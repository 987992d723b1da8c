//! What `ignore_changes` does around a Plan call.

use super::proposed::as_config;
use crate::value::{Block, NULL, Node, Position, Slot, Value};

/// The positions at which `ignore_changes` put prior values into `written` to make `config`.
/// `None` if that cannot be how `config` came about.
pub fn ignored(
    schema: &Block,
    written: &Value,
    config: &Value,
    prior: &Value,
) -> Option<Vec<Position>> {
    let mut found = Vec::new();
    find([written, config, prior], schema.root(), &mut Vec::new(), &mut found).then_some(found)
}

fn find(values: [&Value; 3], node: Node<'_>, at: &mut Position, found: &mut Vec<Position>) -> bool {
    let [written, config, prior] = values;
    // From Terraform 1.16, computed blocks are empty in a validation and null in a plan.
    let is_computed_block = node.blocks().is_some() && config.is_null() && written.is_empty();
    if written == config || is_computed_block {
        return true;
    }
    let slots: Vec<Slot> = match (written, config) {
        (Value::Map(..), Value::Map(..)) => {
            let removed = written.slots().filter(|(slot, _)| !has(config, slot));
            config.slots().chain(removed).map(|(slot, _)| slot).collect()
        }
        (Value::Null(_), Value::Map(..)) if config != prior => {
            config.slots().map(|(slot, _)| slot).collect()
        }
        (Value::Seq(_, a), Value::Seq(_, b)) if a.len() == b.len() && !config.is_set() => {
            (0..a.len()).map(Slot::Item).collect()
        }
        _ => {
            found.push(at.clone());
            return config == prior || *config == as_config(prior, node);
        }
    };
    slots.chunks(1).all(|slot| {
        at.extend_from_slice(slot);
        let follows = find(values.map(|value| value.at(slot)), node.at(slot), at, found);
        at.pop();
        follows
    })
}

fn has(map: &Value, slot: &Slot) -> bool {
    matches!(slot, Slot::Field(name) if map.fields().contains_key(name))
}

/// `value` with what `source` has at `positions`. As in Terraform, a position that `value` cannot
/// reach is passed over, and a key that `source` lacks is taken out.
pub fn with_values_of(value: &Value, source: &Value, positions: &[Position]) -> Value {
    let mut value = value.clone();
    for (last, above) in positions.iter().filter_map(|position| position.split_last()) {
        let (Some(holder), from) = (value.at_mut(above), source.at(above)) else { continue };
        match last {
            Slot::Field(name) => {
                let new = from.fields().get(name).cloned();
                *holder = std::mem::replace(holder, NULL.clone()).with_field(name, new);
            }
            Slot::Item(index) => {
                if let Some(item) = holder.at_mut(std::slice::from_ref(last)) {
                    *item = from.item(*index).clone();
                }
            }
        }
    }
    value
}
