//! An owner may move a value between the plan and its apply. Many providers send the whole object,
//! so the apply would undo that. The object is therefore read, and planned once more.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ApplyRequest;
use crate::engine::conditions::Facts;
use crate::engine::edit::Unmade;
use crate::engine::pending::Pending;
use crate::engine::proposal::Pairing;
use crate::engine::record::{OwnedPath, computed_maps};
use crate::engine::selection::Rules;
use crate::engine::walk::changes::{Change, Changes, What};
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::documents::rewritten;
use crate::engine::walk::pairing::Keying;
use crate::engine::walk::site::{Compared, Shape, Site, Walk};
use crate::policy::{Decode, Mode, Rule};
use crate::value::{NULL, Progress, Slot, Step, Text, Value};

/// `request`'s prior with what the owners have changed since, as `live` shows it, and the
/// paths at which they have; `None` if there are none.
///
/// Other drift stays out, since nobody has seen a plan that undoes it.
pub fn with_owners_changes<'p>(
    rules: &Rules<'p>,
    request: &ApplyRequest,
    pending: &Pending,
    live: &Value,
) -> Option<(Value, Vec<OwnedPath<'p>>)> {
    let (schema, old) = (&rules.schema, &request.prior);
    let opened = Pairing::of(rules.owners().map(|(rule, _)| rule)).walk().open(schema, old).value;
    let kept =
        pending.kept.iter().flat_map(|place| [old, &opened].map(|it| entry(place, it.at(place))));
    let kept = kept.collect();
    let mut prior = old.clone();
    let root = Site::root(schema, &request.config, live, &request.planned);
    let comparison = Comparison { root, compared: Compared::Config, legacy: true };
    let facts =
        Facts { config: &request.config, comparison, result: None, workspace: &rules.workspace };
    let acts = |rule: &Rule| {
        rule.mode == Mode::Enforce
            && rule.covers(&pending.addresses)
            && facts.acts(rule, &mut Vec::new()).may_hold()
    };
    let mut paths = Vec::new();
    for path in OwnedPath::of(rules).filter(|path| acts(path.rule)) {
        let merger = Merger { path: &path, walk: path.walk(Compared::Config), kept: &kept };
        let merged = merger.merge(&Site::root(schema, &prior, live, &NULL), path.pattern.start());
        if merged != prior {
            paths.push(path);
        }
        prior = merged;
    }
    if paths.is_empty() {
        return None;
    }
    // What the provider derives from an owned value has moved with it.
    let moved: BTreeSet<Text> = (prior.fields().iter())
        .flat_map(|(name, new)| {
            let keys = new.fields().keys().chain(old.field(name).fields().keys());
            keys.filter(|key| new.field(key) != old.field(name).field(key)).cloned()
        })
        .collect();
    for name in computed_maps(schema, &request.config) {
        let take =
            |map: Value, key| map.with_field(key, live.field(name).fields().get(key).cloned());
        let map = moved.iter().fold(prior.field(name).clone(), take);
        prior = prior.with_field(name, Some(map));
    }
    let chosen = schema.attributes.iter().filter(|(name, attribute)| {
        attribute.computed && attribute.ty.is_primitive() && request.config.field(name).is_null()
    });
    let prior = chosen
        .fold(prior, |prior, (name, _)| prior.with_field(name, Some(live.field(name).clone())));
    Some((prior, paths))
}

/// What tells the entry at `place` from its siblings, even once the elements around it have moved.
fn entry<'v>(place: &'v [Slot], value: &'v Value) -> (Option<&'v Text>, &'v Value) {
    match place.last() {
        Some(Slot::Field(key)) => (Some(key), value),
        _ => (None, value),
    }
}

/// At its sites, config is the older state and prior is the live one.
struct Merger<'a> {
    path: &'a OwnedPath<'a>,
    walk: Walk<'a>,
    /// The [entries](entry) of the older state that are the owners'.
    kept: &'a HashSet<(Option<&'a Text>, &'a Value)>,
}

impl Merger<'_> {
    fn merge(&self, site: &Site<'_>, progress: Progress) -> Value {
        let (old, live) = (site.config.value, site.prior.value);
        if old == live || (progress.inside && !self.path.elements && !site.path.is_empty()) {
            return live.clone();
        }
        if let (Some(format), Value::String(_)) =
            (Decode::format_at(self.walk.decode, &site.path), old)
        {
            let merged = rewritten(format, [old, live], [&NULL; 2], false, |old, live| {
                let mut inside = site.clone();
                (inside.config.value, inside.prior.value) = (old, live);
                old.is_container()
                    .then(|| self.merge(&inside, progress))
                    .filter(|merged| merged != old)
                    .ok_or(Unmade::NoPlace)
            });
            return merged.unwrap_or_else(|_| old.clone());
        }
        let shape = self.walk.shape(site);
        if !progress.is_live()
            || shape == Shape::Leaf
            || (shape == Shape::Object && old.is_null() != live.is_null())
        {
            return old.clone();
        }
        let by_index = shape == Shape::Seq && self.walk.keying(site) == Keying::Position;
        let resized = old.items().len() != live.items().len();
        let children = Vec::from_iter(self.walk.children(site, |_| true));
        let mut is_named = false;
        let mut parts: Vec<(&Site<'_>, Option<Value>)> = Vec::new();
        for child in &children {
            let here = child.advance(&self.path.pattern, progress);
            let named = shape != Shape::Object
                && self.path.names_entry(&self.walk, child, [progress, here]);
            let (old, live) = (child.config.value, child.prior.value);
            is_named |= named;
            parts.push((
                child,
                match (child.config.present, child.prior.present) {
                    (false, _) if !named && shape == Shape::Map => {
                        Some(self.merge(child, here)).filter(|part| !part.is_null())
                    }
                    (false, _) => named.then(|| live.clone()),
                    // Under `elements`, only what the owner added is the owner's to change or take away.
                    (true, is_live)
                        if named
                            && self.path.elements
                            && self.kept.contains(&entry(
                                child.config.position.as_deref().unwrap_or_default(),
                                old,
                            )) =>
                    {
                        is_live.then(|| live.clone())
                    }
                    (true, false) => (!named || self.path.elements).then(|| old.clone()),
                    (true, true) if named && self.path.elements => Some(old.clone()),
                    (true, true)
                        if by_index && self.walk.is_displaced(site, child, resized).may_hold() =>
                    {
                        Some(old.clone())
                    }
                    (true, true) => Some(self.merge(child, here)),
                },
            ));
        }
        let ((Value::Seq(kind, _), _) | (_, Value::Seq(kind, _))) = (old, live) else {
            let named = parts
                .into_iter()
                .filter_map(|(child, part)| Some((child.path.last()?.name()?, part)));
            return named.fold(old.clone(), |map, (name, part)| map.with_field(name, part));
        };
        if is_named {
            parts.sort_by_key(|(child, _)| child.prior.index().or(child.config.index()));
        }
        let items: Vec<Value> = parts.into_iter().filter_map(|(_, part)| part).collect();
        if items.is_empty() && old.is_null() {
            old.clone()
        } else {
            Value::Seq(kind.clone(), items.into())
        }
    }
}

/// Whether the second plan, from its own prior, makes no change that the first does not, and sets
/// every configured value that the first does and that is not live by now.
pub fn is_as_shown(rules: &Rules<'_>, plans: [&ApplyRequest; 2], legacy: bool) -> bool {
    let pairing = Pairing::of(rules.owners().map(|(rule, _)| rule));
    let [first, second] = plans.map(|ApplyRequest { prior, config, planned }| {
        let root = Site::root(&rules.schema, config, prior, planned);
        Changes::of(&root, &pairing.walk(), legacy).retain(|it| !it.blurred && !it.new.is_unknown())
    });
    // Elements may have moved between the two priors, so a change goes by names and not by place.
    let key = |change: &Change| {
        let names: Vec<Text> = change.path.iter().filter_map(Step::name).cloned().collect();
        (names, change.what.clone(), change.new.clone())
    };
    let mut shown: HashMap<_, Vec<&Change>> = HashMap::new();
    first.iter().for_each(|change| shown.entry(key(change)).or_default().push(change));
    let [_, ApplyRequest { prior: live, .. }] = plans;
    let is_owed = |change: &&Change| {
        change.asked
            && change.what == What::Value
            && !change.new.is_container()
            && *live.at(&change.place) != change.new
    };
    second.iter().all(|change| shown.get_mut(&key(change)).and_then(Vec::pop).is_some())
        && !shown.values().flatten().any(is_owed)
}
