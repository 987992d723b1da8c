//! Which versions of a provider a configuration accepts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hcl_edit::expr::Expression;

use super::file::{field, text};
use super::{Configuration, Module};
use crate::workspace::cli_config::Cli;
use crate::workspace::version::{Constraint, Version};
use crate::workspace::{Address, Locked, WorkingFolder};

/// An entry of `required_providers`, or a `provider` block.
pub struct Requirement<'m> {
    file: &'m Path,
    /// `None` if trueplan cannot read it.
    address: Option<Address>,
    /// Empty if any version will do, and `None` if trueplan cannot read it.
    version: Option<String>,
}

impl Requirement<'_> {
    pub fn constraint(&self) -> Option<Constraint> {
        match self.version.as_deref()? {
            "" => Some(Constraint::default()),
            written => Constraint::parse(written),
        }
    }
}

/// What `module` requires once its override files have had their say.
pub fn of(module: &Module, cli: Cli) -> Vec<Requirement<'_>> {
    let address = |source: &str| Address::parse(source, cli.registry()).ok();
    let mut entries = BTreeMap::new();
    let mut providers = BTreeMap::new();
    for file in &module.files {
        let settings = file.blocks("terraform", 0);
        for block in settings.iter().flat_map(|block| block.body.blocks("required_providers", 0)) {
            for name in block.body.names() {
                let (source, version) = match block.body.argument(name).flatten() {
                    Some(entry @ Expression::Object(_)) => (
                        field(&entry, "source").map_or(Some(name.into()), text),
                        field(&entry, "version").map_or(Some(String::new()), text),
                    ),
                    Some(version) => (Some(name.into()), text(&version)),
                    None => (None, None),
                };
                // An override file replaces the whole entry.
                let address = source.and_then(|source| address(&source));
                entries.insert(name, Requirement { file: &file.path, address, version });
            }
        }
        for block in file.blocks("provider", 1) {
            let alias = block.body.argument("alias").flatten().and_then(|alias| text(&alias));
            let found = providers.entry((block.labels.concat(), alias));
            let found = found.or_insert((&file.path, Some(String::new())));
            match block.body.argument("version") {
                None | Some(Some(Expression::Null(_))) => {}
                Some(version) => *found = (&file.path, version.and_then(|version| text(&version))),
            }
        }
    }
    let providers = providers.into_iter().map(|((name, _), (file, version))| {
        let entry = entries.get(name.as_str());
        let address = entry.map_or_else(|| address(&name), |entry| entry.address.clone());
        Requirement { file, address, version }
    });
    let providers: Vec<_> = providers.collect();
    entries.into_values().chain(providers).collect()
}

/// The modules' folders and the files with a requirement that [`check`] has to pass over.
pub fn unreadable(working_folder: &WorkingFolder, cli: Cli) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    for (folder, module) in Configuration::read(working_folder, cli).modules {
        let unclear = |one: &Requirement| one.address.is_none() || one.constraint().is_none();
        found.extend(of(&module, cli).into_iter().filter(unclear).map(|one| one.file.into()));
        found.extend((!module.is_whole).then_some(folder));
    }
    found
}

/// Fails if the configuration is sure to exclude the version that is `locked`.
pub fn check(working_folder: &WorkingFolder, cli: Cli, locked: &Locked) -> Result<()> {
    let Some(version) = Version::parse(&locked.version) else { return Ok(()) };
    let configuration = Configuration::read(working_folder, cli);
    // A file that was not read could override any other of its module.
    let modules = configuration.modules.values().filter(|module| module.is_whole);
    let (mut unmet, mut is_required) = (String::new(), false);
    let mut may_be_named = !configuration.is_whole;
    for requirement in modules.flat_map(|module| of(module, cli)) {
        match (&requirement.address, requirement.constraint()) {
            (Some(other), _) if *other != locked.address => {}
            (Some(_), Some(constraint)) => {
                is_required = true;
                may_be_named |= constraint.names(&version);
                if !constraint.admits(&version) {
                    let Requirement { file, version: wanted, .. } = requirement;
                    let file = file.strip_prefix(&working_folder.path).unwrap_or(file).display();
                    _ = write!(unmet, "\n  - {file} requires {:?}", wanted.unwrap_or_default());
                }
            }
            _ => may_be_named = true,
        }
    }
    if unmet.is_empty() && version.is_prerelease() && is_required && !may_be_named {
        unmet += "\n  - it is a prerelease, and no constraint asks for exactly that version";
    }
    if !unmet.is_empty() {
        bail!(
            "Inconsistent dependency lock file. It selects {} {}, which does not match the \
             configuration's version constraints:{unmet}\n\n\
             To update the lock file to match the configuration, run \
             `trueplan run -- {} init -upgrade`",
            locked.address,
            locked.version,
            cli.name(),
        );
    }
    Ok(())
}
