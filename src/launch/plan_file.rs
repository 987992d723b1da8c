//! A saved plan: a zip archive of two states, the configuration and the entry `tfplan`, which is protobuf.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Cursor, Read, Write};
use std::path::Path;

use anyhow::Result;
use bytes::Bytes;
use zip::result::ZipError;
use zip::{ZipArchive, ZipWriter};

use crate::plugin::wire;
use crate::policy::module_and_type;
use crate::value::Text;
use crate::workspace::configuration;
use crate::workspace::instances::{self, Contents};

/// `Plan.resource_changes`, which lists the objects that do not change as well.
const CHANGES: u32 = 3;
/// `ResourceInstanceChange.change`.
const CHANGE: u32 = 9;
/// `ResourceInstanceChange.private`.
const PRIVATE: u32 = 10;
/// `ResourceInstanceChange.addr`.
const ADDRESS: u32 = 13;
/// `ResourceInstanceChange.prev_run_addr`.
const STORED_ADDRESS: u32 = 14;
/// `Change.values`, of which the last is the planned one, and `DynamicValue.msgpack`.
const VALUES: u32 = 2;
const MSGPACK: u32 = 1;
/// `Change.importing`.
const IMPORTING: u32 = 5;
/// `Plan.backend`.
const BACKEND: u32 = 13;
/// `Backend.workspace`.
const WORKSPACE: u32 = 3;

/// The entry that the apply starts from, and stores.
const PRIOR_STATE: &str = "tfstate";
/// What the name of each file of each module starts with.
const MODULES: &str = "tfconfig/m-";

pub struct PlanFile(ZipArchive<File>);

/// The state before the refresh, and after it.
pub enum Embedded {
    Stored,
    Prior,
}

impl PlanFile {
    /// `None` if the file is no archive, as when OpenTofu has encrypted it.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        match ZipArchive::new(File::open(path)?) {
            Err(ZipError::InvalidArchive(_)) => Ok(None),
            archive => Ok(Some(Self(archive?))),
        }
    }

    pub fn state(&mut self, state: Embedded) -> Result<Contents> {
        instances::read(self.0.by_name(match state {
            Embedded::Stored => "tfstate-prev",
            Embedded::Prior => PRIOR_STATE,
        })?)
    }

    pub fn prior_state_text(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.0.by_name(PRIOR_STATE)?.read_to_end(&mut text)?;
        Ok(text)
    }

    /// The bytes of this plan with another text for its prior state.
    pub fn with_prior_state(&mut self, text: &[u8]) -> Result<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..self.0.len() {
            let entry = self.0.by_index_raw(index)?;
            if entry.name_raw() == PRIOR_STATE.as_bytes() {
                archive.start_file(PRIOR_STATE, entry.options())?;
                archive.write_all(text)?;
            } else {
                archive.raw_copy_file(entry)?;
            }
        }
        Ok(archive.finish()?.into_inner())
    }

    /// The files of the configuration that the plan was made from. `None` unless all can be read.
    pub fn configuration_files(&mut self) -> Option<Vec<configuration::File>> {
        let mut files = Vec::new();
        for index in 0..self.0.len() {
            let (mut entry, mut bytes) = (self.0.by_index(index).ok()?, Vec::new());
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if name.starts_with(MODULES) {
                entry.read_to_end(&mut bytes).ok()?;
                files.push(configuration::File::parse(name.as_ref(), &bytes)?);
            }
        }
        Some(files).filter(|files| !files.is_empty())
    }

    /// By its new address, where each object that moves is stored, and `None` for each import.
    pub fn origins(&mut self) -> Result<HashMap<Text, Option<Text>>> {
        let mut origins = HashMap::new();
        self.each(CHANGES, |change| {
            let (address, stored) = (text(change, ADDRESS), text(change, STORED_ADDRESS));
            let import = wire::content(change, CHANGE).and_then(|it| wire::content(it, IMPORTING));
            if import.is_some() || stored.is_some() {
                origins.extend(address.map(|it| (it, stored.filter(|_| import.is_none()))));
            }
        })?;
        Ok(origins)
    }

    /// Where each object that the plan is about is, and where it is stored.
    pub fn addresses(&mut self) -> Result<Vec<Text>> {
        let (mut addresses, mut is_whole) = (Vec::new(), true);
        self.each(CHANGES, |change| {
            is_whole &= text(change, ADDRESS).is_some();
            addresses.extend(
                [ADDRESS, STORED_ADDRESS].into_iter().filter_map(|field| text(change, field)),
            );
        })?;
        anyhow::ensure!(is_whole, "a change has no address");
        Ok(addresses)
    }

    /// Visits the content of each field of the plan that has this number.
    fn each(&mut self, number: u32, visit: impl FnMut(&[u8])) -> Result<()> {
        wire::stream(self.0.by_name("tfplan")?.by_ref(), number, visit)
    }
}

fn text(message: &[u8], number: u32) -> Option<Text> {
    Some(std::str::from_utf8(wire::content(message, number)?).ok()?.into())
}

/// The workspace that the plan was made in, if the file tells.
pub fn workspace(path: &Path) -> Option<String> {
    let mut name = None;
    PlanFile::open(path).ok()??.each(BACKEND, |backend| name = text(backend, WORKSPACE)).ok()?;
    Some(name?.to_string())
}

/// The private bytes of each planned change. `None` if the file is no archive.
pub fn privates(path: &Path) -> Result<Option<Vec<Bytes>>> {
    let Some(mut plan) = PlanFile::open(path)? else { return Ok(None) };
    let mut privates = Vec::new();
    plan.each(CHANGES, |change| {
        privates.extend(wire::content(change, PRIVATE).map(Bytes::copy_from_slice));
    })?;
    Ok(Some(privates))
}

/// Visits the type and the planned value of each object.
pub fn each_planned(path: &Path, mut visit: impl FnMut(&str, &[u8])) -> Result<()> {
    let Some(mut plan) = PlanFile::open(path)? else { return Ok(()) };
    plan.each(CHANGES, |change| {
        let planned = [CHANGE, VALUES, MSGPACK].into_iter().try_fold(change, wire::content);
        if let Some((address, planned)) = text(change, ADDRESS).zip(planned) {
            visit(module_and_type(&address).1, planned);
        }
    })
}
