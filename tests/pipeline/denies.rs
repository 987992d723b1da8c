//! `type`, `address` and templates on a `deny`.

use crate::support::*;

#[test]
fn an_address_shields_its_objects_and_no_others() {
    let shield = r#"address = "test_thing.a"; when = action != "none"; message = "No ${action} of this ${type}.""#;
    for lab in Lab::both(&rule_on("*", "deny shield", shield)) {
        // A new object has no address yet.
        lab.thing("a", "image = 1").thing("b", "image = 1").proxied().apply();
        lab.thing("b", "image = 2").proxied().plan();
        lab.proxied().apply_saved();
        lab.proxied().run(&["apply", "-auto-approve", "-replace=test_thing.b"]).ok();
        lab.direct().run(&["taint", "test_thing.b"]).ok();
        lab.proxied().apply();
        lab.proxied().run(&["destroy", "-auto-approve", "-target=test_thing.b"]).ok();

        lab.proxied()
            .run(&["destroy", "-auto-approve"])
            .code(1)
            .says("No delete of this test_thing.");
        lab.proxied().run(&["plan", "-replace=test_thing.a"]).code(1).says("of this test_thing.");
        lab.direct().run(&["taint", "test_thing.a"]).ok();
        lab.proxied().try_apply().code(1).says("No delete of this test_thing.");
        assert!(lab.cloud.has("a"));
    }
}

#[test]
fn an_import_has_no_address_and_so_is_covered() {
    let lab = Lab::framework(&rule(
        "deny shield",
        r#"address = "module.m"; when = action == "update"; message = "No.""#,
    ));
    lab.thing("a", "size = 1").direct().apply();
    lab.thing("a", "size = 2").proxied().plan();
    lab.command("terraform").args(["state", "rm", "test_thing.a"]).run().ok();
    lab.write("import.tf", expand(r#"import { to = test_thing.a; id = "a" }"#));
    lab.proxied().run(&["plan"]).code(1).says("refuses this change");
}

#[test]
fn an_organisations_deny_takes_no_address() {
    let mut lab = Lab::framework("");
    lab.organisation(&rule("deny shield", r#"address = "module.m"; message = "No.""#));
    lab.trueplan(&["check"]).code(1).says("takes no `address`");
}

#[test]
fn a_message_withholds_what_the_log_does() {
    let message = r#"message = "${planned.size} ${upper(config.description)} ${length(config.description)} ${prior.size} in ${workspace}""#;
    for (size, shows, expected) in [
        ("271", false, "271 (withheld) (withheld) (no value) in default"),
        ("sensitive(271)", false, "(withheld) (withheld) (withheld) (no value) in default"),
        ("271", true, "271 S3CR3T 6 (no value) in default"),
    ] {
        let lab = Lab::framework(&rule("deny told", &format!("{message}; show_values = {shows}")));
        let refused = lab
            .thing("a", &format!("size = {size}; description = \"s3cr3t\""))
            .proxied()
            .run(&["plan"]);
        refused.code(1).says(expected);
        assert_eq!(lab.log()[0]["message"], expected);
    }
}

#[test]
fn a_deny_covers_an_object_that_moves_into_its_address() {
    let deny = |action| {
        rule(
            "deny kept",
            &format!(
                r#"address = "test_thing.b"; when = action == "{action}"; message = "Stays.""#
            ),
        )
    };
    for lab in Lab::both(&deny("delete")) {
        lab.thing("a", "").proxied().apply();
        lab.edit("a.tf", "\"a\" {", "\"b\" {");
        lab.write("moved.tf", crate::block("moved { from = test_thing.a; to = test_thing.b }"));
        lab.proxied().run(&["plan"]).ok();
        for action in ["delete", "create"] {
            lab.policy(&deny(action))
                .proxied()
                .run(&["plan", "-replace=test_thing.b"])
                .code(1)
                .says("Stays.");
        }
    }
}

#[test]
fn check_warns_of_a_deny_that_cannot_see_what_it_asks_for() {
    let lab = Lab::framework("");
    for (policy, words) in [
        (
            rule("deny a", r#"when = action == "delete" && config.size > 1; message = "No.""#),
            "what its action lacks",
        ),
        (rule_on("terraform_data", "deny a", r#"message = "No.""#), "built into the CLI"),
    ] {
        lab.policy(&policy).trueplan(&["check"]).says(words);
    }
}

#[test]
fn a_secret_in_a_loop_withholds_only_itself() {
    let message = r#""%{ for it in changes }%{ if it.planned.size > 2 }big %{ endif }${it.address} ${it.planned.name}, %{ if it.planned.name == "a" }so%{ endif }.%{ endfor }""#;
    let lab =
        Lab::framework(&format!("deny_plan \"a\" {{\nwhen = true\nmessage = {message}\n}}\n"));
    let plan = lab
        .thing("a", "size = 3")
        .thing("b", "size = 2")
        .proxied()
        .run(&["plan", "-out=saved.plan"]);
    plan.code(1)
        .says("big test_thing.a (withheld), (withheld).test_thing.b (withheld), (withheld).");
}
