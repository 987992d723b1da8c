//! `through_ignore_changes`: the CLI was given a module without some paths in its `ignore_changes`.
//! They are ignored here instead, but for the values that a real record shows to be edited.

use super::ignore_changes::{Behind, behind};
use crate::engine::Provider;
use crate::engine::obstacle::Obstacle;
use crate::engine::plan::{Outcome, Request, plan};
use crate::engine::record::{Basis, OwnedPath};
use crate::engine::report::{Effect, Report};
use crate::engine::selection::Rules;
use crate::engine::terraform::ignored::with_values_of;
use crate::engine::terraform::proposed::as_config;
use crate::engine::terraform::validity::is_valid;
use crate::engine::walk::site::Site;
use crate::policy::Rule;
use crate::value::{NULL, Position, Slot, Sort, Step, Value, prefixes};

/// What stands in `ignore_changes` for the unignored paths. The CLI then copies it from the state to the
/// configuration, which marks the objects of those blocks and no others.
pub const MARKER: &str = "id";

/// `config` without the marker, if it has one.
pub fn unmarked(config: &Value, prior: &Value) -> Option<Value> {
    let marker = config.field(MARKER);
    (!marker.is_null() && marker == prior.field(MARKER))
        .then(|| config.clone().with_field(&MARKER.into(), Some(Value::Null(marker.ty()))))
}

/// Plans an object that exists and stays, and to whose `request.config` the `unignored` paths have not been applied.
/// They have been afterwards. In an apply, `shown` is what its first plan has let through.
pub async fn plan_unignored<'p>(
    rules: &Rules<'p>,
    request: &mut Request,
    unignored: &[Position],
    shown: Option<&[Position]>,
    provider: &mut impl Provider,
) -> Outcome<'p> {
    let (schema, given, prior) = (&rules.schema, request.config.clone(), request.prior.clone());
    let mut edits = edits(rules, request, unignored);
    edits.retain(|(_, place)| shown.is_none_or(|shown| shown.contains(place)));
    let let_through = Vec::from_iter(edits.iter().map(|(_, place)| place.clone()));
    let ignoring = |value: &Value, live: &Value| {
        with_values_of(&with_values_of(value, live, unignored), value, &let_through)
    };
    request.config = ignoring(&given, &as_config(&prior, schema.root()));

    let mut outcome = plan(rules, request, provider).await;
    let Some(answer) = &mut outcome.answer else { return outcome };
    if answer.legacy {
        answer.planned = ignoring(&answer.planned, &prior);
        outcome.unconcealed = ignoring(&outcome.unconcealed, &prior);
    }
    // The CLI holds the answer against the configuration that it gave.
    let marked = with_values_of(&given, &prior, &[vec![Slot::Field(MARKER.into())]]);
    answer.legacy |= !is_valid(schema, &prior, &marked, &answer.planned)
        && is_valid(schema, &prior, &request.config, &answer.planned);
    for (rule, place) in edits.iter().filter(|(_, at)| answer.planned.at(at) != prior.at(at)) {
        let path = place.iter().map(Step::from).collect();
        let site = Site { path, ..Site::root(schema, &NULL, &NULL, &NULL) };
        let mut report = Report::rewrite(rule, Effect::LetThrough).at(schema, &site);
        report.place = Some(place.clone());
        let node = schema.root().at(place);
        outcome.reports.push(report.showing(node, prior.at(place), answer.planned.at(place)));
    }
    (outcome.amended, outcome.pending.let_through) = (true, let_through);
    outcome
}

/// The places among the `unignored` paths that are to get their configured values, each with the rule that says so.
fn edits<'p>(
    rules: &Rules<'p>,
    request: &Request,
    unignored: &[Position],
) -> Vec<(&'p Rule, Position)> {
    let Request { prior, config, addresses, .. } = request;
    let record = request.trusted_record(rules);
    let mut found = Vec::new();
    for owner @ (rule, own) in
        rules.owners().filter(|(it, _)| it.goes_through() && it.covers(addresses))
    {
        if OwnedPath::all(rule, own).any(|path| record.past(&path).basis != Basis::Applied) {
            continue;
        }
        let Behind { acts, stops, others } = behind(rules, [config, prior], owner, &record);
        let (edited, rest): (Vec<_>, Vec<_>) =
            stops.into_iter().partition(|stop| matches!(stop.obstacle, Obstacle::Edit));
        if !acts.holds() {
            continue;
        }
        let mut places = Vec::from_iter(edited.into_iter().map(|stop| stop.place));
        // A state that had nothing on a path passes for a record of that. A computed number is always there.
        places.retain(|place| {
            let node = rules.schema.root().at(place);
            let is_blank = |path: OwnedPath<'_>| {
                record.past(&path).applied.is_none()
                    && matches!(place.first(), Some(Slot::Field(it)) if path.reaches(it))
            };
            (node.is_computed() && node.sort() == Sort::Number)
                || !OwnedPath::all(rule, own).any(is_blank)
        });
        if own.together && !places.is_empty() {
            places.extend(rest.into_iter().map(|stop| stop.place).chain(others));
        }
        let above = |place: &Position| unignored.iter().find(|path| place.starts_with(path));
        let is_single = |place: &Position| {
            above(place).is_some_and(|path| is_single(rule, [config, prior], path, place))
        };
        places.retain(|place| {
            above(place).is_some() || unignored.iter().any(|it| it.starts_with(place))
        });
        if !own.together || places.iter().all(is_single) {
            found.extend(places.into_iter().filter(is_single).map(|place| (rule, place)));
        }
    }
    found.sort_by(|(_, a), (_, b)| a.cmp(b));
    found.dedup_by(|(_, a), (_, b)| a == b);
    found
}

/// Whether both `sides` have one known value at `place`, which can be put from one into the other by its
/// position. The CLI goes by position as far as the ignored `path` does.
fn is_single(rule: &Rule, sides: [&Value; 2], path: &[Slot], place: &[Slot]) -> bool {
    prefixes(place).all(|at| {
        sides.iter().all(|side| match side.at(at) {
            Value::Unknown(..) => false,
            value if at == place => !value.is_container(),
            value @ Value::Seq(_, items) => {
                let is_by_position = at.len() < path.len() && rule.match_by.is_empty();
                !value.is_set()
                    && (is_by_position || (items.len() == 1 && value.item(0).is_container()))
            }
            Value::Map(..) => true,
            value => {
                value.is_null() && at.len() + 1 == place.len() && value.ty().sort() == Sort::Map
            }
        })
    })
}
