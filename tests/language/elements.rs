//! `own` with `elements`: the owner adds entries to a collection.

use crate::support::*;

#[test]
fn keeps_what_the_owner_added_and_drops_what_the_configuration_removed() {
    for lab in Lab::both(&rule("own added", "elements = [tags, hosts, groups]")) {
        lab.thing("a", r#"tags = { a = "1", b = "1" }; hosts = ["a", "b"]; groups = ["a", "b"]"#);
        lab.proxied().apply();
        let tags = json!({ "a": "1", "b": "1", "x": "1" });
        lab.drift(
            "a",
            json!({ "tags": tags, "hosts": ["x", "a", "b"], "groups": ["a", "b", "x"] }),
        );
        assert_eq!(lab.direct().plan().changes.len(), 1);
        lab.proxied().plan().assert_empty();

        lab.thing("a", r#"tags = { a = "1", c = "1" }; hosts = ["a", "c"]; groups = ["a", "c"]"#);
        lab.proxied().apply();
        let live = lab.cloud.get("a");
        assert_eq!(live["tags"], json!({ "a": "1", "c": "1", "x": "1" }));
        assert_eq!(live["hosts"], json!(["x", "a", "c"]));
        assert_eq!(live["groups"], json!(["a", "c", "x"]));
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn a_configured_entry_that_drifts_or_vanishes_is_put_back() {
    let lab = Lab::framework(&rule("own added", "elements = [tags]"));
    lab.thing("a", r#"tags = { changed = "1", gone = "1" }"#).proxied().apply();
    lab.drift("a", json!({ "tags": { "changed": "2", "added": "1" } }));
    lab.proxied().plan().assert_known(&["update test_thing.a: tags.changed tags.gone"]);
}

#[test]
fn keeps_entries_of_a_collection_that_is_not_configured() {
    let lab = Lab::framework(&rule("own added", "elements = [tags, hosts, member]"));
    lab.thing("a", "").proxied().apply();
    lab.drift("a", json!({ "tags": { "x": "1" }, "hosts": ["x"], "member": [{ "name": "x" }] }));
    lab.proxied().plan().assert_empty();
    lab.thing("a", r#"tags = { mine = "1" }"#).proxied().apply();
    assert_eq!(lab.cloud.get("a")["tags"], json!({ "mine": "1", "x": "1" }));

    lab.thing("a", "").proxied().apply();
    assert_eq!(lab.cloud.get("a")["tags"], json!({ "x": "1" }));
    assert_eq!(lab.cloud.get("a")["hosts"], json!(["x"]));
}

fn rules(names: &str) -> String {
    names.split(' ').map(|name| format!("rule {{ name = \"{name}\" }}; ")).collect()
}

fn live_rules(lab: &Lab) -> String {
    let live = lab.cloud.get("a");
    let names = live["rule"].as_array().unwrap().iter().map(|rule| rule["name"].as_str().unwrap());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn keeps_the_live_order_unless_the_configured_order_is_edited() {
    for lab in Lab::both(&rule("own added", "elements = [rule]; match_by = [rule[*].name]")) {
        lab.thing("a", &rules("a b c")).proxied().apply();
        lab.drift(
            "a",
            json!({ "rule": (["c", "x", "a", "b"].map(|name| json!({ "name": name }))) }),
        );
        lab.proxied().plan().assert_empty();
        lab.thing("a", &(rules("a b c") + "max_size = 9")).proxied().apply();
        assert_eq!(live_rules(&lab), "c x a b");

        lab.thing("a", &rules("b a c")).proxied().apply();
        assert_eq!(live_rules(&lab).replace("x ", "").replace(" x", ""), "b a c");
        assert!(live_rules(&lab).contains('x'));
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn an_edit_inside_a_configured_element_applies_beside_the_owners() {
    let body = "elements = [member, nodes]; match_by = [member[*].name, nodes[*].name]";
    let lab = Lab::framework(&rule("own added", body));
    lab.thing("a", r#"member { name = "a"; role = "read" }; nodes = [{ name = "a", cpus = 1 }]"#);
    lab.proxied().apply();
    lab.cloud.edit("a", |live| {
        live["member"].as_array_mut().unwrap().push(json!({ "name": "x", "role": "audit" }));
        live["nodes"].as_array_mut().unwrap().insert(0, json!({ "name": "x", "cpus": 8 }));
    });
    lab.edit("a.tf", "read", "write").edit("a.tf", "cpus = 1", "cpus = 2");
    lab.proxied().plan().assert_known(&["update test_thing.a: member.0.role nodes.1.cpus"]);
    lab.proxied().apply_saved();
    let members = json!([{ "name": "a", "role": "write" }, { "name": "x", "role": "audit" }]);
    assert_eq!(lab.cloud.get("a")["member"], members);
}

#[test]
fn keep_if_narrows_which_are_kept() {
    let body = r#"elements = [rule]; match_by = [rule[*].name]; keep_if = element.port != 22"#;
    let lab = Lab::framework(&rule("own added", body));
    lab.thing("a", &rules("a")).proxied().apply();
    let added =
        json!([{ "name": "a" }, { "name": "web", "port": 80 }, { "name": "ssh", "port": 22 }]);
    lab.drift("a", json!({ "rule": added })).proxied().apply();
    assert_eq!(live_rules(&lab), "a web");
    lab.proxied().plan().assert_empty();
}

#[test]
fn an_object_made_without_trueplan_keeps_additions_but_not_removals() {
    let lab = Lab::framework(&rule("own added", "elements = [tags]"));
    lab.thing("a", r#"tags = { a = "1", b = "1" }"#).direct().apply();
    lab.cloud.edit("a", |live| live["tags"]["x"] = json!("1"));
    lab.proxied().plan().assert_empty();
    lab.thing("a", r#"tags = { a = "1" }"#);
    lab.proxied().plan().assert_known(&["update test_thing.a: tags.b"]);
}

#[test]
fn an_unknown_entry_applies_beside_the_owners() {
    let lab = Lab::framework(&rule("own added", "elements = [tags, hosts, groups]"));
    lab.thing("a", r#"tags = { a = "1" }; hosts = ["a"]; groups = ["a"]"#).proxied().apply();
    let tags = json!({ "a": "1", "x": "1" });
    lab.drift("a", json!({ "tags": tags, "hosts": ["x", "a"], "groups": ["a", "x"] }));
    let b = later("\"b\"");
    lab.thing("a", &format!("tags = {{ a = {b} }}; hosts = [{b}]; groups = [{b}]"));
    lab.proxied().plan();
    lab.proxied().apply_saved();
    let live = lab.cloud.get("a");
    assert_eq!(live["tags"], json!({ "a": "b", "x": "1" }));
    assert_eq!(live["groups"], json!(["b", "x"]));
    assert_eq!(live["hosts"], json!(["x", "b"]));
}
