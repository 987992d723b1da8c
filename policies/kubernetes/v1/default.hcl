equivalent "kubernetes_limit_quantities" {
  resource = ["kubernetes_limit_range", "kubernetes_limit_range_v1"]
  attributes = [
    spec[0].limit[*].default[*],
    spec[0].limit[*].default_request[*],
    spec[0].limit[*].max[*],
    spec[0].limit[*].min[*],
  ]
  as     = ["quantity"]
  reason = "Kubernetes returns a quantity in its own unit."
}
