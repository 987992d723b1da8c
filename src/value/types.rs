//! Terraform's type constraints and their JSON form.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{Text, ValueError, from_deep_json};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Json", into = "Json")]
pub enum Type {
    /// Any type: the value says which.
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<Vec<Type>>),
    Object(Arc<BTreeMap<Text, Type>>),
}

/// A type, apart from what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Dynamic,
    Bool,
    Number,
    String,
    List,
    Set,
    Map,
    Tuple,
    Object,
}

impl Sort {
    /// Its word in a message and in the JSON form. Records hash it, so it must not change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dynamic => "dynamic",
            Self::Bool => "bool",
            Self::Number => "number",
            Self::String => "string",
            Self::List => "list",
            Self::Set => "set",
            Self::Map => "map",
            Self::Tuple => "tuple",
            Self::Object => "object",
        }
    }
}

impl Type {
    /// Reads the form used in schemas and dynamic values.
    pub fn parse(json: &[u8]) -> Result<Self, ValueError> {
        Self::read(&from_deep_json(json)?)
            .ok_or_else(|| ValueError("a type is not well formed".into()))
    }

    pub fn has_dynamic(&self) -> bool {
        match self {
            Self::Dynamic => true,
            Self::Bool | Self::Number | Self::String => false,
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.has_dynamic(),
            Self::Tuple(types) => types.iter().any(Self::has_dynamic),
            Self::Object(types) => types.values().any(Self::has_dynamic),
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    pub fn sort(&self) -> Sort {
        match self {
            Self::Dynamic => Sort::Dynamic,
            Self::Bool => Sort::Bool,
            Self::Number => Sort::Number,
            Self::String => Sort::String,
            Self::List(_) => Sort::List,
            Self::Set(_) => Sort::Set,
            Self::Map(_) => Sort::Map,
            Self::Tuple(_) => Sort::Tuple,
            Self::Object(_) => Sort::Object,
        }
    }

    pub fn name(&self) -> &'static str {
        self.sort().name()
    }

    fn read(json: &Json) -> Option<Self> {
        if let Some(name) = json.as_str() {
            let simple = [Self::Dynamic, Self::Bool, Self::Number, Self::String];
            return simple.into_iter().find(|ty| ty.name() == name);
        }
        // An object type may have a third item, its optional attributes, which values never use.
        let (kind, inner) = (json.get(0)?.as_str()?, json.get(1)?);
        Some(match kind {
            "list" => Self::List(Self::read(inner)?.into()),
            "set" => Self::Set(Self::read(inner)?.into()),
            "map" => Self::Map(Self::read(inner)?.into()),
            "tuple" => Self::Tuple(Arc::new(
                inner.as_array()?.iter().map(Self::read).collect::<Option<_>>()?,
            )),
            "object" => {
                let field =
                    |(name, ty): (&String, _)| Some((name.as_str().into(), Self::read(ty)?));
                Self::Object(Arc::new(inner.as_object()?.iter().map(field).collect::<Option<_>>()?))
            }
            _ => return None,
        })
    }

    pub fn to_json(&self) -> Json {
        let inner = match self {
            Self::Dynamic | Self::Bool | Self::Number | Self::String => return json!(self.name()),
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.to_json(),
            Self::Tuple(types) => types.iter().map(Self::to_json).collect(),
            Self::Object(types) => types.iter().map(|(k, ty)| (&**k, ty.to_json())).collect(),
        };
        Json::Array(vec![self.name().into(), inner])
    }
}

impl TryFrom<Json> for Type {
    type Error = &'static str;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        Self::read(&json).ok_or("not a Terraform type")
    }
}

impl From<Type> for Json {
    fn from(ty: Type) -> Self {
        ty.to_json()
    }
}
