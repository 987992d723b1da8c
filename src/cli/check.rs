//! `trueplan check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::launch::unignore::Survey;
use crate::os::clock::today;
use crate::policy::lint::schemas::Provider;
use crate::policy::{Policy, Problem, Problems, compile_sound_parts, lint};
use crate::proxy::schemas::{self, Installed};
use crate::report::terminal::{counted, say, show};
use crate::workspace::WorkingFolder;
use crate::workspace::cli_config::Cli;
use crate::workspace::layers::{self, unread};
use crate::workspace::test_files::is_test_file;

/// Report every mistake in a policy, and rules that conflict or can never act
///
/// In a folder where `init` has run, types and paths are checked against the schemas of the real
/// providers too. The organisation's policy is always checked as well. Exits with 1 if there is an
/// error.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan check
  trueplan check policies/ extra.hcl
  trueplan check --strict")]
pub struct Args {
    /// Policy files or folders to check instead of TRUEPLAN_POLICY and the .trueplan folders
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Exit with 1 on a warning too
    #[arg(long)]
    strict: bool,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let working_folder = WorkingFolder::here()?;
    // A shell's `*.hcl` takes in the tests as well.
    if !args.paths.iter().all(|path| is_test_file(path)) {
        args.paths.retain(|path| !is_test_file(path));
    }
    let mut sources = layers::project(&args.paths, &working_folder.path)?;
    sources.extend(layers::organisation(&working_folder.path)?);
    let mut unread = unread::of_organisation(&sources);
    unread.extend(unread::of_project(&args.paths, &working_folder.path, &sources));
    let warning = |notice| Problem { is_warning: true, ..Problem::unplaced(notice) };
    let unread = Problems(unread.into_iter().map(warning).collect());
    if sources.is_empty() {
        show(&unread);
        bail!("there is no policy to check. Put one in .trueplan/, or name a file or folder");
    }

    let (policy, mut problems) = compile_sound_parts(&sources);
    let is_whole = problems.0.is_empty();
    problems.0.extend(unread.0);
    problems.0.extend(lint::problems(&policy, is_whole, today()));
    let providers = installed(&working_folder, &policy, &mut problems)?;
    problems.0.extend(lint::schemas::problems(&policy, providers.as_deref().unwrap_or_default())?);
    if providers.is_some() {
        let cli = Cli::present().into_iter().next().unwrap_or(Cli::Terraform);
        let survey =
            Survey::of(&working_folder, cli, &policy, &mut schemas::of_locked(&working_folder))?;
        problems.0.extend(survey.obstacles.into_iter().chain(survey.apply_obstacle).map(warning));
    }

    show(&problems);
    let warnings = problems.0.iter().filter(|problem| problem.is_warning).count();
    let errors = problems.0.len() - warnings;
    say(format_args!(
        "{} and {} in {}. {}",
        counted(errors, "error"),
        counted(warnings, "warning"),
        counted(sources.len(), "file"),
        coverage(providers.as_deref()),
    ));
    Ok(ExitCode::from(u8::from(errors > 0 || (args.strict && warnings > 0))))
}

/// The providers that `policy` may be about; `None` before `init`. One that cannot be read is noted
/// in `problems`.
fn installed(
    working_folder: &WorkingFolder,
    policy: &Policy,
    problems: &mut Problems,
) -> Result<Option<Vec<Installed>>> {
    let locked = working_folder.locked()?;
    if locked.is_empty() || !working_folder.data_dir.join("providers").exists() {
        return Ok(None);
    }
    let needed = lint::types::needed(policy, locked.iter().map(|one| &*one.address.name).collect());
    let mut providers = Vec::new();
    for one in locked.iter().filter(|one| needed.contains(&&*one.address.name)) {
        match Installed::ask(working_folder, one) {
            Ok(provider) => providers.push(provider),
            Err(error) => problems.push(Problem::unplaced(format!(
                "cannot read the schema of {}: {error:#}",
                one.address
            ))),
        }
    }
    Ok(Some(providers))
}

/// A sentence on which schemas were used.
fn coverage(providers: Option<&[Installed]>) -> String {
    match providers {
        None => "Types and paths were not checked: run this where `init` has run.".into(),
        Some([]) => "No provider's schema was used.".into(),
        Some(providers) => {
            let names = providers.iter().map(|one| format!("{} {}", one.name(), one.version()));
            format!("Types and paths were checked against {}.", Vec::from_iter(names).join(", "))
        }
    }
}
