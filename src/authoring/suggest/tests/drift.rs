//! The `own` rules that are suggested for drift.

use super::*;

fn is_risky(found: &[String]) -> bool {
    matches!(found, [only] if only.starts_with("Risky own"))
}

#[test]
fn own_needs_a_value_that_moved_and_a_configuration_that_did_not() {
    let size = |size| json!({"spec": [{"replicas": size}]});
    let when = "own spec[0].replicas when=try(prior.spec[0].replicas > 0, false)";
    assert_eq!(drifted("x_thing", size("2"), size("7")), [format!("Unproven {when}")]);
    assert_eq!(edited(size("7"), size("2")), [""; 0]);
    assert_eq!(
        suggested("x", &size("5"), &size("7"), &size("2")),
        [format!("HeldBack {when} (adopt)")]
    );
    assert_eq!(drifted("x_thing", size("2"), size("0")), ["HeldBack own spec[0].replicas"]);
    assert_eq!(drifted("x_thing", size("2"), size("")), [""; 0]);
}

#[test]
fn a_capacity_is_kept_only_within_its_configured_limits() {
    let group =
        |size| json!({"desired_capacity": size, "min_size": 1, "max_size": 9, "max_age": 3});
    assert_eq!(
        drifted("x_autoscaling_group", group(2), group(5)),
        ["Unproven own desired_capacity when=try(prior.desired_capacity >= config.min_size \
          && prior.desired_capacity <= config.max_size, false)"]
    );
    assert_eq!(drifted("x_thing", group(2), group(10)), ["HeldBack own desired_capacity"]);
}

#[test]
fn a_rule_for_a_security_setting_is_held_back() {
    for (type_name, name, from, to) in [
        ("aws_security_group_rule", "type", json!("a"), json!("b")),
        ("x_server", "metadata", json!({}), json!({"startup-script": "a"})),
        ("aws_iam_role", "max_session_duration", json!(1), json!(2)),
        ("x_bucket", "acl", json!("a"), json!("b")),
        ("x_server", "vpc_security_group_ids", json!(["a"]), json!(["a", "b"])),
        ("x_server", "key_name", json!("a"), json!("b")),
        ("x_server", "service_account_name", json!("a"), json!("b")),
        ("x_server", "minimum_tls_version", json!("1.2"), json!("1.0")),
        ("x_server", "key_size", json!(4096), json!(1024)),
        ("x_database", "backup_retention_period", json!(7), json!(1)),
        ("x_database", "versioning", json!(true), json!(false)),
        ("x_database", "hidden", json!("a"), json!("s3cr3t")),
        ("x_database", "sources", json!(["a"]), json!(["a", "0.0.0.0/0"])),
        ("x_thing", "labels", json!({}), json!({"pod-security.kubernetes.io/enforce": "a"})),
        ("x_thing", "settings", json!({"runAsUser": "1"}), json!({"runAsUser": "2"})),
    ] {
        let found = drifted(type_name, json!({name: from}), json!({name: to}));
        assert!(is_risky(&found), "{name}: {found:?}");
    }
}

#[test]
fn a_swapped_image_is_left_to_the_user() {
    let found = drifted("x_thing", json!({"image": "web:1"}), json!({"image": "web:2"}));
    assert_eq!(found, ["HeldBack own image"]);
}

#[test]
fn only_keys_that_terraform_never_sent_are_shown() {
    let tags = |tags: Json| json!({"tags": tags});
    let ours = || tags(json!({"s3cr3t": "a"}));
    let foreign = tags(json!({"s3cr3t": "a", "lb.test/owner": "s3cr3t"}));
    assert_eq!(drifted("x_thing", ours(), foreign), [r#"Unproven own tags["lb.test/owner"]"#]);
    for live in [json!({"s3cr3t": "b"}), json!({"s3cr3t": "a", "\"]\n${x}*": "b"})] {
        assert_eq!(drifted("x_thing", ours(), tags(live)), ["HeldBack own tags[*]"]);
    }
}

#[test]
fn a_key_counts_as_sent_however_and_wherever_terraform_has_it() {
    for (ours, key) in [
        (json!({"tags": {"replicas": "a"}, "labels": {}, "name": "a"}), "replicas"),
        (json!({"tags": {"s3cr3t": null}, "labels": {}, "name": "a"}), "s3cr3t"),
        (json!({"tags": {}, "labels": {"s3cr3t": "a"}, "name": "a"}), "s3cr3t"),
        (json!({"tags": {}, "labels": {}, "name": "s3cr3t"}), "s3cr3t"),
    ] {
        let with = |key: &str| {
            let mut live = ours.clone();
            live["tags"][key] = "b".into();
            drifted("x_thing", ours.clone(), live)
        };
        assert_eq!(with(key), ["HeldBack own tags[*]"], "{ours}");
        assert_eq!(with("name"), [r#"Unproven own tags["name"]"#], "{ours}");
    }
}

#[test]
fn elements_pair_up_by_identity() {
    let set = |items: &[(&str, u8)]| {
        let items = items.iter().map(|(name, size)| json!({"name": name, "size": size}));
        json!({"index_set": Json::from_iter(items)})
    };
    let ours = || set(&[("s3cr3t", 1), ("b", 1)]);
    assert_eq!(
        drifted("x_thing", ours(), set(&[("b", 1), ("s3cr3t", 5)])),
        ["Unproven own index_set[*].size by index_set[*].name"]
    );
    assert_eq!(
        drifted("x_thing", ours(), set(&[("s3cr3t", 1), ("b", 1), ("c", 1)])),
        [r#"Unproven own index_set by index_set[*].name keeps "c""#]
    );
    assert_eq!(drifted("x_thing", ours(), set(&[("b", 1)])), [""; 0]);
}

#[test]
fn security_is_judged_by_the_attribute() {
    let ttl = |ttl| json!({"token_ttl": ttl});
    assert_eq!(
        suggested("vault_auth_role", &ttl("1800"), &ttl("1800"), &ttl("30m")),
        [r#"Unproven equivalent token_ttl as=["duration"]"#]
    );
    assert!(is_risky(&drifted("vault_auth_role", ttl("30m"), ttl("9h"))));
    for (type_name, name, key) in [
        ("aws_security_group", "tags", "CostCenter"),
        ("aws_glue_catalog_database", "parameters", "ownerAccountId"),
        ("vault_mount", "options", "max_versions"),
    ] {
        let found = drifted(type_name, json!({name: {}}), json!({name: {key: "a"}}));
        assert_eq!(found, [format!("Unproven own {name}[\"{key}\"]")]);
    }
}

#[test]
fn a_controllers_key_is_a_sign_whatever_its_words() {
    let with = |key: &str| drifted("x_thing", json!({"tags": {}}), json!({"tags": {key: ""}}));
    assert_eq!(
        with("kubernetes.io/role/elb"),
        [r#"Unproven own tags["kubernetes.io/role/elb"] (sign)"#]
    );
    assert!(is_risky(&with("example.com/role")));
}

#[test]
fn a_setting_that_scales_the_object_is_a_sign() {
    let disk = |size, grows| json!({"disk_size": size, "disk_autoresize": grows});
    let has_sign = |grows| drifted("x_db", disk(1, grows), disk(2, grows))[0].ends_with("(sign)");
    assert!(has_sign(true) && !has_sign(false));
}

#[test]
fn a_scaler_is_a_sign_for_what_it_scales_alone() {
    let scaler = |kind, name, namespace| {
        let target = json!([{"scale_target_ref": [{"kind": kind, "name": name}]}]);
        json!({"metadata": [{"namespace": namespace}], "spec": target})
    };
    let web =
        |n| json!({"metadata": [{"name": "web", "namespace": "a"}], "spec": [{"replicas": n}]});
    let target = |id, what| json!({"resource_id": id, "scalable_dimension": format!("a:b:{what}")});
    let table = |n| json!({"name": "t", "read_capacity": n});
    let service = |n| json!({"name": "s", "cluster": "arn:cluster/c", "desired_count": n});
    let group = |n| json!({"name": "g", "desired_capacity": n});
    let policy = |name| json!({"autoscaling_group_name": name});
    let (hpa, app) = ("kubernetes_horizontal_pod_autoscaler_v2", "aws_appautoscaling_target");
    let deployment = ("kubernetes_deployment_v1", &web as &dyn Fn(u8) -> Json);
    for ((type_name, object), scaler_type, fits, other) in [
        (deployment, hpa, scaler("Deployment", "web", "a"), scaler("Deployment", "api", "a")),
        (deployment, hpa, scaler("Deployment", "web", "a"), scaler("Deployment", "web", "b")),
        (deployment, hpa, scaler("Deployment", "web", "a"), scaler("StatefulSet", "web", "a")),
        (
            ("aws_dynamodb_table", &table),
            app,
            target("table/t", "ReadCapacityUnits"),
            target("table/t", "WriteCapacityUnits"),
        ),
        (
            ("aws_ecs_service", &service),
            app,
            target("service/c/s", "DesiredCount"),
            target("service/d/s", "DesiredCount"),
        ),
        (("aws_autoscaling_group", &group), "aws_autoscaling_policy", policy("g"), policy("h")),
    ] {
        let drift = found(type_name, [&object(2), &object(5), &object(2)], None);
        let handles = &drift.open[0].rule.as_ref().unwrap().handles;
        let scales = |scaler: &Json| {
            found(scaler_type, [scaler; 3], None).scales.iter().any(|it| handles.contains(it))
        };
        assert!(scales(&fits) && !scales(&other), "{other}");
    }
}

#[test]
fn an_added_variable_is_judged_by_its_name() {
    let env = |names: &[&str]| json!({"env": Json::from_iter(names.iter().map(|name| json!({"name": name, "value": "s3cr3t"})))});
    let with = |name| drifted("x_thing", env(&["A"]), env(&["A", name]));
    assert_eq!(with("STAMP"), [r#"Unproven own env by env[*].name keeps "STAMP""#]);
    for name in ["HTTPS_PROXY", "LD_PRELOAD", "DB_PASSWORD", "SKIP_CHECKS"] {
        assert!(is_risky(&with(name)), "{name}");
    }
    let value = |value| json!({"env": [{"name": "A", "value": value}]});
    assert!(is_risky(&drifted("x_thing", value("a"), value("b"))));
}

#[test]
fn an_added_element_that_holds_a_security_setting_is_held_back() {
    let pod = |more: &[Json]| json!({"container": ([&[json!({"name": "a", "privileged": false})], more].concat())});
    let with = |privileged| {
        drifted("x_thing", pod(&[]), pod(&[json!({"name": "b", "privileged": privileged})]))
            .concat()
    };
    assert!(with(false).starts_with("Unproven") && with(true).starts_with("HeldBack"));
}

#[test]
fn configured_keys_and_names_are_spelled_out_where_nothing_is_sensitive() {
    let set = |size| json!({"index_set": [{"name": "a", "size": size}, {"name": "b", "size": 1}]});
    assert_eq!(
        drifted_openly(set(1), set(5)),
        [
            r#"Unproven own index_set["a"].size by index_set[*].name when=try(prior.index_set["a"].size > 0, false) show_values=true"#
        ]
    );
    assert_eq!(
        drifted_openly(json!({"zones": ["a"]}), json!({"zones": ["b", "a"]})),
        [r#"Unproven own zones keeps "b""#]
    );
    let guarded = drifted("x_thing", json!({"zones": ["a"]}), json!({"zones": ["s3cr3t", "a"]}));
    assert_eq!(guarded, ["HeldBack own zones"]);
}

#[test]
fn only_the_field_that_moved_in_a_document_is_owned() {
    let json =
        |size, name| json!({"body": json!({"pool": {"workers": size, "name": name}}).to_string()});
    let rule = "Unproven own body.pool.workers decode={ json = [body] }";
    assert_eq!(drifted_openly(json(1, "a"), json(5, "a")), [rule]);
    let edit_too = found("x_thing", [&json(1, "a"), &json(5, "a"), &json(1, "b")], None).open;
    assert_eq!((lines(&edit_too), edit_too.len()), (vec![rule.to_owned()], 2));
    assert_eq!(
        drifted("x_thing", json(1, "s3cr3t"), json(5, "s3cr3t")),
        ["HeldBack own body[*][*] decode={ json = [body] }"]
    );

    let yaml = |field, value| json!({"body": format!("a: 1\n{field}: {value}\n")});
    assert_eq!(
        drifted_openly(yaml("stamp", "a"), yaml("stamp", "b")),
        ["Unproven own body.stamp decode={ yaml = [body] }"]
    );
    assert!(is_risky(&drifted_openly(yaml("role", "a"), yaml("role", "b"))));
    assert!(is_risky(&drifted_openly(yaml("open", "no"), yaml("open", "yes"))));
    assert_eq!(
        drifted_openly(yaml("day", "2020-01-01"), yaml("day", "2020-01-02")),
        ["Unproven own body.day decode={ yaml = [body] }"]
    );
}

#[test]
fn a_key_that_the_stored_state_has_too_needs_adopt() {
    let [live, ours] = [json!({"tags": {"a": "b"}}), json!({"tags": {}})];
    let found = found("x_thing", [&live, &live, &ours], None);
    assert_eq!(lines(&found.open), [r#"HeldBack own tags["a"] (adopt)"#]);
    assert_eq!(lines(&found.guarded), [""; 0]);
}

#[test]
fn drift_behind_ignore_changes_gets_a_rule_and_a_spelling_its_own() {
    let live = json!({"image": "b", "note": "a", "acl": "b", "document": "{}"});
    let written = json!({"image": "a", "note": "a", "acl": "a", "document": "{ }"});
    let found = found("x_thing", [&live; 3], Some(&written)).open;
    assert_eq!(
        lines(&found),
        ["Risky own acl", r#"Proven equivalent document as=["json"]"#, "Unproven own image"]
    );
}

#[test]
fn security_is_judged_by_the_leaf_and_by_what_a_vague_one_lies_in() {
    let within = |block: &str, leaf: &str| {
        let with = |value| json!({block: [{"name": "a", leaf: value}]});
        drifted_openly(with("x"), with("y"))
    };
    for (block, leaf) in
        [("origin", "origin_path"), ("ingress", "description"), ("network_interface", "note")]
    {
        assert!(within(block, leaf).concat().starts_with("Unproven own"), "{block}");
    }
    for (block, leaf) in [
        ("origin", "domain_name"),
        ("custom_header", "value"),
        ("logging", "bucket"),
        ("rule", "cidr"),
    ] {
        assert!(is_risky(&within(block, leaf)), "{block}");
    }
}

#[test]
fn a_size_goes_together_with_its_floor_and_a_weight_with_its_peers() {
    let group =
        |min, size, max| json!({"min_size": min, "desired_capacity": size, "max_size": max});
    let found = found("x_group", [&group(1, 1, 2), &group(4, 5, 8), &group(1, 1, 2)], None).open;
    assert_eq!(
        lines(&found),
        [
            "Unproven own desired_capacity together=true and min_size",
            "Unproven own max_size when=try(prior.max_size > 0, false) show_values=true",
            "Unproven own min_size together=true and desired_capacity",
        ]
    );
    let groups = std::collections::HashSet::<_>::from_iter(
        found.iter().map(|it| it.rule.clone().unwrap().group.unwrap()),
    );
    assert_eq!(groups.len(), 1);

    let split = |blue| json!({"target_set": [{"name": "blue", "weight": blue}, {"name": "green", "weight": 1}]});
    assert_eq!(
        drifted_openly(split(9), split(0)),
        [
            r#"Unproven own target_set["blue"].weight by target_set[*].name together=true and target_set["green"].weight"#
        ]
    );
}

#[test]
fn a_key_has_a_pattern_for_what_is_one_workspaces() {
    for (key, pattern) in [
        ("kubernetes.io/cluster/shop", "kubernetes.io/cluster/*"),
        ("backups-stage-last", "backups-*-last"),
        ("stages", "stages"),
        ("arn:aws:x:eu-west-1:123:group/blue/0123abcd", "arn:*:group/blue/*"),
    ] {
        let found = drifted_openly(json!({"tags": {}}), json!({"tags": {key: "a"}})).concat();
        assert!(found.contains(&format!("own tags[{pattern:?}]")), "{found}");
    }
}

#[test]
fn a_removed_tag_may_stay_away() {
    let removed = |map: &str| {
        drifted_openly(json!({map: {"setup": "a", "b": "a"}}), json!({map: {"b": "a"}}))
    };
    assert_eq!(removed("tags"), [r#"Unproven own tags["setup"]"#]);
    assert_eq!(removed("options"), [r#"HeldBack own options["setup"]"#]);
}
