//! Advice on a second plan that contradicts the first, which Terraform calls an inconsistent final plan.

use std::rc::Rc;

use anyhow::Result;
use bytes::Bytes;

use super::Advice;
use crate::authoring::suggest::cure::Outcome;
use crate::engine::is_compatible;
use crate::launch::Operation;
use crate::launch::channel::{EarlierPlans, Planned};
use crate::launch::coordinator::Note;
use crate::plugin::grpc::Reply;
use crate::plugin::messages::{Encoded, PlanReply, PlanRequest, decode};
use crate::value::{Value, msgpack};

/// A larger object gets no advice, since a copy of its plan would cost more than that is worth.
const MAX_BYTES: usize = 256 << 10;

impl Advice {
    /// Holds the `reply` to a Plan `request` against the first plans of its type, or leaves it as one of them.
    pub(super) async fn compare_plans(&self, request: &Bytes, reply: &Reply) -> Result<()> {
        let (Some(coordinator), Some(message)) = (self.run.coordinator(), reply.message()?) else {
            return Ok(());
        };
        let (PlanRequest { type_name, prior, config, .. }, PlanReply { planned, .. }) =
            (decode(request)?, decode(&message)?);
        let Some(bytes) = planned
            .as_ref()
            .filter(|it| {
                it.msgpack.len() <= MAX_BYTES && planned != prior && !Encoded::is_null(&planned)
            })
            .map(|it| &it.msgpack)
        else {
            return Ok(());
        };
        let Some(schema) = self.catalog.schemas().await?.get(&type_name)? else { return Ok(()) };

        let known = self.first_plans.borrow().get(&type_name).cloned();
        let first = match known {
            Some(first) => first,
            None => {
                let all = coordinator.ask(EarlierPlans { type_name: type_name.clone() }).await?;
                let all = Rc::from_iter(
                    all.iter().filter_map(|it| msgpack::decode(it, &schema.ty()).ok()),
                );
                self.first_plans.borrow_mut().entry(type_name.clone()).or_insert(all).clone()
            }
        };
        if first.is_empty() && self.parent.operation == Operation::Apply {
            coordinator.put_off(Planned {
                proxy: std::process::id().try_into()?,
                type_name,
                planned: bytes.to_vec(),
            });
            return Ok(());
        }
        let (config, actual) =
            (&Encoded::value(&config, &schema.ty())?, &Encoded::value(&planned, &schema.ty())?);
        if first.iter().any(|it| is_compatible(it, actual, true)) {
            return Ok(());
        }
        let cure = |planned: &Value| {
            Outcome {
                type_name: &type_name,
                schema: &schema,
                config,
                planned,
                actual,
                is_public: false,
            }
            .cure_for_plan()
        };
        first
            .iter()
            .filter_map(cure)
            .min_by_key(String::len)
            .map_or(Ok(()), |cure| self.run.observe(Note::Cure(cure)))
    }
}
