//! Nothing is hidden silently: each rewrite is logged and shown.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::bad_input::override_provider;
use crate::support::*;
use crate::{capacity, scaled};

#[test]
fn a_line_says_who_changed_what_and_why() {
    for cli in Cli::BOTH {
        let lab = scaled(Lab::new(cli, &[TEST]));
        assert_eq!(lab.logged(), [""; 0]);
        lab.proxied().plan();
        let [line] = &lab.log()[..] else { panic!("{:?}", lab.log()) };
        let expected = json!({
            "version": 1, "rpc": "PlanResourceChange",
            "provider": format!("{}/trueplan/test", cli.registry()), "provider_version": "6.0.0",
            "resource_type": "test_thing", "resource_id": "a",
            "address": "test_thing.a", "workspace": "default",
            "rule": "capacity", "kind": "own", "line": 1, "mode": "enforce",
            "path": "size", "before": 2, "after": 7, "reason": "It autoscales.",
        });
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(line[field], *value, "in {field}");
        }
        let text = |field: &str| line[field].as_str().unwrap();
        assert!(text("file").ends_with(".trueplan/policy.hcl"));
        assert!(text("time").parse::<jiff::Timestamp>().is_ok());

        lab.edit(".trueplan/policy.hcl", "It autoscales.", "It scales.").proxied().plan();
        for field in ["run_id", "policy_digest"] {
            assert_ne!(lab.log()[1][field], line[field], "in {field}");
        }
    }
}

#[test]
fn by_default_it_is_a_private_file_under_the_data_folder() {
    let mut lab = Lab::framework("");
    lab.unset("TRUEPLAN_LOG").env("TF_DATA_DIR", "data");
    let lab = scaled(lab);
    lab.proxied().plan();
    let holds_a_line =
        |file: &_| fs::read_to_string(file).is_ok_and(|text| text.contains("\"kept\""));
    let logs: Vec<_> = lab.files("data").into_iter().filter(holds_a_line).collect();
    let [log] = &logs[..] else { panic!("{logs:?}") };
    assert_eq!(fs::metadata(log).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn many_providers_write_whole_lines_under_one_run_id_even_without_run() {
    let lab = Lab::framework(&rule("own text", "attributes = [description]; show_values = true"));
    for alias in ["a", "b", "c", "d"] {
        let config = format!(
            r#"provider "test" {{ alias = "{alias}" }}
            resource "test_thing" "{alias}" {{ provider = test.{alias}; count = 10; name = "{alias}${{count.index}}" }}"#
        );
        lab.write(format!("{alias}.tf"), expand(&config));
    }
    lab.direct().apply();
    for id in "abcd".chars().flat_map(|alias| (0..10).map(move |index| format!("{alias}{index}"))) {
        lab.drift(&id, json!({ "description": id.repeat(10_000) }));
    }
    override_provider(&lab);
    let distinct =
        |field| lab.log().iter().map(|line| line[field].to_string()).collect::<BTreeSet<_>>().len();
    for runs in [1, 2] {
        lab.direct().run(&["plan", "-parallelism=40", "-detailed-exitcode"]).ok();
        assert_eq!(
            (lab.log().len(), distinct("resource_id"), distinct("run_id")),
            (40 * runs, 40, runs)
        );
    }
}

#[test]
fn warnings_collapse_by_rule_unless_trueplan_explain_says_otherwise() {
    let mut lab = Lab::framework(&(capacity() + &rule("own limit", "attributes = [max_size]")));
    let names = ["a", "b", "c"];
    names.iter().for_each(|name| _ = lab.thing(name, "size = 2; max_size = 9"));
    lab.proxied().apply();
    names.iter().for_each(|name| _ = lab.drift(name, json!({ "size": 7, "max_size": 20 })));

    // How many warnings there are, and how many the CLI shows once it has merged equal summaries.
    let warnings = |lab: &Lab| {
        let mut found = lab.proxied().run(&["plan", "-json"]).ok().diagnostics();
        found.retain(|warning| warning["address"].is_string());
        let summaries: BTreeSet<_> =
            found.iter().map(|warning| warning["summary"].to_string()).collect();
        (found.len(), summaries.len())
    };
    assert_eq!(warnings(&lab), (6, 2));
    assert_eq!(warnings(lab.env("TRUEPLAN_EXPLAIN", "rule")), (6, 2));
    assert_eq!(warnings(lab.env("TRUEPLAN_EXPLAIN", "each")), (6, 6));
    assert_eq!(warnings(lab.env("TRUEPLAN_EXPLAIN", "off")), (0, 0));
    assert_eq!(lab.log().len(), 4 * 6);
    lab.env("TRUEPLAN_EXPLAIN", "loud").proxied().run(&["plan"]).failed().says("TRUEPLAN_EXPLAIN");
}
