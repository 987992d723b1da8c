//! Schemas, values and rules, drawn from a seed.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

use super::with_computed;
use crate::value::{
    Attribute, Block, MapKind, Nested, Nesting, Node, Number, SeqKind, Sort, Type, Value,
};

/// Every generated string has this in it, in either case.
pub const MARK: &str = "hush";
const KEYS: [&str; 4] = ["k1", "k2", "own/a", "own/b"];

/// A generator that is the same on every machine and in every release.
pub struct Dice(Cell<u64>);

/// A path in a rule: attribute names, with `*` for every element or key.
#[derive(Clone, Debug)]
pub struct Path {
    pub steps: Vec<String>,
    pub is_collection: bool,
}

impl Path {
    pub fn text(&self) -> String {
        self.steps.join(".").replace(".*", "[*]")
    }
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Cell::new(seed << 32))
    }

    pub fn below(&self, limit: usize) -> usize {
        let count = self.0.replace(self.0.get() + 1).to_le_bytes();
        let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, &count);
        usize::from(digest.as_ref()[0]) % limit
    }

    pub fn one_in(&self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn schema(&self, depth: usize) -> Block {
        let name = Attribute { required: true, ..Attribute::optional(Type::String) };
        let others = (0..2 + self.below(3))
            .map(|number| (format!("a{number}").into(), self.attribute(depth)));
        Block { attributes: others.chain([("name".into(), name)]).collect() }
    }

    fn attribute(&self, depth: usize) -> Attribute {
        if depth < 2 && self.one_in(3) {
            let nesting = self.pick(&[Nesting::List, Nesting::Set, Nesting::Single, Nesting::Map]);
            return Attribute::nested(Nested {
                nesting,
                block: self.schema(depth + 1),
                is_block: self.one_in(2),
                single: false,
            });
        }
        let text = Arc::new(Type::String);
        let mut types = vec![
            Type::String,
            Type::Number,
            Type::Bool,
            Type::List(text.clone()),
            Type::Set(text.clone()),
            Type::Map(text),
        ];
        types.extend((depth == 0).then_some(Type::Dynamic));
        let computed = self.one_in(3);
        Attribute {
            computed,
            configurable: !(computed && self.one_in(2)),
            sensitive: self.one_in(6),
            ..Attribute::optional(self.pick(&types))
        }
    }

    fn text(&self) -> Value {
        format!("{}-{}", self.pick(&[MARK, MARK, "HUSH"]), self.below(5)).into()
    }

    fn typed(&self, ty: &Type) -> Value {
        let count = self.below(4);
        match ty {
            Type::Bool => self.one_in(2).into(),
            Type::Number => {
                self.pick(&["0", "7", "-300", "0.1", "1e30"]).parse::<Number>().unwrap().into()
            }
            Type::List(_) | Type::Set(_) => {
                settle(Value::tuple((0..count).map(|_| self.text())).convert(ty).unwrap())
            }
            Type::Map(_) => Value::object((0..count).map(|_| (self.pick(&KEYS), self.text())))
                .convert(ty)
                .unwrap(),
            Type::Dynamic => Value::object([
                ("k1", self.text()),
                ("k2", Value::tuple([self.typed(&Type::Number)])),
            ]),
            _ => self.text(),
        }
    }

    /// A configuration of what is at `node`.
    pub fn config(&self, node: Node<'_>, ty: &Type) -> Value {
        let may_be_null = node.attribute.is_some_and(|attribute| {
            !attribute.required && !node.blocks().is_some_and(|nested| nested.is_block)
        });
        if may_be_null
            && (self.one_in(4) || node.attribute.is_some_and(|attribute| !attribute.configurable))
        {
            return Value::Null(ty.clone());
        }
        if let Some(block) = node.block() {
            return Value::object(block.attributes.iter().map(|(name, attribute)| {
                (name.clone(), self.config(node.field(name), &attribute.ty))
            }));
        }
        let Some(nested) = node.blocks() else { return self.typed(ty) };
        let objects = (0..self.below(4)).map(|_| self.config(node.item(0), &nested.block.ty()));
        match nested.nesting {
            Nesting::Map => Value::Map(
                MapKind::Map(nested.block.ty()),
                Arc::new(objects.map(|object| (self.pick(&KEYS).into(), object)).collect()),
            ),
            Nesting::Set => {
                settle(Value::Seq(SeqKind::Set(nested.block.ty()), Arc::new(objects.collect())))
            }
            _ => Value::Seq(SeqKind::List(nested.block.ty()), Arc::new(objects.collect())),
        }
    }

    /// `config` with a few parts drawn again, and a few entries added, dropped or moved.
    pub fn change(&self, config: &Value, node: Node<'_>) -> Value {
        if let Some(attribute) = node.attribute.filter(|_| self.one_in(7)) {
            return self.config(node, &attribute.ty);
        }
        if node.is_dynamic() {
            return config.clone();
        }
        let mut changed = config.map_children(node, |child, node| match child {
            Value::String(text) if self.one_in(8) => text.to_uppercase().into(),
            _ => self.change(child, node),
        });
        match &mut changed {
            Value::Seq(SeqKind::List(ty) | SeqKind::Set(ty), items) => {
                match (self.below(8), Arc::make_mut(items)) {
                    (5, items) => items.reverse(),
                    (6, items) => _ = items.pop(),
                    (7, items) => items.insert(0, self.config(node.item(0), ty)),
                    _ => {}
                }
            }
            Value::Map(MapKind::Map(ty), fields) => match (self.below(6), Arc::make_mut(fields)) {
                (4, fields) => _ = fields.keys().last().cloned().map(|last| fields.remove(&last)),
                (5, fields) => {
                    _ = fields.insert(self.pick(&KEYS).into(), self.config(node.field(""), ty))
                }
                _ => {}
            },
            _ => {}
        }
        settle(changed)
    }

    /// `config` with a few of its values not known yet.
    pub fn blur(&self, config: &Value, node: Node<'_>) -> Value {
        if node.block().is_none() && !config.is_null() && self.one_in(12) {
            return Value::unknown(config.ty());
        }
        config.map_children(node, |child, node| self.blur(child, node))
    }

    /// A few rules, and the paths that they may touch.
    pub fn rules(&self, schema: &Block, kinds: &[&str]) -> (String, Vec<Path>) {
        let mut all = Vec::new();
        paths(schema.root(), &[], &mut all);
        let keyed = all.iter().filter(|path| path.steps.ends_with(&["*".into(), "name".into()]));
        let match_by =
            keyed.filter(|_| !self.one_in(3)).map(Path::text).collect::<Vec<_>>().join(", ");
        let (mut text, mut touched) = (String::new(), Vec::new());
        for number in 0..1 + self.below(3) {
            let (path, other) = (self.pick(&all), self.pick(&all).text());
            let named = path.text();
            let (kind, body) = match self.pick(kinds) {
                "own" if path.is_collection && self.one_in(2) => {
                    ("own", format!("elements = [{named}]"))
                }
                "keep" => ("own", format!("attributes = [{named}]\non_edit = \"keep\"")),
                "equivalent" => (
                    "equivalent",
                    format!("attributes = [{named}]\nas = [\"case\", \"unordered\"]"),
                ),
                "fill" => ("fill", format!("attributes = [{named}]\nunless_changed = [{other}]")),
                "deny" => ("deny", "message = \"No.\"".into()),
                kind => (kind, format!("attributes = [{named}]")),
            };
            let when = self.pick(&[
                "true",
                "true",
                "true",
                "config.name == prior.name",
                "config.name > 1",
                "!changed(name)",
            ]);
            let keys = if match_by.is_empty() {
                String::new()
            } else {
                format!("match_by = [{match_by}]")
            };
            text += &format!(
                "{kind} \"r{number}\" {{\nresource = \"thing\"\nwhen = {when}\n{keys}\n{body}\n}}\n"
            );
            touched.push(path);
        }
        (text, touched)
    }
}

fn paths(node: Node<'_>, steps: &[String], all: &mut Vec<Path>) {
    let is_collection = matches!(node.sort(), Sort::List | Sort::Set | Sort::Map);
    all.extend((!steps.is_empty()).then(|| Path { steps: steps.into(), is_collection }));
    for name in node.block().into_iter().flat_map(|block| block.attributes.keys()) {
        paths(node.field(name), &[steps, &[name.to_string()]].concat(), all);
    }
    if is_collection {
        paths(node.item(0), &[steps, &["*".into()]].concat(), all);
    }
}

/// A set without its duplicates.
fn settle(mut value: Value) -> Value {
    if let Value::Seq(SeqKind::Set(_), items) = &mut value {
        let mut seen = HashSet::new();
        Arc::make_mut(items).retain(|item| seen.insert(item.clone()));
    }
    value
}

/// The state that applying `config` gives. It depends on nothing else.
pub fn state(config: &Value, schema: &Block) -> Value {
    with_computed(config, schema.root(), &|unset| blank(&unset.ty()))
}

fn blank(ty: &Type) -> Value {
    let candidates = [
        Value::from(format!("{MARK}-0")),
        Number::from(0).into(),
        false.into(),
        Value::tuple([]),
        Value::object::<&str>([]),
    ];
    candidates.iter().find_map(|value| value.convert(ty).ok()).unwrap()
}
