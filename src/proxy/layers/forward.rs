//! The bottom of the stack: the verified provider, started when a call first needs it.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use tokio::sync::{Notify, OnceCell};

use crate::plugin::child::Provider;
use crate::plugin::grpc::{Call, Code, Reply};
use crate::plugin::{Method, Protocol, handshake};
use crate::proxy::stack::Stack;
use crate::proxy::verified::Verified;

pub struct Forward {
    package: Verified,
    protocol: Protocol,
    sockets_in: Option<PathBuf>,
    /// The provider, or why it did not start. It is never started twice: it would have lost its configuration.
    provider: OnceCell<Result<Provider, String>>,
    wanted: Cell<bool>,
    started: Notify,
}

impl Forward {
    /// Starts the provider at once unless its `protocol` is known.
    pub async fn new(
        package: Verified,
        protocol: Option<Protocol>,
        sockets_in: Option<PathBuf>,
    ) -> Result<Self> {
        let (protocol, provider) = match protocol {
            Some(protocol) => (protocol, None),
            None => {
                let provider = Provider::start(
                    package.executable()?,
                    &handshake::offered(),
                    sockets_in.as_deref(),
                )
                .await?;
                (provider.protocol, Some(Ok(provider)))
            }
        };
        let wanted = Cell::new(provider.is_some());
        Ok(Self {
            package,
            protocol,
            sockets_in,
            provider: OnceCell::new_with(provider),
            wanted,
            started: Notify::new(),
        })
    }

    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    pub fn into_stack(self: Rc<Self>) -> Stack {
        Stack::new(move |call| {
            let this = self.clone();
            async move { this.send(call).await }
        })
    }

    async fn send(&self, call: Call) -> Result<Reply> {
        match call.method {
            Method::Stop if !self.wanted.get() => return Ok(Reply::new(Bytes::new())),
            Method::Background if !self.provider.initialized() => self.started.notified().await,
            _ => {}
        }
        let provider = self.provider().await?;
        match provider.send(call).await {
            Ok(reply) => Ok(reply),
            // Terraform then says what it says of any provider that died, and shows its panic.
            Err(error) => {
                tokio::task::yield_now().await;
                if provider.is_gone() {
                    provider.stop().await;
                }
                Ok(Reply::error(Code::Unavailable, &format!("{error:#}")))
            }
        }
    }

    async fn provider(&self) -> Result<&Provider> {
        let first = !self.wanted.replace(true);
        let start = async || {
            Provider::start(
                self.package.executable()?,
                &[self.protocol],
                self.sockets_in.as_deref(),
            )
            .await
        };
        let provider = self
            .provider
            .get_or_init(async || Box::pin(start()).await.map_err(|error| format!("{error:#}")))
            .await;
        if first {
            self.started.notify_waiters();
        }
        provider.as_ref().map_err(|reason| anyhow!(reason.clone()))
    }

    pub async fn stop(&self) {
        if let Some(Ok(provider)) = self.provider.get() {
            provider.stop().await;
        }
    }
}
