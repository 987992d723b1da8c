//! What `own` and `equivalent` share while they look for live values to keep.

use std::collections::BTreeSet;
use std::ops::Bound;

use super::{Bulk, Proposal};
use crate::engine::check::{Claim, Intent};
use crate::engine::conditions::Facts;
use crate::engine::edit::{Edit, Op};
use crate::engine::obstacle::{Obstacle, Stops};
use crate::engine::report::{Effect, Report};
use crate::engine::truth::Truth;
use crate::engine::walk::site::{Compared, Site};
use crate::policy::{EvalError, Expr, Rule};
use crate::value::{Block, Position, Slot, Type, Value, parent, prefixes};

/// Positions in config, prior and planned. Positions, unlike paths, mean the same to every rule
/// however it pairs elements.
#[derive(Default)]
pub struct Places([BTreeSet<Position>; 3]);

/// How much of a site a rule would hide.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Content,
    /// The order of a list, and nothing in its elements.
    Order,
}

fn positions<'s>(site: &'s Site<'_>) -> [Option<&'s Position>; 3] {
    [&site.config, &site.prior, &site.planned].map(|side| side.position.as_ref())
}

impl Places {
    pub fn insert(&mut self, site: &Site<'_>) {
        for (places, position) in self.0.iter_mut().zip(positions(site)) {
            places.extend(position.cloned());
        }
    }

    pub fn insert_live(&mut self, place: Position) {
        let [_, prior, _] = &mut self.0;
        prior.insert(place);
    }

    pub fn overlap(&self, site: &Site<'_>, reach: Reach) -> bool {
        self.0.iter().zip(positions(site)).any(|(places, position)| {
            let Some(position) = position else { return false };
            let mut later =
                places.range::<[Slot], _>((Bound::Excluded(position.as_slice()), Bound::Unbounded));
            prefixes(position).any(|part| places.contains(part))
                || (reach == Reach::Content
                    && later.next().is_some_and(|next| next.starts_with(position)))
        })
    }
}

/// One look at the values: at config against prior, or at the provider's answer against prior.
pub struct Proposer<'a, 'p> {
    pub schema: &'a Block,
    pub facts: &'a Facts<'a>,
    pub root: Site<'a>,
    pub compared: Compared,
    /// The provider does not tell null from a zero value.
    pub legacy: bool,
    /// The provider can still be asked another question.
    pub may_ask: bool,
    /// What a `clamp` or an `on_removal` wants in the plan, and so no other rule hides.
    pub settled: Places,
    /// What a `reveal` wants in the plan.
    pub revealed: Places,
    /// What a `reveal` may yet want, once its unknowns are known.
    pub awaited: Places,
    /// The rule that is looking never hides an edit, so it need not give way to a `reveal`.
    pub heeds_edits: bool,
    /// Each with the value that it edits.
    pub proposals: Vec<(Compared, Proposal<'p, Edit>)>,
    /// If there is one, it takes the proposals instead.
    pub bulk: Option<Bulk>,
    pub reports: Vec<Report<'p>>,
    /// Warnings that matter only if the plan ends up with a change that their claim meets.
    pub doubts: Vec<(Claim, Report<'p>)>,
    pub stops: Stops<'p>,
}

impl<'a, 'p> Proposer<'a, 'p> {
    pub fn new(
        schema: &'a Block,
        facts: &'a Facts<'a>,
        root: Site<'a>,
        compared: Compared,
    ) -> Self {
        let (settled, revealed, awaited, proposals, reports, doubts, stops) = Default::default();
        Self {
            schema,
            facts,
            root,
            compared,
            legacy: false,
            may_ask: false,
            heeds_edits: false,
            bulk: None,
            settled,
            revealed,
            awaited,
            proposals,
            reports,
            doubts,
            stops,
        }
    }

    /// Whether another rule wants the difference at `site` in the plan.
    pub fn is_wanted(&self, site: &Site<'_>, reach: Reach) -> bool {
        self.settled.overlap(site, reach)
            || (!self.heeds_edits && self.revealed.overlap(site, reach))
    }

    /// Whether another rule may yet want it.
    pub fn is_awaited(&self, site: &Site<'_>) -> bool {
        !self.heeds_edits && self.awaited.overlap(site, Reach::Content)
    }

    /// Whether the `condition` in one of `rule`'s arguments holds for `site`, with `extra` variables.
    pub fn holds(
        &mut self,
        rule: &'p Rule,
        (argument, condition): (&'static str, &Expr),
        site: &Site<'_>,
        extra: &[(&str, &Value)],
    ) -> Result<Truth, EvalError> {
        let truth = self.facts.holds(condition, rule, extra)?;
        if truth == Truth::No {
            let part = || self.facts.false_part(condition, rule, extra);
            self.stops.note(rule, site, || Obstacle::Condition { argument, part: part() });
        }
        Ok(truth)
    }

    /// The report that the live value at `site` stays, or that the apply will decide.
    pub fn kept(&self, rule: &'p Rule, site: &Site<'_>, decided: bool) -> Report<'p> {
        let unknown = Value::unknown(Type::Dynamic);
        let (effect, after) =
            if decided { (Effect::Kept, site.prior.value) } else { (Effect::Undecided, &unknown) };
        let before = site.side(self.compared).value;
        Report::rewrite(rule, effect).at(self.schema, site).showing(site.node, before, after)
    }

    /// The claim of an edit that leaves `site` to the apply. An unknown can change how elements
    /// pair up, so it reaches as far as that can.
    pub fn deferral(&self, site: &Site<'_>) -> Claim {
        let place = site.place();
        let lists =
            prefixes(&place).find(|above| !self.root.prior.value.at(above).items().is_empty());
        let reach = match lists {
            Some(outermost) if site.doubtful => outermost,
            _ => self.root.prior.value.before_sets(&place),
        };
        Claim { place: reach.into(), intent: Intent::Defer }
    }

    /// Proposes that `target` take the live value at `site`, or lose a key that prior lacks.
    /// Returns the report, if there is a proposal.
    pub fn keep(
        &mut self,
        rule: &'p Rule,
        site: &Site<'_>,
        target: Compared,
        wanted: Truth,
    ) -> Option<&mut Report<'p>> {
        let at = site.side(target).position.clone()?;
        if !wanted.may_hold() || site.node.holds_write_only(site.config.value) {
            return None;
        }
        if self.is_wanted(site, Reach::Content) {
            self.stops.note(rule, site, || Obstacle::Reveal);
            return None;
        }
        let decided = wanted.holds() && !site.doubtful && !self.is_awaited(site);
        let may_go = !site.prior.present && site.node.attribute.is_none() && !site.is_element();
        let change = match site.prior.position.clone() {
            _ if !decided && may_go => Edit { at: parent(&at).into(), op: Op::Unknown },
            _ if !decided => Edit { at, op: Op::Unknown },
            from if may_go => Edit { at, op: Op::Remove(from?) },
            from => Edit { at, op: Op::Keep(from?) },
        };
        let claim = if decided { Claim::at(site, Intent::Keep) } else { self.deferral(site) };
        let report = self.kept(rule, site, decided);
        self.propose(target, Proposal { change, claim, report })
    }

    /// Returns the report, unless none is kept.
    pub fn propose(
        &mut self,
        target: Compared,
        proposal: Proposal<'p, Edit>,
    ) -> Option<&mut Report<'p>> {
        match &mut self.bulk {
            Some(bulk) => bulk.take(proposal),
            None => self.proposals.push((target, proposal)),
        }
        self.proposals.last_mut().map(|(_, proposal)| &mut proposal.report)
    }

    /// Keeps a value that the configuration leaves unset and the provider has planned to change.
    ///
    /// Where it can be configured, the provider is asked again with it, since the change of a
    /// default may have set off others. Otherwise the answer is patched.
    pub fn keep_unset(
        &mut self,
        rule: &'p Rule,
        site: &Site<'_>,
        wanted: Truth,
    ) -> Option<&mut Report<'p>> {
        let unknown = site.planned.value.is_unknown();
        let askable = self.may_ask
            && site.config.present
            && site.node.attribute.is_some_and(|attribute| attribute.configurable)
            && !site.node.is_dynamic()
            && !site.prior.value.is_null()
            && !unknown;
        // An unknown already leaves room for whatever the apply decides.
        if unknown && (!wanted.holds() || site.doubtful) {
            return None;
        }
        self.keep(rule, site, if askable { Compared::Config } else { Compared::Planned }, wanted)
    }
}
