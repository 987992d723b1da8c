//! What a pipeline and a fleet need: a verdict, wider denies, shared rules and one report.

#[path = "../jaeger/mod.rs"]
mod jaeger;
#[path = "../support/mod.rs"]
mod support;

mod adopt_blocks;
mod denies;
mod guide;
mod reports;
mod saved_plans;
mod shared_rules;
mod strict;
mod terragrunt;
mod whole_plans;

use support::*;

/// `hcl` is a block on one line, as [`expand`] takes it. A `${…}` stays whole.
fn block(hcl: &str) -> String {
    expand(hcl) + "\n"
}

/// Leaves `a` configured as 2 and live as 7, with nothing to tell that from an edit.
fn in_doubt(lab: &Lab) -> &Lab {
    lab.thing("a", "size = 2").direct().apply();
    lab.drift("a", json!({ "size": 7 }))
        .direct()
        .run(&["apply", "-refresh-only", "-auto-approve"])
        .ok();
    lab
}

fn strictly(lab: &Lab, words: &[&str]) -> Outcome {
    lab.trueplan(&[&["run", "--strict", "--", lab.cli.name()], words].concat())
}

fn report(lab: &Lab) -> Value {
    lab.trueplan(&["log", "--format=json"]).ok().json()
}
