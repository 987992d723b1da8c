//! How a run says what its policy did.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};

use crate::cli::say;
use crate::launch::{Launch, Operation, release};
use crate::policy::Mode;
use crate::report::log::{Effect, Entry};
use crate::report::terminal::counted;
use crate::report::view::printable;
use crate::value::WITHHELD;

/// The most rules that are listed.
const MAX_LINES: usize = 10;

/// Said before the CLI starts, and so before it asks for approval.
pub fn say_if_no_policy(launch: &Launch) {
    let Launch { run, policy, invocation, .. } = launch;
    // A wrapper's CLIs each look for a policy of their own.
    if run.wraps || !invocation.uses_policy() || !policy.rules.is_empty() || !run.skip.is_empty() {
        return;
    }
    match run.sources.as_slice() {
        [] => say("no policy was found, so no rule applies. `trueplan doctor` says more"),
        [only] => say(format_args!("no policy is in force: {} holds no rule", only.name)),
        all => say(format_args!("no policy is in force: its {} files hold no rule", all.len())),
    }
}

/// Has the run name each rewritten object itself, if it shows a plan to a person.
pub fn show_rewrites(launch: &Launch) {
    let invocation = &launch.invocation;
    let is_for_programs = invocation.is_on("json") || invocation.last_option("json-into").is_some();
    let shows_plan = !matches!(invocation.operation(), Operation::Destroy | Operation::Other);
    if shows_plan && !launch.run.wraps && !is_for_programs {
        launch.coordinator.output.show_rewrites();
    }
}

pub fn print(launch: &Launch, succeeded: bool) {
    launch.coordinator.output.print(None);
    // A script under a CLI's name may start it in another folder, or with another configuration.
    let may_evade = || {
        let Launch { invocation, policy, .. } = launch;
        let plans = succeeded && invocation.operation() != Operation::Other;
        plans && !policy.rules.is_empty() && release::is_script(&invocation.program)
    };
    if (launch.run.wraps || may_evade()) && !launch.coordinator.output.saw_a_proxy() {
        say(format_args!(
            "warning: nothing was proxied while {} ran, so no rule applied. If it starts the CLI by \
             a full path or with a PATH of its own, put `trueplan run --` in front of that command",
            launch.invocation.title()
        ));
    }
    let (log, readable) = (&launch.run.log, &launch.coordinator.output.readable_log);
    // Reading a pipe or a terminal would wait for ever, or take what is meant for another reader.
    if launch.proxied.is_empty() || (readable.exists() && !readable.is_file()) {
        return;
    }
    let plans = matches!(launch.invocation.subcommand(), Some("plan" | "apply" | "destroy"))
        && !launch.run.sources.is_empty();
    match summarise(entries(launch).into_iter().flatten()) {
        Some(lines) => {
            let here = std::env::current_dir().unwrap_or_default();
            let log = log.strip_prefix(here).unwrap_or(log);
            say(format_args!("this run's rewrites, logged in {}:{lines}", log.display()))
        }
        None if plans && succeeded && launch.run.applies_saved_plan => {
            say("no rewrites beyond those of the plan")
        }
        None if plans && succeeded && !launch.run.wraps => say("no rewrites"),
        None => {}
    }
}

/// This run's lines, among those appended since it began.
fn entries(launch: &Launch) -> Option<impl Iterator<Item = Entry>> {
    let mut file = File::open(&launch.coordinator.output.readable_log).ok()?;
    // A log that has shrunk was rotated meanwhile.
    if file.metadata().ok()?.len() >= launch.log_start {
        file.seek(SeekFrom::Start(launch.log_start)).ok()?;
    }
    let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
    let entries = lines.filter_map(|line| serde_json::from_slice::<Entry>(&line).ok());
    Some(entries.filter(|entry| entry.run_id == launch.run.id))
}

#[derive(Default)]
struct Tally {
    types: HashSet<Option<String>>,
    /// An apply plans each resource again and so logs its rewrites again. A set counts them once.
    resources: HashSet<(Option<String>, Option<String>)>,
    /// Some objects cannot be told apart, so there may be more.
    is_vague: bool,
    reason: Option<String>,
}

fn summarise(entries: impl Iterator<Item = Entry>) -> Option<String> {
    let mut tallies = BTreeMap::<_, Tally>::new();
    for entry in entries {
        let key = (entry.rule, entry.kind, entry.effect, entry.mode == Mode::Audit);
        let tally = tallies.entry(key).or_default();
        tally.types.insert(entry.resource_type.clone());
        tally.reason = entry.reason;
        let id = entry.resource_id.filter(|id| id != WITHHELD && entry.twins.is_empty());
        let name = entry.address.or(id);
        tally.is_vague |= name.is_none();
        tally.resources.insert((entry.resource_type, name.or(entry.twins.into_iter().next())));
    }
    let mut text = String::new();
    for ((rule, kind, effect, audit), tally) in tallies.iter().take(MAX_LINES) {
        let Tally { types, resources, is_vague, reason } = tally;
        _ = write!(text, "\n  {kind} {rule:?} {}", verb(*effect));
        if *effect != Effect::Skipped {
            let what = match Vec::from_iter(types).as_slice() {
                [Some(only)] => format!("{only} object"),
                _ => "object".into(),
            };
            _ = match is_vague {
                true => write!(text, " {} or more {what}s", resources.len()),
                false => write!(text, " {}", counted(resources.len(), &what)),
            };
        }
        text += if *audit { " (audit only)" } else { "" };
        text.extend(reason.iter().map(|reason| format!(": {}", printable(reason.trim()))));
    }
    if tallies.len() > MAX_LINES {
        _ = write!(text, "\n  and {} more, which `trueplan log` shows", tallies.len() - MAX_LINES);
    }
    Some(text).filter(|text| !text.is_empty())
}

fn verb(effect: Effect) -> &'static str {
    match effect {
        Effect::Kept => "kept live values in",
        Effect::Clamped => "clamped live values in",
        Effect::Respelled => "respelled results of",
        Effect::Undecided => "left values to the apply in",
        Effect::Recorded => "planned an update only to record an edit of",
        Effect::Revealed => "revealed changes in",
        Effect::Filled => "filled values in",
        Effect::Recomputed => "made values unknown in",
        Effect::Denied => "denied changes to",
        Effect::Warned => "warned of changes to",
        Effect::Waived => "was waived for",
        Effect::Lost => "lost live values to the replacement of",
        Effect::Concealed => "concealed moved strings in",
        Effect::Dropped => "was stopped by the check on",
        Effect::Protected => "was stopped by a protection on",
        Effect::Skipped => "was skipped",
        Effect::Broken => "was contradicted by the apply of",
    }
}
