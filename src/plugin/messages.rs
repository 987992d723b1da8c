//! The messages of `proto/`, their conversions, and the numbers of the fields that get spliced.

use anyhow::{Context, Result};
use bytes::Bytes;
use prost::Message;

use super::{Method, wire};
use crate::value::{Node, Position, Slot, Type, Value, ValueError, from_deep_json, msgpack};

include!(concat!(env!("OUT_DIR"), "/provider.rs"));

impl SchemaReply {
    pub const CAPABILITIES: u32 = 6;
}

impl PlanRequest {
    pub const PRIOR: u32 = 2;
    pub const PROPOSED: u32 = 3;
    pub const CONFIG: u32 = 4;
    pub const PRIVATE: u32 = 5;
}

impl PlanReply {
    pub const PLANNED: u32 = 1;
    pub const REQUIRES_REPLACE: u32 = 2;
    pub const PRIVATE: u32 = 3;
    pub const LEGACY: u32 = 5;
    pub const IDENTITY: u32 = 7;
}

impl ApplyRequest {
    pub const PRIOR: u32 = 2;
    pub const PLANNED: u32 = 3;
    pub const CONFIG: u32 = 4;
    pub const PRIVATE: u32 = 5;
}

impl ReadReply {
    pub const PRIOR: u32 = 1;

    /// Whether the CLI will take its state for the object's.
    pub fn is_sound(&self) -> bool {
        self.deferred.is_none() && !Diagnostic::any_error(&self.diagnostics)
    }
}

impl ApplyReply {
    pub const ACTUAL: u32 = 1;

    pub const LEGACY: u32 = 4;
}

pub fn decode<M: Message + Default>(message: &Bytes) -> Result<M> {
    M::decode(message.clone()).context("cannot read a message of the provider protocol")
}

impl Encoded {
    pub fn of(value: &Value, ty: &Type) -> Result<Self> {
        let msgpack = msgpack::encode(value, ty).context("cannot encode a rewritten value")?;
        Ok(Self { msgpack: msgpack.into(), json: Bytes::new() })
    }

    /// The value in a field. One that is missing is null.
    pub fn value(field: &Option<Self>, ty: &Type) -> Result<Value> {
        let value = match field {
            Some(Self { msgpack, .. }) if !msgpack.is_empty() => msgpack::decode(msgpack, ty),
            Some(Self { json, .. }) if !json.is_empty() => {
                from_deep_json(json).and_then(|json| Value::from_typed_json(&json, ty))
            }
            _ => Ok(Value::Null(ty.clone())),
        };
        value.context("cannot read a value of this resource, so no rule can be applied to it")
    }

    pub fn is_null(field: &Option<Self>) -> bool {
        field.as_ref().is_none_or(|Self { msgpack, json }| {
            msgpack::is_null(msgpack) || (msgpack.is_empty() && matches!(&**json, b"" | b"null"))
        })
    }
}

/// Whether [`Encoded::value`] has failed for the depth of the value.
pub fn is_too_deep(error: &anyhow::Error) -> bool {
    error.downcast_ref() == Some(&ValueError::too_deep())
}

impl Diagnostic {
    pub fn new(level: diagnostic::Level, summary: String, detail: String) -> Self {
        Self { level: level.into(), summary, detail }
    }

    /// trueplan's own failure.
    pub fn failure(error: &anyhow::Error) -> Self {
        Self::new(diagnostic::Level::Error, "trueplan cannot go on".into(), format!("{error:#}"))
    }

    /// The diagnostics in any reply.
    pub fn of_reply(method: Method, reply: &[u8]) -> Vec<Self> {
        let fields = wire::fields(reply).map_while(Result::ok);
        let fields = fields.filter(|field| Some(field.number) == method.diagnostics_field());
        fields
            .map(|field| Self::decode(field.content.unwrap_or_default()).unwrap_or_default())
            .collect()
    }

    pub fn any_error(diagnostics: &[Self]) -> bool {
        diagnostics.iter().any(|diagnostic| diagnostic.level() == diagnostic::Level::Error)
    }
}

impl Path {
    /// `root` is the schema's root, and `position` crosses no set.
    pub fn of(position: &[Slot], root: Node<'_>) -> Self {
        let step = |node: &mut Node<'_>, slot: &Slot| {
            let by = match slot {
                Slot::Field(name) if node.has_fixed_names() => {
                    path_step::By::Attribute(name.to_string())
                }
                Slot::Field(name) => path_step::By::Key(name.to_string()),
                Slot::Item(index) => path_step::By::Index(*index as i64),
            };
            *node = node.at(std::slice::from_ref(slot));
            Some(PathStep { by: Some(by) })
        };
        Self { steps: position.iter().scan(root, step).collect() }
    }

    pub fn position(&self) -> Position {
        let slot = |step: &PathStep| match step.by.as_ref()? {
            path_step::By::Attribute(name) | path_step::By::Key(name) => {
                Some(Slot::Field(name.as_str().into()))
            }
            path_step::By::Index(index) => usize::try_from(*index).ok().map(Slot::Item),
        };
        self.steps.iter().map_while(slot).collect()
    }
}
