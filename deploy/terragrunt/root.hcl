# Sends every unit that includes this file through trueplan. First make the shims:
#
#   trueplan install --shim /opt/trueplan/bin
#
# Do not use an override in terraformrc with Terragrunt: under it, the automatic `init` deletes
# entries from the units' lock files.
terraform_binary = "${get_env("TRUEPLAN_SHIMS", "/opt/trueplan/bin")}/terraform"

terraform {
  # By default the log would be inside .terragrunt-cache, and would go when that is cleared.
  extra_arguments "trueplan_log" {
    commands = ["plan", "apply", "destroy", "refresh", "import"]
    env_vars = {
      TRUEPLAN_LOG = get_env("TRUEPLAN_LOG", "${get_terragrunt_dir()}/.terraform/trueplan/rewrites.jsonl")
    }
  }
}
