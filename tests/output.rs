//! What a person sees of the rewrites during `trueplan run`.

mod support;

use std::process::Stdio;

use support::*;

const KEPT: &str = "size kept: 7 instead of 2 [own \"capacity\"]";
const WARNING: &str = "keeps a live value";

/// Applies `count` instances of `test_thing.a`, which an owner then grows.
fn scaled(lab: Lab, count: usize) -> Lab {
    let body = format!(r#"count = {count}; name = "a${{count.index}}"; size = 2; tier = "old""#);
    lab.write("a.tf", expand(&format!(r#"resource "test_thing" "a" {{ {body} }}"#)));
    lab.proxied().apply();
    (0..count).for_each(|index| _ = lab.drift(&format!("a{index}"), json!({ "size": 7 })));
    lab
}

/// Both streams in the order in which they were written, as a terminal has them. It answers yes.
fn screen(lab: &Lab, command: &str) -> String {
    let script = format!("echo yes | {TRUEPLAN} run -- {command} -no-color 2>&1 | cat");
    lab.command("/bin/sh").args(["-c", &script]).stdin(Stdio::null()).run().ok().stdout
}

/// The lines about single objects and groups, without their `trueplan: `.
fn lines(text: &str) -> Vec<&str> {
    let ours = text.lines().filter_map(|line| Some(line.split_once("trueplan: ")?.1));
    ours.filter(|line| line.contains(" [")).collect()
}

#[test]
fn each_rewrite_is_one_line_above_the_plan_and_is_not_repeated_by_the_apply() {
    for lab in Lab::both(&capacity()) {
        let lab = scaled(lab, 11);
        let screen = screen(lab.edit("a.tf", "old", "new"), &format!("{} apply", lab.cli.name()));
        let (above, rest) = screen.split_once("will perform the following").unwrap();
        let expected = (0..11).map(|index| format!("test_thing.a[{index}]: {KEPT}"));
        assert_eq!(lines(above), Vec::from_iter(expected), "{screen}");

        let (until_the_end, _) = rest.split_once("Apply complete!").unwrap();
        assert!(until_the_end.contains("Enter a value"), "{screen}");
        assert!(!until_the_end.contains("trueplan:"), "{screen}");
        assert!(lines(rest).is_empty(), "{screen}");
        let live = lab.cloud.get("a3");
        assert_eq!((&live["size"], &live["tier"]), (&json!(7), &json!("new")));
    }
}

#[test]
fn many_rewrites_are_grouped_and_every_object_is_still_named() {
    let lab = scaled(Lab::framework(&capacity()), 60);
    let plan = lab.proxied().plan().assert_empty().output;
    let keys: String = (0..60).map(|index| format!(" [{index}]")).collect();
    assert!(plan.stderr.lines().count() < 10, "{plan}");
    plan.says(&format!("test_thing.a[*]: size kept [own \"capacity\"] in 60 objects:{keys}"));
}

#[test]
fn rewrites_stay_warnings_for_a_program_and_for_whoever_asks() {
    for lab in Lab::both(&capacity()) {
        let mut lab = scaled(lab, 3);
        for option in ["-json", "--json=true"] {
            let plan = lab.proxied().run(&["plan", option]).ok();
            let mut warnings = plan.diagnostics();
            warnings.retain(|warning| warning["summary"].as_str().unwrap().contains(WARNING));
            let mut told = Vec::from_iter(warnings.iter().map(|w| w["address"].as_str().unwrap()));
            told.sort();
            assert_eq!(told, ["test_thing.a[0]", "test_thing.a[1]", "test_thing.a[2]"], "{plan}");
            plan.omits(KEPT);
        }
        let mut plan = |explain| lab.env("TRUEPLAN_EXPLAIN", explain).proxied().run(&["plan"]).ok();
        plan("").says(KEPT).omits(WARNING);
        plan("rule").says(WARNING).omits(KEPT);
        plan("each").says("at size of test_thing.a[2]").omits(KEPT);
        plan("off").omits(WARNING).omits(KEPT).says("rewrites are logged in");
    }
}

#[test]
fn a_cli_that_a_wrapper_starts_names_its_rewrites_once() {
    let lab = scaled(Lab::framework(&capacity()), 1);
    lab.write_executable("deploy", "#!/bin/sh\nterraform \"$@\"\n").write("terragrunt.hcl", "");
    for wrapper in ["./deploy plan", "terragrunt run --tf-path terraform -- plan"] {
        let screen = screen(&lab, wrapper);
        assert_eq!(lines(&screen), [format!("test_thing.a[0]: {KEPT}")], "{screen}");
    }
}

#[test]
fn a_plan_that_fails_still_names_what_was_rewritten() {
    let deny = rule("deny b", r#"when = config.name == "b"; message = "Not b.\nAsk @first.""#);
    let lab = scaled(Lab::framework(&(capacity() + &deny)), 1);
    lab.thing("b", "").proxied().run(&["plan"]).failed().says(KEPT).says("Not b.");
    let report = lab.trueplan(&["log", "--format=markdown"]).ok();
    assert!(report.stdout.contains("\n  - `Not b.`\n  - `Ask @first.`\n"), "{report}");
}

#[test]
fn nothing_is_said_to_be_kept_in_an_object_that_goes() {
    let lab = scaled(Lab::framework(&capacity()), 1);
    lab.proxied().run(&["plan", "-destroy"]).ok().omits(KEPT);

    let trigger = "tier = \"old\"\nlifecycle {\nreplace_triggered_by = [terraform_data.t]\n}";
    lab.edit("a.tf", "tier = \"old\"", trigger)
        .write("t.tf", "resource \"terraform_data\" \"t\" {}");
    lab.proxied().apply();
    let plan = lab.edit("t.tf", "{}", "{ input = 1 }").proxied().plan();
    assert_eq!(plan["test_thing.a[0]"].action, "replace");
    assert_eq!(
        lines(&plan.output.stderr),
        ["test_thing.a[0]: size lost with the object: 2 instead of 7 [own \"capacity\"]"]
    );
}

#[test]
fn an_inferred_record_and_audit_mode_are_marked() {
    let mut lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").thing("b", "size = 2").direct().apply();
    lab.drift("a", json!({ "size": 7 })).drift("b", json!({ "size": 7 }));
    let plan = lab.proxied().plan().assert_empty().output;
    assert_eq!(plan.stderr.matches("[own \"capacity\", inferred]\n").count(), 2, "{plan}");
    assert_eq!(plan.stderr.matches("There is no record").count(), 1, "{plan}");

    let audited = lab.env("TRUEPLAN_MODE", "audit").proxied().plan();
    assert_eq!(audited.changes.len(), 2);
    audited.output.says("inferred] (audit mode: nothing was changed)");
}

#[test]
fn what_is_withheld_is_left_out_and_an_element_goes_by_what_may_be_shown() {
    let policy = [
        rule("own text", "attributes = [description, password]"),
        rule("fill address", "attributes = [endpoint]; unless_changed = [image]"),
        rule("own by_number", "attributes = [rule[*].name]; match_by = [rule[*].port]"),
        rule("own by_text", "attributes = [peers[*].weight]; match_by = [peers[*].name]"),
    ];
    let mut lab = Lab::framework(&policy.concat());
    let body = r#"description = "hush"; password = "hush"; tier = "old"
        peers = [{ name = "hush", weight = 1 }]; rule { name = "hush"; port = 80 }"#;
    lab.thing("a", body).proxied().apply();
    lab.edit("a.tf", "old", "new").cloud.edit("a", |live| {
        (live["description"], live["password"]) = ("hush-2".into(), "hush-2".into());
        (live["rule"][0]["name"], live["peers"][0]["weight"]) = ("hush-2".into(), 5.into());
    });
    let plan = lab.proxied().run(&["plan"]).ok();
    assert_eq!(
        lines(&plan.stderr),
        [
            "test_thing.a: endpoint filled [fill \"address\"]",
            "test_thing.a: rule[\"80\"].name kept [own \"by_number\"]",
            "test_thing.a: peers[0].weight kept: 5 instead of 1 [own \"by_text\"]",
            "test_thing.a: description kept [own \"text\"]",
            "test_thing.a: password kept [own \"text\"]",
        ]
    );
    let warned = lab.env("TRUEPLAN_EXPLAIN", "each").proxied().run(&["plan"]).ok();
    for told in [warned.says("password stays as it is."), lab.trueplan(&["log"]).ok()] {
        told.omits("(withheld)").omits("(sensitive)");
    }
}

#[test]
fn identical_objects_are_each_named_once() {
    let lab = Lab::new(Cli::Tofu, &[LOCAL]);
    let file = r#"resource "local_file" "f" { count = 3; filename = "f"; content = "TEXT" }"#;
    lab.policy(&rule_on(
        "local_file",
        "equivalent case",
        r#"attributes = [content]; as = ["case"]"#,
    ));
    lab.write("main.tf", expand(file))
        .direct()
        .run(&["apply", "-auto-approve", "-parallelism=1"])
        .ok();

    let plan = lab.edit("main.tf", "TEXT", "text").proxied().plan().assert_empty().output;
    let report = lab.trueplan(&["log", "--format=markdown"]).ok();
    for address in ["local_file.f[0]", "local_file.f[1]", "local_file.f[2]"] {
        assert_eq!(plan.stderr.matches(&format!("{address}: content kept")).count(), 1, "{plan}");
        assert_eq!(report.stdout.matches(address).count(), 1, "{report}");
    }
    let is_of_twins = |line: &Value| line.get("address").is_none() && line["twins"][2].is_string();
    assert!(lab.log().iter().all(is_of_twins), "{:?}", lab.log());
    let warnings = lab.proxied().run(&["plan", "-json"]).ok().diagnostics();
    assert_eq!(warnings.iter().filter(|warning| warning["address"].is_string()).count(), 3);

    lab.edit("main.tf", "\"text\"", r#"count.index == 1 ? "text" : "TEXT""#);
    lab.proxied().plan().assert_empty().output.says("1 of the identical objects local_file.f[0],");
}
