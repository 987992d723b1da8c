//! What a tainted object loses. Its replacement is planned as a plain create, which does not say whose it is.

use anyhow::Result;

use super::asker::Asker;
use super::{Covered, PolicyLayer};
use crate::engine::{self, History, Report, Request};
use crate::launch::channel::{AllTainted, LoadedTainted};
use crate::plugin::grpc::Call;
use crate::plugin::messages::Diagnostic;
use crate::plugin::private::Private;
use crate::policy::{Kind, Rule};
use crate::proxy::stack::Stack;
use crate::report::Subject;
use crate::value::{Text, Value};

/// A tainted object as the refresh found it.
#[derive(Clone)]
pub struct Tainted {
    type_name: String,
    address: Text,
    prior: Value,
    history: History,
}

impl PolicyLayer {
    /// Remembers the object that was read, if it is tainted.
    pub(super) async fn note_if_tainted(
        &self,
        covered: &Covered,
        [stored, prior]: [&Value; 2],
        private: &Private,
    ) -> Result<()> {
        let Some(coordinator) = self.run.coordinator() else { return Ok(()) };
        let all = self
            .all_tainted
            .get_or_init(async || coordinator.ask(AllTainted {}).await.unwrap_or_default())
            .await;
        if !all.is_empty() {
            let addresses = self.locator.addresses(covered, stored).await?;
            let (type_name, prior, history) =
                (covered.name.clone(), prior.clone(), private.history());
            let address = addresses.into_iter().find(|it| all.contains(it));
            self.tainted.borrow_mut().extend(address.map(|address| Tainted {
                type_name,
                address,
                prior,
                history,
            }));
        }
        Ok(())
    }

    /// `call` plans a create with `config`. Each tainted object is planned with that as under `-replace`.
    pub(super) async fn warn_of_tainted(
        &self,
        covered: &Covered,
        (call, config): (&Call, &Value),
        next: &Stack,
    ) -> Result<Vec<Diagnostic>> {
        let (rules, mut losers) = (&covered.rules, Vec::new());
        let candidates = self.tainted.borrow().clone();
        for Tainted { address, prior, history, .. } in
            candidates.into_iter().filter(|it| it.type_name == covered.name)
        {
            let request = Request {
                history,
                addresses: vec![address.clone()],
                is_replaced: true,
                ..Request::new(prior, config.clone())
            };
            let mut asker =
                Asker::new(rules, call.with(call.message()?), None, self.catalog.protocol, next);
            let reports = Box::pin(engine::plan(rules, &request, &mut asker)).await.reports;
            if let Some(loss) = reports.iter().find(|it| is_owner(it.rule) && it.needs_attention())
            {
                let mut untold = self.tainted.borrow_mut();
                losers.extend(
                    untold
                        .extract_if(.., |it| it.address == address)
                        .map(|it| (it.address, loss.rule)),
                );
            }
        }
        // Without a refresh, no call shows the object's record.
        if let Some(coordinator) = self.run.coordinator().filter(|_| self.parent.skips_refresh()) {
            for address in
                coordinator.ask(LoadedTainted { type_name: covered.name.clone() }).await?
            {
                let rule = rules
                    .enforced()
                    .find(|it| is_owner(it) && it.covers(std::slice::from_ref(&address)));
                losers.extend(rule.map(|rule| (address, rule)));
            }
        }

        let mut diagnostics = Vec::new();
        for (address, rule) in losers {
            let cure = if rule.hands_on() { "" } else { "give the rule `on_replace = \"keep\"`, " };
            let detail = format!(
                "{address} is tainted, so the object that replaces it gets the configuration as written, and not the values \
                 that the rule keeps. To keep them, {cure}`untaint` it and plan with `-replace`."
            );
            let subject = Subject {
                rpc: call.name(),
                resource_type: &covered.name,
                resource_id: None,
                addresses: &[address],
            };
            diagnostics.extend(self.reporter.tell(&subject, &[Report::warning(rule, detail)])?);
        }
        Ok(diagnostics)
    }
}

fn is_owner(rule: &Rule) -> bool {
    matches!(rule.kind, Kind::Own(_))
}
