//! A digest of each block that can act on some objects, by which to tell what has changed since.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Layer, Mode, Origin, Policy, Protection, Rule};

const WAIVE: &str = "waive";

/// By the block's name, as a message gives it.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprints(BTreeMap<String, String>);

impl Fingerprints {
    /// Of the enforced rules and the protections that are picked, and of the blocks that name those rules and hold `today`.
    pub fn of(
        policy: &Policy,
        today: Date,
        picks_rule: impl Fn(&Rule) -> bool,
        picks_protection: impl Fn(&Protection) -> bool,
    ) -> Self {
        let rules = Vec::from_iter(
            policy.rules.iter().filter(|rule| rule.mode == Mode::Enforce && picks_rule(rule)),
        );
        let protections = policy.protections.iter().filter(|it| picks_protection(it));
        let waivers = policy
            .waivers
            .iter()
            .filter(|it| it.expires >= today && rules.iter().any(|rule| it.lifts(rule)));
        let adopts = policy
            .adopts
            .iter()
            .filter(|it| it.expires >= today && rules.iter().any(|rule| it.is_for(rule)));
        let all = (rules.iter().map(|it| (it.kind.name(), &it.origin)))
            .chain(protections.map(|it| ("protect", &it.origin)))
            .chain(waivers.map(|it| (WAIVE, &it.origin)))
            .chain(adopts.map(|it| ("adopt", &it.origin)));
        Self(all.map(|(kind, origin)| (name(kind, origin), origin.digest.clone())).collect())
    }

    /// A clause on each block that is not as it was `then`. A new waiver cannot void what passed without it.
    pub fn changes_since(&self, Self(then): &Self) -> Vec<String> {
        let changed = self.0.iter().filter_map(|(name, digest)| match then.get(name) {
            None if name.starts_with(WAIVE) => None,
            None => Some(format!("{name} is new")),
            Some(old) => (old != digest).then(|| format!("{name} has changed")),
        });
        let gone = then.keys().filter(|name| !self.0.contains_key(*name));
        changed.chain(gone.map(|name| format!("{name} is no longer in force"))).collect()
    }
}

fn name(kind: &str, Origin { label, layer, pack, .. }: &Origin) -> String {
    let pack = pack.as_ref().map(|pack| format!(" from \"{pack}\"")).unwrap_or_default();
    let layer = if *layer == Layer::Organisation { " of the organisation" } else { "" };
    format!("{kind} \"{label}\"{pack}{layer}")
}
