//! The command line, one file a command.

mod adopt;
mod bundle;
mod cache;
mod check;
mod completions;
mod doctor;
mod install;
mod log;
mod run;
mod suggest;
mod test;
mod uninstall;

use std::process::ExitCode;

use clap::Parser;

#[derive(Debug, Parser)]
#[command(version, about)]
enum Command {
    Run(run::Args),
    Adopt(adopt::Args),
    Suggest(suggest::Args),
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
    let outcome = match Command::parse() {
        Command::Run(args) => run::run(args),
        Command::Adopt(args) => adopt::run(args),
        Command::Suggest(args) => suggest::run(args),
        Command::Check(args) => check::run(args),
        Command::Test(args) => test::run(args),
        Command::Log(args) => log::run(args),
        Command::Install(args) => install::run(args),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Bundle(args) => bundle::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Completions(args) => completions::run(args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("trueplan: {error:#}");
        ExitCode::FAILURE
    })
}
