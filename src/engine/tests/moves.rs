//! Elements of a list without `match_by` that the owner has moved, and the configuration after it.

use super::story::{tell, tell_of};

const PORTS: &str = "attributes = [rule[*].port]";

#[test]
fn a_deletion_arrives_in_an_element_that_has_moved() {
    tell(PORTS, "
        apply rule: [{name: a, port: 1}]
        live rule: [{name: b}, {name: a, port: 1}]
        apply rule: [{name: b}, {name: a}]
        is rule: [{name: b}, {name: a}]
    ");
}

#[test]
fn it_arrives_after_an_apply_has_dropped_it() {
    tell(PORTS, "
        apply rule: [{name: a, port: 1}]
        live rule: [{name: b}, {name: a, port: 1}]
        drops rule
        apply rule: [{name: b}, {name: a}]
        apply rule: [{name: b}, {name: a}]
        is rule: [{name: b}, {name: a}]
    ");
}

#[test]
fn a_dropped_deletion_arrives_although_the_element_moves_afterwards() {
    tell(PORTS, "
        apply rule: [{name: a, port: 1}]
        drops rule
        apply rule: [{name: a}]
        live rule: [{name: b}, {name: a, port: 1}]
        apply rule: [{name: b}, {name: a}]
        is rule: [{name: b}, {name: a}]
    ");
}

#[test]
fn it_arrives_although_it_was_dropped_while_the_element_was_elsewhere() {
    tell(PORTS, "
        apply rule: [{name: a, port: 1}]
        live rule: [{name: b}, {name: a, port: 1}]
        drops rule
        apply rule: [{name: a}]
        apply rule: [{name: b}, {name: a}]
        is rule: [{name: b}, {name: a}]
    ");
}

#[test]
fn an_owners_value_stays_in_an_element_that_has_moved() {
    tell(PORTS, "
        apply rule: [{name: a, port: 1}, {name: b, port: 2}]
        live rule: [{name: b, port: 2}, {name: a, port: 7}]
        plan rule: [{name: b, port: 2}, {name: a, port: 1}]
        says None
        apply rule: [{name: b, port: 2}, {name: a, port: 2}]
        is rule: [{name: b, port: 2}, {name: a, port: 2}]
    ");
}

#[test]
fn an_edit_arrives_among_moved_elements_that_share_a_name() {
    for edited in ["{name: a, port: 2}, {name: a, port: 2}", "{name: a, port: 2}, {name: a, port: 1}"] {
        tell(PORTS, &format!("
            apply rule: [{{name: a, port: 1}}, {{name: a, port: 2}}, {{name: b, port: 3}}]
            live rule: [{{name: b, port: 3}}, {{name: a, port: 1}}, {{name: a, port: 2}}]
            apply rule: [{{name: b, port: 3}}, {edited}]
            is rule: [{{name: b, port: 3}}, {edited}]
        "));
    }
}

#[test]
fn a_second_element_of_a_name_does_not_get_the_past_of_the_first() {
    tell(PORTS, "
        apply rule: [{name: a, port: 1}, {name: b, port: 2}]
        live rule: [{name: b, port: 2}, {name: a, port: 5}, {name: a, port: 6}]
        apply rule: [{name: b, port: 2}, {name: a, port: 1}, {name: a, port: 1}]
        is rule: [{name: b, port: 2}, {name: a, port: 1}, {name: a, port: 1}]
    ");
}

#[test]
fn an_element_without_a_name_does_not_keep_what_an_edit_took_from_another_index() {
    tell(PORTS, "
        apply rule: [{weight: 1, port: 2}, {weight: 2, port: 4}]
        live rule: [{weight: 2, port: 4}, {weight: 1, port: 2}]
        apply rule: [{weight: 2, port: 4}, {weight: 1, port: 4}]
        is rule: [{weight: 2, port: 4}, {weight: 1, port: 4}]
    ");
}

#[test]
fn an_edit_of_one_element_without_a_name_leaves_the_next_to_its_owner() {
    tell(PORTS, "
        apply rule: [{weight: 1, port: 2}, {weight: 2, port: 4}]
        live rule: [{weight: 1, port: 8}, {weight: 2, port: 8}]
        apply rule: [{weight: 1, port: 16}, {weight: 2, port: 4}]
        is rule: [{weight: 1, port: 16}, {weight: 2, port: 8}]
    ");
}

#[test]
fn a_removal_goes_with_the_element_and_spares_its_neighbour() {
    tell_of("reveal", "attributes = [rule[*].weight]; on_removal = 0", "
        apply rule: [{name: a, weight: 1}]
        live rule: [{name: b, weight: 5}, {name: a, weight: 1}]
        apply rule: [{name: b}, {name: a}]
        is rule: [{name: b, weight: 5}, {name: a, weight: 0}]
    ");
}

#[test]
fn a_move_that_another_rule_keeps_is_no_edit() {
    tell("attributes = [rule[*].port] AND elements = [rule]; match_by = [rule[*].name]", "
        apply rule: [{name: a, port: 1}, {name: b, port: 2}]
        live rule: [{name: x}, {name: a, port: 1}, {name: b, port: 2}]
        plan rule: [{name: a, port: 1}, {name: b, port: 2}]
        says None
        omits record-only
    ");
}
