//! What must become of each place in an update through trueplan.

use super::excuses::Excuse;
use super::limits::protects_unknown;
use super::memory::{Memory, Outcome, Record};
use super::object::{Attr, Entry, HOSTS, Shape, Subject, UNUSED};
use super::places::{INHERITED, Place, Places};
use super::policy::{OWNED_KEY, PROTECTED_KEY, Protect, Rule, is_wanted};
use super::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It ends as it does without trueplan.
    Plain(Because),
    /// So it should, but a broken assumption makes it look like an owner's.
    Excused(Excuse),
    /// It is the owner's, and stays.
    Kept,
    /// It is the owner's, but an engine that is in doubt may undo it.
    KeptIfSure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Because {
    ItWasEdited,
    /// It belongs `together` with a place that was edited.
    AnotherWasEdited,
    NobodyMovedIt,
    NobodyOwnsIt,
    ItIsProtected,
    TheRecordIsUnreadable,
}

/// All that is true of one attribute when an update starts.
pub struct Case<'a> {
    world: &'a World,
    pub attr: Attr,
    outcome: &'a Outcome,
    pub memory: &'a Memory,
    /// The configuration as written, and what a new object would make of it.
    pub written: &'a Places,
    pub built: &'a Places,
    /// The live value at the time of the plan, and of the apply.
    pub seen: &'a Places,
    pub live: &'a Places,
}

impl<'a> Case<'a> {
    pub fn new(world: &'a World, attr: Attr, outcomes: &'a [Outcome; 4]) -> Self {
        let (outcome, memory) = (&outcomes[attr as usize], &world.memories[attr as usize]);
        let Outcome { written, built, seen, before: live, .. } = outcome;
        Self { world, attr, outcome, memory, written, built, seen, live }
    }

    pub fn shape(&self) -> Shape {
        self.outcome.shape
    }

    /// The rules whose `when` holds.
    pub fn rules(&self) -> impl Iterator<Item = Rule> {
        let (note, size) = (self.world.config[Attr::Note].value(), Place::Value(UNUSED));
        let applies = move |rule: &Rule| {
            [self.seen, self.live].iter().all(|it| rule.applies(note, it.at(size)))
        };
        self.world.policy.rules(self.attr).into_iter().filter(applies)
    }

    pub fn fate(&self, place: Place) -> Fate {
        let (memory, unit) = (self.memory, self.unit(place));
        // An edit waits while `ignore_changes` holds it back.
        let is_edited = |at: &Place| {
            !self.outcome.ignored
                && memory.is_edited(self.written, *at)
                && !self.only_changes_source(*at)
        };
        let edited = Vec::from_iter(unit.iter().copied().filter(is_edited));
        let is_moved = unit.iter().any(|at| self.is_moved(*at));
        let bar = match () {
            _ if !self.is_owned(place) => Some(Because::NobodyOwnsIt),
            _ if self.is_protected(place) => Some(Because::ItIsProtected),
            _ if self.goes_with_an_edit() => Some(Because::AnotherWasEdited),
            _ if memory.record == Record::Unreadable => Some(Because::TheRecordIsUnreadable),
            _ => None,
        };
        let excuse = |at: &Place| memory.excuse(*at, &[self.written, self.built]);
        let (because, excuse) = match bar {
            _ if !edited.is_empty() => {
                let all = edited.iter().map(excuse).collect::<Option<Vec<_>>>();
                (Because::ItWasEdited, all.map(|it| it[0]))
            }
            _ if !is_moved => (Because::NobodyMovedIt, excuse(&place)),
            Some(because) => (because, None),
            None if self.is_promised(place) => return Fate::Kept,
            None => return Fate::KeptIfSure,
        };
        excuse.filter(|_| bar.is_none()).map_or(Fate::Plain(because), Fate::Excused)
    }

    /// Whether a tag has gone between the configured and the default ones, and the rule owns their sum.
    fn only_changes_source(&self, place: Place) -> bool {
        let [applied, written] =
            [&self.memory.applied, self.written].map(|it| it.at(place).trim_end_matches(INHERITED));
        applied == written && self.rules().any(|rule| rule == Rule::WholeAndDerived)
    }

    fn is_together(&self) -> bool {
        self.attr == Attr::Main && self.world.policy.is_together()
    }

    /// A default tag is none of the rule's values.
    fn goes_with_an_edit(&self) -> bool {
        let (memory, sides) = (self.memory, [self.written, &self.memory.applied]);
        let is_edit = |at: Place| {
            memory.is_edited(self.written, at)
                && memory.excuse(at, &[self.written, self.built]).is_none()
                && !sides.iter().any(|it| it.at(at).contains(INHERITED))
        };
        self.is_together()
            && !self.outcome.ignored
            && memory.record == Record::Real
            && Places::union(&sides).into_iter().any(is_edit)
    }

    fn is_moved(&self, place: Place) -> bool {
        let is_reordered = |live: &&Places| !live.follows(&self.memory.applied);
        match place {
            // To add or remove elements leaves the order of the rest to the user.
            Place::Order if ![self.seen, self.live].iter().any(is_reordered) => false,
            // The service sets a listener's port, so that one is an owner's from the start.
            _ => self.memory.moved.contains(&place) || self.is_assigned(place),
        }
    }

    /// Whether `after` has at `place` what `plain` has, but for what an owner has done to a repeat.
    pub fn delivers(&self, place: Place, plain: &Places, after: &Places) -> bool {
        match place {
            Place::Order => after.follows(plain),
            Place::Value(key) if self.shape() == Shape::List && self.is_owned(place) => {
                let counts = self.memory.merged_counts(key, plain, [self.seen, self.live]);
                counts.contains(&after.count(key))
            }
            _ => after.agrees(plain, place),
        }
    }

    /// Whether `after` has at `place` what the user or the owner has, or for a list something between.
    pub fn is_either(&self, place: Place, plain: &Places, after: &Places) -> bool {
        let sides = [plain, self.seen, self.live];
        let is_between = match place {
            Place::Order => sides.iter().any(|it| after.follows(it)),
            Place::Value(key) if self.shape() == Shape::List => {
                let counts = sides.map(|it| it.count(key).cmp(&after.count(key)));
                counts.iter().any(|it| it.is_le()) && counts.iter().any(|it| it.is_ge())
            }
            _ => false,
        };
        is_between
            || self.delivers(place, plain, after)
            || sides.iter().any(|it| after.agrees(it, place))
    }

    /// The places that are edited and kept as one with `place`.
    fn unit(&self, place: Place) -> Vec<Place> {
        let whole_block =
            |key| [self.seen, self.live].iter().any(|it| it.has(key) != self.written.has(key));
        match place.key() {
            Some(key) if self.shape() == Shape::BlockList && whole_block(key) => {
                vec![Place::Value(key), Place::Port(key)]
            }
            Some(key) if self.shape() == Shape::NestedList && whole_block(key) => HOSTS
                .map(|host| Place::Host(key, host))
                .into_iter()
                .chain([Place::Value(key)])
                .collect(),
            _ => vec![place],
        }
    }

    fn is_owned(&self, place: Place) -> bool {
        self.rules().any(|rule| self.owns(rule, place))
    }

    fn owns(&self, rule: Rule, place: Place) -> bool {
        let Some(key) = place.key() else {
            return matches!(rule.claim(), Some(Rule::Whole | Rule::Elements))
                || rule == Rule::ElementsAndValues;
        };
        let lives = [self.seen, self.live];
        let count = |places: &Places| places.count(key);
        let ours = match self.repeats(place) {
            true => count(self.written).min(count(&self.memory.applied)),
            false => count(self.written),
        };
        let added = !self.written.has(key)
            || (self.shape() == Shape::List && lives.iter().all(|it| count(it) > ours));
        let in_both = self.written.has(key) && lives.iter().all(|live| live.has(key));
        let value = in_both && place == Place::Value(key);
        let wanted = |live: &&Places| {
            let mut values = live.at(Place::Value(key)).chars();
            values.all(|value| is_wanted(self.shape(), &Entry { key, value, port: value }))
        };
        match rule {
            Rule::None | Rule::Equivalent | Rule::Reveal => false,
            Rule::Whole | Rule::WholeUnlessOff | Rule::WholeIfSmall | Rule::WholeAndDerived => true,
            Rule::OneKey => key == OWNED_KEY,
            Rule::Elements => added,
            Rule::WantedElements => added && lives.iter().all(wanted),
            Rule::Values | Rule::ValuesByPosition => value,
            Rule::ElementsAndValues => added || value,
            Rule::Members | Rule::MembersByPosition => {
                in_both && matches!(place, Place::Host(..)) && self.written.at(place).is_empty()
            }
            Rule::Ports => in_both && place == Place::Port(key),
        }
    }

    pub fn is_protected(&self, place: Place) -> bool {
        match (self.world.policy.protect, self.attr) {
            (Some(Protect::Size), Attr::Size) | (Some(Protect::Main), Attr::Main) => true,
            (Some(Protect::OneEntry), Attr::Main) => place.key() == Some(PROTECTED_KEY),
            _ => false,
        }
    }

    /// Whether `place` is a port that the service picks and the provider carries over by index.
    pub fn is_assigned(&self, place: Place) -> bool {
        self.world.kind.subject == Subject::Listeners && matches!(place, Place::Port(_))
    }

    /// Whether the owner's value must stay: nothing is in doubt, and no documented limit applies.
    fn is_promised(&self, place: Place) -> bool {
        let Outcome { source: source @ [_, default_tags], ignored, .. } = self.outcome;
        let limits = [
            // Only the hash of the owner's value is known, and that cannot be sent.
            self.attr == Attr::Main && self.world.kind.subject == Subject::Script,
            // The rule had no say in the plan.
            *ignored && self.seen != self.live,
            default_tags.entries().iter().any(|tag| place.key() == Some(tag.key)),
            protects_unknown(self.world),
            self.is_indistinct(place),
            self.goes_with_protected_entry(place),
            // One that is not kept takes the others with it.
            self.is_together()
                && Places::union(&[self.written, self.seen, self.live])
                    .into_iter()
                    .any(|at| self.is_protected(at) || self.is_indistinct(at)),
        ];
        self.memory.is_settled_on(source) && !limits.contains(&true)
    }

    /// Whether the owner removed this block and a protected one, or since the plan moved this entry
    /// and a protected one. Both are undone, as one change.
    fn goes_with_protected_entry(&self, place: Place) -> bool {
        let is_gone = |key| self.written.has(key) && !(self.seen.has(key) && self.live.has(key));
        let both_gone = self.shape().is_blocks()
            && self.is_protected(Place::Value(PROTECTED_KEY))
            && is_gone(PROTECTED_KEY)
            && place.key().is_some_and(is_gone);
        let late = || self.seen.differences(self.live);
        // The member of a document that holds them is kept as one, too.
        let is_one_member = self.world.kind.document.is_some()
            && *self.written == Places::default()
            && self.is_protected(Place::Value(PROTECTED_KEY));
        both_gone
            || is_one_member
            || (late().any(|at| at == place) && late().any(|at| self.is_protected(at)))
    }

    fn versions(&self) -> impl Iterator<Item = &Places> {
        [self.written, &self.memory.applied, self.seen, self.live].into_iter()
    }

    /// Whether a list has ever had the string at `place`, or for its order any string, twice.
    fn repeats(&self, place: Place) -> bool {
        let twice = |it: &Places, key| it.at(Place::Value(key)).len() > 1;
        self.shape() == Shape::List
            && self.versions().any(|it| match place.key() {
                Some(key) => twice(it, key),
                None => it.repeats(),
            })
    }

    /// Whether the element has no identity or shares one, or the provider respells the place.
    fn is_indistinct(&self, place: Place) -> bool {
        let is_rearranged = |list: &Places| list.at(Place::Order) != self.written.at(Place::Order);
        let is_respelled = |it: &Places| it.at(place).contains(char::is_uppercase);
        match self.shape() {
            // Two rules may each take a repeat for another element.
            Shape::List if self.world.policy.second != Rule::None => self.repeats(Place::Order),
            Shape::List => self.repeats(place),
            Shape::BlockList | Shape::NestedList if self.rules().any(Rule::is_by_position) => {
                self.versions().any(is_rearranged)
            }
            _ => self.versions().any(is_respelled),
        }
    }
}
