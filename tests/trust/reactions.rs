//! The guard: no record-only update is made where the configuration could react to it.
//!
//! Each case has two objects with the same edit. The configuration reacts to `watched`, and does
//! something like it, but harmless, with `free`.

use std::fs;

use crate::empty_plans::WAITING;
use crate::support::*;

const UPDATE_OF_FREE: &str = "update test_thing.free: boot_script?";
const DEFERRED: &str = "would then be read only during the apply";

/// `watched` and `free` in the root module, with `hcl` beside them.
fn beside(lab: Lab, hcl: &str) -> Lab {
    lab.thing("watched", "size = var.size").thing("free", "size = var.size");
    lab.write("main.tf", expand(&format!("variable \"size\" {{}}; {hcl}\n")));
    lab.cloud.put("found", &json!({ "id": "found", "name": "found", "size": 1 }));
    lab
}

fn terraform(hcl: &str) -> Lab {
    beside(Lab::framework(&capacity()), hcl)
}

fn tofu(hcl: &str) -> Lab {
    beside(Lab::sdk(&capacity()), hcl)
}

/// Applies a size of 2, and then configures the 7 that an owner has set.
fn commit_the_live_size(lab: &Lab) -> &Lab {
    lab.var("size", 2).proxied().apply();
    for id in ["watched", "free"] {
        lab.drift(id, json!({ "size": 7 }));
    }
    lab.var("size", 7)
}

/// Asserts that the plan holds these `updates` alone, and warns for this `reason`.
#[track_caller]
fn assert_plans(lab: &Lab, updates: &[&str], reason: &str) {
    let plan = commit_the_live_size(lab).proxied().plan().assert(updates);
    plan.output.says("No update is planned to record it").says(reason).omits("will be read during");
}

#[track_caller]
fn assert_guarded(lab: &Lab, reason: &str) {
    assert_plans(lab, &[UPDATE_OF_FREE], reason);
}

#[track_caller]
fn assert_the_revert_arrives(lab: &Lab) {
    lab.var("size", 2).proxied().apply();
    assert_eq!(lab.live("size", ["watched", "free"]), [2, 2]);
}

const TRIGGERS: &str = r#"resource "terraform_data" "t" { lifecycle { replace_triggered_by = [test_thing.watched, test_thing.free.id] } }"#;
const REPLACES: &str = "`replace_triggered_by` would replace terraform_data.t";

#[test]
fn replace_triggered_by_and_then_a_saved_plan_stores_the_record() {
    for lab in [terraform(TRIGGERS), tofu(TRIGGERS)] {
        assert_guarded(&lab, REPLACES);
        lab.proxied().apply_saved().says("0 added, 1 changed, 0 destroyed");
        fs::remove_dir_all(lab.path(WAITING)).unwrap();
        assert_the_revert_arrives(&lab);
    }
}

#[test]
fn after_a_direct_apply_the_record_waits_and_the_revert_arrives() {
    for lab in [terraform(TRIGGERS), tofu(TRIGGERS)] {
        let apply = commit_the_live_size(&lab).proxied().apply().says(REPLACES);
        apply.says("0 added, 1 changed").says("noted the configuration of 1 unchanged object");
        lab.drift("watched", json!({ "size": 9 }));
        lab.proxied().run(&["plan", "-detailed-exitcode"]).code(0).omits(REPLACES);
        assert_the_revert_arrives(&lab);
    }
}

#[test]
fn without_addresses_every_block_of_the_type_counts_and_the_revert_arrives() {
    let lab = terraform(TRIGGERS);
    commit_the_live_size(&lab).trueplan(&["install"]).ok();
    lab.direct().apply().says(REPLACES).says("0 added, 0 changed");
    lab.var("size", 2).direct().apply();
    assert_eq!(lab.live("size", ["watched", "free"]), [2, 2]);
}

#[test]
fn an_object_that_is_about_to_move_is_guarded_at_its_new_address() {
    let lab = terraform("");
    commit_the_live_size(&lab).edit("watched.tf", "\"watched\" {", "\"renamed\" {");
    let moved = "; moved { from = test_thing.watched; to = test_thing.renamed }";
    lab.write("moved.tf", expand(&(TRIGGERS.replace("watched", "renamed") + moved)));
    // The trigger is new, so its create is the only other change.
    lab.proxied().plan().assert(&["create terraform_data.t", UPDATE_OF_FREE]).output.says(REPLACES);
}

#[test]
fn an_action_that_an_update_triggers() {
    let lab = Lab::new(Cli::Terraform, &[TEST, LOCAL]);
    let action = r#"action "local_command" "c" { config { command = "true" } }"#;
    let lab = beside(lab, action);
    for (name, event) in [("watched", "after_update"), ("free", "after_create")] {
        let trigger = format!("events = [{event}]; actions = [action.local_command.c]");
        lab.thing(
            name,
            &format!("size = var.size; lifecycle {{ action_trigger {{ {trigger} }} }}"),
        );
    }
    assert_guarded(
        lab.policy(&capacity()),
        "an update of test_thing.watched would invoke an action",
    );
    lab.proxied().apply_saved().omits("Action started");
}

#[test]
fn a_data_source_that_names_the_object() {
    let hcl = r#"data "test_thing" "d" { name = test_thing.watched.name }
        locals { name = replace(test_thing.free.name, "free", "found") }
        data "test_thing" "indirect" { name = local.name }"#;
    for lab in [terraform(hcl), tofu(hcl)] {
        assert_guarded(&lab, &format!("data.test_thing.d {DEFERRED}"));
    }
}

#[test]
fn a_data_source_that_depends_on_the_object() {
    let hcl = r#"data "test_thing" "d" { name = "found"; depends_on = [test_thing.watched] }
        resource "terraform_data" "t" { depends_on = [test_thing.free] }"#;
    assert_guarded(&terraform(hcl), &format!("data.test_thing.d {DEFERRED}"));
}

#[test]
fn a_data_source_in_a_module_that_depends_on_the_object_through_another() {
    let hcl = r#"resource "terraform_data" "between" { input = test_thing.watched.id }
        module "reads" { source = "./reads"; depends_on = [terraform_data.between] }
        module "idle" { source = "./idle"; depends_on = [test_thing.free] }"#;
    for lab in [terraform(hcl), tofu(hcl)] {
        let source = "data \"test_thing\" \"d\" {\nname = \"found\"\n}\n";
        lab.write("reads/main.tf", lab.read("providers.tf") + source);
        lab.write("idle/main.tf", "resource \"terraform_data\" \"t\" {}\n");
        assert_guarded(&lab, &format!("module.reads.data.test_thing.d {DEFERRED}"));
    }
}

#[test]
fn a_data_source_that_depends_on_the_object_through_a_variable() {
    let lab = terraform(r#"module "reads" { source = "./reads"; after = test_thing.watched.id }"#);
    let source = "variable \"after\" {}\ndata \"test_thing\" \"d\" {\nname = \"found\"\ndepends_on = [var.after]\n}\n";
    lab.write("reads/main.tf", lab.read("providers.tf") + source);
    assert_guarded(&lab, &format!("module.reads.data.test_thing.d {DEFERRED}"));
}

#[test]
fn a_data_source_with_a_condition_at_any_remove() {
    let condition =
        r#"lifecycle { postcondition { condition = self.size > 0; error_message = "Empty." } }"#;
    let hcl = format!(
        r#"locals {{ watched = test_thing.watched.name; free = test_thing.free.name }}
        data "test_thing" "checked" {{ name = local.watched; {condition} }}
        resource "terraform_data" "t" {{ lifecycle {{ precondition {{ condition = local.free != ""; error_message = "Empty." }} }} }}"#
    );
    assert_guarded(&terraform(&hcl), &format!("data.test_thing.checked {DEFERRED}"));
}

#[test]
fn a_data_source_in_a_check_block() {
    let hcl = r#"check "c" { data "test_thing" "d" { name = test_thing.watched.name }
        assert { condition = data.test_thing.d.size > 0 && test_thing.free.size > 0; error_message = "Empty." } }"#;
    // The CLI reads such a data source again in every apply, and its plan says so.
    let plan = commit_the_live_size(&terraform(hcl)).proxied().plan().assert(&[UPDATE_OF_FREE]);
    plan.output.says(&format!("data.test_thing.d {DEFERRED}"));
}

#[test]
fn an_ephemeral_resource_that_names_the_object() {
    let hcl = r#"ephemeral "test_token" "t" { seed = test_thing.watched.name }
        resource "terraform_data" "t" { input = test_thing.free.name }"#;
    assert_guarded(&terraform(hcl), &format!("ephemeral.test_token.t {DEFERRED}"));
}

#[test]
fn a_use_of_the_whole_object() {
    let hcl = r#"resource "terraform_data" "t" { triggers_replace = [for it in [test_thing.watched] : it.boot_script] }
        resource "terraform_data" "u" { triggers_replace = test_thing.free.id }"#;
    assert_guarded(&tofu(hcl), "terraform_data.t uses all of test_thing.watched");
}

#[test]
fn an_attribute_that_is_read_or_ignored_does_not_carry_the_update() {
    let hcl =
        r#"resource "terraform_data" "t" { triggers_replace = test_thing.watched.boot_script }"#;
    for lab in [terraform(hcl), tofu(hcl)] {
        lab.thing("watched", "size = var.size; lifecycle { ignore_changes = [description] }");
        let plan = commit_the_live_size(&lab).proxied().plan();
        plan.assert(&[UPDATE_OF_FREE, "update test_thing.watched: document?"]);
        lab.proxied().apply_saved().says("0 added, 2 changed");
    }
}

#[test]
fn ignore_changes_of_all() {
    let lab = terraform("");
    lab.thing("watched", "size = var.size; lifecycle { ignore_changes = all }");
    assert_guarded(&lab, "test_thing.watched has `ignore_changes = all`");
}

#[test]
fn a_reaction_in_json_syntax() {
    let lab = tofu("");
    let triggers = json!({ "replace_triggered_by": ["test_thing.watched", "test_thing.free.id"] });
    let file = json!({ "resource": { "terraform_data": { "t": { "lifecycle": triggers } } } });
    assert_guarded(lab.write("t.tf.json", file.to_string()), REPLACES);

    let lab = terraform("");
    let file = json!({
        "data": { "test_thing": { "d": { "name": "${test_thing.watched.name}" } } },
        "output": { "o": { "value": "${test_thing.free.name}" } },
    });
    assert_guarded(lab.write("d.tf.json", file.to_string()), DEFERRED);
}

#[test]
fn a_reaction_to_an_instance_inside_a_module() {
    let lab = Lab::framework(&capacity());
    for (name, rest) in [("watched", ""), ("free", ".id")] {
        let hcl = format!(
            r#"variable "size" {{}}; resource "test_thing" "a" {{ count = 1; name = "{name}"; size = var.size }}
            resource "terraform_data" "t" {{ lifecycle {{ replace_triggered_by = [test_thing.a[0]{rest}] }} }}"#
        );
        lab.write(format!("{name}/main.tf"), lab.read("providers.tf") + &expand(&hcl));
        let call = format!("module \"{name}\" {{ source = \"./{name}\"; size = var.size }}");
        lab.write(format!("{name}.tf"), expand(&call));
    }
    lab.write("main.tf", "variable \"size\" {}\n");
    let update = "update module.free.test_thing.a[0]: boot_script?";
    assert_plans(&lab, &[update], "would replace module.watched.terraform_data.t");
}

#[test]
fn a_configuration_that_cannot_be_read() {
    let lab = terraform("");
    let deep = format!("{}1{}", "[".repeat(200), "]".repeat(200));
    lab.write("deep.tf.json", format!(r#"{{"locals": {{"deep": {deep}}}}}"#));
    assert_plans(&lab, &[], "trueplan cannot read all of the configuration");
    let plan = lab.write("deep.tf.json", "{}").proxied().plan();
    plan.assert(&[UPDATE_OF_FREE, "update test_thing.watched: boot_script?"]);
}
