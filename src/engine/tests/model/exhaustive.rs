//! Every short history over a few values. None breaks an assumption, so none has an excuse.
//!
//! A history applies a configuration, lets the owner set any value, applies any configuration with
//! any mishap, and then applies that one again or takes it back.
//! `TRUEPLAN_MODEL_ENTRIES=3` makes a long run, with three entries, and with nested collections.

use super::documents::Format;
use super::history::{Change, History, Run, Step};
use super::object::{Attr, Entry, Field, Shape, Subject};
use super::policy::{Policy, Rule};
use super::provider::{Kind, Mishap};
use super::tally::{Event, Tally};
use super::world::World;
use super::{setting, story};

const USUAL_ENTRIES: usize = 2;
const KEYS: &str = "abc";
const VALUES: &str = "pqr";
/// The last differs from the one before it only in the state, and is left to the long run.
const MISHAPS: [Mishap; 4] =
    [Mishap::Drops, Mishap::FailsAtTheEnd, Mishap::FailsAndStoresThePlan, Mishap::FailsAtOnce];

fn is_long_run() -> bool {
    most_entries() > USUAL_ENTRIES
}

fn most_entries() -> usize {
    setting("TRUEPLAN_MODEL_ENTRIES", USUAL_ENTRIES as u64) as usize
}

/// The entries that a value of `shape` is made of.
fn entries(shape: Shape, most: usize) -> Vec<Entry> {
    let (keys, values) = match shape {
        Shape::Scalar => (1, VALUES.len()),
        Shape::List | Shape::Set => (KEYS.len(), 1),
        Shape::NestedList => (most, 1),
        _ => (most, if most == USUAL_ENTRIES { VALUES.len() } else { 2 }),
    };
    let with_key = |key| VALUES[..values].chars().map(move |value| shape.entry(key, value));
    let entries = KEYS[..keys].chars().flat_map(with_key);
    match shape {
        // The first block has any of two members, and the others one or none.
        Shape::NestedList => {
            let members = |it: Entry| '0'..if it.key == 'a' { '4' } else { '2' };
            entries.flat_map(|it| members(it).map(move |port| Entry { port, ..it })).collect()
        }
        _ => entries.collect(),
    }
}

/// Every value of `shape` with at most `most` entries.
fn values(shape: Shape, most: usize) -> Vec<Field> {
    let fits = |list: &[Entry], new: &Entry| match shape {
        Shape::Scalar => list.is_empty(),
        Shape::List => true,
        _ if shape.is_ordered() => list.iter().all(|it| it.key != new.key),
        _ => list.iter().all(|it| it.key < new.key),
    };
    let (mut all, mut next) = (vec![Vec::new()], 0);
    while let Some(list) = all.get(next).filter(|it| it.len() < most).cloned() {
        let fitting = entries(shape, most).into_iter().filter(|new| fits(&list, new));
        all.extend(fitting.map(|new| [&list[..], &[new]].concat()));
        next += 1;
    }
    all.into_iter().map(Field::Known).collect()
}

/// Whether keys, and the values of each key, first appear in alphabetical order. Any other history
/// is one of these with other letters.
fn is_canonical(fields: [&Field; 3]) -> bool {
    let in_order = |letters: &mut dyn Iterator<Item = char>, alphabet: &str| {
        let mut seen = String::new();
        for letter in letters.filter(|it| alphabet.contains(*it)) {
            if !seen.contains(letter) {
                seen.push(letter);
            }
        }
        alphabet.starts_with(&seen)
    };
    let all = || fields.iter().flat_map(|field| field.entries());
    let values_of = |key| all().filter(move |it| it.key == key).map(|it| it.value);
    in_order(&mut all().map(|it| it.key), KEYS)
        && all().all(|it| in_order(&mut values_of(it.key), VALUES))
}

/// A history so far, which the ones that go on from it share.
#[derive(Clone)]
struct Branch {
    history: History,
    world: World,
}

#[derive(Default)]
struct Search {
    tally: Tally,
    failures: Vec<History>,
}

impl Search {
    /// `None` if a step breaks a property.
    fn take(&mut self, from: &Branch, steps: &[Step]) -> Option<Branch> {
        let mut branch = from.clone();
        branch.history.steps.extend(steps);
        if steps.iter().all(|step| branch.world.take(*step, &mut self.tally).is_ok()) {
            return Some(branch);
        }
        self.failures.push(branch.history);
        None
    }

    fn apply(&mut self, from: &Branch, config: &Field, mishap: Option<Mishap>) -> Option<Branch> {
        let run = Run { mishap, ..Run::default() };
        self.take(from, &[Step::Edit(Attr::Main, Change::to(config)), Step::Apply(run)])
    }

    fn explore(&mut self, history: History, values: &[Field]) {
        let start = Branch { world: World::new(&history), history };
        for first in values.iter().filter(|it| is_canonical([it; 3])) {
            let Some(created) = self.apply(&start, first, None) else { continue };
            for live in values.iter().filter(|it| is_canonical([first, it, it])) {
                let moved = self.take(&created, &[Step::Outside(Attr::Main, Change::to(live))]);
                for second in values.iter().filter(|it| is_canonical([first, live, it])) {
                    self.finish(moved.as_ref().unwrap(), first, second);
                }
            }
        }
    }

    fn finish(&mut self, moved: &Branch, first: &Field, second: &Field) {
        let Some(applied) = self.apply(moved, second, None) else { return };
        // To apply it again was checked with the apply, as convergence.
        self.end(&applied, first);
        // Nothing goes wrong in an apply that does not reach the provider.
        if applied.world.provider.last.is_none() {
            return;
        }
        for &mishap in if is_long_run() { &MISHAPS[..] } else { &MISHAPS[..3] } {
            let Some(troubled) = self.apply(moved, second, Some(mishap)) else { continue };
            self.end(&troubled, second);
            if first != second {
                self.end(&troubled, first);
            }
        }
    }

    fn end(&mut self, from: &Branch, config: &Field) {
        self.tally.note(Event::History);
        let mut from = from.clone();
        from.world.plans_again = is_long_run();
        self.apply(&from, config, None);
    }
}

/// A subject, the format of the document that holds it, and the rules to try on it.
type Scope<'a> = (Subject, Option<Format>, &'a [Rule]);

/// A long run adds the `wider` scopes, with the usual number of entries.
fn exhaust(scope: Scope<'_>, wider: &[Scope<'_>]) {
    let wider = wider.iter().filter(|_| is_long_run()).map(|it| failures(*it, USUAL_ENTRIES));
    let stories = failures(scope, most_entries()) + &String::from_iter(wider);
    assert!(stories.is_empty(), "\n{stories}");
}

/// For each rule, the first history that fails.
fn failures((subject, document, rules): Scope<'_>, most: usize) -> String {
    let kind =
        Kind { subject, document, legacy: true, sends_all: true, immutable: false, habit: None };
    let values = values(subject.shape(Attr::Main), most);
    let mut stories = String::new();
    for &main in rules {
        let (mut search, policy) = (Search::default(), Policy { main, ..Policy::default() });
        search.explore(History { kind, policy, steps: Vec::new() }, &values);
        let Search { tally, failures } = search;
        let (histories, (kept, at_stake)) = (tally.count(Event::History), tally.owners());
        println!(
            "{subject:?} {main:?}: {histories} histories, {kept} of {at_stake} owners' values kept"
        );
        if let Some(first) = failures.first() {
            stories += &story::tell(&format!("{} fail, first", failures.len()), first);
        }
        assert_eq!(tally.excused(), 0, "no history here has an excuse");
        assert!(kept > 0, "{main:?} keeps nothing");
    }
    stories
}

const BOTH: &[Rule] = &[Rule::Whole, Rule::Elements];

#[test]
fn of_a_string() {
    exhaust((Subject::Image, None, &[Rule::Whole]), &[]);
}

#[test]
fn of_a_map() {
    exhaust((Subject::Labels, None, BOTH), &[(Subject::Tags, None, BOTH)]);
}

#[test]
fn of_a_document() {
    let list = (Subject::Args, Some(Format::Yaml), BOTH);
    exhaust((Subject::Labels, Some(Format::Json), &[Rule::Whole]), &[list]);
}

#[test]
fn of_a_list() {
    exhaust((Subject::Args, None, BOTH), &[]);
}

#[test]
fn of_a_set() {
    let rules = [Rule::Whole, Rule::Members, Rule::MembersByPosition];
    exhaust((Subject::Hosts, None, BOTH), &[(Subject::Pods, None, &rules)]);
}

#[test]
fn of_a_list_of_blocks() {
    let rules = [Rule::Whole, Rule::ElementsAndValues, Rule::ValuesByPosition];
    exhaust((Subject::Containers, None, &rules), &[]);
}

#[test]
fn of_a_set_of_blocks() {
    let whole = (Subject::Ingress, None, &[Rule::Whole][..]);
    exhaust((Subject::Ingress, None, &[Rule::ElementsAndValues]), &[whole]);
}
