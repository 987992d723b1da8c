//! Paths as policies write them, with wildcards.

use std::fmt;

use super::path::push_name;
use super::{Step, Text};

/// Text in which `*` stands for any run of characters, and nothing else is special.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Glob(pub Text);

impl Glob {
    pub fn is_wild(&self) -> bool {
        self.0.contains('*')
    }

    pub fn matches(&self, text: &str) -> bool {
        let Some((first, tail)) = self.0.split_once('*') else {
            return *self.0 == *text;
        };
        let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
        let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        let find_all = |inner| {
            middle.split('*').try_fold(inner, |rest: &str, part| Some(rest.split_once(part)?.1))
        };
        inner.and_then(find_all).is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// `.name` or `["name"]`: an attribute, a key, or an element's identity.
    Name(Glob),
    /// `[0]`: an element by position, or a key that is this number.
    Index(usize),
    /// `[*]`: any one step.
    Each,
    /// `**`: any number of steps, none included.
    Deep,
}

impl Selector {
    fn accepts(&self, step: &Step) -> bool {
        match (self, step) {
            (Self::Each | Self::Deep, _) => true,
            (Self::Name(glob), Step::Attribute(name) | Step::Key(name)) => glob.matches(name),
            (Self::Name(glob), Step::Element { identity, .. }) => {
                identity.as_ref().is_some_and(|identity| glob.matches(identity))
            }
            (Self::Index(wanted), Step::Element { index, .. }) => wanted == index,
            (Self::Index(wanted), Step::Attribute(name) | Step::Key(name)) => {
                name.starts_with(|c: char| c.is_ascii_digit()) && **name == wanted.to_string()
            }
        }
    }
}

/// A path with wildcards, of at most [`Pattern::MAX_STEPS`] selectors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(pub Vec<Selector>);

/// How far a path has got through a pattern: a bit for each selector that may come next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    next: u64,
    /// The path ends exactly where the pattern does.
    pub exact: bool,
    /// The path, or a part of it from its start, matches.
    pub inside: bool,
}

impl Progress {
    /// Whether a longer path may end exactly where the pattern does.
    pub fn may_go_on(self) -> bool {
        self.next.count_ones() > u32::from(self.exact)
    }

    /// Whether this path or a longer one is inside the pattern.
    pub fn is_live(self) -> bool {
        self.inside || self.next != 0
    }
}

impl Pattern {
    pub const MAX_STEPS: usize = 63;

    /// The progress of the empty path.
    pub fn start(&self) -> Progress {
        self.settle(1, false)
    }

    pub fn advance(&self, from: Progress, step: &Step) -> Progress {
        let mut next = 0;
        for (at, selector) in self.selectors() {
            if from.next & (1 << at) != 0 && selector.accepts(step) {
                next |= if *selector == Selector::Deep { 1 << at } else { 2 << at };
            }
        }
        self.settle(next, from.inside)
    }

    pub fn progress<'a>(&self, path: impl IntoIterator<Item = &'a Step>) -> Progress {
        path.into_iter().fold(self.start(), |progress, step| self.advance(progress, step))
    }

    /// Whether a name in it has a wildcard, or it skips levels.
    pub fn is_wild(&self) -> bool {
        self.0.iter().any(|selector| match selector {
            Selector::Name(glob) => glob.is_wild(),
            other => *other == Selector::Deep,
        })
    }

    fn selectors(&self) -> impl Iterator<Item = (usize, &Selector)> {
        self.0.iter().enumerate().take(Self::MAX_STEPS)
    }

    fn settle(&self, mut next: u64, inside: bool) -> Progress {
        for (at, selector) in self.selectors() {
            if *selector == Selector::Deep && next & (1 << at) != 0 {
                next |= 2 << at;
            }
        }
        let end = u32::try_from(self.0.len()).ok().and_then(|length| 1u64.checked_shl(length));
        let exact = end.is_some_and(|end| next & end != 0);
        Progress { next, exact, inside: inside || exact }
    }
}

/// One spelling for each meaning. Records are filed under it, so it must not change.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        for selector in &self.0 {
            match selector {
                Selector::Name(glob) => push_name(&mut text, &glob.0),
                Selector::Index(index) => text.push_str(&format!("[{index}]")),
                Selector::Each => text.push_str("[*]"),
                Selector::Deep => text.push_str(if text.is_empty() { "**" } else { ".**" }),
            }
        }
        f.write_str(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_star_is_special() {
        for (glob, text, matches) in [
            ("lb.example.com/*", "lb.example.com/a", true),
            ("lb.example.com/*", "lb-example.com/a", false),
            ("aws_*_layer", "aws_layer", false),
            ("a*b*c", "a-b-b-c", true),
            ("a*b*c", "a-c", false),
            ("*", "", true),
            ("[a]?", "[a]?", true),
        ] {
            assert_eq!(Glob(glob.into()).matches(text), matches, "{glob} on {text}");
        }
    }

    #[test]
    fn any_depth_includes_none() {
        let pattern = Pattern(vec![Selector::Deep, Selector::Name(Glob("*_id".into()))]);
        let reach = |names: &[&str]| {
            let path: Vec<_> = names.iter().map(|name| Step::Attribute((*name).into())).collect();
            let progress = pattern.progress(&path);
            (progress.exact, progress.inside)
        };
        assert_eq!(reach(&["vpc_id"]), (true, true));
        assert_eq!(reach(&["a", "b", "vpc_id"]), (true, true));
        assert_eq!(reach(&["vpc_id", "x"]), (false, true));
        assert_eq!(reach(&["a", "id"]), (false, false));
    }
}
