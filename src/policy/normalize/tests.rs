use super::*;
use crate::policy::Kind;
use crate::policy::tests::{rule, value};
use crate::value::Type;

/// Each row is normalisers, and groups of spellings: equal within a group, different between.
fn assert_groups(names: &[&str], groups: &[&[&str]], read: fn(&str) -> Value) {
    let normalizers = Normalizers::named(names).unwrap();
    let all: Vec<_> = (groups.iter().enumerate())
        .flat_map(|(group, spellings)| spellings.iter().map(move |spelling| (group, spelling)))
        .map(|(group, spelling)| {
            (group, spelling, normalizers.apply(&read(spelling)).expect(spelling))
        })
        .collect();
    for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        assert_eq!(a.2 == b.2, a.0 == b.0, "{names:?}: {:?} and {:?}", a.1, b.1);
    }
}

fn texts(name: &str, groups: &[&[&str]], unreadable: &[&str]) {
    assert_groups(&[name], groups, |text| text.into());
    for text in unreadable {
        assert_eq!(
            Normalizers::named(&[name]).unwrap().apply(&(*text).into()),
            None,
            "{name}: {text}"
        );
    }
}

#[test]
fn json() {
    let groups: &[&[&str]] = &[
        &[r#"{"a":1,"b":"é"}"#, "{ \"b\": \"\\u00e9\",\n \"a\": 1.0 }\n"],
        &["80", "8e1"],
        &["\"80\""],
        &[r#"{"$serde_json::private::Number":"80"}"#],
        &["12345678901234567890123"],
        &["12345678901234567890124"],
        &["0.10000000000000000001"],
        &["0.1"],
        &["[1,2]"],
        &["[2,1]"],
        &["{}"],
        &[r#"{"a":null}"#],
        &["null"],
        &["\"null\""],
    ];
    texts(
        "json",
        groups,
        &["", "{} x", "{}{}", r#"{"a":1,"a":1}"#, "[1,]", "01", r#"{"\u0000document":null}"#],
    );
}

#[test]
fn yaml() {
    let groups: &[&[&str]] = &[
        &[
            "a: [1, x]\nb: ~",
            "---\n# note\nb:\na:\n  - 1\n  - 'x'\n",
            "{\"a\": [1, \"x\"], \"b\": null}",
        ],
        &["a: &n [1]\nb: *n", "a: [1]\r\nb: [1]\r\n"],
        &["<<: {a: 1}\na: 2\nb: 3", "{<<: {a: 1}, b: 3, a: 2}"],
        &["a: 2\n<<: {a: 1}\nb: 3"],
        &["'<<': {a: 1}\na: 2\nb: 3"],
        &["a: 2\n'<<': {a: 1}\nb: 3"],
        &["a: 2\nb: 3"],
        &["true", "True"],
        &["'true'", "!!str true"],
        &["on"],
        &["'on'"],
        &["yes"],
        &["10", "+10"],
        &["'10'"],
        &["10.0"],
        &["010"],
        &["'010'"],
        &["8"],
        &["1e1"],
        &["1_0"],
        &["'1_0'"],
        &["1:30"],
        &["'1:30'"],
        &["2020-01-01"],
        &["'2020-01-01'"],
        &["1.2.3", "'1.2.3'"],
        &["1: a"],
        &["'1': a"],
        &["on: a"],
        &["'on': a"],
        &["!Ref a"],
        &["!Sub a"],
        &["a"],
        &["|\n  a\n"],
        &["a\n---\nb", "---\n'a'\n---\nb\n"],
        &["a\n---\nc"],
        &["[a, b]"],
        &["", "# nothing"],
    ];
    texts("yaml", groups, &["a: 1\na: 2", "a: [", "*x", "&x [*x]", "a\0b", "a: 1\n b: 2"]);
}

#[test]
fn iam_policy() {
    let groups: &[&[&str]] = &[
        &[
            r#"{"Statement":{"Sid":"","Effect":"Allow","Action":"s3:Get*","Principal":{"AWS":"111122223333"}}}"#,
            r#"{"Statement":[{"Effect":"Allow","Action":["S3:get*"],"Principal":{"AWS":["arn:aws:iam::111122223333:root"]}}]}"#,
        ],
        &[
            r#"{"Statement":{"Effect":"Deny","Action":"s3:Get*","Principal":{"AWS":"111122223333"}}}"#,
        ],
        &[
            r#"{"Statement":{"Effect":"Allow","NotAction":"s3:Get*","Principal":{"AWS":"111122223333"}}}"#,
        ],
        &[
            r#"{"Statement":[{"Resource":["a","b"]},{"Sid":"x"}]}"#,
            r#"{"Statement":[{"Sid":"x"},{"Resource":["b","a"]}]}"#,
        ],
        &[r#"{"Statement":[{"Resource":["A","b"]},{"Sid":"x"}]}"#],
        &[
            r#"{"Statement":{"Condition":{"Bool":{"k":true}}}}"#,
            r#"{"Statement":{"Condition":{"Bool":{"k":["true"]}}}}"#,
        ],
        &[r#"{"Statement":{"Condition":{"Bool":{"k":"false"}}}}"#],
        &[r#"{"Statement":{"Principal":"*"}}"#],
        &[r#"{"Statement":{"Principal":{"AWS":"*"}}}"#],
        &[r#"{"Version":"2012-10-17","Statement":{"Principal":"*"}}"#],
    ];
    texts("iam_policy", groups, &["[]", "x"]);
}

#[test]
fn amounts() {
    texts("number", &[&["1", "1.0", "01", "1e0"], &["1.00000000000000000001"]], &["", "1 ", "0x1"]);
    let sizes: &[&[&str]] =
        &[&["2g", "2048m", "2G", "2gb", "2 GiB", "2147483648"], &["0.5g", "512m"], &["2000m"]];
    texts("size", sizes, &["g", "2x", "-1g", "2ib", ""]);
    let quantities: &[&[&str]] = &[
        &["500m", "0.5", "5e-1"],
        &["1Gi", "1024Mi"],
        &["1G", "1000M", "1e9"],
        &["1M"],
        &["1m"],
        &["1E", "1e18"],
    ];
    texts("quantity", quantities, &["1K", "1gi", "Gi", "1e"]);
    let durations: &[&[&str]] = &[
        &["1h30m", "90m", "1.5h", "5400", "5400.000s", "PT1H30M", "PT90M"],
        &["1d", "24h0m0s", "P1D"],
        &["1ms", "1000us", "0.001s"],
        &["-1m", "-60"],
        &["1m", "PT1M"],
        &["P1M"],
        &["P30D"],
        &["P1Y", "P12M"],
    ];
    texts("duration", durations, &["", "h", "1h30", "1M", "P", "PT", "P1H", "PT1S1M"]);
}

#[test]
fn names_and_addresses() {
    texts("case", &[&["Éa", "éA"], &["ea"]], &[]);
    texts("whitespace", &[&["a b", " a\t\r\n b\n"], &["ab"]], &[]);
    texts("dns_name", &[&["A.example.", "a.example"], &["a.example.."], &["."], &[""]], &[]);
    let addresses: &[&[&str]] = &[
        &["2001:DB8:0:0::0001", "2001:db8::1"],
        &["2001:0db8::/32", "2001:db8:0::/32"],
        &["10.0.0.0/8"],
        &["10.0.0.1/8"],
        &["10.0.0.1"],
        &["::ffff:10.0.0.1"],
    ];
    texts("ip", addresses, &["010.0.0.1", "10.0.0.0/33", "10.0.0.0/08", "host"]);
}

#[test]
fn collections() {
    let cased: &[&[&str]] =
        &[&[r#"{ k = ["A", null] }"#, r#"{ k = ["a", null] }"#], &[r#"{ K = ["a", null] }"#]];
    assert_groups(&["case"], cased, value);
    let unordered: &[&[&str]] =
        &[&["[1, [2, 3]]", "[[2, 3], 1]"], &["[1, [3, 2]]"], &["[1, 1, [2, 3]]"]];
    assert_groups(&["unordered"], unordered, value);
    let empty: &[&[&str]] =
        &[&["null", "\"\"", "[]", "{}"], &["0"], &["false"], &["[[]]"], &["[null]"]];
    assert_groups(&["empty"], empty, value);
    assert_groups(&["json"], &[&["null"], &["\"null\""]], value);
    assert_groups(&["json", "unordered"], &[&["\"[1,2]\"", "\"[2,1]\""]], value);
    assert_groups(&["unordered", "json"], &[&["\"[1,2]\""], &["\"[2,1]\""]], value);
    assert_groups(&["yaml", "empty"], &[&["null", "\"\"", "\"{}\""], &["\"a: {}\""]], value);
    let unknown = Value::tuple([Value::unknown(Type::String)]);
    assert_eq!(Normalizers::named(&["case"]).unwrap().apply(&unknown), None);
}

#[test]
fn ignoring_leaves_out_only_what_it_names() {
    let text = "equivalent \"e\" {\nresource = \"t\"\nattributes = a\nas = \"json\"\nignoring = [p[*].id, \"**.*_at\"]\n}";
    let Kind::Equivalent(equivalent) = rule(text).kind else { panic!() };
    let normal = equivalent
        .normalizers
        .apply(&r#"{"id":1,"made_at":2,"p":[{"id":3,"q":{"id":4,"seen_at":5}}]}"#.into());
    assert_eq!(normal, Some(value("{ id = 1, p = [{ q = { id = 4 } }] }")));
}

#[test]
fn oversized_documents_are_refused_by_name() {
    let refusal = |name, text: String| {
        Normalizers::named(&[name]).unwrap().try_apply(&text.into()).unwrap_err()
    };
    let aliases = |line: fn(usize) -> String, count| {
        (0..count).map(line).fold("a0: &a0 x\n".to_owned(), |all, line| all + &line)
    };
    for name in ["json", "yaml"] {
        assert_eq!(refusal(name, "[".repeat(100_000) + &"]".repeat(100_000)), Unreadable::TooDeep);
        assert_eq!(refusal(name, " ".repeat(MAX_DOCUMENT_BYTES + 1)), Unreadable::TooLarge);
    }
    assert_eq!(refusal("yaml", "- ".repeat(100_000)), Unreadable::TooDeep);
    assert_eq!(
        refusal("yaml", aliases(|n| format!("a{0}: &a{0} [*a{n}, *a{n}]\n", n + 1), 60)),
        Unreadable::TooMany
    );
    assert_eq!(
        refusal("yaml", aliases(|n| format!("a{0}: &a{0} [*a{n}]\n", n + 1), 500)),
        Unreadable::TooDeep
    );
}

#[test]
fn every_name_is_a_normaliser() {
    assert!(Normalizers::named(Normalizers::NAMES).is_some());
    assert!(Normalizers::named(&["jsno"]).is_none());
}
