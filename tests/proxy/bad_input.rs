//! What goes wrong before a provider can be asked reaches the user as an error with a cure.

use std::fs;
use std::os::unix::fs::symlink;

use crate::scaled;
use crate::support::*;

/// Makes the plain CLI launch trueplan, with no `trueplan run` to check anything first.
pub fn override_provider(lab: &Lab) {
    let folder = lab.root.join("overrides");
    fs::create_dir(&folder).unwrap();
    symlink(TRUEPLAN, folder.join("terraform-provider-test")).unwrap();
    let block =
        format!("provider_installation {{\ndev_overrides {{ \"trueplan/test\" = {folder:?} }}");
    lab.edit("../cli.tfrc", "provider_installation {", &block);
}

/// Breaks a working lab, and expects `words` both under `trueplan run` and from the proxy alone.
#[track_caller]
fn assert_refused(damage: impl Fn(&mut Lab), words: &[&str]) {
    for cli in Cli::BOTH {
        let mut lab = scaled(Lab::new(cli, &[TEST]));
        lab.thing("a", "size = 2; max_size = 9");
        damage(&mut lab);
        let under_run = lab.proxied().try_apply();
        override_provider(&lab);
        for outcome in [under_run, lab.direct().try_apply()] {
            let outcome = words.iter().fold(outcome.code(1), |outcome, words| outcome.says(words));
            outcome.omits("handshake").omits("panic").omits("Plugin did not respond");
        }
        assert_eq!(lab.cloud.get("a")["max_size"], Value::Null);
        lab.assert_nothing_left();
    }
}

#[test]
fn a_policy_error_names_its_file_and_line() {
    let mistype = |lab: &mut Lab| _ = lab.edit(".trueplan/policy.hcl", "attributes", "atributes");
    assert_refused(mistype, &["policy.hcl:3", "atributes", "attributes"]);
}

#[test]
fn a_missing_provider_names_init() {
    let remove = |lab: &mut Lab| fs::remove_dir_all(lab.path(".terraform/providers")).unwrap();
    assert_refused(remove, &["trueplan/test", "init"]);
}

#[test]
fn a_provider_that_fails_its_checksum_is_never_started() {
    let tamper = |lab: &mut Lab| {
        let package = lab.path(".terraform/providers").join(TEST.package(lab.cli));
        lab.write(package.join("terraform-provider-test_v6.0.0"), "#!/bin/sh\necho panic >&2\n");
    };
    assert_refused(tamper, &["trueplan/test", "checksum", ".terraform.lock.hcl"]);
}

#[test]
fn an_unwritable_log_stops_a_rewrite() {
    // A path below a file cannot be written even by root.
    let misplace = |lab: &mut Lab| _ = lab.env("TRUEPLAN_LOG", lab.path("a.tf/log"));
    assert_refused(misplace, &["a.tf/log", "TRUEPLAN_LOG"]);
}

#[test]
fn a_provider_that_crashes_shows_its_own_output() {
    for rpc in ["launch", "GetProviderSchema", "PlanResourceChange", "ApplyResourceChange"] {
        for lab in Lab::both(&crate::capacity()) {
            lab.cloud.switch("crash_in", rpc);
            let outcome = lab.thing("a", "size = 2").proxied().try_apply().code(1);
            let last_words = format!("the test provider was asked to crash in {rpc}");
            if lab.cli == Cli::Tofu && rpc != "launch" {
                // With or without trueplan, OpenTofu 1.11 puts a panic only in its own log.
                let mut apply = lab.proxied().command(&["apply", "-auto-approve"]);
                apply.env("TF_LOG", "error").run().code(1).says(&last_words);
            } else {
                outcome.says(&last_words);
            }
            lab.assert_nothing_left();
        }
    }
}

#[test]
fn a_provider_that_crashes_at_a_late_start_shows_its_own_output() {
    let lab = scaled(Lab::framework(""));
    lab.cloud.switch("crash_in", "launch");
    lab.proxied().run(&["plan"]).code(1).says("the test provider was asked to crash in launch");
    lab.assert_nothing_left();
}
