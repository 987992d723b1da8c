//! Which paths of which blocks can be unignored, and why the others cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path as Folder;

use anyhow::Result;

use super::Unignored;
use super::copy::{self, ModuleCopy};
use super::paths::{self, Ignored, Path};
use crate::engine::MARKER;
use crate::launch::Coverage;
use crate::policy::Policy;
use crate::value::{Block, Slot, Step};
use crate::workspace::WorkingFolder;
use crate::workspace::cli_config::{Cli, CliConfig};
use crate::workspace::configuration::{self, Configuration, Manifest};

/// Gives the schema of a resource type, if a locked provider has it.
pub type Schemas<'a> = &'a mut dyn FnMut(&str) -> Result<Option<Block>>;

const BY_HAND: &str = "Change the value outside Terraform instead";

#[derive(Default)]
pub struct Survey {
    pub(super) unignored: Unignored,
    pub(super) copies: Vec<ModuleCopy>,
    /// One line each, with what to do.
    pub obstacles: BTreeSet<String>,
    /// What stands in the way of an apply that has no saved plan.
    pub apply_obstacle: Option<String>,
}

/// A `resource` block with its overrides, in one call of its module.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Resource {
    /// The key of the call.
    pub module: String,
    pub type_name: String,
    pub name: String,
    pub ignored: Ignored,
    /// It sets or ignores the marker itself.
    has_marker: bool,
}

impl Resource {
    fn address(&self) -> String {
        let calls = self.module.split('.').filter(|name| !name.is_empty());
        format!(
            "{}{}.{}",
            String::from_iter(calls.map(|name| format!("module.{name}."))),
            self.type_name,
            self.name
        )
    }
}

impl Survey {
    pub fn of(
        working_folder: &WorkingFolder,
        cli: Cli,
        policy: &Policy,
        schemas: Schemas<'_>,
    ) -> Result<Self> {
        let mut survey = Self::default();
        if !policy.rules.iter().any(|rule| rule.goes_through()) {
            return Ok(survey);
        }
        let configuration = Configuration::read(working_folder, cli);
        let Some(resources) = resources(&configuration, policy) else {
            survey.note(
                "this configuration",
                "trueplan cannot read all of it. Run `init`, and mend any error of syntax",
            );
            return Ok(survey);
        };
        // OpenTofu is sometimes installed under Terraform's name.
        let tofus = (cli != Cli::Tofu).then(|| Configuration::read(working_folder, Cli::Tofu));
        if tofus.as_ref().is_some_and(|it| self::resources(it, policy).as_ref() != Some(&resources))
        {
            survey.note("this configuration", "its .tofu files ignore other things than its .tf files. Make them agree, or run `tofu`");
            return Ok(survey);
        }
        let gaps = Coverage::of(working_folder, &CliConfig::load(cli)?)?.gaps;
        let mut edited = BTreeMap::<_, Vec<_>>::new();
        for type_name in BTreeSet::from_iter(resources.iter().map(|it| &it.type_name)) {
            let all = Vec::from_iter(resources.iter().filter(|it| it.type_name == *type_name));
            let blocks = survey.in_modules(&all, policy);
            if blocks.is_empty() {
                continue;
            } else if let Some(gap) = gaps.iter().find(|gap| gap.may_serve(type_name)) {
                survey.note(
                    type_name,
                    &format!("{} is not proxied. Remove what replaces it", gap.address),
                );
                continue;
            }
            let common = survey.common(type_name, &all, &blocks, schemas(type_name));
            for (block, _) in blocks.iter().filter(|_| !common.is_empty()) {
                let mut block = Resource::clone(block);
                block.ignored.paths.retain(|path| !common.contains(path));
                block.ignored.paths.push(vec![Step::Attribute(MARKER.into())]);
                edited.entry(block.module.clone()).or_default().push(block);
            }
            let positions = common.iter().map(|path| path.iter().map(Slot::from).collect());
            survey
                .unignored
                .extend((!common.is_empty()).then(|| (type_name.clone(), positions.collect())));
        }
        let manifest = Manifest::read(working_folder).unwrap_or_default();
        for (key, blocks) in edited {
            let folder = manifest.folder(&key).unwrap_or(Folder::new(""));
            match copy::of(&working_folder.path, folder, &blocks) {
                Ok(files) => survey.copies.push(ModuleCopy { key, files }),
                Err(error) => blocks
                    .iter()
                    .for_each(|it| survey.note(&it.address(), &format!("{error:#}. {BY_HAND}"))),
            }
        }
        let runs_commands = [&configuration].into_iter().chain(&tofus).any(runs_commands);
        survey.apply_obstacle = (runs_commands && !survey.copies.is_empty()).then(|| {
            obstacle("an apply that has no saved plan", "a `local-exec` would be given trueplan's data folder. Save a plan with -out, and apply that")
        });
        Ok(survey)
    }

    fn note(&mut self, what: &str, why: &str) {
        self.obstacles.insert(obstacle(what, why));
    }

    /// Those of the blocks of one type that are in a called module, each with the ignored paths that a rule is about.
    fn in_modules<'r>(
        &mut self,
        all: &[&'r Resource],
        policy: &Policy,
    ) -> Vec<(&'r Resource, Vec<&'r Path>)> {
        let mut found = Vec::new();
        for &block @ Resource { module, type_name, ignored, .. } in all {
            let rules =
                policy.rules.iter().filter(|rule| rule.goes_through() && rule.names(type_name));
            let patterns = Vec::from_iter(rules.flat_map(|rule| rule.through()));
            let is_owned = |path: &&Path| patterns.iter().any(|it| it.progress(*path).is_live());
            let paths = Vec::from_iter(ignored.paths.iter().filter(is_owned));
            if ignored.all {
                self.note(&block.address(), "it has `ignore_changes = all`. List the paths there, or change the value outside Terraform");
            } else if paths.is_empty() {
                continue;
            } else if module.is_empty() {
                self.note(&block.address(), "it is in the root module. Apply once with the rule, then take the path out of its `ignore_changes`");
            } else {
                found.push((block, paths));
            }
        }
        found
    }

    /// The paths that can be unignored from each of `blocks`. The marker does not say which block an object is of.
    fn common(
        &mut self,
        type_name: &str,
        all: &[&Resource],
        blocks: &[(&Resource, Vec<&Path>)],
        schema: Result<Option<Block>>,
    ) -> Vec<Path> {
        let can_mark = |schema: &Block| schema.attributes.get(MARKER).is_some_and(|it| it.computed);
        let schema = match (schema, all.iter().find(|it| it.has_marker)) {
            (Ok(Some(schema)), None) if can_mark(&schema) => Ok(schema),
            (Err(error), _) => Err(format!("its schema cannot be read ({error:#}). Run `init`")),
            (_, Some(block)) => {
                Err(format!("{} sets or ignores `{MARKER}`. {BY_HAND}", block.address()))
            }
            _ => Err(format!("no provider gives it an `{MARKER}`. {BY_HAND}")),
        };
        let Ok(schema) = schema.inspect_err(|why| self.note(type_name, why)) else {
            return Vec::new();
        };
        let mut common = Vec::new();
        for &path in blocks.iter().flat_map(|(_, paths)| paths) {
            let overlaps = |other: &Path| {
                other != path && (other.starts_with(path) || path.starts_with(other))
            };
            let differs = |(block, paths): &&(&Resource, Vec<&Path>)| {
                !paths.contains(&path) || block.ignored.paths.iter().any(overlaps)
            };
            let what = format!("{} of {type_name}", paths::text(path));
            if !paths::can_be_unignored(path, &schema) {
                self.note(&what, &format!("it is not a single value, a map or a block. {BY_HAND}"));
            } else if let Some((other, _)) = blocks.iter().find(differs) {
                let why = "Of one type, only what all modules ignore alike gets through";
                self.note(
                    &what,
                    &format!(
                        "{} ignores other paths of such rules. {why}, so narrow the rules to that",
                        other.address()
                    ),
                );
            } else if !common.contains(path) {
                common.push(path.clone());
            }
        }
        common
    }
}

fn obstacle(what: &str, why: &str) -> String {
    format!("`through_ignore_changes` cannot act on {what}, because {why}")
}

/// Those of the types that a rule wants unignored. `None` if a part of the configuration cannot be read.
fn resources(configuration: &Configuration, policy: &Policy) -> Option<Vec<Resource>> {
    let mut found = BTreeMap::<_, Resource>::new();
    for (module, folder) in &configuration.folders {
        let files = &configuration.modules.get(folder)?.files;
        for configuration::Block { labels, body } in
            files.iter().flat_map(|it| it.blocks("resource", 2))
        {
            let [type_name, name] = labels[..] else { continue };
            if policy.rules.iter().any(|rule| rule.goes_through() && rule.names(type_name)) {
                let block = found.entry((module, type_name, name)).or_insert_with(|| Resource {
                    module: module.clone(),
                    type_name: type_name.into(),
                    name: name.into(),
                    ..Resource::default()
                });
                block.ignored.merge(body)?;
                let is_marker = |path: &Path| paths::text(path) == MARKER;
                block.has_marker |=
                    body.argument(MARKER).is_some() || block.ignored.paths.iter().any(is_marker);
            }
        }
    }
    configuration.is_whole.then(|| found.into_values().collect())
}

fn runs_commands(configuration: &Configuration) -> bool {
    let blocks =
        configuration.files().flat_map(|it| [it.blocks("resource", 2), it.blocks("removed", 0)]);
    (blocks.flatten().flat_map(|block| block.body.blocks("provisioner", 1)))
        .any(|provisioner| provisioner.labels == ["local-exec"])
}
