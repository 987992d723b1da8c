test "cockroach_labels: acts" {
  resource = "cockroach_cluster"
  config   = { labels = { team = "b" } }
  prior    = { labels = { team = "a" }, state = "CREATED", full_version = "v25.2.1", backup_config = { retention_days = 30 } }
  planned  = { state = unknown, full_version = unknown, backup_config = unknown }
  expect {
    action  = "update"
    rules   = ["cockroach_labels"]
    planned = { state = "CREATED", full_version = "v25.2.1", backup_config = unknown }
  }
}

test "cockroach_labels: a real change stays" {
  resource = "cockroach_cluster"
  config   = { labels = { team = "b" }, serverless = { usage_limits = { storage_mib_limit = 2 } } }
  prior    = { labels = { team = "a" }, serverless = { usage_limits = { storage_mib_limit = 1 } }, state = "CREATED" }
  planned  = { state = unknown }
  expect {
    action  = "update"
    rules   = []
    planned = { state = unknown }
  }
}
