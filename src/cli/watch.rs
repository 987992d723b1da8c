//! Running a plan for what the proxies note about it.

use std::ffi::OsString;
use std::io::BufReader;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

use crate::authoring::suggest::plan::Plan;
use crate::launch::coordinator::Observations;
use crate::launch::{Invocation, Launch, PolicyArgs, Run, Task};
use crate::proxy::schemas;
use crate::report::terminal::say;

pub struct Watched {
    /// Of the objects that the plan reached, even if it failed.
    pub seen: Observations,
    pub status: ExitStatus,
}

impl Watched {
    pub fn succeeded(&self) -> bool {
        // `-detailed-exitcode` reports changes with 2.
        matches!(self.status.code(), Some(0 | 2))
    }
}

/// The run of the user's `command`, which must be a CLI's plan. `name` is trueplan's own command.
pub fn launch(name: &str, policy: &PolicyArgs, command: &[OsString]) -> Result<Launch> {
    let invocation = Invocation::parse(command)?;
    ensure!(
        invocation.cli.is_some() && invocation.subcommand() == Some("plan"),
        "{name} runs only a plan of Terraform, OpenTofu or Terragrunt: trueplan {name} -- terraform plan"
    );
    let mut launch = Launch::unlogged(policy, invocation)?;
    launch.unignore(&mut schemas::of_locked(&launch.working_folder.clone()))?;
    Ok(launch)
}

/// Runs the plan as the user gave it.
pub fn openly(launch: &Launch, task: Task) -> Result<Watched> {
    let mut plan = launch.command(task)?;
    plan.args(launch.arguments());
    finish(launch, plan)
}

/// Runs the plan, saves it for [`saved_plan`], and leaves stdout to the caller. The CLI's errors
/// still show.
pub fn quietly(launch: &Launch, task: Task) -> Result<Watched> {
    let mut out = OsString::from("-out=");
    out.push(plan_file(launch)?);
    let mut plan = launch.command(task)?;
    plan.args(["plan", "-input=false"]).arg(out).args(launch.arguments().iter().skip(1));
    plan.stdout(Stdio::null());
    say("planning…");
    let watched = finish(launch, plan)?;
    ensure!(
        !launch.proxied.is_empty() || !watched.succeeded(),
        "no provider of this plan went through trueplan. `trueplan doctor` says why"
    );
    Ok(watched)
}

/// Runs the plan once more as `run`, without a word, and spares the file that the user's `-out` names.
pub fn again(launch: &Launch, run: &Run, task: Task) -> Result<Option<(Observations, Plan)>> {
    launch.go_on_as(run)?;
    let (mut plan, file) = (launch.command(task)?, launch.scratch_plan()?);
    plan.args(["plan", "-input=false"])
        .args(launch.arguments().iter().skip(1))
        .arg("-out")
        .arg(file);
    plan.stdout(Stdio::null()).stderr(Stdio::null());
    let watched = finish(launch, plan)?;
    ensure!(watched.status.code().is_some(), "the plan was interrupted");
    Ok(watched.succeeded().then(|| (watched.seen, shown(launch, file).unwrap_or_default())))
}

/// What the CLI shows of the plan that [`quietly`] has saved.
pub fn saved_plan(launch: &Launch) -> Result<Plan> {
    shown(launch, plan_file(launch)?)
}

fn shown(launch: &Launch, file: &Path) -> Result<Plan> {
    // The parser's own message may quote a value.
    launch.show(file, |json| {
        Plan::read(BufReader::new(json)).ok().context("`show -json` printed no plan")
    })
}

fn plan_file(launch: &Launch) -> Result<&Path> {
    launch.invocation.plan_to_save().map_or_else(|| launch.scratch_plan(), |it| Ok(Path::new(it)))
}

fn finish(launch: &Launch, plan: Command) -> Result<Watched> {
    let status = Launch::wait(plan)?;
    Ok(Watched { seen: std::mem::take(&mut launch.coordinator.observations()), status })
}
