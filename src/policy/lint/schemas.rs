//! What the providers' schemas show: types and paths that do not exist, or that a rule cannot touch.

use anyhow::Result;

use super::types::named;
use crate::policy::{
    Decode, Expr, Kind, MatchBy, Origin, Policy, Problem, Resolver, Rule, Spelling, Written,
};
use crate::value::{Block, Glob, Node, Sort};

/// An installed provider.
pub trait Provider {
    /// The last part of its address, such as `aws`.
    fn name(&self) -> &str;
    fn version(&self) -> &str;
    fn types(&self) -> impl Iterator<Item = &str>;
    fn schema(&self, type_name: &str) -> Result<Option<Block>>;
}

/// A rule or a protection.
struct Subject<'a> {
    origin: &'a Origin,
    resources: &'a [Glob],
    match_by: &'a [MatchBy],
    decode: &'a [Decode],
    spelling: &'a Spelling,
    rule: Option<&'a Rule>,
}

/// A pack serves many releases of a provider, and is left out.
fn subjects(policy: &Policy) -> impl Iterator<Item = Subject<'_>> {
    let rules = policy.rules.iter().map(|rule| Subject {
        origin: &rule.origin,
        resources: &rule.resources,
        match_by: &rule.match_by,
        decode: &rule.decode,
        spelling: &rule.spelling,
        rule: Some(rule),
    });
    let protections = policy.protections.iter().map(|protection| Subject {
        origin: &protection.origin,
        resources: &protection.resources,
        match_by: &protection.match_by,
        decode: &protection.decode,
        spelling: &protection.spelling,
        rule: None,
    });
    rules.chain(protections).filter(|subject| !subject.origin.is_built_in())
}

fn types<P: Provider>(providers: &[P]) -> impl Iterator<Item = (&str, &P)> {
    providers.iter().flat_map(|provider| provider.types().map(move |name| (name, provider)))
}

pub fn problems(policy: &Policy, providers: &[impl Provider]) -> Result<Vec<Problem>> {
    let mut found: Vec<_> = named(policy).filter_map(|named| named.problem(providers)).collect();
    for subject in subjects(policy) {
        let mut unseen: Vec<&Written> = subject.paths().collect();
        let (mut first, mut acts) = (None, false);
        for (name, provider) in types(providers) {
            let is_named = subject.resources.iter().any(|glob| *glob.0 == *name);
            let is_open = !acts || !unseen.is_empty();
            let is_matched = || subject.resources.iter().any(|glob| glob.matches(name));
            if !(is_named || (is_open && is_matched())) {
                continue;
            }
            let Some(schema) = provider.schema(name)? else { continue };
            let resolver = Resolver {
                type_name: name,
                schema: &schema,
                match_by: subject.match_by,
                decode: subject.decode,
            };
            let is_settled = |path: &Written| {
                resolver.resolve(&path.pattern).is_ok()
                    || (is_named && resolver.typo(path).is_some())
            };
            unseen.retain(|path| !is_settled(path));
            acts |= is_named
                || subject.rule.is_none_or(|rule| rule.applies_to(name, &schema).unwrap_or(false));
            if is_named {
                found.extend(subject.mistakes(&resolver));
            }
            first = first.or(Some((name, schema)));
        }
        if let Some((name, schema)) = first {
            found.extend(subject.unmatched(&unseen, acts, name, &schema));
        }
    }
    Ok(found)
}

impl Subject<'_> {
    fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.rule.into_iter().flat_map(Rule::expressions)
    }

    /// Every path that has to exist for the block to do all that it says.
    fn paths(&self) -> impl Iterator<Item = &Written> {
        let reads = self.expressions().flat_map(Expr::reads).filter(|read| !read.is_guarded);
        (self.spelling.paths.iter().map(|(_, path)| path))
            .chain(self.expressions().flat_map(Expr::changed))
            .chain(reads.map(|read| &read.path))
    }

    /// What is wrong for a type that the block names in full.
    fn mistakes(&self, resolver: &Resolver<'_>) -> Vec<Problem> {
        let mut found: Vec<Problem> = self.paths().filter_map(|path| resolver.typo(path)).collect();
        found.extend(resolver.misuses(self.spelling, self.rule.map(|rule| &rule.kind)));
        // One read that works in a condition may be the fallback for those that do not.
        for condition in self.expressions() {
            let guarded = condition.reads().iter().filter(|read| read.is_guarded);
            let typos: Option<Vec<_>> = guarded.map(|read| resolver.typo(&read.path)).collect();
            found.extend(
                typos.into_iter().flatten().map(|typo| Problem { is_warning: true, ..typo }),
            );
        }
        for (argument, path) in &self.spelling.paths {
            let places = resolver.resolve(&path.pattern).unwrap_or_default();
            let reasons: Option<Vec<_>> =
                places.iter().map(|place| self.untouchable(argument, *place)).collect();
            if let Some(reason) = reasons.unwrap_or_default().first() {
                let message =
                    format!("the rule can never act on this in `{}`: {reason}", resolver.type_name);
                found.push(Problem::warning(&path.place, message));
            }
        }
        found
    }

    fn untouchable(&self, argument: &str, place: Node<'_>) -> Option<&'static str> {
        let plain = place.attribute.filter(|attribute| attribute.nested.is_none());
        match (&self.rule?.kind, argument) {
            (_, "attributes" | "elements") if place.write_only => Some("it is write-only"),
            (_, "elements")
                if !matches!(place.sort(), Sort::List | Sort::Set | Sort::Map | Sort::Dynamic) =>
            {
                Some("it is no list, set or map; name it in `attributes`")
            }
            (Kind::Fill(_) | Kind::Recompute(_), "attributes") if !plain?.computed => {
                Some("the provider does not compute it")
            }
            (Kind::Reveal(_), "attributes") if !plain?.configurable => {
                Some("it cannot be configured")
            }
            _ => None,
        }
    }

    /// Warnings about what no type has. `name` and `schema` are one of the types matched.
    fn unmatched(
        &self,
        unseen: &[&Written],
        acts: bool,
        name: &str,
        schema: &Block,
    ) -> Vec<Problem> {
        let resolver =
            Resolver { type_name: name, schema, match_by: self.match_by, decode: self.decode };
        let lacking = unseen.iter().map(|path| {
            let message = format!("no type that this block matches has `{}`", path.pattern);
            Problem::warning(&path.place, message)
                .hint_if(resolver.typo(path).and_then(|typo| typo.hint))
        });
        let message = "this rule can never act: no type that it matches has all that it needs";
        let idle =
            (!acts && unseen.is_empty()).then(|| Problem::warning(&self.origin.place, message));
        lacking.chain(idle).collect()
    }
}
