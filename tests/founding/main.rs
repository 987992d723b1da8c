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
