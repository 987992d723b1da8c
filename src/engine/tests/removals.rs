//! `reveal` with `on_removal` and `always`. The provider leaves an unset `size` or `weight` as it is.

use super::story::tell_of;

const SIZE: &str = "attributes = [size]; on_removal = 0";

#[test]
fn a_removal_is_asked_for_once() {
    tell_of("reveal", SIZE, "
        apply size: 2
        plan size: 2
        says None
        apply
        is size: 0
        says Revealed size
        live size: 5
        apply enabled: true
        is size: 5
        omits Revealed
    ");
}

#[test]
fn what_was_not_seen_to_be_applied_is_not_removed() {
    tell_of("reveal", SIZE, "
        direct size: 2
        apply
        is size: 2
        apply size: 3
        ignore size
        apply enabled: true
        is size: 3
    ");
}

#[test]
fn a_removal_that_did_not_land_is_asked_for_again() {
    for mishap in ["drops", "fails"] {
        tell_of("reveal", SIZE, &format!("
            apply size: 2
            {mishap} size
            apply
            is size: 2
            apply
            is size: 0
        "));
    }
}

#[test]
fn it_follows_an_element_and_leaves_its_neighbours_alone() {
    tell_of("reveal", "attributes = [rule[*].weight]; match_by = [rule[*].name]; on_removal = 0", "
        apply rule: [{name: a}, {name: b, weight: 2}]
        live rule: [{name: a, weight: 7}, {name: b, weight: 2}]
        apply rule: [{name: a}, {name: b}]
        is rule: [{name: a, weight: 7}, {name: b, weight: 0}]
    ");
}

#[test]
fn a_deleted_block_is_made_again() {
    tell_of("reveal", "attributes = [scaling.weight]; on_removal = 0", "
        apply scaling: {weight: 2}
        apply
        is scaling: {weight: 0}
    ");
}

#[test]
fn a_removal_can_replace_the_object() {
    tell_of("reveal", &format!(r#"{SIZE}; as_action = "replace""#), "
        apply size: 2
        plan
        says Replace
        apply
        is size: null
        live size: 5
        plan
        says None
    ");
}

#[test]
fn always_replaces_for_each_change_of_its_paths_and_no_other() {
    tell_of("reveal", r#"attributes = [tags]; as_action = "replace"; always = true"#, "
        apply tags: {a: x, b: y}
        plan tags: {a: z, b: y}
        says Replace
        plan tags: {a: x}
        says Replace
        plan tags: {a: ?, b: y}
        says Replace
        plan tags: {a: x, b: y}, size: 2
        says Update
    ");
}

#[test]
fn the_providers_spelling_of_what_was_applied_is_not_revealed() {
    for more in ["on_removal = []", r#"as_action = "replace"; always = true"#] {
        tell_of("reveal", &format!("attributes = [groups]; {more}"), "
            apply groups: [Web]
            plan groups: [Web]
            says None
        ");
    }
}

#[test]
fn an_element_that_moves_does_not_get_its_neighbours_value_instead() {
    tell_of("reveal", "attributes = [rule[*].weight]; match_by = [rule[*].name]; on_removal = 0", "
        apply rule: [{name: a, weight: 5}, {name: b, weight: 2}]
        apply rule: [{name: b}, {name: a, weight: 5}]
        is rule: [{name: b, weight: 0}, {name: a, weight: 5}]
    ");
}

#[test]
fn a_failed_apply_does_not_deliver_what_was_live_before_it() {
    tell_of("reveal", "attributes = [groups]; on_removal = []", "
        apply
        live groups: [x]
        fails groups
        apply groups: [x, missing]
        plan
        omits Revealed
    ");
    tell_of("reveal", SIZE, "
        apply
        live size: 2
        fails tags
        apply size: 2, tags: {a: x}
        plan
        omits Revealed
    ");
}
