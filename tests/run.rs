//! `trueplan run`: the CLI behaves as it does on its own, apart from the rules.

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use rustix::process::{Signal, kill_process, kill_process_group};
use support::*;

const LOCK: &str = ".terraform.lock.hcl";

/// `test_thing.a`, whose size something else has changed, and a rule that keeps that size.
fn drifted(cli: Cli) -> Lab {
    let lab = Lab::new(cli, &[TEST]);
    lab.thing("a", "size = 1").direct().apply();
    lab.drift("a", json!({ "size": 5 })).policy(&rule("own capacity", "attributes = [size]"));
    lab
}

/// A lab with one locked provider, in which `terraform` is this shell script.
fn scripted(script: &str) -> Lab {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    lab.write(LOCK, "provider \"example.com/acme/thing\" {\n  version = \"1.0.0\"\n}\n");
    lab.write_executable("../bin/terraform", &format!("#!/bin/sh\n{script}\n"));
    let path = format!("{}/bin:/usr/bin:/bin", lab.root.display());
    lab.env("PATH", path);
    lab
}

fn run(lab: &Lab, options: &[&str], arguments: &[&str]) -> Outcome {
    lab.trueplan(&[&["run"], options, &["--", lab.cli.name()], arguments].concat())
}

fn leftovers(lab: &Lab) -> Vec<PathBuf> {
    fs::read_dir(lab.root.join("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

const DETAILED: &[&str] = &["plan", "-no-color", "-detailed-exitcode"];

#[test]
fn the_exit_code_and_stdout_are_the_clis_and_a_rewrite_is_said_once() {
    for cli in Cli::BOTH {
        let lab = drifted(cli);
        lab.direct().run(DETAILED).code(2);
        let quiet = run(&lab, &[], &["plan", "-json", "-detailed-exitcode"]).code(0);
        assert!(quiet.stdout.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));

        lab.thing("a", "size = 1; description = \"edited\"");
        run(&lab, &[], DETAILED).code(2);
        let said = lab.proxied().apply().says("this run's rewrites are logged in").stderr;
        assert_eq!(said.matches("own \"capacity\"").count(), 1, "{said}");
        assert_eq!(leftovers(&lab), [] as [PathBuf; 0]);
    }
}

#[test]
fn chdir_and_the_data_folder_are_honoured() {
    let mut lab = drifted(Cli::Terraform);
    fs::rename(lab.path(".terraform"), lab.path("data")).unwrap();
    lab.env("TF_DATA_DIR", "data").unset("TRUEPLAN_LOG");
    let mut command = lab.command(TRUEPLAN);
    command.current_dir(&lab.root).args(["run", "--", "terraform", "-chdir=work"]).args(DETAILED);
    command.run().code(0);
    assert!(lab.read("data/trueplan/rewrites.jsonl").contains("capacity"));
    assert!(!lab.path(".terraform").exists());
}

#[test]
fn init_installs_and_leaves_the_lock_file_alone() {
    for cli in Cli::BOTH {
        let lab = Lab::new(cli, &[NULL]);
        lab.proxied().run(&["init"]).ok();
        let lock = lab.read(LOCK);
        fs::remove_dir_all(lab.path(".terraform")).unwrap();
        lab.proxied().run(&["init"]).ok().omits("development overrides");
        assert!(lab.path(".terraform/providers").join(NULL.package(cli)).exists());
        assert_eq!(lab.read(LOCK), lock);
    }
}

#[test]
fn two_providers_of_one_type_each_reach_their_own_package() {
    let lab = Lab::new(Cli::Terraform, &[]);
    for (namespace, provider) in [("one", NULL), ("two", TIME)] {
        let from = tools().join("mirror").join(provider.package(lab.cli));
        let package = lab.root.join("mirror/example.com").join(namespace).join("same/1.0.0");
        let package = package.join(from.file_name().unwrap());
        fs::create_dir_all(package.join("a")).unwrap();
        // The checksum orders `a.b` before `a/b`.
        lab.write(package.join("a/b"), "1").write(package.join("a.b"), "2");
        let binary = fs::read_dir(from).unwrap().next().unwrap().unwrap().path();
        fs::copy(binary, package.join("terraform-provider-same_v1.0.0")).unwrap();
    }
    lab.write(
        "main.tf",
        r#"terraform {
             required_providers {
               null = { source = "example.com/one/same" }
               time = { source = "example.com/two/same" }
             }
           }
           resource "null_resource" "a" {}
           resource "time_static" "b" {}"#,
    );
    let plan = lab.proxied().plan().assert(&["create null_resource.a", "create time_static.b"]);
    plan.output.says("example.com/one/same in").says("example.com/two/same in");
}

#[test]
fn every_configuration_file_of_the_user_stays_in_force() {
    let homes = [
        (Cli::Terraform, ".terraformrc", ".terraform.d"),
        (Cli::Tofu, ".tofurc", ".terraform.d"),
        (Cli::Tofu, "xdg/opentofu/tofurc", "xdg/opentofu"),
    ];
    for (cli, main, folder) in homes {
        let mut lab = Lab::new(cli, &[NULL]);
        let home = lab.root.join("home");
        lab.unset("TF_CLI_CONFIG_FILE").env("XDG_CONFIG_HOME", home.join("xdg"));
        lab.write(home.join(main), r#""credentials" "a.test" { token = "main-token", } // end"#);
        lab.write(home.join(folder).join("mirror.tfrc"), lab.installation());
        let credentials = json!({ "credentials": { "b.test": { "token": "${login-token}" } } });
        lab.write(home.join(folder).join("credentials.tfrc.json"), credentials.to_string());
        lab.write(
            "main.tf",
            r#"resource "null_resource" "a" {
                 provisioner "local-exec" {
                   command = "cp -p $TF_CLI_CONFIG_FILE seen.tfrc; ls -ld $TRUEPLAN_RUN > folder"
                 }
               }"#,
        );
        lab.proxied().apply().omits("problems with the CLI configuration").omits("-token");

        let seen = lab.read("seen.tfrc");
        for kept in ["main-token", "login-token", "filesystem_mirror"] {
            assert!(seen.contains(kept), "{seen}");
        }
        assert_eq!(lab.path("seen.tfrc").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(lab.read("folder").starts_with("drwx------"));
        assert_eq!(leftovers(&lab), [] as [PathBuf; 0]);
    }
}

#[test]
fn files_as_people_save_them_are_proxied() {
    let lab = drifted(Cli::Terraform);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for file in [LOCK, "../cli.tfrc", ".trueplan/policy.hcl"] {
        lab.write(file, windows(&lab.read(file)));
    }
    lab.write(".trueplan/policy.hcl~", "broken {").write(".trueplan/.#policy.hcl", "broken {");
    run(&lab, &[], DETAILED).code(0).omits("problems with the CLI configuration");
}

#[test]
fn a_configuration_that_the_cli_would_drop_is_an_error_and_not_an_unproxied_run() {
    let lab = scripted("echo started");
    lab.write("../cli.tfrc", "\ndisable_checkpoint = \"perhaps\"\n");
    run(&lab, &[], &["plan"]).code(1).says("cli.tfrc:2").omits("started");
}

#[test]
fn the_users_own_override_wins_with_a_notice() {
    let lab = drifted(Cli::Terraform);
    let own = lab.root.join("mirror").join(TEST.package(lab.cli));
    let overrides =
        format!("provider_installation {{\ndev_overrides {{ \"TruePlan/test\" = {own:?} }}");
    lab.edit("../cli.tfrc", "provider_installation {", &overrides);
    run(&lab, &[], DETAILED).code(2).says("trueplan/test is not proxied").says("cli.tfrc:3");
}

#[test]
fn an_override_made_by_hand_works_with_and_without_run() {
    let lab = drifted(Cli::Terraform);
    let flat = lab.root.join("home");
    symlink(TRUEPLAN, flat.join("terraform-provider-test")).unwrap();
    let overrides =
        format!("provider_installation {{\ndev_overrides {{ \"trueplan/test\" = {flat:?} }}");
    lab.edit("../cli.tfrc", "provider_installation {", &overrides);
    lab.direct().run(DETAILED).code(0);
    run(&lab, &[], DETAILED).code(0).omits("not proxied");
    let lock = lab.read(LOCK);
    lab.proxied().run(&["init"]).ok();
    assert_eq!(lab.read(LOCK), lock);
}

#[test]
fn a_run_keeps_the_policy_that_it_began_with() {
    let lab = drifted(Cli::Terraform);
    let script = format!(
        "#!/bin/sh\necho broken > .trueplan/policy.hcl\nexec {:?} \"$@\"",
        tool("terraform")
    );
    lab.write_executable("../bin/terraform", &script);
    lab.trueplan(&[&["run", "--", "../bin/terraform"], DETAILED].concat()).code(0);
    run(&lab, &[], DETAILED).code(1).says("policy.hcl:1");
}

#[test]
fn skip_lifts_one_rule_and_is_logged() {
    let lab = drifted(Cli::Tofu);
    run(&lab, &["--skip", "capacity"], DETAILED).code(2).says("--skip lifted own \"capacity\"");
    assert_eq!(lab.logged(), ["capacity skipped"]);
    run(&lab, &["--skip", "capacty"], DETAILED).code(1).says("Did you mean \"capacity\"?");
}

#[test]
fn named_policies_replace_the_discovered_ones() {
    let mut lab = drifted(Cli::Tofu);
    lab.env("TRUEPLAN_POLICY", "empty.hcl").write("empty.hcl", "");
    run(&lab, &[], DETAILED).code(2).says("trueplan: no rewrites");
    run(&lab, &["--policy", ".trueplan"], DETAILED).code(0);
}

#[test]
fn bad_input_stops_the_run_before_the_cli_starts() {
    let mut lab = scripted("echo started");
    let refused = |lab: &Lab, options: &[&str], words: &str| {
        run(lab, options, &["plan"]).code(1).says(words).omits("started");
        assert_eq!(leftovers(lab), [] as [PathBuf; 0]);
    };
    refused(&lab, &["--policy", "gone.hcl"], "no policy file or folder at gone.hcl");
    refused(&lab, &["--polcy", "x"], "--policy");
    lab.write("latin.hcl", b"\n# caf\xe9\n");
    refused(&lab, &["--policy", "latin.hcl"], "latin.hcl:2: this line is in another encoding");
    refused(lab.env("TRUEPLAN_MODE", "audti"), &[], "TRUEPLAN_MODE is \"audti\"");
    refused(lab.unset("TRUEPLAN_MODE").env("TRUEPLAN_ORG_DIR", "gone"), &[], "TRUEPLAN_ORG_DIR");
    lab.unset("TRUEPLAN_ORG_DIR").write(LOCK, "\n<<<<<<< HEAD\n");
    refused(&lab, &[], ".terraform.lock.hcl:2");
    lab.trueplan(&["run", "--", "plan"]).code(1).says("trueplan run -- terraform plan");
}

#[test]
fn without_a_lock_file_the_cli_just_runs_with_its_input_and_words() {
    let lab = scripted(r#"cat; printf '[%s]' "$@" "$TF_CLI_CONFIG_FILE"; exit 7"#);
    fs::remove_file(lab.path(LOCK)).unwrap();
    let input = fs::File::open(lab.write("input", "yes\n").path("input")).unwrap();
    let words = ["run", "terraform", "apply", "--skip", "a b", "--", ""];
    let outcome = lab.command(TRUEPLAN).args(words).stdin(input).run().code(7);
    let expected = format!("yes\n[apply][--skip][a b][--][][{}/cli.tfrc]", lab.root.display());
    assert_eq!(outcome.stdout, expected);
    assert_eq!(outcome.says("no policy").stderr.lines().count(), 1);
}

#[test]
fn a_log_that_is_a_pipe_is_not_read() {
    let mut lab = scripted("exit 0");
    lab.command("mkfifo").arg("pipe").run().ok();
    run(lab.env("TRUEPLAN_LOG", "pipe"), &[], &["plan"]).ok();
}

#[test]
fn a_script_that_runs_itself_through_trueplan_is_stopped() {
    let lab = scripted(&format!("exec {TRUEPLAN:?} run -- terraform \"$@\""));
    run(&lab, &[], &["plan"]).code(1).says("keeps starting itself");
}

/// Starts a CLI that reports each interrupt, and ends on SIGTERM.
fn listening() -> (Lab, Running) {
    let lab = scripted(
        "trap 'echo interrupted' INT; trap 'echo terminated; exit 3' TERM
         echo ready; while :; do sleep 0.01 & wait; done",
    );
    let running = lab.command(TRUEPLAN).args(["run", "--", "terraform", "apply"]).start();
    shows(&running, "ready");
    (lab, running)
}

fn shows(running: &Running, words: &str) {
    wait_until(words, || running.output().contains(words).then_some(()));
}

#[test]
fn an_interrupt_arrives_once_whether_it_goes_to_the_group_or_to_trueplan() {
    for to_group in [true, false] {
        let (lab, running) = listening();
        let send = if to_group { kill_process_group } else { kill_process };
        send(running.pid(), Signal::INT).unwrap();
        shows(&running, "interrupted");
        // Signals are passed on in order, so a second interrupt would come before this one.
        kill_process(running.pid(), Signal::TERM).unwrap();
        assert_eq!(running.wait().code(3).stdout, "ready\ninterrupted\nterminated\n");
        assert_eq!(leftovers(&lab), [] as [PathBuf; 0]);
    }
}

#[test]
fn killing_trueplan_stops_the_cli_and_removes_the_credentials() {
    let (lab, running) = listening();
    assert_eq!(leftovers(&lab).len(), 1);
    // Once it passes signals on, trueplan has finished starting the CLI.
    kill_process(running.pid(), Signal::INT).unwrap();
    shows(&running, "interrupted");
    kill_process(running.pid(), Signal::KILL).unwrap();
    shows(&running, "terminated");
    wait_until("the run's folder is gone", || leftovers(&lab).is_empty().then_some(()));
}

#[test]
fn death_by_a_signal_is_passed_back() {
    let lab = scripted("kill -s TERM $$");
    assert_eq!(run(&lab, &[], &["apply"]).status.signal(), Some(Signal::TERM.as_raw()));
    assert_eq!(leftovers(&lab), [] as [PathBuf; 0]);
}

#[test]
fn under_nohup_the_cli_still_ignores_a_hang_up() {
    let lab = scripted("kill -s HUP 0; echo survived");
    let words = [TRUEPLAN, "run", "--", "terraform", "apply"];
    lab.command("nohup").args(words).run().ok().says("survived");
}

#[test]
fn a_saved_plan_applies_only_under_its_own_policy_even_on_another_machine() {
    for cli in Cli::BOTH {
        let mut lab = drifted(cli);
        lab.thing("a", "size = 1; description = \"edited\"");
        lab.proxied().plan().assert_known(&["update test_thing.a: description"]);
        fs::copy(lab.path("saved.plan"), lab.path("copy")).unwrap();
        fs::remove_dir_all(lab.path(".terraform")).unwrap();
        lab.init().write("other.hcl", "");

        let (apply, refusal) =
            (["apply", "-lock-timeout", "1s", "copy"], "made under another policy");
        run(&lab, &["--policy", "other.hcl"], &apply).code(1).says(refusal);
        run(&lab, &["--skip", "capacity"], &apply).code(1).says("--skip capacity");
        run(lab.env("TRUEPLAN_MODE", "audit"), &[], &apply).code(1).says("TRUEPLAN_MODE=audit");
        assert_eq!(lab.cloud.get("a")["description"], Value::Null);

        run(lab.unset("TRUEPLAN_MODE"), &[], &apply).ok().omits("is not known");
        assert_eq!(lab.cloud.get("a")["description"], "edited");
        assert_eq!(lab.cloud.get("a")["size"], 5);
    }
}

#[test]
fn a_plan_made_without_trueplan_warns_even_after_a_run_that_did_not_replace_it() {
    let lab = Lab::new(Cli::Terraform, &[TEST]);
    lab.thing("a", "").direct().plan();
    lab.proxied().run(&["plan", "-out=saved.plan", "-help"]);
    lab.proxied().apply_saved().says("the policy that saved.plan was made under is not known");
}

#[test]
fn an_encrypted_plan_is_checked_too() {
    let mut lab = drifted(Cli::Tofu);
    lab.encrypt_plans();
    lab.write("other.hcl", "").proxied().plan();
    assert!(lab.read("saved.plan").contains("encrypted_data"));
    run(&lab, &["--policy", "other.hcl"], &["apply", "saved.plan"]).code(1).says("another policy");
    lab.proxied().apply_saved().omits("is not known");
}
