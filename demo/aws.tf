# scripts/demo adds this file to the AWS examples. It sends every call to a local emulator.
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "3.74.1" }
  }
}

variable "endpoint" {}

provider "aws" {
  region     = "us-east-1"
  access_key = "demo"
  secret_key = "demo"

  skip_credentials_validation = true
  skip_get_ec2_platforms      = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  endpoints {
    autoscaling = var.endpoint
    ec2         = var.endpoint
    iam         = var.endpoint
    sts         = var.endpoint
  }
}
