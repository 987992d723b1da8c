//! `trueplan cache`.

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::say;
use crate::proxy::cache;

/// Manage what trueplan remembers about providers to start them less often
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan cache clean
  TRUEPLAN_CACHE=off trueplan run -- terraform plan")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Empty the cache
    Clean,
}

pub fn run(Args { action: Action::Clean }: Args) -> Result<ExitCode> {
    let folder = cache::folder()
        .context("there is no cache, since neither TRUEPLAN_CACHE_DIR nor HOME is set")?;
    match std::fs::remove_dir_all(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => say("the cache is already empty"),
        removed => {
            removed.with_context(|| format!("cannot remove {}", folder.display()))?;
            say(format_args!("removed {}", folder.display()));
        }
    }
    Ok(ExitCode::SUCCESS)
}
