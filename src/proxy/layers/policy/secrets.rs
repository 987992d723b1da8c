//! Keeping out of reports what the CLI hides. The engine knows only what the schema marks.

use super::{Covered, PolicyLayer, block_names};
use crate::engine::{Report, resource_id};
use crate::value::{Text, Value, WITHHELD, tells};
use crate::workspace::configuration::sources::Source;

impl PolicyLayer {
    /// Withholds the values in `reports` that may be sensitive, and returns the id in `state` as it may be shown.
    pub(super) async fn screen(
        &self,
        covered: &Covered,
        addresses: &[Text],
        state: &Value,
        reports: &mut [Report<'_>],
    ) -> Option<String> {
        // The provider may fill such an attribute from any other, as a manifest's `object`.
        let is_derived = |name: &str| {
            let attribute = covered.rules.schema.attributes.get(name);
            attribute.is_some_and(|it| it.computed && !(it.configurable && it.ty.is_primitive()))
        };
        // A live value stays sensitive after it has left the configuration.
        let shows_any = reports.iter().any(|report| !report.sources().is_empty());
        let marked = if shows_any { self.locator.marked(addresses).await } else { None };
        for report in reports.iter_mut() {
            for attribute in report.sources() {
                if attribute.is_empty()
                    || self.may_be_sensitive(covered, addresses, &attribute).await
                    || marked.as_ref().is_some_and(|all| all.contains(&(*attribute).into()))
                    || (is_derived(&attribute) && !self.is_public(covered, addresses).await)
                {
                    report.withhold();
                }
            }
        }
        let id = resource_id(&covered.rules.schema, state, reports)?;
        for (attribute, _) in
            state.fields().iter().filter(|(name, it)| &***name != "id" && tells(&id, it))
        {
            if self.may_be_sensitive(covered, addresses, attribute).await {
                return Some(WITHHELD.into());
            }
        }
        Some(id)
    }

    /// Of the attributes whose elements a rule can move, those that may hold a sensitive value.
    pub(super) async fn marked(&self, covered: &Covered, addresses: &[Text]) -> Vec<Text> {
        let mut marked = Vec::new();
        for name in covered.rules.rearranged() {
            if self.may_be_sensitive(covered, addresses, name).await {
                marked.push(name.clone());
            }
        }
        marked
    }

    /// Whether Terraform hides nothing of the object but what the schema marks.
    pub(super) async fn is_public(&self, covered: &Covered, addresses: &[Text]) -> bool {
        for (name, _) in covered.rules.schema.attributes.iter().filter(|(_, it)| !it.sensitive) {
            if self.may_be_sensitive(covered, addresses, name).await {
                return false;
            }
        }
        true
    }

    /// Where the configuration does not settle it, the state says what the last apply has marked.
    pub(super) async fn may_be_sensitive(
        &self,
        covered: &Covered,
        addresses: &[Text],
        attribute: &str,
    ) -> bool {
        let blocks = block_names(addresses);
        let source =
            *(self.sources.borrow_mut().entry(format!("{} {blocks:?} {attribute}", covered.name)))
                .or_insert_with(|| self.parent.source(&covered.name, &blocks, attribute));
        match source {
            Source::Public => false,
            Source::Object => self
                .locator
                .marked(addresses)
                .await
                .is_none_or(|all| all.iter().any(|it| **it == *attribute)),
            Source::Sensitive => true,
        }
    }
}
