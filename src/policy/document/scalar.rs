//! Spelling a scalar so that every reader takes it for the same value.

use saphyr_parser::ScalarStyle;

use super::Format;
use super::outline::Style;
use crate::policy::normalize::yaml::{self, mark};
use crate::value::Value;

/// Anything but a collection with entries, on one line. A YAML string gets `style` if it can.
/// `model` is how a text spells this value.
pub fn spell(
    format: Format,
    value: &Value,
    model: Option<&str>,
    style: Style,
    in_flow: bool,
) -> Option<String> {
    let as_written = model.map(str::to_owned);
    match (value, mark(value)) {
        (Value::String(text), _) if format == Format::Yaml => {
            Some(yaml_string(text, style, in_flow))
        }
        (Value::String(text), _) => as_written.or_else(|| serde_json::to_string(text).ok()),
        (Value::Number(number), _) => as_written.or_else(|| Some(number.to_string())),
        (Value::Bool(flag), _) => Some(flag.to_string()),
        (Value::Null(_), _) => Some("null".into()),
        (Value::Unknown(..), _) => None,
        (_, Some(("plain", text))) => text.as_str().map(Into::into),
        (_, Some(("float", whole))) => {
            as_written.or_else(|| Some(format!("{}.0", whole.to_text()?)))
        }
        (_, Some(_)) => as_written.filter(|text| !text.contains('\n')),
        (Value::Seq(..), None) => Some("[]".into()),
        (Value::Map(..), None) => Some("{}".into()),
    }
}

pub fn yaml_string(text: &str, style: Style, in_flow: bool) -> String {
    match style {
        Style::Plain | Style::BlockScalar if can_be_plain(text, in_flow) => text.into(),
        Style::SingleQuoted if text.chars().all(is_printable) => {
            format!("'{}'", text.replace('\'', "''"))
        }
        _ => {
            let mut quoted = String::from('"');
            for c in text.chars() {
                match c {
                    '"' | '\\' => quoted.extend(['\\', c]),
                    '\n' => quoted.push_str("\\n"),
                    '\t' => quoted.push_str("\\t"),
                    _ if is_printable(c) => quoted.push(c),
                    _ => quoted.push_str(&format!("\\u{:04X}", u32::from(c))),
                }
            }
            quoted + "\""
        }
    }
}

/// A literal block scalar whose lines start with `margin`, for text of several lines that needs no
/// escape and no indicator but `-`.
pub fn yaml_block(text: &str, newline: &str, margin: &str) -> Option<String> {
    let (header, body) = text.strip_suffix('\n').map_or(("|-", text), |body| ("|", body));
    let is_simple = text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !body.ends_with([' ', '\n'])
        && text.chars().all(|c| c == '\n' || is_printable(c));
    let line = |line: &str| [newline, if line.is_empty() { "" } else { margin }, line].concat();
    is_simple.then(|| header.to_owned() + &body.split('\n').map(line).collect::<String>())
}

/// YAML 1.1 breaks lines at U+2028 and U+2029 too.
fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Errs towards quotes: no reader takes what starts with a letter for a number or a date.
fn can_be_plain(text: &str, in_flow: bool) -> bool {
    let is_safe =
        |c: char| c.is_ascii_alphanumeric() || " _./@+=-".contains(c) || (c == ':' && !in_flow);
    let lower = text.to_ascii_lowercase();
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(is_safe)
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && yaml::key_name(&lower, ScalarStyle::Plain, None).is_some_and(|read| *read == lower)
}
