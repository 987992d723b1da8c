//! Paths as policies write them, bare or quoted.

use hcl_edit::expr::{Expression, TraversalOperator};

use super::{MatchBy, Place, Reader};
use crate::value::{Glob, Pattern, Selector};

/// A path and where it was written.
#[derive(Clone, Debug)]
pub struct Written {
    pub pattern: Pattern,
    pub place: Place,
}

impl Reader<'_> {
    pub fn path(&mut self, expression: &Expression) -> Option<Written> {
        let selectors = match expression {
            Expression::Parenthesis(inner) => return self.path(inner.inner()),
            Expression::Variable(name) => vec![named(name.as_str())],
            Expression::String(text) => match quoted(text.trim()) {
                Ok(selectors) => selectors,
                Err(hint) => return self.refuse(expression, "this is not a path", hint.to_owned()),
            },
            Expression::Traversal(traversal) if traversal.expr.is_variable() => {
                let mut selectors = self.path(&traversal.expr)?.pattern.0;
                for operator in &traversal.operators {
                    selectors.push(self.selector(operator.value())?);
                }
                selectors
            }
            _ => {
                let hint = "write it like `a.b`, `a[0]`, `a[*].b` or `tags[\"team\"]`, \
                            and quote one with a wildcard in a name: \"*_id\"";
                return self.refuse(expression, "a path is required", hint.to_owned());
            }
        };
        if selectors.len() > Pattern::MAX_STEPS {
            let message = format!("a path may have at most {} steps", Pattern::MAX_STEPS);
            return self.refuse(expression, message, None);
        }
        Some(Written { pattern: Pattern(selectors), place: self.place(expression) })
    }

    fn selector(&mut self, operator: &TraversalOperator) -> Option<Selector> {
        let key = match operator {
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => {
                return Some(Selector::Each);
            }
            TraversalOperator::GetAttr(name) => return Some(named(name.as_str())),
            TraversalOperator::LegacyIndex(index) => {
                return Some(Selector::Index(usize::try_from(**index).unwrap_or(usize::MAX)));
            }
            TraversalOperator::Index(key) => key,
        };
        let index = key.as_number().and_then(|number| usize::try_from(number.as_u64()?).ok());
        index.map(Selector::Index).or_else(|| key.as_str().map(named)).or_else(|| {
            let hint =
                key.as_variable().map(|word| format!("quote a key: [\"{}\"]", word.as_str()));
            self.refuse(key, "a path takes an index from 0, a quoted key or `*` here", hint)
        })
    }

    pub(super) fn match_by(&mut self, expression: &Expression) -> Option<(MatchBy, Written)> {
        let written = self.path(expression)?;
        let selectors = &written.pattern.0;
        let split = (selectors.iter().rposition(|selector| *selector == Selector::Each))
            .and_then(|each| Some((selectors.get(..each)?, selectors.get(each + 1..)?)))
            .map(|(collection, identity)| (Pattern(collection.into()), Pattern(identity.into())));
        match split {
            Some((collection, identity))
                if !collection.0.is_empty() && !identity.0.is_empty() && !identity.is_wild() =>
            {
                Some((MatchBy { collection, identity }, written))
            }
            _ => self.refuse(
                expression,
                "`match_by` names the attribute that identifies each element of a list or set",
                "write it like `container[*].name`, with no wildcard after the last `[*]`"
                    .to_owned(),
            ),
        }
    }
}

fn named(name: &str) -> Selector {
    Selector::Name(Glob(name.into()))
}

/// Reads the inside of a quoted path. The error is a hint.
fn quoted(text: &str) -> Result<Vec<Selector>, &'static str> {
    let (mut selectors, mut rest) = (Vec::new(), text);
    loop {
        let (selector, after) = match rest.strip_prefix('[') {
            Some(inside) => bracketed(inside.trim_start())?,
            None if selectors.is_empty() => dotted(rest)?,
            None => dotted(rest.strip_prefix('.').ok_or("put a `.` between its steps")?)?,
        };
        selectors.push(selector);
        rest = after;
        if rest.is_empty() || selectors.len() > Pattern::MAX_STEPS {
            return Ok(selectors);
        }
    }
}

fn index(text: &str) -> Option<Selector> {
    let index: usize = text.parse().ok()?;
    (index.to_string() == text).then_some(Selector::Index(index))
}

fn dotted(text: &str) -> Result<(Selector, &str), &'static str> {
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    let selector = match name {
        "" => return Err("a step of it is empty"),
        "*" => Selector::Each,
        "**" => Selector::Deep,
        _ if name.contains("**") => return Err("`**` is a step of its own: \"**.name\""),
        _ if name.contains(',') => return Err("give each path as an item of its own: [a, b]"),
        // In `tags.example.com/team`, nothing says which dots belong to the key.
        _ if name.contains(|c: char| c.is_whitespace() || "/]\"'".contains(c)) => {
            return Err(
                "put a key with a dot, slash or space in brackets: tags[\"example.com/a\"]",
            );
        }
        _ => index(name).unwrap_or_else(|| named(name)),
    };
    Ok((selector, rest))
}

fn bracketed(text: &str) -> Result<(Selector, &str), &'static str> {
    const SHAPE: &str = "brackets hold an index from 0, `*`, or a key in quotes: [\\\"team\\\"]";
    let (selector, rest) = if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let key = strings.next().and_then(Result::ok).ok_or(SHAPE)?;
        (named(&key), text.get(strings.byte_offset()..).ok_or(SHAPE)?)
    } else if let Some(inside) = text.strip_prefix('\'') {
        let (key, rest) = inside.split_once('\'').ok_or(SHAPE)?;
        (named(key), rest)
    } else {
        let (inside, rest) = text.split_at(text.find(']').ok_or(SHAPE)?);
        match inside.trim_end() {
            "*" => (Selector::Each, rest),
            digits => (index(digits).ok_or(SHAPE)?, rest),
        }
    };
    Ok((selector, rest.trim_start().strip_prefix(']').ok_or(SHAPE)?))
}
