//! The places where a plan differs from the prior state, as narrow as they can be named.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Side;
use super::naming::Naming;
use super::place::{Part, Path, Place, Trail, Turn};
use super::words::{IDENTITIES, IDENTITY_ENDINGS, METADATA};
use crate::engine::{Branch, Diff, diff};
use crate::value::{Block, NULL, Node, Sort, Step, Text, Value};

/// No traffic is split in more ways.
const MOST_PEERS: usize = 50;

/// What each party has at one place.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    /// The state before it was refreshed; the same as `prior` if it was not.
    pub stored: &'a Value,
    pub prior: &'a Value,
    pub config: &'a Value,
    pub planned: &'a Value,
    /// The configuration with `ignore_changes` applied.
    pub effective: &'a Value,
}

impl<'a> Sides<'a> {
    pub fn of([stored, prior, config, planned, effective]: [&'a Value; 5]) -> Self {
        Self { stored, prior, config, planned, effective }
    }

    pub fn all(self) -> [&'a Value; 5] {
        [self.stored, self.prior, self.config, self.planned, self.effective]
    }

    /// What lies inside an unknown is unknown.
    fn map(self, pick: impl Fn(&'a Value) -> &'a Value) -> Self {
        Self::of(self.all().map(|value| if value.is_unknown() { value } else { pick(value) }))
    }
}

/// What a difference is about.
#[derive(Clone, PartialEq)]
pub enum Subject {
    Value,
    /// One element that comes or goes, known by this attribute. The place is that of its list or
    /// set, and the values are the element's.
    Element(Text),
    /// The order of a list whose elements are known by this attribute.
    Order(Text),
}

#[derive(Clone)]
pub struct Difference<'a> {
    pub place: Place,
    pub node: Node<'a>,
    pub values: Sides<'a>,
    pub subject: Subject,
    /// The object or map that holds this place.
    pub beside: Sides<'a>,
    /// The identities of the innermost element and its configured siblings.
    pub peers: Vec<Text>,
    /// It is, or lies in, an attribute that the configuration leaves to the provider.
    pub is_derived: bool,
    /// It lies in an element that the plan moves to another index.
    pub is_shifted: bool,
}

impl<'a> Difference<'a> {
    pub fn new(place: Place, node: Node<'a>, values: Sides<'a>) -> Self {
        Self {
            place,
            node,
            values,
            subject: Subject::Value,
            beside: Sides::of([&NULL; 5]),
            peers: Vec::new(),
            is_derived: false,
            is_shifted: false,
        }
    }

    pub fn root(schema: &'a Block, values: [&'a Value; 5]) -> Self {
        Self::new(Place::default(), schema.root(), Sides::of(values))
    }

    pub fn trail(&self) -> Trail {
        Trail::of(&self.place.turns)
    }

    /// Whether the refresh found a change here.
    pub fn has_moved(&self) -> bool {
        let Sides { stored, prior, .. } = self.values;
        match &self.subject {
            Subject::Value => !self.alike(stored, prior),
            Subject::Element(_) => stored.is_null() != prior.is_null(),
            Subject::Order(key) => !stored
                .children()
                .map(|it| it.field(key))
                .eq(prior.children().map(|it| it.field(key))),
        }
    }

    /// The legacy SDK stores a zero for an attribute that is not set.
    pub fn alike(&self, a: &Value, b: &Value) -> bool {
        let is_unset = |a: &Value, b: &Value| a.is_null() && b.is_zero();
        a == b || (self.node.attribute.is_some() && (is_unset(a, b) || is_unset(b, a)))
    }

    /// The elements that only `side` has, if the two differ in nothing else: their names, or else the
    /// elements themselves.
    pub fn only_in(&self, side: Side) -> Vec<&'a Value> {
        let Sides { prior, planned, .. } = self.values;
        let (more, less) = if side == Side::Live { (prior, planned) } else { (planned, prior) };
        match &self.subject {
            Subject::Element(key) if less.is_null() => vec![more.field(key)],
            Subject::Value if !self.node.holds_one() => {
                let [all, shared] = [more, less].map(|list| HashSet::<_>::from_iter(list.items()));
                let is_subset = shared.is_subset(&all);
                more.items().iter().filter(|item| is_subset && !shared.contains(item)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether this is an unknown that the provider made, and so no real difference.
    pub fn is_made_unknown(&self) -> bool {
        self.values.planned.is_unknown() && !self.values.config.has_unknown()
    }

    /// Whether this is a key of a map that the provider derives, as it does `tags_all`, and one of
    /// `others` has the same in a configured map.
    pub fn is_copy_of_any(&self, others: &[Self]) -> bool {
        let is_entry = |at: &Self| at.place.path.0.len() == 2 && at.place.keys.len() == 1;
        let is_source = |other: &Self| {
            is_entry(other)
                && other.place.keys == self.place.keys
                && other.values.prior == self.values.prior
                && other.place.names.first().zip(self.place.names.first()).is_some_and(
                    |(theirs, ours)| ours.len() > theirs.len() && ours.contains(&**theirs),
                )
        };
        is_entry(self) && self.beside.config.is_null() && others.iter().any(is_source)
    }

    /// The resource's own tags, labels or annotations, if the difference lies in them. Those further
    /// down, as in a pod template or a selector, change what the resource does.
    pub fn metadata(&self) -> Option<Path> {
        let parts = &self.place.path.0;
        let is_wrapper = |part: &&Part| match part {
            Part::Name(name) => **name == *"metadata",
            other => *other == &Part::Index(0),
        };
        let depth = parts.iter().take_while(is_wrapper).count();
        let Part::Name(name) = parts.get(depth)? else { return None };
        let last_word = name.trim_end_matches("_all").rsplit('_').next()?;
        let is_own = METADATA.is_in(last_word)
            && !["source", "target", "match"].iter().any(|word| name.starts_with(word));
        // Google's `tags` is a list that selects firewall rules.
        let is_keyed = depth + 1 < parts.len()
            || self.node.sort() == Sort::Map
            || matches!(self.subject, Subject::Element(_));
        (is_own && is_keyed).then(|| Path(parts.iter().take(depth + 1).cloned().collect()))
    }

    fn below(&self, place: Place, node: Node<'a>, values: Sides<'a>) -> Self {
        let is_derived = self.is_derived || (node.is_computed() && values.config.is_null());
        Self {
            is_shifted: self.is_shifted,
            is_derived,
            peers: self.peers.clone(),
            ..Self::new(place, node, values)
        }
    }

    pub fn field(&self, name: &Text, naming: &Naming) -> Self {
        let values = self.values.map(|value| value.field(name));
        let is_withheld =
            naming.only_live && values.prior.is_null() && !self.node.has_fixed_names();
        let part = if is_withheld { Part::Withheld } else { naming.part(self.node, name) };
        let mut place = self.place.down(part, Turn::Name(name.clone()));
        let in_metadata = place.names.last().is_some_and(|above| METADATA.is_in(above));
        if self.node.has_fixed_names() || (self.node.is_dynamic() && !in_metadata) {
            place.names.push(name.clone());
        } else {
            place.keys.push(name.clone());
        }
        // An element with a name and a value is an entry of a map in all but its type.
        place.keys.extend(place.element.clone().filter(|_| **name == *"value"));
        Self { beside: self.values, ..self.below(place, self.node.field(name), values) }
    }

    pub fn item(&self, index: usize) -> Self {
        let values = self.values.map(|list| list.item(index));
        self.below(
            self.place.down(Part::Index(index), Turn::Element(None, [Some(index); 2])),
            self.node.item(index),
            values,
        )
    }
}

/// The differences at and below `here`.
pub fn inside<'a>(here: Difference<'a>, naming: &Naming) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    walk(here, naming, &mut found);
    found
}

/// The scalar in a YAML document that this stands for, if readers disagree about it, as about `no`.
pub fn disputed(value: &Value) -> Option<&Value> {
    let (mark, scalar) = value.fields().only()?;
    mark.starts_with('\0').then_some(scalar)
}

/// Follows the engine's differences for as long as a rule could name them.
fn walk<'a>(here: Difference<'a>, naming: &Naming, found: &mut Vec<Difference<'a>>) {
    let (Sides { prior, config, planned, .. }, node) = (here.values, here.node);
    // A provider gives an element the computed values of the one that was at its index.
    if here.is_shifted && config.is_null() && node.is_computed() {
        return;
    }
    let has_objects = prior.item(0).is_container();
    let is_single = node.holds_one() && !prior.is_set();
    let key = (has_objects && !is_single).then(|| identity(&here, naming)).flatten();
    let (differing, is_reordered) = match diff(node, [prior, planned], key.as_ref()) {
        Diff::Same => return,
        Diff::Whole => return whole(here, naming, found),
        Diff::Parts { differing, is_reordered } => (differing, is_reordered),
    };
    let has_keys = node.sort() == Sort::Map
        || here.place.names.last().is_some_and(|name| METADATA.is_in(name));
    let has_fields = matches!([prior, planned], [Value::Map(..), Value::Map(..)])
        || (has_keys && prior.items().is_empty() && planned.items().is_empty());
    match (key, differing.as_slice()) {
        _ if [prior, planned].into_iter().any(|value| disputed(value).is_some()) => {
            found.push(here)
        }
        _ if has_fields => {
            for name in differing.iter().filter_map(|branch| branch.step.name()) {
                walk(here.field(name, naming), naming, found);
            }
        }
        (Some(key), _) => {
            paired(&here, &key, differing, naming, found);
            if is_reordered {
                let mut order = Difference { subject: Subject::Order(key.clone()), ..here.clone() };
                order.place.match_by.push(here.place.paired_by(&key));
                order.place.turns.push(Turn::Order);
                found.push(order);
            }
        }
        // Where several elements differ, they may only have moved, so positions prove nothing.
        (None, [Branch { step: Step::Element { index, .. }, .. }])
            if has_objects && !prior.is_set() && prior.items().len() == planned.items().len() =>
        {
            walk(here.item(*index), naming, found);
        }
        (None, _) => found.push(here),
    }
}

/// An object that the provider makes unknown can be filled in part.
fn whole<'a>(here: Difference<'a>, naming: &Naming, found: &mut Vec<Difference<'a>>) {
    let (prior, node) = (here.values.prior, here.node);
    match prior {
        _ if !here.is_made_unknown() || disputed(prior).is_some() => found.push(here),
        Value::Map(_, fields) if node.has_fixed_names() => {
            fields.keys().for_each(|name| walk(here.field(name, naming), naming, found));
        }
        Value::Seq(_, items)
            if items.len() == 1 && !prior.is_set() && node.item(0).has_fixed_names() =>
        {
            walk(here.item(0), naming, found);
        }
        _ => found.push(here),
    }
}

/// Goes through the `differing` elements of a list or set, which their attribute `key` tells apart.
fn paired<'a>(
    here: &Difference<'a>,
    key: &Text,
    mut differing: Vec<Branch<'_>>,
    naming: &Naming,
    found: &mut Vec<Difference<'a>>,
) {
    let names = |list: &'a Value| list.items().iter().filter_map(|item| item.field(key).to_text());
    let lists: [HashMap<Text, &Value>; 5] =
        here.values.all().map(|list| names(list).zip(list.items()).collect());
    differing.sort_by_key(|branch| (!branch.prior.present, branch.prior.index()));
    for Branch { step, prior, planned, .. } in differing {
        let Step::Element { index, identity: Some(name) } = step else { continue };
        let values =
            Sides::of(lists.each_ref().map(|list| list.get(&name).copied().unwrap_or(&NULL)));
        let node = here.node.item(index);
        let mut place = Place { element: Some(name.clone()), ..here.place.clone() };
        place.match_by.push(here.place.paired_by(key));
        let turn = Turn::Element(Some(name.clone()), [prior.index(), planned.index()]);
        if prior.present && planned.present {
            let part = Part::Element(naming.spelt(&name, node));
            let mut element = here.below(place.down(part, turn), node, values);
            element.peers = names(here.values.config).take(MOST_PEERS).collect();
            element.is_shifted |= !here.values.prior.is_set() && prior.index() != planned.index();
            walk(element, naming, found);
        } else {
            place.keys.push(name);
            place.turns.push(turn);
            let subject = Subject::Element(key.clone());
            found.push(Difference { subject, ..here.below(place, node, values) });
        }
    }
}

/// The attribute that has a value of its own in each element, on every side.
pub fn identity(here: &Difference, naming: &Naming) -> Option<Text> {
    let element = here.node.item(0);
    let is_unique = |name: &str, list: &Value| {
        let keys: Option<BTreeSet<_>> =
            list.items().iter().map(|item| item.field(name).to_text()).collect();
        keys.is_some_and(|keys| keys.len() == list.items().len() && !keys.contains(""))
    };
    let rank = |name: &Text| {
        let node = element.field(name);
        let required = node.attribute.is_some_and(|found| found.required);
        let known = IDENTITIES.iter().position(|word| **word == **name);
        let usable = !node.sensitive
            && matches!(naming.part(element, name), Part::Name(_))
            && here.values.all().iter().all(|list| is_unique(name, list));
        // A name that sounds like an identity is less likely to be edited than an address or a path.
        let sound =
            IDENTITY_ENDINGS.iter().position(|ending| name.ends_with(ending)).unwrap_or(usize::MAX);
        let other = (required && node.sort() == Sort::String).then_some((usize::MAX, sound));
        known.map(|rank| (rank, 0)).or(other).filter(|_| usable)
    };
    let names = here.values.prior.item(0).fields().keys();
    names.filter_map(|name| Some((rank(name)?, name))).min().map(|(_, name)| name.clone())
}
