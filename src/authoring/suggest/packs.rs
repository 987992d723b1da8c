//! The rules of the built-in packs that would act on an object.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::difference::Difference;
use super::{Confidence, Kind, Sketch, Suggestion, View};
use crate::authoring::hcl;
use crate::authoring::policy_tests::schema::Declared;
use crate::authoring::policy_tests::stand_in::StandIn;
use crate::engine::driver::{Driver, Instance};
use crate::engine::{Effect, Record, Rules, Salt};
use crate::policy::packs::{ALL, Pack};
use crate::policy::{self, Layer, Policy, Source};
use crate::value::Pattern;

/// A pack's rule that acts on one object.
pub struct Fit {
    pack: &'static str,
    version: u32,
    label: String,
    is_optional: bool,
    is_own: bool,
    paths: Vec<Pattern>,
}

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
    let fits = acted.map(|report| report.rule).map(|rule| Fit {
        pack: whole.pack.name,
        version: whole.pack.version,
        label: rule.origin.label.clone(),
        is_optional: whole.optional.contains(&rule.origin.label),
        is_own: matches!(rule.kind, policy::Kind::Own(_)),
        paths: rule.spelling.of(&["attributes", "elements"]).map(|it| it.pattern.clone()).collect(),
    });
    Some(fits.collect())
}

/// Names the pack's rule that does what `suggestion` does. Where it has no rule, and the pack knows
/// what a plan cannot show, such as two words for one thing, the pack becomes the suggestion.
pub fn name(suggestion: &mut Suggestion, at: &Difference, fitting: &[Fit]) {
    let meets = |fit: &&Fit| fit.paths.iter().any(|path| suggestion.path.meets(path));
    let Some(Fit { pack, version, label, is_optional, is_own, .. }) = fitting.iter().find(meets)
    else {
        return;
    };
    match &mut suggestion.rule {
        Ok(sketch) => {
            let include = if *is_optional {
                format!(" and `include = [\"{label}\"]`")
            } else {
                String::new()
            };
            sketch.pack = Some(format!(
                "The rule {label} acts here too: `use \"{pack}\"` with `version = {version}`{include}."
            ));
        }
        // The replay cannot tell an edit from drift.
        Err(_) if *is_own || *is_optional => {}
        Err(_) => {
            let evidence =
                format!("The pack's rule {label} removes the difference in {}.", suggestion.path);
            let wanted = "that you want the pack's other rules as well. `except` leaves some out.";
            let mut sketch =
                Sketch::new(Kind::Use, at, evidence, Confidence::Unproven(wanted.into()));
            sketch.form.topic = (*pack).into();
            sketch.match_by.clear();
            sketch.set("version", version.to_string());
            suggestion.rule = Ok(sketch);
        }
    }
}
