//! The last run that planned in each of Terraform's workspaces.
//!
//! A run without rewrites leaves no line in the log, so only this tells `trueplan log` of it. Each
//! proxy of a run writes one file when it first plans, and another when it first logs. Neither is
//! read to be changed, so they need no lock.

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::os::{atomic, files};
use crate::workspace::WorkingFolder;

const FOLDER: &str = "last-run.v1";
const PLANNED: &str = "planned";
const LOGGED: &str = "logged";

#[derive(Serialize, Deserialize)]
pub struct Planned {
    pub run_id: String,
    pub time: Timestamp,
    pub policy_digest: String,
}

pub struct LastRun {
    folder: PathBuf,
    /// Stands for the workspace in the names of its files.
    name: String,
}

impl LastRun {
    pub fn of(folder: &WorkingFolder, workspace: &str) -> Self {
        Self {
            folder: folder.own_data().join(FOLDER),
            name: files::short_digest(workspace.as_bytes()),
        }
    }

    pub fn note_planned(&self, run: &Planned) -> Result<()> {
        self.write(PLANNED, &serde_json::to_vec(run)?)
    }

    pub fn note_logged(&self, run_id: &str) -> Result<()> {
        self.write(LOGGED, run_id.as_bytes())
    }

    /// The last run, if it logged nothing. The log itself cannot say that, as it may be rotated.
    pub fn without_rewrites(&self) -> Option<Planned> {
        let read = |ending| std::fs::read(self.file(ending)).ok();
        let run: Planned = serde_json::from_slice(&read(PLANNED)?).ok()?;
        read(LOGGED).is_none_or(|id| id != run.run_id.as_bytes()).then_some(run)
    }

    fn write(&self, ending: &str, bytes: &[u8]) -> Result<()> {
        files::make_private_folder(&self.folder)?;
        Ok(atomic::overwrite(&self.file(ending), &[bytes])?)
    }

    fn file(&self, ending: &str) -> PathBuf {
        self.folder.join(&self.name).with_extension(ending)
    }
}
