//! What keeps a rule from acting on a difference.

use super::walk::site::Site;
use crate::policy::{FalsePart, Rule, Unreadable};
use crate::value::{Position, Step};

/// One rule that looked at one place, and left it as it is.
#[derive(Clone)]
pub struct Stop<'p> {
    pub rule: &'p Rule,
    /// In prior. Empty for the whole object.
    pub place: Position,
    pub obstacle: Obstacle,
}

#[derive(Clone)]
pub enum Obstacle {
    /// The rule's `address` does not cover the object.
    Address,
    /// This part of the condition in `argument` is false.
    Condition { argument: &'static str, part: FalsePart },
    /// The configuration is not the one that was last applied.
    Edit,
    /// The record is in doubt of what was delivered.
    Undelivered,
    /// One of the values that belong `together` was edited.
    Together,
    /// A stored state stands in for the record, and differs from the configuration.
    InferredEdit,
    /// The provider derives the value, and has derived another one than before.
    DerivedEdit,
    /// Only the apply can tell.
    Unknown,
    /// A normaliser cannot read the live value, or else the configured one.
    Unreadable { is_live: bool, why: Unreadable },
    /// The values differ, normalised and with their synonyms.
    Unequal,
    /// A `reveal` or a `clamp` wants the difference.
    Reveal,
    /// The rule sends the configured value, and something else differs too.
    NotAlone,
    /// The object is not updated in place.
    NoUpdate,
    /// The plan has no real difference for a `fill` to go by.
    NoDifference,
    /// A `fill` does not allow the real difference at this path.
    OtherDifference(Vec<Step>),
}

/// Stops are collected only for a plan that is to be explained.
#[derive(Default)]
pub struct Stops<'p>(Option<Vec<Stop<'p>>>);

impl<'p> Stops<'p> {
    pub fn new(are_wanted: bool) -> Self {
        Self(are_wanted.then(Vec::new))
    }

    pub fn note(&mut self, rule: &'p Rule, site: &Site<'_>, obstacle: impl FnOnce() -> Obstacle) {
        if let Some(stops) = &mut self.0 {
            stops.push(Stop { rule, place: site.place(), obstacle: obstacle() });
        }
    }

    pub fn note_at(&mut self, rule: &'p Rule, place: Position, obstacle: Obstacle) {
        if let Some(stops) = &mut self.0 {
            stops.push(Stop { rule, place, obstacle });
        }
    }

    pub fn append(&mut self, other: Self) {
        if let Some(stops) = &mut self.0 {
            stops.extend(other.into_vec());
        }
    }

    pub fn into_vec(self) -> Vec<Stop<'p>> {
        self.0.unwrap_or_default()
    }
}
