//! The layer that answers from disk what a provider would answer the same way again.

mod environment;
mod store;
mod validated;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use bytes::Bytes;
use prost::Message;
use tokio::sync::OnceCell;

pub use store::{Store, folder, is_on};

use crate::plugin::grpc::{Call, Code, Reply};
use crate::plugin::messages::{Diagnostic, ProviderConfig, decode};
use crate::plugin::{Method, Protocol, Schemas, handshake};
use crate::proxy::stack::{Middleware, Stack};
use store::Key;
use validated::Validated;

/// The first byte of a stored reply.
const ANSWERED: u8 = b'a';
const UNIMPLEMENTED: u8 = b'u';

pub struct Cache {
    store: Rc<Store>,
    validated: Validated,
    /// A configured provider may judge a resource by what it has learnt from its API.
    configured: Cell<bool>,
    /// The verified package's checksum.
    package: String,
    /// What of the environment a schema may depend on.
    switches: Vec<u8>,
    protocol: Option<Protocol>,
    /// The schema call's reply, which is asked for by Terraform and by the layers above.
    schema: RefCell<Option<Bytes>>,
    /// The provider has not had a schema call that Terraform believes it has.
    owes_schema_call: Cell<bool>,
    primed: OnceCell<()>,
}

impl Cache {
    pub fn new(store: Store, package: &str) -> Self {
        let store = Rc::new(store);
        let mut cache = Self {
            validated: Validated::load(store.clone(), package),
            configured: Cell::new(false),
            store,
            package: package.into(),
            switches: environment::switches(),
            protocol: None,
            schema: RefCell::default(),
            owes_schema_call: Cell::new(false),
            primed: OnceCell::new(),
        };
        let stored = cache.store.get(cache.handshake_key());
        cache.protocol =
            stored.and_then(|number| Protocol::parse(std::str::from_utf8(&number).ok()?));
        cache
    }

    /// The protocol that the provider chooses, if that is known without starting it.
    pub fn protocol(&self) -> Option<Protocol> {
        self.protocol
    }

    pub fn set_protocol(&mut self, protocol: Protocol) {
        if self.protocol.replace(protocol).is_none() {
            self.store.put(self.handshake_key(), &[protocol.number().as_bytes()]);
        }
    }

    fn handshake_key(&self) -> Key {
        let offered: String = handshake::offered().into_iter().map(Protocol::number).collect();
        self.store.key(&[b"handshake", self.package.as_bytes(), &self.switches, offered.as_bytes()])
    }

    fn call_key(&self, call: &Call, request: &[u8], environment: &[u8]) -> Key {
        self.store.key(&[
            call.head.uri.path().as_bytes(),
            self.package.as_bytes(),
            environment,
            request,
        ])
    }

    /// Answers a call whose reply describes the provider and holds nothing of the user's.
    async fn description(&self, call: Call, next: &Stack) -> Result<Reply> {
        let (method, request) = (call.method, call.message()?);
        let is_schema = method == Method::Schema && request.is_empty();
        if let Some(schema) = self.schema.borrow().clone().filter(|_| is_schema) {
            return Ok(Reply::new(schema));
        }
        let key = self.call_key(&call, &request, &self.switches);
        let stored = self.store.get(key);
        let reply = match stored.as_ref().map(|stored| (stored.first(), stored)) {
            Some((Some(&ANSWERED), stored)) => Reply::new(stored.slice(1..)),
            Some((Some(&UNIMPLEMENTED), _)) => return Ok(Reply::error(Code::Unimplemented, "")),
            _ => next.send(call).await?,
        };
        match reply.message()?.filter(|message| Diagnostic::of_reply(method, message).is_empty()) {
            Some(message) => {
                if stored.is_none() {
                    self.store.put(key, &[&[ANSWERED], &message]);
                }
                if is_schema {
                    self.owes_schema_call.set(stored.is_some());
                    self.schema.replace(Some(message));
                }
            }
            None if reply.is(Code::Unimplemented) => self.store.put(key, &[&[UNIMPLEMENTED]]),
            None => {}
        }
        Ok(reply)
    }

    /// A reply can echo credentials, so only the fact that it had no diagnostics is stored.
    async fn validation(&self, call: Call, next: &Stack) -> Result<Reply> {
        let (method, request) = (call.method, call.message()?);
        let key = self.call_key(&call, &request, &[]);
        if self.validated.contains(key) {
            // Protocol 5 returns a "prepared" configuration, which no CLI uses.
            let echo = if (method, self.protocol) == (Method::ValidateProvider, Some(Protocol::V5))
            {
                decode::<ProviderConfig>(&request)?
            } else {
                ProviderConfig::default()
            };
            return Ok(Reply::new(echo.encode_to_vec().into()));
        }
        self.prime(next).await?;
        let reply = next.send(call).await?;
        let is_clean = |message: Bytes| match method {
            Method::ValidateProvider => Diagnostic::of_reply(method, &message).is_empty(),
            _ => message.is_empty(),
        };
        if reply.message()?.is_some_and(is_clean) {
            self.validated.add(key);
        }
        Ok(reply)
    }

    /// Makes the schema call that a provider may need before any other, if it was answered for it.
    async fn prime(&self, next: &Stack) -> Result<()> {
        if !self.owes_schema_call.get() {
            return Ok(());
        }
        let (schema, protocol) = (
            self.schema.borrow().clone().unwrap_or_default(),
            self.protocol.unwrap_or(Protocol::V6),
        );
        let call = async || -> Result<()> {
            if !Schemas::capabilities_in(&schema)?.schema_call_optional {
                next.send(Call::new(Method::Schema, protocol, Bytes::new())?).await?;
            }
            Ok(())
        };
        self.primed.get_or_try_init(call).await?;
        self.owes_schema_call.set(false);
        Ok(())
    }
}

impl Middleware for Cache {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        self.configured.update(|configured| configured || call.method == Method::Configure);
        match call.method {
            Method::Schema | Method::IdentitySchemas => self.description(call, next).await,
            Method::ValidateProvider => self.validation(call, next).await,
            Method::ValidateResource | Method::ValidateData if !self.configured.get() => {
                self.validation(call, next).await
            }
            Method::Background | Method::Stop => next.send(call).await,
            _ => {
                self.prime(next).await?;
                next.send(call).await
            }
        }
    }
}
