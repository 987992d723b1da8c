//! Upgrades, reads, imports and moves. They carry the address and the record, or seed it, and a read
//! may be respelled.

use anyhow::Result;
use prost::Message;

use super::{Covered, PolicyLayer, new_salt};
use crate::engine::{self, Arrival, History, Respelling, resource_id, respell};
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{
    Diagnostic, Encoded, ImportReply, LoadReply, MoveRequest, ReadReply, ReadRequest,
    UpgradeRequest, decode,
};
use crate::plugin::private::Private;
use crate::plugin::wire::Splice;
use crate::proxy::layers::errors::add_diagnostics;
use crate::proxy::observe;
use crate::proxy::stack::Stack;
use crate::report::Subject;
use crate::value::Value;

impl PolicyLayer {
    /// An upgrade or a move: the only calls that show an object as the state holds it.
    pub(super) async fn load(&self, call: Call, covered: &Covered, next: &Stack) -> Result<Reply> {
        let (stored_type, stored) = match call.method {
            Method::Move => {
                decode(&call.message()?).map(|it: MoveRequest| (it.stored_type, it.stored))?
            }
            _ => (covered.name.clone(), decode::<UpgradeRequest>(&call.message()?)?.stored),
        };
        let reply = next.send(call).await?;
        if let Some(message) = reply.message()? {
            let value = Encoded::value(&decode::<LoadReply>(&message)?.state, &covered.rules.ty)?;
            let json = stored.unwrap_or_default().json;
            self.locator.loaded(&stored_type, &json, covered.object(&value)).await?;
        }
        Ok(reply)
    }

    pub(super) async fn read(
        &self,
        call: Call,
        covered: Option<&Covered>,
        next: &Stack,
    ) -> Result<Reply> {
        let (call, mut private) = Private::strip(&call)?;
        let (request, rpc): (ReadRequest, _) = (decode(&call.message()?)?, call.name().to_owned());
        let reply = next.send(call).await?;
        let Some(message) = reply.message()? else { return Ok(reply) };
        let read: ReadReply = decode(&message)?;
        if Encoded::is_null(&read.prior) {
            return Ok(reply);
        }

        let sound = read.deferred.is_none() && !Diagnostic::any_error(&read.diagnostics);
        let watching = observe::is_watching(&self.run);
        let is_concerned = |it: &&Covered| {
            watching || it.rules.looks_back() || it.rules.respells() || self.locator.is_on()
        };
        let mut splice = Splice::default();
        if let Some(covered) = covered.filter(|it| sound && is_concerned(it)) {
            let rules = &covered.rules;
            let stored = Encoded::value(&request.stored, &rules.ty)?;
            let mut prior = Encoded::value(&read.prior, &rules.ty)?;
            // An import stores nothing until its first read.
            let is_imported = self.imported.take(&covered.name, &stored).is_some();
            if rules.respells() && !is_imported {
                prior = self.respell(covered, &rpc, [&stored, &prior], &mut splice).await?;
            }
            self.locator.refreshed(covered.object(&stored), covered.object(&prior)).await?;
            if !watching && !rules.looks_back() {
                return private.restore(Method::Read, reply, splice);
            }
            let arrival = if is_imported { Arrival::Imported } else { Arrival::Stored(&stored) };
            let history = engine::read(rules, &private.history(), arrival, &prior, &new_salt()?);
            let is_first = private.record.is_none() && matches!(history, History::Recorded(_));
            if !is_first
                || self.read_holds_record(covered, &request, &prior, &read.private, next).await?
            {
                private.set_history(history);
            }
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
        let (rules, addresses) =
            (&covered.rules, &self.locator.addresses(covered.object(stored)).await?);
        let (prior, reports) =
            respell(rules, &Respelling { config: None, expected: stored, returned, addresses });
        let resource_id = resource_id(&rules.schema, stored, &reports);
        let subject = Subject { rpc, resource_type: &covered.name, resource_id, addresses };
        self.reporter.record(&subject, &reports)?;
        add_diagnostics(splice, Method::Read, &self.reporter.diagnostics(&subject, &reports));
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
                self.locator.imported(covered.object(&stub)).await?;
                self.imported.put(&covered.name, stub, ());
            }
        }
        Ok(reply)
    }

    pub(super) async fn moved(
        &self,
        call: Call,
        covered: Option<&Covered>,
        next: &Stack,
    ) -> Result<Reply> {
        let (call, private) = Private::strip(&call)?;
        let reply = match covered {
            Some(covered) => self.load(call, covered, next).await?,
            None => next.send(call).await?,
        };
        private.restore(Method::Move, reply, Splice::default())
    }
}
