//! Writing a value over the configured text, which is copied wherever it still holds.

use super::anchors::Anchors;
use super::outline::{At, Entry, Node, Outline, Span, Style};
use super::parts::{Part, Wanted};
use super::{Format, Unwritable, scalar};
use crate::policy::normalize::yaml::mark;
use crate::policy::normalize::{MARK, MAX_DOCUMENT_BYTES, Unreadable};
use crate::value::Value;

/// Whether `value` can be written by changing the entries of `node`.
fn fits(value: &Value, node: &Node<'_>) -> bool {
    let has_entries = |value: &Value| value.children().next().is_some() && mark(value).is_none();
    !node.is_alias
        && has_entries(value)
        && has_entries(node.value)
        && value.items().is_empty() == node.value.items().is_empty()
}

/// Whether what comes after `node` could change the string at its end, which quotes would prevent.
fn ends_in_block_scalar(node: &Node<'_>) -> bool {
    match node.entries.last() {
        _ if node.is_alias || mark(node.value).is_some() => false,
        Some(last) => !last.is_merge() && ends_in_block_scalar(&last.node),
        None => node.style == Style::BlockScalar,
    }
}

/// The line break and the indentation that `gap` ends with.
fn last_break(gap: &str) -> Option<&str> {
    let (before, _) = gap.rsplit_once('\n').filter(|(_, margin)| margin.trim().is_empty())?;
    gap.get(before.trim_end_matches('\r').len()..)
}

/// The text between the entry at an index and the one before it.
fn gap_before<'a>(text: &'a str, entries: &[Entry<'_>], at: usize) -> Option<&'a str> {
    Span::new(entries.get(at.checked_sub(1)?)?.span.end, entries.get(at)?.span.start).of(text)
}

pub struct Writer<'a> {
    format: Format,
    text: &'a str,
    root: &'a Node<'a>,
    live: &'a Outline<'a>,
    anchors: Anchors<'a>,
    /// Whether a string may be a block scalar where new text could follow it.
    block_scalars: bool,
    newline: &'a str,
    /// What follows a key, and an entry on the same line, inside brackets.
    colon: &'a str,
    comma: &'a str,
    /// One level of JSON's indentation.
    step: &'a str,
    /// How new YAML strings and keys are written.
    quoting: Style,
    out: String,
}

impl<'a> Writer<'a> {
    pub fn new(
        format: Format,
        [configured, live]: [&'a Outline<'a>; 2],
        block_scalars: bool,
    ) -> Self {
        let (text, root) = (configured.text, &configured.root);
        let first = root.first_keyed().and_then(|entry| Some((entry, entry.key_in(text)?)));
        let colon = match (format, first) {
            (Format::Yaml, _) => ": ",
            (_, Some((entry, _))) => {
                Span::new(entry.key_end, entry.node.span.start).of(text).unwrap_or(":")
            }
            (_, None) => ":",
        };
        let opening = root
            .entries
            .first()
            .and_then(|entry| last_break(Span::new(root.span.start, entry.span.start).of(text)?));
        let is_quoted = first.is_some_and(|(_, key)| key.starts_with('"'));
        Self {
            format,
            text,
            root,
            live,
            anchors: Anchors::new(configured),
            block_scalars,
            newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
            colon,
            comma: if colon.ends_with(' ') { ", " } else { "," },
            step: opening.map_or("  ", |line| line.trim_start_matches(['\r', '\n'])),
            quoting: if is_quoted { Style::DoubleQuoted } else { Style::Plain },
            out: String::with_capacity(text.len()),
        }
    }

    pub fn document(mut self, value: &'a Value) -> Result<String, Unwritable> {
        match self.whole(Wanted { value, configured: Some(self.root), live: Some(&self.live.root) })
        {
            Some(()) => Ok(self.out),
            None if self.out.len() > MAX_DOCUMENT_BYTES => {
                Err(Unwritable::Limit(Unreadable::TooLarge))
            }
            None => Err(Unwritable::Value),
        }
    }

    fn whole(&mut self, wanted: Wanted<'a>) -> Option<()> {
        let (text, root) = (self.text, self.root);
        let (before, after) = match root.span.is_empty() {
            true => (text, self.newline),
            false => (text.get(..root.span.start as usize)?, text.get(root.span.end as usize..)?),
        };
        self.push(before)?;
        if self.format == Format::Json || fits(wanted.value, root) {
            self.over(wanted, root, None)?;
        } else {
            if !before.is_empty() && !before.ends_with('\n') {
                self.push(self.newline)?;
            }
            self.new_block(wanted, 0, self.quoting)?;
        }
        self.push(after)
    }

    fn texts(&self) -> [&'a str; 2] {
        [self.text, self.live.text]
    }

    fn spell(&self, wanted: Wanted<'a>, style: Style, in_flow: bool) -> Option<String> {
        scalar::spell(self.format, wanted.value, wanted.spelling(self.texts()), style, in_flow)
    }

    fn push(&mut self, text: &str) -> Option<()> {
        self.out.push_str(text);
        (self.out.len() <= MAX_DOCUMENT_BYTES).then_some(())
    }

    fn copy(&mut self, from: At, to: At) -> Option<()> {
        self.push(Span::new(from, to).of(self.text)?)
    }

    fn start_line(&mut self, column: usize) -> Option<()> {
        self.push(self.newline)?;
        self.push(&" ".repeat(column))
    }

    /// Whether the text of `node`, if it were copied now, would read as `value`.
    fn can_copy(&self, value: &Value, node: &Node<'_>) -> bool {
        node.value == value
            && self.anchors.hold_in(node.span)
            && (self.block_scalars || !ends_in_block_scalar(node))
    }

    /// Writes a value in the place of `node`. `line` starts a line at the depth of that place, if
    /// its neighbours have lines of their own.
    fn over(&mut self, wanted: Wanted<'a>, node: &'a Node<'a>, line: Option<&str>) -> Option<()> {
        if self.can_copy(wanted.value, node) {
            self.anchors.note(node.span, true);
            return self.copy(node.span.start, node.span.end);
        }
        if !fits(wanted.value, node) {
            return self.new_flow(wanted, line, self.style_for(node));
        }
        let opening = Span::new(node.span.start, node.entries.first()?.span.start);
        self.anchors.note(opening, node.value == wanted.value);
        match node.style {
            Style::Block => self.over_block(wanted, node),
            _ => self.over_flow(wanted, node),
        }
    }

    /// Calls `write` for each entry that the text needs, saying whether it is the first. The `<<`
    /// stays if its aliases hold when its turn comes, and then stands for the keys that it gives.
    fn each_entry(
        &mut self,
        wanted: Wanted<'a>,
        mut write: impl FnMut(&mut Self, &Part<'a>, bool) -> Option<()>,
    ) -> Option<()> {
        let (mut is_first, mut has_merge) = (true, false);
        for part in wanted.parts_with_merge() {
            let is_needed = match part.configured.filter(|entry| entry.is_merge()) {
                Some(merge) => {
                    has_merge = self.anchors.hold_in(merge.span);
                    has_merge
                }
                None => !(has_merge && part.is_merged()),
            };
            if is_needed {
                write(self, &part, std::mem::take(&mut is_first))?;
            }
        }
        Some(())
    }

    fn style_for(&self, replaced: &Node<'_>) -> Style {
        if replaced.value.as_str().is_some() { replaced.style } else { self.quoting }
    }

    fn over_flow(&mut self, wanted: Wanted<'a>, node: &'a Node<'a>) -> Option<()> {
        let (text, entries) = (self.text, &*node.entries);
        let gap = |at| gap_before(text, entries, at);
        let opening = Span::new(node.span.start, entries.first()?.span.start).of(text)?;
        let line = last_break(opening);
        let usual = match (gap(1).filter(|gap| !gap.contains('#')), line) {
            (Some(gap), _) => gap.to_owned(),
            (None, Some(line)) => format!(",{line}"),
            (None, None) => self.comma.to_owned(),
        };
        let line = line.filter(|_| self.format == Format::Json);
        self.each_entry(wanted, |this, part, is_first| {
            this.push(if is_first { opening } else { part.own.and_then(gap).unwrap_or(&usual) })?;
            let Some(entry) = part.own.and_then(|from| entries.get(from)) else {
                return this.new_flow_entry(part, line);
            };
            this.copy(entry.span.start, entry.node.span.start)?;
            if entry.node.span.is_empty() && !part.value.is_null() {
                this.push(" ")?;
            }
            this.over(part.wanted(), &entry.node, line)
        })?;
        self.copy(entries.last()?.span.end, node.span.end)
    }

    fn over_block(&mut self, wanted: Wanted<'a>, node: &'a Node<'a>) -> Option<()> {
        let (text, entries) = (self.text, &*node.entries);
        let first = entries.first()?.span.start;
        let column = Span::new(0, first).of(text)?.rsplit(['\r', '\n', '\u{feff}']).next()?.len();
        self.copy(node.span.start, first)?;
        self.each_entry(wanted, |this, part, is_first| {
            // The comments above an entry go where it goes.
            match part.own.and_then(|from| gap_before(text, entries, from)) {
                Some(gap) => this.push(if is_first { gap.trim_start() } else { gap })?,
                None if !is_first => this.start_line(column)?,
                None => {}
            }
            match part.own {
                Some(from) => this.over_block_entry(part, entries.get(from)?, column),
                None => this.new_block_entry(part, column),
            }
        })
    }

    fn over_block_entry(
        &mut self,
        part: &Part<'a>,
        entry: &'a Entry<'a>,
        column: usize,
    ) -> Option<()> {
        let node = &entry.node;
        if fits(part.value, node) || self.can_copy(part.value, node) {
            self.copy(entry.span.start, node.span.start)?;
            self.over(part.wanted(), node, None)?;
        } else {
            self.copy(entry.span.start, entry.indicator_end)?;
            let gap = Span::new(entry.indicator_end, node.span.start).of(self.text)?;
            let padding = if gap.is_empty() || gap.contains('\n') { " " } else { gap };
            self.after_indicator(part, padding, column, self.style_for(node))?;
        }
        self.copy(node.span.end, entry.span.end)
    }

    fn new_block_entry(&mut self, part: &Part<'a>, column: usize) -> Option<()> {
        match part.key {
            Some(name) => self.new_key(name, part, false).and_then(|()| self.push(":"))?,
            None => self.push("-")?,
        }
        self.after_indicator(part, " ", column, self.quoting)
    }

    /// Writes a new value after the colon or the dash of an entry that starts at `column`.
    fn after_indicator(
        &mut self,
        part: &Part<'a>,
        padding: &str,
        column: usize,
        style: Style,
    ) -> Option<()> {
        let is_list = !part.value.items().is_empty();
        let is_mapping = !part.value.fields().is_empty() && mark(part.value).is_none();
        // As `yamlencode` and `kubectl` do, put the dashes of a list under its key.
        let inner = if is_list && part.key.is_some() { column } else { column + 2 };
        match (is_list || is_mapping, part.key) {
            (true, Some(_)) => self.start_line(inner)?,
            (true, None) => self.push(" ")?,
            (false, _) => self.push(padding)?,
        }
        self.new_block(part.wanted(), inner, style)
    }

    fn new_block(&mut self, wanted: Wanted<'a>, column: usize, style: Style) -> Option<()> {
        let (value, parts) = (wanted.value, wanted.parts());
        if parts.is_empty() {
            let lines = value.as_str().filter(|_| self.block_scalars && column > 0);
            let block =
                lines.and_then(|text| scalar::yaml_block(text, self.newline, &" ".repeat(column)));
            return self.push(&block.or_else(|| self.spell(wanted, style, false))?);
        }
        for (at, part) in parts.iter().enumerate() {
            if at > 0 {
                self.start_line(column)?;
            }
            self.new_block_entry(part, column)?;
        }
        Some(())
    }

    fn new_flow(&mut self, wanted: Wanted<'a>, line: Option<&str>, style: Style) -> Option<()> {
        let (value, parts) = (wanted.value, wanted.parts());
        if parts.is_empty() {
            return self.push(&self.spell(wanted, style, true)?);
        }
        let (open, close) = if value.items().is_empty() { ("{", "}") } else { ("[", "]") };
        let inner = line.map(|line| [line, self.step].concat());
        let comma = if line.is_some() { "," } else { self.comma };
        for (at, part) in parts.iter().enumerate() {
            self.push(if at == 0 { open } else { comma })?;
            self.push(inner.as_deref().unwrap_or_default())?;
            self.new_flow_entry(part, inner.as_deref())?;
        }
        self.push(line.unwrap_or_default())?;
        self.push(close)
    }

    fn new_flow_entry(&mut self, part: &Part<'a>, line: Option<&str>) -> Option<()> {
        if let Some(name) = part.key {
            self.new_key(name, part, true)?;
            self.push(self.colon)?;
        }
        self.new_flow(part.wanted(), line, self.quoting)
    }

    fn new_key(&mut self, name: &str, part: &Part<'a>, in_flow: bool) -> Option<()> {
        if name.starts_with(MARK) {
            let mut entries = [part.configured, part.live].into_iter().zip(self.texts());
            return self.push(entries.find_map(|(entry, text)| entry?.key_in(text))?);
        }
        self.push(&scalar::spell(self.format, &name.into(), None, self.quoting, in_flow)?)
    }
}
