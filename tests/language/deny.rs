//! `deny`: this change is not allowed.

use std::fs;

use crate::support::*;

const REFUSAL: &str = "Ask the platform team.";

fn deny(when: &str) -> String {
    rule("deny guard", &format!("when = {when}; message = \"{REFUSAL}\""))
}

/// Plans, and returns the names of the things that were refused.
#[track_caller]
fn refused(lab: &Lab, options: &[&str]) -> Vec<String> {
    let outcome = lab.proxied().run(&[&["plan", "-json"], options].concat());
    let mut names = Vec::new();
    for error in outcome.diagnostics().iter().filter(|found| found["severity"] == "error") {
        assert!(error.to_string().contains(REFUSAL), "{outcome}");
        names.push(error["address"].as_str().unwrap_or_default().replace("test_thing.", ""));
    }
    assert_eq!(outcome.status.success(), names.is_empty(), "{outcome}");
    names.sort();
    names.dedup();
    names
}

#[test]
fn fails_the_plan_where_the_condition_holds() {
    for lab in Lab::both(&deny("planned.size < prior.size")) {
        lab.thing("grown", "size = 5").thing("shrunk", "size = 5").proxied().apply();
        lab.thing("grown", "size = 6").thing("shrunk", "size = 4");
        assert_eq!(refused(&lab, &[]), ["shrunk"]);
        lab.proxied().try_apply().failed().says(REFUSAL).says("guard");
        assert_eq!(lab.cloud.get("shrunk")["size"], 5);
        assert_eq!(lab.logged(), ["guard denied"]);
    }
}

#[test]
fn a_warning_only_shows_the_message() {
    let lab = Lab::framework(&deny("config.size > 5; severity = \"warning\""));
    lab.thing("a", "size = 5").proxied().apply().omits(REFUSAL);
    lab.thing("a", "size = 6").proxied().apply().says(REFUSAL);
    assert_eq!(lab.cloud.get("a")["size"], 6);
}

#[test]
fn sees_each_action_and_judges_a_replacement_three_ways() {
    let lab = Lab::framework("");
    let trigger = "lifecycle { replace_triggered_by = [terraform_data.t] }";
    lab.write("t.tf", expand(r#"resource "terraform_data" "t" { input = 1 }"#));
    lab.thing("forced", "").thing("requested", "").thing("triggered", trigger);
    lab.thing("first", "lifecycle { create_before_destroy = true }");
    lab.thing("same", "").thing("updated", "").proxied().apply();
    lab.thing("forced", "image = 1").edit("first.tf", "lifecycle", "image = 1\nlifecycle");
    lab.thing("updated", "size = 2").thing("new", "").edit("t.tf", "1", "2");

    let judged = |action: &str| {
        lab.policy(&deny(&format!("action == \"{action}\"")));
        refused(&lab, &["-replace=test_thing.requested"])
    };
    assert_eq!(judged("replace"), ["first", "forced", "requested", "triggered"]);
    assert_eq!(judged("delete"), ["first", "forced", "requested", "triggered"]);
    assert_eq!(judged("create"), ["first", "forced", "new", "requested", "triggered"]);
    assert!(judged("update").contains(&"updated".into()));
    assert!(judged("none").contains(&"same".into()));
}

#[test]
fn refuses_a_destroy_whether_or_not_the_provider_plans_them() {
    for lab in Lab::both(&deny(r#"action == "delete" && prior.tier == "prod""#)) {
        lab.thing("prod", "tier = \"prod\"").thing("dev", "").proxied().apply();
        lab.proxied().run(&["destroy", "-auto-approve"]).failed().says(REFUSAL);
        lab.proxied().run(&["plan", "-replace=test_thing.prod"]).failed().says(REFUSAL);
        lab.proxied().run(&["plan", "-replace=test_thing.dev"]).ok();
        fs::remove_file(lab.path("dev.tf")).unwrap();
        lab.proxied().apply();
        fs::remove_file(lab.path("prod.tf")).unwrap();
        lab.proxied().run(&["plan"]).failed().says(REFUSAL);
        assert!(lab.cloud.has("prod") && !lab.cloud.has("dev"));
    }
}

#[test]
fn a_destroy_planned_without_trueplan_is_refused_at_the_apply() {
    for lab in Lab::both(&deny(r#"action == "delete""#)) {
        lab.thing("a", "").proxied().apply();
        lab.direct().plan_with(&["-destroy"]).assert(&["delete test_thing.a"]);
        lab.proxied().run(&["apply", "saved.plan"]).failed().says(REFUSAL);
        assert!(lab.cloud.has("a"));
        assert_eq!(lab.state("test_thing.a")["id"], "a");
    }
}

#[test]
fn a_tainted_object_is_judged_as_a_delete_at_the_apply() {
    for lab in Lab::both(&deny(r#"action == "delete""#)) {
        lab.thing("a", "").proxied().apply();
        lab.direct().run(&["taint", "test_thing.a"]).ok();
        lab.proxied().plan().assert(&["replace test_thing.a"]);
        lab.proxied().run(&["apply", "saved.plan"]).failed().says(REFUSAL);
        assert_eq!(lab.cloud.calls("ApplyResourceChange").len(), 1);
        assert_eq!(lab.instance("test_thing.a")["status"], "tainted");
    }
}

#[test]
fn reading_what_the_action_lacks_is_false_and_any_other_failure_fails_the_plan() {
    let lab = Lab::framework(&deny("prior.size != planned.size && config.size > 0"));
    lab.thing("a", "size = 1; description = \"text\"").proxied().apply();
    lab.proxied().plan_with(&["-destroy"]).assert(&["delete test_thing.a"]);
    for broken in ["config.description > 1", "config.scaling.min > 1"] {
        lab.policy(&deny(broken)).proxied().run(&["plan"]).failed().says("guard");
    }
}

#[test]
fn a_side_that_the_action_lacks_does_not_hide_the_other() {
    for lab in Lab::both(&deny("prior.size > 5 || config.size > 5")) {
        lab.thing("large", "size = 9").thing("small", "size = 1");
        assert_eq!(refused(&lab, &[]), ["large"]);
        lab.direct().apply();
        lab.policy(&deny("anytrue([planned.size > 5, prior.size > 5])"));
        assert_eq!(refused(&lab, &["-destroy", "-refresh=false"]), ["large"]);
        let waiver = r#"waive "w" { rule = "guard"; expires = "2999-01-01"; reason = "r"; when = config.size == 9 || prior.size == 9 }"#;
        lab.policy(&(deny("action == \"delete\" && prior.size > 5") + &expand(waiver)));
        assert!(refused(&lab, &["-destroy"]).is_empty());
    }
}

#[test]
fn an_unknown_condition_warns_and_is_decided_before_anything_is_sent() {
    for lab in Lab::both(&deny("planned.size > 5")) {
        lab.thing("large", "size = 1").thing("small", "size = 1").proxied().apply();
        for (name, size) in [("large", "9"), ("new", "9"), ("small", "2")] {
            lab.thing(name, &format!("size = {}", later(size)));
        }
        lab.proxied().plan().output.says("Warning").says("guard");
        lab.proxied().run(&["apply", "saved.plan"]).failed().says(REFUSAL);
        assert_eq!(["large", "small"].map(|id| lab.cloud.get(id)["size"].clone()), [1, 2]);
        assert!(!lab.cloud.has("new"));
        assert_eq!(lab.state("test_thing.large")["size"], 1);
    }
}

#[test]
fn an_unknown_condition_on_a_replacement_fails_the_plan() {
    let lab = Lab::framework(&deny("planned.size > 5"));
    lab.thing("forced", "size = 1").thing("requested", "size = 1").proxied().apply();
    lab.thing("forced", &format!("image = 1; size = {}", later("2")));
    lab.thing("requested", &format!("size = {}", later("2")));
    assert_eq!(refused(&lab, &["-replace=test_thing.requested"]), ["forced", "requested"]);
}

#[test]
fn judges_the_result_of_the_earlier_stages() {
    let guard = deny(r#"action == "replace" || (action == "update" && changed(size))"#);
    let image = rule("equivalent image", r#"attributes = [image]; as = ["case"]"#);
    let lab =
        Lab::framework(&[guard.clone(), image, rule("own size", "attributes = [size]")].concat());
    lab.thing("respelt", "image = \"a\"").thing("scaled", "size = 2").proxied().apply();
    lab.thing("respelt", "image = \"A\"").thing("scaled", "size = 2; max_size = 9");
    lab.drift("scaled", json!({ "size": 7 }));
    assert_eq!(refused(&lab, &[]), [""; 0]);
    lab.policy(&guard);
    assert_eq!(refused(&lab, &[]), ["respelt", "scaled"]);
}

#[test]
fn does_not_judge_the_plan_that_is_discarded_by_a_destroy_or_a_refresh() {
    let policy = deny("planned.size > 5")
        + &rule(
            "deny kept",
            "when = action == \"delete\" && prior.size == 1; message = \"Stays.\"",
        );
    for lab in Lab::both(&policy) {
        let large = || _ = lab.thing("large", "size = 9").direct().apply();
        large();
        lab.thing("uncreated", "size = 9");
        assert_eq!(refused(&lab, &["-destroy=false"]), ["large", "uncreated"]);
        lab.proxied().run(&["refresh"]).ok().omits(REFUSAL);
        lab.proxied().plan_with(&["-destroy"]).assert(&["delete test_thing.large"]);
        lab.proxied().apply_saved();
        for words in [&["destroy", "-auto-approve"][..], &["apply", "-destroy", "-auto-approve"]] {
            large();
            lab.proxied().run(words).ok().says("2 destroyed");
        }

        lab.thing("uncreated", "size = 1");
        large();
        lab.trueplan(&["install", "--cli", lab.cli.name()]).ok();
        lab.direct().run(&["destroy", "-auto-approve"]).failed().says("Stays.").omits(REFUSAL);
        lab.direct().run(&["destroy", "-auto-approve", "-target=test_thing.large"]).ok();
        assert!(!lab.cloud.has("large") && lab.cloud.has("uncreated"));
    }
}
