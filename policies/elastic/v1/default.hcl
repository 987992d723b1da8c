# Provider versions up to 0.5 hold the tiers in a list of blocks.
own "elastic_topology" {
  resource   = "ec_deployment"
  match_by   = [elasticsearch[0].topology[*].id]
  attributes = [elasticsearch[0].topology[*].size]
  elements   = [elasticsearch[0].topology]
  when       = try(tobool(coalesce(config.elasticsearch[0].autoscale, prior.elasticsearch[0].autoscale)), false)
  reason     = "With autoscaling on, Elastic Cloud sizes the tiers, adds some, and returns them in its own order."
}

# Later versions have an attribute for each tier.
own "elastic_tier_sizes" {
  resource = "ec_deployment"
  attributes = [
    elasticsearch.hot.size,
    elasticsearch.warm.size,
    elasticsearch.cold.size,
    elasticsearch.frozen.size,
    elasticsearch.ml.size,
    elasticsearch.master.size,
  ]
  when   = try(tobool(coalesce(config.elasticsearch.autoscale, prior.elasticsearch.autoscale)), false)
  reason = "With autoscaling on, Elastic Cloud sizes the tiers."
}

own "elastic_master_tier" {
  resource   = "ec_deployment"
  attributes = [elasticsearch.master]
  when = (
    config.elasticsearch.master == null &&
    try(tobool(coalesce(config.elasticsearch.autoscale, prior.elasticsearch.autoscale)), false)
  )
  reason = "Elastic Cloud adds dedicated masters when autoscaling reaches six nodes."
}
