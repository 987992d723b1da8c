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
    /// `sha256:…` over the layers' texts and the packs in use. File names and order do not count.
    pub digest: String,
}

impl Policy {
    /// The first pattern of an `address`, if any rule has one.
    pub fn first_address(&self) -> Option<&Addressed> {
        self.rules.iter().find_map(|rule| rule.addresses.first())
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
}

/// Where a block was written.
#[derive(Clone, Debug)]
pub struct Origin {
    pub label: String,
    pub layer: Layer,
    /// The pack that a rule came from, such as `aws`.
    pub pack: Option<String>,
    pub file: String,
    pub line: usize,
    /// The block's kind and label.
    pub place: Place,
}

impl Origin {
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
            Self::Reveal(_) | Self::Fill(_) | Self::Recompute(_) => none,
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

#[derive(Clone, Debug)]
pub struct Deny {
    pub message: String,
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
    /// The label of the `deny` that it lifts, in its own layer or a lower one.
    pub rule: String,
    pub when: Option<Expr>,
    /// The last day, in UTC, on which it holds.
    pub expires: jiff::civil::Date,
    pub reason: String,
}
