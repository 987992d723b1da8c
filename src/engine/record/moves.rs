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

/// For each named element of `ours` that `live` has at another index, the two indexes.
pub fn moves(ours: &List, live: &List) -> impl Iterator<Item = (usize, usize)> {
    let recorded =
        BTreeMap::from_iter((0..ours.len()).filter_map(|at| name(ours, at).zip(Some(at))));
    (0..live.len()).filter_map(move |to| {
        let its = name(live, to);
        let from = *recorded.get(its?)?;
        (name(live, from) != its && name(ours, to) != its).then_some((from, to))
    })
}

fn rearranged(ours: &List, [written, live]: [&List; 2]) -> Vec<(Token, Tree)> {
    let is_written = |&(_, to): &(usize, usize)| name(written, to) == name(live, to);
    let moves = Vec::from_iter(moves(ours, live).filter(is_written));
    let mut all = ours.to_vec();
    let length = moves.last().map_or(0, |(_, to)| to + 1);
    all.extend((ours.len()..length).map(|at| (at.to_smolstr(), Tree::bare())));
    let left = moves.iter().map(|&(from, _)| (from, Tree::bare()));
    let arrived = moves.iter().filter_map(|&(from, to)| Some((to, ours.get(from)?.1.clone())));
    for (at, tree) in left.chain(arrived) {
        if let Some(entry) = all.get_mut(at) {
            entry.1 = tree;
        }
    }
    all
}
