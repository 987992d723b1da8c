//! The patterns of `address`, and which stored objects they cover.

use super::{Place, Rule};
use crate::value::{Glob, Text};

/// An address has at most this many keys that a pattern may leave out, from the right.
const MAX_KEYS: usize = 8;

/// An address, or the start of one, in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddressPattern(Glob);

/// A pattern where a policy has it.
#[derive(Clone, Debug)]
pub struct Addressed {
    pub pattern: AddressPattern,
    pub place: Place,
    /// Those of the `use` that brought its rule, of which one must cover the object too.
    pub within: Vec<Addressed>,
}

impl Addressed {
    pub fn covers(&self, address: &str) -> bool {
        self.pattern.covers(address)
            && (self.within.is_empty() || any_covers(&self.within, address))
    }
}

fn any_covers(patterns: &[Addressed], address: &str) -> bool {
    patterns.iter().any(|given| given.covers(address))
}

/// Whether a block with these `patterns` may act on an object that is stored at one of `addresses`.
pub fn cover(patterns: &[Addressed], addresses: &[Text]) -> bool {
    patterns.is_empty()
        || (!addresses.is_empty() && addresses.iter().all(|it| any_covers(patterns, it)))
}

/// The module that holds the object at `address`, and the object's type.
pub fn module_and_type(address: &str) -> (&str, &str) {
    let (names, key) = steps(address).last().unwrap_or_default();
    let module = address.get(..address.len().saturating_sub(names.len() + key.len()));
    (
        module.unwrap_or_default(),
        names.trim_start_matches('.').split('.').next().unwrap_or_default(),
    )
}

impl AddressPattern {
    pub fn new(text: &str) -> Self {
        Self(Glob(text.trim().into()))
    }

    pub fn text(&self) -> &str {
        &self.0.0
    }

    /// Whether it names `address`, or a module or resource that holds it. A module or resource
    /// that it names without a key stands for all its instances.
    pub fn covers(&self, address: &str) -> bool {
        let mut spellings = vec![String::new()];
        for (name, key) in steps(address) {
            spellings.iter_mut().for_each(|spelling| spelling.push_str(name));
            if !key.is_empty() {
                let keyed = Vec::from_iter(spellings.iter().map(|start| format!("{start}{key}")));
                spellings.truncate(1 << (MAX_KEYS - 1));
                spellings.splice(..0, keyed);
            }
            if spellings.iter().any(|spelling| self.0.matches(spelling)) {
                return true;
            }
        }
        false
    }
}

/// Each module of `address` and then its resource: two words, and the key in brackets if there is one.
pub fn steps(mut address: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let second = address.get(1..)?.find('.')? + 2;
        let end = address.get(second..)?.find(['.', '[']).map_or(address.len(), |at| second + at);
        let (name, rest) = address.split_at_checked(end)?;
        let key;
        (key, address) = rest.split_at_checked(key_length(rest))?;
        Some((name, key))
    })
}

/// The length of the `[0]` or `["text"]` that `rest` starts with.
fn key_length(rest: &str) -> usize {
    let (mut quoted, mut escaped) = (false, false);
    let mut closes = |letter| {
        quoted ^= letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
        letter == ']' && !quoted
    };
    rest.strip_prefix('[').and_then(|inside| inside.find(&mut closes)).map_or(0, |at| at + 2)
}

impl Rule {
    /// Whether its `address` lets it act on an object that is stored at one of `addresses`.
    pub fn covers(&self, addresses: &[Text]) -> bool {
        cover(&self.addresses, addresses)
    }

    /// Whether the object may be at its `address`, as one may whose address is not known.
    pub fn may_cover(&self, addresses: &[Text]) -> bool {
        self.addresses.is_empty()
            || addresses.is_empty()
            || addresses.iter().any(|it| any_covers(&self.addresses, it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_what_it_names_and_all_inside_that() {
        let deep = r#"module.web["a.b]"].module.db.aws_subnet.private[0]"#;
        for (pattern, address, covers) in [
            ("aws_subnet.private", "aws_subnet.private", true),
            ("aws_subnet.private", r#"aws_subnet.private["x"]"#, true),
            ("aws_subnet.private", "aws_subnet.private_2", false),
            ("aws_subnet.private", "module.web.aws_subnet.private", false),
            ("aws_subnet.private[1]", "aws_subnet.private[1]", true),
            ("aws_subnet.private[1]", "aws_subnet.private[10]", false),
            ("aws_subnet.private[1]", "aws_subnet.private", false),
            ("aws_subnet", "aws_subnet.private", false),
            ("module", deep, false),
            ("module.web", deep, true),
            ("module.web", "module.web2.a.b", false),
            ("module.db", deep, false),
            ("*.module.db", deep, true),
            ("module.web.module.db.aws_subnet.private", deep, true),
            (r#"module.web["a*"]"#, deep, true),
            (r#"module.web["a"#, deep, false),
            (r#"module.web["c"]"#, deep, false),
            (r#"a.b["x\"]"]"#, r#"a.b["x\"]"]"#, true),
            ("a.b?", "a.bc", false),
            ("*", "a.b", true),
        ] {
            assert_eq!(AddressPattern::new(pattern).covers(address), covers, "{pattern} {address}");
        }
    }
}
