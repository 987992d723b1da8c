//! The arguments of each kind of rule.

use hcl_edit::expr::Expression;

use super::body::Body;
use super::{A_CHANGE, A_PLAN, FIRST_STAGE, LATER_STAGES};
use crate::policy::{
    Deny, Equivalent, Expr, Fill, Kind, Normalizers, Own, Problem, Reader, Recompute, Removal,
    Reveal,
};
use crate::value::{Type, Value};

pub struct RuleKind {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    pub variables: &'static [&'static str],
    pub read: fn(&mut Body<'_, '_>) -> Option<Kind>,
}

pub const DENY_PLAN: &str = "deny_plan";

pub const RULE_KINDS: &[RuleKind] = &[
    RuleKind {
        name: "own",
        arguments: &[
            "attributes",
            "elements",
            "keep_if",
            "on_edit",
            "on_replace",
            "decode",
            "clamp",
            "together",
            "through_ignore_changes",
        ],
        variables: FIRST_STAGE,
        read: |body| Some(own(body)),
    },
    RuleKind {
        name: "equivalent",
        arguments: &["attributes", "as", "ignoring", "values", "same", "results", "send"],
        variables: FIRST_STAGE,
        read: |body| Some(equivalent(body)),
    },
    RuleKind {
        name: "reveal",
        arguments: &["attributes", "as_action", "always", "on_removal"],
        variables: FIRST_STAGE,
        read: |body| Some(reveal(body)),
    },
    RuleKind {
        name: "fill",
        arguments: &["attributes", "except", "only_changed", "unless_changed"],
        variables: LATER_STAGES,
        read: |body| Some(fill(body)),
    },
    RuleKind {
        name: "recompute",
        arguments: &["attributes", "on_create"],
        variables: LATER_STAGES,
        read: |body| Some(recompute(body)),
    },
    RuleKind {
        name: "deny",
        arguments: &["message", "severity"],
        variables: A_CHANGE,
        read: |body| deny(body, A_CHANGE).map(Kind::Deny),
    },
    RuleKind {
        name: DENY_PLAN,
        arguments: &["message", "severity"],
        variables: A_PLAN,
        read: |body| {
            body.require(&["when"]);
            deny(body, A_PLAN).map(Kind::DenyPlan)
        },
    },
];

fn own(body: &mut Body<'_, '_>) -> Kind {
    body.require(&["attributes", "elements"]);
    if let (Some(keep_if), None) = (body.arguments.get("keep_if"), body.arguments.get("elements")) {
        body.reader.error(keep_if, "`keep_if` narrows `elements`, which is not set");
    }
    let (keep_on_edit, together) = (body.is("on_edit", "keep", "apply"), body.flag("together"));
    if let Some(given) = body.arguments.get("together").filter(|_| keep_on_edit && together) {
        body.reader.error(
            given,
            "`together` applies an edit, and `on_edit = \"keep\"` holds it back. Take one out",
        );
    }
    let through_ignore_changes = body.flag("through_ignore_changes");
    if let Some(given) =
        body.arguments.get("through_ignore_changes").filter(|_| through_ignore_changes)
    {
        if keep_on_edit {
            body.reader.error(given, "`through_ignore_changes` delivers an edit, and `on_edit = \"keep\"` holds it back. Take one out");
        } else if ["elements", "decode"].iter().any(|name| body.arguments.get(name).is_some()) {
            body.reader.error(given, "`through_ignore_changes` cannot deliver an edit of `elements`, or one inside a document. Give those a rule without it");
        }
    }
    Kind::Own(Own {
        through_ignore_changes,
        attributes: body.paths("attributes").unwrap_or_default(),
        elements: body.paths("elements").unwrap_or_default(),
        keep_if: body.condition("keep_if", &[FIRST_STAGE, &["element"]].concat()),
        keep_on_edit,
        together,
        keep_on_replace: body.is("on_replace", "keep", "apply"),
        clamp: clamp(body),
    })
}

fn clamp(body: &mut Body<'_, '_>) -> Option<[Expr; 2]> {
    let (given, reader) = (body.arguments.get("clamp")?, &mut *body.reader);
    if body.arguments.get("attributes").is_none() {
        return reader.refuse(given, "`clamp` bounds `attributes`, which is not set", None);
    }
    let hint =
        || Some("write `clamp = [low, high]`, with null for a bound that there is not".into());
    let items = Vec::from_iter(given.as_array().into_iter().flatten());
    let Ok(items) = <[&Expression; 2]>::try_from(items) else {
        return reader.refuse(given, "`clamp` takes two bounds", hint());
    };
    let [low, high] = items.map(|item| {
        let bound = reader.expression(item, FIRST_STAGE)?;
        match bound.for_any_object().map(|value| value.convert(&Type::Number)) {
            Ok(Ok(value)) => Some((bound, value)),
            Ok(Err(_)) => reader.refuse(item, "a bound is a number", hint()),
            Err(error) => reader.refuse(item, "this bound always fails", error.to_string()),
        }
    });
    match (low?, high?) {
        ((_, Value::Null(_)), (_, Value::Null(_))) => {
            reader.refuse(given, "both bounds are null, so nothing is clamped", hint())
        }
        ((_, Value::Number(low)), (_, Value::Number(high))) if low > high => {
            reader.refuse(given, "the low bound is above the high one", hint())
        }
        ((low, _), (high, _)) => {
            let reads = |bound: &Expr, word: &str| matches!(bound.reads(), [read] if read.path.pattern.to_string().split(['.', '_']).any(|it| it.starts_with(word)));
            if reads(&low, "max") && reads(&high, "min") {
                let message = "these bounds are the wrong way round";
                reader.note(Problem::error(&reader.place(given), message).hint_if(hint()));
            }
            Some([low, high])
        }
    }
}

fn equivalent(body: &mut Body<'_, '_>) -> Kind {
    body.require(&["as", "values", "same"]);
    let choose =
        |reader: &mut Reader<'_>, item: &Expression| reader.choice(item, Normalizers::NAMES);
    let known = body.reader.problem_count();
    let names = body.arguments.get("as").map(|given| body.reader.list(given, choose));
    let mut normalizers = Normalizers::named(&names.unwrap_or_default()).unwrap_or_default();
    if let Some(given) = body.arguments.get("ignoring") {
        if !normalizers.decodes() && body.reader.problem_count() == known {
            let hint = "add \"json\", \"yaml\" or \"iam_policy\" to `as`".to_owned();
            body.reader.refuse::<()>(given, "`ignoring` needs a decoded document", hint);
        }
        let paths = body.reader.list(given, Reader::path);
        normalizers = normalizers.ignoring(paths.into_iter().map(|path| path.pattern).collect());
    }
    let values = body.arguments.get("values").and_then(|given| synonyms(body.reader, given));
    Kind::Equivalent(Equivalent {
        attributes: body.attributes(),
        normalizers,
        values: values.unwrap_or_default(),
        same: body.condition("same", &[FIRST_STAGE, &["old", "new"]].concat()),
        results: body.flag("results"),
        sends_configured: body.is("send", "configured", "live"),
    })
}

/// Groups of synonyms. A list that holds no lists is one group.
fn synonyms(reader: &mut Reader<'_>, given: &Expression) -> Option<Vec<Vec<Value>>> {
    let value = reader.constant(given)?;
    let is_list = |item: &Value| matches!(item, Value::Seq(..));
    let groups: Vec<Vec<Value>> = match value.items() {
        items if is_list(&value) && items.iter().all(is_list) => {
            items.iter().map(|group| group.items().to_vec()).collect()
        }
        items if items.iter().any(is_list) => vec![Vec::new()],
        items => vec![items.to_vec()],
    };
    if groups.iter().any(|group| group.len() < 2) {
        let hint = "write it like [[\"RESTART\", \"REPLACE\"], [\"\", null]]".to_owned();
        return reader.refuse(given, "`values` is a list of groups of two or more synonyms", hint);
    }
    Some(groups)
}

fn reveal(body: &mut Body<'_, '_>) -> Kind {
    let replace = body.is("as_action", "replace", "update");
    let (attributes, always) = (body.attributes(), body.flag("always"));
    if let Some(given) = body.arguments.get("always").filter(|_| always && !replace) {
        let hint = "add `as_action = \"replace\"`".to_owned();
        body.reader.refuse::<()>(given, "`always` is for a rule that replaces the object", hint);
    }
    let on_removal = body.arguments.get("on_removal").and_then(|given| {
        Some(Removal { value: body.reader.constant(given)?, place: body.reader.place(given) })
    });
    Kind::Reveal(Reveal { attributes, replace, always, on_removal })
}

fn fill(body: &mut Body<'_, '_>) -> Kind {
    body.arguments.require_any(body.reader, &["only_changed", "unless_changed"]);
    Kind::Fill(Fill {
        attributes: body.arguments.get("attributes").map(|_| body.attributes()),
        except: body.paths("except").unwrap_or_default(),
        only_changed: body.paths("only_changed"),
        unless_changed: body.paths("unless_changed"),
    })
}

fn recompute(body: &mut Body<'_, '_>) -> Kind {
    Kind::Recompute(Recompute { attributes: body.attributes(), on_create: body.flag("on_create") })
}

fn deny(body: &mut Body<'_, '_>, variables: &[&'static str]) -> Option<Deny> {
    let warn_only = body.is("severity", "warning", "error");
    let message = body.arguments.require(body.reader, "message")?;
    Some(Deny { message: body.reader.template(message, variables)?, warn_only })
}
