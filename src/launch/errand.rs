//! A command of trueplan's own, in a Terragrunt unit.
//!
//! Only Terragrunt knows the unit's folder, inputs and options. So it is told to plan, and the shim
//! that gets the plan runs the command in its place.

use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};

use super::{Invocation, Launch, PolicyArgs, Purpose};
use crate::os::{environment, links, signals};

/// The command and its own options, as a JSON list.
const VARIABLE: &str = "TRUEPLAN_RUN_ERRAND";

/// Runs `trueplan WORDS` inside Terragrunt, if that is what `command` starts.
pub fn send(policy: &PolicyArgs, words: &[&str], command: &[OsString]) -> Result<Option<ExitCode>> {
    let invocation = Invocation::parse(command)?;
    if !invocation.is_terragrunt() {
        return Ok(None);
    }
    let name = words.first().unwrap_or(&"");
    ensure!(
        invocation.arguments.iter().any(|word| word == "plan"),
        "{name} runs only a plan: trueplan {name} -- terragrunt plan"
    );
    let launch = Launch::unlogged(policy, invocation)?;
    let mut terragrunt = launch.users_command()?;
    // Otherwise Terragrunt puts a time in front of each line.
    terragrunt.env(VARIABLE, serde_json::to_string(words)?).env("TG_TF_FORWARD_STDOUT", "true");
    let status = Launch::wait(terragrunt)?;
    ensure!(
        launch.coordinator.output.saw_a_proxy() || !status.success(),
        "no provider of this plan went through trueplan. If `terraform_binary` is a full path, set TG_TF_PATH to it as well"
    );
    Ok(Some(signals::exit_like(status)))
}

/// What the shim `name` is to become, if its run is on an errand.
pub fn taken(name: &OsStr, arguments: &[OsString]) -> Result<Option<Command>> {
    let Some(words) = environment::text(VARIABLE) else { return Ok(None) };
    let given = [&[name.into()], arguments].concat();
    let (invocation, mut command) =
        (Invocation::parse(&given)?, Command::new(links::this_binary()?));
    match invocation.subcommand() {
        Some("plan") => command.args(serde_json::from_str::<Vec<String>>(&words)?),
        Some(other) if invocation.uses_policy() => {
            bail!("this command only plans, but Terragrunt has started `{other}`")
        }
        // The command's own output must stand alone.
        _ if invocation.purpose() == Purpose::Install => {
            command.arg("run").stdout(std::io::stderr())
        }
        _ => return Ok(None),
    };
    command.arg("--").args(given).env_remove(VARIABLE);
    Ok(Some(command))
}
