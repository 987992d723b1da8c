//! What an apply has really delivered of the configuration. Only that goes into the record.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::OwnedPath;
use super::default_keys::{ours, with_default_keys};
use super::{Basis, Digester, Past, Tree};
use crate::engine::walk::changes::Changes;
use crate::engine::walk::documents::Documents;
use crate::engine::walk::pairing::Keying;
use crate::engine::walk::site::{Compared, Shape, Site, Walk};
use crate::policy::Kind;
use crate::value::{Block, NULL, Position, Progress, Slot, Type, Value, prefixes};

/// One apply, or one empty plan.
pub struct Delivery<'a> {
    pub schema: &'a Block,
    pub written: &'a Value,
    /// What the provider planned before `own` changed any value that it chose. Null if it chose none.
    pub derived: &'a Value,
    pub prior: &'a Value,
    pub actual: &'a Value,
    /// What the provider was to change.
    pub attempted: &'a Changes,
    /// The positions in prior whose values `own` found to be the owner's.
    pub kept: &'a BTreeSet<Position>,
    /// The positions in prior at which the configuration counts as applied, whatever is live.
    pub handed: &'a BTreeSet<Position>,
    /// The positions in prior at which the configuration never reached the provider.
    pub withheld: &'a BTreeSet<Position>,
    /// The bounds of each `clamp` after the apply, as text, with the name of each path of its rule.
    pub bounds: &'a [(String, String)],
}

impl Delivery<'_> {
    pub(super) fn configured(
        &self,
        path: &OwnedPath<'_>,
        digester: &Digester<'_>,
        past: &Past<'_>,
    ) -> Option<Tree> {
        let delivered = self.of(self.written, path, digester, past);
        digester.of(self.schema, &with_default_keys(self.schema, &delivered, self.actual))
    }

    pub(super) fn derived(
        &self,
        path: &OwnedPath<'_>,
        digester: &Digester<'_>,
        past: &Past<'_>,
    ) -> Option<Tree> {
        // For a `reveal`: the configuration of the last apply that changed anything on the path.
        if let Kind::Reveal(_) = path.rule.kind {
            let [before, after] =
                [self.prior, self.actual].map(|it| digester.of_state(self.schema, it));
            let written = digester.of(self.schema, self.written);
            return written.filter(|written| before != after || past.applied == Some(written));
        }
        is_derived(self.schema, path, self.written, self.derived)
            .then(|| self.of(&self.derived.without_unknowns(), path, digester, past))
            .and_then(|delivered| digester.of(self.schema, &delivered))
    }

    fn of(
        &self,
        wanted: &Value,
        path: &OwnedPath<'_>,
        digester: &Digester<'_>,
        past: &Past<'_>,
    ) -> Value {
        let inspector =
            Inspector { delivery: self, path, digester, walk: path.walk(Compared::Config) };
        let root = Site::root(self.schema, wanted, self.actual, self.prior);
        let documents = Documents::of(&root, &inspector.walk);
        inspector.visit(
            &documents.as_ref().map_or(root, Documents::root),
            path.pattern.start(),
            past,
        )
    }
}

/// Whether `planned` has a known value on `path` that `config` leaves to the provider.
pub fn is_derived(schema: &Block, path: &OwnedPath<'_>, config: &Value, planned: &Value) -> bool {
    let walk = path.walk(Compared::Planned);
    let mut waiting = vec![(Site::root(schema, config, &NULL, planned), path.pattern.start())];
    while let Some((site, progress)) = waiting.pop() {
        let planned = site.planned.value;
        if site.is_left_to_provider() && !planned.is_null() && !planned.is_unknown() {
            return true;
        }
        if planned != site.config.value {
            waiting.extend(walk.toward(&site, &path.pattern, progress));
        }
    }
    false
}

/// Stands in the record for a value that did not arrive, and may or may not be an edit. Nothing configured equals it.
fn undelivered() -> Value {
    Value::unknown(Type::Dynamic)
}

/// At its sites, config is what was wanted, prior is the result, and planned is the state before.
struct Inspector<'a> {
    delivery: &'a Delivery<'a>,
    path: &'a OwnedPath<'a>,
    digester: &'a Digester<'a>,
    walk: Walk<'a>,
}

impl Inspector<'_> {
    /// What was wanted at `site`, less what did not arrive, plus what is ours and has not gone.
    fn visit(&self, site: &Site<'_>, progress: Progress, past: &Past<'_>) -> Value {
        let (wanted, actual) = (site.config.value, site.prior.value);
        if site.node.write_only || wanted == actual || !progress.is_live() || self.is_handed(site) {
            return wanted.clone();
        }
        let shape = self.walk.shape(site);
        // The elements of a list that was to change its length and did not are not those that were wanted.
        let is_stuck = shape == Shape::Seq
            && progress.inside
            && self.walk.keying(site) == Keying::Position
            && actual == site.planned.value
            && wanted.items().len() != Tree::entries(past.applied).len();
        let is_whole = is_stuck
            || shape == Shape::Leaf
            || site.is_left_to_provider()
            || (shape == Shape::Object && wanted.is_null());
        if is_whole {
            let counts = progress.inside && !self.path.elements;
            if !counts || self.has_arrived(site, past) {
                return wanted.clone();
            }
            let is_edit = past.basis == Basis::Applied && !past.was_undelivered();
            let is_withheld = site.planned.position.as_ref().is_some_and(|at| self.is_withheld(at));
            return if is_edit && is_withheld { ours() } else { undelivered() };
        }
        if shape != Shape::Object {
            return self.entries(site, progress, past, shape);
        }
        let children = self.walk.toward(site, &self.path.pattern, progress);
        children.iter().fold(wanted.clone(), |object, (child, progress)| match child.path.last() {
            Some(step) if let Some(name) = step.name() => {
                object.with_field(name, Some(self.visit(child, *progress, &past.attribute(child))))
            }
            _ => object,
        })
    }

    /// Whether the result at `site`, which is not what was wanted, is the provider's spelling of it
    /// or an owner's later value. Otherwise the provider dropped it, or was never asked.
    fn has_arrived(&self, site: &Site<'_>, past: &Past<'_>) -> bool {
        let (wanted, actual, before) = (site.config.value, site.prior.value, &site.planned);
        let is_unedited = match wanted.is_null() {
            true => !past.may_have_been_set(),
            false => past.is(self.digester.whole(site, wanted).as_ref()),
        };
        // To take back a failed apply is an edit too.
        let was_tried = past.attempts.iter().any(|attempt| *attempt != past.applied);
        if (is_unedited && !was_tried) || (wanted.is_zero() && actual.is_zero()) {
            return true;
        }
        match before.position.as_ref().filter(|_| !self.delivery.prior.is_null()) {
            // Only text has spellings.
            None => wanted.is_null() || (wanted.as_str().is_some() && !actual.is_empty()),
            Some(_) if actual != before.value && !(actual.is_zero() && before.value.is_zero()) => {
                true
            }
            Some(place) => {
                // A provider that plans an unknown for an unset value is free to leave it as it was.
                let mut attempted = self.delivery.attempted.around(place);
                !attempted.any(|change| !wanted.is_null() || !change.new.is_unknown())
                    && !self.is_withheld(place)
            }
        }
    }

    fn is_handed(&self, site: &Site<'_>) -> bool {
        site.planned.position.as_ref().is_some_and(|place| self.delivery.handed.contains(place))
    }

    fn is_withheld(&self, place: &[Slot]) -> bool {
        prefixes(place).any(|above| self.delivery.withheld.contains(above))
    }

    fn entries(&self, site: &Site<'_>, progress: Progress, past: &Past<'_>, shape: Shape) -> Value {
        let children = self.walk.children(site, |_| true);
        let pasts = past.entries(self.digester, &self.walk.keying(site), &children).each;
        let (mut arrived, mut absent, mut extra) = (Vec::new(), Vec::new(), Vec::new());
        for (child, (past, was_at)) in children.iter().zip(&pasts) {
            let below = child.advance(&self.path.pattern, progress);
            let named = self.path.names_entry(&self.walk, child, [progress, below]);
            let wanted = child.config.value;
            let is_wanted = child.config.present && (shape == Shape::Seq || !wanted.is_null());
            match (is_wanted, child.prior.present) {
                (true, true) if self.path.elements && named => {
                    arrived.push((child, *was_at, wanted.clone()))
                }
                (true, false) if named && !self.is_handed(child) => {
                    absent.push((child, *was_at, past))
                }
                (true, _) => arrived.push((child, *was_at, self.visit(child, below, past))),
                (false, true) if named => extra.push((child, past, *was_at)),
                // A deleted member that is still there may still hold what is ours.
                (false, true)
                    if shape == Shape::Map
                        && past.was_set()
                        && child.prior.value.is_container() =>
                {
                    let left = Some(self.visit(child, below, past)).filter(|left| !left.is_empty());
                    arrived.extend(left.map(|left| (child, *was_at, left)));
                }
                (false, _) => {}
            }
        }

        // An entry that was ours and is still there was not deleted. One that has come in place of
        // a new one is the provider's spelling of that.
        let kept = self.among(site, self.delivery.kept, !extra.is_empty());
        let handed = self.among(site, self.delivery.handed, !extra.is_empty());
        let withheld =
            self.among(site, self.delivery.withheld, !extra.is_empty() && !absent.is_empty());
        let has_new = absent.iter().any(|(_, was_at, _)| was_at.is_none());
        extra.retain(|(child, past, _)| {
            let is_ours =
                past.may_have_had_entry() || (has_new && !withheld.contains(&child.prior.position));
            is_ours
                && !kept.contains(&child.prior.position)
                && !handed.contains(&child.prior.position)
        });

        for (child, was_at, past) in absent {
            let wanted = child.config.value;
            let is_unedited =
                self.path.elements || past.is(self.digester.whole(child, wanted).as_ref());
            if was_at.is_some() && past.basis != Basis::Missing && is_unedited {
                arrived.push((child, was_at, wanted.clone()));
            }
        }
        arrived.sort_by_key(|(child, ..)| child.config.index());
        let is_sorted = |index: &dyn Fn(&Site<'_>, Option<usize>) -> Option<usize>| {
            arrived.iter().filter_map(|(child, was_at, _)| index(child, *was_at)).is_sorted()
        };
        // A new order that has not arrived is still an edit.
        if (past.basis == Basis::Missing || !is_sorted(&|_, was_at| was_at))
            && !is_sorted(&|child, _| child.prior.index())
            && !is_sorted(&|child, _| child.planned.index())
        {
            arrived.sort_by_key(|(child, was_at, _)| {
                (was_at.unwrap_or(usize::MAX), child.prior.index())
            });
        }

        let arrived = arrived.into_iter().map(|(child, _, value)| (child, value));
        match (site.config.value, site.prior.value) {
            (Value::Seq(kind, _), _) | (_, Value::Seq(kind, _)) => {
                let mut items: Vec<Value> = arrived.map(|(_, value)| value).collect();
                for (child, _, was_at) in &extra {
                    items.insert(
                        was_at.unwrap_or(usize::MAX).min(items.len()),
                        child.prior.value.clone(),
                    );
                }
                Value::Seq(kind.clone(), Arc::new(items))
            }
            _ => {
                let all = arrived.chain(extra.iter().map(|(child, ..)| (*child, ours())));
                Value::object(
                    all.filter_map(|(child, value)| {
                        Some((child.path.last()?.name()?.clone(), value))
                    }),
                )
            }
        }
    }

    /// The positions in the result of the entries at `site` that were at one of `places` before.
    fn among(
        &self,
        site: &Site<'_>,
        places: &BTreeSet<Position>,
        needed: bool,
    ) -> HashSet<Option<Position>> {
        if !needed {
            return HashSet::new();
        }
        let before = Site { config: site.planned.clone(), ..site.clone() };
        let is_among = |entry: &Site<'_>| {
            let mut above = entry.config.position.iter().flat_map(|at| prefixes(at));
            above.any(|place| places.contains(place))
        };
        let entries = self.walk.children(&before, |_| true);
        let (among, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_among);
        // Of plain elements that are equal, any may be the one that stayed.
        let gone: HashSet<_> = (among.iter().filter(|it| it.is_element() && !it.prior.present))
            .map(|entry| entry.config.value)
            .collect();
        let twins = others.iter().filter(|entry| gone.contains(entry.prior.value));
        among.iter().chain(twins).map(|entry| entry.prior.position.clone()).collect()
    }
}
