//! Which objects of a state hold which record.

use std::collections::HashMap;

use crate::engine::Record;
use crate::plugin::private::Private;
use crate::workspace::state::State;

/// By the record's JSON, since a state may hold many thousands and a record has no hash.
pub struct Holders(HashMap<String, Vec<usize>>);

impl Holders {
    pub fn of(state: &State) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for (place, object) in state.objects.iter().enumerate() {
            if let Some(key) = Private::split(&object.private).record.as_ref().and_then(key) {
                all.entry(key).or_default().push(place);
            }
        }
        Self(all)
    }

    /// Where in [`State::objects`] the holders of `record` are.
    pub fn places(&self, record: &Record) -> &[usize] {
        key(record).and_then(|key| self.0.get(&key)).map_or(&[], Vec::as_slice)
    }
}

fn key(record: &Record) -> Option<String> {
    serde_json::to_string(record).ok()
}
