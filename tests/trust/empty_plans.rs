//! The CLI stores nothing of an empty plan. So an edit to the live value becomes a record-only
//! update, and any other record that is behind goes into a saved plan or waits in the data folder.

use std::fs;

use crate::support::*;

const RECORD_ONLY: &str = "update test_thing.a: boot_script?";
const REVERT: &str = "update test_thing.a: size";
const NOTED: &str = "noted the configuration of 1 unchanged object";
const MISSED: &str = "stay out of date";
pub const WAITING: &str = ".terraform/trueplan/records.v1";

/// Leaves `a` with a record of 2, while it is configured and live at 7.
fn commit_the_live_size(lab: &Lab, route: Route<'_>) {
    lab.thing("a", "size = 2");
    route.apply();
    lab.drift("a", json!({ "size": 7 })).thing("a", "size = 7");
}

/// Asserts that the state alone says that 7 was applied: drift stays, and the revert arrives.
#[track_caller]
fn assert_recorded(lab: &Lab, route: Route<'_>) {
    _ = fs::remove_dir_all(lab.path(WAITING));
    lab.drift("a", json!({ "size": 9 }));
    route.run(&["plan", "-detailed-exitcode"]).code(0);
    lab.thing("a", "size = 2");
    route.apply();
    assert_eq!(lab.cloud.get("a")["size"], 2);
}

#[test]
fn an_edit_to_the_live_value_is_an_update_that_changes_only_the_record() {
    for lab in Lab::both(&capacity()) {
        let odd = r#"max_size = 123456789012345678901234567890.5; description = "[red]<é\u2028>""#;
        lab.thing("other", &format!("size = 1; {odd}"));
        commit_the_live_size(&lab, lab.proxied());
        lab.thing("a", "size = 2").proxied().apply().says("0 changed");
        let (mut before, applies) = (lab.state_file(), lab.cloud.calls("ApplyResourceChange"));

        let plan = lab.thing("a", "size = 7").proxied().run(&["plan", "-detailed-exitcode"]);
        plan.code(2).says("test_thing.a: size recorded by an update that changes nothing");
        assert_eq!(lab.state_file(), before);
        lab.proxied().apply().says("0 added, 1 changed").omits(NOTED);
        assert_eq!((applies.len(), lab.cloud.calls("ApplyResourceChange").len()), (2, 2));
        let mut after = lab.state_file();
        for pointer in ["/serial", "/resources/0/instances/0/private"] {
            let take = |state: &mut Value| state.pointer_mut(pointer).unwrap().take();
            assert_ne!(take(&mut before), take(&mut after));
        }
        assert_eq!(before, after);
        assert_eq!(lab.logged(), ["capacity kept size", "capacity recorded size"]);
        assert_recorded(&lab, lab.proxied());
    }
}

#[test]
fn the_update_keeps_an_owners_value_in_the_same_list() {
    for (lab, is_saved) in
        Lab::both(&rule("own hosts", "attributes = [hosts]")).into_iter().zip([true, false])
    {
        lab.thing("a", r#"hosts = ["a", "b"]"#).proxied().apply();
        lab.drift("a", json!({ "hosts": ["x", "c"] })).thing("a", r#"hosts = ["a", "c"]"#);
        if is_saved {
            lab.proxied().plan().assert(&[RECORD_ONLY]);
            lab.proxied().apply_saved().says("1 changed");
        } else {
            lab.proxied().apply().says("1 changed");
        }
        lab.proxied().plan().assert_empty();
        assert_eq!(lab.cloud.get("a")["hosts"], json!(["x", "c"]));
    }
}

#[test]
fn a_saved_plan_carries_the_update_even_if_it_is_encrypted() {
    let mut encrypted = Lab::sdk(&capacity());
    encrypted.encrypt_plans();
    for lab in Lab::both(&capacity()).into_iter().chain([encrypted]) {
        commit_the_live_size(&lab, lab.proxied());
        lab.proxied().plan().assert(&[RECORD_ONLY]).output.omits(MISSED);
        lab.proxied().apply_saved().says("1 changed");
        assert_recorded(&lab, lab.proxied());
    }
}

#[test]
fn plain_overrides_make_the_update_too() {
    for lab in Lab::both(&capacity()) {
        lab.init().trueplan(&["install", "--cli", lab.cli.name()]).ok();
        commit_the_live_size(&lab, lab.direct());
        lab.direct().apply().says("plans an update that changes only its record").says("1 changed");
        assert_recorded(&lab, lab.direct());
    }
}

#[test]
fn terraform_1_3_makes_the_update_too() {
    let lab = Lab::new(Cli::Terraform, &[TEST5]);
    let run = |words: &[&str]| lab.trueplan(&[&["run", "terraform1.3"], words].concat());
    lab.policy(&capacity()).thing("a", "size = 2").cloud.switch("sdk", true);
    run(&["init"]).ok();
    run(&["apply", "-auto-approve"]).ok();
    lab.drift("a", json!({ "size": 7 })).thing("a", "size = 7");
    run(&["plan", "-detailed-exitcode", "-out=saved.plan"]).code(2);
    run(&["apply", "saved.plan"]).ok();
    fs::remove_dir_all(lab.path(WAITING)).unwrap();
    run(&["plan", "-detailed-exitcode"]).code(0);
    lab.thing("a", "size = 2");
    run(&["apply", "-auto-approve"]).ok();
    assert_eq!(lab.cloud.get("a")["size"], 2);
}

#[test]
fn a_type_with_timeouts_shows_no_changed_line() {
    let mut lab = Lab::new(Cli::Terraform, &[AWS3]);
    let moto = Moto::start(&mut lab);
    let main = r#"variable "endpoint" {}; variable "stage" {}
        provider "aws" { skip_credentials_validation = true; skip_metadata_api_check = true
          skip_requesting_account_id = true; skip_get_ec2_platforms = true
          endpoints { ec2 = var.endpoint } }
        resource "aws_security_group" "g" { name = "g"; tags = { stage = var.stage } }"#;
    lab.write("main.tf", expand(main)).var("stage", "old");
    lab.policy(&rule_on("aws_security_group", "own stage", "attributes = [tags[\"stage\"]]"));
    lab.proxied().apply();
    let id = lab.state("aws_security_group.g")["id"].as_str().unwrap().to_owned();
    let tag = "Tag.1.Key=stage&Tag.1.Value=new";
    moto.call("ec2", &format!("Action=CreateTags&ResourceId.1={id}&{tag}"));

    let plan = lab.var("stage", "new").proxied().plan();
    plan.assert(&["update aws_security_group.g: timeouts?"]).output.omits("known after apply");
    lab.proxied().apply_saved();
    fs::remove_dir_all(lab.path(WAITING)).unwrap();
    lab.proxied().run(&["plan", "-detailed-exitcode"]).code(0);
    let revert = lab.var("stage", "old").proxied().plan();
    revert.assert(&["update aws_security_group.g: tags.stage tags_all.stage"]);
}

#[test]
fn audit_mode_and_a_destroy_make_no_update() {
    let lab = Lab::framework(&capacity());
    commit_the_live_size(&lab, lab.proxied());
    let mut audit = lab.proxied().command(&["plan", "-detailed-exitcode"]);
    audit.env("TRUEPLAN_MODE", "audit").run().code(0);
    lab.proxied().plan_with(&["-destroy"]).assert(&["delete test_thing.a"]);
    assert_eq!(lab.logged(), [] as [&str; 0]);
}

#[test]
fn a_failure_elsewhere_does_not_lose_the_record() {
    for lab in Lab::both(&capacity()) {
        commit_the_live_size(&lab, lab.proxied());
        lab.thing("b", "").cloud.switch("only", "b").switch("refuse", true);
        lab.proxied().try_apply().failed().says("unavailable");
        assert_recorded(lab.write("b.tf", ""), lab.proxied());
    }
}

/// Asserts that the update is planned again, and that the revert of its edit stays in the plan.
#[track_caller]
fn assert_unconfirmed(lab: &Lab) {
    lab.thing("a", "size = 7").proxied().plan().assert(&[RECORD_ONLY]);
    lab.thing("a", "size = 2").proxied().plan().assert_known(&[REVERT]);
}

#[test]
fn an_update_that_a_failure_upstream_keeps_from_being_applied_is_unconfirmed() {
    for (lab, is_saved) in Lab::both(&capacity()).into_iter().zip([false, true]) {
        commit_the_live_size(&lab, lab.proxied());
        lab.thing("a", "size = 7; depends_on = [test_thing.b]").thing("b", "");
        lab.cloud.switch("only", "b").switch("refuse", true);
        lab.proxied().run(&["plan", "-out=saved.plan"]).ok();
        let what = if is_saved { "saved.plan" } else { "-auto-approve" };
        lab.proxied().run(&["apply", what]).failed().says("unavailable");
        assert_unconfirmed(lab.write("b.tf", ""));
    }
}

#[track_caller]
fn decline_an_apply(lab: &Lab) {
    let answer = fs::File::open(lab.write("../answer", "no\n").path("../answer")).unwrap();
    lab.proxied().command(&["apply"]).stdin(answer).run().failed().says("Apply cancelled");
}

#[test]
fn a_declined_apply_leaves_the_edit_unconfirmed_and_a_plan_leaves_nothing() {
    let lab = Lab::sdk(&capacity());
    commit_the_live_size(&lab, lab.proxied());
    lab.proxied().run(&["plan"]).ok();
    lab.thing("a", "size = 2").proxied().apply().says("0 changed");
    decline_an_apply(lab.thing("a", "size = 7"));
    assert_unconfirmed(&lab);
}

#[test]
fn a_declined_apply_is_unconfirmed_although_its_refresh_is_not_stored() {
    let lab = Lab::framework(&capacity());
    commit_the_live_size(&lab, lab.proxied());
    decline_an_apply(&lab);
    assert_unconfirmed(&lab);
}

#[test]
fn an_unknown_that_turns_out_to_be_the_live_value_is_recorded_in_the_state() {
    let mut encrypted = Lab::sdk(&capacity());
    encrypted.encrypt_plans();
    let [direct, saved] = [(); 2].map(|()| Lab::both(&capacity()));
    let direct = direct.map(|lab| (lab, false)).into_iter();
    for (lab, is_saved) in direct.chain(saved.into_iter().chain([encrypted]).map(|it| (it, true))) {
        commit_the_live_size(&lab, lab.proxied());
        lab.thing("a", &format!("size = {}", later("7")));
        if is_saved {
            lab.proxied().run(&["plan", "-out=saved.plan"]).ok().says("1 to change");
            lab.proxied().apply_saved();
        } else {
            lab.proxied().apply();
        }
        _ = fs::remove_dir_all(lab.path(WAITING));
        lab.thing("a", "size = 2").proxied().apply();
        assert_eq!(lab.cloud.get("a")["size"], 2);
    }
}

/// An object from before trueplan, whose size is not configured.
fn unrecorded(lab: &Lab) -> &Lab {
    lab.thing("a", "").direct().apply();
    lab
}

/// Only a real record tells that a size of 1 is an edit, since the state had that size all along.
#[track_caller]
fn has_its_first_record(lab: &Lab, options: &[&str]) -> bool {
    lab.drift("a", json!({ "size": 7 })).thing("a", "size = 1");
    let plan = lab.proxied().run(&[&["plan"], options].concat()).ok();
    lab.drift("a", json!({ "size": 1 })).thing("a", "");
    assert_ne!(plan.has("size = 7 -> 1"), plan.has("inferred"), "{plan}");
    !plan.has("inferred")
}

#[test]
fn a_first_record_waits_in_the_data_folder_for_the_next_apply() {
    for lab in Lab::both(&capacity()) {
        unrecorded(&lab).proxied().run(&["plan", "-detailed-exitcode"]).code(0).omits(NOTED);
        assert!(!has_its_first_record(&lab, &[]));
        lab.proxied().apply().says("0 changed").says(NOTED);
        assert!(has_its_first_record(&lab, &[]));
        lab.thing("a", "size = 1").proxied().plan_with(&["-refresh=false"]).assert(&[RECORD_ONLY]);

        lab.thing("a", "").proxied().apply().omits(NOTED);
        assert!(has_its_first_record(&lab, &[]));
        assert_eq!(lab.files(WAITING), [] as [&std::path::Path; 0]);
    }
}

#[test]
fn a_first_record_travels_in_a_saved_plan() {
    for lab in Lab::both(&capacity()) {
        let stored = unrecorded(&lab).read("terraform.tfstate");
        lab.proxied().plan().assert_empty().output.omits(MISSED);
        assert_eq!(lab.read("terraform.tfstate"), stored);
        lab.proxied().apply_saved().omits(NOTED);
        assert!(!lab.path(WAITING).exists() && has_its_first_record(&lab, &[]));
    }
}

#[test]
fn a_waiting_record_follows_chdir_and_is_for_its_own_workspace() {
    for mut lab in Lab::both(&capacity()) {
        lab.init().command(tool(lab.cli.name())).args(["workspace", "new", "blue"]).run().ok();
        let mut run = unrecorded(&lab).command(TRUEPLAN);
        run.current_dir(&lab.root).args(["run", "--", lab.cli.name(), "-chdir=work"]);
        run.args(["apply", "-auto-approve"]).run().ok().says(NOTED);
        lab.write("terraform.tfstate", lab.read("terraform.tfstate.d/blue/terraform.tfstate"));
        assert!(!has_its_first_record(lab.env("TF_WORKSPACE", "default"), &[]));
        assert!(has_its_first_record(lab.unset("TF_WORKSPACE"), &[]));
    }
}

#[test]
fn a_waiting_record_follows_a_named_state_and_replaces_only_the_record_that_it_was_made_from() {
    let (lab, state) = (Lab::framework(&capacity()), "-state=other.tfstate");
    lab.write("other.tfstate", unrecorded(&lab).read("terraform.tfstate"));
    lab.proxied().run(&["apply", "-auto-approve", state]).ok().says(NOTED);
    assert!(has_its_first_record(&lab, &[state]));

    // A colleague, with a data folder of their own, applies a size. Deleting that is then an edit.
    fs::rename(lab.path(WAITING), lab.path("../aside")).unwrap();
    lab.thing("a", "size = 3").proxied().run(&["apply", "-auto-approve", state]).ok();
    fs::rename(lab.path("../aside"), lab.path(WAITING)).unwrap();
    lab.drift("a", json!({ "size": 7 })).proxied().plan_with(&[state]).assert_empty();
}

#[test]
fn an_encrypted_state_stays_encrypted_and_an_encrypted_plan_warns_of_a_first_record() {
    let lab = Lab::sdk(&capacity());
    let encryption = r#"variable "key" {}
        terraform { encryption { key_provider "pbkdf2" "k" { passphrase = var.key; iterations = 200000 }
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        state { method = method.aes_gcm.m }; plan { method = method.aes_gcm.m } } }"#;
    let key = ["-var", "key=only for this one test"];
    lab.init().write("encryption.tf", expand(encryption)).thing("a", "size = 2");
    lab.direct().run(&["apply", "-auto-approve", key[0], key[1]]).ok();
    let run = |words: &[&str]| lab.proxied().run(&[words, &key].concat()).ok();
    run(&["plan", "-out=saved.plan"]).says(MISSED).says("encrypted plan");
    lab.adopt(&[], &key).ok().says("recorded the configuration of 1 object");
    assert!(!lab.read("terraform.tfstate").contains("test_thing"));
    run(&["plan", "-out=saved.plan"]).omits(MISSED);
}
