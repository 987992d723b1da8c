//! The cache on disk: private, bounded, and safe to share between processes.
//!
//! An entry is a file named by a salted digest of its key. It holds a checksum of that name and
//! the content, then the content, and appears by a rename. Whatever goes wrong is a miss.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use aws_lc_rs::digest::{Context, Digest, SHA256, SHA256_OUTPUT_LEN};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;

use crate::os::{atomic, environment, files};

/// The folder of this format's entries. Another format gets another.
const FORMAT: &str = "trueplan-v1";
const MAX_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 4096;
/// How old an entry's time must be before a hit renews it.
const RENEW_AFTER: Duration = Duration::from_secs(3600);
const SALT: &str = "salt";

/// A salted digest.
pub type Key = [u8; SHA256_OUTPUT_LEN];

pub struct Store {
    /// `None` if the cache is off or cannot be trusted.
    folder: Option<PathBuf>,
    salt: [u8; 32],
}

/// Where the entries are. It is always a folder of trueplan's own, inside the one that the user names.
pub fn folder() -> Option<PathBuf> {
    let home = || {
        Some(
            environment::path("XDG_CACHE_HOME")
                .or_else(|| Some(environment::path("HOME")?.join(".cache")))?
                .join("trueplan"),
        )
    };
    Some(environment::path("TRUEPLAN_CACHE_DIR").or_else(home)?.join(FORMAT))
}

pub fn is_on() -> Result<bool> {
    Ok(environment::choice("TRUEPLAN_CACHE", &[("on", true), ("off", false)])?.unwrap_or(true))
}

impl Store {
    pub fn from_env() -> Result<Self> {
        Ok(Self::open(is_on()?.then(folder).flatten()))
    }

    pub fn is_usable(&self) -> bool {
        self.folder.is_some()
    }

    fn open(folder: Option<PathBuf>) -> Self {
        let salt = folder.as_deref().and_then(|folder| prepare(folder).ok());
        Self { folder: folder.filter(|_| salt.is_some()), salt: salt.unwrap_or_default() }
    }

    pub fn key(&self, parts: &[&[u8]]) -> Key {
        let mut context = Context::new(&SHA256);
        context.update(&self.salt);
        for part in parts {
            context.update(&(part.len() as u64).to_le_bytes());
            context.update(part);
        }
        let mut key = Key::default();
        key.copy_from_slice(context.finish().as_ref());
        key
    }

    pub fn get(&self, key: Key) -> Option<Bytes> {
        let mut file = File::open(self.folder.as_ref()?.join(file_name(key))).ok()?;
        let found =
            file.metadata().ok().filter(|found| is_private(found) && found.len() <= MAX_BYTES)?;
        let mut stored = Vec::with_capacity(found.len() as usize);
        file.read_to_end(&mut stored).ok()?;
        let (sum, content) = stored.split_at_checked(SHA256_OUTPUT_LEN)?;
        if checksum(key, &[content]).as_ref() != sum {
            return None;
        }
        if found.modified().ok()?.elapsed().is_ok_and(|age| age > RENEW_AFTER) {
            _ = file.set_modified(SystemTime::now());
        }
        Some(Bytes::from(stored).slice(SHA256_OUTPUT_LEN..))
    }

    /// Stores `parts`, one after the other, if it can.
    pub fn put(&self, key: Key, parts: &[&[u8]]) {
        let Some(folder) = &self.folder else { return };
        let sum = checksum(key, parts);
        _ = atomic::overwrite(&folder.join(file_name(key)), &[&[sum.as_ref()], parts].concat())
            .and_then(|()| trim(folder, MAX_BYTES, MAX_ENTRIES));
    }
}

fn file_name(key: Key) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(key)
}

fn checksum(key: Key, parts: &[&[u8]]) -> Digest {
    let mut context = Context::new(&SHA256);
    context.update(&key);
    parts.iter().for_each(|part| context.update(part));
    context.finish()
}

/// Whoever can write an entry can vouch for a provider binary.
fn is_private(found: &fs::Metadata) -> bool {
    found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o077 == 0
}

/// Makes the folder and its salt if need be, and returns the salt.
fn prepare(folder: &Path) -> io::Result<[u8; 32]> {
    files::make_private_folder(folder)?;
    if !is_private(&fs::symlink_metadata(folder)?) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let path = folder.join(SALT);
    let read = || {
        fs::read(&path)
            .and_then(|salt| salt.try_into().map_err(|_| io::ErrorKind::InvalidData.into()))
    };
    read().or_else(|error: io::Error| {
        let mut salt = [0; 32];
        getrandom::fill(&mut salt).map_err(|_| io::ErrorKind::Other)?;
        // Of two processes that start together, the first one's salt stays.
        _ = if error.kind() == io::ErrorKind::NotFound {
            atomic::create(&path, &salt)
        } else {
            atomic::overwrite(&path, &[&salt])
        };
        read()
    })
}

/// Removes the least recently used entries until the rest is within the bounds.
fn trim(folder: &Path, max_bytes: u64, max_entries: usize) -> io::Result<()> {
    let mut entries: Vec<_> = (fs::read_dir(folder)?.flatten())
        .filter(|entry| entry.file_name() != SALT)
        .filter_map(|entry| Some((entry.metadata().ok()?, entry.path())))
        .collect();
    entries.sort_by_key(|(found, _)| std::cmp::Reverse(found.modified().ok()));
    let mut bytes = 0;
    for (number, (found, path)) in entries.iter().enumerate() {
        bytes += found.len();
        if bytes > max_bytes || number >= max_entries {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn store(parent: &tempfile::TempDir) -> (Store, PathBuf) {
        let folder = parent.path().join(FORMAT);
        (Store::open(Some(folder.clone())), folder)
    }

    #[test]
    fn a_damaged_cut_or_misplaced_entry_is_a_miss() {
        let parent = tempfile::tempdir().unwrap();
        let (store, folder) = store(&parent);
        let (key, other) = (store.key(&[b"a", b"b"]), store.key(&[b"ab"]));
        store.put(key, &[b"one", b"two"]);
        assert_eq!(store.get(key).unwrap(), "onetwo");
        fs::copy(folder.join(file_name(key)), folder.join(file_name(other))).unwrap();
        assert_eq!(store.get(other), None);
        let whole = fs::read(folder.join(file_name(key))).unwrap();
        for damaged in [&whole[..whole.len() - 1], &whole[..3], &[&whole[..], b"x"].concat()] {
            fs::write(folder.join(file_name(key)), damaged).unwrap();
            assert_eq!(store.get(key), None);
        }
    }

    #[test]
    fn a_folder_that_others_can_enter_is_not_used() {
        let parent = tempfile::tempdir().unwrap();
        let (first, folder) = store(&parent);
        first.put(first.key(&[]), &[b"x"]);
        assert!(store(&parent).0.get(first.key(&[])).is_some());
        fs::set_permissions(folder, PermissionsExt::from_mode(0o777)).unwrap();
        assert_eq!(store(&parent).0.get(first.key(&[])), None);
    }

    #[test]
    fn the_least_recently_used_entries_go_first() {
        let parent = tempfile::tempdir().unwrap();
        let (store, folder) = store(&parent);
        let keys: Vec<Key> = (0..4).map(|number| store.key(&[&[number]])).collect();
        for (age, &key) in keys.iter().enumerate() {
            store.put(key, &[&[0; 68]]);
            let then = SystemTime::now() - RENEW_AFTER * 2 * (age as u32 + 1);
            File::open(folder.join(file_name(key))).unwrap().set_modified(then).unwrap();
        }
        store.get(keys[3]).unwrap();
        let present =
            || keys.iter().map(|&key| folder.join(file_name(key)).exists()).collect::<Vec<_>>();
        trim(&folder, 300, 9).unwrap();
        assert_eq!(present(), [true, true, false, true]);
        trim(&folder, 300, 1).unwrap();
        assert_eq!(present(), [false, false, false, true]);
    }
}
