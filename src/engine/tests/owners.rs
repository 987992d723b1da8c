//! What `own` keeps and what it lets through. Each story has an owner's change and an edit.

use super::story::tell;

const SIZE: &str = "attributes = [size]";

#[test]
fn a_value_stays_until_it_is_edited_or_deleted() {
    tell("attributes = [size, enabled]", "
        apply size: 2, enabled: true
        live size: 7, enabled: false
        apply size: 2, enabled: true, hosts: [a]
        is size: 7, enabled: false, hosts: [a]
        says Kept size
        omits inferred
        apply size: 3
        is size: 3, enabled: null
        omits adopt
        live enabled: true
        apply size: 3
        is enabled: true
    ");
}

#[test]
fn an_edit_counts_only_once_the_result_shows_it() {
    tell(SIZE, "
        apply size: 2
        drops size
        apply size: 3
        apply size: 3
        says did not deliver
        is size: 3
        returns size: 5
        apply size: 4
        apply size: 4
        is size: 5
    ");
    tell("attributes = [enabled, network]", "
        apply enabled: true, network: {port: 1}
        drops enabled
        apply network: {port: 1}
        drops network
        apply
        is enabled: null, network: {port: 1}
        apply
        omits adopt
        is network: null
    ");
    tell("elements = [hosts]", "
        apply hosts: [a, b, c]
        drops hosts
        apply hosts: [a, b]
        drops hosts
        apply hosts: [b, a]
        apply hosts: [b, a]
        is hosts: [b, a]
    ");
}

#[test]
fn a_dropped_revert_resize_or_deletion_is_still_an_edit() {
    tell(SIZE, "
        apply size: 2
        fails hosts
        apply size: 3
        drops size
        apply size: 2
        apply size: 2
        is size: 2
    ");
    tell("attributes = [hosts]", "
        apply hosts: [a, b]
        live hosts: [x, a, b]
        drops hosts
        apply hosts: [a, b, b]
        apply hosts: [a, b, b]
        is hosts: [a, b, b]
    ");
    tell("elements = [hosts]", "
        apply hosts: [a, b]
        drops hosts
        apply hosts: [b]
        apply hosts: [b, a]
        is hosts: [b, a]
    ");
}

#[test]
fn a_create_may_respell_text_but_not_drop_it_or_change_a_number() {
    tell("attributes = [size, network, enabled]", "
        returns size: 1, network: {name: mirror}, enabled: null
        apply size: 2, network: {name: image}, enabled: false
        live enabled: true
        apply size: 2, network: {name: image}, enabled: false
        is size: 2, network: {name: mirror}, enabled: true
    ");
    tell("attributes = [network.name]", "
        returns network: {}
        apply network: {name: image}
        apply network: {name: image}
        is network: {name: image}
    ");
}

#[test]
fn taking_back_a_failed_edit_is_an_edit_if_it_may_have_landed() {
    tell(SIZE, "
        apply size: 2
        live size: 7
        fails size
        apply size: 3
        fails size
        apply size: 4
        apply size: 2
        is size: 7
        fails hosts
        returns size: 5
        apply size: 4
        apply size: 2
        is size: 2
    ");
    tell("elements = [hosts, groups]", "
        apply hosts: [a, b]
        fails size
        apply hosts: [b, a], groups: [G]
        apply hosts: [a, b]
        is hosts: [a, b], groups: null
    ");
}

#[test]
fn ignore_changes_neither_makes_an_edit_nor_swallows_one() {
    tell("attributes = [size, enabled, tags]", "
        apply size: 2, enabled: true, tags: {a: x, b: x}
        ignore size enabled tags
        live size: 8, tags_all: {a: x, y: x}
        apply size: 2, hosts: [h], tags: {a: x, b: x, c: x}
        plan size: 2, hosts: [h], tags: {a: x, b: x, c: x}
        omits adopt
        ignore
        apply size: 2, hosts: [h], tags: {a: x, b: x, c: x}
        is size: 8, enabled: null, tags_all: {a: x, c: x, y: x}
        ignore size
        apply size: 3
        says You have edited this value
        ignore
        apply size: 3
        omits adopt
        is size: 3
    ");
    tell(SIZE, "
        ignore size
        direct size: 2
        live size: 8
        direct size: 2
        plan size: 2
        says An apply records the configuration as applied
        apply size: 2
        plan size: 2
        omits ignore_changes
        plan size: 3
        says size You have edited this value
        ignore
        plan size: 2
        says None
        omits adopt
    ");
    tell("attributes = [enabled]; elements = [tags, groups]", "
        ignore enabled tags groups
        direct tags: {a: x}, groups: [a]
        live enabled: true, tags_all: {a: x, y: x}, groups: [a, y]
        direct tags: {a: x}, groups: [a]
        apply tags: {a: x}, groups: [a], hosts: [h]
        says An apply records
        plan groups: [a], hosts: [h]
        says You have edited this value
        ignore
        plan tags: {a: x}, groups: [a], hosts: [h]
        says None
    ");
}

#[test]
fn an_empty_plan_brings_the_record_up_to_date() {
    tell(SIZE, "
        apply size: 2
        live size: 20
        plan size: 2
        omits record-only
        apply size: 20
        says record-only
        apply size: 20
        omits record-only
        apply size: 2
        is size: 2
    ");
    tell(SIZE, "
        direct size: 2
        plan size: 2
        omits record-only
        live size: 20
        plan size: 20
        says record-only
    ");
    tell("attributes = [size]; when = prior.size < 10", "
        apply size: 2
        live size: 20
        plan size: 20
        says record-only
    ");
    tell(SIZE, "
        returns size: 1
        direct
        apply
        live size: 7
        apply size: 1
        is size: 1
    ");
}

#[test]
fn a_stored_state_stands_in_only_for_what_has_changed_since() {
    tell("attributes = [size, enabled, groups]", "
        direct size: 2, enabled: true, groups: [G]
        live size: 7
        plan size: 2, groups: [G]
        says Kept size inferred
        says enabled There is no record
        apply size: 2, groups: [G]
        is size: 7, enabled: null, groups: [g]
    ");
    tell("attributes = [enabled, network]", "
        returns enabled: false
        direct network: {name: a, port: 1}
        live enabled: true
        apply
        is enabled: true, network: null
    ");
}

#[test]
fn an_apply_without_trueplan_is_noticed() {
    tell(SIZE, "
        apply size: 2
        direct size: 3
        apply size: 2
        is size: 2
        direct size: 3
        apply size: 3
        live size: 7
        apply size: 3
        is size: 7
    ");
    // Its state may claim what never landed.
    tell(SIZE, "
        apply size: 2
        direct size: 3
        live size: 2
        apply size: 3
        is size: 3
    ");
}

#[test]
fn a_move_between_the_plan_and_the_apply_stays_unless_it_changes_the_plan() {
    tell("attributes = [size]; elements = [tags, hosts]; when = prior.size > 0", "
        apply size: 2, tags: {a: x}, hosts: [a]
        late size: 9, tags_all: {a: y, b: y}, hosts: [x], enabled: true
        apply size: 2, tags: {a: x}, hosts: [a], groups: [g]
        is size: 9, tags_all: {a: x, b: y}, hosts: [a, x], enabled: null, groups: [g]
        late size: 0
        apply size: 2, tags: {a: x}, hosts: [a]
        is size: 9
        omits since the plan
    ");
    tell("elements = [tags]", "
        apply tags: {a: x}
        live tags_all: {a: x, b: x}
        late tags_all: {}
        apply tags: {a: x}, hosts: [a]
        is tags_all: {a: x}
    ");
    tell("attributes = [object.a]", "
        apply manifest: {a: 1, b: 1}
        late object: {a: 7, b: 1}
        apply manifest: {a: 1, b: 2}
        is object: {a: 7, b: 2}
    ");
    tell("attributes = [size]; mode = \"audit\"", "
        apply size: 2
        late size: 9
        apply size: 2, hosts: [a]
        is size: 2
        omits since the plan
    ");
}

#[test]
fn a_replacement_loses_what_an_update_keeps() {
    tell(SIZE, "
        apply name: a, size: 2
        live size: 7
        plan name: b, size: 2
        says Replace {name: b, size: 2}
        says Lost size
        omits Kept
    ");
}

#[test]
fn an_edit_that_another_rule_holds_back_is_not_recorded_as_applied() {
    let other = r#"own "k" {; resource = "thing"; on_edit = "keep"; when = config.enabled"#;
    tell(&format!("{SIZE}; }}; {other}; {SIZE}"), "
        apply size: 2, enabled: true
        apply size: 3, enabled: true, hosts: [a]
        is size: 2
        apply size: 3, enabled: false
        is size: 3
    ");
}

#[test]
fn an_unknown_is_judged_during_the_apply() {
    tell("attributes = [size, tags, network]; when = config.enabled", "
        apply enabled: true, size: 2, tags: {a: x, b: x}, network: {port: 1}
        live size: 7, tags_all: {b: x, c: x}, network: null
        apply enabled: true, size: ?, tags: {a: ?, b: y}, network: {port: ?} => enabled: true, size: 2, tags: {a: x, b: y}, network: {port: 1}
        is size: 7, tags_all: {b: y, c: x}, network: null
        plan enabled: true, size: 2, tags: {a: x, b: y}, network: {name: a, port: ?}
        says network: {name: a, port: ?}
        omits adopt
        plan enabled: ?, size: 2, tags: {a: x, b: y}
        says Undecided size
        apply enabled: ?, size: 2 => enabled: false, size: 2
        is size: 2, tags_all: null
    ");
}

#[test]
fn on_edit_keep_needs_no_record_and_heeds_none() {
    tell("attributes = [size, enabled, tags, hosts, network]; on_edit = \"keep\"", "
        apply size: 2, enabled: true, tags: {a: x}, hosts: [a], network: {port: 1}
        record unreadable
        apply size: 3, tags: {b: x}, hosts: [b, c], groups: [g]
        is size: 2, enabled: true, tags_all: {a: x}, hosts: [a], network: {port: 1}, groups: [g]
        says Kept tags[*]
        omits tags[\"a\"]
        live hosts: []
        plan size: 2, enabled: true, tags: {a: x}, groups: [g]
        says None
    ");
}
