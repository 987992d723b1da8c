//! How a repository requires trueplan: with an input variable whose validation only `true` passes.
//!
//! The CLIs ignore a `TF_VAR_` for a variable that is not declared. The value never differs, since
//! a saved plan holds it and its apply may not change it.

use std::path::PathBuf;

use crate::workspace::WorkingFolder;
use crate::workspace::backend;
use crate::workspace::cli_config::Cli;
use crate::workspace::configuration::{File, Module};

pub const VARIABLE: &str = "under_trueplan";

/// The file of the root module that declares the variable, for either CLI.
pub fn declared_in(working_folder: &WorkingFolder) -> Option<PathBuf> {
    let declares =
        |file: &File| file.blocks("variable", 1).iter().any(|block| block.labels == [VARIABLE]);
    let mut files =
        Cli::BOTH.into_iter().flat_map(|cli| Module::read(&working_folder.path, cli).files);
    files.find(declares).map(|file| file.path)
}

/// The setting that satisfies it. A remote backend may pass even an undeclared one on to its service.
pub fn setting(working_folder: &WorkingFolder) -> Option<(String, &'static str)> {
    (!backend::is_remote(working_folder) || declared_in(working_folder).is_some())
        .then(|| (format!("TF_VAR_{VARIABLE}"), "true"))
}
