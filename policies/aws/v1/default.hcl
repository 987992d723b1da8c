# No autoscaler chose the capacity of a group that is pinned to one size, and a number of instances
# is not a number of vCPUs.
own "aws_autoscaling_capacity" {
  resource   = "aws_autoscaling_group"
  attributes = [desired_capacity]
  when = (
    config.min_size < config.max_size && prior.min_size < prior.max_size &&
    prior.desired_capacity >= config.min_size && prior.desired_capacity <= config.max_size &&
    try(coalesce(config.desired_capacity_type), "units") == try(coalesce(prior.desired_capacity_type), "units")
  )
  reason = "The group has room to scale, and its capacity is within it."
}

own "aws_eks_node_group_size" {
  resource   = "aws_eks_node_group"
  attributes = [scaling_config[0].desired_size]
  when = (
    config.scaling_config[0].min_size < config.scaling_config[0].max_size &&
    prior.scaling_config[0].min_size < prior.scaling_config[0].max_size &&
    prior.scaling_config[0].desired_size >= config.scaling_config[0].min_size &&
    prior.scaling_config[0].desired_size <= config.scaling_config[0].max_size
  )
  reason = "The node group has room to scale, and its size is within it."
}

own "aws_ecs_managed_tag" {
  resource = "aws_autoscaling_group"
  match_by = [tag[*].key]
  elements = [tag]
  keep_if  = element.key == "AmazonECSManaged"
  reason   = "An ECS capacity provider tags the group that it scales, and needs the tag."
}

equivalent "aws_policy_documents" {
  resource = [
    "aws_ecr_repository_policy",
    "aws_iam_group_policy",
    "aws_iam_policy",
    "aws_iam_role_policy",
    "aws_iam_user_policy",
    "aws_kms_key",
    "aws_s3_bucket_policy",
    "aws_sns_topic_policy",
    "aws_sqs_queue_policy",
  ]
  attributes = [policy]
  as         = ["iam_policy"]
  reason     = "AWS returns a policy in its own order and layout."
}

equivalent "aws_trust_policy" {
  resource   = "aws_iam_role"
  attributes = [assume_role_policy]
  as         = ["iam_policy"]
  reason     = "AWS returns a policy in its own order and layout."
}

equivalent "aws_search_domain_policy" {
  resource   = "aws_*search_domain*"
  attributes = [access_policies]
  as         = ["iam_policy"]
  reason     = "AWS returns a policy in its own order and layout."
}

# The values may be JSON or YAML, and YAML reads both.
equivalent "aws_eks_addon_values" {
  resource   = "aws_eks_addon"
  attributes = [configuration_values]
  as         = ["yaml"]
  reason     = "The add-on's values differ only in layout."
}

equivalent "aws_dms_task_json" {
  resource   = "aws_dms_replication_task"
  attributes = [table_mappings, replication_task_settings]
  as         = ["json"]
  reason     = "DMS returns JSON in its own layout."
}

equivalent "aws_redshift_wlm_json" {
  resource   = "aws_redshift_parameter_group"
  match_by   = [parameter[*].name]
  attributes = [parameter["wlm_json_configuration"].value]
  as         = ["json"]
  reason     = "Redshift returns the workload settings in its own layout."
}

equivalent "aws_beanstalk_config_document" {
  resource   = "aws_elastic_beanstalk_environment"
  match_by   = [setting[*].name]
  attributes = [setting["ConfigDocument"].value]
  as         = ["json"]
  reason     = "Elastic Beanstalk returns the health settings in its own layout."
}

# A real resize must carry the configured type, so the rule steps aside for one.
equivalent "aws_redshift_cluster_type" {
  resource   = "aws_redshift_cluster"
  attributes = [cluster_type]
  when       = !changed(number_of_nodes, node_type)
  same       = new == (prior.number_of_nodes > 1 ? "multi-node" : "single-node")
  reason     = "The configured type already fits the number of nodes, and sending it again resizes the cluster."
}

recompute "aws_launch_template_description" {
  resource   = "aws_launch_template"
  attributes = [latest_version]
  when       = changed(description)
  reason     = "A new description makes a new version."
}

reveal "aws_opsworks_volumes" {
  resource   = "aws_opsworks_*_layer"
  match_by   = [ebs_volume[*].mount_point]
  attributes = [ebs_volume[*].size, ebs_volume[*].type]
  reason     = "The provider compares a layer's volumes by mount point alone."
}
