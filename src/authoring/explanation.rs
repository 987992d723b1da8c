//! For `trueplan explain`: what is left of one object's plan, and why.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::authoring::suggest::leaves;
use crate::authoring::suggest::plan::{REPLACED, UPDATED};
use crate::engine::{self, Action, Effect, Explained, Outcome, Report, Request, Rules, Severity};
use crate::policy::{Kind, Rule};
use crate::report::name::Name;

/// The fate of a replacement's second half.
pub const CREATED_ANEW: &str = "is created anew";

const RECORDED: &str = "is updated only to record that an owned value was edited to what is live";

/// Nothing in it is secret.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub object: Name,
    /// Where a pending move takes it.
    pub moves_to: Vec<String>,
    /// What happens to the object, such as `is replaced`. `None` if nothing does, or if only the
    /// whole plan can say to which object.
    pub fate: Option<String>,
    /// What is to be said beside the differences, such as that a rule fails the plan.
    pub remarks: Vec<String>,
    pub differences: Vec<Explained>,
    /// A rule that might have looked at a difference is skipped.
    has_skipped: bool,
}

impl Explanation {
    pub fn new(object: Name, rules: &Rules<'_>, request: &Request, outcome: &Outcome<'_>) -> Self {
        let only_records = outcome.pending.carrier.is_some();
        let differences = match engine::explain(rules, request, outcome).filter(|_| !only_records) {
            Some((all, planned)) => leaves::narrowed(
                all,
                &rules.schema,
                [&request.prior, &request.config, planned],
                request.is_public,
            ),
            None => Vec::new(),
        };
        let is_told = |report: &Report<'_>| {
            let look = report.detail.as_ref().map(|it| format!("{}: {it}", report.rule.cited()));
            look.is_some_and(|look| differences.iter().any(|it| it.looks.contains(&look)))
        };
        let remarks = outcome.reports.iter().filter(|report| match report.severity {
            Severity::Note => false,
            Severity::Warning => !is_told(report),
            Severity::Error => true,
        });
        let mut remarks = Vec::from_iter(remarks.map(remark));
        remarks.dedup();
        let action =
            outcome.answer.as_ref().map(|it| Action::of(&rules.schema, &request.prior, it));
        let fate = match action {
            None => Some("cannot be planned: the provider refuses or defers it"),
            Some(Action::Update | Action::None) if request.is_replaced => {
                Some("is replaced, as -replace asks")
            }
            Some(Action::Update) if only_records => Some(RECORDED),
            Some(Action::Update) => Some(UPDATED),
            Some(Action::Replace) => Some(REPLACED),
            Some(Action::Delete) => Some("is destroyed, which no rule can hide"),
            Some(Action::None) => None,
            // Only a replacement's second half is created at an address that is known.
            Some(Action::Create) if !object.addresses.is_empty() => Some(CREATED_ANEW),
            Some(Action::Create) => (!remarks.is_empty()).then_some("is created"),
        };
        let fate = fate.map(String::from);
        Self { object, moves_to: Vec::new(), fate, remarks, differences, has_skipped: false }
    }

    /// Of something that no proxy has explained.
    pub fn bare(address: &str, resource_type: &str, fate: Option<&str>) -> Self {
        let addresses = vec![address.into()];
        Self {
            object: Name { addresses, resource_type: resource_type.into(), resource_id: None },
            moves_to: Vec::new(),
            fate: fate.map(String::from),
            remarks: Vec::new(),
            differences: Vec::new(),
            has_skipped: false,
        }
    }

    /// Those that it may have now, and after the apply.
    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        let stored = self.object.addresses.iter().map(|address| &**address);
        stored.chain(self.moves_to.iter().map(String::as_str))
    }

    pub fn has_news(&self) -> bool {
        self.fate.is_some() || !self.remarks.is_empty()
    }

    pub fn remark(&mut self, remark: String) {
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    pub fn skip(&mut self, rule: &Rule) {
        self.has_skipped = true;
        self.remark(format!("{} is skipped, as --skip asks.", rule.cited()));
    }
}

fn remark(report: &Report<'_>) -> String {
    let verb = match (report.severity, report.effect, &report.rule.kind) {
        (Severity::Error, ..) => " fails the plan",
        (_, Some(Effect::Denied), _) => " would fail the plan, but it is in audit mode",
        (_, Some(Effect::Waived), _) => " is waived",
        (_, Some(Effect::Lost), _) => " loses the live value",
        (_, _, Kind::Deny(_)) => " warns",
        _ => "",
    };
    let path = report.path.as_ref().map(|path| format!(" at {path}")).unwrap_or_default();
    let detail = report.text().unwrap_or_default().replace("\n\n", " ");
    format!("{}{verb}{path}: {detail}", report.rule.cited())
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}", self.object, self.fate.as_deref().unwrap_or("does not change"))?;
        let no_rule = if self.has_skipped { "No other rule" } else { "No rule" };
        let mut indented = |text: &str| text.lines().try_for_each(|line| writeln!(f, "  {line}"));
        self.remarks.iter().try_for_each(|remark| indented(remark))?;
        let mut unknowns = Vec::new();
        for difference in &self.differences {
            match (difference.looks.is_empty(), &difference.change) {
                (false, _) => indented(&difference.to_string())?,
                (true, Some(_)) => indented(&format!("{difference}\n  {no_rule} looks at it."))?,
                (true, None) => unknowns.push(difference.path.as_str()),
            }
        }
        let them = match unknowns.len() {
            0 => return Ok(()),
            1 => "it",
            _ => "them",
        };
        indented(&format!(
            "{}: (known after apply)\n  {no_rule} looks at {them}.",
            unknowns.join(", ")
        ))
    }
}
