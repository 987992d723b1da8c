//! A saved plan is refused only for a rule that could apply to it.

use std::fs;

use crate::support::*;

const ELSEWHERE: &str = r#"when = action == "delete"; message = "No.""#;

#[test]
fn a_change_that_cannot_reach_the_plan_voids_nothing() {
    let mut encrypted = Lab::sdk("");
    encrypted.encrypt_plans();
    for mut lab in [Lab::framework(""), encrypted] {
        lab.organisation(&capacity()).thing("a", "size = 2").proxied().plan();
        let moved = format!(
            "# A comment.\n{}",
            rule("own capacity", r#"reason = "Scaled."; attributes   = [size]"#)
        );
        lab.organisation(&rule_on("aws_s3_bucket", "deny buckets", ELSEWHERE))
            .write("../org/moved.hcl", moved);
        lab.policy("use \"aws\" {\nversion = 2\n}\n").proxied().apply_saved();
        assert!(lab.cloud.has("a"));
    }
}

#[test]
fn any_other_is_named() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().plan();
    for (policy, words) in [
        (capacity().replace("size", "size, max_size"), r#"own "capacity" has changed"#),
        (String::new(), r#"own "capacity" is no longer in force"#),
        (capacity() + &rule_on("*", "deny all", ELSEWHERE), r#"deny "all" is new"#),
        (capacity() + &rule("protect sizes", "attributes = [size]"), r#"protect "sizes" is new"#),
    ] {
        lab.policy(&policy).proxied().run(&["apply", "saved.plan"]).code(1).says(words);
    }
    let other_module = rule("own other", r#"address = "module.m"; attributes = [max_size]"#);
    lab.policy(&(capacity() + &other_module)).proxied().apply_saved();
}

/// `TRUEPLAN_RELEASE_3=BINARY` makes this plan again.
#[test]
fn a_stamp_of_version_3_still_opens() {
    let (lab, fixture) = (
        Lab::new(Cli::Terraform, &[]),
        format!("{REPOSITORY}/tests/fixtures/plan-v3.terraform.plan"),
    );
    let policy = rule_on("*", "deny all", ELSEWHERE);
    lab.write("main.tf", "resource \"terraform_data\" \"a\" {}").policy(&policy);
    if let Some(release) = std::env::var_os("TRUEPLAN_RELEASE_3") {
        lab.command(release).args(["run", "--", "terraform", "plan", "-out", &fixture]).run().ok();
    }
    fs::copy(fixture, lab.path("saved.plan")).unwrap();
    lab.policy(&policy.replace("No.", "Never."))
        .proxied()
        .run(&["apply", "saved.plan"])
        .code(1)
        .says("has changed");
    lab.policy(&(policy + &capacity())).proxied().apply_saved().says("1 added");
}
