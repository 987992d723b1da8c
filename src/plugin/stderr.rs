//! Passing on a provider's standard error, in which Terraform looks for logs and panics.
//!
//! The provider does not inherit it: an orphan that held it open would hang Terraform.

use std::io::{PipeReader, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;

/// How much of what a provider prints while starting is kept for an error message.
const KEPT_BYTES: usize = 8 << 10;
/// Providers log several lines a call. Letting them gather saves a wake-up of two processes for each.
const GATHER: Duration = Duration::from_millis(10);
/// A read of this much means that the pipe could fill up while lines gather.
const BUSY_BYTES: usize = 24 << 10;
/// A process that the provider started may hold the pipe for ever.
const PATIENCE: Duration = Duration::from_millis(300);

pub struct Relay {
    start: Arc<Mutex<Vec<u8>>>,
    thread: std::thread::Thread,
    ended: oneshot::Receiver<()>,
}

impl Relay {
    pub fn new(mut pipe: PipeReader, forward: bool) -> std::io::Result<Self> {
        let start = Arc::new(Mutex::new(Vec::new()));
        let (kept, (end, ended)) = (start.clone(), oneshot::channel());
        let relay = move || {
            let mut buffer = vec![0; 64 << 10];
            while let Some(chunk) = pipe
                .read(&mut buffer)
                .ok()
                .filter(|read| *read > 0)
                .and_then(|read| buffer.get(..read))
            {
                if forward {
                    _ = std::io::stderr().write_all(chunk);
                }
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                let room = KEPT_BYTES.saturating_sub(kept.len());
                kept.extend(chunk.iter().take(room));
                drop(kept);
                if chunk.len() < BUSY_BYTES {
                    std::thread::park_timeout(GATHER);
                }
            }
            _ = end.send(());
        };
        let thread = std::thread::Builder::new().spawn(relay)?.thread().clone();
        Ok(Self { start, thread, ended })
    }

    /// Waits until all that an ended provider printed has been passed on, and returns its beginning.
    pub async fn finish(mut self) -> String {
        let hurry = async {
            loop {
                self.thread.unpark();
                tokio::select! {
                    _ = &mut self.ended => break,
                    () = tokio::time::sleep(Duration::from_millis(1)) => {}
                }
            }
        };
        _ = tokio::time::timeout(PATIENCE, hurry).await;
        String::from_utf8_lossy(&self.start.lock().unwrap_or_else(PoisonError::into_inner))
            .trim()
            .into()
    }
}
