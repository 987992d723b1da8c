//! Which keys, and which names of elements, a suggestion may spell out.

use super::difference::{Difference, Subject};
use super::place::Part;
use super::{View, words};
use crate::authoring::hcl;
use crate::value::{Node, Sent, Text, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    /// All that the schema does not call sensitive.
    All,
    /// Those that Terraform never sent, and which so cannot be from a sensitive variable.
    Foreign,
    None,
}

impl Keys {
    pub fn of(is_public: bool) -> Self {
        if is_public { Self::All } else { Self::Foreign }
    }
}

pub struct Naming<'a> {
    pub keys: Keys,
    /// Terraform's plan cannot say what is sensitive in a configuration that `ignore_changes` overrides.
    pub only_live: bool,
    workspace: &'a str,
    sent: Sent<'a>,
}

impl<'a> Naming<'a> {
    /// `sent` is what Terraform has had of the object at `node`.
    pub fn new(keys: Keys, node: Node<'_>, sent: &[&'a Value]) -> Self {
        Self { keys, only_live: false, workspace: "default", sent: Sent::of(node, sent) }
    }

    pub fn of(View { seen, config, planned, is_ignored, user }: View<'a>, keys: Keys) -> Self {
        // A planned key may come from the provider's own configuration, as with `default_tags`.
        let sent = [config, planned, seen.stored.unwrap_or(seen.prior)];
        Self {
            only_live: is_ignored,
            workspace: user.workspace,
            ..Self::new(keys, seen.schema.root(), &sent)
        }
    }

    /// `text` as a rule should have it: with a `*` for what differs between workspaces or accounts.
    pub fn spelt(&self, text: &str, node: Node<'_>) -> Option<Text> {
        let is_generated = |id: &str| id.len() >= 8 && id.chars().all(|c| c.is_ascii_hexdigit());
        let general = match Vec::from_iter(text.splitn(6, ':'))[..] {
            ["arn", _, _, _, _, resource] => match resource.rsplit_once('/') {
                Some((name, id)) if name.contains('/') && is_generated(id) => {
                    format!("arn:*:{name}/*")
                }
                _ => format!("arn:*:{resource}"),
            },
            _ => words::NAMED_AFTER_OBJECTS
                .iter()
                .find(|start| text.starts_with(**start))
                .map_or(text.into(), |start| format!("{start}*")),
        };
        let is_break = |c: char| !c.is_alphanumeric();
        let general =
            general.split_inclusive(is_break).map(|word| match word.strip_prefix(self.workspace) {
                Some(end)
                    if self.workspace != "default"
                        && text != self.workspace
                        && end.chars().all(is_break) =>
                {
                    format!("*{end}")
                }
                _ => word.into(),
            });
        self.shows(text, node).then(|| String::from_iter(general).into())
    }

    /// The `names` of elements of `at` as HCL, if all may be printed.
    pub fn elements(&self, at: &Difference, names: &[&Value]) -> Option<Vec<String>> {
        // A whole element is a value, which Terraform may hide wherever it came from.
        let may_name = self.keys == Keys::All || at.subject != Subject::Value;
        let spelt =
            |name: &&Value| match self.spelt(&name.to_text().filter(|_| may_name)?, at.node)? {
                text if name.as_str().is_some() => Some(hcl::quoted(&text)),
                text => Some(text.to_string()),
            };
        names.iter().map(spelt).collect()
    }

    /// A plain `value` at `node` as HCL, if it is short and may be printed.
    pub fn literal(&self, value: &Value, node: Node<'_>) -> Option<String> {
        let is_short =
            value.as_str().is_none_or(|text| text.is_empty() || words::is_plain_key(text));
        let may_show = value.is_null() || (self.keys == Keys::All && !node.sensitive);
        (may_show && is_short && !value.is_container() && !value.is_unknown())
            .then(|| hcl::value(value, node, 0))
    }

    /// Whether `text`, a key or an identity in what is at `node`, may be printed.
    pub fn shows(&self, text: &str, node: Node<'_>) -> bool {
        let is_public = match self.keys {
            Keys::All => true,
            Keys::Foreign => !self.sent.has(text),
            Keys::None => false,
        };
        is_public && !node.sensitive && words::is_plain_key(text)
    }

    /// The step from the object or map at `node` to its field `name`.
    pub fn part(&self, node: Node<'_>, name: &Text) -> Part {
        let is_api_field =
            node.is_dynamic() && !node.sensitive && words::API_FIELDS.contains(&&**name);
        if node.has_fixed_names() || is_api_field {
            Part::Name(name.clone())
        } else if !self.shows(name, node) {
            Part::Withheld
        } else if node.is_dynamic() && hcl_edit::Ident::try_new(&**name).is_ok() {
            Part::Name(name.clone())
        } else {
            self.spelt(name, node).map_or(Part::Withheld, Part::Key)
        }
    }
}
