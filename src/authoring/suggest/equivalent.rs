//! `equivalent`, where a normaliser explains a difference.

use std::collections::VecDeque;

use super::difference::{Difference, Sides};
use super::words::LITERAL;
use super::{Confidence, Kind, Sketch, View, security};
use crate::authoring::hcl;
use crate::engine::Observation;
use crate::policy::Normalizers;
use crate::value::Value;

struct Spelling {
    normalizer: &'static str,
    /// Completes "The configured and the live value …".
    evidence: &'static str,
    /// What must hold for the two to mean the same; `None` if the format says that they do.
    assumes: Option<&'static str>,
    /// Whether the normaliser is about values like this one.
    suits: fn(&Value) -> bool,
}

/// Not among the language's normalisers: `whitespace` would also hide a change of indentation.
const FINAL_NEWLINE: &str = "newline";
const TRIM: &str = "trim";
/// The functions that stand for those two in a `same`.
const FUNCTIONS: [(&str, &str); 2] = [(FINAL_NEWLINE, "chomp"), (TRIM, "trimspace")];

/// The narrowest explanation comes first.
#[rustfmt::skip]
const SPELLINGS: &[Spelling] = &[
    spelling("json", "are the same JSON document", None, |value| decodes("json", value)),
    spelling("iam_policy", "are the same IAM policy", None, |value| has(value, "\"Statement\"")),
    spelling(FINAL_NEWLINE, "differ only in a final newline", Some("a final newline"), is_text),
    spelling(TRIM, "differ only in spaces at their ends", Some("spaces at the ends"), is_text),
    spelling("ip", "are the same IP address", None, is_text),
    spelling("yaml", "are the same YAML document", Some("YAML's comments and layout"), |value| decodes("yaml", value)),
    spelling("case", "differ only in case", Some("case"), is_text),
    spelling("dns_name", "are the same DNS name", Some("a final dot and case"), |value| has(value, ".") && !has(value, " ")),
    spelling("whitespace", "differ only in spaces", Some("spaces and line breaks"), |value| is_text(value) && !has(value, "\n ") && !has(value, "\n\t")),
    spelling("number", "are the same number", Some("how a number is written"), is_text),
    spelling("duration", "are the same duration", Some("the unit of a duration"), is_amount),
    spelling("quantity", "are the same Kubernetes quantity", Some("the unit of a quantity"), is_amount),
    spelling("size", "are the same size", Some("the unit of a size"), is_amount),
    spelling("unordered", "have the same elements in another order", Some("their order"), |value| value.items().len() > 1),
    spelling("empty", "are both empty or unset", Some("whether it is empty or unset"), Value::is_empty),
];

const fn spelling(
    normalizer: &'static str,
    evidence: &'static str,
    assumes: Option<&'static str>,
    suits: fn(&Value) -> bool,
) -> Spelling {
    Spelling { normalizer, evidence, assumes, suits }
}

/// The most normalisers that are tried one after another.
const LONGEST: usize = 3;

/// Spellings in the order in which they are taken off.
pub struct Chain {
    spellings: Vec<&'static Spelling>,
    /// It is about a list or set of strings.
    is_of_many: bool,
}

impl Chain {
    /// The shortest that makes the live and the configured value at `at` the same. A security setting gets one
    /// that rests on an assumption only if `is_bold`.
    pub fn find(type_name: &str, at: &Difference, is_bold: bool) -> Option<Self> {
        let is_allowed = |it: &&Spelling| {
            it.assumes.is_none() || may_assume(type_name, at, it.normalizer, is_bold)
        };
        let allowed = Vec::from_iter(SPELLINGS.iter().filter(is_allowed));
        let mut tried =
            VecDeque::from([(Vec::new(), [at.values.prior.clone(), at.values.config.clone()], 0)]);
        while let Some((chain, values, first)) = tried.pop_front() {
            for (number, spelling) in allowed.iter().enumerate().skip(first) {
                let normal = |value| {
                    normalize(spelling.normalizer, value).filter(|_| (spelling.suits)(value))
                };
                let [Some(old), Some(new)] = values.each_ref().map(normal) else { continue };
                let (spellings, is_of_many) =
                    ([&chain[..], &[*spelling]].concat(), old.is_container());
                if old == new {
                    return Some(Self { spellings, is_of_many });
                }
                let normal = [old, new];
                if normal != values
                    && spellings.len() < LONGEST
                    && function(spelling.normalizer).is_none()
                {
                    tried.push_back((spellings, normal, number + 1));
                }
            }
        }
        None
    }

    pub fn name(&self) -> String {
        Vec::from_iter(self.spellings.iter().map(|it| it.normalizer)).join("_")
    }

    /// The arguments that say so, with their values as HCL.
    pub fn settings(&self) -> Vec<(String, String)> {
        let names = || self.spellings.iter().map(|it| it.normalizer);
        let named = Vec::from_iter(names().filter(|it| function(it).is_none()).map(hcl::quoted));
        let side = |function, side| match self.is_of_many {
            true => format!("[for text in {side} : {function}(text)]"),
            false => format!("{function}({side})"),
        };
        let same = names()
            .find_map(function)
            .map(|it| ("same".into(), format!("{} == {}", side(it, "old"), side(it, "new"))));
        (!named.is_empty())
            .then(|| ("as".into(), hcl::list(named, 2)))
            .into_iter()
            .chain(same)
            .collect()
    }
}

fn function(normalizer: &str) -> Option<&'static str> {
    FUNCTIONS.iter().find(|(name, _)| *name == normalizer).map(|(_, function)| *function)
}

pub fn find(view: View, at: &Difference) -> Option<Sketch> {
    let Sides { prior, config, planned, .. } = at.values;
    // A key with an empty value is not the same as no key.
    let is_absent = at.node.attribute.is_none() && (config.is_null() || prior.is_null());
    if config == prior
        || planned.is_unknown()
        || is_absent
        || (config.is_null() && !planned.is_empty())
    {
        return None;
    }
    // Where the configuration is known not to be edited, the service has made the one from the other.
    let is_answer = view.user.is_applied && !at.has_moved();
    let is_unedited = is_answer || (view.seen.stored.is_some() && at.values.stored == config);
    let (chain, is_bold) = [false, is_unedited]
        .into_iter()
        .find_map(|it| Some((Chain::find(view.seen.type_name, at, it)?, it)))?;
    let confidence =
        match Vec::from_iter(chain.spellings.iter().filter_map(|it| it.assumes)).join(", and ") {
            ignored if ignored.is_empty() => Confidence::Proven,
            ignored => {
                Confidence::Unproven(format!("that whatever uses this value ignores {ignored}."))
            }
        };
    let how = match chain.spellings[..] {
        [only] => only.evidence,
        _ => "are the same under these normalisers",
    };
    let evidence = format!("The configured and the live {} {how}.", at.place.path);
    let mut sketch = Sketch::new(Kind::Equivalent, at, evidence, confidence);
    sketch.form.topic = match chain.name() {
        // An object tends to have several of these.
        unit if ["duration", "quantity", "size"].contains(&&*unit) => unit,
        other => format!("{}_{other}", sketch.form.topic),
    };
    sketch.form.settings = chain.settings();
    sketch.risk = security::risk(view, at).filter(|_| is_bold && !is_answer).map(Into::into);
    if let Some(guard) = file_guard(view.seen) {
        sketch.set("when", guard);
    }
    Some(sketch)
}

/// A password in another case is another password, and rules in another order another firewall.
fn may_assume(type_name: &str, at: &Difference, normalizer: &str, is_bold: bool) -> bool {
    let Sides { prior, config, .. } = at.values;
    let is_quantity = |value| normalize("quantity", value).is_some();
    let has_unit =
        |value: &Value| value.as_str().is_some_and(|text| text.ends_with(char::is_alphabetic));
    let security = !is_bold && security::is_named(type_name, at);
    match normalizer {
        // Hardly a sensitive text of several lines is a password.
        FINAL_NEWLINE if prior.as_str().is_some_and(|text| text.trim_end().contains('\n')) => true,
        _ if at.node.sensitive => false,
        FINAL_NEWLINE | TRIM => !security,
        // To Kubernetes, `1G` is not `1Gi`, nor `1m` `1M`.
        "size" | "case" if is_quantity(prior) && is_quantity(config) => false,
        _ if at.place.words().any(|name| LITERAL.is_in(name)) => false,
        // A lifetime or a limit in another unit guards just as much.
        "duration" | "quantity" | "size" if has_unit(prior) || has_unit(config) => true,
        "unordered"
            if at
                .place
                .names
                .last()
                .is_some_and(|name| name.ends_with("_arns") || name.ends_with("_ids")) =>
        {
            true
        }
        _ => !security && (is_bold || !security::looks_like_it(prior)),
    }
}

/// A resource that writes any kind of file gets a rule for this kind alone.
fn file_guard(seen: &Observation) -> Option<String> {
    ["filename", "file", "path", "key"].into_iter().find_map(|name| {
        let file = seen.config.field(name).as_str()?;
        let endings = [".json", ".yaml", ".yml", ".pem", ".crt"];
        let ending = endings.into_iter().find(|ending| file.ends_with(ending))?;
        let test = format!("endswith(config.{name}, \"{ending}\")");
        let required = seen.schema.attributes.get(name)?.required;
        Some(if required { test } else { format!("config.{name} != null && {test}") })
    })
}

fn normalize(name: &str, value: &Value) -> Option<Value> {
    match name {
        FINAL_NEWLINE | TRIM if value.as_str().is_none() && !value.items().is_empty() => {
            let each = value
                .items()
                .iter()
                .map(|it| normalize(name, it).filter(|_| it.as_str().is_some()));
            Some(Value::tuple(each.collect::<Option<Vec<_>>>()?))
        }
        TRIM => Some(value.as_str()?.trim().into()),
        FINAL_NEWLINE => Some(value.as_str()?.trim_end_matches(['\n', '\r']).into()),
        _ => Normalizers::named(&[name])?.apply(value),
    }
}

/// Whether this is the text of an object or a list. Nearly any text is a YAML string.
fn decodes(format: &str, value: &Value) -> bool {
    value.as_str().is_some() && normalize(format, value).is_some_and(|found| found.is_container())
}

/// Whether this is a string, or a list or set of them.
fn is_text(value: &Value) -> bool {
    value.as_str().or(value.item(0).as_str()).is_some()
}

/// A value of no fixed type may be a number on one side and have a unit on the other.
fn is_amount(value: &Value) -> bool {
    is_text(value) || matches!(value, Value::Number(_))
}

fn has(value: &Value, part: &str) -> bool {
    value.as_str().is_some_and(|text| text.contains(part))
        || value.items().iter().any(|item| has(item, part))
}
