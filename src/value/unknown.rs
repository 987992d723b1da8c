//! What an unknown may still turn out to be.

use rmp::decode as read;

use super::Value;

/// The msgpack extension of an unknown with refinements. It holds a map, in the order of these keys.
const REFINED: i8 = 12;
const NULLNESS: u8 = 1;
const PREFIX: u8 = 2;

impl Value {
    /// Whether the two may be equal once their unknowns are known.
    pub fn may_become(&self, other: &Self) -> bool {
        let is_open = |value: &Self| value.is_unknown() || (value.is_set() && value.has_unknown());
        let starts_with =
            |value: &Self, start: &str| value.as_str().is_none_or(|it| it.starts_with(start));
        match (self.known_start(), other.known_start()) {
            (Some(a), Some(b)) => a.starts_with(b) || b.starts_with(a),
            (Some(start), None) => starts_with(other, start),
            (None, Some(start)) => starts_with(self, start),
            (None, None) => {
                (self == other && !self.has_unknown())
                    || is_open(self)
                    || is_open(other)
                    || (self.is_container()
                        && self
                            .slots()
                            .map(|(slot, _)| slot)
                            .eq(other.slots().map(|(slot, _)| slot))
                        && self.children().zip(other.children()).all(|(a, b)| a.may_become(b)))
            }
        }
    }

    /// The text that an unknown string starts with, as in `"web-${…}"`.
    fn known_start(&self) -> Option<&str> {
        let Self::Unknown(_, extension) = self else { return None };
        let mut input = extension.as_slice();
        read::read_ext_meta(&mut input).ok().filter(|meta| meta.typeid == REFINED)?;
        for _ in 0..read::read_map_len(&mut input).ok()? {
            match read::read_int(&mut input).ok()? {
                NULLNESS => _ = read::read_bool(&mut input).ok()?,
                PREFIX => return Some(read::read_str_from_slice(input).ok()?.0),
                _ => break,
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Type, msgpack};

    #[test]
    fn strings_that_start_differently_never_become_equal() {
        let starting = |start: &[u8; 3]| {
            let bytes = [&[0xd7, 12, 0x82, 1, 0xc2, 2, 0xa3][..], start].concat();
            Value::object([("name", msgpack::decode(&bytes, &Type::String).unwrap())])
        };
        let [web, api] = [b"web", b"api"].map(starting);
        let named = |name: Value| Value::object([("name", name)]);
        assert!(web.may_become(&web) && !web.may_become(&api));
        assert!(web.may_become(&named("web-1".into())) && !named("api-1".into()).may_become(&web));
        assert!(web.may_become(&named(Value::unknown(Type::String))));
    }
}
