//! `own` and `equivalent` put live values into the question, or failing that into the answer.

use std::collections::BTreeSet;

use super::admit::{Draft, Unworkable};
use super::{Planner, Stage};
use crate::engine::check::Intent;
use crate::engine::edit::{self, Edit, Op};
use crate::engine::obstacle::Stops;
use crate::engine::packed::Packed;
use crate::engine::pending::Promise;
use crate::engine::proposal::{Proposal, Proposer, settle};
use crate::engine::record::OwnedPath;
use crate::engine::record::{History, Record, is_derived};
use crate::engine::report::Effect;
use crate::engine::rules::own::keep::{self as own, Unedited};
use crate::engine::rules::{equivalent::keep as equivalent, reveal};
use crate::engine::selection::RuleId;
use crate::engine::terraform::proposed::unedited;
use crate::engine::walk::site::{Compared, Site, Walk};
use crate::engine::{Provider, Question};
use crate::policy::Kind;
use crate::value::{NULL, Position, Slot, Strings, Text, Value};

type Proposals<'p> = Vec<Proposal<'p, Edit>>;

/// One look of `own` and `equivalent` at the plan so far.
#[derive(Clone, Copy)]
pub struct Look {
    /// What is compared with prior.
    compared: Compared,
    /// What is edited.
    target: Compared,
}

impl Look {
    pub const CONFIGURED: Self = Self { compared: Compared::Config, target: Compared::Config };
}

impl<'a, 'p, P: Provider> Planner<'a, 'p, P> {
    /// Asks again with live values in place of configured ones.
    pub async fn keep_configured(&mut self, draft: Draft, stage: &Stage<'_, 'p>) -> Draft {
        let proposals = self.look(&draft, stage, Look::CONFIGURED).await;
        self.edit_question(draft, proposals).await.0
    }

    /// Asks again with live values where the provider planned a default or null.
    pub async fn keep_unset(&mut self, draft: Draft, stage: &Stage<'_, 'p>) -> Draft {
        let look = Look { compared: Compared::Planned, target: Compared::Config };
        let proposals = self.look(&draft, stage, look).await;
        self.edit_question(draft, proposals).await.0
    }

    /// Puts live values into the answer where no question can.
    pub async fn keep_planned(&mut self, draft: Draft, stage: &Stage<'_, 'p>) -> Draft {
        let look = Look { compared: Compared::Planned, target: Compared::Planned };
        let mut proposals = self.look(&draft, stage, look).await;
        for Proposal { change, .. } in proposals.iter_mut().filter(|it| it.change.op == Op::Unknown)
        {
            change.at = draft.answer.planned.before_sets(&change.at).into();
        }
        let planned = draft.answer.planned.clone();
        let (mut draft, admitted) = self.admit(draft, proposals, Self::amend).await;
        let owners = admitted.iter().filter(|it| matches!(it.report.rule.kind, Kind::Own(_)));
        self.pending.owned.extend(owners.map(|Proposal { change, report, .. }| Promise {
            rule: RuleId::of(report.rule),
            at: planned.before_sets(&change.at).into(),
            path: report.path.clone(),
        }));
        self.note_kept(admitted);
        self.leave_undecided(&mut draft);
        draft
    }

    /// Notes for the record what the provider chooses on owned paths, before `own` overrules it.
    pub fn note_derived(&mut self, draft: &Draft) {
        let (schema, planned) = (&self.rules.schema, &draft.answer.planned);
        let paths: Vec<_> = OwnedPath::of(self.rules)
            .filter(|path| {
                path.heeds_edits && is_derived(schema, path, &self.request.config, planned)
            })
            .collect();
        let is_owned = |name: &Text| paths.iter().any(|path| path.reaches(name));
        let owned = planned.fields().iter().filter(|(name, _)| is_owned(name));
        let owned = Value::object(owned.map(|(name, value)| (name.clone(), value.clone())));
        self.pending.derived = (!paths.is_empty()).then_some(Packed(owned));
    }

    async fn look(&mut self, draft: &Draft, stage: &Stage<'_, 'p>, look: Look) -> Proposals<'p> {
        let prior = &self.request.prior;
        if draft.answer.planned == *prior {
            return Vec::new();
        }
        let mut baseline = Unedited::default();
        let mut proposer = self.propose(draft, stage, look, &baseline);
        if baseline.missed.get() {
            let config = unedited(&draft.question.config, prior, self.rules.schema.root());
            let answer = self.ask(&Question { prior: prior.clone(), config }).await;
            baseline.planned = answer.map(|answer| answer.planned);
            proposer = self.propose(draft, stage, look, &baseline);
        }
        self.reports.append(&mut proposer.reports);
        self.doubts.append(&mut proposer.doubts);
        self.stops.append(proposer.stops);
        let wanted = proposer.proposals.into_iter().filter(|(target, _)| *target == look.target);
        self.uncontested(wanted.map(|(_, proposal)| proposal).collect())
    }

    pub fn uncontested(&mut self, mut proposals: Proposals<'p>) -> Proposals<'p> {
        let (_, contested) = settle(proposals.iter().map(|proposal| &proposal.change));
        for Proposal { claim, report, .. } in
            proposals.extract_if(.., |it| contested.iter().any(|at| it.change.is_at(at)))
        {
            let detail = "Rules disagree here, so the difference stays. Give them the same match_by, decode and clamp.";
            self.doubts.push((claim, report.stopped(Effect::Dropped, detail.into())));
        }
        proposals
    }

    fn propose<'f>(
        &self,
        draft: &'f Draft,
        stage: &'f Stage<'f, 'p>,
        look: Look,
        unedited: &Unedited,
    ) -> Proposer<'f, 'p>
    where
        'a: 'f,
    {
        let (mut proposer, record) = (self.proposer(draft, stage, look), self.readable_record());
        for &(rule, acts) in &stage.acting {
            match &rule.kind {
                Kind::Own(owner) => own::keep(&mut proposer, (rule, owner), acts, record, unedited),
                Kind::Equivalent(same) if same.sends_configured => {}
                Kind::Equivalent(same) => equivalent::keep(&mut proposer, rule, same, acts),
                Kind::Reveal(_)
                | Kind::Fill(_)
                | Kind::Recompute(_)
                | Kind::Deny(_)
                | Kind::DenyPlan(_) => {}
            }
        }
        proposer
    }

    pub fn readable_record(&self) -> Option<&Record> {
        (self.request.history != History::Unreadable).then_some(&self.record)
    }

    pub fn proposer<'f>(
        &self,
        draft: &'f Draft,
        stage: &'f Stage<'f, 'p>,
        look: Look,
    ) -> Proposer<'f, 'p>
    where
        'a: 'f,
    {
        let (schema, prior) = (&self.rules.schema, &self.request.prior);
        let planned = if draft.refused { &NULL } else { &draft.answer.planned };
        let root = Site::root(schema, &draft.question.config, prior, planned);
        let mut proposer = Proposer::new(schema, &stage.facts, root.clone(), look.compared);
        proposer.stops = Stops::new(self.request.explains);
        proposer.legacy = draft.answer.legacy;
        proposer.may_ask = look.target == Compared::Config;
        for (rule, reveal, acts) in reveal::missed::revealing(self, &stage.acting) {
            for reveal::Wanted { site, .. } in reveal::wanted(&root, rule, reveal) {
                let sure = acts.holds() && !site.doubtful && !site.config.value.has_unknown();
                if sure { &mut proposer.revealed } else { &mut proposer.awaited }.insert(&site);
            }
            let walk = Walk::new(Compared::Config, &rule.match_by, &reveal.attributes);
            let found = reveal.attributes.iter().flat_map(|path| walk.differing(&root, path));
            found.filter(|(_, named)| !named).for_each(|(site, _)| proposer.awaited.insert(&site));
        }
        self.settled.iter().for_each(|place| proposer.settled.insert_live(place.clone()));
        proposer
    }

    /// Also returns the places in prior of the edits that were made and not left to the apply.
    pub async fn edit_question(
        &mut self,
        draft: Draft,
        proposals: Proposals<'p>,
    ) -> (Draft, Vec<Position>) {
        let (draft, admitted) = self
            .admit(draft, proposals, async |planner, start, chosen| {
                let config = planner.edited(&start.question.config, chosen, Compared::Config)?;
                let question = Question { prior: start.question.prior.clone(), config };
                let answer = planner.ask(&question).await.ok_or(Unworkable::Refused)?;
                Ok(Draft::new(question, answer))
            })
            .await;
        let (edits, _) = settle(admitted.iter().map(|proposal| &proposal.change));
        self.pending.edits.extend((!edits.is_empty()).then_some(edits));
        let moves = |it: &&Proposal<'p, Edit>| {
            matches!(it.change.op, Op::Arrange(_)) && it.report.rule.strings == Strings::Withheld
        };
        self.mover = self.mover.or(admitted.iter().find(moves).map(|it| it.report.rule));
        let decided = admitted.iter().filter(|it| it.change.op != Op::Unknown);
        let places = decided.map(|it| it.claim.place.clone()).collect();
        self.note_kept(admitted);
        (draft, places)
    }

    fn note_kept(&mut self, admitted: Proposals<'p>) {
        for Proposal { change, claim, report } in &admitted {
            let (Kind::Own(own), Some(Effect::Kept)) = (&report.rule.kind, report.effect) else {
                continue;
            };
            let places = match (change.op.innermost(), claim.intent) {
                (Op::Arrange(arrangement), Intent::Reshape) => (arrangement.add.iter())
                    .map(|index| [&claim.place[..], &[Slot::Item(*index)]].concat())
                    .collect(),
                (_, Intent::Keep | Intent::Pin | Intent::ReshapeText) => vec![claim.place.clone()],
                _ => Vec::new(),
            };
            if own.keep_on_edit {
                self.pending.overridden.extend(places.iter().cloned());
            }
            self.pending.kept.extend(places);
        }
        self.report(admitted);
    }

    /// Whatever the provider made of the unknowns put into the question, the plan must promise
    /// nothing about them.
    pub fn leave_undecided(&self, draft: &mut Draft) {
        let undecided = self.pending.edits.iter().flatten().filter(|edit| edit.op == Op::Unknown);
        let attributes: BTreeSet<&Slot> = undecided.filter_map(|edit| edit.at.first()).collect();
        for attribute in attributes.into_iter().map(std::slice::from_ref) {
            if let Some(planned) = draft.answer.planned.at_mut(attribute) {
                copy_unknowns(draft.question.config.at(attribute), planned);
            }
        }
    }
}

impl<'p, P> Planner<'_, 'p, P> {
    /// `start` with the `chosen` edits made in its answer.
    pub async fn amend(
        &mut self,
        start: &Draft,
        chosen: &[&Proposal<'p, Edit>],
    ) -> Result<Draft, Unworkable> {
        let mut draft = start.clone();
        draft.answer.planned = self.edited(&start.answer.planned, chosen, Compared::Planned)?;
        Ok(draft)
    }

    fn edited(
        &self,
        value: &Value,
        chosen: &[&Proposal<'p, Edit>],
        target: Compared,
    ) -> Result<Value, Unworkable> {
        let (edits, _) = settle(chosen.iter().map(|proposal| &proposal.change));

        Ok(edit::apply(&self.rules.schema, value, &self.request.prior, &edits, target)?)
    }
}

fn copy_unknowns(asked: &Value, planned: &mut Value) {
    if !asked.has_unknown() {
        return;
    }
    let mut parts = asked.slots().filter(|(_, part)| part.has_unknown());
    let copied = asked.is_container()
        && !asked.is_set()
        && parts.all(|(slot, part)| {
            planned.at_mut(&[slot]).map(|planned| copy_unknowns(part, planned)).is_some()
        });
    if !copied {
        *planned = Value::unknown(asked.ty());
    }
}
