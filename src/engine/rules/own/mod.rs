//! `own`: something else sets this value.

pub mod clamp;
pub mod conceal;
pub mod ignore_changes;
pub mod keep;
pub mod on_replace;
pub mod through_ignore_changes;
pub mod together;
