//! `trueplan adopt`.

mod listing;
mod side_effects;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::launch::{Launch, PolicyArgs, Task};
use crate::policy::Rule;
use crate::proxy::adopt::{self, Adoption};
use crate::proxy::holders::Holders;
use crate::report::terminal::{counted, print, say};

/// Options of `plan` that `apply` needs again.
const STATE_OPTIONS: [&str; 4] = ["-state=", "-lock=", "-lock-timeout=", "-parallelism="];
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
    let launch = Launch::prepare(&args.policy, &as_plan(args.command)?)?;
    let cli = (launch.invocation.cli)
        .context("adopt needs terraform or tofu itself. Run it in each unit's working folder")?;
    let owns = launch.policy.rules.iter().any(Rule::looks_back);
    ensure!(
        owns,
        "the policy has no `own` rule, so there is nothing to adopt. Add one, or name its file with --policy"
    );
    let options = launch.arguments().get(1..).unwrap_or_default();

    say(format_args!("planning in the workspace {:?}…", launch.run.workspace));
    step(&launch, Task::AdoptCollect, &["plan", "-refresh=false"], options)?;
    let (imports, adoptions) = behind(&launch)?;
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
        store(&launch, options)?;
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

/// The objects whose record is behind: those that wait for an import, and the others. An import
/// that hands nothing over is in neither, since its apply will record it.
fn behind(launch: &Launch) -> Result<(Vec<Adoption>, Vec<Adoption>)> {
    let mut adoptions = adopt::collected(launch.folder())?;
    adoptions.retain(|adoption| !adoption.current);
    if adoptions.is_empty() {
        return Ok(Default::default());
    }
    let holders = Holders::of(&launch.state().context("nothing was recorded")?);
    let (mut imports, others): (Vec<_>, _) =
        adoptions.into_iter().partition(|adoption| adoption.awaits_import(&holders));
    imports.retain(|adoption| !adoption.handed.is_empty());
    Ok((imports, others))
}

/// Applies a refresh-only plan whose reads return the stored states with the new records.
fn store(launch: &Launch, options: &[OsString]) -> Result<()> {
    let task = Task::AdoptRecord;
    let plan = launch.folder().join("adopt.plan");
    step(launch, task, &["plan", "-refresh-only", &format!("-out={}", plan.display())], options)?;
    let saved: Vec<_> = launch.early_variables().into_iter().chain([plan.into()]).collect();
    side_effects::check(&step(launch, task, &["show", "-json"], &saved)?)?;
    let again = |option: &&OsString| {
        STATE_OPTIONS.iter().any(|name| option.as_encoded_bytes().starts_with(name.as_bytes()))
    };
    let apply: Vec<_> = options.iter().filter(again).cloned().chain(saved).collect();
    step(launch, task, &["apply"], &apply).map(drop)
}

/// Reports the records that the state now holds, and fails if that is not all of `wanted`.
fn confirm_stored(launch: &Launch, wanted: &[&Adoption]) -> Result<()> {
    let state = launch.state().context("cannot tell whether the records were stored")?;
    let missing = adopt::missing(wanted, &Holders::of(&state));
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
    let is_chdir = |word: &&OsString| word.as_encoded_bytes().starts_with(b"-chdir=");
    let at = command.len().min(1) + command.iter().skip(1).take_while(is_chdir).count();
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

/// Runs one command and returns its standard output. Its errors reach the user on stderr.
fn step(launch: &Launch, task: Task, words: &[&str], options: &[OsString]) -> Result<Vec<u8>> {
    let path = launch.folder().join("output");
    let mut command = launch.command(task)?;
    command
        .args(words)
        .arg("-no-color")
        .args((words.first() != Some(&"show")).then_some("-input=false"))
        .args(options);
    let file =
        std::fs::File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    command.stdin(Stdio::null()).stdout(file);
    let status = Launch::wait(command)?;
    let output = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    if !status.success() {
        let name = words.first().copied().unwrap_or_default();
        bail!(
            "`{name}` failed ({status}), so nothing was recorded. Give adopt the options that your own plan needs, such as -var-file"
        );
    }
    Ok(output)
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
