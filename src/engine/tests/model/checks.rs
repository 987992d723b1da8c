//! The properties, each held against what was observed.

use super::history::{Change, Run};
use super::object::{Attr, Field, Object};
use super::oracle::{Because, Case, Fate};
use super::places::{Place, Places};
use super::plain::Action;
use super::policy::{Deny, Extra, Policy, Rule};
use super::tally::{Event, Tally};

macro_rules! properties {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Property { $($(#[$doc])* $name,)* }

        impl Property {
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

properties! {
    /// No edit is lost, whatever an owner did to its place.
    EditArrives,
    /// What nobody edited or moved from outside ends as it does without trueplan.
    SameAsPlain,
    EditTakesTheOthers,
    UnownedDriftIsUndone,
    UnreadableRecordHidesNothing,
    /// Under a real record that nothing has cast doubt on, with no edit anywhere on the path.
    OwnerSurvives,
    /// Also a move between the plan and the apply.
    OwnerSurvivesSavedPlan,
    /// A place holds the owner's value or the plain one, so no list is scrambled.
    NoThirdValue,
    ProtectHolds,
    /// A new or replacing object gets its configuration as written.
    BuiltAsWritten,
    NoGraverAction,
    OwnPreventsReplacement,
    ReplacementIsNotHidden,
    EquivalentActs,
    RevealActs,
    FillActs,
    RecomputeActs,
    DenyFires,
    DenyIsNotFalse,
    KeptIsReported,
    /// Not on a replacement, nor where plain Terraform plans nothing.
    NothingIsFalselyKept,
    PlansConverge,
    /// The plan after an apply is no record-only update.
RecordsConverge,
/// Nor is one that follows an outside change alone.
DriftNeedsNoRecord,
    StateIsTrue,
    TerraformAccepts,
    /// A document that is neither the configured nor the live text has the former's key order and digits.
    TextKeepsItsForm,
    SuccessorInherits,
    /// An apply stops for a replaced object only if that has moved since the plan, and then changes nothing.
    StopIsHarmless,
    ClampActs,
    EditBeatsClamp,
    RemovalIsAsked,
    /// Nor is it asked for where no value was applied.
    RemovalIsAskedOnce,
    AlwaysReplaces,
    AlwaysSparesTheRest,
    /// The state has the planned or stored spelling of what the provider returned.
    SpellingStays,
    TokenAlonePlansNothing,
    TokenIsSent,
    /// And only where its `when` holds.
    RecomputeActsOnCreate,
    /// With no real record, no edit or no rule that acts, the plan is the one that `ignore_changes` gives.
    OnlyEditsGoThrough,
    /// The edit of a single value does, under a record that nothing has cast doubt on.
    EditGoesThrough,
}

#[derive(Debug)]
pub struct Fault {
    pub property: Property,
    pub detail: String,
}

impl Tally {
    /// Holds an attribute `after` an update in place to its fate. `plain` is what Terraform alone
    /// makes of the object that the plan saw. The first and the last case know of one live value
    /// only. Returns whether it kept a value against what the plain plan showed.
    pub fn check_update(
        &mut self,
        [at_plan, case, at_apply]: [&Case<'_>; 3],
        plain: &Places,
        after: &Places,
        sent_as_shown: bool,
    ) -> Result<bool, Fault> {
        let (seen, live, mut keeps) = (case.seen, case.live, false);
        for place in Places::union(&[plain, seen, live, after]) {
            let (changes, late) = (!plain.agrees(seen, place), !seen.agrees(live, place));
            let (fate, stays) = (case.fate(place), after.agrees(live, place));
            let is_plain = |case: &Case<'_>| matches!(case.fate(place), Fate::Plain(_));
            // Whether a move that the plan did not see is undone depends on what is sent.
            let is_unshown = seen != live
                && (late || place == Place::Order)
                && !(changes && is_plain(at_plan) && is_plain(at_apply));
            let delivers = case.delivers(place, plain, after);
            let either = (Property::NoThirdValue, changes, case.is_either(place, plain, after));
            if matches!(fate, Fate::Kept | Fate::KeptIfSure) && (changes || late) {
                self.note(if stays { Event::OwnerKept } else { Event::OwnerUndone });
                keeps |= stays && seen == live;
            }
            let (property, at_stake, holds) = match fate {
                Fate::Kept if sent_as_shown && seen != live && !stays => {
                    self.note(Event::SentAsShown);
                    either
                }
                Fate::Kept if late => (Property::OwnerSurvivesSavedPlan, true, stays),
                Fate::Kept => (Property::OwnerSurvives, changes, stays),
                // The port that a provider carries over by index is whatever was there by then.
                _ if seen != live && case.is_assigned(place) => continue,
                Fate::Excused(excuse) if changes && !delivers => {
                    self.note(Event::Excused(excuse));
                    either
                }
                Fate::KeptIfSure | Fate::Excused(_) => either,
                Fate::Plain(_) if is_unshown => either,
                Fate::Plain(because) => (property_of(because), changes, delivers),
            };
            self.check(property, at_stake, holds, || {
                let all = [&case.memory.applied, case.written, live, after, plain];
                let [applied, written, live, after, plain] = all.map(|it| it.at(place));
                format!(
                    "{:?} {place:?} is {fate:?}: applied {applied:?}, written {written:?}, \
                     and {live:?} became {after:?}, plainly {plain:?}",
                    case.attr
                )
            })?;
        }
        Ok(keeps)
    }

    /// Holds a plan to the one that Terraform alone makes.
    pub fn check_plan(&mut self, plans: &Plans<'_>) -> Result<(), Fault> {
        let Plans { policy, action, plain_action, .. } = *plans;
        let actions = || format!("the action is {action:?}, plainly {plain_action:?}");
        let in_place = plain_action <= Action::Replace && !plans.run.force_replace;
        let milder = action == plain_action || (in_place && action < plain_action);
        self.check(Property::NoGraverAction, in_place, milder, actions)?;
        let idle = action >= Action::Replace || (plain_action == Action::None && !policy.mends());
        // The first call of a `-replace` looks like an update, so only the second can put it right.
        // What an `equivalent` keeps is not lost, since the new object has a value that means the same.
        let withdrawn = plans.run.force_replace
            && (plans.reports_lost || plans.denied || policy.main == Rule::Equivalent);
        let inherits = action == Action::Replace && policy.inherits;
        let misleads = idle && plans.reports_kept && !withdrawn && !inherits;
        self.check(Property::NothingIsFalselyKept, idle, !misleads, actions)?;

        let (Some(prior), Some(planned), Some((plain, unmended))) =
            (plans.prior, plans.planned, plans.plain)
        else {
            return Ok(());
        };
        let shown = || format!("the plan is {planned:?}, plainly {unmended:?}");
        if action >= Action::Replace {
            return Ok(());
        }
        if plain[Attr::Main] != unmended[Attr::Main] {
            let reveals = policy.main == Rule::Reveal;
            let property = if reveals { Property::RevealActs } else { Property::EquivalentActs };
            self.check(property, true, planned[Attr::Main] == plain[Attr::Main], shown)?;
        }
        if action == Action::Update {
            let differs = |attr: Attr| planned[attr] != prior[attr];
            let real = |attr: Attr| differs(attr) && !planned[attr].has_unknown();
            let (version, was_open) = (&planned[Attr::Version], plain[Attr::Version].has_unknown());
            if policy.versions && differs(Attr::Note) {
                self.check(Property::RecomputeActs, !was_open, *version == Field::Unknown, shown)?;
            } else if policy.versions && Attr::ALL.into_iter().any(real) {
                self.check(Property::FillActs, was_open, !differs(Attr::Version), shown)?;
            }
        }
        Ok(())
    }

    /// `happens` is the plan that trueplan carried out, or if it `denied` would have had to.
    pub fn check_deny(
        &mut self,
        plans: &Plans<'_>,
        happens: Option<&Object>,
        denied: bool,
    ) -> Result<(), Fault> {
        let action = plans.action;
        let pair = plans.prior.zip(happens);
        let shrinks = pair.is_some_and(|(prior, next)| {
            next[Attr::Size].value().is_some_and(|size| Some(size) < prior[Attr::Size].value())
        });
        let new_note = pair.is_some_and(|(prior, next)| {
            let (old, new) = (&prior[Attr::Note], &next[Attr::Note]);
            old != new && !(old.is_blank() && new.is_blank())
        });
        let outgrown = matches!(plans.run.meanwhile, Some((Attr::Size, Change::Set(live)))
            if happens.and_then(|next| next[Attr::Size].value()).is_some_and(|size| size < live));
        let open = |attr| plans.run.unknown.is_some_and(|(unknown, _)| unknown == attr);
        // A replacement cannot wait for an unknown, and `-replace` first looks like an update.
        let (must, may) = match plans.policy.deny {
            None => (false, false),
            Some(Deny::Shrinking) => {
                let Plans { policy, run, .. } = plans;
                let may_be_protected =
                    policy.inherits && policy.protect.is_some() && run.unknown.is_some();
                let is_open = action == Action::Replace && (open(Attr::Size) || may_be_protected);
                (
                    shrinks,
                    outgrown
                        || is_open
                        || (run.force_replace && policy.extra == Some(Extra::Clamp)),
                )
            }
            Some(Deny::UpdatingTheNote) => {
                (new_note && action == Action::Update, new_note && plans.run.force_replace)
            }
            Some(Deny::Replacing) => (action == Action::Replace, false),
            Some(Deny::Deleting) => (matches!(action, Action::Replace | Action::Delete), false),
        };
        let detail = || format!("{action:?} from {:?} to {happens:?}", plans.prior);
        self.check(Property::DenyFires, must, denied || !must, detail)?;
        let spared = plans.policy.deny.is_some() && !must && !may;
        self.check(Property::DenyIsNotFalse, spared, !denied || must || may, detail)
    }

    /// Checks that an object is replaced exactly if what forces that is not to be kept.
    pub fn check_replacement(
        &mut self,
        plans: &Plans<'_>,
        forced: &[Attr],
        main: &Case<'_>,
    ) -> Result<(), Fault> {
        if plans.plain_action != Action::Replace {
            return Ok(());
        }
        let replaces = plans.action == Action::Replace;
        let detail = || format!("the action is {:?}, and {forced:?} force one", plans.action);
        if plans.run.force_replace || forced.contains(&Attr::Name) {
            return self.check(Property::ReplacementIsNotHidden, true, replaces, detail);
        }
        let mut drift = main.seen.differences(main.built).map(|place| main.fate(place));
        match drift.next() {
            Some(Fate::Plain(_)) => {
                self.check(Property::ReplacementIsNotHidden, true, replaces, detail)
            }
            Some(Fate::Kept) if plans.run.unknown.is_none() => {
                self.check(Property::OwnPreventsReplacement, true, !replaces, detail)
            }
            _ => Ok(()),
        }
    }
}

/// trueplan's plan beside plain Terraform's.
pub struct Plans<'a> {
    pub policy: Policy,
    pub run: Run,
    pub prior: Option<&'a Object>,
    pub action: Action,
    pub planned: Option<&'a Object>,
    pub reports_kept: bool,
    pub reports_lost: bool,
    pub denied: bool,
    /// With a provider that needs no `equivalent` and no `reveal`, where the policy has one.
    pub plain_action: Action,
    /// That provider's plan in place, and the real one's.
    pub plain: Option<(&'a Object, &'a Object)>,
}

fn property_of(because: Because) -> Property {
    match because {
        Because::AnotherWasEdited => Property::EditTakesTheOthers,
        Because::NobodyMovedIt => Property::SameAsPlain,
        Because::NobodyOwnsIt => Property::UnownedDriftIsUndone,
        Because::ItIsProtected => Property::ProtectHolds,
        Because::ItWasEdited => Property::EditArrives,
        Because::TheRecordIsUnreadable => Property::UnreadableRecordHidesNothing,
    }
}
