//! The layer that gives each call a span.

use std::rc::Rc;

use anyhow::Result;
use bytes::Bytes;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use crate::engine::resource_id;
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::{ApplyReply, Diagnostic, Encoded, ObjectRequest, decode};
use crate::proxy::schemas::Catalog;
use crate::proxy::stack::{Middleware, Stack};

/// The id that a lower layer has already worked out, left in a reply's extensions.
#[derive(Clone)]
pub struct KnownId(pub Option<String>);

pub struct Trace {
    launch: Span,
    catalog: Rc<Catalog>,
}

impl Trace {
    pub fn new(launch: Span, catalog: Rc<Catalog>) -> Self {
        Self { launch, catalog }
    }

    async fn id(
        &self,
        method: Method,
        type_name: &str,
        request: &Bytes,
        reply: Option<&Bytes>,
    ) -> Option<String> {
        let before = decode::<ObjectRequest>(request).ok()?.state;
        let state = match reply {
            Some(reply) if method == Method::Apply && Encoded::is_null(&before) => {
                decode::<ApplyReply>(reply).ok()?.actual
            }
            _ => before,
        };
        let schema = self.catalog.schemas().await.ok()?.get(type_name).ok()??;
        resource_id(&schema, &Encoded::value(&state, &schema.ty()).ok()?, &[])
    }
}

impl Middleware for Trace {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        if self.launch.is_disabled() || call.method == Method::Background {
            return next.send(call).await;
        }
        let (method, type_name, request) = (call.method, call.type_name(), call.message().ok());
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
        let id = match (reply.0.extensions().get(), method, type_name, request) {
            (Some(KnownId(id)), ..) => id.clone(),
            (_, Method::Read | Method::Plan | Method::Apply, Some(type_name), Some(request)) => {
                self.id(method, &type_name, &request, message.as_ref()).await
            }
            _ => None,
        };
        span.record("resource_id", id);
        Ok(reply)
    }
}

fn has_error(method: Method, reply: &Bytes) -> bool {
    Diagnostic::any_error(&Diagnostic::of_reply(method, reply))
}
