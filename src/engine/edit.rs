//! Changes that put live values into config or planned.
//!
//! An edit refers to prior by position and holds none of its values, so it can travel from Plan to Apply.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::engine::packed::Packed;
use crate::engine::terraform::proposed::as_config;
use crate::engine::walk::documents::rewritten;
use crate::engine::walk::site::Compared;
use crate::policy::{Format, Unwritable};
use crate::value::{Block, NULL, NoPlace, Node, Position, Slot, Value, parent, prefixes};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub at: Position,
    pub op: Op,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    /// Takes the value at this position in prior.
    Keep(Position),
    /// Removes the key, which prior would have at this position and does not.
    Remove(Position),
    Arrange(Arrangement),
    /// Leaves the decision to the apply.
    Unknown,
    /// Takes a value of the rule's. A block on the way that is missing is made like the one on the
    /// way to this position in prior.
    Set {
        value: Packed,
        from: Position,
    },
    /// Edits the document in a string, beside the one at this position in prior. The positions of
    /// these edits start at the documents.
    Inside {
        format: Format,
        from: Position,
        edits: Vec<Edit>,
        /// The configured text was edited, so the live one will not do even if it reads the same.
        #[serde(default)]
        is_edited: bool,
    },
}

impl Op {
    /// The position in prior that it goes by.
    pub fn source_mut(&mut self) -> Option<&mut Position> {
        match self {
            Self::Keep(from)
            | Self::Remove(from)
            | Self::Arrange(Arrangement { from, .. })
            | Self::Set { from, .. }
            | Self::Inside { from, .. } => Some(from),
            Self::Unknown => None,
        }
    }

    /// What a single proposal does, in however many documents.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Inside { edits, .. } if let [edit] = edits.as_slice() => edit.op.innermost(),
            _ => self,
        }
    }
}

/// Which elements a list or set gets, and in what order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrangement {
    /// The collection's position in prior.
    pub from: Position,
    /// For each element, its index in prior.
    pub live: Arc<Vec<Option<usize>>>,
    pub live_order: bool,
    /// Indexes in prior.
    pub add: BTreeSet<usize>,
    /// Indexes in the collection itself.
    pub drop: BTreeSet<usize>,
}

/// Where an element of an arranged list or set comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// The collection itself, at this index.
    Own(usize),
    /// Prior, at this index.
    Live(usize),
}

/// Why an edit cannot be made.
#[derive(Debug)]
pub enum Unmade {
    NoPlace,
    Scrambled,
    Unwritable(Unwritable),
}

impl From<NoPlace> for Unmade {
    fn from(_: NoPlace) -> Self {
        Self::NoPlace
    }
}

/// Makes `edits`, outermost first, in `value`, which is config or planned as `target` says.
pub fn apply(
    schema: &Block,
    value: &Value,
    prior: &Value,
    edits: &[Edit],
    target: Compared,
) -> Result<Value, Unmade> {
    let lists = edits.iter().filter_map(|Edit { at, op }| match (op, at.split_last()?) {
        (Op::Keep(from), (Slot::Item(index), list)) => Some((list, parent(from), (*index, from))),
        _ => None,
    });
    for kept in Vec::from_iter(lists).chunk_by(|a, b| a.0 == b.0) {
        let [(list, from, _), ..] = kept else { continue };
        let changes =
            kept.iter().map(|(.., (index, from))| (value.at(list).item(*index), prior.at(from)));
        if scrambles([value.at(list), prior.at(from)], changes) {
            return Err(Unmade::Scrambled);
        }
    }
    let mut value = value.clone();
    // Innermost first, while positions still hold.
    edits.iter().rev().try_for_each(|edit| edit.make(schema, &mut value, prior, target))?;
    Ok(value)
}

/// Whether `changes` of single members would give a list of plain values more of one, or fewer,
/// than either side has. Some of an owner's moves can be kept only together.
fn scrambles<'v>(
    [ours, live]: [&'v Value; 2],
    changes: impl Iterator<Item = (&'v Value, &'v Value)>,
) -> bool {
    let mut counts: HashMap<&Value, [isize; 2]> = HashMap::new();
    for (member, step) in changes.flat_map(|(old, new)| [(old, -1), (new, 1)]) {
        let [gained, _] = counts.entry(member).or_default();
        *gained += step;
    }
    for (member, step) in [(ours, -1), (live, 1)]
        .iter()
        .flat_map(|(list, step)| list.items().iter().map(move |it| (it, step)))
    {
        counts.entry(member).and_modify(|[_, room]| *room += step);
    }
    !ours.children().any(|it| it.is_container() || it.is_unknown())
        && counts.values().any(|&[gained, room]| gained > room.max(0) || gained < room.min(0))
}

impl Edit {
    /// Whether it is about `position`, or about the whole of a document that is there.
    pub fn is_at(&self, position: &[Slot]) -> bool {
        match (position.strip_prefix(self.at.as_slice()), &self.op) {
            (Some([]), _) => true,
            (Some(inside), Op::Inside { edits, .. }) => edits.iter().any(|it| it.is_at(inside)),
            _ => false,
        }
    }

    pub fn make(
        &self,
        schema: &Block,
        value: &mut Value,
        prior: &Value,
        target: Compared,
    ) -> Result<(), Unmade> {
        let Self { at, op } = self;
        let live = |from: &[Slot]| match target {
            Compared::Config => as_config(prior.at(from), schema.root().at(from)),
            Compared::Planned => prior.at(from).clone(),
        };
        match op {
            // An unknown that took in more than its own place has left room for this edit too.
            _ if value.at(parent(at)).is_unknown() => {}
            Op::Keep(from) => value.put(at, live(from))?,
            Op::Remove(from) => remove(value, at, prior.at(parent(from)))?,
            Op::Arrange(arrangement) => {
                let arranged = arrangement.apply(value.at(at), &live(&arrangement.from));
                value.put(at, arranged)?;
            }
            Op::Set { value: new, from } => {
                for (above, from) in prefixes(parent(at)).zip(prefixes(from)).skip(1) {
                    rebuild(value, above, prior.at(from), schema.root().at(above))?;
                }
                value.put(at, new.0.clone())?;
            }
            Op::Inside { format, from, edits, is_edited } => {
                let text = rewritten(
                    *format,
                    [value.at(at), prior.at(from)],
                    [&NULL; 2],
                    *is_edited,
                    |ours, live| apply(&Block::default(), ours, live, edits, Compared::Planned),
                );
                value.put(at, text?)?;
            }
            Op::Unknown => {
                // Terraform lets an unknown become anything but absent, so it goes on what exists.
                // One block cannot be unknown, but all the blocks of its kind can.
                let is_block = |node: Node<'_>| node.block().is_some() && node.attribute.is_none();
                let mut at = at.as_slice();
                while at.len() > 1 && (value.at_mut(at).is_none() || is_block(schema.root().at(at)))
                {
                    at = parent(at);
                }
                value.put(at, schema.root().at(at).unknown(value.at(at)))?;
            }
        }
        Ok(())
    }
}

/// Where `config` lacks the blocks at `at`, gives it ones that ask for no change of the `live` ones.
fn rebuild(config: &mut Value, at: &[Slot], live: &Value, node: Node<'_>) -> Result<(), NoPlace> {
    fn unasked(value: &Value, node: Node<'_>) -> Value {
        match node.is_computed() {
            true => Value::Null(value.ty()),
            false => value.map_children(node, unasked),
        }
    }
    let is_missing = config.at(at).is_empty() && node.attribute.is_some() && live.is_container();
    if is_missing { config.put(at, live.map_children(node, unasked)) } else { Ok(()) }
}

fn remove(value: &mut Value, at: &[Slot], live_map: &Value) -> Result<(), NoPlace> {
    let Some((Slot::Field(key), above)) = at.split_last() else { return Err(NoPlace) };
    let map = value.at_mut(above).ok_or(NoPlace)?;
    *map = std::mem::replace(map, Value::null()).with_field(key, None);
    if map.is_empty() && live_map.is_null() {
        *map = Value::Null(map.ty());
    }
    Ok(())
}

impl Arrangement {
    /// The elements that the collection gets, given `live`, its counterpart in prior.
    pub fn sources(&self, live: &Value) -> Vec<Source> {
        let staying = (0..self.live.len()).filter(|at| !self.drop.contains(at));
        let mut added = self.add.iter().copied().peekable();
        let mut sources = Vec::new();
        if !self.live_order {
            // What the owner added stays at its index, as far as there is one.
            for at in staying {
                while let Some(index) = added.next_if(|index| *index <= sources.len()) {
                    sources.push(Source::Live(index));
                }
                sources.push(Source::Own(at));
            }
            sources.extend(added.map(Source::Live));
            return sources;
        }
        // A new element goes just before the next configured one, or else last. Plain values may be
        // the words of a command, so the last of them stay with those before them.
        let is_plain = !live.children().any(Value::is_container);
        let last_of_ours = (0..live.items().len()).rfind(|index| !self.add.contains(index));
        let mut next = last_of_ours.filter(|_| is_plain).unwrap_or(usize::MAX);
        let mut ranked: Vec<_> = (staying.rev())
            .map(|at| {
                next = self.live.get(at).copied().flatten().unwrap_or(next);
                (next, Source::Own(at))
            })
            .collect();
        ranked.reverse();
        ranked.extend(added.map(|index| (index, Source::Live(index))));
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, source)| source).collect()
    }

    fn apply(&self, current: &Value, live: &Value) -> Value {
        let ((Value::Seq(kind, _), _) | (_, Value::Seq(kind, _))) = (current, live) else {
            return current.clone();
        };
        let items: Vec<Value> = (self.sources(live).into_iter())
            .map(|source| match source {
                Source::Own(at) => current.item(at).clone(),
                Source::Live(index) => live.item(index).clone(),
            })
            .collect();
        if items.is_empty() && live.is_null() {
            return Value::Null(current.ty());
        }
        Value::Seq(kind.clone(), Arc::new(items))
    }
}
