//! `waive` and `adopt` blocks that have expired, or that name no rule which they can act on.

use jiff::civil::Date;

use crate::policy::{Adopt, Policy, Problem, Rule, Waiver, did_you_mean};

pub fn expired(policy: &Policy, today: Date) -> impl Iterator<Item = Problem> {
    let waivers = policy.waivers.iter().map(|it| ("waiver", &it.origin, it.expires));
    let adopts = policy.adopts.iter().map(|it| ("`adopt`", &it.origin, it.expires));
    waivers.chain(adopts).filter(move |(.., day)| *day < today).map(|(kind, origin, day)| {
        Problem::warning(&origin.place, format!("this {kind} expired on {day}"))
            .hint("remove or renew it")
    })
}

pub fn misnamed(policy: &Policy) -> impl Iterator<Item = Problem> {
    let waivers = policy.waivers.iter().filter_map(|waiver| lifts_nothing(policy, waiver));
    waivers.chain(policy.adopts.iter().filter_map(|adopt| adopts_nothing(policy, adopt)))
}

/// Why a block that names `label` acts on no rule.
enum Miss {
    HigherLayer,
    OtherKind,
    /// With a hint.
    Absent(Option<String>),
}

fn miss(policy: &Policy, label: &str, fits: impl Fn(&Rule) -> bool) -> Miss {
    let mut named = policy.rules.iter().filter(|rule| rule.origin.label == label).peekable();
    match (named.peek().is_some(), named.any(&fits)) {
        (true, true) => Miss::HigherLayer,
        (true, false) => Miss::OtherKind,
        (false, _) => Miss::Absent(did_you_mean(
            label,
            policy.rules.iter().filter(|it| fits(it)).map(|it| it.origin.label.as_str()),
        )),
    }
}

fn lifts_nothing(policy: &Policy, waiver: &Waiver) -> Option<Problem> {
    let Waiver { origin, rule: label, .. } = waiver;
    let warn =
        |why: String| Problem::warning(&origin.place, format!("this waiver lifts nothing: {why}"));
    (!policy.rules.iter().any(|rule| waiver.lifts(rule))).then(|| {
        match miss(policy, label, |it| it.as_deny().is_some()) {
            Miss::HigherLayer => warn(format!("`{label}` is the organisation's"))
                .hint("only the organisation's policy can waive it"),
            Miss::OtherKind => warn(format!("`{label}` is not a `deny`"))
                .hint("`trueplan run --skip` lifts any project rule for a run"),
            Miss::Absent(hint) => warn(format!("there is no rule `{label}`")).hint_if(hint),
        }
    })
}

fn adopts_nothing(policy: &Policy, adopt: &Adopt) -> Option<Problem> {
    let Adopt { origin, rule: label, .. } = adopt;
    let warn = |why: String| Problem::warning(&origin.place, format!("this adopts nothing: {why}"));
    (!policy.rules.iter().any(|rule| adopt.is_for(rule))).then(|| {
        match miss(policy, label, Rule::looks_back) {
            Miss::HigherLayer => Problem::error(
                &origin.place,
                format!(
                    "`{label}` is the organisation's rule, which a project's `adopt` cannot name"
                ),
            )
            .hint("put this block into the organisation's policy"),
            Miss::OtherKind => {
                warn(format!("`{label}` keeps no record")).hint("name an `own` rule")
            }
            Miss::Absent(hint) => warn(format!("there is no rule `{label}`")).hint_if(hint),
        }
    })
}
