//! The record that a plan leads to, once it is applied or found to be empty.

use std::collections::BTreeSet;

use crate::engine::pending::Pending;
use crate::engine::record::{Delivery, OwnedPath, Record};
use crate::engine::rules::own::clamp::Bounds;
use crate::engine::selection::Rules;
use crate::value::{NULL, Value};

/// The values of one apply. For an empty plan, the last four are the same.
pub struct Execution<'a> {
    pub written: &'a Value,
    pub asked: &'a Value,
    pub prior: &'a Value,
    /// `prior` with what its owners have changed since the plan.
    pub found: &'a Value,
    pub planned: &'a Value,
    pub actual: &'a Value,
}

pub enum Ending<'a> {
    Succeeded,
    /// With the object as it has been read since, if it could be.
    Failed(Option<&'a Value>),
}

/// What becomes of the trusted `record` when the plan that left `pending` is carried out.
pub fn next_record(
    rules: &Rules<'_>,
    record: &Record,
    pending: &Pending,
    execution: &Execution<'_>,
    ending: Ending<'_>,
) -> Record {
    let Execution { written, asked, prior, found, planned, actual } = *execution;
    // Where `ignore_changes` acted is not always known. It may then have acted anywhere.
    let ignored = pending.ignored.clone().unwrap_or_else(|| vec![Vec::new()]);
    let ignored = ignored.into_iter().filter(|_| !prior.is_null());
    let bounds = OwnedPath::recorded(rules).filter_map(|path| {
        Some((path.name(), Bounds::after(rules, path.rule, written, actual)?.text()))
    });
    let withheld = BTreeSet::from_iter(pending.overridden.iter().cloned().chain(ignored));
    let delivery = Delivery {
        bounds: &Vec::from_iter(bounds),
        schema: &rules.schema,
        written,
        asked,
        derived: pending.derived.as_ref().map_or(&NULL, |derived| &derived.0),
        // The places that are withheld are those of the plan.
        prior: if withheld.is_empty() { found } else { prior },
        planned,
        actual,
        withheld: &withheld,
    };
    match ending {
        Ending::Succeeded => record.delivered(rules, &delivery),
        Ending::Failed(live) => record.failed(rules, &delivery, live),
    }
}
