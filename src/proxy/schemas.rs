//! A provider's schemas, from the cache or from the provider.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use bytes::Bytes;
use tokio::sync::OnceCell;
use tower::Layer;

use super::cache::{Cache, Store, Verified};
use super::forward::Forward;
use super::stack::{Stack, Wrap};
pub use crate::plugin::Schemas;
use crate::plugin::grpc::Call;
use crate::plugin::{Method, Protocol};
use crate::workspace::{Locked, Workspace};

/// Verifies the locked provider, and returns it with the stack that reaches it through the cache.
pub(super) async fn connect(
    workspace: &Workspace,
    locked: &Locked,
    sockets_in: Option<PathBuf>,
) -> Result<(Rc<Forward>, Stack)> {
    let store = Store::from_env()?;
    let package = Verified::new(workspace.package(locked)?, locked, &store)?;
    let mut cache = Cache::new(store, package.hash());
    let provider = Rc::new(Forward::new(package, cache.protocol(), sockets_in).await?);
    cache.set_protocol(provider.protocol());
    Ok((provider.clone(), Wrap::new(cache).layer(super::forwarding(provider))))
}

/// The schemas of an installed provider, for a command that has no Terraform to ask. It blocks.
pub fn of_package(workspace: &Workspace, locked: &Locked) -> Result<Schemas> {
    super::block_on(async {
        let (provider, stack) = connect(workspace, locked, None).await?;
        let schemas = fetch(&stack, provider.protocol()).await;
        provider.stop().await;
        schemas
    })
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
