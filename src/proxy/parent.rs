//! The CLI that launched this proxy: its command, and the configuration that it has loaded.

use std::cell::OnceCell;

use crate::engine::Ignorable;
use crate::launch::plan_file::PlanFile;
use crate::launch::{Invocation, Operation};
use crate::workspace::WorkingFolder;
use crate::workspace::cli_config::Cli;
use crate::workspace::configuration::moves::Moves;
use crate::workspace::configuration::sources::{Source, Sources};
use crate::workspace::configuration::{Configuration, has_test_modules, ignore_changes};

pub struct Parent {
    pub working_folder: WorkingFolder,
    /// `None` if it cannot be read.
    pub invocation: Option<Invocation>,
    pub operation: Operation,
    configurations: OnceCell<Option<&'static [Configuration]>>,
    sources: OnceCell<Option<Vec<Sources<'static>>>>,
    moves: OnceCell<Vec<Moves>>,
}

impl Parent {
    pub fn new(working_folder: WorkingFolder) -> Self {
        let invocation = Invocation::of_parent();
        let operation = invocation.as_ref().map_or(Operation::Other, Invocation::operation);
        Self {
            working_folder,
            invocation,
            operation,
            configurations: OnceCell::new(),
            sources: OnceCell::new(),
            moves: OnceCell::new(),
        }
    }

    pub fn is_on(&self, switch: &str) -> bool {
        self.invocation.as_ref().is_some_and(|it| it.is_on(switch))
    }

    pub fn skips_refresh(&self) -> bool {
        self.invocation
            .as_ref()
            .is_some_and(|it| it.last_option("refresh").is_some() && !it.is_on("refresh"))
    }

    pub fn is_refresh(&self) -> bool {
        self.invocation.as_ref().and_then(Invocation::subcommand) == Some("refresh")
    }

    /// What is on disk, as [`Configuration::of_either_cli`] reads it.
    pub fn configurations(&self) -> Option<&'static [Configuration]> {
        let read = || Configuration::of_either_cli(&self.working_folder).map(|all| &*all.leak());
        *self.configurations.get_or_init(read)
    }

    /// Where `attribute` comes from, in the objects of `type_name` that have these names.
    pub fn source(&self, type_name: &str, addresses: &[Vec<&str>], attribute: &str) -> Source {
        let has_others =
            || self.operation == Operation::Other && has_test_modules(&self.working_folder);
        let read =
            || self.configurations().filter(|_| !has_others())?.iter().map(Sources::of).collect();
        let all = self.sources.get_or_init(read).iter().flatten();
        all.map(|it| it.source(type_name, addresses, attribute)).max().unwrap_or(Source::Sensitive)
    }

    /// Where the object at `address` moves to, as either CLI reads the configuration.
    pub fn destinations(&self, address: &str) -> impl Iterator<Item = String> {
        let read = || {
            Cli::BOTH.map(|cli| Moves::of(&Configuration::read(&self.working_folder, cli))).into()
        };
        self.moves.get_or_init(read).iter().filter_map(move |moves| moves.destination(address))
    }

    /// `None` if the configuration cannot be read.
    pub fn ignorable(&self, type_name: &str) -> Option<Ignorable> {
        match &self.operation {
            Operation::ApplySaved(file) if let Ok(Some(mut plan)) = PlanFile::open(file) => {
                ignore_changes::of_type(plan.configuration_files()?.iter(), type_name)
            }
            Operation::Other if has_test_modules(&self.working_folder) => None,
            _ => ignore_changes::of_type(
                self.configurations()?.iter().flat_map(Configuration::files),
                type_name,
            ),
        }
    }
}
