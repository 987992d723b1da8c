//! The Plan call: the engine's questions go to the provider, and its outcome to Terraform.

use anyhow::Result;
use prost::Message;

use super::asker::{Asker, Exchange};
use super::{Covered, MINIMAL_REFRESH, PolicyLayer, new_salt, record_only};
use crate::authoring::explanation::Explanation;
use crate::engine::{
    self, Action, Discard, History, Observation, Outcome, Question, Report, Request, Rules,
    top_attribute,
};
use crate::launch::coordinator::Note;
use crate::launch::{Operation, Task};
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::diagnostic::Level;
use crate::plugin::messages::{Diagnostic, Encoded, Path, PlanReply, PlanRequest, decode};
use crate::plugin::private::{Private, Unreadable};
use crate::plugin::wire::Splice;
use crate::proxy::layers::errors::add_diagnostics;
use crate::proxy::layers::trace::KnownId;
use crate::proxy::observe;
use crate::proxy::stack::Stack;
use crate::report::Subject;
use crate::report::name::Name;
use crate::value::Value;

impl PolicyLayer {
    pub(super) async fn plan(
        &self,
        call: Call,
        mut private: Private,
        covered: Option<&Covered>,
        next: &Stack,
    ) -> Result<Reply> {
        let given: PlanRequest = decode(&call.message()?)?;
        let mut earlier = std::mem::take(&mut private.pending);
        let replaced = std::mem::take(&mut private.replaces);
        let Some(covered) = covered else {
            self.require_ignoring(&given.type_name)?;
            return private.restore(Method::Plan, next.send(call).await?, Splice::default());
        };
        let rules = &covered.rules;
        let (prior, config) =
            (Encoded::value(&given.prior, &rules.ty)?, Encoded::value(&given.config, &rules.ty)?);
        let plain = Question { prior: prior.clone(), config: config.clone() };
        let (config, unignored) = self.unmarked(covered, config, &prior)?;
        // No validation precedes the plan of a delete, nor a replacement's second call.
        let is_second = prior.is_null() && earlier.awaits_replacement();
        let written = match self.written(covered).filter(|_| !config.is_null() && !is_second) {
            Some(written) => {
                let ignorable = || {
                    written.ignorable.get_or_init(|| self.parent.ignorable(&covered.name)).as_ref()
                };
                let found = written.validated.borrow_mut().take(
                    &rules.schema,
                    [&config, &prior],
                    ignorable,
                );
                found.or_else(|| prior.is_null().then(|| config.clone()))
            }
            None => Some(config.clone()),
        };
        let may_succeed = prior.is_null() && !config.is_null() && rules.hands_on();
        if may_succeed && !is_second {
            earlier.predecessor = self.predecessor(covered, &config).await?;
        }
        if !rules.is_empty() {
            self.reporter.open()?;
        }

        let rpc = call.name().to_owned();
        let mut asker =
            Asker::new(rules, call.with(call.message()?), Some(plain), self.catalog.protocol, next);
        if rules.adopts()
            && private.record.is_none()
            && private.unreadable.is_none()
            && self.run.task != Task::AdoptCollect
        {
            self.infer_unread(covered, &call, &prior, &mut private, next).await?;
        }
        // Without a refresh, no read has put a waiting record in place.
        let waiting = private.record.as_ref().and_then(|stored| self.waiting_successor(stored));
        let history = waiting.map_or_else(|| private.history(), History::from);
        let (salt, is_shown) = (new_salt()?, !self.run.applies_saved_plan);
        let addresses = self.locator.addresses(covered, &prior).await?;
        let mut request = Request {
            discard: self.discard(covered, &given, &prior),
            marked: self.marked(covered, &addresses).await,
            is_public: self.run.task == Task::Explain && self.is_public(covered, &addresses).await,
            adopts: rules.adopts() && self.may_adopt(&history),
            prior,
            config,
            written,
            history,
            earlier,
            salt,
            is_shown,
            is_replaced: self.run.replaces(&addresses),
            destinations: self.destinations(covered, &addresses),
            addresses,
            carries: self.run.is_coordinated,
            explains: self.run.task == Task::Explain,
        };
        if self.run.task == Task::AdoptCollect {
            Box::pin(self.collect_adoption(covered, &given, &mut request, &mut asker, next))
                .await?;
        }
        let mut outcome = match unignored {
            [] => engine::plan(rules, &request, &mut asker).await,
            _ => Box::pin(self.plan_unignored(rules, &mut request, unignored, &mut asker)).await?,
        };
        let exchange = asker.exchange(&outcome.question)?;
        let is_applied = |answer| Action::of(&rules.schema, &request.prior, answer) != Action::None;
        let is_changed = outcome.answer.as_ref().is_some_and(is_applied);
        outcome.reports.extend(self.crossings(covered, &request, is_changed));
        if self.run.task == Task::AdoptCollect {
            outcome.reports.clear();
        }
        if outcome.pending.forgoes_adoption {
            self.forgo_adoption(&request.history);
        }
        self.observe(covered, &request, &outcome)?;
        let mut diagnostics = Vec::from_iter(
            private.unreadable.as_ref().filter(|_| outcome.pending.records).map(unreadable),
        );
        if may_succeed && !outcome.pending.is_discarded {
            self.note_create(covered, &request, &outcome).await?;
        }
        if request.prior.is_null()
            && !is_second
            && rules.looks_back()
            && !outcome.pending.is_discarded
        {
            diagnostics
                .extend(self.warn_of_tainted(covered, (&call, &request.config), next).await?);
        }
        outcome.pending.records = outcome.pending.records
            && is_changed
            && self.exchange_holds_record(covered, exchange, next).await;
        if covered.holds_record.get() == Some(&false) {
            outcome.reports.iter_mut().for_each(Report::without_records);
        }
        self.choose_carrier(covered, &request, &mut outcome);
        let addresses = match &request.earlier.predecessor {
            _ if is_second => &replaced,
            Some(predecessor) => predecessor.addresses(),
            None => &request.addresses,
        };
        let resource_id =
            self.screen(covered, addresses, &request.prior, &mut outcome.reports).await;
        let subject = Subject { rpc: &rpc, resource_type: &covered.name, resource_id, addresses };
        if request.explains {
            let mut explanation = Explanation::new(Name::of(&subject), rules, &request, &outcome);
            for difference in &mut explanation.differences {
                if self.may_be_sensitive(covered, addresses, top_attribute(&difference.path)).await
                {
                    difference.withhold();
                }
            }
            self.run.observe(Note::Explanation(explanation))?;
        }
        self.offer_adoption(&subject, &mut outcome.reports);
        diagnostics.extend(self.reporter.tell(&subject, &outcome.reports)?);

        let mut splice = amendments(rules, &outcome, exchange)?;
        add_diagnostics(&mut splice, Method::Plan, &diagnostics);
        if outcome.pending.awaits_replacement() {
            private.replaces = request.addresses.clone();
        }
        private.pending = outcome.pending;
        self.leave_catch_up(&private)?;
        let mut reply = exchange.reply.copy();
        if private.pending.carrier.is_some() {
            reply = record_only::as_stored(reply, &given)?;
        }
        let mut reply = private.restore(Method::Plan, reply, splice)?;
        reply.0.extensions_mut().insert(KnownId(subject.resource_id));
        Ok(reply)
    }

    fn discard(&self, covered: &Covered, given: &PlanRequest, prior: &Value) -> Discard {
        // The plan that an apply makes is given the private bytes of the first. Under these rules,
        // the only ones to which it matters, those are never empty.
        let precedes_refresh = || {
            covered.rules.needs(|it| it.written)
                && !prior.is_null()
                && given.planned_private.is_empty()
                && !self.refreshed.has(&covered.name, prior)
        };
        match self.parent.operation {
            Operation::Destroy => Discard::UnlessDelete,
            Operation::Plan | Operation::Apply
                if self.parent.is_on(MINIMAL_REFRESH) && precedes_refresh() =>
            {
                Discard::UnlessEmpty
            }
            Operation::Other if self.parent.is_refresh() => Discard::Always,
            _ => Discard::Never,
        }
    }

    /// Shows the plan to the command that is watching, if one is.
    fn observe(&self, covered: &Covered, request: &Request, outcome: &Outcome<'_>) -> Result<()> {
        let (true, Some(answer), Some(rewritten)) =
            (self.run.task.watches(), &outcome.plain, &outcome.answer)
        else {
            return Ok(());
        };
        let (schema, Request { prior, config, .. }) = (&covered.rules.schema, request);
        let stored = self.refreshed.take(&covered.name, prior);
        let observation = Observation {
            type_name: &covered.name,
            schema,
            addresses: &request.addresses,
            stored: stored.as_ref(),
            written: request.written.as_ref(),
            prior,
            config,
            answer,
            action: Action::of(schema, prior, answer),
            needs_attention: outcome.reports.iter().any(Report::needs_attention),
            rewritten: &engine::Answer {
                planned: outcome.unconcealed.clone(),
                ..rewritten.clone()
            },
        };
        observe::planned(&self.run, &observation, self.policy)
    }

    pub(super) async fn exchange_holds_record(
        &self,
        covered: &Covered,
        exchange: &Exchange,
        next: &Stack,
    ) -> bool {
        exchange.answer.as_ref().is_some_and(|answer| answer.legacy)
            || self.holds_record(covered, &exchange.request, next).await
    }
}

fn amendments(rules: &Rules<'_>, outcome: &Outcome<'_>, exchange: &Exchange) -> Result<Splice> {
    let mut splice = Splice::default();
    if let (true, Some(answer), Some(given)) = (outcome.amended, &outcome.answer, &exchange.answer)
    {
        if answer.planned != given.planned {
            splice
                .set(PlanReply::PLANNED, &Encoded::of(&answer.planned, &rules.ty)?.encode_to_vec());
        }
        if answer.requires_replace.is_empty() {
            splice.set(PlanReply::REQUIRES_REPLACE, &[]);
        }
        for position in answer.requires_replace.iter().skip(given.requires_replace.len()) {
            splice.add(
                PlanReply::REQUIRES_REPLACE,
                &Path::of(position, rules.schema.root()).encode_to_vec(),
            );
        }
        if answer.legacy && !given.legacy {
            splice.raise(PlanReply::LEGACY);
        }
    }
    Ok(splice)
}

fn unreadable(share: &Unreadable) -> Diagnostic {
    let (why, cure) = match share.later {
        Some(version) => (
            format!("was written by a later version of trueplan (format {version})"),
            "Upgrade trueplan, or run",
        ),
        None => ("is damaged".into(), "Run"),
    };
    let detail = format!(
        "This object's record of what was last applied {why}. Edits cannot be told from drift, so the \
         differences stay in the plan. {cure} `trueplan adopt -- terraform` to write a new record."
    );
    Diagnostic::new(Level::Warning, "trueplan: a record cannot be read".into(), detail)
}
