//! What nobody edited stays as it is, and what is said about it is true.

use crate::support::*;

#[test]
fn an_owned_value_that_is_stored_as_a_hash_replaces_nothing() {
    let lab = Lab::sdk(&rule_on("test_machine", "own script", "attributes = [script]"));
    lab.resource("test_machine", "a", r#"script = "boot"; class = "small""#).proxied().apply();
    assert_ne!(lab.state("test_machine.a")["script"], "boot");
    lab.proxied().plan().assert_empty();
    lab.edit("a.tf", "small", "large").proxied().plan().assert(&["update test_machine.a: class"]);
    lab.edit("a.tf", "boot", "reboot").proxied().plan().assert(&["replace test_machine.a"]);
}

#[test]
fn a_key_that_is_null_is_left_to_its_owner() {
    let lab = Lab::sdk(&rule("own address", r#"attributes = [tags["dns/*"]]"#));
    lab.thing("a", r#"tags = { app = "shop", "dns/name" = null }"#).proxied().apply();
    lab.cloud.edit("a", |live| live["tags"]["dns/name"] = json!("theirs"));
    lab.proxied().plan().assert_empty();
    lab.edit("a.tf", "null", "\"ours\"");
    lab.proxied().plan().assert(&["update test_thing.a: tags.dns/name"]);
}

const IGNORING: &str = "lifecycle { ignore_changes = [size] }";

#[test]
fn under_ignore_changes_an_owners_move_is_no_edit() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", &format!("size = 2; {IGNORING}")).proxied().apply();
        for size in [7, 8] {
            lab.drift("a", json!({ "size": size })).proxied().apply().omits("adopt");
        }
        lab.thing("a", "size = 3").proxied().plan().assert_known(&["update test_thing.a: size"]);
    }
}

#[test]
fn removing_ignore_changes_is_no_edit() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", &format!("size = 2; max_size = 9; {IGNORING}")).proxied().apply();
        lab.drift("a", json!({ "size": 7 })).edit("a.tf", "9", "10").proxied().apply();
        lab.thing("a", "size = 2; max_size = 10").proxied().plan().assert_empty();
        lab.thing("a", "size = 3; max_size = 10");
        lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
    }
}

#[test]
fn an_owner_may_move_between_a_plan_and_its_apply() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").thing("edited", "size = 2").proxied().apply();
        lab.drift("a", json!({ "size": 3 })).thing("a", "size = 2; max_size = 99");
        let plan = lab.thing("edited", "size = 4").proxied().plan();
        plan.assert_known(&["update test_thing.a: max_size", "update test_thing.edited: size"]);
        lab.drift("a", json!({ "size": 30 })).drift("edited", json!({ "size": 30 }));
        lab.proxied().apply_saved();
        let (a, edited) = (lab.cloud.get("a"), lab.cloud.get("edited"));
        assert_eq!([&a["size"], &a["max_size"], &edited["size"]], [30, 99, 4]);
    }
}

#[test]
fn a_replacement_says_that_an_owned_value_is_lost_not_kept() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2; image = 1").proxied().apply();
        lab.drift("a", json!({ "size": 7 })).thing("a", "size = 2; image = 2");
        let plan = lab.proxied().plan().assert(&["replace test_thing.a"]);
        assert_eq!(plan["test_thing.a"].after["size"], 2);
        plan.output.omits("keeps a live value").omits("size kept").says("capacity");
        assert!(lab.log().iter().all(|line| line["effect"] != "kept"), "{:?}", lab.logged());

        let plan = lab.thing("a", "size = 2; image = 1").proxied().plan();
        plan.assert_empty().output.says("size kept");

        let plan = lab.proxied().plan_with(&["-replace=test_thing.a"]);
        plan.output
            .omits("keeps a live value")
            .omits("size kept")
            .says("size is 7 now, and becomes 2");
    }
}
