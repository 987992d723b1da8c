//! What a release has stored opens in every later one. `tests/record.rs` has the first record.
//!
//! A CLI applies only plans of its own version, so a new pin in `scripts/setup` needs new fixtures.
//! `TRUEPLAN_RELEASE=BINARY cargo test --test trust releases` makes them with trueplan 0.1.0.

use std::fs;
use std::path::{Path, PathBuf};

use crate::empty_plans::WAITING;
use crate::support::*;

const REFUSAL: &str = "Keep the notes internal.";

fn fixture(lab: &Lab, ending: &str) -> PathBuf {
    Path::new(REPOSITORY).join(format!("tests/fixtures/plan-v1.{}.{ending}", lab.cli.name()))
}

fn lab(cli: Cli) -> Lab {
    let mut lab = Lab::new(cli, &[TEST]);
    // A plan holds the package's checksum, so this script must be the same in every lab.
    let script =
        lab.root.join("mirror").join(TEST.package(cli)).join("terraform-provider-test_v6.0.0");
    lab.write_executable(script, "#!/bin/sh\nexec \"$PROVIDER\" test6 \"$CLOUD\"\n");
    let cloud = lab.root.join("cloud");
    lab.env("PROVIDER", test_provider()).env("CLOUD", cloud);
    let guard =
        r#"when = action == "delete" ? prior.size > 5 : try(planned.note == "public", false)"#;
    let rules = [
        ("own service", "attributes = [size]; elements = [tags]"),
        ("fill address", "attributes = [endpoint]; only_changed = [note]"),
        ("deny guard", &format!("{guard}; message = \"{REFUSAL}\"")),
    ];
    lab.policy(&rules.map(|(head, body)| rule_on("test_fossil", head, body)).concat());
    lab
}

/// A plan that keeps a size and a tag, fills an endpoint, lets an edit and a delete through, and
/// leaves a `deny` to the apply.
fn save_with(release: &Path, lab: &Lab) {
    let run = |words: &[&str]| {
        lab.command(release).args(["run", "--", lab.cli.name()]).args(words).run().ok();
    };
    lab.resource("test_fossil", "kept", r#"size = 2; tags = { ours = 1 }; note = "old""#);
    lab.resource("test_fossil", "edited", "size = 2").resource("test_fossil", "gone", "size = 1");
    lab.init();
    run(&["apply", "-auto-approve"]);
    own(lab);
    lab.edit("kept.tf", "old", "new").edit("edited.tf", "2", "3");
    lab.resource("test_fossil", "new", "");
    lab.resource("test_fossil", "late", "note = test_fossil.new.endpoint");
    fs::remove_file(lab.path("gone.tf")).unwrap();
    run(&["plan", "-out=saved.plan"]);
    fs::copy(lab.path("saved.plan"), fixture(lab, "plan")).unwrap();
    fs::copy(lab.path("terraform.tfstate"), fixture(lab, "tfstate")).unwrap();
}

/// What the owner did before the plan was made.
fn own(lab: &Lab) {
    lab.drift("kept", json!({ "size": 7, "tags": { "ours": "1", "theirs": "1" } }));
    lab.drift("edited", json!({ "size": 7 }));
}

fn restored(cli: Cli) -> Lab {
    let lab = lab(cli);
    fs::copy(fixture(&lab, "plan"), lab.path("saved.plan")).unwrap();
    fs::copy(fixture(&lab, "tfstate"), lab.path("terraform.tfstate")).unwrap();
    for name in ["kept", "edited", "gone"] {
        lab.cloud.put(name, &lab.state(&format!("test_fossil.{name}")));
    }
    own(&lab);
    lab
}

#[test]
fn a_plan_that_the_first_release_saved_still_applies() {
    for cli in Cli::BOTH {
        if let Some(release) = std::env::var_os("TRUEPLAN_RELEASE") {
            save_with(release.as_ref(), &lab(cli));
        }
        let lab = restored(cli);
        lab.proxied().apply_saved().omits("is not known");
        let kept = json!({
            "id": "kept", "name": "kept", "size": 7, "tags": { "ours": "1", "theirs": "1" },
            "note": "new", "endpoint": "fossil.internal",
        });
        assert_eq!(lab.state("test_fossil.kept"), kept);
        assert_eq!(lab.cloud.get("edited")["size"], 3);
        assert!(lab.cloud.has("late") && !lab.cloud.has("gone"));

        let lab = restored(cli);
        lab.cloud.switches(json!({ "only": "new", "during_apply": { "endpoint": "public" } }));
        lab.proxied().run(&["apply", "saved.plan"]).failed().says(REFUSAL);
        assert!(!lab.cloud.has("late"));
    }
}

/// Release 0.2.0 left the record of an empty change to be stored after the apply.
/// `TRUEPLAN_RELEASE_2=BINARY` makes these plans again, with that release.
#[test]
fn a_plan_with_an_empty_change_that_the_second_release_saved_still_applies() {
    for cli in Cli::BOTH {
        let file = |ending| {
            Path::new(REPOSITORY).join(format!("tests/fixtures/empty-v2.{}.{ending}", cli.name()))
        };
        let files = [("saved.plan", file("plan")), ("terraform.tfstate", file("tfstate"))];
        if let Some(release) = std::env::var_os("TRUEPLAN_RELEASE_2") {
            let lab = lab(cli);
            let run = |words: &[&str]| {
                lab.command(&release).args(["run", "--", cli.name()]).args(words).run().ok();
            };
            lab.resource("test_fossil", "a", "size = 2").init();
            run(&["apply", "-auto-approve"]);
            lab.drift("a", json!({ "size": 7 })).resource("test_fossil", "a", "size = 7");
            run(&["plan", "-detailed-exitcode", "-out=saved.plan"]);
            files.iter().for_each(|(name, file)| _ = fs::copy(lab.path(name), file).unwrap());
        }
        let lab = lab(cli);
        files.iter().for_each(|(name, file)| _ = fs::copy(file, lab.path(name)).unwrap());
        lab.cloud.put("a", &lab.state("test_fossil.a"));
        lab.drift("a", json!({ "size": 7 })).resource("test_fossil", "a", "size = 7");
        lab.proxied().apply_saved().says("0 changed").says("noted the").omits("is not known");
        lab.drift("a", json!({ "size": 9 })).proxied().plan().assert_empty();
        lab.resource("test_fossil", "a", "size = 2").proxied().apply();
        assert_eq!(lab.cloud.get("a")["size"], 2);
    }
}

/// The file says that 7 was applied to the object whose stored record says 2.
#[test]
fn a_waiting_record_of_version_1_still_opens() {
    let lab = lab(Cli::Terraform);
    lab.write("terraform.tfstate", include_str!("../fixtures/waiting-v1.tfstate"));
    lab.cloud.put("a", &lab.state("test_fossil.a"));
    lab.drift("a", json!({ "size": 7 })).resource("test_fossil", "a", "size = 2");
    lab.proxied().plan().assert_empty();
    lab.write(
        format!("{WAITING}/37a8eec1ce19687d/38a5653b54ef7e41"),
        include_str!("../fixtures/waiting-v1.json"),
    );
    lab.proxied().plan().assert_known(&["update test_fossil.a: size"]);
}

/// These plans need no provider. `TRUEPLAN_RELEASE_2=BINARY` makes them again.
#[test]
fn a_stamp_of_version_2_still_opens() {
    for (cli, kind) in
        [(Cli::Terraform, "terraform"), (Cli::Tofu, "tofu"), (Cli::Tofu, "encrypted")]
    {
        let mut lab = Lab::new(cli, &[]);
        if kind == "encrypted" {
            lab.encrypt_plans();
        }
        let fixture = Path::new(REPOSITORY).join(format!("tests/fixtures/plan-v2.{kind}.plan"));
        lab.write("main.tf", "resource \"terraform_data\" \"a\" {}").policy(&capacity());
        lab.env("TF_WORKSPACE", "staging");
        if let Some(release) = std::env::var_os("TRUEPLAN_RELEASE_2") {
            let mut plan = lab.command(release);
            plan.args(["run", "--", cli.name(), "plan", "-out"]).arg(&fixture).run().ok();
        }
        fs::copy(fixture, lab.path("saved.plan")).unwrap();
        let apply = |lab: &Lab| lab.proxied().run(&["apply", "saved.plan"]);
        apply(lab.unset("TF_WORKSPACE")).code(1).says("made in the workspace \"staging\"");
        apply(lab.env("TF_WORKSPACE", "staging").policy("")).code(1).says("another policy");
        apply(lab.policy(&capacity())).ok().says("1 added").omits("is not known");
    }
}

#[test]
fn a_record_of_version_2_still_opens() {
    let service = "match_by = [rule[*].name]; attributes = [size, rule[*].port]; elements = [rule]";
    let tags = rule_on("test_machine", "own tags", "attributes = [tags, tags_all]");
    let lab = Lab::framework(&(rule("own service", service) + &tags));
    let rules = "rule { name = 1; port = 1 }; rule { name = 2; port = 2 }";
    lab.thing("a", &format!("size = 2; {rules}")).thing("failed", "size = 2");
    lab.provider("default_tags = { stage = 1 }").resource(
        "test_machine",
        "m",
        "tags = { app = 1 }",
    );
    // An owner has changed `a` and `m` since. An apply of `size = 4` to `failed` landed, but failed.
    lab.write("terraform.tfstate", include_str!("../fixtures/record-v2.tfstate"));
    for (kind, name) in [("thing", "a"), ("thing", "failed"), ("machine", "m")] {
        lab.cloud.put(name, &lab.state(&format!("test_{kind}.{name}")));
    }
    lab.proxied().plan().assert_known(&["update test_thing.failed: size"]).output.omits("adopt");

    lab.thing("a", "size = 3; rule { name = 2; port = 2 }")
        .provider("default_tags = { stage = 2 }");
    lab.proxied().apply();
    let live = lab.cloud.get("a");
    assert_eq!([&live["size"], &live["rule"][0]["port"], &live["rule"][1]["port"]], [3, 20, 3]);
    assert_eq!(lab.cloud.get("m")["tags_all"], json!({ "app": "1", "stage": "2", "theirs": "1" }));
}

/// `TRUEPLAN_RELEASE_3=BINARY` makes this state again.
#[test]
fn a_record_of_version_3_still_opens() {
    let own = "decode = { json = [description] }; attributes = [size, description.run[*].image]";
    let lab = Lab::framework(&rule("own service", own));
    let fixture = Path::new(REPOSITORY).join("tests/fixtures/record-v3.tfstate");
    let configure = |run: &str| {
        lab.thing("a", &format!("size = 2; description = jsonencode({{ run = {run} }})"))
    };
    configure("{ web = {} }");
    if let Some(release) = std::env::var_os("TRUEPLAN_RELEASE_3") {
        lab.init()
            .command(release)
            .args(["run", "--", "terraform", "apply", "-auto-approve"])
            .run()
            .ok();
        fs::copy(lab.path("terraform.tfstate"), &fixture).unwrap();
    }
    fs::copy(fixture, lab.path("terraform.tfstate")).unwrap();
    lab.cloud.put("a", &lab.state("test_thing.a"));
    lab.drift("a", json!({ "size": 7, "description": r#"{"run": {"web": {"image": "new"}}}"# }));
    lab.proxied().plan().assert_empty().output.omits("inferred");
    configure("{}").proxied().apply();
    assert_eq!(
        [&lab.cloud.get("a")["size"], &lab.cloud.get("a")["description"]],
        [&json!(7), &json!(r#"{"run":{}}"#)]
    );
}
