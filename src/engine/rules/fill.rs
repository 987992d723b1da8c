//! `fill`: this update cannot change those.

use crate::engine::check::{Claim, Intent};
use crate::engine::obstacle::Obstacle;
use crate::engine::pending::Promise;
use crate::engine::plan::{Correction, Draft, Planner};
use crate::engine::proposal::Proposal;
use crate::engine::report::{Effect, Report};
use crate::engine::selection::RuleId;
use crate::engine::walk::comparison::{Comparison, Difference};
use crate::engine::walk::pairing::Keying;
use crate::engine::walk::site::{Compared, Shape, Site, Walk, covers, next_steps, touches};
use crate::engine::{Action, Provider};
use crate::policy::{Fill, Kind, Rule};
use crate::value::{Pattern, Selector, Step, Value};

/// Puts prior values in place of the provider's unknowns. What it returns is for [`promise`].
pub async fn step<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    uncorrected: &Draft,
    action: Action,
) -> (Draft, Vec<Correction<'p>>) {
    let (schema, prior) = (&planner.rules.schema, &planner.request.prior);
    let (input, asked) = (&uncorrected.answer, &uncorrected.question.config);
    let facts = planner.facts(asked, &input.planned, input, action);
    let (mut draft, mut fills, was_kept) =
        (uncorrected.clone(), Vec::new(), !planner.pending.owned.is_empty());
    for rule in planner.active.clone() {
        let Kind::Fill(fill) = &rule.kind else { continue };
        if action != Action::Update {
            planner.stops.note(rule, &facts.comparison.root, || Obstacle::NoUpdate);
            continue;
        }
        if !planner.acts(rule, &facts).holds() {
            continue;
        }
        if let Some(obstacle) = obstacle(&facts.comparison, rule, fill, was_kept) {
            planner.stops.note(rule, &facts.comparison.root, || obstacle);
            continue;
        }
        let root = Site::root(schema, asked, prior, &draft.answer.planned);
        let proposal = |(site, value): (Site<'_>, Value)| {
            let report = Report::rewrite(rule, Effect::Filled).at(schema, &site);
            let report = report.showing(site.node, site.planned.value, &value);
            let claim = Claim::at(&site, Intent::Keep);
            Some(Proposal { change: (site.planned.position?, value), claim, report })
        };
        let proposals =
            values(&facts.comparison, &root, rule, fill).into_iter().filter_map(proposal).collect();
        let admitted;
        (draft, admitted) = planner.admit(draft, proposals, Planner::put).await;
        fills.extend(admitted);
    }

    (draft, fills)
}

/// Reports those of `fills` that no `recompute` has taken back, and has the apply check them.
pub fn promise<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: &Draft,
    mut fills: Vec<Correction<'p>>,
) {
    fills.retain(|Proposal { change: (at, _), .. }| !draft.answer.planned.at(at).is_unknown());
    planner.pending.filled.extend(fills.iter().map(
        |Proposal { change: (at, _), report, .. }| Promise {
            rule: RuleId::of(report.rule),
            at: at.clone(),
            path: report.path.clone(),
        },
    ));
    planner.report(fills);
}

/// What keeps `fill` from acting. It needs a real difference, or one that `was_kept` out of the
/// provider's answer, and every one must be of the kind that it allows.
fn obstacle(
    comparison: &Comparison<'_>,
    rule: &Rule,
    fill: &Fill,
    was_kept: bool,
) -> Option<Obstacle> {
    let differences = comparison.all(&comparison.root, &walk(rule, fill));
    if !was_kept && differences.is_empty() {
        return Some(Obstacle::NoDifference);
    }
    let is_allowed = |Difference { path, certain }: &Difference| {
        // An unknown or a new order above a path may change it. A plain leaf above it cannot.
        let is_among = |paths: &Vec<Pattern>| {
            covers(paths, path)
                || paths.iter().any(|pattern| {
                    pattern.progress(path).is_live() && (!certain || !skips_levels(pattern))
                })
        };
        fill.only_changed.as_ref().is_none_or(|paths| covers(paths, path))
            && !fill.unless_changed.as_ref().is_some_and(is_among)
    };
    differences.into_iter().find(|it| !is_allowed(it)).map(|it| Obstacle::OtherDifference(it.path))
}

/// The unknowns at `root` that `fill` replaces, each with what it puts there.
fn values<'a>(
    comparison: &Comparison<'a>,
    root: &Site<'a>,
    rule: &Rule,
    fill: &Fill,
) -> Vec<(Site<'a>, Value)> {
    let everything = [Pattern(vec![Selector::Deep])];
    let excluded: Vec<Pattern> =
        fill.except.iter().chain(fill.only_changed.iter().flatten()).cloned().collect();
    let filler = Filler {
        comparison,
        walk: walk(rule, fill),
        named: fill.attributes.as_deref().unwrap_or_default(),
        wanted: fill.attributes.as_deref().unwrap_or(&everything),
        excluded: &excluded,
    };
    let mut found = Vec::new();
    filler.visit(root, None, &mut found);
    found
}

fn walk<'r>(rule: &'r Rule, fill: &'r Fill) -> Walk<'r> {
    Walk::new(Compared::Planned, &rule.match_by, fill.only_changed.as_deref().unwrap_or_default())
}

fn skips_levels(pattern: &Pattern) -> bool {
    pattern.0.contains(&Selector::Deep)
}

struct Filler<'f, 'a> {
    comparison: &'f Comparison<'a>,
    walk: Walk<'f>,
    /// `attributes`, if the rule has any.
    named: &'f [Pattern],
    wanted: &'f [Pattern],
    excluded: &'f [Pattern],
}

impl<'a> Filler<'_, 'a> {
    /// `dynamic` is the length of the path to the dynamically typed attribute that `site` is in.
    fn visit(&self, site: &Site<'a>, dynamic: Option<usize>, found: &mut Vec<(Site<'a>, Value)>) {
        let planned = site.planned.value;
        let dynamic = dynamic.or(site.node.is_dynamic().then_some(site.path.len()));
        let is_new =
            site.doubtful || (!site.prior.present && (dynamic.is_none() || site.is_element()));
        if is_new
            || !planned.has_unknown()
            || site.node.write_only
            || covers(self.excluded, &site.path)
        {
            return;
        }
        if planned.is_unknown() {
            let value = self.promise(site, site.prior.value, dynamic);
            if site.config.value.is_null() && !value.is_unknown() {
                found.push((site.clone(), value));
            }
            return;
        }
        let by_position =
            self.walk.shape(site) == Shape::Seq && self.walk.keying(site) == Keying::Position;
        for child in self.walk.children(site, next_steps(self.wanted, &site.path)) {
            if !(by_position && child.planned.value.has_unknown() && self.has_moved(site, &child)) {
                self.visit(&child, dynamic, found);
            }
        }
    }

    /// Whether an element of a list without identities is likely not the one that was at its index.
    fn has_moved(&self, list: &Site<'a>, element: &Site<'a>) -> bool {
        if self.comparison.all(element, &self.walk).is_empty() {
            return false;
        }
        let live = list.prior.value.items();
        let likeness = Walk { loose: &[], ..self.walk }.likeness(list);
        let mut others =
            live.iter().enumerate().filter(|(at, _)| Some(*at) != element.prior.index());
        live.len() != list.planned.value.items().len()
            || others.any(|(_, other)| likeness.cost(element.planned.value, other).is_some())
    }

    /// `live`, the prior value at `site`, with what may not be filled left unknown.
    fn promise(&self, site: &Site<'a>, live: &'a Value, dynamic: Option<usize>) -> Value {
        let path = &site.path;
        let dynamic = dynamic.or(site.node.is_dynamic().then_some(path.len()));
        let unknown = || site.node.unknown(live);
        let wanted =
            covers(self.wanted, path) && dynamic.is_none_or(|depth| self.is_named(path, depth));
        let alone = site.alone(live, Compared::Planned);
        let shape = self.walk.shape(&alone);
        // What is excluded may yet appear where prior has no place for it.
        let may_appear = matches!(shape, Shape::Leaf | Shape::Map)
            && self
                .excluded
                .iter()
                .any(|pattern| !skips_levels(pattern) && pattern.progress(path).is_live());
        if may_appear || covers(self.excluded, path) || !touches(self.wanted, path) {
            return unknown();
        }
        if !wanted
            && (dynamic.is_some() || matches!(shape, Shape::Leaf | Shape::Map) || live.is_empty())
        {
            return unknown();
        }
        let mut children = self.walk.children(&alone, |_| true);
        let value = live.map_children(site.node, |part, node| match children.next() {
            Some(child) => self.promise(&child, child.planned.value, dynamic.map(|_| 0)),
            None => node.unknown(part),
        });
        let nothing_known =
            !value.is_empty() && value.is_container() && value.children().all(Value::is_unknown);
        if nothing_known || (value.is_set() && value.has_unknown()) { unknown() } else { value }
    }

    /// Whether `attributes` names `path` itself, or a part of the dynamic value that holds it.
    fn is_named(&self, path: &[Step], attribute_depth: usize) -> bool {
        let mut ends = (attribute_depth + 1..path.len()).chain([path.len()]);
        ends.any(|end| {
            self.named.iter().any(|pattern| pattern.progress(path.iter().take(end)).exact)
        })
    }
}
