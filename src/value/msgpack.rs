//! The msgpack form in which Terraform and providers exchange values.

use std::sync::Arc;

use rmp::Marker;
use rmp::decode as read;
use rmp::encode::{self as write, ByteBuf};

use super::{Fields, MAX_DEPTH, MapKind, Number, SeqKind, Type, Value, ValueError};

/// An unknown with no refinements: extension 0 with one zero byte.
const PLAIN_UNKNOWN: [u8; 3] = [0xd4, 0, 0];

pub fn decode(mut bytes: &[u8], ty: &Type) -> Result<Value, ValueError> {
    let value = decode_value(&mut bytes, ty, 0)?;
    if bytes.is_empty() {
        Ok(value)
    } else {
        Err(ValueError("bytes follow the end of a value".into()))
    }
}

/// Whether `bytes` encode null, which needs no type to tell.
pub fn is_null(bytes: &[u8]) -> bool {
    bytes == [Marker::Null.to_u8()]
}

fn mismatch(ty: &Type) -> ValueError {
    ValueError(format!("a value is not a well-formed {}", ty.name()))
}

fn take<'a>(input: &mut &'a [u8], count: u32, ty: &Type) -> Result<&'a [u8], ValueError> {
    let (taken, rest) = input.split_at_checked(count as usize).ok_or_else(|| mismatch(ty))?;
    *input = rest;
    Ok(taken)
}

/// What was read from `start` to reach `rest`.
fn consumed<'a>(start: &'a [u8], rest: &[u8]) -> &'a [u8] {
    start.get(..start.len() - rest.len()).unwrap_or_default()
}

fn decode_str<'a>(input: &mut &'a [u8], ty: &Type) -> Result<&'a str, ValueError> {
    let length = read::read_str_len(input).map_err(|_| mismatch(ty))?;
    std::str::from_utf8(take(input, length, ty)?).map_err(|_| mismatch(ty))
}

fn decode_value(input: &mut &[u8], ty: &Type, depth: usize) -> Result<Value, ValueError> {
    use Marker::{Ext8, Ext16, Ext32, FixExt1, FixExt2, FixExt4, FixExt8, FixExt16};
    if depth > MAX_DEPTH {
        return Err(ValueError::too_deep());
    }
    let start = *input;
    let marker = Marker::from_u8(*start.first().ok_or_else(|| mismatch(ty))?);
    match (marker, ty) {
        (Marker::Null, _) => take(input, 1, ty).map(|_| Value::Null(ty.clone())),
        (FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32, _) => {
            let size = read::read_ext_meta(input).map_err(|_| mismatch(ty))?.size;
            take(input, size, ty)?;
            Ok(Value::Unknown(ty.clone(), consumed(start, input).to_vec().into()))
        }
        (_, Type::Bool) => read::read_bool(input).map(Value::Bool).map_err(|_| mismatch(ty)),
        (_, Type::String) => decode_str(input, ty).map(Value::from),
        (_, Type::Number) => {
            let (number, mut usual) = (decode_number(input, marker)?, ByteBuf::new());
            encode_number(&mut usual, &number);
            let wire = consumed(start, input);
            Ok(if usual.as_slice() == wire { number } else { number.with_wire(wire) }.into())
        }
        (_, Type::Dynamic) => {
            if read::read_array_len(input).ok() != Some(2) {
                return Err(mismatch(ty));
            }
            let length = read::read_bin_len(input).map_err(|_| mismatch(ty))?;
            let actual = Type::parse(take(input, length, ty)?)?;
            decode_value(input, &actual, depth + 1)
        }
        (_, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => decode_seq(input, ty, depth + 1),
        (_, Type::Map(_) | Type::Object(_)) => decode_map(input, ty, depth + 1),
    }
}

fn decode_number(input: &mut &[u8], marker: Marker) -> Result<Number, ValueError> {
    let ty = &Type::Number;
    match marker {
        Marker::F32 => Number::from_float(read::read_f32(input).map_err(|_| mismatch(ty))?.into()),
        Marker::F64 => Number::from_float(read::read_f64(input).map_err(|_| mismatch(ty))?),
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
            decode_str(input, ty)?.parse()
        }
        _ => read::read_int::<i128, _>(input).map(Number::from).map_err(|_| mismatch(ty)),
    }
}

fn decode_seq(input: &mut &[u8], ty: &Type, depth: usize) -> Result<Value, ValueError> {
    let length = read::read_array_len(input).map_err(|_| mismatch(ty))? as usize;
    let kind = SeqKind::of(ty, length).ok_or_else(|| mismatch(ty))?;
    // The length is untrusted, so nothing is reserved for it.
    let items: Result<_, _> = (0..length)
        .map(|index| decode_value(input, ty.item(index).ok_or_else(|| mismatch(ty))?, depth))
        .collect();
    Ok(Value::Seq(kind, Arc::new(items?)))
}

fn decode_map(input: &mut &[u8], ty: &Type, depth: usize) -> Result<Value, ValueError> {
    let length = read::read_map_len(input).map_err(|_| mismatch(ty))? as usize;
    let entry = |_| {
        let name = decode_str(input, ty)?;
        let (name, field) = match ty {
            Type::Object(types) => types.get_key_value(name).map(|(name, ty)| (name.clone(), ty)),
            _ => ty.field(name).map(|element| (name.into(), element)),
        }
        .ok_or_else(|| mismatch(ty))?;
        Ok((name, decode_value(input, field, depth)?))
    };
    let fields: Fields = (0..length).map(entry).collect::<Result<_, _>>()?;
    let kind = MapKind::of(ty, length).filter(|_| fields.len() == length);
    Ok(Value::Map(kind.ok_or_else(|| mismatch(ty))?, Arc::new(fields)))
}

pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, ValueError> {
    let mut out = ByteBuf::new();
    encode_value(&mut out, value, ty)?;
    Ok(out.into_vec())
}

fn encode_value(out: &mut ByteBuf, value: &Value, ty: &Type) -> Result<(), ValueError> {
    let count = |length: usize| u32::try_from(length).map_err(|_| mismatch(ty));
    if *ty == Type::Dynamic {
        let actual = value.ty();
        if actual != Type::Dynamic {
            let Ok(_) = write::write_array_len(out, 2);
            let Ok(()) = write::write_bin(out, actual.to_json().to_string().as_bytes());
            return encode_value(out, value, &actual);
        }
    }
    match (value, ty) {
        (Value::Null(_), _) => out.as_mut_vec().push(Marker::Null.to_u8()),
        (Value::Unknown(_, raw), _) if raw.is_empty() => out.as_mut_vec().extend(PLAIN_UNKNOWN),
        (Value::Unknown(_, raw), _) => out.as_mut_vec().extend_from_slice(raw),
        (Value::Bool(flag), Type::Bool) => {
            let Ok(()) = write::write_bool(out, *flag);
        }
        (Value::String(text), Type::String) => {
            let Ok(()) = write::write_str(out, text);
        }
        (Value::Number(number), Type::Number) => encode_number(out, number),
        (Value::Seq(_, items), _) if SeqKind::of(ty, items.len()).is_some() => {
            let Ok(_) = write::write_array_len(out, count(items.len())?);
            for (index, item) in items.iter().enumerate() {
                encode_value(out, item, ty.item(index).ok_or_else(|| mismatch(ty))?)?;
            }
        }
        (Value::Map(_, fields), _) if MapKind::of(ty, fields.len()).is_some() => {
            let Ok(_) = write::write_map_len(out, count(fields.len())?);
            for (name, field) in fields.iter() {
                let Ok(()) = write::write_str(out, name);
                encode_value(out, field, ty.field(name).ok_or_else(|| mismatch(ty))?)?;
            }
        }
        _ => return Err(mismatch(ty)),
    }
    Ok(())
}

fn encode_number(out: &mut ByteBuf, number: &Number) {
    if let Some(wire) = number.wire() {
        out.as_mut_vec().extend_from_slice(wire);
    } else if let Some(whole) = number.to_i64() {
        let Ok(_) = write::write_sint(out, whole);
    } else {
        let Ok(()) = write::write_str(out, &number.to_string());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_unknowns_keep_their_bytes() {
        let ty = Type::List(Type::Number.into());
        let mut bytes = vec![0x95, 0xd1, 0, 7, 0xa4, b'0', b'.', b'1', b'0', 0xcb];
        bytes.extend(f64::INFINITY.to_be_bytes());
        bytes.extend([0xc7, 3, 12, 0x81, 1, 0xc2, 0xc0]);
        let value = decode(&bytes, &ty).unwrap();
        assert_eq!(*value.item(0), Number::from(7).into());
        assert!(value.item(3).is_unknown());
        assert_eq!(encode(&value, &ty).unwrap(), bytes);
    }

    #[test]
    fn a_dynamic_value_takes_the_type_of_its_content() {
        let value = Value::object([("a", Value::Null(Type::String)), ("b", true.into())]);
        let back = decode(&encode(&value, &Type::Dynamic).unwrap(), &Type::Dynamic).unwrap();
        assert_eq!(back.ty().to_json().to_string(), r#"["object",{"a":"string","b":"bool"}]"#);
    }

    #[test]
    fn refuses_lying_lengths_and_endless_nesting() {
        assert!(decode(&[0xdd, 0xff, 0xff, 0xff, 0xff], &Type::List(Type::Bool.into())).is_err());
        let wrapper = [&[0x92, 0xc4, 9][..], br#""dynamic""#].concat();
        let error = decode(&wrapper.repeat(100_000), &Type::Dynamic).unwrap_err();
        assert_eq!(error, ValueError::too_deep());
    }
}
