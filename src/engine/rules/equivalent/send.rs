//! `send = "configured"`: a difference goes only if it is the only one.
//!
//! The provider must never get the live value as configuration. So it is asked what it would plan
//! if the configured value were the live one.

use super::keep::keep;
use crate::engine::check::{Claim, Intent};
use crate::engine::edit::{Edit, Op};
use crate::engine::obstacle::Obstacle;
use crate::engine::plan::Look;
use crate::engine::plan::admit::{Draft, Unworkable};
use crate::engine::plan::{Planner, Stage};
use crate::engine::proposal::{Pairing, Proposal};
use crate::engine::report::Effect;
use crate::engine::terraform::ignored::with_values_of;
use crate::engine::terraform::proposed::proposed;
use crate::engine::walk::changes::Changes;
use crate::engine::walk::site::Site;
use crate::engine::{Provider, Question};
use crate::policy::Kind;
use crate::value::{NULL, Slot, Type, Value, parent};

/// Keeps the place in prior that its claim has, for the position in config that its edit has.
type Keeping<'p> = Proposal<'p, Edit>;

pub async fn step<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    draft: Draft,
    stage: &Stage<'_, 'p>,
) -> Draft {
    let (schema, prior) = (&planner.rules.schema, &planner.request.prior);
    let senders = stage.acting.iter().filter_map(|(rule, acts)| match &rule.kind {
        Kind::Equivalent(same) if same.sends_configured => Some((*rule, same, *acts)),
        _ => None,
    });
    if senders.clone().next().is_none() || draft.answer.planned == *prior {
        return draft;
    }
    let mut proposer = planner.proposer(&draft, stage, Look::CONFIGURED);
    senders.for_each(|(rule, same, acts)| keep(&mut proposer, rule, same, acts));
    planner.reports.append(&mut proposer.reports);
    planner.stops.append(proposer.stops);
    let mut proposals: Vec<Keeping<'p>> =
        proposer.proposals.into_iter().map(|(_, it)| it).collect();
    if proposals.is_empty() {
        return draft;
    }

    let rest = as_if_live(planner, &draft, &Vec::from_iter(&proposals)).await;
    let is_decided = proposals.iter().all(|it| it.change.op != Op::Unknown);
    let differs = |(rest, planned): &(Draft, Value)| {
        let root = Site::root(schema, &NULL, &rest.question.prior, planned);
        let changes = Changes::of(&root, &Pairing::default().walk(), rest.given.legacy);
        changes.iter().any(|change| !change.blurred && !change.new.is_unknown())
    };
    let (draft, admitted) = match rest {
        Ok((rest, planned)) if is_decided && planned == rest.question.prior => {
            planner
                .admit(draft, proposals, async |planner, start, chosen| {
                    let (mut rest, planned) = as_if_live(planner, start, chosen).await?;
                    rest.answer.planned = planner.request.prior.clone();
                    if planned == rest.question.prior {
                        Ok(rest)
                    } else {
                        Err(Unworkable::NotAlone)
                    }
                })
                .await
        }
        // The plan of the apply may find that nothing else differs, and must be free to keep the value.
        Ok(rest) if planner.request.config.has_unknown() && !differs(&rest) => {
            for Proposal { change, claim, report } in &mut proposals {
                *change = Edit {
                    at: draft.answer.planned.before_sets(&change.at).into(),
                    op: Op::Unknown,
                };
                *claim =
                    Claim { place: prior.before_sets(&claim.place).into(), intent: Intent::Defer };
                *report =
                    report.clone().showing(schema.root(), &NULL, &Value::unknown(Type::Dynamic));
                report.effect = Some(Effect::Undecided);
            }
            planner.admit(draft, proposals, Planner::amend).await
        }
        _ => {
            for Proposal { claim, report, .. } in proposals {
                planner.stops.note_at(report.rule, claim.place, Obstacle::NotAlone);
            }
            return draft;
        }
    };
    planner.report(admitted);
    draft
}

/// `start` for a prior that has the configured values at the `chosen` places, and what it plans
/// with the amendments of the other rules.
async fn as_if_live<'p>(
    planner: &mut Planner<'_, 'p, impl Provider>,
    start: &Draft,
    chosen: &[&Keeping<'p>],
) -> Result<(Draft, Value), Unworkable> {
    let Question { mut prior, config } = start.question.clone();
    if prior != planner.request.prior {
        return Err(Unworkable::NotAlone);
    }
    let configured = proposed(&planner.rules.schema, &prior, &config);
    for Proposal { change, claim, .. } in chosen {
        let value = configured.at(&change.at);
        match (value.is_null(), claim.place.last()) {
            (true, Some(Slot::Field(key)))
                if !planner.rules.schema.root().at(parent(&claim.place)).has_fixed_names() =>
            {
                let map = prior.at(parent(&claim.place)).clone().with_field(key, None);
                prior.put(parent(&claim.place), map)?;
            }
            _ if value.has_unknown() => {}
            _ => prior.put(&claim.place, value.clone())?,
        }
    }
    let question = Question { prior, config };
    let answer = planner.ask(&question).await.ok_or(Unworkable::Refused)?;
    let amended = start.given.planned.departures(&start.answer.planned);
    let planned = with_values_of(&answer.planned, &start.answer.planned, &amended);
    Ok((Draft::new(question, answer), planned))
}
