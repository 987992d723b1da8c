//! The parts of a log entry that both reports show.

use serde::Serialize;

use super::page::Page;
use crate::policy::{Layer, Mode};
use crate::report::log::{Effect, Entry};
use crate::value::Redacted;

/// Where a CLI ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
}

impl Place {
    /// What follows a name. It leaves out the root folder and the workspace `default`.
    pub fn show(&self, page: &Page) -> String {
        let folder =
            self.folder.iter().filter(|it| *it != ".").map(|it| format!(" in {}", page.quote(it)));
        let workspace = self.workspace.iter().filter(|it| *it != "default");
        folder.chain(workspace.map(|it| format!(" in the workspace {}", page.quote(it)))).collect()
    }
}

/// It has only a place for a line about the whole run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Resource {
    #[serde(flatten)]
    pub place: Place,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    twins: Vec<String>,
    resource_type: Option<String>,
    resource_id: Option<String>,
    provider: Option<String>,
}

impl Resource {
    pub fn of(entry: &Entry) -> Self {
        Self {
            place: Place { folder: entry.folder.clone(), workspace: entry.workspace.clone() },
            address: entry.address.clone(),
            twins: entry.twins.clone(),
            resource_type: entry.resource_type.clone(),
            resource_id: entry.resource_id.clone(),
            provider: entry.provider.clone(),
        }
    }

    /// Without the id, if there is an address. A replacement's second call has only that.
    pub fn unique(&self) -> Self {
        let has_address = self.address.is_some() || self.has_twins();
        Self { resource_id: self.resource_id.clone().filter(|_| !has_address), ..self.clone() }
    }

    /// The most objects that this stands for.
    pub fn count(&self) -> usize {
        self.twins.len().max(self.resource_type.is_some().into())
    }

    pub fn has_twins(&self) -> bool {
        !self.twins.is_empty()
    }

    pub fn show(&self, page: &Page) -> String {
        match (&self.address, &self.resource_type, &self.resource_id) {
            (Some(address), ..) => page.quote(address),
            _ if self.has_twins() => {
                let twins = Vec::from_iter(self.twins.iter().map(|twin| page.quote(twin)));
                format!("one or more of the identical objects {}", twins.join(", "))
            }
            (_, Some(ty), Some(id)) => format!("{} {}", page.quote(ty), page.quote(id)),
            (_, Some(ty), None) => format!("{} (no id)", page.quote(ty)),
            (_, None, _) => "The whole run".into(),
        }
    }
}

/// Labels are unique only within a layer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RuleName {
    pub rule: String,
    pub kind: String,
    pub layer: Layer,
}

impl RuleName {
    pub fn of(entry: &Entry) -> Self {
        Self { rule: entry.rule.clone(), kind: entry.kind.clone(), layer: entry.layer }
    }

    pub fn show(&self, page: &Page) -> String {
        let name = page.quote(&format!("{} \"{}\"", self.kind, self.rule));
        match self.layer {
            Layer::Project => name,
            Layer::Organisation => format!("{name} of the organisation"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rewrite {
    effect: Effect,
    mode: Mode,
    path: Option<String>,
    before: Redacted,
    after: Redacted,
    #[serde(skip_serializing_if = "Option::is_none")]
    adopted_by: Option<String>,
}

impl Rewrite {
    pub fn of(entry: &Entry) -> Self {
        Self {
            effect: entry.effect,
            mode: entry.mode,
            path: entry.path.clone(),
            before: entry.before.clone(),
            after: entry.after.clone(),
            adopted_by: entry.adopted_by.clone(),
        }
    }

    pub fn show(&self, page: &Page) -> String {
        self.with_values(page) + self.audit_note()
    }

    /// [`Self::brief`] and those of the values that tell anything.
    pub fn with_values(&self, page: &Page) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|value| page.quote(&value.to_string()));
        let tells = |value: &Redacted| value.is_telling() && !value.json().is_null();
        let values = match (self.before.is_hidden(), self.after.is_hidden()) {
            (false, false) if tells(&self.before) || tells(&self.after) => {
                format!(": {after} instead of {before}")
            }
            (true, false) if tells(&self.after) => format!(": {after}"),
            _ => String::new(),
        };
        self.brief(page) + &values
    }

    pub fn audit_note(&self) -> &'static str {
        if self.mode == Mode::Audit { " (audit mode: nothing was changed)" } else { "" }
    }

    /// The path, and what was done there.
    pub fn brief(&self, page: &Page) -> String {
        let verb = match self.effect {
            Effect::Kept | Effect::Clamped if let Some(label) = &self.adopted_by => {
                &format!("handed to its owner by {}", page.quote(&format!("adopt \"{label}\"")))
            }
            Effect::Kept => "kept",
            Effect::Clamped => "clamped",
            Effect::LetThrough => "let through ignore_changes",
            Effect::Respelled => "respelled",
            Effect::Undecided => "left to the apply",
            Effect::Recorded => "recorded by an update that changes nothing",
            Effect::Revealed => "revealed",
            Effect::Filled => "filled",
            Effect::Recomputed => "made unknown",
            Effect::Denied => "denied",
            Effect::Warned => "warned",
            Effect::Waived => "waived",
            Effect::Lost => "lost with the object",
            Effect::Concealed => "made unknown in case of a secret",
            Effect::Dropped => "stopped by the check",
            Effect::Protected => "stopped by a protect",
            Effect::Skipped => "skipped",
            Effect::Broken => "contradicted by the apply",
            Effect::Flagged => "flagged",
        };
        match &self.path {
            Some(path) => format!("{} {verb}", page.quote(path)),
            None => verb.into(),
        }
    }
}
