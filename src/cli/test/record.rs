//! `trueplan test --record`.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use crate::authoring::hcl;
use crate::authoring::policy_tests::{Captured, FORMAT};
use crate::cli::watch;
use crate::launch::{Invocation, Launch, PolicyArgs, Task};
use crate::os::atomic;
use crate::report::terminal::{counted, say};
use crate::workspace::layers::{self, PROJECT_FOLDER};
use crate::workspace::test_files::folder_of;

pub fn run(policy: &PolicyArgs, command: &[OsString]) -> Result<ExitCode> {
    let invocation = Invocation::parse(command)?;
    if invocation.subcommand() != Some("plan") {
        bail!("tests are recorded from a plan: `trueplan test --record -- terraform plan`");
    }
    let launch = Launch::unlogged(policy, invocation)?;
    let watched = watch::openly(&launch, Task::RecordTests)?;

    // A plan that a `deny` failed is worth its tests too.
    let (succeeded, tests) = (watched.succeeded(), BTreeSet::from_iter(watched.seen.tests));
    if tests.is_empty() {
        let cause = if succeeded {
            "no rule acted, and nothing is updated or replaced"
        } else {
            "the plan failed"
        };
        bail!("there is nothing to record: {cause}");
    }
    let folder = match layers::named(&policy.policy).first() {
        Some(named) if named.is_dir() => named.clone(),
        Some(named) => folder_of(named),
        None => launch.working_folder.home().join(PROJECT_FOLDER),
    };
    let path = atomic::create_numbered(&folder, "recorded", ".test.hcl", &text(&tests))
        .with_context(|| format!("cannot write the tests into {}", folder.display()))?;
    let path = path.strip_prefix(std::env::current_dir()?).unwrap_or(&path);
    say(format_args!("wrote {} to {}", counted(tests.len(), "test"), path.display()));
    let unfinished = tests.iter().filter(|test| !test.passes).count();
    if unfinished > 0 {
        say(format_args!(
            "{} will fail until you edit the strings; a comment marks each",
            counted(unfinished, "test")
        ));
    }
    if !succeeded {
        say("the plan failed, so the objects that it did not reach have no test");
    }
    Ok(ExitCode::from(u8::from(!succeeded)))
}

fn text(tests: &BTreeSet<Captured>) -> String {
    let mut text = format!(
        "# Recorded from a plan, with stand-ins for its strings.\nformat {{\n  version = {FORMAT}\n}}\n"
    );
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for Captured { type_name, body, passes } in tests {
        let count = counts.entry(type_name).and_modify(|count| *count += 1).or_insert(1);
        text += "\n";
        if !passes {
            text += &hcl::comment(
                "This fails as it is: put back what the rules need to see in its strings.",
            );
        }
        text += &hcl::block("test", &format!("{type_name}_{count}"), body);
    }
    text
}
