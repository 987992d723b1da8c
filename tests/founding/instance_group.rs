//! Google renamed the update strategy `RESTART` to `REPLACE`, and answers with the new name.

use crate::lab_using;
use crate::support::*;

const CONFIG: &str = r#"
variable "strategy" { default = "RESTART" }
resource "google_compute_instance_group_manager" "web" {
  name               = "web"
  base_instance_name = "web"
  instance_template  = "web-1"
  update_strategy    = var.strategy
}"#;

const EDIT: &str = "update google_compute_instance_group_manager.web: update_strategy";

#[test]
fn restart_and_replace_are_one_value_and_none_is_another() {
    for cli in Cli::BOTH {
        let lab = lab_using("google", cli, GOOGLE1);
        lab.cloud.switch("sdk", true);
        lab.write("main.tf", CONFIG).direct().apply();
        lab.direct().plan().assert(&[EDIT]).output.omits("deprecated");

        lab.proxied().plan().assert_empty().output.says("deprecated").says("REPLACE");
        lab.var("strategy", "REPLACE").proxied().plan().assert_empty().output.omits("deprecated");
        lab.var("strategy", "NONE").proxied().plan().assert(&[EDIT]);
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("web")["update_strategy"], "NONE");
        lab.var("strategy", "RESTART").proxied().plan().assert(&[EDIT]).output.says("deprecated");
    }
}
