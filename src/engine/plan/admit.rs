//! Trying proposals, and letting those through that pass the check. Every rewrite goes this way.

use std::collections::BTreeSet;

use super::{Planner, Request};
use crate::engine::check::{Check, Claim, Intent, Objection, Version};
use crate::engine::edit::Unmade;
use crate::engine::proposal::{Pairing, Proposal};
use crate::engine::report::{Effect, Report};
use crate::engine::selection::RuleId;
use crate::engine::walk::changes::{Change, Changes};
use crate::engine::{Answer, Question};
use crate::policy::Protection;
use crate::value::{Block, NoPlace, Strings, Value};

/// How many paths that followed from a rewrite its report lists.
const MAX_FOLLOWED: usize = 50;

/// The plan as far as the rules have got.
#[derive(Clone)]
pub struct Draft {
    pub question: Question,
    /// The provider's answer to `question`.
    pub given: Answer,
    /// That answer as the rules have amended it.
    pub answer: Answer,
    /// The provider refused `question`, and the answers only hold the proposed state.
    pub refused: bool,
}

impl Draft {
    pub fn new(question: Question, given: Answer) -> Self {
        Self { question, answer: given.clone(), given, refused: false }
    }

    pub fn refused(question: Question, proposed: Value) -> Self {
        let answer = Answer { planned: proposed, requires_replace: Vec::new(), legacy: false };
        Self { refused: true, ..Self::new(question, answer) }
    }

    pub fn version(&self) -> Version<'_> {
        Version { config: &self.question.config, answer: &self.answer, refused: self.refused }
    }
}

/// Why proposals could not even be tried.
pub enum Unworkable {
    Refused,
    Unmade(Unmade),
    /// The plan was to become empty, and has not.
    NotAlone,
}

impl From<NoPlace> for Unworkable {
    fn from(_: NoPlace) -> Self {
        Self::Unmade(Unmade::NoPlace)
    }
}

impl From<Unmade> for Unworkable {
    fn from(why: Unmade) -> Self {
        Self::Unmade(why)
    }
}

impl<'p, P> Planner<'_, 'p, P> {
    /// Returns `start` with as many of `proposals` as pass the check, and those proposals. Each that
    /// fails is reported. `realise` makes some of them, starting from `start`.
    ///
    /// They are tried together, and in halves only if that fails. Higher ranks go first, so that a
    /// protection is held only against the rules that it binds.
    pub async fn admit<C>(
        &mut self,
        start: Draft,
        mut proposals: Vec<Proposal<'p, C>>,
        realise: impl AsyncFn(&mut Self, &Draft, &[&Proposal<'p, C>]) -> Result<Draft, Unworkable>,
    ) -> (Draft, Vec<Proposal<'p, C>>) {
        if proposals.is_empty() {
            return (start, proposals);
        }
        let (rules, schema) = (self.rules, &self.rules.schema);
        let pairing = Pairing::of(proposals.iter().map(|proposal| proposal.report.rule));
        let mut walk = pairing.walk();
        if proposals.iter().all(|proposal| proposal.claim.intent == Intent::ReshapeText) {
            walk.decode = &[];
        }
        let check = Check { schema, prior: &self.request.prior, walk, protections: &[] };
        let mut changes = check.changes(start.version());
        self.screen(&check, (&start, &changes), &mut proposals);
        proposals.sort_by_cached_key(|proposal| rules.binding(proposal.report.rule).len());

        let numbers: Vec<usize> = (0..proposals.len()).collect();
        let rule_of = |number: &usize| proposals.get(*number).map(|proposal| proposal.report.rule);
        let tier = |number: &usize| rule_of(number).map(|rule| rules.binding(rule).len());
        let mut waiting: Vec<&[usize]> =
            numbers.chunk_by(|a, b| tier(a) == tier(b)).rev().collect();
        let (mut draft, mut admitted, mut followed) = (start.clone(), BTreeSet::new(), Vec::new());
        while let Some(batch @ [first, ..]) = waiting.pop() {
            let chosen = admitted.iter().chain(batch).filter_map(|number| proposals.get(*number));
            let claims = batch.iter().filter_map(|number| proposals.get(*number));
            let claims: BTreeSet<Claim> = claims.map(|proposal| proposal.claim.clone()).collect();
            let Some(Proposal { report, .. }) = proposals.get(*first) else { continue };
            let protections = &rules.binding(report.rule);
            let failure = match realise(self, &start, &chosen.collect::<Vec<_>>()).await {
                Err(unworkable) => report.clone().stopped(Effect::Dropped, unworkable.reason()),
                Ok(next) => {
                    let next_changes = check.changes(next.version());
                    match (Check { protections, ..check }).judge(
                        (draft.version(), &changes),
                        (next.version(), &next_changes),
                        &claims,
                    ) {
                        Err(objection) => stopped(schema, report, &objection),
                        Ok(paths) => {
                            // They may have followed from any of the batch, so the most reticent rule tells.
                            let withholds = |number: &&usize| {
                                rule_of(number)
                                    .is_some_and(|rule| rule.strings == Strings::Withheld)
                            };
                            followed.push((*batch.iter().find(withholds).unwrap_or(first), paths));
                            admitted.extend(batch);
                            (draft, changes) = (next, next_changes);
                            continue;
                        }
                    }
                }
            };
            match batch.split_at(batch.len() / 2) {
                ([], _) => self.reports.push(failure),
                (front, back) => waiting.extend([back, front]),
            }
        }

        for (number, paths) in followed {
            if let Some(Proposal { report, .. }) = proposals.get_mut(number) {
                let shown: BTreeSet<String> =
                    paths.iter().map(|path| report.show_path(schema, path)).collect();
                report.followed = shown.into_iter().take(MAX_FOLLOWED).collect();
            }
        }
        let mut numbers = 0..;
        proposals.retain(|_| numbers.next().is_some_and(|number| admitted.contains(&number)));
        (draft, proposals)
    }

    /// Takes out the proposals that are about no change of `start`, and reports and takes out those
    /// that are about a protected one.
    fn screen<C>(
        &mut self,
        check: &Check<'_, 'p>,
        (start, changes): (&Draft, &Changes),
        proposals: &mut Vec<Proposal<'p, C>>,
    ) {
        proposals.retain(|Proposal { claim, .. }| {
            claim.intent.adds() || claim.intent == Intent::Pin || claim.meets(changes)
        });
        let protected = Check { protections: &self.rules.protections, ..*check }
            .protected_changes(start.version());
        proposals.retain(|Proposal { claim, report, .. }| {
            let mut binding =
                protected.iter().filter(|(protection, _)| protection.binds(report.rule));
            let Some((protection, _)) = binding.find(|(_, changes)| claim.would_hide(changes))
            else {
                return true;
            };
            self.reports.push(stopped(
                check.schema,
                report,
                &Objection::Protected(protection, Vec::new()),
            ));
            false
        });
    }

    /// The protections that cover a value which the provider derives from an unknown. Whether a
    /// rewrite hides a change of that can be told only during the apply.
    pub fn open_protections(&self, draft: &Draft) -> Vec<&'p Protection> {
        let Request { prior, config, .. } = self.request;
        if self.rules.protections.is_empty() || !config.has_unknown() {
            return Vec::new();
        }
        let pairing = Pairing::default();
        let check = Check {
            schema: &self.rules.schema,
            prior,
            walk: pairing.walk(),
            protections: &self.rules.protections,
        };
        let is_open =
            |change: &Change| change.new.is_unknown() && config.at(&change.place).is_null();
        let protected = check.protected_changes(draft.version()).into_iter();
        protected
            .filter(|(_, changes)| changes.iter().any(is_open))
            .map(|(protection, _)| protection)
            .collect()
    }

    /// Reports `admitted`, once for each rule and claim.
    pub fn report<C>(&mut self, admitted: Vec<Proposal<'p, C>>) {
        let mut seen = BTreeSet::new();
        for Proposal { claim, report, .. } in admitted {
            if seen.insert((RuleId::of(report.rule), report.path.clone(), claim)) {
                self.reports.push(report);
            }
        }
    }
}

impl Unworkable {
    fn reason(&self) -> String {
        match self {
            Self::Refused => {
                "The provider refuses to plan with this rewrite, so the plan stays as it made it."
                    .into()
            }
            Self::NotAlone => {
                "Something else differs too, so the provider gets the configured value.".into()
            }
            Self::Unmade(Unmade::NoPlace) => {
                "The plan has no place for this rewrite, so it stays as the provider made it."
                    .into()
            }
            Self::Unmade(Unmade::Scrambled) => "The owner has moved members of this list, and not all of that can be kept, so the difference stays.".into(),
            Self::Unmade(Unmade::Unwritable(why)) => {
                format!("The document cannot be rewritten, so the difference stays: {why}.")
            }
        }
    }
}

/// What to report in place of `report`, whose rewrite the check has refused.
fn stopped<'p>(schema: &Block, report: &Report<'p>, objection: &Objection<'_>) -> Report<'p> {
    let mut report = report.clone();
    let harm = match objection {
        Objection::Protected(Protection { origin, .. }, path) => {
            let what = match path.as_slice() {
                [] => "It is".into(),
                path => format!(
                    "That would hide a change of {}, which is",
                    report.show_path(schema, path)
                ),
            };
            let (label, file, line) = (&origin.label, &origin.file, origin.line);
            let detail = format!(
                "{what} protected by \"{label}\" ({file}:{line}), so the difference stays."
            );
            return report.stopped(Effect::Protected, detail);
        }
        Objection::NotKept => "The provider, given the live value, plans another one".into(),
        Objection::NotChanged => "The provider, asked for the rule's value, plans no change".into(),
        Objection::AddsChange(path) => {
            format!("Keeping the live value would also change {}", report.show_path(schema, path))
        }
        Objection::Graver(action) => format!("The rewrite would {} the object", action.name()),
        Objection::LosesEdit(path) => {
            format!("The rewrite would lose the change of {}", report.show_path(schema, path))
        }
    };
    report.stopped(Effect::Dropped, format!("{harm}, so the difference stays."))
}
