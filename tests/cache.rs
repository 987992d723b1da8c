//! The cache saves calls and starts, and never changes a result.

mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use support::*;

const SECRET: &str = "a-credential-in-the-provider-block";

fn prepared(lab: Lab) -> Lab {
    lab.write("provider.tf", format!("provider \"test\" {{\nregion = \"{SECRET}\"\n}}\n"));
    lab.thing("a", "size = 2").direct().apply();
    lab.drift("a", json!({ "size": 7, "max_size": 1 }));
    lab
}

/// How many calls of each of `rpcs` the provider gets while `work` is done.
fn calls_during<const N: usize>(lab: &Lab, rpcs: [&str; N], work: impl FnOnce()) -> [usize; N] {
    let before = rpcs.map(|rpc| (rpc, lab.cloud.calls(rpc).len()));
    work();
    before.map(|(rpc, count)| lab.cloud.calls(rpc).len() - count)
}

/// Plans, and counts the provider's starts, schema calls and validations of its configuration.
fn plan(lab: &Lab) -> [usize; 3] {
    calls_during(lab, ["launch", "GetProviderSchema", "ValidateProviderConfig"], || {
        lab.proxied().run(&["plan"]).ok().says("- max_size = 1").omits("~ size");
    })
}

#[test]
fn a_warm_run_starts_the_provider_less_and_plans_the_same() {
    for mut lab in Lab::both(&capacity()).map(prepared) {
        let cold = plan(&lab);
        let warm = plan(&lab);
        assert!(warm[0] < cold[0], "{warm:?} against {cold:?}");
        assert!(cold[2] > 0 && warm[2] == 0, "{warm:?} against {cold:?}");
        let cached = lab.proxied().plan().json;

        lab.env("TRUEPLAN_CACHE", "off");
        let off = plan(&lab);
        assert!(off[0] == cold[0] && off[1] > warm[1] && off[2] > 0, "{off:?}");
        assert_eq!(lab.proxied().plan().json["resource_changes"], cached["resource_changes"]);
    }
}

#[test]
fn it_is_private_holds_no_secret_and_survives_damage() {
    let mut lab = prepared(Lab::framework(&capacity()));
    lab.env("TEST_TOKEN", SECRET);
    let cold = plan(&lab);
    let entries = lab.files("../cache");
    assert!(entries.len() > 3);
    for entry in &entries {
        let content = fs::read(entry).unwrap();
        assert!(!String::from_utf8_lossy(&content).contains(SECRET));
        assert_eq!(fs::metadata(entry).unwrap().permissions().mode() & 0o777, 0o600);
        fs::write(entry, &content[..content.len() - 1]).unwrap();
    }
    assert_eq!(plan(&lab), cold);
    assert_ne!(plan(&lab), cold);

    lab.write("../cache/mine", "not trueplan's");
    lab.trueplan(&["cache", "clean"]).ok();
    assert_eq!(lab.files("../cache").len(), 1);
    assert_eq!(plan(&lab), cold);

    lab.env("TRUEPLAN_CACHE_DIR", lab.path("a.tf/unusable"));
    plan(&lab);
    lab.env("TRUEPLAN_CACHE", "perhaps").proxied().run(&["plan"]).failed().says("TRUEPLAN_CACHE");
}

#[test]
fn validation_is_repeated_for_another_configuration_or_environment() {
    let mut lab = prepared(Lab::framework(&capacity()));
    lab.env("TEST_TOKEN", "first");
    plan(&lab);
    lab.env("TEST_TOKEN", "second");
    assert_ne!(plan(&lab)[2], 0);
    lab.edit("provider.tf", SECRET, "another");
    assert_ne!(plan(&lab)[2], 0);
    assert_eq!(plan(&lab)[2], 0);
}

#[test]
fn a_resource_is_validated_from_memory_only_before_the_provider_is_configured() {
    for lab in Lab::both(&capacity()).map(prepared) {
        lab.write("data.tf", "data \"test_thing\" \"a\" {\nname = \"a\"\n}\n");
        let added = |command: &str| {
            calls_during(&lab, ["launch", "ValidateResourceConfig"], || {
                lab.proxied().run(&[command]).ok();
            })
        };
        assert_eq!(added("validate")[1], 1);
        assert_eq!(added("validate"), [0, 0]);
        assert_eq!(added("plan"), [1, 1]);
        lab.thing("a", "size = 3");
        assert_eq!(added("validate"), [1, 1]);
    }
}

#[test]
fn an_invalid_resource_stays_invalid() {
    let lab = Lab::new(Cli::Terraform, &[LOCAL]);
    lab.write("main.tf", "resource \"local_file\" \"f\" {\nfilename = \"f\"\n}\n").init();
    for _ in 0..2 {
        lab.proxied().run(&["validate"]).failed().says("Invalid Attribute Combination");
    }
}

#[test]
fn a_changed_binary_is_verified_again_even_with_its_size_and_time_kept() {
    let lab = prepared(Lab::framework(&capacity()));
    plan(&lab);
    let [binary] = &lab.files(&format!("../mirror/{}", TEST.package(lab.cli).display()))[..] else {
        panic!()
    };
    let (text, time) = (lab.read(binary), fs::metadata(binary).unwrap().modified().unwrap());
    fs::write(binary, format!("{} ", text.trim_end())).unwrap();
    fs::File::open(binary).unwrap().set_modified(time).unwrap();
    let launches = lab.cloud.calls("launch").len();
    lab.proxied().run(&["plan"]).failed().says("checksum");
    assert_eq!(lab.cloud.calls("launch").len(), launches);
}

#[test]
fn parallel_runs_share_an_empty_cache() {
    let lab = prepared(Lab::framework(&capacity()));
    let runs: Vec<_> =
        (0..4).map(|_| lab.proxied().command(&["plan", "-lock=false"]).start()).collect();
    for run in runs {
        run.wait().ok().says("- max_size = 1");
    }
    assert_eq!(plan(&lab)[2], 0);
}
