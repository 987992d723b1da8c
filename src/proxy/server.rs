//! Serving the parent: the handshake, its connection, and the ways in which a launch ends.

use std::cell::Cell;
use std::convert::Infallible;
use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use hyper::body::Incoming;
use hyper::server::conn::http2::Builder;
use hyper_util::rt::TokioIo;
use rustix::process::{Pid, getppid};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::Notify;
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;

use super::layers::forward::Forward;
use super::stack::Stack;
use crate::launch::channel::{Channel, Closing};
use crate::plugin::batched::Batched;
use crate::plugin::grpc::{Body, Call, Code, LocalExecutor, Reply, WINDOW};
use crate::plugin::handshake::{self, Handshake};
use crate::plugin::socket::{self, Connection};
use crate::plugin::tls::Identity;
use crate::plugin::{Method, Protocol};
use crate::report::trace::Tracing;

/// How often to look whether the parent is still there, and whether it has said Shutdown.
const WATCH: Duration = Duration::from_millis(500);

pub struct Service {
    pub stack: Stack,
    pub protocol: Protocol,
    pub provider: Option<Rc<Forward>>,
    pub sockets_in: Option<PathBuf>,
    pub channel: Option<Channel>,
}

/// SIGHUP gets no handler, so that under `nohup` the proxy and the provider go on ignoring it.
pub struct Signals {
    parent: Option<Pid>,
    /// Held but never awaited. Ctrl-C reaches the whole process group, and Terraform answers it with Stop.
    _interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    pub fn new() -> Result<Self> {
        Ok(Self {
            parent: getppid(),
            _interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }
}

struct Server {
    service: Service,
    acceptor: Option<TlsAcceptor>,
    parent: Option<Pid>,
    tracing: Cell<Option<Tracing>>,
    shut_down: Cell<bool>,
    disconnected: Notify,
}

/// Prints the handshake and serves until the parent says Shutdown or is gone.
pub async fn run(service: Service, mut signals: Signals, tracing: Tracing) -> Result<()> {
    let folder = socket::folder(service.sockets_in.as_deref())?;
    let path = folder.path().join("proxy");
    let listener = UnixListener::bind(&path)
        .with_context(|| format!("cannot listen at {}", path.display()))?;
    let identity = Identity::new()?;
    let acceptor =
        handshake::parent_certificate()?.map(|parent| identity.acceptor(parent)).transpose()?;
    let certificate = acceptor.as_ref().map(|_| identity.certificate.der().clone());
    let line = Handshake {
        protocol: service.protocol,
        is_tcp: false,
        address: path.display().to_string(),
        certificate,
    };
    writeln!(std::io::stdout(), "{line}")?;

    let (tracing, shut_down) = (Cell::new(Some(tracing)), Cell::new(false));
    let server = Rc::new(Server {
        service,
        acceptor,
        parent: signals.parent,
        tracing,
        shut_down,
        disconnected: Notify::new(),
    });
    loop {
        tokio::select! {
            Ok((stream, _)) = listener.accept() => drop(tokio::task::spawn_local(server.clone().serve(stream))),
            () = server.disconnected.notified() => {}
            () = tokio::time::sleep(WATCH) => {}
            _ = signals.terminate.recv() => break,
        }
        if server.shut_down.get() || getppid() != server.parent {
            break;
        }
    }
    server.finish().await;
    Ok(())
}

impl Server {
    async fn serve(self: Rc<Self>, stream: UnixStream) -> Result<()> {
        let connection: Box<dyn Connection> = match &self.acceptor {
            Some(acceptor) => Box::new(acceptor.accept(stream).await?),
            None => {
                let parent = self.parent.map(|parent| parent.as_raw_nonzero().get());
                ensure!(
                    stream.peer_cred()?.pid() == parent,
                    "without TLS, only the parent may connect"
                );
                Box::new(stream)
            }
        };
        let mut builder = Builder::new(LocalExecutor);
        (builder.initial_stream_window_size(WINDOW).initial_connection_window_size(WINDOW))
            .max_header_list_size(WINDOW)
            .max_concurrent_streams(None)
            .max_pending_accept_reset_streams(usize::MAX)
            .auto_date_header(false);
        let answer = hyper::service::service_fn(|request| self.clone().answer(request));
        let served = builder.serve_connection(TokioIo::new(Batched::new(connection)), answer).await;
        self.disconnected.notify_one();
        Ok(served?)
    }

    async fn answer(
        self: Rc<Self>,
        request: http::Request<Incoming>,
    ) -> Result<http::Response<Body>, Infallible> {
        let reply = match Call::receive(request).await {
            // Terraform waits for this reply without limit, but kills the process soon after it.
            Ok(call) if call.method == Method::Shutdown => {
                if let Some(channel) = &self.service.channel {
                    _ = channel.ask_now(Closing { proxy: std::process::id() });
                }
                self.finish().await;
                self.shut_down.set(true);
                Ok(Reply::new(Bytes::new()))
            }
            Ok(call) => self.service.stack.clone().oneshot(call).await,
            Err(error) => Err(error),
        };
        Ok(reply
            .unwrap_or_else(|error| Reply::error(Code::Unknown, &format!("trueplan: {error:#}")))
            .0)
    }

    async fn finish(&self) {
        if let Some(provider) = &self.service.provider {
            provider.stop().await;
        }
        if let Some(tracing) = self.tracing.take() {
            tracing.finish();
        }
    }
}
