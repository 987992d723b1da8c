//! The ways in which a rewrite could lose an edit, undo an owner, pass a guard or show a secret.
//! Each test has both halves: the noise goes, and the real change stays.

#[path = "../support/mod.rs"]
mod support;

mod depth;
mod edits;
mod empty_plans;
mod guards;
mod histories;
mod ignored;
mod modules;
mod owners;
mod reactions;
mod releases;
mod replacements;
mod secrets;
mod sensitive;
