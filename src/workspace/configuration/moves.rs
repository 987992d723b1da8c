//! Where the `moved` blocks of a configuration take an object.

use hcl_edit::expr::{Expression, TraversalOperator};

use super::Configuration;
use super::file::text;
use crate::policy::address_steps;
use crate::workspace::instances::escaped;

/// Each module and then the resource: two words, and the key in brackets if there is one.
type Steps = Vec<(String, String)>;

pub struct Moves(Vec<Move>);

struct Move {
    /// The calls that lead to the module which has the block. It holds in each instance of them.
    module: Vec<String>,
    from: Steps,
    to: Steps,
}

impl Moves {
    pub fn of(configuration: &Configuration) -> Self {
        let mut moves = Vec::new();
        for (key, folder) in &configuration.folders {
            let module = Vec::from_iter(
                key.split('.').filter(|it| !it.is_empty()).map(|it| format!("module.{it}")),
            );
            let files = configuration.modules.get(folder).into_iter().flat_map(|it| &it.files);
            for block in files.flat_map(|file| file.blocks("moved", 0)) {
                let end = |name| Some(steps(&spelt(&block.body.argument(name)??)?));
                moves.extend(end("from").zip(end("to")).map(|(from, to)| Move {
                    module: module.clone(),
                    from,
                    to,
                }));
            }
        }
        Self(moves)
    }

    /// `None` if the object at `address` stays there.
    pub fn destination(&self, address: &str) -> Option<String> {
        let (mut at, mut unused) = (steps(address), Vec::from_iter(&self.0));
        while let Some((used, next)) =
            unused.iter().enumerate().find_map(|(number, it)| Some((number, it.taken(&at)?)))
        {
            unused.remove(used);
            at = next;
        }
        let destination = Vec::from_iter(at.into_iter().map(|(names, key)| names + &key)).join(".");
        (unused.len() < self.0.len()).then_some(destination)
    }
}

impl Move {
    /// Without a key at the end of either side, all instances move and keep their keys.
    fn taken(&self, address: &Steps) -> Option<Steps> {
        let (outer, inner) = address.split_at_checked(self.module.len())?;
        let (named, rest) = inner.split_at_checked(self.from.len())?;
        let (mut from, mut to) = (self.from.clone(), self.to.clone());
        if let ((_, old), (_, new)) = (from.last_mut()?, to.last_mut()?)
            && old.is_empty()
            && new.is_empty()
        {
            let (_, key) = named.last()?;
            (*old, *new) = (key.clone(), key.clone());
        }
        (outer.iter().map(|(names, _)| names).eq(&self.module) && named == from)
            .then(|| [outer, &to, rest].concat())
    }
}

fn steps(address: &str) -> Steps {
    address_steps(address)
        .map(|(names, key)| (names.trim_start_matches('.').into(), key.into()))
        .collect()
}

/// A reference as the state spells it. JSON writes one as a string.
fn spelt(reference: &Expression) -> Option<String> {
    if let Some(written) = reference.as_str() {
        return spelt(&written.parse().ok().filter(Expression::is_traversal)?);
    }
    let traversal = reference.as_traversal()?;
    let step = |operator: &TraversalOperator| match operator {
        TraversalOperator::GetAttr(name) => Some(format!(".{}", name.as_str())),
        TraversalOperator::LegacyIndex(index) => Some(format!("[{}]", index.value())),
        TraversalOperator::Index(key) if key.is_number() => Some(format!("[{}]", text(key)?)),
        TraversalOperator::Index(key) => Some(format!("[\"{}\"]", escaped(&text(key)?))),
        _ => None,
    };
    let steps: Option<String> = traversal.operators.iter().map(|it| step(it.value())).collect();
    Some(format!("{}{}", traversal.expr.as_variable()?.as_str(), steps?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::configuration::{File, Module};

    #[test]
    fn an_object_follows_every_block_that_takes_it() {
        let block = |(from, to): (&str, &str)| format!("moved {{\nfrom = {from}\nto = {to}\n}}\n");
        let root = [
            ("t.a", "t.b"),
            ("t.b", "module.m.t.c"),
            ("t.k[0]", r#"t.k[ "x" ]"#),
            ("t.one", "t.one[0]"),
            ("module.old", "module.new"),
        ];
        let module = |name: &str, text: &str| Module {
            files: Vec::from_iter(File::parse(name.as_ref(), text.as_bytes())),
            is_whole: true,
        };
        let moves = Moves::of(&Configuration {
            modules: [
                ("root".into(), module("a.tf", &root.map(block).concat())),
                ("new".into(), module("a.tf.json", r#"{"moved": [{"from": "t.x", "to": "t.y"}]}"#)),
            ]
            .into(),
            folders: [("".into(), "root".into()), ("new".into(), "new".into())].into(),
            is_whole: true,
        });
        for (address, destination) in [
            ("t.a[2]", Some("module.m.t.c[2]")),
            ("t.k[0]", Some(r#"t.k["x"]"#)),
            ("t.k[1]", None),
            ("t.one", Some("t.one[0]")),
            ("t.one[0]", None),
            (r#"module.old["eu"].t.x[1]"#, Some(r#"module.new["eu"].t.y[1]"#)),
            ("module.other.t.a", None),
            ("t.x", None),
        ] {
            assert_eq!(moves.destination(address).as_deref(), destination, "{address}");
        }
    }
}
