//! The check of version constraints, which a CLI leaves out for an overridden provider.

use std::path::Path;

use anyhow::Result;

use crate::launch::Invocation;
use crate::launch::once::{once_per_command, settled};
use crate::plugin::handshake;
use crate::workspace::backend;
use crate::workspace::cli_config::Cli;
use crate::workspace::configuration::requirements;
use crate::workspace::{Locked, WorkingFolder};

/// Fails where the CLI that launched this proxy would have, without the override.
///
/// The CLI reads the configuration once. So the first launch decides for the whole command, and an
/// edit does not stop an apply that is under way.
pub fn check(locked: &Locked) -> Result<()> {
    if !handshake::is_launched_as_plugin() {
        return Ok(());
    }
    let working_folder = WorkingFolder::open(Path::new("."))?;
    let name = format!("constraints on {} {}", locked.address, locked.version);
    if settled::<()>(&working_folder, &name).is_some() {
        return Ok(());
    }
    let Some(invocation) =
        Invocation::of_parent().filter(|it| makes_the_check(it, &working_folder))
    else {
        return Ok(());
    };
    // OpenTofu is sometimes installed under Terraform's name.
    let cli = match invocation.cli {
        _ if locked.address.host == Cli::Tofu.registry() => Cli::Tofu,
        named => named.unwrap_or(Cli::Terraform),
    };
    requirements::check(&working_folder, cli, locked)?;
    _ = once_per_command(&working_folder, &name, &());
    Ok(())
}

/// A saved plan holds its own configuration, and the CLI still refuses it if the lock file has changed.
fn makes_the_check(invocation: &Invocation, working_folder: &WorkingFolder) -> bool {
    let is = |words: [&str; 2]| invocation.arguments.windows(2).any(|pair| pair == words);
    let outside_an_operation = match invocation.subcommand().unwrap_or_default() {
        "plan" | "destroy" | "refresh" | "query" => return true,
        "apply" => return invocation.plan_to_apply().is_none(),
        "import" | "console" => true,
        "graph" => invocation.option_names().all(|name| name != "plan"),
        _ => is(["state", "show"]) || is(["providers", "schema"]),
    };
    // A remote backend makes the check only in a plan or an apply.
    outside_an_operation && !backend::is_remote(working_folder)
}
