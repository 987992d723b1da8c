//! What `ignore_changes` hides on owned paths.

use super::keep::{Unedited, keep};
use crate::engine::conditions::Facts;
use crate::engine::obstacle::{Obstacle, Stops};
use crate::engine::plan::{Planner, Request};
use crate::engine::proposal::Proposer;
use crate::engine::record::History;
use crate::engine::record::OwnedPath;
use crate::engine::report::Report;
use crate::engine::terraform::proposed::proposed;
use crate::engine::truth::Truth;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::{Compared, Site};
use crate::engine::{Action, Provider};
use crate::policy::{Kind, Mode};
use crate::value::{Position, Step};

const SWALLOWED: &str = "You have edited this value, but `ignore_changes` keeps the edit from being applied. The rule already \
                         leaves the value to its owner, so take the path out of `ignore_changes`.";
const HANDED: &str = "The live value differs from the configured one, and `ignore_changes` hides that. An apply records the \
                      configuration as applied, so the live value stays when `ignore_changes` is gone. If the configured \
                      value is an edit that should arrive, take the path out of `ignore_changes` first.";

const IN_DOUBT: &str = "This object's configuration could not be told from another's where `ignore_changes` may act. \
                        A run with -parallelism=1 tells them apart.";

/// Warns for each rule that would go by a part of the written configuration which is not known.
/// An update needs no warning, since its apply is given the configuration as written.
pub fn warn_of_doubt<'p>(planner: &mut Planner<'_, 'p, impl Provider>, action: Action) {
    let (rules, Request { config, written, addresses, .. }) = (planner.rules, planner.request);
    let known = written.as_ref().zip(planner.pending.ignored.as_ref());
    if action == Action::None {
        let is_in_doubt = |path: &OwnedPath<'_>| {
            let is_open = |value| path.is_unknown_in(&rules.schema, value);
            path.rule.covers(addresses)
                && known.is_none_or(|(written, _)| is_open(written) && !is_open(config))
        };
        for OwnedPath { rule, pattern, .. } in OwnedPath::recorded(rules).filter(is_in_doubt) {
            let detail = format!(
                "{IN_DOUBT} Until then, an edit of {pattern} that changes nothing live is not recorded."
            );
            planner.reports.push(Report::notice(rule, detail));
        }
    } else if action == Action::Replace
        && known
            .is_none_or(|(written, ignored)| ignored.iter().any(|at| written.at(at).is_unknown()))
    {
        let denies = rules.rules.iter().filter(|rule| matches!(rule.kind, Kind::Deny(_)));
        let detail =
            format!("{IN_DOUBT} Until then, what the replacing object gets there is not known.");
        planner.reports.extend(denies.map(|rule| Report::notice(rule, &detail)));
    }
}

/// Lets `own` look at the configuration as written. Where it would see an edit, that is being
/// swallowed. Where it has no record to tell by, `ignore_changes` has left the value to its owner.
pub fn look_behind<'p>(planner: &mut Planner<'_, 'p, impl Provider>) {
    let (rules, request) = (planner.rules, planner.request);
    let (Some(written), Some(ignored @ [_, ..]), History::Recorded(_)) =
        (&request.written, planner.pending.ignored.as_deref(), &request.history)
    else {
        return;
    };
    let (schema, prior) = (&rules.schema, &request.prior);
    let planned = proposed(schema, prior, written);
    let root = Site::root(schema, written, prior, &planned);
    let comparison = Comparison { root: root.clone(), compared: Compared::Config, legacy: true };
    let facts = Facts { config: written, comparison, result: None, workspace: &rules.workspace };
    let mut stops = Stops::new(true);
    for compared in [Compared::Config, Compared::Planned] {
        let mut proposer = Proposer::new(schema, &facts, root.clone(), compared);
        proposer.stops = Stops::new(true);
        for owner @ (rule, _) in rules.owners() {
            if rule.mode == Mode::Enforce && rule.covers(&request.addresses) {
                keep(&mut proposer, owner, Truth::Yes, Some(&planner.record), &Unedited::default());
            }
        }
        stops.append(proposer.stops);
    }

    let is_ignored =
        |place: &Position| ignored.iter().any(|at| at.starts_with(place) || place.starts_with(at));
    for stop in stops.into_vec().into_iter().filter(|stop| is_ignored(&stop.place)) {
        let mut report = match stop.obstacle {
            Obstacle::Edit => Report::warning(stop.rule, SWALLOWED),
            Obstacle::InferredEdit => Report::notice(stop.rule, HANDED),
            _ => continue,
        };
        let path: Vec<Step> = stop.place.iter().map(Step::from).collect();
        report.path = Some(report.show_path(schema, &path));
        planner.reports.push(report);
    }
}
