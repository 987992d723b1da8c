//! Running a program that itself runs the CLI: a wrapper such as Terragrunt, or a CLI with provisioners.
//!
//! It gets shims at the front of `PATH`, so that each CLI that it starts has a run of its own, with
//! the right lock file and with `init` outside the proxy.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{FOLDER_PREFIX, Invocation};
use crate::os::{environment, links};
use crate::workspace::cli_config::Cli;

/// The ways to tell Terragrunt where the CLI is, in its present and its former spelling.
const OPTIONS: [&str; 2] = ["--tf-path", "--terragrunt-tfpath"];
const VARIABLES: [&str; 2] = ["TG_TF_PATH", "TERRAGRUNT_TFPATH"];
/// Where a provisioner's shell would look if there were no `PATH`.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Makes the shims in `folder`, and returns the environment under which the wrapper uses them.
pub fn shims(invocation: &mut Invocation, folder: &Path) -> Result<Vec<(OsString, OsString)>> {
    let shims = Shims::under(folder);
    let mut environment = vec![("PATH".into(), path_with_shims(folder)?)];
    for name in VARIABLES {
        if let Some(program) = environment::path(name) {
            environment.push((name.into(), shims.wrap(&program)?));
        }
    }
    if invocation.is_terragrunt() {
        let mut is_value = false;
        for word in &mut invocation.arguments {
            let joined = word.to_str().and_then(|word| word.split_once('='));
            if is_value {
                *word = shims.wrap(Path::new(word))?;
            } else if let Some((option, program)) = joined.filter(|(o, _)| OPTIONS.contains(o)) {
                *word = [option.into(), shims.wrap(program.as_ref())?].join(OsStr::new("="));
            }
            is_value = OPTIONS.iter().any(|option| word == option);
        }
    }
    Ok(environment)
}

/// Makes a shim in `folder` for each CLI, and returns a `PATH` that starts with them.
pub fn path_with_shims(folder: &Path) -> Result<OsString> {
    let shims = Shims::under(folder);
    // A shim for a CLI that is missing would change which one Terragrunt picks.
    for cli in Cli::present() {
        links::make(&shims.front.join(cli.name()), &links::this_binary()?)?;
    }
    let rest = environment::get("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
    let path = [shims.front, shims.real].into_iter().chain(std::env::split_paths(&rest));
    std::env::join_paths(path).context("TMPDIR holds a `:`, which PATH cannot")
}

/// `path` as it was before any run added its shims, whose folder differs each time.
pub fn without_shims(path: &OsStr) -> OsString {
    let is_a_runs = |folder: &PathBuf| {
        let parent = folder.parent().and_then(Path::file_name).unwrap_or_default();
        parent.as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes())
    };
    let rest = std::env::split_paths(path).filter(|folder| !is_a_runs(folder));
    std::env::join_paths(rest).unwrap_or_else(|_| path.into())
}

struct Shims {
    front: PathBuf,
    /// Next on `PATH`, which is where a shim looks for its CLI.
    real: PathBuf,
}

impl Shims {
    fn under(folder: &Path) -> Self {
        Self { front: folder.join("shims"), real: folder.join("real") }
    }

    /// A shim for the CLI that `program` names.
    fn wrap(&self, program: &Path) -> Result<OsString> {
        let found = Invocation::parse(&[program.into()])?;
        let name = found.cli.unwrap_or(Cli::Terraform).name();
        links::make(&self.real.join(name), &found.program)?;
        links::make(&self.front.join(name), &links::this_binary()?)?;
        Ok(self.front.join(name).into())
    }
}
