//! `deny_plan` judges a saved plan: once it is made, and again before it is applied.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::engine::{Severity, judge_plan};
use crate::launch::{Launch, Operation, changes};
use crate::policy::Rule;
use crate::report::message::Explain;
use crate::report::terminal::say;

/// The rule to name in a message, unless none has a part in this command. A wrapper's CLIs get runs of their own.
fn judge_of(launch: &Launch) -> Option<&Rule> {
    let asks_for_help = launch.invocation.arguments.len() <= 2
        && ["h", "help"].iter().any(|it| launch.invocation.is_on(it));
    let rules = launch.policy.plan_denies().filter(|_| !launch.run.wraps && !asks_for_help);
    rules.min_by_key(|rule| !rule.refuses())
}

/// Fails if the command would apply what a `deny_plan` refuses, or has not seen.
pub fn before(launch: &Launch) -> Result<()> {
    let (Some(rule), invocation) = (judge_of(launch), &launch.invocation) else { return Ok(()) };
    match invocation.operation() {
        Operation::ApplySaved(file) => judge(launch, &file, "nothing was applied"),
        Operation::Plan | Operation::Other => Ok(()),
        _ if invocation.subcommand() == Some("plan") => Ok(()),
        operation if rule.refuses() => {
            let cli = match invocation.cli {
                _ if launch.working_folder.home() != launch.working_folder.path => "terragrunt",
                cli => cli.map_or("terraform", |cli| cli.name()),
            };
            let mode = if operation == Operation::Destroy { " -destroy" } else { "" };
            bail!(
                "{} must judge the whole plan before any of it is applied, so nothing was. Save a plan, with your options, and apply that:\n  \
                 trueplan run -- {cli} plan{mode} -out=tfplan\n  \
                 trueplan run -- {cli} apply tfplan",
                rule.cited()
            )
        }
        _ => {
            say_unjudged(rule);
            Ok(())
        }
    }
}

/// Follows a command that has succeeded. Fails if it has saved a plan that is refused.
pub fn after(launch: &Launch) -> Result<()> {
    let rule = judge_of(launch).filter(|_| launch.invocation.subcommand() == Some("plan"));
    match (rule, launch.invocation.plan_to_save()) {
        (Some(_), Some(file)) => return judge(launch, file, "it cannot be applied"),
        (Some(rule), None) => say_unjudged(rule),
        (None, _) => {}
    }
    Ok(())
}

fn say_unjudged(rule: &Rule) {
    say(format_args!(
        "warning: this plan was not judged by {}, which sees only a plan that is saved with -out",
        rule.cited()
    ));
}

fn judge(launch: &Launch, file: &Path, consequence: &str) -> Result<()> {
    let path = launch.working_folder.path.join(file);
    ensure!(path.is_file(), "there is no plan at {}, so {consequence}", file.display());
    let changes =
        launch.show(&path, |json| changes::read(json)).map_err(|error| format!("{error:#}"));
    let changes = changes.as_deref().map_err(String::as_str);
    let reports = judge_plan(&launch.policy, changes, &launch.run.tag.workspace, launch.run.today);
    launch.record(&reports)?;
    for report in &reports {
        let level = if report.severity == Severity::Error { "error" } else { "warning" };
        if let Some(said) = Explain::Rule.diagnostic(report, &file.display().to_string(), false) {
            let summary = said.summary.trim_start_matches("trueplan: ");
            say(format_args!(
                "{level}: {summary}\n  {}",
                said.detail.replace("\n\n", "\n").replace('\n', "\n  ")
            ));
        }
    }
    ensure!(
        reports.iter().all(|it| it.severity != Severity::Error),
        "{} is refused, so {consequence}",
        file.display()
    );
    Ok(())
}
