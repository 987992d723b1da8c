//! With an empty policy, nothing tells a run through trueplan from one without it.

use crate::support::*;

const FIRST: &str = r#"
provider "test" { region = "north" }
provider "test" {
  alias  = "south"
  region = "south"
}
variable "text" { default = "first" }
ephemeral "test_token" "t" { seed = var.text }
data "test_thing" "found" { name = "found" }

resource "test_thing" "a" {
  name        = "a"
  description = provider::test::shout(var.text)
  size        = data.test_thing.found.size
  max_size    = 123456789012345678901234567890.5
  token_wo    = ephemeral.test_token.t.value
  password    = "é${var.text}"
  manifest    = { list = tolist([1, 2]), tuple = [var.text, null, 0.1], set = toset(["b", "a"]) }
  tags        = { "a.b/c" = var.text }
  rule { name = "r" }
  member { name = "m" }
  site "eu" { replicas = 2 }
}

resource "test_thing" "dependent" {
  provider = test.south
  name     = "dependent"
  image    = "from-${test_thing.a.etag}"
}

import {
  to = test_thing.imported
  id = "found"
}
resource "test_thing" "imported" { name = "found" }
output "region" { value = test_thing.dependent.provider_region }
"#;

const BEFORE_THE_MOVES: &str = r#"
resource "test_thing" "old" { name = "renamed" }
resource "test_relic" "old" { name = "converted" }
resource "test_thing" "deleted" { name = "deleted" }
"#;

const AFTER_THE_MOVES: &str = r#"
moved {
  from = test_thing.old
  to   = test_thing.renamed
}
moved {
  from = test_relic.old
  to   = test_thing.converted
}
resource "test_thing" "renamed" { name = "renamed" }
resource "test_thing" "converted" { name = "converted" }
"#;

/// Plans and applies, and returns the plan and the state without what differs between any two runs.
fn round(lab: &Lab, route: Route) -> [Value; 2] {
    let mut plan = route.plan().json;
    route.apply_saved();
    plan["timestamp"].take();
    if let Some(unordered) = plan["relevant_attributes"].as_array_mut() {
        unordered.sort_by_key(Value::to_string);
    }
    let mut state = lab.state_file();
    state["lineage"].take();
    state["serial"].take();
    [plan, state]
}

/// Plays `story` without and with trueplan, in labs of their own.
fn assert_same(cli: Cli, providers: &[Provider], story: impl Fn(&Lab, Route) -> Vec<Value>) {
    let [plain, proxied] = [(); 2].map(|()| Lab::new(cli, providers));
    proxied.policy("");
    let (expected, found) = (story(&plain, plain.direct()), story(&proxied, proxied.proxied()));
    let cache = proxied.files("../cache");
    assert!(!cache.is_empty(), "the proxy left no sign that it ran");
    for (expected, found) in expected.iter().zip(&found) {
        assert_eq!(found, expected, "with {cli:?} and {providers:?}");
    }
    assert_eq!(proxied.logged(), [""; 0]);
    proxied.assert_nothing_left();
}

fn every_feature(lab: &Lab, route: Route) -> Vec<Value> {
    lab.cloud.put("found", &json!({ "id": "found", "name": "found", "size": 3 }));
    lab.write("main.tf", FIRST).write("moves.tf", BEFORE_THE_MOVES);
    let first = round(lab, route);
    lab.write("moves.tf", AFTER_THE_MOVES).var("text", "second");
    let second = round(lab, route);
    assert_eq!(lab.cloud.get("a")["token_wo"], "token-second");
    assert_eq!(lab.cloud.get("a")["description"], "SECOND");
    assert_eq!(lab.state_file()["outputs"]["region"]["value"], "south");

    let received = ["ReadResource", "PlanResourceChange", "ApplyResourceChange"].map(|rpc| {
        let calls = lab.cloud.calls(rpc).into_iter();
        let mut calls: Vec<_> = calls
            .map(|call| json!([call["prior"], call["config"], call["planned"], call["private"]]))
            .collect();
        calls.sort_by_key(Value::to_string);
        Value::from(calls)
    });
    first.into_iter().chain(second).chain(received).collect()
}

#[test]
fn protocol_6_with_every_feature() {
    Cli::BOTH.into_iter().for_each(|cli| assert_same(cli, &[TEST], every_feature));
}

#[test]
fn protocol_5_with_every_feature() {
    for cli in Cli::BOTH {
        assert_same(cli, &[TEST5], |lab, route| {
            lab.cloud.switch("sdk", true);
            every_feature(lab, route)
        });
    }
}

#[test]
fn real_providers() {
    let config = r#"
        variable "text" { default = "first" }
        ephemeral "random_password" "p" { length = 8 }
        resource "time_static" "t" { rfc3339 = "2020-02-12T06:36:13Z" }
        resource "local_file" "f" {
          filename = "f.txt"
          content  = "${var.text} ${provider::time::rfc3339_parse(time_static.t.rfc3339).year}"
        }
        data "local_file" "f" { filename = local_file.f.filename }
        output "read" { value = data.local_file.f.content }
    "#;
    for cli in Cli::BOTH {
        assert_same(cli, &[LOCAL, RANDOM, TIME], |lab, route| {
            let seen = round(lab.write("main.tf", config), route);
            assert_eq!(lab.read("f.txt"), "first 2020");
            seen.into()
        });
    }
}

#[test]
fn an_sdk_logs_only_if_the_cli_would_show_it() {
    let lab = Lab::framework("");
    lab.thing("a", "").init();
    for (name, value, expected) in [
        ("TF_LOG", "", json!("off")),
        ("TF_LOG", "debug", Value::Null),
        ("TF_LOG_PROVIDER", "trace", Value::Null),
        ("TF_LOG_SDK", "warn", json!("warn")),
    ] {
        lab.proxied().command(&["plan"]).env(name, value).run().ok();
        let launch = lab.cloud.calls("launch").pop().unwrap();
        assert_eq!(launch["sdk_log"], expected, "{name}");
        assert_eq!(launch["framework_log"], json!(value.is_empty().then_some("off")), "{name}");
    }

    let lab = Lab::new(Cli::Terraform, &[RANDOM]);
    lab.write("main.tf", "resource \"random_pet\" \"p\" {}\n").init();
    lab.proxied().command(&["plan"]).env("TF_LOG", "trace").run().ok().says("sdk.proto");
}
