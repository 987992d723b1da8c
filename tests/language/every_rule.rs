//! The arguments that all rules take: `resource`, `reason` and `mode`.

use crate::support::*;

#[test]
fn resource_takes_lists_and_wildcards_and_skips_a_type_that_lacks_the_path() {
    let own = |resource: &str, path: &str| {
        expand(&format!("own \"{path}\" {{ resource = {resource}; attributes = [{path}] }}; "))
    };
    let lab = Lab::framework(&(own(r#""test_*""#, "size") + &own(r#""*""#, "max_size")));
    lab.write("r.tf", expand(r#"resource "test_relic" "r" { name = "r"; size = 2 }"#));
    lab.thing("a", "size = 2; max_size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7, "max_size": 7 })).drift("r", json!({ "size": 7 }));
    lab.proxied().plan().assert_empty();
    lab.policy(&own(r#"["test_relic", "test_thin", "other_*"]"#, "size"));
    lab.proxied().plan().assert_known(&["update test_thing.a: max_size size"]);
}

#[test]
fn a_mistyped_path_on_a_type_named_in_full_stops_the_run() {
    let lab = Lab::framework(&rule("own capacity", "attributes = [max_sise]"));
    lab.thing("a", "").proxied().try_apply().failed().says("policy.hcl:3").says("max_size");
    assert!(!lab.cloud.has("a"));
}

#[test]
fn the_reason_is_shown_with_the_rewrite() {
    let lab =
        Lab::framework(&rule("own capacity", r#"attributes = [size]; reason = "It autoscales.""#));
    lab.thing("a", "size = 2").proxied().apply().omits("It autoscales.");
    lab.drift("a", json!({ "size": 7 })).proxied().plan().output.says("It autoscales.");
}

#[test]
fn audit_mode_logs_what_would_happen_and_changes_nothing() {
    let policy = [
        ("own own", "attributes = [size]"),
        ("equivalent equivalent", r#"attributes = [description]; as = ["case"]"#),
        ("reveal reveal", "attributes = [boot_script]"),
        ("fill fill", "attributes = [endpoint]; unless_changed = [image]"),
        ("recompute recompute", "attributes = [revision]"),
        ("deny deny", r#"when = action == "update"; message = "No updates.""#),
    ];
    let lab = Lab::framework(
        &policy.map(|(head, body)| rule(head, &format!("{body}; mode = \"audit\""))).concat(),
    );
    lab.thing("a", r#"size = 2; description = "a"; boot_script = 1"#).proxied().apply();
    lab.thing("a", r#"size = 2; description = "A"; boot_script = 2; max_size = 9"#);
    let direct = lab.drift("a", json!({ "size": 7 })).direct().plan();
    assert_eq!(lab.proxied().plan().json["resource_changes"], direct.json["resource_changes"]);
    let expected = [
        "deny denied",
        "equivalent kept description",
        "fill filled endpoint",
        "own kept size",
        "recompute recomputed revision",
        "reveal revealed boot_script",
    ];
    assert_eq!(lab.logged(), expected);
    assert!(lab.log().iter().all(|entry| entry["mode"] == "audit"));

    // A fill that was only audited promises nothing.
    lab.cloud.switch("during_apply", json!({ "endpoint": "moved.internal" }));
    lab.proxied().apply_saved();
    let live = lab.cloud.get("a");
    assert_eq!(
        json!([live["size"], live["description"], live["boot_script"]]),
        json!([2, "A", "1"])
    );
}

#[test]
fn an_audited_rule_does_not_weaken_an_enforced_one() {
    let audited = rule("reveal audited", r#"attributes = [size]; mode = "audit""#);
    let lab = Lab::framework(&(audited + &rule("own enforced", "attributes = [size]")));
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 })).proxied().plan().assert_empty();
}
