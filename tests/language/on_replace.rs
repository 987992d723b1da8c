//! `on_replace = "keep"`: the replacing object gets the kept values.

use std::fs::File;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::*;

const KEEP: &str = r#"attributes = [size]; elements = [tags]; on_replace = "keep""#;
const OLD: &str = r#"size = 2; tags = { team = "web" }; image = "v1""#;
const FIRST: &str = "lifecycle { create_before_destroy = true }";

fn keeping(extra: &str) -> String {
    rule("own capacity", &format!("{KEEP}; {extra}"))
}

/// Applies each object with these further arguments, scales the first to 7, the next to 8 and so
/// on, and gives each an owner's tag.
fn scaled<'a>(lab: &'a Lab, things: &[(&str, &str)]) -> &'a Lab {
    things.iter().for_each(|(name, more)| _ = lab.thing(name, &format!("{OLD}; {more}")));
    lab.proxied().apply();
    for ((name, _), size) in things.iter().zip(7..) {
        lab.drift(name, json!({ "size": size, "tags": { "team": "web", "owner": "hush" } }));
    }
    lab
}

fn new_image<'a>(lab: &'a Lab, name: &str) -> &'a Lab {
    lab.edit(&format!("{name}.tf"), "v1", "v2")
}

fn rename<'a>(lab: &'a Lab, old: &str, new: &str) -> &'a Lab {
    lab.edit(&format!("{old}.tf"), &format!("name = {old:?}"), &format!("name = {new:?}"))
}

/// The sizes with which objects have been created, oldest first.
fn created(lab: &Lab) -> Vec<Value> {
    let calls = lab.cloud.calls("ApplyResourceChange").into_iter();
    calls
        .filter(|call| call["prior"].is_null())
        .map(|call| call["planned"]["size"].clone())
        .collect()
}

#[test]
fn every_way_of_replacing_hands_the_values_on() {
    let triggered = "lifecycle { replace_triggered_by = [test_thing.last.image] }";
    for saved in [true, false] {
        for lab in Lab::both(&keeping("")) {
            scaled(
                &lab,
                &[
                    ("last", ""),
                    ("first", FIRST),
                    ("forced", ""),
                    ("triggered", triggered),
                    ("edited", ""),
                ],
            );
            rename(new_image(&lab, "last"), "first", "second");
            new_image(&lab, "edited").edit("edited.tf", "size = 2", "size = 3").thing("fresh", OLD);
            let forced = "-replace=test_thing.forced";
            if saved {
                let plan = lab.proxied().plan_with(&[forced]);
                let shown = ["last", "first", "forced", "triggered"]
                    .map(|it| &plan[&format!("test_thing.{it}")]);
                assert_eq!(
                    shown.map(|it| json!([it.action, it.after["size"]])),
                    [7, 8, 9, 10].map(|size| json!(["replace", size]))
                );
                lab.proxied().apply_saved();
            } else {
                lab.proxied().run(&["apply", "-auto-approve", forced]).ok().says("6 added");
            }
            let names = ["last", "second", "forced", "triggered", "edited", "fresh"];
            assert_eq!(lab.live("size", names), [7, 8, 9, 10, 3, 2]);
            assert_eq!(
                lab.live("tags", names).map(|tags| tags["owner"] == "hush"),
                [true, true, true, true, true, false]
            );
            assert!(
                !lab.cloud.has("first") && !lab.logged().iter().any(|line| line.contains("lost"))
            );
            assert!(!lab.read("../rewrites.jsonl").contains("hush"));
            lab.proxied().plan().assert_empty();
        }
    }
}

#[test]
fn a_forced_replacement_that_is_created_first_gets_them() {
    for lab in Lab::both(&keeping("")) {
        scaled(&lab, &[("a", FIRST)]);
        lab.proxied().run(&["apply", "-auto-approve", "-replace=test_thing.a"]).ok();
        assert_eq!(created(&lab), [2, 7]);
    }
}

#[test]
fn a_deny_judges_the_kept_values() {
    for action in ["create", "replace"] {
        let when =
            format!("when = action == {action:?} && planned.size > 5; message = \"Too big.\"");
        for lab in Lab::both(&(keeping("") + &rule("deny big", &when))) {
            scaled(&lab, &[("a", "")]);
            lab.proxied().run(&["plan", "-replace=test_thing.a"]).failed().says("Too big.");
            new_image(&lab, "a").proxied().try_apply().failed().says("Too big.");
            lab.drift("a", json!({ "size": 5 })).proxied().apply();
            assert_eq!(created(&lab), [2, 5]);
        }
    }
}

#[test]
fn a_protected_value_is_not_handed_on() {
    for mut lab in Lab::both(&keeping("")) {
        lab.organisation(&rule("protect tags", "attributes = [tags]"));
        new_image(scaled(&lab, &[("a", "")]), "a").proxied().apply();
        let live = lab.cloud.get("a");
        assert_eq!(json!([live["size"], live["tags"]]), json!([7, { "team": "web" }]));
    }
}

#[test]
fn it_keeps_to_its_address_and_changes_nothing_in_audit_mode() {
    let audited = rule("own audited", &format!(r#"{KEEP}; mode = "audit""#));
    for lab in Lab::both(&(keeping(r#"address = "test_thing.a""#) + &audited)) {
        scaled(&lab, &[("a", ""), ("b", "")]);
        new_image(new_image(&lab, "a"), "b").proxied().plan();
        lab.proxied().apply_saved();
        assert_eq!(lab.live("size", ["a", "b"]), [7, 2]);
    }
}

#[test]
fn a_condition_sees_the_old_object() {
    let lab = Lab::framework(&keeping("when = prior.size < 8"));
    new_image(new_image(scaled(&lab, &[("a", ""), ("b", "")]), "a"), "b").proxied().apply();
    assert_eq!(lab.live("size", ["a", "b"]), [7, 2]);
}

#[test]
fn unknown_values_are_decided_during_the_apply() {
    for lab in Lab::both(&keeping("")) {
        scaled(&lab, &[("a", ""), ("b", ""), ("c", "")]).edit("a.tf", "\"v1\"", &later("\"v2\""));
        new_image(&lab, "b").edit("b.tf", "size = 2", &format!("size = {}", later("2")));
        new_image(&lab, "c").edit("c.tf", "size = 2", &format!("size = {}", later("3")));
        lab.proxied().apply();
        assert_eq!(lab.live("size", ["a", "b", "c"]), [7, 8, 3]);
    }
}

#[test]
fn instances_whose_names_are_unknown_are_not_mixed_up() {
    for lab in Lab::both(&keeping("")) {
        scaled(&lab, &[("a", ""), ("b", "")]);
        for name in ["a", "b"] {
            lab.edit(
                &format!("{name}.tf"),
                &format!("name = {name:?}"),
                &format!("name = {}", later(&format!("\"{name}2\""))),
            );
        }
        lab.proxied().try_apply().failed().says("same configuration").says("-target");
        lab.proxied().run(&["apply", "-auto-approve", "-target=test_thing.b"]).ok();
        assert_eq!(lab.live("size", ["a", "b2"]), [7, 8]);
    }
}

#[test]
fn two_objects_with_one_configuration_fail_the_plan_unless_both_get_the_same() {
    for lab in Lab::both(&keeping("")) {
        rename(rename(scaled(&lab, &[("a", ""), ("b", "")]), "a", "same"), "b", "same");
        lab.proxied().try_apply().failed().says("same configuration");
        lab.drift("b", json!({ "size": 7 })).thing("c", OLD);
        rename(&lab, "c", "same").proxied().try_apply().failed().says("same configuration");
        lab.write("c.tf", "").proxied().apply();
        assert_eq!(created(&lab), [2, 2, 7, 7]);
    }
}

#[test]
fn what_ignore_changes_hid_and_what_is_left_to_the_provider_are_handed_on() {
    for lab in Lab::both(&keeping("")) {
        lab.thing("unset", r#"image = "v1""#);
        scaled(&lab, &[("a", "lifecycle { ignore_changes = [size] }")]);
        new_image(new_image(lab.drift("unset", json!({ "size": 5 })), "unset"), "a")
            .proxied()
            .apply();
        assert_eq!(lab.live("size", ["a", "unset"]), [7, 5]);
    }
}

#[test]
fn a_tainted_object_hands_nothing_on() {
    let lab = Lab::sdk(&keeping(""));
    scaled(&lab, &[("a", "")]).direct().run(&["taint", "test_thing.a"]).ok();
    lab.proxied().apply();
    assert_eq!(created(&lab), [2, 2]);
}

#[test]
fn a_sensitive_value_is_handed_on_unseen() {
    let body = r#"attributes = [password]; on_replace = "keep"; show_values = true"#;
    for lab in Lab::both(&rule("own rotated", body)) {
        lab.thing("a", r#"password = "first"; image = "v1""#).proxied().apply();
        new_image(lab.drift("a", json!({ "password": "hush" })), "a")
            .proxied()
            .apply()
            .omits("hush");
        assert_eq!(lab.cloud.get("a")["password"], "hush");
        assert!(!lab.read("../rewrites.jsonl").contains("hush"));
    }
}

/// Whether `bytes` hold `secret`, under however many layers of base64.
fn holds(bytes: &[u8], secret: &str) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    let mut decoded = words.filter_map(|word| BASE64_STANDARD.decode(word).ok());
    text.contains(secret) || decoded.any(|inner| !inner.is_empty() && holds(&inner, secret))
}

#[test]
fn a_write_only_value_may_differ_between_the_plan_and_the_apply() {
    let lab = Lab::framework(&keeping(""));
    let variable = "variable \"token\" { ephemeral = true; default = \"unset\" }";
    lab.write("token.tf", expand(variable));
    new_image(scaled(&lab, &[("a", "token_wo = var.token")]), "a");
    lab.proxied().plan_with(&["-var=token=hush-plan"]);
    let mut archive = zip::ZipArchive::new(File::open(lab.path("saved.plan")).unwrap()).unwrap();
    let mut plan = Vec::new();
    archive.by_name("tfplan").unwrap().read_to_end(&mut plan).unwrap();
    assert!(!holds(&plan, "hush-plan"), "the saved plan holds a write-only value");
    lab.proxied().run(&["apply", "-var=token=hush-apply", "saved.plan"]).ok();
    let live = lab.cloud.get("a");
    assert_eq!(json!([live["size"], live["token_wo"]]), json!([7, "hush-apply"]));
}

#[test]
fn plain_overrides_warn_that_the_value_is_lost_and_do_not_apply_a_plan_that_keeps_it() {
    for lab in Lab::both(&keeping("")) {
        new_image(scaled(&lab, &[("a", "")]), "a").proxied().plan();
        lab.trueplan(&["install"]).ok();
        lab.direct().run(&["apply", "saved.plan"]).failed().says("was not destroyed");
        assert_eq!(lab.cloud.get("a")["size"], 7);
        lab.direct().apply().says("Warning: trueplan").says("`trueplan run`");
        assert_eq!(created(&lab), [2, 2]);
        assert!(lab.logged().contains(&"capacity lost size".into()));
    }
}

#[test]
fn a_plan_that_creates_first_is_not_applied_without_run_either() {
    for lab in Lab::both(&keeping("")) {
        rename(scaled(&lab, &[("a", FIRST)]), "a", "b").proxied().plan();
        lab.trueplan(&["install"]).ok();
        lab.direct().run(&["apply", "saved.plan"]).failed();
        assert!(lab.cloud.has("a") && !lab.cloud.has("b"));
    }
}

#[test]
fn an_encrypted_plan_cannot_carry_the_values_and_a_direct_apply_can() {
    let mut lab = Lab::sdk(&keeping(""));
    scaled(lab.encrypt_plans(), &[("a", "")]).proxied().run(&["plan", "-out=saved.plan"]).ok();
    let saving = new_image(&lab, "a").proxied().run(&["plan", "-out=saved.plan"]);
    saving.failed().says("encrypted").says("on_replace");
    lab.proxied().run(&["apply", "saved.plan"]).failed();
    lab.proxied().apply();
    assert_eq!(created(&lab), [2, 7]);
}

#[test]
fn a_script_that_replaces_an_object_twice_hands_on_the_value_of_each_time() {
    let lab = Lab::framework(&keeping(""));
    let script = r#"#!/bin/sh -e
terraform plan -replace=test_thing.a
sed -i 's/"size":7/"size":5/' ../cloud/a.json
terraform apply -auto-approve -replace=test_thing.a
terraform destroy -auto-approve
terraform apply -auto-approve
"#;
    scaled(&lab, &[("a", "")]).write_executable("twice.sh", script);
    lab.trueplan(&["run", "--", "./twice.sh"]).ok();
    assert_eq!(created(&lab), [2, 5, 2]);
}

#[test]
fn an_update_stores_no_write_only_value() {
    let lab = Lab::framework(&keeping(""));
    scaled(&lab, &[("a", "token_wo = \"hush-token\"; max_size = 8")]).edit("a.tf", "8", "9");
    lab.proxied().plan();
    let mut archive = zip::ZipArchive::new(File::open(lab.path("saved.plan")).unwrap()).unwrap();
    let mut plan = Vec::new();
    archive.by_name("tfplan").unwrap().read_to_end(&mut plan).unwrap();
    lab.proxied().apply_saved();
    let state = lab.read("terraform.tfstate").into_bytes();
    assert_eq!([plan, state].map(|bytes| holds(&bytes, "hush-token")), [false, false]);
}

#[test]
fn the_values_follow_a_pending_move() {
    for lab in Lab::both(&keeping(r#"address = "test_thing.a""#)) {
        new_image(scaled(&lab, &[("a", "")]), "a").edit("a.tf", "\"a\" {", "\"b\" {");
        lab.write("moved.tf", expand("moved { from = test_thing.a; to = test_thing.b }"));
        lab.proxied().plan().assert(&["replace test_thing.b"]);
        lab.proxied().apply_saved();
        assert_eq!(created(&lab), [2, 7]);
    }
}

#[test]
fn an_object_under_a_provider_that_waits_for_another_gets_them() {
    for lab in Lab::both(&keeping("")) {
        lab.provider("").write(
            "inner.tf",
            expand(r#"provider "test" { alias = "inner"; region = test_thing.a.name }"#),
        );
        scaled(&lab, &[("a", ""), ("b", "provider = test.inner")]);
        new_image(new_image(&lab, "a"), "b").proxied().apply();
        assert_eq!(lab.live("size", ["a", "b"]), [7, 8]);
    }
}

#[test]
fn after_a_failed_create_only_an_object_that_is_still_there_hands_them_on() {
    let lab = Lab::sdk(&keeping(""));
    rename(rename(scaled(&lab, &[("a", FIRST), ("b", "")]), "a", "new"), "b", "new-b");
    lab.cloud.switch("refuse", true).switch("only", "new");
    lab.proxied().run(&["apply", "-auto-approve", "-target=test_thing.a"]).failed();
    lab.cloud.switch("only", "new-b");
    lab.proxied().try_apply().failed();
    lab.cloud.switch("refuse", Value::Null);
    lab.proxied().apply();
    assert_eq!(lab.live("size", ["new", "new-b"]), [7, 2]);
}

#[test]
fn an_object_that_is_only_updated_hands_nothing_to_a_new_one_like_it() {
    let lab = Lab::framework(&keeping(""));
    scaled(&lab, &[("a", "max_size = 8")]).edit("a.tf", "8", "9");
    lab.write("twin.tf", lab.read("a.tf").replace("\"a\" {", "\"twin\" {")).proxied().plan();
    lab.proxied().apply_saved();
    assert_eq!(created(&lab), [2, 2]);
}

#[test]
fn a_set_that_shrinks_once_it_is_known_does_not_part_the_new_object_from_the_old() {
    let lab = Lab::framework(&keeping(""));
    let sets = format!(
        "groups = [\"x\", {0}]; member {{ name = \"x\" }}; member {{ name = {0} }}",
        later("\"x\"")
    );
    scaled(&lab, &[("a", "")]).thing("a", &format!("{OLD}; {sets}"));
    new_image(&lab, "a").proxied().apply();
    assert_eq!(created(&lab), [2, 7]);
}
