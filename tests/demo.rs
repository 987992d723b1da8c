//! The demo that the README tells a new user to run.

mod support;

use support::*;

#[test]
fn shows_the_noise_its_removal_and_a_real_change_for_each_rule_kind() {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    lab.env("TRUEPLAN_BINARY", TRUEPLAN).env("TRUEPLAN_TOOLS", tools());
    let demo = lab.command(format!("{REPOSITORY}/scripts/demo")).run().ok();
    let verdicts: Vec<_> = (demo.stdout.lines().map(str::trim))
        .filter(|line| line.starts_with("Plan:") || line.starts_with("No changes."))
        .map(|line| line.split('.').next().unwrap())
        .collect();
    let none = "No changes";
    let update = "Plan: 0 to add, 1 to change, 0 to destroy";
    let replace = "Plan: 1 to add, 0 to change, 1 to destroy";
    let both = "Plan: 1 to add, 1 to change, 1 to destroy";
    assert_eq!(
        verdicts,
        [update, none, update, replace, none, replace, both, update, both],
        "{demo}"
    );
}
