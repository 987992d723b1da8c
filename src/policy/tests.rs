use super::*;
use crate::value::{Attribute, Block, Nested, Nesting, Type, Value};

fn source(text: &str, layer: Layer) -> Source {
    Source::new("p.hcl", text, layer)
}

fn policy(text: &str) -> Result<Policy, Problems> {
    compile(&[source(text, Layer::Project)])
}

#[track_caller]
pub fn rule(text: &str) -> Rule {
    policy(text).unwrap_or_else(|problems| panic!("{problems}")).rules.remove(0)
}

/// A rule that may be one that `check` refuses.
#[track_caller]
pub fn sound_rule(text: &str) -> Rule {
    let (mut policy, problems) = compile_sound_parts(&[source(text, Layer::Project)]);
    policy.rules.pop().unwrap_or_else(|| panic!("{problems}"))
}

pub fn value(expression: &str) -> Value {
    let (mut problems, mut found) = (Problems::default(), None);
    Reader::each_block(
        &File::new("v.hcl", &format!("v {{\nv = {expression}\n}}")),
        &mut problems,
        |reader, block| {
            found = reader.constant(&block.body.get_attribute("v").unwrap().value);
        },
    );
    found.unwrap_or_else(|| panic!("{problems}"))
}

/// A block from `kind; argument; argument`.
fn block(short: &str, resource: &str) -> String {
    let (kind, arguments) = short.split_once("; ").unwrap();
    format!("{kind} \"x\" {{\nresource = {resource}\n{}\n}}\n", arguments.replace("; ", "\n"))
}

#[track_caller]
fn assert_problem(problems: &Problems, underlined: &str, words: &str) {
    let [problem] = problems.0.as_slice() else { panic!("{problems}") };
    assert_eq!(problem.place.as_ref().unwrap().text(), underlined, "{problems}");
    assert!(problems.to_string().contains(words), "{problems}");
}

#[test]
fn every_spelling_of_a_path_means_one_thing() {
    for (spellings, meaning) in [
        (
            &[
                "spec[0].replicas",
                "spec.0.replicas",
                "\"spec.0.replicas\"",
                "[\" spec[0].replicas\"]",
            ][..],
            "spec[0].replicas",
        ),
        (&["a[*].b", "a.*.b", "\"a.*.b\"", "\"a[ * ].b\""], "a[*].b"),
        (&["tags[\"a.b/*\"]", r#""tags[\"a.b/*\"]""#, "\"tags['a.b/*']\""], "tags[\"a.b/*\"]"),
        (&["tags.équipe", "tags[\"e\u{301}quipe\"]"], "tags.équipe"),
        (&["a.0.1", "\"a.0.1\""], "a[0][1]"),
        (&["\"**.*_id\""], "**[\"*_id\"]"),
    ] {
        for spelling in spellings {
            let rule = rule(&block(&format!("own; attributes = {spelling}"), "\"t\""));
            let Kind::Own(own) = rule.kind else { panic!() };
            assert_eq!(own.attributes[0].to_string(), meaning, "{spelling}");
        }
    }
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let clean = "# a\n// b\n/* c */\ndeny \"é\" {\n\tresource = \"t\"\n\tmessage = <<-EOT\n\t\tone\n\t\ttwo\n\tEOT\n}\n";
    let saved = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.trim_end().into(),
        clean.replace('é', "e\u{301}"),
    ];
    for text in saved {
        let Rule { origin, kind: Kind::Deny(deny), .. } = rule(&text) else { panic!() };
        assert_eq!(
            (&*origin.label, origin.line, &*deny.message.render(&Scope::EMPTY, &Scope::EMPTY)),
            ("é", 4, "one\ntwo")
        );
        assert_eq!(policy(&text).unwrap().digest, policy(clean).unwrap().digest);
    }
}

#[test]
fn spaces_at_the_ends_of_lines_count_only_inside_a_heredoc() {
    let text = block("deny; message = <<EOT; a; b; EOT", "\"t\"").replace('\n', " \n");
    let Kind::Deny(deny) = rule(&text).kind else { panic!() };
    assert_eq!(deny.message.render(&Scope::EMPTY, &Scope::EMPTY), "a \nb");
}

#[test]
fn the_digest_follows_texts_and_layers_but_not_order() {
    let digest = |files: &[(&str, Layer)]| {
        compile(&files.iter().map(|(text, layer)| source(text, *layer)).collect::<Vec<_>>())
            .unwrap()
            .digest
    };
    let (a, b) = (("# a", Layer::Project), ("# b", Layer::Project));
    assert_eq!(digest(&[a, b]), digest(&[b, a]));
    assert_ne!(digest(&[a, b]), digest(&[a]));
    assert_ne!(digest(&[a]), digest(&[("# a", Layer::Organisation)]));
}

#[test]
fn a_mistake_in_a_rule_is_underlined_and_explained() {
    for (short, underlined, words) in [
        ("onw; attributes = a", "onw", "did you mean `own`?"),
        ("own; atributes = a", "atributes", "did you mean `attributes`?"),
        ("own; reason = \"r\"", "own \"x\"", "needs `attributes` or `elements`"),
        ("own; attributes = []", "[]", "would do nothing"),
        ("own; attributes = a; keep_if = element.a", "element.a", "narrows `elements`"),
        ("own; attributes = tags[team]", "team", "quote a key"),
        ("own; attributes = \"tags.a.io/b\"", "\"tags.a.io/b\"", "in brackets"),
        ("own; attributes = \"a, b\"", "\"a, b\"", "an item of its own"),
        ("own; attributes = a; match_by = a.name", "a.name", "container[*].name"),
        ("own; attributes = a; mode = \"audt\"", "\"audt\"", "did you mean `audit`?"),
        ("own; attributes = a; mode = audit", "audit", "put it in quotes"),
        ("own; attributes = a; when = planned.a", "planned", "only `fill`"),
        ("own; attributes = a; when = old", "old", "only `same`"),
        ("own; attributes = a; when = piror.a", "piror", "did you mean `prior`?"),
        ("own; attributes = a; when = \"prior.a > 0\"", "\"prior.a > 0\"", "without quotes"),
        ("own; attributes = a; when = lenght(prior.a)", "lenght", "did you mean `length`?"),
        ("own; attributes = a; when = timestamp()", "timestamp", "no clock"),
        ("own; attributes = a; when = lower(1, 2)", "lower(1, 2)", "takes 1 argument"),
        ("own; attributes = a; when = can(regex(\"(\", prior.a))", "\"(\"", "unclosed group"),
        ("own; attributes = a; when = normalize(\"sise\", 1)", "\"sise\"", "did you mean `size`?"),
        ("equivalent; attributes = a", "equivalent \"x\"", "`as` or `values` or `same`"),
        ("equivalent; attributes = a; as = [\"jsno\"]", "\"jsno\"", "did you mean `json`?"),
        ("equivalent; attributes = a; as = \"case\"; ignoring = b", "b", "decoded document"),
        ("equivalent; attributes = a; values = [1, [2, 3]]", "[1, [2, 3]]", "groups of two"),
        ("fill; attributes = a", "fill \"x\"", "`only_changed` or `unless_changed`"),
        ("own; attributes = a; reason = \"no ${prior.id}\"", "prior", "is a constant"),
        ("deny; message = 7", "7", "a string is required"),
        ("deny; message = \"${changes}\"", "changes", "only `deny_plan`"),
        ("own; attributes = a; attributes = b", "a", "set twice"),
        ("own; attributes = a; reason = “r”", "“", "typographic"),
        ("own; attributes = a; reason = \"r\" s", "s", "inside the quotes"),
        ("own; \u{1b}[32mattributes = a", "\u{1b}", "U+001B"),
        ("own; attributes = a; reason = 'r'", "'", "double quotes"),
        ("own; attributes\u{a0}= a", "\u{a0}", "U+00A0"),
        ("own; attributes = a; reason = \"r; mode = \"audit\"", "\"", "no closing"),
        ("own; attributes = a; when = true &&; false", "\n", "in parentheses"),
    ] {
        assert_problem(&policy(&block(short, "\"t\"")).unwrap_err(), underlined, words);
    }
}

#[test]
fn a_mistake_in_another_block_is_too() {
    let waiver =
        |expires| format!("waive \"w\" {{\nrule = \"d\"\nreason = \"r\"\nexpires = {expires}\n}}");
    for (text, underlined, words) in [
        (block("own; attributes = a", "\"t.web\""), "\"t.web\"", "narrow it with `address`"),
        (block("own; attributes = a", "\"t\"").repeat(2), "own \"x\"", "the one at p.hcl:1:1"),
        (waiver("2030-01-01"), "2030-01-01", "in quotes"),
        (waiver("\"2030-02-30\""), "\"2030-02-30\"", "not a date"),
        (waiver("\"01/02/2030\""), "\"01/02/2030\"", "not a date"),
        ("use \"asw\" { version = 1 }".into(), "\"asw\"", "did you mean `aws`?"),
        ("use \"aws\" {}".into(), "use \"aws\"", "needs `version`"),
        ("use \"aws\" { version = 99 }".into(), "99", "its newest is"),
        ("use \"aws\" {\nversion = 1\nexcept = \"no\"\n}".into(), "\"no\"", "has no rule"),
        ("use \"aws\" { version = 1, except = [] }".into(), ",", "line of its own"),
        ("use \"aws\" {\nversion = 1\n".into(), "{", "no closing `}`"),
    ] {
        assert_problem(&policy(&text).unwrap_err(), underlined, words);
    }
}

#[test]
fn errors_come_all_at_once_even_after_bad_syntax() {
    let text = "own \"a\" {\n  resource = 't'\n}\nown \"b\" {\n  resource = \"t\"\n  atributes = [a]\n}\nown \"c\" {\n  x == 1\n}\n";
    let problems = policy(text).unwrap_err();
    let mut lines: Vec<_> =
        problems.0.iter().map(|problem| problem.place.as_ref().unwrap().line()).collect();
    lines.sort();
    assert_eq!(lines, [2, 6, 9]);
    let shown = "error: `own` has no argument `atributes`\n --> p.hcl:6:3\n  |\n6 |   atributes = [a]\n  |   ^^^^^^^^^\n";
    assert!(problems.to_string().contains(shown), "{problems}");
}

#[test]
fn limits_are_named() {
    let when =
        |condition: String| block(&format!("own; attributes = a; when = {condition}"), "\"t\"");
    for (text, words) in [
        (when("(".repeat(100_000)), "limit of 64 levels"),
        (when("[".repeat(100_000)), "limit of 64 levels"),
        (when("!".repeat(100_000)), "limit of 64 levels"),
        (when("f(".repeat(100_000)), "limit of 64 levels"),
        (when("\"${".repeat(100_000)), "limit of 64 levels"),
        (when("{a=".repeat(100_000)), "limit of 64 levels"),
        ("a {\n".repeat(100_000), "limit of 64 levels"),
        (when("1+".repeat(100_000)), "limit of 128 operators"),
        (when(format!("prior{}", ".a".repeat(100))), "at most 63 steps"),
        ("#".repeat(MAX_FILE_BYTES + 1), "limit of 4 MiB"),
        ("o\0w\0n\0".into(), "UTF-8"),
    ] {
        let problems = policy(&text).unwrap_err().to_string();
        assert!(problems.contains(words) && problems.len() < 2000, "{words}: {problems}");
    }
}

#[test]
fn a_pack_gives_its_default_rules_but_for_except_and_include() {
    let labels = |arguments: &str| -> Vec<String> {
        let policy = policy(&format!("use \"aws\" {{\nversion = 1\n{arguments}\n}}")).unwrap();
        assert!(policy.rules.iter().all(|rule| rule.origin.pack.as_deref() == Some("aws")));
        policy.rules.into_iter().map(|rule| rule.origin.label).collect()
    };
    let (on, off) = ("aws_opsworks_volumes".to_owned(), "aws_ecs_desired_count".to_owned());
    assert!(labels("").contains(&on) && !labels("").contains(&off));
    let chosen = labels(&format!("except = \"{on}\"\ninclude = [\"{off}\"]"));
    assert!(!chosen.contains(&on) && chosen.contains(&off));
}

fn schema() -> Block {
    let of = |attributes: Vec<(&str, Attribute)>| Block {
        attributes: attributes
            .into_iter()
            .map(|(name, attribute)| (name.into(), attribute))
            .collect(),
    };
    let port = of(vec![("name", Attribute::optional(Type::String))]);
    let ports = Nested { nesting: Nesting::List, block: port, is_block: true, single: false };
    of(vec![
        ("size", Attribute::optional(Type::Number)),
        ("tags", Attribute::optional(Type::Map(Type::String.into()))),
        ("any", Attribute::optional(Type::Dynamic)),
        ("ports", Attribute::nested(ports)),
    ])
}

#[test]
fn a_missing_path_skips_a_matched_type_and_fails_a_named_one() {
    for (short, matched, named) in [
        ("own; attributes = [size, any.a[0], tags[\"a/*\"]]", true, ""),
        ("own; attributes = [size, sise]", true, "did you mean `size`?"),
        ("own; attributes = tagz[\"a/*\"]", false, "did you mean `tags`?"),
        ("own; attributes = \"**.*_id\"", true, ""),
        ("own; attributes = \"*_id\"", false, ""),
        ("own; attributes = ports.name", false, "`ports[0]`"),
        ("own; attributes = ports[\"a*\"].name", false, "`match_by`"),
        ("own; attributes = ports[\"a*\"].name; match_by = ports[*].name", true, ""),
        ("own; attributes = size; match_by = ports[*].nmae", true, "did you mean `name`?"),
        ("own; attributes = size; when = prior.gone > 1", false, ""),
        ("own; attributes = size; when = try(prior.gone, true) && prior.tags.a", true, ""),
        ("fill; only_changed = gone", false, "has no `gone`"),
        ("fill; unless_changed = gone", false, "has no `gone`"),
        ("fill; unless_changed = []; except = gone", true, "has no `gone`"),
        ("deny; message = \"m\"; when = changed(config.size)", false, "leave out `config.`"),
        ("deny; message = \"m\"; when = changed(gone, size)", true, "has no `gone`"),
    ] {
        assert_eq!(
            rule(&block(short, "\"t*\"")).applies_to("t", &schema()).unwrap(),
            matched,
            "{short}"
        );
        match rule(&block(short, "[\"t*\", \"t\"]")).applies_to("t", &schema()) {
            Ok(fits) => assert!(fits && named.is_empty(), "{short}"),
            Err(problems) => assert!(
                !named.is_empty() && problems.to_string().contains(named),
                "{short}: {problems}"
            ),
        }
    }
}
