//! Reading and writing the state through the CLI's `state pull` and `state push`.
//!
//! The state passes through pipes, and trueplan puts no copy of it on disk.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use jiff::SignedDuration;

use super::{Launch, Task, pass_through};
use crate::workspace::cli_config::Cli;
use crate::workspace::local_backend::{self, Backup};
use crate::workspace::state::{State, Successor};

/// They are meant for the user's own commands, and could add `-force`.
const ADDED_ARGUMENTS: [&str; 4] =
    ["TF_CLI_ARGS", "TF_CLI_ARGS_state", "TF_CLI_ARGS_state_pull", "TF_CLI_ARGS_state_push"];

/// How both CLIs open the error for a lock that someone else holds.
const LOCKED: &str = "Error acquiring the state lock";
const PAUSE: Duration = Duration::from_secs(1);

impl Launch {
    /// The state that the user's command works on.
    pub fn state(&self) -> Result<State> {
        match self.state_file() {
            Some(path) => match std::fs::read(self.working_folder.path.join(path)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(State::default()),
                text => {
                    State::parse(text.with_context(|| format!("cannot read {}", path.display()))?)
                }
            },
            None => State::parse(self.state_command("pull", &[], drop)?),
        }
    }

    /// Stores what `change` makes of the state, unless that is `None`. The CLI refuses it if another
    /// has written the state in between.
    ///
    /// The wait for a lock is made here, and ends in a new pull: the CLI takes any push over an empty
    /// state, so one that had waited for a `destroy` would bring every object back.
    pub fn update_state(
        &self,
        mut change: impl FnMut(&State) -> Result<Option<Successor>>,
    ) -> Result<()> {
        ensure!(self.state_file().is_none(), "`state push` cannot write to a file named by -state");
        let timeout = self.last_option("lock-timeout").and_then(|text| text.to_str()?.parse().ok());
        let timeout = timeout.map_or(Duration::ZERO, SignedDuration::unsigned_abs);
        let lock = self.last_option("lock").map(|value| option("lock", value));
        let words: Vec<_> = lock.into_iter().chain(["-".into()]).collect();
        let start = Instant::now();
        loop {
            let state = self.state()?;
            let Some(successor) = change(&state)? else { return Ok(()) };
            // A push would put the state from after the user's command in place of the one from before it.
            let (working_folder, mut backup) = (&self.working_folder, Ok(None));
            let feed = |mut input: PipeWriter| {
                // A CLI that stops reading has failed, and says why itself.
                _ = state.write(successor, &mut input);
                // Only now, so that one state is in memory at a time. The CLI waits for the end of
                // its input, and refuses a state that something follows.
                backup = Backup::read(working_folder).inspect_err(|_| _ = input.write_all(b"!"));
            };
            let pushed = self.state_command("push", &words, feed);
            let backup = backup?;
            match pushed {
                Ok(_) => return backup.as_ref().map_or(Ok(()), Backup::restore),
                Err(error) if error.to_string().contains(LOCKED) && start.elapsed() < timeout => {
                    thread::sleep(PAUSE);
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The user's `-var` and `-var-file` options, if every command needs them: OpenTofu's backend,
    /// module sources and encryption may depend on variables.
    pub fn early_variables(&self) -> Vec<OsString> {
        let is_early =
            |name| self.invocation.cli == Some(Cli::Tofu) && (name == "var" || name == "var-file");
        let options = self.invocation.options().into_iter().filter(|(name, _)| is_early(*name));
        options.map(|(name, value)| option(name, value)).collect()
    }

    /// The file that an option names as the state. Only the local backend heeds those.
    fn state_file(&self) -> Option<&OsStr> {
        local_backend::state_path(&self.working_folder)?;
        self.last_option("state-out").or_else(|| self.last_option("state"))
    }

    pub(super) fn last_option(&self, wanted: &str) -> Option<&OsStr> {
        let mut options = self.invocation.options().into_iter();
        options.rfind(|(name, _)| *name == wanted).map(|(_, value)| value)
    }

    pub(super) fn pull(&self) -> Result<Pull> {
        self.state_subcommand("pull").map(Pull)
    }

    fn state_subcommand(&self, verb: &str) -> Result<Command> {
        let mut command = self.command(Task::Proxy)?;
        command
            .args(["state", verb, "-no-color"])
            .args(self.early_variables())
            .env("TF_INPUT", "0");
        for name in ADDED_ARGUMENTS {
            command.env_remove(name);
        }
        Ok(command)
    }

    /// Runs `state VERB` and returns its output.
    fn state_command(
        &self,
        verb: &str,
        words: &[OsString],
        feed: impl FnOnce(PipeWriter) + Send,
    ) -> Result<Vec<u8>> {
        let mut command = self.state_subcommand(verb)?;
        let ((stdin, input), (output, stdout), (errors, stderr)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        command.args(words).stdin(stdin).stdout(stdout).stderr(stderr);
        let (status, output, errors) = thread::scope(|scope| {
            scope.spawn(move || feed(input));
            let [output, errors] = [output, errors].map(|pipe| scope.spawn(|| drain(pipe)));
            (Self::wait(command), output.join(), errors.join())
        });
        check(verb, status?, &errors.unwrap_or_default())?;
        Ok(output.unwrap_or_default())
    }
}

/// A `state pull` that can run beside the user's command, since it takes no lock and reads no input.
pub struct Pull(Command);

impl Pull {
    /// Hands the state to `read` as it arrives.
    pub fn read<T>(self, read: impl FnOnce(&mut PipeReader) -> Result<T>) -> Result<T> {
        let Self(mut command) = self;
        let ((mut output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
        pass_through::mark(command.stdin(Stdio::null()).stdout(stdout).stderr(stderr));
        let mut cli = command.spawn().context("cannot start `state pull`")?;
        drop(command);
        let errors = thread::Builder::new().spawn(|| drain(errors))?;
        let state = read(&mut output);
        _ = io::copy(&mut output, &mut io::sink());
        check("pull", cli.wait()?, &errors.join().unwrap_or_default())?;
        state
    }
}

fn check(verb: &str, status: ExitStatus, errors: &[u8]) -> Result<()> {
    if !status.success() {
        bail!("`state {verb}` failed ({})", headline(errors).unwrap_or(status.to_string()));
    }
    Ok(())
}

fn option(name: impl AsRef<OsStr>, value: &OsStr) -> OsString {
    OsString::from_iter(["-".as_ref(), name.as_ref(), "=".as_ref(), value])
}

fn drain(mut pipe: PipeReader) -> Vec<u8> {
    let mut bytes = Vec::new();
    _ = pipe.read_to_end(&mut bytes);
    bytes
}

/// The line that sums up the CLI's error. Those after it may quote values.
fn headline(errors: &[u8]) -> Option<String> {
    let errors = String::from_utf8_lossy(errors);
    let mut lines = errors.lines().map(str::trim).filter(|line| !line.is_empty());
    let summary = lines.clone().find_map(|line| line.strip_prefix("Error: "));
    summary.or_else(|| lines.next()).map(String::from)
}
