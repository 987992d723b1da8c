//! How a run says what its policy did.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};

use serde::Deserialize;

use crate::authoring::hcl;
use crate::cli::say;
use crate::launch::{Launch, Operation, release};
use crate::report::log::Effect;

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

/// Why no rule applied, if a command that has succeeded may have started the CLI past the shims.
pub fn evasion(launch: &Launch) -> Option<String> {
    let Launch { invocation, policy, run, coordinator, .. } = launch;
    // A script under a CLI's name may start it in another folder, or with another configuration.
    let may_evade = || {
        invocation.operation() != Operation::Other
            && !policy.rules.is_empty()
            && release::is_script(&invocation.program)
    };
    (!coordinator.output.saw_a_proxy() && (run.wraps || may_evade())).then(|| {
        format!(
            "nothing was proxied while {} ran, so no rule applied. If it starts the CLI by \
             a full path or with a PATH of its own, put `trueplan run --` in front of that command",
            invocation.title()
        )
    })
}

pub fn print(launch: &Launch, logged: &Logged, succeeded: bool) {
    launch.coordinator.output.print(None);
    if !succeeded {
        offer_cures(launch);
    }
    if launch.proxied.is_empty() || !logged.is_known {
        return;
    }
    if !logged.skipped.is_empty() {
        say(format_args!(
            "--skip lifted {}",
            Vec::from_iter(logged.skipped.iter().map(String::as_str)).join(", ")
        ));
    }
    let plans = succeeded
        && launch.invocation.operation() != Operation::Other
        && !launch.run.sources.is_empty();
    let here = std::env::current_dir().unwrap_or_default();
    let log = launch.run.log.strip_prefix(here).unwrap_or(&launch.run.log).display();
    match logged {
        Logged { attention: true, .. } => say(format_args!(
            "something needs attention. It is logged in {log}, and `trueplan log` shows it"
        )),
        Logged { rewrites: true, .. } => {
            say(format_args!("this run's rewrites are logged in {log}"))
        }
        _ if plans && launch.run.applies_saved_plan => say("no rewrites beyond those of the plan"),
        _ if plans && !launch.run.wraps => say("no rewrites"),
        _ => {}
    }
}

/// The CLI's errors are not trueplan's to read, so it knows only that no provider gave one.
fn offer_cures(launch: &Launch) {
    let seen = launch.coordinator.observations();
    if !seen.cures.is_empty() && !seen.has_failed_apply {
        let rules = Vec::from_iter(seen.cures.iter().map(|it| hcl::indented(it))).join("\n\n");
        say(format_args!(
            "if the error is an \"inconsistent final plan\", add this to the policy:\n\n{rules}\n"
        ));
    }
}

/// What a run has written to the log.
#[derive(Default)]
pub struct Logged {
    is_known: bool,
    rewrites: bool,
    attention: bool,
    /// The kind and the label of each rule.
    skipped: BTreeSet<String>,
}

impl Logged {
    pub fn by(launch: &Launch) -> Self {
        #[derive(Deserialize)]
        struct Line {
            run_id: String,
            kind: String,
            rule: String,
            effect: Effect,
            attention: Option<String>,
        }
        let path = &launch.coordinator.output.readable_log;
        // Reading a pipe or a terminal would wait for ever, or take what is meant for another reader.
        let mut logged = Self { is_known: path.is_file() || !path.exists(), ..Self::default() };
        let Some(mut file) = path.is_file().then(|| File::open(path).ok()).flatten() else {
            return logged;
        };
        // A log that has shrunk was rotated meanwhile.
        if file.metadata().is_ok_and(|it| it.len() >= launch.log_start) {
            _ = file.seek(SeekFrom::Start(launch.log_start));
        }
        let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
        let lines = lines.filter_map(|line| serde_json::from_slice::<Line>(&line).ok());
        for Line { kind, rule, effect, attention, .. } in
            lines.filter(|it| it.run_id == launch.run.tag.run_id)
        {
            logged.attention |= attention.is_some();
            match effect {
                Effect::Skipped => _ = logged.skipped.insert(format!("{kind} {rule:?}")),
                _ => logged.rewrites = true,
            }
        }
        logged
    }

    pub fn needs_attention(&self) -> bool {
        self.attention
    }
}
