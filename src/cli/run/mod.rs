//! `trueplan run`.

mod catch_up;
mod saved_plan;
mod summary;
mod whole_plan;

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, ensure};

use crate::launch::{
    Invocation, Launch, Operation, PolicyArgs, Purpose, Run, errand, pass_through, unignore,
};
use crate::os::signals;
use crate::policy::Rule;
use crate::proxy::schemas;
use crate::report::journal::Event;
use crate::report::terminal::say;
use crate::workspace::WorkingFolder;

/// Run Terraform, OpenTofu or Terragrunt with the providers behind the proxy
///
/// `init` runs outside the proxy, so the lock file keeps its pins. The command keeps its own input,
/// output and exit code. A summary of the rewrites follows on stderr.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan run -- terraform plan
  trueplan run --policy policies/ -- tofu -chdir=prod apply
  trueplan run --strict -- terraform plan -out=tfplan
  trueplan run --skip capacity -- terraform apply
  trueplan run -- terragrunt run --all plan")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Fail the plan on anything that needs attention, such as a value that may be an owner's and would be undone
    #[arg(long)]
    strict: bool,
    /// The CLI and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    command(&PolicyArgs { is_strict: args.strict, ..args.policy }, &args.command)
}

/// What trueplan does under a CLI's `name`.
pub fn shim(name: &OsStr, arguments: &[OsString]) -> Result<ExitCode> {
    if let Some(mut next) = pass_through::next_cli(name, arguments) {
        return turn_into(&mut next);
    }
    unignore::restore_variable();
    match errand::taken(name, arguments)? {
        Some(mut command) => turn_into(&mut command),
        None => command(&PolicyArgs::default(), &[&[name.into()], arguments].concat()),
    }
}

fn turn_into(cli: &mut Command) -> Result<ExitCode> {
    pass_through::mark(cli);
    Err(cli.exec()).with_context(|| format!("cannot start {}", cli.get_program().display()))
}

fn command(policy: &PolicyArgs, command: &[OsString]) -> Result<ExitCode> {
    let invocation =
        Invocation::parse(command).inspect_err(|error| note_failure(Path::new("."), error))?;
    let aside = invocation.subcommand().is_none() || invocation.purpose() == Purpose::Aside;
    if aside && invocation.cli.is_some() {
        return turn_into(invocation.command().args(&invocation.arguments));
    }
    let (folder, plans) = (
        invocation.folder().to_owned(),
        invocation.cli.is_some() && invocation.operation() != Operation::Other,
    );
    // What fails on the way to a plan must not leave the run before it as the last.
    let is_on_the_way =
        plans || invocation.cli.is_none() || invocation.subcommand() == Some("init");
    let mut launch = Launch::of(policy, invocation)
        .inspect_err(|error| _ = is_on_the_way.then(|| note_failure(&folder, error)))?;
    let journal = launch.run.journal(&launch.policy.digest);
    if plans {
        journal.note(Event::Started);
    }

    let outcome = carry_out(&mut launch);
    let failure = match &outcome {
        Ok(status) if has_succeeded(*status) => {
            summary::evasion(&launch).filter(|_| wraps_a_plan(&launch))
        }
        Ok(status) => Some(format!("{} ended with {status}", launch.invocation.title())),
        Err(error) => Some(format!("{error:#}")),
    };
    launch.span.record("process.exit.code", outcome.as_ref().map_or(Some(1), ExitStatus::code));
    launch.span.record("otel.status_code", failure.is_some().then_some("ERROR"));
    match failure {
        Some(reason) if is_on_the_way => journal.note(Event::Failed(reason)),
        None if plans => journal.note(Event::Succeeded),
        _ => {}
    }
    drop(launch);
    Ok(signals::exit_like(outcome?))
}

fn carry_out(launch: &mut Launch) -> Result<ExitStatus> {
    launch.unignore(&mut schemas::of_locked(&launch.working_folder.clone()))?;
    crate::proxy::hash_ahead(launch);
    summary::say_if_no_policy(launch);
    saved_plan::check(launch)?;
    whole_plan::before(launch)?;
    let output = saved_plan::Output::of(launch);

    summary::show_rewrites(launch);
    let status = Launch::wait(launch.users_command()?)?;
    let (succeeded, logged) = (has_succeeded(status), summary::Logged::by(launch));
    if let Some((output, file)) = output.as_ref().and_then(|it| Some((it, it.written()?))) {
        if launch.run.is_coordinated {
            catch_up::after_saving(launch, file);
        }
        if let Err(error) = output.stamp(launch, logged.needs_attention()) {
            say(format_args!("warning: {error:#}"));
        }
    }
    summary::print(launch, &logged, succeeded);
    if status.success() && launch.run.is_coordinated {
        catch_up::after_applying(launch);
    }
    if succeeded {
        output.map(|output| output.require_whole(launch)).transpose()?;
        whole_plan::after(launch)?;
        if let Some(why) = summary::evasion(launch) {
            let is_fatal = launch.run.is_strict || launch.policy.plan_denies().any(Rule::refuses);
            ensure!(!(is_fatal && wraps_a_plan(launch)), why);
            say(format_args!("warning: {why}"));
        }
    }
    Ok(status)
}

/// Whether the command is a wrapper that was to plan or apply.
fn wraps_a_plan(launch: &Launch) -> bool {
    let plans = |word: &OsString| ["plan", "apply", "destroy"].iter().any(|it| word == it);
    launch.run.wraps && launch.arguments().iter().any(plans)
}

/// `-detailed-exitcode` reports changes with 2.
fn has_succeeded(status: ExitStatus) -> bool {
    matches!(status.code(), Some(0 | 2))
}

/// For a run that could not even start.
fn note_failure(folder: &Path, error: &anyhow::Error) {
    let working_folder =
        WorkingFolder::open(folder).or_else(|_| WorkingFolder::open(Path::new(".")));
    if let Ok(run) = working_folder.and_then(|it| Run::without_policy(&it)) {
        run.journal("").note(Event::Failed(format!("{error:#}")));
    }
}
