//! Histories in which the model once found the engine at fault.

use super::story::{tell, tell_of};

const REMOVAL: &str = "attributes = [size]; on_removal = 3; as_action = \"replace\"";
const CLAMP: &str = "attributes = [size]; clamp = [0, config.enabled ? 5 : 9]";

#[test]
fn an_edit_of_a_list_with_repeats_survives_a_reordering() {
    tell("attributes = [hosts]", "
        apply hosts: [a, a, b]
        live hosts: [a, b, a]
        apply hosts: [a, b, b]
        is hosts: [a, b, b]
    ");
}

#[test]
fn a_dropped_deletion_in_a_document_still_arrives() {
    tell("decode = { yaml = [tags.doc] }; attributes = [tags.doc.spec]", r#"
        apply tags: {doc: "{v: 1, spec: {a: p, b: q}}"}
        returns tags: {doc: "{v: 1, spec: {a: p, b: q}}"}, tags_all: {doc: "{v: 1, spec: {a: p, b: q}}"}
        apply tags: {doc: "{v: 1}"}
        apply tags: {doc: "{v: 1, spec: {a: q}}"}
        is tags_all: {doc: "{v: 1, spec: {a: q}}"}
    "#);
}

#[test]
fn an_owners_elements_outlast_the_apply_after_a_reordering() {
    tell("elements = [hosts]", "
        apply hosts: [a, b]
        live hosts: [a, x, a, b]
        apply hosts: [b, a]
        plan hosts: [b, a]
        says None
    ");
}

#[test]
fn what_ignore_changes_filled_in_is_not_removed() {
    tell_of("reveal", REMOVAL, "
        returns size: 1
        direct
        ignore size
        apply
        ignore
        plan
        says None
    ");
}

#[test]
fn an_unknown_removes_nothing_where_nothing_was_set() {
    tell_of("reveal", REMOVAL, "
        apply
        live size: 1
        plan size: ?
        says Update
    ");
}

#[test]
fn a_bound_that_returns_after_an_empty_plan_clamps() {
    tell(CLAMP, "
        apply size: 7, enabled: true
        live enabled: false
        apply size: 7, enabled: false
        apply size: 7, enabled: true
        is size: 5
    ");
}

#[test]
fn an_order_arrives_when_the_owner_had_the_elements_first() {
    tell("elements = [hosts]", "
        apply
        live hosts: [a, b]
        apply hosts: [b, a]
        is hosts: [b, a]
    ");
}

#[test]
fn a_repeat_that_the_owner_removed_returns_to_its_place() {
    tell("elements = [hosts]", "
        apply hosts: [a, b, a]
        live hosts: [b, a]
        apply hosts: [a, b, a]
        is hosts: [a, b, a]
    ");
}

#[test]
fn an_element_arrives_at_its_place_when_the_owner_had_it_elsewhere() {
    tell("elements = [rule]; match_by = [rule[*].name]", "
        apply rule: [{name: a}]
        live rule: [{name: a}, {name: c}]
        apply rule: [{name: c}, {name: a}]
        is rule: [{name: c}, {name: a}]
    ");
}

#[test]
fn a_document_that_was_merged_is_not_planned_again() {
    tell("decode = { yaml = [tags.doc] }; attributes = [tags.doc.spec]", r#"
        apply tags: {doc: "{v: 1}"}
        live tags_all: {doc: "{v: 1, spec: {a: 1, b: 1}}"}
        apply tags: {doc: "{v: 1, spec: {b: 1}}"}
        plan tags: {doc: "{v: 1, spec: {b: 1}}"}
        says None
    "#);
}

#[test]
fn a_live_zero_does_not_prove_that_a_failed_removal_landed() {
    tell_of("reveal", "attributes = [size]; on_removal = 3", "
        apply size: 2
        live size: 0
        fails size
        apply
        apply
        is size: 3
    ");
}

#[test]
fn a_dropped_order_of_the_owners_elements_is_sent_again() {
    tell("elements = [hosts]", "
        apply
        live hosts: [a, b]
        drops hosts
        apply hosts: [b, a]
        apply hosts: [b, a]
        is hosts: [b, a]
    ");
}

#[test]
fn an_owners_entry_stays_when_other_drift_is_undone() {
    tell("attributes = [tags.x]", "
        apply tags: {a: p}
        live tags_all: {a: q, x: s}
        apply tags: {a: p}
        is tags_all: {a: p, x: s}
    ");
}

#[test]
fn a_merge_by_index_doubles_no_string() {
    tell("attributes = [hosts]", "
        apply hosts: [a, b]
        live hosts: [a, c]
        apply hosts: [c, b]
        is hosts: [c, b]
    ");
}

#[test]
fn an_unknown_string_in_a_reordered_list_can_be_applied() {
    tell("attributes = [hosts]", "
        apply hosts: [a, b]
        live hosts: [b, a]
        apply hosts: [?, b] => hosts: [a, b]
    ");
}

#[test]
fn a_removal_is_asked_for_after_a_dropped_edit() {
    tell_of("reveal", REMOVAL, "
        apply size: 2
        drops size
        apply size: 3
        plan
        says Replace
    ");
}

#[test]
fn a_respelled_member_that_was_taken_on_trust_can_be_deleted() {
    for first in ["adopt groups: [A, b]", "ignore groups\napply groups: [A, b]\nignore"] {
        tell("elements = [groups]", &format!("
            direct groups: [A, b]
            live groups: [a, b, x]
            direct groups: [A, b, x]
            {first}
            apply groups: [b]
            is groups: [b, x]
        "));
    }
}

#[test]
fn adopt_goes_by_the_default_tags_of_today() {
    for own in ["attributes = [tags]", "attributes = [tags, tags_all]"] {
        tell(own, "
            apply tags: {a: p, b: q}
            defaults tags: {a: p}
            adopt tags: {b: q}
            defaults
            apply tags: {b: q}
            is tags_all: {b: q}
        ");
        tell(own, "
            defaults tags: {a: p}
            apply tags: {b: q}
            defaults
            adopt tags: {b: q}
            apply tags: {b: q}
            is tags_all: {a: p, b: q}
        ");
    }
}

#[test]
fn of_equal_strings_the_one_that_keeps_the_order_is_meant() {
    tell("elements = [hosts]", "
        apply hosts: [c, a, b]
        live hosts: [a, c, a]
        apply hosts: [c, a, b]
        is hosts: [a, c, a, b]
    ");
}

#[test]
fn a_merge_by_index_adds_no_copy_that_is_not_live() {
    tell("attributes = [hosts]", "
        apply hosts: [b, a, b]
        live hosts: [x, b, a]
        apply hosts: [a, b, b]
        is hosts: [a, b, b]
    ");
}

#[test]
fn the_deletion_of_a_repeat_arrives_when_the_owner_removed_the_other() {
    tell("elements = [hosts]", "
        apply hosts: [a, b, a]
        live hosts: [b, a]
        apply hosts: [a, b]
        is hosts: [a, b]
    ");
}

#[test]
fn two_rules_on_one_list_keep_what_either_would() {
    for live in ["[b, a]", "[x, b]"] {
        tell("attributes = [hosts] AND elements = [hosts]", &format!("
            apply hosts: [a, b]
            live hosts: {live}
            plan hosts: [a, b]
            says None
        "));
    }
}

#[test]
fn an_unknown_name_under_ignore_changes_is_not_recorded() {
    tell("attributes = [rule[*].port]; match_by = [rule[*].name]", "
        import rule: [{name: a, port: 1}]
        ignore rule
        apply rule: [{name: ?, port: 1}] => rule: [{name: a, port: 1}]
        plan rule: [{name: a, port: 1}]
        omits record-only
    ");
}

#[test]
fn elements_in_an_element_with_an_unknown_name_wait_for_the_apply() {
    tell("elements = [manifest.pods[*].hosts]; match_by = [manifest.pods[*].name]", "
        apply manifest: {pods: [{name: a, hosts: [p]}]}
        live manifest: {pods: [{name: a, hosts: [p, x]}]}, object: {pods: [{name: a, hosts: [p, x]}]}
        apply manifest: {pods: [{name: ?, hosts: [p]}]} => manifest: {pods: [{name: a, hosts: [p]}]}
        is manifest: {pods: [{name: a, hosts: [p, x]}]}
    ");
}

#[test]
fn an_owner_who_removes_every_tag_is_no_edit_to_record() {
    tell("attributes = [tags, tags_all]", "
        direct tags: {a: p}
        live tags_all: null
        plan tags: {a: p}
        omits record-only
    ");
}

#[test]
fn a_key_that_was_deleted_without_trueplan_can_be_written_again() {
    tell("attributes = [tags]", "
        apply tags: {a: p, b: q}
        direct tags: {a: p}
        live tags_all: {a: p, b: x}
        apply tags: {a: p, b: q}
        is tags_all: {a: p, b: q}
    ");
}

#[test]
fn an_edit_to_the_live_order_is_recorded_without_a_record_too() {
    tell("elements = [hosts]", "
        direct hosts: [a, b]
        live hosts: [b, a]
        plan hosts: [b, a]
        says record-only
    ");
}

#[test]
fn a_respelled_identity_takes_the_past_of_its_element_with_it() {
    tell("attributes = [rule[*].port]; match_by = [rule[*].name]", "
        apply rule: [{name: a, port: 1}]
        returns rule: [{name: a, port: 2}]
        apply rule: [{name: A, port: 2}]
        apply rule: [{name: a, port: 1}]
        is rule: [{name: a, port: 1}]
    ");
}

#[test]
fn an_attribute_deleted_from_an_element_that_the_owner_removed_is_an_edit() {
    tell("attributes = [rule]; match_by = [rule[*].name]", "
        direct rule: [{name: a, port: 1}]
        live rule: []
        apply rule: [{name: a}]
        is rule: [{name: a}]
    ");
}

#[test]
fn an_owners_late_move_does_not_pass_for_a_dropped_edit() {
    tell("attributes = [size]", "
        apply size: 2
        late size: 7
        drops size
        apply size: 3
        apply size: 3
        is size: 3
    ");
}

#[test]
fn an_unknown_replaces_nothing_without_a_record() {
    tell_of("reveal", REMOVAL, "
        returns size: 1
        direct
        plan size: ?
        says Update
    ");
}

#[test]
fn adopt_under_ignore_changes_hands_every_key_over() {
    tell("attributes = [hosts]", "
        apply hosts: [a, b]
        ignore hosts
        adopt hosts: [a, c]
        ignore
        plan hosts: [a, c]
        says None
    ");
}

#[test]
fn adopt_under_ignore_changes_takes_no_owners_tag_for_a_default() {
    tell("elements = [tags]", "
        apply tags: {a: p}
        ignore tags
        live tags: {a: p, x: s}, tags_all: {a: p, x: s}
        apply tags: {a: p}
        adopt tags: {a: p}
        ignore
        apply tags: {a: p}
        is tags: {a: p, x: s}
    ");
}

#[test]
fn a_zero_that_a_failed_apply_did_not_unset_is_still_configured() {
    tell("attributes = [enabled]", "
        apply enabled: false
        fails enabled
        apply
        live enabled: true
        apply
        is enabled: null
    ");
}

#[test]
fn a_kept_order_leaves_no_doubt_about_a_value_that_has_landed() {
    tell("elements = [rule]; attributes = [rule[*].port]; match_by = [rule[*].name]", "
        apply rule: [{name: a, port: 1}, {name: b, port: 1}]
        live rule: [{name: b, port: 1}, {name: a, port: 2}]
        drops rule
        apply rule: [{name: c, port: 1}]
        apply rule: [{name: a, port: 1}, {name: b, port: 1}]
        plan rule: [{name: a, port: 1}, {name: b, port: 1}]
        omits record-only
    ");
}

#[test]
fn deleting_one_of_two_equal_members_does_not_hand_the_order_to_the_owner() {
    tell("attributes = [hosts]", "
        apply hosts: [a, b, a]
        live hosts: [b, a, b]
        apply hosts: [a, b, c]
        is hosts: [a, b, c]
    ");
}

#[test]
fn nor_does_repeating_a_member() {
    tell("attributes = [hosts]", "
        apply hosts: [a, b, c]
        live hosts: [b, a, b]
        apply hosts: [a, b, a]
        is hosts: [a, b, a]
    ");
}

#[test]
fn nor_does_a_deletion_that_an_apply_has_dropped() {
    tell("elements = [hosts]", "
        apply hosts: [a, b, a]
        live hosts: [b, a]
        drops hosts
        apply hosts: [a, b]
        apply hosts: [a, b]
        is hosts: [a, b]
    ");
}

#[test]
fn a_list_returns_to_a_document_in_which_its_deletion_left_an_empty_one() {
    tell("decode = { yaml = [tags.doc] }; attributes = [tags.doc.spec]", r#"
        apply tags: {doc: "{v: 1, spec: [a]}"}
        live tags_all: {doc: "{v: 1, spec: []}"}
        returns tags: {doc: "{v: 1, spec: []}"}, tags_all: {doc: "{v: 1, spec: []}"}
        apply tags: {doc: "{v: 1}"}
        apply tags: {doc: "{v: 1, spec: [a]}"}
        is tags_all: {doc: "{v: 1, spec: [a]}"}
    "#);
}
