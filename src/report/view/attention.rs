//! What opens a report: the lines of a log that need attention, and the refusals.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::item::{Resource, Rewrite, RuleName};
use super::merged;
use super::page::Page;
use super::room::{self, Room};
use crate::report::log::{Effect, Entry};
use crate::report::terminal::counted;

/// They have a room of their own, so that no flood of ordinary rewrites can push them out.
pub type Concerns = Room<5_000>;

#[derive(Default)]
pub struct Attention {
    /// The latest line of each.
    items: BTreeMap<Key, Entry>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// Refusals come first.
    is_attention: bool,
    resource: Resource,
    rule: RuleName,
    path: Option<String>,
    /// Its first line, which has no date.
    text: String,
}

fn text(entry: &Entry) -> &str {
    entry.attention.as_ref().or(entry.message.as_ref()).map_or("", String::as_str)
}

impl Attention {
    /// Takes `entry` if it belongs here, and says whether it does.
    pub fn add(&mut self, entry: &Entry, room: &mut Concerns) -> bool {
        if entry.attention.is_none() && !entry.is_refusal() {
            return false;
        }
        let key = Key {
            is_attention: !entry.is_refusal(),
            resource: Resource::of(entry).unique(),
            rule: RuleName::of(entry),
            path: entry.path.clone(),
            text: text(entry).lines().next().unwrap_or_default().into(),
        };
        let old = self.items.get(&key);
        if old.is_none_or(|old| old.time < entry.time)
            && room.admit(room::size(entry), old.map(room::size))
        {
            self.items.insert(key, entry.clone());
        }
        true
    }

    fn of_kind(&self, is_attention: bool) -> impl Iterator<Item = (&Key, &Entry)> {
        self.items.iter().filter(move |(key, _)| key.is_attention == is_attention)
    }

    pub fn has_refusal(&self) -> bool {
        self.of_kind(false).next().is_some()
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.items.keys().map(|key| &key.resource)
    }

    /// The fields `attention` and `refused`.
    pub fn json(&self) -> Json {
        let one = |(_, entry): (&Key, &Entry)| {
            let Entry { time, file, line, .. } = entry;
            let more = json!({"time": time, "file": file, "line": line, "message": text(entry)});
            merged([
                json!(Resource::of(entry)),
                json!(RuleName::of(entry)),
                json!(Rewrite::of(entry)),
                more,
            ])
        };
        Json::from_iter(
            [("attention", true), ("refused", false)]
                .map(|(name, kind)| (name, Json::from_iter(self.of_kind(kind).map(one)))),
        )
    }

    /// `note` is what follows each object's name.
    pub fn write(&self, page: &mut Page, note: impl Fn(&Entry, &Page) -> String) {
        for is_attention in [false, true] {
            match (self.of_kind(is_attention).count(), is_attention) {
                (0, _) => {}
                (count, false) => page.heading(&format!("Refused: {}", counted(count, "change"))),
                (count, true) => {
                    page.heading(&format!("Needs attention: {}", counted(count, "item")))
                }
            }
            for (Key { resource, rule, .. }, entry) in self.of_kind(is_attention) {
                let what = match (entry.effect, &entry.path) {
                    (Effect::Flagged | Effect::Denied, None) => String::new(),
                    (Effect::Flagged, Some(path)) => format!(", at {}", page.quote(path)),
                    _ => format!(": {}", Rewrite::of(entry).show(page)),
                };
                page.item(0, &format!("{}{}{what}", resource.show(page), note(entry, page)));
                for paragraph in text(entry).split("\n\n") {
                    match paragraph.starts_with(' ') {
                        true => page.code(1, paragraph),
                        false => page.quoted_lines(1, paragraph),
                    }
                }
                let place = page.quote(&format!("{}:{}", entry.file, entry.line));
                page.item(1, &format!("by {} ({place})", rule.show(page)));
            }
        }
    }
}
