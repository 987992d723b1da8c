//! What really happened to each place of an attribute, which the engine can only infer.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::excuses::Excuse;
use super::object::{Field, Shape, UNUSED};
use super::places::{INHERITED, Place, Places, agree};

/// One attribute in one apply.
pub struct Outcome {
    pub shape: Shape,
    /// It is a list or a document.
    pub is_sent_as_one: bool,
    /// The configuration as written and the default tags, and both as places.
    pub source: [Field; 2],
    pub written: Places,
    /// What a new object would have.
    pub built: Places,
    /// The live object at the time of the plan, just before the apply, and after it.
    pub seen: Places,
    pub before: Places,
    pub after: Places,
    /// The attribute is computed and not configured, so nothing can fail to arrive.
    pub left_to_provider: bool,
    /// `ignore_changes` names it.
    pub ignored: bool,
    /// The provider plans no change of it, whatever is configured.
    pub overlooked: bool,
}

/// How an apply through trueplan ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// It went well, and the record was stored.
    Stored,
    /// The plan was empty, and the CLI stored nothing of it.
    Unstored,
    /// The provider reported success, and dropped what it was sent.
    Dropped,
    Failed,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Record {
    #[default]
    Absent,
    /// A stored state stands in.
    Inferred,
    Real,
    Unreadable,
}

#[derive(Clone, Default)]
pub struct Memory {
    /// The configuration that last arrived. An edit is a difference from this.
    pub applied: Places,
    /// What `applied` was before applies that went wrong and left a list or a document untouched.
    /// Such an apply delivers nothing for certain, even where that had the value already.
    also_applied: Vec<Places>,
    /// Places whose live value was last set from outside.
    pub moved: BTreeSet<Place>,
    pub record: Record,
    /// It was real once. The engine may still have that, as after a change of the rule and back.
    pub had_record: bool,
    /// What a broken assumption passes off as applied at a place, until an apply through trueplan
    /// delivers that place and records it.
    false_pasts: BTreeSet<(Place, String, Excuse)>,
    /// The [`Outcome::source`] of the last apply, if that went well and all of it arrived.
    settled: Option<[Field; 2]>,
    /// An apply of this object has failed, bypassed trueplan or left an edit unrecorded, or its
    /// record was damaged.
    pub was_disturbed: bool,
    /// The edits that `ignore_changes` has held back, even if their values have come to be live.
    pub held_back: BTreeSet<Place>,
    /// The state as trueplan last returned it, and the places at which the provider had made it up.
    returned: Places,
    made_up: BTreeSet<Place>,
    /// If applies have bypassed trueplan since, the `applied` of a record that has survived them.
    bypassed: Option<Option<Places>>,
}

impl Memory {
    /// Of an imported object. What is configured otherwise is an edit, and the rest an owner's.
    pub fn imported(Outcome { shape, written, built, after: live, .. }: &Outcome) -> Self {
        let mut memory =
            Self { applied: written.clone(), record: Record::Inferred, ..Self::default() };
        for place in built.differences(live) {
            let has_more = *shape == Shape::List && live.at(place).len() > built.at(place).len();
            if written.at(place).is_empty() || (has_more && place != Place::Order) {
                memory.moved.insert(place);
            } else {
                memory.applied.copy(place, live);
            }
        }
        memory.pass_off(live, |_| Some(Excuse::NoRecordYet));
        memory.note_unset();
        memory
    }

    /// Whether `written` has something else at `place` than what was applied.
    pub fn is_edited(&self, written: &Places, place: Place) -> bool {
        !self.also_applied.iter().chain([&self.applied]).any(|it| it.agrees(written, place))
    }

    /// How often a list may hold `key` once it is edited to `due`. An owner's copies may stay beside
    /// the configured ones, and to delete one copy does not bring back those that an owner removed.
    pub fn merged_counts(
        &self,
        key: char,
        due: &Places,
        lives: [&Places; 2],
    ) -> RangeInclusive<usize> {
        let (due, applied) = (due.count(key), self.applied.count(key));
        let [seen, live] = lives.map(|it| it.count(key));
        let added = seen.max(live).saturating_sub(applied);
        let removed = if due < applied { applied.saturating_sub(seen.min(live)) } else { 0 };
        // A string that both sides added is one string.
        let is_single = due.max(seen).max(live) <= 1;
        due.saturating_sub(removed)..=if is_single { due } else { due + added }
    }

    /// Why the engine may take one of `values` for what was last applied at `place`.
    pub fn excuse(&self, place: Place, values: &[&Places]) -> Option<Excuse> {
        let fits = |past: &str| values.iter().any(|it| agree(place, past, it.at(place)));
        self.false_pasts.iter().find(|(at, past, _)| *at == place && fits(past)).map(|it| it.2)
    }

    pub fn has_false_past(&self, place: Place) -> bool {
        self.false_pasts.iter().any(|(at, ..)| *at == place)
    }

    /// Whether a real record holds just this `source`, and nothing has ever cast doubt on it.
    pub fn is_settled_on(&self, source: &[Field; 2]) -> bool {
        self.record == Record::Real && !self.was_disturbed && self.settled.as_ref() == Some(source)
    }

    /// Whether all of this `source` has arrived, and nothing says otherwise.
    pub fn is_unedited(&self, source: &[Field; 2]) -> bool {
        self.settled.as_ref() == Some(source) && self.false_pasts.is_empty()
    }

    fn pass_off(&mut self, past: &Places, excuse: impl Fn(Place) -> Option<Excuse>) {
        for place in self.applied.differences(past) {
            self.false_pasts.extend(excuse(place).map(|it| (place, past.at(place).into(), it)));
        }
    }

    pub fn note_outside_change(&mut self, before: &Places, after: &Places) {
        self.moved.extend(before.differences(after));
    }

    pub fn note_damage(&mut self) {
        (self.record, self.was_disturbed) = (Record::Unreadable, true);
    }

    /// The rule has other paths now, of which the record says nothing.
    pub fn note_new_claim(&mut self) {
        if self.record != Record::Unreadable {
            self.record = Record::Absent;
        }
    }

    /// The state has no record, since nothing was set or live. So it stands in for one.
    pub fn note_no_record(&mut self) {
        self.pass_off(&Places::default(), |_| Some(Excuse::NoRecordYet));
    }

    /// Without a real record, nothing says that an unset attribute was configured until now.
    pub fn note_unset(&mut self) {
        if self.record != Record::Real {
            self.pass_off(&Places::default(), |_| Some(Excuse::NoRecordYet));
        }
    }

    /// Nor can a stored state show an edit that only writes its value in another way.
    pub fn note_plan(&mut self, Outcome { written, built, .. }: &Outcome) {
        if self.record != Record::Real {
            let applied = self.applied.clone();
            self.pass_off(written, |at| {
                (applied.at(at) == built.at(at)).then_some(Excuse::NoRecordYet)
            });
        }
    }

    /// trueplan is about to refresh `stored`. A rule that `sees_values` records more than which
    /// entries there are.
    pub fn note_stored(&mut self, stored: &Places, sees_values: bool) {
        // Where an apply without trueplan left the state as it was, nothing gives it away.
        if let Some(Some(stale)) = self.bypassed.clone() {
            let returned = self.returned.clone();
            let looks_the_same = |at: Place| match at.key().filter(|_| !sees_values) {
                Some(key) => stored.has(key) == returned.has(key),
                None => stored.at(at) == returned.at(at),
            };
            self.pass_off(&stale, |at| looks_the_same(at).then_some(Excuse::Bypassed));
        }
        if self.record == Record::Absent {
            let made_up = self.made_up.clone();
            let excuse = self.bypassed.as_ref().map_or(Excuse::NoRecordYet, |_| Excuse::Bypassed);
            self.pass_off(stored, |at| {
                Some(if made_up.contains(&at) { Excuse::ProviderLied } else { excuse })
            });
        }
    }

    /// trueplan has had `state` stored, with an inferred record if it `records` and had none.
    pub fn note_returned(&mut self, state: Places, records: bool) {
        (self.returned, self.bypassed) = (state, None);
        self.made_up.clear();
        if self.record == Record::Absent && records {
            self.record = Record::Inferred;
        }
    }

    /// The state that was just returned has values that never landed.
    pub fn note_made_up(&mut self, live: &Places) {
        self.made_up.extend(self.returned.differences(live));
    }

    /// `record_survives` is for a provider that hands back private bytes which are not its own.
    pub fn note_plain_apply(&mut self, outcome: &Outcome, record_survives: bool) {
        if self.bypassed.is_some() || self.record != Record::Absent {
            let stale = self.bypassed.take().unwrap_or_else(|| Some(self.applied.clone()));
            self.bypassed = Some(stale.filter(|_| record_survives));
        }
        if self.record != Record::Unreadable || !record_survives {
            self.record = Record::Absent;
        }
        let is_behind = record_survives && self.settled.as_ref() != Some(&outcome.source);
        self.was_disturbed = true;
        self.note_arrivals(outcome, Ending::Stored);
        self.settled.take_if(|_| is_behind);
    }

    /// `records` says whether a rule needs a record here and the apply can write one.
    pub fn note_apply(&mut self, outcome: &Outcome, ending: Ending, records: bool) {
        let Outcome { written, seen, before, ignored, .. } = outcome;
        let is_news = self.settled.as_ref() != Some(&outcome.source);
        let is_overtaken = is_news && seen != before;
        let is_unrecorded = is_news && ending == Ending::Unstored;
        self.was_disturbed |=
            matches!(ending, Ending::Dropped | Ending::Failed) || is_overtaken || is_unrecorded;
        let applied = self.applied.clone();
        if *ignored && is_news && self.had_record {
            self.held_back.extend(applied.differences(written));
            self.held_back.extend((outcome.shape == Shape::Scalar).then_some(Place::Value(UNUSED)));
        } else if !*ignored && ending == Ending::Stored {
            self.held_back.clear();
        }
        self.note_arrivals(outcome, ending);
        // A stored state cannot show that a computed attribute has left the configuration since.
        if self.record != Record::Real && ending == Ending::Unstored && outcome.left_to_provider {
            self.pass_off(&applied, |_| Some(Excuse::NoRecordYet));
        }
        // A default tag that an owner had set already stays the owner's, until a record says otherwise.
        let is_shared =
            |at: &Place| self.applied.at(*at).contains(INHERITED) && applied.at(*at).is_empty();
        let shared = Vec::from_iter(applied.differences(&self.applied).filter(is_shared));
        for at in shared.into_iter().filter(|_| ending == Ending::Unstored) {
            self.applied.copy(at, &applied);
        }
        // A first record takes the configuration on trust where nothing was sent.
        if self.record != Record::Real && *ignored {
            self.pass_off(written, |_| Some(Excuse::NoRecordYet));
        }
        if outcome.overlooked {
            self.pass_off(written, |_| Some(Excuse::ProviderLied));
        }
        let is_recorded = ending == Ending::Stored && records;
        if is_recorded {
            self.false_pasts.retain(|(at, ..)| self.applied.at(*at) != written.at(*at));
            (self.record, self.had_record) = (Record::Real, true);
        } else if ending == Ending::Stored && self.record != Record::Unreadable {
            self.record = Record::Absent;
        }
        self.settled.take_if(|_| is_overtaken || is_unrecorded);
    }

    /// The user has declared the configuration applied, wherever a rule `records` it.
    pub fn note_adoption(&mut self, outcome: &Outcome, records: bool) {
        self.record = if records { Record::Real } else { Record::Absent };
        if records {
            self.had_record = true;
            self.moved.extend(outcome.built.differences(&outcome.after));
            (self.applied, self.settled) = (outcome.written.clone(), Some(outcome.source.clone()));
            self.false_pasts.clear();
            self.also_applied.clear();
        }
    }

    fn note_arrivals(&mut self, outcome: &Outcome, ending: Ending) {
        let went_well = matches!(ending, Ending::Stored | Ending::Unstored);
        let Outcome { shape, written, built, seen, before, after, .. } = outcome;
        let was_sent = went_well && !outcome.ignored;
        if was_sent {
            self.also_applied.clear();
        } else if !went_well && outcome.is_sent_as_one && before == after && after != built {
            self.also_applied.push(self.applied.clone());
        }
        let has_arrived = |place: Place| match place {
            _ if outcome.left_to_provider => !outcome.ignored && ending != Ending::Failed,
            Place::Order if was_sent => true,
            Place::Value(key) if was_sent && *shape == Shape::List => {
                let counts = self.merged_counts(key, built, [seen, before]);
                counts.contains(&after.count(key)) || seen.agrees(built, place)
            }
            // An owner's elements may stand between the configured ones.
            Place::Order => {
                after.at(place) == built.at(place)
                    || (after != before
                        && after.agrees(built, place)
                        && built.at(place).chars().all(|key| after.count(key) == built.count(key)))
            }
            // A host is not taken out of a block that is missing.
            Place::Host(key, _) if built.has(key) && !after.has(key) && !seen.has(key) => false,
            _ => {
                after.agrees(built, place)
                    || (ending != Ending::Failed && seen.agrees(built, place))
            }
        };
        for place in
            self.applied.differences(written).filter(|at| has_arrived(*at)).collect::<Vec<_>>()
        {
            self.applied.copy(place, written);
        }
        for place in before.differences(after).filter(|at| after.at(*at) == built.at(*at)) {
            self.moved.remove(&place);
        }
        self.settled = (went_well && self.applied == *written).then(|| outcome.source.clone());
    }
}
