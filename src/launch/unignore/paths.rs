//! The paths in a block's `ignore_changes`.

use hcl_edit::expr::{Expression, TraversalOperator};
use hcl_edit::parser::parse_expr;

use crate::authoring::hcl;
use crate::value::{Block, Slot, Sort, Step};
use crate::workspace::configuration::Body;

pub type Path = Vec<Step>;

#[derive(Clone, Default, PartialEq)]
pub struct Ignored {
    pub paths: Vec<Path>,
    pub all: bool,
}

impl Ignored {
    /// Takes in one more declaration of the resource, as the CLI does an override. `None` if it cannot be read.
    pub fn merge(&mut self, resource: Body<'_>) -> Option<()> {
        for lifecycle in resource.blocks("lifecycle", 0) {
            let Some(list) = lifecycle.body.argument("ignore_changes") else { continue };
            match list?.as_array() {
                Some(items) if items.is_empty() => {}
                Some(items) if items.iter().all(|it| it.as_str() != Some("*")) => {
                    self.paths = items.iter().map(path).collect::<Option<_>>()?;
                }
                _ => self.all = true,
            }
        }
        Some(())
    }
}

fn path(item: &Expression) -> Option<Path> {
    let step = |operator: &TraversalOperator| {
        let index = match operator {
            TraversalOperator::GetAttr(name) => return Some(Step::Attribute(name.as_str().into())),
            TraversalOperator::Index(Expression::String(key)) => {
                return Some(Step::Key(key.as_str().into()));
            }
            TraversalOperator::Index(key) => key.as_number()?.as_u64()?,
            TraversalOperator::LegacyIndex(index) => **index,
            _ => return None,
        };
        Some(Step::Element { index: index.try_into().ok()?, identity: None })
    };
    match item {
        Expression::Variable(name) => Some(vec![Step::Attribute(name.as_str().into())]),
        Expression::String(text) => path(&parse_expr(text).ok()?),
        Expression::Traversal(traversal) if traversal.expr.is_variable() => {
            let rest = traversal.operators.iter().map(|it| step(it.value()));
            path(&traversal.expr)?.into_iter().map(Some).chain(rest).collect()
        }
        _ => None,
    }
}

pub fn text(path: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Attribute(name) => format!(".{name}"),
        Step::Key(key) => format!("[{}]", hcl::quoted(key)),
        Step::Element { index, .. } => format!("[{index}]"),
    };
    String::from_iter(path.iter().map(step)).trim_start_matches('.').into()
}

/// Whether the CLI would find `path` in any object, and it may hold single values. It passes over one
/// whose steps are of the wrong kind.
pub fn can_be_unignored(path: &[Step], schema: &Block) -> bool {
    let end = path.iter().try_fold(schema.root(), |node, step| {
        let fits = match step {
            Step::Attribute(_) => node.has_fixed_names(),
            Step::Key(_) => node.sort() == Sort::Map,
            Step::Element { .. } => node.sort() == Sort::List,
        };
        fits.then(|| node.at(&[Slot::from(step)]))
    });
    end.is_some_and(|node| match node.sort() {
        Sort::Set | Sort::Tuple | Sort::Dynamic => false,
        Sort::List => node.blocks().is_some(),
        _ => !node.write_only,
    })
}
