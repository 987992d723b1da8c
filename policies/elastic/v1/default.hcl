# The provider sends a tier's size with its bounds, so neither rule keeps a size that is outside them.

# Provider versions up to 0.5 hold the tiers in a list of blocks. The autoscaler adds no
# coordinating nodes, and fewer zones can leave too few nodes for dedicated masters.
own "elastic_topology" {
  resource   = "ec_deployment"
  match_by   = [elasticsearch[0].topology[*].id]
  attributes = [elasticsearch[0].topology[*].size]
  elements   = [elasticsearch[0].topology]
  keep_if = element.id != "coordinating" && (element.id != "master" || alltrue([
    for tier in config.elasticsearch[0].topology :
    try(tier.zone_count >= prior.elasticsearch[0].topology[tier.id].zone_count, true)
  ]))
  when = (
    try(tobool(coalesce(config.elasticsearch[0].autoscale, prior.elasticsearch[0].autoscale)), false) &&
    alltrue([
      for tier in try(config.elasticsearch[0].topology, []) :
      try(tier.size == null || tier.size == prior.elasticsearch[0].topology[tier.id].size, true) || (
        try(normalize("size", prior.elasticsearch[0].topology[tier.id].size) >= normalize("size", tier.autoscaling[0].min_size), true) &&
        try(normalize("size", prior.elasticsearch[0].topology[tier.id].size) <= normalize("size", tier.autoscaling[0].max_size), true)
      )
    ])
  )
  reason = "With autoscaling on, Elastic Cloud sizes the tiers, adds some, and returns them in its own order."
}

# Later versions have an attribute for each tier. The masters are left out: their size follows from
# the number of nodes, and the provider plans it. The ml tier can opt out of autoscaling, and a
# difference in its size is then real.
own "elastic_tier_sizes" {
  resource = "ec_deployment"
  attributes = [
    elasticsearch.hot.size,
    elasticsearch.warm.size,
    elasticsearch.cold.size,
    elasticsearch.frozen.size,
    elasticsearch.ml.size,
  ]
  when = (
    try(tobool(coalesce(config.elasticsearch.autoscale, prior.elasticsearch.autoscale)), false) &&
    !try(config.elasticsearch.ml.autoscaling.autoscale == false && coalesce(config.elasticsearch.ml.size) != prior.elasticsearch.ml.size, false) &&
    alltrue([
      for tier in ["hot", "warm", "cold", "frozen", "ml"] :
      try(config.elasticsearch[tier].size == null || config.elasticsearch[tier].size == prior.elasticsearch[tier].size, true) || (
        try(normalize("size", prior.elasticsearch[tier].size) >= normalize("size", config.elasticsearch[tier].autoscaling.min_size), true) &&
        try(normalize("size", prior.elasticsearch[tier].size) <= normalize("size", config.elasticsearch[tier].autoscaling.max_size), true)
      )
    ])
  )
  show_values = true
  reason      = "With autoscaling on, Elastic Cloud sizes the tiers."
}
