//! Records that an empty plan would have stored. The CLI saves nothing of such a plan, so `trueplan
//! run` puts them in the state after the apply.

use std::collections::BTreeMap;

use anyhow::Result;
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::holders::Holders;
use super::notes;
use crate::engine::Record;
use crate::launch::{Run, Task};
use crate::plugin::private::Private;
use crate::workspace::state::{Object, State};

/// One object's record as it is stored, which its salt makes unique, and as it should be.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct CatchUp {
    old: Record,
    new: Record,
}

impl CatchUp {
    /// What the private bytes of a planned change ask for.
    pub fn planned(private: &Bytes) -> Option<Self> {
        Self::of(&Private::split(private))
    }

    fn of(private: &Private) -> Option<Self> {
        let new = private.pending.catch_up.clone()?;
        Some(Self { old: private.record.clone()?, new })
    }
}

/// Leaves what a plan's `private` asks for to the `trueplan run` that started the CLI, if one did.
pub(super) fn note(run: &Run, private: &Private) -> Result<()> {
    match (run.task, run.folder.as_deref(), CatchUp::of(private)) {
        (Task::Proxy, folder @ Some(_), Some(catch_up)) => notes::append(folder, [catch_up]),
        _ => Ok(()),
    }
}

/// What some catch-ups come to in one state. One whose old record is gone has been overtaken, as by
/// a replacement, and is in neither field.
#[derive(Default)]
pub struct Matched<'s> {
    /// Objects with their new private bytes.
    pub changes: Vec<(&'s Object, Bytes)>,
    /// How many objects share their record with another, so that nothing tells which one was planned.
    pub twins: usize,
}

pub fn matched<'s>(catch_ups: &[CatchUp], state: &'s State) -> Result<Matched<'s>> {
    let holders = Holders::of(state);
    let mut wanted = BTreeMap::<_, Vec<_>>::new();
    for CatchUp { old, new } in catch_ups {
        wanted.entry(holders.places(old)).or_default().push(new);
    }
    let mut matched = Matched::default();
    for (places, mut records) in wanted {
        records.dedup();
        let object = places.first().and_then(|place| state.objects.get(*place));
        match (records.as_slice(), object.filter(|_| places.len() == 1)) {
            ([new], Some(object)) => {
                let private = Private { record: Some((*new).clone()), ..Private::default() };
                let provider = Private::split(&object.private).provider;
                matched.changes.push((object, private.stored(provider)?));
            }
            _ => matched.twins += places.len(),
        }
    }
    Ok(matched)
}
