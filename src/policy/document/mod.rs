//! A JSON or YAML document inside a string: reading it, and writing it with some parts changed.

mod anchors;
mod outline;
mod pairing;
mod parts;
mod scalar;
mod scan;
mod writer;

#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::normalize::{Reading, Unreadable, json, yaml};
use crate::value::{NULL, Value};
use outline::Outline;
use writer::Writer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Json,
    Yaml,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Yaml => "yaml",
        }
    }

    /// Refuses a repeated key, and more than one document. YAML with no document is null. Aliases
    /// are expanded, and `<<` merges: a mapping's own keys win, then the earlier of those merged.
    ///
    /// A YAML scalar whose meaning depends on the reader (`no`, `0123`, `1.0`, a date, one with a
    /// tag) equals only its like: it is an object of one key, which starts with NUL. So does the
    /// name of a key that is no string.
    pub fn read(self, text: &str) -> Result<Value, Unreadable> {
        Ok(self.open(text, &NULL)?.value)
    }

    /// Reads as [`Self::read`] does. What equals the same part of `like` shares its memory.
    pub fn open<'a>(self, text: &'a str, like: &Value) -> Result<Document<'a>, Unreadable> {
        let mut merges = Vec::new();
        let value = match self {
            Self::Json => json::decode_like(text, Reading::Cautious, like)?,
            Self::Yaml => match yaml::decode_merging(text, like, &mut merges)?.as_slice() {
                [] => Value::null(),
                [document] => document.clone(),
                _ => return Err(Unreadable::Malformed),
            },
        };
        Ok(Document { format: self, text, value, merges })
    }

    /// [`Document::rewrite`], for texts that are not read yet.
    pub fn write(self, value: &Value, configured: &str, live: &str) -> Option<String> {
        self.open(configured, value).ok()?.rewrite(value, &self.open(live, value).ok()?).ok()
    }
}

/// A text, and what it reads as.
pub struct Document<'a> {
    format: Format,
    text: &'a str,
    pub value: Value,
    /// The value of each `<<`, in the order of the text.
    merges: Vec<Value>,
}

/// Why a value cannot be written over a document. The text never quotes either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unwritable {
    #[error("a YAML key has an anchor or a `?`, is an alias, or lacks its colon or its braces")]
    Key,
    #[error("a value with a YAML tag, or a block scalar that ends the text, would have to move")]
    Value,
    #[error("the changed text would not read back as the value that is wanted")]
    Layout,
    #[error(transparent)]
    Limit(Unreadable),
}

impl Document<'_> {
    /// A text that reads back as `value`, made by changing as little of this one as will do. What is
    /// new takes its key order and the spelling of its numbers from `live`.
    ///
    /// A YAML alias or `<<` is written out where it would no longer give what is wanted.
    pub fn rewrite(&self, value: &Value, live: &Document<'_>) -> Result<String, Unwritable> {
        if *value == self.value {
            return Ok(self.text.into());
        }
        // A block scalar can swallow a comment after it, or lack its last line break.
        self.attempt(value, live, true).or_else(|why| match why {
            Unwritable::Key | Unwritable::Value => Err(why),
            _ => self.attempt(value, live, false),
        })
    }

    fn attempt(
        &self,
        value: &Value,
        live: &Document<'_>,
        block_scalars: bool,
    ) -> Result<String, Unwritable> {
        // The outlines are freed before the text is read back.
        let text = {
            let configured = Outline::scan(self).ok_or(Unwritable::Key)?;
            let live = Outline::scan(live).ok_or(Unwritable::Key)?;
            Writer::new(self.format, [&configured, &live], block_scalars).document(value)?
        };
        match self.format.open(&text, value).map(|written| written.value == *value) {
            Ok(true) => Ok(text),
            Err(why) if why.is_limit() => Err(Unwritable::Limit(why)),
            _ => Err(Unwritable::Layout),
        }
    }
}
