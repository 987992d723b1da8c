//! The proxy's half of `trueplan adopt`: records made during one plan and stored by the reads of the next.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::holders::Holders;
use super::notes;
use crate::engine::Record;
use crate::plugin::messages::Encoded;
use crate::report::name::Name;

/// One object that an `own` rule covers.
#[derive(Serialize, Deserialize)]
pub struct Adoption {
    /// See [`key`].
    pub key: String,
    pub object: Name,
    /// The record of today's configuration, or why there can be none.
    pub record: Result<Record, String>,
    /// Whether the object has that record already.
    pub current: bool,
    /// The record that the plan was given.
    pub given: Option<Record>,
    /// The differences that will no longer be planned, a sentence each.
    pub handed: Vec<String>,
}

impl Adoption {
    /// Whether the object comes from an `import` block. A plan without a refresh reads only those, so
    /// only they arrive with a record that the state does not hold.
    pub fn awaits_import(&self, state: &Holders) -> bool {
        self.given.as_ref().is_some_and(|given| state.places(given).is_empty())
    }
}

/// Those of `adoptions` whose record is not in the `state`. Twins share a record, and each needs a holder.
pub fn missing<'a>(adoptions: &[&'a Adoption], state: &Holders) -> Vec<&'a Adoption> {
    let mut claims = HashMap::<_, usize>::new();
    let mut is_held = |adoption: &Adoption| {
        let places = adoption.record.as_ref().map_or(&[][..], |record| state.places(record));
        let claimed = claims.entry(places).or_default();
        *claimed += 1;
        *claimed <= places.len()
    };
    adoptions.iter().copied().filter(|adoption| !is_held(adoption)).collect()
}

/// Tells objects apart by their whole stored state, since an `id` need not be unique.
pub(super) fn key(type_name: &str, state: &Option<Encoded>) -> String {
    let state =
        state.as_ref().map(|state| [&state.msgpack[..], &state.json].concat()).unwrap_or_default();
    format!("{type_name}/{}", BASE64_STANDARD.encode(digest(&SHA256, &state)))
}

/// What was collected in `folder`. Objects that share a state but not a configuration get no record.
pub fn collected(folder: &Path) -> Result<Vec<Adoption>> {
    let mut adoptions: Vec<Adoption> = notes::read(folder)?;
    let mut first = HashMap::new();
    let mut clashes = std::collections::HashSet::new();
    for Adoption { key, record, .. } in &adoptions {
        if first.entry(key.clone()).or_insert_with(|| record.clone()) != record {
            clashes.insert(key.clone());
        }
    }
    for adoption in adoptions.iter_mut().filter(|adoption| clashes.contains(&adoption.key)) {
        adoption.record = Err("another object has the same state and another configuration".into());
    }
    adoptions.sort_by(|a, b| a.object.cmp(&b.object));
    Ok(adoptions)
}
