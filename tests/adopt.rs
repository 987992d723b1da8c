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
        lab.adopt(&["--dry-run"], &[])
            .ok()
            .says("in the workspace \"default\"")
            .says("test_thing.a size stays 7 instead of becoming 2");
        assert_eq!(lab.read("terraform.tfstate"), stored);

        lab.drift("a", json!({ "size": 8, "max_size": 50 }));
        let (attributes, live) = (lab.state("test_thing.a"), lab.cloud.get("a"));
        lab.adopt(&[], &[]).ok().says("recorded the configuration of 1 object");
        assert_eq!((lab.state("test_thing.a"), lab.cloud.get("a")), (attributes, live));
        lab.proxied().plan().assert_known(&["update test_thing.a: max_size"]).output.omits("adopt");
        lab.adopt(&[], &["plan"]).ok().says("nothing to record");

        lab.thing("a", "size = 3; max_size = 50");
        lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
    }
}

#[test]
fn brings_a_stale_record_up_to_date() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 7 })).thing("a", "size = 7");
    lab.proxied().plan().assert(&["update test_thing.a: boot_script?"]);
    lab.adopt(&[], &[]).ok().says("recorded the configuration of 1 object");
    lab.drift("a", json!({ "size": 9 })).proxied().plan().assert_empty().output.omits("adopt");
}

#[test]
fn refuses_to_store_a_move_or_an_output_on_the_way() {
    let lab = Lab::framework(&capacity());
    inherited(&lab);
    let stored = lab.read("terraform.tfstate");
    lab.write("extra.tf", "output \"size\" {\nvalue = test_thing.a.size\n}\n");
    lab.adopt(&[], &[]).failed().says("output.size").says("nothing was recorded");
    lab.write("extra.tf", "moved {\nfrom = test_thing.a\nto = test_thing.b\n}\n");
    lab.edit("a.tf", "\"test_thing\" \"a\"", "\"test_thing\" \"b\"");
    lab.adopt(&[], &[]).failed().says("test_thing.b");
    assert_eq!(lab.read("terraform.tfstate"), stored);
}

#[test]
fn passes_variables_on_and_skips_an_unknown_value() {
    let lab = Lab::framework(&capacity());
    inherited(&lab);
    lab.thing("a", &format!("size = {}", later("2")));
    lab.adopt(&[], &[]).ok().says("skipped: an owned value in its configuration is not known yet");

    lab.write("variables.tf", "variable \"size\" {}\n").thing("a", "size = var.size; max_size = 9");
    lab.adopt(&[], &[]).failed().says("-var-file");
    lab.adopt(&[], &["apply"]).failed().says("Leave out `apply`");
    lab.adopt(&[], &["-destroy"]).failed().says("Leave out -destroy");
    lab.adopt(&[], &["-var", "size=2"]).ok();
    lab.proxied().plan_with(&["-var", "size=2"]).assert_empty();
}

#[test]
fn lists_only_what_it_hands_over_and_counts_only_what_it_stores() {
    for lab in Lab::both(&capacity()) {
        for name in ["quiet", "tainted", "untargeted"] {
            lab.thing(name, "size = 2");
        }
        inherited(&lab);
        lab.direct().run(&["taint", "test_thing.tainted"]).ok();
        let targets = ["a", "quiet", "tainted"].map(|name| format!("-target=test_thing.{name}"));
        let adopted = lab.adopt(&[], &targets.each_ref().map(String::as_str)).ok();
        let lines = Vec::from_iter(adopted.stdout.lines().filter(|line| !line.starts_with(' ')));
        assert_eq!(lines, ["test_thing.a", "1 object with nothing to hand over"]);
        adopted.says("recorded the configuration of 2 objects");
        lab.adopt(&[], &[]).ok().says("recorded the configuration of 1 object");
    }
}

#[test]
fn a_pending_import_is_not_recorded_and_the_advice_keeps_the_owners_value() {
    for lab in Lab::both(&capacity()) {
        let import = |name: &str, size: u8| {
            lab.cloud
                .put(name, &json!({ "id": name, "name": name, "size": size, "tier": "standard" }));
            let block = expand(&format!("import {{ to = test_thing.{name}; id = \"{name}\" }}"));
            lab.thing(name, "size = 2").write(format!("import-{name}.tf"), block);
        };
        import("scaled", 7);
        lab.init().adopt(&[], &[]).failed().says("not imported yet").omits("recorded the");

        for file in ["scaled.tf", "import-scaled.tf"] {
            std::fs::remove_file(lab.path(file)).unwrap();
        }
        inherited(&lab);
        import("scaled", 7);
        import("unscaled", 2);
        lab.adopt(&[], &[])
            .failed()
            .says("test_thing scaled skipped: it is not imported yet")
            .omits("unscaled")
            .says("recorded the configuration of 1 object")
            .says(&format!("trueplan run -- {} import ADDRESS ID", lab.cli.name()));
        assert_eq!(lab.state_file()["resources"].as_array().unwrap().len(), 1);

        lab.proxied().run(&["import", "test_thing.scaled", "scaled"]).ok();
        lab.adopt(&[], &[])
            .ok()
            .says("size stays 7")
            .says("recorded the configuration of 1 object");
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn fails_if_the_state_does_not_take_a_record() {
    let mut lab = Lab::framework(&capacity());
    inherited(&lab);
    lab.wrap_cli("[ \"$1\" != apply ] || exit 0");
    lab.adopt(&[], &[])
        .failed()
        .says("did not take the record of test_thing.a")
        .omits("recorded the");
}

#[test]
fn hands_over_only_what_is_at_the_rules_address() {
    let lab =
        Lab::framework(&rule("own capacity", "address = \"test_thing.a\"; attributes = size"));
    lab.thing("b", "size = 2");
    inherited(&lab);
    lab.drift("b", json!({ "size": 7 }))
        .direct()
        .run(&["apply", "-refresh-only", "-auto-approve"])
        .ok();
    lab.adopt(&[], &[]).ok().says("test_thing.a size stays 7").omits("test_thing.b");
    lab.proxied().plan().assert_known(&["update test_thing.b: size"]);
    lab.policy(&capacity()).proxied().plan().assert_known(&["update test_thing.b: size"]);
}

#[test]
fn records_nothing_for_a_rule_that_does_not_act() {
    let lab =
        Lab::framework(&rule("own capacity", "when = workspace == \"prod\"; attributes = size"));
    inherited(&lab);
    lab.adopt(&[], &[]).ok().omits("size stays");
    lab.policy(&capacity()).proxied().plan().assert_known(&["update test_thing.a: size"]);
}
