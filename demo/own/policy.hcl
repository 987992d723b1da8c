own "capacity" {
  resource   = "aws_autoscaling_group"
  attributes = [desired_capacity]
  reason     = "The autoscaler sets the capacity."
}
