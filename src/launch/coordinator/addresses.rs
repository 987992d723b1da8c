//! Which addresses go with which stored object, and with each value that is made from it.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use crate::value::Text;
use crate::workspace::instances::{Digests, Instance};

/// A digest of a type's name and a value, which stays the same on the value's way through the CLI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature(pub u64);

/// Those of all the objects that look alike. Empty if that of any one is not known.
pub type Addresses = BTreeSet<Text>;

#[derive(Default)]
pub struct AddressIndex {
    /// By type and digest.
    stored: HashMap<(Text, String), Addresses>,
    by_id: HashMap<(Text, String), Addresses>,
    by_signature: HashMap<Signature, Addresses>,
    tainted: Addresses,
    marked: HashMap<Text, Vec<Text>>,
}

impl AddressIndex {
    /// `addresses` gives those of the object that the state has at an address.
    pub fn new(instances: Vec<Instance>, addresses: impl Fn(Text) -> Addresses) -> Self {
        let mut index = Self::default();
        for Instance { address, type_name, digests: Digests { whole, id }, is_tainted, marked } in
            instances
        {
            index.tainted.extend(is_tainted.then(|| address.clone()));
            let addresses = addresses(address);
            for address in addresses.iter().filter(|_| !marked.is_empty()) {
                index.marked.entry(address.clone()).or_default().extend_from_slice(&marked);
            }
            if let Some(id) = id {
                add(&mut index.by_id, (type_name.clone(), id), addresses.clone());
            }
            add(&mut index.stored, (type_name, whole), addresses);
        }
        index
    }

    pub fn all(&self) -> impl Iterator<Item = &Text> {
        self.stored.values().flatten()
    }

    pub fn tainted(&self) -> &Addresses {
        &self.tainted
    }

    /// The top-level attributes that hold a sensitive value, in any object at one of `addresses`.
    pub fn marked(&self, addresses: &[Text]) -> Vec<Text> {
        addresses.iter().filter_map(|it| self.marked.get(it)).flatten().cloned().collect()
    }

    /// The addresses of each group of objects that are stored alike.
    pub fn twins(&self) -> impl Iterator<Item = &Addresses> {
        self.stored.values().filter(|addresses| addresses.len() > 1)
    }

    /// A later phase loads what an earlier one refreshed, whose signature is known already. The id serves
    /// where the CLI has taken out attributes that the provider no longer has.
    pub fn load(&mut self, type_name: Text, Digests { whole, id }: Digests, signature: Signature) {
        let found = match self.stored.get(&(type_name.clone(), whole)) {
            None if self.by_signature.contains_key(&signature) => return,
            None => id.and_then(|id| self.by_id.get(&(type_name, id))),
            found => found,
        };
        add(&mut self.by_signature, signature, found.cloned().unwrap_or_default());
    }

    pub fn follow(&mut self, from: Signature, to: Signature) {
        let addresses = self.addresses(from);
        add(&mut self.by_signature, to, addresses);
    }

    pub fn disown(&mut self, signature: Signature) {
        self.by_signature.insert(signature, Addresses::new());
    }

    pub fn addresses(&self, signature: Signature) -> Addresses {
        self.by_signature.get(&signature).cloned().unwrap_or_default()
    }
}

fn add<K: Eq + Hash>(map: &mut HashMap<K, Addresses>, key: K, more: Addresses) {
    let known = map.entry(key).or_insert_with(|| more.clone());
    if more.is_empty() {
        known.clear();
    } else if !known.is_empty() {
        known.extend(more);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digests(whole: &str, id: &str) -> Digests {
        Digests { whole: whole.into(), id: Some(id.into()) }
    }

    fn index() -> AddressIndex {
        let stored = [("t.a", "A", "1"), ("t.b", "B", "1"), ("t.c", "C", "2"), ("t.d", "C", "2")];
        let instances = stored.map(|(address, whole, id)| Instance {
            address: address.into(),
            type_name: "t".into(),
            digests: digests(whole, id),
            is_tainted: false,
            marked: Vec::new(),
        });
        AddressIndex::new(instances.into(), |address| [address].into())
    }

    fn found(index: &AddressIndex, signature: u64) -> String {
        Vec::from_iter(index.addresses(Signature(signature))).join(" ")
    }

    #[test]
    fn an_object_gets_every_address_that_could_be_its_own() {
        for (type_name, whole, id, addresses) in [
            ("t", "A", "1", "t.a"),
            ("t", "C", "2", "t.c t.d"),
            ("t", "stripped", "1", "t.a t.b"),
            ("t", "new", "3", ""),
            ("other", "A", "1", ""),
        ] {
            let mut index = index();
            index.load(type_name.into(), digests(whole, id), Signature(1));
            assert_eq!(found(&index, 1), addresses);
        }
    }

    #[test]
    fn addresses_follow_a_refresh_into_the_next_phase_but_never_pass_to_an_import() {
        let mut index = index();
        index.load("t".into(), digests("A", "1"), Signature(1));
        index.follow(Signature(1), Signature(2));
        index.load("t".into(), digests("refreshed", "1"), Signature(2));
        assert_eq!(found(&index, 2), "t.a");
        index.disown(Signature(3));
        index.follow(Signature(3), Signature(2));
        index.follow(Signature(1), Signature(2));
        assert_eq!(found(&index, 2), "");
    }
}
