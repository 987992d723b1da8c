//! What needs attention that the engine cannot see, since it takes the configuration or the state.

use std::collections::HashSet;

use anyhow::Result;

use super::{Covered, PolicyLayer};
use crate::authoring::hcl;
use crate::engine::{Report, Request};
use crate::launch::Operation;
use crate::plugin::Method;
use crate::plugin::grpc::Reply;
use crate::plugin::wire::Splice;
use crate::policy::{Layer, Rule};
use crate::proxy::layers::errors::add_diagnostics;
use crate::report::Subject;
use crate::value::{MAX_DEPTH, Text, WITHHELD};

impl PolicyLayer {
    /// Where this plan moves the object that is stored at one of `addresses`, if a rule could care.
    pub(super) fn destinations(&self, covered: &Covered, addresses: &[Text]) -> Vec<Text> {
        if covered.rules.rules.iter().all(|rule| rule.addresses.is_empty()) {
            return Vec::new();
        }
        addresses.iter().flat_map(|it| self.parent.destinations(it)).map(Text::from).collect()
    }

    /// A warning for each `address` that a `moved` block takes the object out of, or into while it changes.
    pub(super) fn crossings(
        &self,
        covered: &Covered,
        Request { addresses, destinations, config, .. }: &Request,
        is_changed: bool,
    ) -> Vec<Report<'static>> {
        if destinations.is_empty()
            || config.is_null()
            || !matches!(self.parent.operation, Operation::Plan | Operation::Apply)
        {
            return Vec::new();
        }
        let warning = |rule: &'static Rule| {
            let (was_covered, place) = (rule.covers(addresses), &rule.addresses.first()?.place);
            let other = destinations
                .iter()
                .find(|it| rule.covers(std::slice::from_ref(it)) != was_covered)?;
            let consequence = match was_covered {
                true => format!(
                    "{place} does not cover. Once that is applied, the rule no longer acts on it. Add the new address, and keep the old one until then"
                ),
                false if !is_changed || rule.as_deny().is_some() => return None,
                false => format!(
                    "{place} covers only once that is applied, so the rule does not act on this plan. List the old address too until then"
                ),
            };
            Some(Report::warning(
                rule,
                format!(
                    "A `moved` block takes this object to {other}, which the `address` at {consequence}."
                ),
            ))
        };
        // The rules of one `use` share its address.
        let mut said = HashSet::new();
        covered
            .rules
            .enforced()
            .filter_map(warning)
            .filter(|it| said.insert(it.detail.clone()))
            .collect()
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
            let label = format!("{} of {name}", rule.origin.label).replace(char::is_control, " ");
            let whose =
                if rule.origin.layer == Layer::Organisation { "the organisation's" } else { "the" };
            let block = hcl::adopt(&label, &rule.origin.label, narrowing.clone(), self.run.today);
            *detail += &format!(" Or add this to {whose} policy:\n\n{}", hcl::indented(&block));
        }
    }
}
