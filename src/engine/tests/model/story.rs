//! A failing history, told for whoever has to mend it.

use std::fmt::Write;

use super::checks::Fault;
use super::history::History;
use super::object::{Attr, Object};
use super::tally::Tally;
use super::world::World;

/// The policy, then each step with what it changed, up to the fault.
pub fn tell(title: &str, history: &History) -> String {
    let History { kind, policy, steps } = history;
    let rules = policy.project(*kind) + &policy.organisation(*kind);
    let rules = rules.replace("\n  resource = \"thing\"\n ", "").replace("\n  ", "; ");
    let mut text = format!("{title}: {kind:?}\n{}", rules.replace("\n}", " }"));
    let (mut world, mut shown) = (World::new(history), [None, None, None]);
    for step in steps {
        let result = world.take(*step, &mut Tally::default());
        writeln!(text, "{step:?}").unwrap();
        let now = [Some(world.config.clone()), world.provider.live.clone(), world.trueplan.state()];
        for ((name, old), new) in ["config", "live", "state"].iter().zip(&shown).zip(&now) {
            if old != new {
                writeln!(text, "    {name:6} {}", news(old.as_ref(), new.as_ref())).unwrap();
            }
        }
        shown = now;
        if std::env::var_os("TRUEPLAN_MODEL_RECORDS").is_some() {
            writeln!(text, "    record {}", world.trueplan.record()).unwrap();
        }
        if let Err(Fault { property, detail }) = result {
            writeln!(text, "breaks {property:?}: {detail}").unwrap();
            break;
        }
    }
    text
}

fn news(old: Option<&Object>, new: Option<&Object>) -> String {
    let (Some(new), nothing) = (new, Object::default()) else { return "gone".into() };
    let changed = Attr::ALL.into_iter().filter(|attr| old.unwrap_or(&nothing)[*attr] != new[*attr]);
    changed.map(|attr| format!("{attr:?} = {:?}", new[attr])).collect::<Vec<_>>().join(", ")
}
