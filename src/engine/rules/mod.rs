//! The kinds of rule, one file or folder each. An argument that has steps of its own has a file
//! named after it. `plan/mod.rs` puts the steps in order.

pub mod deny;
pub mod deny_plan;
pub mod equivalent;
pub mod fill;
pub mod own;
pub mod recompute;
pub mod reveal;
