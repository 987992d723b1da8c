//! Which YAML aliases still mean what they did, in a text that is being written.

use std::collections::HashMap;

use super::outline::{At, Outline, Span};

pub struct Anchors<'a> {
    configured: &'a Outline<'a>,
    /// For each name whose latest anchor was written with its configured value, where the
    /// configured text has that anchor.
    intact: HashMap<&'a str, At>,
}

impl<'a> Anchors<'a> {
    pub fn new(configured: &'a Outline<'a>) -> Self {
        Self { configured, intact: HashMap::new() }
    }

    /// Whether `span` of the configured text would mean the same if it were copied now.
    pub fn hold_in(&self, span: Span) -> bool {
        self.configured.links_in(span).iter().all(|link| {
            link.anchor >= span.start || self.intact.get(link.name) == Some(&link.anchor)
        })
    }

    /// Notes that the anchors in `span` were written, with their configured values or with others.
    pub fn note(&mut self, span: Span, are_intact: bool) {
        for link in self.configured.links_in(span).iter().filter(|link| link.anchor == link.at) {
            match are_intact {
                true => self.intact.insert(link.name, link.at),
                false => self.intact.remove(link.name),
            };
        }
    }
}
