//! `reveal`: the provider misses this change.

use crate::support::*;

fn script() -> String {
    rule("reveal script", "attributes = [boot_script]")
}

#[test]
fn a_missed_change_is_planned_and_reaches_the_service() {
    for lab in Lab::both(&script()) {
        lab.thing("a", "boot_script = 1").proxied().apply();
        lab.proxied().plan().assert_empty();
        lab.thing("a", "boot_script = 2").direct().plan().assert_empty();
        let plan = lab.proxied().plan().assert_known(&["update test_thing.a: boot_script"]);
        assert_eq!(plan["test_thing.a"].before["boot_script"], "1");
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("a")["boot_script"], "2");
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn compares_only_the_configured_leaves_of_a_keyed_element() {
    let body = "attributes = [volume[*].size, volume[*].kind]; match_by = [volume[*].mount]";
    for lab in Lab::both(&rule("reveal volumes", body)) {
        lab.thing("a", r#"volume { mount = "/a"; size = 10 }; volume { mount = "/b"; size = 5 }"#);
        lab.proxied().apply();
        lab.edit("a.tf", "10", "20").direct().plan().assert_empty();
        lab.proxied().plan().assert_known(&["update test_thing.a: volume.0.size"]);
        lab.proxied().apply_saved();
        assert_eq!([0, 1].map(|at| lab.cloud.get("a")["volume"][at]["size"].clone()), [20, 5]);
    }
    let lab = Lab::sdk(&rule("reveal volumes", body));
    lab.thing("a", r#"volume { mount = "/a"; size = 10 }"#).proxied().apply();
    lab.cloud.edit("a", |live| live["volume"][0]["kind"] = json!("standard"));
    lab.proxied().plan().assert_empty();
}

#[test]
fn as_action_replace_replaces_the_object() {
    let body = r#"attributes = [boot_script, volume[*].size]; match_by = [volume[*].mount]
        as_action = "replace""#;
    for lab in Lab::both(&rule("reveal replace", body)) {
        let volume = r#"volume { mount = "/a"; size = 10 }"#;
        lab.thing("script", "boot_script = 1").thing("volume", volume).thing("same", volume);
        lab.proxied().apply();
        lab.thing("script", "boot_script = 2").edit("volume.tf", "10", "20");
        lab.proxied().plan().assert(&["replace test_thing.script", "replace test_thing.volume"]);
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("script")["boot_script"], "2");
        assert_eq!(lab.cloud.get("volume")["volume"][0]["size"], 20);
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn leaves_alone_a_change_that_the_provider_plans() {
    let lab = Lab::framework(&rule("reveal size", r#"attributes = [size]; as_action = "replace""#));
    lab.thing("a", "size = 1").proxied().apply();
    lab.thing("a", "size = 2").proxied().plan().assert_known(&["update test_thing.a: size"]);
    assert_eq!(lab.logged(), [""; 0]);
}

#[test]
fn a_value_that_is_not_there_afterwards_fails_the_apply() {
    for lab in Lab::both(&script()) {
        lab.thing("a", "boot_script = 1").proxied().apply();
        lab.cloud.switch("ignore", json!(["boot_script"]));
        let failure = lab.thing("a", "boot_script = 2").proxied().try_apply().failed();
        assert!(failure.stderr.split_once("Error:").unwrap().1.contains("\"script\""), "{failure}");
        assert_eq!(lab.state("test_thing.a")["boot_script"], "1");
    }
}

#[test]
fn a_failed_apply_leaves_the_prior_value_in_the_state() {
    for lab in Lab::both(&script()) {
        lab.thing("a", "boot_script = 1").proxied().apply();
        lab.cloud.switch("refuse", true);
        lab.thing("a", "boot_script = 2").proxied().try_apply().failed().says("is unavailable");
        assert_eq!(lab.state("test_thing.a")["boot_script"], "1");
    }
}

#[test]
fn beats_own_and_equivalent_on_one_path() {
    let own = rule("own keep", r#"attributes = [boot_script]; on_edit = "keep""#);
    let equivalent = rule("equivalent any", "attributes = [boot_script]; same = true");
    let lab = Lab::framework(&[own, script(), equivalent].concat());
    lab.thing("a", "boot_script = 1").proxied().apply();
    lab.thing("a", "boot_script = 2").proxied().apply();
    assert_eq!(lab.cloud.get("a")["boot_script"], "2");
}
