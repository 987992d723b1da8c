//! Telling the run's coordinator what becomes of each object's value, and asking it for addresses.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Result, bail};
use bigdecimal::ToPrimitive;
use tracing::Span;
use unicode_normalization::UnicodeNormalization;

use crate::launch::channel::{
    AddressesOf, BeginReading, Channel, Imported, Loaded, Marked, Refreshed, Request, RequireState,
};
use crate::launch::coordinator::Signature;
use crate::launch::{Run, Task};
use crate::policy::{Addressed, Policy};
use crate::proxy::covered::Covered;
use crate::value::{Text, Value};
use crate::workspace::instances::Digests;

pub struct Locator {
    coordinator: Option<Channel>,
    /// A pattern of the policy. Without one, addresses only name objects, and may stay unknown.
    needed_by: Option<&'static Addressed>,
}

impl Locator {
    pub fn new(run: &Run, policy: &'static Policy) -> Self {
        // No rule acts while `adopt` stores its records, or the CLI only reads.
        let is_wanted = !matches!(run.task, Task::AdoptRecord | Task::Read);
        Self {
            coordinator: run.coordinator().cloned().filter(|_| is_wanted),
            needed_by: policy.first_address().filter(|_| is_wanted),
        }
    }

    /// Whether any address can be known.
    pub fn is_on(&self) -> bool {
        self.coordinator.is_some()
    }

    /// Has the state read while the CLI is still busy with schemas and validation.
    pub async fn begin(&self) -> Result<()> {
        self.ask(BeginReading {}).await
    }

    /// Fails if the policy needs addresses and they cannot be known.
    pub async fn require(&self) -> Result<()> {
        match (self.needed_by, &self.coordinator) {
            (None, _) => Ok(()),
            (Some(_), Some(_)) => self.ask(RequireState {}).await,
            (Some(Addressed { place, .. }), None) => bail!(
                "{place}: `address` needs the state, which trueplan cannot read under plain \
                 overrides. Start the CLI with `trueplan run --` in front of it, or through a shim"
            ),
        }
    }

    /// `value` was made from the `json` of an object that is stored with the type `stored_as`.
    pub(super) fn loaded(&self, stored_as: &str, json: &[u8], covered: &Covered, value: &Value) {
        if let Some(coordinator) = &self.coordinator {
            let (type_name, stored) = (stored_as.into(), Digests::of(json));
            coordinator.put_off(Loaded { type_name, stored, signature: signed(covered, value) });
        }
    }

    pub(super) async fn refreshed(
        &self,
        covered: &Covered,
        stored: &Value,
        prior: &Value,
    ) -> Result<()> {
        match (signed(covered, stored), signed(covered, prior)) {
            (from, to) if from != to => self.ask(Refreshed { from, to }).await,
            _ => Ok(()),
        }
    }

    pub(super) async fn imported(&self, covered: &Covered, stub: &Value) -> Result<()> {
        self.ask(Imported { signature: signed(covered, stub) }).await
    }

    /// None if they are not known, and several if the object has twins. The call's span gets them too.
    pub async fn addresses(&self, covered: &Covered, prior: &Value) -> Result<Vec<Text>> {
        if prior.is_null() || !self.is_on() {
            return Ok(Vec::new());
        }
        let addresses = self.ask(AddressesOf { signature: signed(covered, prior) }).await?;
        if !addresses.is_empty() {
            Span::current().record(
                if addresses.len() == 1 { "address" } else { "twins" },
                addresses.join(", "),
            );
        }
        Ok(addresses)
    }

    /// The top-level attributes that the state marks as sensitive. `None` if that is not known.
    pub async fn marked(&self, addresses: &[Text]) -> Option<Vec<Text>> {
        let coordinator = self.coordinator.as_ref().filter(|_| !addresses.is_empty())?;
        coordinator.ask(Marked { addresses: addresses.into() }).await.ok()
    }

    async fn ask<R: Request<Reply: Default>>(&self, request: R) -> Result<R::Reply> {
        let Some(coordinator) = &self.coordinator else { return Ok(Default::default()) };
        match (coordinator.ask(request).await, self.needed_by) {
            (Err(error), Some(Addressed { place, .. })) => {
                Err(error.context(format!("{place}: `address` needs the state")))
            }
            (answer, _) => Ok(answer.unwrap_or_default()),
        }
    }
}

fn signed(covered: &Covered, value: &Value) -> Signature {
    Signature(hash((&covered.name, signature(value))))
}

/// Leaves out what the CLI may change between two calls: null for empty, the order of a set, the
/// normal form of text and the precision of a number. `None` for a value with nothing in it.
fn signature(value: &Value) -> Option<u64> {
    let normal = |text: &str| match text.is_ascii() {
        true => hash(text),
        false => hash(String::from_iter(text.nfc())),
    };
    let parts: BTreeSet<(u64, u64)> = match value {
        Value::Null(_) | Value::Unknown(..) => return None,
        Value::Bool(flag) => return Some(hash(flag)),
        Value::Number(number) => return Some(hash(number.decimal().to_f64().map(f64::to_bits))),
        Value::String(text) => return (!text.is_empty()).then(|| normal(text)),
        Value::Seq(_, items) => {
            let places = (0..).map(|index| if value.is_set() { 0 } else { index });
            places.zip(items.iter()).filter_map(|(at, item)| Some((at, signature(item)?))).collect()
        }
        Value::Map(_, fields) => fields
            .iter()
            .filter_map(|(key, it)| signature(it).map(|it| (normal(key), it)))
            .collect(),
    };
    (!parts.is_empty()).then(|| hash(parts))
}

/// The same in each process of one binary.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Type;

    #[test]
    fn a_signature_ignores_only_what_the_cli_changes() {
        let ty = br#"["object",{"l":["list","string"],"s":["set","string"],"n":"number"}]"#;
        let of = |list: &str, set: &str, number: &str| {
            let json = format!(r#"{{"l":{list},"s":{set},"n":{number}}}"#);
            let json = serde_json::from_str(&json).unwrap();
            signature(&Value::from_typed_json(&json, &Type::parse(ty).unwrap()).unwrap())
        };
        assert_eq!(
            of("null", r#"["a","\u00e9"]"#, "0.1"),
            of("[]", r#"["e\u0301","a"]"#, "0.1000000000000000055511")
        );
        assert_ne!(of(r#"["a","b"]"#, "[]", "1"), of(r#"["b","a"]"#, "[]", "1"));
        assert_ne!(of(r#"["a"]"#, "[]", "1"), of("[]", r#"["a"]"#, "1"));
        assert_ne!(of("[]", "[]", "0"), of("[]", "[]", "null"));
    }
}
