//! Which providers a run can proxy, and whether the organisation allows the rest.

use anyhow::{Context, Result, bail};
use serde_json::Map;

use crate::os::environment;
use crate::policy::{Layer, Origin, Policy};
use crate::report::terminal::say;
use crate::value::Glob;
use crate::workspace::backend;
use crate::workspace::cli_config::CliConfig;
use crate::workspace::{Address, WorkingFolder};

const REATTACH: &str = "TF_REATTACH_PROVIDERS";

/// Any provider that is in neither list is not locked, and the CLI refuses to start it.
pub struct Coverage {
    pub proxied: Vec<Address>,
    pub gaps: Vec<Gap>,
    /// Whether the backend may run the plan on another machine.
    pub remote: bool,
}

/// A provider that the CLI will not launch through the proxy.
pub struct Gap {
    pub address: Address,
    /// Completes "because".
    pub cause: String,
    locked: bool,
}

impl Gap {
    /// Whether an object of this type may be its provider's.
    pub fn may_serve(&self, type_name: &str) -> bool {
        self.locked || can_match(&Glob(type_name.into()), &self.address.name)
    }

    pub fn allowed_by(&self, policy: &Policy) -> Result<()> {
        let Self { address, cause, .. } = self;
        if let Some(Origin { layer: Layer::Organisation, label, file, line, .. }) =
            naming(policy, address)
        {
            bail!(
                "{address} cannot be proxied, because {cause}. The organisation's \
                 \"{label}\" ({file}:{line}) must see it, so remove that setting"
            );
        }
        Ok(())
    }
}

impl Coverage {
    pub fn of(working_folder: &WorkingFolder, config: &CliConfig) -> Result<Self> {
        let mut proxied: Vec<_> =
            working_folder.locked()?.into_iter().map(|entry| entry.address).collect();
        let gap = |address, cause| Gap { locked: proxied.contains(&address), address, cause };
        let mut gaps: Vec<_> = (config.overrides().into_iter())
            .filter(|entry| !entry.is_trueplans())
            .map(|entry| {
                gap(entry.address, format!("dev_overrides at {} replaces it", entry.place))
            })
            .collect();
        if let Some(json) = environment::get(REATTACH) {
            let attached: Option<Map<_, _>> = serde_json::from_slice(json.as_encoded_bytes())
                .with_context(|| format!("{REATTACH} is not a JSON object"))?;
            for name in attached.unwrap_or_default().keys() {
                let address = Address::parse(name, config.cli.registry()).context(REATTACH)?;
                gaps.push(gap(address, format!("{REATTACH} attaches it to a running process")));
            }
        }
        proxied.retain(|address| gaps.iter().all(|gap| gap.address != *address));
        Ok(Self { proxied, gaps, remote: backend::is_remote(working_folder) })
    }

    /// Fails on a gap that the organisation's policy names, and tells of the others that matter.
    pub fn enforce(&self, policy: &Policy) -> Result<()> {
        for gap in &self.gaps {
            gap.allowed_by(policy)?;
            if gap.locked || naming(policy, &gap.address).is_some() {
                say(format_args!("{} is not proxied, because {}", gap.address, gap.cause));
            }
        }
        if self.remote && !policy.rules.is_empty() {
            say(
                "this folder has a remote backend, and no rule applies to a run that executes there",
            );
        }
        Ok(())
    }
}

/// The highest-ranking rule or protection that can match a resource type of this provider.
pub fn naming<'a>(policy: &'a Policy, address: &Address) -> Option<&'a Origin> {
    let rules = policy.rules.iter().map(|rule| (&rule.origin, &rule.resources));
    let protections = policy.protections.iter().map(|block| (&block.origin, &block.resources));
    (rules.chain(protections))
        .filter(|(_, resources)| resources.iter().any(|glob| can_match(glob, &address.name)))
        .map(|(origin, _)| origin)
        .max_by_key(|origin| origin.rank())
}

/// A provider's types start with its name, or with a part of it: `google-beta` serves `google_*`.
pub fn can_match(Glob(pattern): &Glob, provider: &str) -> bool {
    let whole = provider.replace('-', "_");
    provider.split('-').chain([whole.as_str()]).any(|name| {
        let prefix = format!("{name}_");
        match pattern.split_once('*') {
            Some((head, _)) => head.starts_with(&prefix) || prefix.starts_with(head),
            None => pattern.starts_with(&prefix) || **pattern == *name,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_the_providers_that_could_serve_it() {
        for (pattern, provider, named) in [
            ("aws_instance", "aws", true),
            ("aws_*", "aws", true),
            ("aws*", "awscc", true),
            ("*_bucket", "google", true),
            ("google_*", "google-beta", true),
            ("aws_*", "awscc", false),
            ("awscc_thing", "aws", false),
        ] {
            assert_eq!(can_match(&Glob(pattern.into()), provider), named, "{pattern} {provider}");
        }
    }
}
