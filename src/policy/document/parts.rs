//! The entries of a collection that is to be written, and where each text has them.

use super::outline::{At, Entry, Node};
use super::pairing;
use crate::policy::normalize::yaml;
use crate::value::Value;

/// A value to write, with the nodes that lend it their order and their spelling.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub value: &'a Value,
    pub configured: Option<&'a Node<'a>>,
    pub live: Option<&'a Node<'a>>,
}

pub struct Part<'a> {
    pub key: Option<&'a str>,
    pub value: &'a Value,
    /// An index into the entries of the configured collection. `None` for one that `<<` brings in.
    pub own: Option<usize>,
    pub configured: Option<&'a Entry<'a>>,
    pub live: Option<&'a Entry<'a>>,
}

impl<'a> Part<'a> {
    pub fn wanted(&self) -> Wanted<'a> {
        let [configured, live] = [self.configured, self.live].map(|entry| Some(&entry?.node));
        Wanted { value: self.value, configured, live }
    }

    /// Whether the configured `<<` gives this key the value that is wanted.
    pub fn is_merged(&self) -> bool {
        self.own.is_none() && self.configured.is_some_and(|entry| entry.node.value == self.value)
    }
}

impl<'a> Wanted<'a> {
    /// How one of the two `texts` spells this very value.
    pub fn spelling(self, texts: [&str; 2]) -> Option<&str> {
        [self.configured, self.live].into_iter().zip(texts).find_map(|(node, text)| {
            node.filter(|it| it.value == self.value && !it.spelling.is_empty())?.spelling.of(text)
        })
    }

    /// The entries, in the order to write them. None for a scalar.
    pub fn parts(self) -> Vec<Part<'a>> {
        match self.value {
            Value::Seq(_, items) => self.elements(items),
            Value::Map(..) if yaml::mark(self.value).is_none() => self.members(),
            _ => Vec::new(),
        }
    }

    /// The entries and the configured `<<`, unless that brings in a key which is not wanted. It comes
    /// before each key that it brings in, so that all readers let such a key override it.
    pub fn parts_with_merge(self) -> Vec<Part<'a>> {
        let mut parts = self.parts();
        let entries = self.configured.map_or(&[][..], |node| &node.entries);
        if let Some((own, entry)) = entries.iter().enumerate().find(|(_, entry)| entry.is_merge())
            && (yaml::merged(entry.node.value).iter().flat_map(Value::fields))
                .all(|(key, _)| self.value.fields().contains_key(key))
        {
            let at = parts.partition_point(|part| part.own.is_some_and(|other| other < own));
            let (value, configured) = (entry.node.value, Some(entry));
            parts.insert(at, Part { key: None, value, own: Some(own), configured, live: None });
        }
        parts
    }

    fn elements(self, items: &'a [Value]) -> Vec<Part<'a>> {
        let [ours, theirs] = [self.configured, self.live]
            .map(|node| pairing::origins(items, node.map_or(&[], |node| node.value.items())));
        let entry = |node: Option<&'a Node<'a>>, at: Option<usize>| node?.entries.get(at?);
        let part = |((value, own), at)| Part {
            key: None,
            value,
            own,
            configured: entry(self.configured, own),
            live: entry(self.live, at),
        };
        items.iter().zip(ours).zip(theirs).map(part).collect()
    }

    fn members(self) -> Vec<Part<'a>> {
        let members = [self.configured, self.live].map(|node| node.map(Node::members));
        let mut parts: Vec<_> = (self.value.fields().iter())
            .map(|(key, value)| {
                let [configured, live] =
                    members.each_ref().map(|members| members.as_ref()?.get(&**key).copied());
                let own = configured.and_then(|entry| self.configured?.index_of(entry));
                Part { key: Some(key), value, own, configured, live }
            })
            .collect();
        let start = |entry: Option<&Entry<'_>>| entry.map_or(At::MAX, |entry| entry.span.start);
        parts.sort_unstable_by_key(|part| {
            (part.own.is_none(), start(part.configured), start(part.live), part.key)
        });
        parts
    }
}
