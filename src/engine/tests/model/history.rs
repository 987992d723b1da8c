//! What can happen to one object, and how a failing history is made shorter.

use super::object::{Attr, Entry, Field, NULL, Object, Shape, Subject, UNKNOWN};
use super::policy::{Policy, Rule};
use super::provider::{Kind, Mishap};

/// Keeps a list of strings from growing with every change.
const LONGEST_LIST: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub kind: Kind,
    pub policy: Policy,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Edit(Attr, Change),
    EditDefaultTags(Change),
    /// Writes the live value into the configuration.
    CatchUp(Attr),
    /// Takes back the last edit.
    Revert,
    /// Sets or removes `ignore_changes`.
    Ignore(Option<Attr>),
    /// Something other than Terraform changes the live object.
    Outside(Attr, Change),
    /// Something other than Terraform deletes it.
    Vanish,
    Refresh,
    Apply(Run),
    ApplyWithoutTrueplan,
    /// Takes the object out of the state, and imports it.
    Import,
    Adopt,
    DamageRecord,
    /// Makes the record one of format version 2.
    AgeRecord,
    ChangeRule(Attr, Rule),
}

/// What sets one plan and its apply apart from an ordinary one.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Run {
    pub unknown: Option<(Attr, Unknown)>,
    /// An outside change between the plan and the apply.
    pub meanwhile: Option<(Attr, Change)>,
    pub mishap: Option<Mishap>,
    pub force_replace: bool,
    pub destroy: bool,
    /// Without `trueplan run`, so that an empty plan stores no record.
    pub plain_overrides: bool,
}

/// The part of an attribute that is not known until the apply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unknown {
    Whole,
    FirstKey,
    FirstValue,
}

/// A change of a configured or live attribute. One that does not suit its shape does nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// Sets a scalar.
    Set(char),
    /// Gives a key this value. A new one goes last.
    Put(char, char),
    /// The same, but a new one goes first.
    PutFirst(char, char),
    /// These three name an entry by its index.
    Port(usize, char),
    Rename(usize, char),
    Remove(usize),
    Rotate,
    Unset,
    To([Option<Entry>; LONGEST_LIST]),
}

impl Change {
    /// The change that makes `field` of anything. One with no entries is unset.
    pub fn to(field: &Field) -> Self {
        match field.entries() {
            [] => Self::Unset,
            entries => Self::To(std::array::from_fn(|at| entries.get(at).copied())),
        }
    }

    pub fn made_to(self, field: &Field, shape: Shape) -> Field {
        let mut entries = field.entries().to_vec();
        let holder = |key: char| {
            let same = |entry: &Entry| entry.key.eq_ignore_ascii_case(&key);
            field.entries().iter().position(same).filter(|_| shape != Shape::List)
        };
        match self {
            Self::Set(value) => return Field::scalar(value),
            Self::To(all) => entries = all.into_iter().flatten().collect(),
            Self::Unset if shape.is_blocks() => entries.clear(),
            Self::Unset => return Field::Null,
            Self::Put(key, value) | Self::PutFirst(key, value) => {
                let new = shape.entry(key, value);
                match holder(key) {
                    Some(at) => entries[at] = Entry { port: entries[at].port, ..new },
                    None if entries.len() >= LONGEST_LIST => {}
                    None if self == Self::Put(key, value) => entries.push(new),
                    None => entries.insert(0, new),
                }
            }
            Self::Port(at, port) if at < entries.len() => entries[at].port = port,
            Self::Rename(at, key) if at < entries.len() && holder(key).is_none() => {
                entries[at].key = key;
            }
            Self::Remove(at) if at < entries.len() => _ = entries.remove(at),
            Self::Rotate if !entries.is_empty() => entries.rotate_left(1),
            Self::Port(..) | Self::Rename(..) | Self::Remove(_) | Self::Rotate => {
                return field.clone();
            }
        }
        shape.field(entries)
    }
}

impl Unknown {
    pub fn hide(self, field: &Field, shape: Shape) -> Field {
        let mut entries = field.entries().to_vec();
        let Some(first) = entries.first_mut() else { return field.clone() };
        match (self, shape) {
            (Self::Whole, _) | (_, Shape::Scalar) => return Field::Unknown,
            (Self::FirstValue, Shape::BlockList | Shape::NestedList | Shape::BlockSet)
            | (_, Shape::Map) => {
                first.value = UNKNOWN;
            }
            _ => first.key = UNKNOWN,
        }
        shape.field(entries)
    }
}

/// `field` without what a configuration leaves to the provider.
pub fn writable(subject: Subject, attr: Attr, field: Field) -> Field {
    if (subject, attr) != (Subject::Listeners, Attr::Main) {
        return field;
    }
    field.map(Shape::BlockList, |entry| Some(Entry { port: NULL, ..entry }))
}

/// The configuration before the first edit.
pub fn first_config(subject: Subject) -> Object {
    let mut config = Object::default();
    config[Attr::Name] = Field::scalar('p');
    config[Attr::Note] = Field::scalar('p');
    config[Attr::Size] = Field::scalar('2');
    let main = match subject.shape(Attr::Main) {
        Shape::Scalar => Field::scalar('q'),
        shape => shape.field(vec![shape.entry('a', 'p'), shape.entry('b', 'q')]),
    };
    config[Attr::Main] = writable(subject, Attr::Main, main);
    config
}

impl History {
    /// A history that still `fails`, and no longer does with any one thing taken out.
    pub fn shrunk(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        while let Some(simpler) = self.simpler().into_iter().find(|it| *it != self && fails(it)) {
            self = simpler;
        }
        self
    }

    fn simpler(&self) -> Vec<Self> {
        let mut found = Vec::new();
        let mut with = |change: &dyn Fn(&mut Self)| {
            let mut copy = self.clone();
            change(&mut copy);
            found.push(copy);
        };
        for (at, step) in self.steps.iter().enumerate() {
            with(&|it| _ = it.steps.remove(at));
            let simpler = match *step {
                Step::Apply(run) => vec![
                    Run { unknown: None, ..run },
                    Run { meanwhile: None, ..run },
                    Run { mishap: None, ..run },
                    Run { force_replace: false, ..run },
                    Run { plain_overrides: false, ..run },
                ],
                Step::ApplyWithoutTrueplan => vec![Run::default()],
                _ => Vec::new(),
            };
            simpler.into_iter().for_each(|run| with(&|it| it.steps[at] = Step::Apply(run)));
        }
        with(&|it| it.policy.main = Rule::None);
        with(&|it| it.policy.second = Rule::None);
        with(&|it| it.policy.size = Rule::None);
        with(&|it| it.policy.main = it.policy.main.claim().unwrap_or(it.policy.main));
        with(&|it| it.policy.size = it.policy.size.claim().unwrap_or(it.policy.size));
        with(&|it| it.policy.versions = false);
        with(&|it| it.policy.deny = None);
        with(&|it| it.policy.protect = None);
        with(&|it| it.policy.inherits = false);
        with(&|it| it.policy.together = false);
        with(&|it| it.kind.document = None);
        with(&|it| it.kind.sends_all = false);
        with(&|it| it.kind.immutable = false);
        found
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [
            self.unknown.map(|unknown| format!("unknown {unknown:?}")),
            self.meanwhile.map(|change| format!("meanwhile {change:?}")),
            self.mishap.map(|mishap| format!("{mishap:?}")),
            self.force_replace.then(|| "-replace".into()),
            self.plain_overrides.then(|| "plain overrides".into()),
            self.destroy.then(|| "-destroy".into()),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
