//! The policy language, promise by promise, with real CLIs and the test provider.

#[path = "../support/mod.rs"]
mod support;

mod conditions;
mod deny;
mod elements;
mod equivalent;
mod every_rule;
mod fill;
mod own;
mod paths;
mod recompute;
mod reveal;
mod secrets;
