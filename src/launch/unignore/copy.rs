//! The copy of a module. Its files keep their names and lines, and one more overrides `ignore_changes`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hcl_edit::Span;
use hcl_edit::expr::{ForExpr, Traversal, TraversalOperator};
use hcl_edit::parser::{parse_body, parse_template};
use hcl_edit::template::ForDirective;
use hcl_edit::visit::{self, Visit};

use super::paths;
use super::survey::Resource;
use crate::authoring::hcl;
use crate::os::files::{self, BYTE_ORDER_MARK};
use crate::workspace::cli_config::Cli;
use crate::workspace::configuration::Module;

pub type Files = BTreeMap<OsString, Vec<u8>>;

pub struct ModuleCopy {
    /// That of the call which gets it.
    pub key: String,
    pub files: Files,
}

/// The files for the module that the CLI knows to be in `folder`, with `blocks` as they are given.
pub fn of(root: &Path, folder: &Path, blocks: &[Resource]) -> Result<Files> {
    let literal =
        format!("({})", hcl::quoted(folder.to_str().context("its folder's name is not Unicode")?));
    let mut copied = Files::new();
    for file in Cli::BOTH.into_iter().flat_map(|cli| Module::read(&root.join(folder), cli).files) {
        let name = file.path.file_name().unwrap_or_default();
        if !copied.contains_key(name) {
            let bytes = pinned(files::read(&file.path)?, &file.json_strings(), &literal)
                .with_context(|| {
                    format!(
                        "trueplan cannot follow `path.module` in {}",
                        folder.join(name).display()
                    )
                })?;
            copied.insert(name.into(), bytes);
        }
    }
    let overriding = blocks.iter().map(|Resource { type_name, name, ignored, .. }| {
        let paths = Vec::from_iter(ignored.paths.iter().map(|path| paths::text(path))).join(", ");
        format!("resource \"{type_name}\" \"{name}\" {{\n  lifecycle {{\n    ignore_changes = [{paths}]\n  }}\n}}\n")
    });
    // Overrides take effect in the order of their names.
    let mut last = copied.keys().next_back().cloned().unwrap_or_default();
    last.push("_trueplan_override.tf");
    copied.insert(last, String::from_iter(overriding).into());
    Ok(copied)
}

/// A file with `literal` for each `path.module`, which would be the copy's folder. `strings` are its own, if it is JSON.
fn pinned(bytes: Vec<u8>, strings: &Option<Vec<&str>>, literal: &str) -> Result<Vec<u8>> {
    let text = String::from_utf8_lossy(&bytes);
    let mut text = text.trim_start_matches(BYTE_ORDER_MARK).to_owned();
    let Some(strings) = strings else {
        let mut uses = Uses::default();
        if text.contains("path") {
            uses.visit_body(&parse_body(&text).ok().context("its syntax is not known")?);
        }
        return Ok(if uses.spans.is_empty() {
            bytes
        } else {
            uses.replaced(&text, literal)?.into()
        });
    };
    for template in
        BTreeSet::from_iter(strings.iter().filter(|it| it.contains("path") && it.contains('{')))
    {
        let mut uses = Uses::default();
        uses.visit_template(&parse_template(template).ok().context("a string is no template")?);
        let [old, new] = [*template, &uses.replaced(template, literal)?].map(serde_json::to_string);
        let (old, new) = (old?, new?);
        let count = strings.iter().filter(|it| *it == template).count();
        ensure!(old == new || text.matches(&old).count() == count, "a string has unusual escapes");
        text = text.replace(&old, &new);
    }
    Ok(text.into())
}

/// Where a text reads `path.module`.
#[derive(Default)]
struct Uses {
    spans: Vec<Option<Range<usize>>>,
    /// How many of the loops that the visit is in have a variable called `path`.
    shadows: usize,
}

impl Uses {
    fn replaced(mut self, text: &str, literal: &str) -> Result<String> {
        let mut text = text.to_owned();
        self.spans.sort_by_key(|span| span.as_ref().map(|it| it.start));
        for span in self.spans.into_iter().rev() {
            let is_it = |span: &Range<usize>| {
                text.get(span.clone())
                    .is_some_and(|it| String::from_iter(it.split([' ', '\t'])) == "path.module")
            };
            let span = span
                .filter(is_it)
                .context("it is not written plainly, or a loop has a variable of that name")?;
            text.replace_range(span, literal);
        }
        Ok(text)
    }

    fn in_loop(&mut self, variables: [Option<&str>; 2], visit: impl FnOnce(&mut Self)) {
        let shadows = usize::from(variables.contains(&Some("path")));
        self.shadows += shadows;
        visit(self);
        self.shadows -= shadows;
    }
}

impl Visit for Uses {
    fn visit_traversal(&mut self, node: &Traversal) {
        if let Some(first) = node.operators.first()
            && node.expr.as_variable().is_some_and(|it| it.as_str() == "path")
            && matches!(first.value(), TraversalOperator::GetAttr(name) if name.as_str() == "module")
        {
            let ends = node.expr.span().zip(first.span()).filter(|_| self.shadows == 0);
            self.spans.push(ends.map(|(path, module)| path.start..module.end));
        }
        visit::visit_traversal(self, node);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        let (key, value) = (&node.intro.key_var, &node.intro.value_var);
        self.in_loop([key.as_ref().map(|it| it.as_str()), Some(value.as_str())], |it| {
            visit::visit_for_expr(it, node)
        });
    }

    fn visit_for_directive(&mut self, node: &ForDirective) {
        let (key, value) = (&node.for_expr.key_var, &node.for_expr.value_var);
        self.in_loop([key.as_ref().map(|it| it.as_str()), Some(value.as_str())], |it| {
            visit::visit_for_directive(it, node)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::configuration::File;

    fn pin(name: &str, text: &str) -> Result<String> {
        let file = File::parse(name.as_ref(), text.as_bytes()).unwrap();
        Ok(String::from_utf8(pinned(text.into(), &file.json_strings(), r#"("m")"#)?).unwrap())
    }

    #[test]
    fn only_the_references_change() {
        for text in [
            "a = @\nb = \"${@}/x $${path.module} path.module\" # path.module\nc = var.path.module\n",
            "a = <<-E\n    é ${@}\n    %{ if @ != \"\" }${file(\"${@}/y\")}%{ endif }\n  E\nb = <<E\n${@}\nE\n",
            "a = [for path in var.paths : path]\r\nb { c = { (@) = [for it in fileset(@, \"*\") : it] } }\r\n",
        ] {
            assert_eq!(
                pin("a.tf", &text.replace('@', "path.module")).unwrap(),
                text.replace('@', r#"("m")"#)
            );
        }
        let text = r#"{"locals": {"a": "${@}/\"", "b": ["path.module", "${@}/\""]}}"#;
        assert_eq!(
            pin("a.tf.json", &text.replace('@', "path.module")).unwrap(),
            text.replace('@', r#"(\"m\")"#)
        );
    }

    #[test]
    fn one_that_is_in_doubt_is_an_error() {
        assert!(pin("a.tf", "a = [for path in var.paths : path.module]").is_err());
        assert!(pin("a.tf.json", r#"{"locals": {"a": "${path.module}\/"}}"#).is_err());
    }
}
