//! The CPU time and memory of the proxies in one plan, sampled from `/proc`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::support::*;

pub struct Usage {
    /// Of all launches together, without their providers.
    pub cpu_seconds: f64,
    /// Of the largest launch.
    pub peak_megabytes: f64,
}

impl Usage {
    pub fn of_plan(lab: &Lab) -> Self {
        let mut plan = lab.proxied().command(&["plan"]).start();
        let (mut threads, mut peak) = (HashMap::new(), 0.0_f64);
        while !plan.has_ended() {
            for proxy in entries(Path::new("/proc")).filter(|process| is_proxy(process, lab)) {
                peak = peak.max(number_after(&proxy.join("status"), "VmHWM:").unwrap_or(0.0));
                threads.extend(entries(&proxy.join("task")).filter_map(|thread| {
                    Some((thread.clone(), number_after(&thread.join("schedstat"), "")?))
                }));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        plan.wait().ok();
        Self {
            cpu_seconds: threads.values().sum::<f64>() / 1e9,
            peak_megabytes: peak * 1024.0 / 1e6,
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Only a run's links to trueplan are in the lab's temporary folder.
fn is_proxy(process: &Path, lab: &Lab) -> bool {
    let links = lab.root.join("tmp");
    fs::read(process.join("cmdline"))
        .is_ok_and(|command| command.starts_with(links.as_os_str().as_encoded_bytes()))
}

fn number_after(file: &Path, label: &str) -> Option<f64> {
    fs::read_to_string(file).ok()?.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}
