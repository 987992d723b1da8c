//! Whether the value of a resource's attribute may be one that the CLI hides. It does not tell a provider.

use std::collections::BTreeSet;

use super::Configuration;
use super::nodes::{Node, calls_of, nodes, resources};
use super::references::{Reference, Step, references};

/// Where a value comes from, from the least to the most secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Literals, and variables that are not sensitive.
    Public,
    /// A resource or a data source, whose attribute may be sensitive.
    Object,
    Sensitive,
}

pub struct Sources<'c>(Vec<Node<'c>>);

/// An argument or a kind of block, in the node with this number.
type Place<'a> = (usize, &'a str);

impl<'c> Sources<'c> {
    /// `None` if the configuration cannot be read.
    pub fn of(configuration: &'c Configuration) -> Option<Self> {
        nodes(configuration).map(Self)
    }

    /// That of `attribute`, in the objects of `type_name` that are stored at `addresses`, or else in all.
    pub fn source(&self, type_name: &str, addresses: &[Vec<&str>], attribute: &str) -> Source {
        let blocks = resources(&self.0, type_name, addresses);
        let numbers = self.numbers(|node| blocks.iter().any(|it| std::ptr::eq(*it, node)));
        let mut waiting = Vec::from_iter(numbers.map(|number| (number, attribute)));
        let (mut source, mut seen) =
            (if waiting.is_empty() { Source::Sensitive } else { Source::Public }, BTreeSet::new());
        while let Some(place) = waiting.pop().filter(|_| source != Source::Sensitive) {
            if seen.insert(place) {
                source = source.max(self.follow(place, &mut waiting).unwrap_or(Source::Sensitive));
            }
        }
        source
    }

    /// What `place` itself shows. The places that it refers to are added to `waiting`.
    fn follow<'a>(
        &'a self,
        (number, name): Place<'a>,
        waiting: &mut Vec<Place<'a>>,
    ) -> Option<Source> {
        let node = self.0.get(number)?;
        let dynamic = node.body.blocks("dynamic", 1).into_iter().filter(|it| it.labels == [name]);
        let codes =
            dynamic.map(|it| it.body.code(|_| true)).chain([node.body.code(|it| it == name)]);
        let code = codes.collect::<Option<String>>()?;
        let flag =
            node.body.argument("sensitive").filter(|_| ["variable", "output"].contains(&node.kind));
        let is_declared = flag.is_some_and(|it| it.and_then(|it| it.as_bool()) != Some(false));
        let mut calls = code.split('(').rev().skip(1);
        if is_declared || calls.any(|before| before.trim_end().ends_with("sensitive")) {
            return Some(Source::Sensitive);
        }
        let mut source = Source::Public;
        for Reference { head, steps } in references(&code) {
            let here = |kind, label| {
                self.numbers(move |it| {
                    (it.module, it.kind) == (node.module, kind) && it.labels == [label]
                })
            };
            let own_label = |number: usize| Some((number, *self.0.get(number)?.labels.first()?));
            match head {
                ["each", _] => waiting.push((number, "for_each")),
                ["local", label] => waiting.extend(here("local", label).filter_map(own_label)),
                ["var", label] => {
                    for (variable, label) in here("variable", label).filter_map(own_label) {
                        let call = calls_of(node.module).next();
                        let callers = self.numbers(|it| call.is_some() && it.name() == call);
                        waiting.extend(
                            callers.map(|caller| (caller, label)).chain([(variable, "default")]),
                        );
                    }
                }
                ["module", label] => {
                    let named = steps.iter().find_map(|step| match step {
                        Step::Name(name) => Some(*name),
                        _ => None,
                    });
                    for called in
                        here("module", label).filter_map(|it| Some(self.0.get(it)?.called()))
                    {
                        let is_output = |it: &Node<'_>| it.module == called && it.kind == "output";
                        // The name may be a key of the module's `for_each`.
                        let named = named.filter(|name| {
                            self.0.iter().any(|it| is_output(it) && it.labels == [*name])
                        });
                        let outputs = self.numbers(|it| {
                            is_output(it) && named.is_none_or(|name| it.labels == [name])
                        });
                        waiting.extend(outputs.map(|output| (output, "value")));
                    }
                }
                _ if self.0.iter().any(|it| it.name() == Some((node.module, head))) => {
                    source = Source::Object
                }
                // Such as `count.index`, or the variable of a `for`.
                _ => {}
            }
        }
        Some(source)
    }

    fn numbers(&self, wanted: impl Fn(&Node<'c>) -> bool) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().filter(move |(_, node)| wanted(node)).map(|(number, _)| number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::WorkingFolder;
    use crate::workspace::cli_config::Cli;

    #[test]
    fn a_value_is_followed_through_locals_and_modules() {
        let root = tempfile::tempdir().unwrap();
        let files = [
            (".terraform/modules/modules.json", r#"{"Modules": [{"Key": "m", "Dir": "m"}]}"#),
            ("secret.tf.json", r#"{"variable": {"secret": {"sensitive": true}}}"#),
            (
                "main.tf",
                r#"variable "open" { sensitive = false }
                locals {
                  sum  = var.open + var.secret
                  open = var.open
                }
                data "d" "x" {}
                module "m" {
                  given = local.sum
                  other = local.open
                }
                resource "t" "a" {
                  for_each = { a = var.secret }
                  literal  = 1 # var.secret
                  open     = [for it in local.open : it.size]
                  local    = local.sum
                  each     = each.value
                  marked   = sensitive (1)
                  read     = data.d.x.value
                  back     = module.m.back
                  plain    = module.m.plain
                  hidden   = module.m.hidden
                  dynamic "rule" { for_each = var.secret }
                }"#,
            ),
            (
                "m/main.tf",
                r#"variable "given" {}
                variable "other" {}
                output "back" { value = var.given }
                output "plain" { value = var.other }
                output "hidden" {
                  value     = 1
                  sensitive = true
                }
                resource "t" "b" { literal = var.given }"#,
            ),
        ];
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let folder =
            WorkingFolder { path: root.path().into(), data_dir: root.path().join(".terraform") };
        let configuration = Configuration::read(&folder, Cli::Terraform);
        let sources = Sources::of(&configuration).unwrap();
        for (names, source) in [
            ("literal open plain unset", Source::Public),
            ("read", Source::Object),
            ("local each marked back hidden rule", Source::Sensitive),
        ] {
            for name in names.split(' ') {
                assert_eq!(sources.source("t", &[vec!["t", "a"]], name), source, "{name}");
            }
        }
        assert_eq!(sources.source("t", &[], "literal"), Source::Sensitive);
        assert_eq!(sources.source("undeclared", &[], "literal"), Source::Sensitive);
    }
}
