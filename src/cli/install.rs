//! `trueplan install`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::{print, say};
use crate::os::{files, links};
use crate::workspace::cli_config::{Cli, CliConfig};
use crate::workspace::{Address, WorkingFolder};

/// Proxy plain `terraform` and `tofu`, through the CLI configuration or through shims
///
/// Without --shim this adds dev_overrides to your CLI configuration and keeps every other byte of
/// it. A plain `init` then deletes those providers from lock files, so initialise with `trueplan
/// run -- terraform init`. Shims have no such catch.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan install --shim ~/.local/bin
  trueplan install --provider hashicorp/aws --dry-run")]
pub struct Args {
    /// A provider to proxy [default: those locked in the working folder]
    #[arg(long, value_name = "ADDRESS")]
    provider: Vec<String>,
    /// Put shims for PATH in this folder, and leave the CLI configuration alone
    #[arg(long, value_name = "DIR", conflicts_with = "provider", value_hint = clap::ValueHint::DirPath)]
    shim: Option<PathBuf>,
    /// Install for this CLI only [default: those on PATH]
    #[arg(long)]
    cli: Option<Cli>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    match &args.shim {
        Some(folder) => shims(&args, folder)?,
        None => overrides(&args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn overrides(args: &Args) -> Result<()> {
    // The two CLIs often read one file, which must then be edited once.
    let mut targets: Vec<(CliConfig, Vec<Address>)> = Vec::new();
    for (cli, providers) in wanted(args)? {
        let config = CliConfig::load(cli)?;
        for entry in config.overrides() {
            if providers.contains(&entry.address) && !entry.is_trueplans() {
                let (address, place) = (entry.address, entry.place);
                say(format_args!("{address} stays unproxied while {place} overrides it"));
            }
        }
        let file = |config: &CliConfig| {
            let path = config.install_target().ok()?;
            Some(path.canonicalize().unwrap_or_else(|_| path.into()))
        };
        match targets.iter_mut().find(|(other, _)| file(other) == file(&config)) {
            Some((_, shared)) => shared.extend(providers),
            None => targets.push((config, providers)),
        }
    }
    let changes = targets.iter().map(|(config, providers)| config.install(providers));
    for change in changes.collect::<Result<Vec<_>>>()? {
        let path = change.path.display();
        if !args.dry_run {
            change.apply()?;
        }
        if args.dry_run && change.alters_file() {
            print(format_args!(
                "Would put in {path}:\n{}\n",
                change.inserted().trim_matches(['\r', '\n'])
            ))?;
        } else {
            let state = if change.alters_file() { "now" } else { "already" };
            say(format_args!("{path} {state} proxies {}", list(&change.providers)));
        }
        if change.adds_block {
            say("with a provider_installation block, a plain `init` no longer searches a \
                 working folder's terraform.d/plugins");
        }
    }
    say(
        "warning: under these overrides, a plain `terraform init` does not install the providers and \
         deletes their pins from .terraform.lock.hcl, in every folder. So does Terragrunt's automatic \
         init. Use `trueplan run -- terraform init`, or avoid this with `trueplan install --shim DIR`",
    );
    Ok(())
}

/// The providers to install for each CLI.
fn wanted(args: &Args) -> Result<Vec<(Cli, Vec<Address>)>> {
    let mut clis = args.cli.map_or_else(Cli::present, |cli| vec![cli]);
    if clis.is_empty() {
        clis.push(Cli::Terraform);
    }
    if !args.provider.is_empty() {
        let for_cli = |cli: Cli| {
            let each = args.provider.iter().map(|text| Address::parse(text, cli.registry()));
            Ok((cli, each.collect::<Result<_>>()?))
        };
        return clis.into_iter().map(for_cli).collect();
    }
    let working_folder = WorkingFolder::open(Path::new("."))?;
    let locked: Vec<_> = working_folder.locked()?.into_iter().map(|entry| entry.address).collect();
    if locked.is_empty() {
        bail!(
            "no provider is locked in {}. Run this in an initialised folder, \
             or name providers as in `--provider hashicorp/aws`",
            working_folder.path.display()
        );
    }
    // The registry in a lock file tells which CLI wrote it.
    let wrote = |cli: &Cli| locked.iter().any(|address| address.host == cli.registry());
    if clis.iter().any(wrote) {
        clis.retain(wrote);
    }
    Ok(clis.into_iter().map(|cli| (cli, locked.clone())).collect())
}

fn shims(args: &Args, folder: &Path) -> Result<()> {
    let folder = std::path::absolute(folder)?;
    // A shim for a CLI that is missing would change which one Terragrunt picks.
    let mut clis = args.cli.map_or_else(Cli::present, |cli| vec![cli]);
    if clis.is_empty() {
        clis.extend(Cli::BOTH);
    }
    let shims: Vec<_> = clis.iter().map(|cli| folder.join(cli.name())).collect();
    for shim in &shims {
        if files::exists(shim)? && !links::is_shim(shim) {
            bail!(
                "{} exists and is no shim, so nothing was changed. \
                 Choose another folder, and put it before that one on PATH",
                shim.display()
            );
        }
    }
    let binary = links::lasting_binary()?;
    for shim in &shims {
        let link = format!("{} to {}", shim.display(), binary.display());
        if args.dry_run {
            print(format_args!("Would link {link}\n"))?;
        } else {
            links::make(shim, &binary)?;
            say(format_args!("linked {link}"));
        }
    }
    if !args.dry_run && !clis.iter().all(|cli| links::active_shim(cli.name()).is_some()) {
        say(format_args!("put {} at the front of PATH to use the shims", folder.display()));
    }
    Ok(())
}

pub(super) fn list(providers: &[Address]) -> String {
    providers.iter().map(Address::to_string).collect::<Vec<_>>().join(", ")
}
