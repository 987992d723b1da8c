//! Every example in the README and under docs/ is held to the real binary.
//!
//! A block fenced as `hcl` is a policy, unless it holds `test` blocks. Those run against the policy
//! before them on their page. Other HCL is fenced as `terraform`.

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use support::*;

fn pages() -> Vec<PathBuf> {
    let root = Path::new(REPOSITORY);
    let folders = ["docs", "docs/guides"].map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let docs = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let pages = docs.chain([root.join("README.md")]);
    pages.filter(|page| page.extension().is_some_and(|end| end == "md") && page.exists()).collect()
}

/// Each example with the number of its first line.
fn examples(page: &str) -> Vec<(usize, String)> {
    let (mut found, mut lines) = (Vec::new(), page.lines().zip(2..));
    while let Some((_, number)) = lines.find(|(line, _)| line.trim() == "```hcl") {
        let inside = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
        found.push((number, inside.collect::<Vec<_>>().join("\n")));
    }
    found
}

#[test]
fn every_policy_is_sound_and_every_test_passes() {
    let (mut policies, mut tests) = (0, 0);
    for page in pages() {
        let lab = Lab::new(Cli::Terraform, &[]);
        for (line, example) in examples(&fs::read_to_string(&page).unwrap()) {
            let outcome = if example.lines().any(|line| line.starts_with("test \"")) {
                tests += 1;
                lab.write(".trueplan/policy.test.hcl", example).trueplan(&["test"])
            } else {
                policies += 1;
                lab.policy(&example).trueplan(&["check"])
            };
            let Outcome { status, stdout, stderr, .. } = outcome;
            assert!(status.success(), "{}:{line}\n{stdout}{stderr}", page.display());
        }
    }
    assert!(policies >= 10 && tests >= 1, "only {policies} policies and {tests} tests were found");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for page in pages().into_iter().chain([Path::new(REPOSITORY).join("CHANGELOG.md")]) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let text = fs::read_to_string(&target).unwrap_or_default();
            let mut headings = text.lines().filter(|line| line.starts_with('#')).map(anchor);
            if !target.exists()
                || found.get(2).is_some_and(|it| !headings.any(|own| own == it.as_str()))
            {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn expressions_that_the_unit_tests_hold_true_are_true_in_terraform() {
    let table = include_str!("../src/policy/expr/as_in_terraform.txt");
    let lines: Vec<&str> = table.lines().filter(|line| !line.starts_with('#')).collect();
    let lab = Lab::new(Cli::Terraform, &[]);
    lab.write(
        "main.tf",
        format!("output \"all\" {{\n  value = [\n{}\n  ]\n}}\n", lines.join(",\n")),
    );
    lab.direct().apply();
    let results = lab.direct().run(&["output", "-json", "all"]).ok().json();
    for (at, line) in lines.iter().enumerate() {
        assert_eq!(results[at], true, "{line}");
    }
}
