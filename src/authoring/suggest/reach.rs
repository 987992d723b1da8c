//! How far beyond its evidence a rule may reach, so that it need not list objects and keys.

use std::collections::BTreeSet;

use super::drafts::Draft;
use super::place::{Part, Path};
use super::plan::Plan;
use crate::policy::{AddressPattern, address_steps, module_and_type};

/// The widest patterns that take in no object of the plan but those of `draft`. None stands for the whole type.
///
/// One object says nothing of its type or module.
pub fn addresses(draft: &Draft, plan: &Plan) -> BTreeSet<String> {
    let ours =
        BTreeSet::from_iter(draft.objects.iter().flat_map(|it| &it.addresses).map(|it| &**it));
    if !draft.form.is_local || draft.objects.iter().any(|it| it.addresses.is_empty()) {
        return BTreeSet::new();
    }
    let types = draft.types();
    let all = Vec::from_iter(
        plan.objects().filter(|(_, it)| types.contains(&*it.type_name)).map(|(stored, _)| stored),
    );
    let is_enough = |covered: &[&str], least| {
        covered.len() >= least && covered.iter().all(|it| ours.contains(it))
    };
    if is_enough(&all, types.len() + 1) {
        return BTreeSet::new();
    }
    let wider = BTreeSet::from_iter(ours.iter().flat_map(|address| {
        let module = module_and_type(address).0;
        [without_keys(module), module.into(), without_keys(address)]
    }));
    let fits = |text: &String| {
        let pattern = AddressPattern::new(text);
        !text.is_empty()
            && is_enough(&Vec::from_iter(all.iter().copied().filter(|it| pattern.covers(it))), 2)
    };
    let wider = Vec::from_iter(
        wider.into_iter().filter(fits).map(|text| (AddressPattern::new(&text), text)),
    );
    let widest = |address: &str| {
        wider
            .iter()
            .find(|(pattern, _)| pattern.covers(address))
            .map_or(address.into(), |(_, text)| text.clone())
    };
    // A rule must cover an object before and after a pending move.
    ours.iter()
        .flat_map(|address| [Some(*address), plan.moves_to(address)])
        .flatten()
        .map(widest)
        .collect()
}

fn without_keys(address: &str) -> String {
    address_steps(address).map(|(names, _)| names).collect()
}

/// `paths`, with one for every key in place of several for single keys of one map.
pub fn through_every_key(paths: &BTreeSet<Path>) -> BTreeSet<Path> {
    let general = |path: &Path| match &path.0[..] {
        [map @ .., Part::Key(_)] => Path([map, &[Part::Withheld]].concat()),
        _ => path.clone(),
    };
    let is_one_of_several =
        |path: &Path| paths.iter().any(|other| other != path && general(other) == general(path));
    paths
        .iter()
        .map(|path| if is_one_of_several(path) { general(path) } else { path.clone() })
        .collect()
}
