//! Owned values that the configuration leaves to the provider. An update leaves them as they are,
//! but an object that replaces this one must be given them.

use super::{Aim, Keeper, Unedited};
use crate::engine::check::Intent;
use crate::engine::edit::Edit;
use crate::engine::proposal::{Proposal, Proposer};
use crate::engine::record::{Basis, Past, Record};
use crate::engine::truth::Truth;
use crate::engine::walk::site::{Compared, Site};
use crate::policy::{Own, Rule};

/// Proposes to put each such value into the configuration.
pub fn pin<'p>(
    mut proposer: Proposer<'_, 'p>,
    owner: (&'p Rule, &'p Own),
    acts: Truth,
    record: Option<&Record>,
) -> Vec<Proposal<'p, Edit>> {
    super::look(&mut proposer, owner, acts, record, &Unedited::default(), Aim::Pin);
    let proposals = proposer.proposals.into_iter().map(|(_, proposal)| proposal);
    proposals.filter(|proposal| proposal.claim.intent == Intent::Pin).collect()
}

impl Keeper<'_, '_, '_> {
    /// A wildcard would take in names and addresses that only one object can have.
    pub(super) fn pin(&mut self, site: &Site<'_>, past: &Past<'_>) {
        let is_wanted = site.node.attribute.is_some_and(|attribute| attribute.configurable)
            && site.config.present
            && !site.prior.value.is_empty()
            && !self.path.pattern.is_wild()
            && past.basis != Basis::Missing
            && !past.was_set();
        if is_wanted
            && self.proposer.keep(self.path.rule, site, Compared::Config, self.acts).is_some()
            && let Some((_, proposal)) = self.proposer.proposals.last_mut()
        {
            proposal.claim.intent = Intent::Pin;
        }
    }
}
