//! What may and may not reach messages, the log, the cache and the record.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::*;

/// Runs a rewrite of each stage and a failing condition over values that all hold `hush`, and
/// returns everything that trueplan wrote.
fn everything_written(extra: &str) -> String {
    let rules = [
        ("own owned", "attributes = [description, password, nodes]; elements = [tags, groups]"),
        ("equivalent spelt", r#"attributes = [document]; as = ["case"]"#),
        ("reveal script", "attributes = [boot_script]"),
        ("fill filled", "attributes = [endpoint]; unless_changed = [image]"),
        ("own broken", "attributes = [size]; when = config.password > 1"),
    ];
    let lab =
        Lab::framework(&rules.map(|(head, body)| rule(head, &format!("{body}; {extra}"))).concat());
    lab.write("provider.tf", expand(r#"provider "test" { api_key = "hush-marked-key" }"#));
    lab.thing(
        "a",
        r#"description = "hush-1"; password = "hush-marked-1"; token_wo = "hush-marked-token"
        document = "hush-a"; boot_script = "hush-old"; tags = { k = "hush-2" }; size = 2
        nodes = [{ name = "n", secret = "hush-marked-2" }]"#,
    );
    lab.proxied().apply();
    lab.drift(
        "a",
        json!({
            "description": "hush-live", "password": "hush-marked-live", "document": "HUSH-A",
            "tags": { "k": "hush-2", "added": "hush-3" }, "groups": ["hush-4"], "size": 7,
            "nodes": [{ "name": "n", "secret": "hush-marked-3" }], "endpoint": "hush-5",
        }),
    );
    lab.edit("a.tf", "hush-old", "hush-new");
    lab.cloud.switch("during_apply", json!({ "endpoint": "hush-6" }));
    let outcome = lab.proxied().run(&["apply", "-auto-approve", "-json"]).failed();
    assert!(lab.logged().contains(&"filled broken endpoint".into()), "{outcome}");

    // Terraform's own snippets quote the configuration, so only trueplan's words count.
    let messages =
        outcome.diagnostics().into_iter().map(|d| format!("{}{}", d["summary"], d["detail"]));
    let files = [lab.files("../cache"), lab.files("../tmp"), vec![lab.root.join("rewrites.jsonl")]];
    let private = decode(&lab.instance("test_thing.a")["private"]);
    let record = decode(&serde_json::from_str::<Value>(&private).unwrap()["trueplan"]);
    (files.concat().iter().map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into()))
        .chain(messages)
        .chain([outcome.stderr, record])
        .collect::<Vec<String>>()
        .join("\n")
        .to_lowercase()
}

fn decode(text: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()).unwrap()
}

#[test]
fn every_string_is_withheld_by_default() {
    let written = everything_written("");
    assert_eq!(written.lines().find(|line| line.contains("hush")), None);
}

#[test]
fn show_values_shows_all_but_what_the_schema_marks() {
    let written = everything_written("show_values = true");
    assert!(written.contains("hush-live") && written.contains("hush-new"));
    assert_eq!(written.lines().find(|line| line.contains("hush-marked")), None);
}
