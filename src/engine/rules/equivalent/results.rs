//! `results = true`: the provider returns its own spelling of what was planned or stored.
//!
//! The respelling is checked as a plan is, with the values that were expected as its prior.

use super::keep::Judge;
use crate::engine::conditions::Facts;
use crate::engine::plan::admit::Draft;
use crate::engine::plan::{Planner, Request};
use crate::engine::proposal::{Pairing, Proposer};
use crate::engine::report::Effect;
use crate::engine::report::Report;
use crate::engine::selection::Rules;
use crate::engine::truth::Truth;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::{Compared, Site, Walk};
use crate::engine::{Answer, Question, now};
use crate::policy::Equivalent;
use crate::policy::{Expr, Kind, Mode, Rule};
use crate::value::Selector;
use crate::value::{NULL, Pattern, Slot, Text, Value};

pub struct Respelling<'a> {
    /// `None` for a read. The rules' conditions then see the stored state in its place.
    pub config: Option<&'a Value>,
    /// What was planned, or what was stored.
    pub expected: &'a Value,
    pub returned: &'a Value,
    pub addresses: &'a [Text],
}

/// What to store in place of the value that was returned.
pub fn respell<'p>(rules: &Rules<'p>, respelling: &Respelling<'_>) -> (Value, Vec<Report<'p>>) {
    let Respelling { config, expected, returned, addresses } = *respelling;
    if !rules.respells() || expected.is_null() || returned.is_null() || expected == returned {
        return (returned.clone(), Vec::new());
    }
    let (is_read, config) = (config.is_none(), config.unwrap_or(expected));
    let (schema, workspace) = (&rules.schema, &rules.workspace);
    let respellers = rules.rules.iter().filter_map(|rule| match &rule.kind {
        Kind::Equivalent(same) if same.results => Some((*rule, same)),
        _ => None,
    });
    let pairing = Pairing::of(respellers.clone().map(|(rule, _)| rule));
    let walk = Walk { compared: Compared::Config, ..pairing.walk() };
    let expected = known(&Site::root(schema, expected, returned, &NULL), &walk);
    let request =
        Request { addresses: addresses.into(), ..Request::new(expected.clone(), Value::null()) };
    let mut no_provider = ();
    let mut planner = Planner::new(rules, &request, &mut no_provider, Vec::new());

    let root = Site::root(schema, config, returned, &NULL);
    let comparison = Comparison { root, compared: Compared::Config, legacy: true };
    let facts = Facts { config, comparison, result: None, workspace };
    let question = Question { prior: expected.clone(), config: Value::null() };
    let mut draft = Draft::new(
        question,
        Answer { planned: returned.clone(), requires_replace: Vec::new(), legacy: false },
    );
    for (rule, same) in respellers {
        if !planner.acts(rule, &facts).holds() {
            continue;
        }
        let root = Site::root(schema, &NULL, &expected, &draft.answer.planned);
        let mut proposer = Proposer::new(schema, &facts, root, Compared::Planned);
        propose(&mut proposer, rule, same);
        planner.reports.append(&mut proposer.reports);
        let judged = if is_read { judged_above(rules, rule) } else { Vec::new() };
        let proposals = proposer.proposals.into_iter().map(|(_, proposal)| proposal);
        let proposals = proposals.filter(|it| !it.claim.may_touch(&judged)).collect();
        let (next, admitted) = now(planner.admit(draft.clone(), proposals, Planner::amend));
        planner.report(admitted);
        if rule.mode == Mode::Enforce {
            draft = next;
        }
    }
    (draft.answer.planned, planner.reports)
}

/// What the denies and waivers that outrank `rule` look at. They must see the live object as it is.
fn judged_above(rules: &Rules<'_>, rule: &Rule) -> Vec<Pattern> {
    let denies = rules.rules.iter().filter(|it| matches!(it.kind, Kind::Deny(_)));
    let waivers =
        rules.waivers.iter().filter(|it| denies.clone().any(|deny| deny.origin.label == it.rule));
    let all = denies
        .clone()
        .map(|it| (&it.origin, &it.when))
        .chain(waivers.map(|it| (&it.origin, &it.when)));
    let above = all.filter(|(origin, _)| origin.rank() > rule.origin.rank());
    above.filter_map(|(_, when)| when.as_ref()).flat_map(Expr::sees).collect()
}

/// Config at `site`, with what prior has for each of its unknowns.
fn known(site: &Site<'_>, walk: &Walk<'_>) -> Value {
    let mut value = site.config.value.clone();
    if value.is_unknown() && site.prior.position.is_some() {
        return site.prior.value.clone();
    }
    if value.has_unknown() {
        for child in walk.children(site, |_| true).filter(|child| child.config.present) {
            if let Some(part) = child.path.last().and_then(|step| value.at_mut(&[Slot::from(step)]))
            {
                *part = known(&child, walk);
            }
        }
    }
    value
}

/// Proposes the expected spellings. At the proposer's sites, prior is what was planned or stored, and
/// planned is what the provider has returned.
fn propose<'p>(proposer: &mut Proposer<'_, 'p>, rule: &'p Rule, equivalent: &'p Equivalent) {
    let walk = Walk::new(Compared::Planned, &rule.match_by, &equivalent.attributes);
    let by_parts = equivalent.same.is_none() && equivalent.normalizers.go_by_parts();
    let root = proposer.root.clone();
    let mut judge = Judge::new(proposer, rule, equivalent, Truth::Yes);
    for pattern in &equivalent.attributes {
        // The members of a set have no counterparts, so the set is compared as a whole.
        let mut pattern = pattern.clone();
        if by_parts && pattern.0.len() > 1 {
            pattern.0.pop_if(|last| *last == Selector::Each);
        }
        let mut waiting =
            Vec::from_iter(walk.differing(&root, &pattern).into_iter().map(|(site, _)| site).rev());
        while let Some(site) = waiting.pop() {
            if !judge.respell(&site) && by_parts {
                waiting.extend(walk.children(&site, |_| true).rev());
            }
        }
    }
}

impl Judge<'_, '_, '_> {
    /// Returns whether there is nothing more to do at `site`.
    fn respell(&mut self, site: &Site<'_>) -> bool {
        let (expected, returned) = (site.prior.value, site.planned.value);
        let is_stray = site.is_element() && site.prior.present != site.planned.present;
        if expected == returned || is_stray || returned.has_unknown() {
            return true;
        }
        if expected.has_unknown() || !self.same(site, returned, expected).holds() {
            return false;
        }
        if let Some(report) = self.proposer.keep(self.rule, site, Compared::Planned, Truth::Yes) {
            report.effect = Some(Effect::Respelled);
        }
        true
    }
}
