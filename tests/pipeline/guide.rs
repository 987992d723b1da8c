//! The jobs of docs/guides/pipeline.md, as written, on three Terragrunt units with their states in S3.

use std::fs;

use crate::jaeger::{Jaeger, Protocol};
use crate::support::*;

const UNITS: [&str; 3] = ["cart", "search", "web"];
const ROOT: &str = r#"remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = {
    bucket         = "states"
    key            = "${path_relative_to_include()}.tfstate"
    region         = "us-east-1"
    use_lockfile   = true
    use_path_style = true
    endpoints      = { s3 = get_env("AWS_ENDPOINT_URL") }

    skip_credentials_validation = true
    skip_requesting_account_id  = true
  }
}"#;

/// The first example in `language` under a heading.
fn example(heading: &str, language: &str) -> String {
    let page = fs::read_to_string(format!("{REPOSITORY}/docs/guides/pipeline.md")).unwrap();
    let section = page.split_once(&format!("## {heading}\n")).unwrap().1;
    section.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0.into()
}

fn unit(lab: &Lab, name: &str, max_size: u32) {
    let text = format!(
        r#"include "root" {{ path = find_in_parent_folders("root.hcl") }}
        terraform {{ source = "../../group" }}
        inputs = {{ name = "{name}", max_size = {max_size} }}"#
    );
    lab.write(format!("live/{name}/terragrunt.hcl"), text);
}

#[test]
fn a_change_goes_from_its_plan_to_the_nightly_report() {
    let mut lab = Lab::new(Cli::Terraform, &[AWS3]);
    let moto = Moto::start(&mut lab);
    assert_eq!(http(moto.port, "PUT /states", &[], b"").unwrap().0, 200);
    moto.call("autoscaling", "Action=CreateLaunchConfiguration&LaunchConfigurationName=web&ImageId=ami-12c6146b&InstanceType=t3.micro");
    let group = r#"variable "name" {}; variable "max_size" {}
        resource "aws_autoscaling_group" "this" { name = var.name; availability_zones = ["us-east-1a"]; launch_configuration = "web"
          min_size = 1; desired_capacity = 2; max_size = var.max_size; wait_for_capacity_timeout = "0" }"#;
    lab.write("group/main.tf", expand(group))
        .write("group/aws.tf", include_str!("../../demo/aws.tf"));
    fs::remove_file(lab.path("providers.tf")).unwrap();
    lab.write(".git", "").write("root.hcl", ROOT).policy(&example("The policy", "hcl"));
    UNITS.iter().for_each(|name| unit(&lab, name, 10));
    lab.unset("TRUEPLAN_LOG").env("TG_TF_PATH", "terraform");

    let jaeger = Jaeger::start(&tool("jaeger-all-in-one"));
    jaeger.env(Protocol::Http).into_iter().for_each(|(name, value)| _ = lab.env(name, value));
    // Each job starts from a fresh checkout, and only `plans` travels.
    let job = |heading: &str| {
        let clean = "find . -name .terraform -prune -exec rm -r {} + -o -name .terragrunt-cache -prune -exec rm -r {} +\n";
        lab.shell(&[clean, &example("Every job", "sh"), &example(heading, "sh")].concat())
    };
    let comment = || {
        lab.shell(&(example("Every job", "sh") + &example("The comment", "sh"))).ok();
        lab.read("report.md")
    };
    job("The plan job").ok();
    job("The apply job").ok();

    moto.call(
        "autoscaling",
        "Action=SetDesiredCapacity&AutoScalingGroupName=web&DesiredCapacity=7",
    );
    unit(&lab, "web", 20);
    job("The plan job").ok().says("1 to change");
    let [trace] = &jaeger.traces_with_rule("aws_autoscaling_capacity")[..] else {
        panic!("not one trace")
    };
    let mut folders = Vec::from_iter(
        trace.named("trueplan terraform plan").iter().map(|it| &it.tags["trueplan.folder"]),
    );
    folders.sort();
    assert_eq!(folders, ["live/cart", "live/search", "live/web"]);
    let posted = comment();
    for line in example("The comment", "markdown").lines().filter(|line| !line.contains('…')) {
        assert!(posted.contains(line), "{line}\n{posted}");
    }
    job("The apply job").ok();
    let groups = moto
        .call("autoscaling", "Action=DescribeAutoScalingGroups&AutoScalingGroupNames.member.1=web");
    assert!(groups.contains("<DesiredCapacity>7<") && groups.contains("<MaxSize>20<"), "{groups}");

    job("The nightly job").ok();
    let fleet = lab.shell(&example("Many repositories", "sh")).ok();
    fleet.says("Hidden on aws_autoscaling_group.this in live/web of repo shop");
    moto.call("autoscaling", "Action=UpdateAutoScalingGroup&AutoScalingGroupName=cart&MaxSize=99");
    job("The nightly job").code(2);
}
