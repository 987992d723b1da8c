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

own "aws_eks_network_tags" {
  resource   = ["aws_subnet", "aws_vpc"]
  attributes = [tags["kubernetes.io/*"]]
  reason     = "EKS tags the network that a cluster runs in."
}
