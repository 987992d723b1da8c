test "azurerm_resource_id_case: acts" {
  resource = "azurerm_subnet_route_table_association"
  config   = { subnet_id = "/subscriptions/1/resourceGroups/main" }
  prior    = { subnet_id = "/subscriptions/1/resourcegroups/MAIN" }
  schema {
    replace = [subnet_id]
  }
  expect {
    action = "none"
    rules  = ["azurerm_resource_id_case"]
  }
}

test "azurerm_resource_id_case: a real change stays" {
  resource = "azurerm_subnet_route_table_association"
  config   = { subnet_id = "/subscriptions/1/resourceGroups/main" }
  prior    = { subnet_id = "/subscriptions/1/resourceGroups/other" }
  schema {
    replace = [subnet_id]
  }
  expect {
    action = "replace"
    rules  = []
  }
}

test "azurerm_resource_id_case: another kind of ID keeps its case" {
  resource = "azurerm_api_management_openid_connect_provider"
  config   = { client_id = "abc" }
  prior    = { client_id = "ABC" }
  expect {
    action = "update"
    rules  = []
  }
}

test "azurerm_aks_default_pool_count: acts" {
  resource = "azurerm_kubernetes_cluster"
  config   = { default_node_pool = [{ node_count = 1, auto_scaling_enabled = true }] }
  prior    = { default_node_pool = [{ node_count = 4, auto_scaling_enabled = true }] }
  expect {
    action = "none"
    rules  = ["azurerm_aks_default_pool_count"]
  }
}

test "azurerm_aks_default_pool_count: a real change stays" {
  resource = "azurerm_kubernetes_cluster"
  config   = { default_node_pool = [{ node_count = 1, auto_scaling_enabled = false }] }
  prior    = { default_node_pool = [{ node_count = 4, auto_scaling_enabled = false }] }
  expect {
    action = "update"
    rules  = []
  }
}

test "azurerm_aks_pool_count: acts" {
  resource = "azurerm_kubernetes_cluster_node_pool"
  config   = { node_count = 1, auto_scaling_enabled = true }
  prior    = { node_count = 4, auto_scaling_enabled = true }
  expect {
    action = "none"
    rules  = ["azurerm_aks_pool_count"]
  }
}

test "azurerm_aks_pool_count: a real change stays" {
  resource = "azurerm_kubernetes_cluster_node_pool"
  config   = { node_count = 1, auto_scaling_enabled = false }
  prior    = { node_count = 4, auto_scaling_enabled = false }
  expect {
    action = "update"
    rules  = []
  }
}

test "azurerm_postgresql_storage: acts" {
  resource = "azurerm_postgresql_flexible_server"
  config   = { storage_mb = 32768, auto_grow_enabled = true }
  prior    = { storage_mb = 65536, auto_grow_enabled = true }
  expect {
    action = "none"
    rules  = ["azurerm_postgresql_storage"]
  }
}

test "azurerm_postgresql_storage: a real change stays" {
  resource     = "azurerm_postgresql_flexible_server"
  config       = { storage_mb = 131072, auto_grow_enabled = true }
  prior        = { storage_mb = 65536, auto_grow_enabled = true }
  last_applied = { storage_mb = 32768, auto_grow_enabled = true }
  expect {
    action = "update"
    rules  = []
  }
}

test "azurerm_scale_set_instances: acts" {
  resource = "azurerm_linux_virtual_machine_scale_set"
  config   = { instances = 2 }
  prior    = { instances = 7 }
  expect {
    action = "none"
    rules  = ["azurerm_scale_set_instances"]
  }
}

test "azurerm_scale_set_instances: a real change stays" {
  resource     = "azurerm_linux_virtual_machine_scale_set"
  config       = { instances = 3 }
  prior        = { instances = 7 }
  last_applied = { instances = 2 }
  expect {
    action = "update"
    rules  = []
  }
}

test "azurerm_hidden_link_tags: acts" {
  resource = "azurerm_linux_function_app"
  config   = { tags = { team = "a" } }
  prior    = { tags = { team = "a", "hidden-link: /app-insights-resource-id" = "x" } }
  expect {
    action = "none"
    rules  = ["azurerm_hidden_link_tags"]
  }
}

test "azurerm_hidden_link_tags: a real change stays" {
  resource = "azurerm_linux_function_app"
  config   = { tags = { team = "a" } }
  prior    = { tags = { team = "a", owner = "b" } }
  expect {
    action = "update"
    rules  = []
  }
}
