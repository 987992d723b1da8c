//! Functions of lists, sets and maps.

use std::collections::HashSet;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use super::{Call, Fault, Function, MANY, Returned, partial, total};
use crate::policy::expr::operators::{
    self, any_is, equal, from_truth, is_unsettled, required, unknown, whole,
};
use crate::policy::normalize::sorted;
use crate::value::{Fields, MapKind, SeqKind, Type, Value};

pub const ALL: &[Function] = &[
    partial("alltrue", 1..=1, |call| Ok(from_truth(any_truth(call, false)?.map(|found| !found)))),
    partial("anytrue", 1..=1, |call| any_truth(call, true).map(from_truth)),
    total("chunklist", 2..=2, |call| {
        let size = Some(call.count(1)?).filter(|size| *size > 0).unwrap_or(usize::MAX);
        Ok(Value::tuple(call.list(0)?.chunks(size).map(|chunk| Value::tuple(chunk.to_vec()))))
    }),
    total("coalesce", 1..=MANY, |call| {
        let is_set = |value: &Value| !value.is_null() && value.as_str() != Some("");
        unified(call.arguments)
            .into_iter()
            .find(is_set)
            .ok_or_else(|| "every argument is null or empty".into())
    }),
    total("coalescelist", 1..=MANY, |call| {
        let found = call.arguments.iter().find(|list| !list.items().is_empty());
        found.cloned().ok_or_else(|| "every list is empty".into())
    }),
    total("compact", 1..=1, |call| {
        let kept = call.list(0)?.iter().filter(|item| !item.is_null() && item.as_str() != Some(""));
        tuple(kept.map(|item| operators::text(item).map(Value::String)))
    }),
    total("concat", 1..=MANY, concat),
    partial("contains", 2..=2, contains),
    total("distinct", 1..=1, |call| Ok(Value::tuple(distinct(unified(call.list(0)?))))),
    total("element", 2..=2, |call| {
        let items = ordered(call, 0)?;
        let index =
            call.whole(1)?.checked_rem_euclid(i64::try_from(items.len()).unwrap_or(i64::MAX));
        let item = index.and_then(|index| items.get(usize::try_from(index).ok()?));
        item.cloned().ok_or_else(|| "the list is empty".into())
    }),
    total("flatten", 1..=1, |call| Ok(Value::tuple(call.list(0)?.iter().flat_map(flattened)))),
    total("index", 2..=2, |call| {
        let position = ordered(call, 0)?.iter().position(|item| item == call.value(1));
        position.map(whole).ok_or_else(|| "the item is not in the list".into())
    }),
    partial("keys", 1..=1, |call| {
        of_map(call, |fields| fields.keys().cloned().map(Value::String).collect())
    }),
    partial("length", 1..=1, length),
    partial("lookup", 2..=3, lookup),
    partial("merge", 0..=MANY, |call| {
        call.weigh()?;
        if call.arguments.iter().any(Value::is_unknown) {
            return Ok(unknown());
        }
        let given = (0..call.arguments.len()).filter(|at| !call.value(*at).is_null());
        let maps: Vec<&Fields> = given.map(|at| call.map(at)).collect::<Result<_, _>>()?;
        Ok(Value::object(maps.into_iter().flat_map(Fields::cloned)))
    }),
    partial("one", 1..=1, |call| match call.value(0) {
        list if call.weigh().map(|()| is_unsettled(list))? => Ok(unknown()),
        list if call.list(0)?.len() <= 1 => Ok(list.item(0).clone()),
        _ => Err("there is more than one element".into()),
    }),
    total("reverse", 1..=1, |call| Ok(Value::tuple(call.list(0)?.iter().rev().cloned()))),
    total("setintersection", 1..=MANY, |call| combine(call, true)),
    total("setsubtract", 2..=2, |call| combine(call, false)),
    total("setunion", 1..=MANY, |call| Ok(set(&lists(call)?.concat()))),
    total("slice", 3..=3, |call| {
        let part = ordered(call, 0)?.get(call.count(1)?..call.count(2)?);
        Ok(Value::tuple(part.ok_or("the indexes are outside the list")?.to_vec()))
    }),
    total("sort", 1..=1, |call| {
        Ok(Value::tuple(sorted(call.texts(0)?.into_iter().map(Value::String).collect())))
    }),
    total("tolist", 1..=1, |call| unless_null(call, || Ok(list(unified(call.list(0)?))))),
    total("tomap", 1..=1, |call| {
        unless_null(call, || {
            let values: Vec<Value> = call.map(0)?.values().cloned().collect();
            let values = unified(&values);
            let kind = shared_type(&values).map_or(MapKind::Object, MapKind::Map);
            Ok(Value::Map(kind, Arc::new(call.map(0)?.keys().cloned().zip(values).collect())))
        })
    }),
    total("toset", 1..=1, |call| unless_null(call, || Ok(set(call.list(0)?)))),
    partial("values", 1..=1, |call| of_map(call, |fields| fields.values().cloned().collect())),
    total("zipmap", 2..=2, |call| match (call.texts(0)?, call.list(1)?) {
        (keys, values) if keys.len() == values.len() => {
            Ok(Value::object(keys.into_iter().zip(values.to_vec())))
        }
        _ => Err("the two lists differ in length".into()),
    }),
];

fn tuple(items: impl Iterator<Item = Returned>) -> Returned {
    items.collect::<Result<Vec<_>, _>>().map(Value::tuple)
}

pub fn unless_null(call: &Call<'_>, convert: impl FnOnce() -> Returned) -> Returned {
    if call.value(0).is_null() { Ok(Value::null()) } else { convert() }
}

fn ordered<'c>(call: &'c Call<'_>, at: usize) -> Result<&'c [Value], Fault> {
    if call.value(at).is_set() { Err(required("a list", call.value(at))) } else { call.list(at) }
}

fn lists<'c>(call: &'c Call<'_>) -> Result<Vec<&'c [Value]>, Fault> {
    (0..call.arguments.len()).map(|at| call.list(at)).collect()
}

/// Where strings are mixed with numbers or bools, Terraform makes strings of them all.
fn unified(items: &[Value]) -> Vec<Value> {
    let has_text = items.iter().any(|item| item.as_str().is_some());
    let convert = |item: &Value| {
        has_text.then(|| item.to_text()).flatten().map_or(item.clone(), Value::String)
    };
    items.iter().map(convert).collect()
}

/// The type of `items`, if they are all strings, all numbers or all bools.
fn shared_type(items: &[Value]) -> Option<Type> {
    let mut types = items.iter().filter(|item| !item.is_null());
    let first = types.next().filter(|first| !first.is_container())?.ty();
    types.all(|item| !item.is_container() && item.ty() == first).then_some(first)
}

fn list(items: Vec<Value>) -> Value {
    Value::Seq(shared_type(&items).map_or(SeqKind::Tuple, SeqKind::List), Arc::new(items))
}

/// Lists make a list, of one type. A tuple among them leaves each element as it is.
fn concat(call: &Call<'_>) -> Returned {
    let items = lists(call)?.concat();
    let is_list = |value: &Value| matches!(value, Value::Seq(SeqKind::List(_), _));
    Ok(if call.arguments.iter().all(is_list) { list(unified(&items)) } else { Value::tuple(items) })
}

fn distinct(mut items: Vec<Value>) -> Vec<Value> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
    items
}

fn set(items: &[Value]) -> Value {
    Value::Seq(SeqKind::Set(Type::Dynamic), Arc::new(sorted(distinct(unified(items)))))
}

/// The members of the first set that are, or are not, in every other.
fn combine(call: &Call<'_>, present: bool) -> Returned {
    let lists = lists(call)?;
    let mut all = unified(&lists.concat()).into_iter();
    let mut sets = lists.iter().map(|list| all.by_ref().take(list.len()).collect::<HashSet<_>>());
    let mut kept = sets.next().unwrap_or_default();
    for other in sets {
        kept.retain(|item| other.contains(item) == present);
    }
    Ok(set(&Vec::from_iter(kept)))
}

fn flattened(value: &Value) -> Vec<Value> {
    match value {
        Value::Seq(_, items) => items.iter().flat_map(flattened).collect(),
        _ => vec![value.clone()],
    }
}

fn any_truth(call: &Call<'_>, deciding: bool) -> Result<Option<bool>, Fault> {
    call.weigh()?;
    if call.value(0).is_unknown() {
        return Ok(None);
    }
    let truth =
        |item: &Value| if item.is_null() { Ok(Some(false)) } else { operators::truth(item) };
    Ok(any_is(deciding, call.list(0)?.iter().map(truth).collect::<Result<Vec<_>, _>>()?))
}

fn contains(call: &Call<'_>) -> Returned {
    call.weigh()?;
    if call.value(0).is_unknown() {
        return Ok(unknown());
    }
    let is_wanted = |item| call.budget.weigh(call.value(1)).map(|()| equal(item, call.value(1)));
    Ok(from_truth(any_is(
        true,
        call.list(0)?.iter().map(is_wanted).collect::<Result<Vec<_>, _>>()?,
    )))
}

fn of_map(call: &Call<'_>, list: fn(&Fields) -> Vec<Value>) -> Returned {
    if call.value(0).is_unknown() {
        return Ok(unknown());
    }
    call.budget.spend(call.map(0)?.len())?;
    Ok(Value::tuple(list(call.map(0)?)))
}

fn length(call: &Call<'_>) -> Returned {
    let value = call.value(0);
    if value.is_set() || !value.is_container() {
        call.weigh()?;
    }
    match value {
        _ if is_unsettled(value) => Ok(unknown()),
        Value::String(text) => Ok(whole(text.graphemes(true).count())),
        Value::Seq(..) | Value::Map(..) => Ok(whole(value.items().len() + value.fields().len())),
        _ => Err(required("a collection or a string", value)),
    }
}

fn lookup(call: &Call<'_>) -> Returned {
    if call.value(0).is_unknown() || call.value(1).is_unknown() {
        return Ok(unknown());
    }
    call.budget.weigh(call.value(1))?;
    if let Some(found) = call.map(0)?.get(&call.text(1)?) {
        return Ok(found.clone());
    }
    let default = call.arguments.get(2).ok_or("there is no such key, and no default")?;
    // A map's default takes the type of its entries.
    let converted = match call.value(0) {
        Value::Map(MapKind::Map(ty), _) if !default.is_container() => default.convert(ty).ok(),
        _ => None,
    };
    Ok(converted.unwrap_or_else(|| default.clone()))
}
