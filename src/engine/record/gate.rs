//! `own` may change a unit only if it is written as the ledger has it. Without a ledger, the unit
//! must also have moved since the state was stored.
//!
//! The gate knows nothing of how a proposal came about. It sees only the value before and after.

use std::collections::{BTreeSet, HashSet};

use smol_str::format_smolstr;

use super::tree::ELEMENT_NAME;
use super::units::{
    Cut, Row, Unit, Zeros, attributes, contents, recounted_keys, rows, same_order, stay_in_order,
};
use super::{Basis, Digester, Token, Tree};

/// The value before and after a rewrite, the ledger, the live value, and the provider's plan.
pub type Rewrite<'t> = Unit<'t, 5>;

pub struct Gate {
    zeros: Zeros,
    basis: Basis,
    /// The values are the provider's choice. The ledger has them only where it chose known ones.
    derived: bool,
    /// Only the presence of an entry is owned.
    elements: bool,
    /// The ledger has the entries that hold nothing, too.
    is_exact: bool,
}

impl Gate {
    pub fn new(digester: &Digester<'_>, basis: Basis, derived: bool, elements: bool) -> Self {
        let (zeros, is_exact) = (Zeros::new(digester), digester.is_exact);
        Self { zeros, basis, derived, elements, is_exact }
    }

    pub fn admits(&self, unit @ [before, after, base, ..]: Rewrite<'_>) -> bool {
        let is_open = [before, after].iter().flatten().any(|tree| tree.is_unknown());
        if before == after || is_open || (self.is_real() && before == base) {
            return true;
        }
        match Cut::of(&[before, after]) {
            Cut::Leaf => self.is_unedited(unit),
            Cut::Attributes => attributes(unit).all(|(name, unit @ [_, _, base, ..])| {
                **name == *ELEMENT_NAME || (self.derived && base.is_none()) || self.admits(unit)
            }),
            Cut::Entries => self.entries(unit),
            Cut::Members => self.is_unedited(unit) || self.members(unit),
            Cut::Indexes => {
                let [ours, theirs] = [before, after].map(|tree| Tree::entries(tree).len());
                if ours != theirs && ours != 0 && theirs != 0 {
                    return self.is_unedited(unit);
                }
                self.by_index(unit, ours.max(theirs))
            }
        }
    }

    /// An edited element that is no longer live at its index may be live at another. So none may
    /// become what that one was.
    fn by_index(&self, unit @ [_, _, base, ..]: Rewrite<'_>, length: usize) -> bool {
        let gone =
            contents(unit, Tree::entries(base).len()).filter_map(|[before, _, base, live, _]| {
                base.filter(|_| self.is_real() && before != base && live != base)
            });
        let gone = BTreeSet::from_iter(gone);
        contents(unit, length).all(|unit @ [before, after, ..]| {
            self.admits(unit) && (before == after || after.is_none_or(|it| !gone.contains(it)))
        })
    }

    fn is_real(&self) -> bool {
        matches!(self.basis, Basis::Applied | Basis::Missing)
    }

    fn is_unedited(&self, [before, _, base, live, planned]: Rewrite<'_>) -> bool {
        let is_nothing = |tree: Option<&Tree>| tree.is_none_or(Tree::is_mark);
        match self.basis {
            _ if base.is_some_and(Tree::has_unknown) => false,
            Basis::Applied | Basis::Missing => {
                before == base || (is_nothing(before) && is_nothing(base))
            }
            Basis::Imported if before.is_none() => true,
            // The plan has the provider's spelling of what is written, as the stored state has.
            Basis::Inferred | Basis::Imported => {
                live != base && [before, planned].iter().any(|ours| self.zeros.shows(base, *ours))
            }
        }
    }

    fn entries(&self, unit @ [_, _, base, ..]: Rewrite<'_>) -> bool {
        let rows = rows(unit, |_, _, _| None);
        let (keyless, keyed): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.key.is_empty());
        let admits = |row: &&Row<'_, 5>| match row.unit {
            [Some(_), None, None, ..] => false,
            [None, Some(_), Some(base), ..] if base.is_mark() => !self.is_exact && !self.elements,
            [None, Some(_), None, ..] => true,
            unit => self.admits(unit),
        };
        keyed.iter().all(admits) && self.keeps_order(&keyed) && self.keyless(&keyless, base)
    }

    /// Whether the written entries that stay are still in their order, or that order is unedited.
    fn keeps_order(&self, rows: &[&Row<'_, 5>]) -> bool {
        let ledger =
            rows.iter().map(|&&Row { key, at: [before, _, base, ..], .. }| (key, before, base));
        let recounted = recounted_keys(ledger.clone());
        let had_no_place = |row: &&Row<'_, 5>| match row.unit {
            [Some(_), Some(_), base, Some(_), _] => {
                base.is_some_and(Tree::is_unknown) || recounted.contains(row.key)
            }
            _ => false,
        };
        stay_in_order(
            rows.iter().map(|&&Row { key, at: [before, after, ..], .. }| (key, before, after)),
        ) || (same_order(ledger.map(|(_, before, base)| (before, base)))
            && !rows.iter().any(had_no_place))
    }

    /// Of objects that only their content identifies, an edited one must live on in another, and
    /// none may bring a deleted one back.
    fn keyless(&self, rows: &[&Row<'_, 5>], base: Option<&Tree>) -> bool {
        let side = |side: usize| -> Vec<&Tree> {
            let has = |row: &&&Row<'_, 5>| row.at.get(side).is_some_and(Option::is_some);
            rows.iter().filter(has).filter_map(|row| *row.unit.get(side)?).collect()
        };
        let (before, mut come, mut deleted) = (side(0), side(1), side(2));
        deleted.extend(base.filter(|base| base.is_unknown()));
        let take = |all: &mut Vec<&Tree>, test: &dyn Fn(&Tree) -> bool| {
            all.iter().position(|tree| test(tree)).map(|at| all.swap_remove(at)).is_some()
        };
        let mut edited = Vec::new();
        for ours in before {
            let is_applied = take(&mut deleted, &|base| base == ours)
                || (!self.is_real() && take(&mut deleted, &|base| self.shows(base, ours)));
            if !take(&mut come, &|after| after == ours) && !is_applied {
                edited.push(ours);
            }
        }
        let lives_on = |ours: &Tree| {
            let Some(at) = deleted.iter().position(|base| {
                take(&mut come, &|after| {
                    self.admits([Some(ours), Some(after), Some(base), Some(after), None])
                })
            }) else {
                return false;
            };
            deleted.swap_remove(at);
            true
        };
        edited.into_iter().all(lives_on)
            && !come.iter().any(|after| deleted.iter().any(|base| self.shows(after, base)))
    }

    fn shows(&self, state: &Tree, wanted: &Tree) -> bool {
        self.zeros.shows(Some(state), Some(wanted))
    }

    /// An index is no identity, so an edited list of plain values is judged by its members.
    /// What both sides agree on stays.
    fn members(&self, unit @ [_, _, base, ..]: Rewrite<'_>) -> bool {
        let member = |(_, tree): &(Token, Tree)| match tree {
            Tree::Leaf(digest) => (format_smolstr!("={digest}"), Tree::bare()),
            other => (Token::default(), other.clone()),
        };
        let lists = unit.map(|list| Tree::from_iter(Tree::entries(list).iter().map(member)));
        let rows = rows(lists.each_ref().map(Some), |_, _, _| None);
        let is_edited = |&&Row { at: [before, _, base, ..], .. }: &&Row<'_, 5>| {
            before.is_some() != base.is_some()
        };
        let edited: HashSet<&str> = rows.iter().filter(is_edited).map(|row| row.key).collect();
        let admits = |row: &Row<'_, 5>| match row.unit.map(|tree| tree.is_some()) {
            [true, false, _, live, _] => !edited.contains(row.key) && !live,
            [false, true, _, live, _] => !edited.contains(row.key) && live,
            _ => true,
        };
        !base.is_some_and(Tree::has_unknown)
            && rows.iter().all(admits)
            && self.keeps_order(&Vec::from_iter(&rows))
    }
}
