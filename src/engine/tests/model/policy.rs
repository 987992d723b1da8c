//! The policies that a history can have, and their text.

use super::documents::MEMBER;
use super::object::{Attr, Entry, Shape, Subject};
use super::provider::{EARLY_NAME, Kind};

/// The note that turns [`Rule::WholeUnlessOff`] off.
const OFF: char = 'r';
/// The largest size that [`Rule::WholeIfSmall`] keeps.
const SMALL: char = '7';
/// The key that [`Rule::OneKey`] owns.
pub const OWNED_KEY: char = 'x';
/// The key or identity that [`Protect::OneEntry`] names.
pub const PROTECTED_KEY: char = 'a';
/// The size that a removal asks for.
pub const ON_REMOVAL: char = '3';
const UNWANTED_KEY: char = 'y';
const UNWANTED_VALUE: char = 't';

/// The project's rule for one attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rule {
    #[default]
    None,
    /// `own` with `attributes`.
    Whole,
    /// The same, with a `when` on the configuration.
    WholeUnlessOff,
    /// The same, with a `when` on the live size.
    WholeIfSmall,
    /// `own` of the attribute and of the one derived from it.
    WholeAndDerived,
    /// `own` of the keys that match a pattern.
    OneKey,
    /// `own` with `elements`.
    Elements,
    /// The same, with a `keep_if`.
    WantedElements,
    /// `own` of one attribute of every block.
    Values,
    /// The same, without `match_by`.
    ValuesByPosition,
    ElementsAndValues,
    /// `own` of the computed port of every block.
    Ports,
    /// `own` with `elements`, of the set in every block.
    Members,
    /// The same, without `match_by`.
    MembersByPosition,
    Equivalent,
    Reveal,
}

/// A rule whose argument asks for more than a choice between two values. It is the project's only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Extra {
    /// Of the size, within [`bounds`].
    Clamp,
    OnRemoval,
    RemovalReplaces,
    Always,
    Results,
    Send,
    OnCreate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Deny {
    Shrinking,
    UpdatingTheNote,
    Replacing,
    Deleting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protect {
    Size,
    /// The subject, as it is really sent.
    Main,
    OneEntry,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Policy {
    pub main: Rule,
    /// Another `own` of the subject.
    pub second: Rule,
    pub size: Rule,
    /// A `fill` and a `recompute`, which say that the version follows the note.
    pub versions: bool,
    /// Each `own` has `on_replace = "keep"`.
    pub inherits: bool,
    /// The main rule has `together`, while it is [`Rule::Whole`].
    pub together: bool,
    pub extra: Option<Extra>,
    /// These two are the organisation's.
    pub deny: Option<Deny>,
    pub protect: Option<Protect>,
}

impl Rule {
    /// The rules that suit the subject.
    pub fn choices(subject: Subject) -> &'static [Self] {
        use Rule::*;
        match subject {
            Subject::Image | Subject::Tier | Subject::Script => &[Whole, WholeUnlessOff],
            Subject::Count | Subject::Flag => &[Whole],
            Subject::Pods => &[Whole, Elements, Values, Members, Members, MembersByPosition],
            Subject::Zone => &[Whole, Equivalent],
            Subject::Disk => &[Whole, Reveal],
            Subject::Labels => &[Whole, WholeUnlessOff, OneKey, Elements, WantedElements],
            Subject::Tags => {
                &[Whole, WholeUnlessOff, WholeAndDerived, OneKey, Elements, WantedElements]
            }
            Subject::Manifest => &[Whole, WholeUnlessOff, OneKey],
            Subject::Args => &[Whole, Elements, WantedElements, Equivalent],
            Subject::Hosts => &[Whole, WholeUnlessOff, Elements, WantedElements],
            Subject::Containers => {
                &[Whole, Elements, WantedElements, Values, ValuesByPosition, ElementsAndValues]
            }
            Subject::Listeners => &[Ports],
            Subject::Ingress => &[Whole, Elements, WantedElements, Values, ElementsAndValues],
        }
    }

    /// The `own` rule without its conditions. Rules that agree in this share a record.
    pub fn claim(self) -> Option<Self> {
        match self {
            Self::None | Self::Equivalent | Self::Reveal => None,
            Self::WholeUnlessOff | Self::WholeIfSmall => Some(Self::Whole),
            Self::WantedElements => Some(Self::Elements),
            other => Some(other),
        }
    }

    /// Whether its `when` holds, with this note in the configuration and this live size.
    pub fn applies(self, note: Option<char>, size: &str) -> bool {
        match self {
            Self::WholeUnlessOff => note != Some(OFF),
            Self::WholeIfSmall => size.chars().all(|it| it <= SMALL),
            _ => true,
        }
    }

    /// Whether it has `through_ignore_changes`, as each does that may.
    pub fn goes_through(self, of: Kind, attr: Attr) -> bool {
        use Rule::*;
        let owns_values = matches!(
            self.claim(),
            Some(Whole | WholeAndDerived | OneKey | Values | ValuesByPosition | Ports)
        );
        owns_values && decode(of, attr).is_none()
    }

    /// Whether it pairs blocks by their index.
    pub fn is_by_position(self) -> bool {
        matches!(self, Self::ValuesByPosition | Self::MembersByPosition)
    }

    fn text(self, label: &str, of: Kind, attr: Attr, inherits: bool) -> String {
        let subject = of.subject;
        let path = path(of, attr);
        let (identity, value) = block_names(subject);
        let attributes = format!("attributes = [{path}]");
        let elements = format!("elements = [{path}]");
        let values = format!("attributes = [{path}[*].{value}]");
        let wanted = match subject.shape(attr) {
            Shape::Map => format!("element != \"{UNWANTED_VALUE}\""),
            shape if shape.is_blocks() => format!("element.{identity} != \"{UNWANTED_KEY}\""),
            _ => format!("element != \"{UNWANTED_KEY}\""),
        };
        let normaliser = if subject == Subject::Args { "unordered" } else { "case" };
        let (kind, mut lines) = match self {
            Self::None => return String::new(),
            Self::Whole => ("own", vec![attributes]),
            Self::WholeUnlessOff => {
                ("own", vec![attributes, format!("when = config.note != \"{OFF}\"")])
            }
            Self::WholeIfSmall => {
                ("own", vec![attributes, format!("when = prior.size <= {SMALL}")])
            }
            Self::WholeAndDerived => ("own", vec!["attributes = [tags, tags_all]".into()]),
            Self::OneKey => ("own", vec![format!("attributes = [{path}[\"{OWNED_KEY}*\"]]")]),
            Self::Elements => ("own", vec![elements]),
            Self::WantedElements => ("own", vec![elements, format!("keep_if = {wanted}")]),
            Self::Values | Self::ValuesByPosition => ("own", vec![values]),
            Self::ElementsAndValues => ("own", vec![elements, values]),
            Self::Ports => ("own", vec![format!("attributes = [{path}[*].port]")]),
            Self::Members | Self::MembersByPosition => {
                ("own", vec![format!("elements = [{path}[*].hosts]")])
            }
            Self::Equivalent => ("equivalent", vec![attributes, format!("as = \"{normaliser}\"")]),
            Self::Reveal => ("reveal", vec![attributes]),
        };
        if subject.shape(attr).is_blocks() && !self.is_by_position() {
            lines.push(format!("match_by = [{path}[*].{identity}]"));
        }
        lines.extend(decode(of, attr));
        if kind == "own" && self.goes_through(of, attr) {
            lines.push("through_ignore_changes = true".into());
        }
        if inherits && kind == "own" {
            lines.push("on_replace = \"keep\"".into());
        }
        block(kind, label, &lines)
    }
}

impl Extra {
    fn text(self, subject: Subject) -> String {
        let main = format!("attributes = [{}]", subject.name(Attr::Main).unwrap());
        let (size, replace) = ("attributes = [size]", "as_action = \"replace\"");
        let removal = format!("on_removal = {ON_REMOVAL}");
        let named = format!("when = config.name == \"{EARLY_NAME}\"");
        let clamp = r#"clamp = [config.note == "r" ? null : (config.note == "q" ? 4 : 2), config.note == "q" ? null : (config.note == "r" ? 5 : 8)]"#;
        let (kind, lines): (_, &[&str]) = match self {
            Self::Clamp => ("own", &[size, clamp]),
            Self::OnRemoval => ("reveal", &[size, &removal]),
            Self::RemovalReplaces => ("reveal", &[size, &removal, replace]),
            Self::Always => ("reveal", &[&main, replace, "always = true"]),
            Self::Results => ("equivalent", &[&main, "as = \"case\"", "results = true"]),
            Self::Send => ("equivalent", &[&main, "same = true", "send = \"configured\""]),
            Self::OnCreate => {
                ("recompute", &["attributes = [version]", &named, "on_create = true"])
            }
        };
        block(kind, "extra", lines)
    }
}

/// The least and the greatest size that [`Extra::Clamp`] allows with this note.
pub fn bounds(note: Option<char>) -> [char; 2] {
    match note {
        Some('q') => ['4', '9'],
        Some('r') => ['0', '5'],
        _ => ['2', '8'],
    }
}

/// How a rule names the value of `attr`.
fn path(kind: Kind, attr: Attr) -> String {
    match kind.subject.name(attr).unwrap() {
        "manifest" | "object" => "object.data".into(),
        name if attr == Attr::Main && kind.document.is_some() => format!("{name}.{MEMBER}"),
        name => name.into(),
    }
}

fn decode(kind: Kind, attr: Attr) -> Option<String> {
    let format = kind.document.filter(|_| attr == Attr::Main)?;
    Some(format!("decode = {{ {} = [{}] }}", format.name(), kind.subject.name(attr)?))
}

/// Whether the `keep_if` of [`Rule::WantedElements`] holds.
pub fn is_wanted(shape: Shape, entry: &Entry) -> bool {
    if shape == Shape::Map { entry.value != UNWANTED_VALUE } else { entry.key != UNWANTED_KEY }
}

/// What a block calls the key and the value of its [`Entry`].
pub fn block_names(subject: Subject) -> (&'static str, &'static str) {
    if subject == Subject::Ingress { ("protocol", "source") } else { ("name", "image") }
}

fn block(kind: &str, label: &str, lines: &[impl AsRef<str>]) -> String {
    let body: String = lines.iter().map(|line| format!("  {}\n", line.as_ref())).collect();
    format!("{kind} \"{label}\" {{\n  resource = \"thing\"\n{body}}}\n")
}

impl Policy {
    pub fn rules(self, attr: Attr) -> [Rule; 2] {
        match attr {
            Attr::Main => [self.main, self.second],
            Attr::Size if self.extra == Some(Extra::Clamp) => [Rule::Whole, Rule::None],
            Attr::Size => [self.size, Rule::None],
            _ => [Rule::None; 2],
        }
    }

    /// Whether an `own` has a path in `attr`.
    pub fn claims(self, attr: Attr) -> bool {
        self.rules(attr).iter().any(|rule| rule.claim().is_some())
    }

    /// Whether a rule is free to make up for the provider's way of comparing the subject.
    pub fn mends(self) -> bool {
        self.main == Rule::Reveal
            || (self.main == Rule::Equivalent && self.protect != Some(Protect::Main))
    }

    pub fn is_together(self) -> bool {
        self.together && self.main == Rule::Whole
    }

    pub fn respells(self) -> bool {
        self.extra == Some(Extra::Results) && self.protect != Some(Protect::Main)
    }

    pub fn project(self, kind: Kind) -> String {
        let main = self.main.text("main", kind, Attr::Main, self.inherits);
        let mut text =
            if self.is_together() { main.replace("\n}", "\n  together = true\n}") } else { main }
                + &self.second.text("second", kind, Attr::Main, self.inherits)
                + &self.size.text("size", kind, Attr::Size, self.inherits);
        text.extend(self.extra.map(|extra| extra.text(kind.subject)));
        if self.versions {
            let version = "attributes = [version]";
            text += &block("fill", "same_version", &[version, "unless_changed = [note]"]);
            text += &block("recompute", "new_version", &[version, "when = changed(note)"]);
        }
        text
    }

    pub fn organisation(self, kind: Kind) -> String {
        let subject = kind.subject;
        let deny = self.deny.map(|deny| {
            let when = match deny {
                Deny::Shrinking => "when = config.size != null && planned.size < prior.size",
                Deny::UpdatingTheNote => "when = action == \"update\" && changed(note)",
                Deny::Replacing => "when = action == \"replace\"",
                Deny::Deleting => "when = action == \"delete\"",
            };
            block("deny", "refused", &[when, "message = \"No.\""])
        });
        let protect = self.protect.map(|protect| {
            let sent = path(kind, subject.mirror(Attr::Main));
            let mut lines = vec![match protect {
                Protect::Size => "attributes = [size]".into(),
                Protect::Main => format!("attributes = [{sent}]"),
                Protect::OneEntry => format!("attributes = [{sent}[\"{PROTECTED_KEY}\"]]"),
            }];
            if protect == Protect::OneEntry && subject.shape(Attr::Main).is_blocks() {
                lines.push(format!("match_by = [{sent}[*].{}]", block_names(subject).0));
            }
            lines.extend(decode(kind, Attr::Main).filter(|_| protect != Protect::Size));
            block("protect", "guarded", &lines)
        });
        deny.into_iter().chain(protect).collect()
    }
}
