own "azurerm_scale_set_instances" {
  resource   = "azurerm_*_virtual_machine_scale_set"
  attributes = [instances]
  reason     = "An autoscale setting sets the number of instances."
}

own "azurerm_hidden_link_tags" {
  resource   = ["azurerm_application_insights", "azurerm_*_function_app", "azurerm_*_web_app"]
  attributes = [tags["hidden-link:*"]]
  reason     = "Azure links an app to Application Insights with hidden tags."
}
