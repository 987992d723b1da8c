//! The pure engine.

pub mod suggest;
