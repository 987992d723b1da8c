//! `equivalent`: two spellings, one value.

pub mod keep;
pub mod results;
pub mod send;
