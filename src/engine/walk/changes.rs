//! Everything that one plan does to an object, in terms that two plans can be compared in.
//!
//! Two plans may order elements differently, but they share prior. So a change is known by its
//! position there.

use std::ops::Range;

use super::diff::Diff;
use super::documents::Documents;
use super::site::{Compared, Shape, Site, Walk};
use crate::policy::Decode;
use crate::value::{Position, Slot, Step, Text, Value, prefixes};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum What {
    /// A plain value changes, or any value becomes unknown or gets another shape.
    Value,
    /// An element goes, or an object comes or goes. Its parts are changes of their own.
    Presence,
    /// The elements that stay change their order.
    Order,
    /// The text of a document changes, and what it holds does not.
    Layout,
    /// The collection gets an element.
    Element,
    /// An element that the collection gets has a configured value under these names.
    Part(Vec<Text>),
}

#[derive(Clone, Debug)]
pub struct Change {
    pub place: Position,
    pub what: What,
    pub path: Vec<Step>,
    pub old: Value,
    /// The planned value, for [`What::Value`] and [`What::Part`]. Otherwise null.
    pub new: Value,
    /// The configuration asks for it with a known value.
    pub asked: bool,
    /// It is one of layout, or between null and a zero value for a provider that does not tell them apart.
    pub blurred: bool,
    /// Prior or planned has parts here that are no changes of their own.
    pub opaque: bool,
    /// How many slots of `place` lead to the outermost document, or list or set of several elements.
    pub collection: Option<usize>,
}

/// Sorted by place.
pub struct Changes(Vec<Change>);

impl Changes {
    /// The changes from prior to planned at `root`, with elements paired and documents opened by `walk`.
    pub fn of(root: &Site<'_>, walk: &Walk<'_>, legacy: bool) -> Self {
        let find = |root: &Site<'_>| {
            let walk = Walk { compared: Compared::Planned, ..*walk };
            let mut finder = Finder { walk, legacy, found: Vec::new() };
            finder.visit(root, None, None);
            Self::sorted(finder.found)
        };
        let Some(documents) = Documents::of(root, walk) else { return find(root) };
        let inside = find(&documents.root());
        let is_layout = |change: &Change| {
            !documents.prior.around(&change.place).is_empty()
                && inside.around(&change.place).next().is_none()
        };
        let layouts = find(root).retain(is_layout).0.into_iter();
        let layouts = layouts.map(|change| Change { what: What::Layout, blurred: true, ..change });
        Self::sorted(layouts.chain(inside.0).collect())
    }

    fn sorted(mut changes: Vec<Change>) -> Self {
        changes.sort_by(|a, b| (&a.place, &a.what).cmp(&(&b.place, &b.what)));
        Self(changes)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Change> {
        self.0.iter()
    }

    pub fn retain(mut self, wanted: impl FnMut(&Change) -> bool) -> Self {
        self.0.retain(wanted);
        self
    }

    /// The changes of one kind at exactly `place`.
    pub fn at(&self, place: &[Slot], what: &What) -> &[Change] {
        let below = |change: &Change| (&change.place[..], &change.what) < (place, what);
        let start = self.0.partition_point(below);
        self.from(start, |change| change.place == place && change.what == *what)
    }

    /// The changes at or inside `place`.
    pub fn within(&self, place: &[Slot]) -> &[Change] {
        let start = self.0.partition_point(|change| change.place[..] < *place);
        self.from(start, |change| change.place.starts_with(place))
    }

    /// The changes at or above `place` that replace or remove all that is there.
    pub fn above<'s>(&'s self, place: &'s [Slot]) -> impl Iterator<Item = &'s Change> {
        let whole = |place| [What::Value, What::Presence].map(|what| self.at(place, &what));
        prefixes(place).flat_map(whole).flatten()
    }

    /// The changes that have any bearing on the value at `place`.
    pub fn around<'s>(&'s self, place: &'s [Slot]) -> impl Iterator<Item = &'s Change> {
        self.within(place).iter().chain(self.above(place))
    }

    fn from(&self, start: usize, belongs: impl Fn(&Change) -> bool) -> &[Change] {
        let length = self.0.get(start..).unwrap_or_default().partition_point(belongs);
        self.0.get(Range { start, end: start + length }).unwrap_or_default()
    }
}

struct Finder<'w> {
    walk: Walk<'w>,
    legacy: bool,
    found: Vec<Change>,
}

impl Finder<'_> {
    /// `added` is the length of the path to the new element that `site` is in.
    fn visit(&mut self, site: &Site<'_>, mut collection: Option<usize>, added: Option<usize>) {
        let (config, prior, planned) = (site.config.value, site.prior.value, site.planned.value);
        let diff = self.walk.diff(site, |_| true);
        if matches!(diff, Diff::Same) {
            return;
        }
        let comes = added.is_none() && site.prior.position.is_none();
        let goes = site.is_element() && !site.planned.present;
        let (shape, is_whole) = (self.walk.shape(site), matches!(diff, Diff::Whole));
        let is_document = Decode::format_at(self.walk.decode, &site.path).is_some();
        if (shape == Shape::Seq && !site.node.holds_one()) || (is_document && !is_whole) {
            collection = collection.or(Some(site.place().len()));
        }
        let legacy = self.legacy;
        let change = |what: What| {
            let has_value = matches!(what, What::Value | What::Part(_));
            Change {
                place: site.place(),
                path: site.path.clone(),
                old: prior.clone(),
                new: if has_value { planned.clone() } else { Value::null() },
                asked: !config.is_null() && !config.is_unknown() && config != prior,
                blurred: has_value && legacy && planned.is_zero() && prior.is_zero(),
                opaque: has_value
                    && (planned.is_container() || prior.is_container() || is_document),
                collection,
                what,
            }
        };
        let added = added.or(comes.then_some(site.path.len()));
        if comes {
            self.found.push(change(What::Element));
        } else if added.is_none() && (goes || self.walk.appears_or_vanishes(site)) {
            self.found.push(change(What::Presence));
        }
        match (diff, added) {
            (Diff::Parts { differing, is_reordered }, _) => {
                self.found.extend(is_reordered.then(|| change(What::Order)));
                for branch in differing {
                    self.visit(&site.down(&branch), collection, added);
                }
            }
            (_, None) => self.found.push(change(What::Value)),
            (_, Some(_)) if config.is_null() => {}
            (_, Some(start)) => {
                let names = site.path.iter().skip(start).filter_map(Step::name).cloned();
                self.found.push(change(What::Part(names.collect())));
            }
        }
    }
}
