test "aws_autoscaling_capacity: acts" {
  resource = "aws_autoscaling_group"
  config   = { desired_capacity = 2, min_size = 1, max_size = 9 }
  prior    = merge(config, { desired_capacity = 5 })
  expect {
    action = "none"
    rules  = ["aws_autoscaling_capacity"]
  }
}

test "aws_autoscaling_capacity: a real change stays" {
  resource = "aws_autoscaling_group"
  config   = { desired_capacity = 2, min_size = 1, max_size = 9 }
  prior    = merge(config, { desired_capacity = 12, max_size = 12 })
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_autoscaling_capacity: a group that was parked at zero comes back" {
  resource = "aws_autoscaling_group"
  config   = { desired_capacity = 3, min_size = 0, max_size = 9 }
  prior    = { desired_capacity = 0, min_size = 0, max_size = 0 }
  expect {
    action  = "update"
    rules   = []
    planned = { desired_capacity = 3 }
  }
}

test "aws_autoscaling_capacity: a higher ceiling keeps the capacity" {
  resource = "aws_autoscaling_group"
  config   = { desired_capacity = 3, min_size = 0, max_size = 9 }
  prior    = { desired_capacity = 6, min_size = 0, max_size = 6 }
  expect {
    action  = "update"
    rules   = ["aws_autoscaling_capacity"]
    planned = { desired_capacity = 6, max_size = 9 }
  }
}

test "aws_autoscaling_capacity: a count of instances is not kept as vCPUs" {
  resource = "aws_autoscaling_group"
  config   = { desired_capacity = 8, desired_capacity_type = "vcpu", min_size = 1, max_size = 64 }
  prior    = merge(config, { desired_capacity = 2, desired_capacity_type = "" })
  expect {
    action  = "update"
    rules   = []
    planned = { desired_capacity = 8 }
  }
}

test "aws_autoscaling_capacity: a count of vCPUs is kept as such" {
  resource = "aws_autoscaling_group"
  config   = { desired_capacity = 8, desired_capacity_type = "vcpu", min_size = 1, max_size = 64 }
  prior    = merge(config, { desired_capacity = 32 })
  expect {
    action = "none"
    rules  = ["aws_autoscaling_capacity"]
  }
}

test "aws_eks_node_group_size: acts" {
  resource = "aws_eks_node_group"
  config   = { scaling_config = [{ desired_size = 2, min_size = 1, max_size = 9 }] }
  prior    = { scaling_config = [{ desired_size = 5, min_size = 1, max_size = 9 }] }
  expect {
    action = "none"
    rules  = ["aws_eks_node_group_size"]
  }
}

test "aws_eks_node_group_size: a real change stays" {
  resource     = "aws_eks_node_group"
  config       = { scaling_config = [{ desired_size = 3, min_size = 1, max_size = 9 }] }
  prior        = { scaling_config = [{ desired_size = 5, min_size = 1, max_size = 9 }] }
  last_applied = { scaling_config = [{ desired_size = 2, min_size = 1, max_size = 9 }] }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_eks_node_group_size: a group that was pinned to one node comes back" {
  resource = "aws_eks_node_group"
  config   = { scaling_config = [{ desired_size = 3, min_size = 1, max_size = 9 }] }
  prior    = { scaling_config = [{ desired_size = 1, min_size = 1, max_size = 1 }] }
  expect {
    action  = "update"
    rules   = []
    planned = config
  }
}

test "aws_eks_node_group_size: a higher ceiling keeps the size" {
  resource = "aws_eks_node_group"
  config   = { scaling_config = [{ desired_size = 3, min_size = 1, max_size = 9 }] }
  prior    = { scaling_config = [{ desired_size = 6, min_size = 1, max_size = 6 }] }
  expect {
    action  = "update"
    rules   = ["aws_eks_node_group_size"]
    planned = { scaling_config = [{ desired_size = 6, max_size = 9 }] }
  }
}

test "aws_ecs_managed_tag: acts" {
  resource = "aws_autoscaling_group"
  config   = { min_size = 1, max_size = 1, tag = [{ key = "Name", value = "web" }] }
  prior    = merge(config, { tag = concat(config.tag, [{ key = "AmazonECSManaged", value = "" }]) })
  schema {
    sets = [tag]
  }
  expect {
    action = "none"
    rules  = ["aws_ecs_managed_tag"]
  }
}

test "aws_ecs_managed_tag: a real change stays" {
  resource = "aws_autoscaling_group"
  config   = { min_size = 1, max_size = 1, tag = [{ key = "Name", value = "web" }] }
  prior    = merge(config, { tag = concat(config.tag, [{ key = "Owner", value = "" }]) })
  schema {
    sets = [tag]
  }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_policy_documents: acts" {
  resource = "aws_s3_bucket_policy"
  config   = { policy = jsonencode({ Statement = { Principal = { AWS = ["a", "b"] } } }) }
  prior    = { policy = jsonencode({ Statement = [{ Sid = "", Principal = { AWS = ["b", "a"] } }] }) }
  expect {
    action = "none"
    rules  = ["aws_policy_documents"]
  }
}

test "aws_policy_documents: a real change stays" {
  resource = "aws_s3_bucket_policy"
  config   = { policy = jsonencode({ Statement = { Principal = { AWS = ["a", "b"] } } }) }
  prior    = { policy = jsonencode({ Statement = { Principal = { AWS = ["a", "b", "c"] } } }) }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_trust_policy: acts" {
  resource = "aws_iam_role"
  config   = { assume_role_policy = jsonencode({ Statement = { Principal = { AWS = ["a", "b"] } } }) }
  prior    = { assume_role_policy = jsonencode({ Statement = [{ Sid = "", Principal = { AWS = ["b", "a"] } }] }) }
  expect {
    action = "none"
    rules  = ["aws_trust_policy"]
  }
}

test "aws_trust_policy: a real change stays" {
  resource = "aws_iam_role"
  config   = { assume_role_policy = jsonencode({ Statement = { Principal = { AWS = ["a", "b"] } } }) }
  prior    = { assume_role_policy = jsonencode({ Statement = { Principal = { AWS = ["a", "b", "c"] } } }) }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_search_domain_policy: acts" {
  resource = "aws_opensearch_domain"
  config   = { access_policies = jsonencode({ Statement = { Principal = { AWS = ["a", "b"] } } }) }
  prior    = { access_policies = jsonencode({ Statement = [{ Sid = "", Principal = { AWS = ["b", "a"] } }] }) }
  expect {
    action = "none"
    rules  = ["aws_search_domain_policy"]
  }
}

test "aws_search_domain_policy: a real change stays" {
  resource = "aws_opensearch_domain"
  config   = { access_policies = jsonencode({ Statement = { Principal = { AWS = ["a", "b"] } } }) }
  prior    = { access_policies = jsonencode({ Statement = { Principal = { AWS = ["a", "b", "c"] } } }) }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_eks_addon_values: acts" {
  resource = "aws_eks_addon"
  config   = { configuration_values = "{ \"replicaCount\": 2 }\n" }
  prior    = { configuration_values = jsonencode({ replicaCount = 2 }) }
  expect {
    action = "none"
    rules  = ["aws_eks_addon_values"]
  }
}

test "aws_eks_addon_values: a real change stays" {
  resource = "aws_eks_addon"
  config   = { configuration_values = "{ \"replicaCount\": 2 }\n" }
  prior    = { configuration_values = jsonencode({ replicaCount = 3 }) }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_dms_task_json: acts" {
  resource = "aws_dms_replication_task"
  config   = { table_mappings = "{ \"rules\": [] }\n" }
  prior    = { table_mappings = jsonencode({ rules = [] }) }
  expect {
    action = "none"
    rules  = ["aws_dms_task_json"]
  }
}

test "aws_dms_task_json: a real change stays" {
  resource = "aws_dms_replication_task"
  config   = { table_mappings = "{ \"rules\": [] }\n" }
  prior    = { table_mappings = jsonencode({ rules = [{}] }) }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_redshift_wlm_json: acts" {
  resource = "aws_redshift_parameter_group"
  config   = { parameter = [{ name = "wlm_json_configuration", value = "[ { \"auto_wlm\": true } ]" }] }
  prior    = { parameter = [{ name = "wlm_json_configuration", value = jsonencode([{ auto_wlm = true }]) }] }
  schema {
    sets = [parameter]
  }
  expect {
    action = "none"
    rules  = ["aws_redshift_wlm_json"]
  }
}

test "aws_redshift_wlm_json: a real change stays" {
  resource = "aws_redshift_parameter_group"
  config   = { parameter = [{ name = "wlm_json_configuration", value = "[ { \"auto_wlm\": true } ]" }] }
  prior    = { parameter = [{ name = "wlm_json_configuration", value = jsonencode([{ auto_wlm = false }]) }] }
  schema {
    sets = [parameter]
  }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_beanstalk_config_document: acts" {
  resource = "aws_elastic_beanstalk_environment"
  config   = { setting = [{ name = "ConfigDocument", value = "{ \"Version\": 1 }" }] }
  prior    = { setting = [{ name = "ConfigDocument", value = jsonencode({ Version = 1 }) }] }
  schema {
    sets = [setting]
  }
  expect {
    action = "none"
    rules  = ["aws_beanstalk_config_document"]
  }
}

test "aws_beanstalk_config_document: a real change stays" {
  resource = "aws_elastic_beanstalk_environment"
  config   = { setting = [{ name = "ConfigDocument", value = "{ \"Version\": 1 }" }] }
  prior    = { setting = [{ name = "ConfigDocument", value = jsonencode({ Version = 2 }) }] }
  schema {
    sets = [setting]
  }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_redshift_cluster_type: acts" {
  resource = "aws_redshift_cluster"
  config   = { cluster_type = "multi-node", number_of_nodes = 2, node_type = "ra3.large" }
  prior    = merge(config, { cluster_type = "single-node" })
  expect {
    action = "none"
    rules  = ["aws_redshift_cluster_type"]
  }
}

test "aws_redshift_cluster_type: a real change stays" {
  resource = "aws_redshift_cluster"
  config   = { cluster_type = "multi-node", number_of_nodes = 2, node_type = "ra3.large" }
  prior    = merge(config, { cluster_type = "single-node", number_of_nodes = 1 })
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_launch_template_tags: acts" {
  resource = "aws_launch_template"
  config   = { image_id = "ami-1", tags = { team = "b" } }
  prior    = merge(config, { tags = { team = "a" }, latest_version = 3 })
  planned  = { latest_version = unknown }
  expect {
    action  = "update"
    rules   = ["aws_launch_template_tags"]
    planned = { latest_version = 3 }
  }
}

test "aws_launch_template_tags: a real change stays" {
  resource = "aws_launch_template"
  config   = { image_id = "ami-2", tags = { team = "b" } }
  prior    = { image_id = "ami-1", tags = { team = "a" }, latest_version = 3 }
  planned  = { latest_version = unknown }
  expect {
    action  = "update"
    rules   = []
    planned = { latest_version = unknown }
  }
}

test "aws_launch_template_description: acts" {
  resource = "aws_launch_template"
  config   = { description = "new" }
  prior    = { description = "old", latest_version = 3 }
  expect {
    action  = "update"
    rules   = ["aws_launch_template_description"]
    planned = { latest_version = unknown }
  }
}

test "aws_launch_template_description: another change is left alone" {
  resource = "aws_launch_template"
  config   = { description = "old", default_version = 3 }
  prior    = { description = "old", default_version = 2, latest_version = 3 }
  expect {
    action  = "update"
    rules   = []
    planned = { latest_version = 3 }
  }
}

test "aws_opsworks_volumes: acts" {
  resource = "aws_opsworks_custom_layer"
  config   = { ebs_volume = [{ mount_point = "/data", size = 200 }] }
  prior    = { ebs_volume = [{ mount_point = "/data", size = 100 }] }
  planned  = prior
  schema {
    sets   = [ebs_volume]
    legacy = true
  }
  expect {
    action  = "update"
    rules   = ["aws_opsworks_volumes"]
    planned = config
  }
}

test "aws_opsworks_volumes: no change stays none" {
  resource = "aws_opsworks_custom_layer"
  config   = { ebs_volume = [{ mount_point = "/data", size = 100 }] }
  prior    = { ebs_volume = [{ mount_point = "/data", size = 100 }] }
  schema {
    sets   = [ebs_volume]
    legacy = true
  }
  expect {
    action = "none"
    rules  = []
  }
}

test "aws_ecs_desired_count: acts" {
  resource = "aws_ecs_service"
  config   = { desired_count = 2 }
  prior    = { desired_count = 7 }
  expect {
    action = "none"
    rules  = ["aws_ecs_desired_count"]
  }
}

test "aws_ecs_desired_count: a real change stays" {
  resource     = "aws_ecs_service"
  config       = { desired_count = 3 }
  prior        = { desired_count = 7 }
  last_applied = { desired_count = 2 }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_dynamodb_capacity: acts" {
  resource = "aws_dynamodb_table"
  config   = { global_secondary_index = [{ name = "by-user", read_capacity = 5 }] }
  prior    = { global_secondary_index = [{ name = "by-user", read_capacity = 40 }] }
  schema {
    sets = [global_secondary_index]
  }
  expect {
    action = "none"
    rules  = ["aws_dynamodb_capacity"]
  }
}

test "aws_dynamodb_capacity: a real change stays" {
  resource     = "aws_dynamodb_table"
  config       = { global_secondary_index = [{ name = "by-user", read_capacity = 10 }] }
  prior        = { global_secondary_index = [{ name = "by-user", read_capacity = 40 }] }
  last_applied = { global_secondary_index = [{ name = "by-user", read_capacity = 5 }] }
  schema {
    sets = [global_secondary_index]
  }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_eks_network_tags: acts" {
  resource = "aws_subnet"
  config   = { tags = { Name = "a" } }
  prior    = { tags = { Name = "a", "kubernetes.io/cluster/main" = "shared" } }
  expect {
    action = "none"
    rules  = ["aws_eks_network_tags"]
  }
}

test "aws_eks_network_tags: a real change stays" {
  resource = "aws_subnet"
  config   = { tags = { Name = "a" } }
  prior    = { tags = { Name = "a", Owner = "b" } }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_eks_network_tags: a subnet that someone offered to public load balancers stays in the plan" {
  resource = "aws_subnet"
  config   = { tags = { Name = "a" } }
  prior    = { tags = { Name = "a", "kubernetes.io/role/elb" = "1" } }
  expect {
    action = "update"
    rules  = []
  }
}

test "aws_eks_network_tags: a role tag that someone deleted comes back" {
  resource = "aws_subnet"
  config   = { tags = { Name = "a", "kubernetes.io/role/internal-elb" = "1" } }
  prior    = { tags = { Name = "a" } }
  expect {
    planned = config
    rules   = []
  }
}

test "aws_eks_network_tags: the cluster's tag stays beside a role tag that is as configured" {
  resource = "aws_subnet"
  config   = { tags = { "kubernetes.io/role/elb" = "1" } }
  prior    = { tags = { "kubernetes.io/role/elb" = "1", "kubernetes.io/cluster/main" = "shared" } }
  expect {
    action = "none"
    rules  = ["aws_eks_network_tags"]
  }
}

test "aws_eks_network_tags: so it does on a network that has no tags of its own" {
  resource = "aws_vpc"
  config   = { tags = null }
  prior    = { tags = { "kubernetes.io/cluster/main" = "shared" } }
  expect {
    action = "none"
    rules  = ["aws_eks_network_tags"]
  }
}

test "aws_eks_network_tags: and beside a tag that is not known yet" {
  resource     = "aws_subnet"
  config       = { tags = { Name = unknown } }
  prior        = { tags = { Name = "a", "kubernetes.io/cluster/main" = "shared" } }
  last_applied = { tags = { Name = "a" } }
  expect {
    planned = { tags = { Name = unknown, "kubernetes.io/cluster/main" = "shared" } }
    rules   = ["aws_eks_network_tags"]
  }
}
