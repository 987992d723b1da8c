//! An OTLP receiver on loopback, for gRPC and HTTP, with or without mutual TLS.

use std::convert::Infallible;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full, combinators::BoxBody};
use hyper::body::Incoming;
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use prost::Message;
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio_rustls::TlsAcceptor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Grpc,
    Http,
}

#[derive(Default)]
struct Received {
    batches: Vec<ResourceSpans>,
    headers: Vec<HeaderMap>,
}

type Shared = Arc<Mutex<Received>>;

pub struct Receiver {
    /// For gRPC, then for HTTP.
    ports: [u16; 2],
    /// The client's TLS variables; none without TLS.
    tls_env: Vec<(&'static str, String)>,
    received: Shared,
    _running: oneshot::Sender<()>,
}

impl Receiver {
    pub fn start() -> Self {
        Self::listen(None, Vec::new())
    }

    /// Demands a client certificate, which it writes into `folder` along with its own.
    pub fn start_with_tls(folder: &Path) -> Self {
        let make = |name: &str| rcgen::generate_simple_self_signed([name.into()]).unwrap();
        let (server, client) = (make("127.0.0.1"), make("client"));
        let files = [
            ("OTEL_EXPORTER_OTLP_CERTIFICATE", server.cert.pem()),
            ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", client.cert.pem()),
            ("OTEL_EXPORTER_OTLP_CLIENT_KEY", client.signing_key.serialize_pem()),
        ];
        let env = files.map(|(name, pem)| {
            let path = folder.join(name);
            fs::write(&path, pem).unwrap();
            (name, path.display().to_string())
        });
        let mut clients = RootCertStore::empty();
        clients.add(client.cert.der().clone()).unwrap();
        let key = PrivateKeyDer::Pkcs8(server.signing_key.serialize_der().into());
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let verifier = WebPkiClientVerifier::builder_with_provider(clients.into(), crypto.clone());
        let mut config = ServerConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier.build().unwrap())
            .with_single_cert(vec![server.cert.der().clone()], key)
            .unwrap();
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Self::listen(Some(Arc::new(config).into()), env.into())
    }

    fn listen(tls: Option<TlsAcceptor>, tls_env: Vec<(&'static str, String)>) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let received = Shared::default();
        let ports = [Protocol::Grpc, Protocol::Http].map(|protocol| {
            let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
            let port = listener.local_addr().unwrap().port();
            runtime.spawn(accept(listener, tls.clone(), protocol, received.clone()));
            port
        });
        let (running, stopped) = oneshot::channel();
        std::thread::spawn(move || runtime.block_on(stopped));
        Self { ports, tls_env, received, _running: running }
    }

    /// The variables that send trueplan's spans here.
    pub fn env(&self, protocol: Protocol) -> Vec<(&'static str, String)> {
        let (name, port) = match protocol {
            Protocol::Grpc => ("grpc", self.ports[0]),
            Protocol::Http => ("http/protobuf", self.ports[1]),
        };
        let scheme = if self.tls_env.is_empty() { "http" } else { "https" };
        let mut env = self.tls_env.clone();
        env.push(("OTEL_EXPORTER_OTLP_PROTOCOL", name.into()));
        env.push(("OTEL_EXPORTER_OTLP_ENDPOINT", format!("{scheme}://127.0.0.1:{port}")));
        env
    }

    /// What has arrived since the last call.
    pub fn take(&self) -> Vec<ResourceSpans> {
        std::mem::take(&mut self.received.lock().unwrap().batches)
    }

    /// The headers of every request so far.
    pub fn headers(&self) -> Vec<HeaderMap> {
        self.received.lock().unwrap().headers.clone()
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, protocol: Protocol, to: Shared) {
    while let Ok((stream, _)) = listener.accept().await {
        _ = stream.set_nodelay(true);
        let (tls, to) = (tls.clone(), to.clone());
        tokio::spawn(async move {
            let Some(tls) = tls else { return serve(stream, protocol, to).await };
            if let Ok(stream) = tls.accept(stream).await {
                serve(stream, protocol, to).await;
            }
        });
    }
}

async fn serve<S>(stream: S, protocol: Protocol, to: Shared)
where
    S: AsyncRead + AsyncWrite + Send + Unpin + 'static,
{
    let service = service_fn(move |request| export(request, protocol, to.clone()));
    let stream = TokioIo::new(stream);
    _ = match protocol {
        Protocol::Grpc => {
            http2::Builder::new(TokioExecutor::new()).serve_connection(stream, service).await
        }
        Protocol::Http => http1::Builder::new().serve_connection(stream, service).await,
    };
}

async fn export(
    request: Request<Incoming>,
    protocol: Protocol,
    to: Shared,
) -> hyper::Result<Response<BoxBody<Bytes, Infallible>>> {
    // gRPC puts a flag and a length before each message.
    let (path, prefix) = match protocol {
        Protocol::Grpc => ("/opentelemetry.proto.collector.trace.v1.TraceService/Export", 5),
        Protocol::Http => ("/v1/traces", 0),
    };
    let (head, body) = request.into_parts();
    assert_eq!(head.uri.path(), path);
    let body = body.collect().await?.to_bytes();
    let message = ExportTraceServiceRequest::decode(&body[prefix..]).unwrap();

    let answer = Response::builder().header("content-type", &head.headers["content-type"]);
    let status = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]);
    let trailers = (protocol == Protocol::Grpc).then_some(Ok(status));
    let empty = Full::from(vec![0; prefix]).with_trailers(std::future::ready(trailers));
    let mut received = to.lock().unwrap();
    received.batches.extend(message.resource_spans);
    received.headers.push(head.headers);
    Ok(answer.body(empty.boxed()).unwrap())
}
