//! Taking today's configuration for applied, as `trueplan adopt` does.

use std::collections::HashSet;

use crate::engine::Provider;
use crate::engine::plan::{Outcome, Request, plan};
use crate::engine::record::OwnedPath;
use crate::engine::record::{History, Record};
use crate::engine::report::{Effect, Report};
use crate::engine::selection::{RuleId, Rules};
use crate::engine::terraform::ignored::with_values_of;
use crate::policy::Kind;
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
    let before = plan(rules, request, provider).await;
    let written = request.written.as_ref().unwrap_or(&request.config);
    let planned = before.plain.as_ref().map_or(&NULL, |plain| &plain.planned);
    // What `ignore_changes` has put into the plan is no spelling of anything written.
    let ignored = before.pending.ignored.as_deref().unwrap_or_default();
    let spelled = with_values_of(planned, written, ignored);
    let salt = request.history.record().map_or(&request.salt, Record::salt);
    let assumed = Record::assumed(rules, [written, &spelled, &request.prior], salt);
    // A rule that does not act would pass an edit off as applied, and one that reveals would forget a removal.
    let reveals = before.reports.iter().filter(|report| report.effect == Some(Effect::Revealed));
    let spared: HashSet<_> =
        reveals.map(|it| RuleId::of(it.rule)).chain(before.idle.clone()).collect();
    let adopted =
        OwnedPath::recorded(rules).filter(|path| !spared.contains(&RuleId::of(path.rule)));
    let assumed = assumed.only_for(adopted, request.history.record());
    let request = Request { history: History::Recorded(assumed.clone()), ..request.clone() };
    let mut outcome = plan(rules, &request, provider).await;

    let already: HashSet<_> = kept(&before).map(|report| &report.path).collect();
    let handed = kept(&outcome).filter(|report| !already.contains(&report.path)).cloned().collect();
    Adopted { record: outcome.pending.catch_up.take().unwrap_or(assumed), outcome, handed }
}

fn kept<'o, 'p>(outcome: &'o Outcome<'p>) -> impl Iterator<Item = &'o Report<'p>> {
    outcome.reports.iter().filter(|report| {
        report.effect == Some(Effect::Kept) && matches!(report.rule.kind, Kind::Own(_))
    })
}
