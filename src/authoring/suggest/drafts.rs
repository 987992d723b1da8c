//! Merges the sketches of all objects into as few rules as reach no further than their evidence.

use std::collections::{BTreeMap, BTreeSet};

use super::own::THROUGH;
use super::place::{Part, Path};
use super::plan::Plan;
use super::review::Id;
use super::{Confidence, Form, Kind, Sketch, Suggestion, reach};
use crate::value::Text;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Object {
    pub type_name: String,
    /// Several for identical twins, and none if it is not known.
    pub addresses: Vec<Text>,
}

impl Object {
    pub fn name(&self) -> String {
        match &self.addresses[..] {
            [] => self.type_name.clone(),
            addresses => addresses.join(", "),
        }
    }
}

/// One rule.
pub struct Draft {
    pub(super) label: String,
    pub(super) form: Form,
    pub(super) objects: BTreeSet<Object>,
    /// The patterns of its `address`.
    pub(super) addresses: BTreeSet<String>,
    /// The objects that its `adopt` block is for.
    pub(super) adopted: BTreeSet<Object>,
    pub(super) sources: BTreeSet<Id>,
    pub(super) paths: BTreeSet<Path>,
    pub(super) match_by: BTreeSet<String>,
    pub(super) kept: BTreeSet<String>,
    /// Each sentence, with the objects that it is about.
    pub(super) evidence: BTreeMap<String, BTreeSet<String>>,
    pub(super) signs: BTreeSet<String>,
    pub(super) packs: BTreeSet<String>,
}

impl Draft {
    pub fn is_active(&self) -> bool {
        self.form.confidence.is_active()
    }

    pub fn is_unproven(&self) -> bool {
        matches!(self.form.confidence, Confidence::Unproven(_))
    }

    pub fn is_own(&self) -> bool {
        self.form.kind.is_own()
    }

    pub fn is_type_wide(&self) -> bool {
        self.addresses.is_empty() && self.form.kind != Kind::Use
    }

    /// Whether this is an `own` rule for a value that nothing shows to have an owner.
    pub fn lacks_sign(&self) -> bool {
        self.is_own() && self.signs.is_empty()
    }

    pub fn needs_adopt(&self) -> bool {
        !self.adopted.is_empty()
    }

    pub fn replaces_ignore_changes(&self) -> bool {
        self.form.is_ignored && !self.form.settings.iter().any(|(name, _)| name == THROUGH)
    }

    pub fn hold_back(&mut self, why: &str) {
        self.form.confidence = Confidence::HeldBack(why.into());
    }

    fn absorb(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.adopted.extend(other.adopted);
        self.sources.extend(other.sources);
        self.paths.extend(other.paths);
        self.match_by.extend(other.match_by);
        self.kept.extend(other.kept);
        self.signs.extend(other.signs);
        self.packs.extend(other.packs);
        for (sentence, objects) in other.evidence {
            self.evidence.entry(sentence).or_default().extend(objects);
        }
    }

    pub(super) fn types(&self) -> BTreeSet<&str> {
        self.objects.iter().map(|object| &*object.type_name).collect()
    }

    /// The label, before it is made unique.
    fn title(&self) -> String {
        let topic = &self.form.topic;
        let key = self.paths.iter().find_map(|path| match path.0.last() {
            Some(Part::Key(key)) => Some(key.replace(|c: char| !c.is_ascii_alphanumeric(), "_")),
            _ => None,
        });
        match (&Vec::from_iter(self.types())[..], key) {
            ([only], _) => format!("{only}_{topic}"),
            (_, Some(key)) => format!("{topic}_{}", key.to_lowercase()),
            (_, None) => topic.clone(),
        }
    }
}

#[derive(Default)]
pub struct Drafts {
    pub rules: Vec<Draft>,
    /// For each reason, the objects and the paths that get no rule.
    pub(super) refused: BTreeMap<String, BTreeMap<String, BTreeSet<Path>>>,
}

impl Drafts {
    pub(super) fn add(
        &mut self,
        id: Id,
        object: &Object,
        Suggestion { path, pack, .. }: &Suggestion,
        sketch: Sketch,
    ) {
        let pack = pack.iter().filter(|_| sketch.form.kind != Kind::Use);
        self.rules.push(Draft {
            label: String::new(),
            packs: pack.map(|it| it.mention()).collect(),
            form: sketch.form,
            addresses: BTreeSet::new(),
            adopted: sketch.needs_adopt.then(|| object.clone()).into_iter().collect(),
            sources: [id].into(),
            objects: [object.clone()].into(),
            paths: sketch.partners.into_iter().chain([path.clone()]).collect(),
            match_by: sketch.match_by.into_iter().collect(),
            kept: sketch.kept.into_iter().collect(),
            evidence: [(sketch.evidence, [object.name()].into())].into(),
            signs: sketch.sign.into_iter().collect(),
        });
    }

    /// Without a `path`, the reason is about the whole object.
    pub(super) fn refuse(&mut self, reason: String, object: String, path: Option<&Path>) {
        self.refused.entry(reason).or_default().entry(object).or_default().extend(path.cloned());
    }

    /// Merges the rules, puts those that can be used first, and gives each a label that is not `taken`.
    pub(super) fn settle(&mut self, mut taken: BTreeSet<String>, plan: &Plan) {
        // An `own` rule takes in the objects that have the same value to keep, whatever their type,
        // and then the values that the same objects have.
        self.merge(|draft| match draft.form.kind {
            Kind::Use => None,
            Kind::Equivalent | Kind::Fill if !draft.form.is_local => {
                Some((draft.types().into_iter().map(String::from).collect(), BTreeSet::new()))
            }
            _ => Some((&draft.match_by | &draft.kept, draft.paths.clone())),
        });
        self.merge(|draft| {
            let has_keep_if = matches!(draft.form.kind, Kind::OwnElements(_) | Kind::Elements(..));
            (draft.objects.clone(), has_keep_if.then(|| draft.paths.clone()))
        });
        self.rules.sort_by_cached_key(|draft| {
            (!draft.is_active(), draft.form.kind != Kind::Use, draft.title())
        });
        for draft in &mut self.rules {
            draft.addresses = reach::addresses(draft, plan);
            if draft.form.kind == Kind::Equivalent {
                draft.paths = reach::through_every_key(&draft.paths);
            }
            draft.label = match draft.form.kind {
                Kind::Use => draft.form.topic.clone(),
                _ => free_label(&draft.title(), &mut taken),
            };
        }
    }

    /// Makes one rule of those that have the same form and `key`, and a sign of an owner or none.
    fn merge<K: Ord>(&mut self, key: impl Fn(&Draft) -> K) {
        let mut merged: BTreeMap<_, Draft> = BTreeMap::new();
        for draft in std::mem::take(&mut self.rules) {
            let key = (draft.form.clone(), draft.lacks_sign(), key(&draft));
            match merged.get_mut(&key) {
                Some(first) => first.absorb(draft),
                None => _ = merged.insert(key, draft),
            }
        }
        self.rules = merged.into_values().collect();
    }
}

/// `title`, with a number if it is `taken`, as it is from now on.
pub(super) fn free_label(title: &str, taken: &mut BTreeSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{title}_{number}"));
    std::iter::once(title.into())
        .chain(numbered)
        .find(|label| taken.insert(label.clone()))
        .unwrap_or_default()
}
