mod answers;
mod drift;
mod results;
mod unknowns;

use serde_json::{Value as Json, json};

use super::*;
use crate::engine::Answer;
use crate::policy::{Layer, Source, compile};
use crate::value::{Attribute, Block, Nested, Nesting, Node, Type, Value};

/// The schema that fits `sample`. A list of objects is a block list, and `tags` is a map.
fn schema(sample: &Json) -> Block {
    let attribute = |name: &str, value: &Json| match value {
        Json::Array(items) if items[0].is_object() => Attribute::nested(Nested {
            nesting: if name.ends_with("_set") { Nesting::Set } else { Nesting::List },
            block: schema(&items[0]),
            is_block: true,
            single: ["spec", "metadata"].contains(&name),
        }),
        _ => Attribute {
            sensitive: name.starts_with("hidden"),
            required: name == "filename",
            ..Attribute::optional(match value {
                Json::Bool(_) => Type::Bool,
                Json::Number(_) => Type::Number,
                Json::Array(_) => Type::List(Type::String.into()),
                Json::Object(_) => Type::Map(Type::String.into()),
                _ => Type::String,
            })
        },
    };
    let fields = sample.as_object().unwrap().iter();
    Block {
        attributes: fields.map(|(name, v)| (name.as_str().into(), attribute(name, v))).collect(),
    }
}

/// `json` as a value of `schema`, with `unknown` for each `"?"`.
fn typed(json: &Json, schema: &Block, unknown: &Value) -> Value {
    fn replace(value: &Value, node: Node<'_>, unknown: &Value) -> Value {
        match value.as_str() {
            Some("?") => unknown.clone(),
            _ => value.map_children(node, |child, node| replace(child, node, unknown)),
        }
    }
    replace(&Value::from_typed_json(json, &schema.ty()).unwrap(), schema.root(), unknown)
}

/// `"?"` in `planned` is an unknown, which the configuration leaves out.
fn found(type_name: &str, [stored, prior, planned]: [&Json; 3], written: Option<&Json>) -> Finding {
    found_for(
        User { workspace: "stage", is_applied: false },
        type_name,
        [stored, prior, planned],
        written,
    )
}

fn found_for(
    user: User,
    type_name: &str,
    [stored, prior, planned]: [&Json; 3],
    written: Option<&Json>,
) -> Finding {
    let schema = schema(prior);
    let known = |json| typed(json, &schema, &Value::null());
    let answer = Answer {
        planned: typed(planned, &schema, &Value::unknown(Type::String)),
        requires_replace: Vec::new(),
        legacy: false,
    };
    let found = finding(
        &Observation {
            addresses: &[],
            written: written.map(known).as_ref(),
            type_name,
            schema: &schema,
            stored: Some(&known(stored)),
            prior: &known(prior),
            config: &known(planned),
            answer: &answer,
            action: Action::Update,
            rewritten: &answer,
            needs_attention: false,
        },
        user,
    );
    let found = found.unwrap();
    assert!(!serde_json::to_string(&found.guarded).unwrap().contains("s3cr3t"), "{found:?}");
    found
}

/// A line for each suggestion that has a rule.
fn lines(suggestions: &[Suggestion]) -> Vec<String> {
    let line = |Suggestion { path, rule, .. }: &Suggestion| {
        let Sketch { form, match_by, kept, sign, if_read, risk, needs_adopt, partners, .. } =
            rule.as_ref().ok()?;
        let confidence =
            if risk.is_some() { "Risky".into() } else { format!("{:?}", form.confidence) };
        let mut words: Vec<String> =
            [confidence.split('(').next()?, form.kind.name()].map(Into::into).into();
        words.push(path.to_string());
        words.extend(match_by.iter().map(|identity| format!("by {identity}")));
        words.extend(kept.iter().map(|name| format!("keeps {name}")));
        words.extend(form.settings.iter().map(|(name, value)| format!("{name}={value}")));
        words.extend(partners.iter().filter(|it| *it != path).map(|it| format!("and {it}")));
        words.extend(needs_adopt.then(|| "(adopt)".into()));
        words.extend(sign.iter().map(|_| "(sign)".into()));
        words.extend(if_read.first().map(|_| "(if read)".into()));
        Some(words.join(" "))
    };
    suggestions.iter().filter_map(line).collect()
}

/// The rules for an object that may have a sensitive variable in it.
fn suggested(type_name: &str, stored: &Json, prior: &Json, planned: &Json) -> Vec<String> {
    let found = found(type_name, [stored, prior, planned], None);
    assert!(!found.guarded.is_empty(), "there is neither a rule nor a reason");
    lines(&found.guarded)
}

fn edited(from: Json, to: Json) -> Vec<String> {
    suggested("x_thing", &from, &from, &to)
}

fn drifted(type_name: &str, from: Json, to: Json) -> Vec<String> {
    suggested(type_name, &from, &to, &from)
}

/// As [`drifted`], for an object that has none.
fn drifted_openly(from: Json, to: Json) -> Vec<String> {
    lines(&found("x_thing", [&from, &to, &from], None).open)
}

#[test]
fn each_spelling_is_recognised_and_its_real_twin_is_not() {
    let statement = |action: Json| json!(json!({"Statement": [{"Action": action}]}).to_string());
    for (live, noise, real, expected) in [
        (
            json!(r#"{"a":"s3cr3t"}"#),
            json!(r#"{ "a": "s3cr3t" }"#),
            json!(r#"{"a":1}"#),
            r#"Proven as=["json"]"#,
        ),
        (
            statement(json!("a:B")),
            statement(json!(["a:B"])),
            statement(json!("*")),
            r#"Proven as=["iam_policy"]"#,
        ),
        (json!("::1"), json!("0::1"), json!("::2"), r#"Proven as=["ip"]"#),
        (
            json!("s3cr3t"),
            json!("s3cr3t\r\n"),
            json!("s3cr3t\n#"),
            "Unproven same=chomp(old) == chomp(new)",
        ),
        (json!("a: 1\nb: 2"), json!("b: 2\na: 1"), json!("b: 1\na: 2"), r#"Unproven as=["yaml"]"#),
        (json!("Gp3"), json!("gp3"), json!("gp2"), r#"Unproven as=["case"]"#),
        (json!("a.test."), json!("a.test"), json!("b.test"), r#"Unproven as=["dns_name"]"#),
        (json!("a b"), json!("a  b"), json!("a\n  b"), r#"Unproven as=["whitespace"]"#),
        (json!("1.0"), json!("1"), json!("10"), r#"Unproven as=["number"]"#),
        (json!("300s"), json!("5m"), json!("6m"), r#"Unproven as=["duration"]"#),
        (json!("1Gi"), json!("1024Mi"), json!("1G"), r#"Unproven as=["quantity"]"#),
        (json!("2g"), json!("2048m"), json!("4g"), r#"Unproven as=["size"]"#),
        (json!(["a", "b"]), json!(["b", "a"]), json!(["b"]), r#"Unproven as=["unordered"]"#),
        (json!(""), json!(null), json!("a"), r#"Unproven as=["empty"]"#),
    ] {
        let expected = expected.replacen(' ', " equivalent v ", 1);
        assert_eq!(edited(json!({"v": live}), json!({"v": noise})), [expected]);
        assert_eq!(edited(json!({"v": live}), json!({"v": real})), [""; 0], "{real}");
    }
}

#[test]
fn nothing_is_assumed_of_secrets_security_settings_or_versions() {
    for (name, live, configured) in [
        ("hidden", json!("s3cr3t"), json!("S3cr3t")),
        ("password", json!("s3cr3t"), json!("s3cr3t\n")),
        ("allowed_ranges", json!(["a", "b"]), json!(["b", "a"])),
        ("args", json!(["a", "b"]), json!(["b", "a"])),
        ("hidden", json!("s3cr3t"), json!("s3cr3t\n")),
        ("cpu", json!("1m"), json!("1M")),
        ("engine_version", json!("1.10"), json!("1.1")),
    ] {
        assert_eq!(edited(json!({name: live}), json!({name: configured})), [""; 0], "{name}");
    }
}

#[test]
fn a_file_gets_a_rule_for_its_kind_alone() {
    let file = |content| json!({"filename": "s3cr3t.json", "content": content});
    assert_eq!(
        edited(file("{}"), file("{ }")),
        [r#"Proven equivalent content as=["json"] when=endswith(config.filename, ".json")"#]
    );
}

#[test]
fn a_pack_is_named_only_where_its_rule_would_act() {
    let pack = |max| {
        let group = |n| json!({"desired_capacity": n, "min_size": 1, "max_size": max});
        let found = found("aws_autoscaling_group", [&group(2), &group(5), &group(2)], None);
        found.open[0].pack.as_ref().map(packs::PackRule::mention)
    };
    assert!(pack(9).unwrap().contains("aws_autoscaling_capacity"));
    assert_eq!(pack(3), None);
}

#[test]
fn normalisers_are_chained_and_tried_on_each_key() {
    for (live, configured, expected) in [
        (json!(["A", "b"]), json!(["B", "a"]), r#"v as=["case", "unordered"]"#),
        (
            json!(["b.test.", "a.test."]),
            json!(["a.test", "b.test"]),
            r#"v as=["dns_name", "unordered"]"#,
        ),
        (json!(r#"["a","b"]"#), json!(r#"["b", "a"]"#), r#"v as=["json", "unordered"]"#),
        (json!({"k": "A  b"}), json!({"k": "a b"}), r#"v[*] as=["case", "whitespace"]"#),
    ] {
        assert_eq!(
            edited(json!({"v": live}), json!({"v": configured})),
            [format!("Unproven equivalent {expected}")]
        );
    }
    assert_eq!(edited(json!({"v": ["A", "b"]}), json!({"v": ["c", "a"]})), [""; 0]);
}
