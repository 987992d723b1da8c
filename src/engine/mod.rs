//! The pure engine: schema, rules and values go in; values and reports come out.
//!
//! It knows nothing of gRPC, files or clocks. These words mean one thing throughout:
//! - *stored*: the state before the refresh;
//! - *prior*: the refreshed state, which holds the live values;
//! - *written*: the configuration as the user wrote it;
//! - *config*: that with `ignore_changes` applied, as Plan gets it, unless it is called *asked*;
//! - *proposed*: config merged with prior, as Terraform offers it to the provider;
//! - *planned*: the provider's answer, or what has become of it;
//! - *plain*: the question that Terraform asks, and the answer that it would get without trueplan;
//! - *actual*: the state after the apply.

mod apply;
mod check;
mod conditions;
pub mod driver;
mod edit;
mod explain;
mod obstacle;
mod packed;
mod pending;
mod plan;
mod proposal;
mod read;
mod record;
mod report;
mod rules;
mod selection;
mod terraform;
#[cfg(test)]
mod tests;
mod truth;
mod walk;

pub use apply::{Applied, ApplyRequest, Prepared, prepare, reread_predecessor};
pub use explain::{Explained, explain};
pub use packed::Packed;
pub use pending::{Pending, Predecessor};
pub use plan::{Adopted, Discard, Outcome, Request, adopt, carriers, plan};
pub use read::{Arrival, read};
pub use record::{History, Record, Salt};
pub use report::{Effect, Report, Severity, resource_id, top_attribute};
pub use rules::deny_plan::{Change, Marked, judge_plan};
pub use rules::equivalent::results::{Respelling, respell};
pub use rules::own::through_ignore_changes::{MARKER, plan_unignored, unmarked};
pub use selection::Rules;
pub use terraform::proposed::{as_config, proposed};
pub use terraform::validity::is_compatible;
pub use terraform::written::{Ignorable, Validated};
pub use walk::branch::Branch;
pub use walk::diff::{Diff, diff};

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crate::value::{Block, Position, Slot, Text, Value, prefixes};

/// What the provider is asked to plan. The [`proposed`] state follows from it.
#[derive(Clone, PartialEq)]
pub struct Question {
    pub prior: Value,
    pub config: Value,
}

#[derive(Clone, PartialEq)]
pub struct Answer {
    pub planned: Value,
    pub requires_replace: Vec<Position>,
    /// The `legacy_type_system` flag.
    pub legacy: bool,
}

impl Answer {
    /// Makes what changes at `at` force a replacement, by the nearest place where Terraform sees it.
    fn replace_for(&mut self, at: &[Slot], prior: &Value) {
        let places = prefixes(prior.before_sets(self.planned.before_sets(at))).skip(1);
        let place =
            places.filter(|at| self.planned.at(at) != prior.at(at)).last().map(Position::from);
        self.requires_replace.extend(place.filter(|place| !self.requires_replace.contains(place)));
    }
}

/// The provider, as far as the engine needs it. Neither call changes anything.
pub trait Provider {
    /// `None` if it failed or deferred.
    fn plan(&mut self, question: &Question) -> impl Future<Output = Option<Answer>>;

    /// The live object that `state` is a state of: null if it is gone, `None` if the read failed.
    fn read(&mut self, state: &Value) -> impl Future<Output = Option<Value>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
    None,
}

impl Action {
    /// What Terraform makes of an answer, `-replace` and taint aside.
    pub fn of(schema: &Block, prior: &Value, answer: &Answer) -> Self {
        let forces = |position: &Position| {
            answer.planned.at(position) != prior.at(position)
                || schema.root().at(position).write_only
        };
        if answer.planned.is_null() {
            Self::Delete
        } else if prior.is_null() {
            Self::Create
        } else if answer.requires_replace.iter().any(forces) {
            Self::Replace
        } else if answer.planned == *prior {
            Self::None
        } else {
            Self::Update
        }
    }

    /// Higher for an action that does more to an object that exists.
    fn gravity(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Update => 1,
            Self::Create | Self::Replace | Self::Delete => 2,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::None => "none",
        }
    }
}

/// One planned object, for the commands that learn from a real plan. It holds secrets.
pub struct Observation<'a> {
    pub type_name: &'a str,
    pub schema: &'a Block,
    /// Where the object is stored: nowhere if it is new, and in several places if it has twins.
    pub addresses: &'a [Text],
    /// `None` if the object is new or was not refreshed.
    pub stored: Option<&'a Value>,
    pub prior: &'a Value,
    pub config: &'a Value,
    /// `config` before `ignore_changes`, if that is known.
    pub written: Option<&'a Value>,
    /// The provider's answer to Terraform's own question.
    pub answer: &'a Answer,
    pub action: Action,
    /// The answer once the rules in force have acted.
    pub rewritten: &'a Answer,
    /// Whether what they report would fail a strict plan.
    pub needs_attention: bool,
}

/// The result of `work`, which never waits.
fn now<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}
