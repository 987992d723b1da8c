//! Which policy a saved plan was made under, and in which workspace.
//!
//! A plan is a zip archive. The stamp is its comment, which the CLIs ignore and which travels with
//! the file. A plan that OpenTofu has encrypted is a JSON object, and the stamp is one more member.
//! Version 1 of an encrypted plan's stamp is in the data folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::launch::Run;
use crate::os::atomic;
use crate::policy::{Mode, hex};
use crate::workspace::{WorkingFolder, package};

/// Version 1 has no `workspace`.
const FORMAT: u32 = 2;

/// The member of an encrypted plan that holds its stamp.
const MEMBER: &str = "trueplan_stamp";

/// What opens the record that ends an archive.
const END_MARK: &[u8] = b"PK\x05\x06";
/// The size of that record, whose last two bytes are the length of the comment that follows.
const END_SIZE: usize = 22;

/// All that decides what the rules do.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    trueplan: u32,
    pub policy: String,
    pub mode: Mode,
    pub skip: Vec<String>,
    /// `None` also from a wrapper, which may select any.
    pub workspace: Option<String>,
}

impl Stamp {
    pub fn new(run: &Run, policy_digest: &str) -> Self {
        Self {
            trueplan: FORMAT,
            policy: policy_digest.into(),
            mode: run.mode,
            skip: run.skip.clone(),
            workspace: (!run.wraps).then(|| run.workspace.clone()),
        }
    }

    /// `None` if `bytes` are no stamp that this version can read.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let is_known = |stamp: &Self| (1..=FORMAT).contains(&stamp.trueplan);
        serde_json::from_slice(bytes).ok().filter(is_known)
    }

    pub fn has_policy_of(&self, other: &Self) -> bool {
        (&self.policy, self.mode, &self.skip) == (&other.policy, other.mode, &other.skip)
    }

    /// `None` if the plan has no stamp that this version can read.
    pub fn read(working_folder: &WorkingFolder, plan: &Path) -> Option<Self> {
        if let Some((_, comment)) = comment(&File::open(plan).ok()?) {
            return Self::parse(&comment);
        }
        match encrypted(plan).and_then(|mut members| members.remove(MEMBER)) {
            Some(stamp) => Self::parse(stamp.get().as_bytes()),
            None => Self::parse(&fs::read(beside(working_folder, plan).ok()?).ok()?),
        }
    }

    pub fn write(&self, plan: &Path) -> Result<()> {
        let write = || -> Result<()> {
            let stamp = serde_json::to_vec(self)?;
            let file = File::options().read(true).write(true).open(plan)?;
            let Some((start, _)) = comment(&file) else {
                let mut members = encrypted(plan).context("it is no plan that trueplan knows")?;
                members.insert(MEMBER.into(), to_raw_value(self)?);
                return atomic::replace(plan, &serde_json::to_vec(&members)?, 0o600);
            };
            let length = u16::try_from(stamp.len())?;
            // The length goes last: readers pass over bytes that no length announces.
            file.write_all_at(&stamp, start)?;
            file.write_all_at(&length.to_le_bytes(), start - 2)?;
            Ok(file.set_len(start + u64::from(length))?)
        };
        write().with_context(|| format!("cannot record the policy in {}", plan.display()))
    }
}

/// Where an archive's comment starts, and the comment. `None` if `file` is no archive.
fn comment(file: &File) -> Option<(u64, Vec<u8>)> {
    let size = file.metadata().ok()?.len();
    let from = size.saturating_sub(END_SIZE as u64 + u64::from(u16::MAX));
    let mut tail = vec![0; usize::try_from(size - from).ok()?];
    file.read_exact_at(&mut tail, from).ok()?;
    memchr::memmem::rfind_iter(&tail, END_MARK).find_map(|at| {
        let (record, comment) = tail.get(at..)?.split_at_checked(END_SIZE)?;
        let length = u16::from_le_bytes(*record.last_chunk()?);
        (usize::from(length) == comment.len()).then(|| (size - u64::from(length), comment.into()))
    })
}

/// The members of a plan that OpenTofu has encrypted, each as it was written.
fn encrypted(plan: &Path) -> Option<BTreeMap<String, Box<RawValue>>> {
    let members: BTreeMap<_, _> = serde_json::from_slice(&fs::read(plan).ok()?).ok()?;
    members.contains_key("encrypted_data").then_some(members)
}

fn beside(working_folder: &WorkingFolder, plan: &Path) -> Result<PathBuf> {
    Ok(working_folder.own_data().join("plans").join(hex(package::sha256(plan)?.as_ref())))
}
