# `metadata` is an object from version 3 of the provider, and a list of one before it. The wildcard
# in the type lets a rule name both, even where this file is read as a policy of its own.
#
# An unknown `metadata` is what makes a data source wait for the upgrade, if it gets the value through
# a module's output or a local. Under either `fill` it is read before, and hands on the old objects.

# The ID is the release's name. Another name or namespace replaces the release.
fill "helm_release_identity" {
  resource       = "helm_release*"
  attributes     = [id, metadata.name, metadata.namespace, metadata[0].name, metadata[0].namespace]
  unless_changed = [name, namespace]
  reason         = "An upgrade changes neither the name of a release nor its namespace."
}

# A chart in a folder can change with no sign in the plan.
fill "helm_release_chart" {
  resource     = "helm_release*"
  attributes   = [metadata.chart, metadata.version, metadata[0].chart, metadata[0].version]
  only_changed = [values, set, set_list, set_sensitive]
  when         = config.version != null && (config.repository != null || startswith(config.chart, "oci://"))
  reason       = "New values leave a pinned chart as it is."
}

# The password only fetches the chart, and is no part of the release.
equivalent "helm_repository_token" {
  resource   = "helm_release"
  attributes = [repository_password]
  same       = old != null && new != null
  send       = "configured"
  reason     = "The repository's password is a token that is new on every run."
}
