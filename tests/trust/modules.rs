//! `through_ignore_changes`: an edit gets through a called module's `ignore_changes`, and nothing else does.

use std::fs;

use crate::support::*;

const CANNOT: &str = "`through_ignore_changes` cannot act";
const SWALLOWED: &str = "You have edited this value";
const EDIT: [&str; 1] = ["update module.a.test_thing.this: size"];

fn through() -> String {
    rule("own capacity", "attributes = [size]; through_ignore_changes = true")
}

/// Writes the module `name`, whose one thing has that id too, and a call that gives it `var.size`.
fn module(lab: &Lab, name: &str, body: &str) {
    let thing =
        format!(r#"resource "test_thing" "this" {{ name = "{name}"; size = var.size; {body} }}"#);
    let output = r#"output "size" { value = test_thing.this.size }"#;
    lab.write(
        format!("{name}/main.tf"),
        expand(&format!("variable \"size\" {{}}\n{thing}\n{output}\n")),
    );
    lab.write(format!("{name}/providers.tf"), lab.read("providers.tf"));
    let call = format!(r#"module "{name}" {{ source = "./{name}"; size = var.size }}"#);
    lab.write(format!("{name}.tf"), expand(&call)).write("size.tf", "variable \"size\" {}\n");
}

fn ignoring(paths: &str) -> String {
    format!("lifecycle {{ ignore_changes = {paths} }}")
}

/// The module `a` has been applied with the size 2, which has since become 7.
fn scaled(lab: &Lab) -> &Lab {
    module(
        lab,
        "a",
        &format!("description = \"${{path.module}}/x\"; {}", ignoring("[size, tags]")),
    );
    lab.var("size", 2).init().proxied().apply();
    lab.drift("a", json!({ "size": 7, "tags": { "by": "hand" } }))
}

#[test]
fn an_edit_arrives_and_the_owner_has_the_value_before_and_after() {
    for lab in Lab::both(&through()) {
        scaled(&lab).proxied().plan().assert_empty();
        lab.thing("follows", "max_size = module.a.size").proxied().apply();
        let files = || {
            Vec::from_iter(
                ["a", ".terraform/modules"]
                    .iter()
                    .flat_map(|it| lab.files(it))
                    .map(|file| fs::read(file).unwrap()),
            )
        };
        let before = files();
        lab.var("size", 4)
            .proxied()
            .apply()
            .says("7 -> 4")
            .says("size let through ignore_changes: 4 instead of 7");
        assert_eq!(
            (lab.live("size", ["a"]), lab.live("max_size", ["follows"])),
            ([json!(4)], [json!(4)])
        );
        assert_eq!(
            (lab.live("description", ["a"]), lab.live("tags", ["a"])),
            ([json!("a/x")], [json!({ "by": "hand" })])
        );
        assert!(lab.logged().iter().any(|it| it.starts_with("capacity let_through size")));
        assert_eq!(files(), before);
        assert!(lab.cloud.calls("launch").iter().all(|it| it["data_dir"].is_null()));

        lab.drift("a", json!({ "size": 9 }));
        for route in [lab.proxied(), lab.direct()] {
            route.plan().assert_known(&["update test_thing.follows: max_size"]);
        }
        lab.assert_nothing_left();
    }
}

#[test]
fn a_saved_plan_holds_the_copy_and_lets_through_only_what_it_showed() {
    let mut encrypted = Lab::sdk(&through());
    encrypted.encrypt_plans();
    for lab in Lab::both(&through()).into_iter().chain([encrypted]) {
        scaled(&lab).var("size", 4).proxied().plan().assert_known(&EDIT);
        fs::remove_dir_all(lab.path("a")).unwrap();
        lab.proxied().apply_saved();
        assert_eq!(lab.live("size", ["a"]), [4]);

        module(&lab, "a", &format!("enabled = true; {}", ignoring("[size, tags]")));
        lab.edit("a.tf", "var.size", &later("5")).proxied().plan();
        lab.proxied().apply_saved();
        lab.edit("a/main.tf", "true", "false").proxied().apply();
        assert_eq!(
            (lab.live("size", ["a"]), lab.live("enabled", ["a"])),
            ([json!(4)], [json!(false)])
        );
    }
}

#[test]
fn nothing_gets_through_unless_the_rule_proves_an_edit() {
    for mut lab in Lab::both(&through()) {
        scaled(&lab).var("size", 4);
        module(&lab, "unrecorded", &ignoring("[size]"));
        module(&lab, "all", &ignoring("all"));
        lab.init()
            .direct()
            .run(&["apply", "-auto-approve", "-target=module.unrecorded", "-target=module.all"])
            .ok();
        lab.drift("all", json!({ "size": 8 })).var("size", 5);
        let plan = lab.proxied().plan().assert_known(&EDIT);
        plan.output.says("module.all.test_thing.this, because it has `ignore_changes = all`");

        lab.trueplan(&["run", "--skip", "capacity", "--", lab.cli.name(), "plan"])
            .ok()
            .says("No changes")
            .omits(CANNOT);
        lab.policy(&through().replace("true", "true\nwhen = prior.size < 7"));
        lab.proxied().plan().assert_empty().output.says(SWALLOWED);
        lab.policy(&capacity())
            .proxied()
            .plan()
            .assert_empty()
            .output
            .says("through_ignore_changes = true");
        lab.env("TRUEPLAN_MODE", "audit").policy(&through()).proxied().plan().assert_empty();
    }
}

#[test]
fn json_and_override_files_count_and_a_block_that_ignores_nothing_gets_no_shelter() {
    let lab = Lab::framework(&through().replace("true", "true\nwhen = prior.size < 9"));
    module(&lab, "a", &ignoring("[tags]"));
    module(&lab, "bare", "");
    let overriding =
        json!({ "description": "${path.module}", "lifecycle": { "ignore_changes": ["size"] } });
    lab.write(
        "a/z_override.tf.json",
        json!({ "resource": { "test_thing": { "this": overriding } } }).to_string(),
    );
    lab.var("size", 2).init().proxied().apply();
    lab.drift("a", json!({ "size": 9 })).drift("bare", json!({ "size": 9 })).proxied().apply();
    assert_eq!(lab.live("size", ["a", "bare"]), [9, 2]);
    lab.drift("a", json!({ "size": 7, "tags": { "by": "hand" } })).var("size", 4).proxied().apply();
    assert_eq!(
        (lab.live("size", ["a"]), lab.live("description", ["a"])),
        ([json!(4)], [json!("a")])
    );
    assert_eq!(lab.live("tags", ["a"]), [Value::Null]);
}

#[test]
fn where_it_cannot_act_a_plan_check_and_doctor_say_why() {
    let lab = Lab::framework(&through());
    scaled(&lab).var("size", 4);
    lab.trueplan(&["check", "--strict"]).ok();
    for (root, why, acts) in [
        (format!("size = 1; {}", ignoring("[size]")), "it is in the root module", true),
        (ignoring("[id]"), "test_thing.root sets or ignores `id`", false),
    ] {
        lab.thing("root", &root);
        let plan = lab.proxied().run(&["plan"]).ok().says(why);
        assert_eq!(plan.has("7 -> 4"), acts);
        for command in ["check", "doctor"] {
            lab.trueplan(&[command]).says(CANNOT).says(why);
        }
    }

    lab.thing("root", r#"provisioner "local-exec" { command = "echo data=$TF_DATA_DIR." }"#);
    lab.proxied().apply().says("`local-exec`").says("data=.");
    assert_eq!(lab.live("size", ["a"]), [7]);
    lab.proxied().plan_with(&["-replace=test_thing.root"]).output.omits(CANNOT);
    lab.proxied().apply_saved().says("data=.");
    assert_eq!(lab.live("size", ["a"]), [4]);
}

#[test]
fn a_type_without_an_id_is_left_as_it_is() {
    let lab = Lab::new(Cli::Terraform, &[KUBERNETES]);
    let rule = rule_on(
        "kubernetes_manifest",
        "own wait",
        "attributes = [field_manager[0].name]; through_ignore_changes = true",
    );
    let block = format!(
        r#"resource "kubernetes_manifest" "m" {{ manifest = {{}}; {} }}"#,
        ignoring("[field_manager]")
    );
    lab.policy(&rule)
        .write("m/main.tf", expand(&block))
        .write("main.tf", expand(r#"module "m" { source = "./m" }"#));
    lab.init().trueplan(&["check"]).ok().says(CANNOT).says("no provider gives it an `id`");
}

#[test]
fn opentofu_reads_its_own_files() {
    let lab = Lab::sdk(&through());
    let text = scaled(&lab).read("a/main.tf");
    lab.write("a/main.tofu", &text).write("a/main.tf", text.replace("[size, tags]", "[]"));
    lab.var("size", 4).proxied().plan().assert_known(&EDIT);
}

#[test]
fn suggest_offers_it_for_a_called_module_and_explain_follows_it() {
    let lab = Lab::framework("");
    let rules = scaled(&lab)
        .drift("a", json!({ "tags": null }))
        .trueplan(&["suggest", "--", "terraform", "plan"])
        .ok();
    lab.policy(&rules.says("through_ignore_changes = true").omits("take the path out").stdout)
        .proxied()
        .plan();
    lab.proxied().apply_saved();
    lab.var("size", 4)
        .trueplan(&["explain", "--", "terraform", "plan"])
        .ok()
        .says("size: 7 -> 4")
        .says("lets through");
}
