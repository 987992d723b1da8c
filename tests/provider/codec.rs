//! Terraform's msgpack to JSON and back, led by a type in Terraform's JSON notation.
//!
//! An unknown is the string [`UNKNOWN`]. A dynamically typed value is `{"type": …, "value": …}`, as
//! in a state file. Sets are sorted, so that equal values compare equal.

use rmpv::Value as Packed;
use serde_json::{Value, json};

use crate::messages::Dynamic;

pub const UNKNOWN: &str = "(unknown)";

pub fn decode(cty: &Value, wire: &Option<Dynamic>) -> Value {
    match wire {
        Some(Dynamic { msgpack }) if !msgpack.is_empty() => unpack(
            cty,
            &rmpv::decode::read_value_with_max_depth(&mut msgpack.as_slice(), 4096).unwrap(),
        ),
        _ => Value::Null,
    }
}

pub fn encode(cty: &Value, value: &Value) -> Option<Dynamic> {
    let mut msgpack = Vec::new();
    rmpv::encode::write_value(&mut msgpack, &pack(cty, value)).unwrap();
    Some(Dynamic { msgpack })
}

fn element_type(cty: &Value, key: impl serde_json::value::Index) -> &Value {
    if cty[0] == "object" || cty[0] == "tuple" { &cty[1][key] } else { &cty[1] }
}

fn unpack(cty: &Value, packed: &Packed) -> Value {
    match packed {
        Packed::Nil => Value::Null,
        Packed::Ext(..) => json!(UNKNOWN),
        Packed::Array(pair) if cty == "dynamic" => {
            let cty = parse(pair[0].as_slice().unwrap());
            json!({ "value": unpack(&cty, &pair[1]), "type": cty })
        }
        Packed::Boolean(flag) if cty == "bool" => json!(flag),
        Packed::String(text) if cty == "string" => json!(text.as_str()),
        Packed::String(text) if cty == "number" => text.as_str().unwrap().parse().unwrap(),
        Packed::Integer(_) | Packed::F32(_) | Packed::F64(_) if cty == "number" => {
            packed.to_string().parse().unwrap()
        }
        Packed::Array(items) if cty.is_array() => {
            let unpack = |(at, item)| unpack(element_type(cty, at), item);
            let mut items: Vec<_> = items.iter().enumerate().map(unpack).collect();
            if cty[0] == "set" {
                items.sort_by_cached_key(Value::to_string);
            }
            items.into()
        }
        Packed::Map(entries) if cty.is_array() => {
            if cty[0] == "object" {
                let expected = cty[1].as_object().unwrap().len();
                assert_eq!(entries.len(), expected, "{packed} is not a whole {cty}");
            }
            let entries = entries.iter().map(|(key, item)| (key.as_str().unwrap(), item));
            entries.map(|(key, item)| (key, unpack(element_type(cty, key), item))).collect()
        }
        _ => panic!("{packed} is not a {cty}"),
    }
}

fn pack(cty: &Value, value: &Value) -> Packed {
    match value {
        Value::Null => Packed::Nil,
        _ if value == UNKNOWN => Packed::Ext(0, vec![0]),
        _ if cty == "dynamic" => Packed::Array(vec![
            Packed::Binary(value["type"].to_string().into()),
            pack(&value["type"], &value["value"]),
        ]),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.as_str().into(),
        Value::Number(number) => number.as_i64().map_or(number.to_string().into(), Packed::from),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, item)| pack(element_type(cty, at), item)).collect()
        }
        Value::Object(map) => {
            let keys = if cty[0] == "object" { cty[1].as_object().unwrap() } else { map }.keys();
            let entry =
                |key: &String| (key.as_str().into(), pack(element_type(cty, key), &value[key]));
            Packed::Map(keys.map(entry).collect())
        }
    }
}

/// JSON of any depth.
pub fn parse(json: &[u8]) -> Value {
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.disable_recursion_limit();
    reader.into_iter().next().unwrap().unwrap()
}
