//! A value with every key and leaf replaced by its salted digest.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, de};
use smol_str::SmolStr;

use crate::value::Text;

/// The leaf of an unknown. In a stored record it marks a unit whose fate is not known.
const UNKNOWN: &str = "?";

/// Where an element of a list without identities has the digest of its `name`. No attribute is called so.
pub const ELEMENT_NAME: &str = "#name";

/// A digest, an index or a mark. It is short enough to need no memory of its own.
pub type Token = SmolStr;

/// An attribute that is null or empty is left out. Such an entry has a [mark](Self::is_mark). Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Tree {
    Leaf(Token),
    /// A map, list or set, in order. An object without an identity has the empty key.
    Entries(Arc<[(Token, Tree)]>),
    /// An object, by the schema's names.
    Attributes(Arc<BTreeMap<Text, Tree>>),
}

/// How much more than one tree another may hold and still count as the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closeness {
    Exact,
    /// More attributes, as a state has beside its configuration.
    MoreAttributes,
    /// More attributes and more entries.
    MoreOfAll,
}

impl Tree {
    /// Whether `whole` holds `part`, or may if that has unknowns. The order of entries does not count.
    pub fn holds(whole: Option<&Self>, part: Option<&Self>, closeness: Closeness) -> bool {
        match (whole, part) {
            (Some(Self::Attributes(whole)), Some(Self::Attributes(part))) => {
                (closeness != Closeness::Exact || whole.len() == part.len())
                    && part
                        .iter()
                        .all(|(name, part)| Self::holds(whole.get(name), Some(part), closeness))
            }
            (Some(Self::Entries(whole)), Some(Self::Entries(part))) => {
                let mut by_key: HashMap<&str, Vec<&Self>> = HashMap::new();
                for (key, tree) in whole.iter() {
                    by_key.entry(key).or_default().push(tree);
                }
                (closeness == Closeness::MoreOfAll || whole.len() == part.len())
                    && part.iter().all(|(key, part)| {
                        let mut same_key = by_key.get(key.as_str()).into_iter().flatten();
                        part.is_unknown()
                            || same_key.any(|whole| Self::holds(Some(whole), Some(part), closeness))
                    })
            }
            (_, Some(part)) if part.is_unknown() => true,
            _ => whole == part,
        }
    }

    /// `first`, with the attributes and entries that only `second` has.
    pub fn merge(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        match (first, second) {
            (Some(Self::Attributes(first)), Some(Self::Attributes(second))) => {
                let mut first = Arc::unwrap_or_clone(first);
                for (name, tree) in Arc::unwrap_or_clone(second) {
                    let merged = Self::merge(first.remove(&name), Some(tree));
                    first.extend(merged.map(|merged| (name, merged)));
                }
                Some(Self::Attributes(first.into()))
            }
            (Some(Self::Entries(first)), Some(Self::Entries(second))) => {
                let mut first = first.to_vec();
                for (key, tree) in second.iter().cloned() {
                    let same = |(other, known): &&mut (Token, Self)| {
                        *other == key && (!key.is_empty() || *known == tree)
                    };
                    match first.iter_mut().find(same) {
                        Some((_, known)) => *known = Self::merge(Some(known.clone()), Some(tree))?,
                        None => first.push((key, tree)),
                    }
                }
                Some(Self::Entries(first.into()))
            }
            (first, second) => first.or(second),
        }
    }

    /// `tree`, in which what equals the same part of `like` shares its memory.
    pub fn sharing(mut tree: Option<Self>, like: Option<&Self>) -> Option<Self> {
        tree.iter_mut().zip(like).for_each(|(tree, like)| tree.share(like));
        tree
    }

    fn share(&mut self, like: &Self) {
        match self {
            _ if self == like => *self = like.clone(),
            Self::Leaf(_) => {}
            Self::Entries(all) => {
                let pairs = Arc::make_mut(all).iter_mut().zip(Self::entries(Some(like)));
                pairs.for_each(|((_, tree), (_, like))| tree.share(like));
            }
            Self::Attributes(all) => {
                for (name, tree) in Arc::make_mut(all) {
                    like.attribute(name).into_iter().for_each(|like| tree.share(like));
                }
            }
        }
    }

    /// The name of an element on the way to a path, in a list without identities.
    pub fn name(&self) -> Option<&Self> {
        match self {
            Self::Attributes(attributes) => attributes.get(ELEMENT_NAME),
            Self::Entries(entries) => {
                entries.last().filter(|it| it.0 == ELEMENT_NAME).map(|it| &it.1)
            }
            Self::Leaf(_) => None,
        }
    }

    /// This element with `name` as its [name](Self::name), if there is one.
    pub fn named(mut self, name: Option<Self>) -> Self {
        match (&mut self, name) {
            (Self::Attributes(all), Some(name)) => {
                Arc::make_mut(all).insert(ELEMENT_NAME.into(), name);
            }
            (Self::Entries(all), Some(name)) => {
                let others = all.iter().filter(|it| it.0 != ELEMENT_NAME).cloned();
                *all = others.chain([(ELEMENT_NAME.into(), name)]).collect();
            }
            _ => {}
        }
        self
    }

    /// An entry that is there, with nothing to say about its value.
    pub fn bare() -> Self {
        Self::Leaf(Token::default())
    }

    /// An entry on the way to a path, which holds nothing that the path names.
    pub fn hollow() -> Self {
        Self::Entries(Arc::default())
    }

    /// An entry that is there, and is an empty list or else an empty map.
    pub fn empty(is_list: bool) -> Self {
        Self::Leaf(if is_list { "[]" } else { "{}" }.into())
    }

    pub fn is_empty(&self) -> bool {
        [true, false].map(Self::empty).contains(self)
    }

    /// Whether this is [bare](Self::bare), [hollow](Self::hollow) or [empty](Self::empty).
    pub fn is_mark(&self) -> bool {
        match self {
            Self::Leaf(leaf) => matches!(leaf.as_str(), "" | "[]" | "{}"),
            Self::Entries(entries) => entries.is_empty(),
            Self::Attributes(_) => false,
        }
    }

    pub fn unknown() -> &'static Self {
        static LEAF: Tree = Tree::Leaf(Token::new_inline(UNKNOWN));
        &LEAF
    }

    pub fn is_unknown(&self) -> bool {
        self == Self::unknown()
    }

    pub fn has_unknown(&self) -> bool {
        self.is_unknown() || self.parts().any(Self::has_unknown)
    }

    /// Whether any of it is known to have been written and delivered.
    pub fn has_known(&self) -> bool {
        match self.parts().next() {
            Some(_) => self.parts().any(Self::has_known),
            None => !self.is_unknown() && *self != Self::hollow(),
        }
    }

    pub fn size(&self) -> usize {
        1 + self.parts().map(Self::size).sum::<usize>()
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Self> {
        let attributes = match self {
            Self::Attributes(all) => Some(all.values()),
            _ => None,
        };
        attributes.into_iter().flatten().chain(Self::entries(Some(self)).iter().map(|it| &it.1))
    }

    /// Every part of an unknown is unknown.
    pub fn attribute(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Attributes(all) => all.get(name),
            _ => self.entry(None),
        }
    }

    pub fn entry(&self, index: Option<usize>) -> Option<&Self> {
        match self {
            Self::Entries(all) => all.get(index?).map(|(_, tree)| tree),
            _ => Some(self).filter(|tree| tree.is_unknown()),
        }
    }

    pub fn entries(tree: Option<&Self>) -> &[(Token, Self)] {
        match tree {
            Some(Self::Entries(entries)) => entries,
            _ => &[],
        }
    }
}

impl FromIterator<(Token, Self)> for Tree {
    fn from_iter<I: IntoIterator<Item = (Token, Self)>>(entries: I) -> Self {
        Self::Entries(entries.into_iter().collect())
    }
}

/// What serde derives for an untagged enum first copies all of its input.
impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader)
    }
}

struct Reader;

impl<'de> de::Visitor<'de> for Reader {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a digest, a list of entries or an object")
    }

    fn visit_str<E>(self, token: &str) -> Result<Tree, E> {
        Ok(Tree::Leaf(token.into()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, entries: A) -> Result<Tree, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(entries)).map(Tree::Entries)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, attributes: A) -> Result<Tree, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(attributes)).map(Tree::Attributes)
    }
}
