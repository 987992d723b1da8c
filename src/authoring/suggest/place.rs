//! Paths that may be printed, and what a rule needs in order to follow one.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};

use crate::policy::may_overlap;
use crate::value::{Glob, Pattern, Selector, Step, Text};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Name(Text),
    Key(Text),
    Index(usize),
    /// An element that `match_by` pairs up, with its identity if that may be shown.
    Element(Option<Text>),
    /// A key that is not shown.
    Withheld,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Path(pub Vec<Part>);

impl Path {
    /// The last name in it, as part of a label.
    pub fn topic(&self) -> String {
        let name = self.0.iter().rev().find_map(|part| match part {
            Part::Name(name) => Some(&**name),
            _ => None,
        });
        name.unwrap_or_default().into()
    }

    /// Whether it names one value, so that an expression can read it.
    pub fn is_exact(&self) -> bool {
        !self.0.iter().any(|part| match part {
            Part::Key(name) | Part::Element(Some(name)) => name.contains('*'),
            Part::Element(None) | Part::Withheld => true,
            Part::Name(_) | Part::Index(_) => false,
        })
    }

    /// This path with another last name.
    pub fn beside(&self, name: &Text) -> Self {
        Self(
            [self.0.split_last().map_or(&[][..], |(_, above)| above), &[Part::Name(name.clone())]]
                .concat(),
        )
    }

    /// This path through every element, where it goes through one by name.
    pub fn through_all(&self) -> Self {
        let any = |part: &Part| match part {
            Part::Element(_) => Part::Element(None),
            other => other.clone(),
        };
        Self(self.0.iter().map(any).collect())
    }

    /// Whether `pattern` may name this path, or something above or below it.
    pub fn meets(&self, pattern: &Pattern) -> bool {
        let selector = |part: &Part| match part {
            Part::Name(name) | Part::Key(name) | Part::Element(Some(name)) => {
                Selector::Name(Glob(name.clone()))
            }
            Part::Index(index) => Selector::Index(*index),
            Part::Element(None) | Part::Withheld => Selector::Each,
        };
        may_overlap(&Pattern(self.0.iter().map(selector).collect()), pattern)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, part) in self.0.iter().enumerate() {
            match part {
                Part::Name(name) if at == 0 => write!(f, "{name}")?,
                Part::Name(name) => write!(f, ".{name}")?,
                Part::Key(key) | Part::Element(Some(key)) => write!(f, "[\"{key}\"]")?,
                Part::Index(index) => write!(f, "[{index}]")?,
                Part::Element(None) | Part::Withheld => f.write_str("[*]")?,
            }
        }
        Ok(())
    }
}

/// One step of the way to a place, as it really is. Never to be printed.
#[derive(Clone)]
pub enum Turn {
    Name(Text),
    /// With its identity, and its index in prior and in the plan.
    Element(Option<Text>, [Option<usize>; 2]),
    /// To the order of a list.
    Order,
}

impl Turn {
    pub fn is(&self, step: &Step) -> bool {
        match (self, step) {
            (Self::Name(ours), Step::Attribute(name) | Step::Key(name)) => ours == name,
            (Self::Element(Some(ours), _), Step::Element { identity: Some(name), .. })
                if ours == name =>
            {
                true
            }
            (Self::Element(_, ours), Step::Element { index, .. }) => ours.contains(&Some(*index)),
            _ => false,
        }
    }
}

/// A digest of each turn to a place, by which another plan's differences are held against it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trail(Vec<u64>);

impl Trail {
    pub fn of(turns: &[Turn]) -> Self {
        let digest = |turn: &Turn| {
            let what = match turn {
                Turn::Name(name) | Turn::Element(Some(name), _) => (Some(name), None),
                Turn::Element(None, [index, _]) => (None, *index),
                Turn::Order => (None, None),
            };
            BuildHasherDefault::<DefaultHasher>::new().hash_one(what)
        };
        Self(turns.iter().map(digest).collect())
    }

    /// Whether one lies inside the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(ours, theirs)| ours == theirs)
    }
}

#[derive(Clone, Default)]
pub struct Place {
    pub path: Path,
    pub turns: Vec<Turn>,
    pub match_by: Vec<String>,
    /// The format and the path of the string that this place lies in.
    pub document: Option<(&'static str, Path)>,
    /// The attributes and fields on the way, the withheld ones too. Never to be printed.
    pub names: Vec<Text>,
    /// The same for the keys of maps, which users choose.
    pub keys: Vec<Text>,
    /// The same for the identity of the innermost element.
    pub element: Option<Text>,
}

impl Place {
    pub fn down(&self, part: Part, turn: Turn) -> Self {
        let mut place = self.clone();
        place.turns.push(turn);
        place.path.0.push(part);
        place
    }

    /// The `match_by` that pairs the elements of this list or set by their attribute `identity`.
    pub fn paired_by(&self, identity: &str) -> String {
        format!("{}[*].{identity}", self.path.through_all())
    }

    pub fn words(&self) -> impl Iterator<Item = &Text> {
        self.names.iter().chain(&self.keys)
    }
}
