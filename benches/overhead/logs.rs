//! The memory of one report over a fleet's logs, in which no two lines are about one object.

use crate::support::*;
use crate::usage::Usage;

const LOGS: usize = 200;
const BYTES: usize = 10_000_000;

pub fn run() {
    let lab = Lab::new(Cli::Terraform, &[]);
    let first = include_str!("../../tests/fixtures/log-v1.jsonl").lines().next().unwrap();
    let mut entry: Value = serde_json::from_str(first).unwrap();
    for repo in 0..LOGS {
        entry["labels"] = json!({ "repo": format!("repo-{repo}") });
        let mut log = String::new();
        while log.len() < BYTES {
            entry["resource_id"] = format!("{repo}-{}", log.len()).into();
            entry["run_id"] = format!("{repo}-{}", log.len() >> 12).into();
            log += &format!("{entry}\n");
        }
        lab.write(format!("logs/{repo}/rewrites.jsonl"), log);
    }
    println!("peak memory of `log --all --by` over {LOGS} logs of {} MB", BYTES / 1_000_000);
    for format in ["text", "json"] {
        let words = ["log", "--all", "logs", "--by", "repo", "--format", format];
        let usage = Usage::of_command(&lab, lab.command(TRUEPLAN).args(words));
        println!("  {format}: {:.0} MB", usage.runs_peak_megabytes);
    }
}
