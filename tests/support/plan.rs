//! A saved plan, reduced to what tests assert on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use serde_json::Value;

use super::Outcome;

pub struct Plan {
    /// The managed resources that change, by address. `plan["a.b"]` reads it.
    pub changes: BTreeMap<String, Change>,
    /// All of `show -json`.
    pub json: Value,
    /// What `plan` itself printed.
    pub output: Outcome,
}

/// Paths are dotted, as in `rule.0.port`, and sorted.
#[derive(Debug)]
pub struct Change {
    /// `create`, `update`, `replace`, `delete` or `forget`.
    pub action: String,
    /// The leaves whose known value differs.
    pub changed: Vec<String>,
    /// What is "known after apply".
    pub unknown: Vec<String>,
    pub before: Value,
    pub after: Value,
}

impl Plan {
    pub(super) fn new(output: Outcome, json: Value) -> Self {
        let changes = (json["resource_changes"].as_array().into_iter().flatten())
            .filter(|entry| entry["mode"] == "managed" && entry["change"]["actions"][0] != "no-op")
            .map(|entry| (entry["address"].as_str().unwrap().into(), Change::new(&entry["change"])))
            .collect();
        Self { changes, json, output }
    }

    /// One line a change, sorted by address: `create a.b`, `replace a.b`, `delete a.b`, or for an
    /// update its changed and then its unknown paths, `update a.b: size tags.team etag?`.
    pub fn summary(&self) -> Vec<String> {
        let line = |(address, change): (&String, &Change)| {
            if change.action != "update" {
                return format!("{} {address}", change.action);
            }
            let changed = change.changed.iter().map(|path| format!(" {path}"));
            let unknown = change.unknown.iter().map(|path| format!(" {path}?"));
            format!("update {address}:{}", changed.chain(unknown).collect::<String>())
        };
        self.changes.iter().map(line).collect()
    }

    /// Asserts on [`Plan::summary`].
    #[track_caller]
    pub fn assert(self, summary: &[&str]) -> Self {
        assert_eq!(self.summary(), summary, "from {}", self.output);
        self
    }

    /// Asserts on [`Plan::summary`] without its unknown paths.
    #[track_caller]
    pub fn assert_known(self, summary: &[&str]) -> Self {
        let known = |line: &String| {
            line.split(' ').filter(|word| !word.ends_with('?')).collect::<Vec<_>>().join(" ")
        };
        let found: Vec<_> = self.summary().iter().map(known).collect();
        assert_eq!(found, summary, "from {}", self.output);
        self
    }

    #[track_caller]
    pub fn assert_empty(self) -> Self {
        self.assert(&[])
    }
}

impl Index<&str> for Plan {
    type Output = Change;

    #[track_caller]
    fn index(&self, address: &str) -> &Change {
        let Some(change) = self.changes.get(address) else {
            panic!("no change to {address} from {}", self.output)
        };
        change
    }
}

impl Change {
    pub fn is_unknown(&self, path: &str) -> bool {
        self.unknown.iter().any(|unknown| unknown == path)
    }

    fn new(change: &Value) -> Self {
        let action = match change["actions"].as_array().unwrap().as_slice() {
            [only] => only.as_str().unwrap(),
            _ => "replace",
        };
        let [before, after, flags] = ["before", "after", "after_unknown"].map(|key| {
            let mut found = BTreeMap::new();
            leaves(&change[key], "", &mut found);
            found
        });
        let unknown: Vec<_> =
            flags.into_iter().filter(|(_, flag)| **flag == true).map(|(path, _)| path).collect();
        let within = |path: &str, outer: &str| {
            path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let changed = (paths.into_iter())
            .filter(|path| before.get(*path) != after.get(*path))
            .filter(|path| !unknown.iter().any(|outer| within(path, outer)))
            .cloned()
            .collect();
        let (before, after) = (change["before"].clone(), change["after"].clone());
        Self { action: action.into(), changed, unknown, before, after }
    }
}

fn leaves<'a>(value: &'a Value, path: &str, found: &mut BTreeMap<String, &'a Value>) {
    let step = |key: &str| if path.is_empty() { key.into() } else { format!("{path}.{key}") };
    match value {
        Value::Null => {}
        Value::Object(map) => map.iter().for_each(|(key, item)| leaves(item, &step(key), found)),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                leaves(item, &step(&index.to_string()), found);
            }
        }
        _ => _ = found.insert(path.into(), value),
    }
}
