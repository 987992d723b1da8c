//! Getting a record into the state when there is nothing to apply.
//!
//! The engine says when a plan should be a record-only update. Whether it may be one depends on the
//! configuration, and on the command: the apply plans again, and the CLI rejects a carrier that the
//! first plan did not have.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use prost::Message;

use super::{Covered, PolicyLayer, block_names};
use crate::engine::{self, History, Outcome, Pending, Record, Request, Salt};
use crate::launch::catch_up::CatchUp;
use crate::launch::coordinator::Note;
use crate::launch::once::{once_per_command, settled};
use crate::launch::{Operation, Task, plan_file};
use crate::plugin::grpc::Reply;
use crate::plugin::messages::{ApplyReply, ApplyRequest, PlanReply, PlanRequest};
use crate::plugin::private::Private;
use crate::plugin::wire::Splice;
use crate::value::{Position, Text};
use crate::workspace::configuration::reactions;

/// An attribute's name, or what completes "because".
type Carrier = Result<Text, String>;

/// What a saved plan has settled that its apply must follow, by the salt of each object's record.
/// `None` if it is encrypted.
pub type SavedChoices = Option<HashMap<Salt, Choice>>;

pub struct Choice {
    carrier: Option<Text>,
    forgoes_adoption: bool,
    pub let_through: Vec<Position>,
}

const UNFORESEEN: &str = "that came to light only during the apply";

impl PolicyLayer {
    /// Makes `outcome` a record-only update, if it should be one and may.
    pub(super) fn choose_carrier(
        &self,
        covered: &Covered,
        request: &Request,
        outcome: &mut Outcome<'_>,
    ) {
        let (rules, is_needed) = (&covered.rules, outcome.needs_carrier());
        let is_concerned = is_needed || outcome.may_need_carrier;
        let is_real = matches!(self.run.task, Task::Proxy | Task::Explain);
        let Some(record) = request.history.record().filter(|_| is_concerned && is_real) else {
            return;
        };
        let guarded = || self.guarded_carrier(covered, request);
        let carrier = match &self.parent.operation {
            Operation::Plan => guarded(),
            Operation::Apply => {
                let name = format!("carrier of {} {:?}", covered.name, record.salt());
                once_per_command(&self.parent.working_folder, &name, &guarded()).map_or_else(
                    |error| Err(format!("trueplan cannot write in the data folder ({error})")),
                    |first| first.unwrap_or_else(guarded),
                )
            }
            Operation::ApplySaved(_) if !is_needed => return,
            Operation::ApplySaved(file) => match self.saved_choices(file) {
                Some(all) => all
                    .get(record.salt())
                    .and_then(|it| it.carrier.clone())
                    .ok_or(UNFORESEEN.into()),
                None => guarded(),
            },
            Operation::Destroy | Operation::Other => Err("only `plan` and `apply` make one".into()),
        };
        match carrier {
            Ok(carrier) => outcome.carry(rules, request, carrier),
            Err(reason) => outcome.forgo_carrier(&reason),
        }
    }

    pub(super) fn saved_choices(&self, plan: &Path) -> Option<&HashMap<Salt, Choice>> {
        self.saved_choices.get_or_init(|| saved_choices(plan)).as_ref()
    }

    /// Whether an `adopt` block may act. What the first plan could not know, no reviewer has seen.
    pub(super) fn may_adopt(&self, history: &History) -> bool {
        history.record().is_some_and(|record| match &self.parent.operation {
            Operation::Plan => self.run.task != Task::AdoptCollect,
            Operation::Apply => {
                settled::<()>(&self.parent.working_folder, &forgone(record)).is_none()
            }
            Operation::ApplySaved(file) => {
                let saved = self.saved_choices(file);
                !saved.and_then(|all| all.get(record.salt())).is_some_and(|it| it.forgoes_adoption)
            }
            Operation::Destroy | Operation::Other => false,
        })
    }

    pub(super) fn forgo_adoption(&self, history: &History) {
        if let (Some(record), Operation::Apply) = (history.record(), &self.parent.operation) {
            _ = once_per_command(&self.parent.working_folder, &forgone(record), &());
        }
    }

    /// The guard: a carrier that nothing reads, unless the configuration would react to any update.
    fn guarded_carrier(&self, covered: &Covered, request: &Request) -> Carrier {
        let addresses = block_names(&request.addresses);
        let mut in_use = BTreeSet::new();
        for configuration in self.parent.configurations().ok_or(reactions::UNREADABLE)? {
            in_use.extend(reactions::attributes_in_use(configuration, &covered.name, &addresses)?);
        }
        let mut carriers = engine::carriers(&covered.rules, &request.prior).into_iter();
        let free = carriers.find(|name| !in_use.contains(name));
        free.ok_or("the object has no unset attribute that is not owned, read or ignored".into())
    }

    /// The record that waits in the data folder to replace `stored`. `adopt` goes by the state alone.
    pub(super) fn waiting_successor(&self, stored: &Record) -> Option<Record> {
        self.waiting.successor(stored).filter(|_| self.run.task != Task::AdoptCollect)
    }

    /// Sees to a record that the plan in `private` leaves behind.
    pub(super) fn leave_catch_up(&self, private: &Private) -> Result<()> {
        let Private { record: Some(old), pending, .. } = private else { return Ok(()) };
        let to = |new: &Record| CatchUp { old: old.clone(), new: new.clone() };
        // The apply may yet be declined or fail, so for now the edit is unconfirmed.
        if let (Some(unconfirmed), Operation::Apply | Operation::ApplySaved(_)) =
            (&pending.unconfirmed(), &self.parent.operation)
        {
            _ = self.waiting.put(&to(unconfirmed));
        }
        match pending
            .catch_up
            .as_ref()
            .filter(|_| pending.carrier.is_none() && self.run.task == Task::Proxy)
        {
            Some(new) if self.run.is_coordinated => self.run.observe(Note::CatchUp(to(new))),
            _ => Ok(()),
        }
    }
}

fn saved_choices(plan: &Path) -> SavedChoices {
    let privates = plan_file::privates(plan).unwrap_or(Some(Vec::new()))?;
    let choice = |Private { record, pending, .. }| {
        let Pending { carrier, spare_carrier, forgoes_adoption, let_through, .. } = pending;
        let choice = Choice { carrier: carrier.or(spare_carrier), forgoes_adoption, let_through };
        (choice.carrier.is_some() || forgoes_adoption || !choice.let_through.is_empty())
            .then_some((record?.salt().clone(), choice))
    };
    Some(privates.iter().map(Private::split).filter_map(choice).collect())
}

fn forgone(record: &Record) -> String {
    format!("no adoption of {:?}", record.salt())
}

/// The provider's `reply` to the plan of a record-only update, with the private bytes and the
/// identity that are stored. The apply gives back those that were planned.
pub(super) fn as_stored(reply: Reply, given: &PlanRequest) -> Result<Reply> {
    let mut splice = Splice::default();
    splice.set(PlanReply::PRIVATE, &given.private);
    splice.set(PlanReply::IDENTITY, given.identity.as_deref().unwrap_or_default());
    let message = splice.apply(&reply.message()?.unwrap_or_default())?;
    Ok(reply.with(&[message]))
}

/// The answer to a record-only update, of which the provider never hears.
pub(super) fn applied(request: ApplyRequest, record: Record) -> Result<Reply> {
    let ApplyRequest { prior: actual, private, identity, .. } = request;
    let private = Private::holding(record).stored(private)?;
    let reply = ApplyReply { actual, private, identity, legacy: true, diagnostics: Vec::new() };
    Ok(Reply::new(reply.encode_to_vec().into()))
}
