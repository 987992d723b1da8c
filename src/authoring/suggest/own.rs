//! `own`, where a value moved outside Terraform and the plan would move it back.

use super::difference::{Difference, Sides, Subject};
use super::naming::{Keys, Naming};
use super::place::Part;
use super::{Confidence, Kind, Side, Sketch, View, capacity, security, signs, together};
use crate::engine::MARKER;
use crate::value::Value;

const UNKNOWN: &str = "It depends on a value that is not known until the apply.";
const EDIT: &str = "The refresh found no change here, so it is an edit, or an earlier apply has stored \
                    the service's answer. If you have edited nothing since the last apply, run this \
                    again with --applied.";
const UNREFRESHED: &str = "The object was not refreshed, so drift cannot be told from an edit.";
const REMOVED: &str = "It was removed outside Terraform, and what is gone shows no owner.";
const UNPAIRED: &str = "Its elements changed outside Terraform, and no attribute tells them apart.";
const DEFAULTED: &str = "The provider's own configuration sets this key, as `default_tags` does.";

const BY_HAND: &str = "that something is meant to set it. A change by hand looks alike.";
const SWALLOWED: &str =
    "that the difference is an owner's doing, and no edit of yours that never arrived.";
pub const WITHHELD: &str = "Keys may be secret and are not shown. Put yours in place of `*`.";
const WIDE: &str = "This keeps whatever anyone adds. Narrow it with `keep_if`.";
const MAY_BE_EDIT: &str = "The configuration differs from the stored state too. If that is no edit of \
                           yours, use both blocks, or run this again with --applied.";

const MAY_HAVE_FAILED: &str = "Other values differ from the stored state too, as after a failed apply. If \
                               the last one succeeded, use both blocks, or run this again with --applied.";

/// The rule for a real difference, or why there is none.
pub fn find(view: View, at: &Difference, naming: &Naming) -> Result<Sketch, &'static str> {
    let added = at.only_in(Side::Live);
    let is_undone = is_undone(view, at, &added)?;
    let may_be_edit = !is_undone && !view.user.is_applied;
    let kept = naming.elements(at, &added);
    let is_withheld = at.place.path.0.contains(&Part::Withheld);
    let risk = security::risk(view, at);
    if may_be_edit && !at.has_moved() && (is_withheld || kept.is_none() || risk.is_some()) {
        return Err(EDIT);
    }

    let (sign, guard) = (signs::in_object(view.seen, at), capacity::guard(view.seen, at));
    let doubts = [
        is_withheld.then_some(WITHHELD),
        guard.as_ref().err().copied().or_else(|| doubt(view, at, sign.is_some())),
        kept.is_none().then_some(WIDE),
        may_be_edit.then_some(MAY_BE_EDIT),
    ];
    let confidence = match Vec::from_iter(doubts.into_iter().flatten()).join(" ") {
        doubts if !doubts.is_empty() => Confidence::HeldBack(doubts),
        _ => Confidence::Unproven(if view.is_ignored { SWALLOWED } else { BY_HAND }.into()),
    };
    let kind = match &at.subject {
        Subject::Element(key) | Subject::Order(key) => Kind::OwnElements(format!("element.{key}")),
        Subject::Value if added.is_empty() => Kind::Own,
        Subject::Value => Kind::OwnElements("element".into()),
    };
    let evidence = evidence(view, at, naming, !added.is_empty(), is_undone);
    let mut sketch = Sketch::new(kind, at, evidence, confidence);
    (sketch.kept, sketch.sign, sketch.risk) =
        (kept.unwrap_or_default(), sign, risk.map(Into::into));
    (sketch.handles, sketch.needs_adopt) =
        (signs::handles(view.seen, at), !is_undone && !at.is_derived);
    // A well-known controller writes its key to any object of the type.
    sketch.form.is_local =
        !matches!(at.place.path.0.last(), Some(Part::Key(key)) if signs::controller(key).is_some());
    sketch.members = signs::attachments(view.seen, at);
    if let Some((format, path)) = &at.place.document {
        sketch.form.topic = path.topic();
        sketch.set("decode", format!("{{ {format} = [{path}] }}"));
    }
    if let Ok(Some(guard)) = guard {
        sketch.set("when", guard);
    }
    if capacity::of(at).is_some()
        && naming.literal(at.values.prior, at.node).is_some()
        && at.place.document.is_none()
    {
        sketch.set("show_values", "true");
    }
    together::join(&mut sketch, at, naming);
    Ok(sketch)
}

pub const THROUGH: &str = "through_ignore_changes";

/// For a rule whose difference `ignore_changes` hides. A called module may not be the user's to edit.
pub fn note_ignored(View { seen, .. }: View, sketch: &mut Sketch) {
    sketch.form.is_ignored = true;
    let is_called =
        !seen.addresses.is_empty() && seen.addresses.iter().all(|it| it.starts_with("module."));
    let is_decoded = sketch.form.settings.iter().any(|(name, _)| name == "decode");
    if is_called
        && sketch.form.kind == Kind::Own
        && !is_decoded
        && seen.schema.attributes.contains_key(MARKER)
    {
        sketch.set(THROUGH, "true");
    }
}

/// For where the stored state cannot stand in for a record, since a failed apply may have left it.
pub fn with_adopt(view: View, plain: &Sketch) -> Option<Sketch> {
    let mut sketch = Sketch { needs_adopt: true, ..plain.clone() };
    if !view.user.is_applied {
        sketch.form.confidence.hold_back(MAY_HAVE_FAILED);
    }
    (!plain.needs_adopt).then_some(sketch)
}

/// Whether the plan only undoes what happened outside Terraform, as opposed to perhaps bringing an
/// edit. An error if no `own` rule can be right.
fn is_undone(view: View, at: &Difference, added: &[&Value]) -> Result<bool, &'static str> {
    let Sides { stored, prior, config, planned, .. } = at.values;
    let is_gone = if at.node.attribute.is_some() { prior.is_empty() } else { prior.is_null() };
    let has_default = at.node.attribute.is_some_and(|attribute| !attribute.computed);
    // What a service sets while it creates an object is in the stored state from the start.
    let is_unconfigured = !is_gone
        && ((config.is_empty() && (planned.is_empty() || has_default)) || !added.is_empty());
    let is_order = matches!(at.subject, Subject::Order(_));
    let is_entry = at.node.attribute.is_none() && at.subject == Subject::Value;
    if config.has_unknown() && !is_order {
        Err(UNKNOWN)
    } else if view.is_ignored && is_gone {
        Err("The live object lacks it, and what is not there shows no owner.")
    } else if view.is_ignored {
        Ok(true)
    } else if view.seen.stored.is_none() && !view.user.is_applied {
        Err(UNREFRESHED)
    } else if !at.has_moved() && !view.user.is_applied {
        if is_unconfigured || is_order { Ok(false) } else { Err(EDIT) }
    } else if is_gone && !is_entry {
        Err(REMOVED)
    } else if is_defaulted(view, at) {
        Err(DEFAULTED)
    } else if is_order {
        Ok(at.has_moved())
    } else if added.is_empty() && !at.node.holds_one() && prior.item(0).is_container() {
        Err(UNPAIRED)
    } else if at.alike(stored, planned) || (!config.is_null() && stored == config) {
        Ok(true)
    } else if config.is_null() && !is_unconfigured && !view.user.is_applied {
        Err("It changed outside Terraform, and the provider now plans yet another value.")
    } else {
        Ok(false)
    }
}

/// Whether the plan takes a key out of one map and gives it a value in another.
fn is_defaulted(view: View, at: &Difference) -> bool {
    let ([name], [key]) = (&at.place.names[..], &at.place.keys[..]) else { return false };
    let mut derived = view.planned.fields().iter().filter(|(other, _)| other.contains(&**name));
    at.values.planned.is_null() && derived.any(|(_, map)| !map.field(key).is_null())
}

/// What the user must decide before the rule is used.
fn doubt(view: View, at: &Difference, has_owner: bool) -> Option<&'static str> {
    let Sides { prior, config, .. } = at.values;
    let is_block = at.node.blocks().is_some() || at.node.block().is_some();
    if matches!(at.subject, Subject::Order(_)) {
        Some("This keeps the live order, which may matter, and whatever anyone adds.")
    } else if at.node.attribute.is_some_and(|attribute| !attribute.configurable) {
        Some("The provider derives this from other arguments. Add `when = !changed(…)` for them.")
    } else if !has_owner && security::is_inside(prior) {
        Some("What it keeps holds a setting that may be about security.")
    } else if view.is_ignored {
        let may_be_default = config.is_null() && at.node.attribute.is_some() && !at.has_moved();
        may_be_default.then_some("It is not configured, so this may be the provider's default.")
    } else if prior.is_null() && at.metadata().is_none() {
        Some("It was removed outside Terraform, and this keeps it away.")
    } else if security::is_code(at) && !has_owner {
        Some("It decides what code runs. Use this only if a pipeline sets it.")
    } else {
        (is_block
            && at.subject == Subject::Value
            && (at.node.holds_one() || prior.items().is_empty()))
        .then_some(
            "This keeps whatever anyone sets in that block. Name the attributes that you mean.",
        )
    }
}

fn evidence(view: View, at: &Difference, naming: &Naming, gained: bool, is_undone: bool) -> String {
    let Sides { stored, prior, .. } = at.values;
    let is_number = matches!(prior, Value::Number(_)) || capacity::of(at).is_some();
    let show = |value| {
        capacity::number(value)
            .filter(|_| is_number && naming.keys == Keys::All && !at.node.sensitive)
    };
    let (path, is_order) = (&at.place.path, matches!(at.subject, Subject::Order(_)));
    if view.is_ignored {
        let live = show(prior).map(|live| format!("is {live}, which ")).unwrap_or_default();
        return format!("{path} {live}is not as configured, and `ignore_changes` hides that.");
    }
    let how = match show(stored).zip(show(prior)) {
        _ if !at.has_moved() && gained => {
            return format!("{path} has elements that are not configured.");
        }
        _ if !at.has_moved() && is_order => {
            return format!("{path} is not in the configured order.");
        }
        _ if !at.has_moved() && at.values.config.is_null() => {
            return format!("{path} is set, but not configured.");
        }
        _ if !at.has_moved() => return format!("{path} is not as configured."),
        _ if gained => "gained elements".into(),
        _ if is_order => "changed its order".into(),
        Some((stored, live)) => format!("moved from {stored} to {live}"),
        None if prior.is_null() => "was removed".into(),
        None if stored.is_null() => "was set".into(),
        None => "changed".into(),
    };
    let rest = if is_undone { ", and the configuration did not change" } else { "" };
    format!("{path} {how} outside Terraform{rest}.")
}
