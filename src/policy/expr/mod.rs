//! Terraform's expressions, over values that may be unknown.
//!
//! A result that is known stays the same whatever the unknowns turn out to be.

mod budget;
mod eval;
mod functions;
mod logic;
mod lower;
mod message;
mod operators;
mod template;
mod traverse;
mod tree;

#[cfg(test)]
mod tests;

pub use message::FalsePart;

use std::fmt;
use std::sync::Arc;

use hcl_edit::expr::{BinaryOperator, Expression};

use self::eval::Evaluator;
use self::lower::Lowering;
use self::tree::{Op, Subexpr};
use super::{Decode, MatchBy, Place, Problem, Reader, Written};
use crate::value::{Pattern, Text, Type, Value};

/// A compiled expression. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Expr(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    root: Subexpr,
    facts: Facts,
}

/// What can be told about an expression without evaluating it.
#[derive(Clone, Debug, Default)]
struct Facts {
    changed: Vec<Written>,
    reads: Vec<Read>,
    /// How often it uses `prior`, `config` or `planned` as a whole.
    wholes: usize,
    reads_changes: bool,
    actions: Vec<(String, Place)>,
    texts: Vec<Text>,
}

/// A reference into `prior`, `config` or `planned`, as far as its steps are constant.
#[derive(Clone, Debug)]
pub struct Read {
    pub path: Written,
    /// It lies inside `try` or `can`.
    pub is_guarded: bool,
}

/// What a condition sees. A variable that is not given is null.
pub struct Scope<'a> {
    pub variables: &'a [(&'a str, &'a Value)],
    pub match_by: &'a [MatchBy],
    pub decode: &'a [Decode],
    /// Answers `changed(…)`; `None` is unknown.
    pub changed: &'a dyn Fn(&[Pattern]) -> Option<bool>,
}

impl Scope<'_> {
    pub const EMPTY: Scope<'static> =
        Scope { variables: &[], match_by: &[], decode: &[], changed: &|_| None };
}

/// Says where and how an expression failed, and never quotes a value or a computed key.
#[derive(Clone, Debug)]
pub struct EvalError {
    place: Place,
    message: String,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Value,
    Absent,
    /// Nothing catches this one, since the answer is not known.
    Limit,
}

impl EvalError {
    /// Whether the answer depends on a `prior`, `config` or `planned` that is null as a whole.
    pub fn reads_absent(&self) -> bool {
        self.cause == Cause::Absent
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}

impl std::error::Error for EvalError {}

/// A failure that has no place yet.
#[derive(Debug)]
struct Fault {
    message: String,
    cause: Cause,
}

impl Fault {
    fn limit(message: impl Into<String>) -> Self {
        Self { message: message.into(), cause: Cause::Limit }
    }

    fn at(self, place: &Place) -> EvalError {
        EvalError { place: place.clone(), message: self.message, cause: self.cause }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self { message, cause: Cause::Value }
    }
}

impl From<&str> for Fault {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl Expr {
    /// `None` is unknown.
    pub fn holds(&self, scope: &Scope<'_>) -> Result<Option<bool>, EvalError> {
        Evaluator::new(scope).truth(&self.0.root)
    }

    pub fn value(&self, scope: &Scope<'_>) -> Result<Value, EvalError> {
        Evaluator::new(scope).weighed(&self.0.root)
    }

    /// Its value for an object of which nothing is known.
    pub(super) fn for_any_object(&self) -> Result<Value, EvalError> {
        let any = Value::unknown(Type::Dynamic);
        let variables = ["prior", "config", "workspace"].map(|name| (name, &any));
        self.value(&Scope { variables: &variables, ..Scope::EMPTY })
    }

    /// The condition that holds where this one and `other` both do.
    pub(super) fn and(&self, other: &Self) -> Self {
        let (mut facts, more) = (self.0.facts.clone(), other.0.facts.clone());
        facts.changed.extend(more.changed);
        facts.reads.extend(more.reads);
        facts.wholes += more.wholes;
        facts.reads_changes |= more.reads_changes;
        facts.actions.extend(more.actions);
        facts.texts.extend(more.texts);
        let side =
            |side: &Self| Subexpr { place: side.place().clone(), op: Op::Whole(side.clone()) };
        let op = Op::Binary(BinaryOperator::And, [side(self), side(other)].into());
        Self(Arc::new(Compiled { root: Subexpr { place: self.place().clone(), op }, facts }))
    }

    pub fn place(&self) -> &Place {
        &self.0.root.place
    }

    /// The paths in its calls of `changed`.
    pub fn changed(&self) -> &[Written] {
        &self.0.facts.changed
    }

    pub fn reads(&self) -> &[Read] {
        &self.0.facts.reads
    }

    /// Every path of the object that its value can depend on. The empty one is all of it.
    pub fn sees(&self) -> impl Iterator<Item = Pattern> {
        let written = self.reads().iter().map(|read| &read.path).chain(self.changed());
        let whole = (self.0.facts.wholes > 0).then(|| Pattern(Vec::new()));
        written.map(|path| path.pattern.clone()).chain(whole)
    }

    /// Whether it is about a whole plan.
    pub fn reads_changes(&self) -> bool {
        self.0.facts.reads_changes
    }

    /// Every piece of text written in it, the names in its references included.
    pub fn texts(&self) -> &[Text] {
        &self.0.facts.texts
    }

    /// The strings that it compares `action` with.
    pub fn actions(&self) -> &[(String, Place)] {
        &self.0.facts.actions
    }
}

impl Reader<'_> {
    pub(super) fn expression(
        &mut self,
        source: &Expression,
        variables: &[&'static str],
    ) -> Option<Expr> {
        let (root, facts) = Lowering::run(self, source, variables)?;
        Some(Expr(Arc::new(Compiled { root, facts })))
    }

    /// An expression over `variables` that yields true or false.
    pub(super) fn condition(
        &mut self,
        source: &Expression,
        variables: &[&'static str],
    ) -> Option<Expr> {
        let condition = self.expression(source, variables)?;
        let hint = match &condition.0.root.op {
            Op::Literal(value) if operators::truth(value).is_ok() => None,
            Op::Literal(Value::String(_)) => Some("write the condition without quotes"),
            Op::Literal(_) | Op::Tuple(_) | Op::Object(_) | Op::For(_) => {
                Some("join several conditions with `&&` or `||`")
            }
            _ => None,
        };
        match hint {
            Some(hint) => self.refuse(source, "this is neither true nor false", hint.to_owned()),
            None => Some(condition),
        }
    }

    /// The value of an expression that names no variable.
    pub fn constant(&mut self, source: &Expression) -> Option<Value> {
        self.evaluate(source, &[])
    }

    /// The value of an expression over `variables`, which cannot call `changed`.
    pub fn evaluate(
        &mut self,
        source: &Expression,
        variables: &[(&'static str, &Value)],
    ) -> Option<Value> {
        let names: Vec<_> = variables.iter().map(|(name, _)| *name).collect();
        let (root, facts) = Lowering::run(self, source, &names)?;
        if let Some(path) = facts.changed.first() {
            self.note(Problem::error(&path.place, "`changed` is for conditions only"));
            return None;
        }
        let scope = Scope { variables, ..Scope::EMPTY };
        let result = Evaluator::new(&scope).weighed(&root);
        result.map_err(|error| self.note(Problem::error(&error.place, error.message))).ok()
    }
}
