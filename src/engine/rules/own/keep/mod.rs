//! What `own` proposes: the live value, wherever it differs and the configuration was not edited.

mod arrangement;
mod bulk;
mod derived;
mod entries;
mod gate;
mod texts;
mod unset;

pub use bulk::in_bulk;
pub use derived::Unedited;
pub use unset::pin;

use super::clamp::Bounds;
use crate::engine::check::{Claim, Intent};
use crate::engine::obstacle::Obstacle;
use crate::engine::proposal::Proposer;
use crate::engine::record::{Basis, Digester, OwnedPath, Past, Record};
use crate::engine::report::Report;
use crate::engine::truth::Truth;
use crate::engine::walk::site::{Compared, Shape, Site, Walk};
use crate::policy::{Own, Rule};
use crate::value::{Progress, Value};

/// More warnings about one object would tell nothing new.
const MOST_DOUBTS: usize = 1000;

/// Proposes to keep what `rule` owns, as far as it `acts`. Without a `record`, which is so only if
/// it cannot be read, nothing is kept that could be an edit.
pub fn keep<'p>(
    proposer: &mut Proposer<'_, 'p>,
    (rule, own): (&'p Rule, &'p Own),
    acts: Truth,
    record: Option<&Record>,
    unedited: &Unedited,
) {
    look(proposer, (rule, own), acts, record, unedited, Aim::Keep);
}

/// What a look is for. The last two visit what does not differ as well.
#[derive(Clone, Copy)]
pub(super) enum Aim<'b> {
    Keep,
    Clamp(&'b Bounds),
    Pin,
}

pub(super) fn look<'p>(
    proposer: &mut Proposer<'_, 'p>,
    (rule, own): (&'p Rule, &'p Own),
    acts: Truth,
    record: Option<&Record>,
    unedited: &Unedited,
    aim: Aim<'_>,
) {
    let walk = walk((rule, own), proposer.compared);
    let planned =
        unedited.planned.as_ref().map(|planned| walk.open(proposer.schema, planned).value);
    let opened = Unedited { planned, ..Unedited::default() };
    let texts = texts::edits(proposer, (rule, own), record);
    proposer.opening((rule, acts), &walk, &texts, |proposer| {
        look_opened(proposer, (rule, own), acts, record, &opened, aim);
    });
    unedited.missed.set(unedited.missed.get() || opened.missed.get());
}

fn walk<'p>((rule, own): (&'p Rule, &'p Own), compared: Compared) -> Walk<'p> {
    Walk { decode: &rule.decode, ..Walk::new(compared, &rule.match_by, &own.attributes) }
}

fn look_opened<'p>(
    proposer: &mut Proposer<'_, 'p>,
    (rule, own): (&'p Rule, &'p Own),
    acts: Truth,
    record: Option<&Record>,
    unedited: &Unedited,
    aim: Aim<'_>,
) {
    let unsalted = Record::default();
    for path in OwnedPath::all(rule, own) {
        let (record, past) = match record {
            _ if !path.heeds_edits => (&unsalted, Past::nothing(Basis::Applied)),
            Some(record) => (record, record.past(&path)),
            None => continue,
        };
        let (root, first) = (proposer.root.clone(), proposer.proposals.len());
        proposer.heeds_edits = path.heeds_edits && !record.is_of_earlier_release();
        if let Some(bulk) = &mut proposer.bulk {
            bulk.is_for_elements = path.elements;
            bulk.is_inferred |= past.basis.is_inferred();
        }
        let mut keeper = Keeper {
            walk: path.walk(proposer.compared),
            digester: record.digester(&path),
            path: &path,
            own,
            acts,
            unedited,
            had_bounds: matches!(aim, Aim::Clamp(bounds) if record.had_bounds(&path, &bounds.text())),
            aim: if path.elements { Aim::Keep } else { aim },
            proposer,
        };
        keeper.visit(&root, path.pattern.start(), &past, Setter::Configuration);
        if path.heeds_edits {
            keeper.pass_gate(first, &past);
        }
        proposer.heeds_edits = false;
        for (_, proposal) in proposer.proposals.iter_mut().skip(first) {
            proposal.report.inferred = past.basis.is_inferred();
        }
    }
}

/// Who chooses the value at a site.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setter {
    Configuration,
    /// The provider, and the record has what it last planned here.
    RecordedProvider,
    Provider,
}

pub(super) struct Keeper<'k, 'a, 'p> {
    pub proposer: &'k mut Proposer<'a, 'p>,
    pub path: &'k OwnedPath<'p>,
    own: &'p Own,
    walk: Walk<'k>,
    pub digester: Digester<'k>,
    /// The rule's `when`.
    pub acts: Truth,
    unedited: &'k Unedited,
    pub aim: Aim<'k>,
    /// The bounds to clamp to are those of the last apply.
    pub had_bounds: bool,
}

impl<'p> Keeper<'_, '_, 'p> {
    fn visit(&mut self, site: &Site<'_>, progress: Progress, past: &Past<'_>, setter: Setter) {
        let same = site.side(self.walk.compared).value == site.prior.value;
        if site.node.write_only || (same && !site.doubtful && matches!(self.aim, Aim::Keep)) {
            return;
        }
        let owned = progress.inside && !self.path.elements && !site.path.is_empty();
        match (self.aim, site.prior.value) {
            (Aim::Clamp(_), Value::Number(_)) if owned => return self.clamp_if_drift(site, past),
            (Aim::Pin, _) if progress.exact && site.is_left_to_provider() => {
                return self.pin(site, past);
            }
            _ => {}
        }
        let planned_past;
        let (past, setter) = match (setter, self.walk.compared) {
            (Setter::Configuration, compared) if site.is_left_to_provider() => {
                if compared == Compared::Config || self.may_be_deleted(site, past) {
                    return;
                }
                planned_past = past.of_plan();
                let known = planned_past.applied.is_some() || past.basis == Basis::Inferred;
                (&planned_past, if known { Setter::RecordedProvider } else { Setter::Provider })
            }
            _ => (past, setter),
        };
        let go_on = match (self.walk.compared, setter) {
            (Compared::Config, _) if self.is_edited_to_null(site, progress, past) => {
                return self.doubt(site, past);
            }
            // It is not known yet which live element this is in, and so what its owner has added.
            (Compared::Config, _) if site.doubtful && progress.exact => {
                self.configured(site, true, past)
            }
            (Compared::Config, _) => self.configured(site, owned, past),
            (Compared::Planned, Setter::Configuration) => self.unconfigured(site, owned, past),
            (Compared::Planned, _) => self.derived(site, owned, past, setter),
        };
        if !go_on {
            return;
        }
        match self.walk.shape(site) {
            Shape::Leaf => {}
            // `elements` reaches one level into what it names, and an object has no entries.
            Shape::Object
                if self.path.elements && progress.exact && !self.path.pattern.is_wild() => {}
            Shape::Object => {
                let (walk, path) = (self.walk, self.path);
                for (child, progress) in walk.toward(site, &path.pattern, progress) {
                    self.visit(&child, progress, &past.attribute(child.path.last()), setter);
                }
            }
            Shape::Map | Shape::Seq => self.entries(site, progress, past, setter),
        }
    }

    /// Such a null takes the place of all that is below it.
    fn is_edited_to_null(&self, site: &Site<'_>, progress: Progress, past: &Past<'_>) -> bool {
        self.path.heeds_edits
            && !site.doubtful
            && self.digester.is_null(site, progress.inside)
            && past.applied != Some(&self.digester.null())
    }

    /// Handles what the configuration sets. Returns whether to look inside.
    fn configured(&mut self, site: &Site<'_>, owned: bool, past: &Past<'_>) -> bool {
        let (config, prior) = (site.config.value, site.prior.value);
        if site.doubtful {
            if owned && !config.is_unknown() {
                self.proposer.keep(self.path.rule, site, Compared::Config, Truth::Unknown);
            }
            return !owned;
        }
        let shape = self.walk.shape(site);
        // The record does not tell null from empty, so that difference may be an edit.
        let hollow = config.is_empty() && prior.is_empty() && !self.path.heeds_edits;
        let whole = hollow
            || shape == Shape::Leaf
            || (shape == Shape::Object && (config.is_null() || prior.is_null()));
        // Whether an unset attribute changes at all is for the provider to say.
        let unset =
            config.is_null() && (hollow || shape == Shape::Leaf) && site.node.attribute.is_some();
        if owned && whole && !unset {
            self.keep_if_drift(site, past);
        }
        !whole
    }

    /// Handles what the provider plans for an attribute that is not computed and not set: null or
    /// a default. Returns whether to look inside.
    fn unconfigured(&mut self, site: &Site<'_>, owned: bool, past: &Past<'_>) -> bool {
        let (prior, planned) = (site.prior.value, site.planned.value);
        if !site.config.value.is_null() || site.node.attribute.is_none() {
            return planned.is_container() && (prior.is_container() || site.doubtful);
        }
        // The entries of a collection were judged with the configuration.
        let judged = prior.is_container() && (self.path.heeds_edits || !prior.is_empty());
        if past.was_set() || judged {
            if owned && !judged {
                self.note_edit(site, past);
            }
            return false;
        }
        if owned && (!past.may_have_been_set() || past.stored_is_planned(&self.digester, site)) {
            self.proposer.keep_unset(self.path.rule, site, self.acts);
        } else if owned {
            self.doubt(site, past);
        }
        !owned && planned.is_container()
    }

    /// Whether the difference at a site that the configuration decides is the owner's doing rather
    /// than an edit.
    pub(super) fn is_drift(&mut self, site: &Site<'_>, past: &Past<'_>) -> Truth {
        let drift = match (site.config.value.is_null(), site.node.attribute) {
            _ if !self.path.heeds_edits => Truth::Yes,
            (true, Some(_)) => (!past.may_have_been_set()).into(),
            (true, None) => {
                let was_null =
                    site.config.present && !self.path.elements && past.was_null(&self.digester);
                let is_unwritten = !self.digester.is_there(site) && !past.may_have_had_entry();
                ((was_null || is_unwritten) && !self.is_set_by_provider(site)).into()
            }
            (false, _) => past.is_unedited(&self.digester, site),
        };
        if drift == Truth::No && !site.config.value.has_unknown() {
            self.doubt(site, past);
        } else if !drift.holds() && past.basis != Basis::Applied && !site.prior.value.is_null() {
            // The apply would raise the doubt only after it has changed other objects.
            let reason = "There is no record of what was last applied here, and the new value is not known yet";
            self.warn(site, Report::unrecorded(self.path.rule, reason, false));
        }
        drift
    }

    /// Keeps all that is at `site` unless it was edited.
    fn keep_if_drift(&mut self, site: &Site<'_>, past: &Past<'_>) {
        let drift = self.is_drift(site, past);
        // An unknown already leaves room for whatever the apply decides.
        if drift.holds() || !site.config.value.is_unknown() {
            self.proposer.keep(self.path.rule, site, Compared::Config, self.acts.and(drift));
        } else {
            self.stop(site, Obstacle::Unknown);
        }
    }

    /// Notes that a difference stays which a better record might have explained.
    fn doubt(&mut self, site: &Site<'_>, past: &Past<'_>) {
        self.note_edit(site, past);
        let reason = match past.basis {
            Basis::Applied if past.was_undelivered() && !site.config.value.is_null() => {
                "The last apply did not deliver what is configured here"
            }
            Basis::Applied => return,
            Basis::Inferred | Basis::Imported | Basis::Missing => {
                "There is no record of what was last applied here"
            }
        };
        self.warn(site, Report::unrecorded(self.path.rule, reason, past.basis != Basis::Applied));
    }

    /// Notes that the difference at `site` stays because it is an edit, as far as `past` can tell.
    fn note_edit(&mut self, site: &Site<'_>, past: &Past<'_>) {
        let obstacle = match past.basis {
            _ if site.is_left_to_provider() && !past.was_set() => Obstacle::DerivedEdit,
            Basis::Applied if past.was_undelivered() => Obstacle::Undelivered,
            Basis::Applied
                if site.config.value.is_null() && self.digester.is_default_key(past.applied) =>
            {
                Obstacle::DerivedEdit
            }
            Basis::Applied => Obstacle::Edit,
            Basis::Inferred | Basis::Imported => Obstacle::InferredEdit,
            Basis::Missing => return,
        };
        self.stop(site, obstacle);
    }

    fn stop(&mut self, site: &Site<'_>, obstacle: Obstacle) {
        self.proposer.stops.note(self.path.rule, site, || obstacle);
    }

    /// Gives a warning if the plan ends up with a change at `site`.
    fn warn(&mut self, site: &Site<'_>, report: Report<'p>) {
        if self.proposer.doubts.len() < MOST_DOUBTS {
            let report = report.at(self.proposer.schema, site);
            self.proposer.doubts.push((Claim::at(site, Intent::Keep), report));
        }
    }
}
