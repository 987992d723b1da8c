//! `trueplan explain`.

mod account;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};

use super::watch;
use crate::authoring::explanation::Explanation;
use crate::launch::{PolicyArgs, Task, errand};
use crate::policy::AddressPattern;
use crate::report::terminal::{print, say};
use account::Account;

/// Say why each difference is still in a plan
///
/// It runs the plan under the rules in force and changes nothing. For each difference that is left,
/// it names the rules that looked at it and what stopped each. Exits with 1 if the plan fails.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  trueplan explain -- terraform plan
  trueplan explain module.web -- terraform plan
  trueplan explain 'aws_subnet.private[\"a\"]' -- tofu plan -var-file=prod.tfvars")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Only the objects at this address or inside it. `*` matches any text
    address: Option<String>,
    /// The CLI, `plan` and its options
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let words = Vec::from_iter(["explain"].into_iter().chain(args.address.as_deref()));
    if let Some(code) = errand::send(&args.policy, &words, &args.command)? {
        return Ok(code);
    }
    let launch = watch::launch("explain", &args.policy, &args.command)?;
    let watched = watch::quietly(&launch, Task::Explain)?;
    let plan = match watched.succeeded() {
        true => watch::saved_plan(&launch)
            .context("cannot read the saved plan, so it may change more than is explained here"),
        false => {
            Err(anyhow!("the plan failed, so the objects that it did not reach are not explained"))
        }
    };
    let mut account = Account::new(watched.seen.explanations);
    if let Ok(plan) = &plan {
        account.complete(plan);
    }
    account.name_skipped(&launch.run.policy_and_skipped()?.1);
    let mut objects = account.objects;
    if let Some(text) = &args.address {
        let pattern = AddressPattern::new(text);
        objects.retain(|it| it.addresses().any(|address| pattern.covers(address)));
        if objects.is_empty() && plan.is_ok() {
            bail!("this plan has no object at `{text}`. Leave the address out to see every object");
        }
    }
    objects.retain(Explanation::has_news);
    objects.sort_by(|a, b| a.object.cmp(&b.object));
    print(Vec::from_iter(objects.iter().map(Explanation::to_string)).join("\n"))?;
    plan?;
    if launch.invocation.is_on("refresh-only") {
        say(
            "a refresh-only plan changes no object. Leave -refresh-only out to see the differences",
        );
    } else if objects.is_empty() {
        let place = args.address.map_or("in the plan".into(), |text| format!("at {text}"));
        print(format_args!("No difference is left {place}.\n"))?;
    } else if launch.policy.rules.is_empty() && launch.run.skip.is_empty() {
        say("no rule is in force. `trueplan doctor` says which policy was read");
    }
    Ok(ExitCode::SUCCESS)
}
