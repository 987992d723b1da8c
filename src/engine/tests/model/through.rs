//! `through_ignore_changes`. Each plan under `ignore_changes` is made once more with the engine ignoring
//! in the CLI's place, and the two may differ only by an edit.

use super::adapter::{Plan, Trueplan};
use super::checks::{Fault, Property};
use super::memory::{Outcome, Record};
use super::object::{Attr, Field, Object, Shape};
use super::oracle::Case;
use super::places::{Place, Places};
use super::plain::{Action, Resource};
use super::tally::Tally;
use super::world::World;

impl World {
    pub fn check_through(
        &self,
        refreshed: &Trueplan,
        resources: [&Resource; 2],
        ignoring: &Plan,
        outcomes: &[Outcome; 4],
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        let (Some(attr), Some(_)) = (self.ignored, refreshed.state()) else { return Ok(()) };
        let [open, resolved] = resources.map(|it| Resource { is_unignored: true, ..it.clone() });
        let mut provider = self.provider.clone();
        let plan = tally.accepted(refreshed.plan(&open, &mut provider))?;
        let case = Case::new(self, attr, outcomes);
        let (memory, written) = (case.memory, case.written);
        let acts = (memory.had_record || memory.was_disturbed)
            && case.rules().any(|rule| rule.goes_through(self.kind, attr));
        let is_edited = |place: Place| {
            !memory.applied.agrees(written, place)
                || memory.has_false_past(place)
                || memory.held_back.contains(&place)
        };
        let told =
            || format!("it plans {:?}, and `ignore_changes` {:?}", plan.planned, ignoring.planned);
        let is_same = (plan.action, &plan.planned, plan.denied)
            == (ignoring.action, &ignoring.planned, ignoring.denied);
        // The model does not count it as an edit to unset what is blank.
        let is_unsure = memory.was_disturbed
            || !memory.held_back.is_empty()
            || (self.config[attr] == Field::Null && case.shape() == Shape::Scalar);
        let may_differ =
            acts && (is_unsure || !memory.is_unedited(&outcomes[attr as usize].source));
        tally.check(Property::OnlyEditsGoThrough, !may_differ, may_differ || is_same, told)?;

        let field = |object: &Option<Object>| object.as_ref().map(|it| it[attr].clone());
        if plan.action.max(ignoring.action) <= Action::Update && !plan.denied && !ignoring.denied {
            let [ours, theirs] = [&plan, ignoring]
                .map(|it| self.places(it.planned.as_ref(), self.kind.subject.mirror(attr)));
            let is_together = attr == Attr::Main && self.policy.is_together();
            let only_edits = is_together || ours.differences(&theirs).all(is_edited);
            tally.check(Property::OnlyEditsGoThrough, false, only_edits, told)?;

            let is_due = acts
                && memory.record == Record::Real
                && case.shape() == Shape::Scalar
                && !memory.was_disturbed
                && open.config == resolved.config
                && self.config[attr] != Field::Null
                && memory.applied != Places::default()
                && memory.applied.differences(written).next().is_some()
                && memory.applied.differences(written).all(|at| !memory.has_false_past(at));
            if is_due {
                let plain = self
                    .twin(self.policy.mends())
                    .in_place(&Resource { ignored: None, ..open.clone() });
                let arrives = field(&plan.planned) == field(&plain.map(|it| it.0));
                tally.check(Property::EditGoesThrough, true, arrives, told)?;
            }
        }
        // The apply knows more than the plan did, and must still agree with it.
        let as_ignored = || refreshed.apply(ignoring, resources[1], &mut self.provider.clone());
        if !plan.denied && as_ignored().is_ok() {
            tally.accepted(refreshed.apply(&plan, &resolved, &mut provider))?;
        }
        Ok(())
    }
}
