//! The CLI configuration: `.terraformrc`, `.tofurc` and the `*.tfrc` files that go with them.

mod cli;
pub mod installation;
mod merge;
mod settings;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::{Captures, Regex};

pub use cli::Cli;

use super::loose_hcl::{self, Item, Object, Term};
use super::{Address, package};
use crate::os::{environment, files, links};

const INSTALLATION: &str = "provider_installation";
const OVERRIDES: &str = "dev_overrides";

/// All that one CLI would load in this environment.
pub struct CliConfig {
    pub cli: Cli,
    /// The main file, which need not exist. `None` for a user without a home folder.
    main: Option<PathBuf>,
    /// Whether the environment names the main file. Then the CLI reads no other.
    named: bool,
    /// Those that exist, in the order in which the CLI loads them.
    pub files: Vec<ConfigFile>,
}

#[derive(Clone)]
pub struct ConfigFile {
    pub path: PathBuf,
    text: String,
    tree: Object,
}

/// An entry of a `dev_overrides` block.
#[derive(Clone, Debug)]
pub struct Override {
    pub address: Address,
    pub folder: PathBuf,
    /// `file:line`.
    pub place: String,
    span: Range<usize>,
}

impl CliConfig {
    pub fn load(cli: Cli) -> Result<Self> {
        let named = ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"]
            .into_iter()
            .find_map(crate::os::environment::path);
        let main =
            named.clone().or_else(|| cli.main_file()).map(std::path::absolute).transpose()?;
        let mut paths = Vec::from_iter(main.clone());
        if let Some(folder) = cli.folder().filter(|folder| named.is_none() && folder.is_dir()) {
            let is_config = |path: &PathBuf| {
                [".tfrc", ".tfrc.json"].iter().any(|end| path.to_string_lossy().ends_with(end))
            };
            paths.extend(files::list(&folder)?.into_iter().filter(is_config));
        }
        let read = |path: PathBuf| ConfigFile::parse(files::read_text(&path)?, path);
        let files = (paths.into_iter().filter(|path| path.exists()).map(read))
            .collect::<Result<_>>()
            .context("cannot understand the CLI configuration")?;
        Ok(Self { cli, main, named: named.is_some(), files })
    }

    /// The file that the environment names, if there is no such file.
    pub fn missing(&self) -> Option<&Path> {
        self.main.as_deref().filter(|_| self.named && self.files.is_empty())
    }

    /// The overrides that the CLI honours: only the first `provider_installation` block counts.
    pub fn overrides(&self) -> Vec<Override> {
        self.installing_file().map(|file| file.overrides(self.cli)).unwrap_or_default()
    }

    fn installing_file(&self) -> Option<&ConfigFile> {
        self.files.iter().find(|file| file.installation().is_some())
    }
}

impl ConfigFile {
    fn parse(text: String, path: PathBuf) -> Result<Self> {
        let tree = loose_hcl::parse(&text, &path)?;
        let file = Self { path, text, tree };
        for item in &file.tree.items {
            settings::check(item).with_context(|| file.place(item))?;
        }
        Ok(file)
    }

    fn place(&self, item: &Item) -> String {
        loose_hcl::place(&self.text, &self.path, item.span.start)
    }

    fn installation(&self) -> Option<&Object> {
        self.tree.all(INSTALLATION).flat_map(|item| item.value.bodies()).next()
    }

    /// The CLI ignores a `dev_overrides` block that follows an installation method.
    fn override_blocks(&self) -> impl Iterator<Item = &Item> {
        let items = self.installation().into_iter().flat_map(|block| &block.items);
        items.take_while(|item| item.key == OVERRIDES)
    }

    fn overrides(&self, cli: Cli) -> Vec<Override> {
        let bodies = self.override_blocks().flat_map(|block| block.value.bodies());
        let entry = |item: &Item| {
            let (Term::Text(folder) | Term::Word(folder)) = &item.value else {
                return None;
            };
            Some(Override {
                address: Address::parse(&item.key, cli.registry()).ok()?,
                folder: expand_variables(folder).into(),
                place: self.place(item),
                span: item.span.clone(),
            })
        };
        bodies.flat_map(|body| &body.items).filter_map(entry).collect()
    }
}

impl Override {
    /// What the CLI starts for this provider, if the folder holds anything for it.
    pub fn executable(&self) -> Option<PathBuf> {
        package::executable_in(&self.folder, &self.address)
    }

    /// Whether this override leads to the proxy, be it by `trueplan install` or by hand.
    pub fn is_trueplans(&self) -> bool {
        self.installed_in().is_some()
            || self.executable().is_some_and(|path| links::is_trueplan(&path))
    }

    /// The folder of the `trueplan install` that wrote this entry, if one did.
    fn installed_in(&self) -> Option<&Path> {
        Address::of_link_folder(&self.folder)?;
        let root = self.folder.ancestors().nth(4)?;
        root.parent()?.ends_with(installation::FOLDER).then_some(root)
    }
}

/// Terraform expands `$NAME` and `${NAME}` in an override's folder.
fn expand_variables(text: &str) -> String {
    let pattern = text.contains('$').then(|| Regex::new(r"\$(?:\{([^}]*)\}|([[:word:]]+))").ok());
    let Some(pattern) = pattern.flatten() else {
        return text.into();
    };
    let value = |found: &Captures| environment::text(found.extract::<1>().1[0]).unwrap_or_default();
    pattern.replace_all(text, value).into()
}
