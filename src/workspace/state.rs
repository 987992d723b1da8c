//! A state file, as far as it takes to change some of its objects' private bytes and keep every other byte.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::WorkingFolder;
use crate::os::environment;

const FORMAT: u64 = 4;

/// The name of Terraform's selected workspace, which says which of a folder's states is meant.
pub fn selected_workspace(working_folder: &WorkingFolder) -> String {
    let stored = || std::fs::read_to_string(working_folder.data_dir.join("environment")).ok();
    let named = environment::path("TF_WORKSPACE").map(|name| name.to_string_lossy().into_owned());
    let name = named.or_else(|| Some(stored()?.trim().into()));
    name.filter(|name| !name.is_empty()).unwrap_or_else(|| "default".into())
}

pub(super) fn check_format(version: u64) -> Result<()> {
    ensure!(version == FORMAT, "the state has the unknown format {version}");
    Ok(())
}

pub struct StateText {
    text: Vec<u8>,
    /// The private bytes of each current object that has any, with their place in the text.
    privates: Vec<(Bytes, Range<usize>)>,
}

#[derive(Deserialize)]
struct File<'a> {
    version: u64,
    #[serde(default, borrow)]
    resources: Vec<Resource<'a>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(borrow)]
    instances: Vec<Instance<'a>>,
}

#[derive(Deserialize)]
struct Instance<'a> {
    deposed: Option<IgnoredAny>,
    #[serde(borrow)]
    private: Option<&'a RawValue>,
}

impl StateText {
    /// No error quotes `text`, since it holds secrets.
    pub fn parse(text: Vec<u8>) -> Result<Self> {
        let file: File = serde_json::from_slice(&text).ok().context("the state cannot be read")?;
        check_format(file.version)?;
        let private = |instance: &Instance<'_>| {
            let raw = instance.private.filter(|_| instance.deposed.is_none())?.get();
            let bytes = BASE64_STANDARD.decode(serde_json::from_str::<String>(raw).ok()?).ok()?;
            let start = raw.as_ptr().addr() - text.as_ptr().addr();
            Some((bytes.into(), start..start + raw.len()))
        };
        let instances = file.resources.iter().flat_map(|resource| &resource.instances);
        Ok(Self { privates: instances.filter_map(private).collect(), text })
    }

    pub fn privates(&self) -> impl Iterator<Item = &Bytes> {
        self.privates.iter().map(|(bytes, _)| bytes)
    }

    /// The text with other private bytes, by their index in [`Self::privates`].
    pub fn with_privates(&self, changes: &HashMap<usize, Bytes>) -> Vec<u8> {
        let (mut text, mut done) = (Vec::with_capacity(self.text.len()), 0);
        for (index, (_, place)) in self.privates.iter().enumerate() {
            if let Some(new) = changes.get(&index) {
                text.extend(self.text.get(done..place.start).unwrap_or_default());
                text.extend(format!("\"{}\"", BASE64_STANDARD.encode(new)).bytes());
                done = place.end;
            }
        }
        text.extend(self.text.get(done..).unwrap_or_default());
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"{"resources": [{"instances": [
        {"deposed": "00000001", "private": "b2xk"},
        {"attributes": {"private": "b2xk", "n": 1.000000000000000000000000001e400, "s": "\u003c"},
         "private": "b2xk", "later": [1.0]},
        {"private": "a2VwdA=="}, {}
    ]}], "version": 4, "serial": 9, "lineage": "l"}"#;

    #[test]
    fn only_the_named_private_bytes_change() {
        let state = StateText::parse(TEXT.into()).unwrap();
        assert_eq!(Vec::from_iter(state.privates()), ["old", "kept"]);
        let next = state.with_privates(&[(0, "newer".into())].into());
        let expected = TEXT.replace(r#""b2xk", "later""#, r#""bmV3ZXI=", "later""#);
        assert_eq!(String::from_utf8(next).unwrap(), expected);
    }

    #[test]
    fn a_state_that_is_not_understood_is_refused_without_being_quoted() {
        for new in [": 5,", r#": "hush","#] {
            let error = StateText::parse(TEXT.replace(": 4,", new).into()).err().unwrap();
            assert!(!format!("{error:#}").contains("hush"));
        }
    }
}
