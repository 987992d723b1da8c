//! The go-plugin server: the handshake, the socket, and the services around the provider's own.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs, panic, process};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use http::{HeaderMap, Request, Response};
use http_body::Frame;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_rustls::TlsAcceptor;

use crate::rpc::Provider;
use crate::transport::{PREFIX, Pinned, Stream, framed, identity, stream};

pub async fn serve(provider: Provider) {
    // As in Go, a panic ends the whole process.
    panic::set_hook(Box::new(|panic| {
        eprintln!("panic: {panic}");
        process::exit(2);
    }));
    let _interrupts_are_ignored = signal(SignalKind::interrupt()).unwrap();
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let protocol = provider.protocol.to_string();
    assert!(variable("TF_PLUGIN_MAGIC_COOKIE").starts_with("d602bf8f"));
    assert!(variable("PLUGIN_PROTOCOL_VERSIONS").split(',').any(|offered| offered == protocol));

    let parent = CertificateDer::from_pem_slice(variable("PLUGIN_CLIENT_CERT").as_bytes()).unwrap();
    let (certificate, key) = identity();
    let mut tls = rustls::ServerConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(Pinned::new(parent))
        .with_single_cert(vec![certificate.der().clone()], key)
        .unwrap();
    tls.alpn_protocols = vec![b"h2".into()];
    let (tls, provider) = (TlsAcceptor::from(Arc::new(tls)), Arc::new(provider));

    let listener = UnixListener::bind(socket()).unwrap();
    let certificate = BASE64_STANDARD_NO_PAD.encode(certificate.der());
    println!("1|{protocol}|unix|{}|grpc|{certificate}", socket().display());
    loop {
        let accepting = tls.accept(listener.accept().await.unwrap().0);
        let provider = provider.clone();
        tokio::spawn(async move {
            let Ok(connection) = accepting.await else { return };
            let service = service_fn(|request| respond(provider.clone(), request));
            let server = http2::Builder::new(TokioExecutor::new());
            _ = server.serve_connection(TokioIo::new(connection), service).await;
        });
    }
}

fn socket() -> PathBuf {
    let folder = env::var_os("PLUGIN_UNIX_SOCKET_DIR").map_or_else(env::temp_dir, PathBuf::from);
    folder.join(format!("plugin{}", process::id()))
}

async fn respond(
    provider: Arc<Provider>,
    request: Request<Incoming>,
) -> Result<Response<Stream>, Infallible> {
    let (head, mut body) = request.into_parts();
    let (sender, stream) = stream();
    let mut response = Response::builder().header("content-type", "application/grpc");
    let service = format!("/tfplugin{}.Provider/", provider.protocol);
    let status = |code: u16| {
        Frame::trailers(HeaderMap::from_iter([("grpc-status".parse().unwrap(), code.into())]))
    };
    match head.uri.path() {
        "/plugin.GRPCController/Shutdown" => {
            _ = fs::remove_file(socket());
            process::exit(0);
        }
        "/plugin.GRPCBroker/StartStream" | "/plugin.GRPCStdio/StreamStdio" => {
            tokio::spawn(async move { (sender.closed().await, body) });
        }
        // A call from a later protocol: it echoes a header and each message as it arrives, and
        // ends with a status that nothing else here gives.
        path if path.ends_with("/Echo") => {
            response = response.header("x-echo", &head.headers["x-echo"]);
            tokio::spawn(async move {
                while let Some(Ok(frame)) = body.frame().await {
                    _ = sender.send(frame);
                }
                _ = sender.send(status(11));
            });
        }
        path => {
            let Ok(request) = body.collect().await else { return Ok(Response::new(stream)) };
            let answer = match path.strip_prefix(&service) {
                Some(method) => provider.call(method, &request.to_bytes()[PREFIX..]).await,
                None => None,
            };
            let (ok, unimplemented) = (0, 12);
            let code = if answer.is_some() { ok } else { unimplemented };
            let frames = answer.map(|message| framed(&message)).into_iter().chain([status(code)]);
            frames.for_each(|frame| _ = sender.send(frame));
        }
    }
    Ok(response.body(stream).unwrap())
}
