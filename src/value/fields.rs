//! The entries of a map, or the attributes of an object, in the order of their names.

use std::collections::{BTreeMap, btree_map};
use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Text, Value};

/// Beyond so many entries, an insertion into a list would take too long.
const MOST_LISTED: usize = 64;

/// A `BTreeMap` alone takes 600 bytes for a single entry, and a document has very many small objects.
#[derive(Clone, Default)]
pub struct Fields(Store);

#[derive(Clone)]
enum Store {
    Listed(Vec<(Text, Value)>),
    Mapped(BTreeMap<Text, Value>),
}

impl Default for Store {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

fn search(listed: &[(Text, Value)], name: &str) -> Result<usize, usize> {
    listed.binary_search_by(|(other, _)| (**other).cmp(name))
}

impl Fields {
    pub const fn new() -> Self {
        Self(Store::Listed(Vec::new()))
    }

    pub fn len(&self) -> usize {
        match &self.0 {
            Store::Listed(all) => all.len(),
            Store::Mapped(all) => all.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> Iter<'_> {
        match &self.0 {
            Store::Listed(all) => Iter(all.iter(), btree_map::Iter::default()),
            Store::Mapped(all) => Iter([].iter(), all.iter()),
        }
    }

    pub fn cloned(&self) -> impl Iterator<Item = (Text, Value)> {
        self.iter().map(|(name, value)| (name.clone(), value.clone()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Text> + Clone {
        self.iter().map(|(name, _)| name)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> + Clone {
        self.iter().map(|(_, value)| value)
    }

    pub fn get_key_value(&self, name: &str) -> Option<(&Text, &Value)> {
        match &self.0 {
            Store::Listed(all) => all.get(search(all, name).ok()?).map(|(name, it)| (name, it)),
            Store::Mapped(all) => all.get_key_value(name),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.get_key_value(name).map(|(_, value)| value)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The entry, if there is exactly one.
    pub fn only(&self) -> Option<(&Text, &Value)> {
        self.iter().next().filter(|_| self.len() == 1)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        match &mut self.0 {
            Store::Listed(all) => {
                let at = search(all, name).ok()?;
                all.get_mut(at).map(|(_, value)| value)
            }
            Store::Mapped(all) => all.get_mut(name),
        }
    }

    pub fn insert(&mut self, name: Text, value: Value) -> Option<Value> {
        let all = match &mut self.0 {
            Store::Listed(all) => all,
            Store::Mapped(all) => return all.insert(name, value),
        };
        match search(all, &name) {
            Ok(at) => return all.get_mut(at).map(|(_, old)| std::mem::replace(old, value)),
            Err(at) => {
                all.reserve_exact(1 + all.len() / 4);
                all.insert(at, (name, value));
            }
        }
        if all.len() > MOST_LISTED {
            self.0 = Store::Mapped(std::mem::take(all).into_iter().collect());
        }
        None
    }

    pub fn retain(&mut self, mut wanted: impl FnMut(&Text, &mut Value) -> bool) {
        match &mut self.0 {
            Store::Listed(all) => all.retain_mut(|(name, value)| wanted(name, value)),
            Store::Mapped(all) => all.retain(wanted),
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Value> {
        match &mut self.0 {
            Store::Listed(all) => search(all, name).ok().map(|at| all.remove(at).1),
            Store::Mapped(all) => all.remove(name),
        }
    }
}

#[derive(Clone)]
pub struct Iter<'a>(std::slice::Iter<'a, (Text, Value)>, btree_map::Iter<'a, Text, Value>);

impl<'a> Iterator for Iter<'a> {
    type Item = (&'a Text, &'a Value);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|(name, value)| (name, value)).or_else(|| self.1.next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = self.0.len() + self.1.len();
        (length, Some(length))
    }
}

impl<'a> IntoIterator for &'a Fields {
    type Item = (&'a Text, &'a Value);
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

/// Of entries with one name, the last stays.
impl FromIterator<(Text, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(entries: I) -> Self {
        let mut all = Vec::from_iter(entries);
        if all.len() > MOST_LISTED {
            return Self(Store::Mapped(all.into_iter().collect()));
        }
        if !all.is_sorted_by(|(a, _), (b, _)| a < b) {
            all = BTreeMap::from_iter(all).into_iter().collect();
        }
        all.shrink_to_fit();
        Self(Store::Listed(all))
    }
}

impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other.iter())
    }
}

impl Eq for Fields {}

impl Hash for Fields {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.iter().for_each(|entry| entry.hash(state));
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_and_many_entries_behave_as_a_sorted_map() {
        let (mut fields, mut model) = (Fields::new(), BTreeMap::new());
        for step in 0..1000 {
            let (name, value) =
                (Text::from((step * 37 % 211).to_string()), Value::from(step % 3 == 0));
            match step % 5 {
                4 => assert_eq!(fields.remove(&name), model.remove(&name)),
                _ => assert_eq!(
                    fields.insert(name.clone(), value.clone()),
                    model.insert(name, value)
                ),
            }
            assert!(fields.iter().eq(&model));
            assert_eq!(fields, model.clone().into_iter().rev().collect());
        }
    }
}
