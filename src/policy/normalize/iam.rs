//! AWS policy documents, with only the freedoms that AWS itself ignores.

use super::{Normal, Unreadable, sorted};
use crate::value::Value;

/// The partition of a document that names none.
pub const COMMERCIAL: &str = "aws";

/// The partition of the first IAM ARN in `value`, such as `aws-cn` or `aws-us-gov`.
pub fn partition(value: &Value) -> Option<&str> {
    let Some(text) = value.as_str() else { return value.children().find_map(partition) };
    text.split("arn:").skip(1).find_map(|rest| {
        let (name, rest) = rest.split_once(':')?;
        let is_partition = name == COMMERCIAL || name.starts_with("aws-");
        let account = rest.strip_prefix("iam::")?;
        (is_partition && account.starts_with(|c: char| c.is_ascii_digit())).then_some(name)
    })
}

/// A bare account number is taken to be in `partition`. `prune` sees `Statement` as a list, in
/// the order written.
pub fn policy(document: &Value, partition: &str, prune: impl Fn(Value) -> Value) -> Normal {
    let Value::Map(..) = document else { return Err(Unreadable::Malformed) };
    let statements = |document: &Value, change: &dyn Fn(Vec<Value>) -> Vec<Value>| {
        each_field(document, |name, field| match name {
            "Statement" => Value::tuple(change(listed(field))),
            _ => field.clone(),
        })
    };
    let pruned = prune(statements(document, &|list| list));
    Ok(statements(&pruned, &|list| {
        sorted(list.iter().map(|one| statement(one, partition)).collect())
    }))
}

fn statement(statement: &Value, partition: &str) -> Value {
    let Value::Map(..) = statement else { return statement.clone() };
    let is_blank_id = |name: &str, field: &Value| name == "Sid" && field.as_str() == Some("");
    let mut fields = statement.fields().clone();
    fields.retain(|name, field| !is_blank_id(name, field));
    each_field(&fields.into(), |name, field| match name {
        "Action" | "NotAction" => {
            set(field, |action| Some(action.as_str()?.to_ascii_lowercase().into()))
        }
        "Resource" | "NotResource" => set(field, |_| None),
        "Principal" | "NotPrincipal" => each_field(field, |kind, principals| {
            set(principals, |principal| {
                account(principal.as_str()?, partition).filter(|_| kind == "AWS")
            })
        }),
        "Condition" => each_field(field, |_, keys| {
            each_field(keys, |_, values| set(values, |value| value.to_text().map(Value::String)))
        }),
        _ => field.clone(),
    })
}

/// AWS stores an account number as the ARN of the account's root. The same number in another
/// partition is another account.
fn account(principal: &str, partition: &str) -> Option<Value> {
    let number =
        principal.strip_prefix(&format!("arn:{partition}:iam::"))?.strip_suffix(":root")?;
    (number.len() == 12 && number.bytes().all(|byte| byte.is_ascii_digit())).then(|| number.into())
}

fn each_field(object: &Value, change: impl Fn(&str, &Value) -> Value) -> Value {
    let Value::Map(_, fields) = object else { return object.clone() };
    let changed = fields.iter().map(|(name, field)| (name.clone(), change(name, field)));
    Value::object(changed)
}

fn listed(value: &Value) -> Vec<Value> {
    match value {
        Value::Seq(_, items) => items.to_vec(),
        single => vec![single.clone()],
    }
}

/// One or many values, in order and once each. `respell` returns `None` to leave one as it is.
fn set(value: &Value, respell: impl Fn(&Value) -> Option<Value>) -> Value {
    let mut items =
        sorted(listed(value).into_iter().map(|item| respell(&item).unwrap_or(item)).collect());
    items.dedup();
    Value::tuple(items)
}
