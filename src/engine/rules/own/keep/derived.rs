//! `own` on values that the provider chooses. Some it derives from the configuration, as `tags_all`
//! from `tags`, so a difference in one can be an edit.

use std::cell::Cell;

use super::{Keeper, Setter};
use crate::engine::obstacle::Obstacle;
use crate::engine::record::{Basis, Past, computed_maps, is_map};
use crate::engine::truth::Truth;
use crate::engine::walk::pairing::Keying;
use crate::engine::walk::site::{Shape, Site};
use crate::value::{Step, Text, Value};

/// What the provider plans for a configuration that asks for no change. It takes a question of its
/// own, so it is fetched only after a look has missed it.
#[derive(Default)]
pub struct Unedited {
    pub planned: Option<Value>,
    pub missed: Cell<bool>,
}

impl Keeper<'_, '_, '_> {
    /// Whether the provider chooses a computed attribute only because it was deleted from the
    /// configuration, or may have been.
    pub(super) fn may_be_deleted(&mut self, site: &Site<'_>, past: &Past<'_>) -> bool {
        let settable = site.node.attribute.is_some_and(|attribute| attribute.configurable);
        let unrecorded = past.basis == Basis::Missing
            && !site.node.is_dynamic()
            && !site.planned.value.is_unknown();
        if settable && unrecorded {
            self.doubt(site, past);
        } else if settable && past.was_set() {
            self.note_edit(site, past);
        }
        settable && (past.was_set() || unrecorded)
    }

    /// Handles what the provider plans for a value that it chooses. Returns whether to look inside.
    pub(super) fn derived(
        &mut self,
        site: &Site<'_>,
        owned: bool,
        past: &Past<'_>,
        setter: Setter,
    ) -> bool {
        let planned = site.planned.value;
        if !owned {
            return planned.is_container();
        }
        let (shape, prior) = (self.walk.shape(site), site.prior.value);
        let has_parts = shape != Shape::Leaf
            && planned.is_container()
            && (prior.is_container() || shape == Shape::Map);
        // The provider can be asked only about a whole attribute, and a list has an order. Anything
        // else is best kept in parts.
        let is_askable =
            site.node.attribute.is_some_and(|it| it.configurable) && !site.node.is_dynamic();
        let is_whole = is_askable || !has_parts || shape == Shape::Seq;
        if is_whole && self.is_derived_drift(site, past, setter) {
            self.proposer.keep_unset(self.path.rule, site, self.acts);
            return false;
        }
        if has_parts && (shape != Shape::Seq || prior.children().all(Value::is_container)) {
            return true;
        }
        self.stop(site, Obstacle::DerivedEdit);
        if setter == Setter::RecordedProvider && !planned.is_unknown() {
            self.doubt(site, past);
        }
        false
    }

    /// Whether the provider would plan this difference with nothing edited.
    pub(super) fn is_derived_drift(
        &self,
        site: &Site<'_>,
        past: &Past<'_>,
        setter: Setter,
    ) -> bool {
        let planned = site.planned.value;
        if !self.path.heeds_edits || self.is_carried_over(site) {
            return true;
        }
        if self.passes_edit_on(site, setter) {
            return false;
        }
        // An unknown is how most providers plan what they merely cannot promise. In a dynamic value
        // or a map it can also stand for an edit.
        if planned.is_unknown() && !site.node.is_dynamic() {
            // The legacy SDK makes no map unknown without a reason.
            let may_be_edit = || self.proposer.legacy || self.edited_maps().next().is_some();
            return !(site.node.attribute.is_some_and(is_map) && may_be_edit());
        }
        match setter {
            Setter::RecordedProvider if !planned.is_unknown() => {
                past.is_planned_again(&self.digester, site)
            }
            _ => self.is_planned_unedited(site),
        }
    }

    /// Whether the difference at a top-level map, or at a key of one, is one that a configured map
    /// still has too. Without a record, a key that the provider adds is taken for a new default.
    fn passes_edit_on(&self, site: &Site<'_>, setter: Setter) -> bool {
        let (planned, prior) = (site.planned.value, site.prior.value);
        match site.path.as_slice() {
            [_, Step::Key(key)] => {
                self.edited_maps().any(|(config, prior)| config.field(key) != prior.field(key))
            }
            [_] if site.node.attribute.is_some_and(is_map) && !planned.is_unknown() => {
                let is_new =
                    |key: &Text| setter == Setter::Provider && !prior.fields().contains_key(key);
                planned.fields().keys().any(is_new) || self.edited_maps().next().is_some()
            }
            _ => false,
        }
    }

    /// The asked and the prior value of each configured top-level map in which they differ.
    fn edited_maps(&self) -> impl Iterator<Item = (&Value, &Value)> {
        let (config, prior) = (self.proposer.root.config.value, self.proposer.root.prior.value);
        let maps =
            self.proposer.schema.attributes.iter().filter(|(_, attribute)| is_map(attribute));
        let configured =
            maps.filter(|(name, attribute)| !attribute.computed || !config.field(name).is_null());
        let values = configured.map(|(name, _)| (config.field(name), prior.field(name)));
        values.filter(|(config, prior)| config != prior && !(config.is_empty() && prior.is_empty()))
    }

    /// Whether an entry that only the provider's plan has is one that the owner removed.
    ///
    /// A known one may come from the provider's own configuration. Only the record can rule that
    /// out, or, in a dynamic value, the stored configuration.
    pub(super) fn is_derived_removal(
        &self,
        entry: &Site<'_>,
        past: &Past<'_>,
        setter: Setter,
    ) -> Truth {
        let (planned, is_dynamic) = (entry.planned.value, entry.node.is_dynamic());
        if is_dynamic && planned.has_unknown() && self.proposer.root.config.value.has_unknown() {
            return Truth::Unknown
                .and(self.unedited_at(entry).is_some_and(|it| !it.is_null()).into());
        }
        let can_tell = planned.is_unknown()
            || (!entry.is_element() && (setter == Setter::RecordedProvider || is_dynamic));
        (can_tell && self.is_derived_drift(entry, past, setter)).into()
    }

    /// Whether the provider has only given an element the value of the one that was at its index.
    fn is_carried_over(&self, site: &Site<'_>) -> bool {
        let (planned, prior) = (&site.planned, self.proposer.root.prior.value);
        let moved = planned.position.as_ref().filter(|_| planned.position != site.prior.position);
        site.node.attribute.is_some() && moved.is_some_and(|at| prior.at(at) == planned.value)
    }

    fn is_planned_unedited(&self, site: &Site<'_>) -> bool {
        self.unedited_at(site) == Some(site.planned.value)
    }

    fn unedited_at(&self, site: &Site<'_>) -> Option<&Value> {
        self.unedited.missed.set(self.unedited.planned.is_none());
        Some(self.unedited.planned.as_ref()?.at(site.prior.position.as_ref()?))
    }

    /// Whether the provider would drop a live `element` of `list` with nothing edited. Without an
    /// identity, an object could be a changed copy of one that has just been deleted.
    fn is_dropped_unedited(&self, list: &Site<'_>, element: &Site<'_>) -> bool {
        let Some(unedited) = self.unedited_at(list).filter(|it| !it.is_unknown()) else {
            return false;
        };
        match self.walk.keying(list) {
            keying @ Keying::Identity(_) => {
                let pairs =
                    self.walk.pair(list, &keying, unedited.items(), list.prior.value.items());
                let live = element.prior.index().and_then(|index| pairs.right.get(index));
                live.is_some_and(|live| live.partner.is_none() && !live.nameless)
            }
            _ if element.prior.value.is_container() => unedited == list.planned.value,
            _ => !unedited.items().contains(element.prior.value),
        }
    }

    /// Whether the provider plans another value for this key in a map that it derives. Then the key
    /// is among its defaults, which a live value kept in the configured map would override.
    pub(super) fn is_set_by_provider(&self, entry: &Site<'_>) -> bool {
        let [_, Step::Key(key)] = entry.path.as_slice() else { return false };
        let root = &self.proposer.root;
        computed_maps(self.proposer.schema, root.config.value).any(|map| {
            let [planned, live] =
                [&root.planned, &root.prior].map(|side| side.value.field(map).field(key));
            !planned.is_null() && planned != live
        })
    }

    /// Whether an entry of `collection` that only prior has is the owner's.
    pub(super) fn is_foreign(
        &mut self,
        collection: &Site<'_>,
        entry: &Site<'_>,
        past: &Past<'_>,
        setter: Setter,
    ) -> Truth {
        let is_foreign = match setter {
            Setter::RecordedProvider if self.passes_edit_on(entry, setter) => false,
            Setter::Configuration | Setter::RecordedProvider => return self.is_drift(entry, past),
            Setter::Provider if entry.is_element() => self.is_dropped_unedited(collection, entry),
            Setter::Provider => self.is_derived_drift(entry, past, setter),
        };
        if !is_foreign {
            self.stop(entry, Obstacle::DerivedEdit);
        }
        is_foreign.into()
    }
}
