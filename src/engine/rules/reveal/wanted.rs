//! The configured values that a `reveal` wants in the plan, and how a provider is made to see them.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::engine::Answer;

use crate::engine::report::{Effect, Report};
use crate::engine::walk::site::{Compared, Site, Walk, covers, next_steps};
use crate::policy::{Reveal, Rule};
use crate::value::{Block, NoPlace, Position, Slot, Type, Value, parent};

/// A configured leaf that differs from the live value.
pub struct Wanted<'a> {
    pub site: Site<'a>,
    /// The innermost place on the way to it that prior has.
    live: Position,
}

/// The configured leaves under `reveal` that differ from prior. A list or set of plain values is one leaf.
pub fn wanted<'a>(root: &Site<'a>, rule: &Rule, reveal: &Reveal) -> Vec<Wanted<'a>> {
    let walk = Walk::new(Compared::Config, &rule.match_by, &reveal.attributes);
    let (mut found, mut waiting) = (Vec::new(), vec![(root.clone(), Position::new())]);
    while let Some((site, above)) = waiting.pop() {
        let (config, prior) = (site.config.value, site.prior.value);
        if site.node.write_only || config.is_null() || same(config, prior) {
            continue;
        }
        let live = site.prior.position.clone().filter(|_| site.prior.present).unwrap_or(above);
        let plain = matches!(config, Value::Seq(..))
            && site.node.blocks().is_none()
            && !config.children().any(Value::is_container);
        let children = walk.children(&site, next_steps(&reveal.attributes, &site.path));
        if covers(&reveal.attributes, &site.path) && (plain || children.len() == 0) {
            found.push(Wanted { site: site.clone(), live });
        } else {
            waiting.extend(children.rev().map(|child| (child, live.clone())));
        }
    }
    found
}

fn same(a: &Value, b: &Value) -> bool {
    a == b || (a.is_empty() && b.is_empty())
}

impl Wanted<'_> {
    /// Whether the provider has planned nothing for it.
    ///
    /// A replacement cannot be decided during the apply, so for one an unknown counts as missed.
    pub fn is_missed(&self, reveal: &Reveal) -> bool {
        same(self.site.planned.value, self.site.prior.value)
            || (reveal.replace && self.site.config.value.has_unknown())
    }

    pub fn report<'p>(&self, schema: &Block, rule: &'p Rule, decided: bool) -> Report<'p> {
        let unknown = Value::unknown(Type::Dynamic);
        let (effect, after) = if decided {
            (Effect::Revealed, self.site.config.value)
        } else {
            (Effect::Undecided, &unknown)
        };
        Report::rewrite(rule, effect).at(schema, &self.site).showing(
            self.site.node,
            self.site.planned.value,
            after,
        )
    }

    /// What to take out of `prior` so that the provider sees the change: the whole element where
    /// it is in a set, since a set's hash may leave the value out.
    pub fn to_hide(&self, prior: &Value) -> Option<Position> {
        let set = prior.before_sets(&self.live);
        let hidden = self.live.get(..=set.len()).unwrap_or(&self.live);
        let in_list = matches!(hidden.last(), Some(Slot::Item(_))) && hidden.len() <= set.len();
        let value = prior.at(hidden);
        match value {
            // The key or attribute is not live at all, so there is nothing to take out.
            Value::Null(_) => None,
            Value::Map(..) if hidden.len() == set.len() => None,
            _ if in_list => Some(parent(hidden).into()),
            _ => Some(hidden.into()),
        }
    }

    /// Puts the configured value, or an unknown, into the plan, and returns the place that Terraform can name.
    pub fn put(
        &self,
        root: &Site<'_>,
        answer: &mut Answer,
        decided: bool,
    ) -> Result<Position, NoPlace> {
        let exact = self
            .site
            .planned
            .position
            .clone()
            .filter(|at| answer.planned.put(at, self.site.config.value.clone()).is_ok());
        let at = exact.map_or_else(
            || {
                // The plan lacks the element, so it gets the whole attribute as configured.
                let attribute: Position =
                    self.site.config.position.iter().flatten().take(1).cloned().collect();
                answer
                    .planned
                    .put(&attribute, root.config.value.at(&attribute).clone())
                    .map(|()| attribute)
            },
            Ok,
        )?;
        let place = answer.planned.before_sets(&at).to_vec();
        if !decided {
            let added =
                !self.site.prior.present && self.site.node.attribute.is_none() && place.len() > 1;
            let place = if added { parent(&place) } else { &place };
            answer.planned.put(place, Value::unknown(answer.planned.at(place).ty()))?;
            return Ok(place.into());
        }
        Ok(place)
    }
}

/// `prior` without the `hidden` elements, keys and attributes.
pub fn hide(schema: &Block, prior: &Value, hidden: &BTreeSet<Position>) -> Value {
    let mut prior = prior.clone();
    for at in hidden.iter().rev() {
        let node = schema.root().at(at);
        match (prior.at_mut(parent(at)), at.last()) {
            (Some(Value::Seq(_, items)), Some(Slot::Item(index))) if *index < items.len() => {
                Arc::make_mut(items).remove(*index);
            }
            (Some(Value::Map(_, fields)), Some(Slot::Field(name))) => {
                let fields = Arc::make_mut(fields);
                let blank = match fields.remove(name) {
                    Some(Value::Seq(kind, _))
                        if node.blocks().is_some_and(|nested| nested.is_block) =>
                    {
                        Value::Seq(kind, Arc::default())
                    }
                    Some(old) if schema.root().at(parent(at)).has_fixed_names() => {
                        Value::Null(old.ty())
                    }
                    _ => continue,
                };
                fields.insert(name.clone(), blank);
            }
            _ => {}
        }
    }
    prior
}

/// The state of a failed apply with what was hidden put back, so that it claims nothing that
/// may not have landed.
pub fn restore(
    schema: &Block,
    actual: &Value,
    prior: &Value,
    hidden: &BTreeSet<Position>,
    rule: &Rule,
    reveal: &Reveal,
) -> Result<Value, NoPlace> {
    let walk = Walk::new(Compared::Planned, &rule.match_by, &reveal.attributes);
    let mut restored = actual.clone();
    let mut waiting = vec![Site::root(schema, &crate::value::NULL, prior, actual)];
    while let Some(site) = waiting.pop() {
        for child in walk.children(&site, |_| true) {
            let Some(live) = &child.prior.position else { continue };
            if !hidden.range(live.clone()..).next().is_some_and(|next| next.starts_with(live)) {
                continue;
            }
            let put_back = hidden.contains(live) || !child.planned.value.is_container();
            match (&child.planned.position, &site.planned.position) {
                (Some(_), _) if !put_back => waiting.push(child),
                (Some(at), _) => restored.put(at, child.prior.value.clone())?,
                (None, Some(collection)) => {
                    if let Some(Value::Seq(_, items)) = restored.at_mut(collection) {
                        Arc::make_mut(items).push(child.prior.value.clone());
                    }
                }
                (None, None) => {}
            }
        }
    }
    Ok(restored)
}
