//! `docs/commands.md` stays in step with the program.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;
use support::*;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
const MARK: &str =
    "<!-- Generated from here on: TRUEPLAN_UPDATE_DOCS=1 cargo test --test commands -->\n";

/// The name and the `--help` of a command and of each command below it.
fn helps(lab: &Lab, words: &[&str]) -> Vec<(String, String)> {
    let help = lab.trueplan(&[words, &["--help"]].concat()).ok().stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let below = (listed.take_while(|line| !line.is_empty()))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .flat_map(|name| helps(lab, &[words, &[name]].concat()));
    let text = help.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    [([&["trueplan"], words].concat().join(" "), text)].into_iter().chain(below).collect()
}

#[test]
fn the_page_holds_each_commands_help_and_each_help_has_an_example() {
    let helps = helps(&Lab::new(Cli::Terraform, &[]), &[]);
    let section = |(name, help): &(String, String)| format!("\n## {name}\n\n```text\n{help}```\n");
    let page = fs::read_to_string(PAGE).unwrap();
    let (prose, _) = page.split_once(MARK).unwrap();
    let current = format!("{prose}{MARK}{}", helps.iter().map(section).collect::<String>());
    if std::env::var_os("TRUEPLAN_UPDATE_DOCS").is_some() {
        fs::write(PAGE, &current).unwrap();
    }
    assert!(fs::read_to_string(PAGE).unwrap() == current, "the page is out of date. {MARK}");
    for (name, help) in helps.iter().filter(|(name, _)| name.split(' ').count() <= 2) {
        assert!(
            help.contains("Examples:\n") || help.contains("Example:\n"),
            "{name} has no example"
        );
    }
}

/// The source at `path`, without the files and folders of unit tests.
fn source_under(path: &Path) -> String {
    match fs::read_dir(path) {
        _ if path.file_stem().is_some_and(|name| name == "tests") => String::new(),
        Ok(entries) => entries.map(|entry| source_under(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn the_page_names_exactly_the_variables_that_the_program_does() {
    let variable = Regex::new(r"TRUEPLAN_[A-Z_]*[A-Z]").unwrap();
    let names = |text: &str| -> BTreeSet<String> {
        variable.find_iter(text).map(|found| found.as_str().into()).collect()
    };
    let page = fs::read_to_string(PAGE).unwrap();
    let source = source_under(&Path::new(REPOSITORY).join("src"));
    assert_eq!(names(page.split_once(MARK).unwrap().0), names(&source));
}
