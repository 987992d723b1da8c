//! `adopt` blocks.

use std::fs;

use crate::support::*;
use crate::{block, in_doubt, report, strictly};

const FILE: &str = ".trueplan/adopt.hcl";

fn adopt(more: &str) -> String {
    block(&format!(
        r#"adopt "web" {{ rule = "capacity"; expires = "2999-01-01"; reason = "Scaled."; {more} }}"#
    ))
}

#[test]
fn the_block_that_a_warning_prints_settles_it_in_a_fresh_checkout() {
    for (lab, is_saved) in Lab::both(&capacity()).into_iter().zip([true, false]) {
        in_doubt(&lab).proxied().plan();
        let warning = report(&lab)["attention"][0]["message"].take();
        lab.write(FILE, warning.as_str().unwrap().split_once("policy:").unwrap().1);
        lab.trueplan(&["check", "--strict"]).ok();

        let plan = strictly(&lab, &["plan", "-detailed-exitcode", "-out=saved.plan"]).code(2);
        plan.says(
            r#"size handed to its owner by adopt "capacity of test_thing.a": 7 instead of 2"#,
        );
        strictly(&lab, &["apply", if is_saved { "saved.plan" } else { "-auto-approve" }]).ok();
        fs::remove_dir_all(lab.path(".terraform/trueplan")).unwrap();
        assert_eq!(lab.live("size", ["a"]), [7]);

        // It never overrides the record that it has left.
        lab.thing("a", "size = 4").proxied().plan().assert_known(&["update test_thing.a: size"]);
        fs::remove_file(lab.path(FILE)).unwrap();
        lab.thing("a", "size = 2").proxied().plan().assert_empty();
    }
}

#[test]
fn it_needs_no_refresh() {
    for lab in Lab::both(&capacity()) {
        in_doubt(&lab).write(FILE, adopt(""));
        strictly(&lab, &["plan", "-refresh=false", "-out=saved.plan"])
            .ok()
            .says("handed to its owner");
        strictly(&lab, &["apply", "saved.plan"]).ok();
        fs::remove_dir_all(lab.path(".terraform/trueplan")).unwrap();
        lab.write(FILE, "").proxied().plan().assert_empty();
    }
}

#[test]
fn an_update_and_an_import_store_the_record() {
    for lab in Lab::both(&capacity()) {
        in_doubt(&lab).write(FILE, adopt("")).thing("a", "size = 2; description = \"edited\"");
        let mut other = lab.cloud.get("a");
        (other["id"], other["name"]) = ("b".into(), "b".into());
        lab.cloud.put("b", &other);
        lab.thing("b", "size = 2")
            .write("import.tf", block(r#"import { to = test_thing.b; id = "b" }"#));
        lab.proxied().plan();
        lab.proxied().apply_saved();
        assert_eq!(lab.live("size", ["a", "b"]), [7, 7]);
        assert_eq!(lab.cloud.get("a")["description"], "edited");
        lab.write(FILE, "").proxied().plan().assert_empty();
    }
}

#[test]
fn it_acts_only_where_and_while_it_says() {
    let lab = Lab::framework(&capacity());
    in_doubt(&lab);
    let expired = adopt("").replace("2999", "2001");
    for idle in [adopt(r#"when = prior.name == "b""#), adopt(r#"address = "module.m""#), expired] {
        lab.write(FILE, idle).proxied().plan().assert_known(&["update test_thing.a: size"]);
    }
    lab.trueplan(&["check"]).ok().says("expired on 2001-01-01");
}

#[test]
fn a_value_that_the_plan_could_not_show_is_not_adopted_by_the_apply() {
    for (lab, is_saved) in Lab::both(&capacity()).into_iter().zip([true, false]) {
        in_doubt(&lab).write(FILE, adopt("")).thing("a", &format!("size = {}", later("4")));
        lab.proxied().plan();
        lab.proxied().run(&["apply", if is_saved { "saved.plan" } else { "-auto-approve" }]).ok();
        assert_eq!(lab.live("size", ["a"]), [4]);
    }
}

#[test]
fn a_project_cannot_adopt_for_the_organisation() {
    let mut lab = Lab::framework(&adopt(""));
    in_doubt(lab.organisation(&capacity()))
        .proxied()
        .run(&["plan"])
        .code(1)
        .says("the organisation's rule");
    // Not through a rule of its own on the same path either.
    lab.policy(&(adopt("") + &capacity()))
        .proxied()
        .plan()
        .assert_known(&["update test_thing.a: size"]);
    lab.organisation(&(adopt("") + &capacity())).policy("").proxied().apply();
    assert_eq!(lab.live("size", ["a"]), [7]);
}
