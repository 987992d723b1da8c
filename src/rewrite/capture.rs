//! What `trueplan test --record` keeps of a real plan.

use serde::{Deserialize, Serialize};

use super::Observation;

#[derive(Serialize, Deserialize)]
pub struct Capture {}

/// `None` if there is nothing worth a test. The result holds no secret.
pub fn capture(_observation: &Observation<'_>, _reports: &[super::Report<'_>]) -> Option<Capture> {
    None
}
