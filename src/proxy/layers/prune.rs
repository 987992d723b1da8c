//! The layer that leaves out the schemas of the types that a command cannot come across.
//!
//! A schema is served whole or not at all: the CLI fails on a missing one, but would strip a stored
//! object to fit a stub.

use std::collections::BTreeSet;
use std::io::Write;
use std::rc::Rc;

use anyhow::Result;
use bytes::Bytes;
use tokio::sync::OnceCell;

use crate::launch::channel::{Channel, TypesInUse};
use crate::launch::coordinator::Caller;
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::wire::{self, Field, Malformed};
use crate::proxy::parent::Parent;
use crate::proxy::stack::{Middleware, Stack};
use crate::workspace::configuration::types::{Declared, Types};

/// The maps by type name in the reply to the schema call. The others are small, and stay whole.
const RESOURCES: u32 = 2;
const DATA_SOURCES: u32 = 3;
const LISTS: u32 = 9;
/// The one in the reply to the call for identity schemas, which comes second.
const IDENTITIES: u32 = 1;
const MAP_KEY: u32 = 1;

pub struct Prune {
    coordinator: Channel,
    parent: Rc<Parent>,
    /// `None` inside serves all.
    served: OnceCell<Option<Types>>,
}

impl Prune {
    pub fn new(coordinator: Channel, parent: Rc<Parent>) -> Self {
        Self { coordinator, parent, served: OnceCell::new() }
    }

    async fn choose(&self, schemas: &[u8]) -> Option<Types> {
        let caller = Caller::new(self.parent.invocation.as_ref()?, &self.parent.working_folder);
        let types = self
            .coordinator
            .ask(TypesInUse { caller, schema_bytes: schemas.len() })
            .await
            .ok()??;
        let offered = [RESOURCES, DATA_SOURCES].map(|map| names(schemas, map));
        if has_mistyped(&types, &offered) {
            return None;
        }
        let all = offered.iter().flatten().copied();
        let served = BTreeSet::from_iter(all.filter(|name| types.names.contains(*name)));
        // The CLI puts this into its own log.
        let line = format!("[DEBUG] trueplan: serving only the schemas of {served:?}\n");
        _ = std::io::stderr().write_all(line.as_bytes());
        Some(types)
    }
}

impl Middleware for Prune {
    async fn handle(&self, call: Call, next: &Stack) -> Result<Reply> {
        let method = call.method;
        let maps: &[u32] = match method {
            Method::Schema => &[RESOURCES, DATA_SOURCES, LISTS],
            Method::IdentitySchemas => &[IDENTITIES],
            _ => return next.send(call).await,
        };
        let reply = next.send(call).await?;
        let Some(message) = reply.message()? else { return Ok(reply) };
        if method == Method::Schema {
            self.served.get_or_init(|| self.choose(&message)).await;
        }
        Ok(match self.served.get() {
            Some(Some(types)) => reply.with(&[pruned(&message, maps, types)?]),
            _ => reply,
        })
    }
}

/// The key of `field`, if it is an entry of one of `maps`.
fn name<'m>(field: &Field<'m>, maps: &[u32]) -> Option<&'m str> {
    let entry = field.content.filter(|_| maps.contains(&field.number))?;
    std::str::from_utf8(wire::content(entry, MAP_KEY)?).ok()
}

fn names(message: &[u8], map: u32) -> BTreeSet<&str> {
    wire::fields(message).flatten().filter_map(|field| name(&field, &[map])).collect()
}

fn pruned(message: &[u8], maps: &[u32], types: &Types) -> Result<Bytes, Malformed> {
    let mut kept = Vec::new();
    for field in wire::fields(message) {
        let field = field?;
        if name(&field, maps).is_none_or(|name| types.names.contains(name)) {
            kept.extend_from_slice(field.encoded);
        }
    }
    Ok(kept.into())
}

/// Whether a block seems meant for this provider, which lacks its type. The CLI then looks through
/// all the types for one to suggest.
fn has_mistyped(types: &Types, [resources, data_sources]: &[BTreeSet<&str>; 2]) -> bool {
    fn prefix(name: &str) -> &str {
        name.split(['_', '-']).next().unwrap_or_default()
    }
    let own: BTreeSet<_> = resources.iter().chain(data_sources).map(|name| prefix(name)).collect();
    types.declared.iter().any(|Declared { is_data, name, provider }| {
        !(if *is_data { data_sources } else { resources }).contains(&**name)
            && provider.iter().chain([name]).any(|name| own.contains(prefix(name)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::wire::Splice;

    #[test]
    fn only_whole_entries_of_the_named_maps_go() {
        let message = |entries: &[(u32, &str)]| {
            let mut message = Splice::default();
            for (map, name) in entries {
                let entry = Splice::default().add(MAP_KEY, name.as_bytes()).add(2, b"s").added();
                message.add(*map, &entry);
            }
            message.raise(40).added()
        };
        let all = message(&[(1, "b"), (2, "a"), (2, "b"), (3, "b"), (3, "a"), (7, "b")]);
        let types = Types { names: ["a".into()].into(), ..Types::default() };
        let kept = message(&[(1, "b"), (2, "a"), (3, "a"), (7, "b")]);
        assert_eq!(pruned(&all, &[RESOURCES, DATA_SOURCES], &types), Ok(kept));
    }
}
