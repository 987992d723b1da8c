//! `equivalent`, where the service's answer to an apply is not what it was sent, and no normaliser says why.

use ring::digest::SHA256;

use super::difference::{Difference, Sides, Subject};
use super::naming::{Keys, Naming};
use super::place::Part;
use super::words::{SECURITY, VOLATILE};
use super::{Confidence, Kind, Side, Sketch, View, capacity, document, security};
use crate::authoring::hcl;
use crate::policy::hex;
use crate::value::{Text, Value};

/// How many digits of its digest stand for a key.
const DIGITS: usize = 6;

/// A `same`, and what completes "The live value".
pub type Test = (String, &'static str);

pub fn find(view: View, at: &Difference, naming: &Naming) -> Option<Sketch> {
    let Sides { stored, config, planned, .. } = at.values;
    let is_answer = view.user.is_applied && !at.has_moved();
    let is_unedited = view.user.is_applied || (view.seen.stored.is_some() && stored == config);
    let is_scaled = capacity::of(at).is_some() && !config.is_null();
    if !is_unedited || is_scaled || view.is_ignored || planned.has_unknown() {
        return None;
    }
    let sketch = |(same, how): Test, assumed: &str| {
        let evidence = format!("The live {} {how}.", at.place.path);
        let mut sketch =
            Sketch::new(Kind::Equivalent, at, evidence, Confidence::Unproven(assumed.into()));
        sketch.set("same", same);
        (sketch.form.is_local, sketch.risk) = (
            !config.is_null() || at.node.attribute.is_none(),
            security::risk(view, at).map(Into::into),
        );
        sketch
    };
    // Drift in a document that can be opened gets an `own` for each field.
    if let Some((format, test)) = defaults(at, naming).filter(|_| is_answer || at.node.sensitive) {
        let mut sketch = sketch(
            test,
            "that those fields are the service's. A change of one by hand will not show.",
        );
        sketch.form.settings.insert(0, ("as".into(), format!("[\"{format}\"]")));
        sketch.risk.take_if(|_| is_answer && !security::looks_like_it(at.values.prior));
        return Some(sketch);
    }
    for (side, how) in [
        (Side::Live, "has elements that are not configured"),
        (Side::Configured, "lacks elements that are configured"),
    ] {
        let Some(kept) =
            naming.elements(at, &at.only_in(side)).filter(|all| is_answer && !all.is_empty())
        else {
            continue;
        };
        let mut sketch =
            sketch((String::new(), how), "that this is the service's doing at every apply.");
        let name = if let Subject::Element(key) = &at.subject {
            format!("item.{key}")
        } else {
            "item".into()
        };
        (sketch.form.kind, sketch.form.is_local, sketch.form.settings, sketch.kept) =
            (Kind::Elements(name, side), true, Vec::new(), kept);
        if side == Side::Configured {
            sketch.form.confidence.hold_back("No plan would show your own edit of those elements.");
        }
        return Some(sketch);
    }
    let is_volatile = at.place.words().last().is_some_and(|name| VOLATILE.is_in(name));
    let is_added =
        config.is_null() && planned.is_null() && !at.place.path.0.contains(&Part::Withheld);
    let test = match relation(at) {
        _ if at.subject != Subject::Value => None,
        None if is_answer && is_added && (at.node.attribute.is_none() || is_volatile) => {
            Some(("new == null".into(), "is set by the service"))
        }
        None if is_answer && !is_volatile => pinned(at, naming),
        related => related,
    };
    Some(sketch(test?, "that the service takes the two for the same."))
}

/// How the live text is made from the configured one.
pub fn relation(at: &Difference) -> Option<Test> {
    let (old, new) =
        (at.values.prior.as_str()?, at.values.planned.as_str().filter(|it| !it.is_empty())?);
    let is_version = new.starts_with(|c: char| c.is_ascii_digit());
    let ending = ['/', ':']
        .into_iter()
        .find(|mark| old.ends_with(&format!("{mark}{new}")) && old.contains(['/', ':']));
    Some(match ending {
        _ if at.node.sensitive => return None,
        _ if old.trim_end_matches('/') == new.trim_end_matches('/') => (
            r#"trimsuffix(old, "/") == trimsuffix(new, "/")"#.into(),
            "differs only in a final slash",
        ),
        // An image of the same name from another registry is other code.
        Some(_) if security::is_code(at) && !old.starts_with("arn:") => return None,
        Some(mark) => (
            format!(r#"endswith(old, "{mark}${{new}}")"#),
            "is the configured one in full, as an ARN or a URL is",
        ),
        None if is_version && old.starts_with(&format!("{new}.")) => {
            (r#"startswith(old, "${new}.")"#.into(), "is the configured version with more digits")
        }
        None => return None,
    })
}

/// These two values and no others, and only in this direction.
pub fn pinned(at: &Difference, naming: &Naming) -> Option<Test> {
    let Sides { prior, config, planned, .. } = at.values;
    let is_unset = config.is_null() && planned.is_zero();
    let [old, new] = [prior, if is_unset { config } else { planned }]
        .map(|value| naming.literal(value, at.node));
    let how = if config.is_null() {
        "is what the service has when it is not set"
    } else {
        "is what the service answers to the configured value"
    };
    Some((format!("old == {} && new == {}", old?, new?), how))
}

/// The format of a document that has only gained fields at its top.
///
/// `ignoring` would also hide an edit that sets one of them, and a plain `merge` one that deletes a field.
fn defaults(at: &Difference, naming: &Naming) -> Option<(&'static str, Test)> {
    let (format, [old, new]) = document::both(at)?;
    let added = Vec::from_iter(old.fields().keys().filter(|key| new.fields().get(key).is_none()));
    let is_kept = |(key, value): (_, &Value)| old.fields().get(key) == Some(value);
    if added.is_empty() || !new.fields().iter().map(|(key, value)| (&**key, value)).all(is_kept) {
        return None;
    }
    let may_name = naming.keys == Keys::All && added.iter().all(|key| naming.shows(key, at.node));
    // A default that guards something is the service's only for as long as it has this value.
    let pin = |key: &Text| {
        let value = old.field(key);
        let guards = SECURITY.is_in(key) || security::is_switch(value);
        let literal = naming.literal(value, at.node.field(key)).filter(|_| may_name && guards)?;
        Some(format!("{} = {literal}", hcl::quoted(key)))
    };
    let name = |key: &Text| hcl::quoted(&if may_name { key.to_string() } else { digest(key) });
    let pins = Vec::from_iter(added.iter().filter_map(|key| pin(key)));
    let names = Vec::from_iter(added.iter().filter(|key| pin(key).is_none()).map(|key| name(key)));
    let key = if may_name { "key".into() } else { format!("substr(sha256(key), 0, {DIGITS})") };
    let parts = [
        (!pins.is_empty()).then(|| format!("{{ {} }}", pins.join(", "))),
        (!names.is_empty()).then(|| {
            let names = names.join(", ");
            format!("{{ for key, value in old : key => value if contains([{names}], {key}) }}")
        }),
    ];
    let same =
        format!("old == merge({}, new)", Vec::from_iter(parts.into_iter().flatten()).join(", "));
    Some((format.name(), (same, "is the configured document with fields added")))
}

/// What stands for a key that may not be printed.
fn digest(key: &str) -> String {
    hex(ring::digest::digest(&SHA256, key.as_bytes()).as_ref()).chars().take(DIGITS).collect()
}
