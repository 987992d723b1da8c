//! A state file, as far as it takes to change some of its objects' private bytes and keep every other byte.

use std::io::{self, Write};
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

#[derive(Default)]
pub struct State {
    text: Vec<u8>,
    /// Its place and value. `None` without a lineage, for which the CLI compares no serials.
    serial: Option<(Range<usize>, u64)>,
    /// Those that have private bytes. Deposed objects are left out.
    pub objects: Vec<Object>,
}

pub struct Object {
    pub private: Bytes,
    place: Range<usize>,
}

/// How the next state's text differs: places in order, each with its new text.
#[derive(Debug)]
pub struct Successor(Vec<(Range<usize>, String)>);

#[derive(Deserialize)]
struct File<'a> {
    version: u64,
    #[serde(borrow)]
    serial: &'a RawValue,
    lineage: String,
    #[serde(default)]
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

impl State {
    /// `text` is blank where there is no state yet. No error quotes it, since it holds secrets.
    pub fn parse(text: Vec<u8>) -> Result<Self> {
        if text.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        let file: File = serde_json::from_slice(&text).ok().context("the state cannot be read")?;
        check_format(file.version)?;
        let place = |raw: &RawValue| {
            let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
            start..start + raw.get().len()
        };
        let serial = file.serial.get().parse().ok().filter(|_| !file.lineage.is_empty());
        let serial = serial.map(|serial| (place(file.serial), serial));
        let instances = file.resources.iter().flat_map(|resource| &resource.instances);
        let objects =
            instances.filter(|instance| instance.deposed.is_none()).filter_map(|instance| {
                let raw = instance.private?;
                let encoded: String = serde_json::from_str(raw.get()).ok()?;
                Some(Object {
                    private: BASE64_STANDARD.decode(encoded).ok()?.into(),
                    place: place(raw),
                })
            });
        Ok(Self { serial, objects: objects.collect(), text })
    }

    /// The next state, in which these of its objects have other private bytes.
    pub fn successor(&self, changes: &[(&Object, Bytes)]) -> Result<Successor> {
        let (place, serial) = self.serial.as_ref().context("the state has no lineage or serial")?;
        let serial = serial.checked_add(1).context("the state's serial is at its limit")?;
        let mut edits = vec![(place.clone(), serial.to_string())];
        edits.extend(changes.iter().map(|(object, private)| {
            (object.place.clone(), format!("\"{}\"", BASE64_STANDARD.encode(private)))
        }));
        edits.sort_by_key(|(place, _)| place.start);
        ensure!(
            edits.is_sorted_by(|(a, _), (b, _)| a.end <= b.start),
            "an object was changed twice"
        );
        Ok(Successor(edits))
    }

    /// Writes a successor of this state without holding a second copy.
    pub fn write(self, Successor(edits): Successor, mut out: impl Write) -> io::Result<()> {
        let (part, mut done) = (|range| self.text.get(range).ok_or(io::ErrorKind::InvalidInput), 0);
        for (place, new) in edits {
            out.write_all(part(done..place.start)?)?;
            out.write_all(new.as_bytes())?;
            done = place.end;
        }
        out.write_all(part(done..self.text.len())?)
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
    fn only_the_named_private_bytes_and_the_serial_change() {
        let state = State::parse(TEXT.into()).unwrap();
        let privates: Vec<_> = state.objects.iter().map(|object| &object.private).collect();
        assert_eq!(privates, ["old", "kept"]);
        let change = (&state.objects[0], "newer".into());
        assert!(state.successor(&[change.clone(), change.clone()]).is_err());
        let (successor, mut next) = (state.successor(&[change]).unwrap(), Vec::new());
        state.write(successor, &mut next).unwrap();
        let expected = TEXT.replace(r#""b2xk", "later""#, r#""bmV3ZXI=", "later""#);
        assert_eq!(String::from_utf8(next).unwrap(), expected.replace(": 9,", ": 10,"));
    }

    #[test]
    fn a_state_that_is_not_understood_is_refused_without_being_quoted() {
        for (old, new) in [(": 4,", ": 5,"), (r#""l""#, r#""""#), (": 4,", r#": "hush","#)] {
            let state = State::parse(TEXT.replace(old, new).into());
            let error = state.and_then(|state| state.successor(&[])).unwrap_err();
            assert!(!format!("{error:#}").contains("hush"));
        }
    }
}
