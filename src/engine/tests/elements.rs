//! Stories of `own` on the entries of lists, sets and maps.

use super::story::tell;

const NODES: &str = "attributes = [nodes[*].port]";
const NAMED: &str = "match_by = [rule[*].name]; elements = [rule]; attributes = [rule[*].port, rule[*].weight]";

#[test]
fn a_respelt_member_is_still_ours_to_delete() {
    tell("elements = [groups]", "
        apply groups: [A, B]
        live groups: [a, b, x]
        apply groups: [A, C]
        is groups: [a, c, x]
        apply groups: [X]
        apply
        is groups: null
    ");
}

#[test]
fn no_element_gets_its_neighbours_value() {
    tell(NODES, "
        apply nodes: [{name: a, port: 1}, {name: b, port: 1}]
        live nodes: [{name: a, port: 7}, {name: b, port: 1}, {name: x}]
        plan nodes: [{name: a, port: 1}, {name: b, port: 1}]
        says Kept nodes[0].port
        live nodes: [{name: a, port: 7}, {name: b, port: 1}]
        apply nodes: [{name: b, port: 1}, {name: a, port: 1}]
        says cannot be told apart
        is nodes: [{name: b, port: 1}, {name: a, port: 1}]
    ");
    tell(NODES, "
        apply nodes: [{weight: 1, port: 1}, {weight: 2, port: 1}]
        live nodes: [{weight: 1, port: 7}, {weight: 2, port: 1}]
        apply nodes: [{weight: 3, port: 1}, {weight: 2, port: 1}]
        is nodes: [{weight: 3, port: 7}, {weight: 2, port: 1}]
        plan nodes: [{weight: 2, port: 1}, {weight: 3, port: 1}]
        omits Kept
        plan nodes: [{weight: 3, port: 1}]
        says Kept
        plan nodes: [{weight: 4, port: 1}]
        omits Kept
    ");
    tell(NODES, "
        apply nodes: [{name: a, port: 1}, {name: b, port: 2}]
        live nodes: [{name: b, port: 2}, {name: a, port: 1}]
        apply nodes: [{name: b, port: 1}, {name: a, port: 1}]
        is nodes: [{name: b, port: 1}, {name: a, port: 1}]
    ");
    tell(NODES, "
        apply nodes: [{name: a, port: 1}, {name: b, port: 2}]
        record 1
        plan nodes: [{name: a, port: 1}, {name: b, port: 2}]
        omits record-only
    ");
    tell(NAMED, "
        returns rule: [{name: a, weight: 1}, {name: b, weight: 2}]
        apply rule: [{name: a}, {name: b}]
        apply rule: [{name: b}]
        is rule: [{name: b, weight: 2}]
    ");
}

#[test]
fn the_owners_elements_and_order_stay_around_an_edit() {
    tell(NAMED, "
        apply rule: [{name: a, port: 1}, {name: b, port: 1}]
        live rule: [{name: b, port: 7}, {name: x}, {name: a, port: 1}]
        apply rule: [{name: a, port: 2}, {name: b, port: 1}, {name: c}]
        is rule: [{name: b, port: 7}, {name: x}, {name: a, port: 2}, {name: c}]
        apply rule: [{name: c}, {name: a, port: 2}]
        is rule: [{name: c}, {name: x}, {name: a, port: 2}]
    ");
    tell("match_by = [rule[*].name]; attributes = [rule]", "
        apply rule: [{name: a}, {name: b}]
        live rule: [{name: a}]
        apply rule: [{name: a}, {name: b}, {name: c}]
        apply rule: [{name: a}, {name: b}, {name: c}]
        is rule: [{name: a}, {name: c}]
    ");
}

#[test]
fn an_edited_command_keeps_its_words_together() {
    tell("elements = [hosts]", "
        apply hosts: [set, a, tls, set, b]
        apply hosts: [tls, set, b]
        is hosts: [tls, set, b]
        live hosts: [set, x, tls, set, b, set, y]
        apply hosts: [tls, set, b]
        is hosts: [set, x, tls, set, b, set, y]
        apply hosts: [set, c, tls]
        is hosts: [set, x, set, c, tls, set, y]
        apply hosts: [set, d, set, y]
        is hosts: [set, x, set, d, set, y]
        live hosts: [set, d, z, set, y]
        apply hosts: [set, e]
        says more than once
        is hosts: [set, e]
        live hosts: [set, e, z]
        apply hosts: [set, f]
        is hosts: [set, f, z]
        live hosts: [f, set, f]
        apply hosts: [f, set]
        says more than once
        live hosts: [f, set, g, set, z]
        apply hosts: [g, f, set]
        says more than once
        is hosts: [g, f, set]
    ");
}

#[test]
fn a_null_key_is_not_configured() {
    for own in ["attributes = [manifest]", "elements = [manifest]"] {
        tell(own, "
            apply manifest: {a: null, b: 1}
            live manifest: {a: 7, b: 1}, object: {a: 7, b: 1}
            apply manifest: {a: null, b: 2}
            is manifest: {a: 7, b: 2}
        ");
    }
}

#[test]
fn a_string_in_an_element_that_moves_is_concealed() {
    let story = "
        apply manifest: {list: [{name: web, text: a, port: 1, map: {k: a}}]}
        live manifest: {list: [{name: mesh}, {name: web, text: a, port: 1, map: {k: a}}]}
        live object: {list: [{name: mesh}, {name: web, text: a, port: 1, map: {k: a}}]}
        plan manifest: {list: [{name: web, text: b, port: 2, map: {l: a}}]}
        says SHOWN
        apply manifest: {list: [{name: web, text: b}]}
        is manifest: {list: [{name: mesh}, {name: web, text: b}]}
    ";
    let own = "elements = [manifest.list]; match_by = [manifest.list[*].name]";
    tell(own, &story.replace("SHOWN", "{map: ?, name: web, port: 2, text: ?}"));
    let shown = story.replace("SHOWN", "{map: {l: a}, name: web, port: 2, text: b}");
    tell(&format!("{own}; show_values = true"), &shown);
}

#[test]
fn a_key_set_to_null_is_deleted_and_one_that_version_1_recorded_as_null_is_not() {
    tell("attributes = [manifest]", "
        apply manifest: {a: 1, b: 1}
        drops manifest
        apply manifest: {a: null, b: 1}
        apply manifest: {a: null, b: 1}
        is manifest: {a: null, b: 1}
    ");
    tell("attributes = [manifest]", "
        apply manifest: {a: null, b: 1}
        record 1 manifest: {a: [], b: 1}
        live manifest: {a: 7, b: 1}, object: {a: 7, b: 1}
        plan manifest: {a: null, b: 1}
        says None
        plan manifest: {b: 1}
        says Update
    ");
}

#[test]
fn the_elements_of_a_set_pair_up_by_what_is_not_owned() {
    tell("attributes = [member[*].port]", "
        apply member: [{name: a, port: 1}, {name: b, port: 1}]
        live member: [{name: a, port: 7}, {name: b, port: 7}]
        apply member: [{name: a, port: 1}, {name: b, port: 2}, {name: c, port: 1}]
        is member: [{name: a, port: 7}, {name: b, port: 2}, {name: c, port: 1}]
    ");
    tell("attributes = [member]", "
        apply member: [{name: a, port: 1}]
        live member: [{name: a, port: 7}, {name: x}]
        apply member: [{name: a, port: 1}]
        is member: [{name: a, port: 7}, {name: x}]
        apply member: [{name: a, port: 2}]
        says cannot be told apart
        is member: [{name: a, port: 2}]
        live member: [{name: a, port: 2}, {name: x}]
        apply member: [{name: a, port: 2}, {name: b}]
        is member: [{name: a, port: 2}, {name: b}, {name: x}]
    ");
}

#[test]
fn a_changed_copy_of_an_element_is_not_taken_for_the_owners() {
    tell("elements = [member]", "
        apply member: [{name: a, port: 1}, {name: b, port: 1}]
        live member: [{name: a, port: 1}, {name: b, port: 1}, {name: x}]
        apply member: [{name: a, port: 1}]
        is member: [{name: a, port: 1}, {name: x}]
        live member: [{name: a, port: 7}]
        plan member: [{name: a, port: 1}]
        says cannot be told apart
        omits Kept
        plan
        says cannot be told apart
    ");
    tell(NAMED, "
        apply rule: [{name: a, port: 1}]
        live rule: [{name: a, port: 1}, {name: x}]
        plan rule: [{name: a, port: 1}, {port: 2}]
        says cannot be told apart
        apply rule: [{name: a, port: 1}, {name: ?}] => rule: [{name: a, port: 1}, {name: b}]
        says Undecided rule
        is rule: [{name: a, port: 1}, {name: x}, {name: b}]
    ");
}

#[test]
fn a_list_that_is_owned_whole_goes_by_index_or_as_one() {
    tell("attributes = [hosts]", "
        apply hosts: [a, b]
        live hosts: [x, b]
        apply hosts: [a, c]
        is hosts: [x, c]
        live hosts: [x, y, z]
        apply hosts: [a, c]
        is hosts: [x, y, z]
        apply hosts: [a, c, d]
        is hosts: [a, c, d]
    ");
    tell("attributes = [nodes]", "
        apply nodes: [{name: a, port: 1}]
        live nodes: [{name: x, port: 7}]
        plan nodes: [{name: a, port: 1}]
        says None
        apply nodes: [{name: a, port: 2}]
        is nodes: [{name: a, port: 2}]
    ");
    tell("attributes = [groups]", "
        apply groups: [a, b, c]
        live groups: [a, b, x]
        apply groups: [a, c, ?] => groups: [a, c, d]
        is groups: [a, d, x]
    ");
}

#[test]
fn elements_leaves_the_values_of_configured_entries_alone() {
    tell("elements = [tags, rule]; match_by = [rule[*].name]; keep_if = element != \"no\"", "
        apply tags: {a: x, b: x}, rule: [{name: a, port: 1}]
        live tags_all: {a: y, yes: x, other: no}, rule: [{name: a, port: 7}, {name: x}]
        apply tags: {a: x, b: x}, rule: [{name: a, port: 1}]
        is tags_all: {a: x, b: x, yes: x}, rule: [{name: a, port: 1}, {name: x}]
        says Kept tags[\"yes\"]
    ");
    tell("elements = [tags]; keep_if = element > 1", "
        apply
        live tags_all: {a: x}
        apply
        says `keep_if` failed
        is tags_all: null
    ");
    tell("elements = [site[\"x*\"], network, manifest.a]", "
        apply site: {a: {}}, network: {port: 1}
        live site: {a: {}, x: {}, y: {}}, network: {name: x, port: 1}
        live manifest: {a: {x: 1}, b: {x: 1}}, object: {a: {x: 1}, b: {x: 1}}
        apply site: {a: {}}, network: {port: 1}, manifest: {}
        is site: {a: {}, x: {}}, network: {port: 1}, manifest: {a: {x: 1}}
    ");
}

#[test]
fn an_order_without_a_record_is_not_kept() {
    tell("elements = [hosts, object]", "
        apply hosts: [a, b]
        live hosts: [b, a]
        apply hosts: [a, b]
        says There is no record
        is hosts: [a, b]
    ");
    tell("elements = [hosts]", "
        apply hosts: [a, b]
        record unreadable
        drops hosts
        apply hosts: [b, a]
        apply hosts: [b, a]
        is hosts: [b, a]
        live hosts: [a, b]
        plan hosts: [b, a]
        says Kept hosts This is the order
    ");
}

#[test]
fn an_unknown_member_may_be_one_that_the_owner_removed() {
    tell("attributes = [groups]", "
        apply groups: [a, b]
        live groups: [b]
        plan groups: [?]
        says Undecided groups
        apply groups: [?] => groups: [a]
        omits Kept groups[1]
    ");
}

#[test]
fn an_edit_of_the_order_puts_no_word_of_the_owners_between_two_of_ours() {
    tell("elements = [hosts]", "
        apply hosts: [e, p, g, r]
        live hosts: [e, p, g, r, f, x]
        apply hosts: [v, g, r, e, p]
        is hosts: [v, g, r, e, p, f, x]
    ");
    tell("elements = [hosts]", "
        apply hosts: [e, p]
        live hosts: [w, f, x, e, p]
        apply hosts: [e, p, f, q]
        is hosts: [w, e, p, f, q, x]
        plan hosts: [e, p, f, q]
        says None
    ");
}
