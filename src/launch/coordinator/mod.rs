//! Where proxies ask the command that started their run what only it can know.
//!
//! No call to a provider names its object, and the CLI launches a provider anew for each phase. So
//! the command reads the state, and remembers from one launch to the next, all in memory. Each
//! query is one connection to a socket in a private folder: JSON one way, and the answer back.

mod addresses;
mod clerk;
mod replacements;
mod state;
mod types;
mod warnings;

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

pub use addresses::Signature;
pub use replacements::Create;
pub use types::Caller;

use super::Launch;
use crate::plugin::socket;
use crate::value::Text;
use crate::workspace::instances::Digests;
use clerk::Clerk;

/// The answer is `()` unless a variant says otherwise.
#[derive(Serialize, Deserialize)]
pub enum Query {
    /// The CLI has locked the state and is launching providers, so the reading may begin.
    Begin,
    /// Answered with the types that the caller can come across, unless it is to get every schema.
    Types { caller: Caller, schema_bytes: usize },
    /// Waits for the state, and fails if it cannot be read.
    Require,
    /// The value with this signature was made from a stored object of this type.
    Loaded { type_name: Text, stored: Digests, signature: Signature },
    /// A read has made one value from another.
    Refreshed { from: Signature, to: Signature },
    /// The value with this signature comes from no stored object.
    Imported(Signature),
    /// Answered with the addresses of the object that has this value: none if they are not known.
    Addresses(Signature),
    /// The proxy with this process id is being configured.
    Configured(i32),
    /// Answered with whether the apply can tell this create from the others.
    Creating(Create),
    /// Answered with the private bytes that the plan has left for the apply of its replacements.
    Replacements,
    /// Answered with whether there are any yet.
    HasReplacement,
}

/// Where a run's queries go.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Desk {
    socket: PathBuf,
}

impl Desk {
    /// Answers queries one at a time, on a thread of its own, until the returned folder is dropped.
    pub(super) fn open(launch: &Launch) -> Result<(Self, TempDir)> {
        let folder = socket::folder(Some(launch.folder()))?;
        let socket = folder.path().join("desk");
        let listener = UnixListener::bind(&socket)
            .with_context(|| format!("cannot listen at {}", socket.display()))?;
        let mut clerk = Clerk::new(launch)?;
        std::thread::Builder::new().spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut answer = || {
                    let mut query = Vec::new();
                    stream.read_to_end(&mut query)?;
                    clerk.answer(serde_json::from_slice(&query)?)
                };
                let answer = answer().map_err(|error| format!("{error:#}"));
                _ = stream.write_all(&serde_json::to_vec(&answer).unwrap_or_default());
            }
        })?;
        Ok((Self { socket }, folder))
    }

    /// Whether the plan hands values on to a replacing object.
    pub fn has_replacement(&self) -> Result<bool> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        runtime.block_on(self.ask(&Query::HasReplacement))
    }

    /// It may wait for the state, during which the proxy goes on with its other calls.
    pub async fn ask<T: DeserializeOwned>(&self, query: &Query) -> Result<T> {
        let exchange = async || -> Result<Result<T, String>> {
            let mut stream = tokio::net::UnixStream::connect(&self.socket).await?;
            stream.write_all(&serde_json::to_vec(query)?).await?;
            stream.shutdown().await?;
            let mut answer = Vec::new();
            stream.read_to_end(&mut answer).await?;
            Ok(serde_json::from_slice(&answer)?)
        };
        exchange().await.context("`trueplan run` does not answer")?.map_err(|why| anyhow!(why))
    }
}
