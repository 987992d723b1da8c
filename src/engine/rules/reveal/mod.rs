//! `reveal`: the provider misses this change.

pub mod always;
pub mod missed;
pub mod on_removal;
mod wanted;

pub use wanted::{Wanted, hide, restore, wanted};

use crate::engine::plan::Acting;
use crate::engine::truth::Truth;
use crate::policy::{Kind, Reveal, Rule};

const REPLACED: &str = "The object is replaced to make the change.";

fn reveals<'p>(acting: &Acting<'p>) -> impl Iterator<Item = (&'p Rule, &'p Reveal, Truth)> {
    acting.iter().filter_map(|(rule, acts)| match &rule.kind {
        Kind::Reveal(reveal) => Some((*rule, reveal, *acts)),
        _ => None,
    })
}
