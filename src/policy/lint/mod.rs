//! What a policy alone shows: blocks that can never act, and blocks that work against each other.

mod exceptions;
pub mod schemas;
pub mod types;

use jiff::civil::Date;

use crate::policy::{
    CHANGE_FIELDS, EvalError, Expr, Fill, Kind, Mode, Origin, Own, Policy, Problem, Rule, Scope,
    Spelling, Written, did_you_mean, may_overlap,
};
use crate::value::{Glob, NULL, Pattern, Type, Value};

const ACTIONS: [&str; 5] = ["create", "update", "replace", "delete", "none"];
/// What only a whole plan shows.
const FORGET: &str = "forget";

/// The blocks that are mistaken whatever the schemas say. A policy with one is not used.
pub fn errors(policy: &Policy) -> impl Iterator<Item = Problem> {
    futile_conditions(policy)
        .chain(exceptions::misnamed(policy))
        .filter(|problem| !problem.is_warning)
}

fn futile_conditions(policy: &Policy) -> impl Iterator<Item = Problem> {
    let of_rules = policy.rules.iter().filter(|rule| !rule.origin.is_built_in()).flat_map(|rule| {
        let actions: &[&str] = match &rule.kind {
            Kind::Deny(_) | Kind::DenyPlan(_) => &ACTIONS,
            Kind::Recompute(recompute) if recompute.on_create => &["update", "create"],
            _ => &["update"],
        };
        rule.conditions().flat_map(move |condition| futile(condition, actions))
    });
    let of_waivers = policy.waivers.iter().filter_map(|waiver| waiver.when.as_ref());
    let of_adopts = policy.adopts.iter().filter_map(|adopt| adopt.when.as_ref());
    of_rules.chain(of_waivers.chain(of_adopts).flat_map(|when| futile(when, &ACTIONS)))
}

/// `is_whole` says that no block was left out of `policy` for an error.
pub fn problems(policy: &Policy, is_whole: bool, today: Date) -> Vec<Problem> {
    let mut found: Vec<Problem> = futile_conditions(policy).collect();
    for rule in policy.rules.iter().filter(|rule| !rule.origin.is_built_in()) {
        found.extend(idle(rule));
        found.extend(misses_tainted(policy, rule));
    }
    found.extend(exceptions::misnamed(policy).filter(|_| is_whole));
    found.extend(exceptions::expired(policy, today));
    found.extend(conflicts(policy));
    found
}

/// What `condition` says of an object of which nothing is known, under an action that lacks the
/// variables in `absent`.
fn for_any_object(
    condition: &Expr,
    action: &str,
    absent: &[&str],
) -> Result<Option<bool>, EvalError> {
    let (any, action) = (Value::unknown(Type::Dynamic), Value::from(action));
    let names =
        ["prior", "config", "planned", "old", "new", "element", "type", "changes", "workspace"];
    let variables = names.map(|name| (name, if absent.contains(&name) { &NULL } else { &any }));
    let variables = [&variables[..], &[("action", &action)]].concat();
    let changed = |_: &[Pattern]| (!absent.is_empty()).then_some(false);
    condition.holds(&Scope { variables: &variables, changed: &changed, ..Scope::EMPTY })
}

/// A provider sees the replacement of a tainted object as a create and an unrelated delete.
fn misses_tainted(policy: &Policy, rule: &Rule) -> Option<Problem> {
    let when = rule.when.as_ref().filter(|_| matches!(rule.kind, Kind::Deny(_)))?;
    let on_delete = |when: &Expr| for_any_object(when, "delete", &["config", "planned"]);
    let may_hold = |outcome| matches!(outcome, Ok(None | Some(true)));
    let is_about_replacing = may_hold(for_any_object(when, "replace", &[]))
        && (when.actions().iter().any(|(name, _)| name == "replace")
            || !may_hold(for_any_object(when, "update", &[])));
    let stops_every_delete = |other: &Rule| {
        other.refuses()
            && rule.resources.iter().all(|glob| other.names(&glob.0))
            && other.when.as_ref().is_none_or(|when| matches!(on_delete(when), Ok(Some(true))))
    };
    let misses = is_about_replacing
        && !may_hold(on_delete(when))
        && !may_hold(for_any_object(when, "create", &["prior"]))
        && !policy.rules.iter().any(stops_every_delete);
    misses.then(|| {
        Problem::warning(when.place(), "this misses the replacement of a tainted object").hint(
            "that is judged only as a \"create\" and a \"delete\". \
             `action == \"delete\"` holds for every replacement, and for a plain delete too",
        )
    })
}

/// Why a condition cannot hold for any object under any of `actions`.
fn futile(condition: &Expr, actions: &[&str]) -> Vec<Problem> {
    let is_known =
        |name: &str| ACTIONS.contains(&name) || (name == FORGET && condition.reads_changes());
    let strays = condition.actions().iter().filter(|(name, _)| !is_known(name));
    let strays: Vec<_> = strays
        .map(|(name, place)| {
            Problem::error(place, format!("`action` is never {name:?}"))
                .hint_if(did_you_mean(name, ACTIONS))
        })
        .collect();
    let outcomes: Vec<_> =
        actions.iter().map(|action| for_any_object(condition, action, &[])).collect();
    if !strays.is_empty() || outcomes.iter().any(|outcome| matches!(outcome, Ok(None | Some(true))))
    {
        return strays;
    }
    vec![match outcomes.into_iter().find_map(Result::err) {
        Some(error) => {
            Problem::error(condition.place(), "this condition never holds, and can fail")
                .hint(error.to_string())
        }
        None => Problem::warning(
            condition.place(),
            "this condition never holds, so the block can never act",
        )
        .hint_if(
            (actions.len() < ACTIONS.len() && !condition.actions().is_empty())
                .then(|| "only `deny` sees an action other than \"update\", but for the \"create\" of a `recompute` with `on_create`".into()),
        ),
    }]
}

fn idle(rule: &Rule) -> Vec<Problem> {
    let never =
        |why: &str| Problem::warning(&rule.origin.place, format!("this rule can never act: {why}"));
    match &rule.kind {
        Kind::Fill(Fill { only_changed: Some(paths), .. }) if paths.is_empty() => {
            vec![never("`only_changed` is empty")]
        }
        Kind::Fill(_) => {
            let excluded = |path: &Pattern| {
                rule.spelling
                    .of(&["except", "only_changed"])
                    .any(|other| path.0.starts_with(&other.pattern.0))
            };
            let paths = rule.spelling.of(&["attributes"]).filter(|path| excluded(&path.pattern));
            let message = "this is never filled, since it lies inside `except` or `only_changed`";
            paths.map(|path| Problem::warning(&path.place, message)).collect()
        }
        Kind::Equivalent(equivalent) => {
            let mut synonyms = equivalent.values.iter().flatten();
            let unreadable =
                synonyms.any(|synonym| equivalent.normalizers.apply(synonym).is_none());
            let message = "one of `values` does not parse under `as`, so it is the same as nothing";
            Vec::from_iter(unreadable.then(|| Problem::warning(&rule.origin.place, message)))
        }
        Kind::Own(_) => {
            let is_entered = |decoded: &&Written| {
                rule.paths().any(|path| {
                    !std::ptr::eq(path, &decoded.pattern) && may_overlap(path, &decoded.pattern)
                })
            };
            let unused = rule.spelling.of(&["decode"]).filter(|path| !is_entered(path));
            unused
                .map(|path| {
                    Problem::warning(&path.place, "no path of this rule leads into this document")
                })
                .collect()
        }
        Kind::Deny(_) if rule.resources.iter().any(|it| &*it.0 == "terraform_data") => {
            let message = "no `deny` sees `terraform_data`, which is built into the CLI";
            vec![Problem::warning(&rule.origin.place, message).hint("a `deny_plan` does")]
        }
        Kind::Deny(_) => {
            let holds = |when: &Expr, action: &str, absent: &[&str]| {
                matches!(for_any_object(when, action, absent), Ok(None | Some(true)))
            };
            let lacks = |action| match action {
                "create" => &["prior"][..],
                "delete" => &["config", "planned"],
                _ => &[],
            };
            let is_blind = |when: &&Expr| {
                ACTIONS.iter().any(|it| holds(when, it, &[]))
                    && !ACTIONS.iter().any(|it| holds(when, it, lacks(it)))
            };
            let hint = "a delete has no `config` or `planned`, and a create no `prior`. The `when` of a `use` counts too";
            Vec::from_iter(
                rule.when
                    .as_ref()
                    .filter(is_blind)
                    .map(|_| never("its condition reads what its action lacks").hint(hint)),
            )
        }
        Kind::DenyPlan(deny) => {
            rule.when.iter().chain([&deny.message]).filter_map(misreads_changes).collect()
        }
        _ => Vec::new(),
    }
}

/// A warning if `expr` fails whatever a plan's change holds, as on a misspelt field.
fn misreads_changes(expr: &Expr) -> Option<Problem> {
    let any = Value::unknown(Type::Dynamic);
    let changes = Value::tuple([Value::object(CHANGE_FIELDS.map(|name| (name, any.clone())))]);
    let error = expr
        .value(&Scope { variables: &[("changes", &changes), ("workspace", &any)], ..Scope::EMPTY })
        .err()?;
    let hint = format!("{error}. A change has {}", CHANGE_FIELDS.join(", "));
    Some(Problem::warning(expr.place(), "this fails for a plan with one change").hint(hint))
}

/// The types and paths that a block lays claim to.
struct Claim<'a> {
    origin: &'a Origin,
    resources: &'a [Glob],
    spelling: &'a Spelling,
}

impl<'a> Claim<'a> {
    fn of(rule: &'a Rule) -> Self {
        Self { origin: &rule.origin, resources: &rule.resources, spelling: &rule.spelling }
    }

    /// A warning at a path of this block that `winner` claims too. Packs are not the user's to fix.
    fn lost_to(&self, winner: &Self, outcome: &str) -> Option<Problem> {
        const PATHS: &[&str] = &["attributes", "elements"];
        let share = |a: &Glob| winner.resources.iter().any(|b| a.matches(&b.0) || b.matches(&a.0));
        let both_packs = self.origin.is_built_in() && winner.origin.is_built_in();
        if both_packs || !self.resources.iter().any(share) {
            return None;
        }
        let mut paths = self.spelling.of(PATHS);
        let path = paths.find(|own| {
            winner.spelling.of(PATHS).any(|other| may_overlap(&own.pattern, &other.pattern))
        })?;
        let message =
            format!("`{}` conflicts with `{}` here", self.origin.label, winner.origin.label);
        Some(
            Problem::warning(&path.place, message)
                .hint(format!("{outcome}; see {}", winner.origin.place)),
        )
    }
}

fn conflicts(policy: &Policy) -> Vec<Problem> {
    // A condition is how two rules take turns, so only a rule without one wins for certain.
    let certain = |rule: &&Rule| {
        rule.when.is_none() && rule.addresses.is_empty() && rule.mode == Mode::Enforce
    };
    let mut found = Vec::new();
    for winner in policy.rules.iter().filter(certain) {
        let outcome = |loser: &Rule| match (&winner.kind, &loser.kind) {
            (Kind::Reveal(_), Kind::Own(Own { keep_on_edit: true, .. }) | Kind::Equivalent(_)) => {
                Some("`reveal` wins, so the difference shows")
            }
            (Kind::Recompute(_), Kind::Fill(_)) => Some("`recompute` wins, so nothing is filled"),
            (Kind::Own(a), Kind::Own(b)) if a.keep_on_edit && !b.keep_on_edit => {
                Some("`on_edit = \"keep\"` wins, so an edit does not apply")
            }
            _ => None,
        };
        let losers = policy.rules.iter().filter_map(|loser| Some((loser, outcome(loser)?)));
        found.extend(
            losers.filter_map(|(loser, outcome)| {
                Claim::of(loser).lost_to(&Claim::of(winner), outcome)
            }),
        );
    }
    for protection in &policy.protections {
        let winner = Claim {
            origin: &protection.origin,
            resources: &protection.resources,
            spelling: &protection.spelling,
        };
        let is_bound = |rule: &&Rule| {
            let hides = matches!(rule.kind, Kind::Own(_) | Kind::Equivalent(_) | Kind::Fill(_));
            hides && !rule.origin.is_built_in() && protection.binds(rule)
        };
        let bound = policy.rules.iter().filter(is_bound);
        found.extend(bound.filter_map(|rule| {
            Claim::of(rule).lost_to(&winner, "`protect` wins, so the rule is skipped there")
        }));
    }
    found
}
