//! The proposals about one large document, carried out as they come. Kept one by one, with their
//! claims and reports, they would take several kilobytes for each leaf.

use super::{Proposal, combine, settle};
use crate::engine::check::Intent;
use crate::engine::edit::{self, Edit, Op};
use crate::engine::walk::site::Compared;
use crate::value::{Block, Position, Value, parent};

/// A larger object is not compared after each edit in it.
const MOST_COMPARED: usize = 64;

pub struct Bulk {
    /// The document's positions in config and in prior.
    document: [Position; 2],
    /// Config and prior, opened. The first has the edits so far that move no element.
    values: Option<[Value; 2]>,
    arrangements: Vec<Edit>,
    pub count: usize,
    /// One of them rests on a stored state.
    pub is_inferred: bool,
    /// The places in prior of the entries that the owner added.
    pub added: Vec<Position>,
    /// The path that is looking is one of `elements`.
    pub is_for_elements: bool,
}

impl Bulk {
    pub fn new(document: [Position; 2], opened: [Value; 2]) -> Self {
        let (arrangements, count, is_inferred, added, is_for_elements) = Default::default();
        Self {
            document,
            values: Some(opened),
            arrangements,
            count,
            is_inferred,
            added,
            is_for_elements,
        }
    }

    /// Whatever is not about a part of the document is left to the next look.
    pub fn take(&mut self, Proposal { change: mut edit, claim, .. }: Proposal<'_, Edit>) {
        let [at, from] = &self.document;
        let arranges = matches!(edit.op, Op::Arrange(_));
        let is_inside = edit.at.starts_with(at)
            && (arranges || edit.at.len() > at.len())
            && edit.op.source_mut().is_some_and(|source| source.starts_with(from));
        let (true, Some([config, prior])) = (is_inside, &mut self.values) else { return };
        self.count += 1;
        self.added
            .extend((self.is_for_elements && claim.intent == Intent::Keep).then_some(claim.place));
        let is_made = match self.arrangements.pop_if(|last| arranges && last.at == edit.at) {
            Some(Edit { at, op }) => {
                combine(op, edit.op).map(|op| self.arrangements.push(Edit { at, op })).is_some()
            }
            None if arranges => return self.arrangements.push(edit),
            None => make(edit, config, prior),
        };
        if !is_made {
            self.give_up();
        }
    }

    pub fn give_up(&mut self) {
        self.values = None;
    }

    /// The opened config with all that was taken.
    pub fn result(&self) -> Option<Value> {
        let ([config, prior], (edits, contested)) =
            (self.values.as_ref()?, settle(&self.arrangements));
        let result = edit::apply(&Block::default(), config, prior, &edits, Compared::Planned);
        result.ok().filter(|_| contested.is_empty())
    }
}

/// Returns whether `edit` could be made. An object that comes out as the live one shares its memory.
fn make(mut edit: Edit, config: &mut Value, prior: &Value) -> bool {
    if edit.make(&Block::default(), config, prior, Compared::Planned).is_err() {
        return false;
    }
    let live = edit.op.source_mut().map(|source| prior.at(parent(source)));
    if let Some((ours, live)) = config.at_mut(parent(&edit.at)).zip(live)
        && (1..=MOST_COMPARED).contains(&live.fields().len())
        && ours == live
    {
        *ours = live.clone();
    }
    true
}
