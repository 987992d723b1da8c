//! Each kind of block, from its HCL into what it says.

mod body;
mod kinds;

use hcl_edit::expr::Expression;
use hcl_edit::structure::Block;

use super::packs::{self, Pack};
use super::uses::{Use, is_folder};
use super::{Adopt, Layer, Origin, Protection, Reader, Rule, Waiver, did_you_mean};
use crate::value::{Strings, Type};
use body::Body;
use kinds::{DENY_PLAN, RULE_KINDS, RuleKind};

const FIRST_STAGE: &[&str] = &["prior", "config", "workspace"];
const LATER_STAGES: &[&str] = &["prior", "config", "planned", "action", "workspace"];
const A_CHANGE: &[&str] = &["prior", "config", "planned", "action", "type", "workspace"];
const A_PLAN: &[&str] = &["changes", "workspace"];

const EVERY_RULE: &[&str] = &["when", "reason", "mode", "show_values"];
/// The arguments of every rule but `deny_plan`.
const ABOUT_OBJECTS: &[&str] = &["resource", "address", "match_by"];

pub enum Item {
    Rule(Box<Rule>),
    Protection(Protection),
    Waiver(Waiver),
    Adopt(Adopt),
    Use(Use),
}

/// What a block says. It is incomplete if a problem was noted meanwhile.
pub fn read(reader: &mut Reader<'_>, block: &Block, origin: Origin) -> Option<Item> {
    match block.ident.as_str() {
        "protect" => Some(Item::Protection(protect(reader, block, origin))),
        "waive" => waive(reader, block, origin).map(Item::Waiver),
        "adopt" => adopt(reader, block, origin).map(Item::Adopt),
        "use" => use_block(reader, block, origin).map(Item::Use),
        name => match RULE_KINDS.iter().find(|kind| kind.name == name) {
            Some(kind) => Some(Item::Rule(rule(reader, block, origin, kind)?.into())),
            None if name == "test" => {
                let hint = "keep tests in a file whose name ends in .test.hcl".to_owned();
                reader.refuse(&block.ident, "a policy holds no `test` blocks", hint)
            }
            None => {
                let kinds = RULE_KINDS.iter().map(|kind| kind.name);
                let hint = did_you_mean(name, kinds.chain(["use", "protect", "waive", "adopt"]));
                reader.refuse(&block.ident, format!("there is no kind of block `{name}`"), hint)
            }
        },
    }
}

fn rule(reader: &mut Reader<'_>, block: &Block, origin: Origin, kind: &RuleKind) -> Option<Rule> {
    let is_about_objects = kind.name != DENY_PLAN;
    let about_objects = if is_about_objects { ABOUT_OBJECTS } else { &[] };
    let mut body = Body::new(reader, block, &[about_objects, EVERY_RULE, kind.arguments].concat());
    if kind.name == "deny" && origin.layer == Layer::Organisation {
        body.refuse_address();
    }
    Some(Rule {
        origin,
        resources: if is_about_objects { body.resources() } else { Vec::new() },
        addresses: body.addresses(),
        when: body.condition("when", kind.variables),
        reason: body.text("reason"),
        mode: body.mode(),
        match_by: body.match_by(),
        decode: body.decode(),
        strings: if body.flag("show_values") { Strings::Shown } else { Strings::Withheld },
        kind: (kind.read)(&mut body)?,
        spelling: body.spelling,
    })
}

fn protect(reader: &mut Reader<'_>, block: &Block, origin: Origin) -> Protection {
    let mut body = Body::new(
        reader,
        block,
        &["resource", "attributes", "match_by", "decode", "reason", "address"],
    );
    body.refuse_address();
    body.text("reason");
    Protection {
        origin,
        resources: body.resources(),
        attributes: body.attributes(),
        match_by: body.match_by(),
        decode: body.decode(),
        spelling: body.spelling,
    }
}

fn waive(reader: &mut Reader<'_>, block: &Block, origin: Origin) -> Option<Waiver> {
    let mut body = Body::new(reader, block, &["rule", "when", "expires", "reason", "address"]);
    body.refuse_address();
    let when = body.condition("when", &[A_CHANGE, &["changes"]].concat());
    let (rule, expires, reason) = body.exception()?;
    Some(Waiver { origin, rule, when, expires, reason })
}

fn adopt(reader: &mut Reader<'_>, block: &Block, origin: Origin) -> Option<Adopt> {
    let mut body = Body::new(reader, block, &["rule", "when", "expires", "reason", "address"]);
    let (addresses, when) = (body.addresses(), body.condition("when", FIRST_STAGE));
    let (rule, expires, _) = body.exception()?;
    Some(Adopt { origin, rule, addresses, when, expires })
}

fn use_block(reader: &mut Reader<'_>, block: &Block, origin: Origin) -> Option<Use> {
    let names = ["version", "except", "include", "address", "when", "mode"];
    let mut body = Body::new(reader, block, &names);
    let (addresses, when, mode) =
        (body.addresses(), body.condition("when", FIRST_STAGE), body.mode());
    let [except, include] = ["except", "include"].map(|name| {
        let label = |reader: &mut Reader<'_>, item: &Expression| {
            Some((reader.text(item)?, reader.place(item)))
        };
        body.arguments.get(name).map(|given| body.reader.list(given, label)).unwrap_or_default()
    });
    let pack = match (is_folder(&origin.label), body.arguments.get("version")) {
        (false, _) => Some(pack(&mut body, block, &origin.label)?),
        (true, Some(given)) => return body.reader.refuse(given, "a folder has no `version`", None),
        (true, None) => None,
    };
    Some(Use { origin, pack, except, include, addresses, when, mode })
}

fn pack(body: &mut Body<'_, '_>, block: &Block, name: &str) -> Option<&'static Pack> {
    let versions: Vec<_> = packs::ALL.iter().filter(|pack| pack.name == name).collect();
    let Some(newest) = versions.last() else {
        let hint = match name.contains('/') {
            true => Some(format!("a folder starts with a dot: \"./{name}\"")),
            false => did_you_mean(name, packs::ALL.iter().map(|pack| pack.name)),
        };
        return body.reader.refuse(
            block.labels.first()?,
            format!("there is no pack `{name}`"),
            hint,
        );
    };
    let given = body.arguments.require(body.reader, "version")?;
    let wanted = body.reader.constant(given)?.convert(&Type::String).ok();
    let is_wanted = |version: u32| wanted == Some(version.to_string().into());
    versions.iter().copied().find(|pack| is_wanted(pack.version)).or_else(|| {
        body.reader.refuse(
            given,
            format!("this trueplan has no such version of the pack `{name}`"),
            format!("its newest is `version = {}`", newest.version),
        )
    })
}
