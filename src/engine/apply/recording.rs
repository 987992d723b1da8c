//! The record that a plan leads to, once it is applied or found to be empty.

use crate::engine::pending::Pending;
use crate::engine::proposal::Pairing;
use crate::engine::record::{Delivery, OwnedPath, Record};
use crate::engine::rules::own::clamp::Bounds;
use crate::engine::selection::Rules;
use crate::engine::walk::changes::Changes;
use crate::engine::walk::site::Site;
use crate::value::{NULL, Value};

/// The values of one apply. For an empty plan, the last three are the same.
pub struct Execution<'a> {
    pub written: &'a Value,
    pub prior: &'a Value,
    pub planned: &'a Value,
    pub actual: &'a Value,
    pub failed: bool,
}

/// What becomes of the trusted `record` when the plan that left `pending` takes this `execution`.
pub fn next_record(
    rules: &Rules<'_>,
    record: &Record,
    pending: &Pending,
    execution: &Execution<'_>,
) -> Record {
    let Execution { written, prior, planned, actual, failed } = *execution;
    let pairing = Pairing::of(rules.owners().map(|(rule, _)| rule));
    let attempted =
        Changes::of(&Site::root(&rules.schema, &NULL, prior, planned), &pairing.walk(), false);
    // Where `ignore_changes` acted is not always known. It may then have acted anywhere.
    let ignored = pending.ignored.clone().unwrap_or_else(|| vec![Vec::new()]);
    let bounds = OwnedPath::recorded(rules).filter_map(|path| {
        Some((path.name(), Bounds::after(rules, path.rule, written, actual)?.text()))
    });
    let delivery = Delivery {
        bounds: &Vec::from_iter(bounds),
        schema: &rules.schema,
        written,
        derived: pending.derived.as_ref().map_or(&NULL, |derived| &derived.0),
        prior,
        actual,
        attempted: &attempted,
        kept: &pending.kept,
        handed: &pending.handed,
        withheld: &pending.overridden.iter().cloned().chain(ignored).collect(),
    };
    if failed { record.failed(rules, &delivery) } else { record.delivered(rules, &delivery) }
}
