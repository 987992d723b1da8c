//! The model's objects as the engine's values and schemas.

use std::sync::Arc;

use super::documents::Format;
use super::object::{
    Attr, EMPTY, Entry, Field, HOSTS, NULL, Object, Shape, Subject, UNKNOWN, UNUSED,
};
use super::policy::block_names;
use super::provider::Kind;
use crate::value::{Attribute, Block, MapKind, Nested, Nesting, SeqKind, Text, Type, Value};

/// One resource type.
pub struct Codec {
    subject: Subject,
    document: Option<Format>,
    pub schema: Block,
    /// The attributes that it has, with their names and types. That of a document is its collection's.
    attributes: Vec<(Attr, Text, Type)>,
    /// What a block calls its key, its value and its port.
    parts: [Text; 3],
    typed_letters: Vec<(char, Value)>,
}

fn attribute(kind: Kind, attr: Attr) -> Attribute {
    let subject = kind.subject;
    let blocks = |nesting, names: &[&str]| {
        let required = Attribute { required: true, ..Attribute::optional(Type::String) };
        let computed = Attribute { computed: true, ..Attribute::optional(Type::String) };
        let part = |name: &&str| {
            if *name == "hosts" {
                return ((*name).into(), Attribute::optional(Type::Set(Arc::new(Type::String))));
            }
            let is_computed = subject == Subject::Listeners && *name == "port";
            ((*name).into(), if is_computed { &computed } else { &required }.clone())
        };
        let attributes = names.iter().map(part).collect();
        Attribute::nested(Nested {
            nesting,
            block: Block { attributes },
            is_block: true,
            single: false,
        })
    };
    let ((key, value), string) = (block_names(subject), Arc::new(Type::String));
    let optional = match subject.shape(attr) {
        _ if matches!(attr, Attr::Size | Attr::Version) => Attribute::optional(Type::Number),
        Shape::Scalar if (attr, subject) == (Attr::Main, Subject::Count) => {
            Attribute::optional(Type::Number)
        }
        Shape::Scalar if (attr, subject) == (Attr::Main, Subject::Flag) => {
            Attribute::optional(Type::Bool)
        }
        Shape::Scalar => Attribute::optional(Type::String),
        Shape::Map if subject == Subject::Manifest => Attribute::optional(Type::Dynamic),
        Shape::Map => Attribute::optional(Type::Map(string)),
        Shape::List => Attribute::optional(Type::List(string)),
        Shape::Set => Attribute::optional(Type::Set(string)),
        Shape::BlockList => blocks(Nesting::List, &[key, value, "port"]),
        Shape::NestedList => blocks(Nesting::List, &[key, value, "hosts"]),
        Shape::BlockSet => blocks(Nesting::Set, &[key, value]),
    };
    match attr {
        Attr::Name => Attribute { required: true, ..optional },
        Attr::Size => Attribute { computed: true, ..optional },
        // As in the AWS provider, SDKv2's `tags_all` is optional too.
        Attr::Derived if kind.legacy || subject == Subject::Manifest => {
            Attribute { computed: true, ..optional }
        }
        Attr::Derived | Attr::Version => {
            Attribute { computed: true, configurable: false, ..optional }
        }
        // The framework allows a default only on a computed attribute.
        Attr::Main if subject == Subject::Tier && !kind.legacy => {
            Attribute { computed: true, ..optional }
        }
        Attr::Note | Attr::Main => optional,
    }
}

fn text(letter: char) -> Text {
    Text::from(&*letter.encode_utf8(&mut [0; 4]))
}

fn leaf(letter: char) -> Value {
    match (letter, letter.to_digit(10)) {
        (UNKNOWN, _) => Value::unknown(Type::String),
        (NULL, _) => Value::Null(Type::String),
        (EMPTY, _) => "".into(),
        (_, Some(digit)) => Value::Number(i128::from(digit).into()),
        _ => Value::String(text(letter)),
    }
}

/// What each letter stands for, where the subject is a scalar but no string.
fn typed_letters(subject: Subject) -> Vec<(char, Value)> {
    let number = |(n, letter)| (letter, Value::Number(i128::into(n)));
    match subject {
        Subject::Count => (0..).zip([EMPTY, 'p', 'q', 'r', 's', 't']).map(number).collect(),
        Subject::Flag => vec![(EMPTY, false.into()), ('q', true.into())],
        _ => Vec::new(),
    }
}

fn letter(value: &Value) -> char {
    match value {
        Value::Seq(_, hosts) => {
            let bit = |host| 1 << HOSTS.iter().position(|it| *it == letter(host)).unwrap();
            char::from_digit(hosts.iter().map(bit).sum(), 8).unwrap()
        }
        Value::Unknown(..) => UNKNOWN,
        Value::Null(_) => NULL,
        Value::Number(number) => char::from_digit(number.to_i64().unwrap() as u32, 10).unwrap(),
        Value::String(text) => text.chars().next().unwrap_or(EMPTY),
        other => panic!("{other:?} is no leaf"),
    }
}

impl Codec {
    pub fn new(kind: Kind) -> Self {
        let (mut schema, mut attributes) = (Block::default(), Vec::new());
        for attr in Attr::ALL {
            let Some(name) = kind.subject.name(attr) else { continue };
            let attribute = attribute(kind, attr);
            attributes.push((attr, name.into(), attribute.ty.clone()));
            let is_text = attr == Attr::Main && kind.document.is_some();
            let attribute = if is_text { Attribute::optional(Type::String) } else { attribute };
            schema.attributes.insert(name.into(), attribute);
        }
        let (key, value) = block_names(kind.subject);
        Self {
            subject: kind.subject,
            document: kind.document,
            schema,
            typed_letters: typed_letters(kind.subject),
            attributes,
            parts: [key, value, if kind.subject == Subject::Pods { "hosts" } else { "port" }]
                .map(Text::from),
        }
    }

    pub fn value(&self, object: Option<&Object>) -> Value {
        let Some(object) = object else { return Value::null() };
        Value::object(self.attributes.iter().map(|(attr, name, ty)| {
            let value = match &object[*attr] {
                Field::Null => Value::Null(ty.clone()),
                Field::Unknown => Value::unknown(ty.clone()),
                Field::Known(entries) => {
                    match self.typed(*attr).find(|it| it.0 == entries[0].value) {
                        Some((_, typed)) => typed.clone(),
                        None => self.known(entries, ty),
                    }
                }
            };
            let value = match self.format(*attr) {
                Some(_) if object[*attr].has_unknown() => Value::unknown(Type::String),
                Some(format) => Value::String(format.write(&value)),
                None => value,
            };
            (name.clone(), value)
        }))
    }

    fn typed(&self, attr: Attr) -> impl Iterator<Item = &(char, Value)> {
        self.typed_letters.iter().filter(move |_| attr == Attr::Main)
    }

    fn format(&self, attr: Attr) -> Option<Format> {
        self.document.filter(|_| attr == Attr::Main)
    }

    /// The text of the document in `value`, if it has one.
    pub fn text(&self, value: &Value) -> Option<Text> {
        self.document.and_then(|_| value.field(self.subject.name(Attr::Main)?).to_text())
    }

    /// `value` with the text of `given` if that holds the same, as a provider passes a string on.
    pub fn echoing(&self, value: Value, given: &Value) -> Value {
        let main = |value| Some(self.object(value)?[Attr::Main].clone());
        let Some(text) = self.text(given).filter(|_| main(&value) == main(given)) else {
            return value;
        };
        value.with_field(&self.subject.name(Attr::Main).unwrap().into(), Some(Value::String(text)))
    }

    fn known(&self, entries: &[Entry], ty: &Type) -> Value {
        let pairs = entries.iter().map(|entry| (text(entry.key), leaf(entry.value)));
        let items = |kind| {
            let item = |entry: &Entry| {
                if entry.value == UNUSED {
                    return leaf(entry.key);
                }
                let parts = self.parts.iter().cloned().zip([entry.key, entry.value, entry.port]);
                let part = |(name, letter): (Text, char)| match &*name {
                    "hosts" if letter == UNKNOWN => {
                        (name, Value::unknown(Type::Set(Type::String.into())))
                    }
                    "hosts" => {
                        let hosts = Arc::new(entry.hosts().map(leaf).collect());
                        (name, Value::Seq(SeqKind::Set(Type::String), hosts))
                    }
                    _ => (name, leaf(letter)),
                };
                Value::object(parts.filter(|it| it.1 != UNUSED).map(part))
            };
            Value::Seq(kind, Arc::new(entries.iter().map(item).collect()))
        };
        match ty {
            Type::Dynamic => Value::object([("data", Value::object(pairs))]),
            Type::Map(_) => Value::Map(MapKind::Map(Type::String), Arc::new(pairs.collect())),
            Type::List(element) => items(SeqKind::List(Type::clone(element))),
            Type::Set(element) => items(SeqKind::Set(Type::clone(element))),
            _ => leaf(entries[0].value),
        }
    }

    pub fn object(&self, value: &Value) -> Option<Object> {
        if value.is_null() {
            return None;
        }
        let mut object = Object::default();
        for (attr, name, ty) in &self.attributes {
            let value = value.field(name);
            let opened = self.format(*attr).zip(value.to_text()).map(|(it, text)| it.read(&text));
            let value = opened.as_ref().unwrap_or(value);
            let value = if *ty == Type::Dynamic && value.is_container() {
                value.field("data")
            } else {
                value
            };
            object[*attr] = match self.typed(*attr).find(|it| it.1 == *value) {
                Some((letter, _)) => Field::scalar(*letter),
                None => self.field(value, self.subject.shape(*attr)),
            };
        }
        Some(object)
    }

    fn field(&self, value: &Value, shape: Shape) -> Field {
        let entry = |item: &Value| {
            if !item.is_container() {
                return shape.entry(letter(item), UNKNOWN);
            }
            let part = |name: &Text| item.fields().get(name).map_or(UNUSED, letter);
            let [key, value, port] = self.parts.each_ref().map(part);
            Entry { key, value, port }
        };
        let pair =
            |(key, value): (&Text, _)| shape.entry(key.chars().next().unwrap(), letter(value));
        match value {
            Value::Null(_) => Field::Null,
            Value::Unknown(..) => Field::Unknown,
            Value::Seq(_, items) => shape.field(items.iter().map(entry).collect()),
            Value::Map(_, fields) => shape.field(fields.iter().map(pair).collect()),
            _ => Field::scalar(letter(value)),
        }
    }
}
