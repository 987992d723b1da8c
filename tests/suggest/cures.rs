//! A failed apply prints the rule under which it succeeds.

use crate::support::*;

/// The blocks that are indented in what `failed` printed.
fn offered(failed: Outcome) -> String {
    let text = failed.stdout + &failed.stderr;
    let start = text.find("add this to the policy").or(text.find("the policy:")).expect(&text);
    let lines = text[start..].lines().skip_while(|it| !it.starts_with("  "));
    lines
        .take_while(|it| it.is_empty() || it.starts_with("  "))
        .map(|it| format!("{it}\n"))
        .collect()
}

#[test]
fn a_value_that_was_planned_too_early() {
    for (lab, is_saved) in Lab::both("").into_iter().zip([true, false]) {
        lab.provider(&format!("default_tags = {}", later(r#"tomap({stage = "prod"})"#)));
        lab.resource("test_machine", "a", r#"tags = { team = "web" }"#).proxied().plan();
        let failed =
            lab.proxied().run(&["apply", if is_saved { "saved.plan" } else { "-auto-approve" }]);
        let rule = offered(failed.failed().says("inconsistent final plan"));
        assert!(rule.contains("[tags_all]"), "{rule}");
        lab.policy(&rule).proxied().apply();
        lab.proxied().run(&["destroy", "-auto-approve"]).ok();
        lab.proxied().apply();
    }
}

#[test]
fn a_value_that_another_resource_has_read_before_it_changed() {
    let lab = Lab::sdk("");
    lab.thing("a", "document = 1")
        .thing("b", "max_size = test_thing.a.revision; description = test_thing.a.document");
    lab.proxied().apply().omits("add this");
    let rule = offered(lab.thing("a", "document = 2").proxied().try_apply().failed());
    assert!(rule.contains("[revision]") && rule.contains("changed(document)"), "{rule}");
    lab.policy(&rule).thing("a", "document = 3").proxied().apply();
    assert_eq!(lab.cloud.get("b")["max_size"], 3);
}

#[test]
fn a_key_and_a_default_that_the_service_adds() {
    let lab = Lab::framework("");
    lab.cloud.switch(
        "during_apply",
        json!({ "description": "none", "tags": { "a": "1", "hook": "2" } }),
    );
    let rule = offered(lab.thing("a", "tags = { a = 1 }").proxied().try_apply().failed());
    lab.policy(&rule).proxied().apply();
    lab.proxied().plan().assert_empty();
}
