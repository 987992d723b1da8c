//! What the command that started a run does for its proxies.
//!
//! The CLI launches a provider anew for each phase, keeps its output, and names no object in any
//! call. So the command reads the state, remembers from one launch to the next, and prints.

mod addresses;
mod first_plans;
mod observations;
mod output;
mod replacements;
mod state;
mod types;
mod warnings;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::Result;
use serde_json::value::RawValue;

pub use addresses::Signature;
pub use observations::{Adoption, Note, Observations};
pub use replacements::Create;
pub use types::Caller;

use super::channel::{Loaded, Message, Request, TypesInUse};
use super::real_cli::RealCli;
use super::{Invocation, Operation, Run, plan_file};
use crate::policy::Policy;
use crate::workspace::WorkingFolder;
use crate::workspace::configuration::types::Types;
use addresses::AddressIndex;
use first_plans::FirstPlans;
use output::Output;
use replacements::Replacements;
use state::State;
use types::UsedTypes;
use warnings::Warnings;

pub struct Coordinator {
    pub output: Output,
    /// The CLI that launched the first proxy.
    cli: OnceLock<RealCli>,
    state: Mutex<State>,
    types: Mutex<Option<UsedTypes>>,
    warnings: Mutex<Warnings>,
    replacements: Mutex<Replacements>,
    first_plans: Mutex<FirstPlans>,
    saved_plan: Option<PathBuf>,
    /// Whether an apply follows the plan.
    applies: bool,
    observations: Mutex<Observations>,
}

impl Coordinator {
    /// `folder` is the run's private one.
    pub(super) fn new(
        run: &Run,
        policy: &Policy,
        invocation: &Invocation,
        working_folder: &WorkingFolder,
        folder: &Path,
    ) -> Result<Self> {
        let saved_plan = invocation.plan_to_apply().filter(|_| run.applies_saved_plan);
        let saved_plan = saved_plan.map(|name| working_folder.path.join(name));
        let warnings = match invocation.operation() {
            Operation::Plan | Operation::Apply => Warnings::new(policy, true),
            Operation::Destroy => Warnings::new(policy, false),
            Operation::ApplySaved(_) | Operation::Other => Warnings::default(),
        };
        let types = run
            .is_coordinated
            .then(|| UsedTypes::of(invocation, working_folder, saved_plan.clone()));
        let output = Output::open(run, folder)?;
        if !run.wraps && !run.is_coordinated && invocation.operation() != Operation::Other {
            output.tell_outer()?;
        }
        Ok(Self {
            output,
            cli: OnceLock::new(),
            state: State::of(policy, invocation, working_folder, saved_plan.clone(), folder).into(),
            types: types.flatten().into(),
            warnings: warnings.into(),
            replacements: Mutex::default(),
            first_plans: Mutex::default(),
            saved_plan,
            applies: invocation.subcommand() != Some("plan"),
            observations: Mutex::default(),
        })
    }

    pub(super) fn answer(&self, message: Message) -> Result<Box<RawValue>> {
        let output = &self.output;
        match message {
            Message::Launched(it) => it.reply(|it| {
                it.cli.into_iter().for_each(|cli| _ = self.cli.set(cli));
                output.launched()
            }),
            Message::Closing(it) => it.reply(|it| {
                output.print(Some(it.proxy));
                Ok(())
            }),
            Message::AppendLog(it) => it.reply(|it| output.append_log(&it.lines)),
            Message::ShowRewrites(it) => it.reply(|it| output.hold(it.proxy, it.entries)),
            Message::Observe(it) => it.reply(|it| {
                self.observations().add(it.note);
                Ok(())
            }),
            Message::AdoptedRecord(it) => {
                it.reply(|it| Ok(self.observations().adopted.get(&it.key).cloned()))
            }

            Message::BeginReading(it) => it.reply(|_| {
                locked(&self.state).begin(self.cli());
                Ok(())
            }),
            Message::RequireState(it) => it.reply(|_| self.index(|_| ())),
            Message::TypesInUse(it) => it.reply(|it| Ok(self.types(it))),
            Message::Loaded(it) => it.reply(|Loaded { type_name, stored, signature }| {
                self.index(|index| {
                    index.load(type_name.clone(), stored, signature);
                    locked(&self.warnings).loaded(index, &type_name, index.addresses(signature));
                })
            }),
            Message::Refreshed(it) => {
                it.reply(|it| self.index(|index| index.follow(it.from, it.to)))
            }
            Message::Imported(it) => it.reply(|it| self.index(|index| index.disown(it.signature))),
            Message::AddressesOf(it) => {
                it.reply(|it| self.index(|index| Vec::from_iter(index.addresses(it.signature))))
            }
            Message::Marked(it) => it.reply(|it| self.index(|index| index.marked(&it.addresses))),

            Message::Configured(it) => it.reply(|it| {
                locked(&self.replacements).configured(it.proxy);
                Ok(())
            }),
            Message::Creating(it) => it.reply(|it| Ok(locked(&self.replacements).add(it.create))),
            Message::AllTainted(it) => {
                it.reply(|_| self.index(|index| Vec::from_iter(index.tainted().clone())))
            }
            Message::LoadedTainted(it) => {
                it.reply(|it| Ok(locked(&self.warnings).take_tainted(&it.type_name)))
            }
            Message::PlannedReplacements(it) => it.reply(|_| self.planned_replacements()),

            Message::Planned(it) => it.reply(|it| {
                locked(&self.first_plans).add(Some(it.proxy), it.type_name, it.planned);
                Ok(())
            }),
            Message::EarlierPlans(it) => it.reply(|it| {
                Ok(locked(&self.first_plans).of(&it.type_name, self.saved_plan.as_deref()))
            }),
        }
    }

    /// `None` until it has launched a proxy.
    pub(super) fn cli(&self) -> Option<&RealCli> {
        self.cli.get()
    }

    pub fn observations(&self) -> MutexGuard<'_, Observations> {
        locked(&self.observations)
    }

    pub(super) fn forget_plan(&self) {
        *locked(&self.replacements) = Replacements::default();
    }

    /// Whether the plan passes values to a replacing object.
    pub fn has_replacement(&self) -> bool {
        locked(&self.replacements).has_replacement()
    }

    /// Waits for the state.
    fn index<T>(&self, work: impl FnOnce(&mut AddressIndex) -> T) -> Result<T> {
        let mut state = locked(&self.state);
        let index = state.index(self.cli())?;
        locked(&self.warnings).check_addresses(index);
        Ok(work(index))
    }

    fn types(&self, TypesInUse { caller, schema_bytes }: TypesInUse) -> Option<Types> {
        if !locked(&self.state).is_worth_reading_for(schema_bytes) {
            return None;
        }
        let mut types = locked(&self.types).as_mut()?.types(caller)?;
        types.names.extend(locked(&self.state).types(self.cli())?.iter().cloned());
        Some(types)
    }

    fn planned_replacements(&self) -> Result<Vec<Vec<u8>>> {
        let saved = self.saved_plan.as_deref().map(plan_file::privates).transpose()?;
        let saved = saved.iter().flatten().flatten().map(|private| &private[..]);
        let replacements = locked(&self.replacements);
        Ok(replacements.left().filter(|_| self.applies).chain(saved).map(Vec::from).collect())
    }
}

pub(super) fn locked<T>(part: &Mutex<T>) -> MutexGuard<'_, T> {
    part.lock().unwrap_or_else(PoisonError::into_inner)
}
