//! A policy in force is in force: no ordinary mistake or set-up gets round it in silence.

#[path = "../support/mod.rs"]
mod support;

mod containers;
mod inner_clis;
mod old_clis;
mod options;
mod required;
mod saved_plans;
mod unread;

use support::*;

const KEPT: &str = "It must stay.";

/// A rule that denies this action on this type.
fn deny(resource: &str, action: &str) -> String {
    rule_on(resource, "deny keep", &format!("when = action == {action:?}; message = {KEPT:?}"))
}

/// `test_thing.a`, whose size something else has changed, and a rule that keeps that size.
fn drifted(cli: Cli) -> Lab {
    let lab = Lab::new(cli, &[TEST]);
    lab.thing("a", "size = 1").direct().apply();
    lab.drift("a", json!({ "size": 5 })).policy(&capacity());
    lab
}
