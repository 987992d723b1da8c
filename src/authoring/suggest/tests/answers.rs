//! The rules for a difference that the apply itself has stored.

use super::*;

fn applied(live: Json, configured: Json) -> Vec<String> {
    let user = User { workspace: "default", is_applied: true };
    lines(&found_for(user, "x_thing", [&live, &live, &configured], None).open)
}

#[test]
fn each_gets_the_narrowest_rule_and_none_without_the_users_word() {
    let named = |names: &[&str]| Json::from_iter(names.iter().map(|name| json!({"name": name})));
    for (name, live, configured, expected) in [
        ("interval", json!(0), json!(20), "equivalent interval same=old == 0 && new == 20"),
        (
            "class",
            json!("COLD"),
            json!("glacier"),
            r#"equivalent class same=old == "COLD" && new == "glacier""#,
        ),
        (
            "engine",
            json!("8.0.35"),
            json!("8.0"),
            r#"equivalent engine same=startswith(old, "${new}.")"#,
        ),
        (
            "queue",
            json!("arn:x:q/jobs"),
            json!("jobs"),
            r#"equivalent queue same=endswith(old, "/${new}")"#,
        ),
        (
            "folder",
            json!("a/"),
            json!("a"),
            r#"equivalent folder same=trimsuffix(old, "/") == trimsuffix(new, "/")"#,
        ),
        (
            "replicas",
            json!(7),
            json!(2),
            "own replicas when=try(prior.replicas > 0, false) show_values=true (adopt)",
        ),
        (
            "body",
            json!(r#"{"a":1,"b":2}"#),
            json!(r#"{"a":1}"#),
            r#"equivalent body as=["json"] same=old == merge({ for key, value in old : key => value if contains(["b"], key) }, new)"#,
        ),
        (
            "hidden",
            json!(r#"{"a":1,"s3cr3t":2}"#),
            json!(r#"{"a":1}"#),
            r#"equivalent hidden as=["json"] same=old == merge({ for key, value in old : key => value if contains(["4e738c"], substr(sha256(key), 0, 6)) }, new)"#,
        ),
        (
            "body",
            json!(r#"{"a":1,"acl":"none","open":false}"#),
            json!(r#"{"a":1}"#),
            r#"equivalent body as=["json"] same=old == merge({ "acl" = "none", "open" = false }, new)"#,
        ),
        (
            "image",
            json!("hub/app"),
            json!("app"),
            r#"equivalent image same=old == "hub/app" && new == "app""#,
        ),
    ] {
        let [live, configured] = [live, configured].map(|it| json!({name: it}));
        assert_eq!(applied(live.clone(), configured.clone()), [format!("Unproven {expected}")]);
        let asked = found("x_thing", [&live, &live, &configured], None).open;
        assert!(asked.iter().all(|it| !it.is_active()), "{asked:?}");
        assert!(format!("{asked:?}").contains("--applied"), "{asked:?}");
    }
    assert_eq!(
        applied(json!({"class": "WARM"}), json!({"class": null})),
        [r#"Unproven equivalent class same=old == "WARM" && new == null"#]
    );
    assert_eq!(
        applied(json!({"env": named(&["A", "HOST_ID"])}), json!({"env": named(&["A"])})),
        [r#"Unproven equivalent env by env[*].name keeps "HOST_ID""#]
    );
    assert_eq!(
        applied(json!({"step": named(&["A"])}), json!({"step": named(&["A", "B"])})),
        [r#"HeldBack equivalent step by step[*].name keeps "B""#]
    );
}

#[test]
fn a_secret_is_never_spelt_and_a_security_setting_is_held_back() {
    assert_eq!(
        applied(json!({"hidden": "s3cr3t"}), json!({"hidden": "other"})),
        ["Risky own hidden (adopt)"]
    );
    assert_eq!(
        applied(json!({"acl": "public"}), json!({"acl": "private"})),
        [r#"Risky equivalent acl same=old == "public" && new == "private""#]
    );
}

#[test]
fn the_services_own_spelling_of_a_security_setting_is_trusted_and_drift_is_not() {
    let [live, ours] = [json!({"grants": ["a", "b"]}), json!({"grants": ["a ", "b\n"]})];
    let rule = "equivalent grants same=[for text in old : trimspace(text)] == [for text in new : trimspace(text)]";
    assert_eq!(applied(live.clone(), ours.clone()), [format!("Unproven {rule}")]);
    assert_eq!(drifted("x_thing", ours.clone(), live.clone()), [format!("Risky {rule}")]);
    assert_eq!(edited(live, ours), [""; 0]);
}
