//! What the proxies find out for the command, to be used once the CLI has ended.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::authoring::explanation::Explanation;
use crate::authoring::policy_tests::Captured;
use crate::authoring::suggest::Finding;
use crate::engine::{Record, Salt};
use crate::launch::catch_up::CatchUp;
use crate::launch::unignore::LetThrough;
use crate::report::name::Name;
use crate::value::Position;

#[derive(Serialize, Deserialize)]
pub enum Note {
    Finding(Finding),
    Test(Captured),
    Explanation(Explanation),
    Adoption(Adoption),
    CatchUp(CatchUp),
    /// The places of one object to which a plan has let an edit through `ignore_changes`.
    LetThrough(Salt, Vec<Position>),
    /// A rule for an inconsistent final plan, should the apply come to fail for that.
    Cure(String),
    /// It fails for another reason.
    ApplyFailed,
}

#[derive(Default)]
pub struct Observations {
    pub findings: Vec<Finding>,
    pub tests: Vec<Captured>,
    pub explanations: Vec<Explanation>,
    adoptions: Vec<Adoption>,
    pub catch_ups: Vec<CatchUp>,
    pub let_through: LetThrough,
    pub cures: BTreeSet<String>,
    pub has_failed_apply: bool,
    /// The other way round: the records that `adopt` wants the proxies to store, by [`Adoption::key`].
    pub adopted: HashMap<String, Record>,
}

/// One object that an `own` rule covers, as `trueplan adopt` finds it.
#[derive(Serialize, Deserialize)]
pub struct Adoption {
    /// Stands for its whole stored state, since an `id` need not be unique.
    pub key: String,
    pub object: Name,
    /// The record of today's configuration, or why there can be none.
    pub record: Result<Record, String>,
    /// Whether the object has that record already.
    pub current: bool,
    /// Whether it comes from an `import` block, and so is not in the state yet.
    pub awaits_import: bool,
    /// The differences that will no longer be planned, a sentence each.
    pub differences: Vec<String>,
}

impl Observations {
    pub(super) fn add(&mut self, note: Note) {
        match note {
            Note::Finding(it) => self.findings.push(it),
            Note::Test(it) => self.tests.push(it),
            Note::Explanation(it) => self.explanations.push(it),
            Note::Adoption(it) => self.adoptions.push(it),
            Note::CatchUp(it) => self.catch_ups.push(it),
            Note::LetThrough(salt, places) => _ = self.let_through.insert(salt, places),
            Note::Cure(it) => _ = self.cures.insert(it),
            Note::ApplyFailed => self.has_failed_apply = true,
        }
    }

    /// Those noted since the last call. Objects that share a state but not a configuration get no record.
    pub fn take_adoptions(&mut self) -> Vec<Adoption> {
        let mut adoptions = std::mem::take(&mut self.adoptions);
        let (mut first, mut clashes) = (HashMap::new(), HashSet::new());
        for Adoption { key, record, .. } in &adoptions {
            if *first.entry(key).or_insert(record) != record {
                clashes.insert(key.clone());
            }
        }
        for adoption in adoptions.iter_mut().filter(|adoption| clashes.contains(&adoption.key)) {
            adoption.record =
                Err("another object has the same state and another configuration".into());
        }
        adoptions.sort_by(|a, b| a.object.cmp(&b.object));
        adoptions
    }
}
