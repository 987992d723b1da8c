//! `recompute`: this update does change those.

use crate::engine::check::{Claim, Intent};
use crate::engine::plan::{Draft, Planner};
use crate::engine::proposal::Proposal;
use crate::engine::report::{Effect, Report};
use crate::engine::walk::site::{Compared, Site, Walk, covers, next_steps};
use crate::engine::{Action, Provider};
use crate::policy::{Kind, Recompute, Rule};
use crate::value::Position;

/// Makes values of `draft` unknown. Conditions see the plan as it was before any `fill`.
pub async fn step(
    planner: &mut Planner<'_, '_, impl Provider>,
    uncorrected: &Draft,
    draft: Draft,
    action: Action,
) -> Draft {
    if !matches!(action, Action::Update | Action::Create) {
        return draft;
    }
    let (schema, prior) = (&planner.rules.schema, &planner.request.prior);
    let (input, asked) = (&uncorrected.answer, &uncorrected.question.config);
    let facts = planner.facts(asked, &input.planned, input, action);
    let root = Site::root(schema, asked, prior, &draft.answer.planned);
    let mut proposals = Vec::new();
    for rule in planner.active.clone() {
        let Kind::Recompute(recompute) = &rule.kind else { continue };
        if (action == Action::Create && !recompute.on_create)
            || !planner.acts(rule, &facts).may_hold()
        {
            continue;
        }
        for site in sites(&root, rule, recompute) {
            let Some(at) = site.planned.position.clone() else { continue };
            // An unknown there would turn the update into a replacement.
            let forces = |path: &Position| path.starts_with(&at) || at.starts_with(path);
            if action == Action::Create || !input.requires_replace.iter().any(forces) {
                let unknown = site.node.unknown(site.planned.value);
                let report = Report::rewrite(rule, Effect::Recomputed).at(schema, &site);
                let report = report.showing(site.node, site.planned.value, &unknown);
                proposals.push(Proposal {
                    change: (at, unknown),
                    claim: Claim::at(&site, Intent::Add),
                    report,
                });
            }
        }
    }
    let (draft, mut recomputed) = planner.admit(draft, proposals, Planner::put).await;

    // Where a `recompute` takes back a `fill`, neither has changed anything.
    recomputed.retain(|Proposal { change: (at, _), .. }| !input.planned.at(at).is_unknown());
    planner.report(recomputed);
    draft
}

/// The computed values under `recompute` that the plan claims to know.
fn sites<'a>(root: &Site<'a>, rule: &Rule, recompute: &Recompute) -> Vec<Site<'a>> {
    let walk = Walk::new(Compared::Planned, &rule.match_by, &[]);
    let (mut found, mut waiting) = (Vec::new(), vec![(root.clone(), false)]);
    while let Some((site, computed)) = waiting.pop() {
        if !site.planned.present || site.planned.value.is_unknown() || site.node.write_only {
            continue;
        }
        let computed = computed || site.is_left_to_provider();
        if computed && covers(&recompute.attributes, &site.path) {
            found.push(site);
        } else {
            let children = walk.children(&site, next_steps(&recompute.attributes, &site.path));
            waiting.extend(children.rev().map(|child| (child, computed)));
        }
    }
    found
}
