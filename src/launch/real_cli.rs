//! Having the CLI read something for trueplan: the state, or a saved plan.
//!
//! What it prints holds secrets, and a wrapper on `PATH` may keep that or wait for input. So the job
//! goes to the binary that launched a proxy, with the environment that it had. It gets no input.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};

use super::{Invocation, Run, Task, pipes};
use crate::os::environment;
use crate::workspace::{DATA_VARIABLE, WorkingFolder, backend};

/// What is meant for the user's own command or for its providers.
const WITHHELD_PREFIXES: [&str; 4] = ["TF_CLI_ARGS", "TF_LOG", "TF_PLUGIN_MAGIC_COOKIE", "PLUGIN_"];

/// GitHub's wrappers store all that the CLI prints in the file that this names. Without the
/// variable they would print it a second time.
pub const NO_STEP_OUTPUT: (&str, &str) = ("GITHUB_OUTPUT", "/dev/null");

#[derive(Clone, Serialize, Deserialize)]
pub struct RealCli {
    program: OsString,
    environment: Vec<(OsString, OsString)>,
    /// Those of its `-var` and `-var-file` options that can be given again.
    variables: Vec<OsString>,
}

impl RealCli {
    /// The CLI that `invocation` describes, which has this process's environment and `added`.
    pub fn new(
        invocation: &Invocation,
        working_folder: &WorkingFolder,
        added: &[(OsString, OsString)],
    ) -> Self {
        let is_withheld = |name: &OsStr| {
            WITHHELD_PREFIXES
                .iter()
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        let inherited = environment::all().filter(|(name, _)| !is_withheld(name));
        let can_repeat = |name: &OsStr, value: &OsStr| {
            name == "var"
                || (name == "var-file" && pipes::can_read_again(&working_folder.path.join(value)))
        };
        Self {
            program: invocation.program.clone().into(),
            environment: inherited.chain(added.iter().cloned()).collect(),
            variables: invocation.repeated(can_repeat),
        }
    }

    /// Gives the state to `read` as it arrives. It takes no lock, so it can run beside the user's command.
    pub fn pull<T>(
        &self,
        working_folder: &WorkingFolder,
        run_folder: &Path,
        limit: Duration,
        read: impl Fn(&mut PipeReader) -> Result<T>,
    ) -> Result<T> {
        if let Some(pipe) = pipes::loaded_unasked(working_folder) {
            bail!(
                "`state pull` would wait for {}, which is a pipe. Rename it, and give it with -var-file",
                pipe.display()
            );
        }
        let data_dir = backend::data_dir_for_reading(working_folder, run_folder)?;
        let job = Job { cli: self, folder: &working_folder.path, data_dir, run_folder, limit };
        job.run("state pull", None, read)
    }

    /// Gives `read` the JSON of a saved `plan`.
    pub fn show<T>(
        &self,
        working_folder: &WorkingFolder,
        run_folder: &Path,
        plan: &Path,
        read: impl Fn(&mut PipeReader) -> Result<T>,
    ) -> Result<T> {
        let (folder, limit) = (&working_folder.path, Duration::MAX);
        Job { cli: self, folder, data_dir: None, run_folder, limit }.run(
            "show -json",
            Some(plan),
            read,
        )
    }
}

struct Job<'a> {
    cli: &'a RealCli,
    folder: &'a Path,
    /// In place of the usual one.
    data_dir: Option<PathBuf>,
    run_folder: &'a Path,
    limit: Duration,
}

impl Job<'_> {
    /// A backend, a module's source or an encryption key may need variables, but the CLIs that have
    /// none of those refuse the options. So they are given only on a second try.
    fn run<T>(
        &self,
        words: &str,
        operand: Option<&Path>,
        read: impl Fn(&mut PipeReader) -> Result<T>,
    ) -> Result<T> {
        let RealCli { program, environment, variables } = self.cli;
        let attempt = |variables: &[OsString]| {
            let mut command = Command::new(program);
            command.args(words.split(' ')).arg("-no-color").args(variables).args(operand);
            command.current_dir(self.folder).env_clear().envs(environment.iter().cloned());
            command.envs([("TF_INPUT", "0"), NO_STEP_OUTPUT]);
            command.envs(self.data_dir.iter().map(|folder| (DATA_VARIABLE, folder)));
            command.envs(Run::environment(self.run_folder, Task::Read)?);
            output(command, self.limit, &read)
                .with_context(|| format!("`{words}` did not run to its end"))
        };
        let first = match attempt(&[])? {
            Ok(read) => return read,
            Err(why) => why,
        };
        ensure!(!variables.is_empty(), "`{words}` failed ({first})");
        match attempt(variables)? {
            Ok(read) => read,
            Err(second) if second == first => bail!("`{words}` failed ({first})"),
            Err(second) => {
                bail!("`{words}` failed ({first}), and with the variables too ({second})")
            }
        }
    }
}

/// What `read` makes of the output of `command`, or the headline of its error.
fn output<T>(
    mut command: Command,
    limit: Duration,
    read: impl FnOnce(&mut PipeReader) -> Result<T>,
) -> Result<Result<Result<T>, String>> {
    let ((mut output, stdout), (mut errors, stderr)) = (io::pipe()?, io::pipe()?);
    // In a group of its own, a helper that asks for credentials cannot read the user's terminal.
    command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).process_group(0);
    let mut cli = command.spawn()?;
    drop(command);
    let (group, (running, ended)) = (Pid::from_child(&cli), mpsc::channel::<()>());
    let watchdog = thread::Builder::new().spawn(move || {
        let is_late = ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
        is_late && kill_process_group(group, Signal::KILL).is_ok()
    })?;
    let said = thread::Builder::new().spawn(move || {
        let mut said = Vec::new();
        _ = errors.read_to_end(&mut said);
        said
    })?;
    let read = read(&mut output);
    _ = io::copy(&mut output, &mut io::sink());
    drop(running);
    let (was_late, status) = (watchdog.join().unwrap_or_default(), cli.wait()?);
    ensure!(!was_late, "it took more than {} seconds", limit.as_secs());
    if status.success() {
        return Ok(Ok(read));
    }
    Ok(Err(headline(&said.join().unwrap_or_default()).unwrap_or(status.to_string())))
}

/// The line that sums up the CLI's error. Those after it may quote values.
fn headline(errors: &[u8]) -> Option<String> {
    let errors = String::from_utf8_lossy(errors);
    let mut lines = errors.lines().map(str::trim).filter(|line| !line.is_empty());
    let summary = lines.clone().find_map(|line| line.strip_prefix("Error: "));
    summary.or_else(|| lines.next()).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cli_that_never_ends_is_stopped_with_its_helpers() {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "sleep 3600 & wait"]);
        let late = output(command, Duration::from_millis(50), |_| Ok(())).err().unwrap();
        assert!(late.to_string().starts_with("it took more than"), "{late}");
    }
}
