//! `when`: what it sees, and what happens when it is false, fails or is unknown.

use crate::support::*;

fn within_bounds() -> String {
    rule("own capacity", "attributes = [size]; when = prior.size <= config.max_size")
}

#[test]
fn a_rule_acts_only_where_it_holds() {
    let lab = Lab::framework(&within_bounds());
    lab.thing("inside", "size = 2; max_size = 9").thing("outside", "size = 2; max_size = 5");
    lab.proxied().apply();
    lab.drift("inside", json!({ "size": 7 })).drift("outside", json!({ "size": 7 }));
    lab.proxied().plan().assert_known(&["update test_thing.outside: size"]);
}

#[test]
fn one_that_fails_warns_and_does_not_act() {
    let lab = Lab::framework(&within_bounds());
    lab.thing("a", "size = 2").proxied().apply();
    let plan = lab.drift("a", json!({ "size": 7 })).proxied().plan();
    plan.assert_known(&["update test_thing.a: size"]).output.says("capacity").says("policy.hcl");
}

#[test]
fn follows_terraforms_rules() {
    let when = r#"config.description > 0 && (config.tags == null || config.tags.absent)
        && try(config.scaling.min, 1) == 1 && normalize("size", "2g") == normalize("size", "2048m")"#;
    let lab =
        Lab::framework(&rule("own capacity", &format!("attributes = [size]; when = ({when})")));
    lab.thing("seven", "size = 2; description = 7").thing("zero", "size = 2; description = 0");
    lab.proxied().apply();
    lab.drift("seven", json!({ "size": 7 })).drift("zero", json!({ "size": 7 }));
    lab.proxied().plan().assert_known(&["update test_thing.zero: size"]);
}

#[test]
fn all_conditions_of_a_stage_see_the_configuration_as_written() {
    let first = rule("own a_size", "attributes = [size]");
    let second =
        rule("own b_limit", "attributes = [max_size]; when = config.size == 2 && changed(size)");
    let guard = rule("deny c_guard", r#"when = config.size != 2; message = "Rewritten.""#);
    let lab = Lab::framework(&[first.as_str(), &second, &guard].concat());
    lab.thing("a", "size = 2; max_size = 9").proxied().apply();
    lab.drift("a", json!({ "size": 7, "max_size": 20 })).proxied().plan().assert_empty();
    lab.policy(&[guard, second, first].concat())
        .thing("a", "size = 2; max_size = 9; enabled = true");
    lab.proxied().apply();
    assert_eq!(lab.cloud.get("a")["max_size"], 20);
}

#[test]
fn changed_compares_only_configured_leaves_in_the_first_stage() {
    let body = "attributes = [description]; same = true; when = !changed(size, max_size)";
    let lab = Lab::framework(&rule("equivalent quiet", body));
    lab.thing("calm", "description = 1").thing("resized", "description = 1").proxied().apply();
    lab.thing("calm", "description = 2").thing("resized", "description = 2; size = 3");
    lab.proxied().plan().assert_known(&["update test_thing.resized: description size"]);
}

#[test]
fn while_unknown_a_first_stage_rule_plans_unknowns_and_decides_during_the_apply() {
    let reveal = rule("reveal script", "attributes = [boot_script]; when = config.max_size > 5");
    let same = rule(
        "equivalent text",
        "attributes = [description]; same = true; when = config.max_size > 5",
    );
    for lab in Lab::both(&[within_bounds(), reveal, same].concat()) {
        for name in ["holds", "fails"] {
            lab.thing(name, "size = 2; max_size = 9; boot_script = 1; description = 1");
        }
        lab.proxied().apply();
        for (name, limit) in [("holds", "8"), ("fails", "5")] {
            let body =
                format!("size = 2; max_size = {}; boot_script = 2; description = 2", later(limit));
            lab.thing(name, &body).drift(name, json!({ "size": 7 }));
        }
        for change in lab.proxied().plan().changes.values() {
            let undecided = ["size", "boot_script", "description"];
            assert!(undecided.iter().all(|path| change.is_unknown(path)), "{change:?}");
        }
        lab.proxied().apply_saved();
        let outcome = |id| {
            let live = lab.cloud.get(id);
            json!([live["size"], live["boot_script"], live["description"]])
        };
        assert_eq!(outcome("holds"), json!([7, "2", "1"]));
        assert_eq!(outcome("fails"), json!([2, "1", "2"]));
    }
}

#[test]
fn while_unknown_fill_does_not_act_and_recompute_does() {
    let fill = rule(
        "fill limit",
        "only_changed = [max_size]; except = [etag]; when = config.max_size > 5",
    );
    let recompute = rule("recompute revision", "attributes = [revision]; when = changed(max_size)");
    let lab = Lab::framework(&(fill + &recompute));
    lab.thing("a", "max_size = 9").thing("b", "max_size = 9").proxied().apply();
    lab.thing("a", &format!("max_size = {}", later("8")))
        .thing("b", &format!("max_size = {}", later("9")));
    let unknowns = "endpoint? etag? max_size? revision? size? zone?";
    let expected = ["a", "b"].map(|name| format!("update test_thing.{name}: {unknowns}"));
    lab.proxied().plan().assert(&expected.each_ref().map(String::as_str));
    lab.proxied().apply_saved();
}

#[test]
fn an_undecided_value_that_forces_replacement_survives_the_apply() {
    let body = r#"attributes = [image]; as = ["case"]; when = config.max_size > 5"#;
    for lab in Lab::both(&rule("equivalent image", body)) {
        lab.thing("holds", "image = \"a\"").thing("fails", "image = \"a\"").proxied().apply();
        for (name, limit) in [("holds", "8"), ("fails", "5")] {
            lab.thing(name, &format!("image = \"A\"; max_size = {}", later(limit)));
        }
        lab.proxied().plan();
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("fails")["image"], "A");
        assert_eq!(lab.cloud.get("holds")["max_size"], 8);
    }
}
