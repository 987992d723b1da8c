test "kubernetes_manifest_restarted_at: acts" {
  resource = "kubernetes_manifest"
  config   = { manifest = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web" } } } } } }
  prior    = merge(config, { object = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web", "kubectl.kubernetes.io/restartedAt" = "noon" } } } } } })
  planned  = { object = config.manifest }
  schema {
    dynamic = [manifest, object]
  }
  expect {
    action = "none"
    rules  = ["kubernetes_manifest_restarted_at"]
  }
}

test "kubernetes_manifest_restarted_at: another annotation that someone added shows" {
  resource = "kubernetes_manifest"
  config   = { manifest = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web" } } } } } }
  prior    = merge(config, { object = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web", owner = "ops" } } } } } })
  planned  = { object = config.manifest }
  schema {
    dynamic = [manifest, object]
  }
  expect {
    action = "update"
    rules  = []
  }
}

test "kubernetes_manifest_restarted_at: a configured stamp is Terraform's" {
  resource = "kubernetes_manifest"
  config   = { manifest = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web", "kubectl.kubernetes.io/restartedAt" = "noon" } } } } } }
  prior    = merge(config, { object = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web", "kubectl.kubernetes.io/restartedAt" = "dusk" } } } } } })
  planned  = { object = config.manifest }
  schema {
    dynamic = [manifest, object]
  }
  expect {
    action = "update"
    rules  = []
  }
}

test "kubernetes_manifest_restarted_at: a stamp that was deleted from the manifest goes" {
  resource = "kubernetes_manifest"
  config   = { manifest = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web" } } } } } }
  prior    = { manifest = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web", "kubectl.kubernetes.io/restartedAt" = "noon" } } } } }, object = { apiVersion = "apps/v1", spec = { template = { metadata = { annotations = { team = "web", "kubectl.kubernetes.io/restartedAt" = "noon" } } } } } }
  planned  = { object = config.manifest }
  schema {
    dynamic = [manifest, object]
  }
  expect {
    action = "update"
    rules  = []
  }
}

test "kubernetes_manifest_restarted_at: a custom resource is left alone" {
  resource = "kubernetes_manifest"
  config   = { manifest = { apiVersion = "example.com/v1", spec = { template = { metadata = { annotations = { team = "web" } } } } } }
  prior    = merge(config, { object = { apiVersion = "example.com/v1", spec = { template = { metadata = { annotations = { team = "web", "kubectl.kubernetes.io/restartedAt" = "noon" } } } } } })
  planned  = { object = config.manifest }
  schema {
    dynamic = [manifest, object]
  }
  expect {
    action = "update"
    rules  = []
  }
}
