# Other identifiers, such as a client's or a key's, may be case-sensitive.
equivalent "azurerm_resource_id_case" {
  resource   = "azurerm_*"
  attributes = ["**.*_id", scope]
  as         = ["case"]
  same       = try(startswith(new, "/subscriptions/") && old == new, false)
  reason     = "Azure returns a resource ID in another case than it was given."
}

# Version 4 of the provider renamed enable_auto_scaling.
own "azurerm_aks_default_pool_count" {
  resource   = "azurerm_kubernetes_cluster"
  attributes = [default_node_pool[0].node_count]
  when = try(
    config.default_node_pool[0].auto_scaling_enabled,
    config.default_node_pool[0].enable_auto_scaling,
    false,
  ) == true
  reason = "The cluster autoscaler sets the number of nodes."
}

own "azurerm_aks_pool_count" {
  resource   = "azurerm_kubernetes_cluster_node_pool"
  attributes = [node_count]
  when       = try(config.auto_scaling_enabled, config.enable_auto_scaling, false) == true
  reason     = "The cluster autoscaler sets the number of nodes."
}

own "azurerm_postgresql_storage" {
  resource   = ["azurerm_postgresql_flexible_server", "azurerm_postgresql_server"]
  attributes = [storage_mb]
  when       = config.auto_grow_enabled == true && try(prior.storage_mb > config.storage_mb, false)
  reason     = "Azure grew the storage, and shrinking it fails or replaces the server."
}
