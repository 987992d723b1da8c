//! The HCL that trueplan writes, laid out as `terraform fmt` would.

use jiff::ToSpan;
use jiff::civil::Date;

use crate::value::{Node, Value};

/// How long a list or object may be and still be written on one line.
const ONE_LINE: usize = 72;
const COMMENT_WIDTH: usize = 100;
const ADOPT_DAYS: i64 = 14;

pub fn quoted(text: &str) -> String {
    hcl_edit::expr::Expression::from(text).to_string()
}

/// Leaves out attributes that are unset. `indent` is that of the line on which the value starts.
pub fn value(shown: &Value, node: Node<'_>, indent: usize) -> String {
    match shown {
        Value::Null(_) => "null".into(),
        Value::Unknown(..) => "unknown".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quoted(text),
        Value::Seq(_, items) => list(
            items
                .iter()
                .enumerate()
                .map(|(at, item)| value(item, node.item(at), indent + 2))
                .collect(),
            indent,
        ),
        Value::Map(_, fields) => {
            let entries = fields.iter().filter(|(name, field)| !is_unset(field, node, name));
            let entries = entries
                .map(|(name, field)| (key(name), value(field, node.field(name), indent + 2)));
            object(entries.collect(), indent)
        }
    }
}

pub fn is_unset(field: &Value, parent: Node<'_>, name: &str) -> bool {
    let is_blocks = parent.field(name).blocks().is_some_and(|nested| nested.is_block);
    parent.has_fixed_names() && (field.is_null() || (is_blocks && field.is_empty()))
}

fn key(name: &str) -> String {
    let is_bare =
        hcl_edit::Ident::try_new(name).is_ok() && !["for", "null", "true", "false"].contains(&name);
    if is_bare { name.into() } else { quoted(name) }
}

fn is_short(line: &str) -> bool {
    line.len() <= ONE_LINE && !line.contains('\n')
}

pub fn list(items: Vec<String>, indent: usize) -> String {
    let line = items.join(", ");
    if is_short(&line) { format!("[{line}]") } else { tall_list(&items, indent) }
}

/// One item a line.
pub fn tall_list(items: &[String], indent: usize) -> String {
    let margin = " ".repeat(indent);
    let lines: String = items.iter().map(|item| format!("{margin}  {item},\n")).collect();
    format!("[\n{lines}{margin}]")
}

pub fn object(entries: Vec<(String, String)>, indent: usize) -> String {
    let line = entries
        .iter()
        .map(|(key, value)| format!("{key} = {value}"))
        .collect::<Vec<_>>()
        .join(", ");
    match line.as_str() {
        "" => "{}".into(),
        line if is_short(line) => format!("{{ {line} }}"),
        _ => format!("{{\n{}{}}}", lines(&entries, indent + 2), " ".repeat(indent)),
    }
}

/// One entry a line, with the `=` of neighbouring one-line entries aligned as `terraform fmt` does.
pub fn lines(entries: &[(String, String)], indent: usize) -> String {
    let (margin, mut text) = (" ".repeat(indent), String::new());
    for run in entries.chunk_by(|a, b| !a.1.contains('\n') && !b.1.contains('\n')) {
        let width = run.iter().map(|(key, _)| key.chars().count()).max().unwrap_or(0);
        text.extend(run.iter().map(|(key, value)| format!("{margin}{key:width$} = {value}\n")));
    }
    text
}

/// A block at the top of a file. `body` is whole lines.
pub fn block(kind: &str, label: &str, body: &str) -> String {
    format!("{kind} {} {{\n{body}}}\n", quoted(label))
}

/// An `adopt` block for `rule`, with at most one argument that narrows it.
pub fn adopt(label: &str, rule: &str, narrowing: Option<(&str, String)>, today: Date) -> String {
    let expires = today.saturating_add(ADOPT_DAYS.days()).to_string();
    let end = [("expires", quoted(&expires)), ("reason", quoted("Its owner set the live value."))];
    let arguments = [("rule", quoted(rule))].into_iter().chain(narrowing).chain(end);
    block(
        "adopt",
        label,
        &lines(&Vec::from_iter(arguments.map(|(name, value)| (name.into(), value))), 2),
    )
}

/// Terraform wraps no line of a message that is indented.
pub fn indented(code: &str) -> String {
    Vec::from_iter(code.lines().map(|line| format!("  {line}"))).join("\n")
}

/// Prose as wrapped lines of comment.
pub fn comment(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < COMMENT_WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("# {word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

pub fn commented_out(code: &str) -> String {
    code.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect()
}
