//! Planning one object: the plain question first, then each stage of rules in turn.

mod admit;
mod alone;
mod catch_up;
mod conceal;
mod correct;
mod hide;
mod ignoring;
mod judge;
mod remark;
mod removal;
mod results;
mod reveal;
mod succession;

use std::collections::HashSet;

use super::pending::{Pending, Replacement};
use crate::engine::check::Claim;
use crate::engine::conditions::Facts;
use crate::engine::obstacle::{Obstacle, Stop, Stops};
use crate::engine::record::{History, Record, Salt};
use crate::engine::report::{Effect, Report};
use crate::engine::rules::own::{Bounds, OwnedPath};
use crate::engine::rules::{RuleId, Rules};
use crate::engine::terraform::ignored::{ignored, with_values_of};
use crate::engine::terraform::proposed::proposed;
use crate::engine::terraform::validity::is_valid;
use crate::engine::truth::Truth;
use crate::engine::walk::difference::Comparison;
use crate::engine::walk::site::{Compared, Site};
use crate::engine::{Action, Answer, Provider, Question};
use crate::policy::{Kind, Mode, Rule};
use crate::value::{NULL, Position, Text, Value};
use admit::Draft;
use catch_up::UnrecordedEdit;
pub use catch_up::carriers;
pub use results::{Respelling, respell};
use succession::Inheritance;

/// When the CLI throws a plan away, so that nothing in it will happen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Discard {
    Never,
    /// Under `-minimal-refresh`, it plans before the refresh, and again after it if that finds a change.
    UnlessEmpty,
    /// Before it destroys, it makes an ordinary plan for the sake of the refresh.
    UnlessDelete,
}

/// What Terraform asked. `prior` is null for a create and `config` for a delete.
#[derive(Clone)]
pub struct Request {
    pub prior: Value,
    pub config: Value,
    /// `config` before `ignore_changes`, if that is known.
    pub written: Option<Value>,
    pub history: History,
    /// Where the object is stored: nowhere if that is not known, and in several places if it has twins.
    pub addresses: Vec<Text>,
    /// What the call just before left, if this one plans the new half of a replacement.
    pub earlier: Pending,
    /// For the next record, if there is none yet.
    pub salt: Salt,
    /// Whether a person may be shown this plan, as opposed to its only being applied.
    pub is_shown: bool,
    pub discard: Discard,
    /// Whether `-replace` is known to name this object. It changes only what is reported.
    pub is_replaced: bool,
    /// Whether the apply of a replacement will be given the [predecessor](Pending::predecessor).
    pub carries: bool,
    /// Whether the outcome is to be [explained](crate::engine::explain).
    pub explains: bool,
}

impl Request {
    /// A request that is never shown, about an object with no past.
    pub fn new(prior: Value, config: Value) -> Self {
        let (history, earlier, salt) = Default::default();
        Self {
            prior,
            written: Some(config.clone()),
            config,
            history,
            earlier,
            salt,
            is_shown: false,
            discard: Discard::Never,
            is_replaced: false,
            addresses: Vec::new(),
            carries: false,
            explains: false,
        }
    }
}

/// The plan after the rules.
pub struct Outcome<'p> {
    /// The question whose reply Terraform should get.
    pub question: Question,
    /// What that reply should say; `None` if the provider gave no plan.
    pub answer: Option<Answer>,
    /// Whether `answer` differs from the provider's.
    pub amended: bool,
    pub plain: Option<Answer>,
    /// What `answer` plans, with the strings that it conceals.
    pub unconcealed: Value,
    /// The plan fails if one of these is an error.
    pub reports: Vec<Report<'p>>,
    /// What the next call about this object must be given.
    pub pending: Pending,
    pub(in crate::engine) stops: Vec<Stop<'p>>,
    /// The rules that had no part in the first stage.
    pub(in crate::engine) idle: Vec<RuleId>,
    unrecorded: Vec<UnrecordedEdit<'p>>,
}

/// Plans one object under `rules`. `provider` may be asked one question more than once.
///
/// Rules in audit mode are tried first, beside the others, and only their reports are kept.
pub async fn plan<'p>(
    rules: &Rules<'p>,
    request: &Request,
    provider: &mut impl Provider,
) -> Outcome<'p> {
    let is_audited = |rule: &Rule| rule.mode == Mode::Audit && !matches!(rule.kind, Kind::Deny(_));
    let (mut audited, mut stops) = Default::default();
    if rules.rules.iter().any(|rule| is_audited(rule)) {
        Outcome { reports: audited, stops, .. } =
            Planner::new(rules, request, provider, rules.rules.clone()).run().await;
        audited.retain(|report| is_audited(report.rule));
        stops.retain(|stop| is_audited(stop.rule));
    }
    let enforced = rules.rules.iter().copied().filter(|rule| !is_audited(rule)).collect();
    let mut outcome = Planner::new(rules, request, provider, enforced).run().await;
    outcome.reports.retain(|report| !is_audited(report.rule));
    outcome.reports.extend(audited);
    outcome.stops.extend(stops);

    // A stage that looks twice finds what is wrong twice, or succeeds the second time.
    let place = |report: &Report<'_>| (RuleId::of(report.rule), report.path.clone());
    let kept = outcome.reports.iter().filter(|report| report.effect == Some(Effect::Kept));
    let (kept, mut said): (HashSet<_>, _) = (kept.map(place).collect(), HashSet::new());
    outcome.reports.retain(|report| match report.effect {
        Some(Effect::Dropped) if kept.contains(&place(report)) => false,
        None | Some(Effect::Protected | Effect::Dropped) => {
            said.insert((place(report), report.detail.clone()))
        }
        Some(_) => true,
    });
    outcome
}

struct Planner<'a, 'p, P> {
    rules: &'a Rules<'p>,
    request: &'a Request,
    provider: &'a mut P,
    /// The rules that may act in this run.
    active: Vec<&'p Rule>,
    /// Those that have no part in the first stage, as when their `when` is false.
    idle: Vec<RuleId>,
    /// What the history can vouch for.
    record: Record,
    reports: Vec<Report<'p>>,
    /// Warnings that matter only if the plan ends up with a change that their claim meets.
    doubts: Vec<(Claim, Report<'p>)>,
    stops: Stops<'p>,
    pending: Pending,
    /// A rule that may not show values has moved elements of the configuration.
    moves_secrets: bool,
    /// Places in prior at which a `clamp` or an `on_removal` wants a change.
    settled: Vec<Position>,
    /// What a replacing object would get.
    inheritance: Option<Inheritance<'p>>,
    unrecorded: Vec<UnrecordedEdit<'p>>,
}

/// How far the first stage goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// Only what can be put into the configuration.
    Question,
    Answer,
}

/// The rules of the first stage whose `when` holds or may.
type Acting<'p> = [(&'p Rule, Truth)];

impl<'a, 'p, P: Provider> Planner<'a, 'p, P> {
    fn new(
        rules: &'a Rules<'p>,
        request: &'a Request,
        provider: &'a mut P,
        active: Vec<&'p Rule>,
    ) -> Self {
        let Request { prior, config, written, history, salt, .. } = request;
        let ignored =
            written.as_ref().and_then(|written| ignored(&rules.schema, written, config, prior));
        let records = !config.is_null() && OwnedPath::recorded(rules).next().is_some();
        let has_address = (rules.looks_back() || rules.respells())
            && rules.rules.iter().any(|rule| !rule.addresses.is_empty());
        let addresses = if has_address { request.addresses.clone() } else { Vec::new() };
        Self {
            rules,
            request,
            provider,
            active,
            idle: Vec::new(),
            record: Record::trusted(history, rules, prior, salt),
            reports: Vec::new(),
            doubts: Vec::new(),
            stops: Stops::new(request.explains),
            pending: Pending { records, ignored, addresses, ..Pending::default() },
            moves_secrets: false,
            settled: Vec::new(),
            inheritance: None,
            unrecorded: Vec::new(),
        }
    }

    /// The plan without any rule, and the provider's answer if it gave one.
    async fn plain(&mut self) -> (Draft, Option<Answer>) {
        let (schema, Request { prior, config, .. }) = (&self.rules.schema, self.request);
        let question = Question { prior: prior.clone(), config: config.clone() };
        let plain = self.ask(&question).await;
        let draft = match &plain {
            Some(answer) => Draft::new(question, answer.clone()),
            None => Draft::refused(question, proposed(schema, prior, config)),
        };
        (draft, plain)
    }

    async fn run(mut self) -> Outcome<'p> {
        let (schema, Request { prior, config, .. }) = (&self.rules.schema, self.request);
        let (mut draft, plain) = self.plain().await;
        let unaided = draft.answer.clone();
        if !prior.is_null() && !config.is_null() {
            draft = Box::pin(self.rewrite(draft, Extent::Answer)).await;
            Box::pin(self.bequeath()).await;
        } else {
            self.note_derived(&draft);
            draft = Box::pin(self.inherit(draft)).await;
        }
        if draft.refused {
            // A rule that never acted has nothing to add to the provider's error, unless it was stopped.
            let (question, pending, unconcealed) =
                (draft.question, Pending::default(), Value::null());
            return Outcome {
                question,
                answer: None,
                amended: false,
                plain,
                unconcealed,
                reports: self.reports,
                pending,
                stops: Vec::new(),
                idle: self.idle,
                unrecorded: Vec::new(),
            };
        }

        // `recompute` must not take a real difference out of the sight of `deny`.
        let uncorrected = draft.answer.planned.clone();
        if let action @ (Action::Update | Action::Create) = Action::of(schema, prior, &draft.answer)
        {
            draft = self.correct(draft, action).await;
        } else {
            let root = Site::root(schema, config, prior, &NULL);
            for rule in self.active.iter().filter(|rule| matches!(rule.kind, Kind::Fill(_))) {
                self.stops.note(rule, &root, || Obstacle::NoUpdate);
            }
        }
        let action = Action::of(schema, prior, &draft.answer);
        let is_forced = self.request.is_replaced && matches!(action, Action::Update | Action::None);
        self.pending.is_discarded = match self.request.discard {
            _ if action == Action::Delete => false,
            Discard::Never => self.request.earlier.is_discarded,
            Discard::UnlessEmpty => action != Action::None,
            Discard::UnlessDelete => true,
        };
        if self.pending.is_discarded {
            self.pending.predecessor = None;
            self.pending.replacement = (action != Action::Create).then_some(Replacement::Judged);
        } else {
            self.remark(&draft, if is_forced { Action::Replace } else { action });
            self.judge(&draft, &uncorrected, &unaided, action);
        }
        let unconcealed = draft.answer.planned.clone();
        if matches!(action, Action::Update | Action::Create) {
            self.conceal(&mut draft);
            self.note_patches(&uncorrected, &draft);
        }

        // The flag also switches off Terraform's check of the provider, so that check is made here.
        let Draft { question, given, mut answer, .. } = draft;
        answer.legacy |=
            (question.config != *config || question.prior != *prior || answer != given)
                && !is_valid(schema, prior, config, &answer.planned)
                && is_valid(schema, &question.prior, &question.config, &given.planned);
        let Self { reports, mut pending, rules, stops, idle, unrecorded, .. } = self;
        if !rules.looks_back() {
            pending.ignored = None;
        }
        Outcome {
            question,
            amended: answer != given,
            answer: Some(answer),
            plain,
            unconcealed,
            reports,
            pending,
            stops: stops.into_vec(),
            idle,
            unrecorded,
        }
    }

    /// The first stage: `own`, `equivalent` and `reveal`.
    async fn rewrite(&mut self, plain: Draft, extent: Extent) -> Draft {
        let Request { prior, config, .. } = self.request;
        let Answer { planned, legacy, .. } = plain.answer.clone();
        let root = Site::root(
            &self.rules.schema,
            config,
            prior,
            if plain.refused { &NULL } else { &planned },
        );
        let comparison = Comparison { root, compared: Compared::Config, legacy };
        let facts = Facts { config, comparison, result: None, workspace: &self.rules.workspace };
        let (mut acting, open) = (Vec::new(), self.open_protections(&plain));
        for rule in self.active.clone() {
            let acts = match rule.kind {
                Kind::Own(_) | Kind::Equivalent(_) if open.iter().any(|it| it.binds(rule)) => {
                    self.acts(rule, &facts).and(Truth::Unknown)
                }
                Kind::Own(_) | Kind::Equivalent(_) | Kind::Reveal(_) => self.acts(rule, &facts),
                Kind::Fill(_) | Kind::Recompute(_) | Kind::Deny(_) => Truth::No,
            };
            if acts.may_hold() {
                acting.push((rule, acts))
            } else {
                self.idle.push(RuleId::of(rule))
            }
        }

        let draft = self.remove_in_place(plain, &acting).await;
        let draft = self.clamp(draft, &facts, &acting).await;
        let draft = self.keep_configured(draft, &facts, &acting).await;
        if draft.refused {
            return draft;
        }
        self.note_derived(&draft);
        let draft = self.keep_unset(draft, &facts, &acting).await;
        if extent == Extent::Question {
            return self.pin(draft, &facts, &acting).await;
        }
        let draft = self.reveal(draft, &acting).await;
        let draft = self.keep_planned(draft, &facts, &acting).await;
        let draft = self.drop_if_alone(draft, &facts, &acting).await;
        let draft = self.remove_by_replacing(draft, &acting).await;
        self.replace_always(draft, &acting).await
    }

    /// Whether a rule other than `deny` acts on this object.
    fn acts(&mut self, rule: &'p Rule, facts: &Facts<'_>) -> Truth {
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

    /// The provider's answer as Terraform will take it: for the legacy SDK, it applies
    /// `ignore_changes` to the answer too.
    async fn ask(&mut self, question: &Question) -> Option<Answer> {
        let mut answer = self.provider.plan(question).await?;
        if let Some(ignored) = self.pending.ignored.as_ref().filter(|_| answer.legacy) {
            answer.planned = with_values_of(&answer.planned, &self.request.prior, ignored);
        }
        Some(answer)
    }

    /// What the stages after the first see. `compared` is the plan in which to look for differences.
    fn facts<'f>(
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
