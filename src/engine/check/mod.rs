//! The check of every rewrite. It knows no kind of rule.
//!
//! Rules only propose. A proposal is tried, and the plan that comes of it is held against the plan
//! without it, which for the first proposal is the plain plan. So whatever holds for each step
//! holds between the plain plan and the result.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use super::walk::changes::{Change, Changes, What};
use super::walk::site::{Compared, Site, Walk, covers, touches};
use super::{Action, Answer};
use crate::policy::Protection;
use crate::value::{Block, Position, Slot, Step, Value, prefixes};

/// What a proposal says that it does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    /// In prior.
    pub place: Position,
    pub intent: Intent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Intent {
    /// The value stays as it is.
    Keep,
    /// The same, and the configuration now says so. The plan need not have changed it.
    Pin,
    /// The elements of the list stay in their order.
    KeepOrder,
    /// The collection does not get one of its new elements.
    LeaveOut,
    /// Some of the changes here go.
    Reshape,
    /// The same of a document, which is judged as one text. Only a `protect` looks inside.
    ReshapeText,
    /// The value becomes unknown. The plan that the apply makes decides, and is checked in its turn.
    Defer,
    /// The plan gets a change that it did not have.
    Add,
    /// The provider is asked for a change in place that the configuration only implies.
    Ask,
    /// The value moves, in place, to one that is neither live nor configured.
    Move,
}

impl Intent {
    /// Whether the plan may get a change by it.
    pub fn adds(self) -> bool {
        matches!(self, Self::Add | Self::Ask | Self::Move)
    }
}

impl Claim {
    /// Whether one of `changes` is of the kind and at the place that this claim is about.
    pub fn meets(&self, changes: &Changes) -> bool {
        self.among(changes).next().is_some()
    }

    /// Whether it is plain without trying that this would hide one of the `protected` changes.
    pub fn would_hide(&self, protected: &Changes) -> bool {
        match self.intent {
            Intent::Keep
            | Intent::KeepOrder
            | Intent::Reshape
            | Intent::ReshapeText
            | Intent::LeaveOut
            | Intent::Move => self.meets(protected),
            Intent::Defer => protected.at(&self.place, &What::Value).iter().any(is_definite),
            Intent::Add | Intent::Ask | Intent::Pin => false,
        }
    }

    fn among<'c>(&'c self, changes: &'c Changes) -> Box<dyn Iterator<Item = &'c Change> + 'c> {
        let place = &self.place;
        match self.intent {
            Intent::Keep
            | Intent::Pin
            | Intent::Reshape
            | Intent::ReshapeText
            | Intent::Defer
            | Intent::Add
            | Intent::Ask
            | Intent::Move => Box::new(changes.around(place)),
            Intent::KeepOrder => Box::new(changes.at(place, &What::Order).iter()),
            Intent::LeaveOut => Box::new(changes.at(place, &What::Element).iter()),
        }
    }
}

/// Why a rewrite may not stand. A path is where the harm would be.
#[derive(Debug)]
pub enum Objection<'p> {
    /// The value that was to stay came back as another.
    NotKept,
    /// The value that was to change did not.
    NotChanged,
    AddsChange(Vec<Step>),
    Graver(Action),
    /// A change that the configuration asks for, and that nothing claims, is gone or is another.
    LosesEdit(Vec<Step>),
    Protected(&'p Protection, Vec<Step>),
}

/// A plan, with the configuration that it was asked for with.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub config: &'a Value,
    pub answer: &'a Answer,
    /// The provider refused this configuration, so `answer` is only Terraform's proposal.
    pub refused: bool,
}

/// What stays the same while the proposals for one object are checked.
#[derive(Clone, Copy)]
pub struct Check<'a, 'p> {
    pub schema: &'a Block,
    pub prior: &'a Value,
    /// How the proposing rules pair elements.
    pub walk: Walk<'a>,
    /// Those that outrank the proposing rules.
    pub protections: &'a [&'p Protection],
}

impl<'p> Check<'_, 'p> {
    /// Holds `after` against `before`, each with its [changes](Self::changes). Returns the paths of the
    /// changes that went away although no claim is about them: they followed from one that is.
    pub fn judge(
        &self,
        (before, was): (Version<'_>, &Changes),
        (after, is): (Version<'_>, &Changes),
        claims: &BTreeSet<Claim>,
    ) -> Result<Vec<Vec<Step>>, Objection<'p>> {
        let has = |intent| claims.iter().filter(move |claim| claim.intent == intent);
        let mut staying = has(Intent::Keep).chain(has(Intent::Pin)).chain(has(Intent::KeepOrder));
        if staying.any(|claim| claim.among(is).any(is_definite)) {
            return Err(Objection::NotKept);
        }

        let [old, new] = [before, after].map(|version| self.action(version));
        let mut in_place = has(Intent::Ask).chain(has(Intent::Move)).peekable();
        if in_place.peek().is_some() && new == Action::Replace && old != new {
            return Err(Objection::Graver(new));
        }
        // A neighbour's value that is no longer carried over is a change that has gone.
        let has_effect =
            |claim: &Claim| claim.meets(is) || (claim.intent == Intent::Ask && claim.meets(was));
        if !in_place.all(has_effect) {
            return Err(Objection::NotChanged);
        }
        if !before.refused && !claims.iter().any(|claim| claim.intent.adds()) {
            if new.gravity() > old.gravity() {
                return Err(Objection::Graver(new));
            }
            let reshaped = marked(
                has(Intent::Reshape).chain(has(Intent::ReshapeText)).chain(has(Intent::Defer)),
                is,
            );
            let added = |change: &&Change| {
                is_definite(change) && !is_among(change, &reshaped) && !is_foreseen(change, was, is)
            };
            if let Some(change) = is.iter().find(added) {
                return Err(Objection::AddsChange(change.path.clone()));
            }
        }

        for (protection, walk) in self.pairings() {
            let (was, is) = (self.protected(protection, &walk, before), self.paired(&walk, after));
            let deferred = marked(has(Intent::Defer), &was);
            let is_deferred = |change: &Change| {
                is_among(change, &deferred)
                    || (has(Intent::Defer).next().is_some() && is_open(change, &is))
            };
            // A protected value that is moved would differ from the configured one ever after.
            let mut moved = has(Intent::Move).flat_map(|claim| claim.among(&is));
            let first = hidden(&was, &is).find(|change| !is_deferred(change));
            if let Some(change) = first.or_else(|| moved.find(|change| guards(protection, change)))
            {
                return Err(Objection::Protected(protection, change.path.clone()));
            }
        }

        let claimed = marked(claims.iter(), was);
        let near: HashSet<&[Slot]> =
            claims.iter().flat_map(|claim| prefixes(&claim.place)).collect();
        let kept_keys: HashSet<_> =
            has(Intent::Keep).filter_map(|claim| claim.place.last()).collect();

        let unclaimed =
            hidden(was, is).filter(|change| !is_among(change, &claimed) && !is_open(change, is));
        let mut followed = Vec::new();
        for change in unclaimed.filter(|_| !before.refused) {
            let is_altered =
                change.what == What::Value && !is.at(&change.place, &What::Value).is_empty();
            // A provider compares the elements of a collection by index or by hash, so what it makes
            // of one of them depends on the others.
            let collection = change.collection.and_then(|length| change.place.get(..length));
            let is_neighbour = collection.is_some_and(|collection| near.contains(collection));
            if change.asked && !change.new.is_unknown() && (is_altered || !is_neighbour) {
                return Err(Objection::LosesEdit(change.path.clone()));
            }
            // A derived map that gets a third value for a kept key would override it.
            let is_key = matches!(change.path.last(), Some(Step::Key(_)));
            if is_altered
                && is_key
                && change.place.last().is_some_and(|key| kept_keys.contains(key))
            {
                return Err(Objection::NotKept);
            }
            if !matches!(change.what, What::Part(_)) {
                followed.push(change.path.clone());
            }
        }
        Ok(followed)
    }

    pub fn changes(&self, version: Version<'_>) -> Changes {
        self.paired(&self.walk, version)
    }

    /// The changes of `version` that each protection covers, under each pairing that counts.
    pub fn protected_changes(&self, version: Version<'_>) -> Vec<(&'p Protection, Changes)> {
        let changes = |(protection, walk)| (protection, self.protected(protection, &walk, version));
        self.pairings().map(changes).collect()
    }

    fn pairings(&self) -> impl Iterator<Item = (&'p Protection, Walk<'_>)> {
        self.protections.iter().flat_map(|&protection| {
            let own = Walk::new(Compared::Planned, &protection.match_by, &protection.attributes);
            let own = Walk { decode: &protection.decode, ..own };
            [(protection, own), (protection, self.walk)]
        })
    }

    fn paired(&self, walk: &Walk<'_>, version: Version<'_>) -> Changes {
        let Version { config, answer, .. } = version;
        Changes::of(
            &Site::root(self.schema, config, self.prior, &answer.planned),
            walk,
            answer.legacy,
        )
    }

    fn protected(&self, protection: &Protection, walk: &Walk<'_>, version: Version<'_>) -> Changes {
        self.paired(walk, version).retain(|change| guards(protection, change))
    }

    fn action(&self, version: Version<'_>) -> Action {
        Action::of(self.schema, self.prior, version.answer)
    }
}

fn guards(Protection { attributes, .. }: &Protection, change: &Change) -> bool {
    covers(attributes, &change.path) || (change.opaque && touches(attributes, &change.path))
}

/// Whether a change is sure to be one, and is not told by another.
fn is_definite(change: &Change) -> bool {
    !change.blurred && !change.new.is_unknown() && !matches!(change.what, What::Part(_))
}

/// Whether an unknown among `changes` leaves room for `change`.
fn is_open(change: &Change, changes: &Changes) -> bool {
    changes.above(&change.place).any(|above| above.new.is_unknown())
}

/// Whether the plan that had the changes `was` had `change` too, or left room for it.
fn is_foreseen(change: &Change, was: &Changes, is: &Changes) -> bool {
    let count = |changes: &Changes| changes.at(&change.place, &change.what).len();
    let makes_room = |above: &Change| above.what == What::Value || above.place != change.place;
    count(was) >= count(is) || was.above(&change.place).any(makes_room)
}

/// The changes among `was` that `is` does not show.
fn hidden<'c>(was: &'c Changes, is: &'c Changes) -> impl Iterator<Item = &'c Change> {
    let key = |change: &'c Change| (&change.place, &change.what, &change.new);
    let mut shown: HashMap<_, usize> = HashMap::new();
    for change in is.iter() {
        *shown.entry(key(change)).or_default() += 1;
    }
    was.iter().filter(move |change| match shown.get_mut(&key(change)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ if change.new.is_unknown() => is.around(&change.place).next().is_none(),
        _ => !change.blurred,
    })
}

/// The changes that `claims` are about, by address.
fn marked<'c>(
    claims: impl Iterator<Item = &'c Claim>,
    changes: &Changes,
) -> HashSet<*const Change> {
    let mut marked = HashSet::new();
    for claim in claims {
        marked.extend(claim.among(changes).map(std::ptr::from_ref));
    }
    marked
}

fn is_among(change: &Change, marked: &HashSet<*const Change>) -> bool {
    marked.contains(&std::ptr::from_ref(change))
}
