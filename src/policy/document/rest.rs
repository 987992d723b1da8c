//! A document's text without some of its values.

use std::collections::HashSet;
use std::ops::Range;

use super::Document;
use super::outline::{Node, Outline};
use crate::value::{Position, Slot};

impl Document<'_> {
    /// The text with a NUL in place of the value at each of `positions`. If two documents have the
    /// same rest, they differ only there. The converse fails for a value that a YAML anchor, alias or
    /// `<<` shares with another place: it stays in the text. `None` where [`Self::rewrite`] would
    /// refuse a key.
    pub fn rest(&self, positions: &[Position]) -> Option<String> {
        let outline = Outline::scan(self)?;
        let positions = positions.iter().map(Vec::as_slice).collect();
        let mut cuts = Cuts { outline: &outline, positions, spans: Vec::new() };
        cuts.find(&outline.root, &mut Vec::new());
        let (mut rest, mut from) = (String::new(), 0);
        for span in cuts.spans {
            rest.extend([self.text.get(from..span.start)?, "\0"]);
            from = span.end;
        }
        Some(rest + self.text.get(from..)?)
    }
}

struct Cuts<'a> {
    outline: &'a Outline<'a>,
    positions: HashSet<&'a [Slot]>,
    /// In the order of the text.
    spans: Vec<Range<usize>>,
}

impl Cuts<'_> {
    fn find(&mut self, node: &Node<'_>, at: &mut Position) {
        let Some(first) = node.entries.first().filter(|_| !node.is_alias) else { return };
        if !self.outline.links_in(&(node.span.start..first.span.start)).is_empty() {
            return;
        }
        for (index, entry) in node.entries.iter().enumerate() {
            at.push(
                entry.key.as_ref().map_or(Slot::Item(index), |key| Slot::Field(key.name.into())),
            );
            let span = entry.indicator_end..entry.node.span.end;
            if self.positions.contains(at.as_slice()) && self.outline.links_in(&span).is_empty() {
                self.spans.push(span);
            } else {
                self.find(&entry.node, at);
            }
            at.pop();
        }
    }
}
