//! The rule that cures an inconsistent result.

use super::*;

fn cured(planned: Json, actual: Json) -> Option<String> {
    let schema = schema(&actual);
    let [planned, actual] =
        [planned, actual].map(|json| typed(&json, &schema, &Value::unknown(Type::String)));
    let (config, planned, actual) = (&planned, &planned, &actual);
    cure::Outcome {
        type_name: "x_thing",
        schema: &schema,
        config,
        planned,
        actual,
        is_public: false,
    }
    .cure()
}

#[test]
fn a_cure_names_each_place_and_no_key_or_value() {
    let thing = |id, ttl| json!({"id": id, "limits": {"s3cr3t": ttl}, "rule": [{"ttl": "1s"}, {"ttl": ttl}], "spec": [{"ttl": ttl}]});
    assert_eq!(
        cured(thing("?", "5m"), thing("s3cr3t", "300s")).unwrap(),
        r#"equivalent "x_thing_limits_duration" {
  resource   = "x_thing"
  attributes = [limits[*], rule[*].ttl, spec[0].ttl]
  as         = ["duration"]
  results    = true
}
"#
    );
    let text = cured(thing("?", "5m"), thing("a", "300s")).unwrap();
    assert!(compile(&[Source::new("cure", text, Layer::Project)]).is_ok());
    let rules = |a, b| json!({"rule": [{"name": a}, {"name": b}]});
    assert!(cured(rules("a", "b"), rules("b", "a")).unwrap().contains("[rule]"));
}

#[test]
fn each_part_gets_the_cure_of_its_shape() {
    let named = |names: &[&str]| json!({"rule": Json::from_iter(names.iter().map(|name| json!({"name": name})))});
    for (planned, actual, expected) in [
        (
            json!({"a": "5m", "b": "{}"}),
            json!({"a": "300s", "b": "{ }"}),
            &[r#"["duration"]"#, r#"["json"]"#][..],
        ),
        (
            json!({"a": {"s3cr3t": "1"}}),
            json!({"a": {"s3cr3t": "1", "l": "1"}}),
            &[r#"[a["l"]]"#, "new == null"],
        ),
        (named(&["s3cr3t"]), named(&["mesh", "s3cr3t"]), &[r#"if !(item.name == "mesh")"#]),
    ] {
        let text = cured(planned, actual).unwrap();
        assert!(expected.iter().all(|it| text.contains(it)) && !text.contains("s3cr3t"), "{text}");
        assert!(compile(&[Source::new("cure", text, Layer::Project)]).is_ok());
    }
}

#[test]
fn there_is_no_cure_unless_all_that_is_rejected_has_one() {
    for (planned, actual) in [
        (json!({"a": "?", "b": "x"}), json!({"a": "1", "b": "x"})),
        (json!({"a": "5m", "b": "x"}), json!({"a": "300s", "b": "y"})),
        (json!({"a": ["?", "5m"]}), json!({"a": ["1s", "300s"]})),
        (json!({"hidden": "s3cr3t"}), json!({"hidden": "S3CR3T"})),
    ] {
        assert_eq!(cured(planned, actual.clone()), None, "{actual}");
    }
}

#[test]
fn a_cure_that_is_wider_than_its_evidence_or_hides_a_security_setting_is_held_back() {
    for (planned, actual, doubt) in [
        (json!({"a": {"s3cr3t": "q"}}), json!({"a": {"s3cr3t": "x/q"}}), "Keys may be secret"),
        (json!({"role": "q"}), json!({"role": "x/q"}), "security setting"),
    ] {
        let text = cured(planned, actual).unwrap();
        assert!(text.contains(doubt) && text.lines().all(|it| it.starts_with('#')), "{text}");
    }
}
