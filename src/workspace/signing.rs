//! Signing a bundle with a minisign key.

use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minisign::{PublicKey, SecretKey};

use crate::os::{environment, files};

const PASSWORD: &str = "TRUEPLAN_KEY_PASSWORD";

/// The signature of the bundle `bytes` by the secret key in the file `key`, and its public key.
pub fn sign(key: &Path, bytes: &[u8], version: &str) -> Result<(String, PublicKey)> {
    let secret = secret_key(key)?;
    let public = PublicKey::from_secret_key(&secret)?;
    let comment = format!("trueplan bundle version {version}");
    let signature = minisign::sign(Some(&public), &secret, bytes, Some(&comment), None)
        .with_context(|| format!("the key {} is damaged", key.display()))?;
    Ok((signature.into_string(), public))
}

fn secret_key(path: &Path) -> Result<SecretKey> {
    let text = files::read_text(path)?;
    let encoded = text.trim().lines().last().unwrap_or_default().trim();
    // Loading the key file whole would refuse what `minisign -G -W` makes, which has no checksum.
    let key = STANDARD.decode(encoded).ok().and_then(|bytes| SecretKey::from_bytes(&bytes).ok());
    let key = key.with_context(|| {
        format!("{} is not a minisign secret key. `minisign -G` makes one", path.display())
    })?;
    if !key.is_encrypted() {
        return Ok(key);
    }
    SecretKey::from_box(format!("\n{encoded}").into(), environment::exact(PASSWORD)).with_context(
        || {
            format!(
                "cannot unlock {}. Type its password at a terminal, or set {PASSWORD}",
                path.display()
            )
        },
    )
}
