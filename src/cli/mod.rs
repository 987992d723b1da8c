//! The command line, one file a command.

mod adopt;
mod bundle;
mod cache;
mod check;
mod completions;
mod doctor;
mod explain;
mod install;
mod log;
mod packs;
mod run;
mod suggest;
mod test;
mod uninstall;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::report::terminal::{print, say};
use crate::workspace::cli_config::Cli;

#[derive(Debug, Parser)]
#[command(
    name = "trueplan",
    version,
    about,
    max_term_width = 100,
    after_help = "\
Examples:
  trueplan suggest --write -- terraform plan   Write rules for the noise in a plan
  trueplan run -- terraform plan               Plan under the rules in .trueplan/
  trueplan log                                 See what the rules did
  trueplan explain -- terraform plan           See why a difference is still there
  trueplan doctor                              See what is proxied, and what is wrong

Exit codes: 0 success, 1 failure, 2 wrong usage. `run` exits as its command does."
)]
enum Command {
    Run(run::Args),
    Adopt(adopt::Args),
    Suggest(suggest::Args),
    Packs(packs::Args),
    Explain(explain::Args),
    Check(check::Args),
    Test(test::Args),
    Log(log::Args),
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Bundle(bundle::Args),
    Cache(cache::Args),
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let name = words.first().and_then(|program| Path::new(program).file_name()).unwrap_or_default();
    // A shim is a link to this binary under a CLI's name.
    let outcome = if Cli::BOTH.iter().any(|cli| name == cli.name()) {
        run::shim(name, words.get(1..).unwrap_or_default())
    } else {
        dispatch(&words)
    };
    outcome.unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn dispatch(words: &[OsString]) -> Result<ExitCode> {
    crate::launch::unignore::restore_variable();
    let command = match Command::try_parse_from(words) {
        Ok(command) => command,
        // To whoever runs `plan -detailed-exitcode`, 2 would mean that there are changes.
        Err(error) if error.use_stderr() && words.get(1).is_some_and(|word| word == "run") => {
            _ = error.print();
            return Ok(ExitCode::FAILURE);
        }
        Err(error) => error.exit(),
    };
    match command {
        Command::Run(args) => run::run(args),
        Command::Adopt(args) => adopt::run(args),
        Command::Suggest(args) => suggest::run(args),
        Command::Packs(args) => packs::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Check(args) => check::run(args),
        Command::Test(args) => test::run(args),
        Command::Log(args) => log::run(args),
        Command::Install(args) => install::run(args),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Bundle(args) => bundle::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Completions(args) => completions::run(args),
    }
}
