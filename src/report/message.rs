//! Reports as the warnings and errors that Terraform shows.

use anyhow::Result;

use crate::engine::{Effect, Report, Severity};
use crate::os::environment;
use crate::plugin::messages::{Diagnostic, diagnostic::Level};
use crate::policy::{Kind, Mode};
use crate::value::Redacted;

const STAYS: &str = "stays as it is";
const STRICT: &str = "Under --strict this is an error. If the change is meant as it stands, make it without --strict.";

pub const INFERRED: &str = "There is no record of what was last applied here yet, so the stored state stands in for it. If you \
                            have just edited a value to the one that the state already held, that edit is missed. An apply \
                            through `trueplan run` writes the record.";

/// `TRUEPLAN_EXPLAIN`: how rewrites are shown. Other warnings and errors are always shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Explain {
    /// `trueplan run` gives each a line. Where it does not, [`Self::Rule`] takes the place of this.
    Lines,
    /// Every rewrite has a summary of its own.
    Each,
    /// A rule's rewrites share one summary, so Terraform collapses them.
    Rule,
    Off,
}

impl Explain {
    pub fn from_env() -> Result<Self> {
        let ways = [("each", Self::Each), ("rule", Self::Rule), ("off", Self::Off)];
        Ok(environment::choice("TRUEPLAN_EXPLAIN", &ways)?.unwrap_or(Self::Lines))
    }

    /// `object` is like no other's name, because Terraform drops a warning that repeats another.
    ///
    /// No diagnostic names an attribute, because Terraform would then print that line of the
    /// configuration, with any secret in it.
    pub fn diagnostic(
        self,
        report: &Report<'_>,
        object: &str,
        is_strict: bool,
    ) -> Option<Diagnostic> {
        let origin = &report.rule.origin;
        let mut summary = format!(
            "trueplan: {} \"{}\" {}",
            report.rule.kind.name(),
            origin.label,
            headline(report)
        );
        match (report.severity, self) {
            (Severity::Note, Self::Off | Self::Lines) => return None,
            (Severity::Note, Self::Each) => {
                summary +=
                    &format!(" at {} of {object}", report.path.as_deref().unwrap_or_default())
            }
            _ => {}
        }
        let reason =
            report.rule.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
        let audit = (report.rule.mode == Mode::Audit)
            .then(|| "The rule is in audit mode, so it changed nothing.".to_owned());
        let followed = (!report.followed.is_empty())
            .then(|| format!("So these stay as they are too: {}.", report.followed.join(", ")));
        let inferred = report.inferred.then(|| INFERRED.to_owned());
        let adopted =
            report.adopted_by.map(|label| format!("adopt {label:?} hands it to its owner."));
        let fails = is_strict && report.needs_attention() && report.severity != Severity::Error;
        let paragraphs = [
            account(report),
            followed,
            inferred,
            adopted,
            report.text(),
            audit,
            fails.then(|| STRICT.into()),
            Some(format!("About {object}. Rule at {}:{}.{reason}", origin.file, origin.line)),
        ];
        let level =
            if fails || report.severity == Severity::Error { Level::Error } else { Level::Warning };
        Some(Diagnostic::new(
            level,
            summary,
            paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n"),
        ))
    }
}

fn headline(report: &Report<'_>) -> &'static str {
    let (did, would) = match (report.effect, &report.rule.kind) {
        (Some(Effect::Kept | Effect::Undecided), Kind::Own(_) | Kind::Equivalent(_)) => {
            ("keeps a live value", "would keep a live value")
        }
        (Some(Effect::Revealed | Effect::Undecided | Effect::Kept), _) => {
            ("reveals a change", "would reveal a change")
        }
        (Some(Effect::Recorded), _) => return "plans an update that changes only its record",
        (Some(Effect::LetThrough), _) => return "lets an edit through ignore_changes",
        (Some(Effect::Clamped), _) => ("clamps a live value", "would clamp a live value"),
        (Some(Effect::Respelled), _) => ("respells a result", "would respell a result"),
        (Some(Effect::Lost), _) => return "loses a live value",
        (Some(Effect::Concealed), _) => ("conceals a moved string", "would conceal a moved string"),
        (Some(Effect::Filled), _) => ("fills an unknown", "would fill an unknown"),
        (Some(Effect::Recomputed), _) => ("makes a value unknown", "would make a value unknown"),
        (Some(Effect::Denied), Kind::DenyPlan(_)) => {
            ("refuses this plan", "would refuse this plan")
        }
        (Some(Effect::Warned), Kind::DenyPlan(_)) => {
            ("warns of this plan", "would warn of this plan")
        }
        (Some(Effect::Denied), _) => ("refuses this change", "would refuse this change"),
        (Some(Effect::Warned), _) => ("warns of this change", "would warn of this change"),
        (Some(Effect::Waived), _) => return "is waived",
        (Some(Effect::Protected | Effect::Dropped | Effect::Skipped), _) => return "is skipped",
        (Some(Effect::Broken), _) => return "did not hold during the apply",
        (None | Some(Effect::Flagged), _) if report.needs_attention() => return "needs attention",
        (None | Some(Effect::Flagged), _) => return "has a notice",
    };
    if report.rule.mode == Mode::Audit { would } else { did }
}

/// What happened to the value, in one sentence. It leaves out a value that would tell nothing.
pub fn account(report: &Report<'_>) -> Option<String> {
    let path = report.path.as_ref()?;
    let told = |value: &Redacted, lead: &str, otherwise: &str| match value.is_telling() {
        true => format!("{lead} {value}"),
        false => otherwise.into(),
    };
    let before = |lead, otherwise| told(&report.before, lead, otherwise);
    let after =
        |lead, otherwise| told(report.inherited.as_ref().unwrap_or(&report.after), lead, otherwise);
    Some(match report.effect {
        Some(Effect::Kept) => {
            format!("{path} {}{}.", after("stays", STAYS), before(" instead of becoming", ""))
        }
        Some(Effect::Recorded) => format!(
            "The update changes nothing but the record of how {path} is configured, so that a later edit is seen."
        ),
        Some(Effect::Clamped) => {
            format!("{path} goes{} to the nearer bound{}.", before(" from", ""), after(",", ""))
        }
        Some(Effect::LetThrough) => format!(
            "{path} changes{}{}, although its module ignores it.",
            before(" from", ""),
            after(" to", "")
        ),
        Some(Effect::Respelled) => format!(
            "{path} {}, which the provider {}.",
            after("is stored as", "keeps its spelling"),
            before("spells", "changed")
        ),
        Some(Effect::Revealed) if matches!(&report.rule.kind, Kind::Reveal(it) if it.always) => {
            format!("{path} changes{}{}.", before(" from", ""), after(" to", ""))
        }
        Some(Effect::Lost) => format!(
            "{path} {} now, and {}.",
            before("is", "has its live value"),
            after("becomes", "loses it")
        ),
        Some(Effect::Concealed) => format!(
            "{path} is not at its configured index, where Terraform would hide its secrets, so its new value is planned \
             as unknown. If it holds none, give the rule show_values = true."
        ),
        Some(Effect::Undecided) => format!(
            "{path} is planned as unknown, because the rule cannot be decided until the apply."
        ),
        Some(Effect::Revealed) => format!(
            "{path} changes{}{}, which the provider did not plan.",
            before(" from", ""),
            after(" to", "")
        ),
        Some(Effect::Filled) => {
            format!("{path} {} instead of being known only after the apply.", after("stays", STAYS))
        }
        Some(Effect::Recomputed) => format!(
            "{path} is known only after the apply, although the provider {}.",
            before("planned", "planned a value")
        ),
        Some(Effect::Broken) => format!(
            "{path} was {}, but {}.",
            before("planned as", "planned with one value"),
            after("is", "has another")
        ),
        _ => format!("At {path}:"),
    })
}
