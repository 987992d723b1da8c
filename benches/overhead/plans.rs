//! Wall time of `trueplan run -- terraform plan` against `terraform plan`.

use std::time::Instant;

use crate::figures::{Samples, rounds};
use crate::support::*;
use crate::usage::Usage;
use crate::workloads::{self, COMPACT, SPACED, files, json_rules, queues};

enum Launch {
    Plain,
    /// With these logs of the SDK off.
    Quiet(&'static [&'static str]),
    Proxied,
}

/// One way to plan: what it is called, what to do first, and how to start it.
type Way<'a> = (&'a str, &'a dyn Fn(), Launch);

/// Plans each way in every round, starting with another each time. The first way is the baseline.
fn compare(lab: &Lab, ways: &[Way<'_>], expected: &str, rounds: usize) {
    let seconds = |(_, prepare, launch): &Way<'_>| {
        prepare();
        let route = if matches!(launch, Launch::Proxied) { lab.proxied() } else { lab.direct() };
        let mut command = route.command(&["plan"]);
        if let Launch::Quiet(logs) = launch {
            command.envs(logs.iter().map(|name| (name, "off")));
        }
        let start = Instant::now();
        let outcome = command.run();
        let elapsed = start.elapsed().as_secs_f64();
        outcome.ok().says(expected);
        elapsed
    };
    ways.iter().for_each(|way| _ = seconds(way));
    let mut times = vec![Vec::new(); ways.len()];
    for turn in
        (0..rounds).flat_map(|round| (0..ways.len()).map(move |way| (round + way) % ways.len()))
    {
        times[turn].push(seconds(&ways[turn]));
    }
    println!("{}: {} s", ways[0].0, times[0].iter().copied().collect::<Samples>());
    for ((name, ..), own) in ways.iter().zip(&times).skip(1) {
        let ratios: Samples = own.iter().zip(&times[0]).map(|(own, plain)| own / plain).collect();
        let saved: Samples = own.iter().zip(&times[0]).map(|(own, plain)| plain - own).collect();
        println!("  {name}: ratio {ratios}, saves {:.2} s", saved.median());
    }
}

pub fn aws() {
    let lab = queues();
    let empty = || _ = lab.trueplan(&["cache", "clean"]).ok();
    let ways: [Way<'_>; 3] = [
        ("AWS, 20 new queues, plain", &|| {}, Launch::Plain),
        ("warm cache", &|| {}, Launch::Proxied),
        ("empty cache", &empty, Launch::Proxied),
    ];
    compare(&lab, &ways, "20 to add", rounds(5));
    empty();
    let [cold, warm] = [(); 2].map(|()| Usage::of_plan(&lab).peak_megabytes);
    println!(
        "  peak memory of the proxy: {cold:.1} MB with an empty cache, {warm:.1} MB with a warm one"
    );

    let (lab, _backend) = workloads::queues_with_a_remote_state();
    let ways: [Way<'_>; 2] = [
        ("AWS, 20 new queues, state on an http backend, plain", &|| {}, Launch::Plain),
        ("warm cache", &|| {}, Launch::Proxied),
    ];
    compare(&lab, &ways, "20 to add", rounds(5));
}

pub fn estate() {
    let (lab, _moto) = workloads::estate();
    let ways: [Way<'_>; 2] = [
        ("AWS, 200 existing resources of 20 types, plain", &|| {}, Launch::Plain),
        ("warm cache", &|| {}, Launch::Proxied),
    ];
    compare(&lab, &ways, "No changes", rounds(3));
    println!("  peak memory of the proxy: {:.1} MB", Usage::of_plan(&lab).peak_megabytes);
}

pub fn local() {
    let lab = files(1000);
    let set = |text: &str, resource: &str| {
        _ = lab.var("text", text).policy(&json_rules(resource, 1)).write("../rewrites.jsonl", "")
    };
    let ways: [Way<'_>; 4] = [
        (
            "local, 1,000 files, plain with TF_LOG_SDK=off",
            &|| set(COMPACT, "local_file"),
            Launch::Quiet(&["TF_LOG_SDK"]),
        ),
        (
            "plain with the SDK's parts off too, as trueplan has them",
            &|| set(COMPACT, "local_file"),
            Launch::Quiet(&["TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"]),
        ),
        ("no rule matches", &|| set(COMPACT, "local_sensitive_file"), Launch::Proxied),
        ("equivalent rewrites all", &|| set(SPACED, "local_file"), Launch::Proxied),
    ];
    compare(&lab, &ways, "No changes", rounds(21));
}
