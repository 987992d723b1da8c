//! go-plugin's handshake: the variables that a parent sets, and the line that its plugin prints.

use std::fmt;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::Protocol;
use crate::os::environment;

/// By this a provider knows that Terraform, and not a person, started it.
pub const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");
pub const VERSIONS: &str = "PLUGIN_PROTOCOL_VERSIONS";
pub const CLIENT_CERTIFICATE: &str = "PLUGIN_CLIENT_CERT";

pub fn is_launched_as_plugin() -> bool {
    environment::text(COOKIE.0).is_some_and(|cookie| cookie == COOKIE.1)
}

/// The protocols that the parent speaks and trueplan knows, oldest first; both if it names neither.
pub fn offered() -> Vec<Protocol> {
    let named = environment::text(VERSIONS).unwrap_or_default();
    let named: Vec<_> = named.split(',').filter_map(Protocol::parse).collect();
    [Protocol::V5, Protocol::V6]
        .into_iter()
        .filter(|protocol| named.is_empty() || named.contains(protocol))
        .collect()
}

/// The parent's certificate; `None` if it has turned TLS off.
pub fn parent_certificate() -> Result<Option<CertificateDer<'static>>> {
    let pem = environment::get(CLIENT_CERTIFICATE);
    let certificate =
        pem.map(|pem| CertificateDer::from_pem_slice(pem.as_encoded_bytes())).transpose();
    certificate.with_context(|| format!("{CLIENT_CERTIFICATE} is not a certificate"))
}

/// Where and how a plugin listens.
pub struct Handshake {
    pub protocol: Protocol,
    pub is_tcp: bool,
    pub address: String,
    pub certificate: Option<CertificateDer<'static>>,
}

impl Handshake {
    pub fn parse(line: &str) -> Result<Self> {
        let parts: Vec<&str> = line.trim().split('|').collect();
        let ["1", version, network @ ("unix" | "tcp"), address, "grpc", rest @ ..] =
            parts.as_slice()
        else {
            bail!(
                "it printed {:?} instead of a handshake",
                line.trim().chars().take(200).collect::<String>()
            );
        };
        let certificate =
            rest.first().map(|text| text.trim_end_matches('=')).filter(|text| !text.is_empty());
        let certificate = certificate.map(|text| BASE64_STANDARD_NO_PAD.decode(text)).transpose();
        Ok(Self {
            protocol: Protocol::parse(version).with_context(|| {
                format!("it speaks protocol {version}, and trueplan only 5 and 6")
            })?,
            is_tcp: *network == "tcp",
            address: (*address).into(),
            certificate: certificate
                .context("its certificate is not base64")?
                .map(CertificateDer::from),
        })
    }
}

impl fmt::Display for Handshake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let certificate = self
            .certificate
            .as_ref()
            .map(|der| BASE64_STANDARD_NO_PAD.encode(der))
            .unwrap_or_default();
        let network = if self.is_tcp { "tcp" } else { "unix" };
        write!(f, "1|{}|{network}|{}|grpc|{certificate}", self.protocol.number(), self.address)
    }
}
