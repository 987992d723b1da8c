//! Outlining a text that has been read already, and so is known to be well formed.

use std::collections::HashMap;
use std::slice;
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::outline::{At, Entry, Link, MERGE, Node, Outline, Span, Style};
use super::{Document, Format};
use crate::policy::normalize::yaml;
use crate::value::{NULL, Text, Value};

const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

impl<'a> Outline<'a> {
    /// `None` for YAML's rare ways to write a key (`? a`, `{a, b}`, `[a: b]`, an anchor, an alias).
    pub fn scan(document: &'a Document<'_>) -> Option<Self> {
        let Document { format, text, value, merges } = document;
        let body = text.trim_start_matches('\u{feff}');
        let mut cursor = Cursor { text, at: (text.len() - body.len()) as At };
        if *format == Format::Json {
            return Some(Self { text, root: cursor.json(value)?, links: Vec::new() });
        }
        let mut yaml = Yaml {
            cursor,
            events: Parser::new_from_str(body),
            merges: merges.iter(),
            anchors: HashMap::new(),
            links: Vec::new(),
        };
        Some(Self { text, root: yaml.root(value)?, links: yaml.links })
    }
}

struct Cursor<'a> {
    text: &'a str,
    at: At,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a str {
        self.text.get(self.at as usize..).unwrap_or_default()
    }

    fn since(&self, start: At) -> Span {
        Span::new(start, self.at)
    }

    fn text_since(&self, start: At) -> &'a str {
        self.since(start).of(self.text).unwrap_or_default()
    }

    fn skip(&mut self, bytes: usize) {
        self.at += bytes as At;
    }

    fn skip_until(&mut self, stop: impl FnMut(char) -> bool) {
        self.skip(self.rest().find(stop).unwrap_or(self.rest().len()));
    }

    fn skip_line(&mut self) {
        self.skip_until(|c| c == '\r' || c == '\n');
    }

    fn skip_word(&mut self) {
        self.skip_until(|c| BLANKS.contains(&c) || ",]}".contains(c));
    }

    /// Goes past blanks and comments.
    fn next_token(&mut self) -> At {
        loop {
            self.skip_until(|c| !BLANKS.contains(&c));
            if !self.rest().starts_with('#') {
                return self.at;
            }
            self.skip_line();
        }
    }

    /// Goes past the next token if it is one of `signs`.
    fn take(&mut self, signs: &[char]) -> bool {
        self.next_token();
        let found = self.rest().starts_with(signs);
        self.skip(found.into());
        found
    }

    fn skip_quoted(&mut self) -> Option<()> {
        let bytes = self.rest().as_bytes();
        let (quote, mut at) = (*bytes.first()?, 1);
        loop {
            match (quote, *bytes.get(at)?, bytes.get(at + 1)) {
                (b'"', b'\\', _) | (b'\'', b'\'', Some(b'\'')) => at += 2,
                (_, byte, _) if byte == quote => break,
                _ => at += 1,
            }
        }
        self.skip(at + 1);
        Some(())
    }

    /// Goes past a scalar without escapes, whose text differs from its `content` only in blanks.
    fn skip_content(&mut self, content: &str) -> Option<()> {
        for word in content.split(BLANKS).filter(|word| !word.is_empty()) {
            self.skip_until(|c| !BLANKS.contains(&c));
            self.rest().starts_with(word).then(|| self.skip(word.len()))?;
        }
        Some(())
    }

    fn node(&self, value: &'a Value, style: Style, start: At, entries: Vec<Entry<'a>>) -> Node<'a> {
        let span = self.since(start);
        let entries = if entries.is_empty() { Arc::default() } else { entries.into() };
        Node { value, style, span, spelling: span, is_alias: false, entries }
    }

    fn json(&mut self, value: &'a Value) -> Option<Node<'a>> {
        let (start, mut entries) = (self.next_token(), Vec::new());
        let style = if self.take(&['[', '{']) {
            while !self.take(&[']', '}']) {
                self.take(&[',']);
                let start = self.next_token();
                let (key, key_end) = match value {
                    Value::Map(..) => self.json_key(value).map(|(name, end)| (Some(name), end))?,
                    _ => (None, start),
                };
                let indicator_end = self.at;
                let node = self.json(child(value, key, entries.len()))?;
                entries.push(Entry { key, key_end, span: self.since(start), indicator_end, node });
            }
            Style::Flow
        } else if self.rest().starts_with('"') {
            self.skip_quoted()?;
            Style::DoubleQuoted
        } else {
            self.skip_word();
            (self.at > start).then_some(Style::Plain)?
        };
        Some(self.node(value, style, start, entries))
    }

    /// Also returns where it ends.
    fn json_key(&mut self, object: &'a Value) -> Option<(&'a Text, At)> {
        let span = self.json(&NULL)?.span;
        let name = name_in(object, &serde_json::from_str::<String>(span.of(self.text)?).ok()?)?;
        self.take(&[':']).then_some((name, span.end))
    }
}

/// The object's own copy of a name.
fn name_in<'a>(object: &'a Value, name: &str) -> Option<&'a Text> {
    Some(object.fields().get_key_value(name)?.0)
}

fn child<'a>(value: &'a Value, key: Option<&Text>, index: usize) -> &'a Value {
    key.map_or(value.item(index), |key| value.field(key))
}

/// The parser says what comes next, and the cursor finds it. The parser's own spans leave out
/// dashes and the headers of block scalars, and take in comments.
struct Yaml<'a> {
    cursor: Cursor<'a>,
    events: Parser<'a, StrInput<'a>>,
    /// The value of each `<<` that is still to come.
    merges: slice::Iter<'a, Value>,
    /// Where each anchor is, and what it names.
    anchors: HashMap<usize, (At, Node<'a>)>,
    links: Vec<Link<'a>>,
}

impl<'a> Yaml<'a> {
    fn next(&mut self) -> Option<Event<'a>> {
        Some(self.events.next_event()?.ok()?.0)
    }

    fn root(&mut self, value: &'a Value) -> Option<Node<'a>> {
        loop {
            match self.next()? {
                Event::StreamStart | Event::DocumentStart(false) => {}
                Event::DocumentStart(true) => {
                    while self.cursor.take(&['%']) {
                        self.cursor.skip_line();
                    }
                    self.cursor.skip_content("---")?;
                }
                Event::StreamEnd => {
                    return Some(self.cursor.node(value, Style::Plain, self.cursor.at, vec![]));
                }
                event => return self.node(&event, value, false),
            }
        }
    }

    fn node(&mut self, event: &Event<'a>, value: &'a Value, in_flow: bool) -> Option<Node<'a>> {
        let (anchor, is_tagged) = match event {
            Event::Scalar(_, _, anchor, tag)
            | Event::SequenceStart(anchor, tag)
            | Event::MappingStart(anchor, tag) => (*anchor, tag.is_some()),
            Event::Alias(anchor) => return self.alias(*anchor),
            _ => return None,
        };
        let is_blank =
            matches!(event, Event::Scalar(text, ScalarStyle::Plain, ..) if text.is_empty());
        let properties = usize::from(anchor != 0) + usize::from(is_tagged);
        let start =
            if is_blank && properties == 0 { self.cursor.at } else { self.cursor.next_token() };
        let (mut anchor_at, mut tag_at) = (None, None);
        for _ in 0..properties {
            let at = self.cursor.next_token();
            self.cursor.skip_until(|c| BLANKS.contains(&c) || (in_flow && ",]}".contains(c)));
            match self.cursor.text_since(at).strip_prefix('&') {
                Some(name) => {
                    self.links.push(Link { name, at, anchor: at });
                    anchor_at = Some(at);
                }
                None => tag_at = Some(at),
            }
        }
        let content = if is_blank { self.cursor.at } else { self.cursor.next_token() };
        let (style, entries) = match event {
            Event::Scalar(text, style, ..) => (self.scalar(text, *style)?, Vec::new()),
            _ => {
                let untagged = yaml::mark(value).map_or(value, |(_, inner)| inner);
                self.collection(matches!(event, Event::MappingStart(..)), untagged, in_flow)?
            }
        };
        let mut node = self.cursor.node(value, style, start, entries);
        let spelt_from = tag_at.unwrap_or(content);
        let has_links = self.links.last().is_some_and(|link| link.at >= spelt_from);
        node.spelling = if has_links { Span::default() } else { self.cursor.since(spelt_from) };
        if let Some(at) = anchor_at {
            self.anchors.insert(anchor, (at, node.clone()));
        }
        Some(node)
    }

    fn alias(&mut self, anchor: usize) -> Option<Node<'a>> {
        let at = self.cursor.next_token();
        self.cursor.skip_word();
        let (anchor, target) = self.anchors.get(&anchor)?.clone();
        self.links.push(Link { name: self.cursor.text_since(at).strip_prefix('*')?, at, anchor });
        Some(Node { span: self.cursor.since(at), is_alias: true, ..target })
    }

    fn scalar(&mut self, content: &str, style: ScalarStyle) -> Option<Style> {
        let cursor = &mut self.cursor;
        match style {
            ScalarStyle::Plain => cursor.skip_content(content).map(|()| Style::Plain),
            ScalarStyle::SingleQuoted => cursor.skip_quoted().map(|()| Style::SingleQuoted),
            ScalarStyle::DoubleQuoted => cursor.skip_quoted().map(|()| Style::DoubleQuoted),
            ScalarStyle::Literal | ScalarStyle::Folded => {
                cursor.skip_line();
                cursor.skip_content(content)?;
                cursor.skip_line();
                Some(Style::BlockScalar)
            }
        }
    }

    fn collection(
        &mut self,
        is_mapping: bool,
        value: &'a Value,
        in_flow: bool,
    ) -> Option<(Style, Vec<Entry<'a>>)> {
        let style = match self.cursor.take(&['[', '{']) {
            true => Style::Flow,
            false if in_flow => return None,
            false => Style::Block,
        };
        let (is_flow, mut entries) = (style == Style::Flow, Vec::new());
        loop {
            let mut event = self.next()?;
            if is_flow {
                self.cursor.take(&[',']);
            }
            if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
                return (!is_flow || self.cursor.take(&[']', '}'])).then_some((style, entries));
            }
            let start = self.cursor.next_token();
            let (mut key, mut key_end) = (None, start);
            if is_mapping {
                (key, key_end) =
                    self.key(&event, value, is_flow).map(|(it, end)| (Some(it), end))?;
                event = self.next()?;
            } else if !is_flow && !self.cursor.take(&['-']) {
                return None;
            }
            let indicator_end = self.cursor.at;
            let inner = match key {
                Some(name) if *name == *MERGE => self.merges.next()?,
                _ => child(value, key, entries.len()),
            };
            let node = self.node(&event, inner, is_flow)?;
            if !is_flow {
                self.cursor.skip_line();
            }
            entries.push(Entry {
                key,
                key_end,
                span: self.cursor.since(start),
                indicator_end,
                node,
            });
        }
    }

    /// Also returns where it ends.
    fn key(
        &mut self,
        event: &Event<'a>,
        mapping: &'a Value,
        in_flow: bool,
    ) -> Option<(&'a Text, At)> {
        let Event::Scalar(text, style, 0, tag) = event else { return None };
        if self.cursor.rest().strip_prefix('?').is_some_and(|rest| rest.starts_with(BLANKS)) {
            return None;
        }
        let name = match yaml::is_merge(event) {
            true => &*MERGE,
            false => name_in(mapping, &yaml::key_name(text, *style, tag.as_deref())?)?,
        };
        let end = self.node(event, &NULL, in_flow)?.span.end;
        self.cursor.take(&[':']).then_some((name, end))
    }
}
