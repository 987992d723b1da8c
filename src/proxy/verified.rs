//! Checking a provider against the lock file, and remembering that for as long as its files are untouched.

mod constraints;

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use super::layers::cache::Store;
use crate::launch::Launch;
use crate::workspace::{Locked, Package};

/// A file written again within one tick of its file system's clock keeps its times.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A package whose checksum the lock file accepts, and whose version the configuration does.
pub struct Verified {
    package: Package,
    hash: String,
    fingerprint: String,
}

impl Verified {
    pub fn new(
        package: Package,
        locked: &Locked,
        store: &Store,
        run_folder: Option<&Path>,
    ) -> Result<Self> {
        constraints::check(locked)?;
        Self::checksummed(package, locked, store, run_folder)
    }

    fn checksummed(
        package: Package,
        locked: &Locked,
        store: &Store,
        run_folder: Option<&Path>,
    ) -> Result<Self> {
        // The processes of a run take turns, so that the second finds what the first has stored.
        let links = run_folder.filter(|_| store.is_usable()).map(|it| locked.address.folder_in(it));
        let _turn = links.and_then(|links| File::open(links).ok()).filter(|it| it.lock().is_ok());
        let (fingerprint, settled) = fingerprint(&package)?;
        let key = store.key(&[b"checksum", fingerprint.as_bytes()]);
        let stored = store.get(key).and_then(|hash| String::from_utf8(hash.into()).ok());
        let hash = stored.clone().map_or_else(|| package.hash(), Ok)?;
        let verified = Self { package, hash, fingerprint };
        if stored.is_none() && settled && verified.executable().is_ok() {
            store.put(key, &[verified.hash.as_bytes()]);
        }
        locked.accept(&verified.hash)?;
        Ok(verified)
    }

    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The program to start. Fails if the package has changed since it was verified.
    pub fn executable(&self) -> Result<&Path> {
        let unchanged = fingerprint(&self.package)?.0 == self.fingerprint;
        ensure!(
            unchanged,
            "the provider in {} changed while this command was running. Run it again",
            self.package.folder.display()
        );
        Ok(&self.package.executable)
    }
}

/// Has the run's providers hashed while the CLI starts, and while it is busy with the ones before.
/// Each proxy still verifies its own, and reports what is wrong.
pub fn hash_ahead(launch: &Launch) {
    let is_needed = launch.invocation.uses_policy() && !launch.proxied.is_empty();
    let store = is_needed.then(Store::from_env).and_then(Result::ok).filter(Store::is_usable);
    let Some(store) = store else { return };
    let (working_folder, folder) = (launch.working_folder.clone(), launch.folder().to_owned());
    _ = std::thread::Builder::new().spawn(move || {
        for locked in working_folder.locked().unwrap_or_default() {
            let hash = |package| Verified::checksummed(package, &locked, &store, Some(&folder));
            _ = working_folder.package(&locked).and_then(hash);
        }
    });
}

/// What changes whenever a file of the package does, and whether that is sure to hold from now on.
///
/// It rests on the change time, which no program can set.
fn fingerprint(package: &Package) -> Result<(String, bool)> {
    let (mut fingerprint, mut settled) = (String::new(), true);
    let folder = package.folder.canonicalize().unwrap_or_else(|_| package.folder.clone());
    for file in package.files()? {
        let found =
            std::fs::metadata(&file).with_context(|| format!("cannot read {}", file.display()))?;
        let name = file
            .strip_prefix(&package.folder)
            .or_else(|_| file.strip_prefix(&folder))
            .unwrap_or(&file);
        let times = [found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec()];
        fingerprint +=
            &format!("{name:?} {} {} {} {times:?}\n", found.dev(), found.ino(), found.len());
        let changed =
            Duration::new(found.ctime().unsigned_abs(), found.ctime_nsec().unsigned_abs() as u32);
        let tick = if found.ctime_nsec() == 0 { COARSE_TICK } else { FINE_TICK };
        settled &=
            SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed.saturating_add(tick));
    }
    Ok((fingerprint, settled))
}
