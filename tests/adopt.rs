//! `trueplan adopt`: recording today's configuration without touching the infrastructure.

mod support;

use support::*;

/// An object whose owner's size is in the stored state, as `ignore_changes` leaves it.
fn inherited(lab: &Lab) {
    lab.thing("a", "size = 2; max_size = 9").direct().apply();
    lab.drift("a", json!({ "size": 7 }))
        .direct()
        .run(&["apply", "-refresh-only", "-auto-approve"])
        .ok();
}

fn adopt(lab: &Lab, options: &[&str], words: &[&str]) -> Outcome {
    lab.trueplan(&[&["adopt"], options, &["--", lab.cli.name()], words].concat())
}

#[test]
fn hands_the_value_over_and_changes_nothing_else() {
    for lab in Lab::both(&capacity()) {
        inherited(&lab);
        lab.proxied()
            .plan()
            .assert_known(&["update test_thing.a: size"])
            .output
            .says("trueplan adopt");

        let stored = lab.read("terraform.tfstate");
        adopt(&lab, &["--dry-run"], &[])
            .ok()
            .says("test_thing a size stays 7 instead of becoming 2");
        assert_eq!(lab.read("terraform.tfstate"), stored);

        lab.drift("a", json!({ "size": 8, "max_size": 50 }));
        let (attributes, live) = (lab.state("test_thing.a"), lab.cloud.get("a"));
        adopt(&lab, &[], &[]).ok().says("recorded the configuration of 1 object");
        assert_eq!((lab.state("test_thing.a"), lab.cloud.get("a")), (attributes, live));
        lab.proxied().plan().assert_known(&["update test_thing.a: max_size"]).output.omits("adopt");
        adopt(&lab, &[], &["plan"]).ok().says("nothing to record");

        lab.thing("a", "size = 3; max_size = 50");
        lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
    }
}

#[test]
fn brings_a_stale_record_up_to_date() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 })).thing("a", "size = 7");
    lab.proxied().plan().assert_empty().output.says("trueplan adopt");
    adopt(&lab, &[], &[]).ok();
    lab.drift("a", json!({ "size": 9 })).proxied().plan().assert_empty().output.omits("adopt");
}

#[test]
fn refuses_to_store_a_move_or_an_output_on_the_way() {
    let lab = Lab::framework(&capacity());
    inherited(&lab);
    let stored = lab.read("terraform.tfstate");
    lab.write("extra.tf", "output \"size\" {\nvalue = test_thing.a.size\n}\n");
    adopt(&lab, &[], &[]).failed().says("output.size").says("nothing was recorded");
    lab.write("extra.tf", "moved {\nfrom = test_thing.a\nto = test_thing.b\n}\n");
    lab.edit("a.tf", "\"test_thing\" \"a\"", "\"test_thing\" \"b\"");
    adopt(&lab, &[], &[]).failed().says("test_thing.b");
    assert_eq!(lab.read("terraform.tfstate"), stored);
}

#[test]
fn passes_variables_on_and_skips_an_unknown_value() {
    let lab = Lab::framework(&capacity());
    inherited(&lab);
    lab.thing("a", &format!("size = {}", later("2")));
    adopt(&lab, &[], &[])
        .ok()
        .says("skipped: an owned value in its configuration is not known yet");

    lab.write("variables.tf", "variable \"size\" {}\n").thing("a", "size = var.size; max_size = 9");
    adopt(&lab, &[], &[]).failed().says("-var-file");
    adopt(&lab, &[], &["apply"]).failed().says("Leave out `apply`");
    adopt(&lab, &[], &["-destroy"]).failed().says("Leave out -destroy");
    adopt(&lab, &[], &["-var", "size=2"]).ok();
    lab.proxied().plan_with(&["-var", "size=2"]).assert_empty();
}
