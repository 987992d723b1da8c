//! `own` on the entries of a map, list or set: which are the owner's to add, change or remove.

use super::arrangement::Order;
use super::{Keeper, Setter};
use crate::engine::conditions::failed;
use crate::engine::proposal::Reach;
use crate::engine::record::{Past, Tree};
use crate::engine::report::Report;
use crate::engine::truth::Truth;
use crate::engine::walk::pairing::Keying;
use crate::engine::walk::site::{Compared, Shape, Site};
use crate::value::{Progress, Value};

const UNTOLD: &str = "Its elements cannot be told apart, so a live one may be a changed copy of a configured one, and the \
                      difference stays. Name an attribute that is set and unique in each with match_by.";

/// One entry, with all that is known about it.
pub struct Entry<'a, 'r> {
    pub site: Site<'a>,
    progress: Progress,
    pub past: Past<'r>,
    /// Its index when it was last applied.
    pub was_at: Option<usize>,
    /// The record cannot tell which entry this was.
    untraced: bool,
    /// The path is about the entry itself, not about something inside it.
    named: bool,
}

/// The entries whose coming or going is, or may be, the owner's doing.
pub type Moves<'e, 'a> = Vec<(&'e Site<'a>, Truth)>;

impl<'p> Keeper<'_, '_, 'p> {
    pub(super) fn entries(
        &mut self,
        site: &Site<'_>,
        progress: Progress,
        past: &Past<'_>,
        setter: Setter,
    ) {
        let (compared, elements) = (self.walk.compared, self.path.elements);
        let (is_seq, keying) = (self.walk.shape(site) == Shape::Seq, self.walk.keying(site));
        let is_owned = progress.inside && !elements && compared == Compared::Config;
        if is_seq && is_owned && self.settle_whole(site, &keying, past) {
            return;
        }
        let first = self.proposer.proposals.len();
        let children = self.walk.children(site, |_| true);
        let recorded = past.entries(&self.digester, &keying, &children);
        let entries: Vec<Entry<'_, '_>> =
            (children.into_iter().zip(recorded.each).zip(recorded.untraced))
                .map(|((child, (past, was_at)), untraced)| {
                    let below = child.advance(&self.path.pattern, progress);
                    let named = self.path.names_entry(&self.walk, &child, [progress, below]);
                    Entry { site: child, progress: below, past, was_at, untraced, named }
                })
                .collect();

        // In what the configuration sets, the first look has already said which entries there are.
        let decides = compared == Compared::Config || setter != Setter::Configuration;
        let accounted = entries.iter().filter(|entry| entry.was_at.is_some()).count();
        let unaccounted = accounted < Tree::entries(past.applied).len() || !self.path.heeds_edits;
        // An unedited list that is owned as a whole becomes the live one, whichever element is which.
        let by_index = match is_seq && keying == Keying::Position {
            true if is_owned => !self.is_unedited(site, past),
            other => other.into(),
        };
        let mut moves = Vec::new();
        for entry in entries.iter().filter(|entry| entry.progress.is_live()) {
            let child = &entry.site;
            let side = child.side(compared);
            let is_there = match compared {
                Compared::Config => self.digester.is_there(child),
                Compared::Planned => side.present && (is_seq || !side.value.is_null()),
            };
            match (is_there, child.prior.present) {
                (true, true)
                    if (elements && entry.named) || (entry.untraced && !child.doubtful) => {}
                (true, true) if by_index.may_hold() => {
                    self.visit_by_index(site, past, entry, setter, by_index)
                }
                (true, true) => self.visit(child, entry.progress, &entry.past, setter),
                (true, false) if child.doubtful && !elements => {
                    self.visit(child, entry.progress, &entry.past, setter)
                }
                (true, false) if decides && entry.named && !elements => {
                    // An unknown may turn out to be an entry that the owner has removed.
                    let open = unaccounted
                        && child.config.value.has_unknown()
                        && (entry.untraced || child.nameless);
                    let removed =
                        if open { Truth::Unknown } else { self.is_removed(entry, setter) };
                    moves.push((child, removed));
                }
                (false, true) if by_index.may_hold() && setter != Setter::Configuration => {}
                (false, true) if decides && entry.named && !child.nameless => {
                    moves.push((child, self.is_added(site, entry, setter)))
                }
                (false, true) if decides && entry.named => {
                    self.warn(child, Report::warning(self.path.rule, UNTOLD))
                }
                // With a parent that was deleted goes all that is owned below it.
                (false, true)
                    if self.digester.counts_empty
                        && !entry.progress.inside
                        && entry.past.applied.is_some() => {}
                (false, true)
                    if !is_seq && matches!(self.walk.shape(child), Shape::Map | Shape::Seq) =>
                {
                    self.visit(child, entry.progress, &entry.past, setter)
                }
                _ => {}
            }
        }
        // What may stay of a list of plain values depends on all its members.
        let has_open_member = is_owned
            && keying == Keying::Position
            && site.config.value.items().iter().any(Value::is_unknown);
        if has_open_member && self.path.heeds_edits && self.proposer.proposals.len() > first {
            self.proposer.proposals.truncate(first);
            return self.defer(site);
        }
        moves.retain(|(child, by_owner)| {
            by_owner.may_hold() && !self.proposer.is_wanted(child, Reach::Content)
        });
        if !is_seq {
            return self.keep_keys(moves);
        }
        if !decides || !entries.iter().any(|entry| entry.named) {
            return;
        }
        let mut unnamed = entries
            .iter()
            .map(|entry| &entry.site)
            .filter(|it| it.nameless && it.side(compared).present);
        let nameless = unnamed.clone().next().is_some();
        let doubtful = entries.iter().any(|entry| entry.site.doubtful)
            || (!moves.is_empty() && unnamed.any(|element| element.config.value.has_unknown()));
        if !doubtful && (recorded.lost || nameless) && !moves.is_empty() {
            self.warn(site, Report::warning(self.path.rule, UNTOLD));
            moves.clear();
        }
        let order = match (elements || progress.inside) && !site.prior.value.is_set() {
            true => self.order(&entries, past),
            false => Order::Free,
        };
        if keying == Keying::Content && self.may_be_a_removed_member(site, past) {
            return self.defer(site);
        }
        let is_by_value = order != Order::Free && keying == Keying::Content && !doubtful;
        if is_by_value && self.has_edited_repeats(site, past) {
            return self.keep_ends(site, past, &moves);
        }
        self.arrange(site, &entries, moves, order, doubtful);
    }

    fn is_unedited(&self, site: &Site<'_>, past: &Past<'_>) -> Truth {
        if self.path.heeds_edits { past.is_unedited(&self.digester, site) } else { Truth::Yes }
    }

    /// Looks into an element of a list without identities, unless the live one is another's.
    fn visit_by_index(
        &mut self,
        list: &Site<'_>,
        past: &Past<'_>,
        entry: &Entry<'_, '_>,
        setter: Setter,
        matters: Truth,
    ) {
        // In what the provider chooses, its plan takes the place of the configuration.
        let [ours, element] = [list, &entry.site].map(|site| match setter {
            Setter::Configuration => site.clone(),
            _ => Site { config: site.planned.clone(), ..site.clone() },
        });
        let length = ours.config.value.items().len();
        let recorded = Tree::entries(past.applied).len();
        let resized = length != list.prior.value.items().len() || ![0, length].contains(&recorded);
        let displaced = match entry.past.was_another(&self.digester, element.config.value) {
            true => matters,
            false => self.walk.is_displaced(&ours, &element, resized).and(matters),
        };
        // The provider's unknowns are no better known in the apply's plan.
        let displaced =
            if setter == Setter::Configuration { displaced } else { displaced.may_hold().into() };
        let first = self.proposer.proposals.len();
        let doubtful = entry.site.doubtful || displaced == Truth::Unknown;
        let element = Site { doubtful, ..entry.site.clone() };
        self.visit(&element, entry.progress, &entry.past, setter);
        if displaced.holds() && self.proposer.proposals.len() > first {
            self.proposer.proposals.truncate(first);
            self.warn(list, Report::warning(self.path.rule, UNTOLD));
        }
    }

    /// Keeps or leaves the whole of a list or set whose elements cannot be followed one by one.
    /// Returns whether that settled it.
    fn settle_whole(&mut self, site: &Site<'_>, keying: &Keying<'_>, past: &Past<'_>) -> bool {
        let (config, prior) = (site.config.value, site.prior.value);
        let length = config.items().len();
        let followed = match keying {
            Keying::Identity(_) => true,
            Keying::Position => {
                length == prior.items().len()
                    && (length == Tree::entries(past.applied).len() || !self.path.heeds_edits)
            }
            Keying::Content => {
                let is_paired = |child: &Site<'_>| child.config.present && child.prior.present;
                !config.children().chain(prior.children()).any(Value::is_container)
                    || self.walk.children(site, |_| true).iter().all(is_paired)
                    // An element of an edited set that is otherwise as it was can still be kept.
                    || self.is_unedited(site, past) == Truth::No
            }
        };
        if !followed {
            self.keep_if_drift(site, past);
        }
        !followed
    }

    /// Whether an entry that prior lacks is to stay away.
    fn is_removed(&mut self, entry: &Entry<'_, '_>, setter: Setter) -> Truth {
        match self.walk.compared {
            Compared::Config if entry.site.nameless => Truth::No,
            Compared::Config => self.is_drift(&entry.site, &entry.past),
            Compared::Planned => self.is_derived_removal(&entry.site, &entry.past, setter),
        }
    }

    /// Whether an entry that only prior has is to stay.
    fn is_added(&mut self, collection: &Site<'_>, entry: &Entry<'_, '_>, setter: Setter) -> Truth {
        let rule = self.path.rule;
        let wanted = match &self.own.keep_if {
            Some(keep_if) if self.path.elements => {
                let element = [("element", entry.site.prior.value)];
                self.proposer
                    .holds(rule, ("keep_if", keep_if), &entry.site, &element)
                    .unwrap_or_else(|error| {
                        self.proposer.reports.push(failed(rule, "keep_if", &error));
                        Truth::No
                    })
            }
            _ => Truth::Yes,
        };
        if wanted.may_hold() {
            wanted.and(self.is_foreign(collection, &entry.site, &entry.past, setter))
        } else {
            wanted
        }
    }

    fn keep_keys(&mut self, moves: Moves<'_, '_>) {
        let (schema, compared) = (self.proposer.schema, self.walk.compared);
        for (entry, by_owner) in moves {
            self.clamp(entry, by_owner);
            let report =
                self.proposer.keep(self.path.rule, entry, compared, self.acts.and(by_owner));
            let never_sent = self.path.heeds_edits && !entry.side(compared).present;
            if let Some(report) = report.filter(|_| never_sent) {
                *report = report.clone().at_foreign(schema, entry);
            }
        }
    }
}
