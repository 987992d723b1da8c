//! `trueplan adopt`.

mod listing;
mod side_effects;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::{BufReader, IsTerminal};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::launch::coordinator::Adoption;
use crate::launch::real_cli::NO_STEP_OUTPUT;
use crate::launch::words::{ADDED_ARGUMENTS, split_option};
use crate::launch::{Launch, PolicyArgs, Task, errand};
use crate::policy::Rule;
use crate::report::terminal::{counted, print, say};
use crate::workspace::cli_config::Cli;
use crate::workspace::configuration::Module;

/// Options of `plan` that `apply` needs again.
const STATE_OPTIONS: [&str; 4] = ["state", "lock", "lock-timeout", "parallelism"];
/// Options of `plan` that would defeat or contradict the plans made here.
const REFUSED_OPTIONS: [&str; 6] =
    ["out", "destroy", "refresh", "refresh-only", "replace", "detailed-exitcode"];

/// Record today's configuration as applied, so that `own` rules can tell edits from drift
///
/// For objects whose stored state differs from their configuration, as after `ignore_changes`. It
/// lists the differences that it hands to their owners, and changes nothing but the records in the
/// state. Apply pending edits of owned values first: afterwards they would count as drift. It fails if
/// a record was not stored, as for an object that waits for an `import` block.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan adopt -- terraform
  trueplan adopt -- terragrunt
  trueplan adopt --dry-run -- tofu -chdir=prod -var-file=prod.tfvars")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Only list what would be handed over
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first, even on a terminal
    #[arg(long, short)]
    yes: bool,
    /// The CLI, with any options that its `plan` needs
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let command = as_plan(args.command)?;
    let words = [Some("adopt"), args.dry_run.then_some("--dry-run"), args.yes.then_some("--yes")];
    if let Some(code) =
        errand::send(&args.policy, &Vec::from_iter(words.into_iter().flatten()), &command)?
    {
        return Ok(code);
    }
    let launch = Launch::prepare(&args.policy, &command)?;
    let cli = (launch.invocation.cli)
        .context("adopt needs terraform or tofu itself. Run it in each unit's working folder")?;
    let owns = launch.policy.rules.iter().any(Rule::looks_back);
    ensure!(
        owns,
        "the policy has no `own` rule, so there is nothing to adopt. Add one, or name its file with --policy"
    );

    say(format_args!("planning in the workspace {:?}…", launch.run.tag.workspace));
    let mut behind = collect(&launch, &[]).context("nothing was recorded")?;
    // The apply of an import that leaves no difference to an owner will record it.
    behind.retain(|it| !(it.current || (it.awaits_import && it.differences.is_empty())));
    let (imports, adoptions): (Vec<_>, _) = behind.into_iter().partition(|it| it.awaits_import);
    print(listing::of(&adoptions, &imports))?;
    let wanted: Vec<_> = adoptions.iter().filter(|adoption| adoption.record.is_ok()).collect();
    if wanted.is_empty() {
        say("nothing to record");
    } else if args.dry_run || !(args.yes || confirmed()?) {
        say("nothing was recorded");
        if !args.dry_run {
            return Ok(ExitCode::FAILURE);
        }
    } else {
        store(&launch, &wanted)?;
        confirm_stored(&launch, &wanted)?;
    }
    if imports.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    say(format_args!(
        "{} must be imported first. Applying the import block would undo the owner's values, so run \
         `trueplan run -- {} import ADDRESS ID`, which changes nothing live, and then adopt again",
        counted(imports.len(), "object"),
        cli.name(),
    ));
    Ok(if args.dry_run { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Plans without a refresh, to learn each object's record and the one that it should have.
fn collect(launch: &Launch, last_options: &[&str]) -> Result<Vec<Adoption>> {
    let mut plan = plan(launch, Task::AdoptCollect, "-refresh=false")?;
    plan.args(last_options);
    finish("plan", plan)?;
    Ok(launch.coordinator.observations().take_adoptions())
}

/// Applies a refresh-only plan whose reads return the stored states with the new records.
fn store(launch: &Launch, wanted: &[&Adoption]) -> Result<()> {
    let records = wanted.iter().filter_map(|it| Some((it.key.clone(), it.record.clone().ok()?)));
    launch.coordinator.observations().adopted = records.collect();
    let file = launch.scratch_plan()?;
    let mut save = plan(launch, Task::AdoptRecord, "-refresh-only")?;
    save.arg("-out").arg(file);
    finish("plan", save).context("nothing was recorded")?;
    launch.show(file, |shown| side_effects::check(BufReader::new(shown)))?;

    let needs_variables = needs_variables_again(launch);
    let is_needed = |name: &OsStr, _: &OsStr| {
        STATE_OPTIONS.iter().any(|it| name == *it)
            || (needs_variables && (name == "var" || name == "var-file"))
    };
    let mut apply = launch.command(Task::AdoptRecord)?;
    apply
        .args(["apply", "-no-color", "-input=false"])
        .args(launch.invocation.repeated(is_needed))
        .arg(file);
    apply.env_remove(ADDED_ARGUMENTS).env_remove(format!("{ADDED_ARGUMENTS}_apply"));
    finish("apply", apply).context("nothing was recorded")
}

/// Whether the apply of a saved plan needs variables that the plan does not hold, or needs them
/// before it can open the plan. A Terraform that has neither kind refuses to be given any.
fn needs_variables_again(launch: &Launch) -> bool {
    let files = Module::read(&launch.working_folder.path, Cli::Terraform).files;
    let mut variables = files.iter().flat_map(|file| file.blocks("variable", 1));
    launch.proxied.iter().any(|address| address.host == Cli::Tofu.registry())
        || launch.invocation.cli == Some(Cli::Tofu)
        || variables
            .any(|it| it.body.names().iter().any(|name| ["ephemeral", "const"].contains(name)))
}

/// Reports the records that the state now holds, and fails if that is not all of `wanted`.
fn confirm_stored(launch: &Launch, wanted: &[&Adoption]) -> Result<()> {
    let now =
        collect(launch, &["-lock=false"]).context("cannot tell whether the records were stored")?;
    let behind: HashSet<_> = now.iter().filter(|it| !it.current).map(|it| &it.key).collect();
    let missing = Vec::from_iter(wanted.iter().filter(|it| behind.contains(&it.key)));
    let stored = wanted.len() - missing.len();
    if stored > 0 {
        say(format_args!("recorded the configuration of {}", counted(stored, "object")));
    }
    ensure!(
        missing.is_empty(),
        "the state did not take the record of {}, so the differences there stay in the plan. If one \
         waits for an import, import it with the CLI's `import` command. Then adopt again",
        Vec::from_iter(missing.into_iter().map(|it| it.object.to_string())).join(", ")
    );
    Ok(())
}

/// The user's words as a `plan` command, whether or not they wrote that word.
fn as_plan(mut command: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut at = command.len().min(1);
    while let Some((name, folder)) = command.get(at).and_then(|word| split_option(word))
        && name == "chdir"
    {
        at = command.len().min(at + if folder.is_some() { 1 } else { 2 });
    }
    match command.get(at).map(|word| word.to_string_lossy()) {
        Some(word) if word == "plan" => {}
        Some(word) if !word.starts_with('-') => bail!(
            "adopt runs its own plans. Leave out `{word}`, as in `trueplan adopt -- terraform`"
        ),
        _ => command.insert(at, "plan".into()),
    }
    for word in
        command.iter().map(|word| word.to_string_lossy()).filter(|word| word.starts_with('-'))
    {
        let name = word.trim_start_matches('-').split('=').next().unwrap_or_default();
        ensure!(!REFUSED_OPTIONS.contains(&name), "adopt runs its own plans. Leave out -{name}");
    }
    Ok(command)
}

/// A `plan` in this `mode`, with the user's options.
fn plan(launch: &Launch, task: Task, mode: &str) -> Result<Command> {
    let mut command = launch.command(task)?;
    command
        .args(["plan", mode, "-no-color", "-input=false"])
        .args(launch.arguments().iter().skip(1));
    Ok(command)
}

/// Runs the CLI's subcommand `name`. Only its errors reach the user.
fn finish(name: &str, mut command: Command) -> Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).envs([NO_STEP_OUTPUT]);
    let status = Launch::wait(command)?;
    ensure!(
        status.success(),
        "`{name}` failed ({status}). Give adopt the options that your own plan needs, such as -var-file"
    );
    Ok(())
}

fn confirmed() -> Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Ok(true);
    }
    say("hand these values to their owners? Only \"yes\" goes ahead.");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(answer.trim() == "yes")
}
