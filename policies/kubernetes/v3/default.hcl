# Server-side apply cannot remove a key that kubectl wrote, so the plain plan's removal fails the apply.
# Where the manifest has the key, or had it at the last apply, it is Terraform's.
#
# The condition must not ask for a live stamp: one that is removed after the plan would then be sent back.
own "kubernetes_manifest_restarted_at" {
  resource   = "kubernetes_manifest"
  attributes = [object.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]]
  when = (
    try(prior.object.apiVersion, "") == "apps/v1" &&
    !can(prior.manifest.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]) &&
    !can(config.manifest.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"])
  )
  reason = "kubectl rollout restart leaves this annotation, and the provider cannot remove it."
}
