//! Starting Terraform or OpenTofu with its providers behind the proxy.

pub mod catch_up;
pub mod changes;
pub mod channel;
pub mod coordinator;
mod coverage;
pub mod errand;
mod invocation;
pub mod once;
pub mod pass_through;
mod pipes;
pub mod plan_file;
pub mod real_cli;
pub mod release;
pub mod required;
mod run;
mod scratch_plan;
mod skipped;
pub mod stamp;
pub mod unignore;
pub mod words;
mod wrapper;

use std::ffi::OsString;
use std::fs::Permissions;
use std::io::PipeReader;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use scratch_plan::ScratchPlan;
use tempfile::TempDir;
use tracing::{Span, field, info_span};

pub use coverage::{Coverage, can_match, naming};
pub use invocation::{Invocation, Operation, Purpose};
pub use run::{Run, Task};
pub use wrapper::without_shims;

use channel::Channel;
use coordinator::Coordinator;
use real_cli::RealCli;

use crate::engine::{Effect, Report};
use crate::os::{atomic, files, links, signals};
use crate::policy::Policy;
use crate::report::terminal::say;
use crate::report::trace::{self, Tracing};
use crate::workspace::cli_config::{Cli, CliConfig, Override};
use crate::workspace::{Address, WorkingFolder};

/// What the name of a run's private folder starts with.
const FOLDER_PREFIX: &str = "trueplan-run-";

#[derive(Debug, Default, clap::Args)]
pub struct PolicyArgs {
    /// A policy file or folder to use instead of TRUEPLAN_POLICY and the .trueplan folders
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    pub policy: Vec<PathBuf>,
    /// Lift this project rule for this run
    #[arg(long, value_name = "LABEL")]
    pub skip: Vec<String>,
    /// Only `run` has this option.
    #[arg(skip)]
    pub is_strict: bool,
}

/// A run that is ready to start the CLI, any number of times. Dropping it ends the run.
pub struct Launch {
    pub working_folder: WorkingFolder,
    pub run: Run,
    /// As the proxy will have it.
    pub policy: Policy,
    pub invocation: Invocation,
    /// The providers that go through the proxy.
    pub proxied: Vec<Address>,
    pub coordinator: Arc<Coordinator>,
    /// How long the readable log was when the run began.
    pub log_start: u64,
    /// The command's span.
    pub span: Span,
    environment: Vec<(OsString, OsString)>,
    tracing: Option<Tracing>,
    scratch_plan: OnceLock<ScratchPlan>,
    _socket: TempDir,
    folder: TempDir,
    _watch: signals::Watch,
}

impl Launch {
    /// `command` is the CLI and its arguments. Fails, before anything has run, on a broken policy.
    pub fn prepare(args: &PolicyArgs, command: &[OsString]) -> Result<Self> {
        let mut invocation = Invocation::parse(command)?;
        // Shims would start runs of their own, whose notes never come back to this one.
        invocation.cli.get_or_insert(Cli::Terraform);
        Self::of(args, invocation)
    }

    /// Where to save a plan that goes with the run.
    pub fn scratch_plan(&self) -> Result<&Path> {
        match self.scratch_plan.get() {
            Some(plan) => Ok(&plan.path),
            None => ScratchPlan::new(self.folder())
                .map(|it| &*self.scratch_plan.get_or_init(|| it).path),
        }
    }

    /// Like [`Self::prepare`], but also takes a wrapper that starts CLIs of its own.
    pub fn of(args: &PolicyArgs, invocation: Invocation) -> Result<Self> {
        Self::start(args, invocation, true)
    }

    /// Like [`Self::of`], for a plan that is only looked at. Its log goes with its private folder.
    pub fn unlogged(args: &PolicyArgs, invocation: Invocation) -> Result<Self> {
        Self::start(args, invocation, false)
    }

    fn start(args: &PolicyArgs, mut invocation: Invocation, is_logged: bool) -> Result<Self> {
        let working_folder = WorkingFolder::open(invocation.folder())?;
        let mut run = Run::start(&working_folder, &args.policy, &args.skip)?;
        (run.wraps, run.is_strict) = (invocation.cli.is_none(), run.is_strict || args.is_strict);
        if !run.wraps {
            release::check_if_in_doubt(&invocation.program, &working_folder)?;
        }
        let saved = invocation.plan_to_apply().filter(|_| !run.wraps);
        run.applies_saved_plan = saved.is_some_and(|name| working_folder.path.join(name).is_file());
        let replaced = invocation.options().into_iter().filter(|(name, _)| *name == "replace");
        run.replaced = replaced.map(|(_, address)| address.to_string_lossy().into()).collect();
        let (policy, lifted) = run.policy_and_skipped()?;
        skipped::check(if run.wraps { &[] } else { &args.skip }, &mut run, &policy, &lifted)?;
        if run.wraps || invocation.uses_policy() {
            run.unread.iter().for_each(|notice| say(format_args!("warning: {notice}")));
        }

        let folder = tempfile::Builder::new()
            .prefix(FOLDER_PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(files::temporary_folder())
            .context("cannot make a folder for this run. Point TMPDIR at a writable one")?;
        let watch = signals::Watch::start(folder.path())?;
        if !is_logged {
            (run.log, run.journals) = (folder.path().join("rewrites.jsonl"), Vec::new());
        }
        run.folder = Some(folder.path().into());

        let mut environment = Vec::new();
        let mut proxied = Vec::new();
        if run.wraps {
            environment = wrapper::shims(&mut invocation, folder.path())?;
        } else {
            // Not for a wrapper, in which a CLI that passes the shims by must not pass for proxied.
            let setting = required::setting(&working_folder);
            environment.extend(setting.map(|(name, value)| (name.into(), value.into())));
        }
        if !invocation.is_terragrunt() {
            let config = CliConfig::load(invocation.cli.unwrap_or(Cli::Terraform))?;
            if invocation.purpose() != Purpose::Install {
                let coverage = Coverage::of(&working_folder, &config)?;
                coverage.enforce(&policy)?;
                proxied = coverage.proxied;
            }
            environment.extend(configure(&config, &proxied, folder.path())?);
        }

        run.is_coordinated = !run.wraps && !proxied.is_empty();
        if run.is_coordinated && invocation.operation() != Operation::Other {
            pipes::serve(&mut invocation, &working_folder, folder.path())?;
        }
        let coordinator =
            Coordinator::new(&run, &policy, &invocation, &working_folder, folder.path());
        let coordinator = Arc::new(coordinator?);
        let answering = coordinator.clone();
        let (channel, socket) = Channel::open(folder.path(), move |it| answering.answer(it))?;
        run.channel = Some(channel);

        let tracing = Tracing::from_env();
        // Arguments stay out of the span, since `-var` may hold a secret.
        let span = info_span!(
            "command",
            otel.name = format!("trueplan {}", invocation.title()),
            otel.status_code = field::Empty,
            trueplan.run_id = run.tag.run_id,
            trueplan.policy_digest = policy.digest,
            process.exit.code = field::Empty,
        );
        tracing.root(&span);
        trace::label(&span, &run.tag);
        let launch = Self {
            log_start: coordinator.output.readable_log.metadata().map_or(0, |log| log.len()),
            working_folder,
            run,
            policy,
            invocation,
            proxied,
            coordinator,
            span,
            environment,
            tracing: Some(tracing),
            scratch_plan: OnceLock::new(),
            _socket: socket,
            folder,
            _watch: watch,
        };
        launch.run.save(launch.folder())?;
        if !launch.proxied.is_empty() {
            launch.record(&Vec::from_iter(
                lifted.iter().map(|rule| Report::rewrite(rule, Effect::Skipped)),
            ))?;
        }
        Ok(launch)
    }

    /// Makes `run` what the proxies of the next command find.
    pub fn go_on_as(&self, run: &Run) -> Result<()> {
        self.coordinator.forget_plan();
        run.save(self.folder())
    }

    /// Logs and traces `reports` about the whole run.
    pub fn record(&self, reports: &[Report<'_>]) -> Result<()> {
        self.span.in_scope(|| self.run.reporter(&self.policy, None)?.record(None, reports))
    }

    /// The run's private folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The CLI with its environment and any `-chdir`, to which the caller adds a subcommand.
    pub fn command(&self, task: Task) -> Result<Command> {
        let mut command = self.invocation.command();
        command.envs(self.environment.iter().cloned());
        command.envs(Run::environment(self.folder(), task)?).envs(trace::child_env(&self.span));
        Ok(command)
    }

    /// The command as the user gave it. A CLI that one of its provisioners starts gets a run of its own.
    pub fn users_command(&self) -> Result<Command> {
        let mut command = self.command(Task::Proxy)?;
        command.args(self.arguments());
        if !self.run.wraps && self.invocation.purpose() == Purpose::Operate {
            match wrapper::path_with_shims(self.folder()) {
                Ok(path) => _ = command.env("PATH", path),
                Err(error) => say(format_args!(
                    "warning: no rule applies to a CLI that a provisioner starts: {error:#}"
                )),
            }
        }
        Ok(command)
    }

    /// Gives `read` what `show -json` prints of a `plan` that this run has saved.
    pub fn show<T>(&self, plan: &Path, read: impl Fn(&mut PipeReader) -> Result<T>) -> Result<T> {
        // A plan without any provider has not shown which binary is the CLI.
        let given = || RealCli::new(&self.invocation, &self.working_folder, &self.environment);
        let cli = self.coordinator.cli().cloned().unwrap_or_else(given);
        cli.show(&self.working_folder, self.folder(), plan, read)
    }

    /// The user's words, without the program and `-chdir`.
    pub fn arguments(&self) -> &[OsString] {
        &self.invocation.arguments
    }

    /// Runs `command` to its end. Each signal reaches it once, and none ends trueplan meanwhile.
    pub fn wait(mut command: Command) -> Result<ExitStatus> {
        pass_through::mark(&mut command);
        signals::wait(command)
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        if let Some(tracing) = self.tracing.take() {
            tracing.finish();
        }
    }
}

/// Writes the run's CLI configuration and returns the variable that names it, unless the user's own
/// will do as it is.
fn configure(
    config: &CliConfig,
    proxied: &[Address],
    folder: &Path,
) -> Result<Option<(OsString, OsString)>> {
    if proxied.is_empty() && !config.overrides().iter().any(Override::is_trueplans) {
        return Ok(None);
    }
    if let Some(path) = config.missing() {
        say(format_args!("the CLI configuration {} does not exist", path.display()));
    }
    let binary = links::this_binary()?;
    for address in proxied {
        address.link_in(folder, &binary)?;
    }
    let (path, text) = (folder.join("cli.tfrc"), config.merged(proxied, folder)?);
    atomic::create(&path, text.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Some(("TF_CLI_CONFIG_FILE".into(), path.into())))
}
