//! Which [differences](super::diff) are real: those of the leaves, other than the provider's unknowns.

use crate::engine::walk::diff::Diff;
use crate::engine::walk::documents::Documents;
use crate::engine::walk::site::{Compared, Shape, Site, Walk, covers, next_steps};
use crate::policy::Rule;
use crate::value::{Pattern, Selector, Step, Value};

pub struct Difference {
    pub path: Vec<Step>,
    /// False for an unknown in the configuration, which may turn out equal.
    pub certain: bool,
}

/// The values to compare: config with prior in the first stage, and planned with prior later.
///
/// In the first stage, planned is the plain answer. It tells a deletion from a value that the
/// configuration never set.
#[derive(Clone)]
pub struct Comparison<'a> {
    pub root: Site<'a>,
    pub compared: Compared,
    /// The provider does not tell null from empty.
    pub legacy: bool,
}

impl<'a> Comparison<'a> {
    /// The `changed` function; `None` is unknown. Nothing changes in an object that only comes or goes.
    pub fn changed(&self, rule: &Rule, paths: &[Pattern]) -> Option<bool> {
        if !self.root.prior.present || !self.root.side(self.compared).present {
            return Some(false);
        }
        let walk = Walk { decode: &rule.decode, ..Walk::new(self.compared, &rule.match_by, &[]) };
        let documents = Documents::of(&self.root, &walk);
        let root = documents.as_ref().map_or_else(|| self.root.clone(), Documents::root);
        let found = Comparison { root: root.clone(), ..*self }.find(&root, &walk, paths);
        let mut found =
            found.iter().filter(|found| !found.certain || covers(paths, &found.path)).peekable();
        let any = found.peek().is_some();
        if found.any(|found| found.certain) { Some(true) } else { (!any).then_some(false) }
    }

    /// Every real difference at or below `site`.
    pub fn all(&self, site: &Site<'a>, walk: &Walk<'_>) -> Vec<Difference> {
        self.find(site, walk, &[Pattern(vec![Selector::Deep])])
    }

    /// Whether config has nothing at `site`, and that deletes nothing.
    fn is_unset(&self, site: &Site<'a>) -> bool {
        let (config, prior) = (site.config.value, site.prior.value);
        let stays = site.planned.value == prior || (self.legacy && prior.is_zero());
        let is_providers = site.node.is_computed() || self.compared == Compared::Planned;
        (config.is_null() && is_providers)
            || (config.is_empty() && config.as_str().is_none() && stays)
    }

    fn find(&self, site: &Site<'a>, walk: &Walk<'_>, paths: &[Pattern]) -> Vec<Difference> {
        let mut found = Vec::new();
        self.visit(site, walk, paths, &mut found);
        found
    }

    fn visit(
        &self,
        site: &Site<'a>,
        walk: &Walk<'_>,
        paths: &[Pattern],
        found: &mut Vec<Difference>,
    ) {
        let (compared, prior) = (site.side(walk.compared).value, site.prior.value);
        let first_stage = walk.compared == Compared::Config;
        let blurred = (self.legacy || first_stage) && compared.is_empty() && prior.is_empty();
        if blurred || (first_stage && self.is_unset(site)) {
            return;
        }
        let here = |certain: bool| Difference {
            path: site.path.clone(),
            certain: certain && !site.doubtful,
        };
        let (differing, is_reordered) = match walk.diff(site, next_steps(paths, &site.path)) {
            Diff::Same => return,
            Diff::Whole if site.config.value.is_unknown() && compared.is_unknown() => {
                return found.push(here(false));
            }
            // The provider's unknown must not cover an edit of the configuration.
            Diff::Whole if compared.is_unknown() => {
                return self.visit(
                    site,
                    &Walk { compared: Compared::Config, ..*walk },
                    paths,
                    found,
                );
            }
            Diff::Whole => {
                found.push(here(true));
                // Where a value changes its shape, all that either shape holds comes or goes.
                if !compared.is_empty() && !prior.is_empty() {
                    for value in [compared, prior].into_iter().filter(|value| value.is_container())
                    {
                        self.visit(&site.alone(value, walk.compared), walk, paths, found);
                    }
                }
                return;
            }
            Diff::Parts { differing, is_reordered } => (differing, is_reordered),
        };
        let shape = walk.shape(site);
        let shrank = || {
            shape == Shape::Seq
                && differing.iter().any(|branch| !branch.config.present)
                && !compared.children().chain(prior.children()).any(Value::is_container)
        };
        if (first_stage && shrank()) || (!first_stage && is_reordered) {
            found.push(here(!compared.is_set() || !compared.has_unknown()));
        }
        let before = found.len();
        for child in differing.iter().map(|branch| site.down(branch)) {
            let start = found.len();
            self.visit(&child, walk, paths, found);
            let (leads, lives) = (child.side(walk.compared).present, child.prior.present);
            // An unknown member of a set may turn out to be the one that seems to go.
            if compared.is_set()
                && !leads
                && site.config.value.has_unknown()
                && !child.prior.value.is_container()
            {
                found.iter_mut().skip(start).for_each(|difference| difference.certain = false);
            }
            // An entry that comes or goes is a difference even if it has no leaves.
            if shape != Shape::Object && found.len() == start && leads != lives && !first_stage {
                let provider_made = child.planned.value.is_unknown();
                found.extend(
                    (!provider_made)
                        .then(|| Difference { path: child.path.clone(), certain: true }),
                );
            }
        }
        if found.len() == before && walk.appears_or_vanishes(site) {
            found.push(here(true));
        }
    }
}
