//! The strings that `decode` names, as the values that they hold. What looks at an opened value
//! needs to know nothing of documents.

use std::collections::BTreeMap;

use super::site::{Compared, Site, Walk};
use crate::engine::edit::Unmade;
use crate::policy::{Decode, Format, Unreadable};
use crate::value::{Block, MAX_DEPTH, NULL, Pattern, Position, Slot, Step, Value, prefixes};

/// A value with a list or an object in place of each text of one.
pub struct Opened {
    pub value: Value,
    formats: BTreeMap<Position, Format>,
    /// The texts that stay as they are.
    unreadable: BTreeMap<Position, Unreadable>,
}

impl Opened {
    /// For each document at or above `position`, outermost first, the length of its own position.
    pub fn around(&self, position: &[Slot]) -> Vec<(usize, Format)> {
        prefixes(position).filter_map(|at| Some((at.len(), *self.formats.get(at)?))).collect()
    }

    pub fn unreadable(&self, position: &[Slot]) -> Option<Unreadable> {
        self.unreadable.get(position).copied()
    }
}

/// Config, prior and planned, opened.
pub struct Documents<'a> {
    schema: &'a Block,
    pub config: Opened,
    pub prior: Opened,
    pub planned: Opened,
}

impl<'a> Documents<'a> {
    /// Those of a whole object; `None` if `walk` decodes nothing.
    pub fn of(root: &Site<'a>, walk: &Walk<'_>) -> Option<Self> {
        let schema = root.node.block().filter(|_| !walk.decode.is_empty())?;
        let config = walk.open(schema, root.config.value);
        let [prior, planned] = [&root.prior, &root.planned]
            .map(|side| walk.open_like(schema, side.value, &config.value));
        Some(Self { schema, config, prior, planned })
    }

    pub fn root(&self) -> Site<'_> {
        Site::root(self.schema, &self.config.value, &self.prior.value, &self.planned.value)
    }

    pub fn side(&self, compared: Compared) -> &Opened {
        match compared {
            Compared::Config => &self.config,
            Compared::Planned => &self.planned,
        }
    }
}

impl Walk<'_> {
    pub fn open(&self, schema: &Block, object: &Value) -> Opened {
        self.open_like(schema, object, &NULL)
    }

    /// What equals the same part of `like`, which is open, shares its memory.
    fn open_like(&self, schema: &Block, object: &Value, like: &Value) -> Opened {
        let (formats, unreadable) = Default::default();
        let mut opened = Opened { value: object.clone(), formats, unreadable };
        if !self.decode.is_empty() {
            let walk = Walk { compared: Compared::Config, ..*self };
            let paths: Vec<Pattern> = self.decode.iter().map(|it| it.path.clone()).collect();
            let root = Site::root(schema, object, &NULL, &NULL);
            opened.value = walk.open_at(&root, (&paths, like), &mut Vec::new(), &mut opened);
        }
        opened
    }

    pub fn is_in_document(&self, site: &Site<'_>) -> bool {
        let mut above = (1..site.path.len()).filter_map(|length| site.path.get(..length));
        above.any(|path| Decode::format_at(self.decode, path).is_some())
    }

    fn open_at(
        &self,
        site: &Site<'_>,
        (paths, like): (&[Pattern], &Value),
        at: &mut Position,
        found: &mut Opened,
    ) -> Value {
        let mut value = site.config.value.clone();
        let format = Decode::format_at(self.decode, &site.path).filter(|_| at.len() < MAX_DEPTH);
        let read = |(format, text): (Format, &str)| {
            (format, format.open(text, like.at(at)).map(|it| it.value))
        };
        match format.zip(value.as_str()).map(read) {
            Some((format, Ok(document))) if document.is_container() => {
                found.formats.insert(at.clone(), format);
                return self.open_at(
                    &site.alone(&document, Compared::Config),
                    (paths, like),
                    at,
                    found,
                );
            }
            Some((_, Err(why))) => _ = found.unreadable.insert(at.clone(), why),
            _ => {}
        }
        let reached = Vec::from_iter(paths.iter().map(|path| (path, path.progress(&site.path))));
        let may_name = |step: &Step| {
            reached.iter().any(|(path, from)| {
                let below = path.advance(*from, step);
                below.exact || below.may_go_on()
            })
        };
        if !reached.iter().any(|(_, progress)| progress.may_go_on()) {
            return value;
        }
        for child in self.children(site, may_name) {
            let Some(slot) = child.path.last().map(Slot::from) else { continue };
            at.push(slot.clone());
            if let Some(part) = value.at_mut(&[slot]) {
                *part = self.open_at(&child, (paths, like), at, found);
            }
            at.pop();
        }
        value
    }
}

/// The text of a document once `change` has been made in `ours`, with `live` at hand. Where it comes
/// out as the live document, it is the live text, unless ours `is_edited`. Documents that are open
/// already lend the two their memory.
pub fn rewritten(
    format: Format,
    texts: [&Value; 2],
    [like_ours, like_live]: [&Value; 2],
    is_edited: bool,
    change: impl FnOnce(&Value, &Value) -> Result<Value, Unmade>,
) -> Result<Value, Unmade> {
    let [Some(ours), Some(live_text)] = texts.map(Value::as_str) else {
        return Err(Unmade::NoPlace);
    };
    let ours = format.open(ours, like_ours).map_err(|_| Unmade::NoPlace)?;
    let live = format
        .open(live_text, if like_live.is_null() { &ours.value } else { like_live })
        .map_err(|_| Unmade::NoPlace)?;
    let document = change(&ours.value, &live.value)?;
    match document == live.value && !is_edited {
        true => Ok(live_text.into()),
        false => ours.rewrite(&document, &live).map(Value::from).map_err(Unmade::Unwritable),
    }
}
