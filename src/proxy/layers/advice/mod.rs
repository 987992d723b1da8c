//! The layer that adds warnings about the policy itself: a rule that is mistaken, or one that is missing.

mod inconsistent;
mod misnamed;
mod replanned;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use crate::launch::{Operation, Run, Task};
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::policy::{Policy, lint};
use crate::proxy::parent::Parent;
use crate::proxy::schemas::Catalog;
use crate::proxy::stack::{Middleware, Stack};
use crate::value::Value;

pub struct Advice {
    policy: &'static Policy,
    run: Rc<Run>,
    parent: Rc<Parent>,
    catalog: Rc<Catalog>,
    /// By type, what the plan before this apply has planned.
    first_plans: RefCell<HashMap<String, Rc<[Value]>>>,
    /// Until the names of the policy's types have been looked at. Those of packs never are.
    checks_types: Cell<bool>,
}

impl Advice {
    pub fn new(
        policy: &'static Policy,
        run: Rc<Run>,
        parent: Rc<Parent>,
        catalog: Rc<Catalog>,
    ) -> Self {
        let checks_types = run.task == Task::Proxy && lint::types::named(policy).next().is_some();
        Self {
            policy,
            run,
            parent,
            catalog,
            first_plans: RefCell::default(),
            checks_types: checks_types.into(),
        }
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
            Method::Plan
                if matches!(self.parent.operation, Operation::Apply | Operation::ApplySaved(_))
                    && !call.is_large() =>
            {
                let (request, reply) = (call.message()?, next.send(call).await?);
                _ = Box::pin(self.compare_plans(&request, &reply)).await;
                Ok(reply)
            }
            _ => next.send(call).await,
        }
    }
}
