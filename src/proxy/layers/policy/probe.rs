//! Finding out whether a resource type can hold a record. Some reject any JSON in their private bytes.

use anyhow::Result;
use bytes::Bytes;
use prost::Message;

use super::{Covered, PolicyLayer};
use crate::engine::{Record, as_config};
use crate::plugin::Method;
use crate::plugin::grpc::Call;
use crate::plugin::messages::{Diagnostic, Encoded, PlanReply, PlanRequest, ReadRequest, decode};
use crate::plugin::private::{self, Private};
use crate::plugin::wire::Splice;
use crate::proxy::stack::Stack;
use crate::value::Value;

impl PolicyLayer {
    /// Repeats `plan`, a request without a record, with one in it. Asks once a type.
    pub(super) async fn holds_record(&self, covered: &Covered, plan: &Bytes, next: &Stack) -> bool {
        let probe = async || -> Result<bool> {
            let provider = decode::<PlanRequest>(plan)?.private;
            anyhow::ensure!(
                private::has_room(&provider),
                "this object has no room, but others may"
            );
            let marked = Private::holding(Record::default()).stored(provider.clone())?;
            let probe = Splice::default().set(PlanRequest::PRIVATE, &marked).apply(plan)?;
            let reply = self.ask_aside(probe, next).await?;
            if reply.legacy || !Diagnostic::any_error(&reply.diagnostics) {
                return Ok(reply.legacy || Private::split(&reply.private).record.is_some());
            }
            let without = self.ask_aside(plan.clone(), next).await?;
            anyhow::ensure!(
                !Diagnostic::any_error(&without.diagnostics),
                "the plan fails for another reason"
            );
            Ok(false)
        };
        covered.holds_record.get_or_try_init(probe).await.is_ok_and(|holds| *holds)
    }

    /// As [`Self::holds_record`], for a read. It has no plan to repeat, so it asks for the one that
    /// `ignore_changes = all` would: `state`, configured as it is.
    pub(super) async fn read_holds_record(
        &self,
        covered: &Covered,
        read: &ReadRequest,
        state: &Value,
        provider: &Bytes,
        next: &Stack,
    ) -> Result<bool> {
        if private::is_legacy(provider) {
            return Ok(true);
        }
        if let Some(holds) = covered.holds_record.get() {
            return Ok(*holds);
        }
        let rules = &covered.rules;
        let prior = Some(Encoded::of(state, &rules.ty)?);
        let plan = PlanRequest {
            type_name: covered.name.clone(),
            config: Some(Encoded::of(&as_config(state, rules.schema.root()), &rules.ty)?),
            proposed: prior.clone(),
            prior,
            private: provider.clone(),
            meta: read.meta.clone(),
            abilities: read.abilities.clone(),
            identity: read.identity.clone(),
            planned_private: Bytes::new(),
        };
        Ok(self.holds_record(covered, &plan.encode_to_vec().into(), next).await)
    }

    async fn ask_aside(&self, plan: Bytes, next: &Stack) -> Result<PlanReply> {
        let reply = next.send(Call::new(Method::Plan, self.catalog.protocol, plan)?).await?;
        decode(&reply.message()?.ok_or_else(|| anyhow::anyhow!("the provider did not answer"))?)
    }
}
