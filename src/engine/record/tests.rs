use super::*;
use crate::engine::tests::shorthand::{object, schema};
use crate::engine::tests::{policy, rules};

fn tree(json: &str) -> Option<Tree> {
    serde_json::from_str(&json.replace('\'', "\"")).unwrap()
}

/// Runs `look` under one `own` rule with these arguments.
fn under<T>(own: &str, look: impl Fn(&Rules<'_>, &OwnedPath<'_>) -> T) -> T {
    let policy = policy(&format!("own \"o\" {{\nresource = \"thing\"\n{own}\n}}"));
    let rules = rules(&policy, &schema());
    look(&rules, &OwnedPath::of(&rules).next().unwrap())
}

#[test]
#[rustfmt::skip]
fn a_tree_holds_another_exactly_or_with_more() {
    let table = [
        // whole, part, and whether it holds: exactly, with more attributes, with more of all
        ("'a'", "'a'", [true, true, true]),
        ("'a'", "'b'", [false, false, false]),
        ("'a'", "'?'", [true, true, true]),
        ("'?'", "'a'", [false, false, false]),
        ("null", "null", [true, true, true]),
        ("'a'", "null", [false, false, false]),
        ("{'x': 'a', 'y': 'a'}", "{'x': 'a'}", [false, true, true]),
        ("{'x': 'a'}", "{'x': 'a', 'y': 'a'}", [false, false, false]),
        ("{'x': 'a'}", "{'x': '?'}", [true, true, true]),
        ("[['k', 'a'], ['l', 'b']]", "[['l', 'b'], ['k', 'a']]", [true, true, true]),
        ("[['k', 'a'], ['l', 'b']]", "[['k', 'a']]", [false, false, true]),
        ("[['k', 'a']]", "[['k', 'b']]", [false, false, false]),
        ("[['k', 'a']]", "[['', '?']]", [true, true, true]),
        ("[['', {'x': 'a', 'y': 'a'}]]", "[['', {'x': 'a'}]]", [false, true, true]),
    ];
    for (whole, part, want) in table {
        let got = [Closeness::Exact, Closeness::MoreAttributes, Closeness::MoreOfAll]
            .map(|closeness| Tree::holds(tree(whole).as_ref(), tree(part).as_ref(), closeness));
        assert_eq!(got, want, "{whole} and {part}");
    }
}

#[test]
#[rustfmt::skip]
fn merging_adds_what_only_the_second_tree_has() {
    for (first, second, want) in [
        ("null", "'b'", "'b'"),
        ("'a'", "'b'", "'a'"),
        ("{'x': 'a'}", "{'x': 'b', 'y': 'b'}", "{'x': 'a', 'y': 'b'}"),
        ("[['k', {'x': 'a'}]]", "[['l', 'b'], ['k', {'y': 'b'}]]", "[['k', {'x': 'a', 'y': 'b'}], ['l', 'b']]"),
        ("[['', 'a']]", "[['', 'a'], ['', 'b']]", "[['', 'a'], ['', 'b']]"),
    ] {
        assert_eq!(Tree::merge(tree(first), tree(second)), tree(want), "{first} and {second}");
    }
}

#[test]
#[rustfmt::skip]
fn a_stored_entry_may_be_the_spelling_of_a_missing_one() {
    for (ours, stored, want) in [
        ("[['k', '']]", "[['k', ''], ['l', '']]", "[['k', '']]"),
        ("[['K', ''], ['m', '']]", "[['k', ''], ['m', ''], ['', 'a']]", "[['K', ''], ['m', ''], ['k', '']]"),
        ("[['', 'a']]", "[['k', '']]", "[['', 'a']]"),
        ("{'x': [['0', [['K', '']]]]}", "{'x': [['0', [['k', '']]]]}", "{'x': [['0', [['K', ''], ['k', '']]]]}"),
    ] {
        let mut got = tree(ours).unwrap();
        got.add_respelt(&tree(stored).unwrap());
        assert_eq!(Some(got), tree(want), "{ours} and {stored}");
    }
}

#[test]
#[rustfmt::skip]
fn a_configuration_is_cut_down_to_the_path() {
    let table = [
        // `#` is a digest.
        ("attributes = [size]", "size: 2, name: a", "{'size':'#'}"),
        ("attributes = [size]", "size: ?", "{'size':'?'}"),
        ("attributes = [size]", "name: a", "null"),
        ("attributes = [token]", "token: t", "null"),
        ("attributes = [name]", "name: \"\"", "{'name':'#'}"),
        ("attributes = [tags]", "tags: {a: x, b: null}", "{'tags':[['#','#']]}"),
        ("attributes = [tags.a]", "tags: {a: x, b: x}", "{'tags':[['#','#']]}"),
        ("elements = [tags]", "tags: {a: x}", "{'tags':[['#','']]}"),
        ("elements = [hosts]", "hosts: [a, a]", "{'hosts':[['#',''],['#','']]}"),
        ("attributes = [hosts]", "hosts: [null, a]", "{'hosts':[['0',''],['1','#']]}"),
        ("attributes = [network]", "network: {}", "{'network':{}}"),
        ("attributes = [network.port]", "network: {name: a}", "null"),
        ("attributes = [manifest.a.b]", "manifest: {a: 1}", "{'manifest':[['#',[]]]}"),
        ("attributes = [rule[*].port]", "rule: [{name: a}, {port: 1}]", "{'rule':[['0',''],['1',{'port':'#'}]]}"),
        ("attributes = [rule[0].port]", "rule: [{port: 1}, {port: 1}]", "{'rule':[['0',{'port':'#'}],['1','']]}"),
        ("attributes = [rule[*].port]", "rule: [{name: a}]", "null"),
        ("attributes = [rule[*].port]\nmatch_by = [rule[*].name]", "rule: [{name: a}, {name: b, port: 1}]", "{'rule':[['#',[]],['#',{'port':'#'}]]}"),
        ("elements = [rule]\nmatch_by = [rule[*].name]", "rule: [{name: a, port: 1}]", "{'rule':[['#','']]}"),
        ("elements = [rule[\"a\"]]\nmatch_by = [rule[*].name]", "rule: [{name: a}, {name: b}]", "{'rule':[['#','']]}"),
        ("attributes = [member[*].port]", "member: [{name: a, port: 1}]", "{'member':[['',{'name':'#','port':'#'}]]}"),
        ("attributes = [site[*].port]", "site: {a: {name: a}, b: {port: 1}}", "{'site':[['#',[]],['#',{'port':'#'}]]}"),
    ];
    let digests = regex::Regex::new("[A-Za-z0-9+/]{16}").unwrap();
    for (own, config, want) in table {
        let got = under(own, |rules, path| Digester::new(&Salt::default(), path).of(&rules.schema, &object(config)));
        let got = serde_json::to_string(&got).unwrap().replace('"', "'");
        assert_eq!(digests.replace_all(&got, "#"), want, "{own} of {config}");
    }
}

#[test]
fn a_digest_depends_on_the_salt_and_not_on_the_order_of_a_set() {
    let of = |salt: &Salt, config: &str| {
        under("attributes = [groups]", |rules, path| {
            Digester::new(salt, path).of(&rules.schema, &object(config))
        })
    };
    let salts = [[1; 12].into(), [2; 12].into(), Salt::derived(&["a"]), Salt::derived(&["b"])];
    let trees =
        std::collections::BTreeSet::from_iter(salts.iter().map(|salt| of(salt, "groups: [a, b]")));
    assert_eq!(trees.len(), salts.len());
    assert_eq!(of(&salts[0], "groups: [a, b]"), of(&salts[0], "groups: [b, a]"));
}

#[test]
#[rustfmt::skip]
fn the_providers_plan_is_recorded_only_where_it_chose_a_known_value() {
    for (own, config, planned, want) in [
        ("attributes = [size]", "", "size: 1", true),
        ("attributes = [size]", "size: 1", "size: 1, id: i", false),
        ("attributes = [size]", "", "size: ?", false),
        ("attributes = [size]", "", "id: i", false),
        ("attributes = [name]", "", "name: a", false),
        ("attributes = [rule]", "rule: [{name: a}]", "rule: [{name: a, uid: u}]", true),
    ] {
        let entry = under(own, |rules, path| {
            let [config, planned] = [config, planned].map(object);
            Record::assumed(rules, [&config, &planned, &planned], &Salt::default()).entry(path)
        });
        assert_eq!((entry.planned.is_some(), entry.applied.is_some()), (want, !config.is_empty()), "{own}: {planned}");
    }
}

#[test]
#[rustfmt::skip]
fn a_record_is_behind_one_that_knows_more_of_what_was_applied() {
    let record = |entry: &str| -> Record {
        serde_json::from_str(&format!("{{'salt': '', 'paths': {{'size': {{{entry}}}}}}}").replace('\'', "\"")).unwrap()
    };
    for (old, new, want) in [
        ("'applied': 'a', 'seal': 's'", "'applied': 'a'", false),
        ("'applied': 'a'", "'applied': 'b'", true),
        ("'applied': 'a', 'basis': 'inferred'", "'applied': 'a'", true),
        ("'tried': ['a']", "", true),
        ("", "'planned': 'p'", true),
        ("'planned': 'p'", "'planned': 'q'", false),
    ] {
        assert_eq!(under("attributes = [size]", |_, path| record(old).is_behind(&record(new), path)), want, "{old} and {new}");
    }
    let first = record("'basis': 'inferred'").migrated();
    assert_eq!(serde_json::to_string(&first).unwrap(), r#"{"salt":"","paths":{"size":{"basis":"imported"}}}"#);
    assert_eq!(record("'applied': 'a'").migrated(), record("'applied': 'a'"));
}

#[test]
fn what_the_legacy_sdk_stores_for_an_unset_attribute_does_not_count() {
    under("attributes = [network]", |rules, path| {
        let (salt, schema) = (Salt::default(), &rules.schema);
        let digester = Digester::new(&salt, path);
        let [bare, text, zero] =
            ["", "name: \"\"", "port: 0"].map(|it| object(&format!("network: {{{it}}}")));
        assert_eq!(digester.of_state(schema, &text), digester.of_state(schema, &bare));
        assert_ne!(digester.of_state(schema, &zero), digester.of_state(schema, &bare));
        assert_eq!(digester.gist(schema, &zero), digester.gist(schema, &bare));
    });
}

#[test]
fn only_an_unknown_on_a_path_stands_in_the_way_of_a_record() {
    for (config, want) in
        [("tags: {a: ?}", true), ("tags: ?", true), ("tags: {a: x, b: ?}, size: ?", false)]
    {
        assert_eq!(
            under("attributes = [tags.a]", |rules, _| Record::has_unknown(rules, &object(config))),
            want,
            "{config}"
        );
    }
}

#[test]
fn a_seal_is_not_held_against_another_version_of_the_provider() {
    under("attributes = [size]", |rules, path| {
        let [then, now] = ["size: 2", "size: 3"].map(object);
        let record = Record::assumed(rules, [&then, &then, &then], &Salt::default());
        let basis = |record: Record| {
            Record::trusted(&record.into(), rules, [&now, &now], &Salt::default()).past(path).basis
        };
        assert_eq!(basis(record.clone()), Basis::Missing);
        assert_eq!(basis(Record { schema: Some(Salt::default()), ..record }), Basis::Applied);
    });
}
