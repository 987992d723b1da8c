//! `trueplan install`, `uninstall`, `doctor` and `completions`.

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use support::*;

const LOCK: &str = ".terraform.lock.hcl";
const CONFIG: &str = "../cli.tfrc";

/// An initialised folder whose policy denies its one resource, which shows that it is proxied.
fn guarded(cli: Cli) -> Lab {
    let lab = Lab::new(cli, &[TEST]);
    lab.thing("a", "")
        .policy(&rule("deny all", "when = true; message = \"Seen by trueplan.\""))
        .init();
    lab
}

#[track_caller]
fn assert_proxied(outcome: Outcome) {
    outcome.failed().says("Seen by trueplan.").omits("problems with the");
}

#[test]
fn any_file_that_the_cli_reads_is_proxied_and_then_restored_to_the_byte() {
    for cli in Cli::BOTH {
        let lab = guarded(cli);
        let mirror = lab.root.join("mirror");
        let method = format!("filesystem_mirror {{ path = {mirror:?} }}");
        let files = [
            format!("# café\r\nprovider_installation {{ # ours\r\n\t{method}\r\n}}\r\n"),
            format!("/* provider_installation {{}} */ \"provider_installation\" {{{method},}},"),
            format!("provider_installation {{\n  dev_overrides {{ \"me/mine\" = \"/\" }}\n  {method}\n}}"),
            "credentials \"a.test\" { token = <<END\nprovider_installation {\nEND\n} # no line break".into(),
            json!({ "provider_installation": { "filesystem_mirror": [{ "path": mirror }] } }).to_string(),
            json!({ "credentials": { "a.test": { "token": "t" } } }).to_string(),
            "{}".into(),
            String::new(),
        ];
        for original in files {
            lab.write(CONFIG, &original).trueplan(&["install"]).ok().says("deletes their pins");
            let installed = lab.read(CONFIG);
            assert_proxied(lab.direct().run(&["plan"]));
            assert_proxied(lab.proxied().run(&["plan"]));
            lab.trueplan(&["install"]).ok().says("already proxies");
            assert_eq!(lab.read(CONFIG), installed);
            lab.trueplan(&["uninstall"]).ok();
            assert_eq!(lab.read(CONFIG), original);
        }
        assert_eq!(lab.files("../home/.local"), [] as [PathBuf; 0]);
    }
}

#[test]
fn with_no_file_the_implied_mirrors_keep_working_and_uninstall_leaves_none() {
    for (cli, file) in [(Cli::Terraform, "../home/.terraformrc"), (Cli::Tofu, "../home/.tofurc")] {
        let mut lab = Lab::new(cli, &[NULL]);
        let package = lab.root.join("home/.terraform.d/plugins").join(NULL.package(cli));
        fs::create_dir_all(package.parent().unwrap()).unwrap();
        symlink(tools().join("mirror").join(NULL.package(cli)), package).unwrap();
        // Were the mirror lost, `init` would turn to the registry. This keeps it on the machine.
        lab.unset("TF_CLI_CONFIG_FILE");

        lab.trueplan(&["install", "--cli", cli.name(), "--provider", "hashicorp/aws"]).ok();
        assert!(lab.read(file).contains(&format!("{}/hashicorp/aws", cli.registry())));
        lab.init().trueplan(&["uninstall"]).ok();
        assert!(!lab.path(file).exists());
    }
}

#[test]
fn the_file_that_holds_the_block_is_edited_through_its_link_and_keeps_its_mode() {
    let mut lab = guarded(Cli::Terraform);
    let link = lab.root.join("home/.terraform.d/mirror.tfrc");
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(lab.path(CONFIG), &link).unwrap();
    fs::set_permissions(&link, PermissionsExt::from_mode(0o640)).unwrap();
    lab.unset("TF_CLI_CONFIG_FILE").trueplan(&["install"]).ok();
    assert_proxied(lab.direct().run(&["plan"]));
    assert!(link.is_symlink() && !lab.path("../home/.terraformrc").exists());
    assert_eq!(link.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_dry_run_changes_nothing_and_shows_no_credentials() {
    let lab = Lab::new(Cli::Terraform, &[]);
    let original =
        "credentials \"a.test\" { token = \"hunter2\" } provider_installation { direct {} }";
    let shown =
        lab.write(CONFIG, original).trueplan(&["install", "--provider", "aws", "--dry-run"]);
    assert!(
        shown.ok().omits("hunter2").stdout.contains("\"registry.terraform.io/hashicorp/aws\" =")
    );
    lab.trueplan(&["install", "--shim", "../home/bin", "--dry-run"]).ok().says("Would link");
    assert_eq!(lab.read(CONFIG), original);
    assert_eq!(lab.files("../home"), [] as [PathBuf; 0]);

    lab.trueplan(&["install", "--provider", "aws"]).ok();
    let installed = lab.read(CONFIG);
    lab.trueplan(&["uninstall", "--dry-run"]).ok().says("Would remove");
    assert_eq!(lab.read(CONFIG), installed);
}

#[test]
fn providers_add_up_and_go_one_by_one() {
    let lab = Lab::new(Cli::Terraform, &[]);
    let original = lab.read(CONFIG);
    lab.trueplan(&["install", "--provider", "hashicorp/aws"]).ok();
    let one = lab.read(CONFIG);
    lab.trueplan(&["install", "--provider", "a.test/b/c"])
        .ok()
        .says("a.test/b/c")
        .says("hashicorp/aws");
    lab.trueplan(&["uninstall", "--provider", "a.test/b/c"]).ok();
    assert_eq!(lab.read(CONFIG), one);
    lab.trueplan(&["uninstall"]).ok();
    lab.trueplan(&["uninstall"]).ok().says("nothing to uninstall");
    assert_eq!(lab.read(CONFIG), original);
}

#[test]
fn edits_made_since_survive_an_uninstall() {
    let lab = Lab::new(Cli::Terraform, &[]);
    let install = || lab.trueplan(&["install", "--provider", "aws"]).ok();
    lab.write(CONFIG, "# no line break");
    install();
    lab.write(CONFIG, lab.read(CONFIG) + "disable_checkpoint = true\n")
        .trueplan(&["uninstall"])
        .ok();
    assert_eq!(lab.read(CONFIG), "# no line break\ndisable_checkpoint = true\n");

    lab.write(CONFIG, "provider_installation {\n  direct {}\n}\n");
    install();
    lab.edit(CONFIG, "dev_overrides {\n", "dev_overrides {\n    \"me/mine\" = \"/mine\"\n");
    lab.trueplan(&["uninstall"]).ok();
    let kept = "provider_installation {\n  dev_overrides {\n    \"me/mine\" = \"/mine\"\n  }\n  direct {}\n}\n";
    assert_eq!(lab.read(CONFIG), kept);
}

#[test]
fn what_cannot_be_installed_is_explained_and_changes_nothing() {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    lab.trueplan(&["install"]).code(1).says("--provider hashicorp/aws");
    lab.trueplan(&["install", "--provider", "../aws"]).code(1).says("not a provider address");
    for (text, words) in [("\u{feff}# x\n", "byte-order mark"), ("\na {\n", "cli.tfrc:3")] {
        lab.write(CONFIG, text).trueplan(&["install", "--provider", "aws"]).code(1).says(words);
        assert_eq!(lab.read(CONFIG), text);
    }
    lab.write("bin/terraform", "the real one").trueplan(&["install", "--shim", "bin"]).code(1);
    lab.trueplan(&["uninstall", "--shim", "bin"]).ok();
    assert_eq!(lab.files("bin"), [lab.path("bin/terraform")]);

    let xdg = lab.root.join("xdg");
    lab.unset("TF_CLI_CONFIG_FILE").env("XDG_CONFIG_HOME", xdg).write("../xdg/opentofu/tofurc", "");
    lab.trueplan(&["install", "--provider", "aws"])
        .code(1)
        .says("would stop OpenTofu from reading");
}

#[test]
fn a_pin_lost_to_a_plain_init_is_diagnosed_and_cured() {
    let lab = guarded(Cli::Terraform);
    let lock = lab.read(LOCK);
    lab.trueplan(&["install"]).ok();
    lab.proxied().run(&["init"]).ok();
    assert_eq!(lab.read(LOCK), lock);

    lab.init();
    assert_ne!(lab.read(LOCK), lock);
    lab.direct().run(&["plan"]).failed().says("`trueplan run -- terraform init`");
    lab.trueplan(&["doctor"]).code(1).says("is missing from the lock file");
    lab.proxied().run(&["init"]).ok();
    assert_proxied(lab.direct().run(&["plan"]));
}

#[test]
fn shims_proxy_both_clis_and_keep_the_lock_file() {
    for cli in Cli::BOTH {
        let mut lab = guarded(cli);
        let (config, lock) = (lab.read(CONFIG), lab.read(LOCK));
        lab.trueplan(&["install", "--shim", "../shims"]).ok().says("at the front of PATH");
        let path = format!("{}/shims:{}/bin:/usr/bin:/bin", lab.root.display(), tools().display());
        lab.env("PATH", path);
        let typed = |words: &[&str]| lab.command(cli.name()).args(words).run();

        typed(&["init"]).ok();
        assert_eq!((lab.read(CONFIG), lab.read(LOCK)), (config, lock));
        assert_proxied(typed(&["plan", "-no-color"]));
        assert_proxied(lab.proxied().run(&["plan"]));
        lab.trueplan(&["doctor"]).ok().says("trueplan/test: proxied through the shim");
        lab.policy("broken {");
        assert!(typed(&["version", "-json"]).ok().json()["terraform_version"].is_string());

        lab.trueplan(&["uninstall", "--shim", "../shims"]).ok();
        typed(&["plan"]).ok();
    }
}

#[test]
fn doctor_shows_what_is_proxied_and_every_problem_at_once() {
    let lab = guarded(Cli::Terraform);
    let package = lab.root.join("mirror").join(TEST.package(lab.cli));
    (lab.trueplan(&["doctor"]).ok().says("No problems found").says(".trueplan/policy.hcl"))
        .says(&format!("{}/terraform-provider-test_v6.0.0 matches its checksum", package.display()))
        .says("trueplan/test: proxied only under `trueplan run`");
    lab.trueplan(&["install"]).ok();
    lab.trueplan(&["doctor"]).ok().says(&format!("trueplan/test: proxied by {TRUEPLAN}"));

    fs::remove_dir_all(lab.root.join("home/.local")).unwrap();
    fs::create_dir(lab.root.join("rewrites.jsonl")).unwrap();
    lab.write(package.join("extra"), "").policy("\nbroken {");
    (lab.trueplan(&["doctor"]).code(1).says("leads nowhere").says("policy.hcl:2"))
        .says("does not match any checksum")
        .says("cannot write the log");
}

#[test]
fn completions_load_in_bash_and_survive_a_closed_pipe() {
    let lab = Lab::new(Cli::Terraform, &[]);
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=(trueplan doc); COMP_CWORD=1
                    _trueplan trueplan doc trueplan; echo "${COMPREPLY[@]}""#;
    assert_eq!(lab.command("bash").args(["-c", script, TRUEPLAN]).run().ok().stdout, "doctor\n");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = lab.command(TRUEPLAN).args(["completions", "zsh"]).stdout(writer).status();
    assert!(status.unwrap().success());
}

#[test]
fn no_color_wins_even_where_colour_is_forced() {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    assert!(lab.env("CLICOLOR_FORCE", "1").trueplan(&["--help"]).ok().stdout.contains('\x1b'));
    assert!(!lab.env("NO_COLOR", "1").trueplan(&["--help"]).ok().stdout.contains('\x1b'));
}
