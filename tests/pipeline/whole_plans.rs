//! `deny_plan`.

use std::fs;

use crate::support::*;
use crate::{block, report};

const DELETES: &str = r#"[for change in changes : change.address if change.action == "delete"]"#;

fn deny_plan(body: &str) -> String {
    block(&format!("deny_plan \"whole\" {{ {body} }}"))
}

fn one_delete(more: &str) -> String {
    deny_plan(&format!(
        r#"when = length({DELETES}) > 1; message = "Not ${{join(" and ", {DELETES})}}."; {more}"#
    ))
}

/// A lab that has applied `a`, `b` and `c`, and whose configuration has only `c`.
fn shrunk(lab: Lab) -> Lab {
    lab.thing("a", "").thing("b", "").thing("c", "size = 1").direct().apply();
    ["a.tf", "b.tf"].iter().for_each(|file| fs::remove_file(lab.path(file)).unwrap());
    lab
}

#[test]
fn no_way_to_apply_gets_round_it() {
    for lab in Lab::both(&one_delete("")).map(shrunk) {
        let refusal = "Not test_thing.a and test_thing.b.";
        lab.proxied().run(&["plan", "-detailed-exitcode", "-out=saved.plan"]).code(1).says(refusal);
        assert_eq!(report(&lab)["refused"][0]["message"], refusal);
        lab.proxied().run(&["apply", "saved.plan"]).code(1).says(refusal);
        lab.direct().plan();
        lab.proxied().run(&["apply", "saved.plan"]).code(1).says(refusal);
        lab.proxied().try_apply().code(1).says("plan -out=tfplan").says("apply tfplan");
        lab.proxied().run(&["destroy", "-auto-approve"]).code(1).says("plan -destroy -out=tfplan");
        let by_path = format!("{} apply -auto-approve", tool(lab.cli.name()).display());
        lab.trueplan(&["run", "--", "sh", "-c", &by_path])
            .code(1)
            .says("must judge the whole plan");
        lab.write("spoilt.plan", "text")
            .proxied()
            .run(&["apply", "spoilt.plan"])
            .code(1)
            .says("cannot be read");
        lab.proxied().run(&["plan"]).ok().says("was not judged");
        assert!(lab.cloud.has("a") && lab.cloud.has("b"));

        lab.proxied().plan_with(&["-target=test_thing.a"]);
        lab.proxied().apply_saved();
        assert!(!lab.cloud.has("a"));
    }
}

#[test]
fn plain_overrides_fail_closed() {
    let lab = shrunk(Lab::framework(&one_delete("")));
    lab.trueplan(&["install"]).ok();
    lab.direct().try_apply().code(1).says("must judge the whole plan");
    assert!(lab.cloud.has("a"));
}

#[test]
fn a_warning_an_audit_and_a_waiver_let_it_through() {
    let waiver = block(
        r#"waive "once" { rule = "whole"; when = length(changes) == 3; expires = "2999-01-01"; reason = "Agreed." }"#,
    );
    for (policy, effect) in [
        (one_delete(r#"severity = "warning""#), "warned"),
        (one_delete(r#"mode = "audit""#), "denied"),
        (one_delete("") + &waiver, "waived"),
    ] {
        let lab = shrunk(Lab::framework(&policy));
        lab.proxied().plan().output.says("Not test_thing.a");
        lab.proxied().apply_saved();
        assert_eq!(lab.logged(), [format!("whole {effect}")]);
    }
}

#[test]
fn it_sees_every_object_after_the_rewrites_and_shows_no_secret() {
    let row = r#"${c.address} ${c.module} ${c.type} ${c.action} ${coalesce(c.previous_address, "-")} ${try(c.planned.size, 0)},"#;
    let message = format!(
        r#"message = "%{{for c in changes}}{row}%{{endfor}} ${{changes[2].planned.max_size}} ${{changes[2].planned.name}}""#
    );
    for lab in Lab::both(&(deny_plan(&format!("when = true; {message}")) + &capacity())) {
        lab.thing("a", "size = 2")
            .thing("b", "size = 3; max_size = sensitive(271)")
            .thing("left", "size = 1")
            .direct()
            .apply();
        lab.drift("b", json!({ "size": 7 })).edit("a.tf", "\"a\" {", "\"moved\" {");
        fs::create_dir(lab.path("m")).unwrap();
        fs::rename(lab.path("a.tf"), lab.path("m/a.tf")).unwrap();
        lab.write("m/providers.tf", lab.read("providers.tf"))
            .write("m/data.tf", "resource \"terraform_data\" \"new\" {}");
        lab.write("m.tf", block(r#"module "m" { source = "./m" }; moved { from = test_thing.a; to = module.m.test_thing.moved }"#));
        let targets = ["-target=module.m", "-target=test_thing.a", "-target=test_thing.b"];
        lab.init().proxied().run(&[&["plan", "-out=saved.plan"], &targets[..]].concat()).code(1);
        assert_eq!(
            report(&lab)["refused"][0]["message"],
            "module.m.terraform_data.new module.m terraform_data create - 0,\
             module.m.test_thing.moved module.m test_thing none test_thing.a 2,\
             test_thing.b  test_thing none - 7,test_thing.left  test_thing none - 1, (withheld) (withheld)"
        );
    }
}

#[test]
fn a_condition_that_is_unknown_or_fails_refuses() {
    for (when, words) in
        [("planned.endpoint", "known only after the apply"), ("prior.name", "Its condition failed")]
    {
        let lab = Lab::framework(&deny_plan(&format!(
            r#"when = anytrue([for c in changes : c.{when} == "x"]); message = "No.""#
        )));
        lab.thing("a", "").proxied().run(&["plan", "-out=saved.plan"]).code(1).says(words);
    }
}

#[test]
fn check_and_test_know_it() {
    let lab = Lab::new(Cli::Terraform, &[]);
    for (old, new, words) in [
        ("\"delete\"", "\"destroy\"", "never \"destroy\""),
        ("change.action", "change.verb", "A change has address"),
        ("change.action", "action", "each of the `changes` has it"),
        ("when = ", "when = changed(size) && ", "about one object"),
        ("when = ", "resource = \"a\"\nwhen = ", "no argument `resource`"),
    ] {
        lab.policy(&one_delete("").replace(old, new))
            .trueplan(&["check", "--strict"])
            .code(1)
            .says(words);
    }
    let tests = r#"test "one object" { resource = "t"; prior = { a = 1 }; expect { denied = true; message = "Not t.test." } }
        test "none" { changes = [{address = "t.a", action = "update"}]; expect { rules = [] } }"#;
    lab.policy(&one_delete("").replace("> 1", "> 0")).write(".trueplan/a.test.hcl", block(tests));
    lab.trueplan(&["test"]).ok().says("2 tests passed");
}

#[test]
fn conftest_judges_the_rewritten_plan() {
    let page = fs::read_to_string(format!("{REPOSITORY}/docs/guides/pipeline.md")).unwrap();
    let command = page.lines().find(|line| line.contains("| conftest")).unwrap();
    let lab = Lab::framework(&capacity());
    let rego = "package main\ndeny contains \"no resize\" if {\n change := input.resource_changes[_].change\n change.before.size != change.after.size\n}\n";
    lab.write("policy/main.rego", rego).thing("a", "size = 2").proxied().apply();
    let judge = || {
        lab.proxied().run(&["plan", "-out=tfplan"]).ok();
        lab.shell(command)
    };
    lab.drift("a", json!({ "size": 7 }));
    judge().ok();
    lab.thing("a", "size = 3");
    judge().failed().says("no resize");
}
