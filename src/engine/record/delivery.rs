//! One apply, as the trees from which the ledger advances.

use std::collections::BTreeSet;

use super::advance::{Advance, Evidence, Trees};
use super::default_keys::{computed_maps, with_default_keys, with_shadowed_keys};
use super::spellings::with_spellings;
use super::{Basis, Digester, Entry, OwnedPath, Tree};
use crate::engine::walk::site::{Compared, Site};
use crate::policy::Kind;
use crate::value::{Block, NULL, Node, Position, Text, Type, Value};

/// One apply, or one empty plan.
pub struct Delivery<'a> {
    pub schema: &'a Block,
    pub written: &'a Value,
    /// The configuration that the provider got.
    pub asked: &'a Value,
    /// What the provider planned before `own` changed any value that it chose. Null if it chose none.
    pub derived: &'a Value,
    pub prior: &'a Value,
    /// The plan that the provider was to carry out.
    pub planned: &'a Value,
    pub actual: &'a Value,
    /// The positions in prior at which the configuration never reached the provider.
    pub withheld: &'a BTreeSet<Position>,
    /// The bounds of each `clamp` after the apply, as text, with the name of each path of its rule.
    pub bounds: &'a [(String, String)],
}

impl Delivery<'_> {
    pub(super) fn written_tree(&self, digester: &Digester<'_>) -> Option<Tree> {
        digester.of(self.schema, &self.with_default_keys(self.written))
    }

    /// A key that `own` has kept in a computed map is no default.
    fn with_default_keys(&self, value: &Value) -> Value {
        let planned = |state: Value, name: &Text| match self.derived.field(name) {
            map @ Value::Map(..) => state.with_field(name, Some(map.clone())),
            _ => state,
        };
        let state = computed_maps(self.schema, self.written).fold(self.actual.clone(), planned);
        with_default_keys(self.schema, value, &state)
    }

    /// What follows `old` if the apply has succeeded.
    pub(super) fn entry(
        &self,
        path: &OwnedPath<'_>,
        digester: &Digester<'_>,
        old: &Entry,
    ) -> Entry {
        let (schema, inferred) = (self.schema, old.basis.is_inferred());
        // Under `ignore_changes`, even the plan of an unknown can be empty.
        if path.is_unknown_in(schema, self.written) {
            return old.clone();
        }
        let advance = Advance {
            inferred,
            hands_over: inferred && matches!(path.rule.kind, Kind::Own(_)),
            claimed: old.claimed,
            ..Advance::new(Evidence::Success, digester)
        };
        let marked = |value: &Value| self.with_default_keys(value);
        let whole = |state: &Value| marked(&with_shadowed_keys(schema, self.written, state));
        let state = |value: &Value| digester.of_state(schema, &whole(value));
        // Only text has spellings, so in a new object nothing else counts as having moved.
        let prior = match self.prior {
            Value::Null(_) => &without_texts(self.actual, schema.root()),
            prior => prior,
        };
        let past = old.past();
        let before = Tree::sharing(state(prior), past.applied);
        let planned = Tree::sharing(state(self.planned), before.as_ref());
        let actual = Tree::sharing(state(self.actual), planned.as_ref());
        let reached = (!self.withheld.is_empty()).then(|| {
            let opened = path.walk(Compared::Config).open(schema, &whole(prior)).value;
            digester.for_states().of_opened(schema, &self.reached(opened))
        });
        let states = Trees {
            before: before.as_ref(),
            planned: planned.as_ref(),
            actual: actual.as_ref(),
            reached: reached.as_ref().unwrap_or(&before).as_ref(),
            ..Trees::default()
        };

        let written = Tree::sharing(self.written_tree(digester), past.applied);
        let asked = Tree::sharing(digester.of(schema, &marked(self.asked)), planned.as_ref());
        let asked = asked.as_ref();
        let mut applied =
            advance.of(Trees { written: written.as_ref(), base: past.applied, asked, ..states });
        if advance.hands_over && reached.is_some() {
            applied =
                with_spellings(applied, (schema, digester), [self.written, &NULL, self.actual]);
        }
        let planned = match path.rule.kind {
            Kind::Reveal(_) => {
                written.filter(|it| before != actual || old.planned.as_ref() == Some(it))
            }
            _ if is_derived(schema, path, self.written, self.derived) => {
                let chosen = digester.of(schema, &self.derived.without_unknowns());
                let base = past.of_plan().applied.filter(|_| old.basis != Basis::Missing);
                advance.of(Trees {
                    written: chosen.as_ref(),
                    base,
                    asked: states.planned,
                    ..states
                })
            }
            _ => None,
        };
        let bounds = self.bounds.iter().filter(|(name, _)| *name == path.name());
        Entry {
            claimed: old.claimed && applied.as_ref().is_some_and(Tree::has_unknown),
            applied,
            planned,
            bounds: bounds.map(|(_, text)| digester.digest("bounds", text)).collect(),
            ..Entry::new()
        }
    }

    /// `prior`, with an unknown at each place that is withheld.
    fn reached(&self, mut prior: Value) -> Value {
        for place in self.withheld {
            // A place below one that is withheld, or in a document of another rule, is not there.
            _ = prior.put(place, Value::unknown(Type::Dynamic));
        }
        prior
    }
}

fn without_texts(value: &Value, node: Node<'_>) -> Value {
    match value.as_str() {
        Some(_) => Value::null(),
        None => value.map_children(node, without_texts),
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
