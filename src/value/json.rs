//! The JSON form of values, which a provider may use instead of msgpack.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Fields, MAX_DEPTH, MapKind, SeqKind, Type, Value, ValueError};

/// How many levels a message may have around a value.
const AROUND: usize = 16;

/// Reads JSON that may describe a value of [`MAX_DEPTH`], for which it takes two levels each.
pub fn from_deep_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, ValueError> {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    for &byte in json {
        quoted ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        match byte {
            b'[' | b'{' if !quoted && depth > 2 * MAX_DEPTH + AROUND => {
                return Err(ValueError::too_deep());
            }
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.disable_recursion_limit();
    let read = T::deserialize(&mut reader).and_then(|read| reader.end().map(|()| read));
    read.map_err(|_| ValueError("some JSON is not well formed".into()))
}

impl Value {
    /// Reads JSON that comes without a type, as objects and tuples.
    pub fn from_json(json: &Json) -> Result<Value, ValueError> {
        Ok(match json {
            Json::Null => Self::null(),
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => Self::Number(number.as_str().parse()?),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => {
                Self::tuple(items.iter().map(Self::from_json).collect::<Result<Vec<_>, _>>()?)
            }
            Json::Object(fields) => {
                let fields =
                    fields.iter().map(|(name, it)| Ok((name.as_str(), Self::from_json(it)?)));
                Self::object(fields.collect::<Result<Vec<_>, ValueError>>()?)
            }
        })
    }

    /// Reads Terraform's JSON encoding, in which a dynamic value is `{"type": …, "value": …}`.
    pub fn from_typed_json(json: &Json, ty: &Type) -> Result<Value, ValueError> {
        let wrong = || ValueError(format!("a value is not a well-formed {}", ty.name()));
        match (json, ty) {
            (Json::Null, _) => Ok(Self::Null(ty.clone())),
            (_, Type::Dynamic) => {
                let actual = json.get("type").cloned().ok_or_else(wrong)?;
                let actual = Type::try_from(actual).map_err(|_| wrong())?;
                Self::from_typed_json(json.get("value").ok_or_else(wrong)?, &actual)
            }
            (Json::Bool(flag), _) => Self::Bool(*flag).convert(ty),
            (Json::Number(number), _) => Self::Number(number.as_str().parse()?).convert(ty),
            (Json::String(text), _) => Self::from(text.as_str()).convert(ty),
            (Json::Array(given), _) => {
                let kind = SeqKind::of(ty, given.len()).ok_or_else(wrong)?;
                let items: Result<_, _> = (given.iter().enumerate())
                    .map(|(at, item)| Self::from_typed_json(item, ty.item(at).ok_or_else(wrong)?))
                    .collect();
                Ok(Self::Seq(kind, Arc::new(items?)))
            }
            (Json::Object(given), _) => {
                let mut fields = Fields::new();
                for (name, field) in given {
                    let field = Self::from_typed_json(field, ty.field(name).ok_or_else(wrong)?)?;
                    fields.insert(name.as_str().into(), field);
                }
                Self::Map(MapKind::Object, Arc::new(fields)).convert(ty)
            }
        }
    }
}
