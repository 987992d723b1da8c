//! The proxy: what runs when Terraform launches this binary as a provider.

use std::path::Path;
use std::process::ExitCode;

/// Serves the provider that `launched_as` (`…/terraform-provider-<type>`) stands for.
pub fn main(_launched_as: &Path) -> ExitCode {
    ExitCode::FAILURE
}
