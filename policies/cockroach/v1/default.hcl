# backup_config is left out: the provider sends it whenever the plan knows it, and the service
# takes a retention only once.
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
  reason = "Labelling a cluster changes neither its version, its status nor its regions."
}
