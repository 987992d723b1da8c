//! Plan gets the configuration with `ignore_changes` applied. What was written comes from another
//! call, which names no object either.

use crate::support::*;

const IN_DOUBT: &str = "could not be told from another's";

#[test]
fn each_of_many_objects_in_parallel_is_recorded_as_it_was_written() {
    const IGNORING: &str = "lifecycle { ignore_changes = [size] }";
    for lab in Lab::both(&capacity()) {
        let things = |lifecycle: &str, size: &str| {
            let body = format!("count = 20; name = \"t${{count.index}}\"; size = {size}");
            let block = format!("resource \"test_thing\" \"t\" {{ {body}; {lifecycle} }}\n");
            lab.write("main.tf", expand(&block)).proxied()
        };
        things(IGNORING, "count.index");
        lab.direct().apply();
        for number in 0..20 {
            lab.drift(&format!("t{number}"), json!({ "size": 100 }));
        }
        lab.proxied().plan_with(&["-parallelism=20"]).assert_empty().output.omits(IN_DOUBT);
        lab.proxied().apply_saved();

        let plan = things("", "count.index == 3 ? 4 : count.index").plan();
        plan.assert_known(&["update test_thing.t[3]: size"]).output.omits("adopt");
    }
}

#[test]
fn an_overridden_resource_which_is_never_planned_disturbs_no_other_in_a_test() {
    let refusal = "Too large.";
    let deny = rule("deny large", &format!("when = planned.size > 5; message = {refusal:?}"));
    for lab in Lab::both(&(capacity() + &deny)) {
        lab.write("main.tf", "variable \"size\" {}\n").thing("played", "size = 9");
        lab.thing("real", "size = var.size; depends_on = [test_thing.played]");
        let test = r#"override_resource { target = test_thing.played; values = { id = "played" } }
            run "first" { variables { size = 2 } }
            run "edited" { variables { size = 3 }
            assert { condition = test_thing.real.size == 3; error_message = "The edit was lost." } }"#;
        lab.write("a.tftest.hcl", expand(test));
        lab.proxied().run(&["test"]).ok().says("2 passed").omits(IN_DOUBT);
        lab.edit("a.tftest.hcl", "size = 3", "size = 6");
        lab.proxied().run(&["test"]).failed().says("1 passed, 1 failed").says(refusal);
        assert!(!lab.cloud.has("played") && !lab.cloud.has("real"));
    }
}
