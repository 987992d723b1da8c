//! Regular expressions, in the syntax that Terraform takes from Go.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::{Captures, Regex, RegexBuilder};

use super::{Call, Fault, Function, Returned, total};
use crate::value::{Text, Value};

const MAX_PATTERN_BYTES: usize = 16 << 10;
const MAX_COMPILED_BYTES: usize = 1 << 20;
const MAX_CACHED: usize = 1024;

pub const ALL: &[Function] = &[
    total("regex", 2..=2, |call| {
        let text = call.text(1)?;
        let regex = searcher(call, &call.text(0)?, &text)?;
        found(&regex, &regex.captures(&text).ok_or("the pattern does not match")?)
    }),
    total("regexall", 2..=2, |call| {
        let text = call.text(1)?;
        let regex = searcher(call, &call.text(0)?, &text)?;
        let all = regex.captures_iter(&text).map(|captures| {
            let value = found(&regex, &captures)?;
            call.budget.weigh(&value).map(|()| value)
        });
        all.collect::<Result<Vec<_>, _>>().map(Value::tuple)
    }),
    total("replace", 3..=3, replace),
];

/// The error names the cause, and may hold a part of the pattern.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("it is longer than the limit of {} KiB", MAX_PATTERN_BYTES >> 10));
    }
    let built =
        RegexBuilder::new(&with_ascii_classes(pattern)).size_limit(MAX_COMPILED_BYTES).build();
    built.map_err(|error| {
        let said = error.to_string();
        said.lines().last().unwrap_or_default().trim_start_matches("error: ").into()
    })
}

/// Go's `\d`, `\s`, `\w` and `\b` know only ASCII, and it takes a `{` that starts no count as itself.
fn with_ascii_classes(pattern: &str) -> String {
    let (mut made, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next() {
                Some('d') => made.push_str("[0-9]"),
                Some('D') => made.push_str("[^0-9]"),
                Some('s') => made.push_str(r"[\t\n\f\r\x20]"),
                Some('S') => made.push_str(r"[^\t\n\f\r\x20]"),
                Some('w') => made.push_str("[0-9A-Za-z_]"),
                Some('W') => made.push_str("[^0-9A-Za-z_]"),
                Some(edge @ ('b' | 'B')) => made.push_str(&format!(r"(?-u:\{edge})")),
                Some(angle @ ('<' | '>')) => made.push(angle),
                Some(named @ ('p' | 'P' | 'x')) => {
                    made.extend(['\\', named].into_iter().chain(letters.next()))
                }
                other => made.extend(['\\'].into_iter().chain(other)),
            },
            '{' if !letters.as_str().starts_with(|c: char| c.is_ascii_digit()) => {
                made.push_str(r"\{")
            }
            _ => made.push(letter),
        }
    }
    made
}

fn searcher(call: &Call<'_>, pattern: &Text, text: &str) -> Result<Regex, Fault> {
    thread_local! {
        static COMPILED: RefCell<HashMap<Text, Option<Regex>>> = RefCell::default();
    }
    call.budget.spend_on_search(pattern, text)?;
    let regex = COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() >= MAX_CACHED {
            compiled.clear();
        }
        compiled.entry(pattern.clone()).or_insert_with(|| compile(pattern).ok()).clone()
    });
    regex.ok_or_else(|| "the pattern is not a regular expression".into())
}

/// The match, a list of its groups, or a map of its named groups.
fn found(regex: &Regex, captures: &Captures<'_>) -> Returned {
    let group = |at: usize| captures.get(at).map_or_else(Value::null, |part| part.as_str().into());
    let names: Vec<&str> = regex.capture_names().flatten().collect();
    match captures.len() - 1 {
        0 => Ok(group(0)),
        count if names.is_empty() => Ok(Value::tuple((1..=count).map(group))),
        count if names.len() == count => Ok(Value::object(names.into_iter().zip((1..).map(group)))),
        _ => Err("the pattern mixes named and unnamed groups".into()),
    }
}

fn replace(call: &Call<'_>) -> Returned {
    let (text, wanted, replacement) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let Some(pattern) = wanted.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        call.budget
            .spend_bytes(text.matches(&*wanted).count().saturating_mul(replacement.len()))?;
        return Ok(text.replace(&*wanted, &replacement).into());
    };
    let regex = searcher(call, &pattern.into(), &text)?;
    let (mut made, mut end, references) = (String::new(), 0, replacement.matches('$').count());
    for captures in regex.captures_iter(&text) {
        let whole = captures.get_match();
        call.budget.spend(1)?;
        call.budget.spend_bytes(replacement.len() + references.saturating_mul(whole.len()))?;
        made.push_str(text.get(end..whole.start()).unwrap_or_default());
        captures.expand(&replacement, &mut made);
        end = whole.end();
    }
    Ok((made + text.get(end..).unwrap_or_default()).into())
}
