//! `through_ignore_changes`.

use super::story::tell;

fn through(arguments: &str, story: &str) {
    tell(&format!("{arguments}; through_ignore_changes = true"), story);
}

#[test]
fn an_edit_arrives_once_and_so_does_its_revert() {
    through("attributes = [size]", "
        unignore size
        apply size: 2
        live size: 7
        apply size: 4
        says LetThrough size
        is size: 4
        live size: 9
        apply size: 4, enabled: true
        is size: 9
        apply size: 9, enabled: true
        apply size: 4, enabled: true
        is size: 4
    ");
}

#[test]
fn one_whose_apply_failed_is_sent_again() {
    through("attributes = [size]", "
        unignore size
        apply size: 2
        live size: 7
        fails size
        apply size: 4
        apply size: 4
        is size: 4
    ");
}

#[test]
fn a_record_in_doubt_lets_nothing_through_until_the_value_is_adopted() {
    through("attributes = [size]", "
        unignore size
        apply size: 2
        live size: 7
        record unreadable
        apply size: 2, enabled: true
        apply size: 2, enabled: false
        is size: 7
        says trueplan adopt
        ignore size
        adopt size: 2, enabled: false
        ignore
        apply size: 4
        is size: 4
    ");
}

#[test]
fn an_owners_value_for_a_default_tag_is_no_edit() {
    through("attributes = [tags]", "
        unignore tags
        defaults tags: {team: a}
        apply tags: {a: b}
        live tags_all: {a: b, team: x}
        apply tags: {a: b}, enabled: true
        is tags_all: {a: b, team: x}
        omits You have edited
    ");
}

#[test]
fn one_that_the_plan_did_not_know_waits_for_the_next() {
    for (rule, early) in [("", "size: ?, enabled: true"), ("; when = config.enabled", "size: 4, enabled: ?")] {
        through(&format!("attributes = [size]{rule}"), &format!("
            unignore size
            apply size: 2
            live size: 7
            apply {early} => size: 4, enabled: true
            is size: 7
            apply size: 4, enabled: true
            is size: 4
        "));
    }
}

#[test]
fn the_rest_of_an_ignored_map_or_block_stays_ignored() {
    through(r#"attributes = [tags["own*"], rule[0].port]"#, "
        unignore tags rule
        apply tags: {owna: a, ownb: a, ownc: a, other: a}, rule: [{name: a, port: 1}]
        live tags_all: {owna: x, ownb: x, ownc: x, other: x, more: x}
        apply tags: {owna: b, ownb: a, ownd: b, other: b}, rule: [{name: b, port: 2}]
        is tags: {owna: b, ownb: x, ownd: b, other: x, more: x}, rule: [{name: a, port: 2}]
    ");
}

#[test]
fn nothing_is_put_into_an_element_that_may_be_another() {
    through("match_by = [rule[*].name]; attributes = [rule[*].port]", "
        unignore rule
        apply rule: [{name: a, port: 1}, {name: b, port: 2}]
        apply rule: [{name: b, port: 2}, {name: a, port: 3}]
        is rule: [{name: a, port: 1}, {name: b, port: 2}]
        says You have edited
    ");
}

#[test]
fn values_that_belong_together_go_through_together() {
    through("attributes = [size, network.port]; together = true", "
        unignore size
        apply size: 2, network: {port: 1}
        live size: 7, network: {port: 6}
        apply size: 2, network: {port: 1}, enabled: true
        is size: 7, network: {port: 6}
        apply size: 2, network: {port: 2}
        is size: 2, network: {port: 2}
    ");
}

#[test]
fn a_state_without_the_value_is_no_record_of_its_being_unset() {
    through("attributes = [tags]", "
        unignore tags
        direct tags: {a: b}
        live tags_all: null
        direct tags: {a: b}
        apply tags: {a: b}, enabled: true
        is tags: null, enabled: true
    ");
    through("attributes = [size]", "
        unignore size
        apply enabled: true
        live size: 7
        apply size: 4
        is size: 4
    ");
}
