//! The record: for each path that `own` and `on_removal` name, a ledger of what was written there
//! and is proven to have been delivered. It holds salted digests, and no values.

mod advance;
mod default_keys;
mod delivery;
mod digester;
mod entry;
mod gate;
mod moves;
mod older;
mod past;
mod path;
mod spellings;
#[cfg(test)]
mod tests;
mod tree;
mod units;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

pub use default_keys::{computed_maps, is_map, without_lost_keys};
pub use delivery::{Delivery, is_derived};
pub use digester::Digester;
pub use gate::Gate;
pub use past::{Basis, Past, PastEntry};
pub use path::OwnedPath;
pub use tree::{Closeness, Token, Tree};
pub use units::Zeros;

use super::selection::Rules;
use crate::value::Value;
use advance::Evidence;
use default_keys::with_default_keys;
use entry::Entry;
use spellings::with_spellings;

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
    /// The [fingerprint](Rules::fingerprint) of the resource type under which the seals were made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schema: Option<Salt>,
    /// By [`OwnedPath::name`].
    paths: BTreeMap<String, Entry>,
}

impl Record {
    pub fn salt(&self) -> &Salt {
        &self.salt
    }

    /// The record that takes `config`, and `planned` as the provider's plan for it, for applied.
    pub fn assumed(rules: &Rules<'_>, [config, planned, prior]: [&Value; 3], salt: &Salt) -> Self {
        let schema = &rules.schema;
        // The stored state has the defaults of the last apply, and the plan has today's.
        let is_known = !planned.is_null()
            && computed_maps(schema, config).all(|name| !planned.field(name).is_unknown());
        let configured = with_default_keys(schema, config, if is_known { planned } else { prior });
        Self::of(rules, salt, prior, |path, digester| Entry {
            applied: with_spellings(
                digester.of(schema, &configured),
                (schema, digester),
                [config, planned, prior],
            ),
            planned: is_derived(schema, path, config, planned)
                .then(|| digester.of(schema, &planned.without_unknowns()))
                .flatten(),
            ..Entry::new()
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
    /// state was written without it, `stored` stands in on this `basis`. If it `may_claim` what
    /// never landed, it does so only where it agrees with `prior`.
    pub(super) fn refreshed(
        old: Option<&Self>,
        rules: &Rules<'_>,
        [stored, prior]: [&Value; 2],
        basis: Basis,
        may_claim: impl Fn() -> bool,
        salt: &Salt,
    ) -> Self {
        let schema = &rules.schema;
        let record = Self::of(rules, old.map_or(salt, Self::salt), prior, |path, digester| {
            let tree = |state| digester.of_stored(schema, state);
            let bypassed = |entry: &Entry| {
                entry.bypassed(digester, [tree(stored).as_ref(), tree(prior).as_ref()])
            };
            let standing_in = || match tree(stored) {
                Some(_) if may_claim() => bypassed(&Entry::missing()),
                stored => Entry::standing_in(stored, basis),
            };
            let Some((old, entry)) = old.and_then(|it| Some((it, it.paths.get(&path.name())?)))
            else {
                return standing_in();
            };
            let its = &old.digester(path);
            let mut entry = match entry.seal {
                None => entry.completed(schema, path, its, stored),
                Some(_) if old.vouches(entry, rules, digester, stored) => entry.clone(),
                Some(_) if entry.basis == Basis::Applied && basis == Basis::Inferred => {
                    bypassed(entry)
                }
                Some(_) => standing_in(),
            };
            if !entry.attempts.is_empty() {
                let live = its.of_stored(schema, prior);
                entry.settle(its, Evidence::ReadAfterFailure, live.as_ref());
            }
            Entry { claimed: false, ..entry }
        });
        // Another policy's entries stay. Their seals will tell if they have fallen behind.
        record.only_for(OwnedPath::recorded(rules), old)
    }

    /// Whether `entry` is whole, and `state` is the one that trueplan last returned with it.
    /// Another version of the provider gives that state another shape, so its seal can tell nothing.
    fn vouches(
        &self,
        entry: &Entry,
        rules: &Rules<'_>,
        digester: &Digester<'_>,
        state: &Value,
    ) -> bool {
        let holds = |seal: &Token| *seal == entry.seal_for(&rules.schema, digester, state);
        entry.seal.as_ref().is_none_or(holds)
            || self.schema.as_ref().is_some_and(|then| then != rules.fingerprint())
    }

    /// What `history` can vouch for about `prior`, with an entry for every path. It is for asking
    /// and not for storing.
    pub(super) fn trusted(
        history: &History,
        rules: &Rules<'_>,
        [written, prior]: [&Value; 2],
        salt: &Salt,
    ) -> Self {
        let schema = &rules.schema;
        let schema_now = Some(rules.fingerprint().clone());
        let blank = Self { salt: salt.clone(), schema: schema_now, ..Self::default() };
        let old = history.record().unwrap_or(&blank);
        let entry = |path: OwnedPath<'_>| {
            let (name, digester) = (path.name(), old.digester(&path));
            let mut entry = match old.paths.get(&name) {
                Some(entry) if old.vouches(entry, rules, &digester, prior) => entry.clone(),
                _ if digester.of_state(schema, prior).is_none() => Entry::new(),
                _ => Entry::missing(),
            };
            if !entry.tried.is_empty() {
                entry.doubt_tried(&digester, digester.of_stored(schema, prior).as_ref());
            }
            entry.claimed |= !entry.attempts.is_empty();
            entry.settle(&digester, Evidence::None, None);
            let names = LazyCell::new(|| {
                [written, prior].map(|it| digester.with_all_names().of(schema, it))
            });
            let trees = [&mut entry.applied, &mut entry.planned].into_iter().flatten();
            for tree in trees.filter(|it| !old.is_of_earlier_release() && it.has_names()) {
                tree.follow(names.each_ref().map(Option::as_ref));
            }
            (name, entry)
        };
        let paths = OwnedPath::recorded(rules).map(entry).collect();
        Self { salt: old.salt.clone(), schema: old.schema.clone(), paths }
    }

    /// This [trusted](Self::trusted) record after an apply that succeeded.
    pub(super) fn delivered(&self, rules: &Rules<'_>, delivery: &Delivery<'_>) -> Self {
        Self::of(rules, &self.salt, delivery.actual, |path, digester| {
            delivery.entry(path, digester, &self.entry(path))
        })
    }

    /// This [trusted](Self::trusted) record after an apply that failed. Its state may claim what
    /// never landed, so only `live`, the object as it has been read since, proves anything.
    pub(super) fn failed(
        &self,
        rules: &Rules<'_>,
        delivery: &Delivery<'_>,
        live: Option<&Value>,
    ) -> Self {
        let schema = &rules.schema;
        Self::of(rules, &self.salt, delivery.actual, |path, current| {
            let (mut entry, digester) = (self.entry(path), &self.digester(path));
            if entry.planned.is_some()
                && entry.planned != delivery.entry(path, current, &entry).planned
            {
                entry.planned = None;
            }
            entry.attempt(
                delivery.written_tree(digester),
                digester.of_stored(schema, delivery.prior),
            );
            // Of values that belong together, those that were not edited may not have landed.
            if path.rule.is_together() {
                entry.settle(digester, Evidence::None, None);
            } else if let Some(live) = live {
                let live = digester.of_stored(schema, live);
                entry.settle(digester, Evidence::ReadAfterFailure, live.as_ref());
            }
            entry
        })
    }

    /// This record, for as long as the update that is to store it at `paths` may be declined or never reached.
    pub(super) fn unconfirmed(mut self, paths: &[String]) -> Self {
        for name in paths {
            self.paths.entry(name.clone()).and_modify(|entry| entry.unconfirmed = true);
        }
        self
    }

    pub(super) fn is_unconfirmed(&self, path: &OwnedPath<'_>) -> bool {
        self.paths.get(&path.name()).is_some_and(|entry| entry.unconfirmed)
    }

    /// Whether storing `newer` would tell more about what was applied.
    ///
    /// A provider's plan often repeats the live value, so a change of that alone does not count.
    pub(super) fn is_behind(&self, newer: &Self, path: &OwnedPath<'_>) -> bool {
        let (old, new) = (self.entry(path), newer.entry(path));
        (old.basis, &old.applied, &old.tried, &old.bounds)
            != (new.basis, &new.applied, &new.tried, &new.bounds)
            || old.unconfirmed
            || (old.planned.is_none() && new.planned.is_some())
    }

    /// Whether this record is still as version 2 or 1 left it, with no refresh since. That is so in
    /// the apply of a plan that an earlier release has saved, which must come out as that plan did.
    pub(super) fn is_of_earlier_release(&self) -> bool {
        self.schema.is_none()
    }

    /// Whether the two differ at most in the state that they go with.
    pub fn has_ledger_of(&self, other: &Self) -> bool {
        let ledger = |(name, entry): (&String, &Entry)| {
            (name.clone(), Entry { seal: None, ..entry.clone() })
        };
        self.salt == other.salt && self.paths.iter().map(ledger).eq(other.paths.iter().map(ledger))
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
        let mut digester = Digester::new(&self.salt, path);
        digester.is_exact = self.paths.get(&path.name()).is_none_or(|it| it.is_exact);
        digester
    }

    pub(super) fn past(&self, path: &OwnedPath<'_>) -> Past<'_> {
        self.paths.get(&path.name()).map_or(Past::nothing(Basis::Missing), Entry::past)
    }

    fn entry(&self, path: &OwnedPath<'_>) -> Entry {
        self.paths.get(&path.name()).cloned().unwrap_or_else(Entry::new)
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
            if entry == Entry::new() && digester.of_stored(&rules.schema, state).is_none() {
                return None;
            }
            let seal = Some(entry.seal_for(&rules.schema, &digester, state));
            Some((path.name(), Entry { seal, ..entry }))
        };
        let paths = OwnedPath::recorded(rules).filter_map(sealed).collect();
        Self { salt: salt.clone(), schema: Some(rules.fingerprint().clone()), paths }
    }
}

#[cfg(test)]
impl Record {
    /// This record as format version 2 would have held it, as far as its trees allow.
    pub fn as_version_2(&self) -> Self {
        let older = |entry: &Entry| {
            let mut trees = [&entry.applied, &entry.planned].into_iter().flatten();
            let is_exact = trees.any(|tree| serde_json::to_string(tree).unwrap().contains("[]"));
            Entry { is_exact, ..entry.clone() }
        };
        let paths = self.paths.iter().filter(|(name, _)| !name.starts_with("text of "));
        let paths = paths.map(|(name, entry)| (name.clone(), older(entry))).collect();
        Self { salt: self.salt.clone(), schema: None, paths }
    }
}
