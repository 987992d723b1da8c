//! `deny_plan`: this plan as a whole is not allowed.

use jiff::civil::Date;

use super::deny::{self, IfUnknown, Message, Verdict};
use crate::engine::report::Report;
use crate::engine::truth::Truth;
use crate::policy::{CHANGE_FIELDS, Expr, Policy, Rule, Scope, module_and_type};
use crate::value::{Strings, Type, Value};

/// What a plan does with one managed object.
pub struct Change {
    pub address: String,
    /// Only if it moves.
    pub previous_address: Option<String>,
    pub action: String,
    pub prior: Marked,
    pub planned: Marked,
}

/// A value, and the same with an unknown in place of each sensitive part.
#[derive(Clone)]
pub struct Marked {
    pub value: Value,
    pub public: Value,
}

impl Change {
    fn value(&self, object: impl Fn(&Marked) -> Value) -> Value {
        let (module, type_name) = module_and_type(&self.address);
        let previous = self.previous_address.as_deref().map_or_else(Value::null, Value::from);
        let (address, action) = (self.address.as_str().into(), self.action.as_str().into());
        let fields = [
            address,
            previous,
            module.into(),
            type_name.into(),
            action,
            object(&self.prior),
            object(&self.planned),
        ];
        Value::object(CHANGE_FIELDS.into_iter().zip(fields))
    }
}

/// What each `deny_plan` has against a plan of these `changes`. Where the plan could not be read, the
/// error says why, and it clears no rule.
pub fn judge_plan<'p>(
    policy: &'p Policy,
    changes: Result<&[Change], &str>,
    workspace: &str,
    today: Date,
) -> Vec<Report<'p>> {
    let list = |object: &dyn Fn(&Marked) -> Value| match changes {
        Ok(changes) => Value::tuple(changes.iter().map(|change| change.value(object))),
        Err(_) => Value::unknown(Type::Dynamic),
    };
    let (all, workspace) = (list(&|it| it.value.clone()), Value::from(workspace));
    let open = Scope { variables: &[("changes", &all), ("workspace", &workspace)], ..Scope::EMPTY };
    let holds = |when: &Expr| Ok(when.holds(&open)?.map_or(Truth::Unknown, Truth::from));
    let report = |rule: &'p Rule| {
        let verdict = match (deny::verdict(&policy.waivers, today, rule, holds)?, changes) {
            (Verdict::Unknown, Err(why)) => Verdict::Holds(Some(format!(
                "The plan cannot be read, so it is not cleared: {why}"
            ))),
            (verdict, _) => verdict,
        };
        let public = list(&|it| match rule.strings {
            Strings::Shown => it.public.clone(),
            Strings::Withheld => without_strings(&it.public),
        });
        let masked =
            Scope { variables: &[("changes", &public), ("workspace", &workspace)], ..Scope::EMPTY };
        let message = Message::public(rule.as_deny()?.message.render(&open, &masked));
        Some(deny::report(rule, &verdict, message, IfUnknown::RefuseApply))
    };
    policy.plan_denies().filter_map(report).collect()
}

fn without_strings(value: &Value) -> Value {
    match value {
        Value::String(_) => Value::unknown(Type::String),
        Value::Seq(_, items) => Value::tuple(items.iter().map(without_strings)),
        Value::Map(_, fields) => {
            Value::object(fields.iter().map(|(name, it)| (name.clone(), without_strings(it))))
        }
        _ => value.clone(),
    }
}
