//! The rules of the built-in packs that would act on an object.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::place::Path;
use super::{Confidence, Kind, Sketch, View};
use crate::authoring::hcl;
use crate::authoring::policy_tests::schema::Declared;
use crate::authoring::policy_tests::stand_in::StandIn;
use crate::engine::driver::{Driver, Instance};
use crate::engine::{Effect, Record, Rules, Salt};
use crate::policy::packs::{ALL, Pack};
use crate::policy::{self, Layer, Policy, Rule, Source};
use crate::value::Pattern;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackRule {
    pub pack: String,
    version: u32,
    label: String,
    pub is_optional: bool,
    pub is_own: bool,
}

/// A pack's rule that acts on one object, with its paths.
pub type Fit = (PackRule, Vec<Pattern>);

/// The newest version of a pack, with all its rules on.
struct Whole {
    pack: &'static Pack,
    optional: Vec<String>,
    policy: Policy,
}

thread_local! {
    static PACKS: Vec<Whole> = {
        let newest = BTreeMap::from_iter(ALL.iter().map(|pack| (pack.name, pack)));
        newest.into_values().filter_map(whole).collect()
    };
}

fn whole(pack: &'static Pack) -> Option<Whole> {
    let [_, rules] = pack.listing();
    let optional: Vec<String> = rules.into_iter().map(|rule| rule.origin.label).collect();
    let mut arguments = vec![("version".into(), pack.version.to_string())];
    if !optional.is_empty() {
        let labels = optional.iter().map(|label| hcl::quoted(label)).collect();
        arguments.push(("include".into(), hcl::list(labels, 2)));
    }
    let text = hcl::block("use", pack.name, &hcl::lines(&arguments, 2));
    let policy = policy::compile(&[Source::new(pack.name, text, Layer::Project)]).ok()?;
    Some(Whole { pack, optional, policy })
}

/// Replays the plan under each pack, as if the configuration had not been edited.
pub fn fitting(view: View) -> Vec<Fit> {
    PACKS.with(|packs| packs.iter().filter_map(|whole| replay(view, whole)).flatten().collect())
}

fn replay(View { seen, config, planned, .. }: View, whole: &Whole) -> Option<Vec<Fit>> {
    whole.policy.rules.iter().find(|rule| rule.names(seen.type_name))?;
    let (schema, prior) = (seen.schema, seen.prior);
    let rules = Rules::select(&whole.policy, seen.type_name, schema.clone(), Date::MIN, "").ok()?;
    let declared = Declared { legacy: seen.answer.legacy, ..Declared::default() };
    let mut provider = StandIn::new(schema, prior, config, planned.clone(), &declared);
    let history = Record::assumed(&rules, [config, planned, prior], &Salt::default()).into();
    let instance = Instance { state: prior.clone(), history };
    let plan = Driver::new(&rules).plan(&instance, &config.clone().into(), &mut provider).ok()?;

    let acted =
        plan.reports.iter().filter(|it| matches!(it.effect, Some(Effect::Kept | Effect::Filled)));
    let fit = |rule: &Rule| {
        let found = PackRule {
            pack: whole.pack.name.into(),
            version: whole.pack.version,
            label: rule.origin.label.clone(),
            is_optional: whole.optional.contains(&rule.origin.label),
            is_own: matches!(rule.kind, policy::Kind::Own(_)),
        };
        (
            found,
            rule.spelling.of(&["attributes", "elements"]).map(|it| it.pattern.clone()).collect(),
        )
    };
    Some(acted.map(|report| fit(report.rule)).collect())
}

pub fn acting_at(path: &Path, fitting: &[Fit]) -> Option<PackRule> {
    let meeting = fitting.iter().filter(|(_, paths)| paths.iter().any(|it| path.meets(it)));
    meeting.map(|(rule, _)| rule).min_by_key(|rule| rule.is_optional).cloned()
}

impl PackRule {
    /// The `use` that takes the place of a rule for `path`. A layer can use a pack only once, so all have one form.
    pub(super) fn sketch(&self, path: &Path) -> Sketch {
        let evidence = format!("The pack's rule {} removes the difference in {path}.", self.label);
        let wanted = "that you want the pack's other rules as well. `except` leaves some out.";
        let mut sketch = Sketch::about(
            Kind::Use,
            self.pack.clone(),
            evidence,
            Confidence::Unproven(wanted.into()),
        );
        sketch.kept.extend(self.is_optional.then(|| hcl::quoted(&self.label)));
        sketch.set("version", self.version.to_string());
        sketch
    }

    pub fn mention(&self) -> String {
        let Self { pack, version, label, is_optional, .. } = self;
        let include =
            if *is_optional { format!(" and `include = [\"{label}\"]`") } else { String::new() };
        format!(
            "The rule {label} acts here too: `use \"{pack}\"` with `version = {version}`{include}."
        )
    }
}
