//! `trueplan log`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde_json::json;

use super::{print, say};
use crate::launch::Run;
use crate::os::streams;
use crate::report::last_run::LastRun;
use crate::report::log::LogFile;
use crate::report::view::{History, OneRun, Page, Wanted, merged, printable};
use crate::workspace::WorkingFolder;
use crate::workspace::state::selected_workspace;

/// The version of `--format json`. Fields may be added under one version.
const JSON_VERSION: u32 = 1;

const EXAMPLES: &str = "\
Examples:
  trueplan log                            The current workspace's last run
  trueplan log --format markdown          The same, for a pull request
  trueplan log --all --since 2026-01-01   Hidden drift, and rules that never act";

/// Show what the rules did, in the last run or across runs
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The log to read [default: TRUEPLAN_LOG, or else the working folder's own]
    file: Option<PathBuf>,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Show this run instead of the last
    #[arg(long, value_name = "ID", conflicts_with = "all")]
    run: Option<String>,
    /// Sum up all runs: the drift being hidden, and the rules that never act
    #[arg(long)]
    all: bool,
    /// Leave out what is older than this date (UTC) or RFC 3339 time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// With --all, the policy files or folders whose rules to look for [default: as for `run`]
    #[arg(long, value_name = "PATH", requires = "all")]
    policy: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let working_folder = WorkingFolder::open(Path::new("."))?;
    let path = args.file.clone().map_or_else(|| working_folder.log(), Ok)?;
    ensure!(
        args.file.is_some() || streams::number(&path).is_none(),
        "TRUEPLAN_LOG is the stream {}, which cannot be read back. Save a run's lines in a file, \
         and name that: `trueplan log FILE`",
        path.display()
    );
    let log = LogFile { path, named: args.file.is_some(), since: args.since };
    let mut page = Page::new(args.format == Format::Markdown);
    let is_json = args.format == Format::Json;

    let (report, unread, full) = if args.all {
        let mut history = History::new(&Run::start(&working_folder, &args.policy, &[])?.policy()?);
        let unread = log.read(|entry| history.add(&entry))?;
        if !is_json {
            history.write(&mut page);
        }
        (is_json.then(|| history.json()), unread, history.room.notice())
    } else {
        let wanted = match args.run {
            Some(id) => Wanted::Id(id),
            // A file that is named may come from anywhere.
            None if log.named => Wanted::Last,
            None => {
                let name = selected_workspace(&working_folder);
                let quiet = LastRun::of(&working_folder, &name).without_rewrites();
                Wanted::LastIn(name, quiet)
            }
        };
        let (run, unread) = OneRun::read(&log, wanted)?;
        if !is_json {
            run.write(&mut page);
        }
        (is_json.then(|| run.json()), unread, run.room.notice())
    };

    for notice in unread.notices().into_iter().chain(full) {
        say(&notice);
        // Who reads the pull request does not see stderr.
        if args.format == Format::Markdown {
            page.paragraph(&notice);
        }
    }
    let text = match report {
        Some(report) => {
            let report = merged([json!({"version": JSON_VERSION, "unread_lines": unread}), report]);
            format!("{report:#}").lines().map(|line| printable(line) + "\n").collect()
        }
        None => page.finish(),
    };
    print(text)?;
    Ok(ExitCode::SUCCESS)
}

fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    text.parse()
        .or_else(|_| format!("{text}T00:00:00Z").parse())
        .map_err(|_| "write it as 2026-01-31 or 2026-01-31T09:00:00Z")
}
