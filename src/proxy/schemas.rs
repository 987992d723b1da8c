//! A provider's schemas, from the cache or from the provider.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result};
use bytes::Bytes;
use tokio::sync::OnceCell;

use super::stack::Stack;
use crate::launch::can_match;
use crate::plugin::grpc::Call;
use crate::plugin::{Method, Protocol, Schemas};
use crate::policy::lint::schemas::Provider;
use crate::value::{Block, Glob};
use crate::workspace::{Locked, WorkingFolder};

/// An installed provider with its schemas.
pub struct Installed {
    locked: Locked,
    schemas: Schemas,
}

impl Installed {
    pub(super) fn new(locked: &Locked, schemas: Schemas) -> Self {
        Self { locked: locked.clone(), schemas }
    }

    /// For a command that has no Terraform to ask. Blocks until the cache or the provider has answered.
    pub fn ask(working_folder: &WorkingFolder, locked: &Locked) -> Result<Self> {
        super::block_on(Self::fetch(working_folder, locked))
    }

    pub(super) async fn fetch(working_folder: &WorkingFolder, locked: &Locked) -> Result<Self> {
        let (provider, stack) = super::lower_layers(working_folder, locked, None).await?;
        let schemas = fetch(&stack, provider.protocol()).await;
        provider.stop().await;
        Ok(Self::new(locked, schemas?))
    }
}

/// Gives the schema of a type from whichever locked provider has it, and asks each at most once.
pub fn of_locked(working_folder: &WorkingFolder) -> impl FnMut(&str) -> Result<Option<Block>> {
    let mut asked = HashMap::new();
    move |type_name| {
        let mut locked = working_folder.locked()?;
        locked.sort_by_key(|it| !can_match(&Glob(type_name.into()), &it.address.name));
        for one in locked {
            let provider = match asked.entry(one.address.to_string()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(Installed::ask(working_folder, &one)?),
            };
            if let Some(schema) = provider.schema(type_name)? {
                return Ok(Some(schema));
            }
        }
        Ok(None)
    }
}

impl Provider for Installed {
    fn name(&self) -> &str {
        &self.locked.address.name
    }

    fn version(&self) -> &str {
        &self.locked.version
    }

    fn types(&self) -> impl Iterator<Item = &str> {
        self.schemas.names()
    }

    fn schema(&self, type_name: &str) -> Result<Option<Block>> {
        self.schemas.get(type_name)
    }
}

async fn fetch(stack: &Stack, protocol: Protocol) -> Result<Schemas> {
    let reply = stack.send(Call::new(Method::Schema, protocol, Bytes::new())?).await?;
    Schemas::new(
        &reply.message()?.context("the provider did not answer when asked for its schema")?,
        protocol,
    )
}

/// Fetches the schemas on first need. Terraform asks only one launch of a provider for them.
pub(super) struct Catalog {
    stack: Stack,
    pub protocol: Protocol,
    schemas: OnceCell<Schemas>,
}

impl Catalog {
    pub fn new(stack: Stack, protocol: Protocol) -> Self {
        Self { stack, protocol, schemas: OnceCell::new() }
    }

    pub async fn schemas(&self) -> Result<&Schemas> {
        self.schemas.get_or_try_init(|| fetch(&self.stack, self.protocol)).await
    }
}
