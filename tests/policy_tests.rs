//! `trueplan test`.

mod support;

use support::*;

const SIZE: &str = "config = { size = 2 }; prior = { size = 5 }";

fn test(name: &str, given: &str, expect: &str) -> String {
    let [given, expect] = [given, expect].map(|lines| lines.replace("; ", "\n"));
    format!("test \"{name}\" {{\nresource = \"test_thing\"\n{given}\nexpect {{\n{expect}\n}}\n}}\n")
}

fn run(policy: &str, tests: &str) -> Outcome {
    let lab = Lab::new(Cli::Terraform, &[]);
    lab.policy(policy).write(".trueplan/policy.test.hcl", tests).trueplan(&["test"])
}

#[test]
fn every_kind_of_rule_can_be_tested() {
    let policy = [
        rule("own size", "attributes = size"),
        rule("equivalent image", "attributes = image; as = \"case\""),
        rule("fill etag", "only_changed = tags"),
        rule("deny last", "when = action == \"delete\"; message = \"Keep it.\""),
        "waive \"w\" {\nrule = \"last\"\nexpires = \"2001-01-01\"\nreason = \"r\"\n}\n".into(),
    ];
    let image = |live| {
        format!(
            "config = {{ image = \"a\" }}; prior = {{ image = \"{live}\" }}; schema {{ replace = image }}"
        )
    };
    let tests = [
        test(
            "kept",
            &format!("{SIZE}; planned = {{ etag = unknown }}"),
            "action = \"none\"; rules = \"size\"",
        ),
        test(
            "edited",
            &format!("{SIZE}; last_applied = {{ size = 1 }}"),
            "planned = { size = 2 }; rules = []",
        ),
        test(
            "no record",
            &format!("{SIZE}; last_applied = null"),
            "action = \"update\"; message = \"adopt\"",
        ),
        test(
            "unknown",
            "config = { size = unknown }; prior = { size = 5 }",
            "planned = { size = unknown }",
        ),
        test("same", &image("A"), "action = \"none\""),
        test("replaced", &image("b"), "action = \"replace\"; denied = true"),
        test(
            "filled",
            "config = { tags = { a = 1 } }; prior = { etag = 1 }; planned = { etag = unknown }",
            "planned = { etag = 1 }",
        ),
        test("created", "config = { size = 2 }", "action = \"create\"; rules = []"),
        test("deleted", "prior = { size = 2 }", "denied = true; message = \"Keep it.\""),
        test("waived", "prior = { size = 2 }; date = \"2001-01-01\"", "action = \"delete\""),
    ];
    run(&policy.concat(), &tests.concat()).ok().says("ok kept").says("10 tests passed, 0 failed");
}

#[test]
fn each_unmet_expectation_is_explained() {
    let expect =
        "action = \"update\"; planned = { size = 2 }; rules = []; denied = true; message = \"x\"";
    run(&rule("own size", "attributes = size"), &test("wrong", SIZE, expect))
        .code(1)
        .says("FAIL wrong (.trueplan/policy.test.hcl:1:1)")
        .says("the action is \"none\", not \"update\"")
        .says("`size` is planned as 5, not 2")
        .says("the rules that act are [\"size\"], not []")
        .says("the plan is not denied")
        .says("no message says \"x\"")
        .says("0 tests passed, 1 failed");
}

#[test]
fn a_test_may_give_an_address_and_a_workspace_and_is_told_what_stopped_a_rule() {
    let policy = rule(
        "own size",
        "address = \"module.web\"; attributes = size; when = workspace == \"prod\"",
    );
    let kept = |setting: &str| {
        run(&policy, &test("a", &format!("{SIZE}; {setting}"), "action = \"none\""))
    };
    let address = "address = \"module.web[0].test_thing.a\"";
    kept(&format!("{address}; workspace = \"prod\"")).ok();
    kept(address)
        .code(1)
        .says("the plan has size: 5 -> 2")
        .says("this is false: workspace == \"prod\"");
    kept("workspace = \"prod\"").code(1).says("Its `address` does not cover this object");
}

#[test]
fn a_use_narrows_its_packs_rules() {
    let policy = expand(
        "use \"aws\" { version = 1; address = \"module.web\"; when = workspace != \"dev\" }",
    );
    let case = |name: &str, module: &str, workspace: &str, action: &str| {
        let given = format!(
            "address = \"module.{module}.aws_autoscaling_group.a\"; workspace = \"{workspace}\"; \
             config = {{ desired_capacity = 2, min_size = 1, max_size = 9 }}; \
             prior = merge(config, {{ desired_capacity = 5 }})"
        );
        test(name, &given, &format!("action = \"{action}\""))
            .replace("test_thing", "aws_autoscaling_group")
    };
    let tests = [
        case("inside", "web", "prod", "none"),
        case("another module", "db", "prod", "update"),
        case("another workspace", "web", "dev", "update"),
    ];
    run(&policy, &tests.concat()).ok().says("3 tests passed");
}

#[test]
fn a_recorded_test_has_the_address_that_a_rule_asks_for() {
    let lab = Lab::framework(&rule("own size", "address = \"test_thing.a\"; attributes = size"));
    lab.thing("a", "size = 2").thing("b", "size = 2").proxied().apply();
    lab.drift("a", json!({ "size": 5 })).drift("b", json!({ "size": 5 }));
    lab.trueplan(&["test", "--record", "--", "terraform", "plan"]).ok().omits("will fail");
    lab.trueplan(&["test"]).ok().says("2 tests passed");
    lab.edit(".trueplan/policy.hcl", "test_thing.a", "test_thing.b");
    lab.trueplan(&["test"]).code(1).says("2 failed");
}

#[test]
fn a_broken_condition_or_a_denial_cannot_pass_for_a_twin() {
    let twin = test("twin", SIZE, "action = \"update\"");
    run(&rule("own size", "attributes = size; when = prior.size.a"), &twin)
        .code(1)
        .says("a warning is not expected");
    run(&rule("deny all", "message = \"Never.\""), &twin)
        .code(1)
        .says("the plan is denied: all: Never.");
}

#[test]
fn mistakes_in_tests_and_having_none_are_errors() {
    let policy = rule("own size", "attributes = size");
    run(&policy, "").code(1).says("there are no tests");
    run(&policy, &test("a", "confg = {}", "action = \"nothing\""))
        .code(1)
        .says("did you mean `config`?")
        .says("\"nothing\" is not one");
    run(&policy, &test("a", SIZE, "")).code(1).says("`expect` needs");
    run(&policy, "format { version = 2 }").code(1).says("reads tests of format 1");
    run("own {", &test("a", SIZE, "action = \"none\"")).code(1).says("policy.hcl:1");
}

#[test]
fn named_tests_use_the_policy_beside_them_unless_told_otherwise() {
    let lab = Lab::new(Cli::Terraform, &[]);
    lab.policy("").write("rules/a/own.hcl", rule("own size", "attributes = size"));
    lab.write(
        "rules/a/own.test.hcl",
        test("kept", SIZE, "action = \"none\"").replace('\n', "\r\n"),
    );
    lab.write("rules/a/.#own.test.hcl", "an editor's lock");
    lab.trueplan(&["test", "rules"]).ok().says("1 test passed");
    lab.trueplan(&["test", "--policy", "rules/a/own.hcl"]).ok().says("1 test passed");
    lab.trueplan(&["test", "--policy", ".trueplan", "rules"]).code(1).says("1 failed");
    lab.trueplan(&["test", "gone"]).code(1).says("no test file or folder at gone");
}

#[test]
fn recorded_tests_pass_hold_no_secret_and_notice_a_changed_policy() {
    let policy = [
        rule("own size", "attributes = [size, tags[\"lb/*\"]]"),
        rule(
            "equivalent json",
            "attributes = document; as = \"json\"; when = endswith(config.description, \".json\")",
        ),
        rule(
            "equivalent newline",
            "attributes = password; same = trimspace(old) == trimspace(new)",
        ),
        rule("fill endpoint", "attributes = endpoint; only_changed = hosts"),
    ];
    for lab in Lab::both(&policy.concat()) {
        let secrets = |hosts: &str, size: u8| {
            lab.thing(
                "scaled",
                "size = 2; tags = {hunter2 = \"hunter3\"}; member { name = \"hunter4\" }",
            );
            lab.thing("spelt", "description = \"hunter5.json\"; document = jsonencode({hunter6 = 1}); password = \"hunter7\"");
            lab.thing("filled", &format!("hosts = [\"{hosts}\"]"));
            lab.thing(
                "edited",
                &format!(
                    "size = {size}; image = \"hunter{size}\"; manifest = {{hunter2 = {size}}}"
                ),
            );
        };
        secrets("hunter8", 1);
        lab.proxied().apply();
        lab.drift(
            "scaled",
            json!({ "size": 5, "tags": { "hunter2": "hunter3", "lb/hunter": "hunter" } }),
        );
        lab.drift("spelt", json!({ "document": "{ \"hunter6\": 1 }", "password": "hunter7\n" }));
        secrets("hunter9", 3);

        let record = ["test", "--record", "--", lab.cli.name(), "plan"];
        lab.trueplan(&record).ok().says("tests to .trueplan/recorded.test.hcl").omits("will fail");
        let recorded = lab.read(".trueplan/recorded.test.hcl");
        assert!(!recorded.contains("hunter"), "{recorded}");
        for expected in ["[\"size\"]", "[\"json\", \"newline\"]", "\"replace\""] {
            assert!(recorded.contains(expected), "{expected} is not in {recorded}");
        }
        lab.trueplan(&["test"]).ok();
        lab.trueplan(&record).ok().says("recorded-2.test.hcl");
        lab.edit(".trueplan/policy.hcl", "[size, ", "[")
            .trueplan(&["test"])
            .code(1)
            .says("the action is \"update\", not \"none\"");
    }
}

#[test]
fn a_recorded_test_has_only_the_keys_that_a_rule_spells_out() {
    let policy = [
        rule("own all", r#"attributes = [tags["spelt"], "site[*].replicas"]; show_values = true"#),
        rule("own broken", "attributes = size; when = config.manifest[keys(config.manifest)[0]].x"),
    ];
    for lab in Lab::both(&policy.concat()) {
        let configure = |n: u8| {
            let tags = r#"tags = { spelt = "a", hunter2 = "a", "true" = "a" }"#;
            let rest = r#"size = 1; site "hunter3" { replicas = 1 }"#;
            lab.thing(
                "a",
                &format!("{tags}; {rest}; manifest = {{ hunter4 = {{ hunter5 = {n} }} }}"),
            );
        };
        configure(1);
        lab.proxied().apply();
        let tags = json!({ "spelt": "b", "hunter2": "b", "true": "b", "hunter6": "b" });
        lab.drift(
            "a",
            json!({ "size": 2, "tags": tags, "site": { "hunter3": { "replicas": 2 } } }),
        );
        configure(2);

        lab.trueplan(&["test", "--record", "--", lab.cli.name(), "plan"]).ok().omits("will fail");
        let recorded = lab.read(".trueplan/recorded.test.hcl");
        assert!(recorded.contains("spelt") && recorded.contains("failed"), "{recorded}");
        assert!(!recorded.contains("hunter") && !recorded.contains("\"true\""), "{recorded}");
    }
}

#[test]
fn a_test_that_its_stand_ins_break_is_marked() {
    let lab = Lab::framework(&rule(
        "equivalent arn",
        "attributes = description; same = endswith(old, \"/${new}\")",
    ));
    lab.thing("a", "description = \"hunter2\"").proxied().apply();
    let record = ["test", "--record", "--", "terraform", "plan"];
    lab.trueplan(&record).code(1).says("there is nothing to record");
    lab.drift("a", json!({ "description": "key/hunter2" }))
        .trueplan(&record)
        .ok()
        .says("1 test will fail");
    assert!(lab.read(".trueplan/recorded.test.hcl").contains("# This fails as it is"));
    lab.trueplan(&["test", "--record", "--", "terraform", "apply"])
        .code(1)
        .says("recorded from a plan");
}

#[test]
fn documents_bounds_and_replacements_can_be_tested() {
    let policy = [
        rule("own image", "decode = { json = [document] }; attributes = [document.image]"),
        rule("own size", "attributes = size; clamp = [null, 9]; on_replace = \"keep\""),
    ];
    let task = |image: &str, cpu: u8| format!("jsonencode({{ image = {image:?}, cpu = {cpu} }})");
    let document = |image, cpu| format!("{{ document = {} }}", task(image, cpu));
    let (applied, live) = (document("v1", 1), document("v2", 1));
    let edited = |config| format!("config = {config}; prior = {live}; last_applied = {applied}");
    let replaced = "config = { size = 2, image = \"b\" }; prior = { size = 5, image = \"a\" }; \
                    schema { replace = image }";
    let tests = [
        test("deployed", &edited(applied.clone()), "action = \"none\"; rules = \"image\""),
        test("beside", &edited(document("v1", 2)), &format!("planned = {}", document("v2", 2))),
        test("mine", &edited(document("v3", 1)), &format!("planned = {}", document("v3", 1))),
        test("inside", SIZE, "action = \"none\""),
        test("above", &SIZE.replace('5', "50"), "planned = { size = 9 }; rules = \"size\""),
        test("replaced", replaced, "action = \"replace\"; planned = { size = 5 }"),
        test(
            "replaced and edited",
            &format!("{replaced}; last_applied = {{ size = 1, image = \"a\" }}"),
            "action = \"replace\"; planned = { size = 2 }; rules = []",
        ),
    ];
    run(&policy.concat(), &tests.concat()).ok().says("7 tests passed");
}

#[test]
fn tokens_removals_and_creates_can_be_tested() {
    let policy = [
        rule("equivalent token", "attributes = token; same = true; send = \"configured\""),
        rule("reveal zero", "attributes = limit; on_removal = 0"),
        rule("reveal unsent", "attributes = script; as_action = \"replace\"; always = true"),
        rule("recompute early", "attributes = etag; on_create = true"),
    ];
    let token = |size| {
        format!(
            "config = {{ token = \"b\", size = {size} }}; prior = {{ token = \"a\", size = 1 }}"
        )
    };
    let limit =
        "config = { size = 1 }; prior = { size = 1, limit = 4 }; schema { computed = limit }";
    let tests = [
        test("alone", &token(1), "action = \"none\"; rules = \"token\""),
        test("sent", &token(2), "planned = { token = \"b\" }; rules = []"),
        test("removed", &format!("{limit}; last_applied = prior"), "planned = { limit = 0 }"),
        test("never ours", limit, "action = \"none\""),
        test("unsent", "config = { script = 2 }; prior = { script = 1 }", "action = \"replace\""),
        test(
            "early",
            "config = { size = 1 }; planned = { etag = 1 }",
            "planned = { etag = unknown }",
        ),
    ];
    run(&policy.concat(), &tests.concat()).ok().says("6 tests passed");
}

#[test]
fn a_test_may_give_the_result_of_the_apply_and_expect_a_state() {
    let policy = rule("equivalent case", "attributes = image; as = \"case\"; results = true");
    let stored = |result: &str, expect: &str| {
        let given = format!("config = {{ image = \"Web\", size = 1 }}; result = {result}");
        run(&policy, &test("a", &given, expect))
    };
    let kept = "state = { image = \"Web\", size = 1 }; rules = \"case\"";
    stored("{ image = \"web\" }", kept).ok();
    stored("{ image = \"shop\" }", kept).code(1).says("`image` is stored as \"shop\", not \"Web\"");
    stored("{ image = \"web\", etag = \"e\" }", "state = { image = \"Web\", etag = \"e\" }").ok();
    stored("5", kept).code(1).says("policy.test.hcl:4:");
}

#[test]
fn a_recorded_test_of_a_document_passes_and_holds_none_of_its_strings() {
    let body = "decode = { json = [document] }; attributes = [document.image]";
    let lab = Lab::framework(&rule("own image", body));
    lab.thing("a", r#"document = jsonencode({ image = "hunter1", hunter2 = 73737373 })"#);
    lab.proxied().apply();
    lab.drift("a", json!({ "document": r#"{"image":"hunter3","hunter2":73737373}"# }));
    lab.trueplan(&["test", "--record", "--", "terraform", "plan"]).ok().omits("will fail");
    let recorded = lab.read(".trueplan/recorded.test.hcl");
    assert!(!recorded.contains("hunter") && !recorded.contains("73737373"), "{recorded}");
    lab.trueplan(&["test"]).ok();
}
