//! The references in a piece of a configuration, found without parsing its expressions.
//!
//! Whatever looks like one counts, so there may be too many but never too few.

/// A step after a reference's first name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'c> {
    Name(&'c str),
    Index,
    Splat,
}

/// Such as `aws_instance.web[0].id`.
#[derive(Debug, PartialEq, Eq)]
pub struct Reference<'c> {
    /// Its first two names: `aws_instance` and `web`, `module` and `network`, or `data` and a type.
    pub head: [&'c str; 2],
    pub steps: Vec<Step<'c>>,
}

/// `code` has no comments, and no text in its strings.
pub fn references(code: &str) -> Vec<Reference<'_>> {
    let (mut found, mut rest) = (Vec::new(), code);
    while let Some(start) = rest.find(|c: char| c.is_alphabetic() || c == '_') {
        let (before, from) = rest.split_at(start);
        let (first, after) = name(from);
        rest = after;
        // `resource.` may stand before a type, and is then passed over.
        let is_step =
            before.trim_end().ends_with('.') && !code_before(code, from).ends_with("resource");
        if let (false, [Step::Name(second), steps @ ..]) =
            (is_step || first == "resource", &steps(after)[..])
        {
            found.push(Reference { head: [first, second], steps: steps.into() });
        }
    }
    found
}

/// All of `code` before the dot that precedes `from`.
fn code_before<'c>(code: &'c str, from: &str) -> &'c str {
    let before = code.get(..code.len() - from.len()).unwrap_or_default();
    before.trim_end_matches(|c: char| c == '.' || c.is_whitespace())
}

fn name(text: &str) -> (&str, &str) {
    let ends = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
    text.split_at(text.find(ends).unwrap_or(text.len()))
}

fn steps(mut text: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    loop {
        text = text.trim_start();
        let (step, rest) =
            match (text.strip_prefix('.').map(str::trim_start), text.strip_prefix('[')) {
                (Some(after), _) => match name(after) {
                    ("", _) if let Some(rest) = after.strip_prefix('*') => (Step::Splat, rest),
                    ("", _) => return steps,
                    (digits, rest) if digits.starts_with(|c: char| c.is_ascii_digit()) => {
                        (Step::Index, rest)
                    }
                    (name, rest) => (Step::Name(name), rest),
                },
                (_, Some(after)) => {
                    let mut depth = 1;
                    let closes = |c| {
                        depth += i32::from(c == '[') - i32::from(c == ']');
                        depth == 0
                    };
                    let Some((key, rest)) = after.split_once(closes) else { return steps };
                    (if key.trim() == "*" { Step::Splat } else { Step::Index }, rest)
                }
                _ => return steps,
            };
        steps.push(step);
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::configuration::outline;

    #[test]
    fn references_are_found_in_code_and_in_templates_alone() {
        for (text, expected) in [
            ("t.a[var.k[0]].id # u.b", "t.a[].id var.k[]"),
            ("\"see u.b ${t.a . *.id} $${v.c}\"", "t.a*.id"),
            ("<<E\nu.b %{ if resource.t.a.0.ok }\nE\n", "t.a[].ok"),
            ("f(t.a[\"]\"].id, -t.b-c...)/* u.b */", "t.a[].id t.b-c"),
            ("(t.a).id", "t.a"),
        ] {
            let code = outline::code(text).unwrap();
            let show = |Reference { head, steps }: &Reference<'_>| {
                let step = |step: &Step<'_>| match step {
                    Step::Name(name) => format!(".{name}"),
                    Step::Index => "[]".into(),
                    Step::Splat => "*".into(),
                };
                head.join(".") + &String::from_iter(steps.iter().map(step))
            };
            assert_eq!(Vec::from_iter(references(&code).iter().map(show)).join(" "), expected);
        }
    }
}
