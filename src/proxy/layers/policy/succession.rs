//! Carrying a replaced object to the create that replaces it, for `on_replace = "keep"`.
//!
//! The apply plans that create in another launch of the provider. So the plan leaves its private
//! bytes with the run, as it does in a saved plan.

use anyhow::{Result, ensure};
use bytes::Bytes;

use super::{Covered, PolicyLayer};
use crate::engine::{Outcome, Packed, Pending, Predecessor, Request};
use crate::launch::channel::{Channel, Configured, Creating, PlannedReplacements};
use crate::launch::coordinator::Create;
use crate::plugin::private::Private;
use crate::policy::Rule;
use crate::value::Value;

impl PolicyLayer {
    fn coordinator_of_replacements(&self) -> Option<&Channel> {
        self.run.coordinator().filter(|_| self.policy.rules.iter().any(Rule::hands_on))
    }

    /// Lets the run tell the apply's launches from the plan's.
    pub(super) async fn note_configured(&self) -> Result<()> {
        let Some(coordinator) = self.coordinator_of_replacements() else { return Ok(()) };
        coordinator.ask(Configured { proxy: std::process::id().try_into()? }).await
    }

    /// Those that the plan has left, if this launch is the apply's.
    async fn predecessors(&self) -> Result<&[Predecessor]> {
        let fetch = async || -> Result<_> {
            let Some(coordinator) = self.coordinator_of_replacements() else {
                return Ok(Vec::new());
            };
            let privates = coordinator.ask(PlannedReplacements {}).await?;
            let privates = privates.into_iter().map(|private| Private::split(&private.into()));
            // The plan of an update has one too, in case `-replace` had named the object.
            let creates = privates.filter(|private| !private.pending.awaits_replacement());
            Ok(creates.filter_map(|private| private.pending.predecessor).collect())
        };
        Ok(self.predecessors.get_or_try_init(fetch).await?)
    }

    /// The object that a create with `config` replaces.
    pub(super) async fn predecessor(
        &self,
        covered: &Covered,
        config: &Value,
    ) -> Result<Option<Predecessor>> {
        let all = self.predecessors().await?.iter();
        let fitting = all.filter(|it| it.may_precede(&covered.rules.schema, config));
        Ok(fitting.min_by_key(|it| it.is_only_watched).cloned())
    }

    /// Leaves the plan of a create for the apply.
    pub(super) async fn note_create(
        &self,
        covered: &Covered,
        request: &Request,
        outcome: &Outcome<'_>,
    ) -> Result<()> {
        let predecessor = outcome.pending.predecessor.clone();
        let is_applied = predecessor.is_some() && !request.earlier.awaits_replacement();
        let Some(coordinator) = self.coordinator_of_replacements().filter(|_| !is_applied) else {
            return Ok(());
        };
        let private = |predecessor| {
            let private =
                Private { pending: Pending::succeeding(predecessor), ..Private::default() };
            private.planned(Bytes::new()).map(Vec::from)
        };
        let [config, asked] = [&request.config, &outcome.question.config]
            .map(|it| Packed(it.without_write_only(covered.rules.schema.root())));
        let gets_values = outcome.pending.giver().is_some();
        let create =
            Create { config, asked, gets_values, private: predecessor.map(private).transpose()? };
        ensure!(
            coordinator.ask(Creating { create }).await?,
            "two new objects of the type {} may have the same configuration, as far as it is known, so the apply could \
             not tell which of them is to get the values that `on_replace = \"keep\"` hands on. Apply one at a time with \
             -target, or give each a value of its own that is known before the apply, such as a name or a tag",
            covered.name
        );
        Ok(())
    }

    /// Fails before an object is destroyed whose successor could not be given what the plan showed.
    pub(super) async fn require_carried(&self, predecessor: &Predecessor) -> Result<()> {
        ensure!(
            self.predecessors().await?.iter().any(|it| it.state() == predecessor.state()),
            "the plan hands values of this object on to the one that replaces it, which works only under \
             `trueplan run` or a shim. The object was not destroyed. Plan and apply through one of those"
        );
        Ok(())
    }
}
