//! Which element of a list in a text each element to be written comes from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::value::Value;

/// For each of `new`, an index into `old`, none twice: an equal element, or else the one with which
/// it shares the most leaves that no other has, or else the one in its place.
pub fn origins(new: &[Value], old: &[Value]) -> Vec<Option<usize>> {
    let mut pairs = Pairs { origins: vec![None; new.len()], is_taken: vec![false; old.len()] };
    for (at, _) in new.iter().zip(old).enumerate().filter(|(_, (new, old))| new == old) {
        pairs.join(at, at);
    }
    pairs.join_equals(new, old);
    pairs.join_similar(new, old);
    for at in 0..new.len().min(old.len()) {
        pairs.join(at, at);
    }
    pairs.origins
}

struct Pairs {
    origins: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs {
    fn join_equals(&mut self, new: &[Value], old: &[Value]) {
        let mut equals: HashMap<&Value, Vec<usize>> = HashMap::new();
        for (from, item) in self.free(old).into_iter().rev() {
            equals.entry(item).or_default().push(from);
        }
        for (at, item) in self.lacking(new) {
            if let Some(from) = equals.get_mut(item).and_then(Vec::pop) {
                self.join(at, from);
            }
        }
    }

    fn join_similar(&mut self, new: &[Value], old: &[Value]) {
        let mut sole_holder: HashMap<u64, Option<usize>> = HashMap::new();
        for (from, item) in self.free(old) {
            leaves(item, 0, &mut |leaf| {
                let holder = sole_holder.entry(leaf).or_insert(Some(from));
                *holder = holder.filter(|holder| *holder == from);
            });
        }
        let mut shared: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        for (at, item) in self.lacking(new) {
            leaves(item, 0, &mut |leaf| {
                if let Some(Some(from)) = sole_holder.get(&leaf) {
                    *shared.entry((at, *from)).or_default() += 1;
                }
            });
        }
        let mut shared: Vec<_> = shared.into_iter().collect();
        shared.sort_by_key(|((at, from), count)| (Reverse(*count), at != from));
        for ((at, from), _) in shared {
            self.join(at, from);
        }
    }

    /// Does nothing if either is paired already.
    fn join(&mut self, at: usize, from: usize) {
        if let (Some(origin @ None), Some(is_taken @ false)) =
            (self.origins.get_mut(at), self.is_taken.get_mut(from))
        {
            (*origin, *is_taken) = (Some(from), true);
        }
    }

    fn lacking<'a>(&self, new: &'a [Value]) -> Vec<(usize, &'a Value)> {
        new.iter().enumerate().filter(|(at, _)| self.origins.get(*at) == Some(&None)).collect()
    }

    fn free<'a>(&self, old: &'a [Value]) -> Vec<(usize, &'a Value)> {
        old.iter()
            .enumerate()
            .filter(|(from, _)| self.is_taken.get(*from) == Some(&false))
            .collect()
    }
}

/// Visits a hash of each leaf together with the keys that lead to it.
fn leaves(value: &Value, path: u64, visit: &mut impl FnMut(u64)) {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    if !value.is_container() {
        visit(hasher.hash_one((path, value)));
    }
    for item in value.items() {
        leaves(item, path, visit);
    }
    for (key, field) in value.fields() {
        leaves(field, hasher.hash_one((path, key)), visit);
    }
}
