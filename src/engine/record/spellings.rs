//! The provider's spelling of an identity, such as `tcp` for `TCP`, in a ledger that is taken on
//! trust. No apply has shown it, yet that element is Terraform's to delete.

use std::sync::Arc;

use super::units::rows;
use super::{Digester, Tree};
use crate::value::{Block, Node, Value};

/// `written`, with an unknown for each entry of `live` that is one of its own as `planned` or in lower case.
pub(super) fn with_spellings(
    written: Option<Tree>,
    (schema, digester): (&Block, &Digester<'_>),
    [config, planned, live]: [&Value; 3],
) -> Option<Tree> {
    let (mut tree, live) = (written?, digester.of_state(schema, live));
    for spelling in [planned, &lowered(config, schema.root())] {
        add(&mut tree, [digester.of(schema, spelling).as_ref(), live.as_ref()]);
    }
    Some(tree)
}

fn lowered(value: &Value, node: Node<'_>) -> Value {
    value.as_str().map_or_else(|| value.map_children(node, lowered), |it| it.to_lowercase().into())
}

fn add(tree: &mut Tree, others @ [spelling, live]: [Option<&Tree>; 2]) {
    match tree {
        Tree::Leaf(_) => {}
        Tree::Attributes(all) => {
            for (name, tree) in Arc::make_mut(all) {
                add(tree, others.map(|other| other?.attribute(name)));
            }
        }
        Tree::Entries(_) => {
            let rows = rows([Some(tree), spelling, live], |_, _, _| None);
            let lacks_one = rows.iter().any(|row| matches!(row.at, [Some(_), None, None]));
            let entries = rows.iter().filter_map(|row| match row.unit {
                [Some(ours), spelling, live] => {
                    let mut ours = ours.clone();
                    add(&mut ours, [spelling, live]);
                    Some((row.key.into(), ours))
                }
                [None, Some(_), Some(_)] if lacks_one => {
                    Some((row.key.into(), Tree::unknown().clone()))
                }
                [None, ..] => None,
            });
            *tree = entries.collect();
        }
    }
}
