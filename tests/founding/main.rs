//! The five problems that trueplan was made for. Each test shows the problem without trueplan, then
//! solves it with the rule that ships in `policies/`.

#[path = "../support/mod.rs"]
mod support;

mod cockroach;
mod elastic;
mod instance_group;
mod opsworks;
mod redshift;

use support::{Cli, Lab, Provider};

fn lab_using(pack: &str, cli: Cli, provider: Provider) -> Lab {
    let lab = Lab::new(cli, &[provider]);
    lab.policy(&format!("use \"{pack}\" {{ version = 1 }}"));
    lab
}

/// Configures AWS provider 3 to send these services' calls to `var.endpoint` and to make no others.
fn aws3(services: &[&str]) -> String {
    let endpoints = ["ec2", "iam", "sts"].iter().chain(services);
    let endpoints: String = endpoints.map(|name| format!("{name} = var.endpoint\n")).collect();
    format!(
        r#"variable "endpoint" {{}}
        provider "aws" {{
          skip_credentials_validation = true
          skip_get_ec2_platforms      = true
          skip_metadata_api_check     = true
          skip_requesting_account_id  = true
          endpoints {{
            {endpoints}
          }}
        }}"#
    )
}
