//! Reads, imports and moves. They carry the record or seed it, and a read may be respelled.

use anyhow::Result;
use prost::Message;

use super::{Covered, PolicyLayer, new_salt};
use crate::engine::{self, Arrival, History, Respelling, respell};
use crate::launch::Task;
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{Encoded, ImportReply, ReadReply, ReadRequest, decode};
use crate::plugin::private::Private;
use crate::plugin::wire::Splice;
use crate::proxy::layers::errors::add_diagnostics;
use crate::proxy::stack::Stack;
use crate::report::Subject;
use crate::value::Value;

impl PolicyLayer {
    pub(super) async fn read(
        &self,
        call: Call,
        mut private: Private,
        covered: Option<&Covered>,
        next: &Stack,
    ) -> Result<Reply> {
        let (request, rpc): (ReadRequest, _) = (decode(&call.message()?)?, call.name().to_owned());
        let reply = next.send(call).await?;
        let Some(message) = reply.message()? else { return Ok(reply) };
        let read: ReadReply = decode(&message)?;
        if Encoded::is_null(&read.prior) {
            return Ok(reply);
        }

        let watching = self.tracks_reads();
        let is_concerned = |it: &&Covered| watching || it.rules.needs(|it| it.results);
        let mut splice = Splice::default();
        if let Some(covered) = covered.filter(|it| read.is_sound() && is_concerned(it)) {
            let rules = &covered.rules;
            let stored = Encoded::value(&request.stored, &rules.ty)?;
            let mut prior = Encoded::value(&read.prior, &rules.ty)?;
            // An import stores nothing until its first read.
            let is_imported = self.imported.take(&covered.name, &stored).is_some();
            if rules.respells() && !is_imported {
                prior = self.respell(covered, &rpc, [&stored, &prior], &mut splice).await?;
            }
            if !watching && !rules.looks_back() {
                return private.restore(Method::Read, reply, splice);
            }
            if let Some(stored) = &private.record {
                match self.waiting_successor(stored) {
                    Some(successor) => private.record = Some(successor),
                    None if self.run.task == Task::Proxy => self.waiting.forget(stored),
                    None => {}
                }
            }
            let arrival = if is_imported { Arrival::Imported } else { Arrival::Stored(&stored) };
            let history = engine::read(rules, &private.history(), arrival, &prior, &new_salt()?);
            let is_first = private.record.is_none() && matches!(history, History::Recorded(_));
            if !is_first
                || self.read_holds_record(covered, &request, &prior, &read.private, next).await?
            {
                private.set_history(history);
            }
            self.note_if_tainted(covered, [&stored, &prior], &private).await?;
            if watching {
                let stored = if is_imported { prior.clone() } else { stored };
                self.refreshed.put(&covered.name, prior, stored);
            }
        }
        private.restore(Method::Read, reply, splice)
    }

    /// What to store for what a read has returned. `splice` puts that into the reply.
    async fn respell(
        &self,
        covered: &Covered,
        rpc: &str,
        [stored, returned]: [&Value; 2],
        splice: &mut Splice,
    ) -> Result<Value> {
        let (rules, addresses) = (&covered.rules, &self.locator.addresses(covered, stored).await?);
        let (prior, mut reports) =
            respell(rules, &Respelling { config: None, expected: stored, returned, addresses });
        let resource_id = self.screen(covered, addresses, stored, &mut reports).await;
        let subject = Subject { rpc, resource_type: &covered.name, resource_id, addresses };
        add_diagnostics(splice, Method::Read, &self.reporter.tell(&subject, &reports)?);
        if prior != *returned {
            splice.set(ReadReply::PRIOR, &Encoded::of(&prior, &rules.ty)?.encode_to_vec());
        }
        Ok(prior)
    }

    pub(super) async fn import(
        &self,
        call: Call,
        covered: Option<&Covered>,
        next: &Stack,
    ) -> Result<Reply> {
        let reply = next.send(call).await?;
        if let (Some(covered), Some(message)) = (covered, reply.message()?) {
            for object in decode::<ImportReply>(&message)?
                .objects
                .iter()
                .filter(|object| object.type_name == covered.name)
            {
                let stub = Encoded::value(&object.state, &covered.rules.ty)?;
                self.imported.put(&covered.name, stub, ());
            }
        }
        Ok(reply)
    }
}
