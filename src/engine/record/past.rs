//! Asking the record about one place: was it edited since the last apply?

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Closeness, Digester, Token, Tree, Zeros};
use crate::engine::truth::Truth;
use crate::engine::walk::branch::Branch;
use crate::engine::walk::site::{Site, Walk};
use crate::value::{Number, Step, Value};

/// Where the knowledge of what was last applied comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The configuration of the last successful apply.
    #[default]
    Applied,
    /// A stored state, which also holds defaults and whatever a refresh has brought in.
    Inferred,
    /// The first state of an imported object. No configuration came before it, so nothing that is
    /// unset was deleted.
    Imported,
    Missing,
}

impl Basis {
    pub fn is_applied(&self) -> bool {
        *self == Self::Applied
    }

    pub fn is_inferred(self) -> bool {
        matches!(self, Self::Inferred | Self::Imported)
    }
}

/// What the record says about one site. The trees are those of the record's entry.
#[derive(Clone, Copy)]
pub struct Past<'r> {
    pub basis: Basis,
    pub applied: Option<&'r Tree>,
    pub planned: Option<&'r Tree>,
}

/// What the record says about one entry of a collection.
pub struct PastEntry<'r> {
    pub past: Past<'r>,
    /// Its index when it was last applied.
    pub was_at: Option<usize>,
    /// It has no key and was not found, so that its past may be any.
    pub untraced: bool,
}

impl<'r> Past<'r> {
    pub fn nothing(basis: Basis) -> Self {
        Self { basis, applied: None, planned: None }
    }

    /// The past of what the provider planned, to be asked as that of the configuration is.
    pub fn of_plan(&self) -> Self {
        let applied = if self.basis == Basis::Inferred { self.applied } else { self.planned };
        Self { applied, ..Self::nothing(self.basis) }
    }

    /// Whether the configuration is known to have set this attribute. A stored state cannot say,
    /// since it holds defaults too.
    pub fn was_set(&self) -> bool {
        match self.basis {
            Basis::Applied => self.applied.is_some(),
            Basis::Inferred | Basis::Imported => self.was_undelivered(),
            Basis::Missing => false,
        }
    }

    /// Whether the ledger shows that something was written here and delivered.
    pub fn was_delivered(&self) -> bool {
        self.basis == Basis::Applied && self.applied.is_some_and(Tree::has_known)
    }

    pub fn may_have_been_set(&self) -> bool {
        self.was_set() || (self.basis != Basis::Imported && self.may_have_had_entry())
    }

    /// Whether the configuration had this key or element, or may have had.
    pub fn may_have_had_entry(&self) -> bool {
        self.basis == Basis::Missing || self.applied.is_some()
    }

    /// Whether this entry had no value. Version 1 recorded a key whose value is null so.
    pub fn was_null(&self, digester: &Digester<'_>) -> bool {
        self.applied.is_some_and(|tree| *tree == Tree::bare() || *tree == digester.null())
    }

    pub fn was_undelivered(&self) -> bool {
        self.applied.is_some_and(Tree::is_unknown)
    }

    pub fn is_in_doubt(&self) -> bool {
        self.applied.is_some_and(Tree::has_unknown)
    }

    /// Whether the element that was last applied at this index had another name than `element`.
    pub fn was_another(&self, digester: &Digester<'_>, element: &Value) -> bool {
        let then = self.applied.and_then(Tree::name);
        then.zip(digester.name(element)).is_some_and(|(then, now)| *then != now)
    }

    /// The keys of this collection's entries, in order.
    pub fn keys(&self) -> impl Iterator<Item = &'r str> {
        Tree::entries(self.applied).iter().map(|(key, _)| key.as_str())
    }

    /// Whether `tree` is what was last applied.
    pub fn is(&self, tree: Option<&Tree>) -> bool {
        match self.basis {
            Basis::Applied => Tree::holds(self.applied, tree, Closeness::Exact),
            Basis::Inferred | Basis::Imported => {
                Tree::holds(self.applied, tree, Closeness::MoreAttributes)
            }
            Basis::Missing => false,
        }
    }

    /// Whether the provider plans at `site` what the stored state that stands in here had. The plan
    /// would then be empty but for an outside change, however the provider spells the configuration.
    pub fn stored_is_planned(&self, digester: &Digester<'_>, site: &Site<'_>) -> bool {
        let planned = site.planned.value;
        let is = |value: &Value| {
            let is_entry = digester.is_exact && site.node.attribute.is_none();
            let mark = || (is_entry && value.is_container()).then(|| digester.mark(value));
            digester.for_states().whole(site, value).or_else(mark).as_ref() == self.applied
        };
        // The legacy SDK stores null as a zero value, and plans either.
        let zeros = [Value::null(), false.into(), Number::from(0).into()];
        self.basis.is_inferred()
            && !planned.has_unknown()
            && (is(planned)
                || (site.config.value.is_null() && planned.is_zero() && zeros.iter().any(is)))
    }

    /// In the past [of a plan](Self::of_plan): whether the provider plans the same at `site` again.
    pub fn is_planned_again(&self, digester: &Digester<'_>, site: &Site<'_>) -> bool {
        let planned = site.planned.value;
        if self.basis == Basis::Inferred {
            return self.stored_is_planned(digester, site);
        }
        !planned.has_unknown() && digester.whole(site, planned).as_ref() == self.applied
    }

    /// Whether config at `site` is what was last delivered.
    pub fn is_unedited(&self, digester: &Digester<'_>, site: &Site<'_>) -> Truth {
        let config = digester.whole(site, site.config.value);
        if site.config.value.has_unknown() {
            let may_be = self.applied.is_some()
                && Tree::holds(self.applied, config.as_ref(), Closeness::MoreOfAll);
            return Truth::Unknown.and(may_be.into());
        }
        let live = || digester.for_states().whole(site, site.prior.value);
        // A value that is still as it was stored has no owner to blame the difference on.
        let is_stored = self.basis != Basis::Applied && live().as_ref() == self.applied;
        let is_same = match config {
            // An entry that holds nothing is recorded as being there, and no more.
            None if site.node.attribute.is_none() => {
                self.applied == Some(&digester.mark(site.config.value))
            }
            _ => self.is(config.as_ref()),
        };
        let is_same = is_same || (site.planned.present && self.stored_is_planned(digester, site));
        // A stored state has more than was configured, but not what the provider would now leave out.
        let unsets = || {
            let planned = digester.for_states().whole(site, site.planned.value);
            site.planned.value.is_container()
                && Zeros::new(digester).unsets(planned.as_ref(), self.applied)
        };
        (is_same && !is_stored && !(self.basis == Basis::Inferred && unsets())).into()
    }

    /// The past of the attribute that `step` leads to, in the object that this is the past of.
    pub fn attribute(&self, step: Option<&Step>) -> Self {
        let field = |tree: Option<&'r Tree>| tree?.attribute(step?.name()?);
        Self { basis: self.basis, applied: field(self.applied), planned: field(self.planned) }
    }

    /// The past of each of the `branches` of the collection at `site`. Also whether an entry without
    /// a key is no longer live as it was applied, so that any of the live ones may be it.
    pub fn entries<'a>(
        self,
        digester: &Digester<'_>,
        walk: &Walk<'_>,
        site: &Site<'a>,
        branches: &[Branch<'a>],
    ) -> (Vec<PastEntry<'r>>, bool) {
        let keying = walk.keying(site);
        let keys = Vec::from_iter(branches.iter().map(|branch| digester.key(branch, &keying)));
        let [(applied, lost), (planned, _)] =
            [self.applied, self.planned].map(|tree| locate(digester, tree, site, branches, &keys));
        let each = keys.iter().zip(applied).zip(planned).map(|((key, was_at), planned)| {
            let applied = self.applied.and_then(|tree| tree.entry(was_at));
            let planned = self.planned.and_then(|tree| tree.entry(planned));
            let untraced = key.is_empty() && was_at.is_none() && self.applied.is_some();
            PastEntry { past: Self { basis: self.basis, applied, planned }, was_at, untraced }
        });
        (each.collect(), lost)
    }

    /// Each child of `site` under `walk`, with its past.
    pub fn children<'a>(
        self,
        digester: &Digester<'_>,
        walk: &Walk<'_>,
        site: &Site<'a>,
    ) -> Vec<(Site<'a>, Self)> {
        let branches = walk.branches(site, |_| true);
        let pasts = match site.node.has_fixed_names() {
            true => Vec::from_iter(branches.iter().map(|it| self.attribute(Some(&it.step)))),
            false => {
                let (entries, _) = self.entries(digester, walk, site, &branches);
                entries.into_iter().map(|entry| entry.past).collect()
            }
        };
        branches.iter().map(|branch| site.down(branch)).zip(pasts).collect()
    }
}

/// For each branch, its index among the entries of `tree`; and whether a keyless entry is lost.
fn locate<'a>(
    digester: &Digester<'_>,
    tree: Option<&Tree>,
    site: &Site<'a>,
    branches: &[Branch<'a>],
    keys: &[Token],
) -> (Vec<Option<usize>>, bool) {
    if Tree::entries(tree).is_empty() {
        return (vec![None; branches.len()], false);
    }
    let entries = Tree::entries(tree).iter().enumerate();
    // Where a key occurs more than once, its occurrences pair up in order.
    let keyed = entries.clone().filter(|(_, (key, _))| !key.is_empty());
    let mut free = BTreeSet::from_iter(keyed.map(|(at, (key, _))| (key, at)));
    let find = |(branch, key): (&Branch<'_>, _)| {
        let (key, at) = *free.range((key, 0)..=(key, usize::MAX)).next()?;
        // Live elements that share an identity share its past.
        if !matches!(branch.step, Step::Element { identity: Some(_), .. }) {
            free.remove(&(key, at));
        }
        Some(at)
    };
    let mut found: Vec<_> = branches.iter().zip(keys).map(find).collect();
    let mut keyless: Vec<(usize, &Tree)> =
        entries.filter(|(_, (key, _))| key.is_empty()).map(|(at, (_, tree))| (at, tree)).collect();
    let mut lost = false;

    let unkeyed = branches.iter().zip(keys).zip(&mut found).filter(|((_, key), _)| key.is_empty());
    let unkeyed = unkeyed.map(|((branch, _), slot)| (site.down(branch), slot));
    let (configured, live_only): (Vec<_>, Vec<_>) =
        unkeyed.partition(|(child, _)| child.config.present);
    for (child, slot) in configured {
        let (whole, identity) =
            (digester.whole(&child, child.config.value), digester.unowned(&child));
        let holding = |part: &Option<Tree>, closeness| -> Vec<usize> {
            let holds = |(at, (_, entry)): (usize, &(usize, &Tree))| {
                Tree::holds(Some(entry), part.as_ref(), closeness).then_some(at)
            };
            keyless.iter().enumerate().filter_map(holds).collect()
        };
        let exact = holding(&whole, Closeness::Exact).first().copied();
        let only =
            || Some(holding(&identity, Closeness::MoreOfAll)).filter(|all| all.len() == 1)?.pop();
        if let Some(at) = exact.or_else(only) {
            *slot = Some(keyless.remove(at).0);
            lost |= !child.prior.present;
        }
    }
    let mut live_only = Vec::from_iter(
        live_only
            .into_iter()
            .map(|(child, slot)| (digester.whole(&child, child.prior.value), slot)),
    );
    for (index, entry) in keyless {
        // One that has more entries is a changed copy only if none is as it was applied.
        let is_seen =
            [Closeness::MoreAttributes, Closeness::MoreOfAll].into_iter().any(|closeness| {
                let copies = live_only
                    .iter_mut()
                    .filter(|(live, _)| Tree::holds(live.as_ref(), Some(entry), closeness));
                copies.map(|(_, slot)| **slot = Some(index)).count() > 0
            });
        lost |= !is_seen;
    }
    (found, lost)
}
