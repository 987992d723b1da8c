//! What the steps of one plan share.

use super::Request;
use super::admit::Draft;
use super::catch_up::UnrecordedEdit;
use crate::engine::check::Claim;
use crate::engine::conditions::Facts;
use crate::engine::obstacle::{Obstacle, Stops};
use crate::engine::pending::Pending;
use crate::engine::record::{OwnedPath, Record};
use crate::engine::report::Report;
use crate::engine::rules::own::clamp::Bounds;
use crate::engine::rules::own::on_replace::Inheritance;
use crate::engine::rules::own::together;
use crate::engine::selection::{RuleId, Rules};
use crate::engine::terraform::ignored::{ignored, with_values_of};
use crate::engine::terraform::proposed::proposed;
use crate::engine::truth::Truth;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::{Compared, Site};
use crate::engine::{Action, Answer, Provider, Question};
use crate::policy::{Kind, Rule};
use crate::value::{NULL, Position, Value};

pub struct Planner<'a, 'p, P> {
    pub rules: &'a Rules<'p>,
    pub request: &'a Request,
    pub provider: &'a mut P,
    /// The rules that may act in this run.
    pub active: Vec<&'p Rule>,
    /// Those that have no part in the first stage, as when their `when` is false.
    pub idle: Vec<RuleId>,
    /// What the history can vouch for.
    pub record: Record,
    pub reports: Vec<Report<'p>>,
    /// Warnings that matter only if the plan ends up with a change that their claim meets.
    pub doubts: Vec<(Claim, Report<'p>)>,
    pub stops: Stops<'p>,
    pub pending: Pending,
    /// A rule that has moved elements of the configuration, and may not show values.
    pub mover: Option<&'p Rule>,
    /// Whether a `reveal` has put a change into the plan.
    pub has_revealed: bool,
    /// Places in prior at which a `clamp` or an `on_removal` wants a change.
    pub settled: Vec<Position>,
    /// What a replacing object would get.
    pub inheritance: Option<Inheritance<'p>>,
    pub unrecorded: Vec<UnrecordedEdit<'p>>,
    pub may_need_carrier: bool,
}

/// The rules whose `when` holds or may.
pub type Acting<'p> = [(&'p Rule, Truth)];

/// What `own`, `equivalent` and `reveal` go by. It is settled once, on the plain plan.
pub struct Stage<'f, 'p> {
    pub facts: Facts<'f>,
    pub acting: Vec<(&'p Rule, Truth)>,
}

impl<'a, 'p, P> Planner<'a, 'p, P> {
    pub fn new(
        rules: &'a Rules<'p>,
        request: &'a Request,
        provider: &'a mut P,
        active: Vec<&'p Rule>,
    ) -> Self {
        let Request { prior, config, written, .. } = request;
        let ignored =
            written.as_ref().and_then(|written| ignored(&rules.schema, written, config, prior));
        let records = !config.is_null() && OwnedPath::recorded(rules).next().is_some();
        let has_address = rules.needs(|it| it.results || it.deletes)
            && rules.rules.iter().any(|rule| !rule.addresses.is_empty());
        let [addresses, destinations] = [&request.addresses, &request.destinations]
            .map(|it| if has_address { it.clone() } else { Vec::new() });
        Self {
            rules,
            request,
            provider,
            active,
            idle: Vec::new(),
            record: request.trusted_record(rules),
            reports: Vec::new(),
            doubts: Vec::new(),
            stops: Stops::new(request.explains),
            pending: Pending { records, ignored, addresses, destinations, ..Pending::default() },
            mover: None,
            has_revealed: false,
            settled: Vec::new(),
            inheritance: None,
            unrecorded: Vec::new(),
            may_need_carrier: false,
        }
    }

    pub fn first_stage<'f>(&mut self, plain: &'f Draft) -> Stage<'f, 'p>
    where
        'a: 'f,
    {
        let Request { prior, config, .. } = self.request;
        let planned = if plain.refused { &NULL } else { &plain.answer.planned };
        let root = Site::root(&self.rules.schema, config, prior, planned);
        let comparison =
            Comparison { root, compared: Compared::Config, legacy: plain.answer.legacy };
        let facts = Facts { config, comparison, result: None, workspace: &self.rules.workspace };
        let (mut acting, open) = (Vec::new(), self.open_protections(plain));
        for rule in self.active.clone() {
            let acts = match rule.kind {
                Kind::Own(_) | Kind::Equivalent(_) if open.iter().any(|it| it.binds(rule)) => {
                    self.acts(rule, &facts).and(Truth::Unknown)
                }
                Kind::Own(_) | Kind::Equivalent(_) | Kind::Reveal(_) => self.acts(rule, &facts),
                Kind::Fill(_) | Kind::Recompute(_) | Kind::Deny(_) | Kind::DenyPlan(_) => Truth::No,
            };
            if !acts.may_hold() {
                self.idle.push(RuleId::of(rule));
            } else if let acts @ (Truth::Yes | Truth::Unknown) =
                acts.and(together::acts(self, rule))
            {
                acting.push((rule, acts));
            }
        }

        Stage { facts, acting }
    }

    /// Whether a rule other than `deny` acts on this object.
    pub fn acts(&mut self, rule: &'p Rule, facts: &Facts<'_>) -> Truth {
        let root = &facts.comparison.root;
        if !rule.covers(&self.request.addresses) {
            self.stops.note(rule, root, || Obstacle::Address);
            return Truth::No;
        }
        let known = self.reports.len();
        let acts = facts.acts(rule, &mut self.reports);
        if let (Truth::No, Some(when), true) = (acts, &rule.when, self.reports.len() == known) {
            let part = || facts.false_part(when, rule, &[]);
            self.stops.note(rule, root, || Obstacle::Condition { argument: "when", part: part() });
        }
        if acts.may_hold()
            && let Err(report) = Bounds::of(rule, facts)
        {
            self.reports.push(*report);
            return Truth::No;
        }
        acts
    }

    /// What the stages after the first see. `compared` is the plan in which to look for differences.
    pub fn facts<'f>(
        &self,
        asked: &'f Value,
        compared: &'f Value,
        answer: &'f Answer,
        action: Action,
    ) -> Facts<'f>
    where
        'a: 'f,
    {
        let root = Site::root(&self.rules.schema, asked, &self.request.prior, compared);
        let comparison = Comparison { root, compared: Compared::Planned, legacy: answer.legacy };
        let (config, workspace) = (&self.request.config, &self.rules.workspace);
        Facts { config, comparison, result: Some((&answer.planned, action)), workspace }
    }
}

impl<P: Provider> Planner<'_, '_, P> {
    /// The plan without any rule, and the provider's answer if it gave one.
    pub async fn plain(&mut self) -> (Draft, Option<Answer>) {
        let (schema, Request { prior, config, .. }) = (&self.rules.schema, self.request);
        let question = Question { prior: prior.clone(), config: config.clone() };
        let plain = self.ask(&question).await;
        let draft = match &plain {
            Some(answer) => Draft::new(question, answer.clone()),
            None => Draft::refused(question, proposed(schema, prior, config)),
        };
        (draft, plain)
    }

    /// The provider's answer as Terraform will take it: for the legacy SDK, it applies
    /// `ignore_changes` to the answer too.
    pub async fn ask(&mut self, question: &Question) -> Option<Answer> {
        let mut answer = self.provider.plan(question).await?;
        if let Some(ignored) = self.pending.ignored.as_ref().filter(|_| answer.legacy) {
            answer.planned = with_values_of(&answer.planned, &self.request.prior, ignored);
        }
        Some(answer)
    }
}
