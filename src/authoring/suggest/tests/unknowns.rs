//! The `fill` rules that are suggested for unknowns.

use super::*;

#[test]
fn fill_needs_no_reader_on_an_edit_of_metadata_alone_and_leaves_what_any_write_changes() {
    let live = json!({"tags": {}, "size": 1, "latest_version": "1", "etag": "a"});
    let plan = |tags, size| json!({"tags": tags, "size": size, "latest_version": "?", "etag": "?"});
    let tagged = json!({"s3cr3t": "s3cr3t"});
    assert_eq!(
        edited(live.clone(), plan(tagged.clone(), 1)),
        ["Unproven fill latest_version only_changed=[tags]"]
    );
    assert_eq!(
        edited(live.clone(), plan(tagged, 2)),
        ["HeldBack fill latest_version only_changed=[size, tags] (if read)"]
    );
    assert_eq!(edited(live, plan(json!({}), 1)), [""; 0]);

    let pods = |label, uid| json!({"spec": [{"labels": {"a": label}}], "uid": uid});
    assert_eq!(
        edited(pods("a", "u"), pods("b", "?")),
        ["Unproven fill uid only_changed=[spec] (if read)"]
    );
    let firewalled = |tag, uid| json!({"tags": [tag], "uid": uid});
    assert_eq!(
        edited(firewalled("a", "u"), firewalled("b", "?")),
        ["Unproven fill uid only_changed=[tags] (if read)"]
    );
}

#[test]
fn identifiers_and_lasting_values_are_filled_only_for_a_reader() {
    let live = json!({"name": "a", "size": 1, "id": "1", "url": "u", "state": "up", "etag": "a"});
    let plan =
        |name| json!({"name": name, "size": 2, "id": "?", "url": "?", "state": "?", "etag": "?"});
    assert_eq!(
        edited(live.clone(), plan("a")),
        [
            "Unproven fill id unless_changed=[name] (if read)",
            "HeldBack fill state only_changed=[size] (if read)",
            "Unproven fill url only_changed=[size] (if read)",
        ]
    );
    assert!(edited(live, plan("b")).iter().all(|line| line.starts_with("HeldBack")));
}
