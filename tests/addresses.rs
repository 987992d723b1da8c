//! Which objects a rule acts on: `address`, `workspace`, and where addresses are learnt from.

mod support;

use std::fs;

use support::*;

const B_DRIFTS: &str = "update test_thing.b: size";

fn owning(address: &str) -> String {
    rule("own capacity", &format!("address = {address:?}; attributes = [size]"))
}

/// `test_thing.a` and `test_thing.b`, both scaled from 2 to 7.
fn scaled(lab: &Lab) -> &Lab {
    lab.thing("a", "size = 2").thing("b", "size = 2").proxied().apply();
    scale(lab, 7)
}

fn scale(lab: &Lab, size: u8) -> &Lab {
    lab.drift("a", json!({ "size": size })).drift("b", json!({ "size": size }))
}

fn sizes(lab: &Lab) -> [Value; 2] {
    ["a", "b"].map(|name| lab.cloud.get(name)["size"].take())
}

/// The distinct values of `address` in the log's lines of one effect.
fn logged(lab: &Lab, effect: &str) -> Vec<String> {
    let lines = lab.log().into_iter().filter(|line| line["effect"] == effect);
    let mut addresses =
        Vec::from_iter(lines.map(|line| line["address"].as_str().unwrap_or("?").into()));
    addresses.sort();
    addresses.dedup();
    addresses
}

#[test]
fn a_rule_acts_only_at_its_address_in_every_phase() {
    for lab in Lab::both(&owning("test_thing.a")) {
        scaled(&lab).thing("a", "size = 2; max_size = 8");
        lab.proxied().plan().assert_known(&["update test_thing.a: max_size", B_DRIFTS]);
        lab.proxied().apply_saved();
        assert_eq!(sizes(&lab), [7, 2]);

        scale(&lab, 9).thing("a", "size = 2; max_size = 10").proxied().apply();
        assert_eq!(sizes(&lab), [9, 2]);
        lab.proxied().plan_with(&["-refresh=false"]).assert_empty();
        scale(&lab, 5).proxied().plan_with(&["-target=test_thing.a"]).assert_empty();
        assert_eq!(logged(&lab, "kept"), ["test_thing.a"]);

        lab.thing("a", "size = 3; max_size = 10");
        lab.proxied().plan().assert_known(&["update test_thing.a: size", B_DRIFTS]);
    }
}

#[test]
fn objects_with_one_id_are_told_apart_in_modules_and_under_odd_keys() {
    for cli in Cli::BOTH {
        let lab = Lab::new(cli, &[LOCAL]);
        let file = r#"resource "local_file" "f" { for_each = toset(["é \"$${x}\\", "plain"]); filename = "${var.name}-${md5(each.key)}"; content = var.text }"#;
        lab.write(
            "app/main.tf",
            format!("variable \"name\" {{}}\nvariable \"text\" {{}}\n{}", expand(file)),
        );
        let module =
            r#"module "app" { source = "./app"; count = 2; name = count.index; text = var.text }"#;
        lab.write("main.tf", format!("variable \"text\" {{}}\n{}", expand(module)));
        let body = "address = \"module.app[1]\"; attributes = content; as = \"json\"";
        lab.policy(&rule_on("local_file", "equivalent layout", body));
        lab.var("text", "[1,2]").direct().apply();

        let all = lab.var("text", "[1, 2]").direct().plan().changes.into_keys();
        let (kept, left): (Vec<_>, Vec<_>) = all.partition(|it| it.starts_with("module.app[1]"));
        assert_eq!(Vec::from_iter(lab.proxied().plan().changes.into_keys()), left);
        lab.proxied().apply_saved();
        assert_eq!((kept.len(), logged(&lab, "kept")), (2, kept));
    }
}

#[test]
fn an_object_keeps_its_stored_address_until_a_move_is_applied() {
    for lab in Lab::both(&owning("test_thing.a")) {
        scaled(&lab).thing("a", "size = 2; max_size = 8");
        lab.edit("a.tf", "\"test_thing\" \"a\"", "\"test_thing\" \"c\"");
        lab.write("moved.tf", expand("moved { from = test_thing.a; to = test_thing.c }"));
        lab.proxied().plan().assert_known(&[B_DRIFTS, "update test_thing.c: max_size"]);
        lab.proxied().apply_saved().omits("no object in the state");
        assert_eq!(sizes(&lab), [7, 2]);

        let after = lab.proxied().plan().assert_known(&["update test_thing.c: size"]);
        after.output.says("policy.hcl:3:11: no object in the state has the address `test_thing.a`");

        lab.write("moved.tf", "");
        lab.policy(&owning("test_thing.c")).edit("a.tf", "max_size = 8", "max_size = 9\ncount = 1");
        lab.proxied().apply().omits("no object in the state");
        assert_eq!(sizes(&lab), [7, 2]);
        assert_eq!(logged(&lab, "kept"), ["test_thing.a", "test_thing.c"]);
    }
}

#[test]
fn an_object_that_moves_to_another_type_keeps_its_stored_address() {
    let policy =
        rule("own capacity", "address = \"test_relic.a\"; attributes = size; on_edit = \"keep\"");
    for lab in Lab::both(&policy) {
        lab.resource("test_relic", "a", "size = 2").proxied().apply();
        lab.drift("a", json!({ "size": 7 })).thing("a", "size = 2; max_size = 8");
        lab.write("moved.tf", expand("moved { from = test_relic.a; to = test_thing.a }"));
        lab.proxied().plan();
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("a")["size"], 7);
        assert_eq!(logged(&lab, "kept"), ["test_relic.a"]);
    }
}

#[test]
fn a_rule_acts_on_twins_only_if_it_covers_them_all() {
    let policy = |address| owning(address).replace("attributes", "on_edit = \"keep\"\nattributes");
    for lab in Lab::both(&policy("test_thing.a[0]")) {
        lab.thing("a", "size = 2; count = 2")
            .direct()
            .run(&["apply", "-auto-approve", "-parallelism=1"])
            .ok();
        lab.direct().run(&["apply", "-auto-approve", "-refresh-only"]).ok();
        lab.drift("a", json!({ "size": 7 }))
            .policy(&policy("test_thing.a"))
            .proxied()
            .plan()
            .assert_empty();

        // The twin that is not targeted is not refreshed, so the saved plan has the two unlike.
        let plan = lab
            .policy(&policy("test_thing.a[0]"))
            .proxied()
            .plan_with(&["-target=test_thing.a[0]"]);
        plan.assert_known(&["update test_thing.a[0]: size"]);
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("a")["size"], 2);
    }
}

#[test]
fn an_import_has_no_address_even_if_its_object_is_stored_at_another() {
    let policy = rule("own capacity", "address = \"*\"; attributes = size; on_edit = \"keep\"");
    for lab in Lab::both(&policy) {
        lab.thing("a", "size = 2").proxied().apply();
        lab.drift("a", json!({ "size": 7 })).edit(
            "a.tf",
            "\"test_thing\" \"a\"",
            "\"test_thing\" \"c\"",
        );
        let blocks = "import { to = test_thing.c; id = \"a\" }; removed { from = test_thing.a; lifecycle { destroy = false } }";
        lab.write("import.tf", expand(blocks));
        assert_eq!(lab.proxied().plan()["test_thing.c"].changed, ["size"]);
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("a")["size"], 2);
    }
}

#[test]
fn replacements_and_destroys_are_logged_with_their_addresses() {
    let warning = "when = action == \"delete\"; severity = \"warning\"; message = \"Gone.\"";
    for lab in Lab::both(&(capacity() + &rule("deny gone", warning))) {
        scaled(&lab).proxied().plan_with(&["-replace=test_thing.b"]);
        assert_eq!(logged(&lab, "kept"), ["test_thing.a"]);
        assert_eq!(logged(&lab, "lost"), ["test_thing.b"]);
        assert_eq!(logged(&lab, "warned"), ["test_thing.b"]);
        lab.proxied().run(&["destroy", "-auto-approve"]).ok();
        assert_eq!(logged(&lab, "warned"), ["test_thing.a", "test_thing.b"]);
    }
}

#[test]
fn a_deposed_object_shares_the_address_of_its_successor() {
    let warning = "when = action == \"delete\"; severity = \"warning\"; message = \"Gone.\"";
    for lab in Lab::both(&(owning("test_thing.a") + &rule("deny gone", warning))) {
        let mut state = scaled(&lab).state_file();
        let mut deposed = state["resources"][1]["instances"][0].take();
        deposed["deposed"] = json!("00000001");
        state["resources"].as_array_mut().unwrap().pop();
        state["resources"][0]["instances"].as_array_mut().unwrap().push(deposed);
        lab.write("terraform.tfstate", state.to_string()).write("b.tf", "").proxied().apply();
        assert!(lab.cloud.get("a")["size"] == 7 && !lab.cloud.has("b"));
        assert_eq!(logged(&lab, "warned"), ["test_thing.a"]);
    }
}

#[test]
fn an_attribute_that_the_provider_has_dropped_and_a_named_state_file_change_nothing() {
    for lab in Lab::both(&owning("test_thing.a")) {
        scaled(&lab);
        let mut state = lab.state_file();
        state["resources"][0]["instances"][0]["attributes"]["retired"] = json!(true);
        lab.write("other.tfstate", state.to_string()).write("terraform.tfstate", "");
        lab.proxied().plan_with(&["-state=other.tfstate"]).assert_known(&[B_DRIFTS]);
    }
}

#[test]
fn a_remote_state_is_pulled_once_and_only_when_it_is_needed() {
    for lab in Lab::both(&owning("test_thing.a")) {
        let backend = Backend::http(&lab);
        scaled(&lab).thing("a", "size = 2; max_size = 8");
        let reads =
            |route: Route<'_>, words: &[&str]| backend.during(|| route.run(words).ok()).reads;
        let (plan, pull) = (reads(lab.direct(), &["plan"]), {
            let mut pull = lab.command(tool(lab.cli.name()));
            backend.during(|| pull.args(["state", "pull"]).run().ok()).reads
        });
        assert_eq!(reads(lab.proxied(), &["plan", "-out=saved.plan"]), plan + pull);
        let apply = reads(lab.proxied(), &["apply", "saved.plan"]);
        assert_eq!(sizes(&lab), [7, 2]);
        lab.direct().run(&["plan", "-out=saved.plan"]).ok();
        assert_eq!(apply, reads(lab.direct(), &["apply", "saved.plan"]));
        assert_eq!(reads(lab.proxied(), &["validate"]), 0);
        assert_eq!(reads(lab.policy("").proxied(), &["plan"]), plan);
    }
}

#[test]
fn a_state_that_cannot_be_read_stops_only_a_policy_that_needs_it() {
    let lab = Lab::framework(&capacity());
    let backend = Backend::http(&lab);
    scaled(&lab);
    // The command has read the state before it launches a provider, so only the pull is refused.
    let its_own = backend.during(|| lab.direct().run(&["plan"]).ok()).reads;
    backend.allow_reads(its_own);
    lab.proxied().run(&["plan", "-detailed-exitcode"]).code(0);
    assert_eq!(logged(&lab, "kept"), ["?"]);
    backend.allow_reads(its_own);
    let failure = lab.policy(&owning("test_thing.a")).proxied().try_apply().failed();
    failure.says("policy.hcl:3:11: `address` needs the state: `state pull` failed (");
    assert_eq!(sizes(&lab), [7, 7]);
}

#[test]
fn an_encrypted_state_and_plan_are_read_with_the_commands_variables() {
    let lab = Lab::sdk(&owning("test_thing.a"));
    let encryption = r#"variable "key" {}
        terraform { encryption { key_provider "pbkdf2" "k" { passphrase = var.key; iterations = 200000 }
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        state { method = method.aes_gcm.m }; plan { method = method.aes_gcm.m } } }"#;
    lab.write("encryption.tf", expand(encryption)).thing("a", "size = 2").thing("b", "size = 2");
    let run = |words: &[&str]| {
        let key = ["-var", "key=only for this one test"];
        lab.proxied().run(&[&words[..1], &key, &words[1..]].concat()).ok()
    };
    run(&["init"]);
    run(&["apply", "-auto-approve"]);
    scale(&lab, 7).thing("a", "size = 2; max_size = 8");
    run(&["plan", "-out=saved.plan"]);
    run(&["apply", "saved.plan"]);
    assert_eq!(sizes(&lab), [7, 2]);
    assert!(lab.read("terraform.tfstate").contains("encrypted_data"));
}

#[test]
fn plain_overrides_refuse_a_policy_with_an_address_and_a_script_does_not() {
    let lab = Lab::framework(&owning("test_thing.a"));
    scaled(&lab).write_executable("plan.sh", "#!/bin/sh\nterraform plan -no-color\n");
    lab.trueplan(&["run", "--", "./plan.sh"]).ok().says("0 to add, 1 to change");
    lab.trueplan(&["install"]).ok();
    lab.direct().try_apply().failed().says("policy.hcl:3:11").says("under plain overrides");
    assert_eq!(sizes(&lab), [7, 7]);
    lab.policy(&capacity()).direct().plan().assert_empty();
}

#[test]
fn a_terragrunt_unit_has_the_addresses_of_its_own_state() {
    let lab = Lab::sdk(&owning("test_thing.a"));
    lab.thing("a", "size = 2").thing("b", "size = 2").write("terragrunt.hcl", "");
    let apply = ["run", "--policy", ".trueplan", "--", "terragrunt", "apply", "-auto-approve"];
    lab.trueplan(&apply).ok();
    scale(&lab, 7).trueplan(&apply).ok();
    assert_eq!(sizes(&lab), [7, 2]);
}

#[test]
fn each_workspace_has_its_own_name_and_addresses() {
    let policy =
        owning("test_thing.a").replace("attributes", "when = workspace == \"prod\"\nattributes");
    for lab in Lab::both(&policy) {
        scaled(&lab).proxied().plan().assert_known(&["update test_thing.a: size", B_DRIFTS]);
        lab.command(tool(lab.cli.name())).args(["workspace", "new", "prod"]).run().ok();
        fs::remove_file(lab.path("terraform.tfstate")).unwrap();
        scaled(&lab).proxied().plan().assert_known(&[B_DRIFTS]);
    }
}

#[test]
fn only_a_rule_that_covers_nothing_in_a_state_is_warned_of() {
    const WARNING: &str = "no object in the state";
    let lab = Lab::framework(&owning("test_thing.web"));
    lab.thing("web", "size = 2").proxied().apply().omits(WARNING);
    let both = r#"address = ["test_thing.web", "test_thing.shop"]; attributes = [size]"#;
    lab.policy(&rule("own capacity", both)).proxied().plan().output.omits(WARNING);
    let misspelt = lab.policy(&owning("test_thing.wbe")).proxied().plan().output;
    misspelt.says("has the address `test_thing.wbe`; did you mean `test_thing.web`?");
}

#[test]
fn a_tainted_object_that_would_hand_values_on_needs_attention() {
    const WARNING: &str = "test_thing.a is tainted, so the object that replaces it gets the \
                           configuration as written";
    let policy = owning("test_thing.a").replace("attributes", "on_replace = \"keep\"\nattributes");
    for lab in Lab::both(&policy) {
        scaled(&lab);
        for address in ["test_thing.a", "test_thing.b"] {
            lab.direct().run(&["taint", address]).ok();
        }
        for option in ["-target=test_thing.b", "-destroy", "-refresh-only"] {
            lab.proxied().run(&["plan", option]).ok().omits("is tainted, so the object");
        }
        let unanswered = lab.proxied().run(&["apply"]).failed().says("`untaint`");
        assert_eq!(unanswered.says(WARNING).stdout.matches("needs attention").count(), 1);

        lab.direct().run(&["untaint", "test_thing.a"]).ok();
        lab.proxied().run(&["apply", "-auto-approve", "-replace=test_thing.a"]).ok().omits(WARNING);
        assert_eq!(sizes(&lab), [7, 2]);
    }
}
