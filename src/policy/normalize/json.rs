//! JSON with exact numbers, and nothing after the value.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{
    MARK, MAX_DOCUMENT_BYTES, MAX_DOCUMENT_DEPTH, MAX_DOCUMENT_VALUES, Names, Normal, Reading,
    Unreadable,
};
use crate::value::{Fields, NULL, Number, Value};

pub fn decode(text: &str, reading: Reading) -> Normal {
    decode_like(text, reading, &NULL)
}

/// What equals the same part of `like` shares its memory.
pub fn decode_like(text: &str, reading: Reading, like: &Value) -> Normal {
    if text.len() > MAX_DOCUMENT_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let text = match reading {
        Reading::Cautious => text.into(),
        Reading::Terraform => without_lone_surrogates(text),
    };
    let state = State::default();
    let mut json = serde_json::Deserializer::from_str(&text);
    let value = Decoder { depth: 0, reading, like, state: &state }.deserialize(&mut json);
    let whole = value.and_then(|value| json.end().map(|()| value));
    whole.map_err(|_| state.limit.get().unwrap_or(Unreadable::Malformed))
}

/// Go reads half a surrogate pair as U+FFFD, where serde_json would refuse the whole document.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let pair = r"u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"\\(?:\\|{pair}|(u[dD][89a-fA-F][[:xdigit:]]{{2}}))")).ok()
    });
    if !text.contains(r"\ud") && !text.contains(r"\uD") {
        return text.into();
    }
    let mend = |found: &Captures<'_>| {
        found.get(1).map_or(found.get_match().as_str(), |_| r"\ufffd").to_owned()
    };
    ESCAPE.as_ref().map_or(text.into(), |escape| escape.replace_all(text, mend))
}

#[derive(Default)]
struct State {
    names: RefCell<Names>,
    values: Cell<usize>,
    limit: Cell<Option<Unreadable>>,
    /// The value just read was the digits of a number. serde_json hands an exact number over as
    /// a map of one entry, and that entry is the only owned string that it ever yields.
    was_digits: Cell<bool>,
}

#[derive(Clone, Copy)]
struct Decoder<'a> {
    depth: usize,
    reading: Reading,
    like: &'a Value,
    state: &'a State,
}

impl<'a> Decoder<'a> {
    fn inner(self, like: &'a Value) -> Self {
        Self { depth: self.depth + 1, like, ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Decoder<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        let State { values, limit, .. } = self.state;
        values.set(values.get() + 1);
        if self.depth > MAX_DOCUMENT_DEPTH {
            limit.set(Some(Unreadable::TooDeep));
        } else if values.get() > MAX_DOCUMENT_VALUES {
            limit.set(Some(Unreadable::TooMany));
        }
        if let Some(limit) = limit.get() {
            return Err(de::Error::custom(limit));
        }
        let value = json.deserialize_any(self)?;
        Ok(if value == *self.like { self.like.clone() } else { value })
    }
}

impl<'de> Visitor<'de> for Decoder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::null())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Value, E> {
        Ok(Number::from(i128::from(whole)).into())
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Value, E> {
        Ok(Number::from(i128::from(whole)).into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_string<E: de::Error>(self, digits: String) -> Result<Value, E> {
        self.state.was_digits.set(true);
        digits.parse().map(|number: Number| number.spelled(&digits).into()).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(self.inner(self.like.item(items.len())))? {
            items.push(item);
        }
        Ok(Value::tuple(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Fields::new();
        while let Some(key) = map.next_key::<String>()? {
            let value = map.next_value_seed(self.inner(self.like.field(&key)))?;
            if self.state.was_digits.take() {
                return Ok(value);
            }
            let is_reserved = key.starts_with(MARK);
            let is_repeated =
                fields.insert(self.state.names.borrow_mut().of(&key, self.like), value).is_some();
            if (is_reserved || is_repeated) && self.reading == Reading::Cautious {
                return Err(de::Error::custom("a key is repeated or reserved"));
            }
        }
        Ok(fields.into())
    }
}
