//! How a proxy talks to the command that started its run.
//!
//! Over a socket in a private folder, a request is one line of JSON, and so is its reply. The line
//! begins with the requests that were put off since the last one, which get no reply.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt};

use super::coordinator::{Caller, Create, Note, Signature, locked};
use super::real_cli::RealCli;
use crate::engine::Record;
use crate::plugin::socket;
use crate::report::Outlet;
use crate::report::log::Entry;
use crate::value::{Text, from_deep_json};
use crate::workspace::configuration::types::Types;
use crate::workspace::instances::Digests;

pub trait Request: Into<Message> {
    type Reply: Serialize + DeserializeOwned;

    /// The reply that `answer` gives to this request, ready to be sent.
    fn reply(self, answer: impl FnOnce(Self) -> Result<Self::Reply>) -> Result<Box<RawValue>> {
        Ok(to_raw_value(&answer(self)?)?)
    }
}

macro_rules! requests {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $ty:ty),* } -> $reply:ty;)*) => {
        /// Any request.
        #[derive(Serialize, Deserialize)]
        pub enum Message { $($name(Box<$name>)),* }
        $(
            $(#[$doc])*
            #[derive(Serialize, Deserialize)]
            pub struct $name { $(pub $field: $ty),* }

            impl Request for $name { type Reply = $reply; }

            impl From<$name> for Message {
                fn from(request: $name) -> Self { Self::$name(request.into()) }
            }
        )*
    };
}

requests! {
    /// A proxy has been launched, by `cli` if that is the one which the command started.
    Launched { cli: Option<RealCli> } -> ();
    /// The CLI is closing the proxy with this process id, and waits until that is done.
    Closing { proxy: u32 } -> ();
    /// Whole lines for a log that is one of the command's streams.
    AppendLog { lines: String } -> ();
    /// One object's rewrites. A command that does not show them itself refuses them.
    ShowRewrites { proxy: u32, entries: Vec<Entry> } -> ();
    /// Something that the command is to know once the CLI has ended.
    Observe { note: Note } -> ();
    /// The record that `adopt` has made for the object with this key.
    AdoptedRecord { key: String } -> Option<Record>;

    /// The CLI has locked the state and is launching providers, so the reading may begin.
    BeginReading {} -> ();
    /// Waits for the state, and fails if it cannot be read.
    RequireState {} -> ();
    /// The types that the caller can come across, unless it is to get every schema.
    TypesInUse { caller: Caller, schema_bytes: usize } -> Option<Types>;
    /// The value with this signature was made from a stored object of this type.
    Loaded { type_name: Text, stored: Digests, signature: Signature } -> ();
    /// A read has made one value from another.
    Refreshed { from: Signature, to: Signature } -> ();
    /// The value with this signature comes from no stored object.
    Imported { signature: Signature } -> ();
    /// The addresses of the object that has this value: none if they are not known.
    AddressesOf { signature: Signature } -> Vec<Text>;
    /// The top-level attributes that the state marks as sensitive in these objects.
    Marked { addresses: Vec<Text> } -> Vec<Text>;

    /// The proxy with this process id is being configured.
    Configured { proxy: i32 } -> ();
    /// Whether the apply can tell this create from the others.
    Creating { create: Create } -> bool;
    /// The addresses of the state's tainted objects.
    AllTainted {} -> Vec<Text>;
    /// Those of this type that the plan replaces. Each is told once.
    LoadedTainted { type_name: String } -> Vec<Text>;
    /// The private bytes that the plan has left for the apply of its replacements.
    PlannedReplacements {} -> Vec<Vec<u8>>;

    /// The proxy with this process id has planned a change, with this msgpack.
    Planned { proxy: i32, type_name: String, planned: Vec<u8> } -> ();
    /// Those of this type from the saved plan, or from proxies that have ended.
    EarlierPlans { type_name: String } -> Vec<Vec<u8>>;
}

/// Where a run's requests go.
#[derive(Clone, Serialize, Deserialize)]
pub struct Channel {
    socket: PathBuf,
    #[serde(skip)]
    link: Arc<Link>,
}

/// A connection is taken out while it carries a request, so that none is left with a reply unread.
#[derive(Default)]
struct Link {
    blocking: Mutex<Option<BufReader<UnixStream>>>,
    /// One at a time, so that no request overtakes those that were put off before it.
    waiting: tokio::sync::Mutex<Option<tokio::io::BufReader<tokio::net::UnixStream>>>,
    put_off: Mutex<Vec<Message>>,
    shows_rewrites: AtomicBool,
}

impl Channel {
    /// Serves each connection on a thread of its own, since some requests wait for the state. Dropping the
    /// returned folder removes the socket.
    pub(super) fn open(
        run_folder: &Path,
        answer: impl Fn(Message) -> Result<Box<RawValue>> + Send + Sync + 'static,
    ) -> Result<(Self, TempDir)> {
        let folder = socket::folder(Some(run_folder))?;
        let socket = folder.path().join("channel");
        let listener = UnixListener::bind(&socket)
            .with_context(|| format!("cannot listen at {}", socket.display()))?;
        let serve = Arc::new(move |stream: UnixStream| -> Result<()> {
            for requests in BufReader::new(&stream).lines() {
                let reply = from_deep_json::<Vec<Message>>(requests?.as_bytes())
                    .map_err(Into::into)
                    .and_then(|mut requests| {
                        let last = requests.pop().context("an empty request")?;
                        requests.into_iter().for_each(|put_off| _ = answer(put_off));
                        answer(last)
                    });
                (&stream).write_all(&line(&reply.map_err(|error| format!("{error:#}")))?)?;
            }
            Ok(())
        });
        thread::Builder::new().spawn(move || {
            for stream in listener.incoming().flatten() {
                let serve = serve.clone();
                _ = thread::Builder::new().spawn(move || serve(stream));
            }
        })?;
        Ok((Self { socket, link: Arc::default() }, folder))
    }

    /// The proxy goes on with its other calls until the reply has come.
    pub async fn ask<R: Request>(&self, request: R) -> Result<R::Reply> {
        let exchange = async || {
            let (mut idle, mut reply) = (self.link.waiting.lock().await, String::new());
            let mut stream = match idle.take() {
                Some(stream) => stream,
                None => {
                    tokio::io::BufReader::new(tokio::net::UnixStream::connect(&self.socket).await?)
                }
            };
            stream.write_all(&self.line_for(request)?).await?;
            stream.read_line(&mut reply).await?;
            *idle = Some(stream);
            Ok(reply)
        };
        opened(exchange().await)
    }

    /// Sends `request` ahead of the next one, which saves a round trip. Nobody learns how it ends.
    pub fn put_off(&self, request: impl Request<Reply = ()>) {
        locked(&self.link.put_off).push(request.into());
    }

    fn line_for(&self, request: impl Request) -> Result<Vec<u8>> {
        let mut requests = std::mem::take(&mut *locked(&self.link.put_off));
        requests.push(request.into());
        line(&requests)
    }

    pub fn outlet(&self) -> Arc<dyn Outlet> {
        Arc::new(self.clone())
    }

    /// [`Self::ask`] that holds up all other calls, for a request that is answered at once.
    pub fn ask_now<R: Request>(&self, request: R) -> Result<R::Reply> {
        let exchange = || {
            let (idle, mut reply) = (locked(&self.link.blocking).take(), String::new());
            let mut stream =
                idle.map_or_else(|| UnixStream::connect(&self.socket).map(BufReader::new), Ok)?;
            stream.get_mut().write_all(&self.line_for(request)?)?;
            stream.read_line(&mut reply)?;
            *locked(&self.link.blocking) = Some(stream);
            Ok(reply)
        };
        opened(exchange())
    }
}

impl Outlet for Channel {
    fn append_log(&self, lines: &str) -> Result<()> {
        self.ask_now(AppendLog { lines: lines.into() })
    }

    fn show_rewrites(&self, entries: Vec<Entry>) -> Result<()> {
        let request = ShowRewrites { proxy: std::process::id(), entries };
        match self.link.shows_rewrites.load(Ordering::Relaxed) {
            true => self.put_off(request),
            false => self.ask_now(request)?,
        }
        self.link.shows_rewrites.store(true, Ordering::Relaxed);
        Ok(())
    }
}

fn line(message: &impl Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string(message)? + "\n").into_bytes())
}

fn opened<T: DeserializeOwned>(reply: Result<String>) -> Result<T> {
    let reply = reply.and_then(|line| Ok(from_deep_json::<Result<T, String>>(line.as_bytes())?));
    reply.context("`trueplan run` does not answer")?.map_err(|reason| anyhow!(reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_ends_after_its_answer_and_with_its_outcome() {
        let (folder, (keep, kept)) = (tempfile::tempdir().unwrap(), std::sync::mpsc::channel());
        let answer = move |message| match message {
            Message::AppendLog(it) => it.reply(|it| Ok(keep.send(it.lines)?)),
            _ => Err(anyhow!("nobody reads")),
        };
        let (channel, socket) = Channel::open(folder.path(), answer).unwrap();
        let (long, refusal) =
            ("é\n".repeat(1 << 17), || channel.ask_now(RequireState {}).unwrap_err());
        channel.put_off(AppendLog { lines: "first".into() });
        channel.append_log(&long).unwrap();
        assert!(Vec::from_iter(kept.try_iter()) == ["first".into(), long]);
        assert_eq!(refusal().to_string(), "nobody reads");
        drop(socket);
        locked(&channel.link.blocking).take();
        assert!(refusal().to_string().contains("does not answer"));
    }
}
