//! Settling something once for a whole command of the CLI, which launches many proxies.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Run;
use crate::os::{atomic, files, parent};
use crate::workspace::WorkingFolder;

/// What the command has settled under `name`, if it has.
pub fn settled<T: DeserializeOwned>(working_folder: &WorkingFolder, name: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(place(working_folder, name)).ok()?).ok()
}

/// Settles `name` as `value`, unless the command has done so before. It then returns the earlier value.
///
/// Fails where nothing can be written, so that each launch is on its own.
pub fn once_per_command<T: Serialize + DeserializeOwned>(
    working_folder: &WorkingFolder,
    name: &str,
    value: &T,
) -> std::io::Result<Option<T>> {
    let path = place(working_folder, name);
    let folder = path.parent().unwrap_or(&path);
    if let Some(earlier) = settled(working_folder, name) {
        return Ok(Some(earlier));
    }
    if !working_folder.data_dir.is_dir() {
        return Err(ErrorKind::NotFound.into());
    }
    if !folder.exists() {
        folder.parent().into_iter().for_each(forget_ended);
        files::make_private_folder(folder)?;
    }
    match atomic::create(&path, &serde_json::to_vec(value)?) {
        Ok(()) => Ok(None),
        Err(error) => settled(working_folder, name).map(Some).ok_or(error),
    }
}

/// In a folder named after the CLI's process.
fn place(working_folder: &WorkingFolder, name: &str) -> std::path::PathBuf {
    let root = Run::folder_in_environment().unwrap_or_else(|| working_folder.own_data());
    root.join("commands").join(parent::id()).join(files::short_digest(name.as_bytes()))
}

fn forget_ended(commands: &Path) {
    let pid =
        |path: &Path| Pid::from_raw(path.file_name()?.to_str()?.split_once('-')?.0.parse().ok()?);
    for path in files::list(commands).unwrap_or_default() {
        if pid(&path).is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH)) {
            _ = fs::remove_dir_all(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_value_stands_and_ended_commands_are_forgotten() {
        let root = tempfile::tempdir().unwrap();
        let folder = WorkingFolder { path: root.path().into(), data_dir: root.path().into() };
        let ended = folder.own_data().join(format!("commands/{}-ended", i32::MAX));
        fs::create_dir_all(&ended).unwrap();
        assert_eq!(settled::<u8>(&folder, "a"), None);
        assert_eq!(once_per_command(&folder, "a", &1).unwrap(), None);
        assert_eq!(once_per_command(&folder, "a", &2).unwrap(), Some(1));
        assert_eq!(once_per_command(&folder, "b", &3).unwrap(), None);
        assert!(!ended.exists());
    }
}
