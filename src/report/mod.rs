//! What trueplan tells of its work: the rewrite log, spans and messages.

pub mod last_run;
pub mod log;
pub mod message;
pub mod name;
pub mod terminal;
pub mod trace;
pub mod view;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::engine::{Effect, Report, Severity};
use crate::plugin::messages::Diagnostic;
use crate::policy::Kind;
use crate::value::{Text, WITHHELD};
use crate::workspace::{Locked, WorkingFolder};
use last_run::{LastRun, Planned};
use log::{Entry, Log};
use message::Explain;

/// The command that started a run. A proxy's own output belongs to the CLI, so only that command
/// can reach the user's streams.
pub trait Outlet: Send + Sync {
    /// Whole lines for a log that is one of those streams.
    fn append_log(&self, lines: &str) -> Result<()>;

    /// One object's rewrites. A command that does not show them itself refuses them.
    fn show_rewrites(&self, entries: Vec<Entry>) -> Result<()>;
}

/// The call and the object that some reports are about.
pub struct Subject<'a> {
    pub rpc: &'a str,
    pub resource_type: &'a str,
    pub resource_id: Option<String>,
    /// Where the object is stored: nowhere if that is unknown, and in several places if it has twins.
    pub addresses: &'a [Text],
}

/// Tells of one provider's rewrites, in the log, in spans and to the user.
pub struct Reporter {
    run_id: String,
    workspace: String,
    provider: Locked,
    policy_digest: String,
    explain: Cell<Explain>,
    path: PathBuf,
    outlet: Option<Arc<dyn Outlet>>,
    log: OnceCell<Log>,
    last_run: LastRun,
    has_planned: Cell<bool>,
    has_logged: Cell<bool>,
    /// How many objects without an address of their own have gone by each name.
    namesakes: RefCell<HashMap<String, usize>>,
}

impl Reporter {
    pub fn new(
        run_id: &str,
        folder: &WorkingFolder,
        workspace: &str,
        log: &Path,
        outlet: Option<Arc<dyn Outlet>>,
        provider: &Locked,
        policy_digest: &str,
    ) -> Result<Self> {
        Ok(Self {
            run_id: run_id.into(),
            workspace: workspace.into(),
            provider: provider.clone(),
            policy_digest: policy_digest.into(),
            explain: Explain::from_env()?.into(),
            path: log.into(),
            outlet,
            log: OnceCell::new(),
            last_run: LastRun::of(folder, workspace),
            has_planned: Cell::new(false),
            has_logged: Cell::new(false),
            namesakes: RefCell::default(),
        })
    }

    /// Makes this run its workspace's last. No plan depends on that, so none fails for it.
    pub fn note_plan(&self) {
        if !self.has_planned.replace(true) {
            _ = self.last_run.note_planned(&Planned {
                run_id: self.run_id.clone(),
                time: jiff::Timestamp::now(),
                policy_digest: self.policy_digest.clone(),
            });
            self.note_logged();
        }
    }

    /// A run that is not its workspace's last leaves the note of that one alone.
    fn note_logged(&self) {
        if self.has_planned.get() && self.has_logged.get() {
            _ = self.last_run.note_logged(&self.run_id);
        }
    }

    /// Opens the log if it is not open yet. A run in which no rule could act needs none.
    pub fn open(&self) -> Result<&Log> {
        match self.log.get() {
            Some(log) => Ok(log),
            None => Log::open_in_proxy(&self.path, self.outlet.clone())
                .map(|log| self.log.get_or_init(|| log)),
        }
    }

    /// Logs and traces `reports`, under the current span. If this fails, no rewrite may be returned.
    pub fn record(&self, subject: &Subject<'_>, reports: &[Report<'_>]) -> Result<()> {
        let entries: Vec<Entry> =
            reports.iter().filter_map(|report| self.entry(subject, report)).collect();
        if !entries.is_empty() {
            self.open()?.append(&entries)?;
            if !self.has_logged.replace(true) {
                self.note_logged();
            }
        }
        entries.iter().for_each(span);
        Ok(())
    }

    /// Passes the ordinary rewrites to `trueplan run` if it shows them, and returns what is left
    /// for Terraform to show.
    pub fn diagnostics(&self, subject: &Subject<'_>, reports: &[Report<'_>]) -> Vec<Diagnostic> {
        if reports.is_empty() {
            return Vec::new();
        }
        if self.explain.get() == Explain::Lines && !self.pass_to_command(subject, reports) {
            self.explain.set(Explain::Rule);
        }
        let object = self.name(subject);
        reports.iter().filter_map(|report| self.explain.get().diagnostic(report, &object)).collect()
    }

    fn pass_to_command(&self, subject: &Subject<'_>, reports: &[Report<'_>]) -> bool {
        // A loss is a warning too, but Terraform drops those of a replacement's second call.
        let is_line = |report: &&Report<'_>| {
            report.severity == Severity::Note || report.effect == Some(Effect::Lost)
        };
        let entries = reports.iter().filter(is_line).filter_map(|line| {
            let entry = self.entry(subject, line)?;
            Some(Entry { after: line.inherited.clone().unwrap_or(entry.after), ..entry })
        });
        self.outlet.as_ref().is_some_and(|outlet| outlet.show_rewrites(entries.collect()).is_ok())
    }

    /// A name that no other object of this provider gets.
    fn name(&self, subject: &Subject<'_>) -> String {
        let name = match (subject.addresses, subject.resource_id.as_deref()) {
            ([only], _) => return view::printable(only),
            (_, Some(id)) if id != WITHHELD => format!("{} {id}", subject.resource_type),
            _ => subject.resource_type.into(),
        };
        let mut namesakes = self.namesakes.borrow_mut();
        match namesakes.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name} #{count}"),
        }
    }

    fn entry(&self, subject: &Subject<'_>, report: &Report<'_>) -> Option<Entry> {
        let rule = report.rule;
        let (address, twins) = match subject.addresses {
            [only] => (Some(only.to_string()), Vec::new()),
            all => (None, all.iter().map(Text::to_string).collect()),
        };
        Some(Entry {
            effect: report.effect?,
            version: log::VERSION,
            time: jiff::Timestamp::now(),
            run_id: self.run_id.clone(),
            trace_id: trace::trace_id(&tracing::Span::current()),
            workspace: Some(self.workspace.clone()),
            address,
            twins,
            rpc: Some(subject.rpc.into()),
            provider: Some(self.provider.address.to_string()),
            provider_version: Some(self.provider.version.clone()),
            resource_type: Some(subject.resource_type.into()),
            resource_id: subject.resource_id.clone(),
            rule: rule.origin.label.clone(),
            kind: rule.kind.name().into(),
            layer: rule.origin.layer,
            file: rule.origin.file.clone(),
            line: rule.origin.line,
            policy_digest: self.policy_digest.clone(),
            mode: rule.mode,
            path: report.path.clone(),
            before: report.before.clone(),
            after: report.after.clone(),
            reason: rule.reason.clone(),
            message: match &rule.kind {
                Kind::Deny(deny) => Some(deny.message.clone()),
                _ => None,
            },
            followed: report.followed.clone(),
            inferred: report.inferred,
        })
    }
}

fn span(entry: &Entry) {
    fn word(value: impl serde::Serialize) -> Option<String> {
        serde_json::to_value(value).ok()?.as_str().map(String::from)
    }
    tracing::info_span!(
        "rewrite",
        rule = entry.rule,
        kind = entry.kind,
        mode = word(entry.mode),
        effect = word(entry.effect),
        workspace = entry.workspace,
        address = entry.address,
        twins = (!entry.twins.is_empty()).then(|| entry.twins.join(", ")),
        resource_type = entry.resource_type,
        resource_id = entry.resource_id,
        path = entry.path,
        before = %entry.before,
        after = %entry.after,
    )
    .in_scope(|| {});
}
