//! Which types the user's command can come across, short of those in the state.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use serde::{Deserialize, Serialize};

use crate::launch::Invocation;
use crate::launch::plan_file::PlanFile;
use crate::os::parent;
use crate::workspace::WorkingFolder;
use crate::workspace::configuration::has_test_modules;
use crate::workspace::configuration::types::Types;

/// The options that are known to make the CLI read no more than the configuration and the state.
const PLAIN_OPTIONS: &str = "auto-approve backup compact-warnings concise consolidate-errors \
    consolidate-warnings deprecation destroy detailed-exitcode exclude exclude-file \
    generate-config-out input invoke json json-into lock lock-timeout minimal-refresh no-color no-tests out \
    parallelism refresh refresh-only replace show-sensitive state state-out target target-file \
    test-directory var var-file";

/// The CLI that has launched a proxy. A provisioner or a script may have started it, with other words.
#[derive(Serialize, Deserialize)]
pub struct Caller {
    process: String,
    command: String,
}

impl Caller {
    /// `parent` is the CLI that has launched this proxy.
    pub fn new(parent: &Invocation, working_folder: &WorkingFolder) -> Self {
        Self { process: parent::id(), command: parent.digest(working_folder) }
    }
}

pub struct UsedTypes {
    command: String,
    working_folder: WorkingFolder,
    /// The CLI that asked first. A script may change the files before it runs the command again.
    process: Option<String>,
    reading: Option<JoinHandle<Option<Types>>>,
    is_saved: bool,
    types: Option<Types>,
}

impl UsedTypes {
    /// `None` if the command may need any schema.
    pub fn of(
        invocation: &Invocation,
        working_folder: &WorkingFolder,
        saved: Option<PathBuf>,
    ) -> Option<Self> {
        let is_bounded = match invocation.subcommand()? {
            "apply" if saved.is_some() => true,
            "plan" | "apply" | "destroy" => !invocation.has_operands(),
            "validate" => !invocation.has_operands() && !has_test_modules(working_folder),
            _ => false,
        };
        let is_plain = |name: &OsStr| PLAIN_OPTIONS.split(' ').any(|plain| name == plain);
        if !is_bounded || !invocation.option_names().all(is_plain) {
            return None;
        }
        let (is_saved, folder) = (saved.is_some(), working_folder.clone());
        let reading = thread::Builder::new().spawn(move || read(&folder, saved)).ok();
        let (command, working_folder) = (invocation.digest(working_folder), working_folder.clone());
        Some(Self { command, working_folder, process: None, reading, is_saved, types: None })
    }

    /// `None` in any doubt.
    ///
    /// The CLI reads the files between its start and its first launch, and may wait long for a lock
    /// or an input before or after. So they are read at both ends, in case they are edited meanwhile.
    pub fn types(&mut self, Caller { process, command }: Caller) -> Option<Types> {
        if command != self.command || *self.process.get_or_insert(process.clone()) != process {
            return None;
        }
        if let Some(reading) = self.reading.take() {
            let mut types = reading.join().ok()??;
            if !self.is_saved {
                types.extend(Types::configured(&self.working_folder)?);
            }
            self.types = Some(types);
        }
        self.types.clone()
    }
}

fn read(working_folder: &WorkingFolder, saved_plan: Option<PathBuf>) -> Option<Types> {
    match saved_plan {
        Some(path) => Types::of(&PlanFile::open(&path).ok()??.configuration_files()?),
        None => Types::configured(working_folder),
    }
}
