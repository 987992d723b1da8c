//! `together`: the rule keeps all of an object's values, or none.

use crate::engine::check::{Claim, Intent};
use crate::engine::obstacle::Obstacle;
use crate::engine::plan::{Planner, Request};
use crate::engine::record::{Basis, OwnedPath};
use crate::engine::report::{Effect, Report, Severity};
use crate::engine::truth::Truth;
use crate::policy::{Kind, Rule};
use crate::value::Slot;

const PARTED: &str =
    "Its values belong together, and one of them cannot be kept. So all are applied as configured.";

/// Whether `rule` may keep anything, as far as `together` goes.
pub fn acts<'p, P>(planner: &mut Planner<'_, 'p, P>, rule: &'p Rule) -> Truth {
    let (Kind::Own(own), true) = (&rule.kind, rule.is_together()) else { return Truth::Yes };
    let (schema, Request { config, written, .. }) = (&planner.rules.schema, planner.request);
    let mut acts = Truth::Yes;
    for path in OwnedPath::all(rule, own) {
        let is_ignored =
            |at: &Vec<Slot>| matches!(at.first(), Some(Slot::Field(it)) if path.reaches(it));
        // What `ignore_changes` holds back is not applied, so it takes nothing with it.
        if planner.pending.ignored.iter().flatten().any(is_ignored) {
            continue;
        }
        let (digester, past) = (planner.record.digester(&path), planner.record.past(&path));
        let now = digester.of(schema, written.as_ref().unwrap_or(config));
        let is_unedited = match past.basis {
            _ if now.as_ref().is_some_and(|now| now.has_unknown()) => {
                acts = Truth::Unknown;
                true
            }
            Basis::Applied => now == digester.without_default_keys(past.applied),
            Basis::Inferred | Basis::Imported => now.is_none() || past.is(now.as_ref()),
            Basis::Missing => false,
        };
        if is_unedited {
            continue;
        }
        if past.basis == Basis::Applied {
            planner.stops.note_at(rule, Vec::new(), Obstacle::Together);
        } else {
            planner.stops.note_at(rule, Vec::new(), Obstacle::InferredEdit);
            let reason = format!("There is no record of what was last applied at {}", path.pattern);
            let places = schema.attributes.keys().filter(|name| path.reaches(name));
            let claim = |name| Claim { place: vec![Slot::Field(name)], intent: Intent::Keep };
            planner.doubts.extend(
                places.cloned().map(|name| (claim(name), Report::unrecorded(rule, &reason, true))),
            );
        }
        return Truth::No;
    }
    acts
}

/// If `reports` show that a rule has kept only a part of its values, that rule and what to say of it.
pub fn parted<'p>(reports: &[Report<'p>]) -> Option<(&'p Rule, Vec<Report<'p>>)> {
    let of = |rule: &'p Rule| reports.iter().filter(move |it| std::ptr::eq(it.rule, rule));
    let is_left = |report: &&Report<'_>| {
        report.severity == Severity::Warning
            && report.effect != Some(Effect::Lost)
            && report.path.is_some()
    };
    // What is left to the apply is judged there.
    let is_kept =
        |it: &Report<'_>| it.severity == Severity::Note && it.effect != Some(Effect::Undecided);
    let rule = (reports.iter().filter(is_left).map(|report| report.rule))
        .find(|rule| rule.is_together() && of(rule).any(is_kept))?;
    Some((rule, of(rule).filter(is_left).cloned().chain([Report::warning(rule, PARTED)]).collect()))
}
