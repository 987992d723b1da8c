//! Advice beside Terraform's "Provider produced inconsistent result after apply".

use anyhow::Result;
use bytes::Bytes;

use super::Advice;
use crate::authoring::suggest::cure;
use crate::plugin::Method;
use crate::plugin::grpc::Reply;
use crate::plugin::messages::diagnostic::Level;
use crate::plugin::messages::{ApplyReply, ApplyRequest, Diagnostic, Encoded, decode};
use crate::plugin::wire::Splice;
use crate::proxy::layers::errors::add_diagnostics;

impl Advice {
    /// The `reply` to an Apply `request`, with a warning if Terraform will reject its result and a
    /// rule would cure that. The reply holds state, so nothing here may fail it.
    pub(super) async fn with_cure(&self, request: &Bytes, reply: Reply) -> Reply {
        self.advised(request, &reply).await.ok().flatten().unwrap_or(reply)
    }

    async fn advised(&self, request: &Bytes, reply: &Reply) -> Result<Option<Reply>> {
        let Some(message) = reply.message()? else { return Ok(None) };
        let ApplyReply { actual, legacy, diagnostics, .. } = decode(&message)?;
        if legacy || Encoded::is_null(&actual) || Diagnostic::any_error(&diagnostics) {
            return Ok(None);
        }
        let ApplyRequest { type_name, planned, .. } = decode(request)?;
        let Some(schema) = self.catalog.schemas().await?.get(&type_name)? else { return Ok(None) };
        let ty = schema.ty();
        let (planned, actual) = (Encoded::value(&planned, &ty)?, Encoded::value(&actual, &ty)?);
        let Some(rule) = cure(&type_name, &schema, &planned, &actual) else { return Ok(None) };
        let summary = format!("trueplan: a rule would cure the inconsistent result of {type_name}");
        let detail = format!(
            "The provider has returned another spelling of what it planned. If the two mean the same, \
             add this to the policy:\n\n{}",
            // Terraform does not wrap a line that is indented.
            String::from_iter(rule.lines().map(|line| format!("  {line}\n")))
        );
        let mut splice = Splice::default();
        add_diagnostics(
            &mut splice,
            Method::Apply,
            &[Diagnostic::new(Level::Warning, summary, detail)],
        );
        Ok(Some(reply.copy().with(&[splice.apply(&message)?])))
    }
}
