//! trueplan's own commands in a Terragrunt unit.

use crate::support::*;

#[test]
fn each_works_as_typed_and_leaves_the_cache_alone() {
    let mut lab = Lab::new(Cli::Tofu, &[TEST5]);
    let unit = r#"terraform { source = "../module" }
        inputs = { size = 2 }
        remote_state {
          backend  = "local"
          generate = { path = "backend.tf", if_exists = "overwrite" }
          config   = { path = "${get_terragrunt_dir()}/../unit.tfstate" }
        }"#;
    let module = expand(
        r#"variable "size" {}; resource "test_thing" "a" { name = "a"; size = var.size; tags = {a = 1} }"#,
    );
    lab.unset("TRUEPLAN_LOG").write(".git", "").write("unit/terragrunt.hcl", unit);
    lab.write("module/main.tf", lab.read("providers.tf") + &module);
    let inside = |command: &str| lab.shell(&format!("cd unit; {command}")).ok();
    inside("terragrunt apply -auto-approve");
    lab.drift("a", json!({ "tags": { "a": "1", "karpenter.sh/discovery": "b" } }));

    let printed =
        inside("rm -r .terragrunt-cache; trueplan suggest --write -- terragrunt plan").stdout;
    assert_eq!(printed, lab.read("unit/.trueplan/suggested.hcl"));
    inside("trueplan run -- terragrunt plan -detailed-exitcode");
    inside("trueplan log").says("folder unit").says("karpenter.sh/discovery");

    lab.drift("a", json!({ "size": 7 })).write("unit/capacity.hcl", capacity());
    inside("terragrunt apply -refresh-only -auto-approve");
    inside("trueplan explain --policy capacity.hcl test_thing.a -- terragrunt plan")
        .says("size: 7 -> 2")
        .says("may be an edit");
    inside("trueplan adopt --policy capacity.hcl -- terragrunt")
        .says("recorded the configuration of 1 object");
    inside("trueplan run --policy capacity.hcl -- terragrunt plan")
        .says("size kept: 7 instead of 2");
    inside("trueplan doctor")
        .says("matches its checksum")
        .says("unit/.terraform/trueplan/rewrites.jsonl");
    inside("trueplan check").says("checked against test 5.0.0");
    lab.shell("cd unit; trueplan suggest -- terragrunt apply").code(1).says("runs only a plan");

    let mut cached = lab.files("unit/.terragrunt-cache");
    cached.retain(|path| {
        path.iter().any(|name| name == "trueplan" || name == ".trueplan")
            && !path.iter().any(|name| name == "providers")
    });
    assert_eq!(cached, [] as [std::path::PathBuf; 0]);
}
