//! Evaluation.

use std::collections::BTreeMap;

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use super::budget::Budget;
use super::functions::Function;
use super::logic::{Gathered, blame};
use super::operators::{self, composed, from_truth, is_unsettled, required, unknown, whole};
use super::tree::{For, Op, Subexpr};
use super::{Cause, EvalError, Fault, Scope};
use crate::value::{Fields, NULL, Text, Value};

pub type Outcome<T = Value> = Result<T, EvalError>;

pub struct Evaluator<'a> {
    pub scope: &'a Scope<'a>,
    pub budget: Budget,
    pub locals: Vec<Value>,
    /// Whether what is being evaluated lies inside `try` or `can`.
    pub is_guarded: bool,
    /// Whether it lies under an odd number of `!`.
    pub is_negated: bool,
    /// How often `prior`, `config` or `planned` has been read.
    pub objects_read: usize,
}

pub trait Locate<T> {
    fn at(self, subexpr: &Subexpr) -> Outcome<T>;
}

impl<T> Locate<T> for Result<T, Fault> {
    fn at(self, subexpr: &Subexpr) -> Outcome<T> {
        self.map_err(|fault| fault.at(&subexpr.place))
    }
}

/// Sets apart the failures that an expression may catch.
pub fn catch<T>(outcome: Outcome<T>) -> Outcome<Outcome<T>> {
    match outcome {
        Err(error) if error.cause == Cause::Limit => Err(error),
        outcome => Ok(outcome),
    }
}

/// The error for looking inside `subexpr`, if it is a resource object that this action lacks.
pub fn absence(subexpr: &Subexpr, value: &Value) -> Option<EvalError> {
    let name = subexpr.object().filter(|_| value.is_null())?;
    let message = format!("there is no `{name}` in this action");
    Some(Fault { message, cause: Cause::Absent }.at(&subexpr.place))
}

/// The key and the value that a `for` binds for each element.
pub fn bindings(collection: &Value) -> impl Iterator<Item = [Value; 2]> {
    let key = |index, item: &Value| if collection.is_set() { item.clone() } else { whole(index) };
    let items = collection
        .items()
        .iter()
        .enumerate()
        .map(move |(index, item)| [key(index, item), item.clone()]);
    items.chain(
        collection.fields().iter().map(|(key, field)| [Value::String(key.clone()), field.clone()]),
    )
}

impl<'a> Evaluator<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        Self {
            scope,
            budget: Budget::default(),
            locals: Vec::new(),
            is_guarded: false,
            is_negated: false,
            objects_read: 0,
        }
    }

    pub fn truth(&mut self, subexpr: &Subexpr) -> Outcome<Option<bool>> {
        operators::truth(&self.value(subexpr)?).at(subexpr)
    }

    /// A value that is small enough to visit.
    pub fn weighed(&mut self, subexpr: &Subexpr) -> Outcome {
        let value = self.value(subexpr)?;
        self.budget.weigh(&value).at(subexpr)?;
        Ok(value)
    }

    pub fn value(&mut self, subexpr: &Subexpr) -> Outcome {
        self.budget.spend(1).at(subexpr)?;
        match &subexpr.op {
            Op::Literal(value) => Ok(value.clone()),
            Op::Variable(name) => {
                self.objects_read += usize::from(subexpr.object().is_some());
                let found = self.scope.variables.iter().find(|(known, _)| known == name);
                Ok(found.map_or(&NULL, |(_, value)| value).clone())
            }
            Op::Whole(condition) => self.value(&condition.0.root),
            Op::Local(position) => Ok(self.locals.get(*position).unwrap_or(&NULL).clone()),
            Op::Tuple(items) => self.values(items).map(Value::tuple),
            Op::Object(entries) => self.object(entries),
            Op::Template(parts) => {
                self.values(parts).and_then(|parts| self.join(&parts).at(subexpr))
            }
            Op::Join(parts) => match self.value(parts)? {
                Value::Seq(_, parts) => self.join(&parts).at(subexpr),
                _ => Ok(unknown()),
            },
            Op::Unary(UnaryOperator::Not, operand) => self.not(operand),
            Op::Unary(UnaryOperator::Neg, operand) => {
                operators::apply(BinaryOperator::Minus, &whole(0), &self.weighed(operand)?)
                    .at(subexpr)
            }
            Op::Binary(operator, sides) => self.binary(subexpr, *operator, sides),
            Op::Conditional(parts) => self.conditional(parts),
            Op::For(each) => match self.for_each(each)? {
                // Only a selection can do without some elements.
                Gathered { value, gap: Some(absent) }
                    if each.filter.is_none() || value.is_empty() =>
                {
                    Err(absent)
                }
                Gathered { value, .. } => Ok(value),
            },
            Op::Traverse(root, steps) => self.traverse(subexpr, root, steps),
            Op::Call(function, arguments, expands) => {
                self.call(subexpr, function, arguments, *expands)
            }
            Op::Try(choices) => self.first_that_works(choices),
            Op::Can(attempt) => Ok(match self.attempt(attempt)? {
                Ok(value) if value.has_unknown() => unknown(),
                outcome => outcome.is_ok().into(),
            }),
            Op::Changed(paths) => Ok(from_truth((self.scope.changed)(paths))),
        }
    }

    /// `None` is unknown.
    fn key(&mut self, subexpr: &Subexpr) -> Outcome<Option<Text>> {
        let key = self.weighed(subexpr)?;
        (!key.is_unknown()).then(|| operators::text(&key).at(subexpr)).transpose()
    }

    fn object(&mut self, entries: &[(Subexpr, Subexpr)]) -> Outcome {
        let entries =
            entries.iter().map(|(key, value)| Ok(self.key(key)?.zip(Some(self.value(value)?))));
        let entries: Vec<_> = entries.collect::<Outcome<_>>()?;
        Ok(entries.into_iter().collect::<Option<Fields>>().map_or_else(unknown, Value::from))
    }

    fn join(&self, parts: &[Value]) -> Result<Value, Fault> {
        let mut joined = String::new();
        for part in parts.iter().filter(|part| !part.is_unknown()) {
            let text = operators::text(part)?;
            self.budget.spend_bytes(text.len())?;
            joined.push_str(&text);
        }
        Ok(if parts.iter().any(Value::is_unknown) { unknown() } else { composed(joined.into()) })
    }

    fn binary(
        &mut self,
        subexpr: &Subexpr,
        operator: BinaryOperator,
        sides: &[Subexpr; 2],
    ) -> Outcome {
        match operator {
            BinaryOperator::And => self.either(false, sides),
            BinaryOperator::Or => self.either(true, sides),
            _ => {
                let values = self.values(sides)?;
                let [left, right] = [0, 1].map(|side| values.get(side).unwrap_or(&NULL));
                // A comparison with null looks at nothing inside the other side.
                if !left.is_null() && !right.is_null() {
                    self.budget.weigh(left).and_then(|()| self.budget.weigh(right)).at(subexpr)?;
                }
                operators::apply(operator, left, right).at(subexpr)
            }
        }
    }

    /// The outcome of an argument of `try` or `can`.
    fn attempt(&mut self, subexpr: &Subexpr) -> Outcome<Outcome> {
        let outside = std::mem::replace(&mut self.is_guarded, true);
        let outcome = self.weighed(subexpr);
        self.is_guarded = outside;
        catch(outcome)
    }

    fn first_that_works(&mut self, choices: &[Subexpr]) -> Outcome {
        let mut outcome = Ok(Value::null());
        for choice in choices {
            outcome = self.attempt(choice)?;
            if outcome.is_ok() {
                break;
            }
        }
        // An unknown anywhere in it may yet turn into a failure.
        outcome.map(|value| if value.has_unknown() { unknown() } else { value })
    }

    pub fn for_each(&mut self, each: &For) -> Outcome<Gathered> {
        let Gathered { value: collection, mut gap } = self.gathered(&each.collection)?;
        if collection.is_set() {
            self.budget.weigh(&collection).at(&each.collection)?;
        }
        if is_unsettled(&collection) {
            return Ok(Gathered { value: unknown(), gap });
        }
        if !collection.is_container() {
            let wrong = || required("a collection", &collection).at(&each.collection.place);
            return Err(absence(&each.collection, &collection).unwrap_or_else(wrong));
        }
        let (mut made, mut is_known) = (BTreeMap::<Text, Vec<Value>>::new(), true);
        for bindings in bindings(&collection) {
            self.locals.extend(bindings);
            let outcome = self.one_of(each, &mut made);
            self.locals.truncate(self.locals.len() - 2);
            is_known &= self.unless_absent(outcome, &mut gap)?.unwrap_or(true);
        }
        made.retain(|_, group| !group.is_empty());
        let value = match each.key {
            _ if !is_known => unknown(),
            None => Value::tuple(made.into_values().flatten()),
            Some(_) if each.groups => {
                Value::object(made.into_iter().map(|(key, group)| (key, Value::tuple(group))))
            }
            Some(_) => Value::object(
                made.into_iter().filter_map(|(key, mut group)| Some((key, group.pop()?))),
            ),
        };
        Ok(Gathered { value, gap })
    }

    /// Files one element under its key, or a list's under `""`. False if that is not decided yet.
    fn one_of(&mut self, each: &For, made: &mut BTreeMap<Text, Vec<Value>>) -> Outcome<bool> {
        self.budget.spend(3).at(&each.value)?;
        match each.filter.as_ref().map(|filter| self.truth(filter)).transpose()? {
            Some(None) => return Ok(false),
            Some(Some(false)) => return Ok(true),
            _ => {}
        }
        let key = each.key.as_ref().map_or(Ok(Some(Text::default())), |key| self.key(key))?;
        let Some(group) = key.map(|key| made.entry(key).or_default()) else { return Ok(false) };
        if let Some(key) = each.key.as_ref().filter(|_| !each.groups && !group.is_empty()) {
            return Err("two elements have the same key; add `...` to group them".into()).at(key);
        }
        group.push(self.value(&each.value)?);
        Ok(true)
    }

    fn call(
        &mut self,
        subexpr: &Subexpr,
        function: &Function,
        given: &[Subexpr],
        expands: bool,
    ) -> Outcome {
        if !expands && let Some(outcome) = self.call_on_parts(subexpr, function, given) {
            return outcome;
        }
        let mut arguments = self.values(given)?;
        if let Some(last) = arguments.pop_if(|_| expands) {
            self.budget.weigh(&last).at(subexpr)?;
            match &last {
                _ if is_unsettled(&last) => return Ok(unknown()),
                Value::Seq(_, items) => arguments.extend(items.iter().cloned()),
                _ => return Err(required("a list to expand", &last)).at(subexpr),
            }
        }
        catch(function.call(&arguments, &self.budget).at(subexpr))?
            .map_err(|error| blame(error, given, &arguments))
    }
}
