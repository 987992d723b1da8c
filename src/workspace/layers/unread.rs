//! What looks as if it were meant as policy, but is not read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{PROJECT_FOLDER, SYSTEM_FOLDER, named, up_to_repository_root};
use crate::os::{environment, files};
use crate::policy::Source;
use crate::workspace::bundle;

/// The most names that one notice lists.
const MAX_NAMES: usize = 8;
/// Tests, notes, signatures, public keys and editors' backups belong beside a policy.
const COMPANIONS: [&str; 5] = [".test.hcl", ".md", ".minisig", ".pub", "~"];

/// A sentence on each thing that [`super::project`] passed over when it read `sources`.
pub fn of_project(given: &[PathBuf], folder: &Path, sources: &[Source]) -> Vec<String> {
    let (named, read) = (named(given), paths_of(sources));
    let mut notices = of_folders(&named, sources);
    if !given.is_empty() {
        return notices;
    }
    let searched = up_to_repository_root(folder);
    let top = searched.last().copied().unwrap_or(folder);
    let is_searched = |parent: &Path| searched.contains(&parent);
    for parent in searched.iter().copied().chain(top.ancestors().skip(1)) {
        let policies = parent.join(PROJECT_FOLDER);
        if named.is_empty() && is_searched(parent) {
            notices.extend(of_folders(&[policies], sources));
        } else if (named.is_empty() || is_searched(parent)) && !strays(&policies, &read).is_empty()
        {
            let cause = if !named.is_empty() {
                "TRUEPLAN_POLICY replaces it. To use it, add it there"
            } else if super::is_repository_root(top) {
                "it is above the repository's root. To use it, name it in TRUEPLAN_POLICY"
            } else {
                "no .git marks a repository's root, so only the working folder is searched. \
                 To use it, name it in TRUEPLAN_POLICY"
            };
            notices.push(format!("{} is not read, because {cause}", policies.display()));
        }
    }
    notices
}

/// The same for [`super::organisation`].
pub fn of_organisation(sources: &[Source]) -> Vec<String> {
    let extra = environment::path("TRUEPLAN_ORG_DIR");
    let folders = Vec::from_iter([SYSTEM_FOLDER.into()].into_iter().chain(extra.clone()));
    let mut read = paths_of(sources);
    for folder in &folders {
        // A file whose text another has brought is read, though it is no source.
        let own = super::policy_files(folder).unwrap_or_default();
        read.extend(own.iter().chain([&folder.join(bundle::TRUST_FILE)]).map(|path| real(path)));
    }
    let empty = extra.filter(|folder| !holds_files(folder));
    let empty = empty.map(|folder| format!("TRUEPLAN_ORG_DIR, {}, is empty", folder.display()));
    folders.iter().filter_map(|folder| notice(folder, &read)).chain(empty).collect()
}

/// The same for [`super::read`].
pub fn of_folders(paths: &[PathBuf], sources: &[Source]) -> Vec<String> {
    let read = paths_of(sources);
    paths.iter().filter_map(|folder| notice(folder, &read)).collect()
}

/// Whether there is a file at any depth, placeholders such as `.gitkeep` aside.
pub(super) fn holds_files(folder: &Path) -> bool {
    let entries = files::list(folder).unwrap_or_default();
    (entries.iter().filter(|path| !is_hidden(path)))
        .any(|path| path.is_symlink() || !path.is_dir() || holds_files(path))
}

fn notice(folder: &Path, read: &HashSet<PathBuf>) -> Option<String> {
    let name = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().display();
        format!("{name}{}", if path.is_dir() { "/" } else { "" })
    };
    let strays = strays(folder, read);
    let mut names: Vec<_> = strays.iter().take(MAX_NAMES).map(name).collect();
    names.extend((strays.len() > MAX_NAMES).then(|| format!("{} more", strays.len() - MAX_NAMES)));
    (!names.is_empty()).then(|| {
        format!(
            "not read in {}: {}. Rules must be in *.hcl files, not hidden and not in a subfolder",
            folder.display(),
            names.join(", ")
        )
    })
}

/// The files in `folder` that are not read, and the subfolders that hold such a file.
fn strays(folder: &Path, read: &HashSet<PathBuf>) -> Vec<PathBuf> {
    let mut entries = files::list(folder).unwrap_or_default();
    entries.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if is_hidden(path) || name.starts_with('#') && name.ends_with('#') {
            false
        } else if !path.is_dir() {
            !COMPANIONS.iter().any(|ending| name.ends_with(ending)) && !read.contains(&real(path))
        } else if path.is_symlink() {
            // It could loop.
            let target = real(path);
            !read.iter().any(|file| file.parent() == Some(&target))
        } else {
            files::list(path).is_err() || !strays(path, read).is_empty()
        }
    });
    entries
}

/// A hidden `*.hcl` is the user's, unless it is an editor's lock or macOS's metadata.
fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_kept_by_a_tool = [".#", "._", ".terraform."].iter().any(|start| name.starts_with(start));
    name.starts_with('.') && (is_kept_by_a_tool || !name.ends_with(".hcl"))
}

/// The files and the bundles that `sources` came from.
fn paths_of(sources: &[Source]) -> HashSet<PathBuf> {
    let names = sources.iter().flat_map(|source| {
        let bundles = source.name.match_indices('@').filter_map(|(at, _)| source.name.get(..at));
        bundles.chain([source.name.as_str()])
    });
    names.map(|name| real(Path::new(name))).collect()
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
