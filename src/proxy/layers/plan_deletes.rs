//! The layer that has deletes planned. The CLI plans one only if the provider says that it can,
//! and `deny` and `explain` must see them all.

use std::rc::Rc;

use anyhow::Result;
use prost::Message;

use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{Capabilities, Encoded, PlanReply, PlanRequest, SchemaReply, decode};
use crate::plugin::wire::Splice;
use crate::plugin::{Method, Schemas};
use crate::proxy::schemas::Catalog;
use crate::proxy::stack::{Middleware, Stack};

pub struct PlanDeletes {
    pub catalog: Rc<Catalog>,
}

impl Middleware for PlanDeletes {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        match call.method {
            Method::Schema => with_claim(next.send(call).await?),
            Method::Plan => {
                let PlanRequest { proposed: planned, private, .. } = decode(&call.message()?)?;
                if !Encoded::is_null(&planned)
                    || self.catalog.schemas().await?.capabilities.plans_deletes
                {
                    return next.send(call).await;
                }
                let reply = PlanReply { planned, private, ..PlanReply::default() };
                Ok(Reply::new(reply.encode_to_vec().into()))
            }
            _ => next.send(call).await,
        }
    }
}

fn with_claim(reply: Reply) -> Result<Reply> {
    match reply.message()? {
        Some(schema) if !Schemas::capabilities_in(&schema)?.plans_deletes => {
            let claim = Capabilities { plans_deletes: true, ..Capabilities::default() };
            let added =
                Splice::default().add(SchemaReply::CAPABILITIES, &claim.encode_to_vec()).added();
            Ok(reply.with(&[schema, added]))
        }
        _ => Ok(reply),
    }
}
