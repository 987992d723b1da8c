//! The list of modules that `init` leaves in the data folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::os::files;
use crate::workspace::WorkingFolder;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Manifest {
    pub(super) modules: Vec<Installed>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Installed {
    /// Such as `network.subnets`.
    pub key: String,
    pub dir: PathBuf,
    #[serde(flatten)]
    rest: Map<String, Json>,
}

impl Manifest {
    pub const FILE: &str = "modules/modules.json";

    pub fn read(working_folder: &WorkingFolder) -> Option<Self> {
        serde_json::from_slice(&files::read(&working_folder.data_dir.join(Self::FILE)).ok()?).ok()
    }

    /// As `path.module` gives it.
    pub fn folder(&self, key: &str) -> Option<&Path> {
        self.modules.iter().find(|it| it.key == key).map(|it| &*it.dir)
    }

    pub fn set_folder(&mut self, key: &str, folder: PathBuf) {
        if let Some(module) = self.modules.iter_mut().find(|it| it.key == key) {
            module.dir = folder;
        }
    }
}
