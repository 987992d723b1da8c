//! `trueplan run`.

mod catch_up;
mod saved_plan;
mod summary;

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::launch::{Invocation, Launch, PolicyArgs, Purpose, pass_through};
use crate::os::signals;
use crate::report::terminal::say;

/// Run Terraform, OpenTofu or Terragrunt with the providers behind the proxy
///
/// `init` runs outside the proxy, so the lock file keeps its pins. The command keeps its own input,
/// output and exit code. A summary of the rewrites follows on stderr.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan run -- terraform plan
  trueplan run --policy policies/ -- tofu -chdir=prod apply
  trueplan run --skip capacity -- terraform apply
  trueplan run -- terragrunt run --all plan")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyArgs,
    /// The CLI and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    command(&args.policy, &args.command)
}

/// What trueplan does under a CLI's `name`.
pub fn shim(name: &OsStr, arguments: &[OsString]) -> Result<ExitCode> {
    match pass_through::next_cli(name, arguments) {
        Some(mut next) => turn_into(&mut next),
        None => command(&PolicyArgs::default(), &[&[name.into()], arguments].concat()),
    }
}

fn turn_into(cli: &mut Command) -> Result<ExitCode> {
    pass_through::mark(cli);
    Err(cli.exec()).with_context(|| format!("cannot start {}", cli.get_program().display()))
}

fn command(policy: &PolicyArgs, command: &[OsString]) -> Result<ExitCode> {
    let invocation = Invocation::parse(command)?;
    let aside = invocation.subcommand().is_none() || invocation.purpose() == Purpose::Aside;
    if aside && invocation.cli.is_some() {
        return turn_into(invocation.command().args(&invocation.arguments));
    }
    let launch = Launch::of(policy, invocation)?;
    crate::proxy::hash_ahead(&launch);
    summary::say_if_no_policy(&launch);
    saved_plan::check(&launch)?;
    let output = saved_plan::Output::of(&launch);

    summary::show_rewrites(&launch);
    let status = Launch::wait(launch.users_command()?)?;

    // `-detailed-exitcode` reports changes with 2.
    let succeeded = matches!(status.code(), Some(0 | 2));
    launch.span.record("process.exit.code", status.code());
    launch.span.record("otel.status_code", (!succeeded).then_some("ERROR"));
    if let Some((output, file)) = output.as_ref().and_then(|it| Some((it, it.written()?))) {
        if launch.run.is_coordinated {
            catch_up::after_saving(&launch, file);
        }
        if let Err(error) = output.stamp(&launch) {
            say(format_args!("warning: {error:#}"));
        }
    }
    summary::print(&launch, succeeded);
    if status.success() && launch.run.is_coordinated {
        catch_up::after_applying(&launch);
    }
    output.filter(|_| succeeded).map(|output| output.require_whole(&launch)).transpose()?;
    drop(launch);
    Ok(signals::exit_like(status))
}
