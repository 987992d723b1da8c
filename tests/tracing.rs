//! Spans over OTLP, into a real Jaeger.

mod jaeger;
mod support;

use std::collections::BTreeSet;
use std::net::TcpListener;

use jaeger::{Jaeger, Protocol, Receiver, hex, tags};
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, Span};
use support::*;

const CALLER_TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER_SPAN: &str = "b7ad6b7169203331";

/// A lab in which each plan rewrites `size` and a secret `description`.
fn drifted(cli: Cli) -> Lab {
    let lab = Lab::new(cli, &[TEST]);
    lab.policy(&rule("own capacity", "attributes = [size, description]"));
    lab.thing("web", "size = 2; description = \"s3cr3t\"").direct().apply();
    lab.drift("web", json!({"size": 7, "description": "s3cr3t too"}));
    lab
}

fn set(lab: &mut Lab, variables: Vec<(&str, String)>) {
    for (name, value) in variables {
        lab.env(name, value);
    }
}

fn spans(batches: &[ResourceSpans]) -> Vec<&Span> {
    batches.iter().flat_map(|batch| &batch.scope_spans).flat_map(|scope| &scope.spans).collect()
}

fn rewrites(batches: &[ResourceSpans]) -> usize {
    spans(batches).iter().filter(|span| span.name == "rewrite").count()
}

#[test]
fn jaeger_finds_a_rewrite_by_its_rule_in_the_trace_of_its_run() {
    for (cli, protocol) in [(Cli::Terraform, Protocol::Grpc), (Cli::Tofu, Protocol::Http)] {
        let jaeger = Jaeger::start(&tool("jaeger-all-in-one"));
        let mut lab = drifted(cli);
        set(&mut lab, jaeger.env(protocol));
        lab.env("TRACEPARENT", format!("00-{CALLER_TRACE}-{CALLER_SPAN}-01"));
        lab.env("TRUEPLAN_LABELS", "repo=shop")
            .proxied()
            .run(&["plan"])
            .ok()
            .omits("the trace is incomplete");

        let [trace] = &jaeger.traces_with_rule("capacity")[..] else { panic!("not one trace") };
        assert!(jaeger.traces_with_rule("another").is_empty());
        assert_eq!(trace.id, CALLER_TRACE);
        assert_eq!(lab.log()[0]["trace_id"], CALLER_TRACE);
        assert!(!format!("{trace:?}").contains("s3cr3t"));

        let rewrite = trace.named("rewrite").into_iter().find(|span| span.tags["path"] == "size");
        let rewrite = rewrite.unwrap();
        let values = ["rule", "kind", "effect", "before", "after"].map(|key| &rewrite.tags[key]);
        assert_eq!(values, ["capacity", "own", "kept", "2", "7"]);
        let place = ["address", "workspace"].map(|key| &rewrite.tags[key]);
        assert_eq!(place, ["test_thing.web", "default"]);
        let call = trace.parent_of(rewrite).unwrap();
        for name in ["UpgradeResourceState", "ReadResource", "PlanResourceChange"] {
            assert_eq!(trace.named(name)[0].tags["address"], "test_thing.web");
        }
        assert!(trace.spans.iter().all(|span| !span.name.starts_with("Validate")));
        let run = trace.named(&format!("trueplan {} plan", cli.name()))[0];
        assert_eq!(
            ["trueplan.label.repo", "trueplan.folder"].map(|key| &run.tags[key]),
            ["shop", "."]
        );
        assert_eq!(call.name, "PlanResourceChange");
        assert_eq!([&call.tags["resource_type"], &call.tags["resource_id"]], ["test_thing", "web"]);
        let launch = trace.parent_of(call).unwrap();
        assert_eq!([&launch.name, &launch.tags["provider_version"]], ["launch", TEST.version]);
        let command = trace.parent_of(launch).unwrap();
        assert_eq!(command.name, format!("trueplan {} plan", cli.name()));
        assert_eq!(command.parent.as_deref(), Some(CALLER_SPAN));
        let orphans = trace.spans.iter().filter(|span| trace.parent_of(span).is_none());
        assert_eq!(orphans.count(), 1);
        assert_eq!(lab.files("../tmp"), [] as [std::path::PathBuf; 0]);
    }
}

#[test]
fn tls_headers_and_the_resource_follow_the_standard_variables() {
    let mut lab = drifted(Cli::Terraform);
    lab.env("OTEL_EXPORTER_OTLP_HEADERS", "x-token=a%20b")
        .env("OTEL_RESOURCE_ATTRIBUTES", "team=edge,service.name=outranked")
        .env("OTEL_EXPORTER_OTLP_TIMEOUT", "0")
        .env("OTEL_SERVICE_NAME", "infra")
        .env("TRACEPARENT", "not one");
    for protocol in [Protocol::Grpc, Protocol::Http] {
        let receiver = Receiver::start_with_tls(&lab.root);
        set(&mut lab, receiver.env(protocol));
        lab.proxied().run(&["plan"]).ok().omits("the trace is incomplete");

        let batches = receiver.take();
        assert_eq!(rewrites(&batches), 2);
        let resource = tags(&batches[0].resource.as_ref().unwrap().attributes);
        assert_eq!([&resource["service.name"], &resource["team"]], ["infra", "edge"]);
        assert!(receiver.headers().iter().all(|headers| headers["x-token"] == "a b"));

        lab.env(
            "OTEL_EXPORTER_OTLP_CERTIFICATE",
            lab.root.join("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE"),
        );
        lab.proxied().run(&["plan"]).ok().says("the trace is incomplete");
        assert!(receiver.take().is_empty(), "spans went to a server that is not trusted");

        let mut plan = lab.unset("OTEL_EXPORTER_OTLP_CERTIFICATE").proxied().command(&["plan"]);
        plan.env("SSL_CERT_FILE", lab.root.join("OTEL_EXPORTER_OTLP_CERTIFICATE")).run().ok();
        assert_eq!(rewrites(&receiver.take()), 2, "the system's authorities are the default");
    }
}

#[test]
fn nothing_is_sent_when_tracing_is_off_or_the_trace_is_not_sampled() {
    let receiver = Receiver::start();
    let mut lab = drifted(Cli::Terraform);
    set(&mut lab, receiver.env(Protocol::Http));
    let unsampled = format!("00-{CALLER_TRACE}-{CALLER_SPAN}-00");
    for (name, value) in [
        ("OTEL_SDK_DISABLED", "true"),
        ("OTEL_TRACES_EXPORTER", "none"),
        ("OTEL_TRACES_SAMPLER", "always_off"),
        ("TRACEPARENT", &unsampled),
    ] {
        lab.proxied().command(&["plan"]).env(name, value).run().ok();
        assert!(receiver.headers().is_empty(), "{name}");
    }
    assert_eq!(lab.log().iter().filter(|line| line["trace_id"].is_null()).count(), 8);
    lab.proxied().run(&["plan"]).ok();
    assert_eq!(rewrites(&receiver.take()), 2);
}

#[test]
fn the_clis_own_spans_join_the_trace_on_request() {
    let receiver = Receiver::start();
    let mut lab = drifted(Cli::Tofu);
    set(&mut lab, receiver.env(Protocol::Http));
    lab.env("OTEL_TRACES_EXPORTER", "otlp");
    for (setting, senders) in [("", 1), ("1", 2)] {
        lab.env("TRUEPLAN_TRACE_CLI", setting).proxied().run(&["plan"]).ok();
        let batches = receiver.take();
        let scopes = batches.iter().flat_map(|batch| &batch.scope_spans);
        let ours: BTreeSet<_> =
            scopes.map(|of| of.scope.as_ref().unwrap().name == "trueplan").collect();
        let traces: BTreeSet<_> = spans(&batches).iter().map(|span| &span.trace_id).collect();
        assert_eq!((ours.len(), traces.len(), rewrites(&batches)), (senders, 1, 2));
    }
}

#[test]
fn thousands_of_rewrites_all_arrive() {
    let receiver = Receiver::start();
    let mut lab =
        Lab::framework(&rule("equivalent case", "attributes = [tags[*]]; as = [\"case\"]"));
    let tagged = |value| {
        let tags = format!("tags = {{for n in range(1000) : n => \"{value}\"}}");
        lab.thing("a", &tags).thing("b", &tags).thing("c", &tags)
    };
    tagged("a").direct().apply();
    tagged("A");
    set(&mut lab, receiver.env(Protocol::Grpc));
    lab.proxied().run(&["plan"]).ok().says("No changes");
    assert_eq!((lab.log().len(), rewrites(&receiver.take())), (3000, 3000));
}

/// Takes connections into its queue and never answers.
struct Hanging(TcpListener);

impl Hanging {
    fn for_lab(lab: &mut Lab) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        lab.env(
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            format!("http://{}", listener.local_addr().unwrap()),
        );
        // No limit, so that only trueplan's own limit can end a run.
        lab.env("OTEL_EXPORTER_OTLP_TIMEOUT", "0");
        Self(listener)
    }

    fn connections(&self) -> usize {
        self.0.incoming().map_while(Result::ok).count()
    }
}

#[test]
fn only_the_run_itself_waits_for_a_hanging_collector() {
    let mut lab = drifted(Cli::Terraform);
    lab.env("OTEL_TRACES_EXPORTER", "otlp");
    for protocol in ["grpc", "http/protobuf"] {
        let collector = Hanging::for_lab(lab.env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol));
        let done = lab.proxied().run(&["plan", "-detailed-exitcode"]).code(0);
        assert_eq!(done.stderr.matches("the collector did not answer in time").count(), 1);
        assert_eq!(collector.connections(), 1);
    }
}

#[test]
fn a_collector_that_is_down_or_misconfigured_never_fails_a_run() {
    let mut lab = drifted(Cli::Terraform);
    let down = format!("127.0.0.1:{}", free_port());
    lab.env("OTEL_EXPORTER_OTLP_CERTIFICATE", "missing.pem");
    for (protocol, endpoint, cause) in [
        ("grpc", format!("http://{down}"), "Check the collector"),
        ("http/protobuf", format!("http://{down}"), "Check the collector"),
        (
            "grpc",
            format!("https://{down}"),
            "cannot read the file in OTEL_EXPORTER_OTLP_CERTIFICATE",
        ),
        ("http/protobuf", format!("http://me:s3cr3t @{down}"), "is not valid"),
    ] {
        lab.env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint);
        lab.proxied().run(&["plan", "-detailed-exitcode"]).code(0).says(cause).omits("s3cr3t");
    }
}

#[test]
fn the_proxies_of_a_plain_cli_share_one_trace_and_one_wait() {
    let mut lab = drifted(Cli::Terraform);
    lab.trueplan(&["install"]).ok();

    let _collector = Hanging::for_lab(&mut lab);
    let done = lab.direct().command(&["plan", "-detailed-exitcode"]).env("TF_LOG", "debug").run();
    let count = |words| done.stderr.matches(words).count();
    assert_eq!(count("did not answer in time"), 1);
    assert!(count("already failed in this run") >= 2);
    done.code(0);

    let receiver = Receiver::start();
    set(&mut lab, receiver.env(Protocol::Grpc));
    lab.direct().run(&["plan"]).ok();
    let batches = receiver.take();
    assert_eq!(rewrites(&batches), 2);
    assert!(spans(&batches).iter().filter(|span| span.name == "launch").count() >= 3);
    let traces: BTreeSet<_> = spans(&batches).iter().map(|span| hex(&span.trace_id)).collect();
    assert_eq!(json!(traces), json!([lab.log().pop().unwrap()["trace_id"]]));
}
