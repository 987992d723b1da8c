//! Finds the arguments and blocks of a body in HCL's native syntax, without parsing any expression.
//!
//! An expression that a full parser cannot read then hides nothing else, and a large file costs little.

/// `name = …`, or `name "label"… { … }`.
pub struct Item<'t> {
    pub name: &'t str,
    /// `None` for an argument.
    pub labels: Option<Vec<&'t str>>,
    /// An argument's expression, or what lies between a block's braces.
    pub content: &'t str,
}

/// `None` if `body` is not HCL.
pub fn items(body: &str) -> Option<Vec<Item<'_>>> {
    let (mut items, mut rest) = (Vec::new(), after_blanks(body)?);
    while !rest.is_empty() {
        let (name, after) = word(rest)?;
        rest = after_blanks(after)?;
        let (labels, content);
        if let Some(expression) = rest.strip_prefix('=') {
            labels = None;
            (content, rest) = until(expression, None)?;
        } else {
            let mut found = Vec::new();
            while !rest.starts_with('{') {
                let quoted = |inside| until(inside, Some(Open::Quote));
                let (label, after) = rest.strip_prefix('"').map_or_else(|| word(rest), quoted)?;
                found.push(label);
                rest = after_blanks(after)?;
            }
            labels = Some(found);
            (content, rest) = until(rest.get(1..)?, Some(Open::Bracket))?;
        }
        items.push(Item { name, labels, content });
        rest = after_blanks(rest)?;
    }
    Some(items)
}

#[derive(Clone, Copy)]
enum Open<'t> {
    /// Of any shape, a template's `${` and `%{` included.
    Bracket,
    Quote,
    Heredoc(&'t str),
}

/// The text before what closes `first`, or else before the end of the line, and the text after that.
fn until<'t>(text: &'t str, first: Option<Open<'t>>) -> Option<(&'t str, &'t str)> {
    scan(text, first, |_| {})
}

/// `text`, which is expressions or a body, without its comments and without the text in its strings.
pub fn code(text: &str) -> Option<String> {
    let mut code = String::new();
    scan(&format!("{text}\n)"), Some(Open::Bracket), |c| code.push(c))?;
    Some(code)
}

/// [`until`], which also visits each character of code on the way.
fn scan<'t>(
    text: &'t str,
    first: Option<Open<'t>>,
    mut visit: impl FnMut(char),
) -> Option<(&'t str, &'t str)> {
    let (mut open, mut rest) = (Vec::from_iter(first), text);
    loop {
        let (before, inside) = (text.get(..text.len() - rest.len())?, open.last().copied());
        let mut chars = rest.chars();
        let (c, mut after) = (chars.next(), chars.as_str());
        if matches!(inside, Some(Open::Bracket)) && !is_comment(rest) {
            c.into_iter().for_each(&mut visit);
        }
        match (inside, c) {
            (None, None | Some('\n')) => return Some((before, after)),
            (_, None) | (Some(Open::Quote), Some('\n')) => return None,
            (None | Some(Open::Bracket), Some(c)) => match c {
                '{' | '[' | '(' => open.push(Open::Bracket),
                '}' | ']' | ')' => _ = open.pop()?,
                '"' => open.push(Open::Quote),
                '#' | '/' if is_comment(rest) => {
                    after = after_comment(rest)?;
                    if inside.is_none() && !rest.starts_with("/*") {
                        return Some((before, after));
                    }
                }
                '<' if let Some((marker, lines)) = heredoc(rest) => {
                    open.push(Open::Heredoc(marker));
                    after = lines;
                }
                _ => {}
            },
            (_, Some('$' | '%')) if rest.starts_with("$${") || rest.starts_with("%%{") => {
                after = rest.get(3..)?;
            }
            (_, Some('$' | '%')) if let Some(code) = after.strip_prefix('{') => {
                open.push(Open::Bracket);
                after = code;
            }
            (Some(Open::Quote), Some('\\')) => after = after.get(1..)?,
            (Some(Open::Quote), Some('"')) => _ = open.pop(),
            (Some(Open::Heredoc(marker)), Some('\n')) if line(after).0.trim() == marker => {
                open.pop();
                after = line(after).1;
            }
            _ => {}
        }
        if first.is_some() && open.is_empty() {
            return Some((before, after));
        }
        rest = after;
    }
}

/// If `text` opens a heredoc, its marker and the text from the line break on.
fn heredoc(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix("<<")?;
    let (marker, rest) = word(text.strip_prefix('-').unwrap_or(text))?;
    Some((marker, rest.strip_prefix('\r').unwrap_or(rest)))
        .filter(|(_, rest)| rest.starts_with('\n'))
}

fn word(text: &str) -> Option<(&str, &str)> {
    let ends = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_' && c != '-';
    Some(text.split_at(text.find(ends).unwrap_or(text.len()))).filter(|(word, _)| !word.is_empty())
}

/// Splits before the first line break.
fn line(text: &str) -> (&str, &str) {
    text.split_at(text.find('\n').unwrap_or(text.len()))
}

fn is_comment(text: &str) -> bool {
    ["#", "//", "/*"].iter().any(|mark| text.starts_with(mark))
}

fn after_comment(text: &str) -> Option<&str> {
    match text.strip_prefix("/*") {
        Some(inside) => Some(inside.split_once("*/")?.1),
        None => Some(line(text).1),
    }
}

fn after_blanks(mut text: &str) -> Option<&str> {
    while is_comment(text.trim_start()) {
        text = after_comment(text.trim_start())?;
    }
    Some(text.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_inside_an_expression_ends_it_or_counts_as_an_item() {
        for expression in [
            r#""} \" \\""#,
            r#""${f("}", { a = "\"" })} $${ %%{ %{ if a }#%{ endif }""#,
            "[ # ]\n // ]\n /* ] */ 1 / 2 < 3,\n]",
            "1 /* a\n} */ + 2",
            "<<END\nEND\r",
            "<<-END\r\nterraform { \"\n ${ <<IN\nEND\nIN\n } END\n  END",
            "provider::é::f(a...)",
        ] {
            let text =
                format!("b \"l\" /**/ m {{\n  a ={expression}\n  z = 1 # {{\n}}\nc {{ d = 1 }}");
            let [block, last] = &items(&text).unwrap()[..] else { panic!("{text}") };
            assert_eq!((block.labels.as_deref(), last.name), (Some(&["l", "m"][..]), "c"));
            let inside = items(block.content).unwrap();
            let inside: Vec<_> = inside.iter().map(|item| (item.name, item.content)).collect();
            assert_eq!(inside, [("a", expression), ("z", " 1 ")]);
        }
    }

    #[test]
    fn what_is_left_open_is_not_hcl() {
        for text in ["a {", "a = \"\nb = \"", "a = <<E\n", "a = )", "/*", "a", "= 1"] {
            assert!(items(text).is_none(), "{text}");
        }
    }
}
