# Turning recovery off discards the history that the table could be restored from.
reveal "aws_dynamodb_recovery_removed" {
  resource   = "aws_dynamodb_table"
  attributes = [point_in_time_recovery]
  on_removal = [{ enabled = false }]
  reason     = "The provider leaves point-in-time recovery on once its block is deleted."
}

# These three let an edit through the `ignore_changes` that public modules have. They act on a
# group that is pinned to one size too, since its bounds cannot be edited without its size.
own "aws_autoscaling_capacity_in_modules" {
  resource               = "aws_autoscaling_group"
  address                = "module.*"
  attributes             = [desired_capacity]
  clamp                  = [config.min_size, config.max_size]
  through_ignore_changes = true
  when = (
    (
      (prior.desired_capacity >= config.min_size && prior.desired_capacity <= config.max_size) ||
      (config.desired_capacity != null && config.desired_capacity != prior.desired_capacity)
    ) &&
    try(coalesce(config.desired_capacity_type), "units") == try(coalesce(prior.desired_capacity_type), "units")
  )
  reason = "An autoscaler sets the capacity, and the module ignores it."
}

own "aws_eks_node_group_size_in_modules" {
  resource               = "aws_eks_node_group"
  address                = "module.*"
  attributes             = [scaling_config[0].desired_size]
  clamp                  = [config.scaling_config[0].min_size, config.scaling_config[0].max_size]
  through_ignore_changes = true
  reason                 = "An autoscaler sets the size, and the module ignores it."
}

own "aws_ecs_desired_count_in_modules" {
  resource               = "aws_ecs_service"
  address                = "module.*"
  attributes             = [desired_count]
  through_ignore_changes = true
  reason                 = "Application Auto Scaling sets the number of tasks, and the module ignores it."
}
