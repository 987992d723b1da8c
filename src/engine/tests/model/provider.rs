//! A provider and the service behind it, with the habits of real ones.

use super::documents::Format;
use super::object::{Attr, EMPTY, Entry, Field, NULL, Object, Shape, Subject, UNKNOWN};

const DEFAULT_SIZE: char = '1';
const DEFAULT_TIER: char = 'p';
/// The name of the objects whose version [`Habit::PlansEarly`] can get wrong.
pub const EARLY_NAME: char = 'p';

/// What a resource type and its provider are like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub subject: Subject,
    /// Like SDKv2 rather than the framework.
    pub legacy: bool,
    /// An update sends every attribute, not only those that the plan changes.
    pub sends_all: bool,
    /// A change of the subject replaces the object.
    pub immutable: bool,
    /// The subject is one string, which holds the collection in this format.
    pub document: Option<Format>,
    pub habit: Option<Habit>,
}

/// A fault of a provider that only an [`Extra`](super::policy::Extra) makes up for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habit {
    /// An apply returns the service's spelling of the subject, on the framework too.
    Respells,
    /// It plans a change of the subject in place, and never sends it.
    NeverSends,
    /// It plans a new object's version from the note, even while that is unknown.
    PlansEarly,
}

/// What goes wrong in an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    FailsAtOnce,
    /// Fails once everything has landed.
    FailsAtTheEnd,
    /// Fails with nothing landed, yet returns the plan as the state. Only SDKv2 does that.
    FailsAndStoresThePlan,
    /// Reports success, and returns the old size and subject. Only SDKv2 gets away with that.
    Drops,
}

#[derive(Clone)]
pub struct Provider {
    pub kind: Kind,
    /// The service's object. Its `Main` holds what was sent, so `Derived` stays null.
    pub live: Option<Object>,
    pub default_tags: Field,
    pub mishap: Option<Mishap>,
    /// Plans as it would if it had no need of an `equivalent` or a `reveal`.
    pub mended: bool,
    /// If set, it refuses to plan with any other subject.
    pub token: Option<Field>,
    /// The last apply that reached it.
    pub last: Option<Call>,
}

#[derive(Clone)]
pub struct Call {
    /// `None` after a delete.
    pub actual: Option<Object>,
    pub mishap: Option<Mishap>,
}

impl Kind {
    pub fn forces_replacement(self, attr: Attr) -> bool {
        attr == Attr::Name || (attr == Attr::Main && self.immutable)
    }

    pub fn holds_record(self) -> bool {
        self.subject != Subject::Manifest
    }
}

/// Stands for a hash: a second one gives yet another value.
fn hashed(field: &Field) -> Field {
    let hash = |value: char| char::from_u32(value as u32 + 0x350).unwrap();
    field.map(Shape::Scalar, |entry| match entry.value {
        EMPTY => Some(entry),
        value => Some(Entry { value: hash(value), ..entry }),
    })
}

fn lowered(field: &Field, shape: Shape) -> Field {
    field.map(shape, |Entry { key, value, port }| {
        Some(Entry { key: key.to_ascii_lowercase(), value: value.to_ascii_lowercase(), port })
    })
}

pub fn lowered_scalar(field: &Field) -> Field {
    lowered(field, Shape::Scalar)
}

impl Provider {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            live: None,
            default_tags: Field::Null,
            mishap: None,
            mended: false,
            token: None,
            last: None,
        }
    }

    fn shape(&self) -> Shape {
        self.kind.subject.shape(Attr::Main)
    }

    pub fn accepts(&self, config: &Object) -> bool {
        let given = &config[Attr::Main];
        self.token.as_ref().is_none_or(|token| given == token || *given == Field::Unknown)
    }

    /// The planned state, and the attributes that force a replacement.
    pub fn plan(&self, prior: Option<&Object>, config: &Object) -> (Object, Vec<Attr>) {
        let mut planned = config.clone();
        planned[Attr::Main] = self.plan_main(prior.map(|it| &it[Attr::Main]), &config[Attr::Main]);
        planned[Attr::Derived] = self.derive(&planned[Attr::Main]);
        let unset = [Attr::Size, Attr::Version].map(|attr| (attr, config[attr] == Field::Null));
        let unset = unset.into_iter().filter_map(|(attr, unset)| unset.then_some(attr));
        let Some(prior) = prior else {
            unset.for_each(|attr| planned[attr] = Field::Unknown);
            if self.kind.habit == Some(Habit::PlansEarly) {
                let is_early = config[Attr::Note] == Field::Unknown
                    && config[Attr::Name].value() == Some(EARLY_NAME);
                planned[Attr::Version] = Field::scalar(if is_early { '1' } else { '2' });
            }
            return (planned, Vec::new());
        };
        unset.clone().for_each(|attr| planned[attr] = prior[attr].clone());
        if self.kind.legacy {
            for attr in [Attr::Note, Attr::Main] {
                if planned[attr].is_blank() && prior[attr].is_blank() {
                    planned[attr] = prior[attr].clone();
                }
            }
        } else if planned != *prior {
            unset.for_each(|attr| planned[attr] = Field::Unknown);
        }
        let forces =
            |attr: &Attr| self.kind.forces_replacement(*attr) && planned[*attr] != prior[*attr];
        let forced = Attr::CONFIGURABLE.into_iter().filter(forces).collect();
        (planned, forced)
    }

    fn plan_main(&self, prior: Option<&Field>, config: &Field) -> Field {
        let (shape, legacy) = (self.shape(), self.kind.legacy);
        if self.kind.subject == Subject::Listeners {
            let mut ports = prior.iter().flat_map(|it| it.entries()).map(|it| it.port);
            return config.map(shape, |entry| {
                let carried = ports.next().unwrap_or(UNKNOWN);
                Some(if entry.port == NULL { Entry { port: carried, ..entry } } else { entry })
            });
        }
        let both_set = !config.is_blank() && !config.has_unknown();
        let prior = prior.filter(|prior| both_set && !prior.is_blank());
        let sorted = |field: &Field| Shape::Set.field(field.entries().to_vec());
        match (self.kind.subject, prior) {
            (Subject::Tier, _) if *config == Field::Null => Field::scalar(DEFAULT_TIER),
            (Subject::Script, _) => hashed(config),
            (Subject::Disk, Some(prior)) if !self.mended => prior.clone(),
            (Subject::Zone, Some(prior)) if self.mended && *prior == lowered(config, shape) => {
                prior.clone()
            }
            (Subject::Args, Some(prior)) if self.mended && sorted(prior) == sorted(config) => {
                prior.clone()
            }
            (Subject::Labels | Subject::Tags, _) if legacy && config.has_unknown() => {
                Field::Unknown
            }
            (Subject::Labels, _) => config.map(shape, |it| (it.value != NULL).then_some(it)),
            (Subject::Ingress, _) if legacy => lowered(config, shape),
            _ => config.clone(),
        }
    }

    pub fn derive(&self, main: &Field) -> Field {
        match self.kind.subject {
            Subject::Tags if main.has_unknown() => Field::Unknown,
            Subject::Tags => {
                let own = main.entries();
                let defaults = self.default_tags.entries().iter();
                let inherited = defaults.filter(|tag| own.iter().all(|it| it.key != tag.key));
                Shape::Map.field(own.iter().chain(inherited).copied().collect())
            }
            Subject::Manifest => main.clone(),
            _ => Field::Null,
        }
    }

    pub fn read(&self, state: &Object) -> Option<Object> {
        let live = self.live.as_ref()?;
        let mut fresh = live.clone();
        let main = &live[Attr::Main];
        match self.kind.subject {
            Subject::Script => fresh[Attr::Main] = hashed(main),
            Subject::Manifest => fresh[Attr::Main] = state[Attr::Main].clone(),
            Subject::Tags => {
                let stored = state[Attr::Main].entries();
                let defaults = self.default_tags.entries();
                let inherited = |tag: &Entry| defaults.contains(tag) && !stored.contains(tag);
                fresh[Attr::Main] = main.map(Shape::Map, |tag| (!inherited(&tag)).then_some(tag));
            }
            _ => {}
        }
        if self.kind.subject.mirror(Attr::Main) == Attr::Derived {
            fresh[Attr::Derived] = main.clone();
        }
        for attr in [Attr::Note, Attr::Main] {
            if fresh[attr].entries().is_empty() {
                fresh[attr] = self.nothing(attr, &state[attr]);
            }
        }
        Some(fresh)
    }

    /// How the state spells an attribute that the live object lacks.
    fn nothing(&self, attr: Attr, stored: &Field) -> Field {
        match self.kind.subject.shape(attr) {
            shape if shape.is_blocks() => Field::Known(Vec::new()),
            _ if *stored == Field::Null => Field::Null,
            Shape::Scalar if self.kind.legacy || stored.is_blank() => Field::scalar(EMPTY),
            Shape::Scalar => Field::Null,
            _ => Field::Known(Vec::new()),
        }
    }

    /// What the service holds once it is sent `attr`; `None` if there is nothing to send.
    fn sent(&self, attr: Attr, config: &Object, planned: &Object) -> Option<Field> {
        let subject = self.kind.subject;
        let field = match (attr, subject) {
            (Attr::Main, Subject::Script) => config[attr].clone(),
            (Attr::Main, Subject::Zone) => lowered_scalar(&planned[attr]),
            (Attr::Main, Subject::Listeners) => planned[attr].map(self.shape(), |entry| {
                Some(if entry.port == UNKNOWN { Entry { port: entry.key, ..entry } } else { entry })
            }),
            _ => planned[subject.mirror(attr)].clone(),
        };
        let real = |entry: &&Entry| entry.value != UNKNOWN && !entry.is_zero();
        (field != Field::Unknown)
            .then(|| Field::Known(field.entries().iter().filter(real).copied().collect()))
    }

    /// The live object that `config` makes from nothing.
    pub fn built(&self, config: &Object) -> Object {
        self.create(config, &self.plan(None, config).0)
    }

    fn create(&self, config: &Object, planned: &Object) -> Object {
        let mut live = Object::default();
        for attr in Attr::CONFIGURABLE {
            live[attr] = self.sent(attr, config, planned).unwrap_or(Field::scalar(DEFAULT_SIZE));
        }
        live[Attr::Version] =
            self.sent(Attr::Version, config, planned).unwrap_or(Field::scalar('1'));
        live
    }

    fn update(&mut self, prior: &Object, config: &Object, planned: &Object) {
        let (kind, mut live) = (self.kind, self.live.clone().unwrap());
        let dropped = |attr| {
            (self.mishap == Some(Mishap::Drops) && matches!(attr, Attr::Size | Attr::Main))
                || (kind.habit == Some(Habit::NeverSends) && attr == Attr::Main)
        };
        for attr in Attr::CONFIGURABLE.into_iter().filter(|attr| !dropped(*attr)) {
            let mirror = kind.subject.mirror(attr);
            let hashes = attr == Attr::Main && kind.subject == Subject::Script;
            let always = kind.sends_all && !hashes && !kind.forces_replacement(attr);
            if (always || planned[mirror] != prior[mirror])
                && let Some(field) = self.sent(attr, config, planned)
            {
                live[attr] = field;
            }
        }
        if planned[Attr::Note] != prior[Attr::Note] {
            let next = live[Attr::Version].value().and_then(|it| it.to_digit(10)).unwrap() % 9 + 1;
            live[Attr::Version] = Field::scalar(char::from_digit(next, 10).unwrap());
        }
        self.live = Some(live);
    }

    /// Creates or updates, and returns the new state.
    pub fn apply(&mut self, prior: Option<&Object>, config: &Object, planned: &Object) -> Object {
        let mishap = self.mishap.filter(|_| prior.is_some());
        let actual = match (prior, mishap) {
            (Some(prior), Some(Mishap::FailsAtOnce)) => prior.clone(),
            (Some(prior), Some(Mishap::FailsAndStoresThePlan)) => completed(planned, prior),
            _ => {
                match prior {
                    Some(prior) => self.update(prior, config, planned),
                    None => self.live = Some(self.create(config, planned)),
                }
                let fresh = self.read(planned).unwrap();
                let mut actual = if self.kind.legacy { fresh } else { completed(planned, &fresh) };
                if self.kind.habit == Some(Habit::Respells) {
                    actual[Attr::Main] = lowered_scalar(&actual[Attr::Main]);
                }
                actual
            }
        };
        self.last = Some(Call { actual: Some(actual.clone()), mishap });
        actual
    }

    pub fn delete(&mut self) {
        (self.live, self.last) = (None, Some(Call { actual: None, mishap: None }));
    }

    /// What went wrong in the last apply.
    pub fn trouble(&self) -> Option<Mishap> {
        self.last.as_ref()?.mishap
    }
}

/// `planned` with its unknown attributes taken from `known`.
fn completed(planned: &Object, known: &Object) -> Object {
    let mut actual = planned.clone();
    for attr in Attr::ALL.into_iter().filter(|attr| planned[*attr].has_unknown()) {
        actual[attr] = known[attr].clone();
    }
    actual
}
