//! Passing on a provider's standard error, in which Terraform looks for logs and panics.
//!
//! The provider does not inherit it: an orphan that held it open would hang Terraform.

use std::io::{PipeReader, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::os::environment;
use tokio::sync::oneshot;

/// How much of what a provider prints while starting is kept for an error message.
const KEPT_BYTES: usize = 8 << 10;
/// A process that the provider started may hold the pipe for ever.
const PATIENCE: Duration = Duration::from_millis(300);

/// A part of an SDK that has no level of its own still builds each line, and only then drops it.
const SDK_LEVELS: [&str; 5] = [
    "TF_LOG_SDK",
    "TF_LOG_SDK_PROTO",
    "TF_LOG_SDK_MUX",
    "TF_LOG_SDK_FRAMEWORK",
    "TF_LOG_SDK_HELPER_SCHEMA",
];

/// The variables that stop a provider's SDK from logging, if the CLI would discard those lines.
///
/// An SDK traces every step unless told otherwise. Writing and parsing that is a third of a large plan.
pub fn quiet_sdk() -> impl Iterator<Item = (&'static str, &'static str)> {
    let is_about_logs = |name: &str| name.starts_with("TF_LOG") || name == "TF_TEMP_LOG_PATH";
    let is_wanted = environment::all()
        .any(|(name, value)| !value.is_empty() && name.to_str().is_some_and(is_about_logs));
    SDK_LEVELS.into_iter().filter(move |_| !is_wanted).map(|name| (name, "off"))
}

pub struct Stderr {
    start: Arc<Mutex<Vec<u8>>>,
    ended: oneshot::Receiver<()>,
}

impl Stderr {
    pub fn new(mut pipe: PipeReader, forward: bool) -> std::io::Result<Self> {
        let start = Arc::new(Mutex::new(Vec::new()));
        let (kept, (end, ended)) = (start.clone(), oneshot::channel());
        let pass_on = move || {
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
            }
            _ = end.send(());
        };
        std::thread::Builder::new().spawn(pass_on)?;
        Ok(Self { start, ended })
    }

    /// Waits until all that an ended provider printed has been passed on, and returns its beginning.
    pub async fn finish(self) -> String {
        _ = tokio::time::timeout(PATIENCE, self.ended).await;
        String::from_utf8_lossy(&self.start.lock().unwrap_or_else(PoisonError::into_inner))
            .trim()
            .into()
    }
}
