//! Writing to the user's streams for the proxies, whose own output the CLI keeps.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

use super::locked;
use crate::launch::Run;
use crate::launch::channel::{Channel, Launched};
use crate::os::streams;
use crate::report::log::{Entry, Log};
use crate::report::terminal::say;
use crate::report::view::Lines;

pub struct Output {
    /// A file that gets every line of the run: the log, or a copy if that is a stream.
    pub readable_log: PathBuf,
    /// That stream and its copy.
    logs: Mutex<Vec<Log>>,
    /// `None` unless this command shows rewrites.
    lines: Mutex<Option<Lines>>,
    saw_a_proxy: AtomicBool,
    /// To the run that this one is inside.
    outer: Option<Channel>,
}

impl Output {
    /// Fails if the log names a stream that this process does not have.
    pub(super) fn open(run: &Run, folder: &Path) -> Result<Self> {
        let (mut readable_log, mut logs) = (run.log.clone(), Vec::new());
        if streams::number(&run.log).is_some() {
            // The output of a run inside another goes to a provisioner's or a wrapper's parser.
            let outer = run.outer.as_ref().filter(|outer| outer.shares_log);
            readable_log = folder.join("rewrites.jsonl");
            logs.push(Log::open(&run.log, outer.map(|outer| outer.channel.outlet()))?);
            logs.push(Log::open(&readable_log, None)?);
        }
        let outer = run.outer.as_ref().map(|outer| outer.channel.clone());
        Ok(Self {
            readable_log,
            logs: logs.into(),
            lines: None.into(),
            saw_a_proxy: false.into(),
            outer,
        })
    }

    /// From now on, ordinary rewrites are lines on stderr, and not Terraform's warnings.
    pub fn show_rewrites(&self) {
        *locked(&self.lines) = Some(Lines::default());
    }

    /// Prints the rewrites of one proxy, or else of all that ended without being closed.
    pub fn print(&self, proxy: Option<u32>) {
        locked(&self.lines).iter_mut().flat_map(|lines| lines.release(proxy)).for_each(say);
    }

    /// Whether a proxy has been launched, in this run or in one inside it.
    pub fn saw_a_proxy(&self) -> bool {
        self.saw_a_proxy.load(Ordering::Relaxed)
    }

    pub(super) fn launched(&self) -> Result<()> {
        self.saw_a_proxy.store(true, Ordering::Relaxed);
        self.tell_outer()
    }

    /// A folder without providers says so at once, lest its wrapper be taken to have passed the shims by.
    pub(super) fn tell_outer(&self) -> Result<()> {
        self.outer.iter().try_for_each(|outer| outer.ask_now(Launched { cli: None }))
    }

    pub(super) fn append_log(&self, lines: &str) -> Result<()> {
        locked(&self.logs).iter().try_for_each(|log| log.append_lines(lines))
    }

    pub(super) fn hold(&self, proxy: u32, entries: Vec<Entry>) -> Result<()> {
        locked(&self.lines)
            .as_mut()
            .context("this command shows no rewrites")?
            .hold(proxy, entries);
        Ok(())
    }
}
