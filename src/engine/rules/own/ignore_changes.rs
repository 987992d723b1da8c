//! What `ignore_changes` hides on owned paths.

use super::keep::{Unedited, keep};
use crate::engine::conditions::Facts;
use crate::engine::obstacle::{Obstacle, Stop, Stops};
use crate::engine::plan::{Planner, Request};
use crate::engine::proposal::Proposer;
use crate::engine::record::{History, OwnedPath, Record};
use crate::engine::report::Report;
use crate::engine::selection::Rules;
use crate::engine::terraform::proposed::proposed;
use crate::engine::truth::Truth;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::{Compared, Site};
use crate::engine::{Action, Provider};
use crate::policy::{Kind, Mode, Own, Rule};
use crate::value::{Position, Step, Value};

const SWALLOWED: &str =
    "You have edited this value, but `ignore_changes` keeps the edit from being applied.";
const TAKE_OUT: &str =
    "The rule already leaves the value to its owner, so take the path out of `ignore_changes`.";
const GO_THROUGH: &str = "Give the rule `through_ignore_changes = true`, or take the path out of the module's `ignore_changes`.";
const OVERRIDDEN: &str = "`through_ignore_changes` cannot act under plain overrides. Put `trueplan run --` in front of the command.";
const NOT_THROUGH: &str = "`through_ignore_changes` delivers only a single value that is known in the plan, and only while the rule's \
                           `when` holds. `trueplan check` says if anything else keeps it from acting.";
const UNDELIVERED: &str = "The record is in doubt of what was last applied here, so no edit gets through `ignore_changes`. Run \
                           `trueplan adopt -- terraform` to record today's configuration. The next edit then arrives.";
const HANDED: &str = "The live value differs from the configured one, and `ignore_changes` hides that. An apply records the \
                      configuration as applied, so the live value stays when `ignore_changes` is gone. If the configured \
                      value is an edit that should arrive, take the path out of `ignore_changes` first.";

const NOT_YET: &str = "There is no record of what was last applied here, so no edit gets through `ignore_changes` yet. An apply \
                       records the configuration as applied. If you have just edited this value, take that back, apply a saved \
                       plan, and then edit it again.";

const IN_DOUBT: &str = "Where `ignore_changes` may act, this object's configuration is not known before the apply, or could not \
                        be told from another's. Plan again after the apply, or with -parallelism=1.";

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

/// What one rule makes of a configuration that `ignore_changes` has not touched.
pub struct Behind<'p> {
    /// Its `when`, which has no say in the rest.
    pub acts: Truth,
    pub stops: Vec<Stop<'p>>,
    /// The places that it would keep, or is in doubt of.
    pub others: Vec<Position>,
}

pub fn behind<'p>(
    rules: &Rules<'p>,
    [written, prior]: [&Value; 2],
    owner @ (rule, _): (&'p Rule, &'p Own),
    record: &Record,
) -> Behind<'p> {
    let schema = &rules.schema;
    let planned = proposed(schema, prior, written);
    let root = Site::root(schema, written, prior, &planned);
    let comparison = Comparison { root: root.clone(), compared: Compared::Config, legacy: true };
    let facts = Facts { config: written, comparison, result: None, workspace: &rules.workspace };
    let (mut stops, mut others) = (Vec::new(), Vec::new());
    for compared in [Compared::Config, Compared::Planned] {
        let mut proposer = Proposer::new(schema, &facts, root.clone(), compared);
        proposer.stops = Stops::new(true);
        keep(&mut proposer, owner, Truth::Yes, Some(record), &Unedited::default());
        stops.extend(proposer.stops.into_vec());
        let kept = proposer.proposals.into_iter().map(|(_, proposal)| proposal.claim);
        let doubted = proposer.doubts.into_iter().map(|(claim, _)| claim);
        others.extend(kept.chain(doubted).map(|claim| claim.place));
    }
    Behind { acts: facts.acts(rule, &mut Vec::new()), stops, others }
}

/// Lets `own` look at the configuration as written. Where it would see an edit, that is being
/// swallowed. Where it has no record to tell by, `ignore_changes` has left the value to its owner.
pub fn look_behind<'p>(planner: &mut Planner<'_, 'p, impl Provider>) {
    let (rules, Request { written, prior, history, addresses, .. }) =
        (planner.rules, planner.request);
    let (Some(written), Some(ignored @ [_, ..]), History::Recorded(_)) =
        (written, planner.pending.ignored.as_deref(), history)
    else {
        return;
    };
    let owners =
        rules.owners().filter(|(rule, _)| rule.mode == Mode::Enforce && rule.covers(addresses));
    let stops =
        owners.flat_map(|owner| behind(rules, [written, prior], owner, &planner.record).stops);
    let is_ignored =
        |place: &Position| ignored.iter().any(|at| at.starts_with(place) || place.starts_with(at));
    for stop in stops.filter(|stop| is_ignored(&stop.place)) {
        let cure = match addresses.iter().any(|it| it.starts_with("module.")) {
            _ if stop.rule.goes_through() && !planner.request.carries => OVERRIDDEN,
            true if stop.rule.goes_through() => NOT_THROUGH,
            true => GO_THROUGH,
            false => TAKE_OUT,
        };
        let mut report = match stop.obstacle {
            Obstacle::Edit => Report::warning(stop.rule, format!("{SWALLOWED} {cure}")),
            Obstacle::InferredEdit if stop.rule.goes_through() => {
                Report::notice(stop.rule, NOT_YET)
            }
            Obstacle::InferredEdit => Report::notice(stop.rule, HANDED),
            Obstacle::Undelivered if stop.rule.goes_through() => {
                Report::warning(stop.rule, UNDELIVERED)
            }
            _ => continue,
        };
        let path: Vec<Step> = stop.place.iter().map(Step::from).collect();
        report.path = Some(report.show_path(&rules.schema, &path));
        planner.reports.push(report);
    }
}
