//! What trueplan costs and saves, as ratios against plain Terraform in the same run.
//!
//! `cargo bench` runs every group; `cargo bench -- aws local` runs those named. Linux only.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/proxy/client.rs"]
mod client;
#[path = "../../tests/support/mod.rs"]
mod support;

mod calls;
mod figures;
mod plans;
mod scaling;
mod usage;
mod workloads;

use std::process::{Command, ExitCode};

const GROUPS: [(&str, fn()); 4] = [
    ("aws", plans::aws),
    ("local", plans::local),
    ("calls", calls::run),
    ("scaling", scaling::run),
];

fn main() -> ExitCode {
    let named: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(unknown) = named.iter().find(|name| !GROUPS.iter().any(|(group, _)| group == name))
    {
        eprintln!(
            "there is no group {unknown}; the groups are {}",
            GROUPS.map(|(group, _)| group).join(", ")
        );
        return ExitCode::FAILURE;
    }
    let wanted = |group: &str| named.is_empty() || named.iter().any(|name| name == group);
    let mut setup = Command::new(format!("{}/scripts/setup", support::REPOSITORY));
    setup.args(["terraform", "local"]).args(wanted("aws").then_some("aws6"));
    if !setup.stdout(std::io::stderr()).status().is_ok_and(|status| status.success()) {
        return ExitCode::FAILURE;
    }
    GROUPS.iter().filter(|(group, _)| wanted(group)).for_each(|(_, run)| run());
    ExitCode::SUCCESS
}
