//! The parts of the environment that a provider's answers may depend on.

use std::collections::BTreeMap;
use std::ffi::OsString;

use crate::launch::without_shims;
use crate::os::environment;

/// Variables that differ from one launch or shell to the next and mean nothing to a provider.
const PASSING: [&str; 7] = [
    "TRACEPARENT",
    "TRACESTATE",
    "TF_CLI_CONFIG_FILE",
    "TF_PLUGIN_MAGIC_COOKIE",
    "OLDPWD",
    "SHLVL",
    "_",
];
const PASSING_PREFIXES: [&str; 2] = ["PLUGIN_", "TRUEPLAN_"];

/// Values that turn a feature on or off, or leave it unset.
const SWITCH_VALUES: [&str; 11] =
    ["", "0", "1", "true", "false", "t", "f", "yes", "no", "on", "off"];

/// Which variables are set, with the values of those that look like switches.
///
/// A schema depends on no more than that. Other values, such as a job's number, would make every
/// run in CI a miss.
pub fn switches() -> Vec<u8> {
    encode(|value| {
        if SWITCH_VALUES.iter().any(|switch| value.eq_ignore_ascii_case(switch)) {
            value
        } else {
            "*".into()
        }
    })
}

/// All variables with their values, and the working folder.
pub fn values() -> Vec<u8> {
    let folder = std::env::current_dir().unwrap_or_default();
    [&encode(|value| value), folder.as_os_str().as_encoded_bytes()].concat()
}

fn encode(view: impl Fn(OsString) -> OsString) -> Vec<u8> {
    let passes = |name: &str| {
        PASSING.contains(&name) || PASSING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    let variables: BTreeMap<_, _> =
        environment::all().filter(|(name, _)| !name.to_str().is_some_and(passes)).collect();
    let entry = |(name, value): (OsString, OsString)| {
        let value = if name == "PATH" { without_shims(&value) } else { value };
        [name.as_encoded_bytes(), b"=", view(value).as_encoded_bytes(), b"\0"].concat()
    };
    variables.into_iter().flat_map(entry).collect()
}
