//! Records of format version 1, which knew less.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::default_keys::with_default_keys;
use super::tree::ELEMENT_NAME;
use super::{Basis, Digester, Entry, OwnedPath, Record, Token, Tree};
use crate::value::{Block, Value};

impl Record {
    /// This record of format version 1, as this version judges it.
    ///
    /// Its inferred entries left an unset attribute to the owner, and go on doing so.
    pub fn migrated(mut self) -> Self {
        for entry in self.paths.values_mut().filter(|entry| entry.basis == Basis::Inferred) {
            entry.basis = Basis::Imported;
        }
        self
    }
}

impl Entry {
    /// An entry of version 1, with the entries that `stored` shows to be Terraform's own.
    pub(super) fn completed(
        &self,
        schema: &Block,
        path: &OwnedPath<'_>,
        digester: &Digester<'_>,
        stored: &Value,
    ) -> Self {
        let unset = stored.map_children(schema.root(), |value, _| Value::Null(value.ty()));
        let defaults = digester.of(schema, &with_default_keys(schema, &unset, stored));
        let mut applied = self.applied.clone();
        if let (Some(applied), Some(stored)) = (&mut applied, digester.of_state(schema, stored)) {
            applied.add_names(&stored);
            if path.elements {
                applied.add_respelt(&stored);
            }
        }
        Self { applied: Tree::merge(applied, defaults), ..self.clone() }
    }
}

impl Tree {
    /// Wherever `stored` lacks an entry of this tree, adds those that only it has: one of them may be
    /// the provider's spelling of the missing one.
    pub(super) fn add_respelt(&mut self, stored: &Self) {
        match (self, stored) {
            (Self::Attributes(ours), Self::Attributes(stored)) => {
                for (name, tree) in Arc::make_mut(ours) {
                    stored.get(name).into_iter().for_each(|stored| tree.add_respelt(stored));
                }
            }
            (Self::Entries(ours), Self::Entries(stored)) => {
                let mut others: HashMap<&str, &Self> =
                    stored.iter().map(|(key, tree)| (key.as_str(), tree)).collect();
                others.remove("");
                let mut lacks = false;
                for (key, tree) in Arc::make_mut(ours).iter_mut().filter(|(key, _)| !key.is_empty())
                {
                    match others.get(key.as_str()) {
                        Some(stored) => tree.add_respelt(stored),
                        None => lacks = true,
                    }
                }
                let known: HashSet<Token> = ours.iter().map(|(key, _)| key.clone()).collect();
                let is_new = |(key, _): &&(Token, Self)| !key.is_empty() && !known.contains(key);
                let new = stored.iter().filter(|_| lacks).filter(is_new);
                *ours = ours.iter().chain(new).cloned().collect();
            }
            _ => {}
        }
    }

    /// Gives each element that lacks one the name that it has in `stored`.
    pub(super) fn add_names(&mut self, stored: &Self) {
        match (self, stored) {
            (Self::Attributes(ours), Self::Attributes(all)) => {
                let ours = Arc::make_mut(ours);
                for (name, tree) in ours.iter_mut() {
                    all.get(name).into_iter().for_each(|stored| tree.add_names(stored));
                }
                ours.extend(stored.name().map(|name| (ELEMENT_NAME.into(), name.clone())));
            }
            (Self::Entries(ours), Self::Entries(stored)) => {
                let stored: HashMap<_, _> = stored.iter().map(|(key, tree)| (key, tree)).collect();
                for (key, tree) in Arc::make_mut(ours) {
                    stored.get(key).into_iter().for_each(|stored| tree.add_names(stored));
                }
            }
            _ => {}
        }
    }
}
