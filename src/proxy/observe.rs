//! Watching a real plan for `trueplan suggest`, `trueplan explain` and `trueplan test --record`.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;

use crate::authoring::{policy_tests, suggest};
use crate::engine::{Observation, is_compatible};
use crate::launch::coordinator::Note;
use crate::launch::{Run, Task};
use crate::policy::Policy;
use crate::value::Value;

/// Passes what can be learnt from one planned object, and none of its secrets, to the command.
pub fn planned(run: &Run, observation: &Observation<'_>, policy: &Policy) -> Result<()> {
    let note = match run.task {
        Task::Suggest => suggest::finding(
            observation,
            suggest::User { workspace: &run.tag.workspace, is_applied: run.is_applied },
        )
        .map(Note::Finding),
        Task::RecordTests => {
            policy_tests::capture(observation, policy, run.today, &run.tag.workspace)
                .map(Note::Test)
        }
        _ => None,
    };
    note.map_or(Ok(()), |note| run.observe(note))
}

/// States that one call returned and a later one will bring back, each with something to remember.
///
/// A provider is never told which object a call is about, so the state is all there is to go by.
pub struct Seen<T>(RefCell<HashMap<(String, Value), Noted<T>>>);
type Noted<T> = Vec<(Value, T)>;

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Seen<T> {
    pub fn put(&self, type_name: &str, state: Value, memory: T) {
        self.0
            .borrow_mut()
            .entry((type_name.into(), state.field("id").clone()))
            .or_default()
            .push((state, memory));
    }

    pub fn has(&self, type_name: &str, state: &Value) -> bool {
        let all = self.0.borrow();
        let mut same_id =
            all.get(&(type_name.into(), state.field("id").clone())).into_iter().flatten();
        same_id.any(|(seen, _)| is_compatible(seen, state, true))
    }

    pub fn take(&self, type_name: &str, state: &Value) -> Option<T> {
        let mut all = self.0.borrow_mut();
        let same_id = all.get_mut(&(type_name.into(), state.field("id").clone()))?;
        // Terraform turns a missing list of blocks into an empty one.
        let at = same_id.iter().position(|(seen, _)| is_compatible(seen, state, true))?;
        Some(same_id.swap_remove(at).1)
    }
}
