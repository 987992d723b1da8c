# backup_config is left out: the provider sends it whenever the plan knows it, and the service
# takes a retention only once.
#
# An update waits for a running operation to end, and returns the status and the version that it
# leaves. So only a cluster at rest keeps them.
fill "cockroach_labels" {
  resource     = "cockroach_cluster"
  only_changed = [labels]
  attributes = [
    full_version,
    operation_status,
    state,
    upgrade_status,
    regions[*].primary,
    regions[*].machine_type,
    regions[*].num_virtual_cpus,
    serverless.with_empty_ip_allowlist,
  ]
  when = (
    try(coalesce(prior.state), "CREATED") == "CREATED" &&
    endswith(try(coalesce(prior.operation_status), "UNSPECIFIED"), "UNSPECIFIED") &&
    contains(["FINALIZED", "UPGRADE_AVAILABLE"], try(coalesce(prior.upgrade_status), "FINALIZED"))
  )
  reason = "Labelling a cluster changes neither its version, its status nor its regions."
}
