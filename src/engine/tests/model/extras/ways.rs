//! What each argument amounts to, for a user without trueplan.

use super::super::checks::Property;
use super::super::excuses::Excuse;
use super::super::limits::{Limit, protects_unknown};
use super::super::object::{Attr, Field, Object, UNUSED};
use super::super::oracle::{Because, Case, Fate};
use super::super::places::Place;
use super::super::plain::{Action, Plain, Resource};
use super::super::policy::{Extra, ON_REMOVAL, Protect, bounds};
use super::super::world::World;
use super::Removal;

const SIZE: Place = Place::Value(UNUSED);

#[derive(Clone)]
pub enum Way {
    AsWritten,
    Writing(Attr, Field),
    Replacing,
    /// Writing this size in place of the edited one.
    Losing(Excuse, Field),
}

impl Way {
    pub fn resource(&self, written: &Resource) -> Resource {
        let mut resource = written.clone();
        match (self, &mut resource.config) {
            (Self::Writing(attr, field), Some(config)) => config[*attr] = field.clone(),
            (Self::Losing(_, size), Some(config)) => config[Attr::Size] = size.clone(),
            (Self::Replacing, _) => resource.force_replace = true,
            _ => {}
        }
        resource
    }
}

impl World {
    /// The ways that a run may go, and the property that says so. There are two where the
    /// engine cannot know what was last applied, or the language leaves it open.
    pub(super) fn ways(
        &mut self,
        extra: Extra,
        twin: &Plain,
        open: &Resource,
        resolved: &Resource,
    ) -> (Property, Vec<Way>) {
        let plainly = |property| (property, vec![Way::AsWritten]);
        let (Some(prior), Action::None | Action::Update) = (&twin.state, twin.action(open)) else {
            return plainly(Property::BuiltAsWritten);
        };
        let changes_main =
            |resource| twin.in_place(resource).unwrap().0[Attr::Main] != prior[Attr::Main];
        match extra {
            Extra::Clamp => self.clamping(prior),
            Extra::OnRemoval | Extra::RemovalReplaces => self.removing(extra, prior, open),
            Extra::Always if changes_main(open) => (Property::AlwaysReplaces, vec![Way::Replacing]),
            Extra::Always => plainly(Property::AlwaysSparesTheRest),
            Extra::Send if changes_main(resolved) => {
                let stale = Way::Writing(Attr::Main, prior[Attr::Main].clone());
                if self.policy.protect == Some(Protect::Main) {
                    plainly(Property::ProtectHolds)
                } else if twin.action(&stale.resource(resolved)) != Action::None {
                    plainly(Property::TokenIsSent)
                } else if protects_unknown(self)
                    || [prior, &self.config].iter().any(|it| it[Attr::Main].is_blank())
                {
                    // To set or unset a token is more than to renew it.
                    (Property::NoThirdValue, vec![stale, Way::AsWritten])
                } else {
                    (Property::TokenAlonePlansNothing, vec![stale])
                }
            }
            // The rule is dropped, and Terraform alone takes the spelling for a change.
            Extra::Results
                if protects_unknown(self)
                    && self.kind.immutable
                    && twin.action(open) == Action::None =>
            {
                (Property::NoThirdValue, vec![Way::AsWritten, Way::Replacing])
            }
            Extra::Send | Extra::Results | Extra::OnCreate => plainly(Property::SameAsPlain),
        }
    }

    /// Why a plan may be an update where nothing needs to change.
    pub(super) fn limit_on_emptiness(&self, extra: Extra) -> Option<Limit> {
        match extra {
            Extra::Send | Extra::Results if protects_unknown(self) => Some(Limit::ProtectedUnknown),
            Extra::Clamp if self.ignored == Some(Attr::Size) && !self.kind.legacy => {
                let live = self.provider.live.as_ref()?;
                let is_unseen = self.config[Attr::Size] == live[Attr::Size];
                (is_unseen && self.clamped(live) != live[Attr::Size]).then_some(Limit::IgnoredBound)
            }
            _ => None,
        }
    }

    fn clamped(&self, object: &Object) -> Field {
        let [low, high] = bounds(self.config[Attr::Note].value());
        Field::scalar(object[Attr::Size].value().unwrap().clamp(low, high))
    }

    fn clamping(&mut self, prior: &Object) -> (Property, Vec<Way>) {
        // A bound holds whoever set the live number.
        self.memories[Attr::Size as usize].moved.insert(SIZE);
        let live = self.provider.live.as_ref();
        let outcomes = self.outcomes(live, live);
        let bound = self.clamped(prior);
        let is_inside = bound == prior[Attr::Size];
        // A configured number that has been applied beyond these very bounds stands.
        let may_stand = self.config[Attr::Size] == prior[Attr::Size]
            && self.memories[Attr::Note as usize].applied == outcomes[Attr::Note as usize].written;
        let (kept, plain) = (Way::Writing(Attr::Size, bound.clone()), Way::AsWritten);
        match Case::new(self, Attr::Size, &outcomes).fate(SIZE) {
            _ if self.ignored == Some(Attr::Size) => (Property::SameAsPlain, vec![plain]),
            Fate::Kept if is_inside => (Property::OwnerSurvives, vec![kept]),
            Fate::Kept if may_stand => (Property::NoThirdValue, vec![plain, kept]),
            Fate::Kept => (Property::ClampActs, vec![kept]),
            Fate::Plain(Because::ItIsProtected) => (Property::ProtectHolds, vec![plain]),
            // To unset the size asks for no number that could win.
            Fate::Plain(_) if self.config[Attr::Size] != Field::Null => {
                (Property::EditBeatsClamp, vec![plain])
            }
            Fate::Excused(excuse) if self.config[Attr::Size] != Field::Null => {
                (Property::NoThirdValue, vec![plain, Way::Losing(excuse, bound)])
            }
            _ => (Property::NoThirdValue, vec![plain, kept]),
        }
    }

    /// The further ways of a `clamp` whose object was moved between the plan and the apply.
    pub(super) fn late_ways(&mut self, late: &Plain, resolved: &Resource) -> Vec<Way> {
        let (_, mut ways) = self.ways(Extra::Clamp, late, resolved, resolved);
        // The plan did not show the step to the bound, so that may wait for the next.
        if ways.iter().any(|way| matches!(way, Way::Writing(..) | Way::Losing(..))) {
            ways.push(Way::Writing(Attr::Size, late.state.as_ref().unwrap()[Attr::Size].clone()));
        }
        ways
    }

    pub(super) fn is_edited_out_of_bounds(&self) -> bool {
        let live = self.provider.live.as_ref().unwrap();
        let config = &self.config[Attr::Size];
        let is_unrecorded = !self.kind.holds_record() && *config == live[Attr::Size];
        self.clamped(live) != live[Attr::Size] && (*config == Field::Null || is_unrecorded)
    }

    fn removing(&self, extra: Extra, prior: &Object, open: &Resource) -> (Property, Vec<Way>) {
        let value = Field::scalar(ON_REMOVAL);
        let is_there = prior[Attr::Size] == value;
        let (plain, removing) = match extra {
            Extra::RemovalReplaces => (Way::AsWritten, Way::Replacing),
            _ => (Way::AsWritten, Way::Writing(Attr::Size, value)),
        };
        let is_open = open.config.as_ref().is_some_and(|it| it[Attr::Size] == Field::Unknown);
        match self.removal {
            // A replacement cannot wait to see whether an unknown is null.
            Removal::Due | Removal::Unsure if is_open && extra == Extra::RemovalReplaces => {
                (Property::NoThirdValue, vec![plain, removing])
            }
            _ if self.config[Attr::Size] != Field::Null || self.ignored == Some(Attr::Size) => {
                (Property::SameAsPlain, vec![plain])
            }
            Removal::NotDue => (Property::RemovalIsAskedOnce, vec![plain]),
            Removal::Due if !is_there => (Property::RemovalIsAsked, vec![removing]),
            Removal::Due | Removal::Unsure => (Property::NoThirdValue, vec![plain, removing]),
        }
    }
}
