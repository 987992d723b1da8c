//! The one definition of what differs between a value and prior. The check, `changed()`, `fill`,
//! `explain` and `suggest` each decide only which of the differences matter to them.

use super::branch::Branch;
use super::site::{Compared, Shape, Site, Walk};
use crate::policy::MatchBy;
use crate::value::{Glob, NULL, Node, Pattern, Selector, Step, Text, Value};

/// How the values at one site differ.
pub enum Diff<'a> {
    Same,
    /// They have no parts to compare: one is plain or unknown, they are of two kinds, or both are empty.
    Whole,
    Parts {
        /// The attributes, entries and elements that differ, or that only one side has.
        differing: Vec<Branch<'a>>,
        /// The elements that both sides have are in another order.
        is_reordered: bool,
    },
}

/// How `planned` differs from `prior` at `node`. Elements pair up by their attribute `identity`, if there is one.
pub fn diff<'a>(
    node: Node<'a>,
    [prior, planned]: [&'a Value; 2],
    identity: Option<&Text>,
) -> Diff<'a> {
    let by = |name: &Text| MatchBy {
        collection: Pattern(Vec::new()),
        identity: Pattern(vec![Selector::Name(Glob(name.clone()))]),
    };
    let site = Site::at(node, [&NULL, prior, planned]);
    Walk::new(Compared::Planned, identity.map(by).as_slice(), &[]).diff(&site, |_| true)
}

impl Walk<'_> {
    /// How the compared value differs from prior at `site`, in the parts that are `wanted`.
    pub fn diff<'a>(&self, site: &Site<'a>, wanted: impl Fn(&Step) -> bool) -> Diff<'a> {
        let (ours, prior) = (site.side(self.compared).value, site.prior.value);
        if site.node.write_only || (ours == prior && !self.comes_or_goes(site)) {
            return Diff::Same;
        }
        let shape = self.shape(site);
        if shape == Shape::Leaf || (ours.is_empty() && prior.is_empty()) {
            return Diff::Whole;
        }
        let mut differing = self.branches(site, wanted);
        let staying = differing.iter().filter(|branch| branch.side(self.compared).present);
        let is_reordered = shape == Shape::Seq
            && !ours.is_set()
            && !staying.filter_map(|branch| branch.prior.index()).is_sorted();
        differing.retain(|branch| {
            let (ours, prior) = (branch.side(self.compared), branch.prior);
            ours.value != prior.value || (shape != Shape::Object && ours.present != prior.present)
        });
        Diff::Parts { differing, is_reordered }
    }

    /// Whether `site` is an element that only one side has.
    pub fn comes_or_goes(&self, site: &Site<'_>) -> bool {
        site.is_element() && site.side(self.compared).present != site.prior.present
    }

    /// Whether `site` is an object that only one side has.
    pub fn appears_or_vanishes(&self, site: &Site<'_>) -> bool {
        self.shape(site) == Shape::Object
            && site.side(self.compared).value.is_null() != site.prior.value.is_null()
    }
}
