//! `clamp`: the owner's number, within bounds.

use bigdecimal::RoundingMode;

use super::keep::{Aim, Keeper, Unedited, look};
use crate::engine::Provider;
use crate::engine::check::{Claim, Intent};
use crate::engine::conditions::{Facts, failed};
use crate::engine::edit::{Edit, Op};
use crate::engine::packed::Packed;
use crate::engine::plan::{Draft, Look, Planner, Stage};
use crate::engine::proposal::{Proposal, Proposer, Reach};
use crate::engine::record::{Past, Record};
use crate::engine::report::{Effect, Report};
use crate::engine::selection::Rules;
use crate::engine::truth::Truth;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::{Compared, Site};
use crate::policy::{Expr, Kind, Own, Rule};
use crate::value::{Number, Type, Value};

/// Each a number, null or unknown.
pub struct Bounds {
    low: Value,
    high: Value,
}

impl Bounds {
    /// Those of `rule` for this object. If they make no sense, the rule does not act at all.
    pub fn of<'p>(rule: &'p Rule, facts: &Facts<'_>) -> Result<Option<Self>, Box<Report<'p>>> {
        let Kind::Own(Own { clamp: Some([low, high]), .. }) = &rule.kind else { return Ok(None) };
        let mistaken = |what: &str| {
            Report::warning(rule, format!("Its `clamp` has {what}, so it did not act."))
        };
        let bound = |expr: &Expr| {
            let value = facts.value(expr, rule).map_err(|error| failed(rule, "clamp", &error))?;
            value
                .convert(&Type::Number)
                .map_err(|_| Box::new(mistaken("a bound that is no number")))
        };
        match (bound(low)?, bound(high)?) {
            (Value::Number(low), Value::Number(high)) if low > high => {
                Err(mistaken("a low bound above the high one").into())
            }
            (low, high) => Ok(Some(Self { low, high })),
        }
    }

    /// Those that the next plan will find, unless something changes.
    pub fn after(rules: &Rules<'_>, rule: &Rule, written: &Value, actual: &Value) -> Option<Self> {
        let root = Site::root(&rules.schema, written, actual, actual);
        let comparison = Comparison { root, compared: Compared::Config, legacy: true };
        let facts =
            Facts { config: written, comparison, result: None, workspace: &rules.workspace };
        Self::of(rule, &facts).ok()?
    }

    pub fn text(&self) -> String {
        let [low, high] = [&self.low, &self.high].map(|bound| bound.to_text().unwrap_or_default());
        let is_known = !self.low.is_unknown() && !self.high.is_unknown();
        format!("{low} {high} {is_known}")
    }

    /// The whole numbers within them, if there are any.
    fn whole(&self) -> Option<Self> {
        let round = |bound: &Value, mode| match bound {
            Value::Number(number) => {
                Number::new(number.decimal().with_scale_round(0, mode)).ok().map(Value::from)
            }
            other => Some(other.clone()),
        };
        let (low, high) =
            (round(&self.low, RoundingMode::Ceiling)?, round(&self.high, RoundingMode::Floor)?);
        let are_crossed =
            matches!((&low, &high), (Value::Number(low), Value::Number(high)) if low > high);
        (!are_crossed).then_some(Self { low, high })
    }

    /// The bound that `live` lies beyond, or an unknown if it may.
    fn passed_by(&self, live: &Value) -> Option<&Value> {
        match (&self.low, live, &self.high) {
            (Value::Number(low), Value::Number(live), _) if live < low => Some(&self.low),
            (_, Value::Number(live), Value::Number(high)) if live > high => Some(&self.high),
            (low, Value::Number(_), high) => [low, high].into_iter().find(|it| it.is_unknown()),
            _ => None,
        }
    }
}

/// Asks again with the nearer bound in place of each live number that lies outside its bounds.
pub async fn step<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    let mut proposals = Vec::new();
    for &(rule, acts) in &stage.acting {
        if let (Kind::Own(own), Ok(Some(bounds))) = (&rule.kind, Bounds::of(rule, &stage.facts)) {
            let proposer = planner.proposer(&draft, stage, Look::CONFIGURED);
            proposals.extend(proposed(
                proposer,
                (rule, own),
                acts,
                planner.readable_record(),
                &bounds,
            ));
        }
    }
    // Terraform would put the live value back.
    let ignored = planner.pending.ignored.iter().flatten();
    proposals.retain(|it| !ignored.clone().any(|at| it.claim.place.starts_with(at)));
    planner.settled.extend(proposals.iter().map(|proposal| proposal.claim.place.clone()));
    let proposals = planner.uncontested(proposals);
    planner.edit_question(draft, proposals).await.0
}

/// What `rule` proposes for the numbers that it would keep, and that lie outside `bounds`.
fn proposed<'p>(
    mut proposer: Proposer<'_, 'p>,
    owner: (&'p Rule, &'p Own),
    acts: Truth,
    record: Option<&Record>,
    bounds: &Bounds,
) -> Vec<Proposal<'p, Edit>> {
    look(&mut proposer, owner, acts, record, &Unedited::default(), Aim::Clamp(bounds));
    let proposals = proposer.proposals.into_iter().map(|(_, proposal)| proposal);
    proposals.filter(|proposal| proposal.claim.intent == Intent::Move).collect()
}

impl Keeper<'_, '_, '_> {
    pub(super) fn clamp_if_drift(&mut self, site: &Site<'_>, past: &Past<'_>) {
        let config = site.config.value;
        // An edit that went beyond the bounds has won, and stands until one side moves.
        if config == site.prior.value && self.had_bounds {
            return;
        }
        let is_as_stored =
            || config == site.prior.value && past.is(self.digester.whole(site, config).as_ref());
        let drift = match site.doubtful {
            true => Truth::Unknown,
            false if site.is_left_to_provider() => (!past.was_set()).into(),
            false if is_as_stored() => Truth::Yes,
            false => self.is_drift(site, past),
        };
        self.clamp(site, drift);
    }

    /// Proposes the nearer bound for a number that is the owner's, as far as it is `drift`.
    pub(super) fn clamp(&mut self, site: &Site<'_>, drift: Truth) {
        let Aim::Clamp(bounds) = self.aim else { return };
        let (wanted, live) = (self.acts.and(drift), site.prior.value);
        // No schema says that a number is whole, and the legacy SDK crashes on a fraction for one.
        let is_whole =
            |value: &Value| !matches!(value, Value::Number(it) if !it.decimal().is_integer());
        let whole = (self.proposer.legacy && is_whole(live) && is_whole(site.config.value))
            .then(|| bounds.whole());
        let bounds = whole.as_ref().and_then(Option::as_ref).unwrap_or(bounds);
        let (Some(bound), Some(at), Some(from)) =
            (bounds.passed_by(live), site.config.position.clone(), site.prior.position.clone())
        else {
            return;
        };
        if !wanted.may_hold()
            || site.config.value.is_unknown()
            || site.node.attribute.is_some_and(|attribute| !attribute.configurable)
            || self.proposer.is_wanted(site, Reach::Content)
        {
            return;
        }
        let mut report = self.proposer.kept(self.path.rule, site, false);
        let op = if wanted.holds() && !bound.is_unknown() {
            (report.effect, report.configured) =
                (Some(Effect::Clamped), Some(report.before.clone()));
            report = report.showing(site.node, live, bound);
            Op::Set { value: Packed(bound.clone()), from }
        } else {
            Op::Unknown
        };
        let proposal =
            Proposal { change: Edit { at, op }, claim: Claim::at(site, Intent::Move), report };
        self.proposer.proposals.push((Compared::Config, proposal));
    }
}
