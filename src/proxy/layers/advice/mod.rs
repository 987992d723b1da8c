//! The layer that adds warnings about the policy itself: a rule that is mistaken, or one that is missing.

mod inconsistent;
mod misnamed;

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;

use crate::launch::{Run, Task};
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::policy::{Policy, lint};
use crate::proxy::schemas::Catalog;
use crate::proxy::stack::{Middleware, Stack};

pub struct Advice {
    policy: &'static Policy,
    catalog: Rc<Catalog>,
    /// Until the names of the policy's types have been looked at. Those of packs never are.
    checks_types: Cell<bool>,
}

impl Advice {
    pub fn new(policy: &'static Policy, run: &Run, catalog: Rc<Catalog>) -> Self {
        let checks_types = run.task == Task::Proxy && lint::types::named(policy).next().is_some();
        Self { policy, catalog, checks_types: checks_types.into() }
    }
}

impl Middleware for Advice {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        match call.method {
            Method::Configure | Method::ValidateResource if self.checks_types.take() => {
                Box::pin(self.with_misnamed_types(call, next)).await
            }
            Method::Apply => {
                let (request, reply) = (call.message()?, next.send(call).await?);
                Ok(Box::pin(self.with_cure(&request, reply)).await)
            }
            _ => next.send(call).await,
        }
    }
}
