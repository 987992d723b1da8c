//! The record of what Terraform itself last did: salted digests of the values at the paths that
//! `own` and `on_removal` name.

mod default_keys;
mod delivery;
mod past;
mod path;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

pub use default_keys::{computed_maps, is_map};
pub use delivery::{Delivery, is_derived};
pub use past::{Basis, Past};
pub use path::OwnedPath;
pub use tree::{Closeness, Digester, Tree};

use super::selection::Rules;
use crate::value::{Block, Value};
use default_keys::with_default_keys;

/// How many failed applies are remembered. Beyond that the oldest is forgotten.
const MAX_ATTEMPTS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Salt(String);

impl From<[u8; 12]> for Salt {
    fn from(random: [u8; 12]) -> Self {
        Self(BASE64_STANDARD_NO_PAD.encode(random))
    }
}

impl Salt {
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The same salt for the same `parts`, of which one must be random.
    pub fn derived(parts: &[&str]) -> Self {
        let digest = digest(&SHA256, parts.join("\0").as_bytes());
        Self::from(*digest.as_ref().first_chunk().unwrap_or(&[0; 12]))
    }
}

/// What an object's private bytes say about its past.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum History {
    #[default]
    Absent,
    /// There is a record, but it is damaged or of a later format.
    Unreadable,
    Recorded(Record),
}

impl History {
    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Recorded(record) => Some(record),
            Self::Absent | Self::Unreadable => None,
        }
    }
}

/// A record with nothing in it is not worth storing.
impl From<Record> for History {
    fn from(record: Record) -> Self {
        if record.paths.is_empty() { Self::Absent } else { Self::Recorded(record) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    salt: Salt,
    /// By [`OwnedPath::name`].
    paths: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    #[serde(default, skip_serializing_if = "Basis::is_applied")]
    basis: Basis,
    /// The configuration as written, as far as it was delivered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    applied: Option<Tree>,
    /// What the provider planned from it, if it chose a value on this path. For a `reveal`, the
    /// configuration that the live values last came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    planned: Option<Tree>,
    /// What applies that failed since then were trying for. Any of it may have landed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    attempts: Vec<Option<Tree>>,
    /// The live values before the first of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    untouched: Option<Tree>,
    /// A digest of the bounds of each `clamp` on this path, as they were after that apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    bounds: Vec<String>,
    /// A digest of the trees and of the state that they go with. Version 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seal: Option<String>,
}

impl Record {
    /// This record of format version 1, as this version judges it.
    ///
    /// Its inferred entries left an unset attribute to the owner, and go on doing so.
    pub fn migrated(mut self) -> Self {
        for entry in self.paths.values_mut().filter(|entry| entry.basis == Basis::Inferred) {
            entry.basis = Basis::Imported;
        }
        self
    }

    pub fn salt(&self) -> &Salt {
        &self.salt
    }

    /// The record that takes `config`, and `planned` as the provider's plan for it, for applied.
    pub fn assumed(rules: &Rules<'_>, [config, planned, prior]: [&Value; 3], salt: &Salt) -> Self {
        let schema = &rules.schema;
        let configured = with_default_keys(schema, config, prior);
        Self::of(rules, salt, prior, |path, digester| Entry {
            applied: digester.of(schema, &configured),
            planned: is_derived(schema, path, config, planned)
                .then(|| digester.of(schema, &planned.without_unknowns()))
                .flatten(),
            ..Entry::default()
        })
    }

    /// This record's entries for `paths`, and those of `old` for any other.
    pub(super) fn only_for<'p>(
        mut self,
        paths: impl Iterator<Item = OwnedPath<'p>>,
        old: Option<&Self>,
    ) -> Self {
        let names: Vec<String> = paths.map(|path| path.name()).collect();
        self.paths.retain(|name, _| names.contains(name));
        let others =
            old.iter().flat_map(|old| &old.paths).filter(|(name, _)| !names.contains(name));
        self.paths.extend(others.map(|(name, entry)| (name.clone(), entry.clone())));
        self
    }

    /// The record after a refresh that turned `stored` into `prior`. Where there is none, or the
    /// state was written without it, `stored` stands in on this `basis`.
    pub(super) fn refreshed(
        old: Option<&Self>,
        rules: &Rules<'_>,
        [stored, prior]: [&Value; 2],
        basis: Basis,
        salt: &Salt,
    ) -> Self {
        let schema = &rules.schema;
        let record =
            Self::of(rules, old.map_or(salt, Self::salt), prior, |path, digester| {
                match old.and_then(|old| old.paths.get(&path.name())) {
                    Some(entry) if entry.seal.is_none() => {
                        entry.completed(schema, path, digester, stored)
                    }
                    Some(entry) if entry.goes_with(schema, digester, stored) => entry.clone(),
                    _ => Entry::standing_in(schema, digester, stored, basis),
                }
            });
        // Another policy's entries stay. Their seals will tell if they have fallen behind.
        record.only_for(OwnedPath::recorded(rules), old)
    }

    /// What `history` can vouch for about `prior`, with an entry for every path. It is for asking
    /// and not for storing.
    pub(super) fn trusted(
        history: &History,
        rules: &Rules<'_>,
        prior: &Value,
        salt: &Salt,
    ) -> Self {
        let (schema, old) = (&rules.schema, history.record());
        let salt = old.map_or(salt, Self::salt);
        let entry = |path: OwnedPath<'_>| {
            let (name, digester) = (path.name(), Digester::new(salt, &path));
            let entry = old.and_then(|old| old.paths.get(&name));
            let entry = entry
                .filter(|entry| entry.seal.is_none() || entry.goes_with(schema, &digester, prior));
            let blank = || match digester.of_state(schema, prior) {
                Some(_) => Entry { basis: Basis::Missing, ..Entry::default() },
                None => Entry::default(),
            };
            (name, entry.cloned().unwrap_or_else(blank))
        };
        Self { salt: salt.clone(), paths: OwnedPath::recorded(rules).map(entry).collect() }
    }

    /// This [trusted](Self::trusted) record after an apply that succeeded.
    pub(super) fn delivered(&self, rules: &Rules<'_>, delivery: &Delivery<'_>) -> Self {
        Self::of(rules, &self.salt, delivery.actual, |path, digester| {
            let past = self.past(path);
            let bounds = delivery.bounds.iter().filter(|(name, _)| *name == path.name());
            Entry {
                applied: delivery.configured(path, digester, &past),
                planned: delivery.derived(path, digester, &past.of_plan()),
                bounds: bounds.map(|(_, text)| digester.digest("bounds", text)).collect(),
                ..Entry::default()
            }
        })
    }

    /// This [trusted](Self::trusted) record after an apply that failed. Its state may claim what
    /// never landed, so nothing counts as applied that did not before.
    pub(super) fn failed(&self, rules: &Rules<'_>, delivery: &Delivery<'_>) -> Self {
        let schema = &rules.schema;
        Self::of(rules, &self.salt, delivery.actual, |path, digester| {
            let (mut entry, past) = (self.entry(path), self.past(path));
            let arrived = delivery.configured(path, digester, &past);
            let tried = Tree::merge(digester.of(schema, delivery.written), arrived);
            if tried != entry.applied && !entry.attempts.contains(&tried) {
                if entry.attempts.is_empty() {
                    entry.untouched = digester.of_state(schema, delivery.prior);
                }
                entry.attempts.push(tried);
                entry.attempts.drain(..entry.attempts.len().saturating_sub(MAX_ATTEMPTS));
            }
            if entry.planned != delivery.derived(path, digester, &past.of_plan()) {
                entry.planned = None;
            }
            entry
        })
    }

    /// Whether storing `newer` would tell more about what was applied.
    ///
    /// A provider's plan often repeats the live value, so a change of that alone does not count.
    pub(super) fn is_behind(&self, newer: &Self, path: &OwnedPath<'_>) -> bool {
        let (old, new) = (self.entry(path), newer.entry(path));
        (old.basis, &old.applied, &old.attempts) != (new.basis, &new.applied, &new.attempts)
            || (old.planned.is_none() && new.planned.is_some())
    }

    /// Whether `config` has an unknown where a record would need a value.
    pub fn has_unknown(rules: &Rules<'_>, config: &Value) -> bool {
        OwnedPath::recorded(rules).any(|path| path.is_unknown_in(&rules.schema, config))
    }

    /// Whether the last apply on `path` was made under these `bounds`.
    pub(super) fn had_bounds(&self, path: &OwnedPath<'_>, bounds: &str) -> bool {
        self.entry(path).bounds.contains(&self.digester(path).digest("bounds", bounds))
    }

    pub(super) fn digester<'a>(&'a self, path: &'a OwnedPath<'a>) -> Digester<'a> {
        Digester::new(&self.salt, path)
    }

    pub(super) fn past(&self, path: &OwnedPath<'_>) -> Past<'_> {
        self.paths.get(&path.name()).map_or(Past::nothing(Basis::Missing), |entry| Past {
            basis: entry.basis,
            applied: entry.applied.as_ref(),
            planned: entry.planned.as_ref(),
            untouched: entry.untouched.as_ref(),
            attempts: entry.attempts.iter().map(Option::as_ref).collect(),
        })
    }

    fn entry(&self, path: &OwnedPath<'_>) -> Entry {
        self.paths.get(&path.name()).cloned().unwrap_or_default()
    }

    /// A record to store with `state`. A path that is neither set nor live needs no entry, since
    /// the state then says as much.
    fn of(
        rules: &Rules<'_>,
        salt: &Salt,
        state: &Value,
        entry: impl Fn(&OwnedPath<'_>, &Digester<'_>) -> Entry,
    ) -> Self {
        let sealed = |path: OwnedPath<'_>| {
            let digester = Digester::new(salt, &path);
            let entry = Entry { seal: None, ..entry(&path, &digester) };
            if entry == Entry::default() && digester.of_state(&rules.schema, state).is_none() {
                return None;
            }
            let seal = Some(entry.seal_for(&rules.schema, &digester, state));
            Some((path.name(), Entry { seal, ..entry }))
        };
        Self { salt: salt.clone(), paths: OwnedPath::recorded(rules).filter_map(sealed).collect() }
    }
}

impl Entry {
    /// What a stored state can tell. Where it has nothing, nothing was configured.
    fn standing_in(schema: &Block, digester: &Digester<'_>, stored: &Value, basis: Basis) -> Self {
        let applied = digester.of_state(schema, &with_default_keys(schema, stored, stored));
        let basis = if applied.is_some() { basis } else { Basis::Applied };
        Self { basis, applied, ..Self::default() }
    }

    /// An entry of version 1, with the entries that `stored` shows to be Terraform's own.
    fn completed(
        &self,
        schema: &Block,
        path: &OwnedPath<'_>,
        digester: &Digester<'_>,
        stored: &Value,
    ) -> Self {
        let unset = stored.map_children(schema.root(), |value, _| Value::Null(value.ty()));
        let defaults = digester.of(schema, &with_default_keys(schema, &unset, stored));
        let mut applied = self.applied.clone();
        if let (Some(applied), Some(stored)) = (&mut applied, digester.of_state(schema, stored)) {
            applied.add_names(&stored);
            if path.elements {
                applied.add_respelt(&stored);
            }
        }
        Self { applied: Tree::merge(applied, defaults), ..self.clone() }
    }

    fn seal_for(&self, schema: &Block, digester: &Digester<'_>, state: &Value) -> String {
        let Self { basis, applied, planned, attempts, untouched, .. } = self;
        let gist = digester.gist(schema, &with_default_keys(schema, state, state));
        let all = (basis, applied, planned, attempts, untouched, gist);
        digester.digest("seal", &serde_json::to_string(&all).unwrap_or_default())
    }

    /// Whether this entry is whole, and `state` is the one that trueplan last returned with it.
    fn goes_with(&self, schema: &Block, digester: &Digester<'_>, state: &Value) -> bool {
        self.seal == Some(self.seal_for(schema, digester, state))
    }
}
