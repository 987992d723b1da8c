//! Terragrunt runs the CLI in a copy of a unit, inside a cache that it may empty at any time.

use std::path::{Path, PathBuf};

use crate::os::files;

const CACHE: &str = ".terragrunt-cache";
/// How far below the cache a copy may lie: two digests, and the module's path in its source.
const MAX_DEPTH: usize = 12;

/// The unit in whose cache `path` lies.
pub fn unit_of(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|folder| folder.ends_with(CACHE)).last()?.parent()
}

/// The copy of `unit` that was initialised last.
pub fn working_copy(unit: &Path) -> Option<PathBuf> {
    let (mut waiting, mut copies) = (vec![(unit.join(CACHE), 0)], Vec::new());
    while let Some((folder, depth)) = waiting.pop() {
        if let Ok(initialised) = folder.join(".terraform").metadata() {
            copies.push((initialised.modified().ok(), folder));
        } else if depth < MAX_DEPTH {
            let inside = files::list(&folder).unwrap_or_default().into_iter();
            let inside =
                inside.filter(|it| it.is_dir() && !it.is_symlink() && !it.ends_with(".git"));
            waiting.extend(inside.map(|it| (it, depth + 1)));
        }
    }
    copies.into_iter().max().map(|(_, folder)| folder)
}
