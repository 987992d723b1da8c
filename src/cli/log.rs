//! `trueplan log`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde_json::json;

use super::{print, say};
use crate::launch::Run;
use crate::os::{files, streams};
use crate::report::journal;
use crate::report::log::{LogFile, Unread};
use crate::report::view::{History, OneRun, Page, Wanted, merged, printable};
use crate::workspace::WorkingFolder;
use crate::workspace::state::selected_workspace;

/// The version of `--format json`. Fields may be added under one version.
const JSON_VERSION: u32 = 1;

const EXAMPLES: &str = "\
Examples:
  trueplan log                            The current workspace's last run
  trueplan log --format markdown          The same, for a pull request
  trueplan log --all --since 2026-01-01   Hidden drift, and rules that never act
  trueplan log --all logs/ --by repo      The same for many logs, by a label";

/// Show what the rules did, in the last run or across runs
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The log to read. With --all, any number of logs, and folders to search for *.jsonl
    /// [default: TRUEPLAN_LOG, or else the working folder's own]
    #[arg(value_name = "FILE_OR_FOLDER", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Show this run instead of the last
    #[arg(long, value_name = "ID", conflicts_with = "all")]
    run: Option<String>,
    /// Sum up all runs: the drift being hidden, and the rules that never act
    #[arg(long)]
    all: bool,
    /// With --all, report apart for each value of this label, or of `folder` or `workspace`
    #[arg(long, value_name = "LABEL", requires = "all")]
    by: Option<String>,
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
    let working_folder = WorkingFolder::here()?;
    let (own, journal) = (working_folder.log()?, working_folder.own_data().join(journal::FILE));
    ensure!(
        !args.paths.is_empty() || streams::number(&own).is_none(),
        "TRUEPLAN_LOG is the stream {}, which cannot be read back. Save a run's lines in a file, \
         and name that: `trueplan log FILE`",
        own.display()
    );
    let log = |path: &Path| LogFile {
        path: path.into(),
        named: !args.paths.is_empty(),
        since: args.since,
    };
    let mut page = Page::new(args.format == Format::Markdown);
    let is_json = args.format == Format::Json;

    let (report, unread, notices) = if args.all {
        let policy = Run::start(&working_folder, &args.policy, &[])?.policy()?;
        let (mut history, mut unread) = (History::new(&policy, args.by.clone()), Unread::default());
        let (mut logs, mut journals) = (BTreeSet::new(), BTreeSet::new());
        for path in &args.paths {
            let known = logs.len() + journals.len();
            search(path, &mut logs, &mut journals)?;
            ensure!(
                logs.len() + journals.len() > known || known > 0,
                "{} holds no *.jsonl file",
                path.display()
            );
        }
        // The working folder's journal leads to the logs of a wrapper's folders.
        journal::read(&journal, args.since, |line| {
            let is_wanted = args.paths.is_empty() || logs.contains(&real(&line.log));
            if is_wanted {
                history.note(&line);
            }
            logs.extend((is_wanted && line.log.is_file()).then(|| real(&line.log)));
        })?;
        logs.extend(args.paths.is_empty().then(|| real(&own)));
        journals
            .iter()
            .try_for_each(|path| journal::read(path, args.since, |line| history.note(&line)))?;
        for path in logs {
            unread += log(&path).read(|entry| history.add(&entry))?;
        }
        if !is_json {
            history.write(&mut page);
        }
        (is_json.then(|| history.json()), unread, history.notices())
    } else {
        let (path, wanted) = match args.paths.as_slice() {
            [] => (&own, Wanted::LastIn(selected_workspace(&working_folder))),
            // A file that is named may come from anywhere.
            [file] if !file.is_dir() => (file, Wanted::Last),
            _ => {
                bail!("a report on one run reads one file. For several logs or a folder, add --all")
            }
        };
        let (run, unread) =
            OneRun::read(&log(path), &journal, args.run.clone().map_or(wanted, Wanted::Id))?;
        if !is_json {
            run.write(&mut page);
        }
        (is_json.then(|| run.json()), unread, run.notices())
    };

    for notice in unread.notices().into_iter().chain(notices) {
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

/// Adds the log at `path` and the journal beside it, or all that are anywhere in a folder.
fn search(
    path: &Path,
    logs: &mut BTreeSet<PathBuf>,
    journals: &mut BTreeSet<PathBuf>,
) -> Result<()> {
    if !path.is_dir() {
        journals.extend(Some(path.with_file_name(journal::FILE)).filter(|it| it.is_file()));
        logs.extend((!path.ends_with(journal::FILE)).then(|| real(path)));
        return Ok(());
    }
    let is_wanted = |inside: &PathBuf| match inside.is_dir() {
        // A link could loop.
        true => !inside.is_symlink() && !inside.ends_with(".git"),
        false => inside.is_file() && inside.extension().is_some_and(|ending| ending == "jsonl"),
    };
    files::list(path)?
        .into_iter()
        .filter(is_wanted)
        .try_for_each(|inside| search(&inside, logs, journals))
}

/// So that a log counts once, however it is named. A pipe keeps its name.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().ok().filter(|it| it.is_file()).unwrap_or_else(|| path.into())
}

fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    text.parse()
        .or_else(|_| format!("{text}T00:00:00Z").parse())
        .map_err(|_| "write it as 2026-01-31 or 2026-01-31T09:00:00Z")
}
