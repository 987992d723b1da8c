//! What the ledger proves, and what its gate stops.

use super::story::{tell, tell_of};

const SIZE: &str = "attributes = [size]";
const IMAGES: &str = "decode = { yaml = [tags.doc] }; attributes = [tags.doc.run[*].image]";

#[test]
fn an_index_is_no_identity() {
    tell("attributes = [hosts]", "
        apply hosts: [tls, debug]
        live hosts: [debug, tls]
        apply hosts: [tls, quiet]
        is hosts: [tls, quiet]
        says could undo an edit
    ");
}

#[test]
fn a_failed_apply_is_read_to_learn_what_landed() {
    tell(SIZE, "
        apply size: 2
        live size: 7
        fails size
        apply size: 4
        live size: 9
        plan size: 2
        says None
        plan size: 4
        says Update
    ");
    tell(SIZE, "
        apply size: 2, hosts: [a]
        fails hosts
        apply size: 4, hosts: [b]
        live size: 9
        apply size: 4, hosts: [b]
        is size: 9, hosts: [b]
    ");
}

#[test]
fn a_failed_edit_that_lands_later_can_be_taken_back() {
    tell(SIZE, "
        apply size: 2
        fails size
        apply size: 4
        live size: 4
        apply size: 2
        is size: 2
    ");
}

#[test]
fn a_state_that_claims_more_than_is_live_does_not_stand_in() {
    tell(SIZE, "
        direct size: 6, hosts: [refused]
        live size: 2, hosts: null
        apply size: 6
        is size: 6
    ");
}

#[test]
fn a_swallowed_edit_that_is_taken_back_is_none() {
    tell(SIZE, "
        ignore size
        apply size: 2
        live size: 4
        apply size: 6
        apply size: 2
        omits You have edited
        ignore
        plan size: 2
        says None
    ");
}

#[test]
fn a_deleted_value_is_not_handed_on_without_a_record() {
    tell(r#"attributes = [size]; on_replace = "keep""#, "
        direct name: a, size: 2
        apply name: b
        is size: null
    ");
}

#[test]
fn only_what_was_written_and_delivered_is_removed() {
    tell_of("reveal", "attributes = [size]; on_removal = 3", "
        apply
        live size: 7
        drops size
        apply size: 5
        apply hosts: [a]
        omits Revealed
    ");
}

#[test]
fn an_owners_elements_stay_if_they_share_an_identity() {
    tell("elements = [rule]; match_by = [rule[*].name]", "
        apply rule: [{name: a}]
        live rule: [{name: a}, {name: x}, {name: x}]
        apply rule: [{name: a}, {name: b}]
        is rule: [{name: a}, {name: x}, {name: x}, {name: b}]
        live rule: [{name: a}, {name: b}, {name: a, port: 1}]
        plan rule: [{name: a}, {name: b}]
        says cannot be told apart
    ");
}

#[test]
fn an_edit_of_the_text_arrives_although_it_reads_the_same() {
    for on_edit in ["apply", "keep"] {
        tell(&format!("{IMAGES}; on_edit = \"{on_edit}\""), r#"
            apply tags: {doc: "{v: 3.1, run: {a: {image: p}}}"}
            apply tags: {doc: "{v: 3.10, run: {a: {image: p}}}"}
            is tags_all: {doc: "{v: 3.10, run: {a: {image: p}}}"}
            live tags_all: {doc: "{v: 3.10, run: {a: {image: q}}}"}
            apply tags: {doc: "{v: 3.1, run: {a: {image: p}}}"}
            is tags_all: {doc: "{v: 3.1, run: {a: {image: q}}}"}
        "#);
    }
}

#[test]
fn an_edit_of_a_numbers_spelling_beats_the_owner() {
    tell(IMAGES, r#"
        apply tags: {doc: "{run: {a: {image: 3.1}}}"}
        live tags_all: {doc: "{run: {a: {image: 4}}}"}
        apply tags: {doc: "{run: {a: {image: 3.10}}}"}
        is tags_all: {doc: "{run: {a: {image: 3.10}}}"}
        live tags_all: {doc: "{run: {a: {image: 5}}}"}
        apply tags: {doc: "{run: {a: {image: 3.10}}}"}
        is tags_all: {doc: "{run: {a: {image: 5}}}"}
    "#);
}

#[test]
fn a_number_and_its_text_are_two_members() {
    tell("decode = { yaml = [tags.doc] }; elements = [tags.doc.ports]", r#"
        apply tags: {doc: "{ports: [80]}"}
        live tags_all: {doc: "{ports: [80, 443]}"}
        apply tags: {doc: "{ports: ['80']}"}
        is tags_all: {doc: "{ports: ['80', 443]}"}
    "#);
}

#[test]
fn a_deleted_parent_leaves_no_stub() {
    tell(IMAGES, r#"
        apply tags: {doc: "{run: {a: {m: 1}, b: {m: 1}}}"}
        live tags_all: {doc: "{run: {a: {m: 1}, b: {m: 1, image: q}}}"}
        apply tags: {doc: "{run: {a: {m: 1}}}"}
        is tags_all: {doc: "{run: {a: {m: 1}}}"}
    "#);
}

#[test]
fn an_empty_member_arrives_and_is_then_the_owners_to_remove() {
    let own = "decode = { yaml = [tags.doc] }; attributes = [tags.doc.run]";
    tell(own, r#"
        apply tags: {doc: "{run: {a: 1}}"}
        live tags_all: {doc: "{run: {a: 2, b: 1}}"}
        apply tags: {doc: "{run: {a: 1, b: null, c: null}}"}
        is tags_all: {doc: "{run: {a: 2, b: null, c: null}}"}
    "#);
    for empty in ["{}", "[]"] {
        tell(own, &format!(r#"
            apply tags: {{doc: "{{run: {{a: 1}}}}"}}
            apply tags: {{doc: "{{run: {{a: 1, b: {empty}}}}}"}}
            is tags_all: {{doc: "{{run: {{a: 1, b: {empty}}}}}"}}
            live tags_all: {{doc: "{{run: {{a: 1}}}}"}}
            plan tags: {{doc: "{{run: {{a: 1, b: {empty}}}}}"}}
            says None
        "#));
    }
}

#[test]
fn a_default_that_is_edited_to_a_live_tag_is_recorded() {
    tell("attributes = [tags, tags_all]", "
        apply tags: {a: x}
        live tags_all: {a: x, b: x}
        defaults tags: {b: x}
        apply tags: {a: x}
        says record-only
        defaults
        apply tags: {a: x}
        is tags_all: {a: x}
    ");
}

#[test]
fn a_default_tag_is_not_the_spelling_of_a_dropped_edit() {
    tell("attributes = [tags, tags_all]", "
        apply tags: {a: p}
        defaults tags: {a: p}
        drops tags_all
        returns tags: null
        apply tags: {a: s}
        apply tags: {a: s}
        is tags_all: {a: s}
    ");
}

#[test]
fn blocks_that_ignore_changes_hid_are_not_removed() {
    tell_of("reveal", "attributes = [member]; on_removal = []", "
        direct member: [{name: x, port: 1}]
        ignore member
        apply
        ignore
        plan
        omits Revealed
    ");
}

#[test]
fn one_kind_of_empty_member_is_an_edit_of_another() {
    tell("decode = { yaml = [tags.doc] }; attributes = [tags.doc.run]", r#"
        apply tags: {doc: "{run: {a: 1, b: []}}"}
        live tags_all: {doc: "{run: {a: 2, b: []}}"}
        apply tags: {doc: "{run: {a: 1, b: {}}}"}
        is tags_all: {doc: "{run: {a: 2, b: {}}}"}
    "#);
}

#[test]
fn an_owners_element_that_holds_a_deleted_one_is_not_its_copy() {
    tell("decode = { yaml = [tags.doc] }; elements = [tags.doc.run]", r#"
        apply tags: {doc: "{run: [{a: 1}, {b: 1}]}"}
        live tags_all: {doc: "{run: [{a: 1}, {b: 1}, {a: 1, o: 1}]}"}
        apply tags: {doc: "{run: [{b: 1}]}"}
        is tags_all: {doc: "{run: [{b: 1}, {a: 1, o: 1}]}"}
    "#);
}

#[test]
fn a_dropped_deletion_of_a_collection_with_an_owners_entry_is_sent_again() {
    tell("decode = { yaml = [tags.doc] }; elements = [tags.doc.run]", r#"
        direct tags: {doc: "{v: 1, run: {a: 1}}"}
        live tags_all: {doc: "{v: 1, run: {a: 1, x: 1}}"}
        drops tags_all
        returns tags: {doc: "{v: 1, run: {a: 1, x: 1}}"}
        apply tags: {doc: "{v: 1}"}
        apply tags: {doc: "{v: 1}"}
        is tags_all: {doc: "{v: 1, run: {x: 1}}"}
    "#);
}
