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

test "elastic_topology: fewer zones let the masters go" {
  resource     = "ec_deployment"
  config       = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 1 }] }] }
  prior        = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 3 }, { id = "master", zone_count = 3 }] }] }
  last_applied = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 3 }] }] }
  expect {
    action  = "update"
    rules   = []
    planned = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 1 }] }] }
  }
}

test "elastic_topology: more zones keep the masters" {
  resource     = "ec_deployment"
  config       = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 3 }] }] }
  prior        = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 2 }, { id = "master", zone_count = 3 }] }] }
  last_applied = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 2 }] }] }
  expect {
    action  = "update"
    rules   = ["elastic_topology"]
    planned = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 3 }, { id = "master", zone_count = 3 }] }] }
  }
}

test "elastic_topology: coordinating nodes are not the autoscaler's" {
  resource = "ec_deployment"
  config   = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 2 }] }] }
  prior    = { elasticsearch = [{ autoscale = "true", topology = [{ id = "coordinating", zone_count = 2 }, { id = "hot_content", zone_count = 2 }] }] }
  expect {
    action  = "update"
    rules   = []
    planned = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", zone_count = 2 }] }] }
  }
}

test "elastic_topology: a size above a lowered ceiling is not kept" {
  resource     = "ec_deployment"
  config       = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "2g", autoscaling = [{ max_size = "8g" }] }] }] }
  prior        = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "15g", autoscaling = [{ max_size = "60g" }] }] }] }
  last_applied = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "2g", autoscaling = [{ max_size = "60g" }] }] }] }
  expect {
    planned = config
    rules   = []
  }
}

test "elastic_topology: a size at a lowered ceiling is kept" {
  resource     = "ec_deployment"
  config       = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "2g", autoscaling = [{ max_size = "8g" }] }] }] }
  prior        = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "8g", autoscaling = [{ max_size = "60g" }] }] }] }
  last_applied = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "2g", autoscaling = [{ max_size = "60g" }] }] }] }
  expect {
    planned = { elasticsearch = [{ autoscale = "true", topology = [{ id = "hot_content", size = "8g", autoscaling = [{ max_size = "8g" }] }] }] }
    rules   = ["elastic_topology"]
  }
}

test "elastic_topology: a size below a raised floor is not kept" {
  resource     = "ec_deployment"
  config       = { elasticsearch = [{ autoscale = "true", topology = [{ id = "ml", size = "2g", autoscaling = [{ min_size = "1g" }] }] }] }
  prior        = { elasticsearch = [{ autoscale = "true", topology = [{ id = "ml", size = "0.5g", autoscaling = [{ min_size = "0g" }] }] }] }
  last_applied = { elasticsearch = [{ autoscale = "true", topology = [{ id = "ml", size = "2g", autoscaling = [{ min_size = "0g" }] }] }] }
  expect {
    planned = config
    rules   = []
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

test "elastic_tier_sizes: the size of the masters is not the autoscaler's" {
  resource = "ec_deployment"
  config   = { elasticsearch = { autoscale = true, master = { size = "8g" } } }
  prior    = { elasticsearch = { autoscale = true, master = { size = "1g" } } }
  expect {
    action = "update"
    rules  = []
  }
}

test "elastic_tier_sizes: an ml tier that stops scaling gets its configured size" {
  resource     = "ec_deployment"
  config       = { elasticsearch = { autoscale = true, ml = { size = "1g", autoscaling = { autoscale = false } } } }
  prior        = { elasticsearch = { autoscale = true, ml = { size = "16g", autoscaling = { autoscale = true } } } }
  last_applied = { elasticsearch = { autoscale = true, ml = { size = "1g", autoscaling = { autoscale = true } } } }
  expect {
    action  = "update"
    rules   = []
    planned = config
  }
}

test "elastic_tier_sizes: an ml tier that scales keeps its size" {
  resource = "ec_deployment"
  config   = { elasticsearch = { autoscale = true, ml = { size = "1g", autoscaling = { autoscale = true } } } }
  prior    = { elasticsearch = { autoscale = true, ml = { size = "16g", autoscaling = { autoscale = true } } } }
  expect {
    action = "none"
    rules  = ["elastic_tier_sizes"]
  }
}

test "elastic_tier_sizes: a size above a lowered ceiling is not kept" {
  resource     = "ec_deployment"
  config       = { elasticsearch = { autoscale = true, hot = { size = "2g", autoscaling = { max_size = "8g" } } } }
  prior        = { elasticsearch = { autoscale = true, hot = { size = "15g", autoscaling = { max_size = "60g" } } } }
  last_applied = { elasticsearch = { autoscale = true, hot = { size = "2g", autoscaling = { max_size = "60g" } } } }
  expect {
    planned = config
    rules   = []
  }
}

test "elastic_tier_sizes: a size at a lowered ceiling is kept" {
  resource     = "ec_deployment"
  config       = { elasticsearch = { autoscale = true, hot = { size = "2g", autoscaling = { max_size = "8g" } } } }
  prior        = { elasticsearch = { autoscale = true, hot = { size = "8g", autoscaling = { max_size = "60g" } } } }
  last_applied = { elasticsearch = { autoscale = true, hot = { size = "2g", autoscaling = { max_size = "60g" } } } }
  expect {
    planned = { elasticsearch = { autoscale = true, hot = { size = "8g", autoscaling = { max_size = "8g" } } } }
    rules   = ["elastic_tier_sizes"]
  }
}

test "elastic_tier_sizes: a size below a raised floor is not kept" {
  resource     = "ec_deployment"
  config       = { elasticsearch = { autoscale = true, ml = { size = "2g", autoscaling = { min_size = "1g" } } } }
  prior        = { elasticsearch = { autoscale = true, ml = { size = "0.5g", autoscaling = { min_size = "0g" } } } }
  last_applied = { elasticsearch = { autoscale = true, ml = { size = "2g", autoscaling = { min_size = "0g" } } } }
  expect {
    planned = config
    rules   = []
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

test "elastic_master_tier: masters that the provider adds are planned" {
  resource     = "ec_deployment"
  config       = { elasticsearch = { autoscale = true, warm = { zone_count = 3 }, master = null } }
  prior        = { elasticsearch = { autoscale = true, warm = { zone_count = 2 }, master = null } }
  last_applied = prior
  planned      = { elasticsearch = { autoscale = true, warm = { zone_count = 3 }, master = { size = "8g" } } }
  schema {
    computed = [elasticsearch.master]
  }
  expect {
    action  = "update"
    rules   = []
    planned = { elasticsearch = { autoscale = true, warm = { zone_count = 3 }, master = { size = "8g" } } }
  }
}

test "elastic_master_tier: masters that the provider turns off are turned off" {
  resource     = "ec_deployment"
  config       = { elasticsearch = { autoscale = true, warm = { zone_count = 2 }, master = null } }
  prior        = { elasticsearch = { autoscale = true, warm = { zone_count = 3 }, master = { size = "8g" } } }
  last_applied = { elasticsearch = { autoscale = true, warm = { zone_count = 3 }, master = null } }
  planned      = { elasticsearch = { autoscale = true, warm = { zone_count = 2 }, master = { size = "0g" } } }
  schema {
    computed = [elasticsearch.master]
  }
  expect {
    action  = "update"
    rules   = []
    planned = { elasticsearch = { autoscale = true, warm = { zone_count = 2 }, master = { size = "0g" } } }
  }
}

test "elastic_master_tier: more zones keep the masters" {
  resource     = "ec_deployment"
  config       = { elasticsearch = { autoscale = true, warm = { zone_count = 3 }, master = null } }
  prior        = { elasticsearch = { autoscale = true, warm = { zone_count = 2 }, master = { size = "8g" } } }
  last_applied = { elasticsearch = { autoscale = true, warm = { zone_count = 2 }, master = null } }
  expect {
    action  = "update"
    rules   = ["elastic_master_tier"]
    planned = { elasticsearch = { autoscale = true, warm = { zone_count = 3 }, master = { size = "8g" } } }
  }
}
