//! Walking config, prior and planned side by side.

pub mod branch;
pub mod changes;
pub mod comparison;
pub mod diff;
pub mod documents;
pub mod pairing;
pub mod site;
