//! Normalisers: each maps the spellings of one value to one result, and never two values to one.

mod iam;
pub(super) mod json;
mod names;
mod units;
pub(super) mod yaml;

#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::net::IpAddr;
use std::sync::Arc;

use crate::value::{Fields, Pattern, Progress, Step, Text, Value};
use names::Names;

/// The largest JSON or YAML text that is decoded.
pub(super) const MAX_DOCUMENT_BYTES: usize = 8 << 20;
/// The deepest nesting that such a text may have.
const MAX_DOCUMENT_DEPTH: usize = 100;
/// The most values that it may hold, with YAML's aliases expanded.
const MAX_DOCUMENT_VALUES: usize = 1_000_000;

/// Starts the key of an object that stands for what Terraform has no value for. A cautious
/// reading refuses such keys, so that no document can pass for another.
pub(super) const MARK: char = '\0';

/// Why a value has no normal form. The text never quotes the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("the text does not parse")]
    Malformed,
    #[error("the value is not known yet")]
    Unknown,
    #[error("the document is larger than the limit of {} MiB", MAX_DOCUMENT_BYTES >> 20)]
    TooLarge,
    #[error("the document is nested deeper than the limit of {MAX_DOCUMENT_DEPTH} levels")]
    TooDeep,
    #[error("the document expands to more than the limit of {MAX_DOCUMENT_VALUES} values")]
    TooMany,
}

impl Unreadable {
    /// Whether the value was refused for its size, which its owner would want to be told.
    pub fn is_limit(self) -> bool {
        !matches!(self, Self::Malformed | Self::Unknown)
    }
}

/// How a document is decoded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// For comparing. A repeated key does not parse, and what YAML 1.1 and 1.2 read differently,
    /// or a tag gives meaning to, equals only itself.
    Cautious,
    /// As `jsondecode` and `yamldecode` do: the last of a repeated key counts, `yes` is true, `<<`
    /// merges, and every key is a string.
    Terraform,
}

type Normal = Result<Value, Unreadable>;

#[derive(Clone, Copy, Debug)]
enum Normalizer {
    Json,
    Yaml,
    IamPolicy,
    /// Applies to each string.
    Text(fn(&str) -> Option<Value>),
    /// Applies to each string or number.
    Amount(fn(&str) -> Option<Value>),
    /// Applies to the value named.
    Whole(fn(Value) -> Value),
}

impl Normalizer {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "json" => Self::Json,
            "yaml" => Self::Yaml,
            "iam_policy" => Self::IamPolicy,
            "case" => Self::Text(|text| Some(text.to_lowercase().into())),
            "whitespace" => Self::Text(whitespace),
            "unordered" => Self::Whole(unordered),
            "empty" => Self::Whole(empty),
            "number" => Self::Amount(|text| text.parse().ok().map(Value::Number)),
            "duration" => Self::Amount(units::duration),
            "size" => Self::Amount(units::size),
            "quantity" => Self::Amount(units::quantity),
            "dns_name" => Self::Text(dns_name),
            "ip" => Self::Text(ip),
            _ => return None,
        })
    }

    fn decodes(self) -> bool {
        matches!(self, Self::Json | Self::Yaml | Self::IamPolicy)
    }

    fn apply(self, value: &Value, ignoring: &[Pattern], partition: &str) -> Normal {
        let prune = |document: Value| without(document, ignoring);
        match (self, value) {
            (Self::Whole(change), _) => Ok(change(value.clone())),
            (Self::Json, Value::String(text)) => {
                Ok(document(prune(json::decode(text, Reading::Cautious)?)))
            }
            (Self::Yaml, Value::String(text)) => {
                let decoded = yaml::decode(text, Reading::Cautious)?;
                let mut documents: Vec<Value> = decoded.into_iter().map(prune).collect();
                Ok(match documents.len() {
                    0 | 1 => document(documents.pop().unwrap_or_else(Value::null)),
                    _ => marked("documents", Value::tuple(documents)),
                })
            }
            (Self::IamPolicy, Value::String(text)) => {
                iam::policy(&json::decode(text, Reading::Cautious)?, partition, prune)
            }
            (Self::IamPolicy, _) if value.field("Statement").is_container() => {
                iam::policy(value, partition, prune)
            }
            (Self::Text(read) | Self::Amount(read), Value::String(text)) => {
                read(text).ok_or(Unreadable::Malformed)
            }
            (Self::Amount(read), Value::Number(number)) => {
                read(&number.to_string()).ok_or(Unreadable::Malformed)
            }
            (_, Value::Seq(kind, items)) => {
                let items = items.iter().map(|item| self.apply(item, ignoring, partition));
                Ok(Value::Seq(kind.clone(), Arc::new(items.collect::<Result<_, _>>()?)))
            }
            (_, Value::Map(kind, fields)) => {
                let entry = |(key, field): (&Text, _)| {
                    Ok((key.clone(), self.apply(field, ignoring, partition)?))
                };
                Ok(Value::Map(
                    kind.clone(),
                    Arc::new(fields.iter().map(entry).collect::<Result<_, _>>()?),
                ))
            }
            _ => Ok(value.clone()),
        }
    }
}

/// A rule's `as` together with its `ignoring`.
#[derive(Clone, Debug, Default)]
pub struct Normalizers {
    steps: Vec<Normalizer>,
    names: Vec<String>,
    ignoring: Vec<Pattern>,
}

impl Normalizers {
    pub const NAMES: &'static [&'static str] = &[
        "json",
        "yaml",
        "iam_policy",
        "case",
        "whitespace",
        "unordered",
        "empty",
        "number",
        "duration",
        "size",
        "quantity",
        "dns_name",
        "ip",
    ];

    /// `None` if one of `names` is not in [`Self::NAMES`].
    pub fn named(names: &[&str]) -> Option<Self> {
        let steps = names.iter().map(|name| Normalizer::named(name)).collect::<Option<_>>()?;
        let names = names.iter().map(|name| (*name).into()).collect();
        Some(Self { steps, names, ignoring: Vec::new() })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Leaves `paths` out of what the first decoding step yields.
    pub fn ignoring(self, paths: Vec<Pattern>) -> Self {
        Self { ignoring: paths, ..self }
    }

    /// Whether they treat each part of a value as they would treat it alone.
    pub fn go_by_parts(&self) -> bool {
        !self.steps.iter().any(|step| matches!(step, Normalizer::Whole(_) | Normalizer::IamPolicy))
    }

    pub(super) fn decodes(&self) -> bool {
        self.steps.iter().any(|step| step.decodes())
    }

    /// The normal form of a value, if it has one.
    pub fn apply(&self, value: &Value) -> Option<Value> {
        self.try_apply(value).ok()
    }

    pub fn try_apply(&self, value: &Value) -> Result<Value, Unreadable> {
        self.apply_in(iam::COMMERCIAL, value)
    }

    /// The normal forms of two values that are to be compared. A bare AWS account number stands
    /// for an ARN in whichever partition they name, so neither form can be told alone.
    pub fn try_apply_both(&self, old: &Value, new: &Value) -> Result<(Value, Value), Unreadable> {
        let is_iam = self.steps.iter().any(|step| matches!(step, Normalizer::IamPolicy));
        let named = [old, new].into_iter().filter(|_| is_iam).find_map(iam::partition);
        let partition = named.unwrap_or(iam::COMMERCIAL);
        Ok((self.apply_in(partition, old)?, self.apply_in(partition, new)?))
    }

    fn apply_in(&self, partition: &str, value: &Value) -> Normal {
        if value.has_unknown() {
            return Err(Unreadable::Unknown);
        }
        let (mut value, mut ignoring) = (value.clone(), self.ignoring.as_slice());
        for step in &self.steps {
            value = step.apply(&value, ignoring, partition)?;
            if step.decodes() {
                ignoring = &[];
            }
        }
        Ok(value)
    }
}

fn marked(what: &str, value: Value) -> Value {
    Value::object([(format!("{MARK}{what}"), value)])
}

/// Keeps a document that says `null` apart from an attribute that is not set.
fn document(decoded: Value) -> Value {
    if decoded.is_null() { marked("document", decoded) } else { decoded }
}

fn without(mut document: Value, paths: &[Pattern]) -> Value {
    if !paths.is_empty() {
        remove(&mut document, &paths.iter().map(|path| (path, path.start())).collect::<Vec<_>>());
    }
    document
}

fn remove(value: &mut Value, paths: &[(&Pattern, Progress)]) {
    let keep = |step: Step, child: &mut Value| {
        let advanced = paths.iter().map(|(path, from)| (*path, path.advance(*from, &step)));
        let live: Vec<_> = advanced.filter(|(_, progress)| progress.is_live()).collect();
        let named = live.iter().any(|(_, progress)| progress.exact);
        if !named && !live.is_empty() {
            remove(child, &live);
        }
        !named
    };
    match value {
        Value::Map(_, fields) => {
            Arc::<Fields>::make_mut(fields)
                .retain(|key, field| keep(Step::Key(key.clone()), field));
        }
        Value::Seq(_, items) => {
            let mut indexes = 0..;
            Arc::make_mut(items).retain_mut(|item| {
                let index = indexes.next().unwrap_or_default();
                keep(Step::Element { index, identity: None }, item)
            });
        }
        _ => {}
    }
}

fn whitespace(text: &str) -> Option<Value> {
    Some(text.split_ascii_whitespace().collect::<Vec<_>>().join(" ").into())
}

fn dns_name(text: &str) -> Option<Value> {
    let name = text.strip_suffix('.').filter(|name| !name.is_empty()).unwrap_or(text);
    Some(name.to_ascii_lowercase().into())
}

fn ip(text: &str) -> Option<Value> {
    let Some((address, prefix)) = text.split_once('/') else {
        return Some(text.parse::<IpAddr>().ok()?.to_string().into());
    };
    let (address, bits): (IpAddr, u8) = (address.parse().ok()?, prefix.parse().ok()?);
    let valid = bits.to_string() == prefix && bits <= if address.is_ipv4() { 32 } else { 128 };
    valid.then(|| format!("{address}/{bits}").into())
}

fn empty(value: Value) -> Value {
    if value.is_empty() || value == document(Value::null()) { Value::null() } else { value }
}

fn unordered(value: Value) -> Value {
    match value {
        Value::Seq(_, items) => Value::tuple(sorted(Arc::unwrap_or_clone(items))),
        other => other,
    }
}

pub(super) fn sorted(mut items: Vec<Value>) -> Vec<Value> {
    items.sort_by(order);
    items
}

/// A total order in which exactly the equal values tie.
fn order(a: &Value, b: &Value) -> Ordering {
    fn in_turn(orders: impl IntoIterator<Item = Ordering>) -> Ordering {
        orders.into_iter().find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
    let lists = |a: &[Value], b: &[Value]| {
        in_turn(a.iter().zip(b).map(|(a, b)| order(a, b))).then(a.len().cmp(&b.len()))
    };
    let rank = |value: &Value| match value {
        Value::Bool(_) => 0,
        Value::Number(_) => 1,
        Value::String(_) => 2,
        Value::Seq(..) => 3 + u8::from(value.is_set()),
        Value::Map(..) => 5,
        Value::Unknown(..) => 6,
        Value::Null(_) => 7,
    };
    rank(a).cmp(&rank(b)).then_with(|| match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => a.cmp(b),
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Map(_, a), Value::Map(_, b)) => {
            let entries = a.iter().zip(b.iter());
            in_turn(entries.map(|(a, b)| a.0.cmp(b.0).then_with(|| order(a.1, b.1))))
                .then(a.len().cmp(&b.len()))
        }
        _ if a.is_set() => lists(&sorted(a.items().to_vec()), &sorted(b.items().to_vec())),
        _ => lists(a.items(), b.items()),
    })
}
