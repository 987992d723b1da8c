# An added role stays only if it has a node's name and no groups but a node's.
own "kubernetes_aws_auth_nodes" {
  resource = "kubernetes_config_map*"
  decode   = { yaml = [data.mapRoles] }
  match_by = [data.mapRoles[*].rolearn]
  elements = [data.mapRoles]
  keep_if = try(
    contains(["system:node:{{EC2PrivateDNSName}}", "system:node:{{SessionName}}"], element.username) &&
    length(setsubtract(element.groups, [
      "eks:kube-proxy-windows", "system:bootstrappers", "system:node-proxier", "system:nodes",
    ])) == 0,
    false,
  )
  when   = prior.metadata[0].name == "aws-auth" && prior.metadata[0].namespace == "kube-system"
  reason = "EKS adds the roles of node groups and Fargate profiles, whose nodes are locked out without them."
}

# Kubernetes cannot change a claim template. The claims that exist outlive the set and keep their size,
# unless its retention policy deletes them.
reveal "kubernetes_claim_size" {
  resource   = "kubernetes_stateful_set*"
  attributes = [spec[0].volume_claim_template[*].spec[0].resources[0].requests]
  as_action  = "replace"
  always     = true
  when = try([
    for claim in config.spec[0].volume_claim_template : normalize("quantity", claim.spec[0].resources[0].requests)
    ] != [
    for claim in prior.spec[0].volume_claim_template : normalize("quantity", claim.spec[0].resources[0].requests)
  ], false)
  reason = "The provider plans a claim template's new size as an update, and never sends it."
}

# Where an admission webhook puts the amounts back, the removal never lands and every apply fails.
# Nothing in the object shows such a webhook.
#
# Pods and jobs are left out, since the provider replaces them for this.
#
# The rule would also take "0.5" against the live "500m" for a missed change, so it steps aside where
# a configured amount is live only in another spelling.
reveal "kubernetes_removed_resources" {
  resource = ["kubernetes_daemon*", "kubernetes_deployment*", "kubernetes_stateful_set*"]
  match_by = [
    spec[0].template[0].spec[0].container[*].name,
    spec[0].template[0].spec[0].init_container[*].name,
  ]
  attributes = [
    spec[0].template[0].spec[0].container[*].resources[0].limits,
    spec[0].template[0].spec[0].container[*].resources[0].requests,
    spec[0].template[0].spec[0].init_container[*].resources[0].limits,
    spec[0].template[0].spec[0].init_container[*].resources[0].requests,
  ]
  on_removal = {}
  when = try(alltrue([
    for amounts in [{
      for side, pod in { configured = config.spec[0].template[0].spec[0], live = prior.spec[0].template[0].spec[0] } :
      side => flatten([
        for container in concat(pod.container, pod.init_container) :
        [try(values(container.resources[0].limits), []), try(values(container.resources[0].requests), [])]
      ])
    }] :
    alltrue([
      for amount in setsubtract(amounts.configured, amounts.live) :
      !contains(normalize("quantity", amounts.live), normalize("quantity", amount))
    ])
  ]), false)
  reason = "The provider keeps limits and requests that were deleted from the configuration."
}
