//! The bound on one evaluation. It counts steps, not time, so that plan and apply agree.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use super::Fault;
use crate::value::{MAX_DEPTH, Text, Value};

const MAX_STEPS: usize = 5_000_000;
const BYTES_A_STEP: usize = 8;
/// What compiling a regular expression costs, once an evaluation.
const STEPS_A_PATTERN: usize = 20_000;

#[derive(Default)]
pub struct Budget {
    spent: Cell<usize>,
    patterns: RefCell<HashSet<Text>>,
}

impl Budget {
    pub fn spend(&self, steps: usize) -> Result<(), Fault> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.spent.get() > MAX_STEPS {
            return Err(Fault::limit(format!(
                "the expression takes more than the limit of {MAX_STEPS} steps"
            )));
        }
        Ok(())
    }

    /// Pays for reading or making so much text.
    pub fn spend_bytes(&self, bytes: usize) -> Result<(), Fault> {
        self.spend(bytes / BYTES_A_STEP)
    }

    pub fn spend_on_search(&self, pattern: &Text, text: &str) -> Result<(), Fault> {
        let is_new = self.patterns.borrow_mut().insert(pattern.clone());
        self.spend(if is_new { STEPS_A_PATTERN } else { 0 })?;
        self.spend_bytes(text.len().saturating_mul(1 + pattern.len() / 32))
    }

    /// Pays for a visit to all of a value. Shared parts can make it far larger than its memory.
    pub fn weigh(&self, value: &Value) -> Result<(), Fault> {
        self.weigh_at(value, 0)
    }

    fn weigh_at(&self, value: &Value, depth: usize) -> Result<(), Fault> {
        if depth > 2 * MAX_DEPTH {
            return Err(Fault::limit("the expression makes a value that is nested too deeply"));
        }
        let bytes = match value {
            Value::String(text) => text.len(),
            Value::Number(number) => {
                let (digits, scale) = number.decimal().into_bigint_and_scale();
                usize::try_from(digits.bits() + scale.unsigned_abs()).unwrap_or(usize::MAX)
            }
            _ => value.fields().keys().map(|key| key.len()).sum(),
        };
        self.spend(1 + bytes / BYTES_A_STEP)?;
        value.children().try_for_each(|child| self.weigh_at(child, depth + 1))
    }
}
