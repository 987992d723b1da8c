//! An attribute, cut into the smallest things that can be edited or owned.

use std::collections::{BTreeMap, BTreeSet};

use super::object::{Field, NULL, Shape, UNUSED};

/// Follows the value of a tag that comes from the provider's defaults.
pub const INHERITED: char = '^';

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// Of the entry with this key. A string of a list has one character for each time it occurs.
    Value(char),
    Port(char),
    /// Whether the block with this key has this host.
    Host(char, char),
    /// The keys of a list, as they follow each other.
    Order,
}

impl Place {
    pub fn key(self) -> Option<char> {
        match self {
            Self::Value(key) | Self::Port(key) | Self::Host(key, _) => Some(key),
            Self::Order => None,
        }
    }
}

/// An attribute, place by place. A place that is not there holds `""`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Places(BTreeMap<Place, String>);

impl Places {
    /// A key goes by its lower case. Another spelling of it counts as part of the value.
    pub fn of(field: &Field, shape: Shape) -> Self {
        let mut places = Self::default();
        for entry in field.entries().iter().filter(|it| it.value != NULL && !it.is_zero()) {
            let key = entry.key.to_ascii_lowercase();
            places.push(Place::Value(key), entry.value);
            if shape == Shape::NestedList {
                entry.hosts().for_each(|host| places.push(Place::Host(key, host), host));
            } else if ![UNUSED, NULL].contains(&entry.port) {
                places.push(Place::Port(key), entry.port);
            }
            if shape.is_ordered() {
                places.push(Place::Order, key);
            }
            if key != entry.key {
                places.push(Place::Value(key), entry.key);
            }
        }
        places
    }

    pub fn push(&mut self, place: Place, letter: char) {
        self.0.entry(place).or_default().push(letter);
    }

    pub fn at(&self, place: Place) -> &str {
        self.0.get(&place).map_or("", String::as_str)
    }

    pub fn has(&self, key: char) -> bool {
        self.count(key) > 0
    }

    /// How often a list holds the string `key`.
    pub fn count(&self, key: char) -> usize {
        self.at(Place::Value(key)).len()
    }

    /// Whether this is a list that holds some string twice.
    pub fn repeats(&self) -> bool {
        let order = self.at(Place::Order);
        order.chars().any(|key| order.matches(key).count() > 1)
    }

    pub fn copy(&mut self, place: Place, from: &Self) {
        match from.0.get(&place) {
            Some(text) => self.0.insert(place, text.clone()),
            None => self.0.remove(&place),
        };
    }

    /// The places that any of `all` has.
    pub fn union(all: &[&Self]) -> BTreeSet<Place> {
        all.iter().flat_map(|places| places.0.keys().copied()).collect()
    }

    pub fn differences(&self, other: &Self) -> impl Iterator<Item = Place> {
        Self::union(&[self, other]).into_iter().filter(|at| self.at(*at) != other.at(*at))
    }

    pub fn agrees(&self, other: &Self, place: Place) -> bool {
        agree(place, self.at(place), other.at(place))
    }

    /// Whether this list has the keys of `other` in their order, whatever else it has or lacks.
    pub fn follows(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.at(Place::Order), other.at(Place::Order));
        let is_there = |key: &char| ours.matches(*key).count() >= theirs.matches(*key).count();
        let mut rest = ours.chars();
        theirs.chars().filter(is_there).all(|key| rest.any(|it| it == key))
    }
}

/// Whether both are the same for `place`. Two orders agree if their common keys do.
pub fn agree(place: Place, ours: &str, theirs: &str) -> bool {
    let as_often = |key: &char| ours.matches(*key).count() == theirs.matches(*key).count();
    let common = |order: &str| order.chars().filter(as_often).collect::<String>();
    ours == theirs || (place == Place::Order && common(ours) == common(theirs))
}
