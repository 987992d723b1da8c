//! The files of the local backend.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value as Json;

use super::WorkingFolder;
use super::state::selected_workspace;
use crate::os::{atomic, files};

/// The backup file as it was at one time. It holds the state from before the last command that wrote one.
pub struct Backup {
    path: PathBuf,
    /// `None` if there was no such file.
    content: Option<Vec<u8>>,
}

impl Backup {
    /// `None` if the state is in another backend.
    pub fn read(working_folder: &WorkingFolder) -> Result<Option<Self>> {
        let Some(mut path) = state_path(working_folder) else { return Ok(None) };
        path.as_mut_os_string().push(".backup");
        let content = match fs::read(&path) {
            Err(error) if error.kind() == NotFound => None,
            content => Some(content.with_context(|| format!("cannot read {}", path.display()))?),
        };
        Ok(Some(Self { path, content }))
    }

    pub fn restore(&self) -> Result<()> {
        match &self.content {
            Some(content) => atomic::replace(&self.path, content, 0o600),
            None if !files::exists(&self.path)? => Ok(()),
            None => fs::remove_file(&self.path)
                .with_context(|| format!("cannot remove {}", self.path.display())),
        }
    }
}

/// Where the local backend keeps the selected workspace's state, by what `init` left in the data folder.
/// `None` for another backend.
pub fn state_path(working_folder: &WorkingFolder) -> Option<PathBuf> {
    let settings = fs::read(working_folder.data_dir.join("terraform.tfstate")).unwrap_or_default();
    let initialised: Json = serde_json::from_slice(&settings).unwrap_or_default();
    let text = |pointer| initialised.pointer(pointer)?.as_str().filter(|text| !text.is_empty());
    if text("/backend/type").is_some_and(|backend| backend != "local") {
        return None;
    }
    let folder = &working_folder.path;
    Some(match selected_workspace(working_folder).as_str() {
        "default" => folder.join(text("/backend/config/path").unwrap_or("terraform.tfstate")),
        name => {
            let all = text("/backend/config/workspace_dir").unwrap_or("terraform.tfstate.d");
            folder.join(all).join(name).join("terraform.tfstate")
        }
    })
}
