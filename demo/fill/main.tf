variable "team" { default = null }
variable "instance_type" { default = "t3.small" }

resource "aws_launch_template" "api" {
  name          = "api"
  image_id      = "ami-12c6146b"
  instance_type = var.instance_type
  tags          = var.team == null ? {} : { team = var.team }
}

# Stands for whatever restarts the servers when there is a new version.
resource "terraform_data" "rollout" {
  triggers_replace = aws_launch_template.api.latest_version
}
