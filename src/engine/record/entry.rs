//! The ledger of one path: what was written there, as last proven delivered.

use serde::{Deserialize, Serialize};

use super::advance::{Advance, Evidence, Trees};
use super::default_keys::with_default_keys;
use super::{Basis, Digester, Past, Token, Tree};
use crate::value::{Block, Value};

/// How many failed applies are remembered. Beyond that the oldest is forgotten.
const MAX_TRIED: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    #[serde(skip_serializing_if = "Basis::is_applied")]
    pub basis: Basis,
    /// The configuration as written, as far as it was delivered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied: Option<Tree>,
    /// What the provider planned from it, if it chose a value on this path. For a `reveal`, the
    /// configuration that the live values last came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned: Option<Tree>,
    /// What was written for the applies that have failed since the object was last read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Option<Tree>>,
    /// The live values before the first of those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untouched: Option<Tree>,
    /// The attempts that a read has settled. They may still land later.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tried: Vec<Option<Tree>>,
    /// The state has not been refreshed since an apply failed, so it may claim what never landed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub claimed: bool,
    /// An edit to the live value is in it, but the update that was to record that has not been applied.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unconfirmed: bool,
    /// See [`Digester::is_exact`].
    #[serde(rename = "counts_empty", skip_serializing_if = "std::ops::Not::not")]
    pub is_exact: bool,
    /// A digest of the bounds of each `clamp` on this path, as they were after that apply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bounds: Vec<Token>,
    /// A digest of the trees and of the state that they go with. Version 1 has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seal: Option<Token>,
}

impl Entry {
    /// That of a path on which nothing is written.
    pub fn new() -> Self {
        Self { is_exact: true, ..Self::default() }
    }

    pub fn missing() -> Self {
        Self { basis: Basis::Missing, ..Self::new() }
    }

    /// What a stored state can tell. Where it has nothing, nothing was configured.
    pub fn standing_in(stored: Option<Tree>, basis: Basis) -> Self {
        let basis = if stored.is_some() { basis } else { Basis::Applied };
        Self { basis, applied: stored, ..Self::new() }
    }

    /// What follows this entry if an apply that bypassed trueplan has left the state `stored`.
    /// That apply may have failed, so what it changed counts only if it is `live`.
    pub fn bypassed(&self, digester: &Digester<'_>, [stored, live]: [Option<&Tree>; 2]) -> Self {
        let advance = Advance::new(Evidence::ReadAfterBypass, digester);
        let base = self.past().applied;
        let trees = Trees { written: stored, base, actual: live, ..Trees::default() };
        Self::standing_in(Advance { inferred: true, ..advance }.of(trees), Basis::Inferred)
    }

    pub fn past(&self) -> Past<'_> {
        let unknown = (self.basis == Basis::Missing).then(Tree::unknown);
        let applied = unknown.or(self.applied.as_ref());
        Past { basis: self.basis, applied, planned: self.planned.as_ref() }
    }

    /// Notes that an apply of `written` has failed, which found the values `before`.
    pub fn attempt(&mut self, written: Option<Tree>, before: Option<Tree>) {
        if written != self.applied && !self.attempts.contains(&written) {
            if self.attempts.is_empty() {
                self.untouched = before;
            }
            self.attempts.push(written);
        }
        self.claimed |= !self.attempts.is_empty();
    }

    /// Works the attempts into the ledger, by what `evidence` and the `live` values prove.
    pub fn settle(&mut self, digester: &Digester<'_>, evidence: Evidence, live: Option<&Tree>) {
        let untouched = self.untouched.take();
        for attempt in std::mem::take(&mut self.attempts) {
            self.advance(digester, evidence, [attempt.as_ref(), untouched.as_ref(), live]);
            if attempt != self.applied && !self.tried.contains(&attempt) {
                self.tried.push(attempt);
            }
        }
        self.tried.drain(..self.tried.len().saturating_sub(MAX_TRIED));
    }

    /// Doubts each unit at which `state` shows what a failed apply tried.
    pub fn doubt_tried(&mut self, digester: &Digester<'_>, state: Option<&Tree>) {
        for attempt in self.tried.clone() {
            self.advance(digester, Evidence::Later, [attempt.as_ref(), state, state]);
        }
    }

    fn advance(
        &mut self,
        digester: &Digester<'_>,
        evidence: Evidence,
        [written, before, actual]: [Option<&Tree>; 3],
    ) {
        if self.basis != Basis::Missing {
            let advance = Advance::new(evidence, digester);
            let trees =
                Trees { written, base: self.applied.as_ref(), before, actual, ..Trees::default() };
            self.applied = Advance { inferred: self.basis.is_inferred(), ..advance }.of(trees);
        }
    }

    pub fn seal_for(&self, schema: &Block, digester: &Digester<'_>, state: &Value) -> Token {
        let Self { basis, applied, planned, attempts, untouched, .. } = self;
        let gist = digester.gist(schema, &with_default_keys(schema, state, state));
        let all = (basis, applied, planned, attempts, untouched, gist);
        digester.digest("seal", &serde_json::to_string(&all).unwrap_or_default())
    }
}
