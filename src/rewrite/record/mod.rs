//! The record of what was last applied: salted digests of the values at the paths that `own` names.

mod past;
mod tree;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

pub use past::{Basis, Past};
pub use tree::{Closeness, Digester, Tree};

use super::own::Claim;
use super::rules::Rules;
use super::site::Site;
use crate::value::{NULL, Value};

/// How many failed applies are remembered. Beyond that the oldest is forgotten.
const MAX_ATTEMPTS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Salt(String);

impl From<[u8; 12]> for Salt {
    fn from(random: [u8; 12]) -> Self {
        Self(BASE64_STANDARD_NO_PAD.encode(random))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    salt: Salt,
    /// By [`Claim::name`].
    paths: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// Taken from a stored state, not from a configuration.
    inferred: bool,
    applied: Option<Tree>,
    /// What applies that failed since then were trying for. Any of it may have landed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    attempts: Vec<Option<Tree>>,
}

impl Record {
    /// The record of applying `config`; `None` if no rule needs one.
    pub fn applied(rules: &Rules<'_>, config: &Value, salt: &Salt) -> Option<Self> {
        let mut record = Self { salt: salt.clone(), paths: BTreeMap::new() };
        record.cover(rules, config, false);
        (!record.paths.is_empty()).then_some(record)
    }

    /// Whether a rule needs something that `record` lacks.
    pub fn needs_seed(record: Option<&Self>, rules: &Rules<'_>) -> bool {
        Claim::recorded(rules)
            .any(|claim| record.is_none_or(|record| !record.paths.contains_key(&claim.name())))
    }

    /// `record`, with `stored` standing in for whatever it lacks.
    pub fn seeded(record: Option<Self>, rules: &Rules<'_>, stored: &Value, salt: &Salt) -> Self {
        let mut record =
            record.unwrap_or_else(|| Self { salt: salt.clone(), paths: BTreeMap::new() });
        record.cover(rules, stored, true);
        record
    }

    fn cover(&mut self, rules: &Rules<'_>, value: &Value, inferred: bool) {
        let root = Site::root(&rules.schema, value, &NULL, &NULL);
        for claim in Claim::recorded(rules) {
            self.paths.entry(claim.name()).or_insert_with(|| Entry {
                inferred,
                applied: Digester::new(&self.salt, &claim).claimed(&root),
                attempts: Vec::new(),
            });
        }
    }

    /// This record after an apply that was to make it `next` has failed.
    pub fn attempted(mut self, next: &Self) -> Self {
        for (name, entry) in &mut self.paths {
            let Some(Entry { applied: tried, .. }) = next.paths.get(name) else { continue };
            if self.salt == next.salt && *tried != entry.applied && !entry.attempts.contains(tried)
            {
                entry.attempts.push(tried.clone());
                entry.attempts.drain(..entry.attempts.len().saturating_sub(MAX_ATTEMPTS));
            }
        }
        self
    }

    pub fn salt(&self) -> &Salt {
        &self.salt
    }

    pub(super) fn past<'r>(record: Option<&'r Self>, claim: &Claim<'_>) -> Past<'r> {
        match record.and_then(|record| record.paths.get(&claim.name())) {
            None => Past::nothing(Basis::Missing),
            Some(entry) => Past {
                basis: if entry.inferred { Basis::Inferred } else { Basis::Applied },
                applied: entry.applied.as_ref(),
                attempts: entry.attempts.iter().map(Option::as_ref).collect(),
            },
        }
    }
}
