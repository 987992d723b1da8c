//! What was at stake in the histories that were played, and the rates that they must keep.

use std::collections::BTreeMap;
use std::fmt;

use super::checks::{Fault, Property};
use super::excuses::Excuse;
use super::limits::Limit;

/// Of a hundred values of owners that the plain plan would undo, at least so many stay.
const LEAST_KEPT: u64 = 92;
/// Of a hundred promised values that moved after the plan, at most so many are undone with a warning.
const MOST_SENT_AS_SHOWN: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    History,
    /// A careless engine would have broken the property.
    AtStake(Property),
    /// An edit was lost.
    Excused(Excuse),
    Limited(Limit),
    OwnerKept,
    OwnerUndone,
    /// An owner's move since the plan was undone, with a warning that to keep it would change what
    /// the plan showed.
    SentAsShown,
}

#[derive(Default)]
pub struct Tally(BTreeMap<Event, u64>);

impl Tally {
    pub fn note(&mut self, event: Event) {
        *self.0.entry(event).or_default() += 1;
    }

    pub fn count(&self, event: Event) -> u64 {
        self.0.get(&event).copied().unwrap_or_default()
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(event, n)| *self.0.entry(event).or_default() += n);
    }

    /// Fails unless the property `holds`, and counts it if it was `at_stake`.
    pub fn check(
        &mut self,
        property: Property,
        at_stake: bool,
        holds: bool,
        detail: impl FnOnce() -> String,
    ) -> Result<(), Fault> {
        if at_stake {
            self.note(Event::AtStake(property));
        }
        if holds { Ok(()) } else { Err(Fault { property, detail: detail() }) }
    }

    /// Fails if Terraform has rejected a plan or a result.
    pub fn accepted<T>(&mut self, result: Result<T, String>) -> Result<T, Fault> {
        let property = Property::TerraformAccepts;
        self.note(Event::AtStake(property));
        result.map_err(|detail| Fault { property, detail })
    }

    /// How many edits were lost.
    pub fn excused(&self) -> u64 {
        Excuse::ALL.into_iter().map(|it| self.count(Event::Excused(it))).sum()
    }

    /// How many of the owners' values were kept, and how many were at stake.
    pub fn owners(&self) -> (u64, u64) {
        let kept = self.count(Event::OwnerKept);
        (kept, kept + self.count(Event::OwnerUndone))
    }

    /// Each rate that is not kept, and each property that was never at stake.
    pub fn shortfalls(&self) -> Vec<String> {
        let mut found = Vec::new();
        let histories = self.count(Event::History);
        for excuse in Excuse::ALL {
            let most = (excuse.ceiling() * histories).div_ceil(100_000);
            if self.count(Event::Excused(excuse)) > most {
                found.push(format!("{excuse:?} covers more than {most} lost edits"));
            }
        }
        let (kept, at_stake) = self.owners();
        if kept * 100 < at_stake * LEAST_KEPT {
            found.push(format!("fewer than {LEAST_KEPT}% of the owners' values are kept"));
        }
        let late = self.count(Event::AtStake(Property::OwnerSurvivesSavedPlan));
        if self.count(Event::SentAsShown) * 100 > late * MOST_SENT_AS_SHOWN {
            found.push("too many moves between a plan and its apply are undone".into());
        }
        let idle = Property::ALL.iter().filter(|it| self.count(Event::AtStake(**it)) == 0);
        found.extend(idle.map(|it| format!("{it:?} was never at stake")));
        found
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (event, n) in self.0.iter().filter(|it| !matches!(it.0, Event::Excused(_))) {
            writeln!(f, "{n:9} {event:?}")?;
        }
        for excuse in Excuse::ALL {
            let (n, ceiling) = (self.count(Event::Excused(excuse)), excuse.ceiling());
            writeln!(f, "{n:9} edits lost as {excuse:?} (at most {ceiling} in 100,000 histories)")?;
        }
        let (kept, at_stake) = self.owners();
        write!(f, "{:8.2}% of the owners' values kept", 100.0 * kept as f64 / at_stake as f64)
    }
}
