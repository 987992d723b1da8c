//! The record of an object that has been refreshed.

use std::cell::LazyCell;

use crate::engine::proposal::Pairing;
use crate::engine::record::{Basis, History, Record, Salt};
use crate::engine::selection::Rules;
use crate::engine::walk::changes::{Change, Changes};
use crate::engine::walk::site::Site;
use crate::policy::{Kind, Rule};
use crate::value::{NULL, Value, prefixes};

/// How an object has come to be read.
#[derive(Clone, Copy)]
pub enum Arrival<'a> {
    /// It is in the state, with these values.
    Stored(&'a Value),
    Imported,
}

/// The history to store with `prior`, which a read has just returned. `salt` is for a first record.
pub fn read(
    rules: &Rules<'_>,
    history: &History,
    arrival: Arrival<'_>,
    prior: &Value,
    salt: &Salt,
) -> History {
    let (stored, basis) = match arrival {
        Arrival::Stored(stored) => (stored, Basis::Inferred),
        Arrival::Imported => (prior, Basis::Imported),
    };
    let claims = LazyCell::new(|| may_claim(rules, stored, prior));
    match history {
        History::Unreadable => History::Unreadable,
        _ => Record::refreshed(history.record(), rules, [stored, prior], basis, || *claims, salt)
            .into(),
    }
}

/// Whether `stored` may be the state of a failed apply, in which the legacy SDK claims all that was
/// planned. It then has a configured value that is not live, and that no rule accounts for.
fn may_claim(rules: &Rules<'_>, stored: &Value, prior: &Value) -> bool {
    let explains = |rule: &&Rule| matches!(rule.kind, Kind::Own(_) | Kind::Equivalent(_));
    let explaining = || rules.rules.iter().copied().filter(explains);
    let root = Site::root(&rules.schema, &NULL, stored, prior);
    let is_claim = |Change { place, path, old, blurred, .. }: &Change| {
        let is_configured = prefixes(place).all(|at| !rules.schema.root().at(at).is_computed());
        let is_explained = explaining().flat_map(Rule::paths).any(|it| it.progress(path).is_live());
        !old.is_zero() && !blurred && is_configured && !is_explained
    };
    Changes::of(&root, &Pairing::of(explaining()).walk(), true).iter().any(is_claim)
}
