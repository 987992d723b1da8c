equivalent "google_update_strategy" {
  resource   = "google_compute_instance_group_manager"
  attributes = [update_strategy]
  values     = [["RESTART", "REPLACE"]]
  reason     = "RESTART is the old name of REPLACE."
}

deny "google_update_strategy_restart" {
  resource = "google_compute_instance_group_manager"
  when     = config.update_strategy == "RESTART"
  severity = "warning"
  message  = "update_strategy = \"RESTART\" is deprecated. Write \"REPLACE\", which does the same."
  reason   = "RESTART is the old name of REPLACE."
}
