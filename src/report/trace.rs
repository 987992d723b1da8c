//! Export of spans over OTLP.
//!
//! No span waits for the collector. Each goes to a spool file, from which one thread sends them.
//! `trueplan run` shares its spool with the proxies below it, so it alone ever waits, once, at its
//! end. Proxies under a plain CLI each send their own spans, and share [`Siblings`] instead.

mod exporter;
mod sender;
mod siblings;
mod spool;

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context as _, Result};
use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{TraceContextExt, TracerProvider};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tempfile::NamedTempFile;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::SubscriberExt;

use super::tag::Tag;
use super::terminal::say;
use crate::os::environment;
use sender::Sender;
use siblings::Siblings;

/// How long a run waits for a collector that does not answer.
const PATIENCE: Duration = Duration::from_millis(800);

/// Names the spool of the `trueplan run` above this process.
const SPOOL_VARIABLE: &str = "TRUEPLAN_TRACE_SPOOL";

/// The spool that child processes should write to.
static SHARED_SPOOL: OnceLock<String> = OnceLock::new();

/// The tracing of this process. Dropping it finishes it.
#[derive(Default)]
pub struct Tracing {
    root: OnceLock<Context>,
    /// `None` if tracing is off, or a process above this one does the sending.
    sender: Option<Sender>,
    siblings: Option<Siblings>,
    spool: Option<NamedTempFile>,
}

impl Tracing {
    /// Starts tracing if the `OTEL_*` variables ask for it. A failure is only reported.
    pub fn from_env() -> Self {
        if !exporter::is_configured(variable) {
            return Self::default();
        }
        Self::start().unwrap_or_else(|error| {
            say(format_args!("tracing is off: {error:#}"));
            Self::default()
        })
    }

    fn start() -> Result<Self> {
        let mut tracing = Self::default();
        let mut provider = SdkTracerProvider::builder();
        let inherited = variable(SPOOL_VARIABLE).map(|path| spool::Writer::open(Path::new(&path)));
        let writer = if let Some(Ok(writer)) = inherited {
            writer
        } else {
            let spool = NamedTempFile::with_prefix("trueplan-spans-")
                .context("cannot make a temporary file; check TMPDIR")?;
            let writer = spool::Writer::open(spool.path())?;
            tracing.sender =
                Some(Sender::start(spool::Reader::new(spool.reopen()?), exporter::from_env)?);
            if variable("TF_PLUGIN_MAGIC_COOKIE").is_some() {
                // A plugin may be killed at any time, so its spool keeps no name to leave behind.
                let siblings = Siblings::of_this_process();
                provider = provider.with_id_generator(siblings.clone());
                tracing.siblings = Some(siblings);
            } else {
                _ = SHARED_SPOOL.set(std::path::absolute(spool.path())?.display().to_string());
                tracing.spool = Some(spool);
            }
            writer
        };
        let tracer = provider.with_span_processor(writer).build().tracer("trueplan");
        let export = tracing_opentelemetry::layer()
            .with_tracer(tracer)
            .with_context_activation(false)
            .with_location(false)
            .with_target(false)
            .with_threads(false)
            .with_tracked_inactivity(false);
        // The spans and events of libraries such as h2 can hold headers and payloads.
        let ours = filter_fn(|site| site.is_span() && site.target().starts_with("trueplan"));
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(export).with(ours),
        )?;
        Ok(tracing)
    }

    /// Makes `span` this process's top span, under `TRACEPARENT` if that is set and valid.
    pub fn root(&self, span: &tracing::Span) {
        if span.is_disabled() {
            return;
        }
        let carrier: HashMap<String, String> = ["TRACEPARENT", "TRACESTATE"]
            .into_iter()
            .filter_map(|name| Some((name.to_lowercase(), variable(name)?)))
            .collect();
        _ = span.set_parent(TraceContextPropagator::new().extract(&carrier));
        _ = self.root.set(span.context());
    }

    /// Ends the top span and sends what is left. Blocks for at most [`PATIENCE`].
    pub fn finish(self) {}
}

impl Drop for Tracing {
    fn drop(&mut self) {
        // Streams that stay open until the process exits would otherwise keep their parent open.
        if let Some(root) = self.root.get() {
            root.span().end();
        }
        let Some(sender) = self.sender.take() else { return };
        let gave_up = || self.siblings.as_ref().is_some_and(Siblings::gave_up);
        if let Err(error) = sender.finish(PATIENCE, gave_up) {
            self.siblings.iter().for_each(Siblings::give_up);
            say(format_args!("the trace is incomplete: {error:#}"));
        }
    }
}

/// Puts a run's folder and labels on `span`.
pub fn label(span: &tracing::Span, run: &Tag) {
    span.set_attribute("trueplan.folder", run.folder.clone());
    for (name, value) in &run.labels {
        span.set_attribute(format!("trueplan.label.{name}"), value.clone());
    }
}

/// The id under which the collector has `span`'s trace; `None` if it is not being exported.
pub fn trace_id(span: &tracing::Span) -> Option<String> {
    let context = span.context().span().span_context().clone();
    context.is_sampled().then(|| context.trace_id().to_string())
}

/// The variables that put a child process's spans under `span`; none if tracing is off.
pub fn child_env(span: &tracing::Span) -> Vec<(String, String)> {
    let mut carrier = HashMap::new();
    TraceContextPropagator::new().inject_context(&span.context(), &mut carrier);
    // `otlp` turns on the CLI's own exporter too, and Terraform's blocks on every span. An empty
    // value turns that off, and leaves other programs at their default, which is `otlp`.
    let quiet_cli = !span.is_disabled()
        && variable("OTEL_TRACES_EXPORTER").is_some_and(|name| name == "otlp")
        && variable("TRUEPLAN_TRACE_CLI").is_none_or(|value| value != "1");
    (carrier.into_iter())
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (name.to_uppercase(), value))
        .chain(SHARED_SPOOL.get().map(|path| (SPOOL_VARIABLE.into(), path.clone())))
        .chain(quiet_cli.then(|| ("OTEL_TRACES_EXPORTER".into(), String::new())))
        .collect()
}

/// OpenTelemetry treats an empty variable as unset.
fn variable(name: &str) -> Option<String> {
    environment::text(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
