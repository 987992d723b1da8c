//! Cutting a value down to one path, and replacing what is left by digests.

use std::collections::BTreeMap;

use aws_lc_rs::digest;
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use smol_str::ToSmolStr;

use super::default_keys::{ours, with_default_keys};
use super::{OwnedPath, Salt, Token, Tree};
use crate::engine::walk::branch::Branch;
use crate::engine::walk::pairing::{Keying, NAME};
use crate::engine::walk::site::{Compared, Shape, Site, Walk, covers};
use crate::value::{Block, NULL, Progress, Step, Text, Value};

/// 96 bits: no chance collision, and 16 characters in the state.
const DIGEST_BYTES: usize = 12;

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
    /// Whether an entry on the way that holds nothing, a null in a document, the type of a member
    /// and the spelling of a number count. Before version 3 none did.
    pub is_exact: bool,
    /// Whether the spelling of a number in a document counts. A provider may store another.
    spells: bool,
    /// Whether an element that holds nothing on the path has its name, too.
    has_all_names: bool,
    salt: &'a Salt,
    pub path: &'a OwnedPath<'a>,
    walk: Walk<'a>,
}

impl<'a> Digester<'a> {
    pub fn new(salt: &'a Salt, path: &'a OwnedPath<'a>) -> Self {
        let walk = path.walk(Compared::Config);
        Self {
            is_unset: Value::is_null,
            is_exact: true,
            spells: true,
            has_all_names: false,
            salt,
            path,
            walk,
        }
    }

    /// What the record holds of a whole configuration.
    pub fn of(&self, schema: &Block, config: &Value) -> Option<Tree> {
        self.of_opened(schema, &self.walk.open(schema, config).value)
    }

    pub fn of_opened(&self, schema: &Block, config: &Value) -> Option<Tree> {
        let root = Site::root(schema, config, &NULL, &NULL);
        self.tree(&root, Extent::Named(self.path.pattern.start()))
    }

    /// The same of a state, in which the legacy SDK has `""` for text that was never set.
    pub fn of_state(&self, schema: &Block, state: &Value) -> Option<Tree> {
        self.for_states().of(schema, state)
    }

    /// That, with the keys that the provider adds by default.
    pub fn of_stored(&self, schema: &Block, state: &Value) -> Option<Tree> {
        self.of_state(schema, &with_default_keys(schema, state, state))
    }

    /// Whether `entry` stands for such a key.
    pub fn is_default_key(&self, entry: Option<&Tree>) -> bool {
        entry == Some(&self.leaf(&ours()))
    }

    /// `tree` without those keys.
    pub fn without_default_keys(&self, tree: Option<&Tree>) -> Option<Tree> {
        let Some(Tree::Attributes(attributes)) = tree else { return tree.cloned() };
        let mark = self.leaf(&ours());
        let configured = |(name, tree): (&Text, &Tree)| match tree {
            Tree::Entries(all) => {
                let rest: Tree = all.iter().filter(|(_, entry)| *entry != mark).cloned().collect();
                (!rest.is_mark()).then(|| (name.clone(), rest))
            }
            _ => Some((name.clone(), tree.clone())),
        };
        let rest = BTreeMap::from_iter(attributes.iter().filter_map(configured));
        (!rest.is_empty()).then(|| Tree::Attributes(rest.into()))
    }

    pub fn for_states(&self) -> Self {
        Self { is_unset: Value::is_empty, spells: false, ..*self }
    }

    pub(super) fn with_all_names(&self) -> Self {
        Self { has_all_names: true, ..*self }
    }

    /// What stays the same of a state however Terraform and the SDKs pass it on.
    pub fn gist(&self, schema: &Block, state: &Value) -> Option<Tree> {
        Self { is_unset: Value::is_zero, is_exact: false, ..*self }.of(schema, state)
    }

    /// The keys of the elements of a list of plain values.
    pub fn member_keys(&self, list: &Value) -> impl Iterator<Item = Token> {
        list.items().iter().map(|member| self.member_key(member))
    }

    fn member_key(&self, member: &Value) -> Token {
        // A document may have both `80` and `"80"`.
        let kind = if self.is_exact && member.as_str().is_none() { "plain key" } else { "key" };
        member.to_text().map(|text| self.digest(kind, &text)).unwrap_or_default()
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

    /// Empty if only its content can tell the entry.
    pub fn key(&self, entry: &Branch<'_>, keying: &Keying<'_>) -> Token {
        let value = [entry.config, entry.planned, entry.prior]
            .into_iter()
            .find(|side| side.present)
            .map(|side| side.value);
        match (&entry.step, keying) {
            (
                Step::Attribute(name)
                | Step::Key(name)
                | Step::Element { identity: Some(name), .. },
                _,
            ) => self.digest("key", name),
            (Step::Element { index, .. }, Keying::Position) => index.to_smolstr(),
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
        if value.is_unknown() && !matches!(extent, Extent::Unowned) {
            return Some(Tree::unknown().clone());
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
        let branches = self.walk.branches(site, |step| match extent {
            Extent::Named(progress) if shape != Shape::Seq => {
                pattern.advance(progress, step).is_live()
            }
            _ => true,
        });
        match (shape, extent) {
            (Shape::Leaf, _) if value.is_unknown() => Some(Tree::unknown().clone()),
            (Shape::Leaf, Extent::Named(_)) => None,
            (Shape::Leaf, _) => Some(self.leaf(value)),
            (Shape::Object, _) => {
                let attributes: BTreeMap<_, _> = (branches.iter().map(|branch| site.down(branch)))
                    .filter_map(|child| match child.path.last()? {
                        Step::Attribute(name) | Step::Key(name) => {
                            Some((name.clone(), self.tree(&child, below(&child))?))
                        }
                        Step::Element { .. } => None,
                    })
                    .collect();
                (!attributes.is_empty() || !matches!(extent, Extent::Named(_)))
                    .then(|| Tree::Attributes(attributes.into()))
            }
            (Shape::Map | Shape::Seq, _) => {
                let keying = self.walk.keying(site);
                let by_index = keying == Keying::Position && shape == Shape::Seq;
                let entry = |branch: Branch<'_>| {
                    let (key, child) = (self.key(&branch, &keying), &site.down(&branch));
                    let extent = match below(child) {
                        Extent::Named(progress) if !progress.is_live() => return (key, None),
                        Extent::Named(_) if key.is_empty() => Extent::Whole,
                        other => other,
                    };
                    let is_marked = matches!(
                        extent,
                        Extent::Whole | Extent::Named(Progress { inside: true, .. })
                    );
                    let is_there = self.is_there(child);
                    let is_named = matches!(extent, Extent::Named(_))
                        && by_index
                        && !is_marked
                        && !node.holds_one();
                    let name = match child.config.value.field(NAME) {
                        _ if !is_named => None,
                        Value::Unknown(..) => Some(Tree::unknown().clone()),
                        _ => self.name(child.config.value),
                    };
                    let empty = (self.has_all_names && name.is_some()).then(Tree::hollow);
                    let tree = self.tree(child, extent).or(empty).map(|tree| tree.named(name));
                    let is_hollow = match extent {
                        _ if !self.is_exact || by_index => false,
                        Extent::Unowned => child.config.value.is_container(),
                        _ => is_there,
                    };
                    let mark = match extent {
                        Extent::Named(Progress { inside, .. }) if self.is_null(child, inside) => {
                            Some(self.null())
                        }
                        Extent::Whole if self.is_null(child, true) => Some(self.null()),
                        _ if is_marked && is_there => Some(self.mark(child.config.value)),
                        _ => is_hollow.then(Tree::hollow),
                    };
                    (key, tree.or(mark))
                };
                let entries: Vec<_> = branches.into_iter().map(entry).collect();
                // A list without identities has all its elements, so that its length is known.
                let counts = by_index && entries.iter().any(|(_, tree)| tree.is_some());
                let mut entries: Vec<_> = (entries.into_iter())
                    .filter_map(|(key, tree)| Some((key, tree.or(counts.then(Tree::bare))?)))
                    .collect();
                if value.is_set() {
                    entries.sort();
                }
                (!entries.is_empty()).then(|| Tree::Entries(entries.into()))
            }
        }
    }

    /// Whether `entry` counts as configured. Terraform takes a key whose value is null for unset,
    /// but a document has it all the same.
    pub fn is_there(&self, entry: &Site<'_>) -> bool {
        let counts = || entry.is_element() || (self.is_exact && self.walk.is_in_document(entry));
        entry.config.present && (!entry.config.value.is_null() || counts())
    }

    /// Whether `entry`, `inside` the path or on the way to it, is a null that is a value like any
    /// other. It is so in a document, but for what `elements` covers.
    pub fn is_null(&self, entry: &Site<'_>, inside: bool) -> bool {
        self.is_exact
            && !(inside && self.path.elements)
            && entry.config.present
            && entry.config.value.is_null()
            && self.walk.is_in_document(entry)
    }

    /// The tree of such a null.
    pub fn null(&self) -> Tree {
        self.leaf(&NULL)
    }

    /// The tree of an entry whose `value` holds nothing.
    pub fn mark(&self, value: &Value) -> Tree {
        match self.is_exact && value.is_container() {
            true => Tree::empty(matches!(value, Value::Seq(..))),
            false => Tree::bare(),
        }
    }

    pub fn leaf(&self, value: &Value) -> Tree {
        let spelling = match value {
            Value::Number(number) if self.spells && self.is_exact => number.spelling(),
            _ => None,
        };
        let text = value.to_text().unwrap_or_default();
        Tree::Leaf(self.digest(value.ty().name(), spelling.unwrap_or(&text)))
    }

    pub fn digest(&self, kind: &str, text: &str) -> Token {
        let mut context = digest::Context::new(&digest::SHA256);
        for part in [&self.salt.0, "\0", kind, "\0", text] {
            context.update(part.as_bytes());
        }
        let digest = context.finish();
        let start = digest.as_ref().get(..DIGEST_BYTES).unwrap_or_default();
        BASE64_STANDARD_NO_PAD.encode(start).into()
    }
}
