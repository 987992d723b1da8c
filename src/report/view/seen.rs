//! When something was logged, and in how many runs.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};

use jiff::Timestamp;
use serde::Serialize;

use super::page::minute;
use crate::report::log::Entry;

/// How many pairs of a subject and a run are sure to be remembered.
const REMEMBERED: usize = 400_000;

#[derive(Serialize)]
pub struct Seen {
    runs: usize,
    first: Timestamp,
    pub last: Timestamp,
}

impl Seen {
    pub fn new(time: Timestamp) -> Self {
        Self { runs: 0, first: time, last: time }
    }

    pub fn show(&self) -> String {
        match self.runs {
            1 => format!("1 run, at {}", minute(self.last)),
            runs => format!("{runs} runs, from {} to {}", minute(self.first), minute(self.last)),
        }
    }
}

/// Counts each run once for each subject. The lines of a run lie close together, so the runs that
/// have been silent for longest can be forgotten.
#[derive(Default)]
pub struct Counter {
    hasher: RandomState,
    recent: HashSet<u64>,
    earlier: HashSet<u64>,
}

impl Counter {
    /// Adds `entry` to what has been `seen` of `subject`.
    pub fn add(&mut self, seen: &mut Seen, subject: impl Hash, entry: &Entry) {
        if self.recent.len() >= REMEMBERED {
            self.earlier = std::mem::take(&mut self.recent);
        }
        let pair = self.hasher.hash_one((subject, entry.root_id()));
        seen.runs += usize::from(self.recent.insert(pair) && !self.earlier.contains(&pair));
        (seen.first, seen.last) = (seen.first.min(entry.time), seen.last.max(entry.time));
    }
}
