//! `fill`, for the unknowns of an update that is unlikely to change them.

use std::collections::BTreeSet;

use super::difference::Difference;
use super::place::{Part, Path};
use super::words::{IDENTIFIERS, LASTING, METADATA, SECURITY, VOLATILE, Words};
use super::{Confidence, Kind, Sketch, Suggestion, View};

const UNCHANGED: &str =
    "that such an edit leaves them as they are. If not, the apply fails and names this rule.";
const UNTOLD: &str = "Only you can tell whether such an edit leaves it as it is. If it does not, \
                      the apply fails and names this rule.";

/// What to do about each `unknown` that the provider made. `real` holds the differences that stay
/// in the plan, and `copies` those that repeat another.
pub fn find(
    view: View,
    real: &[&Difference],
    copies: &[&Difference],
    unknown: &[Difference],
) -> Vec<Suggestion> {
    let metadata: Option<BTreeSet<Path>> = real.iter().map(|at| at.metadata()).collect();
    let edited = metadata.clone().unwrap_or_else(|| real.iter().map(|at| argument(at)).collect());
    // A map such as `tags_all` that is unknown now is a real difference once the apply knows it.
    let derived = unknown.iter().chain(copies.iter().copied()).filter_map(Difference::metadata);
    let only_changed = format!("[{}]", list(&edited.iter().cloned().chain(derived).collect()));
    let names = names(view);
    let is_renamed = real.iter().any(|at| names.contains(&at.place.path));
    let identifiers: Vec<Path> = (unknown.iter().filter(|at| is_identifier(at)))
        .map(|at| at.place.path.clone())
        .filter(|_| !is_renamed && !names.is_empty() && !view.seen.answer.legacy)
        .collect();

    let mut found = Vec::new();
    for at in unknown {
        let sketch = |topic: String, evidence: String, confidence, setting: (&str, &str)| {
            let mut sketch = Sketch::new(Kind::Fill, at, evidence, confidence);
            sketch.form.topic = topic;
            sketch.set(setting.0, setting.1);
            sketch
        };
        let of_edit = |confidence| {
            let topic = format!("{}_only", edited.first().map(Path::topic).unwrap_or_default());
            let evidence = format!("An edit of only {} makes these values unknown.", list(&edited));
            sketch(topic, evidence, confidence, ("only_changed", &only_changed))
        };
        let mut rules = Vec::new();
        if let Some(reason) = refusal(at, &edited, metadata.is_some()) {
            rules.push(Err(reason));
        } else if metadata.is_some() {
            rules.push(Ok(of_edit(Confidence::Unproven(UNCHANGED.into()))));
        } else if !identifiers.contains(&at.place.path) {
            let confidence = match is_likely_to_last(view, at) && !is_renamed {
                true => Confidence::Unproven(UNCHANGED.into()),
                false => Confidence::HeldBack(UNTOLD.into()),
            };
            rules.push(Ok(Sketch { if_read: vec![at.place.path.clone()], ..of_edit(confidence) }));
        }
        if identifiers.contains(&at.place.path) && !real.is_empty() {
            let evidence = "An update in place makes the object's identifiers unknown.".into();
            let unless = ("unless_changed", &*format!("[{}]", list(&names)));
            let rule =
                sketch("identity".into(), evidence, Confidence::Unproven(UNCHANGED.into()), unless);
            rules.push(Ok(Sketch { if_read: identifiers.clone(), ..rule }));
        }
        for rule in rules {
            let mut suggestion = Suggestion::at(at, rule);
            if at.node.is_dynamic() {
                suggestion.path = argument(at);
            }
            found.push(suggestion);
        }
    }
    found
}

fn refusal(at: &Difference, edited: &BTreeSet<Path>, only_metadata: bool) -> Option<&'static str> {
    let has = |words: &Words| at.place.words().any(|name| words.is_in(name));
    // Kubernetes counts no change of labels as a generation, but a deployment counts annotations.
    let is_generation = at.place.path.to_string().starts_with("metadata")
        && at.place.path.topic() == "generation"
        && edited.iter().all(|path| path.topic() == "labels");
    if edited.is_empty() {
        Some(
            "The provider plans it as unknown though nothing else changes, and `fill` needs a change.",
        )
    } else if at.node.is_dynamic() {
        Some(
            "It is an unknown in a value of no fixed type, where that can stand for a removed field.",
        )
    } else if has(&VOLATILE) && !(only_metadata && is_generation) {
        Some("It is unknown, and any write may well change it.")
    } else if has(&METADATA) || edited.iter().any(|path| at.place.path.0.starts_with(&path.0)) {
        Some("It is unknown, and may follow from what was edited.")
    } else if has(&SECURITY) {
        Some("It is unknown, and may be a security setting.")
    } else {
        None
    }
}

/// The top-level attribute that a difference lies in.
fn argument(at: &Difference) -> Path {
    Path(at.place.path.0.iter().take(1).cloned().collect())
}

/// The arguments that name the object.
fn names(view: View) -> BTreeSet<Path> {
    let (metadata, name) =
        (view.seen.prior.field("metadata"), |name: &str| Part::Name(name.into()));
    let holders = [
        (view.seen.prior, vec![]),
        (metadata, vec![name("metadata")]),
        (metadata.item(0), vec![name("metadata"), Part::Index(0)]),
    ];
    let described = view.seen.schema.attributes.get("metadata");
    let is_argument = described.is_some_and(|it| it.configurable && it.nested.is_some());
    let holders = holders.into_iter().filter(|(_, above)| above.is_empty() || is_argument);
    let named = holders.flat_map(|(holder, above)| {
        let set = ["name", "namespace"].into_iter().filter(|word| !holder.field(word).is_null());
        set.map(move |word| Path([above.clone(), vec![name(word)]].concat()))
    });
    named.collect()
}

fn is_identifier(at: &Difference) -> bool {
    let is_own = match &at.place.names[..] {
        [name] => Some(name),
        [above, name] if **above == *"metadata" => Some(name),
        _ => None,
    };
    !at.node.is_dynamic() && is_own.is_some_and(|name| IDENTIFIERS.contains(&&**name))
}

/// The legacy SDK makes a value unknown only for a reason, and the framework does so by default.
fn is_likely_to_last(view: View, at: &Difference) -> bool {
    let Some(name) = at.place.names.last() else { return false };
    let argument = view.config.field(name);
    let repeats_argument = !argument.is_null() && argument == at.values.prior;
    !view.seen.answer.legacy && (repeats_argument || LASTING.is_in(name))
}

fn list(paths: &BTreeSet<Path>) -> String {
    paths.iter().map(Path::to_string).collect::<Vec<_>>().join(", ")
}
