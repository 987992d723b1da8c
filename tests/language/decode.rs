//! `decode`: the paths of an `own` or a `protect` go on inside a string.

use crate::support::*;

const IMAGE: &str = "decode = { json = [description] }; attributes = [description.image]";
const UPDATE: &str = "update test_thing.a: description";

fn pipeline(extra: &str) -> String {
    rule("own pipeline", &format!("{IMAGE}; {extra}"))
}

fn task(image: &str, cpu: u32) -> String {
    format!(r#"{{"image":"{image}","cpu":{cpu}}}"#)
}

/// The argument that configures this text.
fn document(text: &str) -> String {
    format!("description = {text:?}")
}

/// Applies the image `v1` to each object, and has the pipeline deploy `v2`.
fn deployed<'a>(lab: &'a Lab, names: &[&str]) -> &'a Lab {
    names.iter().for_each(|name| _ = lab.thing(name, &document(&task("v1", 1))));
    lab.proxied().apply();
    names.iter().for_each(|name| _ = lab.drift(name, json!({ "description": task("v2", 1) })));
    lab
}

#[test]
fn one_field_is_kept_and_every_other_change_arrives() {
    for lab in Lab::both(&pipeline("")) {
        deployed(&lab, &["a"]).direct().plan().assert_known(&[UPDATE]);
        lab.proxied().plan().assert_empty();
        assert_eq!(lab.logged(), ["pipeline kept description.image"]);

        lab.thing("a", &document(&task("v1", 2))).proxied().plan().assert_known(&[UPDATE]);
        lab.drift("a", json!({ "description": task("v3", 1) })).proxied().apply_saved();
        assert_eq!(lab.cloud.get("a")["description"], task("v3", 2));

        lab.drift("a", json!({ "description": task("v4", 9) })).proxied().apply();
        assert_eq!(lab.cloud.get("a")["description"], task("v4", 2));
        lab.thing("a", &document(&task("mine", 2))).proxied().apply();
        assert_eq!(lab.cloud.get("a")["description"], task("mine", 2));
        lab.thing("a", &document(r#"{"cpu":2}"#)).proxied().apply();
        assert_eq!(lab.cloud.get("a")["description"], r#"{"cpu":2}"#);
    }
}

#[test]
fn the_live_bytes_stay_or_else_the_configured_order_and_digits_are_sent() {
    let text = |image: &str, cpu: u8| {
        format!(r#"{{"z":12345678901234567890123,"image":"{image}","ratio":1.10,"cpu":{cpu}}}"#)
    };
    let live = r#"{ "cpu": 1, "image": "v2", "ratio": 1.1, "z": 12345678901234567890123 }"#;
    for lab in Lab::both(&pipeline("")) {
        lab.thing("a", &document(&text("v1", 1))).proxied().apply();
        lab.thing("a", &(document(&text("v1", 1)) + "; size = 3"));
        lab.drift("a", json!({ "description": live })).proxied().apply();
        assert_eq!(lab.cloud.get("a")["description"], live);
        lab.thing("a", &document(&text("v1", 2))).proxied().apply();
        assert_eq!(lab.cloud.get("a")["description"], text("v2", 2));
        lab.drift("a", json!({ "description": text("v2", 2).replace("0123,", "0124,") }));
        lab.proxied().plan().assert_known(&[UPDATE]);
    }
}

#[test]
fn what_does_not_parse_as_an_object_or_a_list_leaves_the_difference() {
    let lives = [
        ("cut", r#"{"image":"v2","cpu":1"#),
        ("empty", ""),
        ("repeated", r#"{"image":"v2","cpu":9,"cpu":1}"#),
        ("scalar", "7"),
        ("trailing", r#"{"image":"v2","cpu":1} {"cpu":9}"#),
    ];
    let lab = Lab::framework(&pipeline(""));
    deployed(&lab, &lives.map(|(name, _)| name));
    lives.iter().for_each(|(name, text)| _ = lab.drift(name, json!({ "description": text })));
    lab.proxied().apply();
    assert_eq!(
        lab.live("description", lives.map(|(name, _)| name)),
        [(); 5].map(|()| task("v1", 1))
    );
}

#[test]
fn elements_of_a_yaml_list_go_by_their_identity() {
    let body = r#"decode = { yaml = [tags.roles] }; elements = [tags.roles]
        match_by = [tags.roles[*].arn]; keep_if = element.group == "nodes""#;
    let role = |arn: &str, group: &str| format!("- arn: {arn}\n  group: {group}\n");
    let roles = |text: &str| format!("tags = {{ roles = {text:?} }}");
    let [admin, ops, node] = [role("admin", "us"), role("ops", "us"), role("node", "nodes")];
    for lab in Lab::both(&rule("own roles", body)) {
        let set = |parts: &[&str]| lab.drift("a", json!({ "tags": { "roles": parts.concat() } }));
        lab.thing("a", &roles(&format!("{admin}{ops}"))).proxied().apply();
        set(&[&node, &admin, &ops]).proxied().plan().assert_empty();
        set(&[&node, &admin, &ops, &role("intruder", "masters")]);
        lab.thing("a", &roles(&admin)).proxied().apply();
        assert_eq!(lab.cloud.get("a")["tags"]["roles"], format!("{node}{admin}"));
        lab.thing("a", &roles(&format!("# Ours.\n{admin}"))).proxied().apply();
        let live = lab.cloud.get("a")["tags"]["roles"].to_string();
        assert!(live.contains("# Ours.") && live.contains("nodes"), "{live}");
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn a_reference_that_goes_on_reads_the_document_and_one_that_ends_there_is_the_string() {
    let when =
        r#"when = prior.description.image != "latest" && startswith(config.description, "{")"#;
    let lab = Lab::framework(&pipeline(when));
    deployed(&lab, &["a"]).proxied().plan().assert_empty();
    lab.drift("a", json!({ "description": task("latest", 1) }));
    lab.proxied().plan().assert_known(&[UPDATE]).output.omits("Warning: trueplan");
}

#[test]
fn a_protected_field_is_hidden_by_no_rule_and_its_neighbour_can_be() {
    let mut lab = Lab::framework(&pipeline(""));
    let protect = "decode = { json = [description] }; attributes = [description.cpu]";
    lab.organisation(&rule("protect cpu", protect));
    deployed(&lab, &["a"]).proxied().plan().assert_empty();
    lab.policy(&rule("own all", "attributes = [description]; on_edit = \"keep\""));
    lab.proxied().plan().assert_empty();

    for live in [task("v2", 9), "{image: v2, cpu: 9}".into(), r#"{"image":"v2"}"#.into()] {
        lab.drift("a", json!({ "description": live }));
        for (head, body) in [
            ("own all", r#"attributes = [description]; on_edit = "keep""#),
            (
                "own yaml",
                r#"decode = { yaml = [description] }; attributes = [description.cpu, description.image]; on_edit = "keep""#,
            ),
            ("equivalent any", r#"attributes = [description]; same = true; results = true"#),
            ("equivalent sent", r#"attributes = [description]; same = true; send = "configured""#),
        ] {
            let plan = lab.policy(&rule(head, body)).proxied().plan().assert_known(&[UPDATE]);
            let sent = plan["test_thing.a"].after["description"].as_str().unwrap();
            assert!(sent.contains(r#""cpu":1"#), "{head} over {live} sends {sent}");
        }
    }
}

#[test]
fn a_protected_string_is_protected_throughout() {
    let mut lab = Lab::sdk(&pipeline(""));
    lab.organisation(&rule("protect all", "attributes = [description]"));
    deployed(&lab, &["a"]).proxied().apply();
    assert_eq!(lab.cloud.get("a")["description"], task("v1", 1));
    assert_eq!(lab.logged(), ["pipeline protected description.image"]);
}

#[test]
fn a_deny_judges_the_text_that_is_sent() {
    let when = r#"when = action == "update" && jsondecode(planned.description).image == "v2""#;
    let lab =
        Lab::sdk(&(pipeline("") + &rule("deny v2", &format!(r#"{when}; message = "Not v2.""#))));
    deployed(&lab, &["a"]).thing("a", &document(&task("v1", 2)));
    lab.proxied().try_apply().failed().says("Not v2.");
    lab.drift("a", json!({ "description": task("v3", 1) })).proxied().apply();
    assert_eq!(lab.cloud.get("a")["description"], task("v3", 2));
}

#[test]
fn it_keeps_to_its_address_and_changes_nothing_in_audit_mode() {
    let audited = rule("own audited", &format!(r#"{IMAGE}; mode = "audit""#));
    let lab = Lab::framework(&(pipeline(r#"address = "test_thing.a""#) + &audited));
    deployed(&lab, &["a", "b"]).proxied().apply();
    assert_eq!(lab.live("description", ["a", "b"]), [task("v2", 1), task("v1", 1)]);
    assert!(lab.logged().contains(&"audited kept description.image".into()));
}

#[test]
fn an_unknown_text_is_judged_during_the_apply() {
    for lab in Lab::both(&pipeline("")) {
        let unknown = |text: String| format!("description = {}", later(&format!("{text:?}")));
        deployed(&lab, &["a", "b"]);
        lab.thing("a", &unknown(task("v1", 2))).thing("b", &unknown(task("mine", 2)));
        lab.proxied().plan();
        lab.proxied().apply_saved();
        assert_eq!(lab.live("description", ["a", "b"]), [task("v2", 2), task("mine", 2)]);
    }
}

#[test]
fn taking_away_ignore_changes_is_no_edit() {
    for lab in Lab::both(&pipeline("")) {
        let ignoring = "; size = 3; lifecycle { ignore_changes = [description] }";
        deployed(&lab, &["a"]).thing("a", &(document(&task("v1", 1)) + ignoring)).proxied().apply();
        lab.thing("a", &document(&task("v1", 2))).proxied().apply();
        assert_eq!(lab.cloud.get("a")["description"], task("v2", 2));
    }
}

#[test]
fn a_kept_field_spares_the_object_and_is_lost_or_handed_on_when_another_replaces_it() {
    let body = "decode = { json = [image] }; attributes = [image.image]";
    let handing = format!(r#"{body}; on_replace = "keep"; address = "test_thing.b""#);
    let losing = format!(r#"{body}; address = "test_thing.a""#);
    for lab in Lab::both(&(rule("own losing", &losing) + &rule("own handing", &handing))) {
        let configure = |cpu| {
            let body = format!("image = {:?}", task("v1", cpu));
            lab.thing("a", &body).thing("b", &body).proxied()
        };
        configure(1).apply();
        let live = json!({ "image": task("v2", 1) });
        lab.drift("a", live.clone()).drift("b", live).proxied().plan().assert_empty();
        configure(2).apply();
        assert_eq!(lab.live("image", ["a", "b"]), [task("v1", 2), task("v2", 2)]);
        assert!(lab.logged().contains(&"losing lost image.image".into()));
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn an_object_from_before_the_rule_can_be_adopted() {
    let lab = Lab::sdk(&pipeline(""));
    lab.thing("a", &document(&task("v1", 1))).direct().apply();
    lab.drift("a", json!({ "description": task("v2", 1) })).proxied().plan().assert_empty();
    lab.direct().run(&["apply", "-refresh-only", "-auto-approve"]).ok();
    lab.proxied().plan().assert_known(&[UPDATE]).output.says("adopt");
    lab.adopt(&["--yes"], &[]).ok().says("description.image").omits("v2");
    lab.proxied().plan().assert_empty();
}

#[test]
fn nothing_inside_a_document_is_shown_unasked_nor_ever_inside_a_sensitive_one() {
    let text =
        |pin: u32, key: &str| format!(r#"{{"pin":{pin},"top":{pin},"keys":{{"{key}":true}}}}"#);
    for (attribute, shown) in [("description", false), ("password", true), ("description", true)] {
        let inside = format!("decode = {{ json = [{attribute}] }}; show_values = {shown}");
        let rules = [
            ("own kept", format!("attributes = [{attribute}.pin]; elements = [{attribute}.keys]")),
            (
                "own bounded",
                format!("attributes = [{attribute}.top]; clamp = [null, 4 * prior.size]"),
            ),
            (
                "own broken",
                format!(
                    "attributes = [size]; when = startswith(prior.{attribute}.keys, prior.{attribute}.pin)"
                ),
            ),
        ];
        let lab = Lab::framework(
            &rules.map(|(head, it)| rule(head, &format!("{inside}; {it}"))).concat(),
        );
        lab.thing("a", &format!("{attribute} = {:?}", text(73737373, "hush-1"))).proxied().apply();
        lab.drift("a", json!({ attribute: text(91919191, "theirs") }));
        let explained = lab.trueplan(&["explain", "--", "terraform", "plan"]).ok();
        let planned = lab.proxied().run(&["plan", "-json"]).ok();
        let replaced =
            lab.edit("a.tf", "\"a\"\n", "\"b\"\n").proxied().run(&["plan", "-json"]).ok();
        let written = lab.written(&planned) + &lab.written(&replaced)
            // It names the leaf, as Terraform's own plan does.
            + &explained.stdout.replace("description.keys.hush-1:", "");
        let leak = written
            .lines()
            .find(|it| ["73737373", "91919191", "hush"].iter().any(|secret| it.contains(secret)));
        assert_eq!(leak.is_some(), attribute == "description" && shown, "{attribute}: {leak:?}");
        assert_eq!(written.contains("theirs"), attribute != "password");
        let logged = lab.logged();
        assert!(
            logged.iter().any(|it| it.starts_with("bounded clamped")),
            "{attribute}: {logged:?}"
        );
    }
}
