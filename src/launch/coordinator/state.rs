//! Reading the state that a command works on, beside the command and only if a proxy needs it.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use super::addresses::{AddressIndex, Addresses};
use crate::launch::plan_file::{Embedded, PlanFile};
use crate::launch::real_cli::RealCli;
use crate::launch::{Invocation, Operation};
use crate::policy::Policy;
use crate::value::Text;
use crate::workspace::instances::{self, Contents};
use crate::workspace::{WorkingFolder, backend};

/// Up to this size, a file is read sooner than the CLI takes in even a small provider's schemas.
const QUICK_BYTES: u64 = 1 << 20;
/// With fewer bytes of schemas, leaving some out saves less than a `state pull` costs.
const WORTH_A_WAIT: usize = 1 << 20;
/// About the most that leaving them out saves.
const WAIT_FOR_TYPES: Duration = Duration::from_secs(2);
/// How long a `state pull` may take where addresses only name objects, and where a rule needs them.
const PULL_LIMIT: Duration = Duration::from_secs(20);
const NEEDED_PULL_LIMIT: Duration = Duration::from_secs(120);

pub struct State {
    /// Until the reading begins. There is none for a command that plans no stored object.
    source: Option<Source>,
    /// Whether it is a small file, or one that is not there yet.
    is_quick: bool,
    /// With when it began.
    reading: Option<(Receiver<Result<Stored>>, Instant)>,
    stored: Result<Stored>,
}

/// What is kept of a state.
#[derive(Default)]
struct Stored {
    index: AddressIndex,
    types: BTreeSet<Text>,
}

/// The first of these three that can be read is.
struct Source {
    saved_plan: Option<PathBuf>,
    /// The local backend's.
    file: Option<PathBuf>,
    /// The limit of a `state pull`. `None` under `-state`, which that does not heed.
    pull: Option<Duration>,
    working_folder: WorkingFolder,
    run_folder: PathBuf,
}

impl State {
    pub fn of(
        policy: &Policy,
        invocation: &Invocation,
        working_folder: &WorkingFolder,
        saved_plan: Option<PathBuf>,
        run_folder: &Path,
    ) -> Self {
        let usual = backend::state_path(working_folder);
        let named = invocation.last_option("state").filter(|_| usual.is_some());
        let file = named.map(|name| working_folder.path.join(name)).or(usual);
        let is_small = |path: &PathBuf| !path.metadata().is_ok_and(|it| it.len() > QUICK_BYTES);
        let is_quick = saved_plan.as_ref().or(file.as_ref()).is_some_and(is_small);
        let limit = if policy.first_address().is_some() { NEEDED_PULL_LIMIT } else { PULL_LIMIT };
        // `test` has states of its own.
        let source = (invocation.operation() != Operation::Other).then(|| Source {
            saved_plan,
            file,
            pull: named.is_none().then_some(limit),
            working_folder: working_folder.clone(),
            run_folder: run_folder.into(),
        });
        let is_quick = is_quick || source.is_none();
        Self { source, is_quick, reading: None, stored: Ok(Stored::default()) }
    }

    pub fn begin(&mut self, cli: Option<&RealCli>) {
        let Some(source) = self.source.take() else { return };
        let (cli, (done, result)) = (cli.cloned(), mpsc::channel());
        self.stored = Err(anyhow!("its reader failed"));
        _ = thread::Builder::new().spawn(move || _ = done.send(source.read(cli)));
        self.reading = Some((result, Instant::now()));
    }

    pub fn index(&mut self, cli: Option<&RealCli>) -> Result<&mut AddressIndex> {
        Ok(&mut self.stored(cli, Duration::MAX)?.index)
    }

    /// Whether leaving schemas out of so many bytes saves more than the reading costs.
    pub fn is_worth_reading_for(&self, schema_bytes: usize) -> bool {
        self.is_quick || schema_bytes >= WORTH_A_WAIT
    }

    /// The types of the stored objects, unless serving every schema is quicker than waiting for them.
    pub fn types(&mut self, cli: Option<&RealCli>) -> Option<&BTreeSet<Text>> {
        let wait = if self.is_quick { Duration::MAX } else { WAIT_FOR_TYPES };
        Some(&self.stored(cli, wait).ok()?.types)
    }

    /// Waits for the reading to end, but no longer than `wait` from its beginning.
    fn stored(&mut self, cli: Option<&RealCli>, wait: Duration) -> Result<&mut Stored> {
        self.begin(cli);
        if let Some((result, began)) = &self.reading {
            match result.recv_timeout(wait.saturating_sub(began.elapsed())) {
                Ok(stored) => self.stored = stored,
                Err(RecvTimeoutError::Disconnected) => {}
                Err(timeout) => return Err(timeout.into()),
            }
            self.reading = None;
        }
        self.stored.as_mut().map_err(|error| anyhow!("{error:#}"))
    }
}

impl Source {
    fn read(self, cli: Option<RealCli>) -> Result<Stored> {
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
            (None | Some(Err(_)), Some(limit)) => (cli
                .context("the CLI's binary cannot be found")?)
            .pull(&self.working_folder, &self.run_folder, limit, |state| instances::read(state))?,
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
