//! What is on disk: modules, CLI configuration, lock file, installed providers, policy layers and bundles.

mod address;
pub mod backend;
pub mod bundle;
pub mod cli_config;
pub mod configuration;
pub mod instances;
pub mod layers;
pub mod lock;
pub mod loose_hcl;
pub mod package;
pub mod signing;
pub mod state;
mod terragrunt;
pub mod test_files;
pub mod version;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub use address::Address;
pub use lock::Locked;
pub use package::Package;

use crate::os::{environment, own_folder};

pub const DATA_VARIABLE: &str = "TF_DATA_DIR";

/// A folder that Terraform runs in.
#[derive(Clone, Debug)]
pub struct WorkingFolder {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// `.terraform`, or what `TF_DATA_DIR` names.
    pub data_dir: PathBuf,
}

impl WorkingFolder {
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = (folder.canonicalize())
            .with_context(|| format!("cannot open the working folder {}", folder.display()))?;
        let data_dir =
            folder.join(environment::path(DATA_VARIABLE).unwrap_or_else(|| ".terraform".into()));
        Ok(Self { path: folder, data_dir })
    }

    /// The current folder, or in a Terragrunt unit the copy of it in which the CLI runs.
    pub fn here() -> Result<Self> {
        Self::open(&terragrunt::working_copy(Path::new(".")).unwrap_or(".".into()))
    }

    /// The folder as its user knows it: the unit, for a copy in Terragrunt's cache.
    pub fn home(&self) -> &Path {
        terragrunt::unit_of(&self.path).unwrap_or(&self.path)
    }

    pub fn lock_file(&self) -> PathBuf {
        self.path.join(".terraform.lock.hcl")
    }

    /// The providers in the lock file. There are none if there is no such file.
    pub fn locked(&self) -> Result<Vec<Locked>> {
        lock::read(&self.lock_file())
    }

    /// The provider that a launch as `…/terraform-provider-<type>` stands for.
    ///
    /// A link in `…/providers/<host>/<namespace>/<type>/` stands for that address alone. One in any
    /// other folder stands for the only locked provider of its type.
    pub fn provider_for(&self, launched_as: &Path) -> Result<Locked> {
        let name = (launched_as.file_name().and_then(OsStr::to_str))
            .and_then(|name| name.strip_prefix(address::EXECUTABLE_PREFIX))
            .and_then(|rest| rest.split(['_', '.']).next())
            .with_context(|| format!("{} is not a provider's name", launched_as.display()))?;
        let folder = launched_as.parent().unwrap_or(launched_as);
        let exact = Address::of_link_folder(folder).filter(|address| address.name == name);
        let mut found = self.locked()?;
        found.retain(|locked| match &exact {
            Some(address) => locked.address == *address,
            None => locked.address.name == name,
        });
        if found.iter().any(|locked| folder.ends_with(locked.address.to_string())) {
            found.retain(|locked| folder.ends_with(locked.address.to_string()));
        }
        match found.as_slice() {
            [locked] => Ok(locked.clone()),
            [] => bail!(
                "{} does not lock the provider {}, so trueplan cannot tell which version to start. \
                 Terraform's own `init` deletes the lock entry of an overridden provider. \
                 Restore the lock file from version control if it had the entry, then run {INIT}",
                self.lock_file().display(),
                exact.map_or_else(|| format!("\"{name}\""), |address| address.to_string()),
            ),
            [first, second, ..] => bail!(
                "{} could stand for {} or for {}. Use `trueplan run` or `trueplan install`, \
                 which give each provider its own override folder",
                launched_as.display(),
                first.address,
                second.address,
            ),
        }
    }

    /// What `init` installed for `locked`. It is not verified yet.
    pub fn package(&self, locked: &Locked) -> Result<Package> {
        Package::find(&self.data_dir, locked)
    }

    /// Where rewrites are logged, unless a run that is under way has settled on another file.
    pub fn log(&self) -> Result<PathBuf> {
        Ok(match environment::path("TRUEPLAN_LOG") {
            Some(path) => std::path::absolute(path)?,
            None => self.own_data().join("rewrites.jsonl"),
        })
    }

    /// Where this user's runs in the folder keep their files. It need not exist.
    pub fn own_data(&self) -> PathBuf {
        let of_unit = terragrunt::unit_of(&self.data_dir).map(|unit| unit.join(".terraform"));
        own_folder::instead_of(&of_unit.as_ref().unwrap_or(&self.data_dir).join("trueplan"))
    }
}

/// The cure for a missing or damaged provider. A plain `init` would run under the override.
const INIT: &str = "`trueplan run -- terraform init` (or `tofu init`)";

#[cfg(test)]
mod tests {
    use super::*;

    fn launched(locked: &[&str], launched_as: &str) -> Result<String> {
        let folder = tempfile::tempdir().unwrap();
        let working_folder = WorkingFolder::open(folder.path()).unwrap();
        let entry = |address| format!("provider \"{address}\" {{ version = \"1.0.0\" }}\n");
        std::fs::write(working_folder.lock_file(), locked.iter().map(entry).collect::<String>())?;
        Ok(working_folder.provider_for(Path::new(launched_as))?.address.to_string())
    }

    #[test]
    fn a_link_folder_tells_providers_of_one_type_apart() {
        let both = ["a.io/one/x", "a.io/two/x"];
        for link in ["/r/providers/a.io/two/x", "/by/hand/a.io/two/x"] {
            assert_eq!(launched(&both, &format!("{link}/terraform-provider-x")).unwrap(), both[1]);
        }
        let flat = launched(&both, "/flat/terraform-provider-x").unwrap_err().to_string();
        assert!(flat.contains("a.io/one/x or for a.io/two/x"), "{flat}");
    }

    #[test]
    fn a_flat_folder_stands_for_the_only_provider_of_the_type() {
        let locked = ["a.io/one/x", "a.io/one/x-beta"];
        assert_eq!(launched(&locked, "/flat/terraform-provider-x_v1").unwrap(), locked[0]);
        assert_eq!(launched(&locked, "/flat/terraform-provider-x-beta").unwrap(), locked[1]);
    }

    #[test]
    fn another_namespace_never_stands_in_for_a_lost_entry() {
        let error = launched(&["a.io/one/x"], "/r/providers/a.io/two/x/terraform-provider-x");
        let error = error.unwrap_err().to_string();
        assert!(error.contains("a.io/two/x") && error.contains("trueplan run -- terraform init"));
    }
}
