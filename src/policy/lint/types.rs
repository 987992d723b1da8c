//! Resource types that a policy names and no provider has.

use super::schemas::Provider;
use crate::policy::{Layer, Origin, Place, Policy, Problem, did_you_mean};
use crate::value::Glob;

/// One entry of a block's `resource`.
pub struct Named<'a> {
    glob: &'a Glob,
    place: &'a Place,
    origin: &'a Origin,
}

/// A pack serves many releases of a provider, and is left out.
pub fn named(policy: &Policy) -> impl Iterator<Item = Named<'_>> {
    let rules = policy.rules.iter().map(|rule| (&rule.origin, &rule.resources, &rule.spelling));
    let protections = (policy.protections.iter())
        .map(|protection| (&protection.origin, &protection.resources, &protection.spelling));
    let blocks = rules.chain(protections).filter(|(origin, ..)| !origin.is_built_in());
    blocks.flat_map(|(origin, globs, spelling)| {
        globs.iter().zip(&spelling.resources).map(move |(glob, place)| Named {
            glob,
            place,
            origin,
        })
    })
}

/// What a provider's types start with: `google-beta` has those of `google`.
pub fn prefix(provider: &str) -> &str {
    provider.split('-').next().unwrap_or_default()
}

/// Those of the providers called `names` whose schemas are needed to judge `policy`.
pub fn needed<'a>(policy: &Policy, mut names: Vec<&'a str>) -> Vec<&'a str> {
    let is_of =
        |named: &Named<'_>, name: &str| Glob(named.first_word().into()).matches(prefix(name));
    // A type need not start with its provider's name, so one that none claims may be anyone's.
    if named(policy).all(|named| names.iter().any(|name| is_of(&named, name))) {
        names.retain(|name| named(policy).any(|named| is_of(&named, name)));
    }
    names
}

/// The types that start with `wanted`, or with a slip for it that none of `providers` claims.
pub fn meant_for<'a>(policy: &'a Policy, wanted: &str, providers: &[&str]) -> Vec<Named<'a>> {
    let is_meant = |named: &Named<'_>| {
        let word = named.first_word();
        let is_claimed = providers.iter().any(|name| prefix(name) == word);
        let is_near = || word.starts_with(wanted) || strsim::osa_distance(word, wanted) <= 1;
        word == wanted || (!is_claimed && is_near())
    };
    named(policy).filter(is_meant).collect()
}

impl Named<'_> {
    fn first_word(&self) -> &str {
        self.glob.0.split('_').next().unwrap_or_default()
    }

    /// A type of a provider that this folder does not use is no mistake: policies are shared.
    pub fn problem(&self, providers: &[impl Provider]) -> Option<Problem> {
        let Self { glob, place, origin } = self;
        let names = || providers.iter().flat_map(Provider::types);
        if names().any(|name| glob.matches(name)) {
            return None;
        }
        let Some(owner) = providers.iter().find(|one| prefix(one.name()) == self.first_word())
        else {
            let is_near = |name: &&str| {
                name.len().abs_diff(glob.0.len()) <= 4 && strsim::osa_distance(name, &glob.0) <= 1
            };
            let near = names().find(is_near)?;
            let message = format!("no provider here has the resource type `{}`", glob.0);
            return Some(Problem::warning(place, message).hint(format!("did you mean `{near}`?")));
        };
        let message =
            format!("{} {} has no resource type `{}`", owner.name(), owner.version(), glob.0);
        // The organisation's rules also serve folders with other releases of the provider.
        let is_warning = glob.is_wild() || origin.layer == Layer::Organisation;
        Some(
            Problem { is_warning, ..Problem::error(place, message) }
                .hint_if(did_you_mean(&glob.0, names())),
        )
    }
}
