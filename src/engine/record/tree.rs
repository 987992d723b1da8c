//! A value with every key and leaf replaced by its salted digest.

use std::collections::{BTreeMap, HashMap, HashSet};

use aws_lc_rs::digest;
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

use super::Salt;
use crate::engine::record::OwnedPath;
use crate::engine::walk::pairing::{Keying, NAME};
use crate::engine::walk::site::{Compared, Shape, Site, Walk, covers};
use crate::value::{Block, NULL, Progress, Step, Text, Value};

/// 96 bits: no chance collision, and 16 characters in the state.
const DIGEST_BYTES: usize = 12;

/// The leaf of an unknown. In a stored record it marks a value that was not delivered.
const UNKNOWN: &str = "?";

/// Where an element of a list without identities has the digest of its `name`. No attribute is called so.
const ELEMENT_NAME: &str = "#name";

/// Nulls and empty collections are left out, except as the elements of a list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Tree {
    Leaf(String),
    /// A map, list or set, in order. An object without an identity has the empty key.
    Entries(Vec<(String, Tree)>),
    /// An object, by the schema's names.
    Attributes(BTreeMap<Text, Tree>),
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
                for (key, tree) in whole {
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
            (Some(Self::Attributes(mut first)), Some(Self::Attributes(second))) => {
                for (name, tree) in second {
                    let merged = Self::merge(first.remove(&name), Some(tree));
                    first.extend(merged.map(|merged| (name, merged)));
                }
                Some(Self::Attributes(first))
            }
            (Some(Self::Entries(mut first)), Some(Self::Entries(second))) => {
                for (key, tree) in second {
                    let same = |(other, known): &&mut (String, Self)| {
                        *other == key && (!key.is_empty() || *known == tree)
                    };
                    match first.iter_mut().find(same) {
                        Some((_, known)) => *known = Self::merge(Some(known.clone()), Some(tree))?,
                        None => first.push((key, tree)),
                    }
                }
                Some(Self::Entries(first))
            }
            (first, second) => first.or(second),
        }
    }

    /// Wherever `stored` lacks an entry of this tree, adds those that only it has: one of them may be
    /// the provider's spelling of the missing one.
    pub fn add_respelt(&mut self, stored: &Self) {
        match (self, stored) {
            (Self::Attributes(ours), Self::Attributes(stored)) => {
                for (name, tree) in ours {
                    stored.get(name).into_iter().for_each(|stored| tree.add_respelt(stored));
                }
            }
            (Self::Entries(ours), Self::Entries(stored)) => {
                let mut others: HashMap<&str, &Self> =
                    stored.iter().map(|(key, tree)| (key.as_str(), tree)).collect();
                others.remove("");
                let mut lacks = false;
                for (key, tree) in ours.iter_mut().filter(|(key, _)| !key.is_empty()) {
                    match others.get(key.as_str()) {
                        Some(stored) => tree.add_respelt(stored),
                        None => lacks = true,
                    }
                }
                let known: HashSet<String> = ours.iter().map(|(key, _)| key.clone()).collect();
                let is_new = |(key, _): &&(String, Self)| !key.is_empty() && !known.contains(key);
                ours.extend(stored.iter().filter(|_| lacks).filter(is_new).cloned());
            }
            _ => {}
        }
    }

    /// Gives each element that lacks one the name that it has in `stored`.
    pub fn add_names(&mut self, stored: &Self) {
        match (self, stored) {
            (Self::Attributes(ours), Self::Attributes(all)) => {
                for (name, tree) in ours.iter_mut() {
                    all.get(name).into_iter().for_each(|stored| tree.add_names(stored));
                }
                ours.extend(stored.name().map(|name| (ELEMENT_NAME.into(), name.clone())));
            }
            (Self::Entries(ours), Self::Entries(stored)) => {
                let stored: HashMap<_, _> = stored.iter().map(|(key, tree)| (key, tree)).collect();
                for (key, tree) in ours {
                    stored.get(key).into_iter().for_each(|stored| tree.add_names(stored));
                }
            }
            _ => {}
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

    /// An entry that is there, with nothing to say about its value.
    pub fn bare() -> Self {
        Self::Leaf(String::new())
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Leaf(leaf) if leaf == UNKNOWN)
    }

    pub fn entries(tree: Option<&Self>) -> &[(String, Self)] {
        match tree {
            Some(Self::Entries(entries)) => entries,
            _ => &[],
        }
    }
}

/// Which parts of a value go into its tree.
#[derive(Clone, Copy)]
enum Extent {
    /// What the path names, which has got this far.
    Named(Progress),
    Whole,
    /// All but what the rule's `attributes` name.
    Unowned,
}

/// Makes the trees of one path.
#[derive(Clone, Copy)]
pub struct Digester<'a> {
    /// Which values of an attribute count as unset.
    is_unset: fn(&Value) -> bool,
    salt: &'a Salt,
    path: &'a OwnedPath<'a>,
    walk: Walk<'a>,
}

impl<'a> Digester<'a> {
    pub fn new(salt: &'a Salt, path: &'a OwnedPath<'a>) -> Self {
        Self { is_unset: Value::is_null, salt, path, walk: path.walk(Compared::Config) }
    }

    /// What the record holds of a whole configuration.
    pub fn of(&self, schema: &Block, config: &Value) -> Option<Tree> {
        self.tree(
            &Site::root(schema, &self.walk.open(schema, config).value, &NULL, &NULL),
            Extent::Named(self.path.pattern.start()),
        )
    }

    /// The same of a state, in which the legacy SDK has `""` for text that was never set.
    pub fn of_state(&self, schema: &Block, state: &Value) -> Option<Tree> {
        self.for_states().of(schema, state)
    }

    pub fn for_states(&self) -> Self {
        Self { is_unset: Value::is_empty, ..*self }
    }

    /// What stays the same of a state however Terraform and the SDKs pass it on.
    pub fn gist(&self, schema: &Block, state: &Value) -> Option<Tree> {
        Self { is_unset: Value::is_zero, ..*self }.of(schema, state)
    }

    /// The keys of the elements of a list of plain values.
    pub fn member_keys(&self, list: &Value) -> impl Iterator<Item = String> {
        list.items().iter().map(|member| self.member_key(member))
    }

    fn member_key(&self, member: &Value) -> String {
        member.to_text().map(|text| self.digest("key", &text)).unwrap_or_default()
    }

    pub fn whole(&self, site: &Site<'_>, value: &Value) -> Option<Tree> {
        self.tree(&site.alone(value, Compared::Config), Extent::Whole)
    }

    /// What [`Tree::name`] would be for `element`.
    pub fn name(&self, element: &Value) -> Option<Tree> {
        Some(Tree::Leaf(self.digest("name", element.field(NAME).as_str()?)))
    }

    /// What identifies a configured element that has no identity.
    pub fn unowned(&self, site: &Site<'_>) -> Option<Tree> {
        self.tree(&site.alone(site.config.value, Compared::Config), Extent::Unowned)
    }

    /// The key of the entry at `site`; empty if only its content can tell it.
    pub fn key(&self, site: &Site<'_>, keying: &Keying<'_>) -> String {
        let value = [&site.config, &site.planned, &site.prior]
            .into_iter()
            .find(|side| side.present)
            .map(|side| side.value);
        match (site.path.last(), keying) {
            (
                Some(
                    Step::Attribute(name)
                    | Step::Key(name)
                    | Step::Element { identity: Some(name), .. },
                ),
                _,
            ) => self.digest("key", name),
            (Some(Step::Element { index, .. }), Keying::Position) => index.to_string(),
            _ => value.map(|member| self.member_key(member)).unwrap_or_default(),
        }
    }

    fn tree(&self, site: &Site<'_>, extent: Extent) -> Option<Tree> {
        let value = site.config.value;
        let node = site.node;
        if value.is_null()
            || node.write_only
            || (node.attribute.is_some() && (self.is_unset)(value))
        {
            return None;
        }
        let (pattern, shape) = (&self.path.pattern, self.walk.shape(site));
        let extent = match extent {
            Extent::Named(progress) if progress.inside && !self.path.elements => Extent::Whole,
            // Of an entry that `elements` covers, only that it was there matters.
            Extent::Named(progress)
                if progress.inside
                    && (!progress.exact || matches!(shape, Shape::Leaf | Shape::Object)) =>
            {
                return Some(Tree::bare());
            }
            Extent::Unowned if covers(self.walk.loose, &site.path) => return None,
            other => other,
        };
        let below = |child: &Site<'_>| match extent {
            Extent::Named(progress) => Extent::Named(child.advance(pattern, progress)),
            other => other,
        };
        let children = self.walk.children(site, |step| match extent {
            Extent::Named(progress) if shape != Shape::Seq => {
                pattern.advance(progress, step).is_live()
            }
            _ => true,
        });
        match (shape, extent) {
            (Shape::Leaf, _) if value.is_unknown() => Some(Tree::Leaf(UNKNOWN.into())),
            (Shape::Leaf, Extent::Named(_)) => None,
            (Shape::Leaf, _) => Some(Tree::Leaf(
                self.digest(value.ty().name(), &value.to_text().unwrap_or_default()),
            )),
            (Shape::Object, _) => {
                let attributes: BTreeMap<_, _> = (children.iter())
                    .filter_map(|child| match child.path.last()? {
                        Step::Attribute(name) | Step::Key(name) => {
                            Some((name.clone(), self.tree(child, below(child))?))
                        }
                        Step::Element { .. } => None,
                    })
                    .collect();
                (!attributes.is_empty() || !matches!(extent, Extent::Named(_)))
                    .then_some(Tree::Attributes(attributes))
            }
            (Shape::Map | Shape::Seq, _) => {
                let keying = self.walk.keying(site);
                let by_index = keying == Keying::Position && shape == Shape::Seq;
                let entry = |child: &Site<'_>| {
                    let key = self.key(child, &keying);
                    let extent = match below(child) {
                        Extent::Named(progress) if !progress.is_live() => return (key, None),
                        Extent::Named(_) if key.is_empty() => Extent::Whole,
                        other => other,
                    };
                    let is_marked = matches!(
                        extent,
                        Extent::Whole | Extent::Named(Progress { inside: true, .. })
                    );
                    let is_there = shape == Shape::Seq || !child.config.value.is_null();
                    let mut tree = self.tree(child, extent);
                    let is_named = matches!(extent, Extent::Named(_))
                        && by_index
                        && !is_marked
                        && !node.holds_one();
                    match (&mut tree, self.name(child.config.value).filter(|_| is_named)) {
                        (Some(Tree::Attributes(all)), Some(name)) => {
                            _ = all.insert(ELEMENT_NAME.into(), name)
                        }
                        (Some(Tree::Entries(all)), Some(name)) => {
                            all.push((ELEMENT_NAME.into(), name))
                        }
                        _ => {}
                    }
                    (key, tree.or((is_marked && is_there).then(Tree::bare)))
                };
                let entries: Vec<_> = children.iter().map(entry).collect();
                // A list without identities has all its elements, so that its length is known.
                let counts = by_index && entries.iter().any(|(_, tree)| tree.is_some());
                let mut entries: Vec<_> = (entries.into_iter())
                    .filter_map(|(key, tree)| Some((key, tree.or(counts.then(Tree::bare))?)))
                    .collect();
                if value.is_set() {
                    entries.sort();
                }
                (!entries.is_empty()).then_some(Tree::Entries(entries))
            }
        }
    }

    pub fn digest(&self, kind: &str, text: &str) -> String {
        let mut context = digest::Context::new(&digest::SHA256);
        for part in [&self.salt.0, "\0", kind, "\0", text] {
            context.update(part.as_bytes());
        }
        BASE64_STANDARD_NO_PAD
            .encode(context.finish().as_ref().get(..DIGEST_BYTES).unwrap_or_default())
    }
}
