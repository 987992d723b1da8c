use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::Format::{self, Json as JSON, Yaml as YAML};
use super::{Unreadable, Unwritable};
use crate::value::{NULL, Value};

/// Each row is the configured text, the live text, and what is written for the value of that last.
fn assert_writes(format: Format, rows: &[(&str, &str, &str)]) {
    for (configured, live, expected) in rows {
        let value = format.read(expected).unwrap();
        assert_eq!(
            format.write(&value, configured, live).as_deref(),
            Some(*expected),
            "{configured}"
        );
    }
}

#[test]
fn reading_is_strict() {
    for (format, text) in [
        (JSON, r#"{"a":1,"a":1}"#),
        (JSON, "1 2"),
        (JSON, ""),
        (YAML, "a: 1\na: 1"),
        (YAML, "a\n---\nb"),
    ] {
        assert!(format.read(text).is_err(), "{} {text}", format.name());
    }
    assert_eq!(YAML.read("a: [1, x]"), JSON.read(r#"{"a":[1,"x"]}"#));
    assert_ne!(YAML.read("no"), YAML.read("'no'"));
    assert_ne!(YAML.read("# é\na: | # é\n  é"), YAML.read("a: |\n  é\n"));
    assert_eq!(YAML.read("a: |\n  x\nb: |-\n  z"), YAML.read("{a: \"x\\n\", b: z}"));
}

#[test]
fn json_keeps_its_order_digits_escapes_and_layout() {
    assert_writes(
        JSON,
        &[
            (
                r#"{"z":1.10,"i":"a","h":"\u003c"}"#,
                r#"{"h": "<", "i": "b", "z": 1.1}"#,
                r#"{"z":1.10,"i":"b","h":"\u003c"}"#,
            ),
            (
                r#"{"a":1}"#,
                r#"{"z": 1e3, "b": {"y": 1.50, "x": []}}"#,
                r#"{"a":1,"z":1e3,"b":{"y":1.50,"x":[]}}"#,
            ),
            ("[1]", "[123456789012345678901234567890]", "[123456789012345678901234567890]"),
            (r#"{"a": 1, "b": 2, "c": 3}"#, "{}", r#"{"b": 2}"#),
            (r#"{"a": 1}"#, r#"{"b":[1,2]}"#, r#"{"a": 1, "b": [1, 2]}"#),
            (r#"{"n":1}"#, r#"{"n":9}"#, r#"{"n":5}"#),
            (
                "{\n\t\"a\": []\n}\n",
                r#"{"a":[{"b":1}]}"#,
                "{\n\t\"a\": [\n\t\t{\n\t\t\t\"b\": 1\n\t\t}\n\t]\n}\n",
            ),
            ("[\r\n  1\r\n]", "[2.0]", "[\r\n  1,\r\n  2.0\r\n]"),
            (
                r#"[{"n":"a","v":1.0,"i":1},{"v":2.0,"n":"b","i":1}]"#,
                r#"[{"i":7.0,"n":"b"},{"n":"c"},{"i":8.0,"n":"a"}]"#,
                r#"[{"v":2.0,"n":"b","i":7.0},{"n":"a","v":1.0,"i":8.0},{"n":"c"}]"#,
            ),
            (" null ", "[1]", " [1] "),
        ],
    );
}

#[test]
fn yaml_keeps_its_comments_quoting_and_style() {
    assert_writes(
        YAML,
        &[
            (
                "# é\nz:   a # why\n\n# b\nb: no\n",
                "z: web:7",
                "# é\nz:   web:7 # why\n\n# b\nb: no\n",
            ),
            ("a: 'x'\nb: \"x\"\nc: x\n", "{}", "a: 'it''s'\nb: \"q\"\nc: \"no\"\n"),
            (
                "a: 1\n",
                "d: 2001-01-01\nc: 0123\non: no\nb: 1.10\nf: 2.00\n",
                "a: 1\nd: 2001-01-01\nc: 0123\non: no\nb: 1.10\nf: 2.00\n",
            ),
            (
                "- \"groups\":\n  - \"people\"\n  \"role\": \"ops\"\n",
                "- {role: pool, groups: [nodes]}",
                "- \"groups\":\n  - \"people\"\n  \"role\": \"ops\"\n- \"role\": \"pool\"\n  \"groups\":\n  - \"nodes\"\n",
            ),
            ("l:\n  - a # 1\n  # 2\n  - b\n  - c\n", "{}", "l:\n  # 2\n  - b\n  - a # 1\n"),
            ("- a: 1\n  b: 2\n", "[]", "- b: 2\n"),
            ("l:\n- a\nm: []\nk:\n", "{}", "l: []\nm:\n- a\nk:\n  b: 1\n"),
            ("s: >-\n  one\n  two\nk: 1\n", "k: 2", "s: >-\n  one\n  two\nk: 2\n"),
            ("s: | # c\n  # one\nk: 1", "{}", "s: |\n  two\n\n  three\nk: 1"),
            ("s: x # c\n", "{}", "s: \"a\\nb\" # c\n"),
            ("s: |\n  x\nk: 1", "{}", "s: \"x\\n\""),
            ("s: x", "{}", "s: \"a\\n\""),
            (
                "f: {a: 1, b: [x, 'z']} # c\n",
                "{}",
                "f: {a: 2, b: [x, 'z', \"p:q\"], c: {d: e}} # c\n",
            ),
            (
                "%YAML 1.1\n---\r\na: 1\r\n...\r\n",
                "{}",
                "%YAML 1.1\n---\r\na: 1\r\nb: 2\r\n...\r\n",
            ),
            ("\u{feff}a: 1\n", "{}", "\u{feff}a: 1\nb: \"\\u2028\"\n"),
            ("# none", "a: 1", "# none\na: 1\n"),
            ("a: &x [1]\nb: *x\nc: !Ref d\n", "c: !Ref e", "a: &x [1]\nb: *x\nc: !Ref e\n"),
            ("a: 1\n", "x: &x [1.10]\nb: *x", "a: 1\nb:\n- 1.10\n"),
        ],
    );
}

#[test]
fn aliases_are_expanded_and_merges_made() {
    for (text, meaning) in [
        ("a: &x [1]\nb: *x", "{a: [1], b: [1]}"),
        ("a: &x {k: 1, l: 1}\nb: {<<: *x, l: 2}", "{a: {k: 1, l: 1}, b: {k: 1, l: 2}}"),
        ("k: 2\n<<: {k: 1, l: 1}", "{k: 2, l: 1}"),
        ("<<: [{k: 1}, {k: 2, l: 2}]", "{k: 1, l: 2}"),
        ("<<: {<<: {k: 1, l: 1}, l: 2}", "{k: 1, l: 2}"),
        ("<<: {k: {a: 1}}\nk: {b: 1}", "{k: {b: 1}}"),
        ("<<: {k: 1}\nk:", "{k: null}"),
        ("!!merge <<: {on: 1}", "{on: 1}"),
        ("<<: []", "{}"),
    ] {
        assert_eq!(YAML.read(text).unwrap(), YAML.read(meaning).unwrap(), "{text}");
    }
    assert_eq!(YAML.read("'<<': {k: 1}"), JSON.read(r#"{"<<":{"k":1}}"#));
    for text in ["<<: 1", "<<:", "<<: no", "<<: [[]]", "<<: !t {}", "<<: {}\n<<: {}", "&x {<<: *x}"]
    {
        assert_eq!(YAML.read(text), Err(Unreadable::Malformed), "{text}");
    }
    let level = |n| format!("a{0}: &a{0} {{<<: [*a{n}, *a{n}]}}\n", n + 1);
    let bomb = "a0: &a0 {k: 1}\n".to_owned() + &(0..60).map(level).collect::<String>();
    assert_eq!(YAML.read(&bomb), Err(Unreadable::TooMany));
}

#[test]
fn a_change_to_an_anchor_or_an_alias_stays_in_its_place() {
    let rows = [
        ("a: &x 1\nb: *x # c\n", "a: 2\nb: 1 # c\n"),
        ("a: &x 3.10\nb: [*x]\n", "b: [3.10]\n"),
        ("a: &x 'p'\nb: *x\nc: *x\n", "a: &x 'p'\nb: 'q'\nc: *x\n"),
        ("a: &x [1]\nb: *x\n", "a: &x [1]\nb:\n- 2\n"),
        ("a: &x\n  z: 1.10\n  k: 1\nb: *x\n", "a: &x\n  z: 1.10\n  k: 2\nb:\n  z: 1.10\n  k: 1\n"),
        ("a: &x 1\nb: &y [*x]\nc: *y\n", "a: 2\nb: &y [1]\nc: *y\n"),
        ("a: &x [&y 1, 2]\nb: *y\n", "a: &x [&y 1, 3]\nb: *y\n"),
        ("a: &x 1\nb: &x 2\nc: *x\n", "a: &x 1\nc: 2\n"),
        ("- &x {k: 1}\n- b\n- [*x]\n", "- [{k: 1}]\n- b\n- &x {k: 1}\n"),
        ("a: &x !Ref p\nb: *x\n", "a: 1\nb: !Ref p\n"),
        ("a: &x 1\nb: !If [*x]\nc: 1\n", "a: &x 1\nb: !If [*x]\nc: 2\n"),
    ];
    assert_writes(YAML, &rows.map(|(configured, expected)| (configured, "{}", expected)));
}

#[test]
fn a_merge_stays_while_all_that_it_gives_is_wanted() {
    let base = "a: &x {k: 1, l: 1.10}\nb:\n  <<: *x\n  m: 1\n";
    let rows = [
        (base, "a: &x {k: 1, l: 1.10}\nb:\n  <<: *x\n  m: 2\n"),
        (base, "a: &x {k: 1, l: 1.10}\nb:\n  <<: *x\n  m: 1\n  k: 2\n"),
        (base, "a: &x {k: 1, l: 1.10}\nb:\n  m: 1\n  l: 1.10\n"),
        (base, "a: &x {k: 2, l: 1.10}\nb:\n  m: 1\n  k: 1\n  l: 1.10\n"),
        (base, "b:\n  m: 1\n  k: 1\n  l: 1.10\n"),
        ("<<: {k: 1, l: 1}\nk: 2\n", "l: 1\n"),
        ("{<<: [{k: 1}, {k: 2}]}", "{<<: [{k: 1}, {k: 2}], k: 2}"),
        ("a: &x {k: 1}\n<<: *x\n", "a: &x {k: 2}\nk: 1\n"),
        ("a: {<<: &x {k: 1}}\nb: *x\n", "a: {<<: &x {k: 1}, k: 2}\nb: *x\n"),
        ("a: 1\n", "a: 1\n\"<<\": 2\n"),
    ];
    assert_writes(YAML, &rows.map(|(configured, expected)| (configured, "{}", expected)));
    assert_writes(YAML, &[("a: 1\n", "<<: {b: 1.10}", "a: 1\nb: 1.10\n")]);
}

#[test]
fn what_cannot_be_written_is_refused_by_its_cause() {
    for (configured, wanted, why) in [
        ("? a\n: 1\n", "a: 2\n", Unwritable::Key),
        ("&k a: 1\nb: *k\n", "a: 2\nb: a\n", Unwritable::Key),
        ("a: &x 1\nb: !If [*x]\n", "a: 2\nb: !If\n- 1\n", Unwritable::Value),
        ("a: |\n  unended", "b: 1\na: |\n  unended", Unwritable::Layout),
    ] {
        let [ours, live] = [configured, wanted].map(|text| YAML.open(text, &NULL).unwrap());
        assert_eq!(ours.rewrite(&live.value, &live), Err(why), "{configured}");
    }
    assert_eq!(YAML.write(&NULL, "a: [", "a: 1"), None);
    assert_eq!(JSON.write(&Value::unknown(crate::value::Type::String), "1", "2"), None);
}

#[test]
fn a_long_list_is_turned_round() {
    let list = |order: &mut dyn Iterator<Item = u32>, image| -> String {
        order.map(|n| format!("- name: n{n} # {n}\n  image: {image}\n")).collect()
    };
    let live = list(&mut (0..20_000).rev(), "b");
    assert_writes(YAML, &[(&list(&mut (0..20_000), "a"), &live, &live)]);
}

fn documents() -> impl Strategy<Value = Json> {
    let words = [
        "no", "0123", "1.10", "~", "", "a: b", "a #b", "- a", "x\n", "x\n\n y", "'\"\\", "é\u{85}",
        "web:1",
    ];
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (0..4).prop_map(Json::from),
        prop::sample::select(words.to_vec()).prop_map(Json::from),
        "[a-c ,:#\n\\[]{0,4}".prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::btree_map("[a-c]|no|1|<<", inner, 0..4)
                .prop_map(|fields| json!(fields)),
        ]
    })
}

proptest! {
    /// Each result is the configured text of the next step, so the writer also meets its own styles.
    #[test]
    fn any_value_is_written_over_any_text(steps in prop::collection::vec(documents(), 2..5)) {
        let starts = [
            (JSON, steps[0].to_string()),
            (JSON, format!("{:#}", steps[0])),
            (YAML, format!("{:#}", steps[0])),
            (YAML, "# top\na: 1 # one\n\n# two\nb:\n  - 'x'\n  - c: |\n      text\n".to_owned()),
            (YAML, "a: &x\n  a: &y 1\n  b: [*y]\nb:\n  <<: *x\n  c: *x\nc: [{<<: [*x]}]\n".to_owned()),
        ];
        for (format, mut text) in starts {
            for step in &steps {
                let live = step.to_string();
                let value = JSON.read(&live).unwrap();
                let written = format.write(&value, &text, &live);
                prop_assert!(written.is_some(), "{live} over {text}");
                text = written.unwrap();
                prop_assert_eq!(format.read(&text), Ok(value));
            }
        }
    }
}
