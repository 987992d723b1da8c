//! The arguments that ask for more than a choice between the live value and the plain one.
//!
//! For each, the oracle says what a user without trueplan would have to do to get the same: write
//! another value, or pass `-replace`. The run must end as one of those ways does.

mod removal;
mod ways;

pub use removal::Removal;

use super::adapter::Plan;
use super::checks::{Fault, Plans, Property};
use super::history::Run;
use super::limits::Limit;
use super::object::{Attr, Field, Object};
use super::plain::{Action, Plain, Resource};
use super::policy::Extra;
use super::provider::{EARLY_NAME, Mishap, lowered_scalar};
use super::tally::{Event, Tally};
use super::world::World;
use ways::Way;

impl World {
    pub fn run_with(&mut self, extra: Extra, run: Run, tally: &mut Tally) -> Result<(), Fault> {
        self.provider.last = None;
        let (open, resolved) = (self.resource(run), self.resource(Run { unknown: None, ..run }));
        let twin = self.twin(self.policy.respells());
        let refreshed = self.refreshed(tally)?;
        self.provider.token = (extra == Extra::Send && self.ignored != Some(Attr::Main))
            .then(|| self.config[Attr::Main].clone());
        let plan = tally.accepted(refreshed.plan(&open, &mut self.provider))?;
        let (property, ways) = self.ways(extra, &twin, &open, &resolved);
        let limit = self.limit_on_emptiness(extra);
        limit.into_iter().for_each(|it| tally.note(Event::Limited(it)));
        if plan.denied && limit == Some(Limit::IgnoredBound) {
            return Ok(());
        } else if plan.denied {
            return self.check_verdict(&plan, run, &twin, &ways, true, tally);
        }
        if extra == Extra::OnCreate && matches!(plan.action, Action::Create | Action::Replace) {
            let is_open = plan.planned.as_ref().unwrap()[Attr::Version] == Field::Unknown;
            let acts = self.config[Attr::Name].value() == Some(EARLY_NAME);
            tally.check(Property::RecomputeActsOnCreate, true, is_open == acts, || {
                format!("the plan is {:?}", plan.planned)
            })?;
        }

        let seen = self.provider.live.clone();
        if let Some((attr, change)) = run.meanwhile {
            self.change_outside(attr, change);
        }
        let before = self.provider.live.clone();
        let mut endings = Vec::from_iter(ways.iter().map(|way| (twin.clone(), way.clone())));
        if extra == Extra::Clamp && seen != before && plan.action <= Action::Update {
            let late = self.twin(false);
            let ways = self.late_ways(&late, &resolved);
            endings.extend(ways.into_iter().map(|way| (late.clone(), way)));
        }
        self.provider.mishap = run.mishap;
        let applied = refreshed.apply(&plan, &resolved, &mut self.provider);
        self.provider.mishap = None;
        let said;
        (self.trueplan, said) = tally.accepted(applied)?;
        self.note_returned();
        if said.denied {
            let in_time = self.provider.last.is_none();
            tally
                .check(Property::DenyFires, false, in_time, || "it came after the apply".into())?;
            return self.check_verdict(&plan, run, &twin, &ways, true, tally);
        }

        let ends = |(twin, way): &(Plain, Way)| {
            let mut twin = twin.clone();
            (twin.provider.live, twin.provider.mishap) = (before.clone(), run.mishap);
            let action = twin.action(&way.resource(&open));
            twin.apply(&way.resource(&resolved), action == Action::Replace);
            (action, twin.provider.live)
        };
        // An unknown makes an update of a plan that may yet come to nothing.
        let is_exact = open.config == resolved.config && seen == before && limit.is_none();
        let fits = |ending: &&(Plain, Way)| {
            let (action, live) = ends(ending);
            let in_place = action.max(plan.action) <= Action::Update;
            live == self.provider.live && (action == plan.action || (in_place && !is_exact))
        };
        let taken = endings.iter().find(fits);
        tally.check(property, endings.len() == 1, taken.is_some(), || {
            let (live, due) = (&self.provider.live, Vec::from_iter(endings.iter().map(ends)));
            format!("{:?} made {live:?}, and not one of {due:?}", plan.action)
        })?;
        if let Some((_, Way::Losing(excuse, _))) = taken {
            tally.note(Event::Excused(*excuse));
        }
        if seen == before {
            // An apply that failed may have gone any of several ways.
            let ways = Vec::from_iter(endings.iter().filter(fits).map(|(_, way)| way.clone()));
            self.check_verdict(&plan, run, &twin, &ways, false, tally)?;
        }

        let stores_nothing = plan.action == Action::None && open.config != resolved.config;
        if plan.action > Action::Update {
            self.memories = Default::default();
        }
        self.note_apply(&self.outcomes(seen.as_ref(), before.as_ref()), stores_nothing);
        self.note_removal(plan.action, stores_nothing || seen != before);
        if self.policy.respells() {
            self.check_spelling(&plan, tally)?;
        } else if seen == before {
            self.check_state(tally)?;
        }
        if seen == before && !run.destroy && self.provider.trouble().is_none() {
            self.check_rest(extra, &Resource { force_replace: false, ..resolved }, tally)?;
        }
        Ok(())
    }

    fn plans<'a>(&self, plan: &Plan, run: Run, twin: &'a Plain) -> Plans<'a> {
        Plans {
            policy: self.policy,
            run,
            prior: twin.state.as_ref(),
            action: plan.action,
            planned: None,
            reports_kept: plan.reports_kept,
            reports_lost: plan.reports_lost,
            denied: plan.denied,
            plain_action: plan.action,
            plain: None,
        }
    }

    /// What a `deny` has to judge if the run goes this `way`.
    fn due(&self, plan: &Plan, twin: &Plain, way: &Way) -> Option<Object> {
        let resource = way.resource(&self.resource(Run::default()));
        let mut due = match plan.action {
            Action::None | Action::Update => twin.in_place(&resource)?.0,
            Action::Replace | Action::Create => resource.config?,
            Action::Delete => return None,
        };
        if self.config[Attr::Size] == Field::Null {
            due[Attr::Size] = Field::Null;
        }
        Some(due)
    }

    /// One of the `ways` must give the `deny` its reason, or none if it has not `denied`.
    fn check_verdict(
        &self,
        plan: &Plan,
        run: Run,
        twin: &Plain,
        ways: &[Way],
        denied: bool,
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        let plans = self.plans(plan, run, twin);
        let check = |way, tally: &mut Tally| {
            tally.check_deny(&plans, self.due(plan, twin, way).as_ref(), denied)
        };
        let way = ways.iter().find(|way| check(way, &mut Tally::default()).is_ok());
        check(way.unwrap_or(&ways[0]), tally)
    }

    /// The state is what the provider returned, in the planned spelling if that means the same and
    /// the apply did not fail.
    fn check_spelling(&self, plan: &Plan, tally: &mut Tally) -> Result<(), Fault> {
        let (Some(call), Some(planned)) = (&self.provider.last, &plan.planned) else {
            return Ok(());
        };
        let (state, failed) =
            (self.trueplan.state(), call.mishap.is_some_and(|it| it != Mishap::Drops));
        let due = match &call.actual {
            Some(actual) if !failed => Some(respelled(actual, planned)),
            actual => actual.clone(),
        };
        // Of a value that was not known, the apply's own plan chose the spelling.
        let holds = state == due
            || (planned[Attr::Main] == Field::Unknown
                && !failed
                && state
                    .as_ref()
                    .zip(due.as_ref())
                    .is_some_and(|(it, due)| respelled(due, it) == *it));
        let property =
            if due == call.actual { Property::StateIsTrue } else { Property::SpellingStays };
        tally.check(property, true, holds, || format!("the state is {state:?}, and not {due:?}"))
    }

    /// The next plan is empty, unless an edit that leaves no record has won against a bound, or a spelling is protected.
    fn check_rest(
        &mut self,
        extra: Extra,
        resource: &Resource,
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        let is_protected = extra == Extra::Results && !self.policy.respells();
        if is_protected || (extra == Extra::Clamp && self.is_edited_out_of_bounds()) {
            return Ok(());
        }
        if let Some(limit) = self.limit_on_emptiness(extra) {
            tally.note(Event::Limited(limit));
            return Ok(());
        }
        let refreshed = self.trueplan.refreshed(&mut self.provider);
        let next = tally.accepted(refreshed.plan(resource, &mut self.provider))?;
        tally.check(Property::PlansConverge, true, next.action == Action::None, || {
            format!("the next plan is {:?}, to {:?}", next.action, next.planned)
        })
    }
}

/// `returned` with the subject as `expected` spells it, if only their case differs.
pub fn respelled(returned: &Object, expected: &Object) -> Object {
    let mut object = returned.clone();
    if lowered_scalar(&returned[Attr::Main]) == lowered_scalar(&expected[Attr::Main]) {
        object[Attr::Main] = expected[Attr::Main].clone();
    }
    object
}
