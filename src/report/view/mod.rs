//! The rewrite log laid out for a reader: a run as it goes, one that is over, or all of them.

mod attention;
mod history;
mod item;
mod lines;
mod name;
mod one_run;
mod page;
mod room;
mod seen;

use serde_json::Value as Json;

pub use history::History;
pub use lines::Lines;
pub use one_run::{OneRun, Wanted};
pub use page::{Page, printable};

const NOTHING: &str = "trueplan has logged no rewrites.";

/// One object with the fields of all of `objects`.
pub fn merged(objects: impl IntoIterator<Item = Json>) -> Json {
    let fields = objects.into_iter().flat_map(|object| match object {
        Json::Object(fields) => fields,
        _ => serde_json::Map::new(),
    });
    Json::Object(fields.collect())
}
