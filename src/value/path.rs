//! Places inside one value: steps for people and rules, slots for edits.

use std::fmt::Write;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{MapKind, NULL, Text, Value};

/// One step of a path as a rule sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// An attribute of an object.
    Attribute(Text),
    /// An entry of a map.
    Key(Text),
    /// An element of a list or set, with its identity if `match_by` gives it one.
    Element { index: usize, identity: Option<Text> },
}

/// Writes a path as a policy would. `hidden` says, by step number, which keys to withhold.
pub fn show_path<'a>(
    steps: impl IntoIterator<Item = &'a Step>,
    hidden: impl Fn(usize) -> bool,
) -> String {
    let mut text = String::new();
    for (number, step) in steps.into_iter().enumerate() {
        match step {
            Step::Attribute(_) | Step::Key(_) if hidden(number) => text.push_str("[*]"),
            Step::Attribute(name) => push_name(&mut text, name),
            Step::Key(key) => push_key(&mut text, key),
            Step::Element { identity: Some(key), .. } if !hidden(number) => {
                push_key(&mut text, key)
            }
            Step::Element { index, .. } => _ = write!(text, "[{index}]"),
        }
    }
    text
}

/// Appends `.name`, or `["name"]` for one that is not an identifier.
pub(super) fn push_name(text: &mut String, name: &str) {
    let identifier = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    if !identifier {
        return push_key(text, name);
    }
    if !text.is_empty() {
        text.push('.');
    }
    text.push_str(name);
}

fn push_key(text: &mut String, key: &str) {
    _ = write!(text, "[{}]", serde_json::Value::from(key));
}

/// One step of a position. An index into a set counts in the order that the set arrived in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    Field(Text),
    Item(usize),
}

/// A place in one particular value.
pub type Position = Vec<Slot>;

impl Value {
    /// What is at `position`: null if nothing is, unknown if something on the way is.
    pub fn at(&self, position: &[Slot]) -> &Value {
        position.iter().fold(self, |value, slot| match (value, slot) {
            (Self::Unknown(..), _) => value,
            (Self::Null(_), _) => &NULL,
            (_, Slot::Field(name)) => value.field(name),
            (_, Slot::Item(index)) => value.item(*index),
        })
    }

    pub fn at_mut(&mut self, position: &[Slot]) -> Option<&mut Value> {
        position.iter().try_fold(self, |value, slot| match (value, slot) {
            (Self::Map(_, fields), Slot::Field(name)) => Arc::make_mut(fields).get_mut(name),
            (Self::Seq(_, items), Slot::Item(index)) => Arc::make_mut(items).get_mut(*index),
            _ => None,
        })
    }

    /// Puts `new` at `position`, making the keys and maps on the way. False if it cannot.
    pub fn put(&mut self, position: &[Slot], new: Value) -> bool {
        let Some((slot, rest)) = position.split_first() else {
            *self = new;
            return true;
        };
        match (&mut *self, slot) {
            (Self::Seq(_, items), Slot::Item(index)) => {
                Arc::make_mut(items).get_mut(*index).is_some_and(|item| item.put(rest, new))
            }
            (Self::Map(_, fields), Slot::Field(name)) if fields.contains_key(name) => {
                Arc::make_mut(fields).get_mut(name).is_some_and(|field| field.put(rest, new))
            }
            (Self::Map(kind, fields), Slot::Field(name)) => {
                let mut field = match kind {
                    MapKind::Map(element) => Self::Null(element.clone()),
                    MapKind::Object => Self::null(),
                };
                let done = field.put(rest, new);
                if done {
                    Arc::make_mut(fields).insert(name.clone(), field);
                }
                done
            }
            (Self::Null(ty), Slot::Field(_)) => {
                let Ok(mut made) = Self::object::<Text>([]).convert(ty) else {
                    return false;
                };
                let done = made.put(position, new);
                if done {
                    *self = made;
                }
                done
            }
            _ => false,
        }
    }

    /// `position` up to the first set on its way, beyond which Terraform can name no place.
    pub fn before_sets<'p>(&self, position: &'p [Slot]) -> &'p [Slot] {
        (0..position.len())
            .filter_map(|length| position.get(..length))
            .find(|prefix| self.at(prefix).is_set())
            .unwrap_or(position)
    }
}
