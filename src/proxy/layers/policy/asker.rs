//! The provider as the engine sees it.

use anyhow::{Context, Result};
use bytes::Bytes;
use prost::Message;

use crate::engine::{Answer, Provider, Question, Rules, proposed};
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{
    Diagnostic, Encoded, Path, PlanReply, PlanRequest, ReadReply, ReadRequest, decode,
};
use crate::plugin::wire::Splice;
use crate::plugin::{Method, Protocol};
use crate::proxy::stack::Stack;
use crate::value::Value;

/// One question and what came back.
pub(super) struct Exchange {
    question: Question,
    pub request: Bytes,
    pub reply: Reply,
    pub answer: Option<Answer>,
}

/// Asks about one object, and never the same question twice.
pub(super) struct Asker<'a> {
    rules: &'a Rules<'static>,
    /// A Plan call about the object, without trueplan's share of the private bytes.
    call: Call,
    /// The question that `call` asks as it stands, if any.
    plain: Option<Question>,
    protocol: Protocol,
    next: &'a Stack,
    exchanges: Vec<Exchange>,
    failure: Option<anyhow::Error>,
}

impl<'a> Asker<'a> {
    pub fn new(
        rules: &'a Rules<'static>,
        call: Call,
        plain: Option<Question>,
        protocol: Protocol,
        next: &'a Stack,
    ) -> Self {
        Self { rules, call, plain, protocol, next, exchanges: Vec::new(), failure: None }
    }

    /// The exchange in which `question` was asked. Fails if any call has failed to get through.
    pub fn exchange(&mut self, question: &Question) -> Result<&Exchange> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.find(question).context("the provider was not asked")
    }

    fn find(&self, question: &Question) -> Option<&Exchange> {
        self.exchanges.iter().find(|exchange| exchange.question == *question)
    }

    async fn ask(&self, question: &Question) -> Result<Exchange> {
        let Rules { schema, ty, .. } = self.rules;
        let mut splice = Splice::default();
        if self.plain.as_ref() != Some(question) {
            let Question { prior, config } = question;
            for (field, value) in [
                (PlanRequest::PRIOR, prior),
                (PlanRequest::PROPOSED, &proposed(schema, prior, config)),
                (PlanRequest::CONFIG, config),
            ] {
                splice.set(field, &Encoded::of(value, ty)?.encode_to_vec());
            }
        }
        let request = splice.apply(&self.call.message()?)?;
        let reply = self.next.send(self.call.with(request.clone())).await?;
        let plan = reply.message()?.map(|message| decode::<PlanReply>(&message)).transpose()?;
        let answer = match plan
            .filter(|plan| plan.deferred.is_none() && !Diagnostic::any_error(&plan.diagnostics))
        {
            Some(plan) => Some(Answer {
                planned: Encoded::value(&plan.planned, ty)?,
                requires_replace: plan.requires_replace.iter().map(Path::position).collect(),
                legacy: plan.legacy,
            }),
            None => None,
        };
        Ok(Exchange { question: question.clone(), request, reply, answer })
    }

    async fn look(&self, state: &Value) -> Result<Option<Value>> {
        let PlanRequest { type_name, private, meta, identity, .. } = decode(&self.call.message()?)?;
        let stored = Some(Encoded::of(state, &self.rules.ty)?);
        let request = ReadRequest { type_name, stored, private, meta, identity, abilities: None };
        let reply = self
            .next
            .send(Call::new(Method::Read, self.protocol, request.encode_to_vec().into())?)
            .await?;
        let read = reply.message()?.map(|message| decode::<ReadReply>(&message)).transpose()?;
        let read = read.filter(ReadReply::is_sound);
        read.map(|read| Encoded::value(&read.prior, &self.rules.ty)).transpose()
    }
}

impl Provider for Asker<'_> {
    async fn plan(&mut self, question: &Question) -> Option<Answer> {
        if self.find(question).is_none() {
            match self.ask(question).await {
                Ok(exchange) => self.exchanges.push(exchange),
                Err(error) => self.failure = Some(error),
            }
        }
        self.find(question)?.answer.clone()
    }

    async fn read(&mut self, state: &Value) -> Option<Value> {
        self.look(state).await.ok().flatten()
    }
}
