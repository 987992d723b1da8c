//! Values that are nested very deeply.

use crate::support::*;

fn nested(depth: usize, leaf: u8) -> Value {
    (0..depth).fold(json!(leaf), |inner, _| json!({ "part": inner }))
}

fn lab(policy: &str, depth: usize) -> Lab {
    let lab = Lab::framework(policy);
    lab.write("deep.json", nested(depth, 1).to_string());
    lab.thing("a", r#"size = 2; manifest = jsondecode(file("deep.json"))"#);
    lab
}

#[test]
fn rules_act_far_below_what_users_bring() {
    let lab = lab(&rule("own all", "attributes = [size, manifest]; show_values = true"), 200);
    lab.proxied().apply();
    lab.edit("../cloud/a.json", r#""part":1"#, r#""part":2"#);
    lab.proxied().run(&["plan", "-detailed-exitcode"]).ok().says("kept");
}

#[test]
fn beyond_the_limit_the_plan_is_left_alone_unless_a_deny_must_judge_it() {
    let lab = lab(&capacity(), 520);
    lab.proxied().run(&["plan"]).ok().says("more than 500 levels deep").says("1 to add");
    lab.policy(&rule("deny all", r#"when = action == "create"; message = "No.""#));
    lab.proxied().run(&["plan"]).failed().says("more than 500 levels deep");
}
