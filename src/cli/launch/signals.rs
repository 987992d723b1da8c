//! Passing each signal on to the CLI exactly once, and leaving nothing behind.
//!
//! The first interrupt makes Terraform stop gracefully and a second makes it abandon its state. It
//! shares trueplan's process group, so that the terminal, pipelines and job control work as usual.
//! A signal to that group has therefore reached it already, and one to trueplan alone has not. The
//! signal does not say which it was, so a witness in the group does.

use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};
use tokio::signal::unix::{SignalKind, signal};

/// A supervisor may signal trueplan first and its whole group straight after.
const GROUP_DELAY: Duration = Duration::from_millis(100);

/// Ends at the first line of input, or at the first signal.
const WITNESS: &str = "trap 'exit 1' HUP INT QUIT TERM; read -r line";

/// Reads the CLI's process number. Its input ends only if trueplan is killed outright.
const JANITOR: &str = r#"
while read -r line; do cli=$line; done
[ -z "$cli" ] || kill -s TERM "$cli"
command -p rm -rf -- "$0""#;

struct State {
    listening: bool,
    folder: Option<PathBuf>,
    cli: Option<Pid>,
    witness: Option<Child>,
    janitor: Option<Child>,
}

static STATE: Mutex<State> =
    Mutex::new(State { listening: false, folder: None, cli: None, witness: None, janitor: None });

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, no way of ending trueplan leaves the run's folder behind.
pub struct Watch(());

impl Watch {
    pub fn start(folder: &Path) -> Result<Self> {
        let mut state = state();
        state.folder = Some(folder.into());
        if !std::mem::replace(&mut state.listening, true) {
            listen().context("cannot listen for signals")?;
        }
        state.janitor = shell(JANITOR).arg(folder).process_group(0).spawn().ok();
        Ok(Self(()))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut state = state();
        state.folder = None;
        dismiss(state.janitor.take());
    }
}

pub fn wait(mut command: Command) -> Result<ExitStatus> {
    let mut cli = {
        let mut state = state();
        let program = Path::new(command.get_program()).display().to_string();
        let cli = command.spawn().with_context(|| format!("cannot start {program}"))?;
        // After the CLI, so that it witnesses no signal that the CLI missed.
        state.witness = shell(WITNESS).spawn().ok();
        state.set_cli(Some(Pid::from_child(&cli)));
        cli
    };
    // Until the CLI is reaped, its number cannot pass to another process.
    let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    _ = retry_on_intr(|| process::waitid(WaitId::Pid(Pid::from_child(&cli)), unreaped));
    let mut state = state();
    state.set_cli(None);
    dismiss(state.witness.take());
    Ok(cli.wait()?)
}

/// Ends as the CLI did: with its exit code, or by its signal. The run must be over.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    match status.signal() {
        Some(number) => die_by(number),
        None => (status.code().and_then(|code| u8::try_from(code).ok()))
            .map_or(ExitCode::FAILURE, ExitCode::from),
    }
}

impl State {
    fn set_cli(&mut self, cli: Option<Pid>) {
        self.cli = cli;
        if let Some(input) = self.janitor.as_mut().and_then(|janitor| janitor.stdin.as_mut()) {
            _ = writeln!(
                input,
                "{}",
                cli.map(|pid| pid.as_raw_nonzero().to_string()).unwrap_or_default()
            );
        }
    }

    fn receive(&mut self, signal: Signal) {
        let Some(cli) = self.cli else {
            if let Some(folder) = &self.folder {
                _ = std::fs::remove_dir_all(folder);
            }
            dismiss(self.janitor.take());
            die_by(signal.as_raw());
        };
        thread::sleep(GROUP_DELAY);
        let witness = std::mem::replace(&mut self.witness, shell(WITNESS).spawn().ok());
        // An image without a shell has no witness. There, only a terminal signals the group.
        let from_terminal = || {
            [Signal::INT, Signal::QUIT].contains(&signal)
                && std::fs::File::open("/dev/tty").is_ok_and(|terminal| {
                    rustix::termios::tcgetpgrp(terminal) == Ok(process::getpgrp())
                })
        };
        if !witness.map_or_else(from_terminal, was_signalled) {
            _ = process::kill_process(cli, signal);
        }
    }
}

/// A pending signal is acted on before new input is, so the answer does not depend on timing.
fn was_signalled(mut witness: Child) -> bool {
    _ = witness.stdin.take().map(|mut input| input.write_all(b"\n"));
    !witness.wait().is_ok_and(|status| status.success())
}

fn listen() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut streams = Vec::new();
    for kind in [Signal::INT, Signal::TERM, Signal::QUIT, Signal::HUP] {
        // Under `nohup` the CLI must go on inheriting that hang-ups are ignored.
        if kind != Signal::HUP || !is_ignored(kind) {
            let _inside = runtime.enter();
            streams.push((kind, signal(SignalKind::from_raw(kind.as_raw()))?));
        }
    }
    thread::Builder::new().spawn(move || {
        loop {
            let received = runtime.block_on(std::future::poll_fn(|context| {
                let mut each = streams.iter_mut();
                each.find_map(|(kind, stream)| {
                    stream.poll_recv(context).is_ready().then_some(*kind)
                })
                .map_or(Poll::Pending, Poll::Ready)
            }));
            state().receive(received);
        }
    })?;
    Ok(())
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).env_clear().current_dir("/");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn dismiss(helper: Option<Child>) {
    if let Some(mut helper) = helper {
        _ = helper.kill();
        _ = helper.wait();
    }
}

#[expect(unsafe_code, reason = "no safe interface reads a signal's disposition")]
fn is_ignored(signal: Signal) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal.as_raw(), std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[expect(unsafe_code, reason = "no safe interface restores a signal's default action")]
fn die_by(number: i32) -> ! {
    // A core dump of trueplan would tell nothing, and would hold credentials.
    _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: neither call takes a pointer, and the default action runs no code of ours.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
    // A container's first process cannot be ended by a signal of its own.
    std::process::exit(128 + number)
}
