//! The validations that a provider passed without a word, in one environment and folder.
//!
//! They share one entry, so that a large configuration cannot crowd the schemas out of the cache.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::environment;
use super::store::{Key, Store};

/// How many are kept. The newest come first.
const MAX_KEPT: usize = 10_000;

/// What was added is stored when this is dropped.
pub struct Validated {
    store: Rc<Store>,
    entry: Key,
    known: HashSet<Key>,
    added: RefCell<HashSet<Key>>,
}

impl Validated {
    pub fn load(store: Rc<Store>, package: &str) -> Self {
        let entry = store.key(&[b"validated", package.as_bytes(), &environment::values()]);
        let known = stored(&store, entry).into_iter().collect();
        Self { store, entry, known, added: RefCell::default() }
    }

    pub fn contains(&self, request: Key) -> bool {
        self.known.contains(&request)
    }

    pub fn add(&self, request: Key) {
        self.added.borrow_mut().insert(request);
    }
}

impl Drop for Validated {
    fn drop(&mut self) {
        let added = self.added.take();
        if added.is_empty() {
            return;
        }
        // Read again, since the launch for another alias may have added its own.
        let older = stored(&self.store, self.entry).into_iter().filter(|key| !added.contains(key));
        let kept: Vec<_> = added.iter().copied().chain(older).take(MAX_KEPT).collect();
        self.store.put(self.entry, &[kept.as_flattened()]);
    }
}

fn stored(store: &Store, entry: Key) -> Vec<Key> {
    store.get(entry).unwrap_or_default().as_chunks().0.to_vec()
}
