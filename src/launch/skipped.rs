//! `--skip`.

use anyhow::{Result, bail};

use crate::launch::Run;
use crate::policy::{Layer, Policy, Rule};

/// Fails on a label of the organisation's, and on one in `required` that lifted nothing.
///
/// A wrapper's labels are not required: a rule may exist in only some of its folders.
pub fn check(required: &[String], run: &mut Run, policy: &Policy, lifted: &[Rule]) -> Result<()> {
    let is_lifted = |label: &String| lifted.iter().any(|rule| rule.origin.label == *label);
    for label in run.skip.iter().filter(|label| !is_lifted(label)) {
        match policy.origins().find(|origin| origin.label == *label) {
            Some(origin) if origin.layer == Layer::Organisation => bail!(
                "--skip cannot lift \"{label}\", which belongs to the organisation ({}:{})",
                origin.file,
                origin.line
            ),
            Some(_) => {
                bail!("--skip lifts rules, and \"{label}\" is a `protect`, a `waive` or an `adopt`")
            }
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
