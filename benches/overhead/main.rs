//! What trueplan costs and saves, as ratios against plain Terraform in the same run.
//!
//! `cargo bench` runs every group; `cargo bench -- aws local` runs those named. Linux only.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/proxy/client.rs"]
mod client;
#[path = "../../tests/support/mod.rs"]
mod support;

mod calls;
mod document;
mod figures;
mod logs;
mod plans;
mod scaling;
mod state;
mod usage;
mod workloads;

use std::process::{Command, ExitCode};
use std::time::Instant;

const GROUPS: [(&str, fn()); 8] = [
    ("aws", plans::aws),
    ("estate", plans::estate),
    ("local", plans::local),
    ("calls", calls::run),
    ("state", state::run),
    ("document", document::run),
    ("logs", logs::run),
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
    setup.args(["terraform", "local"]).args((wanted("aws") || wanted("estate")).then_some("aws6"));
    setup.args(wanted("estate").then_some("moto"));
    if !setup.stdout(std::io::stderr()).status().is_ok_and(|status| status.success()) {
        return ExitCode::FAILURE;
    }
    for (group, run) in GROUPS.iter().filter(|(group, _)| wanted(group)) {
        let start = Instant::now();
        run();
        eprintln!("({group} took {} s)", start.elapsed().as_secs());
    }
    ExitCode::SUCCESS
}
