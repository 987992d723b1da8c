//! `trueplan completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  source <(trueplan completions bash)
  trueplan completions fish > ~/.config/fish/completions/trueplan.fish")]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The generator panics if it cannot write, so it gets a buffer and not stdout.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Command::command(), "trueplan", &mut script);
    super::print(String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
