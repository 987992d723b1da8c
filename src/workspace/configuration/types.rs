//! Which resource types and data sources a configuration names.

use std::collections::BTreeSet;

use hcl_edit::expr::Expression;
use serde::{Deserialize, Serialize};

use super::file::{Block, Body};
use super::{Configuration, File, labels};
use crate::value::Text;
use crate::workspace::WorkingFolder;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Types {
    /// May hold words that are no type at all.
    pub names: BTreeSet<Text>,
    pub declared: BTreeSet<Declared>,
}

/// The type of a `resource` or a `data` block.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Declared {
    pub is_data: bool,
    pub name: Text,
    /// The local name in its `provider` argument.
    pub provider: Option<Text>,
}

impl Types {
    /// Those of every module, whichever CLI reads it. `None` in any doubt.
    pub fn configured(working_folder: &WorkingFolder) -> Option<Self> {
        Self::of(
            Configuration::of_either_cli(working_folder)?.iter().flat_map(Configuration::files),
        )
    }

    /// `None` in any doubt.
    pub fn of<'f>(files: impl IntoIterator<Item = &'f File>) -> Option<Self> {
        let mut types = Self::default();
        files.into_iter().try_for_each(|file| types.add(file))?;
        Some(types)
    }

    /// `None` if `file` has a block that trueplan cannot read or does not know, or if it has the state
    /// stored by something that needs schemas.
    pub fn add(&mut self, file: &File) -> Option<()> {
        for (kind, Block { labels, body }) in file.all_blocks(labels)? {
            match kind {
                "resource" | "data" => self.declare(kind == "data", labels.first()?, body)?,
                "check" => (body.blocks("data", 2).into_iter())
                    .try_for_each(|data| self.declare(true, data.labels.first()?, data.body))?,
                "import" | "moved" | "removed" => {
                    for address in ["from", "to"].into_iter().filter_map(|end| body.argument(end)) {
                        self.names.extend(words(&address?));
                    }
                }
                "terraform" if stores_with_schemas(body) => return None,
                _ => {}
            }
        }
        Some(())
    }

    pub fn extend(&mut self, more: Self) {
        self.names.extend(more.names);
        self.declared.extend(more.declared);
    }

    fn declare(&mut self, is_data: bool, label: &str, body: Body<'_>) -> Option<()> {
        // A label may be spelt with escapes.
        let name = Text::from(label.chars().all(is_in_word).then_some(label)?);
        let provider = body.argument("provider").flatten();
        let provider = provider.and_then(|provider| words(&provider).into_iter().next());
        self.names.insert(name.clone());
        self.declared.insert(Declared { is_data, name, provider });
        Some(())
    }
}

/// These backends render the state with the schemas in order to save it, so a missing one would
/// fail an apply at its very end. A state store is a provider, launched before the state is locked.
fn stores_with_schemas(settings: Body<'_>) -> bool {
    let has = |kind, labels| !settings.blocks(kind, labels).is_empty();
    let is_remote = |backend: &Block| ["remote", "cloud"].contains(&&*backend.labels.concat());
    has("cloud", 0) || has("state_store", 1) || settings.blocks("backend", 1).iter().any(is_remote)
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '-'
}

/// Of a reference, which JSON writes as a string.
pub(super) fn words(reference: &Expression) -> Vec<Text> {
    let text = reference.as_str().map_or_else(|| reference.to_string(), String::from);
    text.split(|letter| !is_in_word(letter))
        .filter(|word| !word.is_empty())
        .map(Text::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Option<String> {
        let path = if text.starts_with('{') { "a.tf.json" } else { "a.tf" };
        let mut types = Types::default();
        types.add(&File::parse(path.as_ref(), text.as_bytes())?)?;
        Some(Vec::from_iter(types.names).join(" "))
    }

    #[test]
    fn every_block_that_can_name_a_type_counts() {
        for (text, expected) in [
            ("resource r a {}\ndata \"d\" \"a\" {}\nlocals { z = 1 }", "d r"),
            ("check \"c\" {\ndata \"d\" \"a\" {}\n}", "d"),
            ("import { to = module.m[\"k\"].t.a[each.key] }", "a each k key m module t"),
            ("moved {\nfrom = s.a\nto = t.a\n}\nremoved { from = u.a }", "a s t u"),
            (
                r#"{"//": "", "resource": [{"r": {"a": {}}}], "moved": [{"to": "t\u005f.a"}]}"#,
                "a r t_",
            ),
            (r#"{"check": {"c": {"data": {"d": {"a": {}}}}}}"#, "d"),
            ("terraform {\nbackend \"s3\" {}\n}", ""),
        ] {
            assert_eq!(names(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn what_is_not_understood_is_doubt() {
        for text in [
            "novelty \"t\" \"a\" {}",
            r#"{"novelty": {}}"#,
            "resource \"t\" {}",
            r#"resource "t\u005f" "a" {}"#,
            "import { to = ? }",
            "terraform {\ncloud {}\n}",
            "terraform {\nstate_store \"s\" {}\n}",
            r#"{"terraform": {"backend": {"remote": {}}}}"#,
        ] {
            assert_eq!(names(text), None, "{text}");
        }
    }
}
