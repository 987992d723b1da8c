//! The folder that stands in for a cloud: `<id>.json` for each object, `switches`, `calls.jsonl`.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::switches::Switches;

pub struct World {
    folder: PathBuf,
}

impl World {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn file(&self, id: &Value) -> PathBuf {
        self.folder.join(format!("{}.json", id.as_str().unwrap()))
    }

    /// Null if there is no such object.
    pub fn load(&self, id: &Value) -> Value {
        fs::read(self.file(id)).map_or(Value::Null, |text| crate::codec::parse(&text))
    }

    pub fn save(&self, object: &Value) {
        fs::write(self.file(&object["id"]), object.to_string()).unwrap();
    }

    pub fn remove(&self, id: &Value) {
        fs::remove_file(self.file(id)).unwrap();
    }

    pub fn switches(&self) -> Switches {
        let text = fs::read(self.folder.join("switches"));
        text.map(|text| serde_json::from_slice(&text).unwrap()).unwrap_or_default()
    }

    pub fn record(&self, rpc: &str, mut call: Value) {
        call["rpc"] = json!(rpc);
        call["pid"] = json!(std::process::id());
        call["parent"] = json!(std::os::unix::process::parent_id());
        let file =
            OpenOptions::new().append(true).create(true).open(self.folder.join("calls.jsonl"));
        file.unwrap().write_all(format!("{call}\n").as_bytes()).unwrap();
    }
}
