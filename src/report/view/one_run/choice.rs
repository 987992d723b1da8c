//! Finding the run to report on, and the logs of all its folders.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::OneRun;
use crate::report::journal::{self, Event};
use crate::report::log::{LogFile, Unread};
use crate::report::terminal::say;
use crate::report::view::page::printable;

/// Which run to show.
pub enum Wanted {
    Id(String),
    /// The one that wrote last.
    Last,
    /// The last in the workspace of this name.
    LastIn(String),
}

impl OneRun {
    /// `journal` is the working folder's. Unless `log` is named, the logs that it leads to are read too.
    pub fn read(log: &LogFile, journal: &Path, wanted: Wanted) -> Result<(Self, Unread)> {
        let (id, mut unread) = match wanted {
            Wanted::Id(id) => (id, None),
            wanted => match last(log, journal, &wanted)? {
                (Some(id), unread) => (id, Some(unread)),
                (None, unread) => return Ok((Self::default(), unread)),
            },
        };
        let is_asked_for = unread.is_none();
        let (mut run, mut logs) = (Self::default(), BTreeSet::new());
        journal::read(journal, log.since, |line| {
            if line.run.root_id() == id || line.run.run_id == id {
                logs.extend(matches!(line.event, Event::Logged).then(|| line.log.clone()));
                run.note(line);
            }
        })?;
        let has_logged = !logs.is_empty();
        logs.retain(|path| !log.named && path.is_file() && !is_same(path, &log.path));
        ensure!(
            is_asked_for || log.path.is_file() || !log.path.exists(),
            "the last run is read twice, so save the log to a file"
        );
        let others = Vec::from_iter(logs.into_iter().map(|path| LogFile { path, ..*log }));
        let (total, mut lines) = (unread.insert(Unread::default()), 0);
        for log in [log].into_iter().chain(&others) {
            *total += log.read(|entry| {
                if entry.root_id() == id || entry.run_id == id {
                    lines += 1;
                    run.add(entry);
                }
            })?;
        }
        run.is_rotated = has_logged && lines == 0;
        ensure!(run.about.is_some(), "{} has no line of the run {id:?}", log.path.display());
        Ok((run, *total))
    }
}

/// The id of the last run, which may be one that logged nothing.
fn last(log: &LogFile, journal: &Path, wanted: &Wanted) -> Result<(Option<String>, Unread)> {
    let (mut last, mut elsewhere) = (None::<(Timestamp, String)>, None);
    // A wrapper's CLIs and other folders may select any workspace.
    let mut is_here = |workspace: Option<&String>, is_inner: bool| match (wanted, workspace) {
        (Wanted::LastIn(ours), Some(theirs)) if theirs != ours && !is_inner => {
            elsewhere = Some(theirs.clone());
            false
        }
        _ => true,
    };
    // The lines of parallel runs are mixed, and holding them all could take any memory.
    let unread = log.read(|entry| {
        if is_here(entry.workspace.as_ref(), entry.outer_run_id.is_some()) {
            last = Some((entry.time, entry.root_id().into()));
        }
    })?;
    journal::read(journal, log.since, |line| {
        // Only the default log, which lies beside the journal, stands for those of other folders.
        let is_ours = is_same(&line.log, &log.path);
        let is_about_log = is_ours || (!log.named && log.path.parent() == journal.parent());
        if is_about_log
            && is_here(Some(&line.run.workspace), line.run.outer_run_id.is_some() || !is_ours)
        {
            last = last.take().max(Some((line.time, line.run.root_id().into())));
        }
    })?;
    match (&last, elsewhere.as_deref().map(printable)) {
        (None, Some(other)) => say(format_args!(
            "the log has only runs of other workspaces. For the last, set TF_WORKSPACE={other}"
        )),
        (None, None) if !log.path.exists() => {
            say(format_args!("there is no log at {}", log.path.display()))
        }
        _ => {}
    }
    Ok((last.map(|(_, id)| id), unread))
}

fn is_same(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
