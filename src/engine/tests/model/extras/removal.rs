//! Whether a configured size was last applied, so that its leaving would be a removal.

use super::super::object::{Attr, Field};
use super::super::plain::Action;
use super::super::provider::Mishap;
use super::super::world::World;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Removal {
    #[default]
    NotDue,
    Due,
    /// The record was lost or bypassed, or the apply failed or was under `ignore_changes`.
    Unsure,
}

impl Removal {
    /// After an apply that may or may not have counted.
    pub fn perhaps(self, other: Self) -> Self {
        if self == other { self } else { Self::Unsure }
    }
}

impl World {
    fn removal_once_applied(&self) -> Removal {
        if self.config[Attr::Size] == Field::Null { Removal::NotDue } else { Removal::Due }
    }

    pub(super) fn note_removal(&mut self, action: Action, is_unsure: bool) {
        let applied = self.removal_once_applied();
        let is_unsure =
            is_unsure || self.ignored == Some(Attr::Size) || self.trueplan.record_is_unreadable();
        self.removal = match self.provider.trouble() {
            _ if action > Action::Update => applied,
            Some(Mishap::FailsAtOnce) if !is_unsure && applied == Removal::NotDue => self.removal,
            None if !is_unsure => applied,
            _ => self.removal.perhaps(applied),
        };
    }

    pub fn note_plain_removal(&mut self) {
        self.removal = self.removal.perhaps(self.removal_once_applied()).perhaps(Removal::NotDue);
    }
}
