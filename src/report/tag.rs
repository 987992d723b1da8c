//! What tells one run from another, in the log, in the journal and in spans.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::os::environment;

const VARIABLE: &str = "TRUEPLAN_LABELS";
/// Every line of the log repeats them.
const MAX_BYTES: usize = 2048;

/// What `log --by` takes besides a label.
pub const FOLDER: &str = "folder";
pub const WORKSPACE: &str = "workspace";

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tag {
    pub run_id: String,
    /// That of the outermost run, if this one is inside another.
    pub outer_run_id: Option<String>,
    /// The name of Terraform's selected workspace, such as `default`.
    pub workspace: String,
    /// Relative to the repository's root, or without one to where the outermost run began.
    pub folder: String,
    pub labels: Labels,
}

impl Tag {
    /// The id of the run that the user started.
    pub fn root_id(&self) -> &str {
        self.outer_run_id.as_ref().unwrap_or(&self.run_id)
    }
}

pub fn labels_in_environment() -> Result<Labels> {
    let text = environment::get(VARIABLE).unwrap_or_default();
    parse(&text.to_string_lossy())
        .with_context(|| format!("cannot read {VARIABLE}, which is written as repo=shop,team=web"))
}

fn parse(text: &str) -> Result<Labels> {
    ensure!(text.len() <= MAX_BYTES, "it is longer than the limit of {MAX_BYTES} bytes");
    let mut labels = Labels::new();
    for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').with_context(|| format!("{pair:?} has no `=`"))?;
        let (name, value) = (name.trim(), value.trim());
        ensure!(!name.is_empty(), "{pair:?} has no name");
        ensure!(
            ![FOLDER, WORKSPACE].contains(&name),
            "trueplan sets `{name}` itself, so choose another name"
        );
        let earlier = labels.insert(name.into(), value.into());
        ensure!(earlier.is_none_or(|it| it == value), "{name:?} has two values");
    }
    Ok(labels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_read_as_people_type_them() {
        let read = parse(" repo = shop ,query=a=b,empty=,\r\n").unwrap();
        assert_eq!(
            serde_json::json!(read),
            serde_json::json!({"repo": "shop", "query": "a=b", "empty": ""})
        );
        for bad in ["shop", "=shop", "folder=a", "a=1,a=2", &"a".repeat(3000)] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
