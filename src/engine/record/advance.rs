//! The ledger advances only on proof, unit by unit. A unit whose fate is not known gets an unknown,
//! which nothing that is written equals.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::ToSmolStr;

use super::moves::moves;
use super::units::{
    Cut, Index, Row, Unit, Zeros, attributes, contents, indexes, recounted_keys, rows, same_order,
    stay_in_order,
};
use super::{Digester, Tree};
use crate::policy::Kind;
use crate::value::Text;

/// The trees of one path around one apply.
#[derive(Clone, Copy, Default)]
pub struct Trees<'t> {
    pub written: Option<&'t Tree>,
    /// What the ledger had.
    pub base: Option<&'t Tree>,
    /// What the provider was given in place of `written`.
    pub asked: Option<&'t Tree>,
    pub before: Option<&'t Tree>,
    pub planned: Option<&'t Tree>,
    pub actual: Option<&'t Tree>,
    /// `before`, with an unknown wherever what is written never reached the provider.
    pub reached: Option<&'t Tree>,
}

impl<'t> Trees<'t> {
    const BASE: usize = 1;
    const ASKED: usize = 2;

    fn unit(self) -> Unit<'t, 7> {
        [self.written, self.base, self.asked, self.before, self.planned, self.actual, self.reached]
    }

    fn is_withheld(self) -> bool {
        self.reached != self.before
    }
}

impl<'t> From<Unit<'t, 7>> for Trees<'t> {
    fn from([written, base, asked, before, planned, actual, reached]: Unit<'t, 7>) -> Self {
        Self { written, base, asked, before, planned, actual, reached }
    }
}

/// What is known of how an apply went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// It succeeded. Only here do `asked`, `planned` and `reached` count.
    Success,
    /// It failed, and `actual` has been read since.
    ReadAfterFailure,
    /// It bypassed trueplan. `written` is what its state claims, and `actual` has been read since.
    ReadAfterBypass,
    /// It failed and was settled, but `actual` may show that it landed later. That may be a mere claim.
    Later,
    None,
}

pub struct Advance {
    pub evidence: Evidence,
    pub zeros: Zeros,
    /// `base` is a stored state, which also holds what was never written.
    pub inferred: bool,
    /// What is withheld counts as delivered, since no ledger says that it is an edit.
    pub hands_over: bool,
    /// `before` is the state of a failed apply, which may claim what never landed.
    pub claimed: bool,
    /// The trees are of the text of a document, which a provider may lay out as it was before.
    pub is_text: bool,
    /// The path is one of a `reveal`, whose removal only a success delivers.
    pub reveals: bool,
}

impl Advance {
    pub fn new(evidence: Evidence, digester: &Digester<'_>) -> Self {
        Self {
            evidence,
            zeros: Zeros::new(digester),
            inferred: false,
            hands_over: false,
            claimed: false,
            is_text: digester.path.is_text,
            reveals: matches!(digester.path.rule.kind, Kind::Reveal(_)),
        }
    }

    /// What the ledger holds next.
    pub fn of(&self, trees: Trees<'_>) -> Option<Tree> {
        let Trees { written, base, actual, .. } = trees;
        if written == base || self.stays_unknown(trees) {
            return base.cloned();
        }
        if self.is_handed_over(trees) {
            return written.cloned();
        }
        let known = base.filter(|base| !base.is_unknown());
        let next = match Cut::of(&[written, known, actual]) {
            Cut::Leaf | Cut::Members => self.whole(trees),
            Cut::Attributes => {
                let advanced = |(name, unit): (&Text, Unit<'_, 7>)| {
                    Some((name.clone(), self.of(unit.into())?))
                };
                let all: BTreeMap<_, _> = attributes(trees.unit()).filter_map(advanced).collect();
                let (is_empty, all) = (all.is_empty(), Tree::Attributes(all.into()));
                (!is_empty || written == Some(&all)).then_some(all)
            }
            Cut::Indexes if Cut::of(&[written]) == Cut::Members => self.whole(trees),
            Cut::Indexes => self.by_index(trees),
            Cut::Entries => self.entries(trees),
        };
        match next.as_ref().is_none_or(Tree::is_mark) && self.may_be_of_another_kind(trees) {
            true => Some(Tree::unknown().clone()),
            false => next,
        }
    }

    /// An empty list or map has no entry whose presence could prove that the live value has become one.
    fn may_be_of_another_kind(&self, trees: Trees<'_>) -> bool {
        trees.written.is_some_and(Tree::is_empty)
            && trees.actual.is_some_and(|actual| Some(actual) != trees.written)
            && !self.has_moved(trees)
            && !self.needs_no_change(trees)
    }

    fn stays_unknown(&self, trees: Trees<'_>) -> bool {
        self.claimed && trees.base.is_some_and(Tree::is_unknown) && !self.has_moved(trees)
    }

    fn is_handed_over(&self, trees: Trees<'_>) -> bool {
        self.hands_over && trees.reached.is_some_and(Tree::is_unknown) && !self.is_sent(trees)
    }

    fn has_moved(&self, Trees { before, actual, .. }: Trees<'_>) -> bool {
        !self.zeros.alike(before, actual)
    }

    /// A provider that plans an unknown for an unset value is free to leave it as it was.
    fn is_sent(&self, Trees { written, before, planned, .. }: Trees<'_>) -> bool {
        match planned.is_some_and(Tree::is_unknown) {
            true => written.is_some(),
            false => !self.zeros.alike(before, planned),
        }
    }

    /// Whether the provider saw all that is written, and found nothing to do.
    fn needs_no_change(&self, trees: Trees<'_>) -> bool {
        self.evidence == Evidence::Success && !self.is_sent(trees) && !trees.is_withheld()
    }

    fn whole(&self, trees: Trees<'_>) -> Option<Tree> {
        let Trees { written, base, actual, .. } = trees;
        let (shows, moved) = (self.zeros.shows(actual, written), self.has_moved(trees));
        let unknown = Some(Tree::unknown());
        let is_unset_in_vain =
            written.is_none() && actual.is_some() && trees.is_withheld() && !self.inferred;
        let next = match self.evidence {
            // An owner's zero does not show that a deletion has arrived which was never sent.
            Evidence::Success if is_unset_in_vain && !moved => base,
            // A value that has moved to something else has the provider's spelling.
            Evidence::Success if shows || ((moved || self.is_text) && self.is_sent(trees)) => {
                written
            }
            Evidence::Success if self.needs_no_change(trees) => written,
            Evidence::Success if self.is_sent(trees) => unknown,
            Evidence::Success if self.hands_over || (self.inferred && written.is_none()) => written,
            Evidence::Success if self.inferred => unknown,
            Evidence::ReadAfterFailure | Evidence::Later | Evidence::None
                if self.reveals && written.is_none() =>
            {
                base
            }
            // What was live before is not there to be removed because a failed apply named it.
            Evidence::ReadAfterFailure if self.reveals && base.is_none() && !moved => base,
            // A zero that is still there does not show that it was unset.
            Evidence::ReadAfterFailure if shows && actual == base => unknown,
            Evidence::ReadAfterFailure | Evidence::ReadAfterBypass if shows => written,
            Evidence::ReadAfterFailure if moved || self.may_show_in_part(trees) => unknown,
            Evidence::Later if shows => unknown,
            Evidence::ReadAfterBypass | Evidence::None => unknown,
            Evidence::Success | Evidence::ReadAfterFailure | Evidence::Later => base,
        };
        match next == unknown && self.reveals && base.is_some() {
            // Either was delivered, so there is something to remove.
            true if shows => written.cloned(),
            true => base.cloned(),
            false => next.cloned(),
        }
    }

    /// Whether a list may have had some of what was written, since it is not as the ledger has it.
    fn may_show_in_part(&self, Trees { written, base, actual, .. }: Trees<'_>) -> bool {
        let [new, old, live] = [written, base, actual]
            .map(|list| BTreeSet::from_iter(Tree::entries(list).iter().map(|(_, member)| member)));
        let is_distinct =
            [new.len(), old.len()] == [written, base].map(|it| Tree::entries(it).len());
        let is_hidden = |member: &&Tree| live.contains(member) != new.contains(member);
        match Cut::of(&[written, base]) {
            Cut::Leaf => false,
            Cut::Members
                if is_distinct && new != old && new.symmetric_difference(&old).all(is_hidden) =>
            {
                false
            }
            _ => !self.zeros.shows(actual, base),
        }
    }

    /// An index is an identity only for as long as the lengths and the names agree.
    fn by_index(&self, trees: Trees<'_>) -> Option<Tree> {
        let [written, base, actual] =
            [trees.written, trees.base, trees.actual].map(|tree| Tree::entries(tree).len());
        let is_renamed = |other| {
            indexes([trees.written, other], written).any(|unit| {
                matches!(unit.map(|tree| tree?.name()), [Some(ours), Some(its)] if ours != its)
            })
        };
        let is_reshaped = (written != 0 && (written != base || is_renamed(trees.base)))
            || moves(Tree::entries(trees.base), Tree::entries(trees.actual)).next().is_some();
        let has_landed =
            self.evidence == Evidence::Success && written == actual && !is_renamed(trees.actual);
        if is_reshaped && !has_landed {
            return self.whole(trees);
        }
        let length = if written == 0 { base.max(actual) } else { written };
        let element = |unit: Unit<'_, 7>| {
            let trees = Trees::from(unit);
            // One in which nothing is written has no name, but what has yet to be deleted keeps its own.
            let name = trees.base.and_then(Tree::name).filter(|_| trees.written.is_none());
            Some(self.of(trees)?.named(name.cloned()))
        };
        let all = Vec::from_iter(contents(trees.unit(), length).map(element));
        let entry = |(index, tree): (usize, Option<Tree>)| {
            let mark = || trees.written?.entry(Some(index)).filter(|it| it.is_mark()).cloned();
            (index.to_smolstr(), tree.or_else(mark).unwrap_or_else(Tree::bare))
        };
        all.iter().any(Option::is_some).then(|| all.into_iter().enumerate().map(entry).collect())
    }

    fn entries(&self, trees: Trees<'_>) -> Option<Tree> {
        let has_landed = self.evidence == Evidence::Success
            && !trees.is_withheld()
            && self.zeros.shows(trees.actual, trees.planned);
        let rows = rows(trees.unit(), |side, entry, row| self.fit(side, entry, row, has_landed));
        let any = |test: &dyn Fn(Trees<'_>, [bool; 7]) -> bool| {
            rows.iter().any(|row| test(row.unit.into(), row.at.map(|at| at.is_some())))
        };
        let collection = Collection {
            is_left_to_provider: trees.written.is_none_or(Tree::is_mark)
                && self.evidence == Evidence::Success,
            needs_no_change: self.needs_no_change(trees) && !self.reveals,
            spellings: if has_landed { spellings(&rows) } else { Vec::new() },
            lacks_new: any(&|_, [written, base, .., actual, _]| written && !base && !actual),
            lost_deleted: any(&|_, [written, base, .., actual, _]| base && !written && !actual),
            shows_asked: has_landed && !any(&|it, _| it.asked.is_some() && it.actual.is_none()),
        };
        let mut next = Vec::from_iter(rows.iter().filter_map(|row| {
            let tree = match row.unit.into() {
                trees if self.stays_unknown(trees) => trees.base.cloned(),
                trees if self.is_handed_over(trees) => trees.written.cloned(),
                trees @ Trees { written: Some(_), .. } => self.written(row, trees, &collection),
                trees => self.unwritten(row, trees, &collection),
            };
            Some((row, tree?))
        }));
        self.order(&mut next, &rows, trees);
        let next: Tree = next.into_iter().map(|(row, tree)| (row.key.into(), tree)).collect();
        match next.is_mark() {
            true if self.evidence == Evidence::None => Some(Tree::unknown().clone()),
            true => trees.written.filter(|written| written.is_mark()).cloned(),
            false => Some(next),
        }
    }

    /// How well an entry without a key, of the tree with the number `side`, fits into `row`.
    ///
    /// A live one may show two that differ in an attribute. Unless the apply is known to have
    /// landed, it is taken for the one that has that attribute.
    fn fit(&self, side: usize, entry: &Tree, row: &Row<'_, 7>, has_landed: bool) -> Option<usize> {
        let first = row.unit.iter().zip(row.at).find_map(|(tree, at)| at.and(*tree))?;
        let is_configuration = side == Trees::ASKED || (side == Trees::BASE && !self.inferred);
        let fits = match is_configuration {
            true => entry == first,
            false => !first.is_unknown() && self.zeros.shows(Some(entry), Some(first)),
        };
        let [written, _, asked, ..] = row.at;
        let is_preferred = has_landed && written.or(asked).is_some();
        fits.then(|| first.size() + if is_preferred { usize::MAX / 2 } else { 0 })
    }

    /// Only its presence proves that an entry was added.
    fn written(&self, row: &Row<'_, 7>, trees: Trees<'_>, all: &Collection<'_>) -> Option<Tree> {
        let Trees { written, base, actual, .. } = trees;
        let is_keyless = row.key.is_empty();
        let is_as_none =
            all.needs_no_change && written.is_some_and(Tree::is_empty) && actual.is_none();
        if written == base || is_as_none || (is_keyless && all.shows_asked) {
            return written.cloned();
        }
        if actual.is_none() && self.evidence != Evidence::None {
            let has_gone = trees.before.is_some() && base.is_some();
            return if has_gone { Some(Tree::unknown().clone()) } else { base.cloned() };
        }
        let next = if is_keyless { self.whole(trees) } else { self.of(trees) };
        next.or_else(|| written.filter(|written| written.is_mark()).cloned())
            .or_else(|| base.map(|_| Tree::unknown().clone()))
    }

    /// Only its absence proves that an entry was deleted.
    fn unwritten(&self, row: &Row<'_, 7>, trees: Trees<'_>, all: &Collection<'_>) -> Option<Tree> {
        let Trees { base, asked, before, planned, actual, .. } = trees;
        let is_success = self.evidence == Evidence::Success;
        let was_written = !self.inferred && base.is_some_and(Tree::has_known);
        let is_keyless = row.key.is_empty();
        let ours = || if is_keyless { actual.cloned() } else { Some(Tree::unknown().clone()) };
        match (base, actual) {
            (Some(_), None) if matches!(self.evidence, Evidence::Later | Evidence::None) => {
                if is_keyless {
                    base.cloned()
                } else {
                    ours()
                }
            }
            (_, None) => None,
            (Some(_), Some(live)) if all.needs_no_change && live.is_empty() => None,
            // What is in it may have gone, and `own` may have kept it for what an owner put there.
            (Some(_), Some(_)) if Cut::of(&[base, actual]) == Cut::Entries => {
                self.of(trees).or_else(|| planned.is_none().then(Tree::hollow))
            }
            _ if all.is_left_to_provider
                && planned.is_some()
                && !trees.is_withheld()
                && (self.reveals || !was_written) =>
            {
                None
            }
            // A removal may take only what was written.
            _ if self.reveals && !was_written && is_success => None,
            (Some(base), Some(_)) if base.is_unknown() => ours(),
            (Some(_), Some(_))
                if self.inferred && (is_success || self.evidence == Evidence::ReadAfterBypass) =>
            {
                ours()
            }
            // It may be the provider's spelling of a new one, and so have had that one's values.
            (Some(_), Some(_))
                if all.lacks_new && !is_keyless && !self.zeros.shows(actual, base) =>
            {
                ours()
            }
            // The entry is still there, but what was written in it is not.
            (Some(_), Some(_))
                if !self.reveals && self.zeros.is_zero(actual) && !self.zeros.is_zero(base) =>
            {
                ours()
            }
            (Some(base), Some(_)) => Some(base.clone()),
            (None, Some(_)) => {
                let is_new =
                    before.is_none() && (is_success || self.evidence == Evidence::ReadAfterFailure);
                let is_unkept = is_success && asked.is_none() && !trees.is_withheld();
                // It is the provider's spelling of a new one, or an owner's copy of a deleted one.
                let is_ours = (all.lacks_new && (is_new || is_unkept))
                    || all.spellings.iter().any(|spelling| Some(*spelling) == actual)
                    || (all.lost_deleted && is_keyless && is_unkept && planned.is_none());
                ours().filter(|_| is_ours)
            }
        }
    }

    /// Puts `next`, which has the written entries first, into the order that is proven.
    fn order(&self, next: &mut Vec<(&Row<'_, 7>, Tree)>, rows: &[Row<'_, 7>], trees: Trees<'_>) {
        let agree = |pick: &dyn Fn([Option<Index>; 7]) -> (Option<Index>, Option<Index>)| {
            same_order(next.iter().map(|(row, _)| pick(row.at)))
        };
        let is_edited = trees.base.is_some_and(Tree::is_unknown)
            || !agree(&|[written, base, ..]| (written, base));
        let shows = stay_in_order(
            rows.iter()
                .map(|&Row { key, at: [written, .., actual, _], .. }| (key, written, actual)),
        );
        let moved = !agree(&|[.., before, _, actual, _]| (before, actual));
        let is_in_doubt = match self.evidence {
            Evidence::Success | Evidence::ReadAfterFailure => !shows && moved,
            Evidence::ReadAfterBypass => !shows,
            Evidence::Later => shows,
            Evidence::None => true,
        };
        let is_handed_over = self.hands_over && trees.is_withheld() && !moved;
        let is_proven = !is_edited || (shows && !is_in_doubt) || is_handed_over;
        // An entry that was live before it was written has yet to get its place.
        let is_sent = !agree(&|[.., before, planned, _, _]| (before, planned));
        let is_dropped = || self.is_sent(trees) && !self.zeros.shows(trees.actual, trees.planned);
        let is_unplaced = !shows && (self.evidence != Evidence::Success || is_sent || is_dropped());
        let recounted = recounted_keys(
            rows.iter().map(|&Row { key, at: [written, base, ..], .. }| (key, written, base)),
        );
        for (row, tree) in next.iter_mut().filter(|(row, _)| !row.key.is_empty()) {
            let Trees { written, base, before, .. } = row.unit.into();
            let was_live = before.is_some() || self.evidence != Evidence::Success;
            let had_no_place = base.is_some_and(Tree::is_unknown) || recounted.contains(row.key);
            let is_taken_over = written.is_some() && was_live && had_no_place;
            if (is_edited && is_in_doubt) || (is_unplaced && is_taken_over) {
                *tree = Tree::unknown().clone();
            }
        }
        if !is_proven {
            let old = |[_, base, .., actual, _]: [Option<Index>; 7]| (base.is_none(), base, actual);
            return next.sort_by_key(|(row, _)| old(row.at));
        }
        let unwritten =
            Vec::from_iter(next.extract_if(.., |(row, _)| matches!(row.at, [None, ..])));
        for (row @ Row { at: [_, base, ..], .. }, tree) in unwritten {
            next.insert(base.map_or(usize::MAX, |at| at as usize).min(next.len()), (row, tree));
        }
    }
}

/// What holds of all the entries of a collection.
struct Collection<'t> {
    /// The live objects without a key into which the provider has merged a written one.
    spellings: Vec<&'t Tree>,
    /// None is written, so those that the provider plans are its own.
    is_left_to_provider: bool,
    /// The provider found nothing to do, so to it an empty entry is the same as none.
    needs_no_change: bool,
    /// One that is newly written is not live.
    lacks_new: bool,
    /// One that has left the configuration is not live as it was written.
    lost_deleted: bool,
    /// All that the provider was given is live.
    shows_asked: bool,
}

/// For each object without a key that was asked for and is not live, the live ones that are most like it.
fn spellings<'t>(rows: &[Row<'t, 7>]) -> Vec<&'t Tree> {
    let keyless = || rows.iter().filter(|row| row.key.is_empty()).map(|row| Trees::from(row.unit));
    let merged =
        keyless().filter(|it| it.actual.is_none() && it.base.is_none() && it.asked.is_some());
    let closest = |written: &Tree| {
        let likeness = |live: &Tree| {
            attributes([Some(written), Some(live)]).filter(|(_, [a, b])| a == b).count()
        };
        let lives = || keyless().filter(|it| it.written.is_none()).filter_map(|it| it.actual);
        let most = lives().map(likeness).max().filter(|most| *most > 0);
        Vec::from_iter(lives().filter(|live| Some(likeness(live)) == most))
    };
    merged.filter_map(|it| it.written).flat_map(closest).collect()
}
