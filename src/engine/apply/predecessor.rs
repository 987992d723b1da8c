//! The object that is replaced, during the apply. The plan has shown what it hands on, so a later
//! move of its owner's can only stop the apply.

use crate::engine::Provider;
use crate::engine::packed::Packed;
use crate::engine::pending::{Pending, Predecessor};
use crate::engine::proposal::Pairing;
use crate::engine::read::{Arrival, read};
use crate::engine::record::{OwnedPath, Salt};
use crate::engine::report::{Report, Severity};
use crate::engine::rules::own::on_replace::gives_the_same;
use crate::engine::selection::Rules;
use crate::engine::walk::changes::{Change, Changes, What};
use crate::engine::walk::site::Site;
use crate::policy::Mode;
use crate::value::NULL;

/// To be called before the first step of the replacement that `pending` is about. If one of the
/// reports is an error, nothing may be sent.
pub async fn reread_predecessor<'p>(
    rules: &Rules<'p>,
    pending: &Pending,
    provider: &mut impl Provider,
) -> Vec<Report<'p>> {
    let Some(then) = &pending.predecessor else { return Vec::new() };
    let (old, config) = (then.state(), &then.successor.0);
    let Some(live) = provider.read(old).await else {
        let detail =
            "The old object could not be read, so the new one gets the values that the plan saw.";
        return Vec::from_iter(
            handed(rules, then).take(1).map(|it| Report::notice(it.rule, detail)),
        );
    };
    let pairing = Pairing::of(handed(rules, then).map(|path| path.rule));
    let changes = Changes::of(&Site::root(&rules.schema, &NULL, old, &live), &pairing.walk(), true);
    let has_moved = |path: &OwnedPath<'_>| {
        // The CLI turns a missing list of blocks into an empty one.
        let is_real = |it: &&Change| {
            !it.blurred
                || !(it.what == What::Layout || it.old.is_container() || it.new.is_container())
        };
        changes.iter().filter(is_real).any(|it| path.pattern.progress(&it.path).is_live())
    };
    let paths =
        Vec::from_iter(handed(rules, then).filter(|path| !live.is_null() && has_moved(path)));
    if paths.is_empty() {
        return Vec::new();
    }
    let history = read(rules, &then.history(), Arrival::Stored(old), &live, &Salt::default());
    let now =
        Predecessor { state: Packed(live), record: history.record().cloned(), ..then.clone() };
    if gives_the_same(rules, [then, &now], config, provider).await {
        return Vec::new();
    }
    let stop = |OwnedPath { rule, pattern, .. }: &OwnedPath<'p>| {
        Report::new(rule, None, Severity::Error).saying(format!(
            "{pattern} has changed since the plan, and the replacing object would undo that. The object is not replaced. \
             Plan again."
        ))
    };
    paths.iter().map(stop).collect()
}

/// What to say when the create fails that was to get the values of `predecessor`.
pub fn unreplaced<'p>(rules: &Rules<'p>, predecessor: &Predecessor) -> Vec<Report<'p>> {
    let warning = |OwnedPath { rule, pattern, .. }| {
        let detail = format!(
            "The replacing object could not be made. If the old one is gone, the next apply makes an object with {pattern} \
             as configured, and its owner's value is lost. Write the value that this plan kept into the configuration \
             first. `create_before_destroy` prevents this."
        );
        Report::warning(rule, detail)
    };
    handed(rules, predecessor).map(warning).collect()
}

fn handed<'p>(rules: &Rules<'p>, predecessor: &Predecessor) -> impl Iterator<Item = OwnedPath<'p>> {
    OwnedPath::of(rules).filter(|OwnedPath { rule, .. }| {
        rule.hands_on() && rule.mode == Mode::Enforce && rule.covers(&predecessor.addresses)
    })
}
