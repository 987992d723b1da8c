# No autoscaler chose the capacity of a group that is pinned to one size, and a number of instances
# is not a number of vCPUs.
#
# A capacity that is sent makes the provider wait for exactly that many instances, and protected ones
# never leave. So the clamp acts only in place of a capacity that the plain plan would send. Otherwise
# the service moves the capacity into the bounds itself.
own "aws_autoscaling_capacity" {
  resource   = "aws_autoscaling_group"
  attributes = [desired_capacity]
  clamp      = [config.min_size, config.max_size]
  when = (
    config.min_size < config.max_size && prior.min_size < prior.max_size &&
    (
      (prior.desired_capacity >= config.min_size && prior.desired_capacity <= config.max_size) ||
      (config.desired_capacity != null && config.desired_capacity != prior.desired_capacity)
    ) &&
    try(coalesce(config.desired_capacity_type), "units") == try(coalesce(prior.desired_capacity_type), "units")
  )
  reason = "The group has room to scale, so its capacity moves only as far as its bounds demand."
}

own "aws_eks_node_group_size" {
  resource   = "aws_eks_node_group"
  attributes = [scaling_config[0].desired_size]
  clamp      = [config.scaling_config[0].min_size, config.scaling_config[0].max_size]
  when = (
    config.scaling_config[0].min_size < config.scaling_config[0].max_size &&
    prior.scaling_config[0].min_size < prior.scaling_config[0].max_size
  )
  reason = "The node group has room to scale, so its size moves only as far as its bounds demand."
}
