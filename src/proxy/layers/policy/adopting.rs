//! The two calls that `trueplan adopt` changes: Plan makes the records, and Read stores them.

use anyhow::Result;
use prost::Message;

use super::asker::Asker;
use super::{Covered, PolicyLayer};
use crate::engine::{self, Adopted, History, Record, Request, Salt, resource_id};
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{PlanRequest, ReadReply, ReadRequest, decode};
use crate::plugin::private::{Private, has_room};
use crate::proxy::adopt::{self, Adoption};
use crate::proxy::notes;
use crate::proxy::stack::Stack;
use crate::report::message::account;
use crate::report::name::Name;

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
        let (rules, key) = (&covered.rules, adopt::key(&covered.name, &given.prior));
        // Objects with one key must get one salt, or their records could not be compared.
        request.salt = Salt::derived(&[&self.run.id, &key]);
        if !rules.looks_back_at(&request.addresses)
            || request.prior.is_null()
            || request.config.is_null()
        {
            return Ok(());
        }
        let Adopted { record, outcome, handed } = engine::adopt(rules, request, asker).await;
        if !outcome.pending.records {
            return Ok(());
        }
        let exchange = asker.exchange(&outcome.question)?;
        let current = request.history == History::from(record.clone());
        let handed = (handed.iter())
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
        let given = request.history.record().cloned();
        if let Ok(record) = &record {
            request.history = record.clone().into();
        }
        let object = Name {
            addresses: request.addresses.clone(),
            resource_type: covered.name.clone(),
            resource_id: resource_id(&rules.schema, &request.prior, &outcome.reports),
        };
        let adoption = Adoption { key, object, record, current, given, handed };
        notes::append(self.run.folder.as_deref(), [adoption])
    }

    /// Answers a read with the state that it was given, so that only the record changes.
    pub(super) fn store_adoption(&self, call: &Call) -> Result<Reply> {
        let request: ReadRequest = decode(&call.message()?)?;
        if self.adopted.get().is_none() {
            let all =
                self.run.folder.as_deref().map(adopt::collected).transpose()?.unwrap_or_default();
            _ = self.adopted.set(
                all.into_iter()
                    .filter_map(|adoption| Some((adoption.key, adoption.record.ok()?)))
                    .collect(),
            );
        }
        let record = self
            .adopted
            .get()
            .and_then(|records| records.get(&adopt::key(&request.type_name, &request.stored)));
        let private = match record {
            Some(record) => Private { record: Some(record.clone()), ..Private::default() }
                .stored(Private::split(&request.private).provider)?,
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
