//! Where a command's objects are stored.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::addresses::{AddressIndex, Addresses};
use crate::launch::Launch;
use crate::launch::backend::Pull;
use crate::launch::plan_file::{Embedded, PlanFile};
use crate::value::Text;
use crate::workspace::instances::{self, Contents};
use crate::workspace::local_backend;

/// Up to this size, a file is read sooner than the CLI takes in even a small provider's schemas.
const QUICK_BYTES: u64 = 1 << 20;

/// What is kept of a state.
#[derive(Default)]
pub struct Stored {
    pub index: AddressIndex,
    pub types: BTreeSet<Text>,
}

/// The first of these that can be read is.
pub struct Source {
    pub saved_plan: Option<PathBuf>,
    /// The local backend's.
    file: Option<PathBuf>,
    /// `None` under `-state`, which `state pull` does not heed.
    pull: Option<Pull>,
}

impl Source {
    /// `None` for a command that plans no object of the folder's state. `test` has states of its own.
    pub fn of(launch: &Launch) -> Result<Option<Self>> {
        let Launch { invocation, working_folder, run, .. } = launch;
        if !matches!(invocation.subcommand(), Some("plan" | "apply" | "destroy")) {
            return Ok(None);
        }
        let usual = local_backend::state_path(working_folder);
        let named = launch.last_option("state").filter(|_| usual.is_some());
        let saved_plan = invocation.plan_to_apply().filter(|_| run.applies_saved_plan);
        Ok(Some(Self {
            saved_plan: saved_plan.map(|name| working_folder.path.join(name)),
            file: named.map(|name| working_folder.path.join(name)).or(usual),
            pull: named.is_none().then(|| launch.pull()).transpose()?,
        }))
    }

    /// Whether it is a small file, or one that is not there yet.
    pub fn is_quick(&self) -> bool {
        let is_small = |path: &PathBuf| !path.metadata().is_ok_and(|it| it.len() > QUICK_BYTES);
        self.saved_plan.as_ref().or(self.file.as_ref()).is_some_and(is_small)
    }

    pub fn read(self) -> Result<Stored> {
        if let Some(path) = &self.saved_plan {
            let read = || PlanFile::open(path)?.map(planned).transpose();
            if let Some(found) =
                read().with_context(|| format!("cannot read {}", path.display()))?
            {
                return Ok(found);
            }
        }
        let Contents { instances, types } = match (self.file.as_deref().map(stored), self.pull) {
            // Only the CLI can decrypt a file.
            (None | Some(Err(_)), Some(pull)) => pull.read(|state| instances::read(state))?,
            (contents, _) => contents.transpose()?.unwrap_or_default(),
        };
        Ok(Stored { index: AddressIndex::new(instances, itself), types })
    }
}

fn itself(address: Text) -> Addresses {
    [address].into()
}

fn stored(path: &Path) -> Result<Contents> {
    let read = || match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Contents::default()),
        file => instances::read(file?),
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The objects that the apply of `plan` will load, each with the addresses that it was planned under.
///
/// A plan's states have each object where it has moved to. Twins that the refresh has told apart
/// were still twins when they were planned.
fn planned(mut plan: PlanFile) -> Result<Stored> {
    let origins = plan.origins()?;
    let Contents { instances, mut types } = plan.state(Embedded::Stored)?;
    let stored = AddressIndex::new(instances, itself);
    let twins: HashMap<_, _> =
        stored.twins().flat_map(|all| all.iter().map(move |one| (one, all))).collect();
    let origin = |address: &Text| origins.get(address).cloned().unwrap_or(Some(address.clone()));
    let prior = plan.state(Embedded::Prior)?;
    types.extend(prior.types);
    let index = AddressIndex::new(prior.instances, |address| match twins.get(&address) {
        Some(all) => all.iter().map(origin).collect::<Option<_>>().unwrap_or_default(),
        None => origin(&address).into_iter().collect(),
    });
    Ok(Stored { index, types })
}
