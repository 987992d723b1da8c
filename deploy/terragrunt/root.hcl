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
