//! `own` on a document with very many differences. They become one proposal, for its whole text.
//!
//! This only saves memory. If that proposal does not stand, the next step takes them one by one.

use super::{Aim, Unedited, look_opened, texts, walk};
use crate::engine::Provider;
use crate::engine::check::{Claim, Intent};
use crate::engine::edit::{Edit, Op, Unmade};
use crate::engine::packed::Packed;
use crate::engine::plan::{Draft, Look, Planner, Stage};
use crate::engine::proposal::{Bulk, Proposal, Proposer};
use crate::engine::record::Record;
use crate::engine::truth::Truth;
use crate::engine::walk::documents::{Documents, rewritten};
use crate::engine::walk::site::{Compared, Site};
use crate::policy::{Decode, Kind, Own, Rule};
use crate::value::Position;

/// So many values of one document are still reported one by one.
const MOST_SINGLE: usize = 1000;

pub async fn in_bulk<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    mut draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    let prior = &planner.request.prior;
    for &(rule, acts) in &stage.acting {
        let (Kind::Own(own), true) = (&rule.kind, acts.holds()) else { continue };
        let (root, walk) = (&stage.facts.comparison.root, walk((rule, own), Compared::Config));
        let texts = rule.decode.iter().flat_map(|decode| walk.named(root, &decode.path));
        for text in texts.filter(may_have_many) {
            if draft.answer.planned == *prior {
                return draft;
            }
            let proposer = planner.proposer(&draft, stage, Look::CONFIGURED);
            let Some((proposal, added)) =
                proposed(proposer, (rule, own), planner.readable_record(), &text)
            else {
                continue;
            };
            let (said, made);
            (said, (draft, made)) =
                (planner.reports.len(), planner.edit_question(draft, vec![proposal]).await);
            match made.is_empty() {
                true => planner.reports.truncate(said),
                false => planner.pending.kept.extend(added),
            }
        }
    }
    draft
}

fn may_have_many(text: &Site<'_>) -> bool {
    let [ours, live] = [&text.config, &text.prior].map(|side| side.value.as_str());
    ours.zip(live)
        .is_some_and(|(ours, live)| ours != live && ours.len().max(live.len()) > 2 * MOST_SINGLE)
}

/// Also returns the places in prior of the entries that the owner added.
fn proposed<'p>(
    mut proposer: Proposer<'_, 'p>,
    (rule, own): (&'p Rule, &'p Own),
    record: Option<&Record>,
    text: &Site<'_>,
) -> Option<(Proposal<'p, Edit>, Vec<Position>)> {
    let (at, from) = (text.config.position.clone()?, text.prior.position.clone()?);
    let format = Decode::format_at(&rule.decode, &text.path)?;
    let is_edited = texts::edits(&proposer, (rule, own), record).get(&at) == Some(&Truth::Yes);
    let report = proposer.kept(rule, text, true);
    let texts = [proposer.root.config.value.at(&at), text.prior.value];

    let documents = Documents::of(&proposer.root, &walk((rule, own), Compared::Config))?;
    let opened = [&documents.config, &documents.prior].map(|side| side.value.clone());
    proposer.bulk = Some(Bulk::new([at.clone(), from.clone()], opened));
    let mut proposer = Proposer { root: documents.root(), ..proposer };
    look_opened(&mut proposer, (rule, own), Truth::Yes, record, &Unedited::default(), Aim::Keep);
    let bulk = proposer.bulk.filter(|bulk| bulk.count > MOST_SINGLE)?;

    let (result, opened) =
        (bulk.result()?, [documents.config.value.at(&at), documents.prior.value.at(&from)]);
    // They are not the same if the document holds another.
    let value = rewritten(format, texts, opened, is_edited, |ours, live| {
        ([ours, live] == opened).then(|| result.at(&at).clone()).ok_or(Unmade::NoPlace)
    });
    let mut report = report.saying(format!("This is about {} values in the document.", bulk.count));
    report.inferred = bulk.is_inferred;
    let claim = Claim { place: from.clone(), intent: Intent::ReshapeText };
    let change = Edit { at, op: Op::Set { value: Packed(value.ok()?), from } };
    Some((Proposal { change, claim, report }, bulk.added))
}
