//! Advice on the result of an apply that is not what was planned.

use std::collections::BTreeSet;

use anyhow::Result;
use bytes::Bytes;

use super::Advice;
use crate::authoring::hcl;
use crate::authoring::suggest::cure::Outcome;
use crate::engine::is_compatible;
use crate::launch::coordinator::Note;
use crate::plugin::Method;
use crate::plugin::grpc::Reply;
use crate::plugin::messages::diagnostic::Level;
use crate::plugin::messages::{ApplyReply, ApplyRequest, Diagnostic, Encoded, decode};
use crate::plugin::wire::Splice;
use crate::proxy::layers::errors::add_diagnostics;
use crate::value::{Block, Text, Value};
use crate::workspace::configuration::reactions::names_read;
use crate::workspace::configuration::sources::Source;

impl Advice {
    /// The `reply` to an Apply `request`, with a warning if Terraform will reject its result and a
    /// rule would cure that. The reply holds state, so nothing here may fail it.
    pub(super) async fn with_cure(&self, request: &Bytes, reply: Reply) -> Reply {
        self.advised(request, &reply).await.ok().flatten().unwrap_or(reply)
    }

    async fn advised(&self, request: &Bytes, reply: &Reply) -> Result<Option<Reply>> {
        let Some(message) = reply.message()? else { return Ok(None) };
        let ApplyReply { actual, legacy, diagnostics, .. } = decode(&message)?;
        if Diagnostic::any_error(&diagnostics) {
            return self.run.observe(Note::ApplyFailed).map(|()| None);
        }
        if Encoded::is_null(&actual) || (legacy && !self.run.is_coordinated) {
            return Ok(None);
        }
        let ApplyRequest { type_name, prior, config, planned, .. } = decode(request)?;
        let Some(schema) = self.catalog.schemas().await?.get(&type_name)? else { return Ok(None) };
        let value = |encoded| Encoded::value(encoded, &schema.ty());
        let (planned, actual) = (&value(&planned)?, &value(&actual)?);
        if is_compatible(planned, actual, legacy) {
            return Ok(None);
        }
        let config = &value(&config)?;
        let is_public = self.is_public(&type_name, &schema, config);
        let outcome =
            Outcome { type_name: &type_name, schema: &schema, config, planned, actual, is_public };
        if legacy {
            let prior = value(&prior)?;
            let mut cures = self
                .read(&type_name)
                .into_iter()
                .filter_map(|name| outcome.cure_for_readers(&name, &prior));
            return cures.try_for_each(|cure| self.run.observe(Note::Cure(cure))).map(|()| None);
        }
        self.run.observe(Note::ApplyFailed)?;
        let Some(rules) = outcome.cure() else { return Ok(None) };
        let summary = format!("trueplan: a rule would cure the inconsistent result of {type_name}");
        let detail = format!(
            "The provider has returned something else than it planned. If that is how the service is meant to \
             answer, add this to the policy, with an `address` if it is so for some objects only:\n\n{}\n",
            hcl::indented(&rules)
        );
        let mut splice = Splice::default();
        add_diagnostics(
            &mut splice,
            Method::Apply,
            &[Diagnostic::new(Level::Warning, summary, detail)],
        );
        Ok(Some(reply.copy().with(&[splice.apply(&message)?])))
    }

    fn is_public(&self, type_name: &str, schema: &Block, config: &Value) -> bool {
        let mut set = schema
            .attributes
            .iter()
            .filter(|(name, it)| !it.sensitive && !config.field(name).is_null());
        set.all(|(name, _)| self.parent.source(type_name, &[], name) == Source::Public)
    }

    /// The attributes of the type that the configuration refers to by name.
    fn read(&self, type_name: &str) -> BTreeSet<Text> {
        let configurations = self.parent.configurations().into_iter().flatten();
        configurations.flat_map(|it| names_read(it, type_name)).collect()
    }
}
