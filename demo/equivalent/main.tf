terraform {
  required_providers {
    local = { source = "hashicorp/local", version = "2.9.0" }
  }
}

variable "json" { default = "{\"port\":8080,\"tls\":true}" }

resource "local_file" "service" {
  filename = "service.json"
  content  = var.json
}
