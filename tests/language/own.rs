//! `own` with `attributes`: something else sets this value.

use crate::support::*;

#[test]
fn keeps_the_live_value_until_it_is_edited() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").proxied().apply();
        lab.drift("a", json!({ "size": 7 }));
        lab.direct().plan().assert_known(&["update test_thing.a: size"]);
        lab.proxied().plan().assert_empty();

        lab.thing("a", "size = 2; max_size = 9");
        lab.proxied().plan().assert_known(&["update test_thing.a: max_size"]);
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("a")["size"], 7);
        assert_eq!(lab.state("test_thing.a")["size"], 7);
        assert_eq!(lab.cloud.calls("ApplyResourceChange").pop().unwrap()["config"]["size"], 7);
        lab.proxied().plan().assert_empty();

        lab.thing("a", "size = 4; max_size = 9");
        lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("a")["size"], 4);

        // Going back to an earlier value is an edit like any other.
        lab.drift("a", json!({ "size": 8 })).proxied().plan().assert_empty();
        lab.thing("a", "size = 2; max_size = 9").proxied().apply();
        assert_eq!(lab.cloud.get("a")["size"], 2);
    }
}

#[test]
fn drift_in_other_attributes_stays() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2; max_size = 9").proxied().apply();
    lab.drift("a", json!({ "size": 7, "max_size": 50, "enabled": true }));
    lab.proxied().plan().assert_known(&["update test_thing.a: enabled max_size"]);
}

#[test]
fn keeps_values_that_are_not_configured_and_needs_no_record_for_them() {
    for lab in Lab::both(&rule("own service", "attributes = [size, tier, description]")) {
        lab.thing("a", "").direct().apply();
        let live = json!({ "size": 7, "tier": "premium", "description": "set by the service" });
        lab.drift("a", live.clone())
            .proxied()
            .run(&["apply", "-refresh-only", "-auto-approve"])
            .ok();
        lab.direct().plan().assert_known(&["update test_thing.a: description tier"]);
        lab.proxied().plan().assert_empty().output.omits("adopt");

        let plan = lab.thing("a", "max_size = 9").proxied().plan();
        let plan = plan.assert_known(&["update test_thing.a: max_size"]);
        assert_eq!(plan["test_thing.a"].after["size"], 7);
        lab.proxied().apply_saved();
        for (name, value) in live.as_object().unwrap() {
            assert_eq!(lab.cloud.get("a")[name], *value);
        }

        lab.thing("a", "max_size = 9; tier = \"basic\"");
        lab.proxied().plan().assert_known(&["update test_thing.a: tier"]);
    }
}

#[test]
fn removing_a_configured_value_is_an_edit() {
    let lab = Lab::framework(&rule("own limit", "attributes = [max_size]"));
    lab.thing("a", "max_size = 9").proxied().apply();
    lab.drift("a", json!({ "max_size": 12 })).thing("a", "");
    lab.proxied().plan().assert_known(&["update test_thing.a: max_size"]);
    lab.proxied().apply_saved();
    assert_eq!(lab.cloud.get("a")["max_size"], Value::Null);
}

#[test]
fn an_unknown_in_the_configuration_wins() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").proxied().apply();
        lab.drift("a", json!({ "size": 7 })).thing("a", &format!("size = {}", later("4")));
        assert!(lab.proxied().plan()["test_thing.a"].is_unknown("size"));
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("a")["size"], 4);
    }
}

#[test]
fn edits_are_judged_key_by_key() {
    for lab in Lab::both(&rule("own tags", "attributes = [tags]")) {
        lab.thing("a", r#"tags = { edited = "1", scaled = "1", deleted = "1" }"#).proxied().apply();
        lab.drift("a", json!({ "tags": { "edited": "7", "scaled": "7", "deleted": "7" } }));
        lab.proxied().plan().assert_empty();

        lab.thing("a", r#"tags = { edited = "2", scaled = "1", added = "1" }"#);
        lab.proxied()
            .plan()
            .assert_known(&["update test_thing.a: tags.added tags.deleted tags.edited"]);
        lab.proxied().apply_saved();
        assert_eq!(
            lab.cloud.get("a")["tags"],
            json!({ "edited": "2", "scaled": "7", "added": "1" })
        );
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn edits_are_judged_leaf_by_leaf() {
    let lab = Lab::framework(&rule("own scaling", "attributes = [scaling]"));
    lab.thing("a", "scaling = { min = 1, desired = 2 }").proxied().apply();
    lab.drift("a", json!({ "scaling": { "min": 1, "desired": 7 } }));
    lab.thing("a", "scaling = { min = 2, desired = 2 }");
    lab.proxied().plan().assert_known(&["update test_thing.a: scaling.min"]);
    lab.proxied().apply_saved();
    assert_eq!(lab.cloud.get("a")["scaling"], json!({ "min": 2, "desired": 7 }));
}

#[test]
fn on_edit_keep_keeps_through_an_edit_but_not_through_a_create() {
    let lab = Lab::framework(&rule("own capacity", "attributes = [size]; on_edit = \"keep\""));
    lab.thing("a", "size = 2").proxied().apply();
    assert_eq!(lab.cloud.get("a")["size"], 2);
    lab.thing("a", "size = 4").proxied().plan().assert_empty();
    lab.policy(&capacity()).thing("a", "size = 5");
    lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
}

#[test]
fn a_replacing_object_gets_the_configuration_as_written() {
    for lab in Lab::both(&capacity()) {
        let names = ["forced", "requested", "tainted"];
        names.iter().for_each(|name| _ = lab.thing(name, "size = 2"));
        lab.proxied().apply();
        names.iter().for_each(|name| _ = lab.drift(name, json!({ "size": 7 })));
        lab.thing("forced", "size = 2; image = \"new\"");
        lab.direct().run(&["taint", "test_thing.tainted"]).ok();

        let plan = lab.proxied().plan_with(&["-replace=test_thing.requested"]);
        lab.proxied().apply_saved();
        for name in names {
            let change = &plan[&format!("test_thing.{name}")];
            assert_eq!((change.action.as_str(), &change.after["size"]), ("replace", &json!(2)));
            assert_eq!(lab.cloud.get(name)["size"], 2);
            lab.drift(name, json!({ "size": 9 }));
        }
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn an_object_made_without_trueplan_plans_empty_the_first_time() {
    for lab in Lab::both(&capacity()) {
        lab.thing("scaled", "size = 2").thing("edited", "size = 2").direct().apply();
        lab.drift("scaled", json!({ "size": 7 })).drift("edited", json!({ "size": 7 }));
        lab.proxied().plan().assert_empty();

        lab.thing("edited", "size = 4");
        lab.proxied().plan().assert_known(&["update test_thing.edited: size"]);
        // This apply also saves 7 as the other object's state, which must not lose its history.
        lab.proxied().apply_saved();
        assert_eq!(lab.state("test_thing.scaled")["size"], 7);
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn without_a_history_the_difference_stays_and_a_warning_names_adopt() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2; lifecycle { ignore_changes = [size] }").direct().apply();
    lab.drift("a", json!({ "size": 7 })).direct().apply();
    let plan = lab.thing("a", "size = 2").proxied().plan();
    plan.assert_known(&["update test_thing.a: size"]).output.says("trueplan adopt");
}

#[test]
fn an_imported_object_is_judged_by_its_stored_state() {
    for lab in Lab::both(&capacity()) {
        lab.cloud.put("a", &json!({ "id": "a", "name": "a", "size": 2, "tier": "standard" }));
        lab.thing("a", "size = 2").proxied().run(&["import", "test_thing.a", "a"]).ok();
        lab.drift("a", json!({ "size": 7 })).proxied().plan().assert_empty();
        lab.thing("a", "size = 3").proxied().plan().assert_known(&["update test_thing.a: size"]);
    }
}

#[test]
fn an_edit_that_only_catches_up_with_the_live_value_is_an_update_of_the_record() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 })).thing("a", "size = 7");
    let plan = lab.proxied().plan().assert_known(&["update test_thing.a:"]);
    plan.output.says("size recorded by an update that changes nothing");
}

#[test]
fn the_record_travels_with_the_state() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").proxied().apply();
        lab.drift("a", json!({ "size": 7 }));
        lab.proxied().run(&["apply", "-refresh-only", "-auto-approve"]).ok();
        lab.edit("a.tf", r#""test_thing" "a""#, r#""test_thing" "b""#);
        lab.write("moved.tf", expand("moved { from = test_thing.a; to = test_thing.b }"));
        lab.proxied().apply();
        assert_eq!(lab.cloud.get("a")["size"], 7);
        lab.proxied().plan_with(&["-refresh=false"]).assert_empty();
    }
}

#[test]
fn the_provider_never_sees_the_record_and_gets_its_own_private_data_back() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").proxied().apply();
        lab.drift("a", json!({ "size": 7 })).thing("a", "size = 2; max_size = 9").proxied().apply();
        for rpc in ["ReadResource", "ApplyResourceChange"] {
            let call = lab.cloud.calls(rpc).pop().unwrap();
            assert_eq!(call["private"], r#"{"applied":"dHJ1ZQ=="}"#, "in {rpc}");
        }
    }
}

#[test]
fn the_state_works_once_trueplan_is_removed() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").proxied().apply();
        lab.direct().plan().assert_empty();
        lab.thing("a", "size = 3").direct().apply();
        assert_eq!(lab.cloud.get("a")["size"], 3);
        lab.direct().run(&["destroy", "-auto-approve"]).ok();
        assert!(!lab.cloud.has("a"));
    }
}

#[test]
fn a_provider_that_refuses_private_data_gets_no_record() {
    let lab = Lab::framework(&capacity());
    lab.cloud.switch("no_private", true);
    lab.thing("a", "size = 2").proxied().apply();
    // With no history, drift cannot be told from an edit.
    let plan = lab.drift("a", json!({ "size": 7 })).proxied().plan();
    plan.assert_known(&["update test_thing.a: size"]).output.says("on_edit").omits("adopt");
    lab.thing("a", "size = 4").proxied().apply();
    assert_eq!(lab.cloud.get("a")["size"], 4);
    assert_eq!(lab.instance("test_thing.a")["private"], Value::Null);
    lab.direct().plan().assert_empty();
}

#[test]
fn ignore_changes_hides_an_edit_without_spoiling_the_record() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().apply();
    lab.thing("a", "size = 4; max_size = 9; lifecycle { ignore_changes = [size] }")
        .proxied()
        .apply();
    assert_eq!(lab.cloud.get("a")["size"], 2);
    lab.thing("a", "size = 4; max_size = 9");
    lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
}
