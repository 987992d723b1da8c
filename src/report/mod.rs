//! What trueplan tells of its work: the rewrite log, spans and messages.

pub mod journal;
pub mod log;
pub mod message;
pub mod name;
pub mod tag;
pub mod terminal;
pub mod trace;
pub mod view;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use crate::engine::{Effect, Report, Severity};
use crate::plugin::messages::Diagnostic;
use crate::policy::Rule;
use crate::value::{Text, WITHHELD};
use crate::workspace::Locked;
use journal::{Event, Journal};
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

/// Tells of the rewrites in one process, in the log, in spans and to the user.
pub struct Reporter {
    journal: Journal,
    /// `None` outside a proxy.
    provider: Option<Locked>,
    /// Whether what needs attention is an error.
    is_strict: bool,
    explain: Cell<Explain>,
    outlet: Option<Arc<dyn Outlet>>,
    log: OnceCell<Log>,
    /// What the journal has been told of.
    planned: RefCell<HashSet<Vec<String>>>,
    has_logged: Cell<bool>,
    /// How many objects without an address of their own have gone by each name.
    namesakes: RefCell<HashMap<String, usize>>,
}

impl Reporter {
    pub fn new(
        journal: Journal,
        outlet: Option<Arc<dyn Outlet>>,
        provider: Option<Locked>,
        is_strict: bool,
    ) -> Result<Self> {
        Ok(Self {
            journal,
            provider,
            is_strict,
            explain: Explain::from_env()?.into(),
            outlet,
            log: OnceCell::new(),
            planned: RefCell::default(),
            has_logged: Cell::new(false),
            namesakes: RefCell::default(),
        })
    }

    /// An object is planned whose type `rules` name.
    pub fn note_plan(&self, rules: &[&Rule]) {
        let labels = Vec::from_iter(rules.iter().map(|rule| rule.origin.label.clone()));
        if self.planned.borrow_mut().insert(labels.clone()) {
            self.journal.note(Event::Planned(labels));
        }
    }

    /// Opens the log if it is not open yet. A run in which no rule could act needs none.
    pub fn open(&self) -> Result<&Log> {
        match self.log.get() {
            Some(log) => Ok(log),
            None => Log::open_in_proxy(&self.journal.log, self.outlet.clone())
                .map(|log| self.log.get_or_init(|| log)),
        }
    }

    /// Logs and traces `reports`, under the current span. If this fails, no rewrite may be returned.
    /// Reports about the whole run have no `subject`.
    pub fn record(&self, subject: Option<&Subject<'_>>, reports: &[Report<'_>]) -> Result<()> {
        let entries: Vec<Entry> =
            reports.iter().filter_map(|report| self.entry(subject, report)).collect();
        if !entries.is_empty() {
            self.open()?.append(&entries)?;
            if !self.has_logged.replace(true) {
                self.journal.note(Event::Logged);
            }
        }
        entries.iter().for_each(span);
        Ok(())
    }

    /// Records `reports`, and returns those that are for Terraform to show.
    pub fn tell(&self, subject: &Subject<'_>, reports: &[Report<'_>]) -> Result<Vec<Diagnostic>> {
        self.record(Some(subject), reports)?;
        Ok(self.diagnostics(subject, reports))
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
        reports
            .iter()
            .filter_map(|report| self.explain.get().diagnostic(report, &object, self.is_strict))
            .collect()
    }

    fn pass_to_command(&self, subject: &Subject<'_>, reports: &[Report<'_>]) -> bool {
        // A loss is a warning too, but Terraform drops those of a replacement's second call.
        let is_line = |report: &&Report<'_>| {
            report.severity == Severity::Note || report.effect == Some(Effect::Lost)
        };
        let entries = reports.iter().filter(is_line).filter_map(|line| {
            let entry = self.entry(Some(subject), line)?;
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

    fn entry(&self, subject: Option<&Subject<'_>>, report: &Report<'_>) -> Option<Entry> {
        let (rule, Journal { run, policy_digest, .. }) = (report.rule, &self.journal);
        let (address, twins) = match subject.map_or(&[][..], |it| it.addresses) {
            [only] => (Some(only.to_string()), Vec::new()),
            all => (None, all.iter().map(Text::to_string).collect()),
        };
        let attention = report.needs_attention().then(|| report.text().unwrap_or_default());
        Some(Entry {
            effect: report.effect.or(attention.as_ref().map(|_| Effect::Flagged))?,
            version: log::VERSION,
            time: jiff::Timestamp::now(),
            run_id: run.run_id.clone(),
            outer_run_id: run.outer_run_id.clone(),
            trace_id: trace::trace_id(&tracing::Span::current()),
            folder: Some(run.folder.clone()),
            labels: run.labels.clone(),
            workspace: Some(run.workspace.clone()),
            address,
            twins,
            rpc: subject.map(|it| it.rpc.into()),
            provider: self.provider.as_ref().map(|it| it.address.to_string()),
            provider_version: self.provider.as_ref().map(|it| it.version.clone()),
            resource_type: subject.map(|it| it.resource_type.into()),
            resource_id: subject.and_then(|it| it.resource_id.clone()),
            rule: rule.origin.label.clone(),
            kind: rule.kind.name().into(),
            layer: rule.origin.layer,
            file: rule.origin.file.clone(),
            line: rule.origin.line,
            policy_digest: policy_digest.clone(),
            mode: rule.mode,
            path: report.path.clone(),
            before: report.before.clone(),
            after: report.after.clone(),
            reason: rule.reason.clone(),
            message: report.message.as_ref().map(|it| it.text().into()),
            followed: report.followed.clone(),
            inferred: report.inferred,
            adopted_by: report.adopted_by.map(String::from),
            attention,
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
        needs_attention = entry.attention.is_some().then_some(true),
    )
    .in_scope(|| {});
}
