//! Without `trueplan run`, a run is the life of the CLI process that launches the proxy.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use jiff::civil::Date;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use crate::os::{atomic, files};
use crate::policy::Source;
use crate::workspace::WorkingFolder;

const FORMAT: u32 = 1;

/// What the first launch of a run saw, for the later ones to compare with.
#[derive(Serialize, Deserialize)]
struct FirstLaunch {
    version: u32,
    today: Date,
    policy: String,
}

/// The date that the run's first launch read. Fails if that launch read another policy.
///
/// Where nothing can be written, each launch is on its own.
pub fn agree(
    working_folder: &WorkingFolder,
    id: &str,
    sources: &[Source],
    today: Date,
) -> Result<Date> {
    let texts: Vec<_> = sources.iter().map(|source| (source.layer, &source.text)).collect();
    let policy = files::short_digest(&serde_json::to_vec(&texts)?);
    let ours = FirstLaunch { version: FORMAT, today, policy };
    let folder = working_folder.own_data().join("runs");
    let path = folder.join(id);
    if !path.exists() && working_folder.data_dir.is_dir() {
        forget_ended(&folder);
        _ = claim(&folder, &path, &ours);
    }
    let first = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let Some(FirstLaunch { version: FORMAT, today: first_day, policy }) = first else {
        return Ok(today);
    };
    if policy != ours.policy {
        bail!("the policy changed while this command was running. Run the command again");
    }
    Ok(first_day)
}

fn claim(folder: &Path, path: &Path, launch: &FirstLaunch) -> Result<()> {
    files::make_private_folder(folder)?;
    Ok(atomic::create(path, &serde_json::to_vec(launch)?)?)
}

fn forget_ended(folder: &Path) {
    let pid =
        |path: &Path| Pid::from_raw(path.file_name()?.to_str()?.split_once('-')?.0.parse().ok()?);
    for path in files::list(folder).unwrap_or_default() {
        if pid(&path).is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH)) {
            _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;
    use crate::os::parent;
    use crate::policy::Layer;

    #[test]
    fn later_launches_keep_the_date_and_refuse_another_policy() {
        let root = tempfile::tempdir().unwrap();
        let working_folder =
            WorkingFolder { path: root.path().into(), data_dir: root.path().into() };
        let launch = |id: &str, text: &str, day| {
            let source = Source { name: "p".into(), text: text.into(), layer: Layer::Project };
            agree(&working_folder, id, &[source], date(2030, 1, day))
        };
        assert_eq!(launch(&parent::id(), "a", 1).unwrap(), date(2030, 1, 1));
        assert_eq!(launch(&parent::id(), "a", 2).unwrap(), date(2030, 1, 1));
        assert!(launch(&parent::id(), "b", 1).unwrap_err().to_string().contains("policy changed"));
        assert_eq!(launch("1-other", "b", 2).unwrap(), date(2030, 1, 2));
    }
}
