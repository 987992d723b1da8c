//! The ways down from a site, with the parts of its three values paired up.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::pairing::{Keying, Pairs};
use super::site::{Compared, Shape, Site, Walk};
use crate::value::{MapKind, NULL, Step, Text, Type, Value};

/// Stands for a value that exists but cannot be told apart from its neighbours.
static UNTOLD: LazyLock<Value> = LazyLock::new(|| Value::unknown(Type::Dynamic));

/// A [`Side`](super::site::Side) without its position.
#[derive(Clone, Copy)]
pub struct Glimpse<'a> {
    pub value: &'a Value,
    pub present: bool,
    index: u32,
}

impl<'a> Glimpse<'a> {
    fn absent(value: &'a Value) -> Self {
        Self { value, present: false, index: 0 }
    }

    /// What has been `found` in `whole`.
    fn of(whole: &'a Value, found: Option<&'a Value>, index: usize) -> Self {
        match found {
            Some(value) => Self { value, present: true, index: index as u32 },
            None => Self::absent(if whole.is_unknown() { whole } else { &NULL }),
        }
    }

    fn field(map: &'a Value, name: &str) -> Self {
        Self::of(map, map.fields().get(name), 0)
    }

    fn item(list: &'a Value, index: Option<usize>) -> Self {
        Self::of(list, index.and_then(|at| list.items().get(at)), index.unwrap_or_default())
    }

    /// The index of this element in its list or set.
    pub fn index(&self) -> Option<usize> {
        self.present.then_some(self.index as usize)
    }
}

/// A [`Site`] as the one above it sees it. It has no path, so a collection can have very many.
pub struct Branch<'a> {
    pub step: Step,
    pub config: Glimpse<'a>,
    pub prior: Glimpse<'a>,
    pub planned: Glimpse<'a>,
    pub doubtful: bool,
    pub nameless: bool,
}

impl<'a> Branch<'a> {
    pub fn side(&self, compared: Compared) -> Glimpse<'a> {
        match compared {
            Compared::Config => self.config,
            Compared::Planned => self.planned,
        }
    }
}

impl Walk<'_> {
    /// Those that `wanted` accepts: the compared value's first, then those that only prior has.
    pub fn branches<'a>(&self, site: &Site<'a>, wanted: impl Fn(&Step) -> bool) -> Vec<Branch<'a>> {
        match self.shape(site) {
            Shape::Leaf => Vec::new(),
            Shape::Object | Shape::Map => self.fields(site, wanted),
            Shape::Seq => self.elements(site, wanted),
        }
    }

    fn fields<'a>(&self, site: &Site<'a>, wanted: impl Fn(&Step) -> bool) -> Vec<Branch<'a>> {
        let (compared, prior) = (site.side(self.compared).value, site.prior.value);
        let keyed =
            [compared, prior].iter().any(|value| matches!(value, Value::Map(MapKind::Map(_), _)));
        let step = |name: &Text| {
            if keyed { Step::Key(name.clone()) } else { Step::Attribute(name.clone()) }
        };
        let names = compared.fields().keys().chain(prior.fields().keys());
        let names: BTreeSet<&Text> = names.filter(|name| wanted(&step(name))).collect();
        let branch = |name: &Text| {
            let [config, prior, planned] = [&site.config, &site.prior, &site.planned]
                .map(|side| Glimpse::field(side.value, name));
            let doubtful = site.doubtful;
            Branch { step: step(name), config, prior, planned, doubtful, nameless: false }
        };
        names.into_iter().map(branch).collect()
    }

    fn elements<'a>(&self, site: &Site<'a>, wanted: impl Fn(&Step) -> bool) -> Vec<Branch<'a>> {
        let keying = self.keying(site);
        let (compared, prior) = (site.side(self.compared).value, site.prior.value);
        let (third, third_of, open) = self.pair_third(site, &keying);
        let live = self.pair(site, &keying, compared.items(), prior.items());
        let spare_third = third.items().len() > third_of.iter().flatten().count();
        let spare_prior = live.right.iter().any(|element| element.partner.is_none());

        let from_compared =
            (live.left.iter().enumerate()).map(|(at, left)| (Some(at), left.partner, left));
        let from_prior = (live.right.iter().enumerate())
            .filter(|(_, right)| right.partner.is_none())
            .map(|(at, right)| (None, Some(at), right));
        let mut branches = Vec::new();
        for (in_compared, in_prior, element) in from_compared.chain(from_prior) {
            let index = in_compared.or(in_prior).unwrap_or_default();
            let step = Step::Element { index, identity: element.identity.clone() };
            if !wanted(&step) {
                continue;
            }
            let ours = Glimpse::item(compared, in_compared);
            let other = match in_compared.map(|at| third_of.get(at).copied().flatten()) {
                Some(None) if spare_third => Glimpse::absent(&UNTOLD),
                found => Glimpse::item(third, found.flatten()),
            };
            // Only the configuration's unknowns are known by the time of the apply's plan.
            let (config, planned, is_open) = match self.compared {
                Compared::Config => (ours, other, element.open),
                Compared::Planned => {
                    (other, ours, other.index().is_some_and(|at| open.get(at) == Some(&true)))
                }
            };
            branches.push(Branch {
                step,
                config,
                prior: Glimpse::item(prior, in_prior),
                planned,
                doubtful: site.doubtful || (is_open && (spare_prior || in_prior.is_some())),
                nameless: element.nameless,
            });
        }
        branches
    }

    /// The value that is neither the compared one nor prior, its element for each of the compared
    /// value's, and for each element of config whether it is open.
    fn pair_third<'a>(
        &self,
        site: &Site<'a>,
        keying: &Keying<'_>,
    ) -> (&'a Value, Vec<Option<usize>>, Vec<bool>) {
        let (config, planned) = (site.config.value, site.planned.value);
        let third = if self.compared == Compared::Config { planned } else { config };
        if third.items().is_empty() {
            return (third, Vec::new(), Vec::new());
        }
        let mut pairs: Pairs = self.pair(site, keying, config.items(), planned.items());
        // A provider keeps a list's order, so positions settle what identities could not.
        if !planned.is_set() && config.items().len() == planned.items().len() {
            for (at, (left, right)) in pairs.left.iter_mut().zip(&mut pairs.right).enumerate() {
                if left.partner.is_none()
                    && right.partner.is_none()
                    && (left.nameless || right.nameless)
                {
                    (left.partner, right.partner) = (Some(at), Some(at));
                }
            }
        }
        let open = pairs.left.iter().map(|element| element.open).collect();
        let from_compared =
            if self.compared == Compared::Config { pairs.left } else { pairs.right };
        (third, from_compared.iter().map(|element| element.partner).collect(), open)
    }
}
