//! The packs: their own tests, their fit to real schemas, and what a released version keeps.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{SHA256, digest};
use support::*;

/// The digest of each released version's own files. Edit one only to correct a wrong result.
const RELEASED: [(&str, u32, &str); 11] = [
    ("aws", 1, "922ce917e9fa79d94fdc44057b99e104"),
    ("aws", 2, "3466fb8fa9f2ac9b1f0192ee90e05c71"),
    ("azurerm", 1, "75f9e2e3cfd3655ee857e618f79be2b7"),
    ("cockroach", 1, "75c176fa27cc584456b043de3e168996"),
    ("elastic", 1, "370332b054ed866c5106d335ed7faf06"),
    ("google", 1, "711f66cb4b6d5b84058126500e906234"),
    ("google", 2, "ab9789fdd0e5acdbfd2539f9714b4ee7"),
    ("helm", 1, "58e4c7e96b254ffcd867dafe2a47bfab"),
    ("kubernetes", 1, "7e1fc3f7fb7e2c14643920f72f373fbf"),
    ("kubernetes", 2, "f0c961cce53c2b2b039ee5c9b128660d"),
    ("vault", 1, "04ba9b7e01910397e70f96d3971fc755"),
];

fn folder(pack: &str, version: u32) -> PathBuf {
    Path::new(REPOSITORY).join(format!("policies/{pack}/v{version}"))
}

/// Every pack and version in `policies/`.
fn versions() -> Vec<(String, u32)> {
    let packs = fs::read_dir(Path::new(REPOSITORY).join("policies")).unwrap();
    let names = packs.map(|pack| pack.unwrap().file_name().into_string().unwrap());
    let numbered = |pack: String| {
        let numbers = (1..).take_while(|version| folder(&pack, *version).exists());
        numbers.map(|version| (pack.clone(), version)).collect::<Vec<_>>()
    };
    names.flat_map(numbered).collect()
}

/// Each rule that a version has, its own or inherited, and whether it is on by default.
fn labels(pack: &str, version: u32) -> BTreeMap<String, bool> {
    let mut labels = BTreeMap::new();
    for version in 1..=version {
        for (name, is_on) in [("default.hcl", true), ("optional.hcl", false)] {
            let text = fs::read_to_string(folder(pack, version).join(name)).unwrap();
            labels.extend(blocks(&text).into_iter().map(|(label, _)| (label.into(), is_on)));
        }
    }
    labels
}

fn using(pack: &str, version: u32, argument: &str) -> String {
    let labels: Vec<String> = labels(pack, version).into_keys().collect();
    format!("use \"{pack}\" {{\nversion = {version}\n{argument} = {labels:?}\n}}")
}

fn rules(pack: &str, version: u32) -> String {
    let read = |name| fs::read_to_string(folder(pack, version).join(name)).unwrap();
    read("default.hcl") + "# optional\n" + &read("optional.hcl")
}

/// The label and the body of each block.
fn blocks(text: &str) -> Vec<(&str, &str)> {
    let starts = text.split_inclusive("\n}\n").filter_map(|block| block.split_once("\" {\n"));
    starts.map(|(head, body)| (head.rsplit('"').next().unwrap(), body)).collect()
}

#[test]
fn a_released_version_changes_only_on_purpose() {
    for (pack, version, pinned) in RELEASED {
        let found = digest(&SHA256, rules(pack, version).as_bytes());
        let found: String =
            found.as_ref().iter().take(16).map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(
            found, pinned,
            "{pack} {version} is released: all but a correction needs a new version"
        );
    }
}

/// A pack, one of its rules, and the digests that the first release gives a policy that uses the
/// pack without and with that rule in `include`. Saved plans hold them, so they never change.
const POLICY_DIGESTS: [(&str, &str, &str, &str); 6] = [
    (
        "aws",
        "aws_ecs_desired_count",
        "fe782946537f09fe881ac771f90d6755227bd4eed171458f32d98a3119bf0364",
        "056e2f2ba95e104980cbb77ce8d2df6760c7225eff3ef42393e0004d6c639826",
    ),
    (
        "azurerm",
        "azurerm_hidden_link_tags",
        "7b6473b8384a765a05a9d3d6b36aa96c5af6fb36fb5359bd4544d957ce69b643",
        "1949309f6fdfd75d3a2ab3c209d82110983a36c84d29b6a672091cfc8ce1fbfb",
    ),
    (
        "cockroach",
        "cockroach_labels",
        "f189d2228b06b97e9513650b9ce451bf607354d1395255048b097bbcca98c7ca",
        "af0b9e47121a0283b14d1348bb6241a2b7eb49fa5b0ae57e546a9bc52acdcaf6",
    ),
    (
        "elastic",
        "elastic_master_tier",
        "e93e2f2c5a07fc22fbb52938e62ae49568c4419b6c16cdcf276b2e45725c0fba",
        "9a280660da53f7a19b01067549f8404e5990adc9373fafb842a7780993857c47",
    ),
    (
        "google",
        "google_cloud_run_client",
        "13684bb8086dfc3a5ea781d2a7474977b4d4268e64a0086717696633a7b8b1a9",
        "7a69b3832b026ed237c5c056f770dcb7375a6077772ab76eb2a7d6681b6a24d9",
    ),
    (
        "kubernetes",
        "kubernetes_replicas",
        "76221abc5c06392ca7e04ceb49967d727c96041f41ba0942419fb1e747d150a3",
        "74ba1e2fc5c4f2757b84bf9e974f97e6bdceb52b077d2dd374f73e9074a92a1e",
    ),
];

#[test]
fn correcting_a_pack_leaves_the_digest_of_a_policy_that_uses_it() {
    let lab = Lab::new(Cli::Terraform, &[]);
    for (pack, rule, plain, including) in POLICY_DIGESTS {
        let include = format!("include = [\"{rule}\"]\n");
        for (argument, digest) in [("", plain), (&include, including)] {
            lab.policy(&format!("use \"{pack}\" {{\nversion = 1\n{argument}}}\n"));
            lab.trueplan(&["doctor"]).says(&format!("In force: sha256:{digest}\n"));
        }
    }
}

#[test]
fn every_rule_can_be_named_in_except_and_in_include() {
    let lab = Lab::new(Cli::Terraform, &[]);
    for (pack, version) in versions() {
        for (argument, count) in [("except", 0), ("include", labels(&pack, version).len())] {
            lab.policy(&using(&pack, version, argument));
            lab.trueplan(&["doctor"]).says(&format!("rules: {count},"));
        }
    }
}

#[test]
fn the_command_lists_each_pack_and_which_of_its_rules_are_on() {
    let lab = Lab::new(Cli::Terraform, &[]);
    let overview = lab.trueplan(&["packs"]).ok().stdout;
    for (pack, version) in versions() {
        assert!(overview.lines().any(|line| line.starts_with(&pack)), "{overview}");
        let listed = lab.trueplan(&["packs", &pack, "--version", &version.to_string()]).ok().stdout;
        let (on, off) = listed.split_once("Off, unless").unwrap_or((&listed, ""));
        let found = |text: &str, is_on| {
            let heads = text.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(" ("));
            heads.map(|(label, _)| (label.to_owned(), is_on)).collect::<Vec<_>>()
        };
        let mut found = [found(on, true), found(off, false)].concat();
        found.sort();
        assert_eq!(found, Vec::from_iter(labels(&pack, version)));
    }
    lab.trueplan(&["packs", "aws"]).ok().says("version = 3");
    lab.trueplan(&["packs", "awz"]).says("did you mean `aws`?");
    lab.trueplan(&["packs", "aws", "--version", "9"]).says("has no version 9: its newest is 3");
}

#[test]
fn every_rule_has_a_reason_a_row_in_the_docs_a_test_and_a_twin() {
    let page = fs::read_to_string(Path::new(REPOSITORY).join("docs/packs.md")).unwrap();
    let mut count = 0;
    for (pack, version) in versions() {
        let pack = pack.as_str();
        let tests = fs::read_to_string(folder(pack, version).join("rules.test.hcl")).unwrap();
        for (label, body) in blocks(&rules(pack, version)) {
            let about = blocks(&tests)
                .into_iter()
                .filter(|(name, _)| name.starts_with(&format!("{label}:")));
            let expects: Vec<&str> = about.map(|(_, body)| body).collect();
            assert!(
                expects.iter().any(|body| body.contains(&format!("\"{label}\"]"))),
                "{label} never acts"
            );
            assert!(expects.iter().any(|body| body.contains(" = []\n")), "{label} has no twin");
            assert!(body.contains("  reason ") && label.starts_with(pack), "{label}");
            assert!(page.contains(&format!("| `{label}` |")), "{label} is not in the docs");
            count += 1;
        }
    }
    assert!(count >= 30, "there are only {count} rules");
}

/// A version must pass the tests of earlier ones too, but for those of the rules that it replaces.
#[test]
fn the_built_in_rules_pass_their_tests() {
    let lab = Lab::new(Cli::Terraform, &[]);
    for (pack, version) in versions() {
        lab.policy(&using(&pack, version, "include"));
        let mut newer = String::new();
        for tested in (1..=version).rev() {
            let tests = folder(&pack, tested);
            let outcome = lab.trueplan(&["test", "--policy", ".trueplan", tests.to_str().unwrap()]);
            let outcome = outcome.says(" passed, ");
            for failed in outcome.stdout.lines().filter_map(|line| line.strip_prefix("FAIL  ")) {
                let is_replaced = |(label, _): &(&str, _)| failed.starts_with(&format!("{label}:"));
                assert!(blocks(&newer).iter().any(is_replaced), "{outcome}");
            }
            newer += &rules(&pack, tested);
        }
    }
}

/// Rules that can fail an apply which plain Terraform completes, hand on a stale value, or destroy data.
const UNSAFE_BY_DEFAULT: [(&str, u32, &str); 6] = [
    ("aws", 1, "aws_launch_template_tags"),
    ("aws", 2, "aws_launch_template_tags"),
    ("aws", 3, "aws_dynamodb_recovery_removed"),
    ("helm", 1, "helm_release_chart"),
    ("helm", 1, "helm_release_identity"),
    ("kubernetes", 2, "kubernetes_removed_resources"),
];

/// Runs the test in which the rule acts, and the same object with no rule expected to.
#[test]
fn a_rule_that_can_do_harm_acts_only_where_it_is_included() {
    let lab = Lab::new(Cli::Terraform, &[]);
    for (pack, version, label) in UNSAFE_BY_DEFAULT {
        let read = |version| fs::read_to_string(folder(pack, version).join("rules.test.hcl"));
        let tests: String = (1..=version).map(|version| read(version).unwrap()).collect();
        let name = format!("{label}: acts");
        let (_, acts) = blocks(&tests).into_iter().find(|(found, _)| *found == name).unwrap();
        let (object, _) = acts.split_once("  expect {").unwrap();
        let rests = format!("{object}expect {{\nrules = []\n}}\n}}\n");
        for (include, body) in [(vec![], rests.as_str()), (vec![label], acts)] {
            let policy =
                format!("use \"{pack}\" {{\nversion = {version}\ninclude = {include:?}\n}}");
            lab.policy(&policy).write(".trueplan/p.test.hcl", format!("test {name:?} {{\n{body}"));
            lab.trueplan(&["test"]).ok();
        }
    }
}

/// Checks a pack as a policy of the user's own, in which a missing type or path is reported, and
/// then through `use`, where it is not.
fn assert_fits(pack: &str, version: u32, provider: Provider, lacking: &[&str]) {
    let lab = Lab::new(Cli::Terraform, &[provider]);
    let outcome = lab.init().trueplan(&["check", folder(pack, version).to_str().unwrap()]);
    let outcome = outcome.says(&format!("checked against {} {}", provider.name, provider.version));
    let is_finding = |line: &&str| line.starts_with("error:") || line.starts_with("warning:");
    let mut missing: Vec<&str> = outcome
        .stderr
        .lines()
        .filter(is_finding)
        .map(|line| line.rsplit('`').nth(1).unwrap_or(line))
        .collect();
    missing.dedup();
    assert_eq!(missing, lacking, "{outcome}");

    lab.policy(&using(pack, version, "include"));
    lab.trueplan(&["check", "--strict"]).ok();
}

#[test]
fn packs_fit_the_schemas_of_the_real_providers() {
    assert_fits("aws", 1, AWS3, &["desired_capacity_type", "configuration_values"]);
    assert_fits("aws", 2, AWS3, &["desired_capacity_type", "track_latest"]);
    assert_fits("aws", 3, AWS3, &["desired_capacity_type"]);
    assert_fits("azurerm", 1, AZURERM, &[]);
    assert_fits("google", 1, GOOGLE, &["update_strategy"]);
    assert_fits("google", 2, GOOGLE, &[]);
    assert_fits("google", 3, GOOGLE, &[]);
    assert_fits("kubernetes", 1, KUBERNETES, &[]);
    assert_fits("kubernetes", 2, KUBERNETES, &[]);
    assert_fits("kubernetes", 3, KUBERNETES, &[]);
    assert_fits("vault", 1, VAULT, &[]);
}

#[test]
fn each_helm_provider_lacks_only_the_other_ones_shape_of_metadata() {
    for (provider, other) in [(HELM, "metadata[0]"), (HELM2, "metadata")] {
        let paths = ["name", "namespace", "chart", "version"].map(|name| format!("{other}.{name}"));
        assert_fits("helm", 1, provider, &paths.each_ref().map(String::as_str));
    }
}

#[test]
fn the_other_packs_fit_the_test_provider() {
    assert_fits("cockroach", 1, COCKROACH, &[]);
    assert_fits("elastic", 1, ELASTIC_TIERS, &["elasticsearch[0]"]);
}

const GROUP: &str = r#"
variable "endpoint" {}
variable "capacity" { default = 2 }
provider "aws" {
  skip_credentials_validation = true
  skip_get_ec2_platforms      = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    autoscaling = var.endpoint
    ec2         = var.endpoint
    iam         = var.endpoint
    sts         = var.endpoint
  }
}
resource "aws_autoscaling_group" "web" {
  name                      = "hunter2"
  availability_zones        = ["us-east-1a"]
  min_size                  = 1
  max_size                  = 9
  desired_capacity          = var.capacity
  wait_for_capacity_timeout = "0"
  launch_configuration      = "web"
  tag {
    key                 = "Name"
    value               = "hunter3"
    propagate_at_launch = true
  }
}"#;

#[test]
fn the_aws_pack_quiets_a_real_providers_plan_and_that_can_be_recorded() {
    let mut lab = Lab::new(Cli::Terraform, &[AWS3]);
    let moto = Moto::start(&mut lab);
    let call =
        |query: &str| moto.call("autoscaling", &format!("Version=2011-01-01&Action={query}"));
    call(
        "CreateLaunchConfiguration&LaunchConfigurationName=web&ImageId=ami-12c6146b&InstanceType=t3.micro",
    );
    lab.policy("use \"aws\" { version = 1 }").write("main.tf", GROUP).proxied().apply();
    call("SetDesiredCapacity&AutoScalingGroupName=hunter2&DesiredCapacity=5");

    let capacity = ["update aws_autoscaling_group.web: desired_capacity"];
    lab.direct().plan().assert(&capacity);
    lab.proxied().plan().assert_empty();
    lab.trueplan(&["test", "--record", "--", "terraform", "plan"]).ok().omits("will fail");
    let recorded = lab.read(".trueplan/recorded.test.hcl");
    assert!(
        recorded.contains("aws_autoscaling_capacity") && !recorded.contains("hunter"),
        "{recorded}"
    );
    lab.trueplan(&["test"]).ok();
    lab.var("capacity", 3).proxied().plan().assert(&capacity);
}
