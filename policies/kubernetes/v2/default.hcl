# A custom resource may hold plain text at the same paths.
equivalent "kubernetes_manifest_quantities" {
  resource = "kubernetes_manifest"
  attributes = [
    object.spec.resources.limits[*],
    object.spec.resources.requests[*],
    "object.spec.**.containers[*].resources.limits[*]",
    "object.spec.**.containers[*].resources.requests[*]",
    "object.spec.**.initContainers[*].resources.limits[*]",
    "object.spec.**.initContainers[*].resources.requests[*]",
  ]
  as      = ["quantity"]
  results = true
  when    = contains(["v1", "apps/v1", "batch/v1"], try(config.manifest.apiVersion, ""))
  reason  = "Kubernetes returns a quantity in its own unit."
}
