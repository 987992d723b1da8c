//! Protobuf's wire format, as far as it takes to change some fields of a message and keep every other byte.

use std::io::Read;

use bytes::Bytes;
use prost::encoding::{
    DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, skip_field,
};

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("a message is not well-formed protobuf")]
pub struct Malformed;

pub struct Field<'a> {
    pub number: u32,
    /// The whole field, key included.
    pub encoded: &'a [u8],
    /// The content of a string, bytes or message field.
    pub content: Option<&'a [u8]>,
}

/// The top-level fields of `message`. Nothing follows an error.
pub fn fields(mut message: &[u8]) -> impl Iterator<Item = Result<Field<'_>, Malformed>> {
    std::iter::from_fn(move || {
        let field = (!message.is_empty()).then(|| next_field(&mut message))?;
        if field.is_none() {
            message = &[];
        }
        Some(field.ok_or(Malformed))
    })
}

fn next_field<'a>(input: &mut &'a [u8]) -> Option<Field<'a>> {
    let start = *input;
    let (number, wire_type) = decode_key(input).ok()?;
    let mut content = None;
    if wire_type == WireType::LengthDelimited {
        let length = usize::try_from(decode_varint(input).ok()?).ok()?;
        let (taken, rest) = input.split_at_checked(length)?;
        (content, *input) = (Some(taken), rest);
    } else {
        skip_field(wire_type, number, input, DecodeContext::default()).ok()?;
    }
    Some(Field { number, encoded: start.get(..start.len() - input.len())?, content })
}

/// The content of field `number`. As in protobuf, the last one counts.
pub fn content(message: &[u8], number: u32) -> Option<&[u8]> {
    fields(message).map_while(Result::ok).filter(|field| field.number == number).last()?.content
}

/// Visits the content of each field `number` of a message that is too large to hold.
pub fn stream(
    mut message: impl Read,
    number: u32,
    mut visit: impl FnMut(&[u8]),
) -> anyhow::Result<()> {
    let mut held = Vec::new();
    loop {
        // Doubling keeps the work on one long field linear.
        let room = held.len().max(1 << 16) as u64;
        let has_ended = message.by_ref().take(room).read_to_end(&mut held)? == 0;
        let mut done = 0;
        for field in fields(&held).map_while(Result::ok) {
            if let Some(content) = field.content.filter(|_| field.number == number) {
                visit(content);
            }
            done += field.encoded.len();
        }
        held.drain(..done);
        if has_ended {
            return if held.is_empty() { Ok(()) } else { Err(Malformed.into()) };
        }
    }
}

/// Changes to the top-level fields of a message.
#[derive(Default)]
pub struct Splice {
    removed: Vec<u32>,
    added: Vec<u8>,
}

impl Splice {
    /// Replaces a string, bytes or message field. Empty content removes it.
    pub fn set(&mut self, number: u32, content: &[u8]) -> &mut Self {
        self.removed.push(number);
        if content.is_empty() { self } else { self.add(number, content) }
    }

    /// Adds one more of a repeated field, or merges into a message field.
    pub fn add(&mut self, number: u32, content: &[u8]) -> &mut Self {
        encode_key(number, WireType::LengthDelimited, &mut self.added);
        encode_varint(content.len() as u64, &mut self.added);
        self.added.extend_from_slice(content);
        self
    }

    /// Sets a bool field to true.
    pub fn raise(&mut self, number: u32) -> &mut Self {
        self.removed.push(number);
        encode_key(number, WireType::Varint, &mut self.added);
        encode_varint(1, &mut self.added);
        self
    }

    pub fn apply(&self, message: &Bytes) -> Result<Bytes, Malformed> {
        if self.removed.is_empty() && self.added.is_empty() {
            return Ok(message.clone());
        }
        let mut parts = Vec::new();
        for field in fields(message) {
            let field = field?;
            if !self.removed.contains(&field.number) {
                parts.push(field.encoded);
            }
        }
        parts.push(&self.added);
        Ok(parts.concat().into())
    }

    /// The added fields, which make a message of their own or may be sent after another.
    pub fn added(&self) -> Bytes {
        Bytes::copy_from_slice(&self.added)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_fields_keep_their_bytes_however_they_are_encoded() {
        let padded_varint = [0x08, 0x81, 0x00];
        let group = [0x1b, 0x08, 0x01, 0x1c];
        let fixed = [0x25, 1, 2, 3, 4];
        let message =
            [&padded_varint[..], &[0x12, 1, b'a'], &group, &[0x12, 1, b'b'], &fixed].concat();
        assert_eq!(content(&message, 2), Some(&b"b"[..]));
        let spliced = Splice::default().set(2, b"new").apply(&message.into()).unwrap();
        assert_eq!(spliced, [&padded_varint[..], &group, &fixed, &[0x12, 3], b"new"].concat());
    }

    #[test]
    fn a_stream_gives_whole_fields_of_any_length() {
        let (mut splice, lengths) = (Splice::default(), [0, 65_530, 9, 300_000, 1]);
        for length in lengths {
            splice.add(2, &vec![7; length]).raise(1).add(3, b"other");
        }
        let (message, mut seen) = (splice.added(), Vec::new());
        stream(&message[..], 2, |content| seen.push(content.len())).unwrap();
        assert_eq!(seen, lengths);
        assert!(stream(&message[..message.len() - 1], 2, |_| {}).is_err());
    }

    #[test]
    fn a_cut_message_is_refused() {
        for message in [&[0x12, 5, b'a'][..], &[0x08], &[0x1b], &[0x00]] {
            assert_eq!(Splice::default().raise(9).apply(&message.to_vec().into()), Err(Malformed));
        }
    }
}
