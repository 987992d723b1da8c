//! Taking today's configuration for applied, as `trueplan adopt` and `adopt` blocks do.

use std::collections::HashSet;

use super::{Outcome, Request, as_recorded};
use crate::engine::conditions::Facts;
use crate::engine::record::{Basis, History, OwnedPath, Record, without_lost_keys};
use crate::engine::report::{Effect, Report};
use crate::engine::selection::{RuleId, Rules};
use crate::engine::terraform::ignored::with_values_of;
use crate::engine::truth::Truth;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::{Compared, Site};
use crate::engine::{Action, Provider};
use crate::policy::{Adopt, Kind, Rule, cover};
use crate::value::NULL;

pub struct Adopted<'p> {
    pub record: Record,
    /// The plan under that record.
    pub outcome: Outcome<'p>,
    /// The values that are kept under that record, and were not before.
    pub handed: Vec<Report<'p>>,
}

/// `request` is about an object that exists and stays.
pub async fn adopt<'p>(
    rules: &Rules<'p>,
    request: &Request,
    provider: &mut impl Provider,
) -> Adopted<'p> {
    let (assumed, mut outcome, was_kept) = assume(rules, request, provider, |_| true).await;
    let handed =
        outcome.reports.iter().filter(|report| is_handed(report, &was_kept)).cloned().collect();
    Adopted { record: outcome.pending.catch_up.take().unwrap_or(assumed), outcome, handed }
}

/// The plan in which each path that a block names, and of which no record can be trusted, is adopted.
///
/// An object that has no record at all is left alone: its type may be unable to hold one, and a
/// block would then swallow every edit until it expires.
pub(super) async fn by_blocks<'p>(
    rules: &Rules<'p>,
    request: &Request,
    provider: &mut impl Provider,
) -> Outcome<'p> {
    let Request { prior, config, written, history, .. } = request;
    let (Some(stored), false) = (history.record(), prior.is_null() || config.is_null()) else {
        return as_recorded(rules, request, provider).await;
    };
    let trusted = request.trusted_record(rules);
    let is_untrusted = |path: &OwnedPath<'_>| trusted.past(path).basis != Basis::Applied;
    let (mut named, mut is_open, mut failures) = (Vec::new(), false, Vec::new());
    for rule in rules.enforced().filter(|rule| rule.covers(&request.addresses)) {
        let paths = || OwnedPath::recorded(rules).filter(|path| std::ptr::eq(path.rule, rule));
        if !paths().any(|path| !path.is_text && is_untrusted(&path)) {
            continue;
        }
        let is_known = !paths()
            .any(|path| path.is_unknown_in(&rules.schema, written.as_ref().unwrap_or(config)));
        for block in rules.adopts.iter().filter(|block| block.is_for(rule)) {
            match holds(rules, request, block, rule) {
                Ok(Truth::Yes) if is_known => named.push((rule, block)),
                Ok(Truth::Yes | Truth::Unknown) => is_open = true,
                Ok(Truth::No) => {}
                Err(detail) => failures.push(Report::notice(rule, detail)),
            }
        }
    }
    let block_for = |rule: &Rule| {
        named.iter().find(|(named, _)| std::ptr::eq(*named, rule)).map(|(_, block)| *block)
    };
    // Rules on one path share its ledger, which a lower layer must not write for a higher one.
    let is_wanted = |path: &OwnedPath<'_>| {
        let outranks = |block: &Adopt| {
            OwnedPath::recorded(rules)
                .any(|it| it.rule.origin.layer > block.origin.layer && it.name() == path.name())
        };
        is_untrusted(path) && block_for(path.rule).is_some_and(|block| !outranks(block))
    };
    if is_open || named.is_empty() {
        let mut outcome = as_recorded(rules, request, provider).await;
        outcome.pending.forgoes_adoption = is_open;
        outcome.reports.extend(failures);
        return outcome;
    }

    let (assumed, mut outcome, was_kept) = assume(rules, request, provider, is_wanted).await;
    let mut handing = Vec::new();
    for report in outcome.reports.iter_mut().filter(|report| is_handed(report, &was_kept)) {
        report.adopted_by = block_for(report.rule).map(|block| &*block.origin.label);
        handing.push(RuleId::of(report.rule));
    }
    outcome.reports.extend(failures);
    let is_empty = outcome
        .answer
        .as_ref()
        .is_some_and(|it| Action::of(&rules.schema, prior, it) == Action::None);
    if assumed != *stored && !is_empty {
        outcome.pending.adopted = Some(assumed);
    } else if assumed != *stored {
        // A pipeline applies only a plan that changes something.
        let handed = OwnedPath::recorded(rules).filter(|path| {
            !path.is_text && is_wanted(path) && handing.contains(&RuleId::of(path.rule))
        });
        outcome.unrecorded.extend(handed.map(|path| (path.rule, path.pattern.clone())));
        outcome.pending.catch_up.get_or_insert(assumed);
    }
    outcome
}

/// Whether `block` is about this object. The error is a sentence.
fn holds(
    rules: &Rules<'_>,
    request: &Request,
    block: &Adopt,
    rule: &Rule,
) -> Result<Truth, String> {
    let Request { prior, config, addresses, .. } = request;
    if block.expires < rules.today || !cover(&block.addresses, addresses) {
        return Ok(Truth::No);
    }
    let root = Site::root(&rules.schema, config, prior, &NULL);
    let comparison = Comparison { root, compared: Compared::Config, legacy: false };
    let facts = Facts { config, comparison, result: None, workspace: &rules.workspace };
    block.when.as_ref().map_or(Ok(Truth::Yes), |when| facts.holds(when, rule, &[])).map_err(
        |error| {
            format!(
                "The `when` of adopt \"{}\" failed, so nothing is adopted: {error}",
                block.origin.label
            )
        },
    )
}

/// The paths of the values that `own` keeps.
type Kept = HashSet<Option<String>>;

/// The record that takes the configuration at the wanted paths for applied, the plan under it, and
/// what was kept without it.
async fn assume<'p>(
    rules: &Rules<'p>,
    request: &Request,
    provider: &mut impl Provider,
    is_wanted: impl Fn(&OwnedPath<'_>) -> bool,
) -> (Record, Outcome<'p>, Kept) {
    let before = as_recorded(rules, request, provider).await;
    let written = request.written.as_ref().unwrap_or(&request.config);
    let planned = before.plain.as_ref().map_or(&NULL, |plain| &plain.planned);
    // What `ignore_changes` has put into the plan is no spelling of anything written.
    let ignored = before.pending.ignored.as_deref().unwrap_or_default();
    let spelled =
        without_lost_keys(&rules.schema, planned, with_values_of(planned, written, ignored));
    let salt = request.history.record().map_or(&request.salt, Record::salt);
    let assumed = Record::assumed(rules, [written, &spelled, &request.prior], salt);
    // A rule that does not act would pass an edit off as applied, and one that reveals would forget a removal.
    let reveals = before.reports.iter().filter(|report| report.effect == Some(Effect::Revealed));
    let spared: HashSet<_> =
        reveals.map(|it| RuleId::of(it.rule)).chain(before.idle.clone()).collect();
    let adopted = OwnedPath::recorded(rules)
        .filter(|path| is_wanted(path) && !spared.contains(&RuleId::of(path.rule)));
    let assumed = assumed.only_for(adopted, request.history.record());
    let request = Request { history: History::Recorded(assumed.clone()), ..request.clone() };
    let was_kept =
        before.reports.iter().filter(|it| is_kept(it)).map(|it| it.path.clone()).collect();
    (assumed, as_recorded(rules, &request, provider).await, was_kept)
}

fn is_kept(report: &Report<'_>) -> bool {
    matches!(report.effect, Some(Effect::Kept | Effect::Clamped))
        && matches!(report.rule.kind, Kind::Own(_))
}

fn is_handed(report: &Report<'_>, was_kept: &Kept) -> bool {
    is_kept(report) && !was_kept.contains(&report.path)
}
