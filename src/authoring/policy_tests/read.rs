//! Test files into tests.

use std::collections::HashSet;
use std::sync::Arc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::Block;

use super::PolicyTest;
use super::expect::Expectation;
use super::schema::Declared;
use crate::engine::{Change, Marked};
use crate::policy::{CHANGE_FIELDS, File, Problem, Problems, Reader, did_you_mean};
use crate::value::{Number, Text, Type, Value};

/// The version of the format of test files.
pub const FORMAT: u8 = 1;

const ACTIONS: [&str; 5] = ["none", "update", "replace", "create", "delete"];

/// The tests in `file` that have no mistake.
pub fn read(file: &Arc<File>, problems: &mut Problems) -> Vec<PolicyTest> {
    let (mut tests, mut names) = (Vec::new(), HashSet::new());
    Reader::each_block(file, problems, |reader, block| match block.ident.as_str() {
        "test" => {
            let known = reader.problem_count();
            let test = test(reader, block);
            if test.as_ref().is_some_and(|test| !names.insert(test.name.clone())) {
                reader.note(Problem::error(
                    &reader.heading(block),
                    "another test in this file has this name",
                ));
            }
            tests.extend(test.filter(|_| reader.problem_count() == known));
        }
        "format" => {
            let version = reader.arguments(block, &["version"], &[]).require(reader, "version");
            let known = Value::from(Number::from(i128::from(FORMAT)));
            if let Some(given) =
                version.filter(|given| reader.constant(given).is_some_and(|value| value != known))
            {
                reader.error(
                    given,
                    format!("this trueplan reads tests of format {FORMAT}; upgrade it"),
                );
            }
        }
        other => {
            let hint = did_you_mean(other, ["test", "format"]);
            reader.refuse::<()>(
                &block.ident,
                format!("a test file holds no `{other}` blocks"),
                hint,
            );
        }
    });
    tests
}

fn test(reader: &mut Reader<'_>, block: &Block) -> Option<PolicyTest> {
    let names = [
        "resource",
        "config",
        "prior",
        "last_applied",
        "planned",
        "result",
        "date",
        "address",
        "workspace",
    ];
    let is_whole = block.body.has_attribute("changes");
    let arguments = match is_whole {
        true => reader.arguments(block, &["changes", "date", "workspace"], &["expect"]),
        false => reader.arguments(block, &names, &["schema", "expect"]),
    };
    let (name, place) = (reader.label(block), reader.heading(block));
    let changes = is_whole
        .then(|| arguments.require(reader, "changes").and_then(|given| changes(reader, given)));
    let resource = match is_whole {
        true => Some(String::new()),
        false => arguments.require(reader, "resource").and_then(|given| reader.text(given)),
    };
    let date = arguments.get("date").and_then(|given| reader.date(given));
    let [address, workspace] = ["address", "workspace"]
        .map(|name| arguments.get(name).and_then(|given| reader.text(given)));
    if !is_whole {
        arguments.require_any(reader, &["config", "prior"]);
    }

    let unknown = Value::unknown(Type::Dynamic);
    let config =
        object(reader, block, "config", &[("unknown", &unknown)]).unwrap_or_else(Value::null);
    let prior = object(reader, block, "prior", &[("config", &config)]).unwrap_or_else(Value::null);
    let variables = [("unknown", &unknown), ("config", &config), ("prior", &prior)];
    let last_applied = object(reader, block, "last_applied", &variables);
    let planned = object(reader, block, "planned", &variables).unwrap_or_else(Value::null);
    let result = object(reader, block, "result", &variables).unwrap_or_else(Value::null);
    if prior.has_unknown() || last_applied.as_ref().is_some_and(Value::has_unknown) {
        reader.note(Problem::error(&place, "`prior` and `last_applied` cannot hold an unknown"));
    }

    let declared =
        single(reader, block, "schema").map(|inner| declared(reader, inner)).unwrap_or_default();
    let Some(inner) = single(reader, block, "expect") else {
        reader.note(
            Problem::error(&place, "`test` needs an `expect` block")
                .hint("write `expect { action = \"none\" }`"),
        );
        return None;
    };
    let expect = expectation(reader, inner, &variables);
    let last_applied =
        last_applied.unwrap_or_else(|| if config.has_unknown() { &prior } else { &config }.clone());
    Some(PolicyTest {
        name: name?,
        place,
        resource: resource?,
        prior,
        config,
        last_applied,
        planned,
        result,
        date,
        address: address.map(Into::into),
        workspace,
        declared,
        changes: changes.flatten(),
        expect,
    })
}

fn changes(reader: &mut Reader<'_>, given: &Expression) -> Option<Vec<Change>> {
    let list = reader.evaluate(given, &[("unknown", &Value::unknown(Type::Dynamic))])?;
    let change = |item: &Value| {
        let text = |name| item.field(name).as_str().map(String::from);
        let marked =
            |name| Marked { value: item.field(name).clone(), public: item.field(name).clone() };
        let is_known = |name: &Text| {
            CHANGE_FIELDS.contains(&&**name) && !["module", "type"].contains(&&**name)
        };
        item.fields().keys().all(is_known).then_some(())?;
        Some(Change {
            address: text("address").filter(|address| address.contains('.'))?,
            previous_address: text("previous_address"),
            action: text("action")
                .filter(|action| ACTIONS.contains(&&**action) || action == "forget")?,
            prior: marked("prior"),
            planned: marked("planned"),
        })
    };
    let all = list
        .items()
        .iter()
        .map(change)
        .collect::<Option<_>>()
        .filter(|_| matches!(list, Value::Seq(..)));
    all.or_else(|| {
        let hint = "write [{ address = \"aws_vpc.main\", action = \"delete\" }], with any of `prior`, `planned` and `previous_address`";
        reader.refuse(given, "this is not a list of changes", hint.to_owned())
    })
}

/// An argument that holds a resource's attributes, or null.
fn object(
    reader: &mut Reader<'_>,
    block: &Block,
    name: &str,
    variables: &[(&'static str, &Value)],
) -> Option<Value> {
    let given = &block.body.get_attribute(name)?.value;
    match reader.evaluate(given, variables)? {
        value @ (Value::Map(..) | Value::Null(_)) => Some(value),
        _ => reader.refuse(
            given,
            format!("`{name}` is an object of attributes"),
            "write `{ size = 1 }`".to_owned(),
        ),
    }
}

fn single<'b>(reader: &mut Reader<'_>, block: &'b Block, name: &'b str) -> Option<&'b Block> {
    let mut found = block.body.get_blocks(name);
    let first = found.next();
    if let Some(second) = found.next() {
        reader.error(&second.ident, format!("a test has one `{name}` block"));
    }
    first
}

fn declared(reader: &mut Reader<'_>, block: &Block) -> Declared {
    let arguments = reader.arguments(block, &[&Declared::PATHS[..], &["legacy"]].concat(), &[]);
    let mut declared = Declared::default();
    for name in Declared::PATHS {
        if let Some(given) = arguments.get(name) {
            let paths = reader.list(given, Reader::path).into_iter().map(|path| path.pattern);
            declared.paths.insert(name, paths.collect());
        }
    }
    declared.legacy = arguments.get("legacy").and_then(|given| reader.flag(given)) == Some(true);
    declared
}

fn expectation(
    reader: &mut Reader<'_>,
    block: &Block,
    variables: &[(&'static str, &Value)],
) -> Expectation {
    let names = ["action", "planned", "state", "rules", "denied", "message"];
    let arguments = reader.arguments(block, &names, &[]);
    arguments.require_any(reader, &names);
    Expectation {
        action: arguments.get("action").and_then(|given| reader.choice(given, &ACTIONS)),
        planned: object(reader, block, "planned", variables).unwrap_or_else(Value::null),
        state: object(reader, block, "state", variables).unwrap_or_else(Value::null),
        rules: arguments.get("rules").map(|given| reader.list(given, Reader::text)),
        denied: arguments.get("denied").and_then(|given| reader.flag(given)) == Some(true),
        messages: arguments
            .get("message")
            .map(|given| reader.list(given, Reader::text))
            .unwrap_or_default(),
    }
}
