//! The layer that applies the policy. A call that no rule concerns passes with its bytes unread.

mod adopting;
mod apply;
mod asker;
mod attention;
mod plan;
mod probe;
mod read;
mod record_only;
mod secrets;
mod succession;
mod tainted;
mod unignored;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, anyhow, bail};
use tokio::sync::OnceCell;

use crate::engine::{Ignorable, Predecessor, Salt, Validated};
use crate::launch::catch_up::Waiting;
use crate::launch::{Run, Task};
use crate::os::memory;
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{Diagnostic, Encoded, ObjectRequest, decode, is_too_deep};
use crate::plugin::private::{Private, may_hold_share};
use crate::plugin::wire::Splice;
use crate::policy::{Policy, address_steps};
use crate::proxy::covered::{Covered, CoveredTypes};
use crate::proxy::layers::locate::Locator;
use crate::proxy::observe::Seen;
use crate::proxy::parent::Parent;
use crate::proxy::schemas::Catalog;
use crate::proxy::stack::{Middleware, Stack};
use crate::report::Reporter;
use crate::value::{Text, Value};
use crate::workspace::configuration::sources::Source;
use record_only::SavedChoices;
use tainted::Tainted;

const MINIMAL_REFRESH: &str = "minimal-refresh";

/// What tells the objects of one type their configuration as written.
#[derive(Default)]
struct Written {
    validated: RefCell<Validated>,
    ignorable: std::cell::OnceCell<Option<Ignorable>>,
}

pub struct PolicyLayer {
    policy: &'static Policy,
    run: Rc<Run>,
    reporter: Reporter,
    catalog: Rc<Catalog>,
    locator: Rc<Locator>,
    types: Rc<CoveredTypes>,
    parent: Rc<Parent>,
    waiting: Waiting,
    /// From then on, Terraform validates an object only just before it plans it.
    is_configured: Cell<bool>,
    /// By type.
    written: RefCell<HashMap<String, Rc<Written>>>,
    /// The stubs that imports returned.
    imported: Seen<()>,
    /// For each refreshed state, the stored one. Kept only if [`Self::tracks_reads`].
    refreshed: Seen<Value>,
    /// By type, blocks and attribute.
    sources: RefCell<HashMap<String, Source>>,
    predecessors: OnceCell<Vec<Predecessor>>,
    /// The addresses of those in the state, and those that have been read and not warned of.
    all_tainted: OnceCell<Vec<Text>>,
    tainted: RefCell<Vec<Tainted>>,
    saved_choices: std::cell::OnceCell<SavedChoices>,
}

impl PolicyLayer {
    pub fn new(
        policy: &'static Policy,
        run: Rc<Run>,
        reporter: Reporter,
        catalog: Rc<Catalog>,
        locator: Rc<Locator>,
        types: Rc<CoveredTypes>,
        parent: Rc<Parent>,
    ) -> Self {
        Self {
            waiting: Waiting::of(&parent.working_folder, &run.tag.workspace),
            parent,
            policy,
            run,
            reporter,
            catalog,
            locator,
            is_configured: Cell::new(false),
            types,
            written: RefCell::default(),
            imported: Seen::default(),
            refreshed: Seen::default(),
            sources: RefCell::default(),
            predecessors: OnceCell::new(),
            all_tainted: OnceCell::new(),
            tainted: RefCell::default(),
            saved_choices: Default::default(),
        }
    }

    /// `None` unless a rule or a watching command needs the configuration as written.
    fn written(&self, Covered { name, rules, .. }: &Covered) -> Option<Rc<Written>> {
        let is_needed = self.run.task.watches() || rules.needs(|it| it.written);
        is_needed.then(|| self.written.borrow_mut().entry(name.clone()).or_default().clone())
    }

    /// Whether a plan must know if its object has been read.
    fn tracks_reads(&self) -> bool {
        self.run.task.watches()
            || self.run.task == Task::AdoptCollect
            || self.parent.is_on(MINIMAL_REFRESH)
    }

    /// Fails where a `deny_plan` would be passed by, since only a run can judge a saved plan.
    fn require_judge(&self) -> Result<()> {
        match self.policy.plan_denies().find(|rule| rule.refuses()) {
            Some(rule) if !self.run.is_coordinated => bail!(
                "{} must judge the whole plan, which trueplan cannot do under plain overrides. Start the CLI with \
                 `trueplan run --` in front of it, or through a shim",
                rule.cited()
            ),
            _ => Ok(()),
        }
    }

    async fn about_object(&self, call: Call, next: &Stack) -> Result<Reply> {
        let covered = self.types.of(&call).await?;
        if call.method == Method::Plan && self.run.task == Task::Proxy {
            self.reporter.note_plan(covered.as_ref().map_or(&[], |it| &it.rules.rules));
        }
        if covered.is_none() && self.run.unignored.is_empty() && !may_hold_share(&call.message()?) {
            return next.send(call).await;
        }
        // Boxed, so that the calls which pass straight through do not pay for its size.
        Box::pin(self.look_into(call, covered.as_deref(), next)).await
    }

    async fn look_into(
        &self,
        call: Call,
        covered: Option<&Covered>,
        next: &Stack,
    ) -> Result<Reply> {
        if call.is_large() {
            memory::free_promptly();
        }
        let (call, private) = Private::strip(call)?;
        // Only a dynamic value can be too deep, and none of these calls changes anything.
        let may_repeat = |it: &&Covered| call.method != Method::Apply && it.rules.ty.has_dynamic();
        let Some(covered) = covered.filter(may_repeat) else {
            return self.by_method(call, private, covered, next).await;
        };
        match self.by_method(call.with(call.message()?), private.clone(), Some(covered), next).await
        {
            Err(error) if is_too_deep(&error) && !covered.rules.needs(|it| it.deletes) => {
                let (is_plan, rpc) = (call.method == Method::Plan, call.name().to_owned());
                let reply = self.by_method(call, private, None, next).await?;
                if is_plan { self.with_depth_warning(covered, &rpc, reply) } else { Ok(reply) }
            }
            reply => reply,
        }
    }

    async fn by_method(
        &self,
        call: Call,
        private: Private,
        covered: Option<&Covered>,
        next: &Stack,
    ) -> Result<Reply> {
        match call.method {
            Method::Read => Box::pin(self.read(call, private, covered, next)).await,
            Method::Plan => Box::pin(self.plan(call, private, covered, next)).await,
            Method::Apply => Box::pin(self.apply(call, private, covered, next)).await,
            Method::Import => Box::pin(self.import(call, covered, next)).await,
            _ => private.restore(Method::Move, next.send(call).await?, Splice::default()),
        }
    }

    async fn validate(&self, call: Call, next: &Stack) -> Result<Reply> {
        let (covered, message) = (self.types.of(&call).await?, call.message()?);
        let reply = next.send(call).await?;
        if let Some(covered @ Covered { rules, .. }) = covered.as_deref()
            && let Some(written) = self.written(covered)
            && let Some(answer) = reply.message()?
            && !Diagnostic::any_error(&Diagnostic::of_reply(Method::ValidateResource, &answer))
        {
            match Encoded::value(&decode::<ObjectRequest>(&message)?.state, &rules.ty) {
                Err(error) if is_too_deep(&error) => {}
                config => written.validated.borrow_mut().add(config?),
            }
        }
        Ok(reply)
    }
}

impl Middleware for PolicyLayer {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        if matches!(call.method, Method::Plan | Method::Apply) {
            self.require_judge()?;
        }
        match call.method {
            Method::Configure => {
                self.is_configured.set(true);
                self.note_configured().await?;
                next.send(call).await
            }
            Method::ValidateResource if self.is_configured.get() => {
                Box::pin(self.validate(call, next)).await
            }
            Method::Read if self.run.task == Task::AdoptRecord => {
                Box::pin(self.store_adoption(&call)).await
            }
            Method::Read | Method::Plan | Method::Apply | Method::Import | Method::Move => {
                self.about_object(call, next).await
            }
            _ => next.send(call).await,
        }
    }
}

/// The names in each address, without keys.
fn block_names(addresses: &[Text]) -> Vec<Vec<&str>> {
    let names = |address| {
        let names = address_steps(address).flat_map(|(names, _)| names.split('.'));
        Vec::from_iter(names.filter(|name| !name.is_empty()))
    };
    addresses.iter().map(|address| names(address)).collect()
}

fn new_salt() -> Result<Salt> {
    let mut random = [0; 12];
    getrandom::fill(&mut random).map_err(|_| anyhow!("the system gives no random numbers"))?;
    Ok(random.into())
}
