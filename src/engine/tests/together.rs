//! Values that belong `together`.

use super::story::tell;

const WEIGHTS: &str = "match_by = [rule[*].name]; attributes = [rule[*].port]; together = true";

fn split([a, b, c]: [u8; 3]) -> String {
    format!("rule: [{{name: a, port: {a}}}, {{name: b, port: {b}}}, {{name: c, port: {c}}}]")
}

#[test]
fn an_edit_of_one_applies_all_as_configured() {
    let [first, moved, cut_over, to_live] = [[100, 0, 0], [0, 100, 0], [0, 0, 100], [0, 0, 0]].map(split);
    for (start, edited) in [("apply", &cut_over), ("apply", &to_live), ("direct", &cut_over)] {
        tell(WEIGHTS, &format!("
            {start} {first}
            live {moved}
            plan {first}
            says None
            apply {edited}
            is {edited}
            live {moved}
            apply {edited}, enabled: true
            is {moved}
        "));
    }
}

#[test]
fn so_does_an_edit_of_the_elements_that_hold_them() {
    tell(WEIGHTS, "
        apply rule: [{name: a, port: 100}, {name: b, port: 0}]
        live rule: [{name: a, port: 0}, {name: b, port: 100}]
        apply rule: [{name: a, port: 100}]
        is rule: [{name: a, port: 100}]
    ");
}

#[test]
fn an_unknown_leaves_them_all_to_the_apply() {
    for (known, ending) in [("1", "size: 7, hosts: [x]"), ("2", "size: 2, hosts: [a]")] {
        tell("attributes = [size, hosts]; together = true", &format!("
            apply size: 1, hosts: [a]
            live size: 7, hosts: [x]
            apply size: ?, hosts: [a] => size: {known}, hosts: [a]
            is {ending}
        "));
    }
}

#[test]
fn an_apply_that_failed_half_way_is_completed() {
    tell("attributes = [size, hosts]; together = true", "
        apply size: 1, hosts: [a]
        live size: 7, hosts: [x]
        fails hosts
        apply size: 2, hosts: [a]
        apply size: 2, hosts: [a]
        is size: 2, hosts: [a]
    ");
}

#[test]
fn none_is_kept_if_one_cannot_be() {
    tell("attributes = [size, enabled]; together = true", "
        direct size: 1, enabled: true
        live size: 7
        apply size: 1
        says one of them cannot be kept
        is size: 1, enabled: null
    ");
}
