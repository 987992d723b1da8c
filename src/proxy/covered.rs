//! The resource types whose calls are looked into, each with its rules.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use tokio::sync::OnceCell;

use super::schemas::Catalog;
use crate::engine::Rules;
use crate::launch::Run;
use crate::plugin::grpc::Call;
use crate::policy::Policy;

/// A resource type that a rule concerns, or any while a command watches.
pub struct Covered {
    pub name: String,
    pub rules: Rules<'static>,
    /// Whether its provider tolerates a record in its private bytes.
    pub holds_record: OnceCell<bool>,
}

pub struct CoveredTypes {
    policy: &'static Policy,
    run: Rc<Run>,
    catalog: Rc<Catalog>,
    known: RefCell<HashMap<String, Option<Rc<Covered>>>>,
}

impl CoveredTypes {
    pub fn new(policy: &'static Policy, run: Rc<Run>, catalog: Rc<Catalog>) -> Self {
        Self { policy, run, catalog, known: RefCell::default() }
    }

    /// The type that `call` names, if it is covered.
    pub async fn of(&self, call: &Call) -> Result<Option<Rc<Covered>>> {
        let Some(name) = call.type_name() else { return call.message().map(|_| None) };
        if let Some(known) = self.known.borrow().get(&name) {
            return Ok(known.clone());
        }
        let Self { policy, run, catalog, .. } = self;
        let named = run.task.watches() || policy.rules.iter().any(|rule| rule.names(&name));
        let schema = if named { catalog.schemas().await?.get(&name)? } else { None };
        let select = |schema| Rules::select(policy, &name, schema, run.today, &run.tag.workspace);
        let rules = schema.map(select).transpose()?;
        let covered = (rules.filter(|rules| run.task.watches() || !rules.is_empty()))
            .map(|rules| Covered { name: name.clone(), rules, holds_record: OnceCell::new() });
        Ok(self.known.borrow_mut().entry(name).or_insert(covered.map(Rc::new)).clone())
    }
}
