//! `always`: a change that the provider plans in place replaces the object.

use super::{REPLACED, reveals};
use crate::engine::check::{Claim, Intent};
use crate::engine::plan::{Draft, Planner, Stage};
use crate::engine::proposal::{Pairing, Proposal};
use crate::engine::report::{Effect, Report};
use crate::engine::walk::changes::{Change, Changes};
use crate::engine::walk::site::{Site, covers, touches};
use crate::engine::{Action, Provider};
use crate::policy::Reveal;

pub async fn step<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    let (schema, prior) = (&planner.rules.schema, &planner.request.prior);
    if Action::of(schema, prior, &draft.answer) != Action::Update {
        return draft;
    }
    let root = Site::root(schema, &draft.question.config, prior, &draft.answer.planned);
    let mut proposals = Vec::new();
    for (rule, reveal, _) in reveals(&stage.acting).filter(|(_, reveal, _)| reveal.always) {
        let changes = Changes::of(&root, &Pairing::of([rule]).walk(), draft.answer.legacy);
        for change in changes.iter().filter(|change| is_planned(change, reveal)) {
            let mut report = Report::rewrite(rule, Effect::Revealed).saying(REPLACED);
            report = report.showing(schema.root().at(&change.place), &change.old, &change.new);
            (report.path, report.place) =
                (Some(report.show_path(schema, &change.path)), Some(change.place.clone()));
            let claim = Claim { place: change.place.clone(), intent: Intent::Add };
            proposals.push(Proposal { change: (), claim, report });
        }
    }
    let (draft, admitted) = planner
        .admit(draft, proposals, async |planner, start, chosen| {
            let mut draft = start.clone();
            for Proposal { claim, .. } in chosen {
                draft.answer.replace_for(&claim.place, &planner.request.prior);
            }
            Ok(draft)
        })
        .await;
    planner.has_revealed |= !admitted.is_empty();
    planner.report(admitted);
    draft
}

/// Whether the provider plans `change` for what the configuration has, or had, under `reveal`.
fn is_planned(change: &Change, reveal: &Reveal) -> bool {
    let Change { path, new, .. } = change;
    let is_named =
        covers(&reveal.attributes, path) || (change.opaque && touches(&reveal.attributes, path));
    is_named && !change.blurred && !new.is_unknown()
}
