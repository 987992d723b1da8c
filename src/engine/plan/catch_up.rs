//! A record that is behind although there is nothing to apply. The CLI stores nothing of an empty plan.
//!
//! If an owned value was edited to what is live already, a later revert would look like no edit. So
//! the plan becomes a *record-only update*: one attribute, the *carrier*, is planned as unknown, and
//! the apply gives back the prior state with the new record.

use super::{Draft, Outcome, Planner, Request};
use crate::engine::Provider;
use crate::engine::apply::recording::{Ending, Execution, next_record};
use crate::engine::record::OwnedPath;
use crate::engine::record::{Basis, Closeness, Record, Tree, Zeros, computed_maps};
use crate::engine::report::{Effect, Report};
use crate::engine::selection::Rules;
use crate::engine::terraform::validity::{is_compatible, is_valid};
use crate::policy::{Kind, Mode, Rule};
use crate::value::{Attribute, Pattern, Text, Value};

/// No CLI shows a changed line for this block when it is wholly unknown.
const TIMEOUTS: &str = "timeouts";

/// A path that is edited to its live value.
pub(super) type UnrecordedEdit<'p> = (&'p Rule, Pattern);

impl<'p, P: Provider> Planner<'_, 'p, P> {
    /// For an empty plan, leaves the record that should be stored.
    pub fn catch_up(&mut self, asked: &Value) {
        let Some((next, behind)) = self.record_if_empty(asked) else { return };
        let edited = Vec::from_iter(behind.iter().filter(|path| self.is_edited(path, &next)));
        self.unrecorded = edited.iter().map(|path| (path.rule, path.pattern.clone())).collect();
        self.pending.edited = edited.iter().map(|path| path.name()).collect();
        self.pending.catch_up = (!behind.is_empty()).then_some(next);
    }

    /// Whether `draft` is an update of unknowns alone, which the apply may find to need a carrier.
    /// The CLI would reject one that this plan did not have.
    pub fn may_come_to_need_carrier(&self, draft: &Draft) -> bool {
        let is_edited = |(next, behind): (Record, Vec<OwnedPath<'p>>)| {
            behind.iter().any(|path| self.is_edited(path, &next))
        };
        self.pending.records
            && is_compatible(&draft.answer.planned, &self.request.prior, true)
            && (self.request.written.as_ref().is_some_and(|it| Record::has_unknown(self.rules, it))
                || self.record_if_empty(&draft.question.config).is_none_or(is_edited))
    }

    /// The record after an apply with nothing to do, and the paths at which it tells more than the
    /// stored one. `None` if what is written is not known.
    fn record_if_empty(&self, asked: &Value) -> Option<(Record, Vec<OwnedPath<'p>>)> {
        let Request { prior, written, history, .. } = self.request;
        history.record().and(self.pending.ignored.as_ref())?;
        let written = written.as_ref()?;
        let execution =
            Execution { written, asked, prior, found: prior, planned: prior, actual: prior };
        let next =
            next_record(self.rules, &self.record, &self.pending, &execution, Ending::Succeeded);
        let behind =
            OwnedPath::recorded(self.rules).filter(|path| self.record.is_behind(&next, path));
        let behind = behind.collect();
        Some((next, behind))
    }

    /// Whether `path` has been edited to the value that was live already. The rule's `when` has no
    /// say, since it may hold by the time of the revert.
    fn is_edited(&self, path: &OwnedPath<'p>, next: &Record) -> bool {
        let written = self.request.written.as_ref().unwrap_or(&self.request.config);
        let (schema, digester) = (&self.rules.schema, self.record.digester(path));
        let (past, now) = (self.record.past(path), digester.of(schema, written));
        let is_within = |part: Option<&Tree>, whole| {
            part.is_none() || Tree::holds(whole, part, Closeness::MoreOfAll)
        };
        let is_edited = match past.basis {
            _ if self.record.is_unconfirmed(path) => true,
            Basis::Applied => {
                let next = next.past(path).applied;
                // A key that is new in a computed map may be a new default, or anyone's.
                let only_grows = is_within(now.as_ref(), past.applied)
                    && is_within(past.applied, next)
                    && !past.is(next);
                match only_grows {
                    true => digester.is_exact && self.owns_computed_map(path.rule, written),
                    false => {
                        now != digester.without_default_keys(past.applied) && next != past.applied
                    }
                }
            }
            // Nothing says that a text or a map of the provider's was ever written as it is stored.
            _ if path.is_text
                || computed_maps(schema, written)
                    .any(|name| path.reaches(name) && now.is_none()) =>
            {
                false
            }
            // A stored state has the provider's spellings, so only a live value that has left it tells.
            Basis::Inferred | Basis::Imported => {
                let live = digester.of_stored(schema, &self.request.prior);
                Zeros::new(&digester).has_moved_to([now.as_ref(), past.applied, live.as_ref()])
            }
            Basis::Missing => false,
        };
        let rule = path.rule;
        let acts = matches!(rule.kind, Kind::Own(_))
            && rule.mode == Mode::Enforce
            && rule.covers(&self.request.addresses);
        is_edited && acts && now == digester.of(schema, &self.request.config)
    }

    fn owns_computed_map(&self, rule: &Rule, written: &Value) -> bool {
        let Kind::Own(own) = &rule.kind else { return false };
        computed_maps(&self.rules.schema, written)
            .any(|name| OwnedPath::all(rule, own).any(|path| path.reaches(name)))
    }
}

/// The attributes that can carry a record-only update of `prior`, best first. None is owned.
pub fn carriers(rules: &Rules<'_>, prior: &Value) -> Vec<Text> {
    let is_owned = |name: &Text| OwnedPath::of(rules).any(|path| path.reaches(name));
    let rank = |(name, attribute): (&Text, &Attribute)| {
        let is_block = attribute.nested.as_ref().is_some_and(|nested| nested.is_block);
        let rank = match prior.field(name) {
            _ if attribute.sensitive || attribute.write_only || attribute.ty.has_dynamic() => None,
            _ if **name == *TIMEOUTS => Some(0),
            _ if is_block => None,
            value if value.is_null() => Some(1),
            value => value.is_zero().then_some(2),
        };
        Some((rank.filter(|_| !is_owned(name))?, name.clone()))
    };
    let mut ranked = Vec::from_iter(rules.schema.attributes.iter().filter_map(rank));
    ranked.sort();
    ranked.into_iter().map(|(_, name)| name).collect()
}

impl<'p> Outcome<'p> {
    /// Whether the plan is empty but should be a record-only update.
    pub fn needs_carrier(&self) -> bool {
        !self.unrecorded.is_empty()
    }

    /// Plans `carrier` as unknown. An empty plan becomes a record-only update.
    pub fn carry(
        &mut self,
        rules: &Rules<'_>,
        Request { prior, config, .. }: &Request,
        carrier: Text,
    ) {
        let Some(answer) = &mut self.answer else { return };
        // The flag also switches off Terraform's check of the provider.
        if self.unrecorded.is_empty()
            && !answer.legacy
            && !is_valid(&rules.schema, prior, config, &answer.planned)
        {
            return;
        }
        let unknown = Value::unknown(rules.schema.root().field(&carrier).ty());
        answer.planned = answer.planned.clone().with_field(&carrier, Some(unknown));
        // Some providers name all that would force a replacement, changed or not.
        answer.requires_replace.clear();
        (answer.legacy, self.amended) = (true, true);
        match self.needs_carrier() {
            true => self.pending.carrier = Some(carrier),
            false => self.pending.spare_carrier = Some(carrier),
        }
        for (rule, pattern) in std::mem::take(&mut self.unrecorded) {
            let mut report = Report::rewrite(rule, Effect::Recorded);
            report.path = Some(pattern.to_string());
            self.reports.push(report);
        }
    }

    /// Leaves an empty plan as it is, since an update is ruled out for this `reason`.
    pub fn forgo_carrier(&mut self, reason: &str) {
        for (rule, pattern) in std::mem::take(&mut self.unrecorded) {
            let detail = format!(
                "The configuration of {pattern} differs from the one last applied, but there is nothing to apply. \
                 Until that is recorded, taking it back would be missed. No update is planned to record it, because \
                 {reason}. Apply this plan even if it is empty, best as a saved plan through `trueplan run`, or run \
                 `trueplan adopt -- terraform`."
            );
            self.reports.push(Report::notice(rule, detail));
        }
    }
}
