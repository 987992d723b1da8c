//! The layer that gives each call a span.

use anyhow::Result;
use bytes::Bytes;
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
        let (method, type_name) = (call.method, call.type_name());
        let span = tracing::info_span!(
            parent: &self.launch,
            "rpc",
            otel.name = call.name(),
            resource_type = type_name,
            resource_id = Empty,
            otel.status_code = Empty,
        );
        let reply = next.send(call).instrument(span.clone()).await?;
        let message = reply.message().ok().flatten();
        if method.is_unary() && message.as_ref().is_none_or(|message| has_error(method, message)) {
            span.record("otel.status_code", "error");
        }
        span.record(
            "resource_id",
            reply.0.extensions().get().and_then(|KnownId(id)| id.as_deref()),
        );
        Ok(reply)
    }
}

fn has_error(method: Method, reply: &Bytes) -> bool {
    Diagnostic::any_error(&Diagnostic::of_reply(method, reply))
}
