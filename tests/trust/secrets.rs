//! Nothing is shown that Terraform would have hidden.

use crate::support::*;

#[test]
fn a_sensitive_value_stays_hidden_when_its_element_moves() {
    let policy =
        rule_on("test_machine", "own injected", "match_by = [step[*].name]; elements = [step]");
    for lab in Lab::both(&policy) {
        let body = r#"step { name = "login"; command = sensitive("hush-1") }"#;
        lab.resource("test_machine", "a", body).proxied().apply();
        let theirs = json!({ "name": "scan", "command": "scan" });
        lab.cloud.edit("a", |live| live["step"].as_array_mut().unwrap().insert(0, theirs.clone()));
        lab.proxied().plan().assert_empty().output.omits("hush");

        lab.edit("a.tf", "hush-1", "hush-2");
        lab.proxied().apply().omits("hush-2");
        let steps = json!([theirs, { "name": "login", "command": "hush-2" }]);
        assert_eq!(lab.cloud.get("a")["step"], steps);
    }
}

#[test]
fn so_does_a_number() {
    for lab in Lab::both(&rule("own injected", "match_by = [rule[*].name]; elements = [rule]")) {
        lab.thing("a", r#"rule { name = "ours"; port = sensitive(1) }"#).proxied().apply();
        let theirs = json!({ "name": "theirs", "port": 2, "uid": "u" });
        lab.cloud.edit("a", |live| live["rule"].as_array_mut().unwrap().insert(0, theirs.clone()));
        lab.edit("a.tf", "(1)", "(27182)").proxied().apply().omits("27182");
        assert_eq!(lab.cloud.get("a")["rule"][1]["port"], 27182);
    }
}

#[test]
fn the_keys_of_a_sensitive_map_are_neither_printed_nor_logged() {
    let spelling = rule("equivalent spelling", r#"attributes = [tags[*]]; as = ["case"]"#);
    let lab = Lab::framework(&(spelling + &rule("own people", r#"attributes = [tags["by-*"]]"#)));
    lab.thing("a", r#"tags = sensitive({ hush = "x", by-hush = "y" })"#).proxied().apply();
    lab.drift("a", json!({ "tags": { "hush": "X", "by-hush": "z" } }));
    lab.proxied().plan().assert_empty().output.says("spelling").says("people").omits("hush");
    assert!(!lab.read("../rewrites.jsonl").contains("hush"));

    let plan = lab.edit("a.tf", "\"x\"", "\"w\"").proxied().plan();
    plan.assert_known(&["update test_thing.a: tags.hush"]).output.omits("hush");
}
