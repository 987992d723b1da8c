//! What a configuration would do about an update of an object, even one that changes no value.

use std::collections::BTreeSet;

use super::nodes::{Name, Node, calls_of, nodes, resources};
use super::references::{Reference, Step, references};
use super::{Configuration, ignore_changes};
use crate::value::Text;

pub const UNREADABLE: &str = "trueplan cannot read all of the configuration";

/// The blocks whose references are addresses, and not values.
const ADDRESSING: [&str; 2] = ["moved", "removed"];
const CONDITIONS: [&str; 2] = ["precondition", "postcondition"];

/// The attributes of the objects that must not become unknown, since the configuration reads or
/// ignores them. The error completes "because", and says how it would react to any update.
///
/// The objects are those of `type_name` that are stored at `addresses`, or else all of that type.
pub fn attributes_in_use(
    configuration: &Configuration,
    type_name: &str,
    addresses: &[Vec<&str>],
) -> Result<BTreeSet<Text>, String> {
    let nodes = nodes(configuration).ok_or(UNREADABLE)?;
    let blocks = resources(&nodes, type_name, addresses);
    if blocks.is_empty() {
        return Err(UNREADABLE.into());
    }

    let mut in_use = BTreeSet::new();
    for block in &blocks {
        let ignored = ignore_changes::of(block.body).ok_or(UNREADABLE)?;
        let lifecycles = block.body.blocks("lifecycle", 0);
        let mut triggers = lifecycles.iter().flat_map(|it| it.body.blocks("action_trigger", 0));
        if triggers.any(|it| it.body.text_of("events").contains("update")) {
            return Err(format!("an update of {} would invoke an action", block.title()));
        }
        if ignored.all {
            return Err(format!("{} has `ignore_changes = all`", block.title()));
        }
        in_use.extend(ignored.attributes);
        // An override file may add to a block.
        let same =
            blocks.iter().filter(|it| (it.module, &it.labels) == (block.module, &block.labels));
        let has = |name| same.clone().any(|it| it.body.names().contains(&name));
        for reader in
            nodes.iter().filter(|it| it.module == block.module && !ADDRESSING.contains(&it.kind))
        {
            in_use.extend(reader.attributes_read(block, has("count"), has("for_each"))?);
        }
    }
    match deferred(&nodes, blocks.iter().flat_map(|block| block.name()).collect()) {
        Some(source) => Err(format!("{} would then be read only during the apply", source.title())),
        None => Ok(in_use),
    }
}

/// Each name that follows a reference to a resource of the type.
pub fn names_read(configuration: &Configuration, type_name: &str) -> BTreeSet<Text> {
    let nodes = nodes(configuration).unwrap_or_default();
    let all = nodes.iter().flat_map(|it| references(&it.code)).filter(|it| it.head[0] == type_name);
    let name = |step| if let Step::Name(name) = step { Some(Text::from(name)) } else { None };
    all.flat_map(|it| it.steps).filter_map(name).collect()
}

/// A data source or an ephemeral resource that the CLI would not read during the plan if one of
/// `updated` were to change.
fn deferred<'n, 'c>(nodes: &'n [Node<'c>], updated: BTreeSet<Name<'c>>) -> Option<&'n Node<'c>> {
    let dependents = Dependents::of(nodes, updated.clone());
    let waiting_calls =
        nodes.iter().filter(|it| it.kind == "module" && dependents.reach(it, &it.depends_on));
    let waiting = Vec::from_iter(waiting_calls.map(Node::called));
    nodes.iter().filter(|it| ["data", "ephemeral"].contains(&it.kind)).find(|source| {
        let lifecycles = source.body.blocks("lifecycle", 0);
        let has_condition = lifecycles
            .iter()
            .any(|it| CONDITIONS.iter().any(|kind| !it.body.blocks(kind, 0).is_empty()));
        references(&source.code).iter().any(|it| updated.contains(&(source.module, it.head)))
            || dependents.reach(source, &source.depends_on)
            || waiting.iter().any(|module| is_inside(source.module, module))
            || (has_condition && dependents.include(source))
    })
}

/// All that may depend on some objects, at any remove. A module's call and its contents count as one.
struct Dependents<'c> {
    names: BTreeSet<Name<'c>>,
    /// The modules whose call or provider is among them, and so all that is inside.
    modules: BTreeSet<String>,
}

impl<'c> Dependents<'c> {
    fn of(nodes: &[Node<'c>], objects: BTreeSet<Name<'c>>) -> Self {
        let mut all = Self { names: objects, modules: BTreeSet::new() };
        let mut others = Vec::from_iter(nodes);
        loop {
            let found = Vec::from_iter(others.extract_if(.., |node| all.include(node)));
            if found.is_empty() {
                return all;
            }
            for node in found {
                all.names.extend(node.name().into_iter().chain(calls_of(node.module)));
                match node.kind {
                    "module" => _ = all.modules.insert(node.called()),
                    "provider" => _ = all.modules.insert(node.module.into()),
                    _ => {}
                }
            }
        }
    }

    fn include(&self, node: &Node<'c>) -> bool {
        (node.kind != "module" && node.name().is_some_and(|name| self.names.contains(&name)))
            || self.modules.iter().any(|module| is_inside(node.module, module))
            || self.reach(node, &node.code)
            || self.reach(node, &node.depends_on)
    }

    /// Whether `code`, which is a part of `node`, refers to one of them.
    fn reach(&self, node: &Node<'_>, code: &str) -> bool {
        let is_given = |[first, _]: [&str; 2]| {
            first == "var" && self.modules.iter().any(|module| is_inside(node.module, module))
        };
        references(code)
            .iter()
            .any(|it| self.names.contains(&(node.module, it.head)) || is_given(it.head))
    }
}

fn is_inside(module: &str, outer: &str) -> bool {
    outer.is_empty()
        || module.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Node<'_> {
    /// The attributes of `resource` that this reads. Fails if it takes an object as a whole.
    fn attributes_read(
        &self,
        resource: &Self,
        has_count: bool,
        has_keys: bool,
    ) -> Result<Vec<Text>, String> {
        let attribute = |Reference { steps, .. }: Reference<'_>| match (
            steps.as_slice(),
            has_count,
            has_keys,
        ) {
            ([Step::Name(name), ..], false, false)
            | ([Step::Index | Step::Splat, Step::Name(name), ..], true, _)
            | ([Step::Index | Step::Name(_), Step::Name(name), ..], _, true) => {
                Ok(Text::from(*name))
            }
            _ => {
                let lifecycles = self.body.blocks("lifecycle", 0);
                let triggers = String::from_iter(
                    lifecycles.iter().map(|it| it.body.text_of("replace_triggered_by")),
                );
                Err(match references(&triggers).iter().any(|it| it.head == *resource.labels) {
                    true => format!("`replace_triggered_by` would replace {}", self.title()),
                    false => format!("{} uses all of {}", self.title(), resource.title()),
                })
            }
        };
        references(&self.code)
            .into_iter()
            .filter(|it| it.head == *resource.labels)
            .map(attribute)
            .collect()
    }
}
