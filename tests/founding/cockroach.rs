//! Editing a CockroachDB cluster's labels makes half of the cluster "known after apply".

use crate::support::*;

const LABEL: &str = "update cockroach_cluster.main: labels.team";
const UNKNOWNS: &str = "full_version? operation_status? regions.0.machine_type? \
    regions.0.num_virtual_cpus? regions.0.primary? serverless.with_empty_ip_allowlist? state? \
    upgrade_status?";
const BACKUPS: &str =
    "backup_config = { enabled = true, frequency_minutes = 60, retention_days = 30 }";

fn cluster(cli: Cli, backups: &str) -> Lab {
    let lab = Lab::new(cli, &[COCKROACH]);
    lab.policy("use \"cockroach\" {\nversion = 1\ninclude = [\"cockroach_labels\"]\n}\n");
    let config = format!(
        r#"variable "team" {{ default = "web" }}
        variable "cpus" {{ default = 2 }}
        resource "cockroach_cluster" "main" {{
          name           = "main"
          cloud_provider = "GCP"
          labels         = {{ team = var.team }}
          regions        = [{{ name = "us-east1" }}]
          serverless     = {{ usage_limits = {{ provisioned_virtual_cpus = var.cpus }} }}
          {backups}
        }}"#
    );
    lab.write("main.tf", config).proxied().apply();
    lab
}

#[test]
fn a_label_edit_shows_the_label_alone_and_a_real_edit_fills_nothing() {
    for cli in Cli::BOTH {
        let lab = cluster(cli, BACKUPS);
        lab.var("team", "data").direct().plan().assert(&[&format!("{LABEL} {UNKNOWNS}")]);
        lab.proxied().plan().assert(&[LABEL]);
        lab.proxied().apply_saved();
        assert_eq!(lab.cloud.get("main")["labels"]["team"], "data");

        let limit = "serverless.usage_limits.provisioned_virtual_cpus";
        let plan = lab.var("team", "ops").var("cpus", 4).proxied().plan();
        plan.assert(&[&format!("{LABEL} {limit} {UNKNOWNS}")]);
    }
}

#[test]
fn no_fill_sends_the_backup_settings_again() {
    let lab = cluster(Cli::Terraform, "");
    lab.var("team", "data").proxied().apply();

    let fill_all = r#"fill "all" { resource = "cockroach_cluster"; only_changed = [labels] }"#;
    lab.policy(&expand(fill_all)).var("team", "ops").proxied().plan().assert(&[LABEL]);
    lab.proxied().apply_saved();
    let sent = lab.cloud.calls("ApplyResourceChange").pop().unwrap();
    assert_eq!(sent["planned"]["backup_config"], "(unknown)");
}

#[test]
fn a_cluster_that_locks_during_the_apply_is_saved_as_locked() {
    for cli in Cli::BOTH {
        let lab = cluster(cli, BACKUPS);
        lab.cloud.switch("during_apply", json!({ "state": "LOCKED" }));
        let failure = lab.var("team", "data").proxied().try_apply().failed();
        let broken = lab.log().into_iter().find(|line| line["effect"] == "broken").unwrap();
        assert_eq!(broken["path"], "state");
        let errors = failure.stderr.split_once("Error:").unwrap().1;
        assert!(errors.contains(broken["rule"].as_str().unwrap()), "{failure}");
        assert_eq!(lab.state("cockroach_cluster.main")["state"], "LOCKED");
        lab.proxied().plan().assert_empty();
    }
}

#[test]
fn a_cluster_that_is_locked_when_planned_may_unlock_during_the_apply() {
    let lab = cluster(Cli::Terraform, BACKUPS);
    lab.cloud.edit("main", |live| live["state"] = json!("LOCKED"));
    lab.cloud.switch("during_apply", json!({ "state": "CREATED" }));
    lab.var("team", "data").proxied().plan().assert(&[&format!("{LABEL} {UNKNOWNS}")]);
    lab.proxied().apply_saved();
    assert_eq!(lab.state("cockroach_cluster.main")["state"], "CREATED");
}
