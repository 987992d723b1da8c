//! The process that started this one.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

use super::files;

/// The same for every launch by one process, and another when its number is used again.
pub fn id() -> String {
    let pid = std::os::unix::process::parent_id();
    let started = started(pid).unwrap_or_default();
    format!("{pid}-{}", files::short_digest(started.as_bytes()))
}

/// Its binary and its arguments.
pub fn command_line() -> Option<(PathBuf, Vec<OsString>)> {
    let pid = std::os::unix::process::parent_id();
    if let Ok(line) = fs::read(format!("/proc/{pid}/cmdline")) {
        let words = line.strip_suffix(b"\0")?.split(|byte| *byte == 0).skip(1);
        let program = fs::read_link(format!("/proc/{pid}/exe")).ok()?;
        return Some((program, words.map(|word| OsStr::from_bytes(word).into()).collect()));
    }
    let (program, line) = (ps("comm=", pid)?, ps("args=", pid)?);
    let arguments = line.strip_prefix(&program)?.split_whitespace().map(OsString::from).collect();
    Some((program.into(), arguments))
}

/// For a system without `/proc`.
fn ps(column: &str, pid: u32) -> Option<String> {
    let output =
        Command::new("/bin/ps").args(["-ww", "-o", column, "-p", &pid.to_string()]).output();
    Some(String::from_utf8_lossy(&output.ok()?.stdout).trim().into())
}

fn started(pid: u32) -> Option<String> {
    let Ok(status) = fs::read_to_string(format!("/proc/{pid}/stat")) else {
        return ps("lstart=", pid);
    };
    // The start time is the 22nd field. The second is a name, which may hold spaces.
    let ticks = status.rsplit_once(") ")?.1.split(' ').nth(19)?;
    Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default() + ticks)
}
