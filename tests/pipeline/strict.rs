//! What needs attention is logged, opens the report, and fails a strict run. Nothing else does.

use crate::support::*;
use crate::{block, in_doubt, report, strictly};

const IGNORED: &str = "lifecycle { ignore_changes = [size] }";

/// A plan passes with a warning, and fails under `--strict`. Each report names the object and says `words`.
#[track_caller]
fn assert_needs_attention(lab: &Lab, options: &[&str], words: &str) {
    let before = lab.cloud.get("a");
    lab.proxied().plan_with(options).output.says("something needs attention");
    let first = &report(lab)["attention"][0];
    assert_eq!(first["address"], "test_thing.a");
    assert!(first["message"].as_str().unwrap().contains(words), "{first}");
    for format in ["--format=text", "--format=markdown"] {
        let page = lab.trueplan(&["log", format]).ok().says(words).stdout;
        assert!(page.lines().nth(2).unwrap().contains("Needs attention"), "{page}");
    }
    strictly(lab, &["apply", "saved.plan"]).code(1).says("needed attention");
    strictly(lab, &[&["apply", "-auto-approve"], options].concat()).code(1).says(words);
    assert_eq!(lab.cloud.get("a"), before);
}

#[test]
fn a_value_that_may_be_an_owners() {
    for mut lab in Lab::both(&capacity()) {
        assert_needs_attention(in_doubt(&lab), &[], "There is no record");
        lab.env("TRUEPLAN_STRICT", "1").proxied().run(&["plan"]).code(1);
        lab.trueplan(&["explain", "--", lab.cli.name(), "plan"]).ok();
        lab.env("TRUEPLAN_MODE", "audit").proxied().run(&["plan"]).ok();
        lab.env("TRUEPLAN_STRICT", "yes")
            .proxied()
            .run(&["plan"])
            .code(1)
            .says("TRUEPLAN_STRICT is");
    }
}

#[test]
fn a_value_that_a_replacement_loses() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").proxied().apply();
        assert_needs_attention(
            lab.drift("a", json!({ "size": 7 })),
            &["-replace=test_thing.a"],
            "replaced all the same",
        );
    }
}

#[test]
fn a_value_that_a_tainted_object_loses() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").proxied().apply();
        lab.direct().run(&["taint", "test_thing.a"]).ok();
        strictly(lab.thing("b", "size = 5"), &["plan"]).ok();
        assert_needs_attention(lab.drift("a", json!({ "size": 7 })), &[], "is tainted");
        assert_needs_attention(&lab, &["-refresh=false"], "is tainted");
    }
}

#[test]
fn a_doubt_that_only_the_apply_could_settle() {
    let lab = Lab::framework(&capacity());
    in_doubt(&lab).thing("a", "size = terraform_data.size.output");
    lab.write("size.tf", block(r#"resource "terraform_data" "size" { input = 2 }"#));
    assert_needs_attention(&lab, &[], "There is no record");
    assert!(!lab.read("terraform.tfstate").contains("terraform_data"));
}

#[test]
fn a_wrapper_that_passes_the_shims_by() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().plan();
    let wrapped = |options: &str, words: &str| {
        lab.shell(&format!(
            r#"cd ..; trueplan run {options} -- sh -c "$(command -v terraform) -chdir=work \$0" {words}"#
        ))
    };
    wrapped("--strict", "validate").ok();
    wrapped("", "plan").ok().says("warning: nothing was proxied");
    lab.shell("cd ..; trueplan log").ok().says("nothing was proxied");
    wrapped("--strict", "plan").code(1).says("nothing was proxied");
    lab.write("bare/main.tf", "")
        .shell(r#"cd bare; trueplan run --strict -- sh -c 'terraform $0' plan"#)
        .ok();
}

#[test]
fn an_edit_that_will_not_arrive() {
    let lab = Lab::sdk(&capacity());
    lab.thing("a", &format!("size = 2; {IGNORED}")).proxied().apply();
    assert_needs_attention(lab.edit("a.tf", "2", "3"), &[], "You have edited");
}

#[test]
fn a_move_out_of_a_rules_address() {
    let owning =
        |address: &str| rule("own capacity", &format!("address = {address}; attributes = [size]"));
    for lab in Lab::both(&owning(r#""test_thing.a""#)) {
        lab.thing("a", "size = 2").proxied().apply();
        lab.edit("a.tf", "\"a\" {", "\"b\" {");
        lab.write("moved.tf", block("moved { from = test_thing.a; to = test_thing.b }"));
        assert_needs_attention(&lab, &[], "takes this object to test_thing.b");
        lab.policy(&owning(r#"["test_thing.a", "test_thing.b"]"#));
        strictly(&lab, &["apply", "-auto-approve"]).ok();
    }
}

#[test]
fn a_move_into_a_rules_address_with_a_change() {
    let lab =
        Lab::framework(&rule("own capacity", r#"address = "test_thing.b"; attributes = [size]"#));
    lab.thing("a", "size = 2").proxied().apply();
    lab.edit("a.tf", "\"a\" {", "\"b\" {");
    lab.write("moved.tf", block("moved { from = test_thing.a; to = test_thing.b }"));
    strictly(&lab, &["plan"]).ok();
    assert_needs_attention(lab.drift("a", json!({ "size": 7 })), &[], "List the old address too");
}

#[test]
fn a_plan_that_does_no_harm_passes() {
    let failing =
        rule("own tagged", r#"attributes = [description]; when = prior.tags["team"] == "a""#);
    let warning = rule("deny noted", r#"severity = "warning"; message = "Noted.""#);
    for lab in Lab::both(&(capacity() + &warning)) {
        let passes = |words: &[&str]| {
            let outcome = strictly(&lab, words).ok().omits("needs attention");
            assert_eq!(report(&lab)["attention"], json!([]));
            outcome
        };
        // On the way out of `ignore_changes`.
        in_doubt(&lab).thing("a", &format!("size = 2; {IGNORED}"));
        passes(&["plan", "-out=saved.plan"]).says("has a notice");
        passes(&["apply", "saved.plan"]);
        // An edit to the live value, which no update may record.
        lab.thing("a", "size = 7")
            .thing("b", "lifecycle { replace_triggered_by = [test_thing.a] }");
        passes(&["apply", "-auto-approve"]).says("has a notice");
        lab.write(".trueplan/failing.hcl", &failing);
        passes(&["plan"]).says("`when` failed");
        lab.drift("a", json!({ "size": 9, "description": "by hand" }));
        passes(&["destroy", "-auto-approve"]);
    }
}
