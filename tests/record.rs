//! The record of what was last applied, through the events that could put it wrong.

mod support;

use rustix::process::{Signal, kill_process_group};
use support::*;

#[test]
fn a_record_of_version_1_still_opens() {
    let owner = "match_by = [rule[*].name]; attributes = [size, tags[\"own/*\"], rule[*].port]; elements = [rule, groups, member]";
    let lab = Lab::framework(&rule("own service", owner));
    let rules =
        "rule { name = \"a\"; port = 1 }; rule { name = \"b\"; port = 2 }; member { name = \"m\" }";
    let body = format!("size = 2; tags = {{ \"own/mine\" = \"x\" }}; groups = [\"g\"]; {rules}");
    // Its owner has changed every one of these since, and the state has been refreshed.
    lab.thing("a", &body).write("terraform.tfstate", include_str!("fixtures/record-v1.tfstate"));
    lab.cloud.put("a", &lab.state("test_thing.a"));
    lab.proxied().plan().assert_empty().output.omits("adopt");

    lab.thing("a", "size = 3; rule { name = \"b\"; port = 2 }").proxied().apply();
    let live = lab.cloud.get("a");
    assert_eq!(
        [&live["size"], &live["tags"], &live["groups"]],
        [&json!(3), &json!({ "own/theirs": "z" }), &json!(["h"])]
    );
    assert_eq!(
        live["rule"],
        json!([{ "name": "c", "port": 3, "uid": "u" }, { "name": "b", "port": 20, "uid": "u" }])
    );
    assert_eq!(live["member"], json!([{ "name": "n", "role": null }]));
}

#[test]
fn taking_back_a_failed_edit_is_planned_only_if_it_had_landed() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 }));
    for (rejected, left) in [("size", &[][..]), ("max_size", &["update test_thing.a: size"])] {
        lab.cloud.switch("reject", json!([rejected]));
        lab.thing("a", "size = 4; max_size = 9").proxied().try_apply().failed();
        lab.drift("a", json!({ "max_size": null }))
            .thing("a", "size = 2")
            .proxied()
            .plan()
            .assert_known(left);
    }
}

#[test]
fn a_provider_that_dies_in_an_apply_does_not_take_the_record_along() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 })).cloud.switch("crash_in", "ApplyResourceChange");
    lab.thing("a", "size = 2; max_size = 9").proxied().try_apply().failed().says("asked to crash");
    lab.proxied().plan().assert_known(&["update test_thing.a: max_size"]);
}

#[test]
fn an_owner_may_move_a_computed_value_during_the_apply() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "").proxied().apply();
    lab.cloud.switch("during_apply", json!({ "size": 5 }));
    lab.thing("a", "max_size = 9").proxied().apply().says("changed during the apply");
    assert_eq!(lab.state("test_thing.a")["size"], 5);

    lab.cloud.switch("during_apply", json!({ "size": 6, "max_size": 1 }));
    lab.thing("a", "max_size = 8").proxied().try_apply().failed().says("inconsistent result");
}

#[test]
fn under_nohup_an_apply_outlives_its_terminal() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").init().cloud.switch("hang_in", "ApplyResourceChange");
    let mut apply = lab
        .command("nohup")
        .args([TRUEPLAN, "run", "--", "terraform", "apply", "-auto-approve"])
        .start();
    lab.hanging(&mut apply);
    kill_process_group(apply.pid(), Signal::HUP).unwrap();
    lab.cloud.switch("hang_in", Value::Null);
    apply.wait().ok();
    lab.drift("a", json!({ "size": 7 })).proxied().plan().assert_empty();
}
