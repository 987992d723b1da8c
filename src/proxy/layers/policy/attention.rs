//! What needs attention that the engine cannot see, since it takes the configuration or the state.

use anyhow::Result;
use jiff::ToSpan;

use super::{Covered, PolicyLayer};
use crate::authoring::hcl;
use crate::engine::{Report, Request};
use crate::launch::Operation;
use crate::launch::channel::Tainted;
use crate::plugin::Method;
use crate::plugin::grpc::Reply;
use crate::plugin::messages::Diagnostic;
use crate::plugin::wire::Splice;
use crate::policy::{Layer, Rule};
use crate::proxy::layers::errors::add_diagnostics;
use crate::report::Subject;
use crate::value::{MAX_DEPTH, Text, WITHHELD};

/// How long the `adopt` block lasts that a warning offers.
const ADOPT_DAYS: i64 = 14;

impl PolicyLayer {
    /// A warning for each `address` that a `moved` block takes the object out of.
    pub(super) fn moves_away(
        &self,
        covered: &Covered,
        Request { addresses, config, .. }: &Request,
    ) -> Vec<Report<'static>> {
        let is_at_risk = |rule: &&Rule| !rule.addresses.is_empty() && rule.covers(addresses);
        let mut rules = Vec::from_iter(covered.rules.enforced().filter(is_at_risk));
        if rules.is_empty()
            || config.is_null()
            || !matches!(self.parent.operation, Operation::Plan | Operation::Apply)
        {
            return Vec::new();
        }
        // The rules of one `use` share its address.
        let place =
            |rule: &Rule| Vec::from_iter(rule.addresses.iter().map(|it| it.place.to_string()));
        rules.sort_by_cached_key(|rule| place(rule));
        rules.dedup_by_key(|rule| place(rule));
        let destinations = Vec::from_iter(
            addresses.iter().flat_map(|it| self.parent.destinations(it)).map(Text::from),
        );
        let warning = |rule: &'static Rule| {
            let left = destinations.iter().find(|it| !rule.covers(std::slice::from_ref(it)))?;
            let detail = format!(
                "A `moved` block takes this object to {left}, which the `address` at {} does not cover. Once that is applied, \
                 the rule no longer acts on it. Add the new address, and keep the old one until then.",
                rule.addresses.first()?.place
            );
            Some(Report::warning(rule, detail))
        };
        rules.into_iter().filter_map(warning).collect()
    }

    /// A tainted object's replacement is planned as a plain create, which does not say whose it is.
    pub(super) async fn warn_of_tainted(
        &self,
        covered: &Covered,
        rpc: &str,
    ) -> Result<Vec<Diagnostic>> {
        let Some(coordinator) = self.run.coordinator() else { return Ok(Vec::new()) };
        let mut diagnostics = Vec::new();
        for address in coordinator.ask(Tainted { type_name: covered.name.clone() }).await? {
            let addresses = std::slice::from_ref(&address);
            let rule =
                covered.rules.enforced().find(|rule| rule.hands_on() && rule.covers(addresses));
            let detail = format!(
                "{address} is tainted, so the object that replaces it gets the configuration as written, and not the values \
                 that the rule keeps. To keep them, `untaint` it and plan with `-replace`."
            );
            let subject =
                Subject { rpc, resource_type: &covered.name, resource_id: None, addresses };
            diagnostics.extend(
                self.reporter
                    .tell(&subject, &Vec::from_iter(rule.map(|it| Report::warning(it, detail))))?,
            );
        }
        Ok(diagnostics)
    }

    pub(super) fn with_depth_warning(
        &self,
        covered: &Covered,
        rpc: &str,
        reply: Reply,
    ) -> Result<Reply> {
        let Some((message, rule)) = reply.message()?.zip(covered.rules.enforced().next()) else {
            return Ok(reply);
        };
        let detail = format!(
            "The object is nested more than {MAX_DEPTH} levels deep, so no rule was applied to it, and its plan is the provider's own."
        );
        let subject =
            Subject { rpc, resource_type: &covered.name, resource_id: None, addresses: &[] };
        let mut splice = Splice::default();
        add_diagnostics(
            &mut splice,
            Method::Plan,
            &self.reporter.tell(&subject, &[Report::warning(rule, detail)])?,
        );
        Ok(reply.with(&[splice.apply(&message)?]))
    }

    /// Adds the block that would settle it to each rule's first warning about a missing record.
    pub(super) fn offer_adoption(&self, subject: &Subject<'_>, reports: &mut [Report<'_>]) {
        let id = subject.resource_id.as_deref().filter(|id| *id != WITHHELD);
        let (name, narrowing) = match (subject.addresses, id) {
            ([only], _) => (&**only, Some(("address", hcl::quoted(only)))),
            ([first, ..], _) => (
                &**first,
                Some((
                    "address",
                    hcl::list(subject.addresses.iter().map(|it| hcl::quoted(it)).collect(), 2),
                )),
            ),
            ([], Some(id)) => (id, Some(("when", format!("prior.id == {}", hcl::quoted(id))))),
            ([], None) => (subject.resource_type, None),
        };
        let mut offered = Vec::new();
        for Report { rule, detail, .. } in reports.iter_mut().filter(|it| it.is_adoptable) {
            let (Some(detail), false) = (detail, offered.contains(&std::ptr::from_ref(*rule)))
            else {
                continue;
            };
            offered.push(std::ptr::from_ref(*rule));
            let arguments = [("rule", hcl::quoted(&rule.origin.label))]
                .into_iter()
                .chain(narrowing.clone())
                .chain([
                    (
                        "expires",
                        hcl::quoted(&self.run.today.saturating_add(ADOPT_DAYS.days()).to_string()),
                    ),
                    ("reason", hcl::quoted("Its owner set the live value.")),
                ]);
            let body =
                hcl::lines(&Vec::from_iter(arguments.map(|(name, value)| (name.into(), value))), 2);
            let label = format!("{} of {name}", rule.origin.label).replace(char::is_control, " ");
            let whose =
                if rule.origin.layer == Layer::Organisation { "the organisation's" } else { "the" };
            // Terraform wraps no line that is indented.
            let block = Vec::from_iter(
                hcl::block("adopt", &label, &body).lines().map(|line| format!("  {line}")),
            );
            *detail += &format!(" Or add this to {whose} policy:\n\n{}", block.join("\n"));
        }
    }
}
