//! `trueplan suggest`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::{print, say, watch};
use crate::authoring::suggest::drafts::{Draft, Drafts};
use crate::authoring::suggest::plan::Plan;
use crate::authoring::suggest::review::Review;
use crate::authoring::suggest::trial::{self, Planned};
use crate::authoring::suggest::{Finding, render};
use crate::launch::{Launch, PolicyArgs, Run, Task, errand};
use crate::os::atomic;
use crate::policy::{self, Layer, Mode, Source};
use crate::report::terminal::counted;
use crate::workspace::layers;
use jiff::civil::Date;

/// Print rules for the noise in a plan
///
/// It runs the plan under the rules in force, and again to try each new one. It changes nothing.
/// Each rule comes with its evidence, and with what the plan cannot prove. Read them before you use them.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan suggest -- terraform plan
  trueplan suggest --applied -- terraform plan
  trueplan suggest --write -- terragrunt plan
  trueplan suggest --write -- tofu -chdir=prod plan -var-file=prod.tfvars")]
pub struct Args {
    /// Also save the rules, as a new file in the working folder's .trueplan/
    #[arg(long)]
    write: bool,
    /// The configuration is as it was last applied, so no difference is an edit
    #[arg(long)]
    applied: bool,
    #[command(flatten)]
    policy: PolicyArgs,
    /// The CLI, `plan` and its options
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let words = Vec::from_iter(
        ["suggest"]
            .into_iter()
            .chain(args.write.then_some("--write"))
            .chain(args.applied.then_some("--applied")),
    );
    if let Some(code) = errand::send(&args.policy, &words, &args.command)? {
        return Ok(code);
    }
    let launch = watch::launch("suggest", &args.policy, &args.command)?;
    let mut run = launch.run.clone();
    run.is_applied = args.applied;
    launch.go_on_as(&run)?;
    let (findings, plan) = observe(&launch)?;

    // What is beside the new file will be in force with it, even if it is not now.
    let folder = launch.working_folder.home().join(layers::PROJECT_FOLDER);
    let beside = layers::read(std::slice::from_ref(&folder), Layer::Project).unwrap_or_default();
    let beside = policy::compile(&beside).unwrap_or_default();
    let review = Review::new(&findings, &plan, [&launch.policy, &beside], &run.skip);
    let (mut drafts, left) = trial::run(review, &mut |drafts| plan_under(&launch, &run, drafts))?;
    let tried = drafts.rules.iter().filter(|it| it.is_active()).count();
    let can_ask = io::stdin().is_terminal() && io::stderr().is_terminal();
    for draft in
        drafts.rules.iter_mut().filter(|it| args.write && it.is_active() && it.lacks_sign())
    {
        if !can_ask {
            draft.hold_back("Nothing shows that it has an owner, and nobody could be asked. Take the comment marks off if it has one.");
        } else if !is_confirmed(draft, run.today)? {
            draft.hold_back("You did not confirm that something is meant to set it.");
        }
    }

    let text = render::render(&drafts, &run.tag.workspace, run.today);
    print(&text)?;
    if let Some(plan) =
        left.filter(|_| drafts.rules.iter().filter(|it| it.is_active()).count() == tried)
    {
        say(what_is_left(&plan));
    }

    if tried == 0 {
        say("no rule to suggest. What this plan changes looks real, or cannot be told from real.");
    } else if can_ask && !drafts.rules.iter().any(Draft::is_active) {
        say("you confirmed no rule, so nothing is saved");
        return Ok(ExitCode::SUCCESS);
    } else if args.write {
        let path = atomic::create_numbered(&folder, "suggested", ".hcl", &text)
            .with_context(|| format!("cannot save the rules in {}", folder.display()))?;
        say(format_args!("saved as {}", path.display()));
        if !layers::named(&args.policy.policy).is_empty() {
            say(
                "a run with --policy or TRUEPLAN_POLICY does not read that file unless it is named",
            );
        }
    } else {
        say("to save these rules in .trueplan/, run this again with --write");
    }
    advise(&drafts);
    Ok(ExitCode::SUCCESS)
}

/// Runs the plan. Its own output is dropped, since stdout is for the rules.
fn observe(launch: &Launch) -> Result<(Vec<Finding>, Plan)> {
    let watched = watch::quietly(launch, Task::Suggest)?;
    ensure!(watched.succeeded(), "the plan failed ({}), so nothing is suggested", watched.status);
    let plan = watch::saved_plan(launch).unwrap_or_else(|error| {
        say(format_args!(
            "warning: cannot read the saved plan ({error:#}), so configured keys are withheld, and \
             only the objects that trueplan plans an update of are listed"
        ));
        Plan::default()
    });
    Ok((watched.seen.findings, plan))
}

fn plan_under(launch: &Launch, run: &Run, drafts: &[&Draft]) -> Result<Option<Planned>> {
    let text = String::from_iter(drafts.iter().map(|draft| render::code(draft, run.today)));
    let mut run = run.clone();
    run.mode = Mode::Enforce;
    run.sources.push(Source::new("draft", text, Layer::Project));
    run.policy().context("a drafted rule is not valid, which is a fault in trueplan")?;
    say(format_args!("trying {}…", counted(drafts.len(), "rule")));
    let planned = watch::again(launch, &run, Task::Suggest)?;
    Ok(planned.map(|(seen, plan)| Planned { findings: seen.findings, plan }))
}

fn what_is_left(plan: &Plan) -> String {
    let objects = plan.objects().filter(|(_, it)| it.changes()).map(|(_, it)| &*it.address);
    let left = BTreeSet::from_iter(objects.chain(plan.other_changes().map(|(address, _)| address)));
    match left.len() {
        _ if plan.objects().next().is_none() => {
            "these rules were tried, but the plan under them cannot be read".into()
        }
        0 => "with these rules the plan is empty".into(),
        _ => format!(
            "with these rules the plan still changes {}",
            render::some(left.into_iter().map(String::from), "and", "more").join(", ")
        ),
    }
}

/// Whether the user vouches for an owner, of which `draft` has no sign.
fn is_confirmed(draft: &Draft, today: Date) -> Result<bool> {
    let question = "Is something other than Terraform meant to set this? [y/N]";
    write!(io::stderr(), "\n{}\n{question} ", render::annotated(draft, today))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    Ok(["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}

fn advise(Drafts { rules, .. }: &Drafts) {
    let active = || rules.iter().filter(|draft| draft.is_active());
    if active().any(|draft| draft.is_unproven() && draft.is_type_wide()) {
        say(
            "check each UNPROVEN comment. A rule without `address` acts on every object of its type.",
        );
    } else if active().any(Draft::is_unproven) {
        say("check each UNPROVEN comment");
    }
    if active().any(Draft::replaces_ignore_changes) {
        say("apply once with the rules before you take anything out of `ignore_changes`");
    }
    if active().any(Draft::needs_adopt) {
        say("apply once before the `adopt` blocks expire, and then take them out");
    }
}
