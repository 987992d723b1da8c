//! The creates that a run has planned of types with `on_replace = "keep"`.
//!
//! The apply plans a replacing object with no prior state and no private bytes, so only its
//! configuration tells which plan it belongs to.

use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use crate::engine::Packed;

#[derive(Serialize, Deserialize)]
pub struct Create {
    pub config: Packed,
    /// With the values that it is handed.
    pub asked: Packed,
    pub gets_values: bool,
    /// If it replaces an object, private bytes that hold that object.
    pub private: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Replacements {
    all: Vec<Create>,
    /// How many of them belong to a phase that is over.
    planned: usize,
    /// The processes of the proxies that have been configured in this phase.
    proxies: Vec<i32>,
}

impl Replacements {
    /// The CLI ends all its providers between the plan and the apply.
    pub fn configured(&mut self, proxy: i32) {
        self.proxies.retain(is_alive);
        if self.proxies.is_empty() {
            self.planned = self.all.len();
        }
        self.proxies.push(proxy);
    }

    /// Returns whether the apply can tell it from the others, or need not.
    pub fn add(&mut self, create: Create) -> bool {
        let is_distinct = !self.all.iter().any(|other| create.clashes(other));
        self.all.push(create);
        is_distinct
    }

    /// The private bytes that an earlier phase has left.
    pub fn left(&self) -> impl Iterator<Item = &[u8]> {
        self.all.iter().take(self.planned).filter_map(|create| create.private.as_deref())
    }

    pub fn has_replacement(&self) -> bool {
        self.all.iter().any(|create| create.gets_values)
    }
}

impl Create {
    fn clashes(&self, other: &Self) -> bool {
        (self.gets_values || other.gets_values)
            && self.config.0.may_become(&other.config.0)
            && (self.asked != other.asked || self.asked.0.has_unknown())
    }
}

pub(super) fn is_alive(process: &i32) -> bool {
    Pid::from_raw(*process).is_some_and(|id| test_kill_process(id).is_ok())
}
