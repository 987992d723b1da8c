# An autoscaler does not lift a workload off zero, so someone stopped one that is there.
own "kubernetes_replicas" {
  resource    = ["kubernetes_deployment*", "kubernetes_stateful_set*"]
  attributes  = [spec[0].replicas]
  when        = try(prior.spec[0].replicas > 0, false)
  show_values = true
  reason      = "A HorizontalPodAutoscaler sets the number of replicas."
}

own "kubernetes_restarted_at" {
  resource   = ["kubernetes_daemon*", "kubernetes_deployment*", "kubernetes_stateful_set*"]
  attributes = [spec[0].template[0].metadata[0].annotations["kubectl.kubernetes.io/restartedAt"]]
  reason     = "kubectl rollout restart leaves this annotation, and removing it restarts the pods again."
}

# GKE sets `neg` only where it is missing, and only to {"ingress":true}. Any other value decides
# which ports a load balancer reaches, so a difference in it is real.
own "kubernetes_gke_neg" {
  resource = ["kubernetes_service", "kubernetes_service_v1"]
  attributes = [
    metadata[0].annotations["cloud.google.com/neg"],
    metadata[0].annotations["cloud.google.com/neg-status"],
  ]
  when = contains(
    try([config.metadata[0].annotations["cloud.google.com/neg"]], [null, "{\"ingress\":true}"]),
    try(prior.metadata[0].annotations["cloud.google.com/neg"], null),
  )
  reason = "GKE annotates a service with its network endpoint groups."
}

own "kubernetes_rancher_endpoints" {
  resource   = "kubernetes_*"
  attributes = [metadata[0].annotations["field.cattle.io/publicEndpoints"]]
  reason     = "Rancher annotates a workload with its public endpoints."
}
