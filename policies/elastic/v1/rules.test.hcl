test "elastic_topology: acts" {
  resource = "ec_deployment"
  config   = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "2g" }] }] }
  prior    = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "8g" }, { id = "master", size = "1g" }] }] }
  expect {
    action = "none"
    rules  = ["elastic_topology"]
  }
}

test "elastic_topology: a real change stays" {
  resource = "ec_deployment"
  config   = { elasticsearch = [{ autoscale = "false", topology = [{ id = "hot_content", size = "2g" }] }] }
  prior    = { elasticsearch = [{ autoscale = "false", topology = [{ id = "hot_content", size = "8g" }, { id = "master", size = "1g" }] }] }
  expect {
    action = "update"
    rules  = []
  }
}

test "elastic_tier_sizes: acts" {
  resource = "ec_deployment"
  config   = { elasticsearch = { autoscale = true, hot = { size = "2g" } } }
  prior    = { elasticsearch = { autoscale = true, hot = { size = "8g" } } }
  expect {
    action = "none"
    rules  = ["elastic_tier_sizes"]
  }
}

test "elastic_tier_sizes: a real change stays" {
  resource     = "ec_deployment"
  config       = { elasticsearch = { autoscale = true, hot = { size = "16g" } } }
  prior        = { elasticsearch = { autoscale = true, hot = { size = "8g" } } }
  last_applied = { elasticsearch = { autoscale = true, hot = { size = "2g" } } }
  expect {
    action = "update"
    rules  = []
  }
}

test "elastic_master_tier: acts" {
  resource = "ec_deployment"
  config   = { elasticsearch = { autoscale = true, master = null } }
  prior    = { elasticsearch = { autoscale = true, master = { zone_count = 3 } } }
  expect {
    action = "none"
    rules  = ["elastic_master_tier"]
  }
}

test "elastic_master_tier: a real change stays" {
  resource = "ec_deployment"
  config   = { elasticsearch = { autoscale = false, master = null } }
  prior    = { elasticsearch = { autoscale = false, master = { zone_count = 3 } } }
  expect {
    action = "update"
    rules  = []
  }
}
