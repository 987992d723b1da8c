//! What `equivalent` proposes: the live value, wherever it means the same as the planned one.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::conditions::failed;
use crate::engine::obstacle::Obstacle;
use crate::engine::proposal::Proposer;
use crate::engine::report::Report;
use crate::engine::terraform::validity::is_compatible;
use crate::engine::truth::Truth;
use crate::engine::walk::site::{Compared, Site, Walk};
use crate::policy::{Equivalent, Rule};
use crate::value::{NULL, Node, Text, Value, parent};

/// Proposes to keep the live values that mean the same as the ones that would replace them.
pub fn keep<'p>(
    proposer: &mut Proposer<'_, 'p>,
    rule: &'p Rule,
    equivalent: &'p Equivalent,
    acts: Truth,
) {
    let walk = Walk::new(proposer.compared, &rule.match_by, &equivalent.attributes);
    let mut judge = Judge::new(proposer, rule, equivalent, acts);
    for pattern in &equivalent.attributes {
        let root = judge.proposer.root.clone();
        let sites = walk
            .differing(&root, pattern)
            .into_iter()
            .filter_map(|(site, named)| named.then_some(site));
        let (strays, sites): (Vec<_>, Vec<_>) = sites.partition(|site| {
            site.is_element() && site.side(walk.compared).present != site.prior.present
        });
        match walk.compared {
            Compared::Config => {
                sites.iter().for_each(|site| judge.configured(site));
                judge.members(strays);
            }
            Compared::Planned => sites.iter().for_each(|site| judge.planned(site)),
        }
    }
}

pub(super) struct Judge<'j, 'a, 'p> {
    pub proposer: &'j mut Proposer<'a, 'p>,
    pub rule: &'p Rule,
    equivalent: &'p Equivalent,
    /// `values`, normalised.
    groups: Vec<Vec<Value>>,
    acts: Truth,
}

impl<'j, 'a, 'p> Judge<'j, 'a, 'p> {
    pub(super) fn new(
        proposer: &'j mut Proposer<'a, 'p>,
        rule: &'p Rule,
        equivalent: &'p Equivalent,
        acts: Truth,
    ) -> Self {
        let normalize =
            |value: &Value| equivalent.normalizers.apply(value).unwrap_or_else(|| value.clone());
        let groups =
            equivalent.values.iter().map(|group| group.iter().map(normalize).collect()).collect();
        Self { rule, equivalent, groups, acts, proposer }
    }

    fn configured(&mut self, site: &Site<'_>) {
        let config = site.config.value;
        // Whether an unset attribute changes at all is for the provider to say.
        let unset = config.is_null() && site.node.attribute.is_some();
        let orphan = !site.prior.present && site.node.attribute.is_some();
        if config.is_unknown() {
            return self.proposer.stops.note(self.rule, site, || Obstacle::Unknown);
        }
        if unset || site.node.attribute.is_some_and(|attribute| !attribute.configurable) {
            return;
        }
        if site.doubtful {
            self.proposer.keep(self.rule, site, Compared::Config, Truth::Unknown);
            return;
        }
        let unset = Unset::of(&[config], site.node);
        let (old, new) = (
            unset.blank(site.prior.value, site.node, false),
            unset.blank(config, site.node, false),
        );
        if orphan || old == new {
            return;
        }
        let sameness = self.sameness(site, &old, &new);
        self.proposer.keep(self.rule, site, Compared::Config, self.acts.and(sameness));
    }

    /// Pairs the members of a set that differ only in spelling.
    fn members(&mut self, strays: Vec<Site<'_>>) {
        let in_set = |site: &Site<'_>| {
            let side = if site.config.present {
                (&self.proposer.root.config, &site.config)
            } else {
                (&self.proposer.root.prior, &site.prior)
            };
            side.1.position.as_ref().is_some_and(|at| side.0.value.at(parent(at)).is_set())
        };
        let (configured, mut live): (Vec<_>, Vec<_>) =
            strays.into_iter().filter(in_set).partition(|site| site.config.present);
        for site in configured.into_iter().filter(|site| !site.config.value.is_unknown()) {
            let siblings = |other: &Site<'_>| {
                other.path.split_last().map(|(_, up)| up)
                    == site.path.split_last().map(|(_, up)| up)
            };
            let found = live.iter().enumerate().filter(|(_, other)| siblings(other)).find_map(
                |(at, other)| {
                    Some((at, self.sameness(&site, other.prior.value, site.config.value)))
                        .filter(|(_, sameness)| *sameness != Truth::No)
                },
            );
            if let Some((at, sameness)) = found {
                let site = Site { prior: live.remove(at).prior, ..site };
                self.proposer.keep(self.rule, &site, Compared::Config, self.acts.and(sameness));
            }
        }
    }

    /// Judges the provider's rendering of what the configuration leaves unset, in whole or in part.
    fn planned(&mut self, site: &Site<'_>) {
        let (config, prior, planned) = (site.config.value, site.prior.value, site.planned.value);
        let legacy = self.proposer.legacy;
        if config.has_unknown() || !site.prior.present {
            return;
        }
        let unset = Unset::of(&[if config.is_null() { planned } else { config }], site.node);
        let (old, new) =
            (unset.blank(prior, site.node, legacy), unset.blank(planned, site.node, legacy));
        if new.has_unknown() {
            return;
        }
        if config.is_null() && !planned.has_unknown() {
            let sameness = match self.same(site, prior, planned) {
                Truth::No if legacy && planned.is_zero() && !planned.is_null() => {
                    self.same(site, prior, &NULL)
                }
                sameness => sameness,
            };
            self.proposer.keep_unset(self.rule, site, self.acts.and(sameness));
        } else if legacy
            && self.proposer.may_ask
            && old != new
            && (site.node.blocks().is_some() || site.node.block().is_some())
        {
            // Blocks in the legacy SDK's state hold defaults and zero values, as only its plan does too.
            let sameness = self.same(site, &old, &new);
            self.proposer.keep(self.rule, site, Compared::Config, self.acts.and(sameness));
        }
    }

    fn sameness(&mut self, site: &Site<'_>, old: &Value, new: &Value) -> Truth {
        if !new.has_unknown() {
            return self.same(site, old, new);
        }
        self.proposer.stops.note(self.rule, site, || Obstacle::Unknown);
        self.may_become_same(site, old, new)
    }

    /// Unknown if the known parts of `new` would change should its unknowns make it the same as `old`.
    /// Terraform refuses that during the apply unless the plan left them unknown.
    fn may_become_same(&mut self, site: &Site<'_>, old: &Value, new: &Value) -> Truth {
        let fields = new.fields().iter().map(|(name, field)| (field, old.field(name), None));
        let items = new
            .items()
            .iter()
            .enumerate()
            .map(|(at, item)| (item, old.item(at), Some(old.items())));
        let mut moved = (fields.chain(items))
            .filter(|(part, live, _)| !is_compatible(part, live, false))
            .peekable();
        if moved.peek().is_none() || old.children().count() != new.children().count() {
            return Truth::No;
        }
        let explained = moved.all(|(part, live, others)| {
            let mut candidates = others.unwrap_or(std::slice::from_ref(live)).iter();
            candidates.any(|live| {
                if part.has_unknown() {
                    is_compatible(part, live, false)
                        || self.may_become_same(site, live, part) == Truth::Unknown
                } else {
                    part == live || self.same(site, live, part) != Truth::No
                }
            })
        });
        if explained { Truth::Unknown } else { Truth::No }
    }

    /// Whether two known values at `site` are the same under the rule.
    pub(super) fn same(&mut self, site: &Site<'_>, old: &Value, new: &Value) -> Truth {
        let normalizers = &self.equivalent.normalizers;
        let (old, new) = match normalizers.try_apply_both(old, new) {
            Ok(both) => both,
            Err(why) => {
                self.proposer.stops.note(self.rule, site, || Obstacle::Unreadable {
                    is_live: normalizers.try_apply(old).is_err(),
                    why,
                });
                if why.is_limit() {
                    let detail =
                        format!("A value was not compared, so the difference stays: {why}.");
                    self.proposer.reports.push(Report::warning(self.rule, detail));
                }
                return Truth::No;
            }
        };
        let Some(same) = &self.equivalent.same else {
            let is_same = self.synonyms(&old, &new);
            if !is_same {
                self.proposer.stops.note(self.rule, site, || Obstacle::Unequal);
            }
            return is_same.into();
        };
        if old != new && self.synonyms(&old, &new) {
            return Truth::Yes;
        }
        self.proposer
            .holds(self.rule, ("same", same), site, &[("old", &old), ("new", &new)])
            .unwrap_or_else(|error| {
                // Few expressions are written with null in mind, and null is plainly not the same.
                if !old.is_null() && !new.is_null() {
                    self.proposer.reports.push(failed(self.rule, "same", &error));
                }
                Truth::No
            })
    }

    fn synonyms(&self, old: &Value, new: &Value) -> bool {
        if old == new || self.groups.is_empty() {
            return old == new;
        }
        // A policy cannot be expected to know that a provider types a number as a string.
        let holds = |group: &[Value], value: &Value| {
            group.iter().any(|member| {
                member == value
                    || member
                        .convert(&value.ty())
                        .is_ok_and(|member| !value.is_null() && member == *value)
            })
        };
        if self.groups.iter().any(|group| holds(group, old) && holds(group, new)) {
            return true;
        }
        match (old, new) {
            (Value::Seq(_, a), Value::Seq(_, b)) if a.len() == b.len() && old.is_set() => {
                let mut spare: Vec<&Value> = b.iter().collect();
                a.iter().all(|a| {
                    spare
                        .iter()
                        .position(|b| self.synonyms(a, b))
                        .map(|at| spare.swap_remove(at))
                        .is_some()
                })
            }
            (Value::Seq(_, a), Value::Seq(_, b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| self.synonyms(a, b))
            }
            (Value::Map(_, a), Value::Map(_, b)) => {
                a.keys().eq(b.keys())
                    && a.values().zip(b.values()).all(|(a, b)| self.synonyms(a, b))
            }
            _ => false,
        }
    }
}

/// The attributes of nested objects that take no part in a comparison: `None` for one that is
/// write-only, or computed and configured in none of the objects.
#[derive(Default)]
struct Unset(BTreeMap<Text, Option<Unset>>);

impl Unset {
    fn of(configs: &[&Value], node: Node<'_>) -> Self {
        if node.blocks().is_some() {
            let objects: Vec<&Value> =
                configs.iter().flat_map(|config| config.children()).collect();
            return Self::of(&objects, node.item(0));
        }
        let attributes = node.block().into_iter().flat_map(|block| &block.attributes);
        Self(
            attributes
                .map(|(name, attribute)| {
                    let fields: Vec<&Value> =
                        configs.iter().map(|config| config.field(name)).collect();
                    let out = attribute.write_only
                        || (attribute.computed && fields.iter().all(|field| field.is_null()));
                    (name.clone(), (!out).then(|| Self::of(&fields, node.field(name))))
                })
                .collect(),
        )
    }

    /// `value` with those attributes null and, with `zeros`, every zero-valued one as well.
    fn blank(&self, value: &Value, node: Node<'_>, zeros: bool) -> Value {
        match value {
            _ if node.blocks().is_some() => {
                value.map_children(node, |object, node| self.blank(object, node, zeros))
            }
            Value::Map(kind, fields) if node.block().is_some() => {
                let fields = fields.iter().map(|(name, field)| match self.0.get(name) {
                    Some(Some(inner)) if !(zeros && field.is_zero()) => {
                        (name.clone(), inner.blank(field, node.field(name), zeros))
                    }
                    _ => (name.clone(), Value::null()),
                });
                Value::Map(kind.clone(), Arc::new(fields.collect()))
            }
            _ => value.clone(),
        }
    }
}
