//! Reads a rewrite log a line at a time, passing over what it cannot understand.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Entry, VERSION};
use crate::report::terminal::counted;

/// The longest line that is read.
const MAX_LINE_MIB: u64 = 32;

/// Counts of the lines that were passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Unread {
    damaged: usize,
    later_version: usize,
    #[serde(skip_serializing_if = "is_zero")]
    too_long: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl std::ops::AddAssign for Unread {
    fn add_assign(&mut self, more: Self) {
        self.damaged += more.damaged;
        self.later_version += more.later_version;
        self.too_long += more.too_long;
    }
}

impl Unread {
    pub fn notices(self) -> Vec<String> {
        let later = "written by a later trueplan; upgrade to see them";
        let long = format!("longer than {MAX_LINE_MIB} MiB");
        [
            (self.damaged, "damaged, as when a writer is killed"),
            (self.later_version, later),
            (self.too_long, &long),
        ]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, why)| format!("Left out {} of the log: {why}.", counted(count, "line")))
        .collect()
    }
}

pub struct LogFile {
    pub path: PathBuf,
    /// A log that nobody named may be missing, because nothing has run yet.
    pub named: bool,
    pub since: Option<Timestamp>,
}

impl LogFile {
    /// Hands each entry that is recent enough to `visit`, in the order written.
    pub fn read(&self, mut visit: impl FnMut(Entry)) -> Result<Unread> {
        let recent = |entry: Entry| {
            if self.since.is_none_or(|since| entry.time >= since) {
                visit(entry);
            }
        };
        match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !self.named => {
                Ok(Unread::default())
            }
            file => (file
                .and_then(|file| read_lines(file, |it: &Entry| it.version == VERSION, recent)))
            .with_context(|| format!("cannot read the log {}", self.path.display())),
        }
    }
}

pub fn read_lines<T: DeserializeOwned>(
    file: File,
    is_known: impl Fn(&T) -> bool,
    mut visit: impl FnMut(T),
) -> io::Result<Unread> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let mut log = BufReader::new(file);
    let (mut unread, mut line) = (Unread::default(), Vec::new());
    loop {
        line.clear();
        let length = log.by_ref().take(MAX_LINE_MIB << 20).read_until(b'\n', &mut line)?;
        if length == 0 {
            return Ok(unread);
        }
        if length as u64 == MAX_LINE_MIB << 20 && !line.ends_with(b"\n") {
            log.skip_until(b'\n')?;
            unread.too_long += 1;
            continue;
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        match serde_json::from_slice(line) {
            Ok(read) if is_known(&read) => visit(read),
            _ if line.is_empty() => {}
            _ => match serde_json::from_slice(line) {
                Ok(Versioned { version }) if version > VERSION => unread.later_version += 1,
                _ => unread.damaged += 1,
            },
        }
    }
}
