//! The memory that `run` takes for a large state.

use crate::usage::Usage;
use crate::workloads::large_state;

/// The target spares only the CLI's time: `run` reads every object all the same.
const TARGET: &str = "-target=local_file.f";

pub fn run() {
    let lab = large_state();
    let megabytes = lab.path("terraform.tfstate").metadata().unwrap().len() as f64 / 1e6;
    let [plan, saving] = [&["plan", TARGET][..], &["plan", "-out=saved.plan", TARGET]]
        .map(|arguments| Usage::of(&lab, arguments).runs_peak_megabytes);
    // The apply would say so if the record had not travelled in the plan.
    lab.proxied().apply_saved().omits("noted the configuration");
    assert!(lab.instance("local_file.f")["private"].is_string(), "no record was stored");
    println!(
        "peak memory of `run` with a state of {megabytes:.0} MB: {plan:.1} MB in a plan, \
         {saving:.1} MB in one that is saved with a record written into it"
    );
}
