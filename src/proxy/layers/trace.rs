//! The layer that gives each call a span, but for a validation that finds nothing.

use anyhow::Result;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::Diagnostic;
use crate::proxy::stack::{Middleware, Stack};

/// An id that the policy layer has found fit to be shown, left in a reply's extensions. Some ids are secrets.
#[derive(Clone)]
pub struct KnownId(pub Option<String>);

pub struct Trace {
    pub launch: Span,
}

impl Middleware for Trace {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        if self.launch.is_disabled() || call.method == Method::Background {
            return next.send(call).await;
        }
        let (method, type_name, name) = (call.method, call.type_name(), call.name().to_owned());
        let new_span = || {
            tracing::info_span!(
                parent: &self.launch,
                "rpc",
                otel.name = name,
                resource_type = type_name,
                resource_id = Empty,
                address = Empty,
                twins = Empty,
                otel.status_code = Empty,
            )
        };
        let is_validation = name.starts_with("Validate") || method == Method::ValidateProvider;
        let span = (!is_validation).then(new_span);
        let reply = next.send(call).instrument(span.clone().unwrap_or_else(Span::none)).await?;
        let found =
            reply.message().ok().flatten().map(|message| Diagnostic::of_reply(method, &message));
        let has_failed =
            method.is_unary() && found.as_ref().is_none_or(|all| Diagnostic::any_error(all));
        let has_news = has_failed || found.is_some_and(|all| !all.is_empty());
        let Some(span) = span.or_else(|| has_news.then(new_span)) else { return Ok(reply) };
        span.record("otel.status_code", has_failed.then_some("error"));
        span.record(
            "resource_id",
            reply.0.extensions().get().and_then(|KnownId(id)| id.as_deref()),
        );
        Ok(reply)
    }
}
