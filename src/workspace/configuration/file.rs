//! One file of a module, read alike in HCL's native syntax and in its JSON syntax.

use std::path::{Path, PathBuf};

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::parser::parse_expr;
use hcl_edit::template::Template;

use super::outline;
use crate::os::files::BYTE_ORDER_MARK;
use crate::workspace::loose_hcl::{self, Object, Term};

pub struct File {
    pub path: PathBuf,
    content: Content,
}

enum Content {
    Native(String),
    Json(Term),
}

/// The inside of a file or of a block.
#[derive(Clone, Copy)]
pub enum Body<'f> {
    Native(&'f str),
    Json(&'f Object),
}

pub struct Block<'f> {
    pub labels: Vec<&'f str>,
    pub body: Body<'f>,
}

impl File {
    /// `None` if trueplan cannot read it. The end of `path` tells the syntax.
    pub fn parse(path: &Path, bytes: &[u8]) -> Option<Self> {
        // The CLIs let a comment be in any encoding.
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let content = if path.extension().is_some_and(|ending| ending == "json") {
            // The file may be a list of objects, and keys may repeat.
            let mut wrapped = loose_hcl::parse(&format!("{{\"\":{text}}}"), path).ok()?;
            Content::Json(wrapped.items.pop()?.value)
        } else {
            outline::items(text)?;
            Content::Native(text.into())
        };
        Some(Self { path: path.into(), content })
    }

    /// Whether only OpenTofu reads it.
    pub fn is_for_tofu(&self) -> bool {
        let name = self.path.to_string_lossy();
        name.ends_with(".tofu") || name.ends_with(".tofu.json")
    }

    /// All its strings, keys included. `None` unless it is JSON.
    pub fn json_strings(&self) -> Option<Vec<&str>> {
        match &self.content {
            Content::Native(_) => None,
            Content::Json(term) => Some(json_strings(term)),
        }
    }

    /// Every top-level block with its kind. `None` unless `labels` knows how many each kind takes.
    pub fn all_blocks(&self, labels: fn(&str) -> Option<usize>) -> Option<Vec<(&str, Block<'_>)>> {
        let mut all = Vec::new();
        match &self.content {
            Content::Native(text) => {
                for item in outline::items(text)? {
                    let labels = item.labels.filter(|it| Some(it.len()) == labels(item.name))?;
                    all.push((item.name, Block { labels, body: Body::Native(item.content) }));
                }
            }
            Content::Json(term) => {
                for item in term.bodies().flat_map(|body| &body.items).filter(|it| it.key != "//") {
                    let mut found = Vec::new();
                    json_blocks(&item.value, &[], labels(&item.key)?, &mut found);
                    all.extend(found.into_iter().map(|block| (&*item.key, block)));
                }
            }
        }
        Some(all)
    }

    /// As [`Body::blocks`].
    pub fn blocks(&self, kind: &str, labels: usize) -> Vec<Block<'_>> {
        match &self.content {
            Content::Native(text) => Body::Native(text).blocks(kind, labels),
            Content::Json(term) => {
                term.bodies().flat_map(|body| Body::Json(body).blocks(kind, labels)).collect()
            }
        }
    }
}

impl<'f> Body<'f> {
    /// The blocks of a `kind` that takes this many `labels`, as in `blocks("resource", 2)`.
    pub fn blocks(self, kind: &str, labels: usize) -> Vec<Block<'f>> {
        match self {
            Self::Native(text) => (outline::items(text).into_iter().flatten())
                .filter(|item| item.name == kind)
                .filter_map(|item| {
                    Some(Block { labels: item.labels?, body: Self::Native(item.content) })
                })
                .filter(|block| block.labels.len() == labels)
                .collect(),
            Self::Json(object) => {
                let mut found = Vec::new();
                for item in object.items.iter().filter(|item| item.key == kind) {
                    json_blocks(&item.value, &[], labels, &mut found);
                }
                found
            }
        }
    }

    /// The names of the arguments. JSON does not tell them from blocks.
    pub fn names(self) -> Vec<&'f str> {
        match self {
            Self::Native(text) => (outline::items(text).into_iter().flatten())
                .filter_map(|item| item.labels.is_none().then_some(item.name))
                .collect(),
            Self::Json(object) => {
                object.items.iter().map(|item| &*item.key).filter(|key| *key != "//").collect()
            }
        }
    }

    /// An argument as it is written, with any quotes and comments. Empty if it is not set.
    pub fn text_of(self, name: &str) -> String {
        match self {
            Self::Native(text) => (outline::items(text).into_iter().flatten())
                .filter_map(|item| {
                    (item.name == name && item.labels.is_none()).then_some(item.content)
                })
                .collect(),
            Self::Json(object) => object.get(name).map(json_strings).unwrap_or_default().join("\n"),
        }
    }

    /// The [code](outline::code) of the arguments and blocks that `is_wanted` picks by name.
    pub fn code(self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        match self {
            Self::Native(text) => (outline::items(text)?.into_iter())
                .filter(|item| is_wanted(item.name))
                .map(|item| outline::code(item.content))
                .collect(),
            // A string is a template, or in a few arguments a bare reference.
            Self::Json(object) => (object.items.iter())
                .filter(|item| item.key != "//" && is_wanted(&item.key))
                .flat_map(|item| json_strings(&item.value))
                .map(|text| match text.contains("${") || text.contains("%{") {
                    true => outline::code(&format!("<<{JSON_END}\n{text}\n{JSON_END}")),
                    false => Some(format!("{text},")),
                })
                .collect(),
        }
    }

    /// `None` if the argument is not set, and `Some(None)` if trueplan cannot read it.
    pub fn argument(self, name: &str) -> Option<Option<Expression>> {
        match self {
            Self::Native(text) => {
                let mut items = outline::items(text)?.into_iter();
                let item = items.find(|item| item.name == name && item.labels.is_none())?;
                Some(parse_expr(&format!("({}\n)", item.content)).ok().map(without_parentheses))
            }
            Self::Json(object) => object.get(name).map(json_expression),
        }
    }
}

/// JSON has one level of objects for each label, and any level may be a list of them.
fn json_blocks<'f>(term: &'f Term, labels: &[&'f str], wanted: usize, found: &mut Vec<Block<'f>>) {
    for object in term.bodies() {
        if labels.len() == wanted {
            found.push(Block { labels: labels.into(), body: Body::Json(object) });
        } else {
            for item in &object.items {
                json_blocks(&item.value, &[labels, &[&item.key]].concat(), wanted, found);
            }
        }
    }
}

/// Ends the heredoc in which a JSON string is read as a template.
const JSON_END: &str = "END_OF_JSON_STRING";

/// All the strings in `term`, keys included.
fn json_strings(term: &Term) -> Vec<&str> {
    match term {
        Term::Text(text) => vec![text],
        Term::Word(_) => Vec::new(),
        Term::List(terms) => terms.iter().flat_map(json_strings).collect(),
        Term::Object(object) => (object.items.iter())
            .flat_map(|item| [&*item.key].into_iter().chain(json_strings(&item.value)))
            .collect(),
    }
}

/// Strings stay as they are written, which is how the CLIs read whatever must be constant.
fn json_expression(term: &Term) -> Option<Expression> {
    match term {
        Term::Text(text) => Some(text.as_str().into()),
        Term::Word(word) => parse_expr(word).ok(),
        Term::List(terms) => terms.iter().map(json_expression).collect(),
        Term::Object(object) => (object.items.iter())
            .map(|item| Some((Expression::from(item.key.as_str()), json_expression(&item.value)?)))
            .collect(),
    }
}

fn without_parentheses(mut expression: Expression) -> Expression {
    while let Expression::Parenthesis(outer) = expression {
        expression = outer.into_inner();
    }
    expression
}

/// The text of a literal string or number.
pub fn text(expression: &Expression) -> Option<String> {
    let literal = |template: &Template| -> Option<String> {
        template.iter().map(|part| Some(part.as_literal()?.as_str())).collect()
    };
    match expression {
        Expression::String(text) => Some(text.value().clone()),
        Expression::Number(number) => Some(number.value().to_string()),
        Expression::HeredocTemplate(heredoc) => literal(&heredoc.template),
        Expression::Parenthesis(outer) => text(outer.inner()),
        _ => None,
    }
}

/// What an object holds under `name`.
pub fn field<'e>(object: &'e Expression, name: &str) -> Option<&'e Expression> {
    let named = object.as_object()?.iter().filter(|(key, _)| match key {
        ObjectKey::Ident(key) => key.as_str() == name,
        ObjectKey::Expression(key) => text(key).is_some_and(|key| key == name),
    });
    Some(named.last()?.1.expr())
}
