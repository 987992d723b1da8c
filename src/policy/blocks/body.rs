//! The arguments that several kinds of block share.

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::Block;
use jiff::civil::Date;

use crate::policy::{
    AddressPattern, Addressed, Arguments, Decode, Expr, Format, MatchBy, Mode, Problem, Reader,
    Spelling,
};
use crate::value::{Glob, Pattern};

/// A block in the course of being read.
pub struct Body<'a, 'p> {
    pub reader: &'a mut Reader<'p>,
    pub arguments: Arguments<'a>,
    pub spelling: Spelling,
}

impl<'a, 'p> Body<'a, 'p> {
    pub fn new(reader: &'a mut Reader<'p>, block: &'a Block, names: &[&'a str]) -> Self {
        let arguments = reader.arguments(block, names, &[]);
        Self { reader, arguments, spelling: Spelling::default() }
    }

    /// Notes an error unless one of `names` is set to more than an empty list.
    pub fn require(&mut self, names: &[&str]) {
        self.arguments.require_any(self.reader, names);
        let set: Vec<_> = names.iter().filter_map(|name| self.arguments.get(name)).collect();
        let empty = |list: &&Expression| list.as_array().is_some_and(|items| items.is_empty());
        if let Some(first) = set.first().filter(|_| set.iter().all(empty)) {
            self.reader.error(*first, "this list is empty, so the block would do nothing");
        }
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        Some(self.reader.text(self.arguments.get(name)?)?.trim().into())
    }

    /// Whether an argument with two choices is set to the one that is not its default.
    pub fn is(&mut self, name: &str, chosen: &str, default: &str) -> bool {
        let given = self.arguments.get(name);
        given.and_then(|given| self.reader.choice(given, &[default, chosen])) == Some(chosen)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.arguments.get(name).and_then(|given| self.reader.flag(given)) == Some(true)
    }

    pub fn condition(&mut self, name: &str, variables: &[&'static str]) -> Option<Expr> {
        self.reader.condition(self.arguments.get(name)?, variables)
    }

    pub fn mode(&mut self) -> Mode {
        if self.is("mode", "audit", "enforce") { Mode::Audit } else { Mode::Enforce }
    }

    /// `rule`, `expires` and `reason`, which a block needs that makes an exception for a time.
    pub fn exception(&mut self) -> Option<(String, Date, String)> {
        for name in ["rule", "expires", "reason"] {
            self.arguments.require(self.reader, name);
        }
        let expires = self.arguments.get("expires").and_then(|given| self.reader.date(given));
        let (rule, reason) = (self.text("rule"), self.text("reason"));
        Some((rule?, expires?, reason?))
    }

    pub fn paths(&mut self, name: &'static str) -> Option<Vec<Pattern>> {
        let written = self.reader.list(self.arguments.get(name)?, Reader::path);
        let patterns = written.iter().map(|path| path.pattern.clone()).collect();
        self.spelling.paths.extend(written.into_iter().map(|path| (name, path)));
        Some(patterns)
    }

    pub fn attributes(&mut self) -> Vec<Pattern> {
        self.require(&["attributes"]);
        self.paths("attributes").unwrap_or_default()
    }

    pub fn match_by(&mut self) -> Vec<MatchBy> {
        let given = self.arguments.get("match_by");
        let read = given.map(|given| self.reader.list(given, Reader::match_by));
        let (keys, written): (_, Vec<_>) = read.into_iter().flatten().unzip();
        self.spelling.paths.extend(written.into_iter().map(|path| ("match_by", path)));
        keys
    }

    pub fn decode(&mut self) -> Vec<Decode> {
        let Some(given) = self.arguments.get("decode") else { return Vec::new() };
        let hint = || Some("write `decode = { json = [a], yaml = [b] }`".to_owned());
        let Some(formats) = given.as_object().filter(|formats| !formats.is_empty()) else {
            self.reader.refuse::<()>(given, "`decode` gives the paths for each format", hint());
            return Vec::new();
        };
        let mut all: Vec<Decode> = Vec::new();
        for (key, paths) in formats.iter() {
            let name = match key {
                ObjectKey::Ident(name) => Some(name.as_str()),
                ObjectKey::Expression(name) => name.as_str(),
            };
            let Some(format) =
                [Format::Json, Format::Yaml].into_iter().find(|it| Some(it.name()) == name)
            else {
                self.reader.refuse::<()>(key, "the formats are `json` and `yaml`", hint());
                continue;
            };
            for path in self.reader.list(paths.expr(), Reader::path) {
                if all.iter().any(|known| known.path == path.pattern) {
                    self.reader.note(Problem::error(&path.place, "`decode` has this path twice"));
                }
                all.push(Decode { path: path.pattern.clone(), format });
                self.spelling.paths.push(("decode", path));
            }
        }
        all
    }

    pub fn addresses(&mut self) -> Vec<Addressed> {
        let Some(given) = self.arguments.get("address") else { return Vec::new() };
        self.require(&["address"]);
        self.reader.list(given, |reader, item| {
            let pattern = AddressPattern::new(&reader.text(item)?);
            if !pattern.text().contains(['.', '*']) {
                let hint = "write one such as \"module.web\" or \"aws_subnet.private\"".to_owned();
                return reader.refuse(item, "this is not an address", hint);
            }
            Some(Addressed { pattern, place: reader.place(item), within: Vec::new() })
        })
    }

    /// Notes an error if a block that enforces has an `address`.
    pub fn refuse_address(&mut self) {
        if let Some(given) = self.arguments.get("address") {
            let message = "this takes no `address`, since a project can change one";
            let hint = "pick the objects by their values, with `when` on a `deny` or a `waive`";
            self.reader.refuse::<()>(given, message, hint.to_owned());
        }
    }

    pub fn resources(&mut self) -> Vec<Glob> {
        self.require(&["resource"]);
        let Some(given) = self.arguments.get("resource") else { return Vec::new() };
        self.reader.list(given, |reader, item| {
            let name = reader.text(item)?;
            let allowed = |c: char| c.is_alphanumeric() || "_-*".contains(c);
            if name.is_empty() || !name.chars().all(allowed) {
                let hint = match name.contains('.') {
                    true => "name the type here, and narrow it with `address`",
                    false => {
                        "write a type such as \"aws_instance\" or \"aws_*\", or a list of them"
                    }
                };
                return reader.refuse(item, "this is not a resource type", hint.to_owned());
            }
            self.spelling.resources.push(reader.place(item));
            Some(Glob(name.into()))
        })
    }
}
