//! The limit on what a report holds, which keeps its memory the same for a log of any size.

use serde_json::Value as Json;

use crate::report::log::Entry;
use crate::report::terminal::counted;

/// For the text and the values of an item, on average. Printing takes several times as much.
const BYTES_AN_ITEM: usize = 1000;

#[derive(Default)]
pub struct Room<const MAX_ITEMS: usize = 25_000> {
    items: usize,
    bytes: usize,
    /// The lines of the log that there was no room for.
    pub left_out: usize,
}

impl<const MAX_ITEMS: usize> Room<MAX_ITEMS> {
    /// Makes room for an item of this [`size`], in place of an `old` one if given, or else counts
    /// its line as left out.
    pub fn admit(&mut self, size: usize, old: Option<usize>) -> bool {
        let items = self.items + usize::from(old.is_none());
        let bytes = self.bytes + size - old.unwrap_or(0);
        let fits = items <= MAX_ITEMS && bytes <= MAX_ITEMS * BYTES_AN_ITEM;
        if fits {
            (self.items, self.bytes) = (items, bytes);
        } else {
            self.left_out += 1;
        }
        fits
    }

    pub fn notice(&self) -> Option<String> {
        (self.left_out > 0).then(|| {
            format!(
                "Left out {} of the log: the report is full with {}. \
                 Use --since to see later ones, or give it a part of the log.",
                counted(self.left_out, "line"),
                counted(self.items, "item"),
            )
        })
    }
}

/// About how many bytes a report needs for what it keeps of `entry`.
pub fn size(entry: &Entry) -> usize {
    let Entry { provider, resource_type, resource_id, path, reason, rule, kind, file, .. } = entry;
    let Entry { folder, workspace, address, twins, message, attention, .. } = entry;
    let texts = [
        folder,
        workspace,
        address,
        provider,
        resource_type,
        resource_id,
        path,
        reason,
        message,
        attention,
    ];
    let texts = texts.into_iter().flatten().chain(twins);
    let texts: usize = texts.chain([rule, kind, file]).map(String::len).sum();
    texts + value_size(entry.before.json()) + value_size(entry.after.json())
}

fn value_size(value: &Json) -> usize {
    const VALUE: usize = 100;
    const OBJECT: usize = 700;
    match value {
        Json::Null | Json::Bool(_) => VALUE,
        Json::Number(number) => VALUE + number.as_str().len(),
        Json::String(text) => VALUE + text.len(),
        Json::Array(items) => VALUE + items.iter().map(value_size).sum::<usize>(),
        Json::Object(fields) => {
            OBJECT + fields.iter().map(|(key, field)| key.len() + value_size(field)).sum::<usize>()
        }
    }
}
