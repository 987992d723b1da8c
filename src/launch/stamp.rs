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

use super::plan_file::PlanFile;
use super::unignore::{LetThrough, Unignored};
use super::{Launch, can_match};
use crate::os::atomic;
use crate::policy::{Addressed, Fingerprints, Mode, Rule, cover, hex, module_and_type};
use crate::value::Glob;
use crate::workspace::configuration::types::Types;
use crate::workspace::{WorkingFolder, package};

/// Version 2 has nothing after `workspace`, and version 1 nothing after `skip`.
const FORMAT: u32 = 3;
/// What `blocks` may take of an archive's comment, which holds 65,535 bytes.
const MAX_BLOCKS_BYTES: usize = 60_000;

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
    /// Those that could apply to the plan, unless they are too many.
    #[serde(default)]
    blocks: Option<Fingerprints>,
    /// Whether anything in the plan needed attention.
    #[serde(default)]
    pub attention: bool,
    /// What the plan's copies of modules no longer ignore.
    #[serde(default, skip_serializing_if = "Unignored::is_empty")]
    pub unignored: Unignored,
    /// Only of an encrypted plan. Any other shows this itself.
    #[serde(default, skip_serializing_if = "LetThrough::is_empty")]
    pub let_through: LetThrough,
}

impl Stamp {
    pub fn new(launch: &Launch, plan: &Path) -> Self {
        let Launch { run, policy, .. } = launch;
        let is_small = |blocks: &Fingerprints| {
            serde_json::to_vec(blocks).is_ok_and(|it| it.len() <= MAX_BLOCKS_BYTES)
        };
        Self {
            trueplan: FORMAT,
            policy: policy.digest.clone(),
            mode: run.mode,
            skip: run.skip.clone(),
            workspace: (!run.wraps).then(|| run.tag.workspace.clone()),
            blocks: Some(applicable(launch, plan)).filter(is_small),
            attention: false,
            unignored: run.unignored.clone(),
            let_through: LetThrough::new(),
        }
    }

    /// `None` if `bytes` are no stamp that this version can read.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let is_known = |stamp: &Self| (1..=FORMAT).contains(&stamp.trueplan);
        serde_json::from_slice(bytes).ok().filter(is_known)
    }

    /// What keeps a plan with the stamp `then` from being applied under this one, as a clause each.
    pub fn changes_since(&self, then: &Self) -> Vec<String> {
        match self.blocks.as_ref().zip(then.blocks.as_ref()) {
            Some((now, then)) => now.changes_since(then),
            None if (&self.policy, self.mode, &self.skip)
                == (&then.policy, then.mode, &then.skip) =>
            {
                Vec::new()
            }
            None => vec!["the plan does not say which rules it had".into()],
        }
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

/// The blocks that could apply to an object of `plan`. A `deny_plan` is none, since it judges the plan again.
///
/// An encrypted plan does not show its objects, so there the types of the configuration and of the
/// locked providers stand in.
fn applicable(Launch { run, policy, working_folder, .. }: &Launch, plan: &Path) -> Fingerprints {
    let addresses = PlanFile::open(plan).ok().flatten().and_then(|mut plan| plan.addresses().ok());
    let mut by_type = BTreeMap::<_, Vec<_>>::new();
    for address in addresses.iter().flatten() {
        by_type.entry(module_and_type(address).1).or_default().push(address);
    }
    let stand_ins = addresses
        .is_none()
        .then(|| Types::configured(working_folder).zip(working_folder.locked().ok()));
    let reaches = |resources: &[Glob], patterns: &[Addressed]| {
        resources.iter().any(|glob| match &stand_ins {
            None => by_type
                .iter()
                .filter(|(name, _)| glob.matches(name))
                .flat_map(|(_, all)| all)
                .any(|it| cover(patterns, std::slice::from_ref(it))),
            Some(None) => true,
            Some(Some((types, locked))) => {
                types.names.iter().any(|name| glob.matches(name))
                    || locked.iter().any(|it| can_match(glob, &it.address.name))
            }
        })
    };
    // A `deny` also covers an object whose address is not known.
    let picks = |rule: &Rule| {
        reaches(&rule.resources, if rule.as_deny().is_some() { &[] } else { &rule.addresses })
    };
    Fingerprints::of(policy, run.today, picks, |protection| reaches(&protection.resources, &[]))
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
    Ok(working_folder.data_dir.join("trueplan/plans").join(hex(package::sha256(plan)?.as_ref())))
}
