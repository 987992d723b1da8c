//! Records that are behind, and that an empty plan cannot store.
//!
//! Only the user's own command writes the state. So such a record is put into the state that a
//! saved plan holds, or waits in the data folder until a later command reads the object.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::plan_file::{self, PlanFile};
use crate::engine::Record;
use crate::os::{atomic, files};
use crate::plugin::private::Private;
use crate::value::from_deep_json;
use crate::workspace::WorkingFolder;
use crate::workspace::state::StateText;

/// The folder of this format's files. Another format gets another.
const FOLDER: &str = "records.v1";

/// One object's record as it is stored, and as it should be.
///
/// The old record ties it to that object, since its salt is random. The seals of the new one tie it
/// to a state.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CatchUp {
    pub old: Record,
    pub new: Record,
}

impl CatchUp {
    /// What the private bytes of a planned change ask for.
    ///
    /// An update that is to store the record may never be reached, so until then its edit is unconfirmed.
    pub fn planned(private: &Bytes) -> Option<Self> {
        let Private { record, pending, .. } = Private::split(private);
        let new = if pending.carrier.is_some() { pending.unconfirmed() } else { pending.catch_up };
        Some(Self { old: record?, new: new? })
    }
}

/// The records that wait in the data folder for one workspace: at most one file an object.
pub struct Waiting {
    folder: PathBuf,
}

impl Waiting {
    pub fn of(working_folder: &WorkingFolder, workspace: &str) -> Self {
        let name = files::short_digest(workspace.as_bytes());
        Self { folder: working_folder.own_data().join(FOLDER).join(name) }
    }

    pub fn put(&self, catch_up: &CatchUp) -> Result<()> {
        files::make_private_folder(&self.folder)?;
        Ok(atomic::overwrite(&self.file(&catch_up.old), &[&serde_json::to_vec(catch_up)?])?)
    }

    /// What is to take the place of the `stored` record.
    pub fn successor(&self, stored: &Record) -> Option<Record> {
        let CatchUp { old, new } = from_deep_json(&fs::read(self.file(stored)).ok()?).ok()?;
        old.has_ledger_of(stored).then_some(new)
    }

    /// Removes what waits for an earlier record of the object that has the `stored` one.
    pub fn forget(&self, stored: &Record) {
        _ = fs::remove_file(self.file(stored));
    }

    fn file(&self, record: &Record) -> PathBuf {
        self.folder.join(files::short_digest(record.salt().as_bytes()))
    }
}

/// Writes the records that are behind into the state inside a saved `plan`, whose apply then stores them.
///
/// Returns `false` if the plan is encrypted.
pub fn embed(plan: &Path) -> Result<bool> {
    let Some(mut file) = PlanFile::open(plan)? else { return Ok(false) };
    if let Some(state) = unstored_in(plan, &mut file)?.map(|(state, _)| state) {
        atomic::replace(plan, &file.with_prior_state(&state)?, 0o600)?;
    }
    Ok(true)
}

/// The records that the apply of a saved `plan` leaves behind, since they were not [embedded](embed).
pub fn left_by(plan: &Path) -> Result<Vec<CatchUp>> {
    let Some(mut file) = PlanFile::open(plan)? else { return Ok(Vec::new()) };
    Ok(unstored_in(plan, &mut file)?.map(|(_, catch_ups)| catch_ups).unwrap_or_default())
}

/// The plan's state with its catch-ups made, and those. `None` if there are none.
fn unstored_in(plan: &Path, file: &mut PlanFile) -> Result<Option<(Vec<u8>, Vec<CatchUp>)>> {
    let key = |record: &Record| serde_json::to_string(record).ok();
    let mut wanted = HashMap::<_, Vec<_>>::new();
    for catch_up in plan_file::privates(plan)?.iter().flatten().filter_map(CatchUp::planned) {
        wanted.entry(key(&catch_up.old)).or_default().push(catch_up);
    }
    if wanted.is_empty() {
        return Ok(None);
    }
    let state = StateText::parse(file.prior_state_text()?)?;
    let mut holders = HashMap::<_, Vec<_>>::new();
    for (place, bytes) in state.privates().enumerate() {
        let private = Private::split(bytes);
        holders.entry(private.record.as_ref().and_then(key)).or_default().push((place, private));
    }
    let (mut changes, mut made) = (HashMap::new(), Vec::new());
    for (old, mut catch_ups) in wanted {
        // Twins can share a record, and nothing tells which of them was planned how.
        let holders = holders.remove(&old).unwrap_or_default();
        let is_for_all = holders.len() == catch_ups.len();
        catch_ups.dedup();
        let (true, [catch_up]) = (is_for_all, catch_ups.as_slice()) else { continue };
        for (place, Private { provider, .. }) in holders {
            changes.insert(place, Private::holding(catch_up.new.clone()).stored(provider)?);
        }
        made.push(catch_up.clone());
    }
    Ok((!made.is_empty()).then(|| (state.with_privates(&changes), made)))
}
