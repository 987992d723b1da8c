//! Which element of one list or set is which element of another.

use std::collections::{HashMap, VecDeque};

use super::site::{Side, Site, Walk, covers};
use crate::engine::truth::Truth;
use crate::value::{NULL, Node, Pattern, Selector, Step, Text, Value};

/// What a difference at a loose path costs: more than any number of unset attributes.
const LOOSE: u64 = 1 << 32;

/// Stands between the parts of an identity, which may have commas of their own.
const SEPARATOR: char = '\0';

/// The attribute that tells one element from another in nearly every provider that has it.
pub const NAME: &str = "name";

#[derive(PartialEq)]
pub enum Keying<'r> {
    Position,
    /// By the values at these paths inside each element.
    Identity(Vec<&'r Pattern>),
    Content,
}

#[derive(Clone, Default)]
pub struct Element {
    /// Its index on the other side.
    pub partner: Option<usize>,
    pub identity: Option<Text>,
    /// It should have a unique identity and has none.
    pub nameless: bool,
    /// An unknown takes part in deciding its partner.
    pub open: bool,
}

pub struct Pairs {
    pub left: Vec<Element>,
    pub right: Vec<Element>,
}

impl Pairs {
    fn join(&mut self, left: usize, right: usize) {
        if let (Some(a), Some(b)) = (self.left.get_mut(left), self.right.get_mut(right)) {
            (a.partner, b.partner) = (Some(right), Some(left));
        }
    }
}

fn single<'a>(elements: &[Element], items: &'a [Value]) -> Vec<(usize, &'a Value)> {
    let alone = |at: &usize| elements.get(*at).is_some_and(|element| element.partner.is_none());
    items.iter().enumerate().filter(|(at, _)| alone(at)).collect()
}

impl<'r> Walk<'r> {
    pub fn keying(&self, site: &Site<'_>) -> Keying<'r> {
        let parts: Vec<&Pattern> = (self.match_by.iter())
            .filter(|key| key.collection.progress(&site.path).exact)
            .map(|key| &key.identity)
            .collect();
        if !parts.is_empty() {
            return Keying::Identity(parts);
        }
        let set = site.side(self.compared).value.is_set() || site.prior.value.is_set();
        let asked = self.by_content.iter().any(|pattern| pattern.progress(&site.path).exact);
        if (set || asked) && !site.node.holds_one() { Keying::Content } else { Keying::Position }
    }

    /// `left` may leave unset what `right` has, as config does against prior.
    pub fn pair(
        &self,
        site: &Site<'_>,
        keying: &Keying<'_>,
        left: &[Value],
        right: &[Value],
    ) -> Pairs {
        let blank = |items: &[Value]| vec![Element::default(); items.len()];
        let mut pairs = Pairs { left: blank(left), right: blank(right) };
        match keying {
            Keying::Position => (0..left.len().min(right.len())).for_each(|at| pairs.join(at, at)),
            Keying::Identity(parts) => by_identity(&mut pairs, parts, left, right),
            Keying::Content if left.is_empty() || right.is_empty() => {}
            Keying::Content => self.by_content(&mut pairs, site, left, right),
        }
        pairs
    }

    fn by_content(&self, pairs: &mut Pairs, site: &Site<'_>, left: &[Value], right: &[Value]) {
        let mut same: HashMap<&Value, VecDeque<usize>> = HashMap::new();
        for (at, item) in right.iter().enumerate() {
            same.entry(item).or_default().push_back(at);
        }
        let likeness = self.likeness(site);
        let mut last = 0;
        for (at, item) in left.iter().enumerate() {
            // Of equal elements, one that keeps the order is meant.
            let next = |equal: &mut VecDeque<usize>| {
                equal
                    .remove(equal.partition_point(|other| *other < last))
                    .or_else(|| equal.pop_front())
            };
            if let Some(partner) = same.get_mut(item).and_then(next) {
                pairs.join(at, partner);
                last = partner;
            }
            if let Some(element) = pairs.left.get_mut(at) {
                element.open = likeness.is_open(item, &mut likeness.path.clone());
            }
        }

        // Only elements that agree on their required attributes are compared in full.
        let mut buckets: HashMap<Vec<&Value>, Vec<(usize, &Value)>> = HashMap::new();
        let spare = single(&pairs.right, right);
        for &(at, item) in spare.iter().filter(|(_, item)| item.is_container()) {
            buckets.entry(likeness.required(item)).or_default().push((at, item));
        }
        let mut candidates = Vec::new();
        for (at, item) in
            single(&pairs.left, left).into_iter().filter(|(_, item)| item.is_container())
        {
            let key = likeness.required(item);
            let unknown = key.iter().any(|value| value.is_unknown());
            for (other, candidate) in
                if unknown { Some(&spare) } else { buckets.get(&key) }.into_iter().flatten()
            {
                candidates.extend(likeness.cost(item, candidate).map(|cost| (cost, at, *other)));
            }
        }

        // The closest go first. An element with two equally close candidates pairs with nothing.
        candidates.sort_unstable();
        let (mut left_done, mut right_done) = (vec![false; left.len()], vec![false; right.len()]);
        for tier in candidates.chunk_by(|a, b| a.0 == b.0) {
            let free = |done: &[bool], at: usize| done.get(at) == Some(&false);
            let tier: Vec<_> = tier
                .iter()
                .filter(|(_, a, b)| free(&left_done, *a) && free(&right_done, *b))
                .collect();
            let mut claims: HashMap<(bool, usize), usize> = HashMap::new();
            for claim in tier.iter().flat_map(|(_, a, b)| [(true, *a), (false, *b)]) {
                *claims.entry(claim).or_default() += 1;
            }
            for &(_, a, b) in tier {
                if claims.get(&(true, a)) == Some(&1) && claims.get(&(false, b)) == Some(&1) {
                    pairs.join(a, b);
                }
                left_done
                    .get_mut(a)
                    .into_iter()
                    .chain(right_done.get_mut(b))
                    .for_each(|done| *done = true);
            }
        }
    }

    /// Whether the configured `element` of a list without identities is likely not the live one at
    /// its index. `resized` says that the list has had more than one length.
    pub fn is_displaced(&self, list: &Site<'_>, element: &Site<'_>, resized: bool) -> Truth {
        let (ours, live) = (element.config.value, element.prior.value);
        if list.node.holds_one() || !ours.is_container() {
            return (resized && !list.node.holds_one()).into();
        }
        let likeness = self.likeness(list);
        let others = |side: &'_ Side<'_>, test: &dyn Fn(&Value) -> bool| {
            let mut items = side.value.items().iter().enumerate();
            items.any(|(at, item)| Some(at) != element.config.index() && test(item))
        };
        let name = ours.field(NAME);
        if !name.is_null() && !likeness.is_loose(NAME) {
            if name.is_unknown() {
                return Truth::Unknown;
            }
            if name != live.field(NAME) {
                return Truth::Yes;
            }
            if !resized || !others(&list.prior, &|other| other.field(NAME) == name) {
                return Truth::No;
            }
        }
        let is_alone = !resized && list.config.value.items().len() == 1;
        if !is_alone && likeness.is_open(ours, &mut likeness.path.clone()) {
            return Truth::Unknown;
        }
        let like = |left: &Value, right: &Value| likeness.cost(left, right).is_some();
        let rivals = || {
            others(&list.prior, &|other| like(ours, other))
                || others(&list.config, &|other| like(other, live))
        };
        if like(ours, live) { resized && rivals() } else { resized || rivals() }.into()
    }

    /// Compares the elements of the list or set at `site`.
    pub fn likeness<'a>(&self, site: &Site<'a>) -> Likeness<'a> {
        let path = [&site.path[..], &[Step::Element { index: 0, identity: None }]].concat();
        let below = |pattern: &&Pattern| {
            let progress = pattern.progress(&path);
            progress.is_live() && !progress.inside
        };
        let loose = self.loose.iter().filter(below).cloned().collect();
        Likeness { node: site.node.item(0), path, loose }
    }
}

fn by_identity(pairs: &mut Pairs, parts: &[&Pattern], left: &[Value], right: &[Value]) {
    let mut holders: Vec<(Text, bool, usize)> = Vec::new();
    for (is_right, items, elements) in
        [(false, left, &mut pairs.left), (true, right, &mut pairs.right)]
    {
        for (at, (item, element)) in items.iter().zip(elements).enumerate() {
            let values = parts.iter().map(|part| identity_part(item, part));
            element.open = values.clone().any(Value::is_unknown);
            element.nameless = true;
            let join = |key: Option<Text>, part: Option<Text>| {
                Some(format!("{}{SEPARATOR}{}", key?, part?).into())
            };
            holders.extend(
                values.map(Value::to_text).reduce(join).flatten().map(|key| (key, is_right, at)),
            );
        }
    }
    holders.sort_unstable();
    for same in holders.chunk_by(|a, b| a.0 == b.0) {
        let (ours, theirs) = same.split_at(same.partition_point(|(_, is_right, _)| !is_right));
        // Elements that share an identity can be followed if only `right` has them, or both have the same.
        let are_same = || {
            let [ours, theirs] = [(ours, left), (theirs, right)]
                .map(|(holders, items)| holders.iter().map(|(.., at)| items.get(*at)));
            ours.eq(theirs)
        };
        if (ours.len() > 1 || theirs.len() > 1) && !ours.is_empty() && !are_same() {
            continue;
        }
        for (key, is_right, at) in same {
            let identity =
                if parts.len() == 1 { key.clone() } else { key.replace(SEPARATOR, ",").into() };
            if let Some(element) =
                if *is_right { &mut pairs.right } else { &mut pairs.left }.get_mut(*at)
            {
                (element.identity, element.nameless) = (Some(identity), false);
            }
        }
        ours.iter().zip(theirs).for_each(|((.., a), (.., b))| pairs.join(*a, *b));
    }
}

fn identity_part<'a>(element: &'a Value, part: &Pattern) -> &'a Value {
    part.0.iter().fold(element, |value, selector| match selector {
        _ if value.is_unknown() => value,
        Selector::Name(name) => value.field(&name.0),
        Selector::Index(index) => value.item(*index),
        Selector::Each | Selector::Deep => &NULL,
    })
}

/// Compares elements that have no identity.
pub struct Likeness<'a> {
    node: Node<'a>,
    path: Vec<Step>,
    loose: Vec<Pattern>,
}

impl Likeness<'_> {
    /// How far `right` is from `left`, or `None` if it contradicts what `left` sets.
    pub fn cost(&self, left: &Value, right: &Value) -> Option<u64> {
        self.cost_at(left, right, self.node, &mut self.path.clone())
    }

    fn cost_at(
        &self,
        left: &Value,
        right: &Value,
        node: Node<'_>,
        path: &mut Vec<Step>,
    ) -> Option<u64> {
        let mut below = |step: Step, left: &Value, right: &Value, node: Node<'_>| {
            path.push(step);
            let cost = self.cost_at(left, right, node, path);
            path.pop();
            cost
        };
        let element = |index| Step::Element { index, identity: None };
        let strict = match (left, right) {
            _ if left.is_unknown() || right.is_unknown() || node.write_only => Some(0),
            (Value::Null(_), _) => Some(u64::from(!right.is_zero() && !node.is_computed())),
            (_, Value::Null(_)) if left.is_zero() => Some(0),
            (Value::Seq(..), _) if left.is_empty() && node.blocks().is_some() => {
                Some(u64::from(!right.is_empty()))
            }
            (Value::Map(_, a), Value::Map(..) | Value::Null(_)) => {
                let extra =
                    right.fields().keys().filter(|name| !a.contains_key(name)).count() as u64;
                a.iter().try_fold(extra, |sum, (name, field)| {
                    Some(
                        sum + below(
                            Step::Key(name.clone()),
                            field,
                            right.field(name),
                            node.field(name),
                        )?,
                    )
                })
            }
            (Value::Seq(_, a), Value::Seq(_, b)) if a.len() == b.len() && left != right => {
                a.iter().enumerate().try_fold(0, |sum, (at, item)| {
                    let others = if left.is_set() {
                        b.as_slice()
                    } else {
                        std::slice::from_ref(right.item(at))
                    };
                    let costs = others
                        .iter()
                        .filter_map(|other| below(element(at), item, other, node.item(at)));
                    Some(sum + costs.min()?)
                })
            }
            _ => (left == right).then_some(0),
        };
        strict.or_else(|| covers(&self.loose, path).then_some(LOOSE))
    }

    fn is_loose(&self, attribute: &str) -> bool {
        covers(&self.loose, &[&self.path[..], &[Step::Key(attribute.into())]].concat())
    }

    fn is_open(&self, value: &Value, path: &mut Vec<Step>) -> bool {
        if !value.has_unknown() || covers(&self.loose, path) {
            return false;
        }
        let fields = value.fields().iter().map(|(name, field)| (Step::Key(name.clone()), field));
        let items = value.items().iter().enumerate();
        let items = items.map(|(index, item)| (Step::Element { index, identity: None }, item));
        value.is_unknown()
            || fields.chain(items).any(|(step, child)| {
                path.push(step);
                let open = self.is_open(child, path);
                path.pop();
                open
            })
    }

    fn required<'v>(&self, element: &'v Value) -> Vec<&'v Value> {
        let attributes = self.node.block().into_iter().flat_map(|block| &block.attributes);
        attributes
            .filter(|(_, attribute)| {
                attribute.required && attribute.ty.is_primitive() && !attribute.write_only
            })
            .filter(|(name, _)| !self.is_loose(name))
            .map(|(name, _)| element.field(name))
            .collect()
    }
}
