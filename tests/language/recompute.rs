//! `recompute`: this update does change those.

use crate::support::*;

fn revision() -> String {
    rule("recompute revision", "attributes = [revision]; when = changed(document)")
}

#[test]
fn plans_what_depends_on_a_value_that_the_provider_calls_unchanged() {
    for lab in Lab::both(&revision()) {
        lab.thing("a", "document = 1").thing("b", "max_size = test_thing.a.revision");
        lab.proxied().apply();
        lab.thing("a", "document = 2")
            .direct()
            .plan()
            .assert_known(&["update test_thing.a: document"]);
        let plan = lab.proxied().plan();
        assert!(plan["test_thing.a"].is_unknown("revision"));
        assert!(plan["test_thing.b"].is_unknown("max_size"));
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("b")["max_size"], 2);
        let applies = lab.cloud.calls("ApplyResourceChange");
        let update = applies.iter().rfind(|call| call["prior"]["name"] == "a").unwrap();
        assert_eq!(update["planned"]["revision"], 1, "the provider gets its own plan back");

        lab.thing("a", "document = 2; enabled = true");
        lab.proxied().plan().assert_known(&["update test_thing.a: enabled"]);
    }
}

#[test]
fn makes_no_update_of_its_own_and_leaves_configured_values() {
    let lab = Lab::framework(&rule("recompute always", "attributes = [revision, size]"));
    lab.thing("a", "size = 2").proxied().apply();
    lab.proxied().plan().assert_empty();
    let plan = lab.thing("a", "size = 2; max_size = 9").proxied().plan();
    plan.assert(&["update test_thing.a: max_size endpoint? etag? revision? zone?"]);
}

#[test]
fn beats_fill_on_one_path() {
    let fill = rule("fill all", "only_changed = [document]; except = [etag]");
    let again = rule("recompute endpoint", "attributes = [endpoint]");
    let lab = Lab::framework(&[fill, revision(), again].concat());
    lab.thing("a", "document = 1").proxied().apply();
    let plan = lab.thing("a", "document = 2").proxied().plan();
    plan.assert(&["update test_thing.a: document endpoint? etag? revision?"]);
    lab.cloud.switch("during_apply", json!({ "endpoint": "moved.internal" }));
    lab.proxied().apply_saved();
}
