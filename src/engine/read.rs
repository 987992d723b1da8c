//! The record of an object that has been refreshed.

use crate::engine::record::{Basis, History, Record, Salt};
use crate::engine::selection::Rules;
use crate::value::Value;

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
    match history {
        History::Unreadable => History::Unreadable,
        _ => Record::refreshed(history.record(), rules, [stored, prior], basis, salt).into(),
    }
}
