//! For `through_ignore_changes`: giving the CLI copies of modules that ignore less. To *unignore* a path is to
//! take it out of a block's `ignore_changes`. The proxy then ignores it in the CLI's place.

mod copy;
mod data_folder;
mod paths;
mod survey;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};

use super::stamp::Stamp;
use super::{Launch, Operation};
use crate::engine::Salt;
use crate::report::terminal::say;
use crate::value::Position;
pub use data_folder::restore_variable;
pub use survey::{Schemas, Survey};

/// The unignored paths by resource type.
pub type Unignored = BTreeMap<String, Vec<Position>>;

/// The places to which a plan has let an edit through, by the salt of each object's record.
pub type LetThrough = HashMap<Salt, Vec<Position>>;

impl Launch {
    /// Has the commands of this run plan with the copies, and says where that cannot be.
    pub fn unignore(&mut self, schemas: Schemas<'_>) -> Result<()> {
        let (Some(cli), true) = (self.invocation.cli, self.run.is_coordinated) else {
            return Ok(());
        };
        let applies = match self.invocation.operation() {
            // The plan holds the copies.
            Operation::ApplySaved(file) => {
                let stamp = Stamp::read(&self.working_folder, &self.working_folder.path.join(file));
                (self.run.unignored, self.run.let_through) =
                    stamp.map(|it| (it.unignored, it.let_through)).unwrap_or_default();
                return self.run.save(self.folder());
            }
            _ if self.invocation.is_on("refresh-only") => return Ok(()),
            Operation::Destroy | Operation::Other => return Ok(()),
            operation => operation == Operation::Apply,
        };
        let survey = Survey::of(&self.working_folder, cli, &self.policy, schemas)?;
        survey.obstacles.iter().for_each(|it| say(format_args!("warning: {it}")));
        match survey.apply_obstacle.as_ref().filter(|_| applies) {
            Some(obstacle) => say(format_args!("warning: {obstacle}")),
            None if survey.copies.is_empty() => {}
            None => {
                let variables =
                    data_folder::make(&self.working_folder, self.folder(), &survey.copies)
                        .context("cannot copy the modules for `through_ignore_changes`")?;
                self.environment.extend(variables);
                self.run.unignored = survey.unignored;
                self.run.save(self.folder())?;
            }
        }
        Ok(())
    }
}
