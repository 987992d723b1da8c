//! Whether the plan that stores the records would store anything else.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Deserialize)]
struct Shown {
    #[serde(default)]
    resource_drift: Vec<Resource>,
    #[serde(default)]
    resource_changes: Vec<Resource>,
    #[serde(default)]
    output_changes: BTreeMap<String, Change>,
}

#[derive(Deserialize)]
struct Resource {
    address: String,
    previous_address: Option<String>,
    change: Change,
}

#[derive(Deserialize)]
struct Change {
    actions: Vec<String>,
    importing: Option<serde::de::IgnoredAny>,
}

/// Fails unless applying the plan that `show -json` has `shown` would change the records alone.
pub fn check(shown: impl Read) -> Result<()> {
    let Shown { resource_drift, resource_changes, output_changes } =
        serde_json::from_reader(shown).ok().context("`show -json` printed no plan")?;
    let acts = |change: &Change| change.actions != ["no-op"] || change.importing.is_some();
    let resources = resource_drift.iter().chain(&resource_changes);
    let resources =
        resources.filter(|resource| acts(&resource.change) || resource.previous_address.is_some());
    let outputs = output_changes
        .iter()
        .filter(|(_, change)| acts(change))
        .map(|(name, _)| format!("output.{name}"));
    let changed: Vec<String> =
        resources.map(|resource| resource.address.clone()).chain(outputs).collect();
    ensure!(
        changed.is_empty(),
        "storing the records would also change {} in the state, so nothing was recorded. Store that first with \
         `trueplan run -- terraform apply -refresh-only`, then adopt again",
        changed.join(", ")
    );
    Ok(())
}
