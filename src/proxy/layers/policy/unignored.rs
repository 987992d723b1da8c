//! The objects whose module the CLI was given without some of its `ignore_changes`. Planned as they
//! come, they would undo their owners.

use anyhow::{Result, ensure};

use super::asker::Asker;
use super::{Covered, PolicyLayer};
use crate::engine::{self, Discard, MARKER, Outcome, Request, Rules};
use crate::launch::Operation;
use crate::launch::coordinator::Note;
use crate::launch::once::{once_per_command, settled};
use crate::value::{Position, Value};

const CURE: &str = "Take `through_ignore_changes` out of the rule";

impl PolicyLayer {
    /// `config` without the marker, and the paths that this stands for.
    pub(super) fn unmarked(
        &self,
        Covered { name, .. }: &Covered,
        config: Value,
        prior: &Value,
    ) -> Result<(Value, &[Position])> {
        let stays = !prior.is_null() && !config.is_null();
        let Some(paths) = self.run.unignored.get(name).filter(|_| stays) else {
            return Ok((config, &[]));
        };
        ensure!(
            !prior.field(MARKER).is_null(),
            "this {name} has no `{MARKER}`, so trueplan cannot tell what its module ignores. {CURE}"
        );
        Ok(engine::unmarked(&config, prior).map_or((config, &[]), |config| (config, paths)))
    }

    /// For an object that no rule can look at.
    pub(super) fn require_ignoring(&self, name: &str) -> Result<()> {
        ensure!(
            !self.run.unignored.contains_key(name),
            "no rule can be applied to this {name}, so trueplan cannot ignore what its module does. {CURE}"
        );
        Ok(())
    }

    /// An apply knows more than its first plan did, but may let through only what that has shown.
    pub(super) async fn plan_unignored(
        &self,
        rules: &Rules<'static>,
        request: &mut Request,
        unignored: &[Position],
        asker: &mut Asker<'_>,
    ) -> Result<Outcome<'static>> {
        let salt = request.history.record().map(|it| it.salt().clone()).unwrap_or_default();
        let (folder, name) =
            (&self.parent.working_folder, format!("edits let through for {salt:?}"));
        let shown: Option<Vec<Position>> = match &self.parent.operation {
            Operation::Apply => settled(folder, &name),
            Operation::ApplySaved(file) => {
                let saved =
                    self.saved_choices(file).and_then(|all| Some(&all.get(&salt)?.let_through));
                Some(saved.or(self.run.let_through.get(&salt)).cloned().unwrap_or_default())
            }
            _ => None,
        };
        let outcome =
            engine::plan_unignored(rules, request, unignored, shown.as_deref(), asker).await;
        let places = &outcome.pending.let_through;
        match self.parent.operation {
            Operation::Apply if request.discard == Discard::Never => {
                _ = once_per_command(folder, &name, places)?
            }
            Operation::Plan if !places.is_empty() => {
                self.run.observe(Note::LetThrough(salt, places.clone()))?
            }
            _ => {}
        }
        Ok(outcome)
    }
}
