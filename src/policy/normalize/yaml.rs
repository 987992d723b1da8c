//! YAML with its aliases expanded, within a budget.

use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::civil::DateTime;
use regex::Regex;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::{
    MARK, MAX_DOCUMENT_BYTES, MAX_DOCUMENT_DEPTH, MAX_DOCUMENT_VALUES, Names, Reading, Unreadable,
    marked,
};
use crate::value::{Fields, NULL, Number, Text, Value};

/// Each document in `text`.
pub fn decode(text: &str, reading: Reading) -> Result<Vec<Value>, Unreadable> {
    read(text, reading, None, &NULL)
}

/// A cautious reading in which `<<` merges as YAML 1.1 says. Adds the value of each `<<` to `merges`,
/// in the order of the text. What equals the same part of `like` shares its memory.
pub fn decode_merging(
    text: &str,
    like: &Value,
    merges: &mut Vec<Value>,
) -> Result<Vec<Value>, Unreadable> {
    read(text, Reading::Cautious, Some(merges), like)
}

fn read(
    text: &str,
    reading: Reading,
    merges: Option<&mut Vec<Value>>,
    like: &Value,
) -> Result<Vec<Value>, Unreadable> {
    if text.len() > MAX_DOCUMENT_BYTES {
        return Err(Unreadable::TooLarge);
    }
    // The parser takes a NUL for the end, and would hide whatever follows it.
    if text.contains('\0') {
        return Err(Unreadable::Malformed);
    }
    let text = text.trim_start_matches('\u{feff}');
    let is_unended = !text.trim_end_matches(' ').ends_with(['\r', '\n']);
    let mut decoder = Decoder {
        events: Parser::new_from_str(text),
        reading,
        merges,
        anchors: HashMap::new(),
        names: Names::default(),
        values: 0,
        deepest: 0,
        unended_at: is_unended.then(|| text.chars().count()),
        read_to: 0,
    };
    let mut documents = Vec::new();
    loop {
        match decoder.next()? {
            Event::StreamEnd => return Ok(documents),
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
            event => documents.push(decoder.node(event, 0, like)?),
        }
    }
}

struct Anchored {
    value: Value,
    values: usize,
    height: usize,
}

struct Decoder<'a> {
    events: Parser<'a, StrInput<'a>>,
    reading: Reading,
    /// `None` unless `<<` merges as YAML 1.1 says.
    merges: Option<&'a mut Vec<Value>>,
    anchors: HashMap<usize, Anchored>,
    names: Names,
    /// How many values the text has expanded to so far. A long string counts as several.
    values: usize,
    /// The greatest depth reached inside the node being read.
    deepest: usize,
    /// The text's length, if its last line has no line break. Like `read_to`, in characters.
    unended_at: Option<usize>,
    read_to: usize,
}

impl<'a> Decoder<'a> {
    fn next(&mut self) -> Result<Event<'a>, Unreadable> {
        match self.events.next_event() {
            Some(Ok((event, span))) => {
                self.read_to = span.end.index();
                Ok(event)
            }
            Some(Err(error)) if error.info().contains("recursion limit") => {
                Err(Unreadable::TooDeep)
            }
            _ => Err(Unreadable::Malformed),
        }
    }

    fn grow(&mut self, values: usize, depth: usize) -> Result<(), Unreadable> {
        self.values += values;
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DOCUMENT_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        if self.values > MAX_DOCUMENT_VALUES { Err(Unreadable::TooMany) } else { Ok(()) }
    }

    fn node(&mut self, event: Event<'a>, depth: usize, like: &Value) -> Result<Value, Unreadable> {
        let (values_before, deepest_outside) = (self.values, std::mem::take(&mut self.deepest));
        self.grow(1, depth)?;
        let (value, anchor) = match event {
            Event::Alias(id) => {
                let anchored = self.anchors.get(&id).ok_or(Unreadable::Malformed)?;
                let value = anchored.value.clone();
                self.grow(anchored.values, depth + anchored.height)?;
                (value, 0)
            }
            Event::Scalar(text, style, anchor, tag) => {
                self.grow(text.len() / 32, depth)?;
                // YAML 1.2 gives a block scalar the last line break that the text lacks. 1.1 does not.
                let is_unended = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded)
                    && self.unended_at == Some(self.read_to);
                let cut = text.strip_suffix('\n').filter(|_| is_unended);
                let value = self.reading.scalar(cut.unwrap_or(&text), style, tag.as_deref());
                let is_disputed = cut.is_some() && self.reading == Reading::Cautious;
                (if is_disputed { marked("unended", value) } else { value }, anchor)
            }
            Event::SequenceStart(anchor, tag) => {
                let mut items = Vec::new();
                loop {
                    match self.next()? {
                        Event::SequenceEnd => break,
                        event => items.push(self.node(event, depth + 1, like.item(items.len()))?),
                    }
                }
                (self.reading.tagged(tag.as_deref(), Value::tuple(items)), anchor)
            }
            Event::MappingStart(anchor, tag) => {
                let mapping = self.mapping(depth + 1, like)?;
                (self.reading.tagged(tag.as_deref(), mapping), anchor)
            }
            _ => return Err(Unreadable::Malformed),
        };
        let value = if value == *like { like.clone() } else { value };
        if anchor != 0 {
            let (values, height) = (self.values - values_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchored { value: value.clone(), values, height });
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(value)
    }

    fn mapping(&mut self, depth: usize, like: &Value) -> Result<Value, Unreadable> {
        let (mut fields, is_cautious) = (Fields::new(), self.reading == Reading::Cautious);
        let mut merge = None;
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                event if self.merges.is_some() && is_merge(&event) => {
                    self.node(event, depth, &NULL)?;
                    if merge.replace(self.merge(depth)?).is_some() {
                        return Err(Unreadable::Malformed);
                    }
                    continue;
                }
                event => self.node(event, depth, &NULL)?,
            };
            let name = self.names.of(&self.reading.key(&key).ok_or(Unreadable::Malformed)?, like);
            let value = self.next().and_then(|event| self.node(event, depth, like.field(&name)))?;
            if !is_cautious && &*name == "<<" {
                // In Terraform a merged mapping overwrites even the keys written before it.
                for (key, field) in value.fields() {
                    fields.insert(key.clone(), field.clone());
                }
                add_missing(&mut fields, value.items());
                continue;
            }
            if self.merges.is_none() && may_merge(&name) && value.is_container() {
                // Readers differ on whether a merge overwrites these, so its place counts.
                let earlier = Value::tuple(fields.keys().cloned().map(Value::String));
                fields.insert(format!("{MARK}before {name}").into(), earlier);
            }
            if fields.insert(name, value).is_some() && is_cautious {
                return Err(Unreadable::Malformed);
            }
        }
        add_missing(&mut fields, merge.as_ref().map_or(&[], merged));
        Ok(fields.into())
    }

    /// The value of a `<<`, which must be a mapping or a list of them, with no tag.
    fn merge(&mut self, depth: usize) -> Result<Value, Unreadable> {
        // Its place is taken first, because it may hold merges of its own.
        let at = self.merges.as_mut().map_or(0, |merges| {
            merges.push(Value::null());
            merges.len() - 1
        });
        let value = self.next().and_then(|event| self.node(event, depth, &NULL))?;
        if let Some(place) = self.merges.as_mut().and_then(|merges| merges.get_mut(at)) {
            *place = value.clone();
        }
        let is_mapping = |value: &Value| matches!(value, Value::Map(..)) && mark(value).is_none();
        merged(&value).iter().all(is_mapping).then_some(value).ok_or(Unreadable::Malformed)
    }
}

fn add_missing(fields: &mut Fields, mappings: &[Value]) {
    for (key, field) in mappings.iter().flat_map(Value::fields) {
        if !fields.contains_key(key) {
            fields.insert(key.clone(), field.clone());
        }
    }
}

/// Whether a key is YAML 1.1's `<<`. In quotes it is an ordinary key.
pub fn is_merge(key: &Event<'_>) -> bool {
    match key {
        Event::Scalar(_, _, _, Some(tag)) => tag.is_yaml_core_schema() && tag.suffix == "merge",
        Event::Scalar(text, ScalarStyle::Plain, ..) => text == "<<",
        _ => false,
    }
}

/// Whether some reader merges at the key of this name. Terraform does so even at a quoted `<<`.
fn may_merge(name: &str) -> bool {
    name == "<<" || (name.starts_with(MARK) && name.ends_with(" <<"))
}

/// The mappings that the value of a `<<` names. An earlier one wins.
pub fn merged(value: &Value) -> &[Value] {
    match value {
        Value::Seq(_, items) => items,
        _ => std::slice::from_ref(value),
    }
}

/// What a cautious reading made of a value that it could not take at its word: the mark's name,
/// and what it holds.
pub fn mark(value: &Value) -> Option<(&str, &Value)> {
    let (key, inner) = value.fields().only()?;
    key.strip_prefix(MARK).filter(|name| !name.starts_with("key ")).map(|name| (name, inner))
}

/// The name that a cautious reading gives to a scalar as a key.
pub fn key_name(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Option<Text> {
    Reading::Cautious.key(&Reading::Cautious.scalar(text, style, tag))
}

impl Reading {
    /// A key that is no string gets a name that no string has. A collection is not taken as a key.
    fn key(self, key: &Value) -> Option<Text> {
        match (key, self) {
            (_, Reading::Terraform) => key.to_text(),
            (Value::String(text), _) => (!text.starts_with(MARK)).then(|| text.clone()),
            (Value::Null(_), _) => Some(format!("{MARK}key null").into()),
            (Value::Map(_, fields), _) => {
                let (what, inner) = fields.only()?;
                let text = inner.to_text().filter(|_| what.starts_with(MARK))?;
                Some(format!("{MARK}key {what} {text}").into())
            }
            _ => Some(format!("{MARK}key {}", key.to_text()?).into()),
        }
    }

    fn tagged(self, tag: Option<&Tag>, value: Value) -> Value {
        match tag.filter(|_| self == Reading::Cautious) {
            Some(tag) => marked(&format!("tag {}{}", tag.handle, tag.suffix), value),
            None => value,
        }
    }

    fn scalar(self, text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
        match tag {
            Some(tag) if tag.is_yaml_core_schema() && tag.suffix == "str" => text.into(),
            Some(tag) if tag.suffix == "binary" && self == Reading::Terraform => text.into(),
            _ if style == ScalarStyle::Plain => self.tagged(tag, self.plain(text)),
            _ => self.tagged(tag, text.into()),
        }
    }

    fn plain(self, text: &str) -> Value {
        let cautious = self == Reading::Cautious;
        let disputed =
            |meaning: Value| if cautious { marked("plain", text.into()) } else { meaning };
        let number = text.parse::<Number>().ok().map(|number| number.spelled(text));
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Value::null(),
            "true" | "True" | "TRUE" => true.into(),
            "false" | "False" | "FALSE" => false.into(),
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => disputed(true.into()),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => disputed(false.into()),
            _ => match number {
                Some(number) if matches(&DECIMAL, text) => {
                    let is_whole_float = text.contains('.') && number.decimal().is_integer();
                    if cautious && is_whole_float {
                        marked("float", number.into())
                    } else {
                        number.into()
                    }
                }
                Some(number) => disputed(number.into()),
                None if matches(&DISPUTED, text) => {
                    disputed(in_terraform(text).unwrap_or_else(|| text.into()))
                }
                None => text.into(),
            },
        }
    }
}

/// What `yamldecode` makes of a disputed scalar, unless it leaves it as text.
fn in_terraform(text: &str) -> Option<Value> {
    let whole = |prefix, radix| {
        let whole = u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok()?;
        Some(Number::from(i128::from(whole)).into())
    };
    let infinite = || {
        let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
        let is_infinite = text.trim_start_matches(['+', '-']).eq_ignore_ascii_case(".inf");
        is_infinite.then(|| Number::from_float(sign * f64::INFINITY).ok())?.map(Value::Number)
    };
    whole("0x", 16).or_else(|| whole("0o", 8)).or_else(infinite).or_else(|| timestamp(text))
}

/// A date, or a time with either a `T` and a zone or neither, in RFC 3339 and whole seconds.
fn timestamp(text: &str) -> Option<Value> {
    static FORM: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let pattern = r"(?x-u) ^ (\d{4})-(\d\d?)-(\d\d?)
            (?: ([Tt\x20]) (\d\d?):(\d\d?):(\d\d?) (?:[.,]\d+)? (Z|[-+]\d\d:\d\d)? )? $";
        Regex::new(pattern).ok()
    });
    let found = FORM.as_ref()?.captures(text)?;
    let part = |at| found.get(at).map(|part| part.as_str());
    let [month, day, hour, minute, second] =
        [2, 3, 5, 6, 7].map(|at| part(at).and_then(|digits| digits.parse().ok()).unwrap_or(0));
    let time = DateTime::new(part(1)?.parse().ok()?, month, day, hour, minute, second, 0).ok()?;
    let zone = match (part(4), part(8)) {
        (None | Some(" "), None) | (Some("T" | "t"), Some("+00:00" | "-00:00")) => "Z",
        (Some("T" | "t"), Some(zone)) => zone,
        _ => return None,
    };
    Some(format!("{time}{zone}").into())
}

/// The numbers that every version of YAML reads alike.
static DECIMAL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[-+]?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+][0-9]+)?)?$").ok());

/// What some version reads as a number, a date or an instruction, and another as text.
static DISPUTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?x) ^( << | = | [-+]?\.(inf|Inf|INF|nan|NaN|NAN)
        | [-+]?0[xXoObB][0-9a-fA-F_]+
        | [-+]?\.?[0-9][0-9_]* (:[0-5]?[0-9])* (\.[0-9_]*)? ([eE][-+]?[0-9]+)?
        | [0-9]{4}-[0-9]{1,2}-[0-9]{1,2} ([Tt\x20\t].*)? )$";
    Regex::new(pattern).ok()
});

fn matches(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}
