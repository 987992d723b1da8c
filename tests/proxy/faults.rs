//! Whatever breaks, the state stays true and no edit is lost.

use std::fs::{self, OpenOptions};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::*;
use crate::{capacity, scaled};

/// Edits the size to 4, and kills the provider (`pid`) or the proxy (`parent`) in the middle of a call.
fn kill_during(rpc: &str, victim: &str) {
    for lab in Lab::both("").map(scaled) {
        lab.thing("a", "size = 4").cloud.switch("hang_in", rpc).switch("refuse", true);
        let mut apply = lab.proxied().command(&["apply", "-auto-approve"]).start();
        let pid = lab.hanging(&mut apply)[victim].as_i64().unwrap();
        kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL).unwrap();
        apply.wait().code(1).omits("panicked");
        lab.assert_nothing_left();

        lab.cloud.switch("hang_in", Value::Null).switch("refuse", false);
        assert_eq!(lab.state("test_thing.a")["id"], "a");
        lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
        // When an apply gets no answer, the CLI drops the object's private data, record included.
        let undone = lab.thing("a", "size = 2").proxied().plan();
        let record_is_lost = (rpc, victim) == ("ApplyResourceChange", "parent");
        assert!(
            undone.changes.is_empty() || (record_is_lost && undone.output.has("trueplan adopt")),
            "{}",
            undone.output
        );
    }
}

#[test]
fn the_provider_is_killed_during_a_plan() {
    kill_during("PlanResourceChange", "pid");
}

#[test]
fn the_provider_is_killed_during_an_apply() {
    kill_during("ApplyResourceChange", "pid");
}

#[test]
fn the_proxy_is_killed_during_an_apply() {
    kill_during("ApplyResourceChange", "parent");
}

#[test]
fn after_ctrl_c_the_state_keeps_what_was_made() {
    for lab in Lab::both(&capacity()) {
        lab.thing("a", "size = 2").thing("b", "description = test_thing.a.id");
        lab.cloud.switch("hang_in", "ApplyResourceChange");
        let mut apply = lab.proxied().command(&["apply", "-auto-approve"]).start();
        lab.hanging(&mut apply);
        apply.interrupt();
        apply.wait().failed().says("Gracefully shutting down").omits("Two interrupts");
        assert!(!lab.cloud.calls("StopProvider").is_empty());
        assert_eq!(lab.state("test_thing.a")["size"], 2);
        lab.assert_nothing_left();

        lab.cloud.switch("hang_in", Value::Null);
        lab.drift("a", json!({ "size": 7 })).proxied().plan().assert(&["create test_thing.b"]);
    }
}

#[test]
fn an_apply_that_fails_half_way_does_not_record_the_edit() {
    for lab in Lab::both("").map(scaled) {
        lab.cloud.switch("reject", json!(["size"]));
        lab.thing("a", "size = 4; max_size = 9")
            .proxied()
            .try_apply()
            .failed()
            .says("rejected size");
        let state = lab.state("test_thing.a");
        assert_eq!([&state["size"], &state["max_size"]], [7, 9]);

        lab.cloud.switch("reject", Value::Null);
        lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
        lab.thing("a", "size = 2; max_size = 9").proxied().plan().assert_empty();
    }
}

/// Leaves the log ten bytes of room, by making it a sparse file of the largest size allowed.
/// Unlike a small file system this needs no root, and a write still fails in mid-line.
fn fill_the_disk(lab: &Lab) -> u64 {
    let log =
        OpenOptions::new().append(true).create(true).open(lab.root.join("rewrites.jsonl")).unwrap();
    let grow = |size: u64, bit: u32| {
        if log.set_len(size | 1 << bit).is_ok() { size | 1 << bit } else { size }
    };
    let size = (0..63).rev().fold(0, grow) - 10;
    log.set_len(size).unwrap();
    size
}

#[test]
fn a_full_disk_under_the_log_stops_the_plan_and_leaves_no_half_line() {
    let lab = scaled(Lab::framework(""));
    let size = fill_the_disk(&lab);
    lab.proxied().run(&["plan"]).code(1).says("rewrites.jsonl").says("TRUEPLAN_LOG");
    assert_eq!(fs::metadata(lab.root.join("rewrites.jsonl")).unwrap().len(), size);
}

#[test]
fn a_log_failure_after_the_provider_has_applied_keeps_the_new_state() {
    let lab = Lab::framework(&rule("fill limit", "only_changed = [max_size]"));
    lab.thing("a", "").proxied().apply();
    lab.thing("a", "max_size = 9").cloud.switch("hang_in", "ApplyResourceChange");
    let mut apply = lab.proxied().command(&["apply", "-auto-approve"]).start();
    lab.hanging(&mut apply);
    // The apply changes `etag`, which breaks the fill, which has to be logged.
    let log = lab.root.join("rewrites.jsonl");
    fill_the_disk(&lab);
    lab.cloud.switch("hang_in", Value::Null);
    wait_until("the state is saved", || {
        lab.read("terraform.tfstate").contains("etag-2").then_some(())
    });
    OpenOptions::new().write(true).open(log).unwrap().set_len(0).unwrap();
    apply.wait().code(1).says("TRUEPLAN_LOG");
    assert_eq!(lab.state("test_thing.a")["max_size"], 9);
}

/// Replaces the JSON text of `test_thing.a`'s record.
fn edit_record(lab: &Lab, edit: impl Fn(&str) -> String) {
    let decode = |text: &Value| BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
    let stored = lab.instance("test_thing.a")["private"].take();
    let mut private: Value = serde_json::from_slice(&decode(&stored)).unwrap();
    let record = String::from_utf8(decode(&private["trueplan"])).unwrap();
    private["trueplan"] = BASE64_STANDARD.encode(edit(&record)).into();
    lab.edit(
        "terraform.tfstate",
        stored.as_str().unwrap(),
        &BASE64_STANDARD.encode(private.to_string()),
    );
}

/// With a record that cannot be read, the difference stays, and the next apply starts a new one.
fn assert_recovers_from(edit: impl Fn(&str) -> String) {
    let lab = scaled(Lab::framework(""));
    lab.proxied().apply();
    edit_record(&lab, edit);
    lab.proxied().plan().assert_known(&["update test_thing.a: size"]).output.says("record");
    lab.thing("a", "size = 4").proxied().apply();
    assert_eq!(lab.cloud.get("a")["size"], 4);
    lab.drift("a", json!({ "size": 8 })).proxied().plan().assert_empty();
}

#[test]
fn a_damaged_record_hides_nothing() {
    assert_recovers_from(|record| record[..record.len() / 2].into());
    assert_recovers_from(|_| r#"{"version":1,"surprise":[]}"#.into());
}

#[test]
fn a_record_from_a_later_version_hides_nothing() {
    assert_recovers_from(|record| {
        let mut record: Value = serde_json::from_str(record).unwrap();
        record["version"] = json!(999);
        record.to_string()
    });
}

#[test]
fn an_inconsistent_result_comes_with_the_rule_that_cures_it() {
    let lab = Lab::framework("");
    lab.cloud.switch("during_apply", json!({ "description": "hushed" }));
    let apply = ["apply", "-auto-approve"];
    let failed = lab.thing("a", "description = \"Hushed\"").proxied().run(&apply).failed();
    failed.says("inconsistent result").says("attributes = [description]").says("results    = true");
    lab.thing("a", "description = sensitive(\"other\")")
        .proxied()
        .run(&apply)
        .failed()
        .omits("would cure");

    lab.policy(&rule(
        "equivalent notes",
        "attributes = [description]; as = \"case\"; results = true",
    ));
    lab.thing("a", "description = \"Hushed\"").proxied().apply();
    lab.proxied().plan().assert_empty();
}
