//! A saved plan is applied under the rules that it was made under, and in its own workspace.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::cli::say;
use crate::launch::plan_file::PlanFile;
use crate::launch::stamp::Stamp;
use crate::launch::{Launch, plan_file};
use crate::policy::{Kind, Layer, Mode, Origin, Policy};

/// Refuses to apply a plan that was made in another workspace or under other rules.
///
/// If its policy is not known, the apply cannot make up for that: it sees a replacement as a delete
/// and a create, and may stop part-way. That is a warning, unless the organisation has a `deny`.
pub fn check(launch: &Launch) -> Result<()> {
    let Some(name) = launch.invocation.plan_to_apply() else {
        return Ok(());
    };
    let (path, name) = (launch.working_folder.path.join(name), name.display());
    if !path.is_file() || launch.invocation.is_terragrunt() {
        return Ok(());
    }
    let now = Stamp::new(launch, &path);
    let then = Stamp::read(&launch.working_folder, &path);
    let planned_in = then.as_ref().and_then(|then| then.workspace.clone());
    if let Some(selected) = &now.workspace
        && let Some(planned_in) = planned_in.or_else(|| plan_file::workspace(&path))
        && planned_in != *selected
    {
        bail!(
            "{name} was made in the workspace {planned_in:?}, but {selected:?} is selected, so \
             nothing was applied. Select {planned_in:?}, or make a new plan"
        );
    }
    // A script's `apply FILE` may be given something else, such as a file of variables.
    let is_a_plan = || !launch.run.wraps || plan_file::workspace(&path).is_some();
    let deny = organisations_deny(&launch.policy).filter(|_| is_a_plan());
    match then {
        Some(then) if let changes @ [_, ..] = now.changes_since(&then).as_slice() => bail!(
            "{name} was made under another policy, so nothing was applied: {}.\n  \
             planned under: {}\n  \
             in force now:  {}\n\
             Make a new plan, or apply this one with the policy and options that it was made with",
            changes.join("; "),
            describe(&then),
            describe(&now),
        ),
        Some(then) => ensure!(
            !(then.attention && launch.run.is_strict),
            "something in {name} needed attention when it was made, so under --strict nothing was applied. Make a new \
             plan with --strict to see what"
        ),
        None if let Some(Origin { label, file, line, .. }) = deny => {
            bail!(
                "the policy that {name} was made under is not known, so the organisation's \
             \"{label}\" ({file}:{line}) may never have judged it, and nothing was applied. \
             Make a new plan with `trueplan run` or a shim"
            )
        }
        None => say(format_args!(
            "warning: the policy that {name} was made under is not known. If it differs from \
             this one, the apply may stop part-way. `trueplan run` records it in each plan"
        )),
    }
    Ok(())
}

/// One that can stop a change.
fn organisations_deny(policy: &Policy) -> Option<&Origin> {
    let stopping =
        policy.rules.iter().filter(|rule| rule.refuses() && matches!(rule.kind, Kind::Deny(_)));
    stopping.map(|rule| &rule.origin).find(|origin| origin.layer == Layer::Organisation)
}

fn describe(stamp: &Stamp) -> String {
    let skips = stamp.skip.iter().map(|label| format!(" --skip {label}"));
    let mode = if stamp.mode == Mode::Audit { " TRUEPLAN_MODE=audit" } else { "" };
    format!("{}{}{mode}", stamp.policy, skips.collect::<String>())
}

/// The file that `plan -out` names, as it was before the command.
pub struct Output {
    path: PathBuf,
    before: Option<Version>,
}

type Version = (u64, u64, i64, i64);

fn version(path: &Path) -> Option<Version> {
    let file = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

impl Output {
    pub fn of(launch: &Launch) -> Option<Self> {
        let name =
            launch.invocation.plan_to_save().filter(|_| !launch.invocation.is_terragrunt())?;
        let path = launch.working_folder.path.join(name);
        Some(Self { before: version(&path), path })
    }

    /// `None` if the command has left an older plan there, or none.
    pub fn written(&self) -> Option<&Path> {
        version(&self.path).filter(|now| Some(*now) != self.before).map(|_| &*self.path)
    }

    /// Records this run's policy in the plan.
    pub fn stamp(&self, launch: &Launch, needs_attention: bool) -> Result<()> {
        let mut stamp = Stamp::new(launch, &self.path);
        // The run of the CLI inside a wrapper knows more.
        let inner = Stamp::read(&launch.working_folder, &self.path).filter(|_| launch.run.wraps);
        stamp.attention = needs_attention || inner.as_ref().is_some_and(|it| it.attention);
        if let Some(Stamp { workspace, unignored, let_through, .. }) = inner {
            (stamp.workspace, stamp.unignored, stamp.let_through) =
                (workspace, unignored, let_through);
        } else if let Ok(None) = PlanFile::open(&self.path) {
            stamp.let_through = std::mem::take(&mut launch.coordinator.observations().let_through);
        }
        stamp.write(&self.path)
    }

    /// Fails if the apply could not read from the plan all that it needs.
    pub fn require_whole(&self, launch: &Launch) -> Result<()> {
        if let Ok(None) = PlanFile::open(&self.path) {
            ensure!(
                !launch.coordinator.has_replacement(),
                "{} is encrypted, so its apply could not read the values that `on_replace = \"keep\"` hands on, and \
                 would fail. Make this replacement with `apply` and no saved plan",
                self.path.display()
            );
        }
        Ok(())
    }
}
