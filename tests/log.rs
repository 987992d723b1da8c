//! `trueplan log`.

mod support;

use support::*;

/// A log in format 1, which every later trueplan must keep opening. Never edit it.
const SAMPLE: &str = include_str!("fixtures/log-v1.jsonl");

const POLICY: &str = r#"own "capacity" {
  resource   = "aws_autoscaling_group"
  attributes = [desired_capacity]
}
own "idle" {
  resource   = "aws_ecs_service"
  attributes = [desired_count]
}
"#;

fn lab_with(log: impl AsRef<[u8]>) -> Lab {
    let lab = Lab::new(Cli::Terraform, &[]);
    lab.write("../rewrites.jsonl", log).policy(POLICY);
    lab
}

fn first_line() -> Value {
    serde_json::from_str(SAMPLE.lines().next().unwrap()).unwrap()
}

#[test]
fn the_last_run_is_shown_by_resource_and_rule_with_each_rewrite_once() {
    let shown = lab_with(SAMPLE).trueplan(&["log"]).ok();
    assert_eq!(shown.stderr, "");
    assert_eq!(
        shown.stdout,
        r#"trueplan acted on 2 resources at 2026-03-09 14:30 UTC
  run 9b3e51c07a2d48f6
  trace 0af7651916cd43dd8448eb211c80319c

The whole run
  own "idle" (.trueplan/policy.hcl:20)
    skipped

aws_autoscaling_group web
  own "capacity" (.trueplan/policy.hcl:1): Scaling policies set the capacity.
    desired_capacity kept: 7 instead of 2

local_file 8f2e
  equivalent "json" (.trueplan/policy.hcl:14)
    content kept (audit mode: nothing was changed)
"#
    );
}

#[test]
fn json_is_versioned_and_any_run_can_be_picked() {
    let lab = lab_with(SAMPLE);
    let report = lab.trueplan(&["log", "--format=json", "--run=1f0c2a9d4b7e6583"]).ok().json();
    assert_eq!((&report["version"], &report["run"]["id"]), (&json!(1), &json!("1f0c2a9d4b7e6583")));
    assert_eq!(report["unread_lines"], json!({"damaged": 0, "later_version": 0}));
    assert_eq!(
        report["resources"][1],
        json!({
            "provider": "registry.terraform.io/hashicorp/aws",
            "resource_type": "aws_launch_template",
            "resource_id": "lt-01",
            "rules": [{
                "rule": "tags", "kind": "fill", "layer": "project",
                "file": ".trueplan/policy.hcl", "line": 8, "reason": null,
                "rewrites": [{
                    "effect": "filled", "mode": "enforce", "path": "latest_version",
                    "before": "(known after apply)", "after": 3,
                }],
            }],
        })
    );
    lab.trueplan(&["log", "--run=absent"]).code(1).says("has no line of the run \"absent\"");
}

#[test]
fn across_runs_it_shows_hidden_drift_and_idle_rules() {
    let lab = lab_with(SAMPLE);
    assert_eq!(
        lab.trueplan(&["log", "--all"]).ok().stdout,
        r#"Refused: 1 change
  tls_private_key 4c1b, last at 2026-03-09 14:30 UTC
    by deny "keys" of the organisation (/etc/trueplan/guards.hcl:1)

trueplan logged 3 runs, from 2026-03-02 09:00 UTC to 2026-03-09 14:30 UTC

4 rules acted
  own "capacity" in 2 runs, from 2026-03-02 09:00 UTC to 2026-03-09 14:30 UTC
  equivalent "json" in 1 run, at 2026-03-09 14:30 UTC
  deny "keys" of the organisation in 1 run, at 2026-03-09 14:30 UTC
  fill "tags" in 1 run, at 2026-03-02 09:00 UTC

Hidden on aws_autoscaling_group web
  desired_capacity kept: 7 instead of 2
    by own "capacity" in 2 runs, from 2026-03-02 09:00 UTC to 2026-03-09 14:30 UTC
"#
    );
    let since = |day| lab.trueplan(&["log", "--all", "--format=json", "--since", day]);
    let recent = since("2026-03-09").ok().json();
    assert_eq!(
        (&recent["hidden"][0]["runs"], &recent["hidden"][0]["after"]),
        (&json!(1), &json!(7))
    );
    assert_eq!(since("2026-03-10").ok().json()["never_acted"], json!([]), "nothing was planned");
    since("last week").code(2).says("write it as 2026-01-31");
}

#[test]
fn what_the_log_says_stays_text() {
    let attack = "`` @all <img src=x> [a](b)\n# big ``\x1b[2J\u{9b}\u{202e}";
    let mut line = first_line();
    for field in
        "run_id trace_id resource_type resource_id rule kind file path reason message workspace"
            .split(' ')
    {
        line[field] = attack.into();
    }
    (line["before"], line["after"]) = (json!({attack: attack}), attack.into());
    let others =
        [("address", json!(attack)), ("twins", json!([attack, attack]))].map(|(key, value)| {
            let mut other = line.clone();
            other[key] = value;
            other
        });
    let lab = lab_with(format!("{line}\n{}\n{}\n", others[0], others[1]));

    for view in [&["log", "../rewrites.jsonl"][..], &["log", "--all"]] {
        let [text, json, markdown] = ["--format=text", "--format=json", "--format=markdown"]
            .map(|format| lab.trueplan(&[view, &[format]].concat()).ok().says("@all"));
        for output in [&text, &json, &markdown] {
            assert!(!output.stdout.contains(['\x1b', '\u{9b}', '\u{202e}']), "{output}");
            assert!(!output.stdout.contains("\n# big"), "{output}");
        }
        assert!(json.json().to_string().contains(&json!(attack).to_string()), "{json}");
        for line in markdown.stdout.lines() {
            let outside_code: String = line.split("```").step_by(2).collect();
            assert!(!outside_code.contains(['@', '<', '[']), "{line}");
        }
    }
}

#[test]
fn torn_lines_and_later_versions_are_passed_over_with_a_notice() {
    let mut later = first_line();
    (later["version"], later["run_id"]) = (2.into(), "later".into());
    let added_field = SAMPLE.replace("\"rpc\"", "\"new\":1,\"rpc\"").replace('\n', "\r\n");
    let rest = format!("\n\n{added_field}{later}\n{{\"version\":3}}\n{}", &SAMPLE[..90]);
    let lab = lab_with([b"\xff\0", rest.as_bytes()].concat());

    let shown = (lab.trueplan(&["log"]).ok())
        .says("Left out 2 lines of the log: damaged")
        .says("Left out 2 lines of the log: written by a later trueplan");
    assert_eq!(shown.stdout, lab_with(SAMPLE).trueplan(&["log"]).stdout);
    assert!(lab.trueplan(&["log", "--format=markdown"]).stdout.contains("Left out 2 lines"));
}

#[test]
fn a_missing_log_is_an_error_only_if_it_was_named() {
    let lab = Lab::new(Cli::Terraform, &[]);
    lab.trueplan(&["log"]).ok().says("has logged no rewrites");
    assert_eq!(lab.trueplan(&["log", "--format=json"]).ok().json()["run"], Value::Null);
    lab.trueplan(&["log", "typo.jsonl"]).code(1).says("cannot read the log typo.jsonl");
    lab.trueplan(&["log", "."]).code(1).says("add --all");
}

#[test]
fn a_closed_stdout_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let lab = lab_with(SAMPLE);
    let done = lab.command(TRUEPLAN).arg("log").stdout(writer).output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_real_apply_is_shown_from_the_default_log() {
    let mut lab = Lab::framework(&rule("own capacity", "attributes = [size]"));
    lab.unset("TRUEPLAN_LOG").thing("web", "size = 2").proxied().apply();
    lab.drift("web", json!({"size": 7}))
        .thing("web", "size = 2; description = 1")
        .proxied()
        .apply();
    assert!(lab.read(".terraform/trueplan/rewrites.jsonl").lines().count() > 1);

    let shown = lab.trueplan(&["log", "--format=markdown"]).ok().says("#### `test_thing.web`");
    assert_eq!(shown.stdout.matches("  - `size` kept: `7` instead of `2`\n").count(), 1, "{shown}");
}

#[test]
fn the_current_workspaces_last_run_is_shown_even_if_it_rewrote_nothing() {
    let mut lab = Lab::framework(&capacity());
    lab.init().command(tool("terraform")).args(["workspace", "new", "prod"]).run().ok();
    lab.env("TF_WORKSPACE", "prod").thing("web", "size = 2").proxied().apply();
    lab.drift("web", json!({"size": 7})).proxied().plan();
    // Neither of these plans.
    for words in [&["validate"][..], &["show", "saved.plan"]] {
        lab.proxied().run(words).ok();
    }
    lab.trueplan(&["log"]).ok().says("workspace prod").says("test_thing.web");
    lab.trueplan(&["log", "--all"]).ok().says("Hidden on test_thing.web in the workspace prod");

    lab.env("TF_WORKSPACE", "default");
    lab.trueplan(&["log"]).ok().omits("test_thing.web").says("set TF_WORKSPACE=prod");
    lab.trueplan(&["log", "../rewrites.jsonl"]).ok().says("test_thing.web");
    lab.proxied().plan();
    lab.trueplan(&["log"]).ok().says("rewrote nothing").says("workspace default");

    lab.env("TF_WORKSPACE", "prod").trueplan(&["log"]).ok().says("test_thing.web");
    // A log that has been rotated is no sign that the run had no rewrites.
    let log = lab.read("../rewrites.jsonl");
    lab.write("../rewrites.jsonl", "").trueplan(&["log"]).ok().omits("rewrote nothing");

    lab.write("../rewrites.jsonl", log).drift("web", json!({"size": 2})).proxied().plan();
    let report = lab.trueplan(&["log", "--format=json"]).ok().json();
    assert_eq!((&report["run"]["workspace"], &report["resources"]), (&json!("prod"), &json!([])));
}

#[test]
fn a_stream_is_not_read_as_the_log() {
    let mut lab = lab_with(SAMPLE);
    lab.env("TRUEPLAN_LOG", "/dev/stdout");
    for words in [&["log"][..], &["log", "--all"]] {
        lab.trueplan(words).code(1).says("TRUEPLAN_LOG is the stream /dev/stdout");
    }
    lab.trueplan(&["log", "../rewrites.jsonl"]).ok().says("aws_autoscaling_group web");
}

#[test]
fn a_full_report_says_what_it_left_out_and_still_counts_every_run() {
    let line = |number: usize, after: &str| {
        let mut line = first_line();
        (line["resource_id"], line["after"]) = (number.to_string().into(), after.into());
        line["run_id"] = if number == 25_002 { "other" } else { "large" }.into();
        format!("{line}\n")
    };
    let lab = lab_with((0..25_003).map(|number| line(number, "")).collect::<String>());
    let all = lab.trueplan(&["log", "--all", "--format=json"]).ok().says("Left out 3 lines").json();
    assert_eq!(all["hidden"].as_array().unwrap().len(), 25_000);
    assert_eq!((&all["left_out_lines"], &all["acted"][0]["runs"]), (&json!(3), &json!(2)));
    let one = lab.trueplan(&["log", "--run=large", "--format=markdown"]).ok();
    assert!(one.stdout.contains("Left out 2 lines of the log: the report is full"));

    let long = |number, mib: usize| line(number, "@").replace('@', &"x".repeat(mib << 20));
    let lab = lab_with([long(0, 13), long(1, 13), long(2, 32), long(3, 0)].concat());
    (lab.trueplan(&["log", "--all"]).ok().says("Hidden on aws_autoscaling_group 3"))
        .says("Left out 1 line of the log: longer than 32 MiB")
        .says("Left out 1 line of the log: the report is full with 2 items");
}

#[test]
fn a_long_value_is_cut_in_the_log_and_nowhere_else() {
    let lab = Lab::framework(&rule("own text", "attributes = [description]; show_values = true"));
    let (fits, long) = ("a".repeat(4094), "é".repeat(5000));
    lab.thing("web", &format!("description = {fits:?}")).proxied().apply();
    lab.drift("web", json!({"description": long})).proxied().apply();
    assert_eq!(lab.state("test_thing.web")["description"], long);
    let logged = lab.log().pop().unwrap();
    assert_eq!(logged["before"], fits);
    assert_eq!(logged["after"], format!("\"{}… (cut)", "é".repeat(4095)));
    lab.trueplan(&["log"]).ok().says(&format!("kept: \"{}… instead of", "é".repeat(199)));
}

#[test]
fn a_run_of_many_objects_is_grouped_and_still_names_each() {
    let line = |address: String, after: usize| {
        let mut line = first_line();
        (line["address"], line["after"]) = (address.into(), after.into());
        format!("{line}\n")
    };
    let counted = (0..60).map(|index| line(format!("t.many[{index}]"), 7));
    let log: String = counted.chain(["t.a", "t.b"].map(|it| line(it.into(), 7))).collect();
    let lab = lab_with(&log);
    let text = lab.trueplan(&["log"]).ok().says("kept: 7 instead of 2, in 62 objects:").stdout;
    assert!((0..60).all(|index| text.contains(&format!(" [{index}]"))), "{text}");
    assert!(text.contains("t.many[*]: [0] [1] [2]") && text.ends_with("t.a t.b\n"), "{text}");

    let lab = lab_with(log + &line("t.c".into(), 9));
    let markdown = lab.trueplan(&["log", "--format=markdown"]).ok().omits("instead of");
    let markdown = markdown.says("kept, in 63 objects:").says("`[59]`").says("`t.c`").stdout;
    assert!(markdown.lines().count() < 20, "{markdown}");
}
