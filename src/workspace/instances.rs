//! The objects of a state with their addresses, read as a stream. No value is kept.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::{BufReader, Read};

use anyhow::{Result, bail};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::state::check_format;
use crate::os::files::short_digest;
use crate::value::Text;

#[derive(Default)]
pub struct Contents {
    /// The managed objects.
    pub instances: Vec<Instance>,
    /// Of data sources too.
    pub types: BTreeSet<Text>,
}

/// One stored object, current or deposed.
pub struct Instance {
    pub address: Text,
    pub type_name: Text,
    pub digests: Digests,
    /// It is current, and the next plan replaces it.
    pub is_tainted: bool,
    /// The top-level attributes that hold a sensitive value.
    pub marked: Vec<Text>,
}

/// What an object is known by, from the JSON of its attributes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digests {
    /// Of all of it but the layout.
    pub whole: String,
    pub id: Option<String>,
}

impl Digests {
    pub fn of(json: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Attributes {
            id: String,
        }
        let (mut dense, mut quoted, mut escaped) = (json.to_vec(), false, false);
        dense.retain(|&byte| {
            quoted ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            quoted || !byte.is_ascii_whitespace()
        });
        let id = serde_json::from_slice(&dense).ok().map(|Attributes { id }| id);
        let id = id.filter(|id| !id.is_empty()).map(|id| short_digest(id.as_bytes()));
        Self { whole: short_digest(&dense), id }
    }
}

#[derive(Deserialize)]
struct File {
    version: u64,
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    mode: String,
    module: Option<String>,
    #[serde(rename = "type")]
    type_name: Text,
    name: String,
    #[serde(default)]
    instances: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    index_key: Option<Json>,
    status: Option<String>,
    deposed: Option<String>,
    #[serde(default, deserialize_with = "digests")]
    attributes: Digests,
    /// Paths, of which each step has its name or key as `value`.
    #[serde(default)]
    sensitive_attributes: Json,
}

fn digests<'de, D: Deserializer<'de>>(attributes: D) -> Result<Digests, D::Error> {
    Ok(Digests::of(Box::<RawValue>::deserialize(attributes)?.get().as_bytes()))
}

/// `state` is blank where there is none yet. No error quotes it.
pub fn read(state: impl Read) -> Result<Contents> {
    let mut files = serde_json::Deserializer::from_reader(BufReader::new(state)).into_iter();
    let File { version, resources } = match files.next() {
        None => return Ok(Contents::default()),
        Some(Ok(file)) => file,
        Some(Err(_)) => bail!("the state is damaged or encrypted"),
    };
    check_format(version)?;
    let types = resources.iter().map(|resource| resource.type_name.clone()).collect();
    let managed = resources.into_iter().filter(|resource| resource.mode == "managed");
    Ok(Contents { instances: managed.flat_map(Resource::into_instances).collect(), types })
}

impl Resource {
    fn into_instances(self) -> impl Iterator<Item = Instance> {
        let Self { module, type_name, name, instances, .. } = self;
        let module = module.map(|module| module + ".").unwrap_or_default();
        instances.into_iter().map(
            move |Entry { index_key, status, deposed, attributes, sensitive_attributes }| {
                let key = match index_key {
                    Some(Json::String(key)) => format!("[\"{}\"]", escaped(&key)),
                    Some(index) => format!("[{index}]"),
                    None => String::new(),
                };
                let address = format!("{module}{type_name}.{name}{key}").into();
                let is_tainted = status.as_deref() == Some("tainted") && deposed.is_none();
                let paths = sensitive_attributes.as_array().into_iter().flatten();
                let marked = paths
                    .filter_map(|path| Some(path.pointer("/0/value")?.as_str()?.into()))
                    .collect();
                Instance {
                    address,
                    type_name: type_name.clone(),
                    digests: attributes,
                    is_tainted,
                    marked,
                }
            },
        )
    }
}

/// A key as the CLIs spell it in an address.
pub fn escaped(key: &str) -> String {
    let mut text = String::new();
    for letter in key.replace("${", "$${").replace("%{", "%%{").chars() {
        match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => text.extend(letter.escape_default()),
            _ if letter.is_control() || (letter.is_whitespace() && letter != ' ') => {
                _ = write!(text, "\\u{:04x}", u32::from(letter));
            }
            _ => text.push(letter),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_managed_object_has_its_address() {
        let text = r#"{"version": 4, "resources": [
            {"mode": "data", "type": "d", "name": "d", "instances": [{"attributes": {}}]},
            {"mode": "managed", "type": "t", "name": "a", "instances": [{"attributes_flat": {}}]},
            {"mode": "managed", "module": "module.m[0]", "type": "t", "name": "b", "instances": [
                {"index_key": "é \"${\n\u0001"}, {"index_key": 3, "deposed": "x"}]}]}"#;
        let Contents { instances: found, types } = read(text.as_bytes()).unwrap();
        assert_eq!(Vec::from_iter(types).join(" "), "d t");
        assert_eq!(
            Vec::from_iter(found.iter().map(|instance| &*instance.address)),
            ["t.a", r#"module.m[0].t.b["é \"$${\n\u0001"]"#, "module.m[0].t.b[3]"]
        );
        assert!(read(&b" \n"[..]).unwrap().instances.is_empty());
        for bad in [r#"{"version": 3}"#, r#"{"encrypted_data": "hush"}"#, r#"{"version": "hush""#] {
            assert!(!format!("{:#}", read(bad.as_bytes()).err().unwrap()).contains("hush"));
        }
    }

    #[test]
    fn only_the_layout_does_not_count() {
        let of = |json: &str| Digests::of(json.as_bytes());
        assert_eq!(of(r#"{"id":"\\","a":["\" b"]}"#), of(r#"{ "id": "\\", "a": [ "\" b" ] }"#));
        let (spaced, dense) = (of(r#"{"id":"1","a":"\" b"}"#), of(r#"{"id":"1","a":"\"b"}"#));
        assert!(spaced.whole != dense.whole && spaced.id == dense.id && dense.id.is_some());
    }
}
