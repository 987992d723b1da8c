//! A template as text that gives no secret away.
//!
//! Each part is evaluated a second time, with an unknown in place of every secret. What is known even
//! then cannot depend on one.

use hcl_edit::expr::Expression;

use super::eval::Evaluator;
use super::functions::to_json;
use super::tree::{Op, Subexpr};
use super::{Expr, Scope};
use crate::policy::Reader;
use crate::value::{UNKNOWN, Value, WITHHELD};

/// The most characters that one interpolation or directive gives.
const MAX_PART: usize = 4096;
/// Stands for a part that fails, as on a `prior` that a create does not have.
const NO_VALUE: &str = "(no value)";

impl Expr {
    pub fn render(&self, open: &Scope<'_>, masked: &Scope<'_>) -> String {
        let root = &self.0.root;
        let parts =
            if let Op::Template(parts) = &root.op { parts } else { std::slice::from_ref(root) };
        let text = |part: &Subexpr| match [open, masked]
            .map(|scope| Evaluator::new(scope).weighed(part))
        {
            _ if let Some(Value::String(text)) = part.literal() => text.to_string(),
            [Err(_), _] => NO_VALUE.into(),
            [Ok(value), _] if value.has_unknown() => UNKNOWN.into(),
            [Ok(value), Ok(public)] if value == public => shown(&value),
            _ => WITHHELD.into(),
        };
        String::from_iter(parts.iter().map(text)).trim().into()
    }
}

fn shown(value: &Value) -> String {
    let text = value.to_text().map_or_else(|| to_json(value), |text| text.to_string());
    let safe = text.chars().map(|c| if c.is_control() && c != '\n' { ' ' } else { c });
    safe.take(MAX_PART).chain(text.chars().nth(MAX_PART).map(|_| '…')).collect()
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
