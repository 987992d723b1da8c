//! Where a plan is known not to come out empty, or an apply to be refused. None loses an edit.

use super::history::Run;
use super::object::{Attr, Field, Object};
use super::places::Place;
use super::policy::Protect;
use super::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    /// While the provider plans its derived map as unknown, its default tags cannot be seen. If one
    /// takes the key of an owner's tag, Terraform refuses the apply.
    HiddenDefaultTag,
    /// `ignore_changes` cannot be seen while the configured size is the live one. If that is out of
    /// bounds, Terraform takes the bound out of the plan and leaves a framework provider's unknowns.
    /// A `deny` judges the bound all the same.
    IgnoredBound,
    /// The size is protected and left to a framework provider, which makes it unknown in any
    /// update. To hide the last difference would hide that unknown too.
    ProtectedUnknown,
    /// A derived value is kept in the answer, not in the question, so the unknowns that the
    /// provider made of the difference stay. Unless a rule covers them, the plan is never empty.
    LeftoverUnknowns,
    /// An edit and an owner's elements went into one list with repeats, and the next plan pairs
    /// them in another way.
    MergedRepeats,
}

/// Whether [`Limit::ProtectedUnknown`] can apply.
pub fn protects_unknown(world: &World) -> bool {
    world.policy.protect == Some(Protect::Size)
        && !world.kind.legacy
        && world.config[Attr::Size] == Field::Null
}

/// Why Terraform may refuse, as inconsistent, the apply of `run`'s plan.
pub fn limit_on_consistency(world: &World, run: Run) -> Option<Limit> {
    let moved = &world.memories[Attr::Main as usize].moved;
    let mut defaults = world.provider.default_tags.entries().iter();
    let is_hidden = matches!(run.unknown, Some((Attr::Main, _)))
        && defaults.any(|tag| moved.contains(&Place::Value(tag.key)));
    is_hidden.then_some(Limit::HiddenDefaultTag)
}

/// Why a plan that follows an apply may be `planned`, rather than empty.
/// `was_edited` says whether that apply had an edit.
pub fn limit_on_convergence(
    world: &World,
    prior: &Object,
    planned: &Object,
    was_edited: bool,
) -> Option<Limit> {
    let is_open = |attr: Attr| planned[attr] == Field::Unknown;
    let only_unknowns = Attr::ALL.into_iter().all(|it| planned[it] == prior[it] || is_open(it));
    let unfilled = world.policy.versions && is_open(Attr::Version);
    let kept_derived = planned[Attr::Derived] != world.provider.derive(&planned[Attr::Main]);
    if was_edited && world.places(Some(prior), Attr::Main).repeats() {
        Some(Limit::MergedRepeats)
    } else if protects_unknown(world) && is_open(Attr::Size) {
        Some(Limit::ProtectedUnknown)
    } else {
        (kept_derived && only_unknowns && !unfilled).then_some(Limit::LeftoverUnknowns)
    }
}
