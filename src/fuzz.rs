//! What the fuzz targets in .fuzz/ do with their bytes. Each panics on a broken property.
#![allow(clippy::unwrap_used, reason = "a panic is how a fuzz target reports a finding")]

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;

use crate::engine::{Pending, Record};
use crate::launch::catch_up::CatchUp;
use crate::launch::stamp::Stamp;
use crate::plugin::handshake::Handshake;
use crate::plugin::wire::{self, Splice};
use crate::policy::{Format, Layer, Normalizers, Scope, Source, compile_sound_parts};
use crate::value::{Attribute, Block, NULL, Type, Value, msgpack};
use crate::workspace::cli_config::Cli;
use crate::workspace::configuration::{File, Module, requirements};
use crate::workspace::loose_hcl::{self, Object, Term};
use crate::workspace::version::{Constraint, Version};

const TYPES: [&str; 5] = [
    r#""dynamic""#,
    r#""number""#,
    r#"["set",["object",{"a":"string","b":["list","number"]}]]"#,
    r#"["map",["tuple",["bool","dynamic"]]]"#,
    r#"["object",{"a":["map","string"],"b":"dynamic","c":["set","number"]}]"#,
];

/// A value that decodes is the same after a round trip, and its encoding is then stable.
pub fn values(data: &[u8]) {
    let Some((choice, bytes)) = data.split_first() else { return };
    let ty = TYPES.get(usize::from(*choice) % TYPES.len()).unwrap();
    let ty = Type::parse(ty.as_bytes()).unwrap();
    let Ok(value) = msgpack::decode(bytes, &ty) else { return };
    let encoded = msgpack::encode(&value, &ty).unwrap();
    let again = msgpack::decode(&encoded, &ty).unwrap();
    assert_eq!(again, value);
    assert_eq!(msgpack::encode(&again, &ty).unwrap(), encoded);
}

/// A splice sets its own field and keeps every byte of the others.
pub fn splice(data: &[u8]) {
    let Some(([number, content @ ..], message)) = data.split_first_chunk::<3>() else { return };
    let number = u32::from(*number % 20) + 1;
    let others = |message: &[u8]| -> Result<Vec<Vec<u8>>, _> {
        let fields = wire::fields(message)
            .filter(|field| !field.as_ref().is_ok_and(|field| field.number == number));
        fields.map(|field| field.map(|field| field.encoded.to_vec())).collect()
    };
    match Splice::default().set(number, content).apply(&Bytes::copy_from_slice(message)) {
        Ok(spliced) => {
            assert_eq!(wire::content(&spliced, number), Some(&content[..]));
            assert_eq!(others(&spliced).unwrap(), others(message).unwrap());
        }
        Err(_) => assert!(others(message).is_err()),
    }
}

/// Compiles, fits and evaluates the text as a policy, and reads it with every normaliser.
///
/// What a condition says while a value is unknown, it must still say once the value is known.
pub fn policy(data: &[u8]) {
    let Ok(text) = str::from_utf8(data) else { return };
    for name in Normalizers::NAMES {
        let normalizers = Normalizers::named(&[name]).unwrap();
        assert_eq!(normalizers.apply(&text.into()), normalizers.apply(&text.into()));
    }
    let as_condition =
        format!("deny \"d\" {{\nresource = \"t\"\nmessage = \"m\"\nwhen = (\n{text}\n)\n}}");
    for text in [text.into(), as_condition] {
        let (policy, problems) = compile_sound_parts(&[Source::new("p", text, Layer::Project)]);
        _ = problems.to_string();
        let types =
            [("a", Type::String), ("b", Type::Map(Type::String.into())), ("c", Type::Dynamic)];
        let schema = Block {
            attributes: types.map(|(name, ty)| (name.into(), Attribute::optional(ty))).into(),
        };
        for rule in policy.rules.iter().filter(|rule| rule.origin.pack.is_none()) {
            _ = rule.applies_to("t", &schema).map_err(|problems| problems.to_string());
            for condition in rule.conditions() {
                let holds = |later: Value| {
                    let object = Value::object([
                        ("a", later.clone()),
                        ("b", Value::object([("k", later.clone()), ("l", "1".into())])),
                        ("c", Value::tuple([Value::object([("n", later)]), true.into()])),
                    ]);
                    let variables = [("config", &object), ("prior", &object), ("planned", &object)];
                    condition.holds(&Scope {
                        decode: &[],
                        variables: &variables,
                        match_by: &rule.match_by,
                        changed: &|_| Some(true),
                    })
                };
                let Ok(Some(early)) = holds(Value::unknown(Type::String)) else { continue };
                // An unknown may turn out to be something that the expression fails on.
                for later in
                    ["1".into(), "x".into(), Value::null()].map(holds).into_iter().flatten()
                {
                    assert_eq!(later, Some(early));
                }
            }
        }
    }
}

/// A configured text, a live one and optionally that of the wanted value, with NULs between them.
/// Whatever is written reads back as the wanted value, and JSON is refused only for its size.
pub fn document(data: &[u8]) {
    let mut texts = str::from_utf8(data).unwrap_or_default().split('\0');
    let (Some(configured), Some(live)) = (texts.next(), texts.next()) else { return };
    let wanted = texts.next().unwrap_or(live);
    for format in [Format::Json, Format::Yaml] {
        let Ok(wanted) = format.read(wanted) else { continue };
        let Ok(ours) = format.open(configured, &wanted) else { continue };
        assert_eq!(format.read(configured).unwrap(), ours.value);
        let Ok(live) = format.open(live, &NULL) else { continue };
        match ours.rewrite(&wanted, &live) {
            Ok(text) => assert_eq!(format.read(&text).unwrap(), wanted),
            Err(why) => assert!(format == Format::Yaml || why.to_string().contains("limit")),
        }
    }
}

/// Each item of a CLI configuration lies where its span says, which `install` relies on, and any
/// text survives being quoted.
pub fn terraformrc(data: &[u8]) {
    fn check(text: &str, object: &Object) {
        assert!(text.get(object.inside.clone()).is_some());
        let mut end = object.inside.start;
        for item in &object.items {
            assert!(end <= item.span.start && text.get(item.span.clone()).is_some());
            end = item.span.end;
            item.value.bodies().for_each(|body| check(text, body));
        }
        assert!(end <= object.inside.end);
    }
    let (Ok(text), path) = (str::from_utf8(data), Path::new("rc")) else { return };
    if let Ok(file) = loose_hcl::parse(text, path) {
        check(text, &file);
    }
    let quoted = loose_hcl::quote(text);
    for file in [format!("a = {quoted}"), format!("{{\"a\": {quoted}}}")] {
        assert_eq!(
            loose_hcl::parse(&file, path).unwrap().get("a").and_then(Term::text),
            Some(text)
        );
    }
}

/// Whatever a lock file says, a provider's folder is exactly four levels below that of all providers.
pub fn lock(data: &[u8]) {
    for locked in crate::workspace::lock::parse(data, Path::new("lock")).unwrap_or_default() {
        let folder = Path::new(&locked.address.to_string()).join(&locked.version);
        assert_eq!(folder.components().count(), 4);
        assert!(folder.components().all(|part| matches!(part, std::path::Component::Normal(_))));
    }
}

/// Reads the bytes as a module's file in both syntaxes. Overriding a file with itself adds nothing.
pub fn module(data: &[u8]) {
    for name in ["a.tf", "a.tf.json"] {
        let constraints = |copies| {
            let files = (0..copies).filter_map(|_| File::parse(Path::new(name), data)).collect();
            let module = Module { files, is_whole: true };
            let found = requirements::of(&module, Cli::Terraform);
            found.iter().map(|found| format!("{:?}", found.constraint())).collect::<Vec<_>>()
        };
        assert_eq!(constraints(1), constraints(2));
    }
}

/// The first line is a constraint and the second a version. The operators agree with each other.
pub fn constraint(data: &[u8]) {
    let Some((text, version)) = str::from_utf8(data).ok().and_then(|text| text.split_once('\n'))
    else {
        return;
    };
    let (parsed, Some(version)) = (Constraint::parse(text), Version::parse(version.trim())) else {
        return;
    };
    let admits = |text: &str| Some(Constraint::parse(text)?.admits(&version));
    if let Some(parsed) = parsed {
        assert_eq!(parsed.admits(&version), text.split(',').all(|term| admits(term).unwrap()));
    }
    if Version::parse(text).is_some() {
        let [equal, other, below, at_most, at_least, above, near] =
            ["=", "!=", "<", "<=", ">=", ">", "~>"]
                .map(|sign| admits(&format!("{sign} {text}")).unwrap());
        assert!(equal != other && below != at_least && above != at_most);
        assert!((!equal || (at_least && at_most)) && (!near || at_least));
    }
}

/// A handshake that is understood is passed on with the same meaning.
pub fn handshake(data: &[u8]) {
    let Ok(first) = Handshake::parse(&String::from_utf8_lossy(data)) else { return };
    let parts = |it: Handshake| (it.protocol, it.is_tcp, it.address, it.certificate);
    assert_eq!(parts(Handshake::parse(&first.to_string()).unwrap()), parts(first));
}

/// A stamp that is understood is the same once it has been written again.
pub fn stamp(data: &[u8]) {
    let Some(stamp) = Stamp::parse(data) else { return };
    assert_eq!(Stamp::parse(&serde_json::to_vec(&stamp).unwrap()), Some(stamp));
}

/// Reads the bytes as private bytes, and as the JSON of trueplan's share in them. A record, and what
/// a plan leaves beside it, are the same once they have been stored again.
pub fn record(data: &[u8]) {
    #[derive(PartialEq, serde::Serialize, serde::Deserialize)]
    struct Share {
        record: Option<Record>,
        #[serde(default)]
        pending: Pending,
    }
    let wrapped = format!(r#"{{"trueplan":"{}"}}"#, BASE64_STANDARD.encode(data));
    for private in [Bytes::copy_from_slice(data), wrapped.into()] {
        _ = CatchUp::planned(&private);
    }
    if let Ok(share) = serde_json::from_slice::<Share>(data) {
        assert!(share == serde_json::from_slice(&serde_json::to_vec(&share).unwrap()).unwrap());
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    fn kept(target: &str) -> Vec<Vec<u8>> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(".fuzz/kept").join(target);
        let read = |entry: std::io::Result<fs::DirEntry>| fs::read(entry.unwrap().path()).unwrap();
        fs::read_dir(folder).unwrap().map(read).collect()
    }

    /// The seeds, and every input that once broke a target.
    #[test]
    fn kept_inputs_break_nothing() {
        for (name, target) in [
            ("values", super::values as fn(&[u8])),
            ("splice", super::splice),
            ("policy", super::policy),
            ("document", super::document),
            ("terraformrc", super::terraformrc),
            ("lock", super::lock),
            ("module", super::module),
            ("constraint", super::constraint),
            ("handshake", super::handshake),
            ("stamp", super::stamp),
            ("record", super::record),
        ] {
            let inputs = kept(name);
            assert!(!inputs.is_empty(), "{name} has no inputs");
            inputs.iter().for_each(|input| target(input));
        }
    }

    const SIGNS: &[&str] = &[
        "", " ", "\t", "\n", "\r", "\n  ", "- ", ": ", "? ", ",", "[", "]", "{", "}", "'", "\"",
        "\\", " #", "&x ", "*x", "<<: ", "!t ", "|\n", ">+\n", "---\n", "é", "\u{feff}", "1", "a",
    ];

    proptest! {
        #[test]
        fn damaged_documents_break_nothing(
            mut input in select(kept("document")),
            edits in prop::collection::vec((any::<Index>(), 0..3usize, select(SIGNS)), 1..4),
        ) {
            for (at, length, sign) in edits {
                let at = at.index(input.len());
                input.splice(at..input.len().min(at + length), sign.bytes());
                super::document(&input);
            }
        }
    }
}
