//! The journal: what the log cannot tell of a run, since the log has only what rules did.
//!
//! It is a file of JSON lines in each folder's own data. A run inside another writes to both journals.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::log::{Log, read_lines};
use super::tag::Tag;

pub const FILE: &str = "runs.jsonl";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Line {
    version: u32,
    pub time: Timestamp,
    pub run: Tag,
    pub log: PathBuf,
    /// Empty if the policy could not be read.
    pub policy_digest: String,
    pub event: Event,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started,
    /// A proxy has planned its first object under the rules with these labels, which may be none.
    Planned(Vec<String>),
    /// It has written to the log, which may be rotated later.
    Logged,
    Succeeded,
    /// With the reason.
    Failed(String),
}

#[derive(Clone)]
pub struct Journal {
    pub files: Vec<PathBuf>,
    pub run: Tag,
    pub log: PathBuf,
    pub policy_digest: String,
}

impl Journal {
    /// No plan depends on the journal, so none fails for it.
    pub fn note(&self, event: Event) {
        let Self { files, run, log, policy_digest } = self.clone();
        let line =
            Line { version: VERSION, time: Timestamp::now(), run, log, policy_digest, event };
        let Ok(line) = serde_json::to_string(&line) else { return };
        for file in files {
            _ = Log::open(&file, None).and_then(|file| file.append_lines(&format!("{line}\n")));
        }
    }
}

/// Visits each line that is recent enough. A journal that is missing has none.
pub fn read(path: &Path, since: Option<Timestamp>, mut visit: impl FnMut(Line)) -> Result<()> {
    let Ok(file) = std::fs::File::open(path) else { return Ok(()) };
    let recent = |line: Line| {
        if since.is_none_or(|since| line.time >= since) {
            visit(line);
        }
    };
    read_lines(file, |line: &Line| line.version == VERSION, recent)?;
    Ok(())
}
