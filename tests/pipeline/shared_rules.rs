//! `use` of a folder.

use crate::block;
use crate::support::*;

fn drifted(lab: &Lab) -> &Lab {
    let described =
        rule("own description", r#"address = "test_thing.b"; attributes = [description]"#);
    lab.write("shared/sizes.hcl", capacity()).write("shared/optional.hcl", described);
    let body = "size = 2; description = \"ours\"";
    lab.policy(&rule("own all", "attributes = [size, description]"));
    lab.thing("a", body).thing("b", body).proxied().apply();
    ["a", "b"]
        .iter()
        .fold(lab, |lab, name| lab.drift(name, json!({ "size": 7, "description": "theirs" })))
}

#[test]
fn it_is_narrowed_as_a_pack_is() {
    let lab = Lab::framework("");
    drifted(&lab);
    for (arguments, [a, b]) in [
        ("", ["description", "description"]),
        (r#"include = ["description"]; except = ["capacity"]"#, ["description, size", "size"]),
        (
            r#"include = ["description"]; address = "test_thing.a""#,
            ["description", "description, size"],
        ),
        (r#"when = prior.name == "b""#, ["description, size", "description"]),
        (r#"mode = "audit""#, ["description, size", "description, size"]),
    ] {
        let plan =
            lab.policy(&block(&format!("use \"../shared\" {{ {arguments} }}"))).proxied().plan();
        let changed =
            ["a", "b"].map(|name| plan.changes[&format!("test_thing.{name}")].changed.join(", "));
        assert_eq!(changed, [a, b], "{arguments}");
    }
}

#[test]
fn a_mistake_is_named() {
    let mut lab = Lab::framework("");
    lab.write("shared/sizes.hcl", capacity()).write("empty/notes.md", "").init();
    lab.write("typo/a.hcl", rule("own capacity", "attributes = [sise]"));
    lab.write("guard/a.hcl", rule("protect sizes", "attributes = [size]"));
    lab.write("loop/a.hcl", "use \"../loop\" {}");
    for (policy, words) in [
        (r#"use "../gone" {}"#, "cannot use the folder"),
        (r#"use "../empty" {}"#, "holds no *.hcl"),
        (r#"use "shared/aws" {}"#, "starts with a dot"),
        (r#"use "../typo" {}"#, "has no `sise`"),
        (r#"use "../guard" {}"#, "holds only rules"),
        (r#"use "../loop" {}"#, "holds only rules"),
        (r#"use "../shared" { version = 1 }"#, "no `version`"),
        (r#"use "../shared" { except = ["capacty"] }"#, "did you mean `capacity`"),
    ] {
        lab.policy(policy).trueplan(&["check"]).code(1).says(words);
    }
    let aws = |more: &str| block(&format!(r#"use "aws" {{ version = 2; {more} }}"#));
    lab.organisation(&aws("")).policy(&aws(r#"except = ["aws_trust_policy"]"#));
    lab.proxied().run(&["plan"]).code(1).says("`aws_trust_policy` is the organisation's rule");
    lab.organisation(&aws(r#"mode = "audit""#)).trueplan(&["check"]).ok();
}

/// The fixture is what `bundle` makes of these files, and is never edited.
#[test]
fn a_bundle_carries_the_folders_that_it_uses() {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    let whole = r#"deny_plan "small" { when = length(changes) > 0; message = "${length(changes)} is too many." }"#;
    lab.write("source/main.hcl", "use \"./shared\" {}\n")
        .write("source/shared/rules.hcl", block(whole));
    lab.trueplan(&["bundle", "source", "--unsigned", "--version=1", "--out=../org/a.bundle"]).ok();
    assert_eq!(lab.read("../org/a.bundle"), include_str!("../fixtures/bundle-v2.json"));
    lab.shell(
        "minisign -GW -s key -p pub && minisign -S -s key -m ../org/a.bundle && rm -r source",
    )
    .ok();
    let trust = format!(
        "bundle \"a\" {{\npath = \"a.bundle\"\nkeys = [{:?}]\n}}\n",
        lab.read("pub").lines().nth(1).unwrap()
    );
    let folder = lab.root.join("org");
    lab.env("TRUEPLAN_ORG_DIR", folder).write("../org/trusted-bundles.hcl", trust);
    lab.write("main.tf", "resource \"terraform_data\" \"a\" {}");
    lab.proxied().run(&["plan", "-out=saved.plan"]).code(1).says("1 is too many.");
}
