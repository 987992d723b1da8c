//! What only the state can tell against a policy: addresses that cover nothing, and tainted objects.

use std::collections::{BTreeMap, BTreeSet};

use super::addresses::{AddressIndex, Addresses};
use crate::policy::{Addressed, Policy, address_steps, did_you_mean};
use crate::report::terminal::say;
use crate::value::Text;

#[derive(Default)]
pub struct Warnings {
    /// The patterns of each rule, until they have been held against the state.
    patterns: Vec<Vec<Addressed>>,
    /// The type of each tainted object that the CLI has loaded, until a proxy has been told of it.
    tainted: BTreeMap<Text, Option<Text>>,
    /// Whether the command can replace an object.
    replaces: bool,
}

impl Warnings {
    /// For a command that makes a plan. One that destroys `replaces` nothing.
    pub fn new(policy: &Policy, replaces: bool) -> Self {
        let patterns = policy.rules.iter().map(|rule| rule.addresses.clone()).collect();
        Self { patterns, tainted: BTreeMap::new(), replaces }
    }

    /// Warns, once, of each rule whose `address` covers nothing. An empty state proves no mistake.
    pub fn check_addresses(&mut self, index: &AddressIndex) {
        let is_used = |given: &Addressed| index.all().any(|address| given.pattern.covers(address));
        let unused = std::mem::take(&mut self.patterns)
            .into_iter()
            .filter(|all| index.all().next().is_some() && !all.iter().any(is_used))
            .flatten()
            .map(|given| (given.place.to_string(), given.pattern.text().to_owned()));
        for (place, text) in BTreeSet::from_iter(unused) {
            let names = BTreeSet::from_iter(index.all().flat_map(|address| names_for(address)));
            let hint = did_you_mean(&text, names.iter().map(String::as_str));
            let hint = hint.unwrap_or("the CLI's `state list` shows those that there are".into());
            say(format_args!(
                "warning: {place}: no object in the state has the address `{text}`; {hint}"
            ));
        }
    }

    /// The CLI has loaded the object at one of `addresses`, so no `-target` leaves it out.
    pub fn loaded(&mut self, index: &AddressIndex, type_name: &Text, addresses: Addresses) {
        for address in
            addresses.into_iter().filter(|it| self.replaces && index.tainted().contains(it))
        {
            self.tainted.entry(address).or_insert(Some(type_name.clone()));
        }
    }

    /// The tainted objects of this type that have not been asked for yet.
    pub fn take_tainted(&mut self, type_name: &str) -> Vec<Text> {
        let taken = self
            .tainted
            .iter_mut()
            .filter_map(|(address, ty)| ty.take_if(|ty| **ty == *type_name).map(|_| address));
        taken.cloned().collect()
    }
}

/// Each module on the way to `address` and then its resource, without its key and with it.
fn names_for(address: &str) -> Vec<String> {
    let (mut start, mut names) = (String::new(), Vec::new());
    for part in address_steps(address).flat_map(|(name, key)| [name, key]) {
        start.push_str(part);
        names.push(start.clone());
    }
    names
}
