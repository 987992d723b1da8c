//! HCL syntax: parsing that carries on after an error, and errors that name their cause.

use std::ops::Range;
use std::sync::Arc;

use hcl_edit::parser::{Error, parse_body};
use hcl_edit::structure::Body;

use super::{File, MAX_FILE_BYTES, Place, Problem, Problems};

/// The parts of `file` that parse, each with the offset that its spans count from.
pub fn parse(file: &Arc<File>, problems: &mut Problems) -> Vec<(usize, Body)> {
    if let Some(problem) = unreadable(file) {
        problems.push(problem);
        return Vec::new();
    }
    let first = match parse_body(&file.text) {
        Ok(body) => return vec![(0, body)],
        Err(error) => error,
    };
    // What looks like the start of a block before the first error may lie in a comment or heredoc.
    let mut starts: Vec<usize> = block_starts(&file.text).collect();
    let before = starts.partition_point(|start| *start < first.location().offset());
    starts.drain(..before.saturating_sub(1));
    let head_parses = |end: &usize| file.text.get(..*end).is_some_and(|t| parse_body(t).is_ok());
    if before > 0 && !starts.first().is_some_and(head_parses) {
        starts.remove(0);
    }
    starts.insert(0, 0);
    starts.push(file.text.len());
    starts.dedup();

    let (mut parts, known) = (Vec::new(), problems.0.len());
    for (&start, &end) in starts.iter().zip(starts.iter().skip(1)) {
        match parse_body(file.text.get(start..end).unwrap_or_default()) {
            Ok(body) => parts.push((start, body)),
            Err(error) => problems.push(explain(file, start..end, &error)),
        }
    }
    if problems.0.len() == known {
        problems.push(explain(file, 0..file.text.len(), &first));
    }
    parts
}

fn unreadable(file: &File) -> Option<Problem> {
    let name = &file.name;
    if file.text.len() > MAX_FILE_BYTES {
        let message = format!("{name} is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Some(Problem::unplaced(message).hint("split it into several files"));
    }
    file.text.contains('\0').then(|| {
        Problem::unplaced(format!("{name} holds NUL bytes, as a UTF-16 or binary file does"))
            .hint("save it as UTF-8")
    })
}

/// The offsets of unindented lines like `own "label" {`.
fn block_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut next = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = next;
        next += line.len();
        let rest = line.trim_start_matches(|c: char| c.is_ascii_lowercase());
        (rest.len() < line.len() && rest.trim_start().starts_with('"')).then_some(start)
    })
}

fn explain(file: &Arc<File>, part: Range<usize>, error: &Error) -> Problem {
    let offset = part.start + error.location().offset();
    let place = Place::new(file, offset..offset + 1);
    let said = error.message();
    let (line, _) = place.in_line();
    if said.contains("nesting depth") {
        return Problem::error(&place, "this is nested deeper than the limit of 64 levels");
    }
    if said.contains("chained binary operators") {
        return Problem::error(&place, "this chains more than the limit of 128 operators")
            .hint("use `contains`, `anytrue` or `alltrue` with a list");
    }
    if said.contains("redefined attribute") {
        let name = line.split('=').next().unwrap_or_default().trim();
        return Problem::error(&place, format!("`{name}` is set twice in this block"));
    }
    let text = file.text.get(part.clone()).unwrap_or_default();
    if let Some((at, message)) = unclosed(text).filter(|(at, _)| part.start + at <= offset) {
        let opened = Place::new(file, part.start + at..part.start + at + 1);
        if !opened.text().starts_with('{') || offset + 2 >= part.end {
            return Problem::error(&opened, message);
        }
    }
    let said = said.replace("`\n`", "a new line");
    Problem::error(&place, format!("invalid HCL: {said}")).hint_if(cause(&place, &said))
}

/// The first comment, quotation mark or brace that nothing closes, judged a line at a time.
fn unclosed(text: &str) -> Option<(usize, &'static str)> {
    if text.contains("<<") {
        return None;
    }
    let (mut braces, mut at) = (Vec::new(), 0);
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let line = || rest.split('\n').next().unwrap_or_default();
        at += match rest.as_bytes() {
            [b'#', ..] | [b'/', b'/', ..] => line().len(),
            [b'/', b'*', ..] => match rest.find("*/") {
                Some(end) => end + 2,
                None => return Some((at, "this comment has no closing `*/`")),
            },
            [b'"', tail @ ..] => {
                let mut escaped = false;
                let end = tail.iter().position(|byte| {
                    let ends = *byte == b'\n' || (*byte == b'"' && !escaped);
                    escaped = *byte == b'\\' && !escaped;
                    ends
                })?;
                if tail.get(end) == Some(&b'\n') {
                    return Some((at, "this string has no closing `\"` on its line"));
                }
                end + 2
            }
            [b'{', ..] => {
                braces.push(at);
                1
            }
            [b'}', ..] => {
                braces.pop();
                1
            }
            _ => rest.chars().next()?.len_utf8(),
        };
    }
    braces.pop().map(|at| (at, "this `{` has no closing `}`"))
}

/// What people and their editors usually did to cause an error here.
fn cause(place: &Place, said: &str) -> Option<String> {
    let (line, span) = place.in_line();
    let invisible = |c: &char| {
        ((c.is_whitespace() || c.is_control()) && !matches!(c, ' ' | '\t' | '\n'))
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}')
    };
    if let Some(odd) = place.text().chars().find(invisible) {
        let code = u32::from(odd);
        return Some(format!("this is the invisible character U+{code:04X}; retype it"));
    }
    let here = line.get(span.start..).unwrap_or_default();
    let hint = if line.contains(['“', '”', '‘', '’', '„']) {
        "replace the typographic quotation marks with straight ones: \""
    } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark)) {
        "this is a merge conflict marker; resolve the conflict"
    } else if here.starts_with('\'') {
        "strings take double quotes"
    } else if said.contains("escape sequence") {
        "write a backslash in a string twice: \"\\\\.\""
    } else if said.contains("block body") && line.contains('{') && line.contains('=') {
        "a block on one line holds one argument; put each on a line of its own"
    } else if here.starts_with([',', ';']) && said.contains("newline") {
        "end an argument with a new line alone, and put several values in brackets: [a, b]"
    } else if here.starts_with(':') {
        "set an argument with `=`"
    } else if here.starts_with('=') {
        "compare with `==`"
    } else if here.starts_with("&&") || here.starts_with("||") || line.ends_with(['&', '|']) {
        "put an expression that spans lines in parentheses"
    } else if line.contains('*') && line.contains('[') {
        "quote a path that has a wildcard in a name: \"**.*_id\""
    } else if said.contains("expected `]`") {
        "separate the items of a list with commas"
    } else if said.contains("expected newline") {
        "the argument has ended before this; put the text inside the quotes, or after a `#`"
    } else if place.file.text.trim_start().starts_with('{') {
        "policies are HCL, not JSON"
    } else {
        return None;
    };
    Some(hint.into())
}
