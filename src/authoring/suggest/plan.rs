//! What Terraform knows of a plan and no provider does, from `show -json`. No value is read.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use super::place::{Part, Path};
use crate::policy::AddressPattern;
use crate::value::Text;

pub const UPDATED: &str = "is updated in place";
pub const REPLACED: &str = "is replaced";

/// The reason for a change of which no proxy has anything to say.
pub const UNSEEN: &str = "No provider behind trueplan plans a difference in it. Its provider is built \
                          into Terraform or not proxied, or only what is sensitive changes.";

/// The default stands for a plan that could not be read.
#[derive(Default)]
pub struct Plan {
    /// The managed objects, by the address at which they are stored.
    objects: HashMap<String, Object>,
    reads: Vec<Read>,
    /// The data sources, outputs and actions that the apply deals with, each with its fate.
    others: Vec<(String, &'static str)>,
}

#[derive(Deserialize)]
pub struct Object {
    pub address: String,
    previous_address: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// Set on an object that an earlier replacement left behind.
    deposed: Option<String>,
    action_reason: Option<String>,
    change: Change,
}

#[derive(Deserialize)]
struct Change {
    actions: Vec<String>,
    importing: Option<IgnoredAny>,
    #[serde(default)]
    before_sensitive: Json,
    #[serde(default)]
    after_sensitive: Json,
}

/// A value that something which changes refers to.
#[derive(Deserialize)]
struct Read {
    resource: String,
    #[serde(default)]
    attribute: Option<Vec<Json>>,
}

impl Plan {
    pub fn read(json: impl std::io::Read) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Invoked {
            address: String,
        }
        #[derive(Deserialize)]
        struct Shown {
            #[serde(default)]
            resource_changes: Vec<Object>,
            #[serde(default)]
            relevant_attributes: Vec<Read>,
            #[serde(default)]
            output_changes: HashMap<String, Change>,
            #[serde(default)]
            action_invocations: Vec<Invoked>,
        }
        let mut reader = serde_json::Deserializer::from_reader(json);
        // Go writes no more than 10,000 levels, and only the marks of sensitive values are kept.
        reader.disable_recursion_limit();
        let shown = Shown::deserialize(&mut reader)?;
        let (managed, data): (Vec<_>, Vec<_>) =
            shown.resource_changes.into_iter().partition(|object| object.mode == "managed");
        let data = data.iter().filter(|it| it.changes()).map(|it| (it.address.clone(), it.fate()));
        let outputs = (shown.output_changes.iter())
            .filter(|(_, change)| change.actions != ["no-op"])
            .map(|(name, _)| (format!("output.{name}"), "changes"));
        let actions = shown.action_invocations.into_iter().map(|it| (it.address, "is invoked"));
        let stored = |object: Object| {
            let deposed = object.deposed.as_deref().unwrap_or_default();
            (format!("{}{deposed}", object.stored_at()), object)
        };
        Ok(Self {
            objects: managed.into_iter().map(stored).collect(),
            reads: shown.relevant_attributes,
            others: data.chain(outputs).chain(actions).collect(),
        })
    }

    pub fn objects(&self) -> impl Iterator<Item = (&str, &Object)> {
        self.objects.iter().map(|(stored, object)| (&**stored, object))
    }

    pub fn other_changes(&self) -> impl Iterator<Item = (&str, &'static str)> {
        self.others.iter().map(|(address, fate)| (&**address, *fate))
    }

    /// Where a pending `moved` block takes the object stored at `address`.
    pub(super) fn moves_to(&self, address: &str) -> Option<&str> {
        Some(&*self.objects.get(address)?.address).filter(|new| *new != address)
    }

    /// Whether Terraform shows all of the object stored at `address`, but for the attributes `hidden`.
    pub(super) fn is_public(&self, address: &str, hidden: &[Text]) -> bool {
        fn has_mark(marks: &Json) -> bool {
            match marks {
                Json::Array(items) => items.iter().any(has_mark),
                Json::Object(fields) => fields.values().any(has_mark),
                other => *other == true,
            }
        }
        let is_clear = |marks: &Json| {
            let is_hidden = |name: &str| hidden.iter().any(|it| **it == *name);
            (marks.as_object())
                .is_some_and(|all| all.iter().all(|(name, it)| is_hidden(name) || !has_mark(it)))
        };
        self.objects.get(address).is_some_and(|Object { change, .. }| {
            is_clear(&change.before_sensitive) && is_clear(&change.after_sensitive)
        })
    }

    /// Whether another change refers to `path` of the object stored at `address`.
    pub(super) fn is_read(&self, address: &str, path: &Path) -> bool {
        let Some(object) = self.objects.get(address) else { return false };
        let agree = |(part, step): (&Part, &Json)| match (part, step.as_str()) {
            (Part::Name(name) | Part::Key(name), Some(step)) => **name == *step,
            _ => true,
        };
        self.reads.iter().any(|read| {
            AddressPattern::new(&read.resource).covers(&object.address)
                && path.0.iter().zip(read.attribute.iter().flatten()).all(agree)
        })
    }
}

impl Object {
    pub fn changes(&self) -> bool {
        self.change.actions != ["no-op"]
    }

    /// Its address before any move.
    pub fn stored_at(&self) -> &str {
        self.previous_address.as_ref().unwrap_or(&self.address)
    }

    pub fn is_imported(&self) -> bool {
        self.change.importing.is_some()
    }

    /// What happens to it, if it [changes](Self::changes).
    pub fn fate(&self) -> &'static str {
        match self.actions()[..] {
            ["create"] => "is created",
            ["update"] => UPDATED,
            ["delete"] => "is destroyed",
            ["forget"] => "leaves the state",
            ["read"] => "is read during the apply",
            [_, _] => REPLACED,
            _ => "changes",
        }
    }

    /// Why no rule can touch this change, if its action alone says so.
    pub fn beyond_rules(&self) -> Option<&'static str> {
        match self.actions()[..] {
            ["create"] => Some("It is created, and a new object is built as it is configured."),
            ["delete" | "forget"] => Some("It leaves the state, and no rule hides that."),
            _ => self.forced(),
        }
    }

    /// Why it is replaced, if the provider is not the cause.
    pub fn forced(&self) -> Option<&'static str> {
        match self.action_reason.as_deref().filter(|_| self.change.actions.len() == 2)? {
            "replace_because_cannot_update" => None,
            "replace_because_tainted" => {
                Some("It is tainted, so Terraform replaces it whatever the provider plans.")
            }
            _ => Some(
                "`-replace` or `replace_triggered_by` names it, so Terraform replaces it whatever \
                 the provider plans.",
            ),
        }
    }

    fn actions(&self) -> Vec<&str> {
        self.change.actions.iter().map(String::as_str).collect()
    }
}
