//! Changing values in the provider's answer, and noting how the apply gets them back.

use super::Planner;
use super::admit::{Draft, Unworkable};
use crate::engine::packed::Packed;
use crate::engine::pending::Patch;
use crate::engine::proposal::Proposal;
use crate::value::{Position, Value};

/// A value for a position in planned.
pub type Correction<'p> = Proposal<'p, (Position, Value)>;

impl<'p, P> Planner<'_, 'p, P> {
    pub async fn put(
        &mut self,
        start: &Draft,
        chosen: &[&Correction<'p>],
    ) -> Result<Draft, Unworkable> {
        let mut draft = start.clone();
        for Proposal { change: (at, value), .. } in chosen {
            // What lies inside an unknown is unknown already.
            if !(value.is_unknown() && draft.answer.planned.at(at).is_unknown()) {
                draft.answer.planned.put(at, value.clone())?;
            }
        }
        Ok(draft)
    }

    /// Notes how to get `theirs`, the plan before the corrections, back from the final one.
    pub fn note_patches(&mut self, theirs: &Value, draft: &Draft) {
        let ours = &draft.answer.planned;
        let mut places: Vec<Position> =
            theirs.departures(ours).iter().map(|at| theirs.before_sets(at).into()).collect();
        places.dedup();
        let patch = |at: Position| Patch {
            theirs: Packed(theirs.at(&at).clone()),
            ours: Packed(ours.at(&at).clone()),
            at,
        };
        self.pending.patches = places.into_iter().map(patch).collect();
    }
}
