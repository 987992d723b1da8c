//! The CPU time and memory of `run` and its proxies in one command, sampled from `/proc`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::support::*;

pub struct Usage {
    /// Of them all together, without the CLI and the providers.
    pub cpu_seconds: f64,
    /// Of the largest launch.
    pub peak_megabytes: f64,
    pub runs_peak_megabytes: f64,
}

impl Usage {
    pub fn of_plan(lab: &Lab) -> Self {
        Self::of(lab, &["plan"])
    }

    pub fn of(lab: &Lab, arguments: &[&str]) -> Self {
        Self::of_command(lab, &mut lab.proxied().command(arguments))
    }

    /// `command` starts trueplan.
    pub fn of_command(lab: &Lab, command: &mut Command) -> Self {
        let mut command = command.start();
        let run = Path::new("/proc").join(command.pid().as_raw_nonzero().to_string());
        let (mut threads, mut peaks) = (HashMap::new(), [0.0_f64; 2]);
        while !command.has_ended() {
            for process in entries(Path::new("/proc")).filter(|it| *it == run || is_proxy(it, lab))
            {
                let peak = &mut peaks[usize::from(process == run)];
                *peak = peak.max(number_after(&process.join("status"), "VmHWM:").unwrap_or(0.0));
                threads.extend(entries(&process.join("task")).filter_map(|thread| {
                    Some((thread.clone(), number_after(&thread.join("schedstat"), "")?))
                }));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        command.wait().ok();
        let [peak_megabytes, runs_peak_megabytes] = peaks.map(|kibibytes| kibibytes * 1024.0 / 1e6);
        Self {
            cpu_seconds: threads.values().sum::<f64>() / 1e9,
            peak_megabytes,
            runs_peak_megabytes,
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
