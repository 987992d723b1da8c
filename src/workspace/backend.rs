//! Where a folder's state is kept, by the settings that `init` left in the data folder.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value as Json;

use super::WorkingFolder;
use super::state::selected_workspace;
use crate::os::{atomic, files};

const SETTINGS: &str = "terraform.tfstate";

fn settings(working_folder: &WorkingFolder) -> Json {
    let bytes = fs::read(working_folder.data_dir.join(SETTINGS)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

fn text<'s>(settings: &'s Json, pointer: &str) -> Option<&'s str> {
    settings.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
}

/// Whether it is the `remote` or the `cloud` backend, which may run the plan on another machine.
pub fn is_remote(working_folder: &WorkingFolder) -> bool {
    matches!(text(&settings(working_folder), "/backend/type"), Some("remote" | "cloud"))
}

/// Where the local backend keeps the selected workspace's state. `None` for another backend, and
/// where a provider stores the state.
pub fn state_path(working_folder: &WorkingFolder) -> Option<PathBuf> {
    let settings = settings(working_folder);
    let text = |pointer| text(&settings, pointer);
    if text("/backend/type").is_some_and(|kind| kind != "local")
        || text("/state_store/type").is_some()
    {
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

/// A data folder, made in `private_folder`, under which reading the state takes no lock. `None` if
/// the usual one will do.
///
/// Outside the default workspace, Consul's backend locks the state just to open it, unless its
/// `lock` is off. The others lock only to create a state, and the user's command has done that.
pub fn data_dir_for_reading(
    working_folder: &WorkingFolder,
    private_folder: &Path,
) -> Result<Option<PathBuf>> {
    let mut settings = settings(working_folder);
    let is_consul = text(&settings, "/backend/type") == Some("consul");
    let config = settings.pointer_mut("/backend/config").and_then(Json::as_object_mut);
    let Some(config) = config.filter(|_| is_consul) else { return Ok(None) };
    config.insert("lock".into(), false.into());
    let folder = private_folder.join("data");
    let make = || -> Result<()> {
        files::make_private_folder(&folder)?;
        for path in
            files::list(&working_folder.data_dir)?.iter().filter(|it| !it.ends_with(SETTINGS))
        {
            symlink(path, folder.join(path.file_name().unwrap_or_default()))?;
        }
        Ok(atomic::create(&folder.join(SETTINGS), &serde_json::to_vec(&settings)?)?)
    };
    make().with_context(|| format!("cannot write in {}", folder.display()))?;
    Ok(Some(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_backend_has_a_state_file() {
        let root = tempfile::tempdir().unwrap();
        let folder = WorkingFolder { path: root.path().into(), data_dir: root.path().into() };
        for (settings, file) in [
            (r#"{"backend": {"type": "local", "config": {"path": "a"}}}"#, Some("a")),
            (r#"{"backend": {"type": "s3"}}"#, None),
            (r#"{"state_store": {"type": "pg_store"}}"#, None),
        ] {
            fs::write(root.path().join(SETTINGS), settings).unwrap();
            assert_eq!(state_path(&folder), file.map(|name| root.path().join(name)));
        }
    }
}
