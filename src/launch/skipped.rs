//! `--skip`.

use anyhow::{Result, bail};

use super::Launch;
use crate::launch::Run;
use crate::launch::channel::Channel;
use crate::policy::{Layer, Policy, Rule};
use crate::report::log::{self, Effect, Entry, Log};
use crate::report::trace;
use crate::value::Redacted;

/// Fails on a label of the organisation's, and on one in `required` that lifted nothing.
///
/// A wrapper's labels are not required: a rule may exist in only some of its folders.
pub fn check(required: &[String], run: &mut Run, policy: &Policy, lifted: &[Rule]) -> Result<()> {
    let is_lifted = |label: &String| lifted.iter().any(|rule| rule.origin.label == *label);
    let origins = || {
        let protections = policy.protections.iter().map(|block| &block.origin);
        let waivers = policy.waivers.iter().map(|block| &block.origin);
        policy.rules.iter().map(|rule| &rule.origin).chain(protections).chain(waivers)
    };
    for label in run.skip.iter().filter(|label| !is_lifted(label)) {
        match origins().find(|origin| origin.label == *label) {
            Some(origin) if origin.layer == Layer::Organisation => bail!(
                "--skip cannot lift \"{label}\", which belongs to the organisation ({}:{})",
                origin.file,
                origin.line
            ),
            Some(_) => bail!("--skip lifts rules, and \"{label}\" is a `protect` or a `waive`"),
            None if required.contains(label) => {
                let hint = (policy.rules.iter().map(|rule| &rule.origin))
                    .filter(|origin| origin.layer == Layer::Project)
                    .map(|origin| {
                        (strsim::damerau_levenshtein(&origin.label, label), &origin.label)
                    })
                    .filter(|(distance, _)| *distance <= label.len().div_ceil(3))
                    .min()
                    .map(|(_, near)| format!(" Did you mean \"{near}\"?"));
                bail!(
                    "--skip names \"{label}\", which is no project rule.{}",
                    hint.unwrap_or_default()
                )
            }
            None => {}
        }
    }
    if !run.wraps {
        run.skip.retain(is_lifted);
    }
    Ok(())
}

pub fn log(launch: &Launch, lifted: &[Rule]) -> Result<()> {
    if lifted.is_empty() {
        return Ok(());
    }
    let entry = |rule: &Rule| Entry {
        version: log::VERSION,
        time: jiff::Timestamp::now(),
        run_id: launch.run.id.clone(),
        trace_id: trace::trace_id(&launch.span),
        workspace: Some(launch.run.workspace.clone()),
        address: None,
        twins: Vec::new(),
        rpc: None,
        provider: None,
        provider_version: None,
        resource_type: None,
        resource_id: None,
        rule: rule.origin.label.clone(),
        kind: rule.kind.name().into(),
        layer: rule.origin.layer,
        file: rule.origin.file.clone(),
        line: rule.origin.line,
        policy_digest: launch.policy.digest.clone(),
        mode: rule.mode,
        effect: Effect::Skipped,
        followed: Vec::new(),
        inferred: false,
        path: None,
        before: Redacted::default(),
        after: Redacted::default(),
        reason: rule.reason.clone(),
        message: None,
    };
    Log::open(&launch.run.log, launch.run.channel.as_ref().map(Channel::outlet))?
        .append(&lifted.iter().map(entry).collect::<Vec<_>>())
}
