//! The test provider's world, which is a folder: tests play the service by editing it.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::lab::json_lines;

/// An object's id is its `name`.
pub struct Cloud {
    folder: PathBuf,
}

impl Cloud {
    pub(super) fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn file(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }

    pub fn has(&self, id: &str) -> bool {
        self.file(id).exists()
    }

    #[track_caller]
    pub fn get(&self, id: &str) -> Value {
        assert!(self.has(id), "the cloud has no object {id}");
        serde_json::from_slice(&fs::read(self.file(id)).unwrap()).unwrap()
    }

    /// Makes an object behind Terraform's back. Attributes that it lacks are null.
    pub fn put(&self, id: &str, object: &Value) {
        fs::write(self.file(id), object.to_string()).unwrap();
    }

    /// Changes an object behind Terraform's back.
    #[track_caller]
    pub fn edit(&self, id: &str, change: impl FnOnce(&mut Value)) {
        let mut object = self.get(id);
        change(&mut object);
        self.put(id, &object);
    }

    /// What the provider was sent in each call of one RPC, by its protocol 6 name, oldest first.
    /// `launch` lists its starts. Each has `pid` and `parent`; plans and applies have `prior`,
    /// `config`, `planned` and `private`, with an unknown value as `"(unknown)"`.
    pub fn calls(&self, rpc: &str) -> Vec<Value> {
        let mut calls = json_lines(&self.folder.join("calls.jsonl"));
        calls.retain(|call| call["rpc"] == rpc);
        calls
    }

    /// Sets one of the provider's switches and keeps the others. Null turns it off.
    pub fn switch(&self, name: &str, value: impl Into<Value>) -> &Self {
        let mut all = json_lines(&self.folder.join("switches")).pop().unwrap_or_default();
        all[name] = value.into();
        all.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self.switches(all);
        self
    }

    /// Replaces the provider's switches, which `tests/provider/switches.rs` describes.
    pub fn switches(&self, switches: Value) {
        let draft = self.folder.join("switches.draft");
        fs::write(&draft, switches.to_string()).unwrap();
        fs::rename(draft, self.folder.join("switches")).unwrap();
    }
}
