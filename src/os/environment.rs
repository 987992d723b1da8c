//! The environment of this process. No other file reads it.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// An empty variable counts as unset, as it does for Terraform.
pub fn get(name: impl AsRef<OsStr>) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub fn path(name: &str) -> Option<PathBuf> {
    get(name).map(PathBuf::from)
}

/// `None` also if it is not Unicode.
pub fn text(name: &str) -> Option<String> {
    exact(name).filter(|value| !value.is_empty())
}

/// As [`text`], for a variable whose being empty means something.
pub fn exact(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Sets or unsets a variable of this process, which must have one thread.
#[expect(unsafe_code, reason = "no safe interface changes the environment")]
pub fn set(name: &str, value: Option<OsString>) {
    // SAFETY: no other thread exists that could read the environment.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
}

pub fn all() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os()
}

/// The meaning of a variable that holds one of some words, in any case. `None` if it is unset or blank.
pub fn choice<T: Copy>(name: &str, words: &[(&str, T)]) -> anyhow::Result<Option<T>> {
    let value = get(name).unwrap_or_default();
    let given = value.to_string_lossy().trim().to_lowercase();
    let found = words.iter().find(|(word, _)| *word == given).map(|(_, meaning)| *meaning);
    let mut allowed = Vec::from_iter(words.iter().map(|(word, _)| format!("{word:?}")));
    let last = allowed.pop().unwrap_or_default();
    anyhow::ensure!(
        found.is_some() || given.is_empty(),
        "{name} is {value:?}. Set it to {} or {last}, or unset it",
        allowed.join(", ")
    );
    Ok(found)
}
