//! An organisation's policy: signed, enforced, traced, and under Terragrunt.

mod jaeger;
mod support;

use std::fs;

use jaeger::{Jaeger, Protocol};
use support::*;

const BUNDLE: &str = "../org/platform.bundle";
const SIGNATURE: &str = "../org/platform.bundle.minisig";
const LOCK: &str = ".terraform.lock.hcl";

fn no_gold() -> String {
    rule("deny no-gold", "when = config.tier == \"gold\"; message = \"Gold needs approval.\"")
}

fn waiver(label: &str, name: &str, expires: &str) -> String {
    expand(&format!(
        "waive \"{label}\" {{ rule = \"no-gold\"; when = config.name == \"{name}\"; \
         expires = \"{expires}\"; reason = \"Approved.\" }}\n"
    ))
}

fn minisign(lab: &Lab, arguments: &[&str]) -> Outcome {
    lab.command(tool("minisign")).args(arguments).run()
}

/// Makes `<name>.key` and `<name>.pub`, and returns the public key.
fn key_pair(lab: &Lab, name: &str) -> String {
    let (secret, public) = (format!("{name}.key"), format!("{name}.pub"));
    minisign(lab, &["-G", "-W", "-s", &secret, "-p", &public]).ok();
    lab.read(public).lines().last().unwrap().into()
}

/// Gives the lab an organisation layer that requires version 2 of a bundle at `path`.
fn trust(lab: &mut Lab, path: &str) {
    let keys = [key_pair(lab, "retired"), key_pair(lab, "org")];
    let block =
        format!("bundle \"platform\" {{\npath = {path:?}\nkeys = {keys:?}\nmin_version = 2\n}}\n");
    let folder = lab.root.join("org");
    lab.env("TRUEPLAN_ORG_DIR", folder).write("../org/trusted-bundles.hcl", block);
}

fn bundle(lab: &Lab, policy: &str, version: &str, signing: &[&str]) -> Outcome {
    lab.write("../source/platform.hcl", policy);
    lab.trueplan(
        &[&["bundle", "../source", "--out", BUNDLE, "--version", version], signing].concat(),
    )
}

fn organisation(lab: &mut Lab, policy: &str) {
    let folder = lab.root.join("org");
    lab.env("TRUEPLAN_ORG_DIR", folder).write("../org/platform.hcl", policy);
}

#[test]
fn a_platform_team_rolls_it_out_and_back() {
    let mut lab = Lab::new(Cli::Terraform, &[TEST]);
    let terraformrc = format!(
        "credentials \"app.example.test\" {{\n  token = \"not-a-real-token\"\n}}\n\n{}",
        lab.installation()
    );
    lab.unset("TF_CLI_CONFIG_FILE").write("../home/.terraformrc", &terraformrc);
    lab.thing("web", "size = 1; description = \"reviewed\"").direct().apply();
    lab.drift("web", json!({ "size": 5, "description": "tampered" }));

    trust(&mut lab, "platform.bundle");
    let policy = no_gold()
        + &rule("protect reviewed", "attributes = [description]")
        + &waiver("current", "approved", "2999-12-31")
        + &waiver("lapsed", "lapsed", "2020-01-01");
    bundle(&lab, &policy, "2", &["--key", "org.key"]).ok();
    minisign(&lab, &["-V", "-p", "org.pub", "-m", BUNDLE]).ok().says("version 2");
    lab.trueplan(&["install"]).ok();
    let jaeger = Jaeger::start(&tool("jaeger-all-in-one"));
    for (name, value) in jaeger.env(Protocol::Grpc) {
        lab.env(name, value);
    }

    // From here on, Terraform is started on its own.
    let hide = rule("own hide", "attributes = [size, description]");
    lab.policy(&hide).direct().plan().assert_known(&["update test_thing.web: description"]);

    lab.thing("extra", "tier = \"gold\"");
    let denied = |lab: &Lab| lab.direct().run(&["plan"]).failed().says("Gold needs approval.");
    denied(&lab);
    lab.policy(
        &(hide.clone()
            + &rule("deny no-gold", "when = false; message = \"Ours.\"")
            + &waiver("mine", "extra", "2999-12-31")),
    );
    denied(&lab);
    denied(lab.env("TRUEPLAN_MODE", "audit"));
    lab.unset("TRUEPLAN_MODE").policy(&hide);
    fs::remove_file(lab.path("extra.tf")).unwrap();

    lab.thing("approved", "tier = \"gold\"").direct().apply();
    assert_eq!(lab.cloud.get("approved")["tier"], "gold");
    lab.thing("lapsed", "tier = \"gold\"");
    denied(&lab);
    lab.trueplan(&["doctor"])
        .ok()
        .says("platform.bundle@2/platform.hcl")
        .says("expired on 2020-01-01");

    let log = lab.log();
    for (rule, effect) in
        [("hide", "kept"), ("hide", "protected"), ("no-gold", "waived"), ("no-gold", "denied")]
    {
        let line = log.iter().find(|line| line["rule"] == rule && line["effect"] == effect);
        let line = line.unwrap_or_else(|| panic!("{rule} {effect} is not in {:?}", lab.logged()));
        assert!(jaeger.traces_with_rule(rule).iter().any(|trace| line["trace_id"] == trace.id));
    }

    lab.trueplan(&["uninstall"]).ok();
    assert_eq!(lab.read("../home/.terraformrc"), terraformrc);
    lab.direct().run(&["plan"]).ok();
}

#[test]
fn a_bundle_that_cannot_be_trusted_stops_the_run() {
    let mut lab = Lab::new(Cli::Tofu, &[TEST]);
    trust(&mut lab, "platform.bundle");
    lab.thing("a", "").init().trueplan(&["install"]).ok();
    let stopped = |words: &str| {
        for route in [lab.proxied(), lab.direct()] {
            route.try_apply().failed().says(words);
        }
        assert!(!lab.cloud.has("a"));
    };
    stopped("it is missing");
    bundle(&lab, &no_gold(), "2", &["--unsigned"]).ok();
    stopped("is not signed");
    lab.write(SIGNATURE, "untrusted comment: none\n");
    stopped("is not a minisign signature");
    key_pair(&lab, "stranger");
    bundle(&lab, &no_gold(), "2", &["--key", "stranger.key"]).ok();
    stopped("not among the trusted");
    bundle(&lab, &no_gold(), "1.9", &["--key", "org.key"]).ok();
    stopped("Fetch version 2 or later");
    bundle(&lab, &no_gold(), "10", &["--key", "org.key"]).ok();
    lab.edit(BUNDLE, "gold", "lead");
    stopped("was altered after signing");
}

#[test]
fn a_bundle_signed_by_minisign_travels_in_a_checkout() {
    let mut lab = Lab::new(Cli::Terraform, &[TEST]);
    trust(&mut lab, "policy/platform.bundle");
    bundle(&lab, &no_gold(), "2", &["--unsigned"]).ok();
    lab.write("../.git", "").write("../policy/platform.bundle", lab.read(BUNDLE));
    minisign(&lab, &["-S", "-s", "org.key", "-m", "../policy/platform.bundle"]).ok();
    lab.thing("a", "tier = \"silver\"").proxied().plan().assert(&["create test_thing.a"]);
    lab.thing("a", "tier = \"gold\"")
        .proxied()
        .run(&["plan"])
        .failed()
        .says("Gold needs approval.");
}

#[test]
fn bundle_refuses_bad_input_and_overwrites_only_a_bundle() {
    let lab = Lab::new(Cli::Terraform, &[]);
    key_pair(&lab, "org");
    bundle(&lab, "\nbroken {", "1", &["--unsigned"]).code(1).says("platform.hcl:2");
    bundle(&lab, &no_gold(), "latest", &["--unsigned"]).code(1).says("not a version");
    bundle(&lab, &no_gold(), "1", &["--key", "org.pub"]).code(1).says("not a minisign secret key");
    assert!(!lab.path(BUNDLE).exists());
    lab.write(BUNDLE, "precious");
    bundle(&lab, &no_gold(), "1", &["--key", "org.key"]).code(1).says("is no bundle");
    assert_eq!(lab.read(BUNDLE), "precious");
}

#[test]
fn a_key_with_a_password_signs_only_with_that_password() {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    let typed = fs::File::open(lab.write("typed", "right\nright\n").path("typed")).unwrap();
    let mut generate = lab.command(tool("minisign"));
    generate.args(["-G", "-s", "org.key", "-p", "org.pub"]).stdin(typed).run().ok();
    let sign = |lab: &Lab| bundle(lab, &no_gold(), "1", &["--key", "org.key"]);
    sign(lab.env("TRUEPLAN_KEY_PASSWORD", "wrong")).code(1).says("cannot unlock org.key");
    sign(lab.env("TRUEPLAN_KEY_PASSWORD", "right")).ok();
    minisign(&lab, &["-V", "-p", "org.pub", "-m", BUNDLE]).ok();
}

#[test]
fn no_option_of_a_run_lifts_an_organisations_rule() {
    let mut lab = Lab::new(Cli::Terraform, &[TEST]);
    organisation(&mut lab, &no_gold());
    lab.thing("a", "tier = \"gold\"").write("empty.hcl", "").init();
    let run = |options: &[&str]| {
        lab.trueplan(&[&["run"], options, &["--", "terraform", "plan", "-no-color"]].concat())
    };
    run(&["--policy", "empty.hcl"]).failed().says("Gold needs approval.");
    run(&["--skip", "no-gold"]).code(1).says("belongs to the organisation");
    lab.policy(&rule("deny no-gold", "when = true; message = \"Ours.\""));
    run(&["--skip", "no-gold"]).failed().says("Gold needs approval.").omits("Ours.");
}

#[test]
fn run_fails_rather_than_leave_a_named_provider_unproxied() {
    let mut lab = Lab::new(Cli::Terraform, &[TEST]);
    organisation(&mut lab, &no_gold());
    lab.thing("a", "tier = \"gold\"").init();
    let (config, package) =
        (lab.read("../cli.tfrc"), lab.root.join("mirror").join(TEST.package(lab.cli)));
    let override_of = |address: &str| {
        let block =
            format!("provider_installation {{\ndev_overrides {{ {address:?} = {package:?} }}");
        config.replace("provider_installation {", &block)
    };
    let refused = |lab: &Lab, words: &str| {
        lab.proxied().try_apply().failed().says(words);
        assert!(!lab.cloud.has("a"));
    };
    refused(lab.write("../cli.tfrc", override_of("me/unrelated")), "Gold needs approval.");
    refused(lab.env("TF_REATTACH_PROVIDERS", r#"{"trueplan/test": {}}"#), "cannot be proxied");
    lab.unset("TF_REATTACH_PROVIDERS");
    refused(lab.write("../cli.tfrc", override_of("trueplan/test")), "cannot be proxied");
    lab.trueplan(&["doctor"]).code(1).says("cannot be proxied");
    fs::remove_file(lab.path(LOCK)).unwrap();
    refused(&lab, "cannot be proxied");
    refused(lab.write("../cli.tfrc", &config), "Inconsistent dependency lock file");
}

/// Three units of one module, each with a committed lock file, under an installed override.
fn units(cli: Cli) -> (Lab, String) {
    let lab = Lab::new(cli, &[TEST]);
    let lock = lab.init().read(LOCK);
    lab.trueplan(&["install"]).ok();
    lab.write(".git/HEAD", "").write("module/providers.tf", lab.read("providers.tf"));
    let thing =
        "variable \"name\" {}\nresource \"test_thing\" \"this\" { name = var.name; size = 1 }";
    lab.write("module/main.tf", expand(thing)).policy(&rule("own capacity", "attributes = [size]"));
    for unit in UNITS {
        let settings =
            format!("terraform {{ source = \"../../module\" }}\ninputs = {{ name = {unit:?} }}\n");
        lab.write(format!("live/{unit}/terragrunt.hcl"), settings);
        lab.write(format!("live/{unit}/{LOCK}"), &lock);
    }
    (lab, lock)
}

const UNITS: [&str; 3] = ["a", "b", "c"];

/// `terragrunt` is the words that start it.
fn plays_in_parallel(lab: &Lab, lock: &str, terragrunt: &[&str]) {
    let all = |words: &[&str]| {
        let mut command = lab.command(terragrunt[0]);
        command.args(&terragrunt[1..]).current_dir(lab.path("live"));
        command.args(["--all", "--non-interactive", "--parallelism=3", "--"]).args(words).run()
    };
    all(&["apply", "-auto-approve"]).ok();
    for unit in UNITS {
        lab.drift(unit, json!({ "size": 5 }));
    }
    all(&["plan", "-detailed-exitcode"]).code(0);
    let mut kept: Vec<_> = lab.log().iter().map(|line| line["resource_id"].clone()).collect();
    kept.sort_by_key(Value::to_string);
    kept.dedup();
    assert_eq!(kept, UNITS);
    for unit in UNITS {
        assert_eq!(lab.read(format!("live/{unit}/{LOCK}")), lock);
    }
    lab.policy("");
    all(&["plan", "-detailed-exitcode"]).code(2);
}

#[test]
fn terragrunt_works_through_the_shim_and_keeps_lock_files() {
    let (mut lab, lock) = units(Cli::Terraform);
    lab.trueplan(&["install", "--shim", "../shims"]).ok();
    let shim = lab.root.join("shims/terraform");
    plays_in_parallel(lab.env("TG_TF_PATH", shim), &lock, &["terragrunt", "run"]);
}

#[test]
fn terragrunt_works_under_run_with_the_cli_that_it_picks() {
    let (lab, lock) = units(Cli::Tofu);
    plays_in_parallel(&lab, &lock, &[TRUEPLAN, "run", "--", "terragrunt", "run"]);
}

#[test]
fn terragrunt_works_under_run_with_a_named_cli_and_policy() {
    let (lab, lock) = units(Cli::Terraform);
    let cli = tool("terraform");
    let start =
        [TRUEPLAN, "run", "--policy", "../.trueplan", "--", "terragrunt", "run", "--tf-path"];
    plays_in_parallel(&lab, &lock, &[&start[..], &[cli.to_str().unwrap()]].concat());
}
