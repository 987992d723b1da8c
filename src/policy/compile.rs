//! Files of every layer, and the packs and folders that they use, into one policy.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use aws_lc_rs::digest::{Context, SHA256, digest};
use hcl_edit::structure::Block;

use super::blocks::{self, Item};
use super::uses::Use;
use super::{File, Layer, Origin, Place, Policy, Problem, Problems, Reader, Rule, Source, lint};
use crate::os::files::short_digest;

/// The most text that all files together may hold.
const MAX_POLICY_BYTES: usize = 16 << 20;
/// The file of a shared folder whose rules are off unless `include` names them.
const OPTIONAL_FILE: &str = "optional.hcl";

/// Fails on all that `trueplan check` calls an error without a schema.
pub fn compile(sources: &[Source]) -> Result<Policy, Problems> {
    let (policy, mut problems) = compile_sound_parts(sources);
    problems.0.extend(lint::errors(&policy));
    problems.or(policy)
}

/// The blocks that have no error, for checking further. They must never be used for a plan.
pub fn compile_sound_parts(sources: &[Source]) -> (Policy, Problems) {
    let mut compiler = Compiler { sources, ..Compiler::default() };
    if sources.iter().map(|source| source.text.len()).sum::<usize>() > MAX_POLICY_BYTES {
        let largest = sources.iter().max_by_key(|source| source.text.len());
        let limit = MAX_POLICY_BYTES >> 20;
        let message = format!("the policy files together are larger than the limit of {limit} MiB");
        let hint = largest.map(|source| format!("the largest is {}", source.name));
        return (compiler.policy, Problems(vec![Problem::unplaced(message).hint_if(hint)]));
    }
    for source in sources {
        let file = File::new(&source.name, &source.text);
        let text = digest(&SHA256, file.text.as_bytes());
        compiler.texts.push((source.layer, text.as_ref().to_vec()));
        if source.used_by.is_none() {
            compiler
                .read(&file, source.layer, None)
                .into_iter()
                .for_each(|item| compiler.add(item));
        }
    }
    // The organisation's come first, so that a project's `except` can be held against them.
    let mut uses = std::mem::take(&mut compiler.uses);
    uses.sort_by_key(|used| std::cmp::Reverse(used.origin.layer));
    for used in uses {
        let futile = used.futile_exceptions(&compiler.policy.rules);
        let rules = if futile.is_empty() { compiler.used_rules(&used) } else { Vec::new() };
        compiler.problems.0.extend(futile);
        for rule in rules {
            if compiler.claim(&rule.origin) {
                compiler.policy.rules.push(rule);
            }
        }
    }
    compiler.finish()
}

#[derive(Default)]
struct Compiler<'s> {
    sources: &'s [Source],
    policy: Policy,
    problems: Problems,
    uses: Vec<Use>,
    /// By layer, pack and label.
    labels: HashMap<(Layer, Option<String>, String), Place>,
    /// The digest of each file, and the fixed ones of each pack that is used.
    texts: Vec<(Layer, Vec<u8>)>,
}

impl<'s> Compiler<'s> {
    fn read(&mut self, file: &Arc<File>, layer: Layer, pack: Option<&str>) -> Vec<Item> {
        let (mut items, mut labelled) = (Vec::new(), Vec::new());
        Reader::each_block(file, &mut self.problems, |reader, block| {
            let known = reader.problem_count();
            let (label, place) = (reader.label(block), reader.heading(block));
            let claims_label = label.is_some() && pack.is_none() && !block.has_ident("use");
            let origin = Origin {
                label: label.unwrap_or_default(),
                layer,
                pack: pack.map(Into::into),
                file: file.name.clone(),
                line: place.line(),
                place,
                digest: block_digest(reader, block, file),
            };
            labelled.extend(claims_label.then(|| origin.clone()));
            items.extend(
                blocks::read(reader, block, origin).filter(|_| reader.problem_count() == known),
            );
        });
        labelled.iter().for_each(|origin| _ = self.claim(origin));
        items
    }

    /// Whether no other block has its label.
    fn claim(&mut self, Origin { layer, pack, label, place, .. }: &Origin) -> bool {
        match self.labels.entry((*layer, pack.clone(), label.clone())) {
            Entry::Vacant(free) => _ = free.insert(place.clone()),
            Entry::Occupied(first) => {
                let problem = Problem::error(
                    place,
                    format!("the label `{label}` is used twice in one layer"),
                );
                self.problems
                    .push(problem.hint(format!("rename this one or the one at {}", first.get())));
                return false;
            }
        }
        true
    }

    fn add(&mut self, item: Item) {
        match item {
            Item::Rule(rule) => self.policy.rules.push(*rule),
            Item::Protection(protection) => self.policy.protections.push(protection),
            Item::Waiver(waiver) => self.policy.waivers.push(waiver),
            Item::Adopt(adopt) => self.policy.adopts.push(adopt),
            Item::Use(used) => {
                let what = |used: &Use| {
                    let file = self.files_of(used).first().map(|source| &source.name);
                    (used.origin.layer, used.pack.map(|pack| pack.name), file)
                };
                let is_same = |other: &&Use| what(other) == what(&used);
                match self.uses.iter().find(is_same) {
                    None => self.uses.push(used),
                    Some(first) if first.agrees_with(&used) => {}
                    Some(first) => {
                        let message =
                            format!("one layer uses {} in two different ways", used.title());
                        let hint = format!("keep this block or the one at {}", first.origin.place);
                        self.problems.push(Problem::error(&used.origin.place, message).hint(hint));
                    }
                }
            }
        }
    }

    /// Those of the folder that `used` names.
    fn files_of(&self, Use { origin, .. }: &Use) -> Vec<&'s Source> {
        let is_its = |source: &&Source| {
            source.layer == origin.layer
                && source
                    .used_by
                    .as_ref()
                    .is_some_and(|by| (&by.file, &by.label) == (&origin.file, &origin.label))
        };
        self.sources.iter().filter(is_its).collect()
    }

    fn used_rules(&mut self, used: &Use) -> Vec<Rule> {
        let mut parts = [Vec::new(), Vec::new()];
        if let Some(pack) = used.pack {
            self.texts.extend(pack.digests().map(|text| (used.origin.layer, text)));
            parts = pack.rules(|file| self.shared_rules(used, file));
        }
        for Source { name, text, .. } in self.files_of(used) {
            let [default, optional] = &mut parts;
            let part =
                if name.rsplit('/').next() == Some(OPTIONAL_FILE) { optional } else { default };
            part.extend(self.shared_rules(used, &File::new(name, text)));
        }
        used.select(parts, &mut self.problems)
    }

    /// The rules in one file of what `used` names.
    fn shared_rules(&mut self, used: &Use, file: &Arc<File>) -> Vec<Rule> {
        let mut rules = Vec::new();
        for item in self.read(file, used.origin.layer, Some(&used.origin.label)) {
            let misplaced = match item {
                Item::Rule(rule) => {
                    rules.push(*rule);
                    continue;
                }
                Item::Use(inner) if inner.pack.is_some() => {
                    rules.extend(self.used_rules(&inner));
                    continue;
                }
                Item::Use(it) => it.origin,
                Item::Protection(it) => it.origin,
                Item::Waiver(it) => it.origin,
                Item::Adopt(it) => it.origin,
            };
            let problem = Problem::error(
                &misplaced.place,
                "a shared folder holds only rules, and `use` of packs",
            );
            self.problems.push(
                problem.hint(format!("move this block beside the `use` at {}", used.origin.place)),
            );
        }
        rules
    }

    fn finish(mut self) -> (Policy, Problems) {
        self.texts.sort();
        let mut all = Context::new(&SHA256);
        for (layer, text) in &self.texts {
            all.update(if *layer == Layer::Organisation { b"o" } else { b"p" });
            all.update(text);
        }
        self.policy.digest = format!("sha256:{}", hex(all.finish().as_ref()));
        (self.policy, self.problems)
    }
}

/// Neither the layout of the arguments nor the `reason` counts. A pack's rule goes by its version,
/// since a correction must not void a saved plan.
fn block_digest(reader: &Reader<'_>, block: &Block, file: &File) -> String {
    if let Some((version, _)) =
        file.name.strip_prefix("pack:").and_then(|name| name.rsplit_once('/'))
    {
        return short_digest(version.as_bytes());
    }
    let arguments = block.body.attributes().filter(|it| it.key.as_str() != "reason");
    let arguments =
        arguments.map(|it| (it.key.as_str(), reader.place(&it.value).text().to_owned()));
    short_digest(&serde_json::to_vec(&BTreeMap::from_iter(arguments)).unwrap_or_default())
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
