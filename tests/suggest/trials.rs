//! Rules for what an apply has stored, how far a rule reaches, and the trial that each must stand.

use crate::support::*;
use crate::{accept, suggest};

/// Leaves `live` in the state of `a`, as the service's answer to an apply would.
fn answered<'a>(lab: &'a Lab, body: &str, live: Value) -> &'a Lab {
    lab.thing("a", body).direct().apply();
    lab.drift("a", live).direct().run(&["apply", "-refresh-only", "-auto-approve"]).ok();
    lab
}

#[test]
fn what_the_service_adds_is_quiet_and_every_edit_of_it_shows() {
    for lab in Lab::both("") {
        let body = |fields: &str, tags: &str, groups: &str| {
            format!(
                "description = jsonencode({{ {fields} }}); tags = {{ {tags} }}; rule {{ name = {groups:?} }}"
            )
        };
        let live =
            json!({"description": r#"{"a":1,"b":2,"ttl":60}"#, "tags": {"t": "1", "stamp": "x"}});
        answered(&lab, &body("a = 1, b = 2", "t = 1", "web"), live);
        lab.cloud.edit("a", |it| {
            it["rule"].as_array_mut().unwrap().push(json!({"name": "mesh", "uid": "m"}))
        });
        lab.direct().run(&["apply", "-refresh-only", "-auto-approve"]).ok();
        suggest(&lab, &[]).says("no rule to suggest").says("--applied");

        lab.policy(&suggest(&lab, &["--applied"]).says("the plan is empty").omits("adopt").stdout);
        lab.proxied().plan().assert_empty();
        for (fields, tags, name) in [
            ("a = 1", "t = 1", "web"),
            ("a = 1, b = 2, ttl = 5", "t = 1", "web"),
            ("a = 1, b = 2", "t = 1, stamp = 2", "web"),
            ("a = 1, b = 2", "t = 1", "api"),
        ] {
            assert_eq!(
                lab.thing("a", &body(fields, tags, name)).proxied().plan().changes.len(),
                1,
                "{fields} {tags} {name}"
            );
        }
    }
}

#[test]
fn a_rule_that_fails_its_trial_is_not_printed_and_the_others_are() {
    let lab = Lab::framework(&rule(
        "deny quiet",
        r#"when = config.name == "b" && action == "none"; message = "No.""#,
    ));
    lab.thing("a", "size = 2")
        .thing("b", "description = 1")
        .thing("c", "size = 2")
        .direct()
        .apply();
    lab.drift("a", json!({"size": 7}))
        .drift("b", json!({"description": "2"}))
        .thing("c", "size = 3");
    (suggest(&lab, &[]).says("own \"test_thing_size\"").omits("own \"test_thing_description"))
        .says("the plan failed under it. # - test_thing.b: description")
        .says("still changes test_thing.b, test_thing.c");
}

#[test]
fn a_rule_whose_difference_stays_is_not_printed() {
    let reveal = rule("reveal sizes", r#"attributes = [description]"#);
    let lab = Lab::framework(&reveal);
    lab.thing("a", r#"description = "web""#).direct().apply();
    lab.drift("a", json!({"description": "WEB"}));
    suggest(&lab, &[]).omits("equivalent \"").says("the difference stayed");
}

#[test]
fn the_users_saved_plan_is_not_a_trials() {
    let lab = Lab::framework("");
    lab.thing("a", "size = 2").direct().apply();
    lab.drift("a", json!({"size": 7}))
        .trueplan(&["suggest", "--", "terraform", "plan", "-out=mine"])
        .ok();
    lab.direct().run(&["show", "mine"]).ok().says("7 -> 2");
}

#[test]
fn an_address_is_as_wide_as_the_evidence() {
    let lab = Lab::framework("");
    let things = r#"resource "test_thing" "app" { for_each = toset(["web", "cron"]); name = each.key; size = 2 }"#;
    lab.write("main.tf", expand(things)).thing("other", "size = 2").direct().apply();
    lab.drift("web", json!({"size": 7})).drift("cron", json!({"size": 5}));
    suggest(&lab, &[]).says(r#"address = "test_thing.app" "#);
    accept(lab.drift("other", json!({"size": 5}))).omits("address =");
    lab.proxied().plan().assert_empty();
}

#[test]
fn an_attachment_is_a_sign_and_a_pack_is_used_once() {
    let mut lab = Lab::new(Cli::Terraform, &[AWS3]);
    let moto = Moto::start(&mut lab);
    lab.write("aws.tf", aws3(&["autoscaling", "elbv2"]))
        .write("main.tf", include_str!("estate.tf"))
        .direct()
        .apply();
    moto.call(
        "autoscaling",
        "Action=SetDesiredCapacity&AutoScalingGroupName=web&DesiredCapacity=3",
    );
    let subnet = lab.state("aws_subnet.a")["id"].take();
    moto.call("ec2", &format!("Action=CreateTags&ResourceId.1={}&Tag.1.Key=kubernetes.io/cluster/a&Tag.1.Value=shared", subnet.as_str().unwrap()));

    let printed = accept(&lab)
        .says("aws_autoscaling_attachment.web attaches it")
        .says("the plan is empty")
        .stdout;
    let blocks = Vec::from_iter(printed.lines().filter(|it| it.ends_with('{')));
    assert_eq!(
        blocks,
        [r#"use "aws" {"#, r#"own "aws_autoscaling_group_target_group_arns" {"#],
        "{printed}"
    );
    lab.proxied().plan().assert_empty();
}
