//! Fitting values to types.

use std::sync::Arc;

use super::{Fields, MapKind, NULL, SeqKind, Type, Value, ValueError};

impl Type {
    /// The type of an element of a list, set or tuple.
    pub fn item(&self, index: usize) -> Option<&Type> {
        match self {
            Self::List(element) | Self::Set(element) => Some(element),
            Self::Tuple(types) => types.get(index),
            _ => None,
        }
    }

    /// The type of an entry of a map or object.
    pub fn field(&self, name: &str) -> Option<&Type> {
        match self {
            Self::Map(element) => Some(element),
            Self::Object(types) => types.get(name),
            _ => None,
        }
    }
}

impl SeqKind {
    /// What `length` elements of type `ty` make, if the type allows them.
    pub(super) fn of(ty: &Type, length: usize) -> Option<Self> {
        match ty {
            Type::List(element) => Some(Self::List(Type::clone(element))),
            Type::Set(element) => Some(Self::Set(Type::clone(element))),
            Type::Tuple(types) if types.len() == length => Some(Self::Tuple),
            _ => None,
        }
    }
}

impl MapKind {
    /// What `length` entries of type `ty` make, if the type allows them.
    pub(super) fn of(ty: &Type, length: usize) -> Option<Self> {
        match ty {
            Type::Map(element) => Some(Self::Map(Type::clone(element))),
            Type::Object(types) if types.len() == length => Some(Self::Object),
            _ => None,
        }
    }
}

impl Value {
    /// Converts to `ty` by Terraform's rules, except that a missing attribute becomes null.
    pub fn convert(&self, ty: &Type) -> Result<Value, ValueError> {
        let wrong =
            || ValueError(format!("a {} is required, not a {}", ty.name(), self.ty().name()));
        Ok(match (self, ty) {
            (_, Type::Dynamic) | (Self::Bool(_), Type::Bool) | (Self::Number(_), Type::Number) => {
                self.clone()
            }
            (Self::Null(_), _) => Self::Null(ty.clone()),
            (Self::Unknown(..), _) => Self::unknown(ty.clone()),
            (_, Type::String) => Self::String(self.to_text().ok_or_else(wrong)?),
            (Self::String(text), Type::Number) => Self::Number(text.parse()?),
            (Self::String(text), Type::Bool) => match &**text {
                "true" | "1" => true.into(),
                "false" | "0" => false.into(),
                _ => return Err(wrong()),
            },
            (Self::Seq(_, items), _) => {
                let kind = SeqKind::of(ty, items.len()).ok_or_else(wrong)?;
                let items: Result<_, _> = (items.iter().enumerate())
                    .map(|(index, item)| item.convert(ty.item(index).ok_or_else(wrong)?))
                    .collect();
                Self::Seq(kind, Arc::new(items?))
            }
            (Self::Map(_, given), Type::Map(_) | Type::Object(_)) => {
                let mut fields = Fields::new();
                for (name, field) in given.iter() {
                    let unexpected = || ValueError(format!("there is no attribute `{name}`"));
                    let converted = field.convert(ty.field(name).ok_or_else(unexpected)?);
                    fields.insert(name.clone(), converted?);
                }
                if let Type::Object(types) = ty {
                    for (name, ty) in types.iter().filter(|(name, _)| !given.contains_key(name)) {
                        fields.insert(name.clone(), NULL.convert(ty)?);
                    }
                }
                Self::Map(MapKind::of(ty, fields.len()).ok_or_else(wrong)?, Arc::new(fields))
            }
            _ => return Err(wrong()),
        })
    }
}
