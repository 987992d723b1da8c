//! What a path selects, and how `match_by` pairs elements.

use crate::support::*;

#[test]
fn reach_into_every_shape() {
    let paths = r#"hosts[0], rule[*].port, site["eu"].replicas, network.cidr, scaling.desired,
        nodes[*].cpus, pools["*"].size, manifest.spec.replicas"#;
    let lab = Lab::framework(&rule("own all", &format!("attributes = [{paths}]")));
    lab.thing(
        "a",
        r#"hosts = ["a", "b"]; rule { name = "r"; port = 1 }; network { cidr = "a" }
        site "eu" { replicas = 1 }; site "us" { replicas = 1 }; scaling = { min = 1, desired = 1 }
        nodes = [{ name = "n", cpus = 1 }]; pools = { p = { size = 1 } }
        manifest = { spec = { replicas = 1, image = "v1" } }"#,
    );
    lab.proxied().apply();
    let set = |pointers: &[&str], value: Value| {
        for pointer in pointers {
            lab.cloud.edit("a", |live| *live.pointer_mut(pointer).unwrap() = value.clone());
        }
    };
    set(&["/hosts/0", "/network/cidr"], json!("x"));
    set(&["/rule/0/port", "/site/eu/replicas", "/scaling/desired", "/nodes/0/cpus"], json!(7));
    set(&["/pools/p/size", "/manifest/value/spec/replicas"], json!(7));
    lab.proxied().plan().assert_empty();

    set(&["/hosts/1", "/manifest/value/spec/image"], json!("x"));
    set(&["/site/us/replicas", "/scaling/min"], json!(7));
    let neighbours = "hosts.1 manifest.spec.image scaling.min site.us.replicas";
    lab.proxied().plan().assert_known(&[&format!("update test_thing.a: {neighbours}")]);
    lab.proxied().apply_saved();
    assert_eq!(
        lab.cloud.get("a")["manifest"]["value"]["spec"],
        json!({ "replicas": 7, "image": "v1" })
    );
    assert_eq!(lab.cloud.get("a")["hosts"], json!(["x", "b"]));
}

#[test]
fn in_a_key_only_the_star_is_special() {
    let lab = Lab::framework(&rule("own k8s", r#"attributes = [tags["k8s.io/*"], tags["a?"]]"#));
    lab.thing("a", r#"tags = { team = "web" }"#).proxied().apply();
    lab.drift("a", json!({ "tags": { "team": "web", "k8s.io/a/b.c": "1", "a?": "1" } }));
    lab.proxied().plan().assert_empty();
    lab.drift(
        "a",
        json!({ "tags": { "team": "web", "k8s.io/a": "1", "k8sxio/a": "1", "ab": "1" } }),
    );
    lab.proxied().plan().assert_known(&["update test_thing.a: tags.ab tags.k8sxio/a"]);
}

#[test]
fn a_quoted_path_takes_wildcards_in_names_and_depth() {
    let lab = Lab::framework(&rule("equivalent ids", r#"attributes = ["**.*_id"]; as = ["case"]"#));
    lab.thing(
        "a",
        r#"network { subnet_id = "ab"; cidr = "ab" }; manifest = { a = [{ vpc_id = "ab" }] }"#,
    );
    lab.proxied().apply();
    lab.edit("a.tf", "_id = \"ab\"", "_id = \"AB\"").proxied().plan().assert_empty();
    lab.edit("a.tf", "\"ab\"", "\"AB\"")
        .proxied()
        .plan()
        .assert_known(&["update test_thing.a: network.cidr"]);
}

#[test]
fn match_by_pairs_by_identity_and_picks_by_it() {
    let body = r#"attributes = [rule["auto-*"].port, member["bot"].role]
        match_by = [rule[*].name, member[*].name]"#;
    for lab in Lab::both(&rule("own picked", body)) {
        let config = r#"rule { name = "auto-1"; port = 1 }; rule { name = "mine"; port = 2 }
            member { name = "bot"; role = "a" }; member { name = "me"; role = "a" }"#;
        lab.thing("a", config).proxied().apply();
        lab.cloud.edit("a", |live| {
            live["rule"][0]["port"] = json!(7);
            live["member"][0]["role"] = json!("x");
        });
        lab.proxied().plan().assert_empty();

        lab.cloud.edit("a", |live| {
            live["rule"][1]["port"] = json!(8);
            live["member"][1]["role"] = json!("x");
        });
        lab.thing("a", &format!(r#"rule {{ name = "auto-0"; port = 3 }}; {config}"#))
            .proxied()
            .apply();
        let live = lab.cloud.get("a");
        assert_eq!([0, 1, 2].map(|at| &live["rule"][at]["port"]), [3, 7, 2]);
        assert_eq!([0, 1].map(|at| &live["member"][at]["role"]), ["x", "a"]);
    }
}

#[test]
fn duplicate_identities_pair_with_nothing() {
    let lab = Lab::framework(&rule(
        "own ports",
        "attributes = [rule[*].port]; match_by = [rule[*].name]",
    ));
    let block = |name| format!("rule {{ name = \"{name}\"; port = 1 }}; ");
    lab.thing("a", &["twin", "twin", "single"].map(block).concat()).proxied().apply();
    lab.cloud.edit("a", |live| (0..3).for_each(|at| live["rule"][at]["port"] = json!(7)));
    lab.proxied().plan().assert_known(&["update test_thing.a: rule.0.port rule.1.port"]);
}

#[test]
fn a_missing_step_inside_a_value_is_no_error() {
    let paths = r#"attributes = [tags["absent"], rule[5].port, manifest.no.such.field]"#;
    let lab = Lab::framework(&rule("own absent", paths));
    lab.thing("a", "manifest = { a = 1 }").proxied().apply();
    lab.thing("a", "manifest = { a = 2 }");
    lab.proxied().plan().assert_known(&["update test_thing.a: manifest.a"]);
    assert_eq!(lab.logged(), [""; 0]);
}

#[test]
fn write_only_attributes_are_never_touched() {
    let lab =
        Lab::framework(&rule("own tokens", r#"attributes = ["token_*", size]; on_edit = "keep""#));
    lab.thing("a", r#"size = 2; token_wo = "first""#).proxied().apply();
    lab.drift("a", json!({ "size": 7 }));
    lab.thing("a", r#"size = 2; max_size = 9; token_wo = "second""#).proxied().apply();
    assert_eq!(lab.cloud.get("a")["token_wo"], "second");
    assert_eq!(lab.logged(), ["tokens kept size"]);
    assert!(!lab.read("terraform.tfstate").contains("second"));
}
