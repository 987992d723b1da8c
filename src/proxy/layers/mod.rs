//! The layers of the proxy. `proxy/mod.rs` stacks them.

pub mod advice;
pub mod cache;
pub mod errors;
pub mod forward;
pub mod locate;
pub mod plan_deletes;
pub mod policy;
pub mod prune;
pub mod trace;
