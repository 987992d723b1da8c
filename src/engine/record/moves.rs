//! An element of a list without identities is recorded at its index. If it has a name, its past goes
//! with it when the live list is rearranged.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use smol_str::ToSmolStr;

use super::{Token, Tree};

impl Tree {
    /// Puts each named element at the index at which `live` has it.
    pub(super) fn follow(&mut self, live: &Self) {
        match (self, live) {
            (Self::Attributes(ours), _) => {
                for (name, tree) in Arc::make_mut(ours).iter_mut().filter(|it| it.1.has_names()) {
                    live.attribute(name).into_iter().for_each(|live| tree.follow(live));
                }
            }
            (Self::Entries(ours), Self::Entries(live)) => {
                let mut all = rearranged(ours, live);
                let live: HashMap<_, _> = live.iter().map(|(key, tree)| (key, tree)).collect();
                for (key, tree) in all.iter_mut().filter(|it| it.1.has_names()) {
                    live.get(key).into_iter().for_each(|live| tree.follow(live));
                }
                *ours = all.into();
            }
            _ => {}
        }
    }

    /// Whether there is a named element anywhere below.
    pub(super) fn has_names(&self) -> bool {
        self.parts().any(|part| part.name().is_some() || part.has_names())
    }
}

fn rearranged(ours: &[(Token, Tree)], live: &[(Token, Tree)]) -> Vec<(Token, Tree)> {
    fn name(list: &[(Token, Tree)], at: usize) -> Option<&Tree> {
        list.get(at)?.1.name()
    }
    let recorded =
        BTreeMap::from_iter((0..ours.len()).filter_map(|at| name(ours, at).zip(Some(at))));
    let moves = Vec::from_iter((0..live.len()).filter_map(|to| {
        let its = name(live, to);
        let from = *recorded.get(its?)?;
        (name(live, from) != its && name(ours, to) != its).then_some((from, to))
    }));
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
