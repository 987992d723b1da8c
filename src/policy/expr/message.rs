//! A template, or the reason why a condition is false, as text that gives no secret away.
//!
//! Each part is evaluated a second time, with an unknown in place of every secret. What is known even
//! then cannot depend on one.

use hcl_edit::expr::{BinaryOperator, Expression};

use super::eval::{Evaluator, bindings};
use super::functions::to_json;
use super::operators::is_unsettled;
use super::tree::{Op, Subexpr};
use super::{Expr, Scope};
use crate::policy::{Place, Reader};
use crate::value::{UNKNOWN, Value, WITHHELD};

/// The most characters that one interpolation or directive gives.
const MAX_PART: usize = 4096;
/// The most bytes of an operand that is shown.
const MAX_OPERAND: usize = 200;
/// Stands for a part that fails, as on a `prior` that a create does not have.
const NO_VALUE: &str = "(no value)";

#[derive(Clone)]
pub struct FalsePart {
    pub place: Place,
    /// What it compares, as far as that may be shown.
    pub operands: Vec<(Place, String)>,
}

impl Expr {
    /// Of a condition that is false, the first part between its `&&`s that is.
    pub fn false_part(&self, open: &Scope<'_>, masked: &Scope<'_>) -> FalsePart {
        let is_false =
            |side: &&Subexpr| matches!(Evaluator::new(open).truth(side), Ok(Some(false)));
        let mut part = &self.0.root;
        let operands = loop {
            part = match &part.op {
                Op::Whole(condition) => &condition.0.root,
                Op::Binary(BinaryOperator::And, sides)
                    if let Some(side) = sides.iter().find(is_false) =>
                {
                    side
                }
                Op::Try(choices) if let Some(first) = choices.first().filter(is_false) => first,
                Op::Binary(_, sides) => break &sides[..],
                Op::Call(_, arguments, _) => break arguments,
                _ => break &[],
            };
        };
        let operand = |side: &Subexpr| match [open, masked]
            .map(|scope| Evaluator::new(scope).weighed(side))
        {
            [Ok(value), Ok(public)]
                if value == public && !value.has_unknown() && side.literal().is_none() =>
            {
                Some((side.place.clone(), to_json(&value)))
                    .filter(|(_, text)| text.len() <= MAX_OPERAND)
            }
            _ => None,
        };
        FalsePart {
            place: part.place.clone(),
            operands: operands.iter().filter_map(operand).collect(),
        }
    }

    pub fn render(&self, open: &Scope<'_>, masked: &Scope<'_>) -> String {
        let root = &self.0.root;
        let parts =
            if let Op::Template(parts) = &root.op { parts } else { std::slice::from_ref(root) };
        let text = |part: &Subexpr| {
            let text = rendered(part, &mut [open, masked].map(Evaluator::new));
            let most = if part.literal().is_some() { usize::MAX } else { MAX_PART };
            String::from_iter(text.chars().take(most).chain(text.chars().nth(most).map(|_| '…')))
        };
        String::from_iter(parts.iter().map(text)).trim().into()
    }
}

/// Goes into a directive whose course no secret decides, so that a secret withholds only itself.
fn rendered(part: &Subexpr, both: &mut [Evaluator<'_>; 2]) -> String {
    let mut values = |part| both.each_mut().map(|it| it.weighed(part).ok());
    match &part.op {
        Op::Literal(Value::String(text)) => return text.to_string(),
        Op::Template(parts) => return parts.iter().map(|it| rendered(it, both)).collect(),
        Op::Conditional(sides)
            if let [condition, yes @ Subexpr { op: Op::Template(_), .. }, no] = &**sides
                && let [Some(Value::Bool(holds)), Some(Value::Bool(public))] =
                    values(condition)
                && holds == public =>
        {
            return rendered(if holds { yes } else { no }, both);
        }
        Op::Join(inner)
            if let Op::For(each) = &inner.op
                && let [Some(all), Some(public)] = values(&each.collection)
                && all.is_container()
                && !is_unsettled(&all)
                && !is_unsettled(&public)
                && all.slots().map(|it| it.0).eq(public.slots().map(|it| it.0)) =>
        {
            let one = |(open, masked)| {
                both.iter_mut()
                    .zip([open, masked])
                    .for_each(|(it, bound)| it.locals.extend::<[_; 2]>(bound));
                let text = rendered(&each.value, both);
                both.iter_mut().for_each(|it| it.locals.truncate(it.locals.len() - 2));
                text
            };
            return bindings(&all).zip(bindings(&public)).map(one).collect();
        }
        _ => {}
    }
    match values(part) {
        [None, _] => NO_VALUE.into(),
        [Some(value), _] if value.has_unknown() => UNKNOWN.into(),
        [Some(value), Some(public)] if value == public => shown(&value),
        _ => WITHHELD.into(),
    }
}

fn shown(value: &Value) -> String {
    let text = value.to_text().map_or_else(|| to_json(value), |text| text.to_string());
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

impl Reader<'_> {
    /// A string that may read `variables`.
    pub(in crate::policy) fn template(
        &mut self,
        source: &Expression,
        variables: &[&'static str],
    ) -> Option<Expr> {
        let is_text = |expr: &Expr| match &expr.0.root.op {
            Op::Literal(value) => value.as_str().is_some(),
            op => !matches!(op, Op::Tuple(_) | Op::Object(_)),
        };
        match source {
            Expression::Variable(word) if !variables.contains(&word.as_str()) => {
                self.text(source).and(None)
            }
            _ => match self.expression(source, variables)? {
                template if is_text(&template) => Some(template),
                _ => self.refuse(source, "a string is required", None),
            },
        }
    }
}
