//! Refusing a CLI that is too old to be proxied.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::workspace::WorkingFolder;

/// The first Terraform with `dev_overrides` and a lock file. Every OpenTofu has both.
const OLDEST: (u32, u32) = (0, 14);

/// [`check`], where the answer can matter. Asking costs a start of the CLI, and a script in its
/// place may do anything.
pub fn check_if_in_doubt(program: &Path, working_folder: &WorkingFolder) -> Result<()> {
    // An old CLI starts no provider until its `init` has made `plugins`. Later ones make `providers`.
    let has = |name| working_folder.data_dir.join(name).exists();
    if has("plugins") || !(has("providers") || is_script(program)) {
        check(program)?;
    }
    Ok(())
}

/// Fails if `program` says that it is a Terraform which ignores overrides.
pub fn check(program: &Path) -> Result<()> {
    let mut command = Command::new(program);
    command.arg("version").stdin(Stdio::null()).env("CHECKPOINT_DISABLE", "1");
    command.env_remove("TF_CLI_ARGS").env_remove("TF_CLI_ARGS_version");
    let said = command.output().map(|output| output.stdout).unwrap_or_default();
    let Some((major, minor)) = terraform_version(&String::from_utf8_lossy(&said)) else {
        return Ok(());
    };
    ensure!(
        (major, minor) >= OLDEST,
        "{} is Terraform {major}.{minor}, which is too old: it ignores provider overrides, so no \
         rule would apply. Use Terraform {}.{} or later, or OpenTofu",
        program.display(),
        OLDEST.0,
        OLDEST.1,
    );
    Ok(())
}

fn terraform_version(said: &str) -> Option<(u32, u32)> {
    let mut numbers = said.lines().find_map(|line| line.strip_prefix("Terraform v"))?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

pub fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}
