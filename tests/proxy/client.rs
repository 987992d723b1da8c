//! A go-plugin client, for sending the proxy what no CLI does.

#[allow(dead_code, reason = "the test provider uses the rest")]
#[path = "../provider/messages.rs"]
pub mod messages;
#[path = "../provider/transport.rs"]
pub mod transport;

use std::error::Error;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use bytes::Bytes;
use http::{Request, Response};
use http_body::Frame;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::http2::{self, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::UnixStream;
use tokio::sync::mpsc::UnboundedSender;
use tokio_rustls::TlsConnector;

use self::transport::{PREFIX, Pinned, Stream, framed, identity, stream};
use crate::support::{Execute, Lab, Running, TRUEPLAN, wait_until};

pub type Identity = (rcgen::Certificate, PrivateKeyDer<'static>);
type Failure = Box<dyn Error>;

/// A plugin process, started as a CLI starts one.
pub struct Plugin {
    pub protocol: String,
    socket: PathBuf,
    pub parent: Identity,
    certificate: CertificateDer<'static>,
    _process: Running,
}

impl Plugin {
    /// Starts trueplan in place of the test provider.
    pub fn launch(lab: &Lab) -> Self {
        let program = lab.init().root.join("terraform-provider-test");
        symlink(TRUEPLAN, &program).unwrap();
        Self::start(lab, &program)
    }

    /// Starts any provider binary.
    pub fn start(lab: &Lab, program: &Path) -> Self {
        let parent = identity();
        let cookie = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
        let mut process = (lab.command(program).env("TF_PLUGIN_MAGIC_COOKIE", cookie))
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
            .env("PLUGIN_CLIENT_CERT", parent.0.pem())
            .start();
        let line = wait_until("the handshake is written", || {
            assert!(!process.has_ended(), "{}", process.output());
            let output = process.output();
            let mut lines = output.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
            // A real provider logs in JSON before its handshake.
            lines.find(|line| !line.starts_with('{')).map(str::to_owned)
        });
        let ["1", protocol, "unix", socket, "grpc", certificate] =
            line.split('|').collect::<Vec<_>>()[..]
        else {
            panic!("not a handshake: {line}")
        };
        let certificate = BASE64_STANDARD_NO_PAD.decode(certificate).unwrap().into();
        Self {
            protocol: protocol.into(),
            socket: socket.into(),
            parent,
            certificate,
            _process: process,
        }
    }

    pub async fn connect(&self, identity: Option<&Identity>) -> Result<Connection, Failure> {
        let tls = rustls::ClientConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Pinned::new(self.certificate.clone()));
        let mut tls = match identity {
            Some((certificate, key)) => {
                tls.with_client_auth_cert(vec![certificate.der().clone()], key.clone_key())?
            }
            None => tls.with_no_client_auth(),
        };
        tls.alpn_protocols = vec![b"h2".into()];
        let socket = UnixStream::connect(&self.socket).await?;
        let socket =
            TlsConnector::from(Arc::new(tls)).connect("localhost".try_into()?, socket).await?;
        let (sender, driver) = http2::handshake(TokioExecutor::new(), TokioIo::new(socket)).await?;
        tokio::spawn(driver);
        Ok(Connection { sender, service: format!("/tfplugin{}.Provider", self.protocol) })
    }
}

pub struct Connection {
    sender: SendRequest<Stream>,
    service: String,
}

impl Connection {
    /// Starts a call. A `method` without a leading slash belongs to the provider's service.
    pub fn open(
        &mut self,
        method: &str,
    ) -> (
        UnboundedSender<Frame<Bytes>>,
        impl Future<Output = hyper::Result<Response<Incoming>>> + use<>,
    ) {
        let path = if method.starts_with('/') {
            method.into()
        } else {
            format!("{}/{method}", self.service)
        };
        let (input, body) = stream();
        let request = Request::post(format!("https://localhost{path}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("x-echo", "header");
        (input, self.sender.send_request(request.body(body).unwrap()))
    }

    /// Makes a unary call, and returns its status and its message.
    pub async fn try_call(
        &mut self,
        method: &str,
        request: &[u8],
    ) -> Result<(String, Bytes), Failure> {
        let (input, response) = self.open(method);
        _ = input.send(framed(request));
        drop(input);
        let (head, body) = response.await?.into_parts();
        let body = body.collect().await?;
        let status = body.trailers().unwrap_or(&head.headers)["grpc-status"].to_str()?.to_owned();
        let bytes = body.to_bytes();
        Ok((status, bytes.slice(PREFIX.min(bytes.len())..)))
    }

    pub async fn call<M: Message + Default>(&mut self, method: &str, request: impl Message) -> M {
        let (status, response) = self.try_call(method, &request.encode_to_vec()).await.unwrap();
        assert_eq!(status, "0", "from {method}");
        M::decode(response).unwrap()
    }
}
