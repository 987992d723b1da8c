//! Whether a rule applies to a resource type, judged by the type's schema.

use super::{
    Decode, Expr, Kind, MatchBy, Origin, Problem, Problems, Protection, Rule, Written, did_you_mean,
};
use crate::value::{Block, Glob, Node, PathError, Pattern, Selector, Sort};

/// One resource type's schema, as a block with its `match_by` and `decode` sees it.
pub struct Resolver<'a> {
    pub type_name: &'a str,
    pub schema: &'a Block,
    pub match_by: &'a [MatchBy],
    pub decode: &'a [Decode],
}

impl Rule {
    pub fn names(&self, type_name: &str) -> bool {
        self.resources.iter().any(|glob| glob.matches(type_name))
    }

    /// Whether the rule applies to a type that it [names](Self::names).
    ///
    /// A path that the type lacks is an error if the type was named in full, outside a pack.
    pub fn applies_to(&self, type_name: &str, schema: &Block) -> Result<bool, Problems> {
        let resolver =
            Resolver { type_name, schema, match_by: &self.match_by, decode: &self.decode };
        if is_strict(&self.origin, &self.resources, type_name) {
            let arguments = self.spelling.paths.iter().map(|(_, path)| path);
            let mut problems =
                resolver.typos(arguments.chain(self.expressions().flat_map(Expr::changed)));
            problems.0.extend(resolver.misuses(&self.spelling, Some(&self.kind)));
            return problems.or(true);
        }
        let when = self.when.as_ref();
        let mut reads = when.into_iter().flat_map(Expr::reads);
        Ok(resolver.has_any(self.spelling.of(&["attributes", "elements"]))
            && resolver.has_any(self.spelling.of(&["only_changed"]))
            && resolver.has_any(self.spelling.of(&["unless_changed"]))
            && resolver.has_any(when.into_iter().flat_map(Expr::changed))
            && reads.all(|read| read.is_guarded || resolver.resolve(&read.path.pattern).is_ok()))
    }

    /// Every path into the resource that the rule's arguments and conditions spell out.
    pub fn paths(&self) -> impl Iterator<Item = &Pattern> {
        let reads = self.expressions().flat_map(Expr::reads).map(|read| &read.path);
        let arguments = self.spelling.paths.iter().map(|(_, path)| path);
        arguments
            .chain(self.expressions().flat_map(Expr::changed))
            .chain(reads)
            .map(|path| &path.pattern)
    }

    /// Its conditions, the bounds of its `clamp`, and its `message`.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let bounds = match &self.kind {
            Kind::Own(own) => own.clamp.as_ref(),
            _ => None,
        };
        self.conditions()
            .chain(bounds.into_iter().flatten())
            .chain(self.as_deny().map(|deny| &deny.message))
    }

    /// `when`, `keep_if` and `same`, where set.
    pub fn conditions(&self) -> impl Iterator<Item = &Expr> {
        self.when.iter().chain(match &self.kind {
            Kind::Own(own) => own.keep_if.as_ref(),
            Kind::Equivalent(equivalent) => equivalent.same.as_ref(),
            _ => None,
        })
    }
}

impl Protection {
    /// Whether it outranks `rule`, and so holds against it.
    pub fn binds(&self, rule: &Rule) -> bool {
        self.origin.rank() > rule.origin.rank()
    }

    pub fn names(&self, type_name: &str) -> bool {
        self.resources.iter().any(|glob| glob.matches(type_name))
    }

    /// As [`Rule::applies_to`].
    pub fn applies_to(&self, type_name: &str, schema: &Block) -> Result<bool, Problems> {
        let resolver =
            Resolver { type_name, schema, match_by: &self.match_by, decode: &self.decode };
        if is_strict(&self.origin, &self.resources, type_name) {
            let mut problems = resolver.typos(self.spelling.paths.iter().map(|(_, path)| path));
            problems.0.extend(resolver.misuses(&self.spelling, None));
            return problems.or(true);
        }
        Ok(resolver.has_any(self.spelling.of(&["attributes"])))
    }
}

/// A pack serves every release of a provider, so what one of them lacks is no mistake.
fn is_strict(origin: &Origin, resources: &[Glob], type_name: &str) -> bool {
    !origin.is_built_in() && resources.iter().any(|glob| *glob.0 == *type_name)
}

impl<'a> Resolver<'a> {
    /// Every place that `pattern` can name. A document, and all inside it, is dynamic.
    pub fn resolve(&self, pattern: &Pattern) -> Result<Vec<Node<'a>>, PathError> {
        let is_decoded =
            |path: &[Selector]| self.decode.iter().any(|it| may_coincide(&it.path.0, path));
        let document = || vec![self.schema.root().item(0)];
        match self.resolve_undecoded(pattern) {
            Ok(_) if is_decoded(&pattern.0) => Ok(document()),
            Err(error)
                if error.found == Sort::String
                    && pattern.0.get(..error.step).is_some_and(is_decoded) =>
            {
                Ok(document())
            }
            found => found,
        }
    }

    pub(super) fn resolve_undecoded(&self, pattern: &Pattern) -> Result<Vec<Node<'a>>, PathError> {
        let keyed = |path: &[Selector]| {
            self.match_by.iter().any(|key| may_coincide(&key.collection.0, path))
        };
        self.schema.root().resolve(pattern, keyed)
    }

    /// Whether one of `paths` exists, or there are none.
    fn has_any<'w>(&self, paths: impl Iterator<Item = &'w Written>) -> bool {
        let mut paths = paths.peekable();
        paths.peek().is_none() || paths.any(|path| self.resolve(&path.pattern).is_ok())
    }

    fn typos<'w>(&self, paths: impl Iterator<Item = &'w Written>) -> Problems {
        Problems(paths.filter_map(|path| self.typo(path)).collect())
    }

    /// What is wrong with a path that leaves the schema before any wildcard in a name.
    pub fn typo(&self, path: &Written) -> Option<Problem> {
        let error = self.resolve(&path.pattern).err()?;
        let reached = Pattern(path.pattern.0.get(..=error.step)?.into());
        let (failed, parent) = reached.0.split_last()?;
        let on_list = matches!(error.found, Sort::List | Sort::Set | Sort::Tuple);
        if reached.is_wild() && (!on_list || Pattern(parent.into()).is_wild()) {
            return None;
        }
        let parent = Pattern(parent.into());
        let found = error.found.name();
        let hint = match (failed, error.found) {
            (Selector::Name(Glob(name)), Sort::Object) => match &**name {
                "prior" | "config" | "planned" if error.step == 0 => {
                    Some(format!("a path starts at the attribute: leave out `{name}.`"))
                }
                "all" if error.step == 0 => Some("write \"*\" for every attribute".into()),
                name => did_you_mean(name, error.names.iter().map(|name| &**name)),
            },
            (_, Sort::Object) => Some(format!("`{parent}` is one object: leave out the index")),
            (Selector::Name(_), _) if on_list => Some(format!(
                "`{parent}` is a {found}: go through `{parent}[0]` or `{parent}[*]`, \
                 or set `match_by` to pick an element by name"
            )),
            (_, _) if on_list => Some(format!("the {found} `{parent}` is shorter than that")),
            (_, Sort::String) => Some(format!(
                "`{parent}` is a string and has no parts; a key with dots goes in brackets: [\"a.b\"], \
                 and `own` and `protect` reach into a document with `decode`"
            )),
            (_, _) => Some(format!(
                "`{parent}` is a {found} and has no parts; a key with dots goes in brackets: [\"a.b\"]"
            )),
        };
        let message = format!("`{}` has no `{reached}`", self.type_name);
        Some(Problem::error(&path.place, message).hint_if(hint))
    }
}

/// Whether one path may name the same place as the other, or a place inside it.
pub fn may_overlap(Pattern(a): &Pattern, Pattern(b): &Pattern) -> bool {
    let starts = |whole: &[Selector], part: &[Selector]| {
        (1..=whole.len()).filter_map(|end| whole.get(..end)).any(|start| may_coincide(start, part))
    };
    starts(a, b) || starts(b, a)
}

/// Whether two paths may name one place. In doubt they may.
fn may_coincide(a: &[Selector], b: &[Selector]) -> bool {
    let agree = |pair: (&Selector, &Selector)| match pair {
        (Selector::Name(a), Selector::Name(b)) => a.matches(&b.0) || b.matches(&a.0),
        (Selector::Index(a), Selector::Index(b)) => a == b,
        _ => true,
    };
    if a.contains(&Selector::Deep) || b.contains(&Selector::Deep) {
        return a.last().zip(b.last()).is_some_and(agree);
    }
    a.len() == b.len() && a.iter().zip(b).all(agree)
}
