//! What rules want done, before the check has decided.

mod bulk;
mod documents;
mod proposer;

use std::collections::BTreeMap;

pub use bulk::Bulk;
pub use documents::TextEdits;
pub use proposer::{Proposer, Reach};

use super::check::{Claim, Intent};
use super::edit::{Arrangement, Edit, Op};
use super::record::OwnedPath;
use super::report::Report;
use super::walk::site::{Compared, Site, Walk};
use crate::policy::{Decode, Kind, MatchBy, Rule, may_overlap};
use crate::value::{Glob, Pattern, Position, Selector, Slot};

/// One change of the question or the answer, what it claims, and what to report if it is made.
#[derive(Clone)]
pub struct Proposal<'p, C> {
    pub change: C,
    pub claim: Claim,
    pub report: Report<'p>,
}

impl Claim {
    pub fn at(site: &Site<'_>, intent: Intent) -> Self {
        Self { place: site.place(), intent }
    }

    /// Whether one of `patterns` may name this place, or one above or inside it, however elements are paired.
    pub fn may_touch(&self, patterns: &[Pattern]) -> bool {
        let selector = |slot: &Slot| match slot {
            Slot::Field(name) => Selector::Name(Glob(name.clone())),
            Slot::Item(_) => Selector::Each,
        };
        let place = Pattern(self.place.iter().map(selector).collect());
        patterns
            .iter()
            .any(|it| it.0.is_empty() || it.0.contains(&Selector::Deep) || may_overlap(it, &place))
    }
}

/// How several rules together pair elements. Where two name identities for one collection, the
/// first does.
#[derive(Default)]
pub struct Pairing {
    match_by: Vec<MatchBy>,
    loose: Vec<Pattern>,
    by_content: Vec<Pattern>,
    decode: Vec<Decode>,
}

impl Pairing {
    pub fn of<'p>(rules: impl IntoIterator<Item = &'p Rule>) -> Self {
        let mut rules: Vec<&Rule> = rules.into_iter().collect();
        rules.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let mut all = Self::default();
        for rule in rules {
            let is_new = |key: &&MatchBy| {
                all.match_by.iter().all(|known| known.collection != key.collection)
            };
            let keys: Vec<MatchBy> = rule.match_by.iter().filter(is_new).cloned().collect();
            all.match_by.extend(keys);
            all.decode.extend_from_slice(&rule.decode);
            all.loose.extend_from_slice(match &rule.kind {
                Kind::Own(own) => {
                    let collections = OwnedPath::all(rule, own).filter(|path| path.elements);
                    all.by_content.extend(collections.map(|path| path.pattern));
                    &own.attributes
                }
                Kind::Equivalent(equivalent) => &equivalent.attributes,
                Kind::Reveal(reveal) => &reveal.attributes,
                Kind::Fill(fill) => fill.only_changed.as_deref().unwrap_or_default(),
                Kind::Recompute(_) | Kind::Deny(_) | Kind::DenyPlan(_) => &[],
            });
        }
        all
    }

    pub fn walk(&self) -> Walk<'_> {
        let Self { match_by, loose, by_content, decode } = self;
        Walk { compared: Compared::Planned, match_by, loose, by_content, decode }
    }
}

/// `edits` as one edit a position, outermost first, and the positions at which they contradict
/// each other and all give way. Such a position may lie inside a document.
pub fn settle<'e>(edits: impl IntoIterator<Item = &'e Edit>) -> (Vec<Edit>, Vec<Position>) {
    let mut places: BTreeMap<Position, Option<Op>> = BTreeMap::new();
    for Edit { at, op } in edits {
        let settled = places.entry(at.clone()).or_insert_with(|| Some(op.clone()));
        *settled = settled.take().and_then(|settled| combine(settled, op.clone()));
    }
    for at in crossed(&places) {
        places.insert(at, None);
    }
    let (mut settled, mut contested) = (Vec::new(), Vec::new());
    for (at, op) in places {
        match op {
            Some(Op::Inside { format, from, edits, is_edited }) => {
                let (edits, inner) = settle(&edits);
                contested.extend(inner.into_iter().map(|inner| [at.clone(), inner].concat()));
                settled.push(Edit { at, op: Op::Inside { format, from, edits, is_edited } });
            }
            Some(op) => settled.push(Edit { at, op }),
            None => contested.push(at),
        }
    }
    (settled, contested)
}

/// The arrangements that disagree with an edit inside them on which live element is which.
fn crossed(places: &BTreeMap<Position, Option<Op>>) -> Vec<Position> {
    let mut crossed = Vec::new();
    for (at, op) in places {
        let Some(Op::Arrange(Arrangement { from, live, .. })) = op else { continue };
        for (inner, op) in
            places.range(at.clone()..).skip(1).take_while(|(inner, _)| inner.starts_with(at))
        {
            let (
                Some(
                    Op::Keep(source)
                    | Op::Remove(source)
                    | Op::Set { from: source, .. }
                    | Op::Inside { from: source, .. }
                    | Op::Arrange(Arrangement { from: source, .. }),
                ),
                Some(Slot::Item(index)),
            ) = (op, inner.get(at.len()))
            else {
                continue;
            };
            if source.get(from.len())
                != live.get(*index).copied().flatten().map(Slot::Item).as_ref()
            {
                crossed.push(at.clone());
            }
        }
    }
    crossed
}

fn combine(a: Op, b: Op) -> Option<Op> {
    match (a, b) {
        (a, b) if a == b => Some(a),
        (Op::Keep(from), Op::Unknown | Op::Arrange(_) | Op::Inside { .. })
        | (Op::Unknown | Op::Arrange(_) | Op::Inside { .. }, Op::Keep(from)) => {
            Some(Op::Keep(from))
        }
        (Op::Unknown, _) | (_, Op::Unknown) => Some(Op::Unknown),
        (Op::Arrange(mut a), Op::Arrange(b)) if a.live == b.live && a.from == b.from => {
            a.live_order |= b.live_order;
            a.add.extend(b.add);
            a.drop.extend(b.drop);
            Some(Op::Arrange(a))
        }
        (
            Op::Inside { format, from, mut edits, is_edited },
            Op::Inside { format: other, from: source, edits: more, is_edited: too },
        ) if format == other && from == source => {
            edits.extend(more);
            Some(Op::Inside { format, from, edits, is_edited: is_edited || too })
        }
        _ => None,
    }
}
