//! Where each part of a document stands in its text.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use crate::value::{Text, Value};

/// The name of YAML's `<<`, which no key of a value has.
pub static MERGE: LazyLock<Text> = LazyLock::new(|| "\0merge".into());

/// An offset into a text. An outline has very many, and no document is too large for one.
pub type At = u32;

#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: At,
    pub end: At,
}

impl Span {
    pub fn new(start: At, end: At) -> Self {
        Self { start, end }
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn of(self, text: &str) -> Option<&str> {
        text.get(self.start as usize..self.end as usize)
    }
}

pub struct Outline<'a> {
    pub text: &'a str,
    pub root: Node<'a>,
    /// In the order of the text.
    pub links: Vec<Link<'a>>,
}

/// A YAML anchor or alias.
pub struct Link<'a> {
    pub name: &'a str,
    pub at: At,
    /// Where the anchor is: `at`, unless this is an alias.
    pub anchor: At,
}

impl<'a> Outline<'a> {
    pub fn links_in(&self, span: Span) -> &[Link<'a>] {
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
    /// A collection whose entries start lines at one column.
    Block,
}

#[derive(Clone)]
pub struct Node<'a> {
    pub value: &'a Value,
    pub style: Style,
    /// Includes a tag and an anchor. A block collection ends where its last line does.
    pub span: Span,
    /// The text without its anchor. For an alias, that of what it stands for. Empty where an anchor
    /// or an alias would come with it.
    pub spelling: Span,
    pub is_alias: bool,
    /// For an alias, those of what it stands for. An empty `Arc` takes no memory, unlike an `Rc`.
    pub entries: Arc<[Entry<'a>]>,
}

/// An element of a list, or a key with its value.
pub struct Entry<'a> {
    pub key: Option<&'a Text>,
    /// Where the key ends. It starts where the entry does.
    pub key_end: At,
    /// In a block collection, from the key or the dash to the end of the value's last line.
    pub span: Span,
    /// Just past the colon or the dash.
    pub indicator_end: At,
    pub node: Node<'a>,
}

impl Entry<'_> {
    pub fn is_merge(&self) -> bool {
        self.key == Some(&MERGE)
    }

    /// The key as `text`, which has this entry, spells it.
    pub fn key_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.key.and(Span::new(self.span.start, self.key_end).of(text))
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
            if let Some(key) = entry.key {
                members.entry(key).or_insert(entry);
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
        entries.find_map(|entry| entry.key.map(|_| entry).or_else(|| entry.node.first_keyed()))
    }
}
