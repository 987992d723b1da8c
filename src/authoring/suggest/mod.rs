//! Finds the noise in a plan, and drafts the rules that would remove it.
//!
//! A proxy makes a [`Finding`] of each object that it plans. The command then holds the findings
//! against the whole plan, in [`review`], merges them into [`drafts`], and plans again under those in a
//! [`trial`].

mod answer;
mod capacity;
pub mod cure;
mod difference;
mod document;
pub mod drafts;
mod equivalent;
mod fill;
pub mod leaves;
mod naming;
mod own;
mod packs;
mod place;
pub mod plan;
mod reach;
pub mod render;
pub mod review;
mod security;
mod signs;
mod together;
pub mod trial;
mod words;

use serde::{Deserialize, Serialize};

use crate::engine::{Action, Observation, proposed};
use crate::value::{Text, Value};
use difference::Difference;
use naming::{Keys, Naming};
use place::{Path, Trail};
use signs::Handle;

/// What was learnt from one stored object. No suggestion in `guarded` holds a string that
/// Terraform has sent.
#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    type_name: String,
    addresses: Vec<Text>,
    /// The objects that this one scales.
    scales: Vec<Handle>,
    /// What it joins, if it is an attachment.
    attaches: Vec<Handle>,
    /// Where its plan differs under the rules in force.
    trails: Vec<Trail>,
    /// Whether one of those rules would fail a strict plan.
    needs_attention: bool,
    /// The attributes that Terraform hides because the schema says so.
    hidden: Vec<Text>,
    /// With every key spelled out. Fit to print only if Terraform hides nothing else of the object.
    open: Vec<Suggestion>,
    /// The same, without the keys that may have come from a sensitive variable.
    guarded: Vec<Suggestion>,
}

/// What to do about one difference.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Suggestion {
    path: Path,
    trail: Trail,
    /// The rule of a pack that acts there.
    pack: Option<packs::PackRule>,
    /// A rule, or the reason why there is none.
    rule: Result<Sketch, String>,
    /// The `own` rule that takes over if that fails its trial, or is an `equivalent` and an owner is found.
    otherwise: Option<Sketch>,
}

/// A rule for one difference of one object.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Sketch {
    form: Form,
    match_by: Vec<String>,
    /// As HCL, the names of the elements to keep, or for `use` of the rules to include.
    kept: Vec<String>,
    evidence: String,
    /// What in the object itself shows that the value has an owner.
    sign: Option<String>,
    /// What a scaler of this value would call the object.
    handles: Vec<Handle>,
    /// If there are any, the rule is wanted only where another change reads one of them.
    if_read: Vec<Path>,
    /// For each member that was added, what an attachment of it would join.
    members: Vec<Vec<Handle>>,
    /// What holds it back unless attachments account for all that it keeps.
    risk: Option<String>,
    /// The paths that it keeps `together` with its own.
    partners: Vec<Path>,
    /// The sketches of one group are held back as one.
    group: Option<Trail>,
    /// The stored state has the live value already, so it looks like an edit.
    needs_adopt: bool,
}

/// What sketches must share to become one rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Form {
    kind: Kind,
    /// A word or two for the label; for `use`, the pack.
    topic: String,
    /// The arguments other than the types, addresses and paths, with their values as HCL.
    settings: Vec<(String, String)>,
    confidence: Confidence,
    /// `ignore_changes` hides the difference.
    is_ignored: bool,
    /// It rests on these objects, and not on their type.
    is_local: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Use,
    Equivalent,
    /// `equivalent` but for some elements, which this side alone has. The text is as below, of `item`.
    Elements(String, Side),
    Own,
    /// `own` with `elements`. This is what its `keep_if` compares, as `element.name`.
    OwnElements(String),
    Fill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Side {
    Live,
    Configured,
}

impl Kind {
    fn name(&self) -> &'static str {
        match self {
            Self::Use => "use",
            Self::Equivalent | Self::Elements(..) => "equivalent",
            Self::Own | Self::OwnElements(_) => "own",
            Self::Fill => "fill",
        }
    }

    fn is_own(&self) -> bool {
        matches!(self, Self::Own | Self::OwnElements(_))
    }
}

/// How far a rule can be trusted. Each text tells the user why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Confidence {
    /// Both values mean the same by the definition of their format.
    Proven,
    /// The rule removes the noise, but rests on something that a plan cannot show.
    Unproven(String),
    /// The rule is right only after an edit or a decision, so it is shown as a comment.
    HeldBack(String),
}

impl Confidence {
    fn is_active(&self) -> bool {
        !matches!(self, Self::HeldBack(_))
    }

    fn hold_back(&mut self, why: &str) {
        *self = Self::HeldBack(match &self {
            Self::HeldBack(other) => format!("{other} {why}"),
            _ => why.into(),
        });
    }
}

impl Sketch {
    fn new(kind: Kind, at: &Difference, evidence: String, confidence: Confidence) -> Self {
        Self {
            match_by: at.place.match_by.clone(),
            ..Self::about(kind, at.place.path.topic(), evidence, confidence)
        }
    }

    fn about(kind: Kind, topic: String, evidence: String, confidence: Confidence) -> Self {
        Self {
            form: Form {
                is_local: kind.is_own(),
                kind,
                topic,
                settings: Vec::new(),
                confidence,
                is_ignored: false,
            },
            match_by: Vec::new(),
            kept: Vec::new(),
            evidence,
            sign: None,
            handles: Vec::new(),
            if_read: Vec::new(),
            members: Vec::new(),
            risk: None,
            partners: Vec::new(),
            group: None,
            needs_adopt: false,
        }
    }

    fn is_active(&self) -> bool {
        self.form.confidence.is_active() && self.risk.is_none()
    }

    fn set(&mut self, argument: &str, value: impl Into<String>) {
        self.form.settings.push((argument.into(), value.into()));
    }
}

impl Suggestion {
    fn at(difference: &Difference, rule: Result<Sketch, &str>) -> Self {
        Self {
            path: difference.place.path.clone(),
            trail: difference.trail(),
            pack: None,
            otherwise: None,
            rule: rule.map_err(Into::into),
        }
    }

    fn is_active(&self) -> bool {
        self.rule.as_ref().is_ok_and(Sketch::is_active)
    }
}

/// What the command knows that no call shows.
#[derive(Clone, Copy)]
pub struct User<'a> {
    pub workspace: &'a str,
    /// `--applied`: no difference is an edit.
    pub is_applied: bool,
}

/// One plan of an object: the real one, or the one that it would have without `ignore_changes`.
#[derive(Clone, Copy)]
struct View<'a> {
    seen: &'a Observation<'a>,
    config: &'a Value,
    planned: &'a Value,
    is_ignored: bool,
    user: User<'a>,
}

impl<'a> View<'a> {
    fn differences(self, naming: &Naming) -> Vec<Difference<'a>> {
        let Self { seen, config, planned, .. } = self;
        let values = [seen.stored.unwrap_or(seen.prior), seen.prior, config, planned, seen.config];
        let mut all = difference::inside(Difference::root(seen.schema, values), naming);
        all.retain(|at| self.shows(at));
        // The legacy SDK mixes up null and empty in whatever it changes, and Terraform shows none of that.
        let is_hollow = |at: &Difference| {
            at.node.attribute.is_some()
                && at.values.prior.is_empty()
                && at.values.planned.is_empty()
        };
        if seen.answer.legacy && !all.iter().all(|at| is_hollow(at) || at.is_made_unknown()) {
            all.retain(|at| !is_hollow(at));
        }
        all
    }

    /// The plan without `ignore_changes` is about nothing but what that hides.
    fn shows(self, Difference { values, .. }: &Difference) -> bool {
        let is_unset = values.config.is_null() && values.prior.is_zero();
        !self.is_ignored || (values.config != values.effective && !is_unset)
    }
}

/// `None` for an object that is created or deleted.
pub fn finding(seen: &Observation, user: User) -> Option<Finding> {
    if seen.prior.is_null() || seen.config.is_null() {
        return None;
    }
    let hidden = seen.schema.attributes.iter().filter(|(_, attribute)| attribute.sensitive);
    let mut finding = Finding {
        type_name: seen.type_name.into(),
        addresses: seen.addresses.into(),
        scales: signs::scaled_by(seen),
        attaches: signs::attached_by(seen),
        trails: Vec::new(),
        needs_attention: seen.needs_attention,
        hidden: hidden.map(|(name, _)| name.clone()).collect(),
        open: Vec::new(),
        guarded: Vec::new(),
    };
    // Noise that the rules in force remove needs no other rule.
    let real = View {
        seen,
        config: seen.config,
        planned: &seen.rewritten.planned,
        is_ignored: false,
        user,
    };
    let naming = Naming::of(real, Keys::All);
    for at in real.differences(&naming) {
        finding.trails.extend(document::each_leaf(&at, &naming, |leaf, _| leaf.trail()));
    }
    let written = seen.written.filter(|written| *written != seen.config);
    let unignored = written.map(|written| (written, proposed(seen.schema, seen.prior, written)));
    let ignored = unignored.as_ref().map(|(config, planned)| View {
        seen,
        config,
        planned,
        is_ignored: true,
        user,
    });
    for view in [real].into_iter().chain(ignored).filter(|view| view.planned != seen.prior) {
        let fitting = packs::fitting(view);
        finding.open.extend(suggestions(view, Keys::All, &fitting));
        finding.guarded.extend(suggestions(view, Keys::Foreign, &fitting));
    }
    Some(finding)
}

fn suggestions(view: View, keys: Keys, fitting: &[packs::Fit]) -> Vec<Suggestion> {
    let naming = Naming::of(view, keys);
    let (unknown, real): (Vec<_>, Vec<_>) =
        view.differences(&naming).into_iter().partition(Difference::is_made_unknown);
    let (copies, real): (Vec<_>, Vec<_>) = real.iter().partition(|at| at.is_copy_of_any(&real));

    let (mut found, mut staying) = (Vec::new(), Vec::new());
    for at in real {
        let owned = |leaf: &Difference, naming: &Naming| {
            let rule = own::find(view, leaf, naming);
            let otherwise = rule.as_ref().ok().and_then(|it| own::with_adopt(view, it));
            view.shows(leaf).then(|| Suggestion { otherwise, ..Suggestion::at(leaf, rule) })
        };
        let about = match (equivalent::find(view, at), answer::find(view, at, &naming)) {
            (Some(spelling), _) => vec![Suggestion::at(at, Ok(spelling))],
            (None, Some(answer)) => {
                let otherwise =
                    own::find(view, at, &naming).ok().filter(|_| document::both(at).is_none());
                vec![Suggestion { otherwise, ..Suggestion::at(at, Ok(answer)) }]
            }
            (None, None) => document::each_leaf(at, &naming, owned).into_iter().flatten().collect(),
        };
        if !about.iter().all(Suggestion::is_active) {
            staying.push(at);
        }
        found.extend(about);
    }
    if view.is_ignored {
        for suggestion in &mut found {
            match &mut suggestion.rule {
                Ok(sketch) => own::note_ignored(view, sketch),
                Err(reason) => reason.push_str(" Today `ignore_changes` hides the difference."),
            }
        }
    // The unknowns go with the replacement, or with the last real difference.
    } else if Action::of(view.seen.schema, view.seen.prior, view.seen.rewritten) == Action::Update
        && (found.is_empty() || !staying.is_empty())
    {
        found.extend(fill::find(view, &staying, &copies, &unknown));
    }
    found.iter_mut().for_each(|it| it.pack = packs::acting_at(&it.path, fitting));
    found
}

#[cfg(test)]
mod tests;
