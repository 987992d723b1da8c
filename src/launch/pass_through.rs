//! A `terraform` that only hands its arguments on to the next one on `PATH`, as a version manager's may.
//!
//! The next one is then the run's shim, which must neither start a second run nor go back to the first.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::os::{environment, files, links};
use crate::workspace::cli_config::Cli;

/// A digest of the run's own call, and the program that has it now.
const VARIABLE: &str = "TRUEPLAN_RUN_CALL";

/// Lets a shim know `command` again, unless it is a wrapper, whose CLIs are to get runs.
/// Its arguments must be complete.
pub fn mark(command: &mut Command) {
    let program = Path::new(command.get_program());
    if Cli::of_program(program).is_some() {
        let call = format!("{}{}", digest(command.get_args()), program.display());
        command.env(VARIABLE, call);
    }
}

/// What the shim `name` is to become, if it got the very call that its run made.
pub fn next_cli(name: &OsStr, arguments: &[OsString]) -> Option<Command> {
    let call = environment::text(VARIABLE)?;
    let caller = Path::new(call.strip_prefix(&digest(arguments.iter().map(OsString::as_os_str)))?);
    let programs: Vec<_> = links::real_programs(name.as_ref()).collect();
    let after = programs.iter().rposition(|program| program == caller).map_or(0, |at| at + 1);
    let mut command = Command::new(programs.get(after)?);
    command.args(arguments);
    Some(command)
}

/// Of the arguments and the folder. A provisioner that repeated both would start itself for ever.
fn digest<'a>(arguments: impl Iterator<Item = &'a OsStr>) -> String {
    let call = format!("{:?} {:?}", std::env::current_dir().ok(), Vec::from_iter(arguments));
    files::short_digest(call.as_bytes())
}
