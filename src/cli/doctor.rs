//! `trueplan doctor`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::launch::unignore::Survey;
use crate::launch::{Coverage, Run, naming, release, required};
use crate::os::{files, links, streams};
use crate::policy::{Layer, Mode, Origin, Policy};
use crate::proxy::schemas;
use crate::report::log::Log;
use crate::workspace::cli_config::{Cli, CliConfig, Override};
use crate::workspace::configuration::requirements;
use crate::workspace::{Address, Locked, WorkingFolder};

/// Show what is proxied in this folder, from which binary, under which policies, and what is wrong
///
/// It changes nothing. It exits with 1 if it finds a problem; warnings alone leave it at 0.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan doctor
  trueplan doctor --cli tofu --policy policies/")]
pub struct Args {
    /// A policy file or folder to use instead of TRUEPLAN_POLICY and the .trueplan folders
    #[arg(long, value_name = "PATH")]
    policy: Vec<PathBuf>,
    /// Examine only this CLI [default: those on PATH]
    #[arg(long)]
    cli: Option<Cli>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let working_folder = WorkingFolder::here()?;
    let mut report = Report::default();
    let (version, binary) = (env!("CARGO_PKG_VERSION"), links::this_binary()?);
    report.line(0, format_args!("trueplan {version}, {}", binary.display()));
    report.line(0, format_args!("Working folder: {}", working_folder.path.display()));
    match required::declared_in(&working_folder) {
        Some(file) => report.line(0, format_args!("Requires trueplan: yes, in {}", file.display())),
        None => report.line(
            0,
            format_args!(
                "Requires trueplan: no. To stop an apply without it, declare the variable \"{}\" \
                 as docs/rollout.md shows",
                required::VARIABLE
            ),
        ),
    }

    let policy = policy(&mut report, &working_folder, &args.policy);
    let policy = report.check(policy).unwrap_or_default();
    let locked = report.check(working_folder.locked());
    if let Some(locked) = &locked {
        providers(&mut report, &working_folder, locked);
    }
    let clis = args.cli.map_or_else(Cli::present, |cli| vec![cli]);
    if clis.is_empty() {
        report.problem("neither terraform nor tofu is on PATH");
    }
    for cli in clis.into_iter().filter(|_| locked.is_some()) {
        let examined = routes(&mut report, &working_folder, cli, &policy);
        report.check(examined);
    }
    super::print(report.finish())?;
    Ok(if report.problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[derive(Default)]
struct Report {
    text: String,
    problems: Vec<String>,
    warnings: Vec<String>,
}

impl Report {
    fn line(&mut self, depth: usize, text: impl Display) {
        self.text += &format!("{}{text}\n", "  ".repeat(depth));
    }

    fn problem(&mut self, text: impl Display) {
        note(&mut self.problems, text);
    }

    fn warning(&mut self, text: impl Display) {
        note(&mut self.warnings, text);
    }

    fn check<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.problem(format_args!("{error:#}"))).ok()
    }

    fn finish(&self) -> String {
        let section = |title: &str, notes: &[String]| {
            let notes = notes.iter().map(|note| format!("  - {}\n", note.replace('\n', "\n    ")));
            let notes: String = notes.collect();
            if notes.is_empty() { notes } else { format!("\n{title}\n{notes}") }
        };
        let ending = if self.problems.is_empty() { "\nNo problems found.\n" } else { "" };
        let notes = section("Warnings", &self.warnings) + &section("Problems", &self.problems);
        format!("{}{notes}{ending}", self.text)
    }
}

/// Both CLIs may show one fault.
fn note(notes: &mut Vec<String>, text: impl Display) {
    let text = text.to_string();
    if !notes.contains(&text) {
        notes.push(text);
    }
}

fn policy(
    report: &mut Report,
    working_folder: &WorkingFolder,
    given: &[PathBuf],
) -> Result<Policy> {
    let run = Run::start(working_folder, given, &[])?;
    report.line(0, format_args!("Workspace: {}", run.tag.workspace));
    report.line(0, format_args!("Log: {}", run.log.display()));
    report.check(writable(&run.log));
    for (layer, title) in [(Layer::Organisation, "Organisation"), (Layer::Project, "Project")] {
        report.line(0, format_args!("\n{title} policy"));
        let mut sources = run.sources.iter().filter(|source| source.layer == layer).peekable();
        if sources.peek().is_none() {
            report.line(1, "none");
        }
        sources.for_each(|source| report.line(1, &source.name));
    }
    run.unread.iter().for_each(|notice| report.warning(notice));
    let policy = run.policy()?;
    if policy.rules.is_empty() {
        report.warning("no policy is in force, so no rule applies");
    }
    report.line(0, format_args!("\nIn force: {}", policy.digest));
    let (rules, protections, waivers) =
        (policy.rules.len(), policy.protections.len(), policy.waivers.len());
    report.line(1, format_args!("rules: {rules}, protections: {protections}, waivers: {waivers}"));
    if run.mode == Mode::Audit {
        report.warning("TRUEPLAN_MODE=audit, so the project's rules change nothing");
    }
    let waivers = policy.waivers.iter().map(|it| ("waiver", &it.origin, it.expires));
    let adopts = policy.adopts.iter().map(|it| ("`adopt`", &it.origin, it.expires));
    for (kind, origin, day) in waivers.chain(adopts).filter(|(.., day)| *day < run.today) {
        report.warning(format_args!("the {kind} {} expired on {day}", cite(origin)));
    }
    for rule in policy
        .rules
        .iter()
        .filter(|rule| rule.resources.iter().any(|glob| &*glob.0 == "terraform_data"))
    {
        let rule = cite(&rule.origin);
        report.warning(format_args!(
            "{rule} names terraform_data, which is built in and cannot be proxied"
        ));
    }
    Ok(policy)
}

fn cite(Origin { label, file, line, .. }: &Origin) -> String {
    format!("\"{label}\" ({file}:{line})")
}

fn writable(log: &Path) -> Result<()> {
    if streams::number(log).is_some() {
        Log::open(log, None)?;
    } else if log.is_dir() || !files::can_write(log) {
        bail!("cannot write the log {}. Point TRUEPLAN_LOG at another file", log.display());
    }
    Ok(())
}

fn providers(report: &mut Report, working_folder: &WorkingFolder, locked: &[Locked]) {
    report.line(0, "\nProviders");
    if locked.is_empty() {
        report.line(1, "none is locked");
    }
    for entry in locked {
        report.line(1, format_args!("{} {}", entry.address, entry.version));
        let Some(package) = report.check(working_folder.package(entry)) else {
            report.line(2, "not installed");
            continue;
        };
        report.line(2, package.executable.display());
        let checksum = match report.check(package.hash().and_then(|hash| entry.accept(&hash))) {
            None => "fails its checksum",
            Some(()) if entry.hashes.is_empty() => "has no checksum in the lock file",
            Some(()) => "matches its checksum",
        };
        report.line(2, checksum);
    }
}

/// How `cli` reaches each provider, on its own and under `trueplan run`.
fn routes(
    report: &mut Report,
    working_folder: &WorkingFolder,
    cli: Cli,
    policy: &Policy,
) -> Result<()> {
    let name = cli.name();
    let Some(program) = links::real_program(name.as_ref()) else {
        bail!("{name} is not on PATH");
    };
    report.line(0, format_args!("\n{name}: {}", program.display()));
    report.check(release::check(&program));
    let shim = links::active_shim(name);
    if let Some(shim) = &shim {
        report.line(
            1,
            format_args!("shim: {} -> {}", shim.display(), shim.canonicalize()?.display()),
        );
    }
    let config = CliConfig::load(cli)?;
    for file in &config.files {
        report.line(1, format_args!("configuration: {}", file.path.display()));
        report.check(file.check_readable_by(cli));
    }
    if let Some(path) = config.missing() {
        report.problem(format_args!("the CLI configuration {} does not exist", path.display()));
    }
    let locked = working_folder.locked()?;
    constraints(report, working_folder, cli, &locked);
    let coverage = Coverage::of(working_folder, &config)?;
    let mut installed = config.overrides();
    installed.retain(|entry| entry.is_trueplans() && cli.is_home_to(&entry.address));
    let organisation_names = |address: &Address| {
        naming(policy, address).filter(|origin| origin.layer == Layer::Organisation)
    };

    for address in coverage.proxied.iter().filter(|address| cli.is_home_to(address)) {
        let route = match installed.iter().rfind(|entry| entry.address == *address) {
            _ if shim.is_some() => "proxied through the shim".into(),
            Some(entry) => match binary_of(entry) {
                Some(binary) => format!("proxied by {} ({})", binary.display(), entry.place),
                None => "its override is broken".into(),
            },
            None => {
                if let Some(rule) = organisation_names(address).map(cite) {
                    report.warning(format_args!(
                        "plain `{name}` does not proxy {address}, and so escapes the \
                         organisation's {rule}. Run `trueplan install --shim DIR`"
                    ));
                }
                "proxied only under `trueplan run`".into()
            }
        };
        report.line(1, format_args!("{address}: {route}"));
    }
    for gap in &coverage.gaps {
        report.line(1, format_args!("{}: not proxied, because {}", gap.address, gap.cause));
        report.check(gap.allowed_by(policy));
    }
    if coverage.remote {
        report.warning(
            "this folder has a remote backend, and no rule applies to a run that executes there",
        );
    }
    for entry in &installed {
        let is_locked = locked.iter().any(|locked| locked.address == entry.address);
        examine_override(report, working_folder, entry, is_locked)?;
    }
    let survey = Survey::of(working_folder, cli, policy, &mut schemas::of_locked(working_folder))?;
    survey.obstacles.iter().chain(&survey.apply_obstacle).for_each(|it| report.warning(it));
    if !installed.is_empty() && shim.is_none() {
        if policy.rules.iter().any(|rule| rule.goes_through()) {
            report.warning("`through_ignore_changes` cannot act under plain overrides. Use `trueplan run`, or shims");
        }
        if required::declared_in(working_folder).is_some() {
            report.warning(format_args!(
                "overrides alone do not set the variable \"{}\", so plain `{name}` stops here. \
                 Use `trueplan run`, or shims",
                required::VARIABLE
            ));
        }
        report.warning(format_args!(
            "a plain `{name} init` can delete the pins of overridden providers. \
             Use `trueplan run -- {name} init`, or shims"
        ));
    }
    Ok(())
}

/// The check that the proxy makes in place of `cli`.
fn constraints(report: &mut Report, working_folder: &WorkingFolder, cli: Cli, locked: &[Locked]) {
    let mut verdict = "met";
    for path in requirements::unreadable(working_folder, cli) {
        verdict = "not all checked";
        report.warning(format_args!(
            "cannot read the version constraints in {}, so a provider that does not meet them is \
             not refused. Mend any error of syntax, and write `source` and `version` as plain strings",
            path.display()
        ));
    }
    for entry in locked {
        if report.check(requirements::check(working_folder, cli, entry)).is_none() {
            verdict = "not met";
        }
    }
    if locked.iter().any(|entry| cli.is_home_to(&entry.address)) {
        report.line(1, format_args!("version constraints: {verdict}"));
    }
}

fn binary_of(entry: &Override) -> Option<PathBuf> {
    entry.executable()?.canonicalize().ok()
}

fn examine_override(
    report: &mut Report,
    working_folder: &WorkingFolder,
    entry: &Override,
    is_locked: bool,
) -> Result<()> {
    let Override { address, place, .. } = entry;
    match binary_of(entry) {
        None => report.problem(format_args!(
            "the override of {address} at {place} leads nowhere. \
             Run `trueplan install --provider {address}` again"
        )),
        Some(binary) if binary != links::this_binary()? => report.warning(format_args!(
            "the override of {address} leads to another trueplan, {}",
            binary.display()
        )),
        Some(_) => {}
    }
    if !is_locked && address.folder_in(&working_folder.data_dir).exists() {
        report.problem(format_args!(
            "{address} is installed here but is missing from the lock file, as after a plain `init` \
             under its override. Restore the lock file from version control, \
             then run `trueplan run -- terraform init` (or `tofu init`)"
        ));
    }
    Ok(())
}
