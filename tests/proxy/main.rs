//! The proxy's promises, whatever the policy says: it is transparent, it logs, and it fails safely.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod client;
mod faults;
mod rewrite_log;
mod transparency;
mod wire;

/// A policy for tests that need some rewrite.
fn capacity() -> String {
    support::rule("own capacity", "attributes = [size]; reason = \"It autoscales.\"")
}

/// A lab in which [`capacity`] has something to keep: `test_thing.a` has grown from 2 to 7.
fn scaled(lab: support::Lab) -> support::Lab {
    lab.policy(&capacity()).thing("a", "size = 2").proxied().apply();
    lab.drift("a", support::json!({ "size": 7 }));
    lab
}
