//! What the engine has to say. Its public fields show nothing that the schema or the rule withholds.

use serde::{Deserialize, Serialize};

use super::rules::deny::Message;
use super::walk::site::Site;
use crate::policy::{Kind, Mode, Own, Rule};
use crate::value::{Block, Node, Position, Redacted, Redactor, Step, Strings, Value};

/// What a rule did, or in audit mode would have done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// `own` or `equivalent` kept the live value.
    Kept,
    /// `own` moved a live number to the nearer of its bounds.
    Clamped,
    /// `own` let an edit through a module's `ignore_changes`.
    LetThrough,
    /// `equivalent` stored the planned or stored spelling of what the provider returned.
    Respelled,
    /// The value was planned as unknown, to be decided during the apply.
    Undecided,
    /// The object is replaced, so a live value that the rule would have kept goes with it.
    Lost,
    /// A string in an element that the rule moved was planned as unknown, in case it is a secret.
    Concealed,
    /// An update was planned only to record that an owned value was edited to what is live.
    Recorded,
    Revealed,
    Filled,
    Recomputed,
    Denied,
    /// A `deny` held and only warned, or could not be decided yet.
    Warned,
    /// A `deny` held and a waiver lifted it.
    Waived,
    /// A `protect` stopped the rule.
    Protected,
    /// The check found that the rewrite would do harm, so the difference stays.
    Dropped,
    /// `--skip` lifted the rule for the run.
    Skipped,
    /// The apply contradicted a `fill` or a `reveal`.
    Broken,
    /// The rule did nothing, and that needs attention. Only the log uses this.
    Flagged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// An account of a rewrite, which the user may turn off.
    Note,
    Warning,
    Error,
}

#[derive(Clone)]
pub struct Report<'p> {
    pub rule: &'p Rule,
    /// `None` for a remark about the rule, which is logged only if it needs attention.
    pub effect: Option<Effect>,
    pub severity: Severity,
    pub path: Option<String>,
    /// What the plan would have held without the rule. Of a value that is clamped or lost, the live one.
    pub before: Redacted,
    /// What it holds instead.
    pub after: Redacted,
    /// What a `deny` says.
    pub message: Option<Message>,
    /// Whole sentences that add to what the other fields say.
    pub detail: Option<String>,
    /// The paths of other differences that went away with this rewrite.
    pub followed: Vec<String>,
    /// The rewrite rests on a stored state, for want of a record.
    pub inferred: bool,
    /// The label of the `adopt` block on whose word the value is kept.
    pub adopted_by: Option<&'p str>,
    /// The report is about a difference that stays for want of a record.
    pub wants_record: bool,
    /// An `adopt` block would settle it.
    pub is_adoptable: bool,
    /// A warning that the plan does what nobody may want. Any other is only a notice.
    pub(super) is_grave: bool,
    /// A value that a replacing object gets, with its strings. It is for the reviewer, to whom the
    /// plain plan would have shown it, and is never logged.
    pub inherited: Option<Redacted>,
    /// The position in prior that `path` stands for.
    pub(super) place: Option<Position>,
    /// Of a value that is clamped, the configured one.
    pub(super) configured: Option<Redacted>,
    redactor: Redactor<'p>,
}

impl<'p> Report<'p> {
    pub(super) fn new(rule: &'p Rule, effect: Option<Effect>, severity: Severity) -> Self {
        let audited = rule.mode == Mode::Audit && severity == Severity::Error;
        let identities = rule.match_by.iter().map(|key| &key.identity).collect();
        Self {
            rule,
            effect,
            severity: if audited { Severity::Warning } else { severity },
            path: None,
            before: Redacted::default(),
            after: Redacted::default(),
            detail: None,
            followed: Vec::new(),
            inferred: false,
            message: None,
            adopted_by: None,
            wants_record: false,
            is_adoptable: false,
            is_grave: false,
            inherited: None,
            place: None,
            configured: None,
            redactor: Redactor::new(rule.strings, rule.paths().collect(), identities),
        }
    }

    pub fn rewrite(rule: &'p Rule, effect: Effect) -> Self {
        Self::new(rule, Some(effect), Severity::Note)
    }

    /// A warning that needs attention.
    pub fn warning(rule: &'p Rule, detail: impl Into<String>) -> Self {
        Self { is_grave: true, ..Self::notice(rule, detail) }
    }

    /// A warning about a plan that does no harm as it stands.
    pub(super) fn notice(rule: &'p Rule, detail: impl Into<String>) -> Self {
        Self::new(rule, None, Severity::Warning).saying(detail)
    }

    /// A difference stays, for this reason, which a record might have explained.
    pub(super) fn unrecorded(rule: &'p Rule, reason: &str, is_adoptable: bool) -> Self {
        let detail = format!(
            "{reason}, so this may be an edit and the difference stays. If it is not an edit, run \
             `trueplan adopt -- terraform` to hand the value to its owner."
        );
        Self { wants_record: true, is_adoptable, ..Self::warning(rule, detail) }
    }

    /// Whether `--strict` fails on it. A refusal is a verdict, and leaves nothing to look into.
    pub fn needs_attention(&self) -> bool {
        let is_failure = self.severity == Severity::Error && self.effect != Some(Effect::Denied);
        self.rule.mode == Mode::Enforce && (self.is_grave || is_failure)
    }

    /// The message and the detail, as paragraphs.
    pub fn text(&self) -> Option<String> {
        let message = self.message.as_ref().map(Message::text);
        let parts = Vec::from_iter(message.into_iter().chain(self.detail.as_deref()));
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }

    /// The top-level attributes that the values come from, if they show any that the rule has not allowed.
    /// An empty name stands for them all.
    pub fn sources(&self) -> Vec<String> {
        // A pack shows only counts, and nobody has vouched that those are no secrets here.
        if self.rule.strings == Strings::Shown && !self.rule.origin.is_built_in() {
            return Vec::new();
        }
        if let (Some(deny), Some(message)) = (self.rule.as_deny(), &self.message) {
            let read = deny.message.sees().filter(|_| message.shows_values());
            return read.map(|path| top_attribute(&path.to_string()).into()).collect();
        }
        if !(self.shows(&self.before) || self.shows(&self.after) || self.inherited.is_some()) {
            return Vec::new();
        }
        let bounds = match (&self.rule.kind, self.configured.is_some()) {
            (Kind::Own(Own { clamp: Some(bounds), .. }), true) => &bounds[..],
            _ => &[],
        };
        let read =
            bounds.iter().flat_map(|bound| bound.reads()).map(|it| it.path.pattern.to_string());
        self.path.clone().into_iter().chain(read).map(|path| top_attribute(&path).into()).collect()
    }

    fn shows(&self, value: &Redacted) -> bool {
        value.has_plain_value()
            || (self.rule.strings == Strings::Shown
                && value.is_telling()
                && !value.json().is_null())
    }

    pub fn withhold(&mut self) {
        self.inherited = None;
        self.message.iter_mut().for_each(Message::withhold);
        let shown = [&self.before, &self.after].map(|value| self.shows(value));
        for (value, _) in [&mut self.before, &mut self.after]
            .into_iter()
            .zip(shown)
            .filter(|(_, is_shown)| *is_shown)
        {
            *value = Redacted::withheld();
        }
    }

    /// Corrects the advice for a resource type that cannot hold a record.
    pub fn without_records(&mut self) {
        if self.wants_record {
            let detail = "There is no record of what was last applied here, so this may be an edit and the difference stays. \
                          This resource type cannot hold a record. Give the rule on_edit = \"keep\", with a `when` that steps \
                          aside for edits.";
            (self.detail, self.is_adoptable) = (Some(detail.into()), false);
        }
    }

    /// The same rule and path, with nothing done there, for this reason.
    pub(super) fn stopped(self, effect: Effect, detail: String) -> Self {
        let stopped = Self::new(self.rule, Some(effect), Severity::Warning).saying(detail);
        let is_grave = effect == Effect::Dropped;
        Self { path: self.path, place: self.place, redactor: self.redactor, is_grave, ..stopped }
    }

    pub(super) fn saying(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    pub(super) fn at(mut self, schema: &Block, site: &Site<'_>) -> Self {
        self.path = Some(self.show_path(schema, &site.path));
        self.place = Some(site.place());
        self
    }

    /// As [`Self::at`], for an entry that is known not to have come from Terraform.
    pub(super) fn at_foreign(mut self, schema: &Block, site: &Site<'_>) -> Self {
        self.path = Some(self.redactor.path(schema.root(), &site.path, false));
        self
    }

    pub(super) fn show_path(&mut self, schema: &Block, path: &[Step]) -> String {
        self.redactor.path(schema.root(), path, true)
    }

    pub(super) fn showing(mut self, node: Node<'_>, before: &Value, after: &Value) -> Self {
        self.before = self.redactor.value(before, node);
        self.after = self.redactor.value(after, node);
        self
    }
}

/// The first name of a path, as a report gives it.
pub fn top_attribute(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

/// The object's `id`, unless that would give away a sensitive value or one that `reports` withhold.
pub fn resource_id(schema: &Block, state: &Value, reports: &[Report<'_>]) -> Option<String> {
    Redactor::id(schema.root(), state, reports.iter().map(|report| &report.redactor))
}
