//! `own` inside the documents that `decode` names.

use super::story::tell;

const IMAGE: &str = "decode = { yaml = [tags.doc] }; attributes = [tags.doc.image]";

#[test]
fn edits_are_judged_leaf_by_leaf() {
    tell(IMAGE, r#"
        apply tags: {doc: "{w: 2, image: a}"}
        live tags_all: {doc: "{image: b,   w: 2}"}
        plan tags: {doc: "{w: 2, image: a}"}
        says None
        apply tags: {doc: "{w: 4, image: a}"}
        is tags_all: {doc: "{w: 4, image: b}"}
        says Kept tags["doc"].image
        live tags_all: {doc: "{w: 9, image: c}"}
        apply tags: {doc: "{w: 4, image: a}"}
        is tags_all: {doc: "{w: 4, image: c}"}
        apply tags: {doc: "{w: 4, image: d}"}
        is tags_all: {doc: "{w: 4, image: d}"}
        apply tags: {doc: "{w: 4}"}
        is tags_all: {doc: "{w: 4}"}
    "#);
}

#[test]
fn the_same_document_keeps_the_live_text() {
    tell(IMAGE, r#"
        apply tags: {doc: "{w: 2, image: a}"}
        live tags_all: {doc: "{image: a,  w: 2}"}
        apply tags: {doc: "{w: 2, image: a}"}, size: 1
        is tags_all: {doc: "{image: a,  w: 2}"}
        says another layout
    "#);
}

#[test]
fn what_is_no_document_on_both_sides_leaves_the_difference() {
    for own in [IMAGE, "decode = { yaml = [tags.doc] }; attributes = [tags.doc]"] {
        tell(own, r#"
            apply tags: {doc: "{image: a}"}
            live tags_all: {doc: "{image: b"}
            apply tags: {doc: "{image: a}"}
            is tags_all: {doc: "{image: a}"}
            live tags_all: {doc: "{image: b}"}
            apply tags: {doc: "{image: a"}
            is tags_all: {doc: "{image: a"}
        "#);
    }
    tell(IMAGE, r#"
        apply tags: {k: v}
        live tags_all: {k: v, doc: "{image: b, w: 1}"}
        apply tags: {k: v}
        is tags_all: {k: v}
    "#);
}

#[test]
fn a_text_that_is_not_known_yet_is_decided_by_the_apply() {
    tell(IMAGE, r#"
        apply tags: {doc: "{w: 2, image: a}"}
        live tags_all: {doc: "{w: 2, image: b}"}
        apply tags: {doc: ?} => tags: {doc: "{w: 3, image: a}"}
        is tags_all: {doc: "{w: 3, image: b}"}
    "#);
}

#[test]
fn an_owner_may_move_between_the_plan_and_the_apply() {
    tell("decode = { yaml = [hosts[0]] }; attributes = [hosts[0].image]; elements = [hosts[0].roles]", r#"
        apply hosts: ["{w: 2, image: a, roles: [a]}"]
        live hosts: ["{w: 2, image: b, roles: [a, x]}"]
        late hosts: ["{w: 2, image: c, roles: [a, y]}"]
        apply hosts: ["{w: 3, image: a, roles: [a]}"]
        is hosts: ["{w: 3, image: c, roles: [a, y]}"]
    "#);
}

#[test]
fn elements_go_by_their_identity_and_conditions_read_inside() {
    let own = r#"decode = { yaml = [hosts[*]] }; elements = [hosts[0].roles]; match_by = [hosts[*].roles[*].r]
        keep_if = element.g == "nodes"; when = config.hosts[0].mode == "shared" && !changed(hosts[0].mode)"#;
    tell(own, r#"
        apply hosts: ["{mode: shared, roles: [{r: a, g: us}, {r: b, g: us}]}"]
        live hosts: ["{mode: shared, roles: [{r: a, g: us}, {r: b, g: us}, {r: p, g: nodes}, {r: q, g: them}]}"]
        apply hosts: ["{mode: shared, roles: [{r: a, g: us}]}"]
        is hosts: ["{mode: shared, roles: [{r: a, g: us}, {r: p, g: nodes}]}"]
        apply hosts: ["{mode: ours, roles: [{r: a, g: us}]}"]
        is hosts: ["{mode: ours, roles: [{r: a, g: us}]}"]
    "#);
}

#[test]
fn a_member_may_be_empty_or_missing() {
    tell("decode = { yaml = [hosts[0]] }; attributes = [hosts[0].args]", r#"
        apply hosts: ["{args: []}"]
        live hosts: ["{args: [x]}"]
        plan hosts: ["{args: []}"]
        says None
    "#);
    tell("decode = { yaml = [hosts[0]] }; elements = [hosts[0].args]", r#"
        apply hosts: ["{w: 1, args: [a]}"]
        live hosts: ["{w: 1, args: [a, x]}"]
        apply hosts: ["{w: 1}"]
        is hosts: ["{w: 1, args: [x]}"]
    "#);
}

#[test]
fn a_document_that_the_provider_derives_is_kept_too() {
    tell("decode = { yaml = [object.doc] }; attributes = [object.doc.image]", r#"
        apply manifest: {doc: "{w: 2, image: a}"}
        live object: {doc: "{w: 2, image: b}"}
        apply manifest: {doc: "{w: 3, image: a}"}
        is object: {doc: "{w: 3, image: b}"}
        apply manifest: {doc: "{w: 3, image: c}"}
        is object: {doc: "{w: 3, image: c}"}
    "#);
}

#[test]
fn a_deletion_that_the_provider_dropped_stays_in_the_plan() {
    tell("decode = { yaml = [hosts[0]] }; elements = [hosts[0].args]", r#"
        apply hosts: ["{w: 1, args: [a]}"]
        drops hosts
        apply hosts: ["{w: 1}"]
        apply hosts: ["{w: 1}"]
        is hosts: ["{w: 1}"]
    "#);
}

#[test]
fn a_new_element_is_not_taken_for_the_one_that_was_at_its_index() {
    tell("decode = { yaml = [hosts[0]] }; attributes = [hosts[0][*].image]", r#"
        apply hosts: ["[{name: a, image: p}]"]
        live hosts: ["[{name: x, image: q}, {name: a, image: p}]"]
        apply hosts: ["[{name: x, image: p}, {name: a, image: p}]"]
        is hosts: ["[{name: x, image: p}, {name: a, image: p}]"]
    "#);
}

/// What `edited` becomes under `own` once the owner has turned `applied` into `live`, also after an apply that `goes_wrong`.
fn arrives(own: &str, [applied, live, edited]: [&str; 3], wanted: &str) {
    for goes_wrong in ["", "drops", "fails"] {
        let first = match goes_wrong {
            "" => String::new(),
            how => format!("{how} hosts\napply hosts: [\"{edited}\"]\n"),
        };
        tell(&format!("decode = {{ yaml = [hosts[0]] }}; {own}"), &format!(r#"
            apply hosts: ["{applied}"]
            live hosts: ["{live}"]
            {first}apply hosts: ["{edited}"]
            is hosts: ["{wanted}"]
        "#));
    }
}

const ABOVE_AN_IMAGE: [&str; 4] = [
    "attributes = [hosts[0].s[*].image]",
    "attributes = [hosts[0].s]",
    "attributes = [hosts[0].s.a]",
    "elements = [hosts[0].s[*].image]",
];

#[test]
fn a_deleted_parent_goes_whatever_it_held() {
    for own in ABOVE_AN_IMAGE {
        for held in ["null", "false", "x", "{}", "[]"] {
            let applied = &format!("{{s: {{a: {held}}}}}");
            arrives(own, [applied, "{s: {a: {image: [p]}}}", "{s: {}}"], "{s: {}}");
        }
    }
}

#[test]
fn a_null_takes_the_place_of_what_an_owner_put_below_it() {
    let (live, nulled) = ("{s: {a: {image: [p]}}}", "{s: {a: null}}");
    for own in ABOVE_AN_IMAGE {
        for applied in ["{s: {}}", "{s: {a: {}}}", "{s: {a: {w: 1}}}", "{s: {a: false}}"] {
            arrives(own, [applied, live, nulled], nulled);
        }
    }
    let own = "attributes = [hosts[0][*].image]";
    arrives(own, ["[{w: 1}, {image: a}]", "[{image: p}, {image: a}]", "[null, {image: a}]"], "[null, {image: a}]");
}

#[test]
fn an_owner_may_fill_a_null_that_was_applied() {
    for own in ABOVE_AN_IMAGE {
        let versions = ["{w: 1, s: {a: null}}", "{w: 1, s: {a: {image: [p]}}}", "{w: 2, s: {a: null}}"];
        arrives(own, versions, "{w: 2, s: {a: {image: [p]}}}");
    }
}

#[test]
fn one_empty_value_is_no_proof_that_another_has_arrived() {
    let document = |member: &str| format!("{{s: {{a: {member}}}}}");
    for members in [
        ["1", "0", "false"],
        ["1", "false", "[]"],
        ["1", "[]", "{}"],
        ["{}", "{w: 1}", "[]"],
        ["[]", "[{w: 1}]", "{}"],
        ["{}", "{image: p}", "{image: {}}"],
        ["[{w: 1}]", "[]", "[0]"],
        ["[{w: 1}]", "[{}]", "[0]"],
    ] {
        let [applied, live, edited] = &members.map(document);
        arrives("attributes = [hosts[0].s]", [applied, live, edited], edited);
    }
}

#[test]
fn a_new_empty_member_arrives_under_an_inferred_record() {
    tell("decode = { yaml = [hosts[0]] }; attributes = [hosts[0].s]", r#"
        direct hosts: ["{s: {w: 1}}"]
        live hosts: ["{s: {w: 1, a: p}}"]
        apply hosts: ["{s: {w: 1, a: []}}"]
        is hosts: ["{s: {w: 1, a: []}}"]
    "#);
}

#[test]
fn a_byte_order_mark_is_part_of_the_text() {
    tell("decode = { yaml = [hosts[0]] }; attributes = [hosts[0].image]", "
        apply hosts: [\"{image: a}\"]
        live hosts: [\"{image: b}\"]
        apply hosts: [\"\u{feff}{image: a}\"]
        is hosts: [\"\u{feff}{image: b}\"]
    ");
}
