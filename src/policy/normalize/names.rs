//! The keys of one document, which its objects share in memory.

use std::collections::HashSet;

use crate::value::{Text, Value};

/// A key that is not among the first so many is unlikely to come again.
const MOST_KEPT: usize = 1024;

#[derive(Default)]
pub struct Names(HashSet<Text>);

impl Names {
    /// `name`, as `like` or an earlier object has it.
    pub fn of(&mut self, name: &str, like: &Value) -> Text {
        let known = like.fields().get_key_value(name).map(|(name, _)| name).or(self.0.get(name));
        known.cloned().unwrap_or_else(|| {
            let name = Text::from(name);
            if self.0.len() < MOST_KEPT {
                self.0.insert(name.clone());
            }
            name
        })
    }
}
