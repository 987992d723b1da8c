//! The data folder that leads the CLI to the copies. It lies in the run's private folder, so nothing else finds it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};

use super::copy::ModuleCopy;
use crate::launch::Run;
use crate::os::{atomic, environment, files};
use crate::workspace::configuration::Manifest;
use crate::workspace::{DATA_VARIABLE, WorkingFolder};

const NAME: &str = "unignored";
/// What [`DATA_VARIABLE`] was before.
const USERS_VARIABLE: &str = "TRUEPLAN_RUN_DATA_DIR";

/// Returns the variables that give it to the CLI.
pub fn make(
    working_folder: &WorkingFolder,
    run_folder: &Path,
    copies: &[ModuleCopy],
) -> Result<[(OsString, OsString); 2]> {
    let folder = run_folder.join(NAME);
    let mut manifest = Manifest::read(working_folder).context("`init` has not listed them")?;
    for ModuleCopy { key, files } in copies {
        let module = folder.join("modules").join(key);
        files::make_private_folder(&module)?;
        files.iter().try_for_each(|(name, bytes)| atomic::create(&module.join(name), bytes))?;
        manifest.set_folder(key, module);
    }
    atomic::create(&folder.join(Manifest::FILE), &serde_json::to_vec(&manifest)?)?;
    // Whatever inherits the variable must not reach the user's backend and workspace through a link.
    for path in files::list(&working_folder.data_dir)? {
        match folder.join(path.file_name().unwrap_or_default()) {
            ours if ours.exists() => {}
            ours if path.is_file() => _ = fs::copy(&path, ours)?,
            ours => symlink(&path, ours)?,
        }
    }
    let users = environment::get(DATA_VARIABLE).unwrap_or_default();
    Ok([(DATA_VARIABLE.into(), folder.into()), (USERS_VARIABLE.into(), users)])
}

/// Gives this process and all that it starts the user's data folder again. Call it before any thread starts.
pub fn restore_variable() {
    let ours = Run::folder_in_environment().map(|folder| folder.join(NAME));
    if ours.is_some() && environment::path(DATA_VARIABLE) == ours {
        environment::set(DATA_VARIABLE, environment::get(USERS_VARIABLE));
    }
}
