//! Mutual TLS as go-plugin does it: each side makes a certificate and trusts only the other's.
//!
//! Go's is a self-signed P-521 authority, which path validation refuses as a leaf. So it is pinned.

use std::sync::Arc;

use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, Error, ServerConfig,
    SignatureScheme,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

pub const HOST: &str = "localhost";

/// A key that never leaves this process, and its certificate.
pub struct Identity {
    pub certificate: rcgen::Certificate,
    key: KeyPair,
}

impl Identity {
    pub fn new() -> Result<Self> {
        let mut params = CertificateParams::new([HOST.into()])?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature, KeyUsagePurpose::KeyCertSign];
        params.extended_key_usages =
            vec![ExtendedKeyUsagePurpose::ClientAuth, ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate()?;
        Ok(Self { certificate: params.self_signed(&key)?, key })
    }

    fn credentials(&self) -> (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
        (
            vec![self.certificate.der().clone()],
            PrivateKeyDer::Pkcs8(self.key.serialize_der().into()),
        )
    }

    /// Accepts only the holder of `client`.
    pub fn acceptor(&self, client: CertificateDer<'static>) -> Result<TlsAcceptor> {
        let (pin, (chain, key)) = (Pin::new(client), self.credentials());
        let builder = ServerConfig::builder_with_provider(pin.crypto.clone())
            .with_safe_default_protocol_versions()?;
        let mut config = builder.with_client_cert_verifier(pin).with_single_cert(chain, key)?;
        config.alpn_protocols = vec![b"h2".into()];
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config).into())
    }

    /// Connects only to the holder of `server`.
    pub fn connector(&self, server: CertificateDer<'static>) -> Result<TlsConnector> {
        let (pin, (chain, key)) = (Pin::new(server), self.credentials());
        let builder = ClientConfig::builder_with_provider(pin.crypto.clone())
            .with_safe_default_protocol_versions()?;
        let mut config = builder
            .dangerous()
            .with_custom_certificate_verifier(pin)
            .with_client_auth_cert(chain, key)?;
        config.alpn_protocols = vec![b"h2".into()];
        Ok(Arc::new(config).into())
    }
}

#[derive(Debug)]
struct Pin {
    certificate: CertificateDer<'static>,
    crypto: Arc<CryptoProvider>,
}

impl Pin {
    fn new(certificate: CertificateDer<'static>) -> Arc<Self> {
        Arc::new(Self { certificate, crypto: aws_lc_rs::default_provider().into() })
    }

    fn check(&self, presented: &CertificateDer<'_>) -> Result<(), Error> {
        if **presented == *self.certificate {
            Ok(())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }
}

/// The proof that the peer holds the certificate's key, which both of rustls's traits ask for alike.
macro_rules! verify_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            verify_tls12_signature(
                message,
                certificate,
                signed,
                &self.crypto.signature_verification_algorithms,
            )
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            verify_tls13_signature(
                message,
                certificate,
                signed,
                &self.crypto.signature_verification_algorithms,
            )
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.crypto.signature_verification_algorithms.supported_schemes()
        }
    };
}

impl ClientCertVerifier for Pin {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.check(presented).map(|()| ClientCertVerified::assertion())
    }

    verify_signatures!();
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.check(presented).map(|()| ServerCertVerified::assertion())
    }

    verify_signatures!();
}
