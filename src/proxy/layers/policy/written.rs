//! Learning an object's configuration as written. Plan gets it with `ignore_changes` applied, but
//! the validation just before gets it as it is.
//!
//! Calls about different objects interleave, and none names its object. So the answers to
//! validations are released one at a time, each until its Plan has come.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, timeout_at};

use crate::engine::ignored;
use crate::value::{Block, Value};

/// How long a validation holds up the next if no Plan follows it, as after an interrupt.
const PATIENCE: Duration = Duration::from_secs(1);

/// The validated configurations of one resource type whose Plan has not come yet.
#[derive(Default)]
pub struct Written {
    /// The latest is last. There are others only if patience has run out.
    waiting: RefCell<Vec<Value>>,
    /// When the latest was released, while it holds up the next.
    since: Cell<Option<Instant>>,
    queue: Mutex<()>,
    planned: Notify,
}

impl Written {
    /// Returns once the validation of `config` may be answered.
    pub async fn release(&self, config: Value) {
        let _turn = self.queue.lock().await;
        if let Some(since) = self.since.get() {
            _ = timeout_at(since + PATIENCE, self.planned.notified()).await;
        }
        self.waiting.borrow_mut().push(config);
        self.since.set(Some(Instant::now()));
    }

    /// What `config` was made from, unless that is in doubt.
    pub fn take(&self, schema: &Block, config: &Value, prior: &Value) -> Option<Value> {
        let mut waiting = self.waiting.borrow_mut();
        let explains =
            |written: &Value| !prior.is_null() && ignored(schema, written, config, prior).is_some();
        let found = waiting.iter().rposition(|written| written == config).or_else(|| {
            let mut candidates =
                waiting.iter().enumerate().filter(|(_, written)| explains(written));
            let (at, first) = candidates.next()?;
            candidates.all(|(_, other)| other == first).then_some(at)
        });
        if found.is_none_or(|at| at + 1 == waiting.len()) {
            self.since.set(None);
            self.planned.notify_waiters();
        }
        found.map(|at| waiting.remove(at))
    }
}
