//! The `trueplan` binary. This library exists for that binary and its fuzz targets, and is no API.
#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::indexing_slicing,
        clippy::string_slice
    )
)]

mod authoring;
mod cli;
mod engine;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzz;
mod launch;
mod os;
mod plugin;
mod policy;
mod proxy;
mod report;
mod value;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

/// Runs as the proxy when launched under a provider's name, and as the command line otherwise.
#[doc(hidden)]
pub fn main() -> ExitCode {
    os::memory::take_small_pages();
    let launched_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = launched_as.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with("terraform-provider-") { proxy::main(&launched_as) } else { cli::main() }
}
