//! Only the user's own command writes the state, and trueplan's reading of it does no harm.

#[path = "../support/mod.rs"]
mod support;

mod remote;
mod variables;

use support::*;

/// A rule that cannot act unless the state has been read.
fn at_address() -> String {
    rule("own capacity", "address = \"test_thing.a\"; attributes = [size]")
}
