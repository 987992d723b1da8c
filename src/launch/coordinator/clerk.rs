//! Answering the proxies' queries.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use serde_json::{Value as Json, to_value};

use super::Query;
use super::addresses::AddressIndex;
use super::replacements::Replacements;
use super::state::{Source, Stored};
use super::types::{Caller, UsedTypes};
use super::warnings::Warnings;
use crate::launch::{Launch, plan_file};
use crate::workspace::configuration::types::Types;

/// With fewer bytes of schemas, leaving some out saves less than a `state pull` costs.
const WORTH_A_WAIT: usize = 1 << 20;
/// About the most that it saves.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Clerk {
    /// Until the reading begins. There is none for a command that plans no stored object.
    source: Option<Source>,
    is_quick: bool,
    /// With when it began.
    reading: Option<(Receiver<Result<Stored>>, Instant)>,
    stored: Result<Stored>,
    usage: Option<UsedTypes>,
    warnings: Warnings,
    saved_plan: Option<PathBuf>,
    creates: Replacements,
    applies: bool,
}

impl Clerk {
    pub fn new(launch: &Launch) -> Result<Self> {
        let source = Source::of(launch)?;
        let is_planning = source.is_some() && !launch.run.applies_saved_plan;
        let saved_plan = source.as_ref().and_then(|source| source.saved_plan.clone());
        Ok(Self {
            is_quick: source.as_ref().is_none_or(Source::is_quick),
            source,
            reading: None,
            stored: Ok(Stored::default()),
            usage: UsedTypes::of(launch),
            warnings: if is_planning { Warnings::new(launch) } else { Warnings::default() },
            saved_plan,
            creates: Replacements::default(),
            applies: launch.invocation.subcommand() != Some("plan"),
        })
    }

    pub fn answer(&mut self, query: Query) -> Result<Json> {
        match query {
            Query::Begin => self.begin(),
            Query::Types { caller, schema_bytes } => {
                return Ok(to_value(self.types(caller, schema_bytes))?);
            }
            Query::Require => _ = self.index()?,
            Query::Loaded { type_name, stored, signature } => {
                self.index()?.load(type_name.clone(), stored, signature);
                if let Ok(Stored { index, .. }) = &self.stored {
                    self.warnings.loaded(index, &type_name, index.addresses(signature));
                }
            }
            Query::Refreshed { from, to } => self.index()?.follow(from, to),
            Query::Imported(signature) => self.index()?.disown(signature),
            Query::Addresses(signature) => {
                return Ok(to_value(self.index()?.addresses(signature))?);
            }
            Query::Configured(proxy) => self.creates.configured(proxy),
            Query::Creating(create) => {
                self.warnings.creating();
                return Ok(self.creates.add(create).into());
            }
            Query::HasReplacement => return Ok(self.creates.has_replacement().into()),
            Query::Replacements => {
                let saved = self.saved_plan.as_deref().map(plan_file::privates).transpose()?;
                let saved = saved.iter().flatten().flatten().map(|private| &private[..]);
                let left = self.creates.left().filter(|_| self.applies);
                return Ok(to_value(Vec::from_iter(left.chain(saved)))?);
            }
        }
        Ok(Json::Null)
    }

    fn begin(&mut self) {
        let Some(source) = self.source.take() else { return };
        let (done, result) = mpsc::channel();
        self.stored = Err(anyhow!("its reader failed"));
        _ = thread::Builder::new().spawn(move || _ = done.send(source.read()));
        self.reading = Some((result, Instant::now()));
    }

    /// Waits for the reading to end, but no longer than `patience` from its beginning.
    fn stored(&mut self, patience: Duration) -> Result<&mut Stored> {
        self.begin();
        if let Some((result, began)) = &self.reading {
            match result.recv_timeout(patience.saturating_sub(began.elapsed())) {
                Ok(stored) => self.stored = stored,
                Err(RecvTimeoutError::Disconnected) => {}
                Err(timeout) => return Err(timeout.into()),
            }
            self.reading = None;
        }
        self.stored.as_mut().map_err(|error| anyhow!("{error:#}"))
    }

    fn types(&mut self, caller: Caller, schema_bytes: usize) -> Option<Types> {
        if !self.is_quick && schema_bytes < WORTH_A_WAIT {
            return None;
        }
        let mut types = self.usage.as_mut()?.types(caller)?;
        let patience = if self.is_quick { Duration::MAX } else { PATIENCE };
        types.names.extend(self.stored(patience).ok()?.types.iter().cloned());
        Some(types)
    }

    fn index(&mut self) -> Result<&mut AddressIndex> {
        self.stored(Duration::MAX)?;
        let Stored { index, .. } = self.stored.as_mut().map_err(|error| anyhow!("{error:#}"))?;
        self.warnings.check_addresses(index);
        Ok(index)
    }
}
