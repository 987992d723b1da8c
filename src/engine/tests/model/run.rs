//! One plan and its apply through trueplan, beside the same through Terraform alone.

use super::adapter::Said;
use super::checks::{Fault, Plans, Property};
use super::history::Run;
use super::limits::{limit_on_consistency, limit_on_convergence, protects_unknown};
use super::memory::{Ending, Memory, Outcome, Record};
use super::object::{Attr, Field, Object, Subject, UNUSED};
use super::oracle::{Case, Fate};
use super::places::Place;
use super::plain::{Action, Plain, Resource};
use super::policy::Rule;
use super::provider::Mishap;
use super::tally::{Event, Tally};
use super::world::World;

impl World {
    pub fn run(&mut self, run: Run, tally: &mut Tally) -> Result<(), Fault> {
        self.provider.last = None;
        let (open, resolved) = (self.resource(run), self.resource(Run { unknown: None, ..run }));
        let mut twin = self.twin(self.policy.mends());
        if protects_unknown(self)
            && twin.action(&Resource { force_replace: false, ..resolved.clone() }) == Action::None
        {
            twin.provider.mended &= self.policy.main == Rule::Reveal;
        }
        let refreshed = self.refreshed(tally)?;
        let plan = tally.accepted(refreshed.plan(&open, &mut self.provider))?;
        let (is_written, form) = (plan.keeps_form.is_some(), plan.keeps_form != Some(false));
        tally
            .check(Property::TextKeepsItsForm, is_written, form, || "its text is another".into())?;
        let inherits = self.policy.inherits && plan.action == Action::Replace;
        let in_place = plan.action <= Action::Update && twin.state.is_some();

        let (prior, plain) = (twin.state.clone(), twin.in_place(&open));
        let unmended = self.policy.mends().then(|| self.twin(false).in_place(&open)).flatten();
        let plans = Plans {
            policy: self.policy,
            run,
            prior: prior.as_ref(),
            action: plan.action,
            planned: plan.planned.as_ref(),
            reports_kept: plan.reports_kept,
            reports_lost: plan.reports_lost,
            denied: plan.denied,
            plain_action: twin.action(&open),
            plain: plain.as_ref().map(|it| (&it.0, &unmended.as_ref().unwrap_or(it).0)),
        };
        tally.check_plan(&plans)?;
        let seen = self.provider.live.clone();
        let at_plan = self.outcomes(seen.as_ref(), seen.as_ref());
        self.memories.iter_mut().zip(&at_plan).for_each(|(memory, it)| memory.note_plan(it));
        self.check_through(&refreshed, [&open, &resolved], &plan, &at_plan, tally)?;
        let is_unedited =
            |(memory, outcome): (&Memory, &Outcome)| memory.is_unedited(&outcome.source);
        let only_drift =
            self.memories.iter().zip(&at_plan).all(is_unedited) && !self.looks_caught_up(&at_plan);
        let is_hidden = only_drift && plan.action < plans.plain_action;
        tally.check(
            Property::DriftNeedsNoRecord,
            is_hidden,
            !(only_drift && plan.is_record_only),
            || "the plan is a record-only update".into(),
        )?;
        let forced = plain.as_ref().map_or(&[][..], |it| &it.1);
        tally.check_replacement(&plans, forced, &Case::new(self, Attr::Main, &at_plan))?;

        let mut due = resolved.config.clone();
        if in_place {
            due = twin.in_place(&resolved).map(|it| it.0);
            if Case::new(self, Attr::Size, &at_plan).fate(Place::Value(UNUSED)) == Fate::Kept {
                due.iter_mut().for_each(|due| due[Attr::Size] = Field::Null);
            }
        }
        let size_fate = Case::new(self, Attr::Size, &at_plan).fate(Place::Value(UNUSED));
        if inherits && size_fate == Fate::Kept {
            due.iter_mut().for_each(|due| due[Attr::Size] = Field::Null);
        }
        if plan.denied {
            return tally.check_deny(&plans, due.as_ref(), true);
        }

        if let Some((attr, change)) = run.meanwhile {
            self.change_outside(attr, change);
        }
        let before = self.provider.live.clone();
        (self.provider.mishap, twin.provider.mishap) = (run.mishap, run.mishap);
        let applied = refreshed.apply(&plan, &resolved, &mut self.provider);
        self.provider.mishap = None;
        if let (Err(_), None, Some(limit)) =
            (&applied, &self.provider.last, limit_on_consistency(self, run))
        {
            tally.note(Event::Limited(limit));
            return Ok(());
        }
        let said;
        (self.trueplan, said) = tally.accepted(applied)?;
        self.note_returned();
        if said.stopped {
            let is_harmless = seen != before && self.provider.last.is_none();
            return tally.check(Property::StopIsHarmless, true, is_harmless, String::new);
        }
        if said.denied {
            let in_time = self.provider.last.is_none();
            tally
                .check(Property::DenyFires, false, in_time, || "it came after the apply".into())?;
            return tally.check_deny(&plans, due.as_ref(), true);
        }
        if let (Some(due), Some(before), Some(after)) = (&mut due, &before, &self.provider.live)
            && in_place
        {
            let resized = after[Attr::Size] != before[Attr::Size];
            due[Attr::Size] = if resized { after[Attr::Size].clone() } else { Field::Null };
        }
        if let (Some(due), Some(after), true) = (&mut due, &self.provider.live, inherits)
            && self.config[Attr::Size] != Field::Null
        {
            due[Attr::Size] = after[Attr::Size].clone();
        }
        tally.check_deny(&plans, due.as_ref(), false)?;

        twin.apply(&resolved, plan.action == Action::Replace);
        let mut outcomes = self.outcomes(seen.as_ref(), before.as_ref());
        // `ignore_changes` holds nothing back from a new object.
        outcomes.iter_mut().for_each(|it| it.ignored &= in_place);
        if in_place {
            let at_apply = self.outcomes(before.as_ref(), before.as_ref());
            let keeps =
                self.check_in_place([&at_plan, &outcomes, &at_apply], &twin, &said, tally)?
                    && run.unknown.is_none();
            let silent = || "a value is kept in silence".into();
            tally.check(Property::KeptIsReported, keeps, !keeps || plan.reports_kept, silent)?;
        } else if inherits {
            self.check_successor(&outcomes, &twin, tally)?;
        } else {
            let (live, plain) = (&self.provider.live, &twin.provider.live);
            tally.check(Property::BuiltAsWritten, true, live == plain, || {
                format!("the object is {live:?}, plainly {plain:?}")
            })?;
            self.memories = Default::default();
        }
        let was_edited =
            self.memories.iter().zip(&outcomes).any(|(memory, it)| memory.applied != it.written);
        // An empty plan with an unknown, which `ignore_changes` can make, has no record to store.
        let stores_nothing = plan.action == Action::None && open.config != resolved.config;
        // Nor has an object without a record anything that a later one could replace.
        let is_dropped = (run.plain_overrides || !self.trueplan.has_record())
            && self.provider.last.is_none()
            && !plan.is_record_only;
        let is_behind = self
            .memories
            .iter()
            .zip(&outcomes)
            .any(|(memory, it)| memory.was_disturbed || !memory.is_unedited(&it.source));
        self.note_apply(&outcomes, stores_nothing || is_dropped);
        if is_dropped && !self.trueplan.has_record() {
            self.memories.iter_mut().for_each(Memory::note_no_record);
        }
        if run.meanwhile.is_none() {
            self.check_state(tally)?;
        }
        let is_calm = run.meanwhile.is_none() && self.provider.trouble().is_none();
        if is_calm && !run.destroy && self.plans_again && !(stores_nothing && is_behind) {
            let resource = Resource { force_replace: false, ..resolved };
            self.check_next_plan(twin, &resource, was_edited, tally)?;
        }
        Ok(())
    }

    /// Without a sure record, a live value that has come to be the configured one looks like an edit to it.
    fn looks_caught_up(&self, at_plan: &[Outcome; 4]) -> bool {
        let (main, stored) = (Attr::Main as usize, self.trueplan.state());
        (self.memories[main].record != Record::Real || self.memories[main].was_disturbed)
            && at_plan[main].seen == at_plan[main].built
            && stored.is_some_and(|it| it[Attr::Main] != self.config[Attr::Main])
    }

    /// Returns whether an owner's value had to be kept against the plain plan.
    fn check_in_place(
        &self,
        [at_plan, outcomes, at_apply]: [&[Outcome; 4]; 3],
        twin: &Plain,
        said: &Said,
        tally: &mut Tally,
    ) -> Result<bool, Fault> {
        let mut keeps = false;
        for (attr, outcome) in Attr::CONFIGURABLE.into_iter().zip(outcomes) {
            let plain = self.places(twin.provider.live.as_ref(), attr);
            let cases = [at_plan, outcomes, at_apply].map(|it| Case::new(self, attr, it));
            keeps |=
                tally.check_update(cases.each_ref(), &plain, &outcome.after, said.sent_as_shown)?;
        }
        let version = |live: &Option<Object>| live.as_ref().map(|it| it[Attr::Version].clone());
        let same = version(&self.provider.live) == version(&twin.provider.live);
        tally.check(Property::SameAsPlain, false, same, || "the version differs".into())?;
        Ok(keeps)
    }

    /// Holds the object that has replaced another to the fates of an update.
    fn check_successor(
        &mut self,
        outcomes: &[Outcome; 4],
        twin: &Plain,
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        let has_default = self.kind.subject == Subject::Tier && !self.kind.legacy;
        for (attr, outcome) in Attr::CONFIGURABLE.into_iter().zip(outcomes) {
            let is_computed = attr == Attr::Size || (attr == Attr::Main && has_default);
            if is_computed && self.config[attr] == Field::Null {
                // A computed scalar that is not configured is the owner's, whoever set it.
                self.memories[attr as usize].moved.insert(Place::Value(UNUSED));
                self.memories[attr as usize].note_unset();
            }
            let (plain, case) =
                (self.places(twin.provider.live.as_ref(), attr), Case::new(self, attr, outcomes));
            let keeps = tally.check_update([&case; 3], &plain, &outcome.after, false)?;
            tally.check(Property::SuccessorInherits, keeps, true, String::new)?;
            if outcome.after == plain {
                self.memories[attr as usize] = Memory::default();
            }
        }
        Ok(())
    }

    pub fn note_apply(&mut self, outcomes: &[Outcome; 4], stores_nothing: bool) {
        let ending = match self.provider.trouble() {
            Some(Mishap::Drops) => Ending::Dropped,
            Some(_) => Ending::Failed,
            None if stores_nothing => Ending::Unstored,
            None => Ending::Stored,
        };
        let unreadable = self.trueplan.record_is_unreadable();
        for (attr, outcome) in Attr::CONFIGURABLE.into_iter().zip(outcomes) {
            let (records, memory) = (self.records(attr), &mut self.memories[attr as usize]);
            memory.note_apply(outcome, ending, records && !unreadable);
            if memory.record == Record::Unreadable && !unreadable {
                memory.record = Record::Absent;
            }
        }
        self.note_returned();
        if self.provider.trouble() == Some(Mishap::FailsAndStoresThePlan) {
            for (memory, outcome) in self.memories.iter_mut().zip(outcomes) {
                memory.note_made_up(&outcome.after);
            }
        }
    }

    pub fn check_state(&self, tally: &mut Tally) -> Result<(), Fault> {
        let Some(call) = self.provider.last.as_ref().filter(|call| call.mishap.is_none()) else {
            return Ok(());
        };
        let state = self.trueplan.state();
        tally.check(Property::StateIsTrue, true, state == call.actual, || {
            format!("the state is {state:?}, and the provider returned {:?}", call.actual)
        })
    }

    /// The next plan is empty, unless the provider never settles without trueplan either.
    fn check_next_plan(
        &mut self,
        mut twin: Plain,
        resource: &Resource,
        was_edited: bool,
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        twin.refresh();
        if twin.action(resource) != Action::None {
            return Ok(());
        }
        let refreshed = self.trueplan.refreshed(&mut self.provider);
        let next = tally.accepted(refreshed.plan(resource, &mut self.provider))?;
        tally.check(Property::RecordsConverge, true, !next.is_record_only, || {
            "the next plan is a record-only update".into()
        })?;
        if let (Some(prior), Some(planned)) = (refreshed.state(), &next.planned)
            && next.action != Action::None
            && let Some(limit) = limit_on_convergence(self, &prior, planned, was_edited)
        {
            tally.note(Event::Limited(limit));
            return Ok(());
        }
        tally.check(Property::PlansConverge, true, next.action == Action::None, || {
            format!("the next plan is {:?}, to {:?}", next.action, next.planned)
        })
    }
}
