//! Proposals about the inside of documents, as proposals about their texts.

use std::collections::BTreeMap;
use std::mem::take;

use super::{Proposal, Proposer};
use crate::engine::edit::{Edit, Op};
use crate::engine::obstacle::Obstacle;
use crate::engine::truth::Truth;
use crate::engine::walk::documents::{Documents, Opened};
use crate::engine::walk::site::{Compared, Site, Walk, touches};
use crate::policy::Rule;
use crate::value::{Position, Redacted, Strings, prefixes};

/// By the position of a configured document, whether its text was edited.
pub type TextEdits = BTreeMap<Position, Truth>;

impl<'p> Proposer<'_, 'p> {
    /// Lets `propose` look at the values with the documents opened that `walk` decodes for `rule`.
    /// An unedited text that reads as the live one does gives way to that, as far as the rule `acts`.
    pub fn opening(
        &mut self,
        (rule, acts): (&'p Rule, Truth),
        walk: &Walk<'_>,
        texts: &TextEdits,
        propose: impl FnOnce(&mut Proposer<'_, 'p>),
    ) {
        let Some(documents) = Documents::of(&self.root, walk) else { return propose(self) };
        let mut inner = Proposer {
            root: documents.root(),
            settled: take(&mut self.settled),
            revealed: take(&mut self.revealed),
            awaited: take(&mut self.awaited),
            proposals: Vec::new(),
            bulk: None,
            reports: take(&mut self.reports),
            doubts: take(&mut self.doubts),
            stops: take(&mut self.stops),
            ..*self
        };
        propose(&mut inner);
        let proposals;
        Proposer {
            settled: self.settled,
            revealed: self.revealed,
            awaited: self.awaited,
            reports: self.reports,
            doubts: self.doubts,
            stops: self.stops,
            proposals,
            ..
        } = inner;
        self.proposals.extend(proposals.into_iter().filter_map(|(target, proposal)| {
            let is_edited = target == Compared::Config
                && prefixes(&proposal.change.at).any(|at| texts.get(at) == Some(&Truth::Yes));
            Some((target, closed(proposal, [documents.side(target), &documents.prior], is_edited)?))
        }));

        let root = documents.root();
        let sites = rule.decode.iter().flat_map(|decode| walk.named(&root, &decode.path));
        let named = Vec::from_iter(
            rule.spelling.of(&["attributes", "elements"]).map(|it| it.pattern.clone()),
        );
        for site in
            sites.filter(|site| walk.compared == Compared::Config && touches(&named, &site.path))
        {
            self.keep_text((rule, acts), &documents, texts, site);
        }
    }

    fn keep_text(
        &mut self,
        (rule, acts): (&'p Rule, Truth),
        documents: &Documents<'_>,
        texts: &TextEdits,
        site: Site<'_>,
    ) {
        let (Some(at), Some(from)) = (&site.config.position, &site.prior.position) else { return };
        let unreadable =
            [(false, documents.config.unreadable(at)), (true, documents.prior.unreadable(from))];
        if let Some((is_live, why)) =
            unreadable.into_iter().find_map(|(is_live, why)| Some((is_live, why?)))
        {
            return self.stops.note(rule, &site, || Obstacle::Unreadable { is_live, why });
        }
        let mut text = site.clone();
        (text.config.value, text.prior.value) =
            (self.root.config.value.at(at), self.root.prior.value.at(from));
        if site.config.value == site.prior.value
            && text.config.value != text.prior.value
            && text.config.value.as_str().is_some()
            && texts.get(at).is_none_or(|edited| *edited == Truth::No)
            && let Some(report) = self.keep(rule, &text, Compared::Config, acts)
        {
            report.detail = Some("The document is the same, in another layout.".into());
        }
    }
}

/// `proposal`, which was made for opened values, for the values as they are. `None` unless both
/// have the documents that it goes into.
fn closed<'p>(
    proposal: Proposal<'p, Edit>,
    [ours, live]: [&Opened; 2],
    is_edited: bool,
) -> Option<Proposal<'p, Edit>> {
    let Proposal { change: mut edit, mut claim, mut report } = proposal;
    let (mut around, live_around) = (ours.around(&edit.at), live.around(&claim.place));
    // Numbers too are part of a string that Terraform may hide.
    if report.rule.strings == Strings::Withheld && !(around.is_empty() && live_around.is_empty()) {
        let shown =
            [&mut report.before, &mut report.after].into_iter().chain(&mut report.configured);
        shown
            .filter(|value| !value.json().is_null())
            .for_each(|value| *value = Redacted::withheld());
    }
    let Some(from) = edit.op.source_mut().map(|from| from.clone()) else {
        edit.at.truncate(around.first().map_or(usize::MAX, |(length, _)| *length));
        claim.place.truncate(live_around.first().map_or(usize::MAX, |(length, _)| *length));
        return Some(Proposal { change: edit, claim, report });
    };
    let mut live_around = live.around(&from);
    if ours.unreadable(&edit.at).or(live.unreadable(&from)).is_some() {
        return None;
    }
    if !matches!(edit.op, Op::Arrange(_)) && !is_edited {
        for documents in [&mut around, &mut live_around] {
            documents.pop_if(|(length, _)| *length == from.len());
        }
    }
    if around != live_around {
        return None;
    }
    for (length, format) in around.into_iter().rev() {
        let (at, from) =
            (edit.at.drain(..length).collect(), edit.op.source_mut()?.drain(..length).collect());
        edit = Edit { at, op: Op::Inside { format, from, edits: vec![edit], is_edited } };
    }
    Some(Proposal { change: edit, claim, report })
}
