test "aws_dynamodb_recovery_removed: acts" {
  resource     = "aws_dynamodb_table"
  config       = { point_in_time_recovery = null }
  prior        = { point_in_time_recovery = [{ enabled = true }] }
  last_applied = prior
  planned      = prior
  schema {
    computed = [point_in_time_recovery]
    legacy   = true
  }
  expect {
    action  = "update"
    planned = { point_in_time_recovery = [{ enabled = false }] }
    rules   = ["aws_dynamodb_recovery_removed"]
  }
}

test "aws_dynamodb_recovery_removed: recovery that was never configured stays on" {
  resource = "aws_dynamodb_table"
  config   = { point_in_time_recovery = null }
  prior    = { point_in_time_recovery = [{ enabled = true }] }
  planned  = prior
  schema {
    computed = [point_in_time_recovery]
    legacy   = true
  }
  expect {
    action = "none"
    rules  = []
  }
}

test "aws_dynamodb_recovery_removed: so it does without a record" {
  resource     = "aws_dynamodb_table"
  config       = { point_in_time_recovery = null }
  prior        = { point_in_time_recovery = [{ enabled = true }] }
  last_applied = null
  planned      = prior
  schema {
    computed = [point_in_time_recovery]
    legacy   = true
  }
  expect {
    action = "none"
    rules  = []
  }
}

test "aws_autoscaling_capacity_in_modules: acts" {
  resource = "aws_autoscaling_group"
  address  = "module.web.aws_autoscaling_group.this"
  config   = { desired_capacity = 2, min_size = 1, max_size = 9 }
  prior    = { desired_capacity = 5, min_size = 1, max_size = 9 }
  expect {
    action = "none"
    rules  = ["aws_autoscaling_capacity", "aws_autoscaling_capacity_in_modules"]
  }
}

test "aws_autoscaling_capacity_in_modules: a real change stays" {
  resource     = "aws_autoscaling_group"
  address      = "module.web.aws_autoscaling_group.this"
  config       = { desired_capacity = 3, min_size = 1, max_size = 9 }
  prior        = { desired_capacity = 5, min_size = 1, max_size = 9 }
  last_applied = { desired_capacity = 2, min_size = 1, max_size = 9 }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_eks_node_group_size_in_modules: acts" {
  resource = "aws_eks_node_group"
  address  = "module.web.aws_eks_node_group.this"
  config   = { scaling_config = [{ desired_size = 2, min_size = 1, max_size = 9 }] }
  prior    = { scaling_config = [{ desired_size = 5, min_size = 1, max_size = 9 }] }
  expect {
    action = "none"
    rules  = ["aws_eks_node_group_size", "aws_eks_node_group_size_in_modules"]
  }
}

test "aws_eks_node_group_size_in_modules: a real change stays" {
  resource     = "aws_eks_node_group"
  address      = "module.web.aws_eks_node_group.this"
  config       = { scaling_config = [{ desired_size = 3, min_size = 1, max_size = 9 }] }
  prior        = { scaling_config = [{ desired_size = 5, min_size = 1, max_size = 9 }] }
  last_applied = { scaling_config = [{ desired_size = 2, min_size = 1, max_size = 9 }] }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_ecs_desired_count_in_modules: acts" {
  resource = "aws_ecs_service"
  address  = "module.web.aws_ecs_service.this"
  config   = { desired_count = 2 }
  prior    = { desired_count = 5 }
  expect {
    action = "none"
    rules  = ["aws_ecs_desired_count", "aws_ecs_desired_count_in_modules"]
  }
}

test "aws_ecs_desired_count_in_modules: a real change stays" {
  resource     = "aws_ecs_service"
  address      = "module.web.aws_ecs_service.this"
  config       = { desired_count = 3 }
  prior        = { desired_count = 5 }
  last_applied = { desired_count = 2 }
  expect {
    action = "update"
    rules  = []
  }
}
