//! Finding a policy's tests, and the policy that they are about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::layers::{self, PROJECT_FOLDER};
use crate::os::files;
use crate::policy::{Layer, Source};

pub fn is_test_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.to_string_lossy().to_lowercase().ends_with(".test.hcl"))
}

pub fn folder_of(file: &Path) -> PathBuf {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).into()
}

/// The test files at `paths`, or else those beside the policy.
pub fn find(paths: &[PathBuf], policies: &[PathBuf], here: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut found = BTreeSet::new();
    for path in paths {
        if path.is_dir() {
            search(path, true, &mut found)?;
        } else if files::exists(path)? {
            found.insert(path.clone());
        } else {
            bail!("there is no test file or folder at {}", path.display());
        }
    }
    if paths.is_empty() {
        let sources = layers::project(policies, here)?;
        let folders: BTreeSet<_> = sources
            .iter()
            .filter(|it| it.used_by.is_none())
            .map(|source| folder_of(Path::new(&source.name)))
            .collect();
        let own = Some(PathBuf::from(PROJECT_FOLDER))
            .filter(|own| own.is_dir() && layers::named(policies).is_empty());
        folders.iter().chain(&own).try_for_each(|folder| search(folder, false, &mut found))?;
    }
    Ok(found)
}

/// Leaves out hidden files, editors' leavings and links to folders, which could loop.
fn search(folder: &Path, is_deep: bool, found: &mut BTreeSet<PathBuf>) -> Result<()> {
    for path in files::list(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(['.', '#', '~']) && name != PROJECT_FOLDER {
            continue;
        }
        if !path.is_dir() {
            found.extend(is_test_file(&path).then_some(path));
        } else if is_deep && !path.is_symlink() {
            search(&path, true, found)?;
        }
    }
    Ok(())
}

/// The project layer for the tests that [`find`] found in `folder`.
pub fn policy_for(
    paths: &[PathBuf],
    policies: &[PathBuf],
    folder: &Path,
    here: &Path,
) -> Result<Vec<Source>> {
    if paths.is_empty() || !layers::named(policies).is_empty() {
        return layers::project(policies, here);
    }
    let absolute = folder.canonicalize()?;
    if let Some(project) = absolute.parent().filter(|_| absolute.ends_with(PROJECT_FOLDER)) {
        return layers::project(&[], project);
    }
    match layers::policy_files(folder)?.as_slice() {
        [] => layers::project(&[], here),
        beside => layers::read(beside, Layer::Project),
    }
}
