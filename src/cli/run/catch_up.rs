//! After the user's command, seeing to the records of the objects whose plan was empty.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::launch::catch_up::{self, Waiting};
use crate::launch::{Launch, Operation};
use crate::policy::Rule;
use crate::report::terminal::{counted, say};

/// Follows a `plan` that has saved its `file`.
pub fn after_saving(launch: &Launch, file: &Path) {
    let embed = || {
        let is_done = !launch.policy.rules.iter().any(Rule::looks_back) || catch_up::embed(file)?;
        let is_behind = !launch.coordinator.observations().catch_ups.is_empty();
        ensure!(is_done || !is_behind, "they cannot be written into an encrypted plan");
        Ok(())
    };
    warn(launch, embed());
}

/// Follows any command that has succeeded.
pub fn after_applying(launch: &Launch) {
    let leave = || -> Result<()> {
        let mut catch_ups = std::mem::take(&mut launch.coordinator.observations().catch_ups);
        match launch.invocation.operation() {
            _ if !launch.coordinator.output.saw_a_proxy() => return Ok(()),
            Operation::Apply => {}
            Operation::ApplySaved(name) => {
                let left = catch_up::left_by(&launch.working_folder.path.join(&name));
                catch_ups
                    .splice(..0, left.with_context(|| format!("cannot read {}", name.display()))?);
            }
            Operation::Plan | Operation::Destroy | Operation::Other => return Ok(()),
        }
        let waiting = Waiting::of(&launch.working_folder, &launch.run.tag.workspace);
        catch_ups.iter().try_for_each(|catch_up| waiting.put(catch_up))?;
        if !catch_ups.is_empty() {
            say(format_args!(
                "noted the configuration of {}. The next apply in this folder stores that in the state",
                counted(
                    HashSet::<_>::from_iter(catch_ups.iter().map(|it| it.old.salt())).len(),
                    "unchanged object"
                )
            ));
        }
        Ok(())
    };
    warn(launch, leave());
}

fn warn(launch: &Launch, outcome: Result<()>) {
    if let (Err(error), Some(cli)) = (outcome, launch.invocation.cli) {
        say(format_args!(
            "warning: some records of what was last applied stay out of date: {error:#}. Until they \
             are stored, an edit of an owned value can be taken for drift and left out of the plan. \
             To store them, run `trueplan adopt -- {}` with your plan's options",
            cli.name()
        ));
    }
}
