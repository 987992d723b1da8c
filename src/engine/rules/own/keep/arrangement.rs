//! `own` on a list or set: where the owner's elements go among the configured ones.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::Keeper;
use super::entries::{Entry, Moves};
use crate::engine::check::{Claim, Intent};
use crate::engine::edit::{Arrangement, Edit, Op, Source};
use crate::engine::proposal::{Proposal, Reach};
use crate::engine::record::{Basis, Past, Token};
use crate::engine::report::Report;
use crate::engine::truth::Truth;
use crate::engine::walk::branch::Branch;
use crate::engine::walk::site::{Compared, Site};
use crate::value::Value;

const REPEATED: &str = "The list was edited and holds a value more than once, so what the owner added cannot be told from \
                        what was configured, and the difference stays.";

/// What is known of the order of the configured elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The collection has none, or the rule does not own it.
    Free,
    Edited,
    Unedited,
}

impl<'p> Keeper<'_, '_, 'p> {
    /// An order is edited unless the ledger has each pair of the live elements as it is configured.
    pub(super) fn order(&self, entries: &[Entry<'_, '_, '_>], past: &Past<'_>) -> Order {
        let compared = self.walk.compared;
        let ours = entries.iter().filter(|entry| entry.branch.side(compared).present);
        let (live, missing): (Vec<_>, Vec<_>) =
            ours.clone().partition(|it| it.branch.prior.present);
        let is_new = |entry: &&Entry<'_, '_, '_>| {
            entry.recorded.was_at.is_none() || entry.recorded.past.was_undelivered()
        };
        // Of equal values, nothing tells which is the one that is missing.
        let values = HashSet::<_>::from_iter(live.iter().map(|it| it.branch.side(compared).value));
        let is_repeat =
            |entry: &&Entry<'_, '_, '_>| values.contains(entry.branch.side(compared).value);
        let is_recorded =
            self.path.heeds_edits && (compared == Compared::Config || past.applied.is_some());
        let is_edited = past.basis == Basis::Missing
            || !ours.filter_map(|entry| entry.recorded.was_at).is_sorted()
            || (is_recorded && live.iter().any(is_new))
            || (self.path.elements && missing.iter().any(is_repeat));
        if is_edited { Order::Edited } else { Order::Unedited }
    }

    /// Whether a list of plain values was edited and has a value twice. Which of the two is which
    /// then cannot be told from the values.
    pub(super) fn has_edited_repeats(&self, list: &Site<'_>, past: &Past<'_>) -> bool {
        let (ours, live) = (list.side(self.walk.compared).value, list.prior.value);
        let repeats =
            |list: &Value| HashSet::<_>::from_iter(list.items()).len() < list.items().len();
        (repeats(ours)
            || repeats(live)
            || HashSet::<_>::from_iter(past.keys()).len() < past.keys().count())
            && !live.children().any(Value::is_container)
            && (past.is_in_doubt() || !past.keys().eq(self.digester.member_keys(ours)))
    }

    /// Keeps what the owner put before and after the elements that were last applied, if those
    /// still stand together.
    pub(super) fn keep_ends(&mut self, list: &Site<'_>, past: &Past<'_>, moves: &Moves<'_, '_>) {
        let recorded: Vec<Token> = past.keys().map(Token::from).collect();
        let live: Vec<Token> = self.digester.member_keys(list.prior.value).collect();
        if moves.is_empty() {
            return;
        }
        let starts: Vec<usize> =
            starts_of(&recorded, &live).take(if recorded.is_empty() { 1 } else { 2 }).collect();
        let is_sure = self.acts.holds() && self.own.keep_if.is_none() && !past.is_in_doubt();
        let (&[start], true, Some(from)) =
            (starts.as_slice(), is_sure, list.prior.position.clone())
        else {
            return self.warn(list, Report::warning(self.path.rule, REPEATED));
        };
        // What the configuration has taken over from the owner is not added a second time.
        let ours: Vec<Token> =
            self.digester.member_keys(list.side(self.walk.compared).value).collect();
        let is_taken_over = |end: &Range<usize>| {
            let end = live.get(end.clone()).unwrap_or_default();
            starts_of(end, &ours).count() > starts_of(end, &recorded).count()
        };
        let ends = [0..start, start + recorded.len()..live.len()];
        let ends: Vec<_> =
            ends.into_iter().filter(|end| !end.is_empty() && !is_taken_over(end)).collect();
        // The next plan could not tell such an end from the configured elements.
        let is_mixed_up = |end: &Range<usize>| {
            let mut shared =
                live.iter().take(end.end).skip(end.start).filter(|key| ours.contains(key));
            shared.clone().count() == end.len() || shared.any(|key| !recorded.contains(key))
        };
        if ends.is_empty() {
            return;
        }
        if ends.iter().any(is_mixed_up) {
            return self.warn(list, Report::warning(self.path.rule, REPEATED));
        }
        let add = ends.into_iter().flatten().collect();
        let live = Arc::new(vec![Some(start); list.side(self.walk.compared).value.items().len()]);
        let arrangement = Arrangement { from, live, live_order: true, add, drop: BTreeSet::new() };
        let report = self.proposer.kept(self.path.rule, list, true);
        let report = report.saying("This is about the elements that the owner added.");
        self.propose(list, Op::Arrange(arrangement), Claim::at(list, Intent::Reshape), report);
    }

    /// Proposes `moves` in a list or set, and the live order if that was not edited.
    pub(super) fn arrange<'a>(
        &mut self,
        site: &Site<'a>,
        entries: &[Entry<'_, '_, '_>],
        moves: Moves<'_, 'a>,
        order: Order,
        doubtful: bool,
    ) {
        let (rule, compared) = (self.path.rule, self.walk.compared);
        let Some(from) = site.prior.position.clone().filter(|_| !site.node.has_fixed_length())
        else {
            return;
        };
        let ours: Vec<_> =
            entries.iter().filter(|entry| entry.branch.side(compared).present).collect();
        let live: Vec<Option<usize>> =
            ours.iter().map(|entry| entry.branch.prior.index()).collect();
        let shuffled = !live.iter().flatten().is_sorted();

        if let Some(entry) = ours.first().filter(|_| shuffled && order == Order::Edited) {
            self.doubt(site, &Past::nothing(entry.recorded.past.basis));
        }
        let reorder =
            shuffled && order == Order::Unedited && !self.proposer.is_wanted(site, Reach::Order);
        // An unknown may turn out to repeat a member, and the order is then no longer the owner's.
        let doubtful =
            doubtful || (reorder && site.config.value.items().iter().any(Value::is_unknown));
        let may_move = doubtful && order != Order::Free && entries.len() > 2;
        if moves.is_empty() && !reorder && !may_move {
            return;
        }
        let sure = |(branch, by_owner): &(&Branch<'a>, Truth)| {
            by_owner.holds() && !self.proposer.is_awaited(&site.down(branch))
        };
        if !self.acts.holds() || doubtful || !moves.iter().all(sure) {
            return self.defer(site);
        }

        let report = self.proposer.kept(rule, site, true);
        let report = report.showing(site.node, &numbers(0..live.len()), &numbers(rank(&live)));
        let live_order = !shuffled && order != Order::Free;
        let (add, drop) = Default::default();
        let mut plain = Arrangement { from, live: Arc::new(live), live_order, add, drop };
        if shuffled && order == Order::Edited && self.proposer.heeds_edits {
            let add = moves.iter().filter_map(|(branch, _)| branch.prior.index()).collect();
            plain = unsplit(plain, add, site.prior.value);
        }
        if reorder {
            let op = Op::Arrange(Arrangement { live_order: true, ..plain.clone() });
            let report = report.saying("This is the order of the configured elements.");
            self.propose(site, op, Claim::at(site, Intent::KeepOrder), report);
        }
        for (branch, _) in moves {
            let child = &site.down(branch);
            let add = child.prior.index().into_iter().collect();
            let drop = child.side(compared).index().into_iter().collect();
            let op = Op::Arrange(Arrangement { add, drop, ..plain.clone() });
            let intent = if child.prior.present { Intent::Keep } else { Intent::LeaveOut };
            self.propose(site, op, Claim::at(child, intent), self.proposer.kept(rule, child, true));
        }
    }

    /// Whether an unknown among plain values may turn out to be one that was applied and is no
    /// longer live. It would then stay away, or change which live member goes with which.
    pub(super) fn may_be_a_removed_member(&self, collection: &Site<'_>, past: &Past<'_>) -> bool {
        let (ours, live) = (collection.config.value, collection.prior.value);
        let is_open = self.walk.compared == Compared::Config
            && ours.items().iter().any(Value::is_unknown)
            && !(self.path.elements && ours.is_set());
        if !is_open || live.children().any(Value::is_container) {
            return false;
        }
        let mut live: Vec<Token> = self.digester.member_keys(live).collect();
        let mut take = |key| live.iter().position(|it| it == key).map(|at| live.swap_remove(at));
        past.keys().any(|key| !key.is_empty() && take(key).is_none())
    }

    /// Leaves the whole of a collection to the apply.
    pub(super) fn defer(&mut self, collection: &Site<'_>) {
        let report = self.proposer.kept(self.path.rule, collection, false);
        self.propose(collection, Op::Unknown, self.proposer.deferral(collection), report);
    }

    fn propose(&mut self, collection: &Site<'_>, op: Op, claim: Claim, report: Report<'p>) {
        let target = self.walk.compared;
        if let Some(at) = collection.side(target).position.clone() {
            self.proposer.propose(target, Proposal { change: Edit { at, op }, claim, report });
        }
    }
}

/// Plain values may be the words of a command. If the ones to `add` would come between others than
/// their `live` neighbours, those at the start stay there, and the rest go last.
fn unsplit(plain: Arrangement, add: BTreeSet<usize>, live: &Value) -> Arrangement {
    let start = (0..).find(|index| !add.contains(index));
    let sources = Arrangement { add, ..plain.clone() }.sources(live);
    let ours = Vec::from_iter(sources.iter().enumerate().filter_map(|(at, source)| match source {
        Source::Own(own) => Some((at, *plain.live.get(*own)?)),
        Source::Live(_) => None,
    }));
    let is_split = |&[(left, first), (right, second)]: &[(usize, Option<usize>); 2]| {
        let between = sources.get(left + 1..right).unwrap_or_default().iter().copied();
        let was_between = |(a, b): (usize, usize)| (a.min(b) + 1..a.max(b)).map(Source::Live);
        right > left + 1 && first.zip(second).is_none_or(|pair| !between.eq(was_between(pair)))
    };
    if live.children().any(Value::is_container) || !ours.array_windows().any(is_split) {
        return plain;
    }
    Arrangement { live: Arc::new(vec![start; plain.live.len()]), live_order: true, ..plain }
}

/// The indexes in `list` at which `run` starts.
fn starts_of(run: &[Token], list: &[Token]) -> impl Iterator<Item = usize> {
    (0..=list.len()).filter(|start| list.get(*start..).is_some_and(|rest| rest.starts_with(run)))
}

/// The configured indexes in live order, with those that are not live last.
fn rank(live: &[Option<usize>]) -> Vec<usize> {
    let mut indexes: Vec<usize> = (0..live.len()).collect();
    indexes.sort_by_key(|at| live.get(*at).copied().flatten().unwrap_or(usize::MAX));
    indexes
}

fn numbers(indexes: impl IntoIterator<Item = usize>) -> Value {
    Value::tuple(indexes.into_iter().map(|index| Value::Number((index as i128).into())))
}
