//! What a rule's conditions see, and what becomes of one that fails.

use super::Action;
use super::report::Report;
use super::truth::Truth;
use super::walk::comparison::Comparison;
use crate::policy::{EvalError, Expr, FalsePart, Rule, Scope};
use crate::value::{Pattern, Type, Value, masked};

/// What the expressions of one stage see.
pub struct Facts<'a> {
    /// As Terraform gave it, even where `comparison` holds what the provider was asked.
    pub config: &'a Value,
    pub comparison: Comparison<'a>,
    /// `planned` and `action`, which the first stage does not have.
    pub result: Option<(&'a Value, Action)>,
    pub workspace: &'a Value,
}

impl Facts<'_> {
    pub fn holds(
        &self,
        expr: &Expr,
        rule: &Rule,
        extra: &[(&str, &Value)],
    ) -> Result<Truth, EvalError> {
        let known = self.in_scope(rule, extra, |scope| expr.holds(scope))?;
        Ok(known.map_or(Truth::Unknown, Truth::from))
    }

    pub fn value(&self, expr: &Expr, rule: &Rule) -> Result<Value, EvalError> {
        self.in_scope(rule, &[], |scope| expr.value(scope))
    }

    /// Of an `expr` that does not hold, the part that is false.
    pub fn false_part(&self, expr: &Expr, rule: &Rule, extra: &[(&str, &Value)]) -> FalsePart {
        let node = self.comparison.root.node;
        // Nothing says which parts of `old`, `new` and `element` the schema calls sensitive.
        let mask = |name: &str, it: &Value| match name {
            "old" | "new" | "element" => Value::unknown(Type::Dynamic),
            _ => masked(it, node, rule.strings),
        };
        self.with_masked(rule, extra, mask, |open, masked| expr.false_part(open, masked))
    }

    /// The text of a `template`, with only what is still known once `mask` has had each object.
    pub fn render(
        &self,
        template: &Expr,
        rule: &Rule,
        extra: &[(&str, &Value)],
        mask: impl Fn(&Value) -> Value,
    ) -> String {
        self.with_masked(
            rule,
            extra,
            |_, it| mask(it),
            |open, masked| template.render(open, masked),
        )
    }

    fn with_masked<T>(
        &self,
        rule: &Rule,
        extra: &[(&str, &Value)],
        mask: impl Fn(&str, &Value) -> Value,
        evaluate: impl FnOnce(&Scope<'_>, &Scope<'_>) -> T,
    ) -> T {
        self.in_scope(rule, extra, |open| {
            let is_open = |name, value: &Value| {
                ["workspace", "action", "type"].contains(&name) || value.is_null()
            };
            let values = open.variables.iter().map(|&(name, it)| {
                (name, if is_open(name, it) { it.clone() } else { mask(name, it) })
            });
            let values = Vec::from_iter(values);
            let variables = Vec::from_iter(values.iter().map(|(name, value)| (*name, value)));
            evaluate(open, &Scope { variables: &variables, ..*open })
        })
    }

    fn in_scope<T>(
        &self,
        rule: &Rule,
        extra: &[(&str, &Value)],
        evaluate: impl FnOnce(&Scope<'_>) -> T,
    ) -> T {
        let prior = self.comparison.root.prior.value;
        let mut variables =
            vec![("prior", prior), ("config", self.config), ("workspace", self.workspace)];
        let result = self.result.map(|(planned, action)| (planned, Value::from(action.name())));
        if let Some((planned, action)) = &result {
            variables.extend([("planned", *planned), ("action", action)]);
        }
        variables.extend_from_slice(extra);
        let changed = |paths: &[Pattern]| self.comparison.changed(rule, paths);
        evaluate(&Scope {
            variables: &variables,
            match_by: &rule.match_by,
            decode: &rule.decode,
            changed: &changed,
        })
    }

    /// Whether a rule other than `deny` acts. One whose `when` fails does not.
    pub fn acts<'p>(&self, rule: &'p Rule, reports: &mut Vec<Report<'p>>) -> Truth {
        let Some(when) = &rule.when else { return Truth::Yes };
        self.holds(when, rule, &[]).unwrap_or_else(|error| {
            reports.extend((!error.reads_absent()).then(|| failed(rule, "when", &error)));
            Truth::No
        })
    }
}

pub fn failed<'p>(rule: &'p Rule, argument: &str, error: &EvalError) -> Report<'p> {
    Report::warning(rule, format!("Its `{argument}` failed, so it did not act: {error}"))
}
