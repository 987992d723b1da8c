//! Conversions, comparison and arithmetic.

use std::sync::Arc;

use bigdecimal::{BigDecimal, Zero};
use hcl_edit::expr::BinaryOperator;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::Fault;
use crate::value::{Number, SeqKind, Text, Type, Value};

/// What kind of value this is, with its article.
pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null(_) => "null",
        Value::Unknown(..) => "an unknown",
        Value::Bool(_) => "a bool",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Seq(SeqKind::Set(_), _) => "a set",
        Value::Seq(..) => "a list",
        Value::Map(..) => "a map or object",
    }
}

pub fn required(wanted: &str, found: &Value) -> Fault {
    format!("{wanted} is required, not {}", kind(found)).into()
}

pub fn unknown() -> Value {
    Value::unknown(Type::Dynamic)
}

pub fn whole(count: usize) -> Value {
    Number::from(count as i128).into()
}

pub fn decimal(decimal: BigDecimal) -> Result<Value, Fault> {
    Number::new(decimal.normalized()).map(Value::Number).map_err(|error| error.0.into())
}

/// `value` with its accents composed, as Terraform keeps every string and key.
pub fn composed(value: Value) -> Value {
    fn is_composed(value: &Value) -> bool {
        let mut texts = value.as_str().into_iter().chain(value.fields().keys().map(|key| &**key));
        texts.all(|text| text.is_ascii() || is_nfc(text)) && value.children().all(is_composed)
    }
    let compose = |text: &str| Text::from(text.nfc().collect::<String>());
    match value {
        _ if is_composed(&value) => value,
        Value::String(text) => Value::String(compose(&text)),
        Value::Seq(kind, items) => {
            Value::Seq(kind, Arc::new(items.iter().cloned().map(composed).collect()))
        }
        Value::Map(kind, fields) => {
            let fields = fields.iter().map(|(key, field)| (compose(key), composed(field.clone())));
            Value::Map(kind, Arc::new(fields.collect()))
        }
        other => other,
    }
}

pub fn from_truth(truth: Option<bool>) -> Value {
    truth.map_or_else(unknown, Value::Bool)
}

/// `None` is unknown.
pub fn truth(value: &Value) -> Result<Option<bool>, Fault> {
    match value {
        Value::Unknown(..) => Ok(None),
        Value::Bool(flag) => Ok(Some(*flag)),
        Value::String(text) if matches!(&**text, "true" | "1") => Ok(Some(true)),
        Value::String(text) if matches!(&**text, "false" | "0") => Ok(Some(false)),
        _ => Err(required("true or false", value)),
    }
}

pub fn number(value: &Value) -> Result<Number, Fault> {
    match value {
        Value::Number(number) => Ok(number.clone()),
        Value::String(text) => {
            text.parse().map_err(|_| "a number is required, and this string is not one".into())
        }
        _ => Err(required("a number", value)),
    }
}

pub fn text(value: &Value) -> Result<Text, Fault> {
    value.to_text().ok_or_else(|| required("a string", value))
}

/// Whether any of `truths` is `deciding`; unknown if only an unknown one could be.
pub fn any_is(deciding: bool, truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut found = Some(false);
    for truth in truths {
        match truth {
            Some(truth) if truth == deciding => return Some(true),
            Some(_) => {}
            None => found = None,
        }
    }
    found
}

/// Whether two values are equal; `None` if that depends on an unknown.
pub fn equal(a: &Value, b: &Value) -> Option<bool> {
    let children = || {
        any_is(false, a.children().zip(b.children()).map(|(a, b)| equal(a, b)))
            .map(|differs| !differs)
    };
    match (a, b) {
        (Value::Unknown(..), _) | (_, Value::Unknown(..)) => None,
        _ if a.is_set() && b.is_set() => (!a.has_unknown() && !b.has_unknown()).then(|| a == b),
        _ if a.is_set() || b.is_set() => Some(false),
        (Value::Seq(_, a), Value::Seq(_, b)) if a.len() == b.len() => children(),
        (Value::Map(_, a), Value::Map(_, b)) if a.keys().eq(b.keys()) => children(),
        _ => Some(!a.is_container() && a == b),
    }
}

/// Every operator but `&&` and `||`, which may leave a side unevaluated.
pub fn apply(operator: BinaryOperator, left: &Value, right: &Value) -> Result<Value, Fault> {
    use BinaryOperator::{
        And, Div, Eq, Greater, GreaterEq, Less, LessEq, Minus, Mod, Mul, NotEq, Or, Plus,
    };
    if matches!(operator, Eq | NotEq) {
        return Ok(from_truth(equal(left, right).map(|equal| equal == (operator == Eq))));
    }
    let known = |side: &Value| (!side.is_unknown()).then(|| number(side)).transpose();
    let (Some(left), Some(right)) = (known(left)?, known(right)?) else { return Ok(unknown()) };
    let (a, b) = (&left.decimal(), &right.decimal());
    match operator {
        Less => Ok((a < b).into()),
        LessEq => Ok((a <= b).into()),
        Greater => Ok((a > b).into()),
        GreaterEq => Ok((a >= b).into()),
        Div | Mod if b.is_zero() => Err("this divides by zero".into()),
        Plus => decimal(a + b),
        Minus => decimal(a - b),
        Mul => decimal(a * b),
        Div => decimal(a / b),
        Mod => decimal(a % b),
        Eq | NotEq | And | Or => Err(required("true or false", &left.into())),
    }
}

/// Whether the elements of a value, and their order, are not settled yet. Unknown members of a
/// set may turn out equal, or sort elsewhere.
pub fn is_unsettled(collection: &Value) -> bool {
    collection.is_unknown() || (collection.is_set() && collection.has_unknown())
}
