//! Putting trueplan's overrides into the user's own file, and taking them out again.
//!
//! An installation is one piece of text inserted in one place. A receipt beside its links holds that
//! text, so that removing it gives back the very bytes that were there.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::merge::{block, implied_methods, overrides_block, render};
use super::{Cli, CliConfig, ConfigFile, INSTALLATION, Override, settings};
use crate::os::{atomic, environment, files, links};
use crate::workspace::Address;
use crate::workspace::loose_hcl::{self, Item, Term, quote};

/// Holds one folder for each file installed into.
pub(super) const FOLDER: &str = "trueplan/installs";
const RECEIPT: &str = "receipt.json";
const NO_HOME: &str = "cannot find the home folder. Set HOME";
const FORMAT: u32 = 1;
const NOTE: &str = "# Added by `trueplan install`. Remove it with `trueplan uninstall`.";

#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    inserted: String,
    /// Whether there was no file before.
    created: bool,
}

/// An edit of one configuration file that has not been made yet.
pub struct Change {
    pub path: PathBuf,
    /// `None` is no file.
    before: Option<String>,
    after: Option<String>,
    /// The providers that are installed afterwards.
    pub providers: Vec<Address>,
    /// The providers that were installed and no longer are.
    pub removed: Vec<Address>,
    /// Whether the edit adds a `provider_installation` block.
    pub adds_block: bool,
    links: PathBuf,
    receipt: Option<Receipt>,
}

impl CliConfig {
    /// The file that an installation goes into.
    pub fn install_target(&self) -> Result<&Path> {
        self.installing_file().map(|file| &*file.path).or(self.main.as_deref()).context(NO_HOME)
    }

    /// Proxies `providers`, and those that are installed already.
    pub fn install(&self, providers: &[Address]) -> Result<Change> {
        let path = self.install_target()?;
        let existing = self.files.iter().find(|file| file.path == path);
        match existing {
            Some(file) => file.check_readable_by(self.cli)?,
            None if !self.named && self.cli == Cli::Terraform => must_not_hide_tofurc(path)?,
            None => {}
        }
        let empty = ConfigFile::parse(String::new(), path.into())?;
        let file = existing.unwrap_or(&empty);
        let mut all = BTreeSet::from_iter(providers.iter().cloned());
        all.extend(file.installed(self.cli).into_iter().map(|entry| entry.address));
        file.change(self.cli, Vec::from_iter(all), existing.is_some())
    }

    /// Removes `providers`, or every provider if there are none: one change a file that has any.
    pub fn uninstall(&self, providers: &[Address]) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for file in &self.files {
            let installed = file.installed(self.cli).into_iter().map(|entry| entry.address);
            let (going, staying): (Vec<_>, Vec<_>) =
                installed.partition(|address| providers.is_empty() || providers.contains(address));
            if !going.is_empty() {
                changes.push(file.change(self.cli, staying, true)?);
            }
        }
        Ok(changes)
    }
}

impl Change {
    pub fn alters_file(&self) -> bool {
        self.before != self.after
    }

    /// The text that is trueplan's afterwards. Unlike the rest of the file, it is safe to show.
    pub fn inserted(&self) -> &str {
        self.receipt.as_ref().map_or("", |receipt| &receipt.inserted)
    }

    /// The file never names a link that is not there.
    pub fn apply(&self) -> Result<()> {
        let binary = links::lasting_binary()?;
        for address in &self.providers {
            address.link_in(&self.links, &binary)?;
        }
        if let Some(receipt) = &self.receipt {
            atomic::replace(&self.links.join(RECEIPT), &serde_json::to_vec(receipt)?, 0o644)?;
        }
        // A copy of an installed file shares its links with the original.
        let owns_links = self.links.ends_with(identity(&self.path));
        match &self.after {
            _ if !self.alters_file() => {}
            Some(text) => atomic::replace(&self.path, text.as_bytes(), 0o600)?,
            None => fs::remove_file(files::link_target(&self.path))
                .with_context(|| format!("cannot remove {}", self.path.display()))?,
        }
        if self.providers.is_empty() && owns_links {
            _ = fs::remove_dir_all(&self.links);
            _ = self.links.ancestors().skip(1).take(2).try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

/// OpenTofu prefers `~/.terraformrc` to its own file under `XDG_CONFIG_HOME`.
fn must_not_hide_tofurc(terraformrc: &Path) -> Result<()> {
    let tofurc = Cli::Tofu.main_file().context(NO_HOME)?;
    if tofurc.exists() && tofurc.ends_with("opentofu/tofurc") {
        bail!(
            "making {} would stop OpenTofu from reading {}. Move that file to ~/.tofurc first",
            terraformrc.display(),
            tofurc.display(),
        );
    }
    Ok(())
}

fn is_installed(entry: &Override) -> bool {
    entry.installed_in().is_some()
}

/// The name of the folder that holds the links of the file at `path`.
fn identity(path: &Path) -> String {
    files::short_digest(files::link_target(path).as_os_str().as_bytes())
}

impl ConfigFile {
    fn check_encoding(&self) -> Result<()> {
        if files::read(&self.path)? != self.text.as_bytes() {
            bail!(
                "{} starts with a byte-order mark, so Terraform and OpenTofu ignore all of it. \
                 Save it as UTF-8 without one",
                self.path.display(),
            );
        }
        Ok(())
    }

    /// Fails if the CLI, unlike `trueplan run`, cannot read this file.
    pub fn check_readable_by(&self, cli: Cli) -> Result<()> {
        self.check_encoding()?;
        let is_switch = |item: &&Item| settings::SWITCHES.contains(&&*settings::fold(&item.key));
        let is_bare =
            |item: &Item| matches!(&item.value, Term::Word(word) if word.parse::<bool>().is_ok());
        match self.tree.items.iter().filter(is_switch).find(|item| !is_bare(item)) {
            Some(item) if cli == Cli::Terraform => bail!(
                "{}: terraform ignores the whole file unless `{}` is true or false, without quotes",
                self.place(item),
                item.key,
            ),
            _ => Ok(()),
        }
    }

    /// The change after which exactly `providers` are installed.
    fn change(&self, cli: Cli, providers: Vec<Address>, exists: bool) -> Result<Change> {
        if exists {
            self.check_encoding()?;
        }
        let links = self.links(cli)?;
        let created = !exists || self.receipt(cli).is_some_and(|old| old.created);
        let bare = self.without(cli, is_installed)?;
        let (mut after, mut receipt) = (bare.text.clone(), None);
        if !providers.is_empty() {
            let (at, inserted) = bare.insertion(cli, overrides_block(&providers, &links)?);
            after.insert_str(at, &inserted);
            receipt = Some(Receipt { version: FORMAT, inserted, created });
        }
        let installed = self.installed(cli).into_iter().map(|entry| entry.address);
        Ok(Change {
            removed: installed.filter(|address| !providers.contains(address)).collect(),
            path: self.path.clone(),
            before: exists.then(|| self.text.clone()),
            after: Some(after).filter(|text| !(created && text.is_empty())),
            providers,
            adds_block: self.installation().is_none(),
            links,
            receipt,
        })
    }

    fn installed(&self, cli: Cli) -> Vec<Override> {
        self.overrides(cli).into_iter().filter(is_installed).collect()
    }

    /// A file that came from another machine gets links on this one.
    fn links(&self, cli: Cli) -> Result<PathBuf> {
        let installed = self.installed(cli);
        let root = installed.first().and_then(Override::installed_in);
        if let Some(root) = root.filter(|root| root.is_dir()) {
            return Ok(root.into());
        }
        let data = environment::path("XDG_DATA_HOME").filter(|path| path.is_absolute());
        let data =
            data.or_else(|| Some(std::env::home_dir()?.join(".local/share"))).context(NO_HOME)?;
        Ok(std::path::absolute(data)?.join(FOLDER).join(identity(&self.path)))
    }

    fn receipt(&self, cli: Cli) -> Option<Receipt> {
        let bytes = fs::read(self.installed(cli).first()?.installed_in()?.join(RECEIPT)).ok()?;
        serde_json::from_slice(&bytes).ok().filter(|receipt: &Receipt| receipt.version == FORMAT)
    }

    /// This file without its installation and the overrides that `unwanted` picks.
    /// Where the inserted text has been edited, only the overrides go, and every edit stays.
    pub(super) fn without(&self, cli: Cli, unwanted: fn(&Override) -> bool) -> Result<Self> {
        let mut file = self.clone();
        if let Some(Receipt { inserted, .. }) = self.receipt(cli)
            && let Some((before, after)) = self.text.split_once(&inserted)
        {
            let joins_lines = inserted.ends_with('\n')
                && !(before.is_empty() || before.ends_with('\n') || after.is_empty());
            file = self.with_text([before, if joins_lines { "\n" } else { "" }, after].concat())?;
        }
        while let Some(Override { span, .. }) = file.overrides(cli).into_iter().find(unwanted) {
            let is_blank =
                |around| file.text.get(around).is_some_and(|t: &str| t.trim().is_empty());
            let holds_only_it = |block: &&Item| match block.value.elements() {
                [Term::Object(body)] => {
                    is_blank(body.inside.start..span.start) && is_blank(span.end..body.inside.end)
                }
                _ => false,
            };
            let block = file.override_blocks().find(holds_only_it);
            file = file.cut(block.map_or(&span, |block| &block.span))?;
        }
        file.with_text(file.text.split_inclusive('\n').filter(|line| line.trim() != NOTE).collect())
    }

    /// Removes `span`, and its line if it has that to itself.
    fn cut(&self, span: &Range<usize>) -> Result<Self> {
        let before = self.text.get(..span.start).unwrap_or_default();
        let after = self.text.get(span.end..).unwrap_or_default();
        let line_start = before.trim_end_matches([' ', '\t']);
        self.with_text(match after.trim_start_matches([' ', '\t', '\r']).strip_prefix('\n') {
            Some(next_line) if line_start.ends_with('\n') => [line_start, next_line].concat(),
            _ => [before, after].concat(),
        })
    }

    fn with_text(&self, text: String) -> Result<Self> {
        Self::parse(text, self.path.clone())
    }

    /// What to insert, and where, to put `overrides` first in the `provider_installation` block.
    fn insertion(&self, cli: Cli, overrides: Item) -> (usize, String) {
        let (holder, item, depth) = match self.installation() {
            Some(body) => (body, overrides, 1),
            None => {
                let inside = [vec![overrides], implied_methods(&cli.implied(None))].concat();
                (&self.tree, block(INSTALLATION, inside), 0)
            }
        };
        let (at, text) = if loose_hcl::is_json(&self.text) {
            let comma = if holder.items.is_empty() { "" } else { "," };
            (holder.inside.start, format!("\n  {}{}{comma}", "  ".repeat(depth), json(&item)))
        } else if depth == 1 {
            (holder.inside.start, format!("\n  {NOTE}\n{}", render(&item, 1).trim_end()))
        } else {
            let gap = if self.text.is_empty() { "" } else { "\n" };
            (self.text.len(), format!("{gap}{NOTE}\n{}", render(&item, 0)))
        };
        (at, if self.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text })
    }
}

/// `item` as a member of a JSON object. The CLIs misread a block that holds only objects, so each
/// body goes in a list.
fn json(item: &Item) -> String {
    fn value(node: &Term) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match node {
            Term::Text(text) => quote(text),
            Term::Word(word) => word.clone(),
            Term::List(nodes) => format!("[{}]", joined(nodes.iter().map(value).collect())),
            Term::Object(body) => {
                format!("[{{{}}}]", joined(body.items.iter().map(json).collect()))
            }
        }
    }
    format!("{}: {}", quote(&item.key), value(&item.value))
}
