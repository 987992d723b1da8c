//! What a policy says, once it is parsed.

use serde::{Deserialize, Serialize};

use super::{Addressed, Expr, Format, Normalizers, Place, Written};
use crate::value::{Glob, Pattern, Step, Strings, Value};

/// Everything in force for one run. No decision depends on the order of its lists.
#[derive(Debug, Default)]
pub struct Policy {
    pub rules: Vec<Rule>,
    pub protections: Vec<Protection>,
    pub waivers: Vec<Waiver>,
    pub adopts: Vec<Adopt>,
    /// `sha256:…` over the layers' texts and the packs in use. File names and order do not count.
    pub digest: String,
}

impl Policy {
    /// The first pattern of an `address`, if any rule has one.
    pub fn first_address(&self) -> Option<&Addressed> {
        self.rules.iter().find_map(|rule| rule.addresses.first())
    }

    /// The origin of every block.
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        (self.rules.iter().map(|it| &it.origin))
            .chain(self.protections.iter().map(|it| &it.origin))
            .chain(self.waivers.iter().map(|it| &it.origin))
            .chain(self.adopts.iter().map(|it| &it.origin))
    }

    /// Every `deny_plan`.
    pub fn plan_denies(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(|rule| matches!(rule.kind, Kind::DenyPlan(_)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Project,
    Organisation,
}

/// One policy file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// The name to show: a path, or a bundle's path and a name in it.
    pub name: String,
    pub text: String,
    pub layer: Layer,
    /// Set if it is in a folder of shared rules, and so is read only through a `use`.
    pub used_by: Option<UsedBy>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>, layer: Layer) -> Self {
        Self { name: name.into(), text: text.into(), layer, used_by: None }
    }
}

/// A `use` of a folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UsedBy {
    /// The name of the source that has the block.
    pub file: String,
    pub label: String,
}

/// Where a block was written.
#[derive(Clone, Debug)]
pub struct Origin {
    pub label: String,
    pub layer: Layer,
    /// The pack or the folder that a rule came from, such as `aws` or `./shared`.
    pub pack: Option<String>,
    pub file: String,
    pub line: usize,
    /// The block's kind and label.
    pub place: Place,
    /// A digest of all in the block that decides what it does.
    pub digest: String,
}

impl Origin {
    /// Whether it comes with trueplan, and so serves every release of a provider and is not the user's to mend.
    pub fn is_built_in(&self) -> bool {
        self.pack.is_some() && self.file.starts_with(super::packs::PACK_FILE)
    }

    /// Higher outranks lower. A pack sits just below the layer that uses it.
    pub fn rank(&self) -> (Layer, bool) {
        (self.layer, self.pack.is_none())
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub origin: Origin,
    pub resources: Vec<Glob>,
    /// Empty for a rule that holds at any address.
    pub addresses: Vec<Addressed>,
    pub when: Option<Expr>,
    pub reason: Option<String>,
    pub mode: Mode,
    pub match_by: Vec<MatchBy>,
    pub decode: Vec<Decode>,
    pub strings: Strings,
    pub kind: Kind,
    pub spelling: Spelling,
}

impl Rule {
    /// Whether it goes by what was applied before.
    pub fn looks_back(&self) -> bool {
        self.kind.needs().record
    }

    fn is_named_by(&self, label: &str, block: &Origin) -> bool {
        self.origin.label == label && self.origin.layer <= block.layer
    }

    /// Its arguments, if it is a `deny` or a `deny_plan`.
    pub fn as_deny(&self) -> Option<&Deny> {
        match &self.kind {
            Kind::Deny(deny) | Kind::DenyPlan(deny) => Some(deny),
            _ => None,
        }
    }

    /// Whether it can refuse a change, as opposed to only warning.
    pub fn refuses(&self) -> bool {
        self.mode == Mode::Enforce && self.as_deny().is_some_and(|deny| !deny.warn_only)
    }

    /// Its paths if it has `through_ignore_changes`, and is enforced.
    pub fn through(&self) -> &[Pattern] {
        match &self.kind {
            Kind::Own(own) if own.through_ignore_changes && self.mode == Mode::Enforce => {
                &own.attributes
            }
            _ => &[],
        }
    }

    pub fn goes_through(&self) -> bool {
        !self.through().is_empty()
    }

    /// Whether it has `together = true`.
    pub fn is_together(&self) -> bool {
        matches!(&self.kind, Kind::Own(own) if own.together)
    }

    /// Whether it has `on_replace = "keep"`.
    pub fn hands_on(&self) -> bool {
        matches!(&self.kind, Kind::Own(own) if own.keep_on_replace)
    }
}

/// Where a block's types and paths were written, for pointing at them.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    /// One for each of the block's `resources`.
    pub resources: Vec<Place>,
    /// Each path into the resource, with the argument that holds it.
    pub paths: Vec<(&'static str, Written)>,
}

impl Spelling {
    pub fn of<'a>(&'a self, arguments: &'a [&str]) -> impl Iterator<Item = &'a Written> {
        self.paths.iter().filter(|(name, _)| arguments.contains(name)).map(|(_, path)| path)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Enforce,
    Audit,
}

/// `index[*].name`, split at its last `[*]`. Several on one collection make one identity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatchBy {
    pub collection: Pattern,
    /// Names and indexes only, without wildcards.
    pub identity: Pattern,
}

/// Strings that hold documents, inside which a block's other paths go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decode {
    pub path: Pattern,
    pub format: Format,
}

impl Decode {
    /// The format that the first of `all` to name `path` gives it.
    pub fn format_at(all: &[Self], path: &[Step]) -> Option<Format> {
        all.iter().find(|one| one.path.progress(path).exact).map(|one| one.format)
    }
}

#[derive(Clone, Debug)]
pub enum Kind {
    Own(Own),
    Equivalent(Equivalent),
    Reveal(Reveal),
    Fill(Fill),
    Recompute(Recompute),
    Deny(Deny),
    /// It names no resource type, since it judges a whole plan.
    DenyPlan(Deny),
}

/// What a rule needs besides the Plan call of a create or an update.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// The record of what was applied before.
    pub record: bool,
    /// The configuration as written, before `ignore_changes`.
    pub written: bool,
    /// The results of Read and Apply.
    pub results: bool,
    /// The plan and the apply of a delete.
    pub deletes: bool,
}

impl Kind {
    pub fn needs(&self) -> Needs {
        let (none, past) = (
            Needs::default(),
            Needs { record: true, written: true, results: true, deletes: false },
        );
        match self {
            Self::Own(_) => past,
            Self::Reveal(reveal) if reveal.is_recorded() => past,
            Self::Equivalent(equivalent) => Needs { results: equivalent.results, ..none },
            Self::Deny(_) => Needs { written: true, deletes: true, ..none },
            Self::Reveal(_) | Self::Fill(_) | Self::Recompute(_) | Self::DenyPlan(_) => none,
        }
    }

    /// The word that opens such a block.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Own(_) => "own",
            Self::Equivalent(_) => "equivalent",
            Self::Reveal(_) => "reveal",
            Self::Fill(_) => "fill",
            Self::Recompute(_) => "recompute",
            Self::Deny(_) => "deny",
            Self::DenyPlan(_) => "deny_plan",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Own {
    pub attributes: Vec<Pattern>,
    pub elements: Vec<Pattern>,
    pub keep_if: Option<Expr>,
    /// `on_edit = "keep"`.
    pub keep_on_edit: bool,
    pub together: bool,
    pub through_ignore_changes: bool,
    /// `on_replace = "keep"`.
    pub keep_on_replace: bool,
    /// The low bound and the high one.
    pub clamp: Option<[Expr; 2]>,
}

#[derive(Clone, Debug)]
pub struct Equivalent {
    pub attributes: Vec<Pattern>,
    /// `as` together with `ignoring`.
    pub normalizers: Normalizers,
    /// As written: not yet normalised.
    pub values: Vec<Vec<Value>>,
    pub same: Option<Expr>,
    pub results: bool,
    /// `send = "configured"`.
    pub sends_configured: bool,
}

#[derive(Clone, Debug)]
pub struct Reveal {
    pub attributes: Vec<Pattern>,
    /// `as_action = "replace"`.
    pub replace: bool,
    pub always: bool,
    pub on_removal: Option<Removal>,
}

impl Reveal {
    /// Whether it must know what was applied at its paths.
    pub fn is_recorded(&self) -> bool {
        self.always || self.on_removal.is_some()
    }
}

/// What `on_removal` asks for.
#[derive(Clone, Debug)]
pub struct Removal {
    pub value: Value,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Fill {
    /// `None` is all of them.
    pub attributes: Option<Vec<Pattern>>,
    pub except: Vec<Pattern>,
    pub only_changed: Option<Vec<Pattern>>,
    pub unless_changed: Option<Vec<Pattern>>,
}

#[derive(Clone, Debug)]
pub struct Recompute {
    pub attributes: Vec<Pattern>,
    pub on_create: bool,
}

/// What each of the `changes` has that a `deny_plan` sees.
pub const CHANGE_FIELDS: [&str; 7] =
    ["address", "previous_address", "module", "type", "action", "prior", "planned"];

#[derive(Clone, Debug)]
pub struct Deny {
    /// A template.
    pub message: Expr,
    /// `severity = "warning"`.
    pub warn_only: bool,
}

/// A `protect` block.
#[derive(Clone, Debug)]
pub struct Protection {
    pub origin: Origin,
    pub resources: Vec<Glob>,
    pub attributes: Vec<Pattern>,
    pub match_by: Vec<MatchBy>,
    pub decode: Vec<Decode>,
    pub spelling: Spelling,
}

/// A `waive` block.
#[derive(Clone, Debug)]
pub struct Waiver {
    pub origin: Origin,
    /// The label of the `deny` or `deny_plan` that it lifts, in its own layer or a lower one.
    pub rule: String,
    pub when: Option<Expr>,
    /// The last day, in UTC, on which it holds.
    pub expires: jiff::civil::Date,
    pub reason: String,
}

impl Waiver {
    pub fn lifts(&self, rule: &Rule) -> bool {
        rule.as_deny().is_some() && rule.is_named_by(&self.rule, &self.origin)
    }
}

/// An `adopt` block.
#[derive(Clone, Debug)]
pub struct Adopt {
    pub origin: Origin,
    /// The label of a rule that keeps a record, in its own layer or a lower one.
    pub rule: String,
    pub addresses: Vec<Addressed>,
    pub when: Option<Expr>,
    /// The last day, in UTC, on which it holds.
    pub expires: jiff::civil::Date,
}

impl Adopt {
    pub fn is_for(&self, rule: &Rule) -> bool {
        rule.looks_back() && rule.is_named_by(&self.rule, &self.origin)
    }
}
