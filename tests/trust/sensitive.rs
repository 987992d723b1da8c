//! What the CLI hides, although no schema marks it.

use crate::support::*;

const SECRET: &str = "variable \"secret\" {\nsensitive = true\ndefault = 4711\n}\n";

fn everything(lab: &Lab) -> String {
    let commands = [&["run", "--"][..], &["explain", "--"], &["suggest", "--"]];
    let said =
        commands.map(|words| lab.trueplan(&[words, &[lab.cli.name(), "plan"]].concat()).ok());
    String::from_iter(said.map(|it| it.stdout + &it.stderr)) + &format!("{:?}", lab.log())
}

#[test]
fn a_number_from_a_sensitive_variable_is_withheld() {
    for size in ["var.secret", "test_thing.other.size"] {
        let lab = Lab::framework(&capacity());
        lab.write("secret.tf", SECRET).thing("other", "size = var.secret");
        lab.thing("a", &format!("size = {size}; max_size = {size}"))
            .thing("open", "size = 2")
            .proxied()
            .apply();
        lab.drift("a", json!({ "size": 7, "max_size": 8 })).drift("open", json!({ "size": 9 }));
        let said = everything(&lab);
        assert!(!said.contains("4711") && said.contains("9 instead of 2"), "{said}");
    }
}

#[test]
fn so_is_one_that_only_the_state_still_marks() {
    let lab = Lab::framework(&rule("own capacity", "attributes = [size]; on_edit = \"keep\""));
    lab.write("secret.tf", SECRET).thing("a", "size = var.secret").proxied().apply();
    let said = lab.written(&lab.thing("a", "size = 2").proxied().run(&["plan"]).ok());
    assert!(said.contains("kept") && !said.contains("4711"), "{said}");
}

#[test]
fn so_is_one_that_the_provider_has_copied_to_another_attribute() {
    let lab = Lab::framework(
        r#"recompute "late" {
          resource   = "test_document"
          attributes = [object.size]
          on_create  = true
        }"#,
    );
    let document =
        r#"resource "test_document" "a" { name = "a"; manifest = { size = var.secret } }"#;
    lab.write("main.tf", format!("{SECRET}{}\n", expand(document)));
    let said = lab.written(&lab.proxied().run(&["plan"]).ok());
    assert!(said.contains("recomputed") && !said.contains("4711"), "{said}");
}

#[test]
fn so_is_a_bound_and_an_id_that_come_from_one() {
    let lab = Lab::framework(&rule(
        "own capacity",
        "attributes = [size]; clamp = [null, config.max_size]",
    ));
    let thing =
        r#"resource "test_thing" "a" { name = "n${var.secret}"; size = 2; max_size = var.secret }"#;
    lab.write("main.tf", format!("{SECRET}{}\n", expand(thing))).proxied().apply();
    lab.drift("n4711", json!({ "size": 5000 }));
    let said = lab.written(&lab.proxied().run(&["plan", "-json"]).ok());
    assert!(said.contains("clamped") && !said.contains("4711"), "{said}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_plan_that_only_trueplan_reads_is_never_on_disk() {
    let mut lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").direct().apply();
    let found = lab.path("../found");
    lab.drift("a", json!({ "size": 7 }))
        .direct()
        .run(&["apply", "-refresh-only", "-auto-approve"])
        .ok();
    lab.wrap_cli(&format!(
        r#""$cli" "$@"; status=$?; grep -rl tfstate-prev "$TMPDIR" . >>{found:?}; exit $status"#
    ));
    for command in ["explain", "suggest"] {
        lab.trueplan(&[command, "--", "terraform", "plan"]).ok().omits("cannot read");
    }
    lab.adopt(&[], &[]).ok();
    assert_eq!(lab.read(found), "");
}
