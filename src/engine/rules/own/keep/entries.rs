//! `own` on the entries of a map, list or set: which are the owner's to add, change or remove.

use super::arrangement::Order;
use super::{Keeper, Setter};
use crate::engine::conditions::failed;
use crate::engine::proposal::Reach;
use crate::engine::record::{Past, PastEntry, Tree};
use crate::engine::report::Report;
use crate::engine::truth::Truth;
use crate::engine::walk::branch::Branch;
use crate::engine::walk::pairing::Keying;
use crate::engine::walk::site::{Compared, Shape, Site};
use crate::value::{Progress, Value};

const UNTOLD: &str = "Its elements cannot be told apart, so a live one may be a changed copy of a configured one, and the \
                      difference stays. Name an attribute that is set and unique in each with match_by.";

/// One entry, with all that is known about it.
pub struct Entry<'e, 'a, 'r> {
    pub branch: &'e Branch<'a>,
    pub recorded: &'e PastEntry<'r>,
}

/// The entries whose coming or going is, or may be, the owner's doing.
pub type Moves<'e, 'a> = Vec<(&'e Branch<'a>, Truth)>;

impl<'p> Keeper<'_, '_, 'p> {
    pub(super) fn entries<'a>(
        &mut self,
        site: &Site<'a>,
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
        let branches = self.walk.branches(site, |_| true);
        let (recorded, is_one_lost) = past.entries(&self.digester, &self.walk, site, &branches);
        let entries = Vec::from_iter(
            branches.iter().zip(&recorded).map(|(branch, recorded)| Entry { branch, recorded }),
        );

        // In what the configuration sets, the first look has already said which entries there are.
        let decides = compared == Compared::Config || setter != Setter::Configuration;
        let accounted = recorded.iter().filter(|entry| entry.was_at.is_some()).count();
        let unaccounted = accounted < Tree::entries(past.applied).len() || !self.path.heeds_edits;
        // An unedited list that is owned as a whole becomes the live one, whichever element is which.
        let by_index = match is_seq && keying == Keying::Position {
            true if is_owned => !self.is_unedited(site, past),
            other => other.into(),
        };
        let (mut moves, mut names_any) = (Vec::new(), false);
        for &Entry { branch, recorded: PastEntry { past: its_past, untraced, .. } } in &entries {
            let below = self.path.pattern.advance(progress, &branch.step);
            if !below.is_live() {
                continue;
            }
            let child = &site.down(branch);
            // The path is about the entry itself, not about something inside it.
            let named = self.path.names_entry(&self.walk, child, [progress, below]);
            names_any |= named;
            let side = child.side(compared);
            let is_there = match compared {
                Compared::Config => self.digester.is_there(child),
                Compared::Planned => side.present && (is_seq || !side.value.is_null()),
            };
            match (is_there, child.prior.present) {
                (true, true) if (elements && named) || (*untraced && !child.doubtful) => {}
                (true, true) if by_index.may_hold() => {
                    self.visit_by_index([site, child], [past, its_past], below, setter, by_index)
                }
                (true, true) => self.visit(child, below, its_past, setter),
                (true, false) if child.doubtful && !(elements && named) => {
                    self.visit(child, below, its_past, setter)
                }
                (true, false) if decides && named && !elements => {
                    // An unknown may turn out to be an entry that the owner has removed.
                    let open = unaccounted
                        && child.config.value.has_unknown()
                        && (*untraced || child.nameless);
                    let removed = if open {
                        Truth::Unknown
                    } else {
                        self.is_removed(child, its_past, setter)
                    };
                    moves.push((branch, removed));
                }
                (false, true) if by_index.may_hold() && setter != Setter::Configuration => {}
                (false, true) if decides && named && !child.nameless => {
                    moves.push((branch, self.is_added(site, child, its_past, setter)))
                }
                (false, true) if decides && named => {
                    self.warn(child, Report::warning(self.path.rule, UNTOLD))
                }
                // With a parent that was deleted goes all that is owned below it.
                (false, true)
                    if self.digester.is_exact && !below.inside && its_past.applied.is_some() => {}
                (false, true)
                    if !is_seq && matches!(self.walk.shape(child), Shape::Map | Shape::Seq) =>
                {
                    self.visit(child, below, its_past, setter)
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
        moves.retain(|(branch, by_owner)| {
            by_owner.may_hold() && !self.proposer.is_wanted(&site.down(branch), Reach::Content)
        });
        if !is_seq {
            return self.keep_keys(site, moves);
        }
        if !decides || !names_any {
            return;
        }
        let mut unnamed = branches.iter().filter(|it| it.nameless && it.side(compared).present);
        let nameless = unnamed.clone().next().is_some();
        let doubtful = branches.iter().any(|branch| branch.doubtful)
            || (!moves.is_empty() && unnamed.any(|element| element.config.value.has_unknown()));
        if !doubtful && (is_one_lost || nameless) && !moves.is_empty() {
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
        [list, entry]: [&Site<'_>; 2],
        [past, its_past]: [&Past<'_>; 2],
        progress: Progress,
        setter: Setter,
        matters: Truth,
    ) {
        // In what the provider chooses, its plan takes the place of the configuration.
        let [ours, element] = [list, entry].map(|site| match setter {
            Setter::Configuration => site.clone(),
            _ => Site { config: site.planned.clone(), ..site.clone() },
        });
        let length = ours.config.value.items().len();
        let recorded = Tree::entries(past.applied).len();
        let resized = length != list.prior.value.items().len() || ![0, length].contains(&recorded);
        let displaced = match its_past.was_another(&self.digester, element.config.value) {
            true => matters,
            false => self.walk.is_displaced(&ours, &element, resized).and(matters),
        };
        // The provider's unknowns are no better known in the apply's plan.
        let displaced =
            if setter == Setter::Configuration { displaced } else { displaced.may_hold().into() };
        if displaced.holds() && self.proposer.bulk.is_some() {
            return;
        }
        let first = self.proposer.proposals.len();
        let doubtful = entry.doubtful || displaced == Truth::Unknown;
        let element = Site { doubtful, ..entry.clone() };
        self.visit(&element, progress, its_past, setter);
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
                let is_paired = |child: &Branch<'_>| child.config.present && child.prior.present;
                !config.children().chain(prior.children()).any(Value::is_container)
                    || self.walk.branches(site, |_| true).iter().all(is_paired)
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
    fn is_removed(&mut self, entry: &Site<'_>, past: &Past<'_>, setter: Setter) -> Truth {
        match self.walk.compared {
            Compared::Config if entry.nameless => Truth::No,
            Compared::Config => self.is_drift(entry, past),
            Compared::Planned => self.is_derived_removal(entry, past, setter),
        }
    }

    /// Whether an entry that only prior has is to stay.
    fn is_added(
        &mut self,
        collection: &Site<'_>,
        entry: &Site<'_>,
        past: &Past<'_>,
        setter: Setter,
    ) -> Truth {
        let rule = self.path.rule;
        let wanted = match &self.own.keep_if {
            Some(keep_if) if self.path.elements => {
                let element = [("element", entry.prior.value)];
                self.proposer.holds(rule, ("keep_if", keep_if), entry, &element).unwrap_or_else(
                    |error| {
                        self.proposer.reports.push(failed(rule, "keep_if", &error));
                        Truth::No
                    },
                )
            }
            _ => Truth::Yes,
        };
        if wanted.may_hold() {
            wanted.and(self.is_foreign(collection, entry, past, setter))
        } else {
            wanted
        }
    }

    fn keep_keys<'a>(&mut self, map: &Site<'a>, moves: Moves<'_, 'a>) {
        let (schema, compared) = (self.proposer.schema, self.walk.compared);
        for (branch, by_owner) in moves {
            let entry = &map.down(branch);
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
