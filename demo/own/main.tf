variable "capacity" { default = 2 }

resource "aws_launch_template" "workers" {
  name          = "workers"
  image_id      = "ami-12c6146b"
  instance_type = "t3.small"
}

resource "aws_autoscaling_group" "workers" {
  name               = "workers"
  availability_zones = ["us-east-1a"]
  min_size           = 1
  max_size           = 10
  desired_capacity   = var.capacity

  wait_for_capacity_timeout = "0"

  launch_template {
    id      = aws_launch_template.workers.id
    version = "$Latest"
  }
}
