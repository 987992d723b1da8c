//! What only the state can tell against a policy.

use std::collections::{BTreeMap, BTreeSet};

use super::addresses::{AddressIndex, Addresses};
use crate::policy::{Addressed, Mode, Policy, Rule, address_steps, did_you_mean};
use crate::report::terminal::say;
use crate::value::Text;

#[derive(Default)]
pub struct Warnings {
    /// The patterns of each rule, until they have been held against the state.
    patterns: Vec<Vec<Addressed>>,
    /// The rules with `on_replace = "keep"`.
    handing_on: Vec<Rule>,
    /// For each tainted object that the CLI has loaded, its warning until that is given.
    tainted: BTreeMap<Text, Option<String>>,
}

impl Warnings {
    /// For a command that makes a plan. One that destroys `replaces` nothing.
    pub fn new(policy: &Policy, replaces: bool) -> Self {
        let hands_on = |rule: &&Rule| rule.hands_on() && rule.mode == Mode::Enforce && replaces;
        Self {
            patterns: policy.rules.iter().map(|rule| rule.addresses.clone()).collect(),
            handing_on: policy.rules.iter().filter(hands_on).cloned().collect(),
            tainted: BTreeMap::new(),
        }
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
    pub fn loaded(&mut self, index: &AddressIndex, type_name: &str, addresses: Addresses) {
        for address in addresses.into_iter().filter(|address| index.is_tainted(address)) {
            let covers =
                |rule: &&Rule| rule.names(type_name) && rule.covers(std::slice::from_ref(&address));
            let Some(rule) = self.handing_on.iter().find(covers) else { continue };
            let warning = format!(
                "warning: {address} is tainted, so the object that replaces it gets the \
                 configuration as written, and not the values that {} keeps. To keep \
                 them, `untaint` it and plan with `-replace`",
                rule.cited()
            );
            self.tainted.entry(address).or_insert(Some(warning));
        }
    }

    /// A tainted object's replacement is planned as a plain create, which does not say whose it is.
    pub fn creating(&mut self) {
        self.tainted.values_mut().filter_map(Option::take).for_each(say);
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
