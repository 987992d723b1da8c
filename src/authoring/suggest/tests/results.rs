//! The rule that cures an inconsistent result.

use super::*;

fn cured(planned: Json, actual: Json) -> Option<String> {
    let schema = schema(&actual);
    let [planned, actual] =
        [planned, actual].map(|json| typed(&json, &schema, &Value::unknown(Type::String)));
    cure("x_thing", &schema, &planned, &actual)
}

#[test]
fn a_cure_names_each_place_and_no_key_or_value() {
    let thing = |id, ttl| json!({"id": id, "limits": {"s3cr3t": ttl}, "rule": [{"ttl": "1s"}, {"ttl": ttl}], "spec": [{"ttl": ttl}]});
    assert_eq!(
        cured(thing("?", "5m"), thing("s3cr3t", "300s")).unwrap(),
        r#"equivalent "x_thing_results_duration" {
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
fn there_is_no_cure_unless_one_normaliser_explains_all_that_is_rejected() {
    for (planned, actual) in [
        (json!({"a": "?", "b": "x"}), json!({"a": "1", "b": "x"})),
        (json!({"a": "5m", "b": "x"}), json!({"a": "300s", "b": "y"})),
        (json!({"a": "5m", "b": "{}"}), json!({"a": "300s", "b": "{ }"})),
        (json!({"a": {"k": "5m"}}), json!({"a": {"k": "300s", "l": "1s"}})),
        (json!({"a": ["?", "5m"]}), json!({"a": ["1s", "300s"]})),
        (json!({"hidden": "s3cr3t"}), json!({"hidden": "S3CR3T"})),
    ] {
        assert_eq!(cured(planned, actual.clone()), None, "{actual}");
    }
}
