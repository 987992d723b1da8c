//! The rewrite log: one JSON line a rewrite.

mod reader;

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub(super) use reader::read_lines;
pub use reader::{LogFile, Unread};

use super::Outlet;
use super::tag::Labels;
pub use crate::engine::Effect;
use crate::os::{files, streams};
use crate::policy::{Layer, Mode};
use crate::value::Redacted;

/// The format of [`Entry`]. Fields may be added under one version, but never changed or removed.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub version: u32,
    pub time: jiff::Timestamp,
    pub run_id: String,
    /// That of the outermost run, if this one is inside another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outer_run_id: Option<String>,
    pub trace_id: Option<String>,
    /// Lines of trueplan 0.2.0 and earlier have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// Terraform's selected workspace. Lines of trueplan 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// `None`, like the provider and the resource, on a line about the whole run.
    pub rpc: Option<String>,
    pub provider: Option<String>,
    pub provider_version: Option<String>,
    pub resource_type: Option<String>,
    pub resource_id: Option<String>,
    /// Where the object was stored when the run began, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// Instead of an address: those of the identical objects of which this is one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub twins: Vec<String>,
    pub rule: String,
    pub kind: String,
    pub layer: Layer,
    pub file: String,
    pub line: usize,
    pub policy_digest: String,
    pub mode: Mode,
    pub effect: Effect,
    pub path: Option<String>,
    /// What the plan would have held without the rule.
    pub before: Redacted,
    /// What it holds instead.
    pub after: Redacted,
    pub reason: Option<String>,
    /// What a `deny` says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The paths of other differences that went away with this rewrite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub followed: Vec<String>,
    /// The rewrite rests on a stored state, for want of a record.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    /// The label of the `adopt` block on whose word the value is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopted_by: Option<String>,
    /// Why it needs attention, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attention: Option<String>,
}

impl Entry {
    /// The id of the run that the user started.
    pub fn root_id(&self) -> &str {
        self.outer_run_id.as_ref().unwrap_or(&self.run_id)
    }

    pub fn is_refusal(&self) -> bool {
        (self.effect, self.mode) == (Effect::Denied, Mode::Enforce)
    }
}

/// A log that many processes append to.
pub struct Log {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    File(File),
    Stream(File),
    /// To the command whose stream it is.
    Outlet(Arc<dyn Outlet>),
}

impl Log {
    /// Opens the log, making it and its folder if need be. A regular file gets mode 0600.
    ///
    /// A name such as `/dev/stdout` means the stream of the command behind `outlet`, or else this
    /// process's own.
    pub fn open(path: &Path, outlet: Option<Arc<dyn Outlet>>) -> Result<Self> {
        let sink = match (streams::number(path), outlet) {
            (None, _) => open_file(path).map(Sink::File),
            (Some(number), None) => streams::inherited(number).map(Sink::Stream),
            (Some(_), Some(outlet)) => Ok(Sink::Outlet(outlet)),
        };
        Ok(Self { path: path.into(), sink: sink.with_context(|| unwritable(path))? })
    }

    /// [`Self::open`] for a proxy, whose own standard streams the CLI reads and discards.
    pub fn open_in_proxy(path: &Path, outlet: Option<Arc<dyn Outlet>>) -> Result<Self> {
        let (Some(number @ 0..=2), None) = (streams::number(path), &outlet) else {
            return Self::open(path, outlet);
        };
        let stream = streams::of_parent(number).with_context(|| {
            format!(
                "TRUEPLAN_LOG is {}, which trueplan cannot reach from behind the CLI. Start the CLI \
                 with `trueplan run` or a shim, or point TRUEPLAN_LOG at a file",
                path.display()
            )
        })?;
        Ok(Self { path: path.into(), sink: Sink::Stream(stream) })
    }

    /// Appends all of `entries` as whole lines. A file gets all of them or none.
    pub fn append(&self, entries: &[Entry]) -> Result<()> {
        let lines = entries.iter().map(|entry| Ok(serde_json::to_string(entry)? + "\n"));
        self.append_lines(&lines.collect::<Result<String>>()?)
    }

    pub fn append_lines(&self, lines: &str) -> Result<()> {
        let written = match &self.sink {
            Sink::Outlet(outlet) => return outlet.append_log(lines),
            Sink::Stream(stream) => streams::write_lines(stream, lines),
            Sink::File(file) => {
                // Some file systems cannot lock. Appending in one write still keeps lines whole there.
                let locked = file.lock().is_ok();
                let written = write(file, lines.into(), locked);
                _ = file.unlock();
                written
            }
        };
        written.with_context(|| unwritable(&self.path))
    }
}

fn open_file(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        files::make_private_folder(folder)?;
    }
    let file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)?;
    let found = file.metadata()?;
    // Another user's file is open to this one on purpose.
    let is_ours = found.uid() == rustix::process::geteuid().as_raw();
    if found.is_file() && is_ours && found.mode() & 0o077 != 0 {
        file.set_permissions(PermissionsExt::from_mode(0o600))?;
    }
    Ok(file)
}

fn write(mut file: &File, mut lines: Vec<u8>, locked: bool) -> io::Result<()> {
    let length = file.metadata()?.len();
    let mut last = [b'\n'];
    if let Some(end) = length.checked_sub(1) {
        _ = file.read_at(&mut last, end);
    }
    // A writer that was killed in mid-line must not spoil the next line too.
    if last != [b'\n'] {
        lines.insert(0, b'\n');
    }
    file.write_all(&lines).inspect_err(|_| {
        if locked {
            _ = file.set_len(length);
        }
    })
}

fn unwritable(path: &Path) -> String {
    format!(
        "cannot write the rewrite log {}, and nothing may be rewritten unlogged. \
         Make it writable, free some space, or point TRUEPLAN_LOG at another file",
        path.display()
    )
}
