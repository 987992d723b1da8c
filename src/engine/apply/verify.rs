//! Whether a result keeps what `fill` and `reveal` promised. Terraform does not check the legacy SDK.

use super::{Applied, ApplyRequest};
use crate::engine::pending::{Pending, Promise};
use crate::engine::report::{Effect, Report, Severity};
use crate::engine::rules::reveal;
use crate::engine::selection::Rules;
use crate::engine::terraform::validity::is_compatible;
use crate::engine::walk::site::Site;
use crate::policy::Kind;
use crate::value::{NULL, Slot, Value};

pub fn about<'p>(
    rules: &Rules<'p>,
    promise: &Promise,
    effect: Option<Effect>,
    severity: Severity,
) -> Option<Report<'p>> {
    let mut report = Report::new(rules.find(&promise.rule)?, effect, severity);
    report.path.clone_from(&promise.path);
    Some(report)
}

pub fn broken_fills<'p>(rules: &Rules<'p>, pending: &Pending, result: &Applied) -> Vec<Report<'p>> {
    let broken = |promise: &Promise| {
        let after = pending.patches.partition_point(|patch| patch.at <= promise.at);
        let patch = pending.patches.get(after.checked_sub(1)?)?;
        let inside = promise.at.strip_prefix(patch.at.as_slice())?;
        let promised = patch.ours.0.at(inside);
        let found = candidates(&patch.theirs.0, result.actual.at(&patch.at), inside);
        if found.iter().any(|actual| is_compatible(promised, actual, result.legacy)) {
            return None;
        }
        let detail = "The true value is in the state. Whatever depends on it still has the old one, so apply again. \
                      Then narrow the rule, since such an update can change this value.";
        let report = about(rules, promise, Some(Effect::Broken), Severity::Error)?.saying(detail);
        Some(report.showing(
            rules.schema.root().at(&promise.at),
            promised,
            found.first().copied().unwrap_or(&NULL),
        ))
    };
    pending.filled.iter().filter_map(broken).collect()
}

/// The values in `actual` that may stand for the one at `position` in `planned`.
fn candidates<'a>(planned: &Value, actual: &'a Value, position: &[Slot]) -> Vec<&'a Value> {
    let Some((slot, rest)) = position.split_first() else { return vec![actual] };
    let part = planned.at(std::slice::from_ref(slot));
    if !planned.is_set() {
        return candidates(part, actual.at(std::slice::from_ref(slot)), rest);
    }
    // An element of a set is known by the plain values that were planned for it.
    let plain = || part.fields().iter().filter(|(_, field)| field.to_text().is_some());
    let mut elements: Vec<&Value> = actual
        .items()
        .iter()
        .filter(|element| plain().all(|(name, field)| element.field(name) == field))
        .collect();
    if elements.is_empty() {
        elements.extend(actual.items());
    }
    elements.into_iter().flat_map(|element| candidates(part, element, rest)).collect()
}

pub fn unrevealed<'p>(
    rules: &Rules<'p>,
    sent: &ApplyRequest,
    pending: &Pending,
    result: &Applied,
) -> Vec<Report<'p>> {
    let root = Site::root(&rules.schema, &sent.config, &result.actual, &NULL);
    let mut reports = Vec::new();
    for promises in pending.revealed.chunk_by(|a, b| a.rule == b.rule) {
        let Some(rule) = promises.first().and_then(|promise| rules.find(&promise.rule)) else {
            continue;
        };
        let Kind::Reveal(reveal) = &rule.kind else { continue };
        for reveal::Wanted { site, .. } in reveal::wanted(&root, rule, reveal) {
            let promise =
                promises.iter().find(|promise| site.config.position.as_ref() == Some(&promise.at));
            let detail = "The provider reported success, but the change did not reach the object, and the state says so. \
                          Make it another way, or add as_action = \"replace\" to the rule.";
            let report = promise
                .and_then(|promise| about(rules, promise, Some(Effect::Broken), Severity::Error));
            reports.extend(report.map(|report| {
                report.saying(detail).showing(site.node, site.config.value, site.prior.value)
            }));
        }
    }
    reports
}

/// A report for each value that `on_removal` was to change, and that is as it was.
pub fn unremoved<'p>(
    rules: &Rules<'p>,
    request: &ApplyRequest,
    pending: &Pending,
    result: &Applied,
) -> Vec<Report<'p>> {
    let broken = |promise: &Promise| {
        let at = request.prior.before_sets(&promise.at);
        let (planned, actual) = (request.planned.at(at), result.actual.at(at));
        if result.failed || actual != request.prior.at(at) || is_compatible(planned, actual, true) {
            return None;
        }
        let detail = "The provider reported success, but the value is still there. Remove it another way, or add \
                      as_action = \"replace\" to the rule.";
        let report = about(rules, promise, Some(Effect::Broken), Severity::Error)?.saying(detail);
        Some(report.showing(rules.schema.root().at(at), planned, actual))
    };
    pending.removed.iter().filter_map(broken).collect()
}
