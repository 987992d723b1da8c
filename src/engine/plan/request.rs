//! What a plan is given, and what it gives.

use super::catch_up::UnrecordedEdit;
use crate::engine::obstacle::Stop;
use crate::engine::pending::Pending;
use crate::engine::record::{History, Record, Salt};
use crate::engine::report::Report;
use crate::engine::selection::{RuleId, Rules};
use crate::engine::{Answer, Question};
use crate::value::{Text, Value};

/// When the CLI throws a plan away, so that nothing in it will happen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Discard {
    Never,
    /// Under `-minimal-refresh`, it plans before the refresh, and again after it if that finds a change.
    UnlessEmpty,
    /// Before it destroys, it makes an ordinary plan for the sake of the refresh.
    UnlessDelete,
    /// `refresh` makes an ordinary plan, and keeps only the state that came with it.
    Always,
}

/// What Terraform asked. `prior` is null for a create and `config` for a delete.
#[derive(Clone)]
pub struct Request {
    pub prior: Value,
    pub config: Value,
    /// `config` before `ignore_changes`, if that is known.
    pub written: Option<Value>,
    pub history: History,
    /// Where the object is stored: nowhere if that is not known, and in several places if it has twins.
    pub addresses: Vec<Text>,
    /// Where `moved` blocks take it in this plan. Only a `deny` goes by these too.
    pub destinations: Vec<Text>,
    /// What the call just before left, if this one plans the new half of a replacement.
    pub earlier: Pending,
    /// For the next record, if there is none yet.
    pub salt: Salt,
    /// Whether a person may be shown this plan, as opposed to its only being applied.
    pub is_shown: bool,
    /// The top-level attributes in which Terraform may hide a value.
    pub marked: Vec<Text>,
    pub discard: Discard,
    /// Whether `-replace` is known to name this object. It changes only what is reported.
    pub is_replaced: bool,
    /// Whether the apply of a replacement will be given the [predecessor](Pending::predecessor).
    pub carries: bool,
    /// Whether the outcome is to be [explained](crate::engine::explain).
    pub explains: bool,
    /// Whether it may then show values that are not at a difference, since none can be sensitive.
    pub is_public: bool,
    /// Whether `adopt` blocks may act.
    pub adopts: bool,
}

impl Request {
    /// What its history can vouch for.
    pub(in crate::engine) fn trusted_record(&self, rules: &Rules<'_>) -> Record {
        let written = self.written.as_ref().unwrap_or(&self.config);
        Record::trusted(&self.history, rules, [written, &self.prior], &self.salt)
    }

    /// A request that is never shown, about an object with no past.
    pub fn new(prior: Value, config: Value) -> Self {
        let (history, earlier, salt) = Default::default();
        Self {
            prior,
            written: Some(config.clone()),
            config,
            history,
            earlier,
            salt,
            is_shown: false,
            marked: Vec::new(),
            discard: Discard::Never,
            is_replaced: false,
            addresses: Vec::new(),
            destinations: Vec::new(),
            carries: false,
            explains: false,
            is_public: false,
            adopts: false,
        }
    }
}

/// The plan after the rules.
pub struct Outcome<'p> {
    /// The question whose reply Terraform should get.
    pub question: Question,
    /// What that reply should say; `None` if the provider gave no plan.
    pub answer: Option<Answer>,
    /// Whether `answer` differs from the provider's.
    pub amended: bool,
    pub plain: Option<Answer>,
    /// What `answer` plans, with the strings that it conceals.
    pub unconcealed: Value,
    /// The plan fails if one of these is an error.
    pub reports: Vec<Report<'p>>,
    /// What the next call about this object must be given.
    pub pending: Pending,
    pub(in crate::engine) stops: Vec<Stop<'p>>,
    /// The rules that had no part in the first stage.
    pub(in crate::engine) idle: Vec<RuleId>,
    pub(super) unrecorded: Vec<UnrecordedEdit<'p>>,
    /// The apply may find that this update is empty, and should be a record-only update.
    pub may_need_carrier: bool,
}
