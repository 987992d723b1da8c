//! trueplan's share of a resource's private bytes.
//!
//! Both SDKs keep a JSON object there, and tolerate one more key whose value is base64 of JSON.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::engine::{History, Pending, Record};
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Reply};
use crate::plugin::wire::{self, Splice};
use crate::value::{Text, from_deep_json};

const KEY: &str = "trueplan";
const VERSION: u64 = 3;

type Object = BTreeMap<String, Box<RawValue>>;

#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    record: Option<Record>,
    #[serde(default, skip_serializing_if = "Pending::is_empty")]
    pending: Pending,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replaces: Vec<Text>,
    /// The provider's bytes in base64, where they are not an object with keys: `null`, for one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    provider: String,
}

/// A share that this version cannot use. It is kept as it is until an apply replaces it.
#[derive(Clone)]
pub struct Unreadable {
    raw: Box<RawValue>,
    /// Its format, if that is a later one.
    pub later: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Private {
    /// What the provider wrote, and all that it is ever shown.
    pub provider: Bytes,
    pub record: Option<Record>,
    pub pending: Pending,
    /// For the second call of a replacement, which has no prior state: where the old object is stored.
    pub replaces: Vec<Text>,
    pub unreadable: Option<Unreadable>,
}

/// Whether `bytes`, private or a whole message, may hold a share. It is cheap, and never wrongly false.
pub fn may_hold_share(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"\"trueplan\"").is_some()
}

/// Whether a share can sit beside these bytes of a provider's and leave them readable to it.
pub fn has_room(provider: &[u8]) -> bool {
    provider.is_empty() || serde_json::from_slice::<Option<Object>>(provider).is_ok()
}

/// Whether only the legacy SDK writes these bytes.
pub fn is_legacy(provider: &[u8]) -> bool {
    const TIMEOUTS: &str = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";
    let is_its =
        |object: Object| object.contains_key("schema_version") || object.contains_key(TIMEOUTS);
    serde_json::from_slice::<Option<Object>>(provider).is_ok_and(|object| object.is_none_or(is_its))
}

/// The fields of a method's request that hold private bytes, and that of its reply. In Plan, the
/// second holds what the first plan left.
fn fields(method: Method) -> (&'static [u32], u32) {
    match method {
        Method::Read => (&[3], 3),
        Method::Plan => (&[5, 9], 3),
        Method::Apply => (&[5], 2),
        Method::Move => (&[6], 3),
        _ => (&[], 0),
    }
}

fn field(message: &Bytes, number: u32) -> Bytes {
    wire::content(message, number).map(|content| message.slice_ref(content)).unwrap_or_default()
}

impl Private {
    pub fn holding(record: Record) -> Self {
        Self { record: Some(record), ..Self::default() }
    }

    /// `call` as the provider is to get it, and the share that it held.
    pub fn strip(call: Call) -> Result<(Call, Self)> {
        let (message, mut splice, mut first) = (call.message()?, Splice::default(), None);
        for &number in fields(call.method).0 {
            let bytes = field(&message, number);
            let private = Self::split(&bytes);
            if private.provider != bytes {
                splice.set(number, &private.provider);
            }
            first.get_or_insert(private);
        }
        Ok((call.with(splice.apply(&message)?), first.unwrap_or_default()))
    }

    /// The provider's `reply` to a stripped call, with this share put back and `splice` made.
    pub fn restore(self, method: Method, reply: Reply, mut splice: Splice) -> Result<Reply> {
        let Some(message) = reply.message()? else { return Ok(reply) };
        let theirs = field(&message, fields(method).1);
        let ours = match method {
            Method::Plan => self.planned(theirs.clone())?,
            _ => self.stored(theirs.clone())?,
        };
        if ours != theirs {
            splice.set(fields(method).1, &ours);
        }
        Ok(reply.with(&[splice.apply(&message)?]))
    }

    pub fn history(&self) -> History {
        match (&self.record, &self.unreadable) {
            (Some(record), _) => History::Recorded(record.clone()),
            (None, Some(_)) => History::Unreadable,

            (None, None) => History::Absent,
        }
    }

    /// An unreadable share stays as it is for as long as the history does.
    pub fn set_history(&mut self, history: History) {
        self.unreadable.take_if(|_| history != History::Unreadable);
        self.record = history.record().cloned();
    }

    pub fn split(bytes: &Bytes) -> Self {
        let mut object: Object = may_hold_share(bytes)
            .then(|| serde_json::from_slice(bytes).ok())
            .flatten()
            .unwrap_or_default();
        let Some(raw) = object.remove(KEY) else {
            return Self { provider: bytes.clone(), ..Self::default() };
        };
        let beside = (!object.is_empty()).then(|| serde_json::to_vec(&object).ok()).flatten();
        match open(&raw) {
            Ok(Envelope { record, pending, replaces, provider, .. }) => {
                let provider =
                    beside.or_else(|| BASE64_STANDARD.decode(provider).ok()).unwrap_or_default();
                Self { provider: provider.into(), record, pending, replaces, unreadable: None }
            }
            Err(later) => Self {
                provider: beside.unwrap_or_default().into(),
                unreadable: Some(Unreadable { raw, later }),
                ..Self::default()
            },
        }
    }

    /// For the state, which must stay usable without trueplan: `provider`'s bytes, with the record if there is room.
    pub fn stored(self, provider: Bytes) -> Result<Bytes> {
        if !has_room(&provider) {
            return Ok(provider);
        }
        Self { pending: Pending::default(), replaces: Vec::new(), ..self }.planned(provider)
    }

    /// For a plan, which only trueplan will be handed again.
    pub fn planned(self, provider: Bytes) -> Result<Bytes> {
        let nothing_new = self.record.is_none() && self.pending.is_empty();
        if nothing_new && self.unreadable.is_none() {
            return Ok(provider);
        }
        let mut object: Object = serde_json::from_slice(&provider).unwrap_or_default();
        let share = match self.unreadable {
            Some(unreadable) if nothing_new && has_room(&provider) => unreadable.raw,
            _ => {
                let provider = if object.is_empty() {
                    BASE64_STANDARD.encode(&provider)
                } else {
                    String::new()
                };
                let envelope = Envelope {
                    version: VERSION,
                    record: self.record,
                    pending: self.pending,
                    replaces: self.replaces,
                    provider,
                };
                to_raw_value(&BASE64_STANDARD.encode(serde_json::to_vec(&envelope)?))?
            }
        };
        object.insert(KEY.into(), share);
        Ok(serde_json::to_vec(&object)?.into())
    }
}

/// On failure, the share's version if it is a later one.
fn open(raw: &RawValue) -> Result<Envelope, Option<u64>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    /// What a plan left beside these is of no use, since an apply plans again.
    #[derive(Deserialize)]
    struct First {
        record: Option<Record>,
        #[serde(default)]
        provider: String,
    }
    let text: String = serde_json::from_str(raw.get()).map_err(|_| None)?;
    let json = BASE64_STANDARD.decode(text).map_err(|_| None)?;
    match serde_json::from_slice(&json).map_err(|_| None)? {
        Versioned { version: 2..=VERSION } => from_deep_json(&json).map_err(|_| None),
        Versioned { version: 1 } => {
            let First { record, provider } = serde_json::from_slice(&json).map_err(|_| None)?;
            let record = record.map(Record::migrated);
            let (pending, replaces) = Default::default();
            Ok(Envelope { version: VERSION, record, pending, replaces, provider })
        }
        Versioned { version } => Err((version > VERSION).then_some(version)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_record() -> Private {
        let record = serde_json::from_str(
            r#"{"salt":"s","paths":{"size":{"basis":"applied","applied":"d"}}}"#,
        );
        Private { record: Some(record.unwrap()), ..Private::default() }
    }

    #[test]
    fn the_provider_gets_back_its_own_bytes() {
        let blobs: [&[u8]; 6] = [
            b"",
            b"null",
            b"{}",
            br#"{"a":"e30=","z":{"n":1.0}}"#,
            b"\x81\xa1a\xc3",
            b"[\"trueplan\"]",
        ];
        for provider in blobs.map(Bytes::from_static) {
            let back = Private::split(&with_record().planned(provider.clone()).unwrap());
            assert_eq!((back.provider, back.record), (provider, with_record().record));
        }
    }

    #[test]
    fn bytes_that_are_no_object_are_stored_untouched() {
        let provider = Bytes::from_static(b"\x81\xa1a\xc3");
        assert_eq!(with_record().stored(provider.clone()).unwrap(), provider);
    }

    #[test]
    fn an_unreadable_share_is_hidden_from_the_provider_and_kept() {
        let later = format!("\"{}\"", BASE64_STANDARD.encode(r#"{"version":7,"record":1}"#));
        for (share, version) in
            [("\"!\"", None), ("3", None), ("\"e30=\"", None), (&later, Some(7))]
        {
            let bytes = Bytes::from(format!(r#"{{"a":"1","trueplan":{share}}}"#));
            let private = Private::split(&bytes);
            assert_eq!(private.provider, r#"{"a":"1"}"#);
            assert_eq!(private.unreadable.as_ref().unwrap().later, version);
            assert_eq!(private.clone().stored(private.provider).unwrap(), bytes);
        }
    }
}
