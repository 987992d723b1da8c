//! One place in config, prior and planned, and the way from it to the next.

use std::rc::Rc;

use super::branch::{Branch, Glimpse};
use crate::policy::{Decode, MatchBy};
use crate::value::{Block, NULL, Node, Pattern, Position, Progress, Slot, Step, Value};

/// One of the three values at a site.
#[derive(Clone)]
pub struct Side<'a> {
    /// Null if absent, and unknown if anything above it is.
    pub value: &'a Value,
    /// Where it is or would go; `None` below an element that this side lacks.
    pub position: Option<Position>,
    pub present: bool,
}

impl<'a> Side<'a> {
    fn absent(value: &'a Value) -> Self {
        Self { value, position: None, present: false }
    }

    /// The side that `glimpse` shows, one `step` down from this one.
    fn down(&self, step: &Step, glimpse: Glimpse<'a>) -> Self {
        let slot = match step {
            _ if self.value.is_unknown() => None,
            Step::Element { .. } => glimpse.index().map(Slot::Item),
            named => Some(Slot::from(named)),
        };
        let position =
            self.position.as_ref().zip(slot).map(|(at, slot)| [at, &[slot][..]].concat());
        Self { value: glimpse.value, position, present: glimpse.present }
    }

    /// The index of this element in its list or set.
    pub fn index(&self) -> Option<usize> {
        match self.position.as_ref()?.last()? {
            Slot::Item(index) if self.present => Some(*index),
            _ => None,
        }
    }
}

/// One place in all three values.
#[derive(Clone)]
pub struct Site<'a> {
    pub node: Node<'a>,
    pub path: Vec<Step>,
    pub config: Side<'a>,
    pub prior: Side<'a>,
    pub planned: Side<'a>,
    /// An unknown in this element or one above it may yet change what it pairs with.
    pub doubtful: bool,
    /// This element's identity is missing or not unique.
    pub nameless: bool,
    /// Inside an element that prior lacks, the position in prior of its collection.
    pub collection: Option<Rc<[Slot]>>,
}

impl<'a> Site<'a> {
    pub fn root(
        schema: &'a Block,
        config: &'a Value,
        prior: &'a Value,
        planned: &'a Value,
    ) -> Self {
        Self::at(schema.root(), [config, prior, planned])
    }

    /// The root of values that `node` describes.
    pub fn at(node: Node<'a>, [config, prior, planned]: [&'a Value; 3]) -> Self {
        let side = |value: &'a Value| Side {
            value,
            position: Some(Vec::new()),
            present: !value.is_null(),
        };
        Self {
            node,
            path: Vec::new(),
            config: side(config),
            prior: side(prior),
            planned: side(planned),
            doubtful: false,
            nameless: false,
            collection: None,
        }
    }

    /// This place with `value` as config and as planned, and nothing to compare it with.
    pub fn alone(&self, value: &'a Value, compared: Compared) -> Self {
        let (given, none) = (Side { value, position: None, present: true }, Side::absent(&NULL));
        let (config, planned) = match compared {
            Compared::Config => (given, none.clone()),
            Compared::Planned => (none.clone(), given),
        };
        let path = self.path.clone();
        Self { config, planned, prior: none, path, doubtful: false, collection: None, ..*self }
    }

    pub fn down(&self, branch: &Branch<'a>) -> Self {
        let Branch { step, config, prior, planned, doubtful, nameless } = branch;
        let (node, collection) = match step {
            Step::Element { index, .. } => {
                (self.node.item(*index), (!prior.present).then(|| self.place().into()))
            }
            Step::Attribute(name) | Step::Key(name) => {
                (self.node.field(name), self.collection.clone())
            }
        };
        Self {
            node,
            path: [&self.path, std::slice::from_ref(step)].concat(),
            config: self.config.down(step, *config),
            prior: self.prior.down(step, *prior),
            planned: self.planned.down(step, *planned),
            doubtful: *doubtful,
            nameless: *nameless,
            collection,
        }
    }

    pub fn side(&self, compared: Compared) -> &Side<'a> {
        match compared {
            Compared::Config => &self.config,
            Compared::Planned => &self.planned,
        }
    }

    /// The position in prior, or else that of the collection which would get this element.
    pub fn place(&self) -> Position {
        self.prior.position.as_deref().or(self.collection.as_deref()).unwrap_or_default().into()
    }

    pub fn is_element(&self) -> bool {
        matches!(self.path.last(), Some(Step::Element { .. }))
    }

    /// Whether the provider chooses this attribute's value, because the configuration does not.
    pub fn is_left_to_provider(&self) -> bool {
        self.node.is_computed() && self.config.value.is_null()
    }
}

/// The value that a walk compares with prior.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compared {
    Config,
    Planned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A primitive, an unknown, or two values of different kinds.
    Leaf,
    /// An object whose attributes the schema fixes.
    Object,
    /// A map, or an object inside a dynamic value.
    Map,
    /// A list, set or tuple.
    Seq,
}

/// How one rule pairs the parts of the values up.
#[derive(Clone, Copy)]
pub struct Walk<'r> {
    pub compared: Compared,
    pub match_by: &'r [MatchBy],
    /// Where two elements without identities may differ and still pair.
    pub loose: &'r [Pattern],
    /// Lists that pair by content, as sets do.
    pub by_content: &'r [Pattern],
    /// The strings to [open](Self::open) before the walk.
    pub decode: &'r [Decode],
}

impl<'r> Walk<'r> {
    pub fn new(compared: Compared, match_by: &'r [MatchBy], loose: &'r [Pattern]) -> Self {
        Self { compared, match_by, loose, by_content: &[], decode: &[] }
    }

    pub fn shape(&self, site: &Site<'_>) -> Shape {
        match (site.side(self.compared).value, site.prior.value) {
            (Value::Map(..), Value::Map(..) | Value::Null(_))
            | (Value::Null(_), Value::Map(..)) => {
                if site.node.has_fixed_names() {
                    Shape::Object
                } else {
                    Shape::Map
                }
            }
            (compared @ Value::Seq(..), prior @ Value::Seq(..))
                if compared.is_set() != prior.is_set() =>
            {
                Shape::Leaf
            }
            (Value::Seq(..), Value::Seq(..) | Value::Null(_))
            | (Value::Null(_), Value::Seq(..)) => Shape::Seq,
            _ => Shape::Leaf,
        }
    }

    /// The site of each of the [branches](Self::branches).
    pub fn children<'s, 'a, F: Fn(&Step) -> bool>(
        &self,
        site: &'s Site<'a>,
        wanted: F,
    ) -> impl DoubleEndedIterator<Item = Site<'a>> + ExactSizeIterator + use<'s, 'a, F> {
        self.branches(site, wanted).into_iter().map(|branch| site.down(&branch))
    }

    /// The children of `site` that are, or compared to, a part of `pattern`.
    pub fn toward<'a>(
        &self,
        site: &Site<'a>,
        pattern: &Pattern,
        from: Progress,
    ) -> impl DoubleEndedIterator<Item = (Site<'a>, Progress)> {
        let children = self.children(site, move |step| pattern.advance(from, step).is_live());
        children.map(move |child| {
            let progress = child.advance(pattern, from);
            (child, progress)
        })
    }

    /// The outermost sites that `pattern` names.
    pub fn named<'a>(&self, root: &Site<'a>, pattern: &Pattern) -> Vec<Site<'a>> {
        let (mut found, mut waiting) =
            (Vec::new(), Vec::from_iter(self.toward(root, pattern, pattern.start())));
        while let Some((site, progress)) = waiting.pop() {
            match progress.inside {
                true => found.push(site),
                false => waiting.extend(self.toward(&site, pattern, progress)),
            }
        }
        found.reverse();
        found
    }

    /// The outermost sites that `pattern` names and at which the compared value is not plainly the same as
    /// prior, each with `true`; and, with `false`, the unknowns on the way to such sites.
    pub fn differing<'a>(&self, root: &Site<'a>, pattern: &Pattern) -> Vec<(Site<'a>, bool)> {
        let (mut found, mut waiting) = (Vec::new(), vec![(root.clone(), pattern.start())]);
        while let Some((site, progress)) = waiting.pop() {
            let compared = site.side(self.compared).value;
            if site.node.write_only || (compared == site.prior.value && !site.doubtful) {
                continue;
            }
            if (progress.inside && !site.path.is_empty()) || compared.is_unknown() {
                found.push((site, progress.inside));
            } else {
                waiting.extend(self.toward(&site, pattern, progress).rev());
            }
        }
        found
    }
}

impl Site<'_> {
    /// The progress of `pattern` here, given its progress one step up.
    pub fn advance(&self, pattern: &Pattern, from: Progress) -> Progress {
        self.path.last().map_or(from, |step| pattern.advance(from, step))
    }
}

/// Whether `path` is at or below one of `patterns`.
pub fn covers(patterns: &[Pattern], path: &[Step]) -> bool {
    patterns.iter().any(|pattern| pattern.progress(path).inside)
}

/// Whether `path` is at, below or on the way to one of `patterns`.
pub fn touches(patterns: &[Pattern], path: &[Step]) -> bool {
    patterns.iter().any(|pattern| pattern.progress(path).is_live())
}

/// Says which next steps from `path` touch one of `patterns`.
pub fn next_steps<'p>(patterns: &'p [Pattern], path: &[Step]) -> impl Fn(&Step) -> bool + use<'p> {
    let reached: Vec<Progress> = patterns.iter().map(|pattern| pattern.progress(path)).collect();
    move |step| {
        patterns.iter().zip(&reached).any(|(pattern, from)| pattern.advance(*from, step).is_live())
    }
}
