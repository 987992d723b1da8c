//! The real provider: starting it, calling it, and making sure that it ends.

use std::cell::Cell;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{TcpStream, UnixStream};
use tokio::process::{Child, Command};

use super::batched::Batched;
use super::grpc::{Body, Call, LocalExecutor, Reply, WINDOW};
use super::handshake::{self, Handshake};
use super::socket::{self, Connection};
use super::stderr::{Stderr, quiet_sdk};
use super::tls::{HOST, Identity};
use super::{Method, Protocol};

/// Terraform waits a minute for a handshake, and must still get ours with the error in it.
const START_PATIENCE: Duration = Duration::from_secs(55);
/// As long as Terraform gives a provider to exit.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);
const MAX_HANDSHAKE_BYTES: u64 = 64 << 10;

pub struct Provider {
    pub protocol: Protocol,
    sender: SendRequest<Body>,
    process: Cell<Option<(Child, Stderr)>>,
}

impl Provider {
    /// Starts `executable` and connects to it. Its socket is then removed, so nothing else can.
    ///
    /// Call it on the main thread: on Linux the provider dies with the thread that started it.
    pub async fn start(
        executable: &Path,
        protocols: &[Protocol],
        sockets_in: Option<&Path>,
    ) -> Result<Self> {
        let (identity, sockets) = (Identity::new()?, socket::folder(sockets_in)?);
        let (errors, errors_end) = std::io::pipe()?;
        let versions: Vec<&str> = protocols.iter().map(|protocol| protocol.number()).collect();
        let mut command = Command::new(executable);
        (command.env(handshake::COOKIE.0, handshake::COOKIE.1))
            .env(handshake::VERSIONS, versions.join(","))
            .env(handshake::CLIENT_CERTIFICATE, identity.certificate.pem())
            .env("PLUGIN_UNIX_SOCKET_DIR", sockets.path())
            .envs(quiet_sdk())
            .env_remove("PLUGIN_UNIX_SOCKET_GROUP")
            .env_remove("PLUGIN_MULTIPLEX_GRPC")
            .stdout(Stdio::piped())
            .stderr(errors_end)
            .kill_on_drop(true);
        die_with_parent(&mut command);
        let failed = || format!("cannot start the provider {}", executable.display());
        let mut child = command.spawn().with_context(failed)?;
        drop(command);
        let stderr = Stderr::new(errors, handshake::is_launched_as_plugin())?;

        let connected =
            tokio::time::timeout(START_PATIENCE, connect(&mut child, &identity, protocols)).await;
        match connected
            .unwrap_or_else(|_| Err(anyhow!("it did not answer within {START_PATIENCE:?}")))
        {
            Ok((protocol, sender)) => {
                Ok(Self { protocol, sender, process: Cell::new(Some((child, stderr))) })
            }
            Err(error) => {
                let status = end(child, Duration::from_millis(100)).await;
                // It has been sent nothing yet, so what it printed cannot hold a configured secret.
                let printed = Some(stderr.finish().await).filter(|printed| !printed.is_empty());
                let printed =
                    printed.map(|printed| format!(" It printed:\n\n{printed}")).unwrap_or_default();
                bail!(
                    "{}: {error:#} ({status}). Check that it is built for this machine and runs without trueplan.{printed}",
                    failed()
                )
            }
        }
    }

    /// Fails if the connection does.
    pub async fn send(&self, call: Call) -> Result<Reply> {
        let request = http::Request::from_parts(*call.head, call.body);
        let (head, incoming) = self.sender.clone().send_request(request).await?.into_parts();
        let body = if call.method.is_unary() {
            Body::gather(incoming).await?
        } else {
            Body::Streaming(incoming)
        };
        Ok(Reply(http::Response::from_parts(head, body)))
    }

    /// Whether the connection has ended, which means that the provider has.
    pub fn is_gone(&self) -> bool {
        self.sender.is_closed()
    }

    /// Asks the provider to exit and kills it if it does not. Returns once its output has been passed on.
    pub async fn stop(&self) {
        let Some((child, stderr)) = self.process.take() else { return };
        let ask = async {
            // It drops the connection instead of answering.
            if let Ok(call) = Call::new(Method::Shutdown, self.protocol, Bytes::new()) {
                _ = self.send(call).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            _ = end(child, EXIT_PATIENCE) => {}
            () = ask => {}
        }
        stderr.finish().await;
    }
}

/// Waits for `child` to exit, kills it after `patience`, and says how it ended.
async fn end(mut child: Child, patience: Duration) -> String {
    if let Ok(Ok(status)) = tokio::time::timeout(patience, child.wait()).await {
        return status.to_string();
    }
    _ = child.kill().await;
    "it was stopped".into()
}

async fn connect(
    child: &mut Child,
    identity: &Identity,
    protocols: &[Protocol],
) -> Result<(Protocol, SendRequest<Body>)> {
    let mut output = BufReader::new(child.stdout.take().context("it has no standard output")?);
    let mut line = Vec::new();
    if (&mut output).take(MAX_HANDSHAKE_BYTES).read_until(b'\n', &mut line).await? == 0 {
        bail!("it ended before its handshake");
    }
    tokio::task::spawn_local(
        async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await },
    );
    let Handshake { protocol, is_tcp, address, certificate } =
        Handshake::parse(&String::from_utf8_lossy(&line))?;
    if !protocols.contains(&protocol) {
        bail!("it speaks protocol {}, which was not offered", protocol.number());
    }

    let mut connection: Box<dyn Connection> = if is_tcp {
        let stream = TcpStream::connect(&address).await?;
        stream.set_nodelay(true)?;
        Box::new(stream)
    } else {
        let stream = UnixStream::connect(&address).await?;
        // An older go-plugin puts its socket in the temporary folder instead of ours.
        _ = std::fs::remove_file(&address);
        Box::new(stream)
    };
    match certificate {
        Some(certificate) => {
            connection = Box::new(
                identity.connector(certificate)?.connect(HOST.try_into()?, connection).await?,
            )
        }
        None if handshake::is_launched_as_plugin()
            && handshake::parent_certificate()?.is_none() => {}
        None => bail!("it offers no TLS"),
    }
    let mut builder = Builder::new(LocalExecutor);
    builder
        .initial_stream_window_size(WINDOW)
        .initial_connection_window_size(WINDOW)
        .max_header_list_size(WINDOW);
    let (sender, driver) = builder.handshake(TokioIo::new(Batched::new(connection))).await?;
    tokio::task::spawn_local(driver);
    Ok((protocol, sender))
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only the child can ask for a signal at its parent's death")]
fn die_with_parent(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// Elsewhere an orphaned provider ends when it next writes to its standard error.
#[cfg(not(target_os = "linux"))]
fn die_with_parent(_: &mut Command) {}
