//! What adopting changes in a call. Under `trueplan adopt`, Plan makes the records and Read stores them.

use anyhow::{Context, Result};
use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use prost::Message;

use super::asker::Asker;
use super::{Covered, PolicyLayer};
use crate::engine::{self, Adopted, Arrival, History, Record, Request, Salt};
use crate::launch::channel::AdoptedRecord;
use crate::launch::coordinator::{Adoption, Note};
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{Encoded, PlanRequest, ReadReply, ReadRequest, decode};
use crate::plugin::private::{Private, has_room};
use crate::proxy::stack::Stack;
use crate::report::message::account;
use crate::report::name::Name;
use crate::value::Value;

impl PolicyLayer {
    /// Notes what recording today's configuration would hand over, and gives `request` that record.
    pub(super) async fn collect_adoption(
        &self,
        covered: &Covered,
        given: &PlanRequest,
        request: &mut Request,
        asker: &mut Asker<'_>,
        next: &Stack,
    ) -> Result<()> {
        let (rules, key) = (&covered.rules, key(&covered.name, &given.prior));
        // Objects with one key must get one salt, or their records could not be compared.
        request.salt = Salt::derived(&[&self.run.tag.run_id, &key]);
        if !rules.looks_back_at(&request.addresses)
            || request.prior.is_null()
            || request.config.is_null()
        {
            return Ok(());
        }
        let Adopted { record, outcome, mut handed } = engine::adopt(rules, request, asker).await;
        if !outcome.pending.records {
            return Ok(());
        }
        let exchange = asker.exchange(&outcome.question)?;
        let current = request.history == History::from(record.clone());
        let resource_id =
            self.screen(covered, &request.addresses, &request.prior, &mut handed).await;
        let differences = (handed.iter())
            .filter_map(|report| {
                Some(format!("{} (own \"{}\")", account(report)?, report.rule.origin.label))
            })
            .collect();
        let has_room = has_room(&given.private);
        let record = if Record::has_unknown(rules, &request.config) {
            Err("an owned value in its configuration is not known yet".into())
        } else if !has_room || !self.exchange_holds_record(covered, exchange, next).await {
            Err("its provider cannot hold a record; use on_edit = \"keep\" or a `when` instead"
                .into())
        } else {
            Ok(record)
        };
        if let Ok(record) = &record {
            request.history = record.clone().into();
        }
        let object = Name {
            addresses: request.addresses.clone(),
            resource_type: covered.name.clone(),
            resource_id,
        };
        // A plan without a refresh reads only what it imports.
        let awaits_import = self.refreshed.take(&covered.name, &request.prior).is_some();
        self.run.observe(Note::Adoption(Adoption {
            key,
            object,
            record,
            current,
            awaits_import,
            differences,
        }))
    }

    /// Gives an object the record that a refresh would have, so that an `adopt` block can act without one.
    pub(super) async fn infer_unread(
        &self,
        covered: &Covered,
        plan: &Call,
        prior: &Value,
        private: &mut Private,
        next: &Stack,
    ) -> Result<()> {
        let given = plan.message()?;
        if !prior.is_null() && self.holds_record(covered, &given, next).await {
            // The apply plans again from the stored bytes, and finds the plan's choices by the salt.
            let salt = Salt::derived(&[&key(&covered.name, &decode::<PlanRequest>(&given)?.prior)]);
            private.set_history(engine::read(
                &covered.rules,
                &private.history(),
                Arrival::Stored(prior),
                prior,
                &salt,
            ));
        }
        Ok(())
    }

    /// Answers a read with the state that it was given, so that only the record changes.
    pub(super) async fn store_adoption(&self, call: &Call) -> Result<Reply> {
        let request: ReadRequest = decode(&call.message()?)?;
        let channel = self.run.channel.as_ref().context("`adopt` did not start this CLI")?;
        let record =
            channel.ask(AdoptedRecord { key: key(&request.type_name, &request.stored) }).await?;
        let private = match record {
            Some(record) => {
                Private::holding(record).stored(Private::split(&request.private).provider)?
            }
            None => request.private,
        };
        let reply = ReadReply {
            prior: request.stored,
            private,
            identity: request.identity,
            ..ReadReply::default()
        };
        Ok(Reply::new(reply.encode_to_vec().into()))
    }
}

/// See [`Adoption::key`].
fn key(type_name: &str, state: &Option<Encoded>) -> String {
    let state =
        state.as_ref().map(|state| [&state.msgpack[..], &state.json].concat()).unwrap_or_default();
    format!("{type_name}/{}", BASE64_STANDARD.encode(digest(&SHA256, &state)))
}
