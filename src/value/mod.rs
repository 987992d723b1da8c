//! Terraform's types, values, schemas and paths, their encodings, and redaction.

mod convert;
mod fields;
mod json;
pub mod msgpack;
mod number;
mod path;
mod pattern;
mod redact;
mod schema;
mod types;
mod unknown;

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

pub use fields::Fields;
pub use json::from_deep_json;
pub use number::Number;
pub use path::{NoPlace, Position, Slot, Step, parent, prefixes};
pub use pattern::{Glob, Pattern, Progress, Selector};
pub use redact::{Redacted, Redactor, Sent, Strings, UNKNOWN, WITHHELD, masked, tells};
pub use schema::{Attribute, Block, Nested, Nesting, Node, PathError};
pub use types::{Sort, Type};

/// The deepest nesting that a type, a schema or a value may have.
pub const MAX_DEPTH: usize = 500;

/// A cheaply cloned string.
pub type Text = Arc<str>;

/// A Terraform value. Cloning is cheap.
///
/// Equality is by content: the types of nulls and empty collections, the spelling of numbers and
/// the order of sets do not count, a list equals a tuple, a map equals an object, and an unknown
/// equals any other unknown. `Debug` prints strings, so it is for tests only: see [`Redacted`].
#[derive(Clone, Debug)]
pub enum Value {
    Null(Type),
    /// Carries the whole msgpack extension, which may hold refinements; empty for a plain unknown.
    Unknown(Type, Arc<Vec<u8>>),
    Bool(bool),
    Number(Number),
    String(Text),
    Seq(SeqKind, Arc<Vec<Value>>),
    Map(MapKind, Arc<Fields>),
}

/// Lists and sets carry their element type, which an empty one could not tell.
#[derive(Clone, Debug)]
pub enum SeqKind {
    List(Type),
    Set(Type),
    Tuple,
}

#[derive(Clone, Debug)]
pub enum MapKind {
    Map(Type),
    Object,
}

/// The untyped null, which also stands for anything absent.
pub static NULL: Value = Value::Null(Type::Dynamic);

/// A value that does not fit its type or its encoding. The text never quotes the value.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("{0}")]
pub struct ValueError(pub String);

impl ValueError {
    pub fn too_deep() -> Self {
        Self(format!("a value is nested more than {MAX_DEPTH} levels deep"))
    }
}

impl Value {
    pub fn null() -> Self {
        Self::Null(Type::Dynamic)
    }

    pub fn unknown(ty: Type) -> Self {
        Self::Unknown(ty, Arc::default())
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        let mut items = Vec::from_iter(items);
        items.shrink_to_fit();
        Self::Seq(SeqKind::Tuple, Arc::new(items))
    }

    pub fn object<K: Into<Text>>(fields: impl IntoIterator<Item = (K, Value)>) -> Self {
        Fields::from_iter(fields.into_iter().map(|(key, value)| (key.into(), value))).into()
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(..))
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Self::Seq(SeqKind::Set(_), _))
    }

    /// Whether this is a list, set, tuple, map or object.
    pub fn is_container(&self) -> bool {
        matches!(self, Self::Seq(..) | Self::Map(..))
    }

    /// Whether this is null, `""` or a container with nothing in it.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null(_) => true,
            Self::String(text) => text.is_empty(),
            Self::Seq(_, items) => items.is_empty(),
            Self::Map(_, fields) => fields.is_empty(),
            _ => false,
        }
    }

    /// Whether this is what the legacy SDK stores for an attribute that was never set.
    pub fn is_zero(&self) -> bool {
        match self {
            Self::Bool(flag) => !flag,
            Self::Number(number) => *number == Number::from(0),
            _ => self.is_empty(),
        }
    }

    pub fn has_unknown(&self) -> bool {
        self.is_unknown() || self.children().any(Self::has_unknown)
    }

    /// This value with null for each unknown in it.
    pub fn without_unknowns(&self) -> Self {
        match self {
            Self::Unknown(ty, _) => Self::Null(ty.clone()),
            _ if !self.has_unknown() => self.clone(),
            _ => self.map_children(Block::default().root(), |child, _| child.without_unknowns()),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The string that Terraform converts a string, number or bool to.
    pub fn to_text(&self) -> Option<Text> {
        match self {
            Self::String(text) => Some(text.clone()),
            Self::Number(number) => Some(number.to_string().into()),
            Self::Bool(flag) => Some(flag.to_string().into()),
            _ => None,
        }
    }

    /// The elements of a list, set or tuple; none for anything else.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::Seq(_, items) => items,
            _ => &[],
        }
    }

    /// The entries of a map or object; none for anything else.
    pub fn fields(&self) -> &Fields {
        static NONE: Fields = Fields::new();
        match self {
            Self::Map(_, fields) => fields,
            _ => &NONE,
        }
    }

    /// An entry of a map or object; null if there is none.
    pub fn field(&self, name: &str) -> &Value {
        self.fields().get(name).unwrap_or(&NULL)
    }

    /// An element of a list, set or tuple; null if there is none.
    pub fn item(&self, index: usize) -> &Value {
        self.items().get(index).unwrap_or(&NULL)
    }

    pub fn children(&self) -> impl Iterator<Item = &Value> {
        self.items().iter().chain(self.fields().values())
    }

    /// The type that describes this value as it is now.
    ///
    /// A collection whose elements no longer share one type is described as a tuple or an object.
    pub fn ty(&self) -> Type {
        match self {
            Self::Null(ty) | Self::Unknown(ty, _) => ty.clone(),
            Self::Bool(_) => Type::Bool,
            Self::Number(_) => Type::Number,
            Self::String(_) => Type::String,
            Self::Seq(kind, items) => {
                let types: Vec<Type> = items.iter().map(Self::ty).collect();
                match kind {
                    SeqKind::List(element) => shared(element, types.iter()).map(Type::List),
                    SeqKind::Set(element) => shared(element, types.iter()).map(Type::Set),
                    SeqKind::Tuple => None,
                }
                .unwrap_or_else(|| Type::Tuple(types.into()))
            }
            Self::Map(kind, fields) => {
                let types: BTreeMap<Text, Type> =
                    fields.iter().map(|(k, v)| (k.clone(), v.ty())).collect();
                match kind {
                    MapKind::Map(element) => shared(element, types.values()).map(Type::Map),
                    MapKind::Object => None,
                }
                .unwrap_or_else(|| Type::Object(Arc::new(types)))
            }
        }
    }
}

/// The one type of all elements. An untyped null or unknown fits any.
fn shared<'a>(declared: &'a Type, types: impl Iterator<Item = &'a Type>) -> Option<Arc<Type>> {
    let mut types = types.filter(|ty| **ty != Type::Dynamic);
    let first = types.next().unwrap_or(declared);
    types.all(|ty| ty == first).then(|| Arc::new(first.clone()))
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        Self::Map(MapKind::Object, Arc::new(fields))
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null(_), Self::Null(_)) | (Self::Unknown(..), Self::Unknown(..)) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Map(_, a), Self::Map(_, b)) => Arc::ptr_eq(a, b) || a == b,
            (Self::Seq(_, a), Self::Seq(_, b)) => match (self.is_set(), other.is_set()) {
                (false, false) => Arc::ptr_eq(a, b) || a == b,
                (true, true) => Arc::ptr_eq(a, b) || (a.len() == b.len() && tally(a) == tally(b)),
                _ => false,
            },
            _ => false,
        }
    }
}

impl Eq for Value {}

fn tally(items: &[Value]) -> HashMap<&Value, usize> {
    let mut counts = HashMap::with_capacity(items.len());
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Null(_) | Self::Unknown(..) => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Number(number) => number.hash(state),
            Self::String(text) => text.hash(state),
            Self::Map(_, fields) => fields.hash(state),
            Self::Seq(SeqKind::Set(_), items) => {
                let sum = items.iter().fold(0u64, |sum, item| {
                    let mut hasher = DefaultHasher::new();
                    item.hash(&mut hasher);
                    sum.wrapping_add(hasher.finish())
                });
                sum.hash(state);
            }
            Self::Seq(_, items) => items.hash(state),
        }
    }
}
