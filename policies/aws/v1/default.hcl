# A real resize must carry the configured type, so the rule steps aside for one.
equivalent "aws_redshift_cluster_type" {
  resource   = "aws_redshift_cluster"
  attributes = [cluster_type]
  when       = !changed(number_of_nodes, node_type)
  same       = new == (prior.number_of_nodes > 1 ? "multi-node" : "single-node")
  reason     = "The configured type already fits the number of nodes, and sending it again resizes the cluster."
}

reveal "aws_opsworks_volumes" {
  resource   = "aws_opsworks_*_layer"
  match_by   = [ebs_volume[*].mount_point]
  attributes = [ebs_volume[*].size, ebs_volume[*].type]
  reason     = "The provider compares a layer's volumes by mount point alone."
}
