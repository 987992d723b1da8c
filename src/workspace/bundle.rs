//! Signed policy bundles, and the organisation's list of those that it trusts.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use minisign::{PublicKey, SignatureBox};
use serde::{Deserialize, Serialize};

use super::loose_hcl::{self, Item, Term};
use crate::os::files;
use crate::policy::{Layer, Source, UsedBy};

/// The file in an organisation folder that names bundles and their keys.
pub const TRUST_FILE: &str = "trusted-bundles.hcl";

/// Format 1 has no shared folders. A bundle without one is still written in it, for runners that lag.
const FORMAT: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
struct Bundle {
    trueplan_bundle: u32,
    version: String,
    files: Vec<Member>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Member {
    name: String,
    text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    used_by: Option<UsedBy>,
}

/// The bytes of a bundle. They depend only on `version` and the files' base names and texts.
pub fn pack(version: &str, sources: &[Source]) -> Result<Vec<u8>> {
    version_numbers(version)?;
    let base = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
    let member = |Source { name, text, used_by, .. }: &Source| Member {
        name: used_by
            .iter()
            .map(|by| format!("{}/", base(by.label.trim_end_matches('/'))))
            .chain([base(name)])
            .collect(),
        text: text.clone(),
        used_by: used_by
            .as_ref()
            .map(|by| UsedBy { file: base(&by.file), label: by.label.clone() }),
    };
    let mut files: Vec<_> = sources.iter().map(member).collect();
    files.sort();
    let format = if files.iter().any(|file| file.used_by.is_some()) { FORMAT } else { 1 };
    let bundle = Bundle { trueplan_bundle: format, version: version.into(), files };
    Ok((serde_json::to_string_pretty(&bundle)? + "\n").into())
}

pub fn is_bundle(file: &Path) -> bool {
    files::read(file).is_ok_and(|bytes| unpack(&bytes, file).is_ok())
}

/// Where minisign puts the signature of `file`.
pub fn signature_path(file: &Path) -> PathBuf {
    file.with_added_extension("minisig")
}

/// The files of every bundle that the trust file in `folder` names, if there is such a file.
/// A relative path is looked for in `folder` and then in each folder of `checkout`.
pub(super) fn trusted(folder: &Path, checkout: &[&Path]) -> Result<Vec<Source>> {
    let path = folder.join(TRUST_FILE);
    if !files::exists(&path)? {
        return Ok(Vec::new());
    }
    let text = files::read_text(&path)?;
    let roots = [&[folder], checkout].concat();
    let mut sources = Vec::new();
    for item in &loose_hcl::parse(&text, &path)?.items {
        let place = loose_hcl::place(&text, &path, item.span.start);
        let trust = Trust::read(item).with_context(|| place.clone())?;
        let opened = trust.open(&roots);
        sources.extend(
            opened.with_context(|| format!("cannot use the bundle that {place} requires"))?,
        );
    }
    Ok(sources)
}

/// A `bundle` block.
struct Trust {
    path: PathBuf,
    keys: Vec<PublicKey>,
    min_version: Option<String>,
}

impl Trust {
    fn read(item: &Item) -> Result<Self> {
        let ("bundle", Term::Object(body)) = (item.key.as_str(), &item.value) else {
            bail!("this file holds only `bundle {{ path = …, keys = […] }}` blocks");
        };
        for Item { key, .. } in &body.items {
            if !["path", "keys", "min_version"].contains(&key.as_str()) {
                bail!("a bundle takes `path`, `keys` and `min_version`, not `{key}`");
            }
            if body.all(key).count() > 1 {
                bail!("`{key}` is set twice");
            }
        }
        let key = |node: &Term| PublicKey::from_base64(node.text()?.trim().lines().last()?).ok();
        let keys = body.get("keys").map_or(&[][..], Term::elements).iter().map(key);
        let keys = keys.collect::<Option<Vec<_>>>().filter(|keys| !keys.is_empty());
        let min_version = match body.get("min_version") {
            None => None,
            Some(Term::Text(version) | Term::Word(version)) => Some(version.clone()),
            Some(_) => bail!("`min_version` must be a version such as \"7\""),
        };
        Ok(Self {
            path: body.get("path").and_then(Term::text).context("a bundle needs a `path`")?.into(),
            keys: keys.context(
                "`keys` must list minisign public keys: the line of a .pub file that starts with RW",
            )?,
            min_version,
        })
    }

    fn open(&self, roots: &[&Path]) -> Result<Vec<Source>> {
        let mut places: Vec<_> = roots.iter().map(|root| root.join(&self.path)).collect();
        places.dedup();
        let Some(path) = places.iter().find(|path| path.is_file()) else {
            let places: Vec<_> = places.iter().map(|path| path.display().to_string()).collect();
            bail!("it is missing. Put it and its signature at {}", places.join(" or "));
        };
        let bytes = files::read(path)?;
        self.verify(path, &bytes)?;
        let Bundle { version, files, .. } = unpack(&bytes, path)?;
        if let Some(least) = &self.min_version
            && version_numbers(&version)? < version_numbers(least)?
        {
            bail!("{} is version {version}. Fetch version {least} or later", path.display());
        }
        let inside = |name: &str| format!("{}@{version}/{name}", path.display());
        let source = |Member { name, text, used_by }| Source {
            used_by: used_by.map(|by| UsedBy { file: inside(&by.file), ..by }),
            ..Source::new(inside(&name), text, Layer::Organisation)
        };
        Ok(files.into_iter().map(source).collect())
    }

    fn verify(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let (name, signed) = (path.display(), signature_path(path));
        if !files::exists(&signed)? {
            bail!("{name} is not signed: {} is missing. Fetch both again", signed.display());
        }
        let damaged =
            || anyhow!("{} is not a minisign signature. Fetch it again", signed.display());
        let signature =
            SignatureBox::from_string(&files::read_text(&signed)?).map_err(|_| damaged())?;
        let Some(key) = self.keys.iter().find(|key| key.keynum() == signature.keynum()) else {
            bail!("{name} is signed with a key that is not among the trusted `keys`");
        };
        let (quiet, print, allow_legacy) = (true, false, true);
        minisign::verify(key, &signature, Cursor::new(bytes), quiet, print, allow_legacy).map_err(
            |_| anyhow!("{name} or its signature was altered after signing. Fetch both again"),
        )
    }
}

fn unpack(bytes: &[u8], path: &Path) -> Result<Bundle> {
    #[derive(Deserialize)]
    struct Header {
        trueplan_bundle: u32,
    }
    let foreign = || format!("{} was not made by `trueplan bundle`", path.display());
    let format = serde_json::from_slice::<Header>(bytes).with_context(foreign)?.trueplan_bundle;
    if !(1..=FORMAT).contains(&format) {
        bail!("{} has format {format}, which needs a later trueplan", path.display());
    }
    serde_json::from_slice(bytes).with_context(foreign)
}

/// `2026.3.1` as numbers that compare as versions do.
fn version_numbers(version: &str) -> Result<Vec<u64>> {
    let parts = version.strip_prefix('v').unwrap_or(version).split('.');
    let mut numbers: Vec<u64> = (parts.map(str::parse).collect::<Result<_, _>>().ok())
        .with_context(|| format!("{version:?} is not a version such as 7 or 2026.3.1"))?;
    while numbers.pop_if(|last| *last == 0).is_some() {}
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        let numbers = |version| version_numbers(version).unwrap();
        assert!(numbers("1.10") > numbers("v1.9.9"));
        assert_eq!(numbers("2"), numbers("2.0"));
        assert!(version_numbers("latest").is_err());
    }

    #[test]
    fn a_later_format_is_named() {
        let error = unpack(br#"{"trueplan_bundle": 3}"#, Path::new("b")).unwrap_err();
        assert_eq!(error.to_string(), "b has format 3, which needs a later trueplan");
    }
}
