//! After an apply, storing the records of the objects whose plan was empty.

use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};

use crate::launch::{Launch, plan_file};
use crate::proxy::catch_up::{self, CatchUp};
use crate::proxy::notes;
use crate::report::terminal::{counted, say};

/// With these, an `apply` that succeeds has applied no configuration.
const NO_APPLY: [&str; 5] = ["destroy", "h", "help", "v", "version"];

/// Follows the user's command, which ended with `status`. Whatever fails here is a warning.
pub fn finish(launch: &Launch, status: ExitStatus) {
    // A wrapper's CLIs each have a run of their own.
    let Some(cli) = launch.invocation.cli.filter(|_| !launch.proxied.is_empty()) else { return };
    let outcome = match (launch.invocation.subcommand(), status.code()) {
        _ if launch.invocation.has_flag(&NO_APPLY) => Ok(()),
        (Some("apply"), Some(0)) => store(launch),
        (Some("plan"), Some(0 | 2)) => check_saved(launch),
        _ => Ok(()),
    };
    if let Err(error) = outcome {
        say(format_args!(
            "warning: some records of what was last applied stay out of date: {error:#}. Until they \
             are stored, an edit of an owned value, such as a revert, can be taken for drift and left \
             out of the plan. To store them, run `trueplan adopt -- {}` with your plan's options",
            cli.name()
        ));
    }
}

fn store(launch: &Launch) -> Result<()> {
    let mut catch_ups: Vec<CatchUp> = notes::read(launch.folder())?;
    if let Some(name) = launch.invocation.plan_to_apply() {
        let privates = plan_file::privates(&launch.working_folder.path.join(name))
            .with_context(|| format!("cannot read {}", name.display()))?;
        catch_ups.extend(privates.iter().flatten().filter_map(CatchUp::planned));
    }
    if catch_ups.is_empty() {
        return Ok(());
    }
    let (mut stored, mut twins) = (0, 0);
    launch.update_state(|state| {
        ensure!(!state.objects.is_empty(), "`state pull` gives another state than the apply's");
        let matched = catch_up::matched(&catch_ups, state)?;
        (stored, twins) = (matched.changes.len(), matched.twins);
        (stored > 0).then(|| state.successor(&matched.changes)).transpose()
    })?;
    if stored > 0 {
        say(format_args!("recorded the configuration of {}", counted(stored, "unchanged object")));
    }
    ensure!(twins == 0, "the state cannot tell {} apart", counted(twins, "object"));
    Ok(())
}

/// The apply of an encrypted plan cannot know what it misses, so the plan must say it.
fn check_saved(launch: &Launch) -> Result<()> {
    let Some(name) = launch.invocation.plan_to_save() else { return Ok(()) };
    if !notes::read::<CatchUp>(launch.folder())?.is_empty() {
        let privates = plan_file::privates(&launch.working_folder.path.join(name))?;
        ensure!(
            privates.is_some(),
            "they cannot be read from an encrypted plan when it is applied"
        );
    }
    Ok(())
}
