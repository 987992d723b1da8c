//! Remote backends that keep a state in memory, and note what is asked of them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use base64::prelude::*;
use serde_json::{Value, json};

use super::{Lab, expand};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Requests {
    pub reads: usize,
    pub writes: usize,
    /// Attempts, whether or not they got the lock.
    pub locks: usize,
}

#[derive(Default)]
struct Store {
    entries: BTreeMap<String, Vec<u8>>,
    /// Who has the lock.
    holder: Option<String>,
    requests: Requests,
    allowed_reads: Option<usize>,
}

struct Request {
    method: String,
    path: String,
    query: String,
    body: Vec<u8>,
}

type Reply = (u16, Vec<u8>);

/// A server on 127.0.0.1, which lasts as long as the test's process.
pub struct Backend(Arc<Mutex<Store>>);

impl Backend {
    /// Starts an `http` backend with locking, and writes the lab's `backend.tf`.
    pub fn http(lab: &Lab) -> Self {
        let (backend, address) = Self::start(Store::http);
        let settings = ["address", "lock_address", "unlock_address"]
            .map(|name| format!("{name} = \"http://{address}/state\"; "));
        let block = format!("terraform {{ backend \"http\" {{ {} }} }}\n", settings.concat());
        lab.write("backend.tf", expand(&block));
        backend
    }

    /// The same for as much of Consul as its backend uses.
    pub fn consul(lab: &Lab) -> Self {
        let (backend, address) = Self::start(Store::consul);
        let settings = format!("address = \"{address}\"; scheme = \"http\"; path = \"state\"");
        let block = format!("terraform {{ backend \"consul\" {{ {settings} }} }}\n");
        lab.write("backend.tf", expand(&block));
        backend
    }

    /// What was asked while `work` ran.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> Requests {
        self.store().requests = Requests::default();
        work();
        self.store().requests
    }

    /// Has the `http` backend answer so many more reads, and refuse those after them.
    pub fn allow_reads(&self, count: usize) {
        let mut store = self.store();
        store.allowed_reads = Some(store.requests.reads + count);
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap()
    }

    fn start(answer: fn(&mut Store, Request) -> Reply) -> (Self, SocketAddr) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (store, address) = (Arc::<Mutex<Store>>::default(), listener.local_addr().unwrap());
        let backend = Self(store.clone());
        let serve = move |mut stream: TcpStream| {
            let request = read(&stream)?;
            // Consul's clients watch a key by asking again as soon as they have an answer.
            if request.parameter("index").is_some() {
                thread::sleep(Duration::from_millis(100));
            }
            let (status, body) = answer(&mut store.lock().unwrap(), request);
            let head = format!(
                "HTTP/1.0 {status} -\r\nX-Consul-Index: 1\r\nX-Consul-LastContact: 0\r\n\r\n"
            );
            stream.write_all(&[head.as_bytes(), &body].concat()).ok()
        };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serve = serve.clone();
                thread::spawn(move || serve(stream));
            }
        });
        (backend, address)
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut stream = BufReader::new(stream);
    let head = stream.by_ref().lines().map_while(Result::ok);
    let head = Vec::from_iter(head.take_while(|line| !line.is_empty()));
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).ok()?;
    let mut words = head.first()?.split(' ');
    let (method, target) = (words.next()?, words.next()?);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    Some(Request { method: method.into(), path: path.into(), query: query.into(), body })
}

impl Request {
    fn parameter(&self, name: &str) -> Option<&str> {
        self.query.split('&').find_map(|it| it.strip_prefix(name)?.strip_prefix('='))
    }
}

impl Store {
    fn write(&mut self, key: &str, state: Vec<u8>) {
        self.requests.writes += 1;
        self.entries.insert(key.into(), state);
    }

    fn http(&mut self, Request { method, path, body, .. }: Request) -> Reply {
        match method.as_str() {
            "GET" if self.requests.reads >= self.allowed_reads.unwrap_or(usize::MAX) => {
                return (403, vec![]);
            }
            "GET" => {
                self.requests.reads += 1;
                let state = self.entries.get(&path);
                return state.map_or((404, vec![]), |state| (200, state.clone()));
            }
            "POST" => self.write(&path, body),
            "LOCK" => {
                self.requests.locks += 1;
                if let Some(holder) = &self.holder {
                    return (423, holder.clone().into());
                }
                self.holder = String::from_utf8(body).ok();
            }
            "UNLOCK" => self.holder = None,
            _ => return (405, vec![]),
        }
        (200, vec![])
    }

    fn consul(&mut self, request: Request) -> Reply {
        let found = |value: Value| (200, value.to_string().into_bytes());
        let key = request.path.strip_prefix("/v1/kv/").unwrap_or_default();
        match (request.method.as_str(), request.path.as_str()) {
            // A session is made for each attempt at the lock.
            (_, "/v1/session/create") => {
                self.requests.locks += 1;
                found(json!({ "ID": self.requests.locks.to_string() }))
            }
            (_, "/v1/txn") => {
                let operations: Value = serde_json::from_slice(&request.body).unwrap();
                let text = |name: &str| operations[0]["KV"][name].as_str().unwrap();
                self.write(text("Key"), BASE64_STANDARD.decode(text("Value")).unwrap());
                found(json!({ "Results": [{ "KV": { "ModifyIndex": 1 } }] }))
            }
            ("GET", _) if request.parameter("keys").is_some() => {
                let is_state = |it: &&String| it.starts_with(key) && !it.contains('/');
                found(self.entries.keys().filter(is_state).cloned().collect())
            }
            ("GET", _) => {
                self.requests.reads += usize::from(!key.contains('/'));
                let Some(value) = self.entries.get(key) else { return (404, vec![]) };
                // Consul's library refuses a lock whose key lacks these flags.
                let (value, flags) = (BASE64_STANDARD.encode(value), 0x2ddc_cbc0_58a5_0c18_u64);
                let session = self.holder.as_deref().unwrap_or_default();
                found(json!([{ "Key": key, "Value": value, "Flags": flags, "Session": session }]))
            }
            ("DELETE", _) => {
                self.entries.remove(key);
                found(true.into())
            }
            _ if key.is_empty() => found(json!([{ "TTL": "15s" }])),
            _ => {
                self.entries.insert(key.into(), request.body.clone());
                self.holder.take_if(|it| Some(it.as_str()) == request.parameter("release"));
                let wins = |session: &str| self.holder.get_or_insert(session.into()) == session;
                found(request.parameter("acquire").is_none_or(wins).into())
            }
        }
    }
}
