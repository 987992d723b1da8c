//! The modules and files of a Terraform configuration, found as the CLIs find them.
//!
//! Nothing here fails. A configuration that is wrong is the CLI's to report, and one that trueplan
//! cannot read may still be right.

mod file;
pub mod ignore_changes;
mod manifest;
pub mod moves;
mod nodes;
mod outline;
pub mod reactions;
mod references;
pub mod requirements;
pub mod sources;
pub mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::WorkingFolder;
use super::cli_config::Cli;
use crate::os::files;
pub use file::{Block, Body, File};
pub use manifest::Manifest;

pub struct Configuration {
    /// By folder, so a module that is called many times is here once.
    pub modules: BTreeMap<PathBuf, Module>,
    /// The folder of each call, by a key such as `network.subnets`. The root module's is empty.
    pub folders: BTreeMap<String, PathBuf>,
    /// Whether every module that is called was found, and is whole.
    pub is_whole: bool,
}

pub struct Module {
    /// In the order in which they take effect: the override files come last.
    pub files: Vec<File>,
    /// Whether every file could be read.
    pub is_whole: bool,
}

impl Configuration {
    /// The root module and those that it calls, at any depth. `init`'s list of modules says where
    /// each is, but also keeps some that are no longer called.
    pub fn read(working_folder: &WorkingFolder, cli: Cli) -> Self {
        let mut installed = installed(working_folder).unwrap_or_default();
        let mut configuration =
            Self { modules: BTreeMap::new(), folders: BTreeMap::new(), is_whole: true };
        let mut calls_in = BTreeMap::new();
        let mut pending = vec![(String::new(), working_folder.path.clone())];
        while let Some((prefix, folder)) = pending.pop() {
            configuration.folders.insert(prefix.trim_end_matches('.').into(), folder.clone());
            let calls = calls_in.entry(folder).or_insert_with_key(|folder| {
                let module = Module::read(folder, cli);
                let calls = module.calls();
                configuration.is_whole &= module.is_whole;
                configuration.modules.insert(folder.clone(), module);
                calls
            });
            for key in calls.iter().map(|name| format!("{prefix}{name}")) {
                match installed.remove(&key) {
                    Some(folder) => pending.push((key + ".", working_folder.path.join(folder))),
                    None => configuration.is_whole = false,
                }
            }
        }
        configuration
    }

    /// The configuration as each CLI reads it, or just one if both read the same. `None` unless they
    /// are whole. OpenTofu is sometimes installed under Terraform's name, so the name decides nothing.
    pub fn of_either_cli(working_folder: &WorkingFolder) -> Option<Vec<Self>> {
        let mut all = vec![Self::read(working_folder, Cli::Tofu)];
        if all.iter().flat_map(Self::files).any(File::is_for_tofu) {
            all.push(Self::read(working_folder, Cli::Terraform));
        }
        all.iter().all(|it| it.is_whole).then_some(all)
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.modules.values().flat_map(|module| &module.files)
    }
}

impl Module {
    pub fn read(folder: &Path, cli: Cli) -> Self {
        let Ok(listed) = files::list(folder) else {
            return Self { files: Vec::new(), is_whole: false };
        };
        let paths = in_effect(listed.into_iter().filter(|path| !path.is_dir()).collect(), cli);
        let read = |path: &PathBuf| File::parse(path, &files::read(path).ok()?);
        let files: Vec<_> = paths.iter().filter_map(read).collect();
        Self { is_whole: files.len() == paths.len(), files }
    }

    /// The names of its `module` blocks.
    fn calls(&self) -> BTreeSet<String> {
        let blocks = self.files.iter().flat_map(|file| file.blocks("module", 1));
        blocks.map(|block| block.labels.concat()).collect()
    }
}

/// How many labels each kind of top-level block takes.
fn labels(kind: &str) -> Option<usize> {
    match kind {
        "terraform" | "locals" | "import" | "moved" | "removed" => Some(0),
        "provider" | "variable" | "output" | "module" | "check" => Some(1),
        "resource" | "data" | "ephemeral" | "action" => Some(2),
        _ => None,
    }
}

/// Those of a folder's `paths` that `cli` reads, in the order in which they take effect.
fn in_effect(paths: BTreeSet<PathBuf>, cli: Cli) -> Vec<PathBuf> {
    let is_override = |path: &PathBuf| {
        let name = path.file_name()?.to_string_lossy();
        let (native, json) =
            name.strip_suffix(".json").map_or((&*name, ""), |name| (name, ".json"));
        let (stem, ending) = native.rsplit_once('.')?;
        let is_read = match (cli, ending) {
            (Cli::Terraform, "tf") | (Cli::Tofu, "tofu") => true,
            (Cli::Tofu, "tf") => {
                !paths.contains(&path.with_file_name(format!("{stem}.tofu{json}")))
            }
            _ => false,
        };
        (is_read && !name.starts_with('.'))
            .then(|| stem == "override" || stem.ends_with("_override"))
    };
    let ranked: BTreeSet<_> =
        paths.iter().filter_map(|path| Some((is_override(path)?, path))).collect();
    ranked.into_iter().map(|(_, path)| path.clone()).collect()
}

/// Whether a `.tftest.hcl` file may run a module of its own, which `validate` then reads too.
pub fn has_test_modules(working_folder: &WorkingFolder) -> bool {
    installed(working_folder).unwrap_or_default().keys().any(|key| key.starts_with("test."))
}

/// The folder of each module that `init` has seen, by a key such as `network.subnets`.
fn installed(working_folder: &WorkingFolder) -> Option<BTreeMap<String, PathBuf>> {
    Some(Manifest::read(working_folder)?.modules.into_iter().map(|it| (it.key, it.dir)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cli_reads_its_own_files_and_the_overrides_last() {
        let all = "a_override.tf b.tf b.tf.json b.tofu c.tf.json c.tofu.json .d.tf e.tf~ e.tfvars \
                   e.tftest.hcl e.json noverride.tf override.tf.json z.tf";
        for (cli, read) in [
            (
                Cli::Terraform,
                "b.tf b.tf.json c.tf.json noverride.tf z.tf a_override.tf override.tf.json",
            ),
            (
                Cli::Tofu,
                "b.tf.json b.tofu c.tofu.json noverride.tf z.tf a_override.tf override.tf.json",
            ),
        ] {
            let found = in_effect(all.split(' ').map(PathBuf::from).collect(), cli);
            assert_eq!(found, read.split(' ').map(PathBuf::from).collect::<Vec<_>>());
        }
    }
}
