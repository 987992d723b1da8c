//! The engine against a much simpler model, over seeded histories of one object.
//!
//! Each apply runs twice from the same state and live object: through the engine, and through a
//! model of Terraform alone. The oracle knows who really changed what, and so says for each place
//! which of the two values it must end with. Only `adapter`, `values` and `documents` use the
//! crate's own code.

mod adapter;
mod checks;
mod documents;
mod excuses;
mod exhaustive;
mod extras;
mod generate;
mod history;
mod limits;
mod memory;
mod object;
mod oracle;
mod places;
mod plain;
mod policy;
mod provider;
mod records;
mod run;
mod story;
mod tally;
mod through;
mod values;
mod world;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use checks::{Fault, Property};
use history::History;
use policy::{Extra, Rule};
use tally::{Event, Tally};
use world::World;

const DEFAULT_SEEDS: u64 = 2_000;
/// How many failing histories of one kind a thread shrinks, since each takes a while.
const MOST_SHRUNK: usize = 3;

fn setting(name: &str, default: u64) -> u64 {
    let text = std::env::var(name).ok();
    text.map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

fn play(history: &History, tally: &mut Tally) -> Result<(), Fault> {
    let mut world = World::new(history);
    tally.note(Event::History);
    history.steps.iter().try_for_each(|step| world.take(*step, tally))
}

fn broken(history: &History) -> Option<Property> {
    play(history, &mut Tally::default()).err().map(|fault| fault.property)
}

/// Failures that break one property with one rule on one subject tend to have one cause.
fn kind_of(property: Property, history: &History) -> (Property, Option<Extra>, Option<(u8, u8)>) {
    let (rule, subject) = (history.policy.main, history.kind.subject);
    (property, history.policy.extra, (rule != Rule::None).then_some((subject as u8, rule as u8)))
}

#[derive(Default)]
struct Findings {
    tally: Tally,
    failed: Vec<u64>,
    shrunk: Vec<(Property, u64, History)>,
}

fn explore(seeds: impl Iterator<Item = u64>) -> Findings {
    let (mut found, mut seen) = (Findings::default(), BTreeMap::new());
    for (seed, history) in seeds.flat_map(|seed| generate::histories(seed).map(|it| (seed, it))) {
        let played = catch_unwind(AssertUnwindSafe(|| play(&history, &mut found.tally)));
        let played = played.unwrap_or_else(|_| panic!("seed {seed} panics: {history:#?}"));
        let Err(Fault { property, .. }) = played else { continue };
        found.failed.push(seed);
        let alike = seen.entry(kind_of(property, &history)).or_insert(0);
        *alike += 1;
        if *alike <= MOST_SHRUNK {
            found.shrunk.push((property, seed, history.shrunk(|it| broken(it) == Some(property))));
        }
    }
    found
}

#[test]
fn every_history_keeps_the_promises() {
    let count = setting("TRUEPLAN_MODEL_HISTORIES", 2 * DEFAULT_SEEDS).div_ceil(2);
    let first = setting("TRUEPLAN_MODEL_SEED", 0);
    let tally = keep_the_promises(&Vec::from_iter(first..first + count));
    assert_eq!(tally.shortfalls(), [] as [String; 0]);
}

#[test]
fn the_histories_that_once_failed_keep_the_promises() {
    let seeds = include_str!("seeds.txt").split_whitespace().map(|seed| seed.parse().unwrap());
    keep_the_promises(&Vec::from_iter(seeds));
}

fn keep_the_promises(seeds: &[u64]) -> Tally {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let Findings { mut tally, mut failed, mut shrunk } = Findings::default();
    thread::scope(|scope| {
        let seeds = |at| seeds.iter().copied().skip(at).step_by(threads);
        let shares = (0..threads).map(seeds).map(|seeds| scope.spawn(|| explore(seeds)));
        for share in shares.collect::<Vec<_>>() {
            let found = share.join().unwrap();
            tally.add(found.tally);
            failed.extend(found.failed);
            shrunk.extend(found.shrunk);
        }
    });

    shrunk.sort_by_key(|(_, seed, history)| (history.steps.len(), *seed));
    let mut shortest = BTreeMap::new();
    for (property, seed, history) in &shrunk {
        shortest
            .entry(kind_of(*property, history))
            .or_insert_with(|| story::tell(&format!("seed {seed}"), history));
    }
    let stories = shortest.into_values().collect::<Vec<_>>().join("\n");
    println!("{tally}");
    assert!(
        failed.is_empty(),
        "the seeds {failed:?} fail. The shortest of each kind:\n\n{stories}"
    );
    tally
}
