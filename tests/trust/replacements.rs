//! What a replacing object inherits is current, and is shown.

use crate::support::*;

const KEEP: &str = r#"attributes = [size, description]; on_replace = "keep""#;
const OLD: &str = r#"size = 2; description = "first"; image = "v1""#;
const FIRST: &str = "lifecycle { create_before_destroy = true }";

fn labs() -> [Lab; 2] {
    Lab::both(&rule("own kept", KEEP))
}

/// Makes the next plan replace the object `a`, by one named `b`.
fn replace(lab: &Lab) -> &Lab {
    lab.edit("a.tf", "v1", "v2").edit("a.tf", "name = \"a\"", "name = \"b\"")
}

#[test]
fn a_move_after_the_plan_stops_the_apply_before_anything_changes() {
    for (order, moved_before) in [("", true), (FIRST, true), (FIRST, false)] {
        for lab in labs() {
            lab.thing("a", &format!("{OLD}; {order}")).proxied().apply();
            lab.drift("a", json!({ "size": if moved_before { 7 } else { 2 } }));
            replace(&lab).proxied().plan();
            lab.drift("a", json!({ "size": 9 }));
            let stopped = lab.proxied().run(&["apply", "saved.plan"]);
            stopped.failed().says("size has changed since the plan");
            assert!(lab.cloud.has("a") && !lab.cloud.has("b"));

            lab.proxied().apply();
            assert_eq!(lab.live("size", ["b"]), [9]);
        }
    }
}

#[test]
fn so_does_one_that_ends_the_rule_or_that_an_unknown_leaves_open() {
    let unknown = format!("size = {}", later("2"));
    for (when, size) in [("prior.size <= 7", "size = 2"), ("true", &*unknown)] {
        let lab = Lab::framework(&rule("own kept", &format!("{KEEP}; when = {when}")));
        lab.thing("a", OLD).proxied().apply();
        replace(lab.drift("a", json!({ "size": 7 })))
            .edit("a.tf", "size = 2", size)
            .proxied()
            .plan();
        let stopped = lab.drift("a", json!({ "size": 9 })).proxied().run(&["apply", "saved.plan"]);
        stopped.failed().says("size has changed since the plan");
    }
}

#[test]
fn a_move_that_an_edit_overrules_stops_nothing() {
    for lab in labs() {
        lab.thing("a", OLD).proxied().apply();
        replace(&lab).edit("a.tf", "size = 2", "size = 3").proxied().plan();
        lab.drift("a", json!({ "size": 9 })).proxied().apply_saved();
        assert_eq!(lab.live("size", ["b"]), [3]);
    }
}

#[test]
fn an_inherited_string_is_shown_wherever_the_plain_plan_would_show_it() {
    for is_sensitive in [false, true] {
        let lab = Lab::framework(&rule("own kept", KEEP));
        let text = if is_sensitive { r#"sensitive("first")"# } else { r#""first""# };
        lab.thing("a", &OLD.replace(r#""first""#, text)).proxied().apply();
        replace(&lab).drift("a", json!({ "description": "v57" }));
        for route in [lab.direct(), lab.proxied()] {
            let said = route.run(&["plan"]).ok();
            assert_eq!((said.stdout + &said.stderr).contains("v57"), !is_sensitive);
        }
        assert!(!format!("{:?}", lab.log()).contains("v57"));
    }
}

#[test]
fn a_create_that_fails_says_what_is_lost() {
    for lab in labs() {
        lab.thing("a", &format!("{OLD}; {FIRST}")).proxied().apply();
        replace(&lab).drift("a", json!({ "size": 7 })).cloud.switch("refuse", true);
        lab.proxied().try_apply().failed().says("The replacing object could not be made");
    }
}

#[test]
fn objects_whose_names_start_differently_are_told_apart() {
    for lab in labs() {
        let group = r#"for_each = toset(["web", "api"]); name = "${each.key}-${terraform_data.release.output}"; size = 2"#;
        let release =
            "variable \"v\" {}; resource \"terraform_data\" \"release\" { input = var.v }";
        lab.write(
            "main.tf",
            expand(&format!("{release}; resource \"test_thing\" \"g\" {{ {group} }}\n")),
        );
        lab.var("v", "1").proxied().apply();
        lab.drift("web-1", json!({ "size": 7 })).var("v", "2").proxied().apply();
        assert_eq!(lab.live("size", ["web-2", "api-2"]), [7, 2]);
    }
}
