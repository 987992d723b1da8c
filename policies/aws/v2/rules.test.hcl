test "aws_eks_network_tags: acts" {
  resource = "aws_subnet"
  config   = { tags = { team = "web" } }
  prior    = { tags = { team = "web", "kubernetes.io/cluster/main" = "shared" } }
  expect {
    action = "none"
    rules  = ["aws_eks_network_tags"]
  }
}

test "aws_eks_network_tags: a subnet that someone offered to public load balancers stays in the plan" {
  resource = "aws_subnet"
  config   = { tags = { team = "web" } }
  prior    = { tags = { team = "web", "kubernetes.io/role/elb" = "1" } }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_ecs_service_revision: acts" {
  resource = "aws_ecs_service"
  config   = { task_definition = "api:3" }
  prior    = { task_definition = "arn:aws:ecs:us-east-1:123456789012:task-definition/api:57" }
  expect {
    action = "none"
    rules  = ["aws_ecs_service_revision"]
  }
}

test "aws_ecs_service_revision: another family stays in the plan" {
  resource = "aws_ecs_service"
  config   = { task_definition = "api:3" }
  prior    = { task_definition = "debug:3" }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_ecs_service_revision: an edit applies" {
  resource     = "aws_ecs_service"
  config       = { task_definition = "api:58" }
  prior        = { task_definition = "api:57" }
  last_applied = { task_definition = "api:3" }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_ecs_service_revision: so does a revision that this run makes" {
  resource     = "aws_ecs_service"
  config       = { task_definition = unknown }
  prior        = { task_definition = "api:57" }
  last_applied = { task_definition = "api:3" }
  expect {
    planned = { task_definition = unknown }
    rules   = []
  }
}

test "aws_autoscaling_capacity: acts" {
  resource = "aws_autoscaling_group"
  config   = { desired_capacity = 2, min_size = 1, max_size = 9 }
  prior    = { desired_capacity = 5, min_size = 1, max_size = 9 }
  expect {
    action = "none"
    rules  = ["aws_autoscaling_capacity"]
  }
}

test "aws_autoscaling_capacity: a lowered ceiling stops at the ceiling" {
  resource     = "aws_autoscaling_group"
  config       = { desired_capacity = 2, min_size = 1, max_size = 6 }
  prior        = { desired_capacity = 9, min_size = 1, max_size = 9 }
  last_applied = { desired_capacity = 2, min_size = 1, max_size = 9 }
  expect {
    planned = { desired_capacity = 6 }
    rules   = ["aws_autoscaling_capacity"]
  }
}

test "aws_autoscaling_capacity: a raised floor stops at the floor" {
  resource     = "aws_autoscaling_group"
  config       = { desired_capacity = 8, min_size = 5, max_size = 9 }
  prior        = { desired_capacity = 3, min_size = 1, max_size = 9 }
  last_applied = { desired_capacity = 8, min_size = 1, max_size = 9 }
  expect {
    planned = { desired_capacity = 5 }
    rules   = ["aws_autoscaling_capacity"]
  }
}

test "aws_autoscaling_capacity: an unset capacity is not sent with a lowered ceiling" {
  resource     = "aws_autoscaling_group"
  config       = { desired_capacity = null, min_size = 1, max_size = 3 }
  prior        = { desired_capacity = 5, min_size = 1, max_size = 9 }
  last_applied = { desired_capacity = null, min_size = 1, max_size = 9 }
  schema {
    computed = [desired_capacity]
    legacy   = true
  }
  expect {
    planned = { desired_capacity = 5, max_size = 3 }
    rules   = []
  }
}

test "aws_autoscaling_capacity: nor is one that is configured as it is live" {
  resource     = "aws_autoscaling_group"
  config       = { desired_capacity = 5, min_size = 1, max_size = 3 }
  prior        = { desired_capacity = 5, min_size = 1, max_size = 9 }
  last_applied = prior
  expect {
    planned = { desired_capacity = 5, max_size = 3 }
    rules   = []
  }
}

test "aws_autoscaling_capacity: an edit applies" {
  resource     = "aws_autoscaling_group"
  config       = { desired_capacity = 3, min_size = 1, max_size = 6 }
  prior        = { desired_capacity = 9, min_size = 1, max_size = 9 }
  last_applied = { desired_capacity = 2, min_size = 1, max_size = 9 }
  expect {
    planned = { desired_capacity = 3 }
    rules   = []
  }
}

test "aws_autoscaling_capacity: a group that was parked at zero comes back" {
  resource = "aws_autoscaling_group"
  config   = { desired_capacity = 3, min_size = 1, max_size = 9 }
  prior    = { desired_capacity = 0, min_size = 0, max_size = 0 }
  expect {
    planned = { desired_capacity = 3 }
    rules   = []
  }
}

test "aws_eks_node_group_size: a lowered ceiling stops at the ceiling" {
  resource     = "aws_eks_node_group"
  config       = { scaling_config = [{ desired_size = 2, min_size = 1, max_size = 6 }] }
  prior        = { scaling_config = [{ desired_size = 9, min_size = 1, max_size = 9 }] }
  last_applied = { scaling_config = [{ desired_size = 2, min_size = 1, max_size = 9 }] }
  expect {
    planned = { scaling_config = [{ desired_size = 6, min_size = 1, max_size = 6 }] }
    rules   = ["aws_eks_node_group_size"]
  }
}

test "aws_eks_node_group_size: an edit applies" {
  resource     = "aws_eks_node_group"
  config       = { scaling_config = [{ desired_size = 3, min_size = 1, max_size = 6 }] }
  prior        = { scaling_config = [{ desired_size = 9, min_size = 1, max_size = 9 }] }
  last_applied = { scaling_config = [{ desired_size = 2, min_size = 1, max_size = 9 }] }
  expect {
    planned = config
    rules   = []
  }
}

test "aws_ecs_images: acts" {
  resource = "aws_ecs_task_definition"
  config   = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:1", memory = 128 }]) }
  prior    = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:57", memory = 128 }]) }
  schema {
    replace = [container_definitions, family]
  }
  expect {
    action = "none"
    rules  = ["aws_ecs_images"]
  }
}

test "aws_ecs_images: a new revision has the released image" {
  resource     = "aws_ecs_task_definition"
  config       = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:1", memory = 256 }]) }
  prior        = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:57", memory = 128 }]) }
  last_applied = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:1", memory = 128 }]) }
  schema {
    replace = [container_definitions, family]
  }
  expect {
    action  = "replace"
    planned = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:57", memory = 256 }]) }
    rules   = ["aws_ecs_images"]
  }
}

test "aws_ecs_images: an edit applies" {
  resource     = "aws_ecs_task_definition"
  config       = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:99", memory = 128 }]) }
  prior        = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:57", memory = 128 }]) }
  last_applied = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:1", memory = 128 }]) }
  schema {
    replace = [container_definitions, family]
  }
  expect {
    action  = "replace"
    planned = config
    rules   = []
  }
}

test "aws_ecs_images: another family starts from the configuration" {
  resource     = "aws_ecs_task_definition"
  config       = { family = "next", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:1", memory = 128 }]) }
  prior        = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:57", memory = 128 }]) }
  last_applied = { family = "api", track_latest = true, container_definitions = jsonencode([{ name = "api", image = "api:1", memory = 128 }]) }
  schema {
    replace = [container_definitions, family]
  }
  expect {
    action  = "replace"
    planned = config
    rules   = []
  }
}

test "aws_last_route: acts" {
  resource     = "aws_route_table"
  config       = { route = null }
  prior        = { route = [{ cidr_block = "0.0.0.0/0" }] }
  last_applied = prior
  planned      = prior
  schema {
    computed = [route]
    sets     = [route]
    legacy   = true
  }
  expect {
    action  = "update"
    planned = { route = [] }
    rules   = ["aws_last_route"]
  }
}

test "aws_last_route: a route that was never configured is left alone" {
  resource = "aws_route_table"
  config   = { route = null }
  prior    = { route = [{ cidr_block = "0.0.0.0/0" }] }
  planned  = prior
  schema {
    computed = [route]
    sets     = [route]
    legacy   = true
  }
  expect {
    action = "none"
    rules  = []
  }
}
