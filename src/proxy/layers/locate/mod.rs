//! The layer that follows each object from the state through its calls, to know its address.

mod locator;

use std::rc::Rc;

use anyhow::Result;
use bytes::Bytes;

pub use locator::Locator;

use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{
    Encoded, ImportReply, LoadReply, MoveRequest, ReadReply, ReadRequest, UpgradeRequest, decode,
    is_too_deep,
};
use crate::proxy::covered::{Covered, CoveredTypes};
use crate::proxy::stack::{Middleware, Stack};

pub struct Locate {
    pub locator: Rc<Locator>,
    pub types: Rc<CoveredTypes>,
}

impl Locate {
    async fn follow(
        &self,
        method: Method,
        covered: &Covered,
        [request, reply]: [&Bytes; 2],
    ) -> Result<()> {
        let value = |field| Encoded::value(field, &covered.rules.ty);
        let is_traced = !tracing::Span::current().is_disabled();
        match method {
            Method::Import => {
                let objects = decode::<ImportReply>(reply)?.objects;
                for object in objects.iter().filter(|object| object.type_name == covered.name) {
                    self.locator.imported(covered, &value(&object.state)?).await?;
                }
                Ok(())
            }
            Method::Read => {
                let (stored, read) =
                    (decode::<ReadRequest>(request)?.stored, decode::<ReadReply>(reply)?);
                if is_traced {
                    self.locator.addresses(covered, &value(&stored)?).await?;
                }
                if stored == read.prior || !read.is_sound() {
                    return Ok(());
                }
                self.locator.refreshed(covered, &value(&stored)?, &value(&read.prior)?).await
            }
            // An upgrade and a move are the only calls that show an object as the state holds it.
            _ => {
                let (stored_type, stored) = match method {
                    Method::Move => {
                        decode(request).map(|it: MoveRequest| (it.stored_type, it.stored))?
                    }
                    _ => (covered.name.clone(), decode::<UpgradeRequest>(request)?.stored),
                };
                let (json, loaded) = (stored.unwrap_or_default().json, decode::<LoadReply>(reply)?);
                self.locator.loaded(&stored_type, &json, covered, &value(&loaded.state)?);
                if is_traced {
                    self.locator.addresses(covered, &value(&loaded.state)?).await?;
                }
                Ok(())
            }
        }
    }
}

impl Middleware for Locate {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        let method = call.method;
        if method == Method::Configure {
            self.locator.require().await?;
        }
        let brings_object =
            matches!(method, Method::Upgrade | Method::Move | Method::Import | Method::Read);
        if brings_object
            && self.locator.is_on()
            && let Some(covered) = self.types.of(&call).await?
        {
            let (request, reply) = (call.message()?, next.send(call).await?);
            if let Some(message) = reply.message()? {
                match Box::pin(self.follow(method, &covered, [&request, &message])).await {
                    Err(error) if is_too_deep(&error) => {}
                    followed => followed?,
                }
            }
            return Ok(reply);
        }
        next.send(call).await
    }
}
