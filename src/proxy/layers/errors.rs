//! The layer that turns trueplan's own failures into errors that Terraform shows.

use anyhow::{Result, anyhow};
use prost::Message;

use crate::plugin::Method;
use crate::plugin::grpc::{Call, Code, Reply};
use crate::plugin::messages::Diagnostic;
use crate::plugin::wire::Splice;
use crate::proxy::stack::{Middleware, Stack};

pub struct Errors;

impl Middleware for Errors {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        let method = call.method;
        Ok(next.send(call).await.unwrap_or_else(|error| refusal(method, &error)))
    }
}

/// A reply with an error and nothing else. Terraform keeps the state of an object whose apply gets one.
fn refusal(method: Method, error: &anyhow::Error) -> Reply {
    match method.diagnostics_field() {
        Some(_) => with_diagnostics(method, &[Diagnostic::failure(error)]),
        None if method == Method::Background => Reply::error(Code::Unimplemented, ""),
        None => Reply::error(Code::Unknown, &format!("trueplan: {error:#}")),
    }
}

pub fn with_diagnostics(method: Method, diagnostics: &[Diagnostic]) -> Reply {
    let mut splice = Splice::default();
    add_diagnostics(&mut splice, method, diagnostics);
    Reply::new(splice.added())
}

pub fn add_diagnostics(splice: &mut Splice, method: Method, diagnostics: &[Diagnostic]) {
    if let Some(field) = method.diagnostics_field() {
        for diagnostic in diagnostics {
            splice.add(field, &diagnostic.encode_to_vec());
        }
    }
}

/// The stack of a proxy that could not be set up. A failed handshake would hide the reason.
pub fn everything(error: &anyhow::Error) -> Stack {
    let reason = format!("{error:#}");
    Stack::new(move |call| std::future::ready(Ok(refusal(call.method, &anyhow!(reason.clone())))))
}
