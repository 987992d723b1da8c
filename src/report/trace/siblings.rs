//! What the proxies of one plain `terraform` command share, with no `trueplan run` above them.
//!
//! The CLI waits for each of them to exit. So the first whose spans do not arrive leaves a mark,
//! and the others no longer wait for the collector.

use std::fs;
use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{SHA256, digest};
use opentelemetry::trace::{SpanId, TraceId};
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator};

use crate::os::{files, parent};
use crate::workspace::WorkingFolder;

/// Holds the id of the last run that gave up. One file for all runs leaves nothing to clean up.
const MARK: &str = "collector-failed.v1";

#[derive(Clone, Debug)]
pub struct Siblings {
    run_id: String,
    mark: Option<PathBuf>,
}

impl Siblings {
    pub fn of_this_process() -> Self {
        let mark =
            WorkingFolder::open(Path::new(".")).ok().map(|found| found.own_data().join(MARK));
        Self { run_id: parent::id(), mark }
    }

    /// Also true where no mark can be left, since the run's wait would then have no bound.
    pub fn gave_up(&self) -> bool {
        let read = |mark: &Path| {
            files::make_private_folder(mark.parent()?).ok()?;
            fs::File::options().append(true).create(true).open(mark).ok()?;
            fs::read(mark).ok()
        };
        self.mark.as_deref().and_then(read).is_none_or(|id| id == self.run_id.as_bytes())
    }

    pub fn give_up(&self) {
        if let Some(mark) = self.mark.as_ref().filter(|_| !self.gave_up()) {
            _ = fs::write(mark, &self.run_id);
        }
    }
}

/// Without a `TRACEPARENT`, siblings still end up in one trace.
impl IdGenerator for Siblings {
    fn new_trace_id(&self) -> TraceId {
        let hash = digest(&SHA256, self.run_id.as_bytes());
        TraceId::from_bytes(hash.as_ref().first_chunk().copied().unwrap_or_default())
    }

    fn new_span_id(&self) -> SpanId {
        RandomIdGenerator::default().new_span_id()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn giving_up_holds_for_the_rest_of_one_run() {
        let folder = tempfile::tempdir().unwrap();
        let of = |id: &str| Siblings { run_id: id.into(), mark: Some(folder.path().join(MARK)) };
        assert!(!of("first").gave_up());
        of("first").give_up();
        assert!(of("first").gave_up());
        assert!(!of("second").gave_up());
    }
}
