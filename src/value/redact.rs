//! The only way from a value to a log, a span or a message.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Node, Value};

/// How many characters of a value a message shows.
const MESSAGE_WIDTH: usize = 200;

/// Whether strings that the schema does not mark sensitive may be shown.
///
/// Providers are not told which variables are sensitive, so any string may be a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strings {
    Withheld,
    Shown,
}

/// A value as JSON with everything secret taken out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redacted(Json);

impl Redacted {
    /// `node` is the place of `value` in its schema.
    pub fn new(value: &Value, node: Node<'_>, strings: Strings) -> Self {
        Self(redact(value, node, strings))
    }

    pub fn json(&self) -> &Json {
        &self.0
    }
}

const UNKNOWN: &str = "(known after apply)";
const SENSITIVE: &str = "(sensitive)";
pub const WITHHELD: &str = "(withheld)";

fn redact(value: &Value, node: Node<'_>, strings: Strings) -> Json {
    match value {
        Value::Unknown(..) => UNKNOWN.into(),
        _ if node.sensitive || node.write_only => SENSITIVE.into(),
        Value::Null(_) => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.to_string().parse().map_or(Json::Null, Json::Number),
        Value::String(text) if strings == Strings::Shown => (**text).into(),
        Value::String(_) => WITHHELD.into(),
        Value::Seq(_, items) => (items.iter().enumerate())
            .map(|(index, item)| redact(item, node.item(index), strings))
            .collect(),
        // The keys of a map are strings like any other.
        Value::Map(_, fields)
            if strings == Strings::Withheld && !node.has_fixed_names() && !fields.is_empty() =>
        {
            WITHHELD.into()
        }
        Value::Map(_, fields) => (fields.iter())
            .map(|(name, field)| (&**name, redact(field, node.field(name), strings)))
            .collect(),
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(mark @ (UNKNOWN | SENSITIVE | WITHHELD)) = self.0.as_str() {
            return f.write_str(mark);
        }
        let text = self.0.to_string();
        match text.char_indices().nth(MESSAGE_WIDTH) {
            Some((end, _)) => write!(f, "{}…", text.get(..end).unwrap_or_default()),
            None => f.write_str(&text),
        }
    }
}
