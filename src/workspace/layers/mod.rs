//! Finding and reading the files of the project layer and the organisation layer.

pub mod unread;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{bundle, terragrunt};
use crate::os::{environment, files};
use crate::policy::{File, Layer, Problems, Reader, Source, UsedBy, used_folders};

/// The part of the organisation layer that no environment variable can move.
pub const SYSTEM_FOLDER: &str = "/etc/trueplan";

pub const PROJECT_FOLDER: &str = ".trueplan";

/// `given` (from `--policy`), or else what `TRUEPLAN_POLICY` names.
pub fn named(given: &[PathBuf]) -> Vec<PathBuf> {
    match environment::path("TRUEPLAN_POLICY") {
        Some(list) if given.is_empty() => {
            std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
        }
        _ => given.into(),
    }
}

/// The project layer: what is [`named`], or else the `.trueplan` folders at and above `folder`.
pub fn project(given: &[PathBuf], folder: &Path) -> Result<Vec<Source>> {
    let named = named(given);
    if named.is_empty() { discovered(folder) } else { read(&named, Layer::Project) }
}

pub(super) fn discovered(folder: &Path) -> Result<Vec<Source>> {
    let mut paths = Vec::new();
    for folder in up_to_repository_root(folder) {
        let policies = folder.join(PROJECT_FOLDER);
        if files::exists(&policies)? {
            paths.extend(policy_files(&policies)?);
        }
    }
    sources(paths, Layer::Project)
}

/// The whole organisation layer, its verified bundles included, for a run in `folder`.
pub fn organisation(folder: &Path) -> Result<Vec<Source>> {
    let mut all = system(Path::new(SYSTEM_FOLDER), folder)?;
    if let Some(extra) = environment::path("TRUEPLAN_ORG_DIR") {
        let extra = extra.canonicalize().with_context(|| {
            format!("cannot open {}, which TRUEPLAN_ORG_DIR names", extra.display())
        })?;
        add_new(&mut all, organisation_folder(&extra, folder)?);
    }
    Ok(all)
}

/// Adds those of `more` whose text their layer does not have yet.
pub fn add_new(all: &mut Vec<Source>, more: Vec<Source>) {
    for source in more {
        let is_same = |other: &Source| {
            (other.layer, &other.text, &other.used_by)
                == (source.layer, &source.text, &source.used_by)
        };
        if !all.iter().any(is_same) {
            all.push(source);
        }
    }
}

/// What `system_folder` adds to the organisation layer. It need not exist.
pub fn system(system_folder: &Path, folder: &Path) -> Result<Vec<Source>> {
    if files::exists(system_folder)? {
        organisation_folder(system_folder, folder)
    } else {
        Ok(Vec::new())
    }
}

fn organisation_folder(policies: &Path, folder: &Path) -> Result<Vec<Source>> {
    let mut all = sources(policy_files(policies)?, Layer::Organisation)?;
    all.extend(bundle::trusted(policies, &up_to_repository_root(folder))?);
    if all.iter().all(is_blank) && unread::holds_files(policies) {
        bail!(
            "the organisation's folder {} holds files but yields no rule. Rules must be in *.hcl \
             files in the folder itself, or in a bundle that its {} names. If there are to be none, \
             empty the folder",
            policies.display(),
            bundle::TRUST_FILE,
        );
    }
    Ok(all)
}

/// Whether there is nothing but comments. A file with a mistake is left for the compiler to report.
fn is_blank(source: &Source) -> bool {
    let (mut problems, mut blocks) = (Problems::default(), 0);
    Reader::each_block(&File::new(&source.name, &source.text), &mut problems, |_, _| blocks += 1);
    blocks == 0 && problems.0.is_empty()
}

/// Reads files, and the policy files in folders. Each path must yield at least one.
pub fn read(paths: &[PathBuf], layer: Layer) -> Result<Vec<Source>> {
    let mut found = Vec::new();
    for path in paths {
        let inside = if path.is_dir() { policy_files(path)? } else { vec![path.clone()] };
        if inside.is_empty() {
            bail!("the policy folder {} holds no *.hcl file with rules", path.display());
        }
        if !files::exists(path)? {
            bail!("there is no policy file or folder at {}", path.display());
        }
        found.extend(inside);
    }
    sources(found, layer)
}

/// `*.hcl` in `folder` itself, without hidden files, editors' leavings and policy tests.
pub fn policy_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files::list(folder)?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".hcl")
            && !name.ends_with(".test.hcl")
            && !name.starts_with(['.', '#', '~'])
            && name != bundle::TRUST_FILE
            && !path.is_dir()
    });
    Ok(paths)
}

fn sources(mut paths: Vec<PathBuf>, layer: Layer) -> Result<Vec<Source>> {
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    let here = std::env::current_dir().unwrap_or_default();
    let source = |path: &Path| -> Result<Source> {
        // The organisation's files have one name, wherever the run starts.
        let short = path.strip_prefix(&here).ok().filter(|_| layer == Layer::Project);
        Ok(Source::new(short.unwrap_or(path).display().to_string(), files::read_text(path)?, layer))
    };
    let mut all = Vec::new();
    for path in paths {
        let using = source(&path)?;
        for (label, place) in BTreeMap::from_iter(used_folders(&using)) {
            let folder = path.parent().unwrap_or(&path).join(&label);
            let listed = folder.canonicalize().map_err(Into::into).and_then(|it| policy_files(&it));
            let shared = listed
                .with_context(|| format!("{place}: cannot use the folder {}", folder.display()))?;
            ensure!(
                !shared.is_empty(),
                "{place}: the folder {} holds no *.hcl file with rules",
                folder.display()
            );
            for file in shared {
                let used_by = Some(UsedBy { file: using.name.clone(), label: label.clone() });
                all.push(Source { used_by, ..source(&file)? });
            }
        }
        all.push(using);
    }
    Ok(all)
}

/// The root of the repository that `folder` is in.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    up_to_repository_root(folder).pop().filter(|top| is_repository_root(top))
}

/// `folder` and its parents as far as the repository's root. Outside a repository it is `folder`
/// alone, so that nobody can plant a policy in a shared parent such as `/tmp`.
fn up_to_repository_root(folder: &Path) -> Vec<&Path> {
    // Terragrunt runs in a download below the unit, which may be a checkout of someone's module.
    let start = terragrunt::unit_of(folder).unwrap_or(folder);
    let height = start.ancestors().position(is_repository_root).unwrap_or(0);
    start.ancestors().take(height + 1).collect()
}

fn is_repository_root(folder: &Path) -> bool {
    [".git", ".hg", ".jj", ".svn"].iter().any(|mark| folder.join(mark).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file holds its own name.
    fn tree(names: &[&str]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for name in names {
            crate::os::atomic::replace(&root.path().join(name), name.as_bytes(), 0o644).unwrap();
        }
        root
    }

    fn found(root: &tempfile::TempDir, folder: &str) -> Vec<String> {
        discovered(&root.path().join(folder)).unwrap().into_iter().map(|s| s.text).collect()
    }

    #[test]
    fn discovery_stops_at_the_repository_root() {
        let root = tree(&[
            ".trueplan/outside.hcl",
            "r/.git",
            "r/.trueplan/root.hcl",
            "r/a/.trueplan/unit.hcl",
            "r/a/.terragrunt-cache/x/.git",
            "r/a/.terragrunt-cache/x/.trueplan/module.hcl",
            "loose/.trueplan/own.hcl",
        ]);
        let both = ["r/a/.trueplan/unit.hcl", "r/.trueplan/root.hcl"];
        assert_eq!(found(&root, "r/a"), both);
        assert_eq!(found(&root, "r/a/.terragrunt-cache/x"), both);
        assert_eq!(found(&root, "loose"), ["loose/.trueplan/own.hcl"]);
    }

    #[test]
    fn backups_hidden_files_and_tests_are_left_out() {
        let names = ["A.HCL", "a.hcl~", "a.hcl.bak", "#a.hcl#", ".#a.hcl", "._a.hcl", "a.test.hcl"]
            .map(|name| format!(".trueplan/{name}"));
        assert_eq!(found(&tree(&names.each_ref().map(String::as_str)), ""), [".trueplan/A.HCL"]);
    }

    #[test]
    fn a_named_path_must_yield_a_file_and_counts_once() {
        let root = tree(&["full/a.hcl", "empty/a.hcl~"]);
        let read = |names: &[&str]| {
            read(&names.iter().map(|n| root.path().join(n)).collect::<Vec<_>>(), Layer::Project)
        };
        assert_eq!(read(&["full", "full/a.hcl"]).unwrap().len(), 1);
        assert!(read(&["full", "empty"]).unwrap_err().to_string().contains("holds no *.hcl"));
        assert!(read(&["gone"]).unwrap_err().to_string().contains("no policy file or folder"));
    }
}
