//! Telling which validated configuration a Plan call's was made from.
//!
//! Plan gets the configuration with `ignore_changes` applied, and the validation just before gets
//! it as written. Calls about different objects interleave, and none names its object.

use std::collections::BTreeSet;

use super::ignored::ignored;
use super::proposed::as_config;
use crate::value::{Block, Position, Slot, Text, Value};

/// What the blocks of one resource type have in `ignore_changes`, all taken together.
#[derive(Debug, Default, PartialEq)]
pub struct Ignorable {
    pub attributes: BTreeSet<Text>,
    /// One of them has `all`.
    pub all: bool,
}

/// The validated configurations of one resource type whose Plan may not have come yet.
#[derive(Default)]
pub struct Validated {
    configs: Vec<Value>,
    /// How many of them have had their Plan. They stay, since nothing tells which they are.
    planned: usize,
}

impl Validated {
    pub fn add(&mut self, written: Value) {
        self.configs.push(written);
    }

    /// What `config` was made from. Where several could be it, it is unknown wherever they differ.
    ///
    /// `ignorable` is asked only then, and gives `None` if the configuration cannot be read.
    pub fn take<'i>(
        &mut self,
        schema: &Block,
        [config, prior]: [&Value; 2],
        ignorable: impl FnOnce() -> Option<&'i Ignorable>,
    ) -> Option<Value> {
        let explains = |(at, written): (usize, &Value)| {
            let places = ignored(schema, written, config, prior)?;
            (places.is_empty() || !prior.is_null()).then_some((at, places))
        };
        let mut candidates = Vec::from_iter(self.configs.iter().enumerate().filter_map(explains));
        let value = |(at, places): &(usize, Vec<Position>)| match places.is_empty() {
            true => Some(config),
            false => self.configs.get(*at),
        };
        let agree = |all: &[_]| all.iter().all(|one| value(one) == all.first().and_then(value));
        let mut is_certain = agree(&candidates);
        if !is_certain {
            let is_exact = |(_, places): &(usize, Vec<Position>)| places.is_empty();
            let is_open = |it: &&Ignorable| it.all && is_as_configured(schema, config, prior);
            match ignorable().filter(|it| !is_open(it)) {
                Some(Ignorable { attributes, .. }) => {
                    let may_ignore = |place: &Position| matches!(place.first(), Some(Slot::Field(name)) if attributes.contains(name));
                    candidates.retain(|(_, places)| places.iter().all(may_ignore));
                    is_certain = agree(&candidates);
                }
                // Only a twin of this object could have been written just as it is configured.
                None if candidates.iter().any(is_exact) => candidates.retain(is_exact),
                None => {}
            }
        }
        let written = candidates.iter().filter_map(value).cloned().reduce(|a, b| agreed(&a, &b));
        match candidates.first().filter(|_| is_certain) {
            Some((at, _)) => _ = self.configs.swap_remove(*at),
            None => self.planned += usize::from(!candidates.is_empty()),
        }
        if self.planned >= self.configs.len() {
            *self = Self::default();
        }
        written
    }
}

/// Whether `config` can be what `ignore_changes = all` makes of `prior`.
fn is_as_configured(schema: &Block, config: &Value, prior: &Value) -> bool {
    let all = as_config(prior, schema.root());
    // The CLIs differ on what the provider may choose, so only the rest counts.
    let mut attributes = schema
        .attributes
        .iter()
        .filter(|(_, it)| !it.computed && it.nested.is_none() && !it.write_only);
    attributes.all(|(name, _)| config.field(name) == all.field(name))
}

/// What `a` and `b` agree on, with unknowns for the rest.
fn agreed(a: &Value, b: &Value) -> Value {
    match (a, b) {
        _ if a == b => a.clone(),
        (Value::Map(..), Value::Map(..)) => {
            let names = a.fields().keys().chain(b.fields().keys());
            names.fold(a.clone(), |all, name| {
                all.with_field(name, Some(agreed(a.field(name), b.field(name))))
            })
        }
        (Value::Seq(kind, ours), Value::Seq(_, theirs))
            if ours.len() == theirs.len() && !a.is_set() =>
        {
            let items = ours.iter().zip(theirs.iter()).map(|(a, b)| agreed(a, b));
            Value::Seq(kind.clone(), Vec::from_iter(items).into())
        }
        _ => Value::unknown(if a.is_null() { b.ty() } else { a.ty() }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Attribute, Nested, Nesting, Type};

    fn schema() -> Block {
        let text = || Attribute::optional(Type::String);
        let nested = Nested {
            nesting: Nesting::List,
            block: Block::default(),
            is_block: true,
            single: false,
        };
        let blocks = ("status".into(), Attribute::nested(nested));
        Block { attributes: [("name".into(), text()), ("size".into(), text()), blocks].into() }
    }

    /// `a2` has the name `a` and the size `2`, and `?` is unknown.
    fn object(text: &str) -> Value {
        let part = |at: usize| match &text[at..=at] {
            "?" => Value::unknown(Type::String),
            part => part.into(),
        };
        Value::object([("name", part(0)), ("size", part(1)), ("status", Value::null())])
    }

    /// Validates all of `written`, then plans each of `planned`, which is also its prior state.
    #[track_caller]
    fn assert_pairs(ignored: Option<&str>, written: &str, planned: &str, expected: &str) {
        let ignorable =
            ignored.map(|name| Ignorable { attributes: [name.into()].into(), all: name == "all" });
        let mut validated = Validated::default();
        written.split(' ').for_each(|text| validated.add(object(text)));
        let take = |config| validated.take(&schema(), [&config, &config], || ignorable.as_ref());
        let found = Vec::from_iter(planned.split(' ').map(object).map(take));
        assert_eq!(found, Vec::from_iter(expected.split(' ').map(|text| Some(object(text)))));
        assert!(validated.configs.is_empty());
    }

    #[test]
    fn each_plan_gets_its_own_configuration_in_any_order() {
        assert_pairs(Some(""), "a1 b2 c3", "c3 a1 b2", "c3 a1 b2");
        assert_pairs(Some("size"), "a1 b2 c3", "b7 c7 a7", "b2 c3 a1");
        assert_pairs(Some("size"), "a1 a1", "a7 a8", "a1 a1");
        assert_pairs(None, "a1 b2", "b2 a1", "b2 a1");
        assert_pairs(Some("all"), "a1 b2", "b2 a1", "b2 a1");
    }

    #[test]
    fn what_the_candidates_disagree_on_is_unknown() {
        assert_pairs(Some("size"), "a1 a2", "a7 a7", "a? a?");
        assert_pairs(Some("size"), "a1 a7", "a7 a7", "a? a?");
        assert_pairs(Some("all"), "a1 b1", "a7 b7", "?1 ?1");
        assert_pairs(None, "a1 b2", "a7 b7", "?? ??");
    }

    #[test]
    fn a_computed_block_is_empty_when_validated_and_null_when_planned() {
        let (mut validated, config) = (Validated::default(), object("a1"));
        validated.add(config.clone().with_field(&"status".into(), Some(Value::tuple([]))));
        assert!(validated.take(&schema(), [&config, &object("a7")], || None) == Some(config));
    }
}
