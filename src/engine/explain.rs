//! Why each difference is still in a plan.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::obstacle::{Obstacle, Stop};
use super::proposal::Pairing;
use super::record::OwnedPath;
use super::report::{Effect, Report};
use super::selection::Rules;
use super::walk::changes::{Change, Changes, What};
use super::walk::site::{Site, covers, touches};
use super::{Action, Outcome, Request};
use crate::policy::{FalsePart, Kind, Mode, Origin, Place, Rule};
use crate::value::{Redactor, Slot, Step, Strings, Value, prefixes};

/// One difference that a plan has. Nothing in it is secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explained {
    pub path: String,
    /// The path as it really is, which stays in the proxy.
    #[serde(skip)]
    pub steps: Vec<Step>,
    /// What happens there, such as `2 -> 3`. `None` if the provider only makes it unknown.
    pub change: Option<String>,
    pub forces_replacement: bool,
    /// Each rule that looked at it, and what came of that.
    pub looks: Vec<String>,
}

impl Explained {
    /// Takes out the values.
    pub fn withhold(&mut self) {
        self.change
            .iter_mut()
            .filter(|it| it.contains(" -> "))
            .for_each(|it| *it = "changes".into());
    }
}

/// The difference on one line, and each look on one of its own.
impl std::fmt::Display for Explained {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.path, self.change.as_deref().unwrap_or("(known after apply)"))?;
        f.write_str(if self.forces_replacement { " (forces replacement)" } else { "" })?;
        self.looks.iter().try_for_each(|look| write!(f, "\n  {look}"))
    }
}

impl Rule {
    /// Its kind, label and place, as an explanation gives them.
    pub fn cited(&self) -> String {
        let Origin { label, file, line, .. } = &self.origin;
        format!("{} {label:?} ({file}:{line})", self.kind.name())
    }
}

/// The differences that are left in `outcome`, which is the plan of a `request` that `explains`, and the planned
/// value that has them. `None` for a create or a delete.
pub fn explain<'a>(
    rules: &Rules<'_>,
    request: &Request,
    outcome: &'a Outcome<'_>,
) -> Option<(Vec<Explained>, &'a Value)> {
    let (schema, Request { prior, config, .. }) = (&rules.schema, request);
    let last = outcome.answer.as_ref().filter(|_| !prior.is_null() && !config.is_null())?;
    // A replacing object gets of what was kept only what is handed on, and so still reported as kept.
    let is_replaced = |answer: &&_| Action::of(schema, prior, answer) == Action::Replace;
    let answer = outcome.plain.as_ref().filter(is_replaced).filter(|_| is_replaced(&last));
    let answer = answer.unwrap_or(last);
    let pairing = Pairing::of(rules.rules.iter().copied());
    let root = Site::root(schema, config, prior, &answer.planned);
    let changes = Changes::of(&root, &pairing.walk(), answer.legacy);
    let explained = |change: &Change| {
        let is_open = change.new.is_unknown()
            && !prefixes(&change.place).any(|above| config.at(above).is_unknown());
        let looking: Vec<&Rule> =
            rules.rules.iter().copied().filter(|rule| looks_at(rule, change, is_open)).collect();
        let shows = !looking.is_empty() && looking.iter().all(|it| it.strings == Strings::Shown);
        let mut redactor = Redactor::new(
            if shows { Strings::Shown } else { Strings::Withheld },
            rules.rules.iter().flat_map(|rule| rule.paths()).collect(),
            rules.rules.iter().flat_map(|rule| &rule.match_by).map(|key| &key.identity).collect(),
        );
        let path = redactor.path(schema.root(), &change.path, true);
        let look = |rule: &Rule| {
            let why = reason(rules, rule, change, request, outcome).or_else(|| {
                looking.iter().any(|it| std::ptr::eq(*it, rule)).then(|| last_resort(rule))
            })?;
            Some(format!("{}: {why}", rule.cited()))
        };
        let related = |rule: &&&Rule| {
            looking.iter().any(|it| std::ptr::eq(*it, **rule))
                || outcome.reports.iter().any(|report| is_about(report, rule, change))
        };
        let looks = rules.rules.iter().filter(related).filter_map(|rule| look(rule)).collect();
        let node = schema.root().at(&change.place);
        let forces_replacement =
            answer.requires_replace.iter().any(|at| overlap(at, &change.place));
        let told = (!is_open).then(|| match change.what {
            What::Value => {
                let [old, new] =
                    [&change.old, &change.new].map(|value| redactor.value(value, node));
                let is_in_text =
                    |at| prior.at(at).as_str().or(answer.planned.at(at).as_str()).is_some();
                let is_shown = shows || !prefixes(&change.place).any(is_in_text);
                match (change.old.is_null(), change.new.is_null()) {
                    _ if is_shown && !old.is_hidden() && !new.is_hidden() => {
                        format!("{old} -> {new}")
                    }
                    (true, _) => "is set".into(),
                    (_, true) => "is removed".into(),
                    _ => "changes".into(),
                }
            }
            What::Presence if change.old.is_null() => "is added".into(),
            What::Presence => "is removed".into(),
            What::Layout => "changes its layout".into(),
            What::Order => "changes its order".into(),
            What::Element | What::Part(_) => "is added".into(),
        });
        Explained { path, steps: change.path.clone(), change: told, forces_replacement, looks }
    };
    // The parts of an element that comes or goes are told by the element.
    let is_part = |change: &Change| {
        matches!(change.what, What::Part(_))
            || changes.above(&change.place).any(|above| {
                above.what == What::Presence
                    && (above.place != change.place || change.what != above.what)
            })
    };
    let is_handed_on = |change: &Change| {
        let mut kept = outcome.reports.iter().filter(|it| it.rule.hands_on() && is_made(it));
        !std::ptr::eq(answer, last)
            && kept.any(|it| it.place.as_ref().is_some_and(|at| change.place.starts_with(at)))
    };
    let is_seen =
        |change: &Change| (!change.blurred || change.what == What::Layout) && !is_handed_on(change);
    Some((
        changes
            .iter()
            .filter(|change| is_seen(change) && !is_part(change))
            .map(explained)
            .collect(),
        &answer.planned,
    ))
}

/// Whether `rule` is written to remove `change`. One that `is_open` is an unknown of the provider's.
fn looks_at(rule: &Rule, change: &Change, is_open: bool) -> bool {
    let path = &change.path;
    let reaches = |paths: &[_]| {
        covers(paths, path)
            || ((change.opaque || change.what != What::Value) && touches(paths, path))
    };
    match &rule.kind {
        Kind::Own(own) => OwnedPath::all(rule, own).any(|it| reaches(&[it.pattern])),
        Kind::Equivalent(equivalent) => reaches(&equivalent.attributes),
        Kind::Fill(fill) => {
            is_open
                && fill.attributes.as_ref().is_none_or(|paths| touches(paths, path))
                && !covers(&fill.except, path)
        }
        Kind::Reveal(_) | Kind::Recompute(_) | Kind::Deny(_) | Kind::DenyPlan(_) => false,
    }
}

fn overlap(a: &[Slot], b: &[Slot]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

fn is_made(report: &Report<'_>) -> bool {
    matches!(report.effect, Some(Effect::Kept | Effect::Filled))
        && report.rule.mode == Mode::Enforce
}

/// A rewrite that was made is about no difference that is left.
fn is_about(report: &Report<'_>, rule: &Rule, change: &Change) -> bool {
    std::ptr::eq(report.rule, rule)
        && !is_made(report)
        && report.place.as_ref().is_some_and(|place| overlap(place, &change.place))
}

/// What `rule` has reported of `change`, or else what stopped it there.
fn reason(
    rules: &Rules<'_>,
    rule: &Rule,
    change: &Change,
    request: &Request,
    outcome: &Outcome<'_>,
) -> Option<String> {
    let reports = || outcome.reports.iter().filter(|report| std::ptr::eq(report.rule, rule));
    if let Some(report) = reports().find(|report| is_about(report, rule, change)) {
        return Some(reported(report));
    }
    let stops = outcome.stops.iter().filter(|stop| std::ptr::eq(stop.rule, rule));
    let nearest = stops
        .filter(|stop| overlap(&stop.place, &change.place))
        .min_by_key(|stop| stop.place.len().abs_diff(change.place.len()));
    let failure = || reports().find(|report| report.effect.is_none() && report.place.is_none());
    nearest.map(|stop| stopped(rules, request, stop)).or_else(|| failure()?.detail.clone())
}

fn reported(report: &Report<'_>) -> String {
    let detail = report.detail.clone().unwrap_or_default();
    match report.effect {
        Some(Effect::Protected | Effect::Dropped) | None => detail,
        _ if report.rule.mode == Mode::Audit => {
            "It would act here, but it is in audit mode.".into()
        }
        Some(Effect::Undecided) => "It cannot be decided until the apply.".into(),
        Some(Effect::Clamped) => {
            "The live value is outside its `clamp`, so it goes to the nearer bound.".into()
        }
        Some(Effect::LetThrough) => {
            "This is an edit, which it lets through `ignore_changes`.".into()
        }
        Some(Effect::Revealed | Effect::Recomputed) => "It put this into the plan.".into(),
        Some(_) => detail,
    }
}

fn stopped(rules: &Rules<'_>, request: &Request, Stop { rule, obstacle, .. }: &Stop<'_>) -> String {
    let normalizers = match &rule.kind {
        Kind::Equivalent(equivalent) => equivalent.normalizers.names().join(", "),
        _ => Vec::from_iter(BTreeSet::from_iter(rule.decode.iter().map(|it| it.format.name())))
            .join(" or "),
    };
    let is_covered = |address| rule.covers(std::slice::from_ref(address));
    match obstacle {
        Obstacle::Address if request.addresses.is_empty() => {
            "Its `address` does not cover this object, whose address is not known.".into()
        }
        Obstacle::Address if request.addresses.iter().any(is_covered) => {
            "These are twins, which cannot be told apart, and its `address` does not cover them all.".into()
        }
        Obstacle::Address => "Its `address` does not cover this object.".into(),
        Obstacle::Condition { argument, part: FalsePart { place, operands } } => {
            let line = |place: &Place| Vec::from_iter(place.text().split_whitespace()).join(" ");
            let operands = operands.iter().filter(|_| request.is_public);
            let operands = String::from_iter(operands.map(|(place, value)| format!("\n    {} is {value}", line(place))));
            format!("In its `{argument}`, this is false: {}{operands}", line(place))
        }
        Obstacle::Edit => "This is an edit: the configuration is not the one last applied.".into(),
        Obstacle::Undelivered => "This may be an edit: the last apply may not have delivered it.".into(),
        Obstacle::Together => "Its values belong together, and one of them was edited.".into(),
        Obstacle::InferredEdit => "This may be an edit: there is no record of what was last applied.".into(),
        Obstacle::DerivedEdit => {
            "This may be an edit: the provider derives the value, and it follows from another change.".into()
        }
        Obstacle::Unknown => "The configured value is not known until the apply.".into(),
        Obstacle::Unreadable { is_live, why } => {
            let side = if *is_live { "live" } else { "configured" };
            format!("The {side} value cannot be read as {normalizers}: {why}.")
        }
        Obstacle::Unequal if normalizers.is_empty() => "The values are not among its synonyms.".into(),
        Obstacle::Unequal => format!("The values still differ when they are read as {normalizers}."),
        Obstacle::Reveal => "A `reveal` or a `clamp` wants this change in the plan.".into(),
        Obstacle::NotAlone => "Something else differs too, so the provider gets the configured value.".into(),
        Obstacle::NoUpdate => "It acts only on an update in place.".into(),
        Obstacle::NoDifference => "It acts only where the plan has a real difference.".into(),
        Obstacle::OtherDifference(path) => {
            let path = Report::rewrite(rule, Effect::Filled).show_path(&rules.schema, path);
            format!("{path} changes too, which it does not allow.")
        }
    }
}

/// What can be said of a rule that met no obstacle because it has no way to act there.
fn last_resort(rule: &Rule) -> String {
    match &rule.kind {
        Kind::Own(own) if own.attributes.is_empty() => {
            "It keeps only the entries that the owner added, and this is about a configured one."
        }
        Kind::Own(_) => "It keeps only values that are live and have a place in the configuration.",
        Kind::Equivalent(_) => "There are no two known values to compare here.",
        _ => "It does not fill what is new, lies inside `only_changed`, or is dynamically typed and not named.",
    }
    .into()
}
