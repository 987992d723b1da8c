//! Reading blocks and their arguments, with a problem noted for each that is wrong.

use std::sync::Arc;

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Structure};
use jiff::civil::Date;

use super::problems::nearest;
use super::{File, Place, Problem, Problems, did_you_mean, syntax};
use crate::value::{Type, Value};

/// A method that returns `None` has noted why.
pub struct Reader<'p> {
    file: Arc<File>,
    /// Where in the file the spans of the part being read count from.
    base: usize,
    problems: &'p mut Problems,
}

/// The arguments of one block.
pub struct Arguments<'b> {
    block: &'b Block,
    /// Arguments that seem to be there under a wrong name, which has been reported.
    misspelt: Vec<&'b str>,
}

impl<'p> Reader<'p> {
    /// Hands each top-level block that parses to `read`.
    pub fn each_block(
        file: &Arc<File>,
        problems: &'p mut Problems,
        mut read: impl FnMut(&mut Self, &Block),
    ) {
        let parts = syntax::parse(file, problems);
        let mut reader = Self { file: file.clone(), base: 0, problems };
        for (base, body) in parts {
            reader.base = base;
            for structure in &body {
                match structure {
                    Structure::Block(block) => read(&mut reader, block),
                    Structure::Attribute(attribute) => {
                        let name = attribute.key.as_str();
                        reader.error(&attribute.key, format!("`{name}` is outside any block"));
                    }
                }
            }
        }
    }

    pub fn place(&self, part: &impl Span) -> Place {
        let span = part.span().unwrap_or_default();
        Place::new(&self.file, self.base + span.start..self.base + span.end)
    }

    /// The place of a block's kind and labels.
    pub fn heading(&self, block: &Block) -> Place {
        let kind = block.ident.span().unwrap_or_default();
        let end = block.labels.last().and_then(Span::span).map_or(kind.end, |label| label.end);
        Place::new(&self.file, self.base + kind.start..self.base + end)
    }

    pub fn problem_count(&self) -> usize {
        self.problems.0.len()
    }

    pub fn note(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    pub fn error(&mut self, part: &impl Span, message: impl Into<String>) {
        self.note(Problem::error(&self.place(part), message));
    }

    /// Notes an error with a hint, and returns `None`.
    pub fn refuse<T>(
        &mut self,
        part: &impl Span,
        message: impl Into<String>,
        hint: impl Into<Option<String>>,
    ) -> Option<T> {
        self.note(Problem::error(&self.place(part), message).hint_if(hint.into()));
        None
    }

    /// The one label of a block.
    pub fn label(&mut self, block: &Block) -> Option<String> {
        match block.labels.as_slice() {
            [label] if !label.trim().is_empty() && !label.contains(char::is_control) => {
                Some(label.as_str().into())
            }
            _ => {
                let kind = block.ident.as_str();
                let problem =
                    Problem::error(&self.heading(block), format!("`{kind}` takes one label"));
                self.note(problem.hint(format!("write `{kind} \"name\" {{`")));
                None
            }
        }
    }

    /// Checks that `block` holds only the arguments in `names` and the blocks in `blocks`.
    pub fn arguments<'b>(
        &mut self,
        block: &'b Block,
        names: &[&'b str],
        blocks: &[&str],
    ) -> Arguments<'b> {
        let (kind, mut misspelt) = (block.ident.as_str(), Vec::new());
        for attribute in block.body.attributes().filter(|a| !names.contains(&a.key.as_str())) {
            let name = attribute.key.as_str();
            misspelt.extend(nearest(name, names.iter().copied()));
            let hint = did_you_mean(name, names.iter().copied());
            self.refuse::<()>(&attribute.key, format!("`{kind}` has no argument `{name}`"), hint);
        }
        for inner in block.body.blocks().filter(|inner| !blocks.contains(&inner.ident.as_str())) {
            let name = inner.ident.as_str();
            let argument = names.iter().find(|known| **known == name);
            misspelt.extend(argument);
            let hint = argument.map(|_| format!("it is an argument: write `{name} = …`"));
            let hint = hint.or_else(|| did_you_mean(name, blocks.iter().copied()));
            self.refuse::<()>(&inner.ident, format!("`{kind}` holds no block `{name}`"), hint);
        }
        Arguments { block, misspelt }
    }

    pub fn text(&mut self, expression: &Expression) -> Option<String> {
        if let Expression::Variable(word) = expression {
            let hint = format!("put it in quotes: \"{}\"", word.as_str());
            return self.refuse(expression, "a string is required", hint);
        }
        match self.constant(expression)? {
            Value::String(text) => Some(text.to_string()),
            _ => self.refuse(expression, "a string is required", None),
        }
    }

    pub fn flag(&mut self, expression: &Expression) -> Option<bool> {
        match self.constant(expression)?.convert(&Type::Bool) {
            Ok(Value::Bool(flag)) => Some(flag),
            _ => self.refuse(expression, "`true` or `false` is required", None),
        }
    }

    pub fn date(&mut self, expression: &Expression) -> Option<Date> {
        let day = expression.as_str().filter(|text| text.len() == "2030-12-31".len());
        day.and_then(|day| Date::strptime("%Y-%m-%d", day).ok()).or_else(|| {
            let hint = "write the year, month and day in quotes: \"2030-12-31\"".to_owned();
            self.refuse(expression, "this is not a date", hint)
        })
    }

    /// A string that must be one of `choices`.
    pub fn choice<'c>(&mut self, expression: &Expression, choices: &[&'c str]) -> Option<&'c str> {
        let text = self.text(expression)?;
        choices.iter().copied().find(|choice| *choice == text).or_else(|| {
            let hint = did_you_mean(&text, choices.iter().copied());
            self.refuse(expression, format!("{text:?} is not one of the choices here"), hint)
        })
    }

    /// Reads each item of a list, or a single value as a list of one. Bad items are left out.
    pub fn list<T>(
        &mut self,
        expression: &Expression,
        mut read: impl FnMut(&mut Self, &Expression) -> Option<T>,
    ) -> Vec<T> {
        match expression {
            Expression::Array(items) => items.iter().filter_map(|item| read(self, item)).collect(),
            Expression::Parenthesis(inner) => self.list(inner.inner(), read),
            single => read(self, single).into_iter().collect(),
        }
    }
}

impl<'b> Arguments<'b> {
    /// As in Terraform, an argument set to `null` is not set.
    pub fn get(&self, name: &str) -> Option<&'b Expression> {
        let attribute = self.block.body.get_attribute(name)?;
        (!attribute.value.is_null()).then_some(&attribute.value)
    }

    pub fn require(&self, reader: &mut Reader<'_>, name: &str) -> Option<&'b Expression> {
        self.require_any(reader, &[name]);
        self.get(name)
    }

    /// Notes an error unless at least one of `names` is set.
    pub fn require_any(&self, reader: &mut Reader<'_>, names: &[&str]) {
        if !names.iter().any(|name| self.get(name).is_some() || self.misspelt.contains(name)) {
            let message =
                format!("`{}` needs `{}`", self.block.ident.as_str(), names.join("` or `"));
            reader.note(Problem::error(&reader.heading(self.block), message));
        }
    }
}
