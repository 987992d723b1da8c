//! Every proposal of `own` passes the ledger's gate, however it came about.

use super::{Aim, Keeper};
use crate::engine::edit::{self, Edit, Op, Unmade};
use crate::engine::proposal::{Bulk, Proposal, settle};
use crate::engine::record::{Basis, Gate, Past, Tree};
use crate::engine::report::Effect;
use crate::engine::walk::site::Compared;
use crate::value::Value;

/// How often the gate is asked for one path. What is not through by then stays out.
const MAX_PASSES: usize = 64;

const STOPPED: &str = "Keeping the live value could undo an edit, so the difference stays.";

impl<'p> Keeper<'_, '_, 'p> {
    /// Takes out those of the proposals from `first` on that would change an edited unit.
    pub(super) fn pass_gate(&mut self, first: usize, past: &Past<'_>) {
        // Without a ledger, a clamp is bound to act on a value that has not moved.
        if matches!(self.aim, Aim::Clamp(_)) && past.basis != Basis::Applied {
            return;
        }
        if let Some(bulk) = &self.proposer.bulk {
            if !bulk.result().is_some_and(|after| self.gate(Compared::Config, past)(&after)) {
                self.proposer.bulk.iter_mut().for_each(Bulk::give_up);
            }
            return;
        }
        let (configured, derived): (Vec<_>, Vec<_>) = (self.proposer.proposals.drain(first..))
            .partition(|(target, _)| *target == Compared::Config);
        for (target, proposals, past) in
            [(Compared::Config, configured, *past), (Compared::Planned, derived, past.of_plan())]
        {
            let proposals = Vec::from_iter(proposals.into_iter().map(|(_, proposal)| proposal));
            let passing = self.passing(target, &proposals, &past);
            for (proposal, passes) in proposals.into_iter().zip(passing) {
                if passes {
                    self.proposer.proposals.push((target, proposal));
                } else {
                    let report = proposal.report.stopped(Effect::Dropped, STOPPED.into());
                    self.proposer.doubts.push((proposal.claim, report));
                }
            }
        }
    }

    /// Says whether the `target` value may become another.
    fn gate(&self, target: Compared, past: &Past<'_>) -> impl Fn(&Value) -> bool {
        let (schema, root, digester) = (self.proposer.schema, &self.proposer.root, &self.digester);
        let gate = Gate::new(digester, past.basis, target == Compared::Planned, self.path.elements);
        let (states, base) = (digester.for_states(), past.applied);
        let before = Tree::sharing(digester.of_opened(schema, root.side(target).value), base);
        let live = Tree::sharing(states.of_opened(schema, root.prior.value), base);
        let planned =
            past.basis.is_inferred().then(|| states.of_opened(schema, root.planned.value));
        let planned = Tree::sharing(planned.flatten(), base);
        move |after| {
            let after = Tree::sharing(digester.of_opened(schema, after), live.as_ref());
            gate.admits([before.as_ref(), after.as_ref(), base, live.as_ref(), planned.as_ref()])
        }
    }

    /// The proposals are tried together, and in halves only if that fails.
    fn passing(
        &self,
        target: Compared,
        proposals: &[Proposal<'p, Edit>],
        past: &Past<'_>,
    ) -> Vec<bool> {
        let derived = target == Compared::Planned;
        // What is left to the apply is judged there.
        let is_open = |proposal: &Proposal<'p, Edit>| proposal.change.op == Op::Unknown;
        let mut passing = Vec::from_iter(
            proposals.iter().map(|it| is_open(it) || (derived && past.applied.is_none())),
        );
        if !passing.contains(&false) {
            return passing;
        }
        let (schema, root, admits) =
            (self.proposer.schema, &self.proposer.root, self.gate(target, past));
        let value = root.side(target).value;
        let mut waiting = Vec::from_iter(Some(0..proposals.len()));
        for _ in 0..MAX_PASSES {
            let Some(batch) = waiting.pop() else { break };
            let chosen = proposals.iter().zip(&passing).enumerate();
            let chosen = chosen.filter(|(at, (_, passes))| **passes || batch.contains(at));
            let chosen = chosen.map(|(_, (proposal, _))| proposal).filter(|it| !is_open(it));
            let (edits, _) = settle(chosen.map(|proposal| &proposal.change));
            // What has no place is reported when it is tried.
            let after = edit::apply(schema, value, root.prior.value, &edits, Compared::Planned);
            if after.map_or_else(
                |why| batch.len() == 1 && !matches!(why, Unmade::Scrambled),
                |after| admits(&after),
            ) {
                passing.get_mut(batch).unwrap_or_default().fill(true);
            } else if batch.len() > 1 {
                let middle = batch.start + batch.len() / 2;
                waiting.extend([middle..batch.end, batch.start..middle]);
            }
        }
        passing
    }
}
