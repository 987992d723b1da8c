//! Terraform marks a sensitive value by its position in the configuration, and a provider is not
//! told which those are. An element that a rule moves leaves its marks behind, so Terraform would
//! print its secrets. What it would print of such an element is planned as unknown instead.

use crate::engine::Provider;
use crate::engine::edit::{Edit, Op, Source};
use crate::engine::plan::Planner;
use crate::engine::plan::admit::Draft;
use crate::engine::report::{Effect, Report};
use crate::engine::walk::site::Site;
use crate::value::{NULL, Node, Position, Slot, Step, Text, Value, prefixes};

pub fn step<'p>(planner: &mut Planner<'_, 'p, impl Provider>, draft: &mut Draft) {
    let Some(rule) = planner.mover.filter(|_| planner.request.is_shown) else { return };
    let (schema, prior) = (&planner.rules.schema, planner.pending.source(&planner.request.prior));
    let root = Site::root(schema, &NULL, &NULL, &NULL);
    // Outermost first. What moves inside an element that has moved is concealed with it.
    let mut done: Vec<Position> = Vec::new();
    for Edit { at, op } in planner.pending.edits.iter().flatten() {
        let Op::Arrange(arrangement) = op else { continue };
        let asked = &draft.question.config;
        // A set is marked as a whole.
        let is_in_set = prefixes(at).any(|above| asked.at(above).is_set());
        if is_in_set || done.iter().any(|moved| at.starts_with(moved)) {
            continue;
        }
        for (index, source) in
            arrangement.sources(prior.at(&arrangement.from)).into_iter().enumerate()
        {
            let Source::Own(configured) = source else { continue };
            let [from, to] =
                [configured, index].map(|index| [at, &[Slot::Item(index)][..]].concat());
            let Some(element) = draft.answer.planned.at_mut(&to).filter(|_| from != to) else {
                continue;
            };
            let node = schema.root().at(&to);
            let is_marked = matches!(to.first(), Some(Slot::Field(name)) if planner.request.marked.contains(name));
            let concealed = concealed(element, prior.at(&to), node, is_marked);
            if concealed != *element {
                let site = Site { path: to.iter().map(Step::from).collect(), ..root.clone() };
                let mut report = Report::rewrite(rule, Effect::Concealed).at(schema, &site);
                report.place = Some(arrangement.from.clone());
                planner.reports.push(report.showing(node, element, &concealed));
                *element = concealed;
            }
            done.push(from);
        }
    }
}

/// `planned` with an unknown for each string and key that differs from `prior` at its position, and
/// for each number and boolean too if the attribute `is_marked`.
fn concealed(planned: &Value, prior: &Value, node: Node<'_>, is_marked: bool) -> Value {
    let is_new_key = |key: &Text| !node.has_fixed_names() && !prior.fields().contains_key(key);
    match planned {
        // The schema's own marks go with the value.
        _ if planned == prior || planned.is_empty() || node.sensitive => planned.clone(),
        Value::String(_) => node.unknown(planned),
        Value::Number(_) | Value::Bool(_) if is_marked => node.unknown(planned),
        Value::Map(_, fields) if fields.keys().any(is_new_key) => node.unknown(planned),
        Value::Seq(..) if planned.is_set() && node.blocks().is_none() => node.unknown(planned),
        Value::Seq(..) if planned.is_set() => planned.map_children(node, |element, node| {
            concealed(
                element,
                if prior.items().contains(element) { element } else { &NULL },
                node,
                is_marked,
            )
        }),
        _ => {
            let mut live = planned.slots().map(|(slot, _)| prior.at(&[slot]));
            planned.map_children(node, |part, node| {
                concealed(part, live.next().unwrap_or(&NULL), node, is_marked)
            })
        }
    }
}
