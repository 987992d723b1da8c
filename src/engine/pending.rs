//! What one call leaves for the next: Plan for Apply, and the first half of a replacement for the second.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::engine::edit::Edit;
use crate::engine::packed::Packed;
use crate::engine::record::{History, Record};
use crate::engine::rules::deny::Verdicts;
use crate::engine::selection::RuleId;
use crate::engine::terraform::validity::is_compatible;
use crate::value::{Block, Position, Redacted, Text, Value};

/// It travels in `planned_private`, which a plan file holds and the state never does. Its only
/// values are parts of the configuration, the prior and the planned state, which the plan file holds anyway.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pending {
    /// Whether the apply is to write a record.
    pub records: bool,
    /// After an empty plan, which stores nothing: the record that should replace the stored one.
    pub catch_up: Option<Record>,
    /// The record that an `adopt` block has put in place of the stored one.
    pub(super) adopted: Option<Record>,
    /// An `adopt` block did not act for an unknown, so it must not act in the apply either.
    pub forgoes_adoption: bool,
    /// The places that `through_ignore_changes` has let an edit through to. The apply may add none.
    pub let_through: Vec<Position>,
    /// The names of the paths at which that would record an edit.
    pub(super) edited: Vec<String>,
    /// The attribute that is unknown only so that the apply stores `catch_up`.
    pub carrier: Option<Text>,
    /// The attribute that is unknown in case the apply finds that it needs a carrier.
    pub spare_carrier: Option<Text>,
    /// The CLI was expected to discard this plan, so no `deny` has judged it.
    pub is_discarded: bool,
    /// The rounds of edits that made the asked config from the one that Terraform gave.
    pub(super) edits: Vec<Vec<Edit>>,
    /// Where `ignore_changes` changed the configuration; `None` if that is not known.
    pub(super) ignored: Option<Vec<Position>>,
    /// Places in prior whose values `own` found to be the owner's.
    pub(super) kept: BTreeSet<Position>,
    /// Places in prior that `own` kept whether or not they were edited, and removals that are not sent.
    pub(super) overridden: BTreeSet<Position>,
    /// Where the object is stored, if a rule that has a part in a later call asks.
    pub addresses: Vec<Text>,
    pub(super) destinations: Vec<Text>,
    /// The owned attributes of the provider's own plan, if it chose a value in one.
    pub(super) derived: Option<Packed>,
    /// By rule, what `reveal` took out of prior.
    pub(super) hidden: BTreeMap<RuleId, BTreeSet<Position>>,
    /// Leaves of the asked config that must be live after the apply.
    pub(super) revealed: Vec<Promise>,
    /// Places in prior that `on_removal` is to change.
    pub(super) removed: Vec<Promise>,
    /// Places in planned that the provider must get back as it planned them.
    pub(super) patches: Vec<Patch>,
    pub(super) filled: Vec<Promise>,
    /// Places in planned at which `own` put a live value for the provider's.
    pub(super) owned: Vec<Promise>,
    /// The verdicts of `deny` rules that the plan could not act on, should the object be updated.
    pub(super) verdicts: Verdicts,
    pub(super) replacement: Option<Replacement>,
    /// The object that hands values on to the one that replaces it. In the plan of that one,
    /// positions in prior are positions in this.
    pub predecessor: Option<Predecessor>,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether the call that left this is followed by a second, should the object be replaced.
    pub fn awaits_replacement(&self) -> bool {
        self.replacement.is_some()
    }

    /// Whether the apply of this plan has anything to do but pass the call on.
    pub fn concerns_apply(&self) -> bool {
        !Self {
            catch_up: None,
            edited: Vec::new(),
            ignored: None,
            replacement: None,
            ..self.clone()
        }
        .is_empty()
    }

    /// `catch_up` for as long as the edit in it may yet be declined, if it has one.
    pub fn unconfirmed(&self) -> Option<Record> {
        let record = self.catch_up.as_ref().filter(|_| !self.edited.is_empty())?;
        Some(record.clone().unconfirmed(&self.edited))
    }

    /// The object that positions in `prior` are in: for a create, its predecessor.
    pub(super) fn source<'a>(&'a self, prior: &'a Value) -> &'a Value {
        self.predecessor.as_ref().filter(|_| prior.is_null()).map_or(prior, Predecessor::state)
    }

    /// The predecessor, if it hands anything on.
    pub fn giver(&self) -> Option<&Predecessor> {
        self.predecessor.as_ref().filter(|it| !it.is_only_watched)
    }

    /// What to give the create that an apply plans in place of `predecessor`.
    pub fn succeeding(predecessor: Predecessor) -> Self {
        Self { predecessor: Some(predecessor), ..Self::default() }
    }
}

/// An object that is replaced, for the rules with `on_replace = "keep"`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Predecessor {
    pub(super) state: Packed,
    pub(super) record: Option<Record>,
    pub(super) addresses: Vec<Text>,
    /// The configuration of the object that replaces it, as the plan knew it. It has no
    /// write-only value, which must not be in a plan, and may differ in the apply.
    pub(super) successor: Packed,
    /// It had nothing to hand on when it was planned, and is carried only to be read again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_only_watched: bool,
}

impl Predecessor {
    pub fn state(&self) -> &Value {
        &self.state.0
    }

    pub fn addresses(&self) -> &[Text] {
        &self.addresses
    }

    /// Whether a create with `config` can be the one that replaces it.
    pub fn may_precede(&self, schema: &Block, config: &Value) -> bool {
        let config = config.without_write_only(schema.root());
        is_compatible(&self.successor.0, &config, false) && self.successor.0.may_become(&config)
    }

    pub(super) fn history(&self) -> History {
        self.record.clone().map_or(History::Absent, History::from)
    }
}

/// What a call with a prior state tells the null-prior call that follows if the object is replaced.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Replacement {
    /// The provider asked for it, so it has been judged.
    Judged,
    /// It would come from `-replace` or `replace_triggered_by`. These would be the verdicts, and
    /// these values, which were reported as kept, would be lost.
    Forced { verdicts: Verdicts, losses: Vec<Loss> },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Loss {
    pub rule: RuleId,
    pub path: Option<String>,
    pub live: Redacted,
    pub new: Redacted,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Promise {
    pub rule: RuleId,
    pub at: Position,
    /// `at`, fit to be shown.
    pub path: Option<String>,
}

/// A place outside any set. Terraform reorders sets, so positions inside one hold only in these copies.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Patch {
    pub at: Position,
    /// As the provider planned it.
    pub theirs: Packed,
    pub ours: Packed,
}
