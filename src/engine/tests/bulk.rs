//! A document with too many differences to report one by one.

use super::story::tell;

const COUNT: usize = 1200;

/// A value for `hosts`, whose one string has an `entry` for each number.
fn document(count: usize, entry: impl Fn(usize) -> String) -> String {
    format!("[\"{{all: [{}]}}\"]", Vec::from_iter((0..count).map(entry)).join(", "))
}

fn sizes(count: usize, size: impl Fn(usize) -> usize) -> String {
    document(count, |at| format!("{{id: {at}, size: {}}}", size(at)))
}

const SIZES: &str = "decode = { yaml = [hosts[0]] }; match_by = [hosts[0].all[*].id]; attributes = [hosts[0].all[*].size]";

#[test]
fn an_edit_arrives_among_very_many_values_that_are_kept() {
    let [written, live] = [1, 2].map(|size| sizes(COUNT, |_| size));
    let [edited, merged] = [1, 2].map(|size| sizes(COUNT - 1, |at| if at == 7 { 9 } else { size }));
    tell(SIZES, &format!("
        apply hosts: {written}
        live hosts: {live}
        plan hosts: {written}
        says None
        says about {COUNT} values
        omits ].size
        apply hosts: {edited}
        is hosts: {merged}
        plan hosts: {edited}
        says None
    "));
}

#[test]
fn very_many_added_elements_stay_and_may_change_until_the_apply() {
    let [written, live, late] = [2, COUNT, COUNT - 1].map(|count| document(count, |at| format!("h{at}")));
    let [edited, merged] = [&written, &late].map(|it| it.replace("[h0, ", "["));
    tell("decode = { yaml = [hosts[0]] }; elements = [hosts[0].all]", &format!("
        apply hosts: {written}
        live hosts: {live}
        late hosts: {late}
        apply hosts: {edited}
        says values in the document
        is hosts: {merged}
    "));
}

#[test]
fn two_rules_share_a_large_document() {
    let both = |size| document(COUNT, |at| format!("{{id: {at}, size: {size}, port: {size}}}"));
    let (written, live) = (both(1), both(2).replace(", ", ",  "));
    tell(&format!("{SIZES} AND {}", SIZES.replace("size", "port")), &format!("
        apply hosts: {written}
        live hosts: {live}
        plan hosts: {written}
        says None
    "));
}
