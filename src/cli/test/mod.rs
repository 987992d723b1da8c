//! `trueplan test`.

mod record;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::authoring::policy_tests;
use crate::launch::PolicyArgs;
use crate::os::clock::today;
use crate::os::files;
use crate::policy::{File, Problems, compile};
use crate::report::terminal::{counted, print, show};
use crate::workspace::layers;
use crate::workspace::test_files::{self, folder_of};

/// Run a policy's own tests, with no cloud, CLI or provider
///
/// Tests are files named *.test.hcl. They run through the same engine as a real plan, against the
/// policy beside them and the organisation's. Exits with 1 if one fails.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan test
  trueplan test policies/
  trueplan test --policy rules.hcl tests/
  trueplan test --record -- terraform plan")]
pub struct Args {
    /// Test files, or folders to search for them [default: the folders of the policy]
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::AnyPath, conflicts_with = "record")]
    paths: Vec<PathBuf>,
    /// A policy file or folder to use instead of TRUEPLAN_POLICY and the policy beside the tests
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    policy: Vec<PathBuf>,
    /// Write tests for what the policy does to a real plan, with stand-ins for its strings
    #[arg(long, requires = "command")]
    record: bool,
    /// The plan to record: the CLI and its arguments
    #[arg(last = true, requires = "record")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.record {
        return record::run(
            &PolicyArgs { policy: args.policy, ..PolicyArgs::default() },
            &args.command,
        );
    }
    let here = std::env::current_dir()?;
    let mut by_folder: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for file in test_files::find(&args.paths, &args.policy, &here)? {
        by_folder.entry(folder_of(&file)).or_default().push(file);
    }

    let (mut passed, mut failed, mut is_broken) = (0, 0, false);
    for (folder, paths) in by_folder {
        let mut sources = test_files::policy_for(&args.paths, &args.policy, &folder, &here)?;
        sources.extend(layers::organisation(&here)?);
        if sources.is_empty() {
            bail!(
                "there is no policy for the tests in {}. Name one with --policy",
                folder.display()
            );
        }
        let (mut problems, mut tests) = (Problems::default(), Vec::new());
        for path in paths {
            let file = File::new(&path.display().to_string(), &files::read_text(&path)?);
            tests.extend(policy_tests::read(&file, &mut problems));
        }
        let policy = compile(&sources).map_err(|found| problems.0.extend(found.0));
        show(&problems);
        is_broken |= !problems.0.is_empty();
        let Ok(policy) = policy else { continue };
        for test in tests {
            let failures = test.run(&policy, today());
            if failures.is_empty() {
                passed += 1;
                print(format_args!("ok    {}\n", test.name))?;
            } else {
                failed += 1;
                let reasons = failures.join("\n").replace('\n', "\n      ");
                print(format_args!("FAIL  {} ({})\n      {reasons}\n", test.name, test.place))?;
            }
        }
    }
    if is_broken {
        bail!("not every test could run, because of the errors above");
    }
    if passed + failed == 0 {
        bail!(
            "there are no tests. Write one in a *.test.hcl file beside the policy, or run `trueplan test --record -- terraform plan`"
        );
    }
    print(format_args!("\n{} passed, {failed} failed\n", counted(passed, "test")))?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}
