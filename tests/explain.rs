//! `trueplan explain`.

mod support;

use support::*;

fn explain(lab: &Lab, address: &[&str], options: &[&str]) -> Outcome {
    lab.trueplan(&[&["explain"], address, &["--", lab.cli.name(), "plan"], options].concat())
}

#[test]
fn each_difference_has_the_rules_that_looked_at_it() {
    let lab = Lab::framework(&rule(
        "own capacity",
        "attributes = size; when = config.size > 0 && prior.size < 9",
    ));
    for name in ["edited", "far", "kept"] {
        lab.thing(name, "size = 2; max_size = 4");
    }
    lab.proxied().apply();
    lab.drift("far", json!({ "size": 50 })).drift("kept", json!({ "size": 5 }));
    lab.thing("edited", "size = 3; max_size = 5").thing("new", "");
    let stored = lab.read("terraform.tfstate");
    let far = "\
test_thing.far is updated in place
  size: 50 -> 2
    own \"capacity\" (.trueplan/policy.hcl:1): In its `when`, this is false: prior.size < 9
      prior.size is 50
  endpoint, etag, zone: (known after apply)
    No rule looks at them.
";
    let new = "test_thing.new is created\n";
    let edited = "\
test_thing.edited is updated in place
  max_size: 4 -> 5
    No rule looks at it.
  size: 2 -> 3
    own \"capacity\" (.trueplan/policy.hcl:1): This is an edit: the configuration is not the one last applied.
  endpoint, etag, zone: (known after apply)
    No rule looks at them.
";
    assert_eq!(explain(&lab, &[], &[]).ok().stdout, format!("{edited}\n{far}\n{new}"));
    assert_eq!(explain(&lab, &["*.f*"], &["-detailed-exitcode"]).code(0).stdout, far);
    let kept = explain(&lab, &["test_thing.kept"], &[]).ok();
    assert_eq!(kept.stdout, "No difference is left at test_thing.kept.\n");
    assert_eq!(explain(&lab, &["test_thing.new"], &[]).ok().stdout, new);
    explain(&lab, &["test_thing.gone"], &[]).code(1).says("no object at `test_thing.gone`");
    assert_eq!(lab.read("terraform.tfstate"), stored);
}

#[test]
fn every_obstacle_is_named_and_no_secret_is() {
    let policy = [
        rule("own elsewhere", "address = \"test_thing.b\"; attributes = size"),
        rule("equivalent layout", "attributes = [document, password]; as = \"json\""),
        rule("equivalent spelling", "attributes = image; as = \"case\"; mode = \"audit\""),
        rule("own limit", "attributes = max_size"),
        rule("fill quiet", "attributes = endpoint; only_changed = tags"),
    ];
    for mut lab in Lab::both(&policy.concat()) {
        lab.organisation(&rule("protect limits", "attributes = max_size"));
        let secrets = r#"document = "hunter2"; password = "\"hunter3\""; tags = { hunter4 = sensitive("hunter5") }"#;
        lab.thing("a", &format!("size = 2; max_size = 4; {secrets}"));
        lab.thing("b", "image = \"hunter6\"").proxied().apply();
        let live = json!({ "size": 7, "max_size": 8, "document": "hunter7", "password": "\"hunter8\"", "tags": { "hunter4": "hunter9" } });
        lab.drift("a", live).drift("b", json!({ "image": "HUNTER6" }));
        explain(&lab, &[], &[])
            .ok()
            .says("Its `address` does not cover this object.")
            .says("value cannot be read as json")
            .says("The values still differ when they are read as json.")
            .says("\"limits\"")
            .says("test_thing.b is replaced")
            .says("it is in audit mode")
            .omits("hunter")
            .omits("HUNTER");
    }
}

#[test]
fn a_denied_plan_is_explained_and_fails() {
    let keep = rule("deny keep", "when = action == \"delete\"; message = \"Keep it.\"");
    for lab in Lab::both("") {
        lab.thing("a", "size = 2").thing("b", "").proxied().apply();
        lab.write("b.tf", "");
        explain(&lab, &[], &["-replace=test_thing.a"])
            .ok()
            .says("test_thing.a is replaced, as -replace asks")
            .says("test_thing.b is destroyed")
            .says("no rule is in force");
        let denied = explain(lab.policy(&keep), &["test_thing.b"], &[]).code(1);
        let told = "deny \"keep\" (.trueplan/policy.hcl:1) fails the plan: Keep it.";
        assert!(denied.stdout.contains(told), "{denied}");
    }
}

#[test]
fn a_plan_that_the_provider_or_the_cli_refuses_fails() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().apply();
    lab.cloud.switch("crash_in", "PlanResourceChange");
    explain(&lab, &[], &[]).code(1).says("test_thing.a cannot be planned").says("the plan failed");
    let broken = explain(lab.thing("a", "size = var.gone"), &["test_thing.a"], &[]).code(1);
    assert_eq!(broken.says("undeclared input variable").says("the plan failed").stdout, "");
    lab.trueplan(&["explain", "--", "terraform", "apply"]).code(1).says("runs only a plan");
    lab.trueplan(&["explain", "terraform", "plan"]).code(2);
}

#[test]
fn whatever_the_plan_changes_is_named() {
    for mut lab in Lab::both(&capacity()) {
        let others =
            r#"resource "terraform_data" "d" { triggers_replace = 1 }; output "o" { value = 1 }"#;
        lab.write("others.tf", expand(others)).thing("tainted", "").thing("vanished", "");
        lab.thing("triggered", "lifecycle { replace_triggered_by = [terraform_data.d] }");
        lab.proxied().apply();
        assert_eq!(explain(&lab, &[], &[]).ok().stdout, "No difference is left in the plan.\n");
        explain(&lab, &[], &["-refresh-only"]).ok().omits("No difference");

        lab.direct().run(&["taint", "test_thing.tainted"]).ok();
        lab.command(tool(lab.cli.name())).args(["state", "rm", "test_thing.vanished"]).run().ok();
        lab.write("others.tf", expand(&others.replace('1', "2")));
        let told = explain(&lab, &[], &[]).ok().stdout;
        let blocks = Vec::from_iter(told.split("\n\n"));
        let starts = [
            "output.o changes",
            "terraform_data.d is replaced\n  No provider behind trueplan",
            "test_thing.tainted is replaced\n  It is tainted",
            "test_thing.triggered is replaced\n  `-replace` or `replace_triggered_by` names it",
            "test_thing.vanished is created",
        ];
        assert_eq!(blocks.len(), starts.len(), "{told}");
        assert!(blocks.iter().zip(starts).all(|(it, start)| it.starts_with(start)), "{told}");

        lab.spoil_saved_plans();
        explain(&lab, &[], &[]).code(1).says("cannot read the saved plan").omits("No difference");
    }
}

#[test]
fn remarks_warnings_clamps_and_skipped_rules_are_told() {
    let policy = rule("own capacity", "attributes = size; clamp = [1, 5]")
        + &rule(
            "deny big",
            r#"when = changed(max_size); severity = "warning"; message = "Quota.""#,
        );
    let lab = Lab::framework(&policy);
    lab.thing("a", "size = 2; lifecycle { ignore_changes = [size] }").thing("b", "max_size = 4");
    lab.thing("c", "size = 2").proxied().apply();
    lab.edit("a.tf", "size = 2", "size = 4").thing("b", "max_size = 9");
    lab.drift("c", json!({ "size": 7 }));
    let own = "own \"capacity\" (.trueplan/policy.hcl:1)";
    let told = explain(&lab, &[], &[]).ok().stdout;
    for words in [
        &format!("test_thing.a does not change\n  {own} at size: You have edited this value"),
        ") warns: Quota.\n  max_size: 4 -> 9",
        &format!("size: 7 -> 5\n    {own}: The live value is outside its `clamp`"),
    ] {
        assert_eq!(told.matches(words).count(), 1, "{words}\n{told}");
    }
    (explain(&lab, &["--skip=capacity", "--skip=big", "test_thing.c"], &[]).ok())
        .says(&format!("{own} is skipped"))
        .says("No other rule looks at it.")
        .omits("no rule is in force");
}

#[test]
fn a_forced_replacement_is_told_once_with_what_it_loses() {
    let lab = Lab::sdk(&capacity());
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 }));
    let told = explain(&lab, &[], &["-replace=test_thing.a"]).ok();
    let told = told.says("loses the live value at size").stdout;
    assert_eq!(told.matches("test_thing.a").count(), 1, "{told}");
}

#[test]
fn twins_and_moves_are_named_as_the_cause() {
    let owning = |at| rule("own capacity", &format!("address = {at:?}; attributes = size"));
    let lab = Lab::framework(&owning("test_thing.a[0]"));
    lab.thing("a", "size = 2; count = 2");
    lab.direct().run(&["apply", "-auto-approve", "-parallelism=1"]).ok();
    lab.direct().run(&["apply", "-auto-approve", "-refresh-only"]).ok();
    let told = explain(lab.drift("a", json!({ "size": 7 })), &[], &[]).ok().says("These are twins");
    assert_eq!(told.stdout.matches("is updated in place").count(), 1, "{told}");

    let lab = Lab::framework(&owning("test_thing.c"));
    lab.thing("a", "size = 2").proxied().apply();
    lab.edit("a.tf", "\"test_thing\" \"a\"", "\"test_thing\" \"c\"");
    lab.write("moved.tf", expand("moved { from = test_thing.a; to = test_thing.c }"));
    (explain(lab.drift("a", json!({ "size": 7 })), &["test_thing.c"], &[]).ok())
        .says("It moves to test_thing.c.")
        .says("Its `address` does not cover this object.");
}

#[test]
fn a_plan_that_is_only_looked_at_leaves_the_log_alone() {
    let lab = Lab::framework(&(capacity() + &rule("own limit", "attributes = max_size")));
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 })).proxied().plan();
    let (log, report) = (lab.log(), lab.trueplan(&["log"]).ok().says("size kept").stdout);
    for command in [&["explain", "--skip=limit"][..], &["suggest"], &["test", "--record"]] {
        lab.trueplan(&[command, &["--", "terraform", "plan"]].concat()).ok();
    }
    assert_eq!((lab.log(), lab.trueplan(&["log"]).ok().stdout), (log, report));
}

#[test]
fn the_leaf_that_changed_in_a_set_or_a_document_is_named_unless_it_may_be_secret() {
    let lab = Lab::framework(&rule(
        "own capacity",
        "attributes = size; when = prior.size < config.max_size",
    ));
    let body = |name: &str, weight, most: &str| {
        format!(
            r#"peers = [{{name = {name}, weight = {weight}}}, {{name = "b"}}]; description = jsonencode({{pool = {{workers = {weight}}}}}); size = 2; max_size = {most}"#
        )
    };
    lab.thing("a", &body("\"blue\"", 1, "5")).proxied().apply();
    lab.drift("a", json!({ "size": 7 })).thing("a", &body("\"blue\"", 2, "5"));
    (explain(&lab, &[], &[]).ok().says(r#"peers["blue"].weight: 1 -> 2"#).omits("is added"))
        .says("description.pool.workers: changes")
        .says("prior.size is 7 config.max_size is 5");
    lab.thing("a", "peers = [{name = \"b\"}]");
    explain(&lab, &[], &[]).ok().says("peers: loses an element");
    lab.thing("a", &body("sensitive(\"blue\")", 2, "sensitive(6)"));
    explain(&lab, &[], &[]).ok().omits("blue").omits("workers").omits("is 6");
}
