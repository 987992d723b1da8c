//! The only way from a value to a log, a span or a message.

use std::collections::HashSet;
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::path::{push_key, push_name};
use super::{Node, Pattern, Selector, Sort, Step, Text, Type, Value};

/// Strings shorter than this turn up in an id by chance.
const TELLING_LENGTH: usize = 4;

/// The words that show an attribute to be one more name of its object.
const NAMES: [&str; 7] = ["id", "identifier", "name", "arn", "link", "uid", "sha1"];

/// How many characters of a value a message shows.
const MESSAGE_WIDTH: usize = 200;

/// How many characters of a value's JSON are kept. Of a longer one, this many and [`CUT`] make a string.
const KEPT_WIDTH: usize = 4096;
/// A value with more levels is kept as such a string too.
const KEPT_DEPTH: usize = 64;
const CUT: &str = "… (cut)";

/// Whether strings that the schema does not mark sensitive may be shown.
///
/// Providers are not told which variables are sensitive, so any string may be a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strings {
    Withheld,
    Shown,
}

/// Decides what may be shown on behalf of one rule, and remembers what it has withheld.
#[derive(Clone)]
pub struct Redactor<'r> {
    strings: Strings,
    /// The rule's paths. A key or an identity that they spell out is no secret.
    paths: Vec<&'r Pattern>,
    /// The paths, inside an element, of what makes its identity.
    identities: Vec<&'r Pattern>,
    /// Other text that the rule spells out.
    literals: Vec<Text>,
    withheld: Vec<Value>,
}

impl<'r> Redactor<'r> {
    pub fn new(strings: Strings, paths: Vec<&'r Pattern>, identities: Vec<&'r Pattern>) -> Self {
        Self { strings, paths, identities, literals: Vec::new(), withheld: Vec::new() }
    }

    pub fn with_literals(self, literals: Vec<Text>) -> Self {
        Self { literals, ..self }
    }

    /// Whether the string at `node` may be shown. Providers keep some zeros and booleans as strings.
    pub fn shows_string(&self, text: &str, node: Node<'_>) -> bool {
        let is_public = ["0", "true", "false"].contains(&text) || self.spells(text);
        !node.sensitive && (self.strings == Strings::Shown || is_public)
    }

    /// `node` is the place of `value` in its schema.
    pub fn value(&mut self, value: &Value, node: Node<'_>) -> Redacted {
        if self.strings == Strings::Withheld {
            self.withheld.push(value.clone());
        }
        Redacted::new(value, node, self.strings)
    }

    /// Whether a key of the map at `node` may be shown. Terraform hides the keys of a sensitive
    /// variable, and a provider is not told which those are, so any key that it `sent` may be secret.
    pub fn shows_key(&self, key: &str, node: Node<'_>, sent: bool) -> bool {
        node.has_fixed_names()
            || (!node.sensitive && (!sent || self.strings == Strings::Shown || self.spells(key)))
    }

    /// `steps` from `root` as a policy would write them. `sent` is about the last step; any key
    /// before it counts as sent.
    pub fn path(&mut self, root: Node<'_>, steps: &[Step], sent: bool) -> String {
        let (mut text, mut node) = (String::new(), root);
        for (number, step) in (1..).zip(steps) {
            match step {
                Step::Attribute(name) | Step::Key(name) => {
                    if !self.shows_key(name, node, sent || number < steps.len()) {
                        self.withhold(name);
                        text.push_str("[*]");
                    } else if matches!(step, Step::Key(_)) {
                        push_key(&mut text, name);
                    } else {
                        push_name(&mut text, name);
                    }
                    node = node.field(name);
                }
                Step::Element { index, identity } => {
                    node = node.item(*index);
                    match identity.as_ref().filter(|it| self.shows_identity(it, node)) {
                        Some(identity) => push_key(&mut text, identity),
                        None => _ = write!(text, "[{index}]"),
                    }
                }
            }
        }
        text
    }

    /// The `id` in `state`, unless it gives away a sensitive value or one that `redactors` withheld.
    pub fn id(
        root: Node<'_>,
        state: &Value,
        redactors: impl IntoIterator<Item = &'r Self>,
    ) -> Option<String> {
        let id = state.field("id").to_text()?;
        let mut withheld = redactors.into_iter().flat_map(|redactor| &redactor.withheld);
        let secret = root.field("id").sensitive
            || withheld.any(|value| tells(&id, value))
            || tells_sensitive(&id, state, root)
            || is_generated(&id, state, root);
        Some(if secret { WITHHELD.into() } else { id.to_string() })
    }

    fn withhold(&mut self, text: &Text) {
        self.withheld.push(Value::String(text.clone()));
    }

    fn spells(&self, word: &str) -> bool {
        let mut selectors = self.paths.iter().flat_map(|path| &path.0);
        self.literals.iter().any(|literal| **literal == *word)
            || selectors.any(|selector| match selector {
                Selector::Name(name) => *name.0 == *word,
                Selector::Index(index) => index.to_string() == word,
                Selector::Each | Selector::Deep => false,
            })
    }

    fn shows_identity(&self, identity: &str, element: Node<'_>) -> bool {
        let parts = self.identities.iter().filter_map(|part| element.resolve(part, |_| false).ok());
        let parts: Vec<_> = parts.flatten().collect();
        let sensitive =
            element.sensitive || parts.iter().any(|part| part.sensitive || part.write_only);
        let has_no_string = !parts.is_empty()
            && parts.iter().all(|part| matches!(part.sort(), Sort::Number | Sort::Bool));
        self.spells(identity) || (!sensitive && (self.strings == Strings::Shown || has_no_string))
    }
}

/// The text that Terraform has sent about one object, any of which may be from a sensitive variable.
///
/// A provider may make a key of what it was given elsewhere, so where a text stood does not count.
pub struct Sent<'v>(HashSet<&'v str>);

impl<'v> Sent<'v> {
    /// The keys and strings in `objects`, such as the configuration and the stored state.
    pub fn of(root: Node<'_>, objects: &[&'v Value]) -> Self {
        let mut sent = Self(HashSet::new());
        objects.iter().for_each(|object| sent.add(object, root));
        sent
    }

    pub fn has(&self, text: &str) -> bool {
        self.0.contains(text)
    }

    fn add(&mut self, value: &'v Value, node: Node<'_>) {
        self.0.extend(value.as_str());
        if !node.has_fixed_names() {
            self.0.extend(value.fields().keys().map(|key| &**key));
        }
        value.slots().for_each(|(slot, child)| self.add(child, node.at(&[slot])));
    }
}

/// Whether `id` gives away a string in `value`.
pub fn tells(id: &str, value: &Value) -> bool {
    value
        .as_str()
        .is_some_and(|text| text == id || (text.len() >= TELLING_LENGTH && id.contains(text)))
        || value.children().any(|child| tells(id, child))
}

/// Whether `id` repeats what the resource is there to make, as that of a `random_string` does.
fn is_generated(id: &str, state: &Value, root: Node<'_>) -> bool {
    let is_name = |name: &str| name.split('_').any(|word| NAMES.contains(&word));
    state.fields().iter().any(|(name, value)| {
        let is_made = root.field(name).attribute.is_some_and(|it| !it.configurable);
        is_made && value.as_str() == Some(id) && !is_name(name)
    })
}

fn tells_sensitive(id: &str, value: &Value, node: Node<'_>) -> bool {
    if node.sensitive {
        return tells(id, value);
    }
    (node.block().is_some() || node.blocks().is_some())
        && value.slots().any(|(slot, child)| tells_sensitive(id, child, node.at(&[slot])))
}

/// A value as JSON with everything secret taken out, and cut if it is long.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redacted(Json);

impl Redacted {
    /// `node` is the place of `value` in its schema.
    pub fn new(value: &Value, node: Node<'_>, strings: Strings) -> Self {
        let whole = redact(value, node, strings);
        let text = whole.to_string();
        // No reader of the log takes any depth.
        let is_deep = depth(&whole) > KEPT_DEPTH;
        Self(
            start(&text, KEPT_WIDTH)
                .or(is_deep.then_some(&text))
                .map_or(whole, |start| format!("{start}{CUT}").into()),
        )
    }

    pub fn withheld() -> Self {
        Self(WITHHELD.into())
    }

    pub fn json(&self) -> &Json {
        &self.0
    }

    /// Whether it shows nothing of the value, or leaves out a part.
    pub fn is_hidden(&self) -> bool {
        fn hides(json: &Json) -> bool {
            match json {
                Json::Array(items) => items.iter().any(hides),
                Json::Object(fields) => fields.values().any(hides),
                _ => matches!(json.as_str(), Some(SENSITIVE | WITHHELD)),
            }
        }
        hides(&self.0)
    }

    /// Whether it shows a number or a boolean.
    pub fn has_plain_value(&self) -> bool {
        fn has(json: &Json) -> bool {
            match json {
                Json::Array(items) => items.iter().any(has),
                Json::Object(fields) => fields.values().any(has),
                Json::String(text) => text.ends_with(CUT),
                other => !other.is_null(),
            }
        }
        has(&self.0)
    }

    /// Whether it is a whole, known value, and so worth a reader's time.
    pub fn is_telling(&self) -> bool {
        !self.is_hidden() && self.0.as_str() != Some(UNKNOWN)
    }
}

fn depth(json: &Json) -> usize {
    let parts = json
        .as_array()
        .into_iter()
        .flatten()
        .chain(json.as_object().into_iter().flat_map(|it| it.values()));
    parts.map(|part| 1 + depth(part)).max().unwrap_or_default()
}

pub const UNKNOWN: &str = "(known after apply)";
const SENSITIVE: &str = "(sensitive)";
pub const WITHHELD: &str = "(withheld)";

fn redact(value: &Value, node: Node<'_>, strings: Strings) -> Json {
    match value {
        Value::Unknown(..) => UNKNOWN.into(),
        _ if node.sensitive || node.write_only => SENSITIVE.into(),
        Value::Null(_) => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.to_string().parse().map_or(Json::Null, Json::Number),
        Value::String(text) if strings == Strings::Shown => (**text).into(),
        Value::String(_) => WITHHELD.into(),
        Value::Seq(_, items) => (items.iter().enumerate())
            .map(|(index, item)| redact(item, node.item(index), strings))
            .collect(),
        // The keys of a map are strings like any other.
        Value::Map(_, fields)
            if strings == Strings::Withheld && !node.has_fixed_names() && !fields.is_empty() =>
        {
            WITHHELD.into()
        }
        Value::Map(_, fields) => (fields.iter())
            .map(|(name, field)| (&**name, redact(field, node.field(name), strings)))
            .collect(),
    }
}

/// `value` with an unknown in place of each part that [`Redacted`] would leave out.
pub fn masked(value: &Value, node: Node<'_>, strings: Strings) -> Value {
    let withholds = strings == Strings::Withheld;
    match value {
        _ if node.sensitive || node.write_only => Value::unknown(Type::Dynamic),
        Value::String(_) if withholds => Value::unknown(Type::String),
        Value::Map(_, fields) if withholds && !node.has_fixed_names() && !fields.is_empty() => {
            Value::unknown(Type::Dynamic)
        }
        Value::Map(_, fields) => Value::object(
            fields.iter().map(|(name, it)| (name.clone(), masked(it, node.field(name), strings))),
        ),
        Value::Seq(kind, items) => {
            let items =
                items.iter().enumerate().map(|(index, it)| masked(it, node.item(index), strings));
            Value::Seq(kind.clone(), Vec::from_iter(items).into())
        }
        _ => value.clone(),
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(mark @ (UNKNOWN | SENSITIVE | WITHHELD)) = self.0.as_str() {
            return f.write_str(mark);
        }
        let text = match self.0.as_str() {
            Some(cut) if cut.ends_with(CUT) && cut.len() > KEPT_WIDTH => cut.into(),
            _ => self.0.to_string(),
        };
        match start(&text, MESSAGE_WIDTH) {
            Some(start) => write!(f, "{start}…"),
            None => f.write_str(&text),
        }
    }
}

/// The first `width` characters of `text`, if it has more.
fn start(text: &str, width: usize) -> Option<&str> {
    text.get(..text.char_indices().nth(width)?.0)
}
