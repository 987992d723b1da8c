# Sends every unit that includes this file through trueplan. Set up the runner with:
#
#   trueplan install --shim /opt/trueplan/bin
#   export TG_TF_PATH=/opt/trueplan/bin/terraform
#
# Do not use an override in terraformrc with Terragrunt: under it, the automatic `init` deletes
# entries from the units' lock files.

# `run --all` in Terragrunt 1.0.6 ignores this setting and obeys only the variable. Reading that
# with no default stops a run that would otherwise go unproxied.
terraform_binary = get_env("TG_TF_PATH")

terraform {
  # By default the log would be inside .terragrunt-cache, and would go when that is cleared.
  extra_arguments "trueplan_log" {
    commands = ["plan", "apply", "destroy", "refresh", "import"]
    env_vars = {
      TRUEPLAN_LOG = get_env("TRUEPLAN_LOG", "${get_terragrunt_dir()}/.terraform/trueplan/rewrites.jsonl")
    }
  }
}
