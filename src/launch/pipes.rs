//! Files of variables that can be read only once, as a tool that decrypts secrets hands them over.
//!
//! A run may start the CLI more than once. So it reads such a file itself, and serves it from
//! memory to each CLI, through a pipe of the same name in its private folder.

use std::ffi::{CString, OsStr};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result};

use super::{FOLDER_PREFIX, Invocation};
use crate::os::{files, streams};
use crate::workspace::WorkingFolder;

/// Points each `-var-file` of `invocation` that is a pipe at one that can be read again and again.
pub fn serve(
    invocation: &mut Invocation,
    working_folder: &WorkingFolder,
    run_folder: &Path,
) -> Result<()> {
    let named = invocation.options().into_iter().filter(|(name, _)| *name == "var-file");
    let mut named = Vec::from_iter(named.map(|(_, value)| value.to_owned()));
    named.sort();
    named.dedup();
    for (number, given) in named.iter().enumerate() {
        let path = working_folder.path.join(given);
        if is_pipe(&path) && !is_served(&path) {
            // The end of the name tells the CLI the syntax.
            let name = path.file_name().unwrap_or(OsStr::new("pipe"));
            let served = run_folder.join(format!("variables-{number}")).join(name);
            start(served.clone(), files::read(&path)?)
                .with_context(|| format!("cannot make the pipe {}", served.display()))?;
            invocation.replace_value("var-file", given, served.as_os_str());
        }
    }
    Ok(())
}

/// Whether another CLI can read the file at `path` without waiting, or taking anything from the user's.
pub fn can_read_again(path: &Path) -> bool {
    is_served(path) || (path.is_file() && !is_pipe(path))
}

/// A pipe among the files of variables that every command of the CLI reads.
pub fn loaded_unasked(working_folder: &WorkingFolder) -> Option<PathBuf> {
    let is_loaded = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.strip_suffix(".json").unwrap_or(&name);
        name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
    };
    files::list(&working_folder.path)
        .ok()?
        .into_iter()
        .find(|path| is_loaded(path) && is_pipe(path))
}

/// A name such as `/dev/stdin` counts whatever it leads to, since it means another file in each process.
fn is_pipe(path: &Path) -> bool {
    streams::number(path).is_some() || path.metadata().is_ok_and(|it| it.file_type().is_fifo())
}

fn is_served(path: &Path) -> bool {
    let run_folder = path.ancestors().nth(2).and_then(Path::file_name).unwrap_or_default();
    run_folder.as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes())
}

fn start(path: PathBuf, content: Vec<u8>) -> io::Result<()> {
    files::make_private_folder(path.parent().unwrap_or(&path))?;
    put_pipe(&path)?;
    let serve = move || -> io::Result<()> {
        loop {
            // Opening waits for a reader. The next one gets a new pipe, so that this one's ends.
            let mut pipe = File::options().write(true).open(&path)?;
            put_pipe(&path)?;
            _ = pipe.write_all(&content);
        }
    };
    thread::Builder::new().spawn(serve).map(drop)
}

#[expect(unsafe_code, reason = "no safe interface makes a named pipe on macOS")]
fn put_pipe(path: &Path) -> io::Result<()> {
    let draft = path.with_added_extension("next");
    let name = CString::new(draft.as_os_str().as_encoded_bytes())?;
    // SAFETY: `name` ends with a zero byte, and outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    fs::rename(draft, path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reader_gets_the_whole_content_once() {
        let folder = tempfile::tempdir().unwrap();
        let (path, content) = (folder.path().join("a/b.json"), vec![7; 1 << 17]);
        start(path.clone(), content.clone()).unwrap();
        assert!((0..50).all(|_| fs::read(&path).unwrap() == content));
    }
}
