//! The rules that would cure an apply which Terraform stops as inconsistent, from the shape of the difference.

use std::collections::{BTreeMap, BTreeSet};

use super::difference::{Difference, Sides, identity};
use super::drafts::free_label;
use super::equivalent::Chain;
use super::naming::{Keys, Naming};
use super::own::WITHHELD;
use super::place::{Part, Path, Turn};
use super::{Side, answer, render, security};
use crate::authoring::hcl;
use crate::engine::is_compatible;
use crate::value::{Block, Text, Value};

const GUARDS: &str =
    "It may be a security setting, or decide what code runs. No plan would show a change by hand.";

/// A rule without its paths.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Form {
    kind: &'static str,
    topic: String,
    /// The argument that takes the paths.
    argument: &'static str,
    settings: Vec<(String, String)>,
    /// It lets the service choose any value, where the others say how the two are related.
    is_loose: bool,
    /// Why it is commented out.
    doubt: Option<&'static str>,
}

type Cures = Vec<(Form, Path)>;

/// What an apply has made of one object's plan.
pub struct Outcome<'a> {
    pub type_name: &'a str,
    pub schema: &'a Block,
    pub config: &'a Value,
    pub planned: &'a Value,
    pub actual: &'a Value,
    /// Whether nothing in the object can come from a sensitive value, so that keys and plain values may be printed.
    pub is_public: bool,
}

impl Outcome<'_> {
    /// The rules under which Terraform would accept the result. `None` if it does so already, or if a part has no cure.
    pub fn cure(&self) -> Option<String> {
        let (root, naming) = self.root();
        self.text(self.cures(&root, &naming)?)
    }

    /// For a provider on the legacy SDK, whose result Terraform accepts, and then stops at what has read `attribute`.
    pub fn cure_for_readers(&self, attribute: &Text, prior: &Value) -> Option<String> {
        let (root, naming) = self.root();
        let at = root.field(attribute, &naming);
        let edited = self.planned.fields().iter().filter(|(name, it)| {
            !self.config.field(name).is_null() && !prior.is_null() && *it != prior.field(name)
        });
        match Vec::from_iter(edited.map(|(name, _)| &**name)).join(", ") {
            // The SDK mixes up null and empty, and Terraform lets that pass.
            _ if at.values.planned.is_zero()
                || is_compatible(at.values.planned, at.values.prior, true) =>
            {
                None
            }
            _ if !at.is_derived => self.text(self.cures(&at, &naming)?),
            edited if edited.is_empty() => self.text(vec![(recompute(None), at.place.path)]),
            edited => {
                self.text(vec![(recompute(Some(format!("changed({edited})"))), at.place.path)])
            }
        }
    }

    /// For where `actual` is the apply's second plan, and differs from the first only in what the provider derives.
    pub fn cure_for_plan(&self) -> Option<String> {
        let (root, naming) = self.root();
        let fields = self.planned.fields().keys().map(|name| root.field(name, &naming));
        let rejected = fields.filter(|at| !is_compatible(at.values.planned, at.values.prior, true));
        self.text(
            rejected
                .map(|at| at.is_derived.then(|| (recompute(None), at.place.path)))
                .collect::<Option<_>>()?,
        )
    }

    /// What was returned stands where the live value does in a plan.
    fn root(&self) -> (Difference<'_>, Naming<'_>) {
        let Self { schema, config, planned, actual, .. } = *self;
        let naming = Naming::new(Keys::of(self.is_public), schema.root(), &[config, planned]);
        (Difference::root(schema, [actual, actual, config, planned, config]), naming)
    }

    /// The narrowest cures of all that is rejected at `here`.
    fn cures(&self, here: &Difference, naming: &Naming) -> Option<Cures> {
        if is_compatible(here.values.planned, here.values.prior, false) {
            return Some(Vec::new());
        }
        let inside = parts(here, naming).and_then(|parts| {
            Some(
                parts
                    .iter()
                    .map(|part| self.cures(part, naming))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            )
        });
        if here.place.path.0.is_empty()
            || inside.as_ref().is_some_and(|all| !all.iter().any(|(it, _)| it.is_loose))
        {
            return inside;
        }
        let at_path = |forms: Vec<Form>| {
            Vec::from_iter(forms.into_iter().map(|form| (form, here.place.path.clone())))
        };
        let as_planned = Difference {
            values: Sides { config: here.values.planned, ..here.values },
            ..here.clone()
        };
        let spelling = Chain::find(self.type_name, &as_planned, true)
            .map(|it| vec![results(&it.name(), it.settings(), false)]);
        let related = spelling.or_else(|| additions(here, naming)).map(at_path);
        related.or(inside).or_else(|| {
            let guards = security::is_code(here) || security::is_named(self.type_name, here);
            let is_withheld = here.place.path.0.contains(&Part::Withheld);
            let doubt = is_withheld.then_some(WITHHELD).or(guards.then_some(GUARDS));
            Some(at_path(
                other_value(here, naming)?.into_iter().map(|it| Form { doubt, ..it }).collect(),
            ))
        })
    }

    fn text(&self, cures: Cures) -> Option<String> {
        let mut rules = BTreeMap::<_, BTreeSet<_>>::new();
        cures.into_iter().for_each(|(form, path)| _ = rules.entry(form).or_default().insert(path));
        let mut labels = BTreeSet::new();
        let rule =
            |(Form { kind, topic, argument, settings, doubt, .. }, paths): (_, BTreeSet<Path>)| {
                let first = paths.first().map(Path::topic).unwrap_or_default();
                let label = free_label(&format!("{}_{first}_{topic}", self.type_name), &mut labels);
                let paths = render::list(paths.iter().map(Path::to_string).collect());
                let head =
                    [("resource".into(), hcl::quoted(self.type_name)), (argument.into(), paths)];
                let code =
                    hcl::block(kind, &label, &hcl::lines(&[&head[..], &settings].concat(), 2));
                match doubt {
                    Some(doubt) => {
                        hcl::comment(&format!("HELD BACK: {doubt}")) + &hcl::commented_out(&code)
                    }
                    None => code,
                }
            };
        Some(Vec::from_iter(rules.into_iter().map(rule)).join("\n")).filter(|text| !text.is_empty())
    }
}

/// The parts of `here`, if both sides have them in the same places.
fn parts<'a>(here: &Difference<'a>, naming: &Naming) -> Option<Vec<Difference<'a>>> {
    let Sides { prior: actual, planned, .. } = here.values;
    match (planned, actual) {
        (Value::Map(_, a), Value::Map(_, b)) => {
            let names = BTreeSet::from_iter(a.keys().chain(b.keys()));
            Some(names.into_iter().map(|name| here.field(name, naming)).collect())
        }
        (Value::Seq(_, a), Value::Seq(_, b))
            if a.len() == b.len() && !planned.is_set() && planned.item(0).is_container() =>
        {
            let part = if here.node.holds_one() { Part::Index(0) } else { Part::Element(None) };
            let place = |at| here.place.down(part.clone(), Turn::Element(None, [Some(at); 2]));
            Some((0..a.len()).map(|at| Difference { place: place(at), ..here.item(at) }).collect())
        }
        _ => None,
    }
}

/// For a value where none was planned, or for elements beside the planned ones.
fn additions(here: &Difference, naming: &Naming) -> Option<Vec<Form>> {
    let Sides { prior: actual, planned, .. } = here.values;
    if planned.is_null() {
        let same = here
            .node
            .attribute
            .and(answer::pinned(here, naming))
            .map_or("new == null".into(), |(same, _)| same);
        return Some(vec![results("added", vec![("same".into(), same)], false)]);
    }
    let key = identity(here, naming);
    let name = |item: &Value| key.as_ref().map_or(item, |key| item.field(key)).to_text();
    let ours = planned.items().iter().map(name).collect::<Option<BTreeSet<_>>>()?;
    let (kept, added): (Vec<_>, Vec<_>) =
        actual.items().iter().partition(|it| name(it).is_some_and(|it| ours.contains(&it)));
    let is_kept = kept.len() == planned.items().len()
        && planned.items().iter().zip(kept).all(|(a, b)| is_compatible(a, b, false));
    let spelt = |item: &&Value| {
        let is_text = key.as_ref().map_or(*item, |key| item.field(key)).as_str().is_some();
        Some(hcl::quoted(&naming.spelt(&name(item).filter(|_| is_text)?, here.node)?))
    };
    let names = added
        .iter()
        .map(spelt)
        .collect::<Option<BTreeSet<_>>>()
        .filter(|all| is_kept && !all.is_empty())?;
    let of = |item: &str| key.as_ref().map_or(item.into(), |key| format!("{item}.{key}"));
    // A condition cannot compare what is planned as unknown.
    Some(match planned.has_unknown() {
        true if here.is_derived => {
            let settings = vec![
                ("match_by".into(), format!("[{}]", here.place.paired_by(key.as_ref()?))),
                ("keep_if".into(), render::is_one_of(&of("element"), &names)),
            ];
            vec![
                Form { argument: "elements", settings, is_loose: false, ..own() },
                Form { is_loose: false, ..recompute(None) },
            ]
        }
        true => return None,
        false => vec![results(
            "added",
            vec![("same".into(), render::same_but_for(&of("item"), &names, Side::Live))],
            false,
        )],
    })
}

/// For where the service has put a value of its own.
fn other_value(here: &Difference, naming: &Naming) -> Option<Vec<Form>> {
    match answer::relation(here) {
        None if here.is_derived => Some(vec![own(), recompute(None)]),
        test => Some(vec![results(
            "answer",
            vec![("same".into(), test.or_else(|| answer::pinned(here, naming))?.0)],
            true,
        )]),
    }
}

fn results(topic: &str, mut settings: Vec<(String, String)>, is_loose: bool) -> Form {
    settings.push(("results".into(), "true".into()));
    Form {
        kind: "equivalent",
        topic: topic.into(),
        argument: "attributes",
        settings,
        is_loose,
        doubt: None,
    }
}

fn own() -> Form {
    Form {
        kind: "own",
        topic: "owned".into(),
        argument: "attributes",
        settings: Vec::new(),
        is_loose: true,
        doubt: None,
    }
}

/// Without a condition it acts on a create too.
fn recompute(when: Option<String>) -> Form {
    let setting = when.map_or(("on_create".into(), "true".into()), |when| ("when".into(), when));
    Form { kind: "recompute", topic: "unknown".into(), settings: vec![setting], ..own() }
}
