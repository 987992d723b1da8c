//! The warning about resource types that the policy names and their provider does not have.

use std::path::PathBuf;

use anyhow::Result;

use super::Advice;
use crate::launch::once::{once_per_command, settled};
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::messages::Diagnostic;
use crate::plugin::messages::diagnostic::Level;
use crate::plugin::wire::Splice;
use crate::policy::lint::types;
use crate::proxy::layers::errors::add_diagnostics;
use crate::proxy::schemas::Installed;
use crate::proxy::stack::Stack;
use crate::workspace::WorkingFolder;

impl Advice {
    /// Passes on a launch's first validation or its Configure, and adds the warning if it is due.
    ///
    /// The validation before a plan is always shown, so a warning there serves the whole run. A
    /// provider with no resource in the configuration gets none, and then each Configure warns:
    /// the CLI drops the warnings of the refresh before a destroy, which looks like any other plan.
    pub(super) async fn with_misnamed_types(&self, call: Call, next: &Stack) -> Result<Reply> {
        let method = call.method;
        let reply = next.send(call).await?;
        let (Some(message), Some(warning)) = (reply.message()?, self.misnamed(method).await?)
        else {
            return Ok(reply);
        };
        let mut splice = Splice::default();
        add_diagnostics(&mut splice, method, &[warning]);
        Ok(reply.with(&[message, splice.added()]))
    }

    async fn misnamed(&self, method: Method) -> Result<Option<Diagnostic>> {
        let working_folder = WorkingFolder::open(".".as_ref())?;
        let launched_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let own = working_folder.provider_for(&launched_as)?;
        let (locked, prefix) = (working_folder.locked()?, types::prefix(&own.address.name));
        let names: Vec<&str> = locked.iter().map(|one| &*one.address.name).collect();
        let named = types::meant_for(self.policy, prefix, &names);
        if named.is_empty() || !is_first(&working_folder, prefix, method) {
            return Ok(None);
        }
        let mut providers = vec![Installed::new(&own, self.catalog.schemas().await?.clone())];
        for sibling in locked.iter().filter(|one| one.address != own.address) {
            if types::prefix(&sibling.address.name) == prefix
                && named.iter().any(|named| named.problem(&providers).is_some())
            {
                // The CLI tells of a provider that cannot be started, if it needs that one.
                providers.extend(Installed::fetch(&working_folder, sibling).await.ok());
            }
        }
        let lines = named.iter().filter_map(|named| {
            let problem = named.problem(&providers)?;
            let hint = problem.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            Some(format!("{}: {}{hint}", problem.place?, problem.message))
        });
        let lines = Vec::from_iter(lines).join("\n");
        let summary = "trueplan: the policy names a resource type that does not exist";
        let detail =
            format!("{lines}\n\nNo rule can act on such a type. Correct or remove the name.");
        Ok((!lines.is_empty()).then(|| Diagnostic::new(Level::Warning, summary.into(), detail)))
    }
}

/// Whether no validation of this command has looked at the types of `prefix` yet.
fn is_first(working_folder: &WorkingFolder, prefix: &str, method: Method) -> bool {
    let name = format!("types of {prefix}");
    match method {
        Method::ValidateResource => {
            !matches!(once_per_command(working_folder, &name, &()), Ok(Some(())))
        }
        _ => settled::<()>(working_folder, &name).is_none(),
    }
}
