//! The units of a value: a leaf, a key, a member, an identified element, an order. Several trees of
//! one path are cut into them side by side.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Digester, Tree};
use crate::value::{Number, Text, Value};

/// One unit in each of `N` trees.
pub type Unit<'t, const N: usize> = [Option<&'t Tree>; N];

/// How a unit is cut into smaller ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// Not at all.
    Leaf,
    Attributes,
    /// Into entries that a key or their content identifies, and their order.
    Entries,
    /// A list of plain values without identities.
    Members,
    /// A list of objects without identities.
    Indexes,
}

impl Cut {
    /// The cut that suits all of `trees`.
    pub fn of(trees: &[Option<&Tree>]) -> Self {
        let cut = |tree: &Tree| match tree {
            _ if tree.is_mark() => None,
            Tree::Leaf(_) => Some(Self::Leaf),
            Tree::Attributes(_) => Some(Self::Attributes),
            Tree::Entries(all) if all.first().is_some_and(|(key, _)| key == "0") => {
                let is_plain = all.iter().all(|(_, tree)| matches!(tree, Tree::Leaf(_)));
                Some(if is_plain { Self::Members } else { Self::Indexes })
            }
            Tree::Entries(_) => Some(Self::Entries),
        };
        let common = |a, b| match (a, b) {
            _ if a == b => a,
            (Self::Members, Self::Indexes) | (Self::Indexes, Self::Members) => Self::Indexes,
            _ => Self::Leaf,
        };
        trees.iter().flatten().copied().filter_map(cut).reduce(common).unwrap_or(Self::Leaf)
    }
}

pub fn attributes<'t, const N: usize>(
    unit: Unit<'t, N>,
) -> impl Iterator<Item = (&'t Text, Unit<'t, N>)> {
    let names = unit.into_iter().flatten().filter_map(|tree| match tree {
        Tree::Attributes(all) => Some(all.keys()),
        _ => None,
    });
    let names: BTreeSet<&Text> = names.flatten().collect();
    names.into_iter().map(move |name| (name, unit.map(|tree| tree?.attribute(name))))
}

/// The elements at the first `length` indexes.
pub fn indexes<const N: usize>(
    unit: Unit<'_, N>,
    length: usize,
) -> impl Iterator<Item = Unit<'_, N>> {
    (0..length).map(move |index| unit.map(|tree| tree?.entry(Some(index))))
}

/// The same, without the marks of those that hold nothing.
pub fn contents<const N: usize>(
    unit: Unit<'_, N>,
    length: usize,
) -> impl Iterator<Item = Unit<'_, N>> {
    indexes(unit, length).map(|unit| unit.map(|tree| tree.filter(|tree| !tree.is_mark())))
}

/// Of an entry. A collection may have very many, each with several of these.
pub type Index = u32;

/// One entry of a collection.
pub struct Row<'t, const N: usize> {
    /// Empty if only its content identifies it.
    pub key: &'t str,
    pub unit: Unit<'t, N>,
    /// Its index in each tree that has it.
    pub at: [Option<Index>; N],
}

/// The entries of a collection, those of the first tree first. The occurrences of a key pair up in
/// order. An entry without a key joins the row that `fit`, given the number of its tree, rates highest.
pub fn rows<'t, const N: usize>(
    unit: Unit<'t, N>,
    fit: impl Fn(usize, &Tree, &Row<'t, N>) -> Option<usize>,
) -> Vec<Row<'t, N>> {
    let mut rows: Vec<Row<'t, N>> = Vec::new();
    let mut keyless = Vec::new();
    // For each key, its first row. Each row leads to the next of its key.
    let (mut first, mut next) = (HashMap::<&str, usize>::new(), HashMap::<usize, usize>::new());
    for (side, tree) in unit.into_iter().enumerate() {
        // For each key that this tree repeats, the last row that it has taken.
        let mut taken: HashMap<usize, usize> = HashMap::new();
        for (index, (key, entry)) in Tree::entries(tree).iter().enumerate() {
            let is_free = |number: &usize| {
                rows.get(*number).is_some_and(|row| row.at.get(side) == Some(&None))
            };
            let new = rows.len();
            let number =
                if key.is_empty() {
                    let rated =
                        keyless.iter().rev().copied().filter(is_free).filter_map(|number| {
                            Some((fit(side, entry, rows.get(number)?)?, number))
                        });
                    rated.max_by_key(|(rating, _)| *rating).map_or(new, |(_, number)| number)
                } else {
                    match *first.entry(key).or_insert(new) {
                        first if first == new || is_free(&first) => first,
                        first => {
                            let last = taken.entry(first).or_insert(first);
                            *last = *next.entry(*last).or_insert(new);
                            *last
                        }
                    }
                };
            if number == new {
                keyless.extend(key.is_empty().then_some(new));
                rows.push(Row { key, unit: unit.map(|tree| tree?.entry(None)), at: [None; N] });
            }
            if let Some(row) = rows.get_mut(number)
                && let Some((part, at)) = row.unit.iter_mut().zip(&mut row.at).nth(side)
            {
                (*part, *at) = (Some(entry), Some(index as Index));
            }
        }
    }
    rows
}

/// Whether the entries that two trees share, given by their indexes in both, have one order.
pub fn same_order(indexes: impl Iterator<Item = (Option<Index>, Option<Index>)>) -> bool {
    let mut shared = Vec::from_iter(indexes.filter_map(|(first, second)| first.zip(second)));
    shared.sort_unstable();
    shared.is_sorted_by_key(|(_, second)| *second)
}

/// Whether the entries that two trees share stand in the second as in the first. Each is given by its
/// key and its indexes in both. Of equal keys, any may be the one that is meant.
pub fn stay_in_order<'t>(
    entries: impl Iterator<Item = (&'t str, Option<Index>, Option<Index>)> + Clone,
) -> bool {
    let first = entries.clone().filter_map(|(key, first, second)| Some((second.and(first)?, key)));
    let second = entries.clone().filter_map(|(key, _, second)| Some((second?, key)));
    let mut second = BTreeMap::from_iter(second).into_values();
    same_order(entries.map(|(_, first, second)| (first, second)))
        || BTreeMap::from_iter(first)
            .into_values()
            .all(|key| !key.is_empty() && second.any(|it| it == key))
}

/// The keys that are written more or less often than the ledger has them, given each entry's indexes in
/// both. Nothing tells which of equal entries has come or gone, and so where the others once stood.
pub fn recounted_keys<'t>(
    entries: impl Iterator<Item = (&'t str, Option<Index>, Option<Index>)>,
) -> HashSet<&'t str> {
    entries
        .filter(|(_, written, base)| written.is_some() != base.is_some())
        .map(|it| it.0)
        .collect()
}

/// The leaves that the legacy SDK does not tell from null.
pub struct Zeros([Tree; 3]);

impl Zeros {
    pub fn new(digester: &Digester<'_>) -> Self {
        let zeros: [Value; 3] = ["".into(), false.into(), Number::from(0).into()];
        Self(zeros.map(|zero| digester.leaf(&zero)))
    }

    /// Whether `state` has what `wanted` sets. It may have more attributes.
    pub fn shows(&self, state: Option<&Tree>, wanted: Option<&Tree>) -> bool {
        let is_value = |zero: &Tree| zero.is_empty() || self.0.contains(zero);
        match (state, wanted) {
            _ if state == wanted || wanted.is_some_and(Tree::is_unknown) => true,
            (Some(Tree::Attributes(state)), Some(Tree::Attributes(wanted))) => {
                wanted.iter().all(|(name, wanted)| self.shows(state.get(name), Some(wanted)))
            }
            (Some(Tree::Entries(live)), Some(Tree::Entries(ours))) if live.len() == ours.len() => {
                let fit = |_, entry: &Tree, row: &Row<'_, 2>| {
                    let [wanted, _] = row.unit;
                    self.shows(Some(entry), wanted).then(|| wanted.map_or(0, Tree::size))
                };
                let rows = rows([wanted, state], fit);
                let is_shown =
                    |&Row { unit: [wanted, state], .. }: &Row<'_, 2>| self.shows(state, wanted);
                rows.len() == ours.len() && rows.iter().all(is_shown)
            }
            // In a document or a dynamic value, `0`, `false` and `[]` can take each other's place.
            (Some(state), Some(wanted)) if [state, wanted].into_iter().all(is_value) => false,
            _ => self.is_zero(state) && self.is_zero(wanted),
        }
    }

    /// Whether `planned` leaves out an attribute that `stored` has.
    pub fn unsets(&self, planned: Option<&Tree>, stored: Option<&Tree>) -> bool {
        match (planned, stored) {
            (Some(Tree::Attributes(_)), Some(Tree::Attributes(_))) => attributes([planned, stored])
                .any(|(_, [planned, stored])| self.unsets(planned, stored)),
            _ => planned.is_none() && !self.is_zero(stored),
        }
    }

    /// Whether two states or plans have the same.
    pub fn alike(&self, first: Option<&Tree>, second: Option<&Tree>) -> bool {
        self.shows(first, second) && self.shows(second, first)
    }

    /// Whether any unit has moved from how it was stored to how it is written.
    pub fn has_moved_to(&self, unit @ [written, stored, live]: Unit<'_, 3>) -> bool {
        let fit = |_, entry: &Tree, row: &Row<'_, 3>| {
            self.shows(Some(entry), row.unit.into_iter().flatten().next()).then_some(0)
        };
        let is_met = |row: &Row<'_, 3>| match row.at.map(|at| at.is_some()) {
            [true, false, true] => true,
            [false, true, false] => written.is_some() || live.is_none(),
            [true, true, true] => self.has_moved_to(row.unit),
            _ => false,
        };
        match Cut::of(&unit) {
            _ if stored == live || stored == written => false,
            Cut::Leaf | Cut::Members => self.shows(live, written) && !self.shows(stored, written),
            Cut::Attributes => attributes(unit).any(|(_, unit)| self.has_moved_to(unit)),
            Cut::Indexes => {
                indexes(unit, Tree::entries(written).len()).any(|it| self.has_moved_to(it))
            }
            Cut::Entries => {
                let rows = rows(unit, fit);
                let as_stored = same_order(
                    rows.iter().map(|&Row { at: [written, stored, _], .. }| (written, stored)),
                );
                let as_live = same_order(
                    rows.iter().map(|&Row { at: [written, _, live], .. }| (written, live)),
                );
                rows.iter().any(is_met) || (as_live && !as_stored)
            }
        }
    }

    pub fn is_zero(&self, tree: Option<&Tree>) -> bool {
        tree.is_none_or(|tree| tree.is_mark() || self.0.contains(tree))
    }
}
