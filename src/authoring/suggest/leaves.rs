//! For `explain`: the engine's differences, narrowed and named as `suggest` has them.

use super::difference::{self, Difference, Sides, Subject};
use super::document;
use super::naming::{Keys, Naming};
use super::place::{Path, Turn};
use crate::engine::Explained;
use crate::value::{Block, Value};

struct Leaf {
    turns: Vec<Turn>,
    path: Path,
    change: String,
    is_of_elements: bool,
}

/// Puts in place of each of `all` the leaves that lie at or inside it. Keys are shown if the object `is_public`.
pub fn narrowed(
    all: Vec<Explained>,
    schema: &Block,
    [prior, config, planned]: [&Value; 3],
    is_public: bool,
) -> Vec<Explained> {
    let naming = Naming::new(Keys::of(is_public), schema.root(), &[config, planned, prior]);
    let found = difference::inside(
        Difference::root(schema, [prior, prior, config, planned, config]),
        &naming,
    );
    let real = found.iter().filter(|at| !at.is_made_unknown());
    let leaves = Vec::from_iter(real.flat_map(|at| document::each_leaf(at, &naming, leaf)));

    let mut narrowed: Vec<(Option<usize>, Explained)> = Vec::new();
    for whole in all {
        let is_inside = |Leaf { turns, .. }: &Leaf| {
            turns.len() >= whole.steps.len()
                && turns.iter().zip(&whole.steps).all(|(turn, step)| turn.is(step))
        };
        let inside = Vec::from_iter(
            leaves.iter().enumerate().filter(|(_, it)| whole.change.is_some() && is_inside(it)),
        );
        match inside[..] {
            [] => narrowed.push((None, whole)),
            // The engine may show more of the values, and a key that a rule spells out.
            [(_, only)] if only.turns.len() == whole.steps.len() => {
                let path =
                    if only.path.is_exact() { only.path.to_string() } else { whole.path.clone() };
                let change = if only.is_of_elements {
                    Some(only.change.clone())
                } else {
                    whole.change.clone()
                };
                narrowed.push((None, Explained { path, change, ..whole }));
            }
            _ => {
                for (number, Leaf { path, change, .. }) in inside {
                    // The element of a set that goes and the one that comes have the same leaves.
                    match narrowed.iter_mut().find(|(known, _)| *known == Some(number)) {
                        Some((_, known)) if known.looks.is_empty() => {
                            known.looks.clone_from(&whole.looks)
                        }
                        Some(_) => {}
                        None => narrowed.push((
                            Some(number),
                            Explained {
                                path: path.to_string(),
                                change: Some(change.clone()),
                                ..whole.clone()
                            },
                        )),
                    }
                }
            }
        }
    }
    narrowed.into_iter().map(|(_, it)| it).collect()
}

fn leaf(at: &Difference, naming: &Naming) -> Leaf {
    let Sides { prior, planned, .. } = at.values;
    let plain = |value: &Value| {
        naming
            .literal(value, at.node)
            .filter(|_| value.as_str().is_none() && at.place.document.is_none())
    };
    let change = match (&at.subject, plain(prior).zip(plain(planned))) {
        (Subject::Order(_), _) => "changes its order".into(),
        (Subject::Element(_), _) => {
            if prior.is_null() { "gains an element" } else { "loses an element" }.into()
        }
        (_, Some((old, new))) => format!("{old} -> {new}"),
        _ if prior.is_null() => "is set".into(),
        _ if planned.is_null() => "is removed".into(),
        _ => "changes".into(),
    };
    Leaf {
        turns: at.place.turns.clone(),
        path: at.place.path.clone(),
        change,
        is_of_elements: matches!(at.subject, Subject::Element(_)),
    }
}
