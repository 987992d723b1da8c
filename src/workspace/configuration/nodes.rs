//! The blocks and local values of a whole configuration, which refer to each other.

use super::file::{Block, Body};
use super::references::references;
use super::{Configuration, labels};

/// A module by its key, such as `network.subnets`, and the first two names of a reference in it.
pub type Name<'c> = (&'c str, [&'c str; 2]);

/// A block, or one local value.
pub struct Node<'c> {
    pub module: &'c str,
    pub kind: &'c str,
    pub labels: Vec<&'c str>,
    pub body: Body<'c>,
    /// Its expressions, but for `depends_on`.
    pub code: String,
    pub depends_on: String,
}

/// `None` if a block or an expression cannot be read.
pub fn nodes<'c>(configuration: &'c Configuration) -> Option<Vec<Node<'c>>> {
    let mut nodes = Vec::new();
    for (module, folder) in &configuration.folders {
        for file in &configuration.modules.get(folder)?.files {
            for (kind, Block { labels, body }) in file.all_blocks(labels)? {
                let node = |kind, labels, body: Body<'c>, code| Node {
                    module,
                    kind,
                    labels,
                    body,
                    code,
                    depends_on: body.text_of("depends_on"),
                };
                if kind == "locals" {
                    for name in body.names() {
                        nodes.push(node("local", vec![name], body, body.code(|it| it == name)?));
                    }
                    continue;
                }
                // What an `import` block imports to is an address.
                let is_value =
                    |name: &str| name != "depends_on" && (kind, name) != ("import", "to");
                nodes.push(node(kind, labels, body, body.code(is_value)?));
                for Block { labels, body } in
                    body.blocks("data", 2).into_iter().filter(|_| kind == "check")
                {
                    nodes.push(node("data", labels, body, body.code(is_value)?));
                }
            }
        }
    }
    Some(nodes)
}

/// The `module` blocks that lead to the module with this `key`.
pub fn calls_of(key: &str) -> impl Iterator<Item = Name<'_>> {
    let split = |key| match key {
        "" => None,
        key => Some(str::rsplit_once(key, '.').unwrap_or(("", key))),
    };
    std::iter::successors(split(key), move |(caller, _)| split(caller))
        .map(|(caller, name)| (caller, ["module", name]))
}

/// The blocks of the objects of `type_name` that are stored at `addresses`, or else all of that type.
pub fn resources<'n, 'c>(
    nodes: &'n [Node<'c>],
    type_name: &str,
    addresses: &[Vec<&str>],
) -> Vec<&'n Node<'c>> {
    let of_type =
        nodes.iter().filter(|it| it.kind == "resource" && it.labels.first() == Some(&type_name));
    let mut blocks = Vec::from_iter(of_type);
    let is_declared = |address: &Vec<&str>| blocks.iter().any(|block| block.address() == *address);
    let may_move = |address: &Vec<&str>| nodes.iter().any(|node| node.moves(address));
    if !addresses.is_empty() && addresses.iter().all(|it| is_declared(it) && !may_move(it)) {
        blocks.retain(|block| addresses.contains(&block.address()));
    }
    blocks
}

impl<'c> Node<'c> {
    /// What references to it start with. All data sources of one type share theirs.
    pub fn name(&self) -> Option<Name<'c>> {
        let head = match (self.kind, self.labels.as_slice()) {
            ("resource", [type_name, name]) => [*type_name, *name],
            ("module" | "local" | "data" | "ephemeral" | "action", [first, ..]) => {
                [self.kind, *first]
            }
            _ => return None,
        };
        Some((self.module, head))
    }

    /// The names in a resource's address, without keys.
    pub fn address(&self) -> Vec<&'c str> {
        let calls = self.module.split('.').filter(|name| !name.is_empty());
        calls.flat_map(|name| ["module", name]).chain(self.labels.iter().copied()).collect()
    }

    pub fn title(&self) -> String {
        let mut names = self.address();
        if self.kind != "resource" {
            names.insert(names.len() - self.labels.len(), self.kind);
        }
        names.join(".")
    }

    /// The key of the module that a `module` block calls.
    pub fn called(&self) -> String {
        format!("{}.{}", self.module, self.labels.concat()).trim_start_matches('.').into()
    }

    /// Whether this may be a `moved` block that takes an object from `address` to another block.
    pub fn moves(&self, address: &[&str]) -> bool {
        self.kind == "moved"
            && references(&self.body.text_of("from"))
                .iter()
                .any(|from| address.windows(2).any(|it| it == from.head))
    }
}
