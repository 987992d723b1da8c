//! Where the CLI saves a plan that only trueplan reads. It holds the state, in the clear even if
//! that is stored encrypted.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub struct ScratchPlan {
    pub path: PathBuf,
    _memory: Option<File>,
}

impl ScratchPlan {
    /// A file in memory, which the user's other processes reach through this one.
    #[cfg(target_os = "linux")]
    pub fn new(_run_folder: &Path) -> Result<Self> {
        use anyhow::Context;
        use rustix::fs::{MemfdFlags, memfd_create};
        use std::os::fd::AsRawFd;

        let memory = memfd_create("plan", MemfdFlags::CLOEXEC)
            .context("cannot make a file in memory for the plan")?;
        let path = format!("/proc/{}/fd/{}", std::process::id(), memory.as_raw_fd());
        Ok(Self { path: path.into(), _memory: Some(memory.into()) })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new(run_folder: &Path) -> Result<Self> {
        Ok(Self { path: run_folder.join("plan"), _memory: None })
    }
}
