own "aws_ecs_desired_count" {
  resource   = "aws_ecs_service"
  attributes = [desired_count]
  reason     = "Application Auto Scaling sets the number of tasks."
}

own "aws_dynamodb_capacity" {
  resource = "aws_dynamodb_table"
  match_by = [global_secondary_index[*].name]
  attributes = [
    read_capacity,
    write_capacity,
    global_secondary_index[*].read_capacity,
    global_secondary_index[*].write_capacity,
  ]
  when   = prior.billing_mode != "PAY_PER_REQUEST" && config.billing_mode != "PAY_PER_REQUEST"
  reason = "Application Auto Scaling sets the capacity of the table and its indexes."
}

# Only the kubernetes.io/cluster/ tags are EKS's. The role tags choose the subnets of load balancers.
# Records are filed under the wider path, so the condition narrows it.
own "aws_eks_network_tags" {
  resource   = ["aws_subnet", "aws_vpc"]
  attributes = [tags["kubernetes.io/*"]]
  when = length(distinct([
    for tags in [config.tags, prior.tags] : {
      for key, value in merge({}, tags) : key => value
      if startswith(key, "kubernetes.io/") && !startswith(key, "kubernetes.io/cluster/") && value != null
    }
  ])) == 1
  reason = "EKS tags the network that a cluster runs in."
}

# The apply fails if something else, such as an image pipeline, makes a version after the plan.
#
# Releases of the provider that lack update_default_version make a version in every update.
fill "aws_launch_template_tags" {
  resource     = "aws_launch_template"
  attributes   = [latest_version]
  only_changed = [tags, tags_all]
  when         = can(prior.update_default_version)
  reason       = "Tagging a launch template makes no new version of it."
}
