//! Where each part of a document stands in its text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::value::Value;

pub struct Outline<'a> {
    pub text: &'a str,
    pub root: Node<'a>,
    /// In the order of the text.
    pub links: Vec<Link<'a>>,
}

/// A YAML anchor or alias.
pub struct Link<'a> {
    pub name: &'a str,
    pub at: usize,
    /// Where the anchor is: `at`, unless this is an alias.
    pub anchor: usize,
}

impl<'a> Outline<'a> {
    pub fn links_in(&self, span: &Range<usize>) -> &[Link<'a>] {
        let [from, to] =
            [span.start, span.end].map(|edge| self.links.partition_point(|link| link.at < edge));
        self.links.get(from..to).unwrap_or_default()
    }
}

/// How a value is written. JSON has only `Plain`, `DoubleQuoted` and `Flow`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    BlockScalar,
    /// A collection in brackets.
    Flow,
    /// A collection whose entries start lines at this column.
    Block(u32),
}

#[derive(Clone)]
pub struct Node<'a> {
    pub value: &'a Value,
    pub style: Style,
    /// Includes a tag and an anchor. A block collection ends where its last line does.
    pub span: Range<usize>,
    /// The text without its anchor. For an alias, that of what it stands for. Empty where an anchor
    /// or an alias would come with it.
    pub spelling: &'a str,
    pub is_alias: bool,
    /// For an alias, those of what it stands for. An empty `Arc` takes no memory, unlike an `Rc`.
    pub entries: Arc<[Entry<'a>]>,
}

/// An element of a list, or a key with its value.
pub struct Entry<'a> {
    pub key: Option<Key<'a>>,
    /// In a block collection, from the key or the dash to the end of the value's last line.
    pub span: Range<usize>,
    /// Just past the colon or the dash.
    pub indicator_end: usize,
    pub node: Node<'a>,
}

pub struct Key<'a> {
    pub name: &'a str,
    pub spelling: &'a str,
}

impl Key<'_> {
    /// The name of YAML's `<<`, which no key of a value has.
    pub const MERGE: &'static str = "\0merge";
}

impl Entry<'_> {
    pub fn is_merge(&self) -> bool {
        self.key.as_ref().is_some_and(|key| key.name == Key::MERGE)
    }
}

impl<'a> Node<'a> {
    /// The entry that gives each key its value, be it through `<<`.
    pub fn members(&self) -> HashMap<&str, &Entry<'a>> {
        let mut members = HashMap::with_capacity(self.entries.len());
        self.add_members(&mut members);
        members
    }

    fn add_members<'n>(&'n self, members: &mut HashMap<&'n str, &'n Entry<'a>>) {
        for entry in self.entries.iter().filter(|entry| !entry.is_merge()) {
            if let Some(key) = &entry.key {
                members.entry(key.name).or_insert(entry);
            }
        }
        for merge in self.entries.iter().filter(|entry| entry.is_merge()) {
            match merge.node.value {
                Value::Seq(..) => {
                    merge.node.entries.iter().for_each(|item| item.node.add_members(members));
                }
                _ => merge.node.add_members(members),
            }
        }
    }

    /// The index of `entry`, if it is one of this node's own.
    pub fn index_of(&self, entry: &Entry<'_>) -> Option<usize> {
        let at = self.entries.binary_search_by_key(&entry.span.start, |own| own.span.start).ok()?;
        std::ptr::addr_eq(self.entries.get(at)?, entry).then_some(at)
    }

    /// The first entry with a key, at any depth. Its habits stand for the document's.
    pub fn first_keyed(&self) -> Option<&Entry<'a>> {
        let mut entries = self.entries.iter();
        entries.find_map(|entry| {
            entry.key.as_ref().map(|_| entry).or_else(|| entry.node.first_keyed())
        })
    }
}
