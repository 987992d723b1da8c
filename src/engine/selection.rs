//! The part of a policy that applies to one resource type.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::record::{OwnedPath, Salt};
use crate::policy::{Adopt, Kind, Mode, Needs, Own, Policy, Problems, Protection, Rule, Waiver};
use crate::value::{Block, Text, Type, Value};

pub struct Rules<'p> {
    pub schema: Block,
    /// The type of this resource's values.
    pub ty: Type,
    /// In an order that does not depend on how the files were written.
    pub rules: Vec<&'p Rule>,
    pub(super) protections: Vec<&'p Protection>,
    pub(super) waivers: &'p [Waiver],
    pub(super) adopts: &'p [Adopt],
    pub(super) today: Date,
    pub(super) type_name: Value,
    /// The name of Terraform's workspace.
    pub(super) workspace: Value,
    fingerprint: OnceLock<Salt>,
}

/// Names a rule from one call to the next.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RuleId(String);

impl RuleId {
    pub fn of(Rule { origin, .. }: &Rule) -> Self {
        let pack = origin.pack.as_deref().unwrap_or_default();
        Self(format!("{}/{}/{pack}", origin.label, origin.layer as u8))
    }
}

impl<'p> Rules<'p> {
    /// Fails on a mistyped path in a block that names this type without a wildcard.
    pub fn select(
        policy: &'p Policy,
        type_name: &str,
        schema: Block,
        today: Date,
        workspace: &str,
    ) -> Result<Self, Problems> {
        let (mut rules, mut protections) = (Vec::new(), Vec::new());
        for rule in &policy.rules {
            if rule.names(type_name) && rule.applies_to(type_name, &schema)? {
                rules.push(rule);
            }
        }
        for protection in &policy.protections {
            if protection.names(type_name) && protection.applies_to(type_name, &schema)? {
                protections.push(protection);
            }
        }
        rules.sort_by_cached_key(|rule| RuleId::of(rule));
        let (waivers, adopts) = (&policy.waivers, &policy.adopts);
        let (type_name, workspace) = (type_name.into(), workspace.into());
        let (ty, fingerprint) = (schema.ty(), OnceLock::new());
        Ok(Self {
            ty,
            schema,
            rules,
            protections,
            waivers,
            adopts,
            today,
            type_name,
            workspace,
            fingerprint,
        })
    }

    /// A digest of the type, which tells one version of a provider from another where that matters.
    pub(super) fn fingerprint(&self) -> &Salt {
        self.fingerprint.get_or_init(|| Salt::derived(&[&self.ty.to_json().to_string()]))
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Those that are not in audit mode.
    pub fn enforced(&self) -> impl Iterator<Item = &'p Rule> {
        self.rules.iter().copied().filter(|rule| rule.mode == Mode::Enforce)
    }

    /// Whether an `adopt` block names one of the rules.
    pub fn adopts(&self) -> bool {
        self.adopts.iter().any(|block| self.enforced().any(|rule| block.is_for(rule)))
    }

    /// Whether any of the rules has the need that `pick` names.
    pub fn needs(&self, pick: impl Fn(Needs) -> bool) -> bool {
        self.rules.iter().any(|rule| pick(rule.kind.needs()))
    }

    /// Whether a rule goes by what was applied before.
    pub fn looks_back(&self) -> bool {
        self.needs(|it| it.record)
    }

    /// Whether the record has a path of a rule that covers the object that is stored at `addresses`.
    pub fn looks_back_at(&self, addresses: &[Text]) -> bool {
        OwnedPath::recorded(self).any(|path| path.rule.covers(addresses))
    }

    /// The top-level attributes in which a rule can move elements.
    pub fn rearranged(&self) -> BTreeSet<&Text> {
        let moving =
            OwnedPath::of(self).filter(|path| path.elements || !path.rule.match_by.is_empty());
        moving
            .flat_map(|path| self.schema.attributes.keys().filter(move |name| path.reaches(name)))
            .collect()
    }

    /// Whether a rule respells what the provider returns.
    pub fn respells(&self) -> bool {
        self.rules.iter().any(|rule| matches!(&rule.kind, Kind::Equivalent(it) if it.results))
    }

    /// Whether a rule hands values on to a replacing object.
    pub fn hands_on(&self) -> bool {
        self.rules.iter().any(|rule| rule.hands_on())
    }

    pub(super) fn owners(&self) -> impl Iterator<Item = (&'p Rule, &'p Own)> {
        self.rules.iter().filter_map(|rule| match &rule.kind {
            Kind::Own(own) => Some((*rule, own)),
            _ => None,
        })
    }

    /// The protections that hold against `rule`.
    pub(super) fn binding(&self, rule: &Rule) -> Vec<&'p Protection> {
        self.protections.iter().copied().filter(|protection| protection.binds(rule)).collect()
    }

    pub(super) fn find(&self, wanted: &RuleId) -> Option<&'p Rule> {
        let found = self.rules.binary_search_by(|rule| RuleId::of(rule).cmp(wanted));
        self.rules.get(found.ok()?).copied()
    }
}
