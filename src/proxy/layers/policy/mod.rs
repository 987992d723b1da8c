//! The layer that applies the policy. A call that no rule concerns passes with its bytes unread.

mod adopting;
mod apply;
mod asker;
mod inconsistent;
mod misnamed;
mod plan;
mod probe;
mod read;
mod succession;
mod written;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, anyhow};
use prost::Message;
use tokio::sync::OnceCell;

use crate::engine::{Predecessor, Record, Rules, Salt};
use crate::launch::{Run, Task};
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{
    Capabilities, Diagnostic, Encoded, ObjectRequest, SchemaReply, decode,
};
use crate::plugin::private::may_hold_share;
use crate::plugin::wire::Splice;
use crate::plugin::{Method, Schemas};
use crate::policy::{Kind, Policy, lint};
use crate::proxy::layers::locate::{Locator, Object};
use crate::proxy::observe::{self, Seen};
use crate::proxy::schemas::Catalog;
use crate::proxy::stack::{Middleware, Stack};
use crate::report::Reporter;
use crate::value::Value;
use written::Written;

/// A resource type that a rule concerns.
struct Covered {
    name: String,
    rules: Rules<'static>,
    /// Whether its provider tolerates a record in its private bytes.
    holds_record: OnceCell<bool>,
    /// Only where a rule needs the configuration as written.
    written: Option<Written>,
}

impl Covered {
    fn object<'a>(&'a self, value: &'a Value) -> Object<'a> {
        Object { type_name: &self.name, value }
    }
}

pub struct PolicyLayer {
    policy: &'static Policy,
    run: Run,
    reporter: Reporter,
    catalog: Rc<Catalog>,
    locator: Locator,
    /// Deletes reach Plan only if the provider says that it plans them, and `deny` and `explain` must see them.
    claims_deletes: bool,
    /// From then on, Terraform validates an object only just before it plans it.
    is_configured: Cell<bool>,
    /// Starts out true where only packs name types.
    has_checked_types: Cell<bool>,
    types: RefCell<HashMap<String, Option<Rc<Covered>>>>,
    /// The stubs that imports returned.
    imported: Seen<()>,
    /// For each refreshed state, the stored one. Kept only while a command watches.
    refreshed: Seen<Value>,
    predecessors: OnceCell<Vec<Predecessor>>,
    /// The records that `adopt` is to store, by key.
    adopted: std::cell::OnceCell<HashMap<String, Record>>,
}

impl PolicyLayer {
    pub fn new(
        policy: &'static Policy,
        run: Run,
        reporter: Reporter,
        catalog: Rc<Catalog>,
        locator: Locator,
    ) -> Self {
        Self {
            claims_deletes: run.task == Task::Explain
                || policy.rules.iter().any(|rule| matches!(rule.kind, Kind::Deny(_))),
            policy,
            run,
            reporter,
            catalog,
            locator,
            is_configured: Cell::new(false),
            has_checked_types: Cell::new(lint::types::named(policy).next().is_none()),
            types: RefCell::default(),
            imported: Seen::default(),
            refreshed: Seen::default(),
            predecessors: OnceCell::new(),
            adopted: Default::default(),
        }
    }

    /// The rules for the type that `call` names; `None` if there are none and no command is watching.
    async fn covered(&self, call: &Call) -> Result<Option<Rc<Covered>>> {
        let Some(name) = call.type_name() else { return call.message().map(|_| None) };
        if let Some(known) = self.types.borrow().get(&name) {
            return Ok(known.clone());
        }
        let watching = observe::is_watching(&self.run);
        let named = watching || self.policy.rules.iter().any(|rule| rule.names(&name));
        let schema = if named { self.catalog.schemas().await?.get(&name)? } else { None };
        let rules = schema
            .map(|schema| {
                Rules::select(self.policy, &name, schema, self.run.today, &self.run.workspace)
            })
            .transpose()?;
        let rules = rules.filter(|rules| watching || !rules.is_empty());
        let covered = rules.map(|rules| {
            let written =
                (watching || rules.looks_back() || rules.has_deny()).then(Written::default);
            Rc::new(Covered { name: name.clone(), rules, holds_record: OnceCell::new(), written })
        });
        Ok(self.types.borrow_mut().entry(name).or_insert(covered).clone())
    }

    async fn about_object(&self, call: Call, next: &Stack) -> Result<Reply> {
        let covered = self.covered(&call).await?;
        let claimed = call.method == Method::Plan && self.claims_deletes;
        if covered.is_none() && !claimed && !may_hold_share(&call.message()?) {
            return next.send(call).await;
        }
        // Boxed, so that the calls which pass straight through do not pay for their size.
        let covered = covered.as_deref();
        match call.method {
            Method::Read => Box::pin(self.read(call, covered, next)).await,
            Method::Plan => Box::pin(self.plan(call, covered, next)).await,
            Method::Apply => Box::pin(self.apply(call, covered, next)).await,
            Method::Import => Box::pin(self.import(call, covered, next)).await,
            _ => Box::pin(self.moved(call, covered, next)).await,
        }
    }

    async fn validate(&self, call: Call, next: &Stack) -> Result<Reply> {
        let (covered, message) = (self.covered(&call).await?, call.message()?);
        let reply = next.send(call).await?;
        if let Some(Covered { rules, written: Some(written), .. }) = covered.as_deref()
            && let Some(answer) = reply.message()?
            && !Diagnostic::any_error(&Diagnostic::of_reply(Method::ValidateResource, &answer))
        {
            written
                .release(Encoded::value(&decode::<ObjectRequest>(&message)?.state, &rules.ty)?)
                .await;
        }
        Ok(reply)
    }

    async fn schema(&self, call: Call, next: &Stack) -> Result<Reply> {
        let reply = next.send(call).await?;
        match reply.message()? {
            Some(schema) if !Schemas::capabilities_in(&schema)?.plans_deletes => {
                let claim =
                    Capabilities { plans_deletes: true, ..Capabilities::default() }.encode_to_vec();
                Ok(reply.with(&[
                    schema,
                    Splice::default().add(SchemaReply::CAPABILITIES, &claim).added(),
                ]))
            }
            _ => Ok(reply),
        }
    }
}

impl Middleware for PolicyLayer {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        if call.method == Method::Plan && self.run.task == Task::Proxy {
            self.reporter.note_plan();
        }
        match call.method {
            Method::Schema if self.claims_deletes => self.schema(call, next).await,
            Method::Configure => {
                self.is_configured.set(true);
                self.locator.require().await?;
                self.note_configured().await?;
                Box::pin(self.with_misnamed_types(call, next)).await
            }
            Method::ValidateResource if self.is_configured.get() => {
                Box::pin(self.validate(call, next)).await
            }
            Method::ValidateResource if !self.has_checked_types.get() => {
                Box::pin(self.with_misnamed_types(call, next)).await
            }
            Method::Upgrade if self.locator.is_on() => match self.covered(&call).await? {
                Some(covered) => Box::pin(self.load(call, &covered, next)).await,
                None => next.send(call).await,
            },
            Method::Read if self.run.task == Task::AdoptRecord => self.store_adoption(&call),
            Method::Apply => {
                let request = call.message()?;
                let reply = self.about_object(call, next).await?;
                Ok(Box::pin(self.with_cure(&request, reply)).await)
            }
            Method::Read | Method::Plan | Method::Import | Method::Move => {
                self.about_object(call, next).await
            }
            _ => next.send(call).await,
        }
    }
}

fn new_salt() -> Result<Salt> {
    let mut random = [0; 12];
    getrandom::fill(&mut random).map_err(|_| anyhow!("the system gives no random numbers"))?;
    Ok(random.into())
}
