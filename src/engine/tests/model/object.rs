//! The model's own values. Every string and number is one character, so a history stays cheap.

use std::fmt;
use std::ops::{Index, IndexMut};

/// A key or value that is not known until the apply.
pub const UNKNOWN: char = '?';
/// A map entry or a block's attribute that is null.
pub const NULL: char = '~';
/// The empty string, `0` or `false`, which SDKv2 stores for a scalar that was deleted.
pub const EMPTY: char = '_';
/// A part of an [`Entry`] that its shape does not use.
pub const UNUSED: char = '-';

/// What a block of [`Shape::NestedList`] can have in its set.
pub const HOSTS: [char; 3] = ['h', 'i', 'j'];

/// The attributes of every resource type in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    /// Required, and a change replaces the object.
    Name,
    /// A string that no rule hides.
    Note,
    /// A number that is optional and computed.
    Size,
    /// What the type's [`Subject`] says.
    Main,
    /// Computed from `Main`, and what is really sent. Only some subjects have it.
    Derived,
    /// A computed number that moves on when an update changes the note.
    Version,
}

impl Attr {
    pub const ALL: [Self; 6] =
        [Self::Name, Self::Note, Self::Size, Self::Main, Self::Derived, Self::Version];
    pub const CONFIGURABLE: [Self; 4] = [Self::Name, Self::Note, Self::Size, Self::Main];
}

/// The attribute that sets one resource type apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A string.
    Image,
    /// A number.
    Count,
    /// A boolean.
    Flag,
    /// A string with a default.
    Tier,
    /// A string of which the state holds a hash.
    Script,
    /// A string that the service turns to lower case, so that a capital is a difference for ever.
    Zone,
    /// A string whose changes the provider overlooks.
    Disk,
    /// A map.
    Labels,
    /// A map that is sent as `tags_all`, merged with the provider's default tags.
    Tags,
    /// A dynamic value that is sent as `object`, on a type that cannot hold a record.
    Manifest,
    /// A list of strings, which may repeat.
    Args,
    /// A set of strings.
    Hosts,
    /// A list of blocks with a name, an image and a port.
    Containers,
    /// The same, but the port is never configured. The service picks it, and the provider carries
    /// it over by index, so that without trueplan an element that moves gets its neighbour's.
    Listeners,
    /// A list of blocks with a name, an image and a set of hosts.
    Pods,
    /// A set of blocks with a protocol, which SDKv2 turns to lower case, and a source.
    Ingress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Map,
    List,
    Set,
    BlockList,
    /// A list of blocks that hold a set: see [`Entry::hosts`].
    NestedList,
    BlockSet,
}

impl Subject {
    pub fn shape(self, attr: Attr) -> Shape {
        match self {
            _ if !matches!(attr, Attr::Main | Attr::Derived) => Shape::Scalar,
            Self::Image | Self::Tier | Self::Script | Self::Zone | Self::Disk => Shape::Scalar,
            Self::Labels | Self::Tags | Self::Manifest => Shape::Map,
            Self::Count | Self::Flag => Shape::Scalar,
            Self::Pods => Shape::NestedList,
            Self::Args => Shape::List,
            Self::Hosts => Shape::Set,
            Self::Containers | Self::Listeners => Shape::BlockList,
            Self::Ingress => Shape::BlockSet,
        }
    }

    /// The name in the schema; `None` if this type lacks the attribute.
    pub fn name(self, attr: Attr) -> Option<&'static str> {
        Some(match (attr, self) {
            (Attr::Name, _) => "name",
            (Attr::Note, _) => "note",
            (Attr::Size, _) => "size",
            (Attr::Version, _) => "version",
            (Attr::Derived, Self::Tags) => "tags_all",
            (Attr::Derived, Self::Manifest) => "object",
            (Attr::Derived, _) => return None,
            (Attr::Main, Self::Image) => "image",
            (Attr::Main, Self::Count) => "quota",
            (Attr::Main, Self::Flag) => "enabled",
            (Attr::Main, Self::Pods) => "pod",
            (Attr::Main, Self::Tier) => "tier",
            (Attr::Main, Self::Script) => "script",
            (Attr::Main, Self::Zone) => "zone",
            (Attr::Main, Self::Disk) => "disk",
            (Attr::Main, Self::Labels) => "labels",
            (Attr::Main, Self::Tags) => "tags",
            (Attr::Main, Self::Manifest) => "manifest",
            (Attr::Main, Self::Args) => "args",
            (Attr::Main, Self::Hosts) => "hosts",
            (Attr::Main, Self::Containers) => "container",
            (Attr::Main, Self::Listeners) => "listener",
            (Attr::Main, Self::Ingress) => "ingress",
        })
    }

    /// The attribute of a state or plan that stands for the live object's `attr`.
    pub fn mirror(self, attr: Attr) -> Attr {
        if attr == Attr::Main && self.name(Attr::Derived).is_some() { Attr::Derived } else { attr }
    }
}

impl Shape {
    pub fn is_ordered(self) -> bool {
        matches!(self, Self::List | Self::BlockList | Self::NestedList)
    }

    pub fn is_blocks(self) -> bool {
        matches!(self, Self::BlockList | Self::NestedList | Self::BlockSet)
    }

    /// An entry of this shape, without the parts that it has no use for.
    pub fn entry(self, key: char, value: char) -> Entry {
        let (key, value, port) = match self {
            Self::Scalar => (UNUSED, value, UNUSED),
            Self::List | Self::Set => (key, UNUSED, UNUSED),
            Self::Map | Self::BlockSet => (key, value, UNUSED),
            Self::BlockList => (key, value, 'p'),
            Self::NestedList => (key, value, '1'),
        };
        Entry { key, value, port }
    }

    /// `entries` in the one order that makes equal collections compare equal.
    pub fn field(self, mut entries: Vec<Entry>) -> Field {
        if !self.is_ordered() {
            entries.sort();
        }
        Field::Known(entries)
    }
}

/// A scalar, an entry of a map, a string of a list or set (its `key`), or a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub key: char,
    pub value: char,
    pub port: char,
}

impl Entry {
    /// The set in a nested block. Its `port` is a digit, with one bit for each of [`HOSTS`].
    pub fn hosts(self) -> impl Iterator<Item = char> {
        let bits = self.port.to_digit(8).unwrap_or_default();
        (0..HOSTS.len()).filter(move |at| bits >> at & 1 == 1).map(|at| HOSTS[at])
    }

    /// Whether this is a scalar that the service takes for unset.
    pub fn is_zero(&self) -> bool {
        (self.key, self.value) == (UNUSED, EMPTY)
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Field {
    #[default]
    Null,
    Unknown,
    Known(Vec<Entry>),
}

impl Field {
    pub fn scalar(value: char) -> Self {
        Self::Known(vec![Shape::Scalar.entry(UNUSED, value)])
    }

    pub fn entries(&self) -> &[Entry] {
        match self {
            Self::Known(entries) => entries,
            Self::Null | Self::Unknown => &[],
        }
    }

    pub fn value(&self) -> Option<char> {
        self.entries().first().map(|entry| entry.value)
    }

    pub fn has_unknown(&self) -> bool {
        let open = |entry: &Entry| [entry.key, entry.value, entry.port].contains(&UNKNOWN);
        *self == Self::Unknown || self.entries().iter().any(open)
    }

    /// Whether SDKv2 takes this for unset.
    pub fn is_blank(&self) -> bool {
        *self != Self::Unknown && self.entries().iter().all(Entry::is_zero)
    }

    pub fn map(&self, shape: Shape, change: impl FnMut(Entry) -> Option<Entry>) -> Self {
        match self {
            Self::Known(entries) => {
                shape.field(entries.iter().copied().filter_map(change).collect())
            }
            other => other.clone(),
        }
    }
}

/// A configuration, a plan, a state or a live object.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Object([Field; Attr::ALL.len()]);

impl Index<Attr> for Object {
    type Output = Field;

    fn index(&self, attr: Attr) -> &Field {
        &self.0[attr as usize]
    }
}

impl IndexMut<Attr> for Object {
    fn index_mut(&mut self, attr: Attr) -> &mut Field {
        &mut self.0[attr as usize]
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [self.key, self.value, self.port].into_iter().filter(|part| *part != UNUSED);
        f.write_str(&parts.map(String::from).collect::<Vec<_>>().join(":"))
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Unknown => write!(f, "{UNKNOWN}"),
            Self::Known(entries) => match entries.as_slice() {
                [scalar] if scalar.key == UNUSED => write!(f, "{scalar:?}"),
                _ => write!(f, "{entries:?}"),
            },
        }
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = Attr::ALL.into_iter().filter(|attr| self[*attr] != Field::Null);
        f.debug_map().entries(set.map(|attr| (attr, &self[attr]))).finish()
    }
}
