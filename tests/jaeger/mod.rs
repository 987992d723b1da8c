//! A real Jaeger on loopback, behind a receiver that gives it OTLP.
#![allow(dead_code, reason = "each test binary uses its own part of this module")]

mod receiver;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value::Value};
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use serde_json::{Value as Json, json};

use crate::support::{free_port, http, wait_until};

pub use receiver::{Protocol, Receiver};

/// jaeger-all-in-one 1.31 predates OTLP, so what the receiver gets is relayed to its Zipkin port.
pub struct Jaeger {
    pub receiver: Receiver,
    process: Child,
    zipkin: u16,
    query: u16,
}

/// A span as Jaeger's query API returns it.
#[derive(Clone, Debug)]
pub struct Span {
    pub id: String,
    pub parent: Option<String>,
    pub name: String,
    pub tags: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Trace {
    /// 32 hexadecimal digits, as in the rewrite log.
    pub id: String,
    pub spans: Vec<Span>,
}

impl Trace {
    pub fn named(&self, name: &str) -> Vec<&Span> {
        self.spans.iter().filter(|span| span.name == name).collect()
    }

    pub fn parent_of(&self, child: &Span) -> Option<&Span> {
        self.spans.iter().find(|span| Some(&span.id) == child.parent.as_ref())
    }
}

impl Jaeger {
    /// Starts `program`, which is `jaeger-all-in-one`.
    pub fn start(program: &Path) -> Self {
        // A port that was free a moment ago may be taken by another test, and then Jaeger exits.
        (0..5).find_map(|_| Self::try_start(program)).expect("Jaeger does not start")
    }

    fn try_start(program: &Path) -> Option<Self> {
        let receiver = Receiver::start();
        let [zipkin, query, query_grpc, collector] = [(); 4].map(|()| free_port());
        let addresses = [
            ("collector.zipkin.host-port", zipkin),
            ("query.http-server.host-port", query),
            ("query.grpc-server.host-port", query_grpc),
            ("collector.grpc-server.host-port", collector),
            ("reporter.grpc.host-port", collector),
            ("admin.http.host-port", 0),
            ("collector.http-server.host-port", 0),
            ("http-server.host-port", 0),
            ("processor.jaeger-binary.server-host-port", 0),
            ("processor.jaeger-compact.server-host-port", 0),
            ("processor.zipkin-compact.server-host-port", 0),
        ];
        let process = Command::new(program)
            .args(addresses.map(|(flag, port)| format!("--{flag}=127.0.0.1:{port}")))
            .arg("--collector.queue-size=100000")
            .env_clear()
            // Jaeger would send traces of its own queries to a fixed port.
            .env("JAEGER_DISABLED", "true")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {}: {error}", program.display()));
        let mut jaeger = Self { receiver, process, zipkin, query };
        let started = wait_until("Jaeger starts", || {
            if jaeger.process.try_wait().unwrap().is_some() {
                return Some(false);
            }
            call(zipkin, "POST /api/v2/spans", "[]")?;
            call(query, "GET /api/services", "").map(|_| true)
        });
        started.then_some(jaeger)
    }

    /// The variables that send trueplan's spans here.
    pub fn env(&self, protocol: Protocol) -> Vec<(&'static str, String)> {
        self.receiver.env(protocol)
    }

    /// Relays what has been received, waits until Jaeger has stored it, and searches by rule.
    pub fn traces_with_rule(&self, rule: &str) -> Vec<Trace> {
        let spans: Vec<Json> = self.receiver.take().iter().flat_map(to_zipkin).collect();
        let mut sent: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for span in &spans {
            sent.entry(text(&span["traceId"])).or_default().push(text(&span["id"]));
        }
        call(self.zipkin, "POST /api/v2/spans", &json!(spans).to_string())
            .expect("Jaeger refuses the spans");
        for (trace, ids) in sent {
            wait_until("Jaeger has stored the trace", || {
                let stored = self.traces(&format!("/{trace}"))?.pop()?.spans;
                ids.iter().all(|id| stored.iter().any(|span| span.id == *id)).then_some(())
            });
        }
        self.traces(&format!("?service=trueplan&tag=rule:{rule}")).expect("Jaeger's search fails")
    }

    fn traces(&self, query: &str) -> Option<Vec<Trace>> {
        let answer = call(self.query, &format!("GET /api/traces{query}"), "")?;
        let answer: Json = serde_json::from_str(&answer).unwrap();
        let span = |span: &Json| Span {
            id: text(&span["spanID"]).into(),
            parent: span["references"][0]["spanID"].as_str().map(String::from),
            name: text(&span["operationName"]).into(),
            tags: (items(&span["tags"]).iter())
                .map(|tag| {
                    let value = &tag["value"];
                    (text(&tag["key"]).into(), value.as_str().map_or(value.to_string(), Into::into))
                })
                .collect(),
        };
        let trace = |trace: &Json| Trace {
            id: format!("{:0>32}", text(&trace["traceID"])),
            spans: items(&trace["spans"]).iter().map(span).collect(),
        };
        Some(items(&answer["data"]).iter().map(trace).collect())
    }
}

impl Drop for Jaeger {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// OTLP attributes as text.
pub fn tags(attributes: &[KeyValue]) -> BTreeMap<String, String> {
    let tag = |pair: &KeyValue| {
        let value = match pair.value.as_ref().and_then(|any| any.value.as_ref()) {
            Some(Value::StringValue(text)) => text.clone(),
            Some(Value::IntValue(number)) => number.to_string(),
            Some(Value::BoolValue(flag)) => flag.to_string(),
            other => panic!("trueplan sends no such attribute: {other:?}"),
        };
        (pair.key.clone(), value)
    };
    attributes.iter().map(tag).collect()
}

fn to_zipkin(batch: &ResourceSpans) -> Vec<Json> {
    let service = &tags(&batch.resource.as_ref().unwrap().attributes)["service.name"];
    (batch.scope_spans.iter().flat_map(|scope| &scope.spans))
        .map(|span| {
            json!({
                "traceId": hex(&span.trace_id),
                "id": hex(&span.span_id),
                "parentId": (!span.parent_span_id.is_empty()).then(|| hex(&span.parent_span_id)),
                "name": span.name,
                "timestamp": span.start_time_unix_nano / 1000,
                "duration": ((span.end_time_unix_nano - span.start_time_unix_nano) / 1000).max(1),
                "localEndpoint": { "serviceName": service },
                "tags": tags(&span.attributes),
            })
        })
        .collect()
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// The body of a successful answer.
fn call(port: u16, request: &str, body: &str) -> Option<String> {
    let answer = http(port, request, &["Content-Type: application/json"], body.as_bytes());
    answer.ok().filter(|(status, _)| *status < 300).map(|(_, body)| body)
}
