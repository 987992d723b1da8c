//! `fill`: this update cannot change those.

use crate::support::*;

/// `etag` changes with every update, so a true rule leaves it out.
fn tagging() -> String {
    rule("fill tagging", "only_changed = [tags]; except = [etag]")
}

const TAGGED: &str = r#"tags = { team = "web" }"#;

#[test]
fn fills_with_prior_values_null_included_and_spares_dependents() {
    for cli in Cli::BOTH {
        let lab = Lab::new(cli, &[TEST]);
        lab.policy(&tagging()).thing("a", "").thing("b", "image = test_thing.a.endpoint");
        lab.proxied().apply();
        let noise = "update test_thing.a: tags.team endpoint? etag? size? zone?";
        lab.thing("a", TAGGED).direct().plan().assert(&[noise, "replace test_thing.b"]);
        lab.proxied().plan().assert(&["update test_thing.a: tags.team etag?"]);
        lab.proxied().apply_saved();
        let sent = lab.cloud.calls("ApplyResourceChange").pop().unwrap();
        assert_eq!([&sent["planned"]["endpoint"], &sent["planned"]["zone"]], ["(unknown)"; 2]);
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn acts_only_when_every_real_difference_is_allowed() {
    let unless = rule("fill tagging", "unless_changed = [max_size]; except = [etag]");
    for policy in [tagging(), unless] {
        let lab = Lab::framework(&policy);
        lab.thing("mixed", "").thing("other", "").thing("tagged", "").thing("unsure", "");
        lab.proxied().apply();
        lab.thing("mixed", &format!("{TAGGED}; max_size = 9")).thing("other", "max_size = 9");
        lab.thing("tagged", TAGGED)
            .thing("unsure", &format!("{TAGGED}; max_size = {}", later("9")));
        lab.proxied().plan().assert(&[
            "update test_thing.mixed: max_size tags.team endpoint? etag? size? zone?",
            "update test_thing.other: max_size endpoint? etag? size? zone?",
            "update test_thing.tagged: tags.team etag?",
            "update test_thing.unsure: tags.team endpoint? etag? max_size? size? zone?",
        ]);
        lab.proxied().apply_saved();
    }
}

#[test]
fn does_not_fill_a_create_or_a_replacement() {
    let lab = Lab::framework(&rule("fill any", "only_changed = [image, tags]"));
    lab.thing("forced", "").thing("requested", "").proxied().apply();
    lab.thing("forced", "image = \"new\"").thing("requested", TAGGED).thing("new", TAGGED);
    let plan = lab.proxied().plan_with(&["-replace=test_thing.requested"]);
    assert_eq!(plan.changes.len(), 3);
    assert!(plan.changes.values().all(|change| change.is_unknown("endpoint")));
    lab.proxied().apply_saved();
}

#[test]
fn attributes_narrow_and_several_rules_add_up() {
    let only = |name| {
        rule(&format!("fill {name}"), &format!("only_changed = [tags]; attributes = [{name}]"))
    };
    let lab = Lab::framework(&(only("zone") + &only("size")));
    lab.thing("a", "").proxied().apply();
    lab.thing("a", TAGGED)
        .proxied()
        .plan()
        .assert(&["update test_thing.a: tags.team endpoint? etag?"]);
    assert_eq!(lab.logged(), ["size filled size", "zone filled zone"]);
}

#[test]
fn an_unknown_from_the_configuration_is_a_difference_and_is_never_filled() {
    let lab = Lab::framework(&tagging());
    lab.thing("edited", TAGGED).thing("same", TAGGED).proxied().apply();
    lab.thing("edited", &format!("tags = {{ team = {} }}", later("\"ops\"")));
    lab.thing("same", &format!("tags = {{ team = {} }}", later("\"web\"")));
    let plan = lab.proxied().plan();
    plan.assert(&[
        "update test_thing.edited: etag? tags.team?",
        "update test_thing.same: etag? tags.team?",
    ]);
    lab.proxied().apply_saved();
    assert_eq!(lab.cloud.get("edited")["tags"]["team"], "ops");
}

#[test]
fn never_fills_inside_only_changed_or_a_new_element() {
    let lab = Lab::framework(&rule("fill rules", "only_changed = [rule]; except = [etag]"));
    lab.thing("a", r#"rule { name = "a" }"#).proxied().apply();
    lab.thing("a", r#"rule { name = "a" }; rule { name = "b" }"#);
    lab.proxied()
        .plan()
        .assert(&["update test_thing.a: rule.1.name etag? rule.0.uid? rule.1.uid?"]);
    lab.policy(&rule("fill rules", "unless_changed = [size]; except = [etag]"));
    lab.proxied().plan().assert(&["update test_thing.a: rule.1.name etag? rule.1.uid?"]);

    lab.policy(&rule(
        "fill rules",
        "unless_changed = [size]; except = [etag]; match_by = [rule[*].name]",
    ));
    lab.thing("a", r#"rule { name = "b" }; rule { name = "a" }"#);
    assert_eq!(lab.proxied().plan()["test_thing.a"].unknown, ["etag", "rule.0.uid"]);
    lab.proxied().apply_saved();
}

#[test]
fn fills_inside_a_dynamic_value_only_where_attributes_names_it() {
    let lab = Lab::framework(&tagging());
    lab.thing("a", "manifest = 1").proxied().apply();
    lab.thing("a", &format!("manifest = 1; {TAGGED}"));
    lab.proxied().plan().assert(&["update test_thing.a: tags.team etag? report.phase?"]);
    lab.policy(
        &(tagging() + &rule("fill phase", "only_changed = [tags]; attributes = [report.phase]")),
    );
    lab.proxied().plan().assert(&["update test_thing.a: tags.team etag?"]);
    lab.proxied().apply_saved();
}

#[test]
fn judges_the_plan_as_the_first_stage_left_it() {
    let lab = Lab::framework(&(tagging() + &rule("own capacity", "attributes = [size]")));
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 })).thing("a", &format!("size = 2; {TAGGED}"));
    lab.proxied().plan().assert(&["update test_thing.a: tags.team etag?"]);
    lab.proxied().apply_saved();
    assert_eq!(lab.cloud.get("a")["size"], 7);
}

#[test]
fn a_broken_promise_saves_the_true_value_fails_and_then_converges() {
    for cli in Cli::BOTH {
        let lab = Lab::new(cli, &[TEST]);
        lab.write("output.tf", expand(r#"output "endpoint" { value = test_thing.a.endpoint }"#));
        lab.policy(&tagging()).thing("a", "").proxied().apply();
        lab.cloud.switch("during_apply", json!({ "endpoint": "moved.internal" }));
        let failure = lab.thing("a", TAGGED).proxied().try_apply().failed();
        let errors = failure.stderr.split_once("Error:").unwrap().1;
        assert!(errors.contains("tagging") && errors.contains("endpoint"), "{failure}");
        assert_eq!(lab.state("test_thing.a")["endpoint"], "moved.internal");
        assert_eq!(lab.state("test_thing.a")["tags"]["team"], "web");
        assert!(lab.logged().contains(&"tagging broken endpoint".into()));

        lab.proxied().apply();
        assert_eq!(lab.state_file()["outputs"]["endpoint"]["value"], "moved.internal");
        lab.proxied().plan().assert_empty();
    }
}
