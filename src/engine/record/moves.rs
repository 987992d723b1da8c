//! An element of a list without identities is recorded at its index. If it has a name, its past goes
//! with it when both the configuration and the live object have it at another.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use smol_str::ToSmolStr;

use super::units::Unit;
use super::{Token, Tree};

impl Tree {
    /// Puts each named element at the index at which both `sides` have it.
    pub(super) fn follow(&mut self, sides: Unit<'_, 2>) {
        match self {
            Self::Attributes(ours) => {
                for (name, tree) in Arc::make_mut(ours).iter_mut().filter(|it| it.1.has_names()) {
                    tree.follow(sides.map(|side| side?.attribute(name)));
                }
            }
            Self::Entries(ours) => {
                let sides = sides.map(Self::entries);
                let mut all = rearranged(ours, sides);
                let by_key =
                    sides.map(|it| HashMap::<_, _>::from_iter(it.iter().map(|(a, b)| (a, b))));
                for (key, tree) in all.iter_mut().filter(|it| it.1.has_names()) {
                    tree.follow(by_key.each_ref().map(|side| side.get(key).copied()));
                }
                *ours = all.into();
            }
            Self::Leaf(_) => {}
        }
    }

    /// Whether there is a named element anywhere below.
    pub(super) fn has_names(&self) -> bool {
        self.parts().any(|part| part.name().is_some() || part.has_names())
    }
}

type List = [(Token, Tree)];

fn name(list: &List, at: usize) -> Option<&Tree> {
    list.get(at)?.1.name()
}

/// For each name that `live` has, but not everywhere that `ours` has it, its indexes in both.
pub fn moves<'t>(
    ours: &'t List,
    live: &'t List,
) -> impl Iterator<Item = (&'t Tree, [Vec<usize>; 2])> {
    let [then, mut now] = [ours, live].map(|list| {
        let mut indexes: BTreeMap<&Tree, Vec<usize>> = BTreeMap::new();
        for (its, at) in (0..list.len()).filter_map(|at| name(list, at).zip(Some(at))) {
            indexes.entry(its).or_default().push(at);
        }
        indexes
    });
    let moved = then.into_iter().filter(move |(its, from)| !is_at_all(live, its, from));
    moved.filter_map(move |(its, from)| Some((its, [from, now.remove(its)?])))
}

fn is_at_all(list: &List, its: &Tree, indexes: &[usize]) -> bool {
    indexes.iter().all(|at| name(list, *at) == Some(its))
}

/// Of several elements with one name, any may be the one that is now at an index.
fn rearranged(ours: &List, [written, live]: [&List; 2]) -> Vec<(Token, Tree)> {
    let (mut left, mut arrived) = (Vec::new(), Vec::new());
    for (its, [from, to]) in
        moves(ours, live).filter(|(its, [from, _])| !is_at_all(written, its, from))
    {
        let is_written = |at: &usize| name(written, *at) == Some(its);
        match (from.as_slice(), to.as_slice()) {
            (&[from], &[to]) if is_written(&to) => {
                left.push((from, Tree::bare()));
                arrived.extend(ours.get(from).map(|(_, tree)| (to, tree.clone())));
            }
            _ => arrived
                .extend(to.into_iter().filter(is_written).map(|at| (at, Tree::unknown().clone()))),
        }
    }
    let mut all = ours.to_vec();
    for (at, tree) in left.into_iter().chain(arrived) {
        all.extend((all.len()..=at).map(|index| (index.to_smolstr(), Tree::bare())));
        if let Some(entry) = all.get_mut(at) {
            entry.1 = tree;
        }
    }
    all
}
