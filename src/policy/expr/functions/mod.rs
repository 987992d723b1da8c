//! Terraform's pure functions. No message of theirs quotes an argument.

mod collections;
mod encoding;
mod format;
mod go_syntax;
mod numbers;
pub mod pattern;
mod text;

use std::ops::RangeInclusive;

pub use encoding::to_json;

use super::Fault;
use super::budget::Budget;
use super::operators::{self, composed, required, unknown};
use crate::policy::did_you_mean;
use crate::value::{Fields, NULL, Number, Text, Value};

/// The functions that choose whether and how to evaluate their arguments.
pub const SPECIAL: [&str; 3] = ["try", "can", "changed"];

const MANY: usize = usize::MAX;

type Returned = Result<Value, Fault>;

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    count: RangeInclusive<usize>,
    run: fn(&Call<'_>) -> Returned,
    /// It copes with unknowns, and pays for what it reads. The others see only known values.
    is_partial: bool,
}

const fn total(
    name: &'static str,
    count: RangeInclusive<usize>,
    run: fn(&Call<'_>) -> Returned,
) -> Function {
    Function { name, count, run, is_partial: false }
}

const fn partial(
    name: &'static str,
    count: RangeInclusive<usize>,
    run: fn(&Call<'_>) -> Returned,
) -> Function {
    Function { name, count, run, is_partial: true }
}

pub fn all() -> impl Iterator<Item = &'static Function> {
    [collections::ALL, encoding::ALL, numbers::ALL, pattern::ALL, text::ALL].into_iter().flatten()
}

/// Advice for someone who called a function that does not exist.
pub fn hint(name: &str) -> Option<String> {
    let impure =
        ["timestamp", "plantimestamp", "uuid", "templatefile", "pathexpand", "getenv", "env"];
    if impure.contains(&name) || name.starts_with("file") {
        return Some(
            "a policy sees no clock, file or environment, so that plan and apply agree".into(),
        );
    }
    did_you_mean(name, all().map(|function| function.name).chain(SPECIAL))
}

impl Function {
    pub fn check_count(&self, count: usize) -> Result<(), Fault> {
        let wanted = match (*self.count.start(), *self.count.end()) {
            _ if self.count.contains(&count) => return Ok(()),
            (1, 1) => "1 argument".into(),
            (1, MANY) => "at least 1 argument".into(),
            (least, MANY) => format!("at least {least} arguments"),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Err(format!("`{}` takes {wanted}", self.name).into())
    }

    pub fn call(&self, arguments: &[Value], budget: &Budget) -> Returned {
        self.check_count(arguments.len())?;
        let call = Call { arguments, budget };
        if !self.is_partial {
            call.weigh()?;
            if arguments.iter().any(Value::has_unknown) {
                return Ok(unknown());
            }
        }
        let named = |fault: Fault| Fault {
            message: format!("`{}`: {}", self.name, fault.message),
            ..fault
        };
        let result = (self.run)(&call).map_err(named)?;
        if self.is_partial {
            return Ok(result);
        }
        budget.weigh(&result)?;
        // A normaliser keeps apart what a document spells differently.
        Ok(if self.name == "normalize" { result } else { composed(result) })
    }
}

/// The arguments of one call. A function that can make much from little pays before it does.
pub struct Call<'a> {
    arguments: &'a [Value],
    budget: &'a Budget,
}

impl Call<'_> {
    fn weigh(&self) -> Result<(), Fault> {
        self.arguments.iter().try_for_each(|argument| self.budget.weigh(argument))
    }

    fn value(&self, at: usize) -> &Value {
        self.arguments.get(at).unwrap_or(&NULL)
    }

    fn text(&self, at: usize) -> Result<Text, Fault> {
        operators::text(self.value(at))
    }

    fn number(&self, at: usize) -> Result<Number, Fault> {
        operators::number(self.value(at))
    }

    fn whole(&self, at: usize) -> Result<i64, Fault> {
        self.number(at)?.to_i64().ok_or_else(|| "a whole number is required".into())
    }

    fn count(&self, at: usize) -> Result<usize, Fault> {
        usize::try_from(self.whole(at)?).map_err(|_| "a number from 0 is required".into())
    }

    fn list(&self, at: usize) -> Result<&[Value], Fault> {
        match self.value(at) {
            Value::Seq(_, items) => Ok(items),
            other => Err(required("a list or set", other)),
        }
    }

    fn texts(&self, at: usize) -> Result<Vec<Text>, Fault> {
        self.list(at)?.iter().map(operators::text).collect()
    }

    fn map(&self, at: usize) -> Result<&Fields, Fault> {
        match self.value(at) {
            Value::Map(_, fields) => Ok(fields),
            other => Err(required("a map or object", other)),
        }
    }
}
