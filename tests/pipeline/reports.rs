//! One report for many folders, and one for many logs.

use crate::report;
use crate::support::*;

/// A repository with the initialised folders `envs/prod` and `envs/staging`, each with its own log.
fn repository(policy: &str) -> Lab {
    let mut lab = Lab::framework(policy);
    lab.unset("TRUEPLAN_LOG").write(".git", "");
    for name in ["prod", "staging"] {
        lab.write(
            format!("envs/{name}/main.tf"),
            format!(
                "{}resource \"test_thing\" \"a\" {{\nname = {name:?}\nsize = 2\n}}\n",
                lab.read("providers.tf")
            ),
        );
        lab.shell(&format!("cd envs/{name}; terraform init; terraform apply -auto-approve")).ok();
        lab.drift(name, json!({ "size": 7 }));
    }
    lab
}

fn plan_all(lab: &Lab) -> Outcome {
    lab.shell("trueplan run -- sh -c 'for it in envs/*; do terraform -chdir=$it plan; done'")
}

#[test]
fn a_wrappers_report_has_all_its_folders_and_its_labels_stay_text() {
    let mut lab = repository(
        &(capacity() + &rule("deny prod", r#"when = prior.name == "prod"; message = "@team <b>""#)),
    );
    plan_all(lab.env("TRUEPLAN_LABELS", "repo=[a](b) @c,`x`=y")).ok();
    (lab.trueplan(&["log", "--format=markdown"]).ok())
        .says("the run failed in `envs/prod`")
        .says("- `test_thing.a` in `envs/prod` - `@team <b>`")
        .says("#### `test_thing.a` in `envs/staging`")
        .says("- `repo` `[a](b) @c`")
        .says("- `` `x` `` `y`");
    lab.shell("cd envs/staging; trueplan log").ok().says("folder envs/staging").omits("prod");
    lab.env("TRUEPLAN_LABELS", "shop").proxied().run(&["plan"]).code(1).says("has no `=`");
}

#[test]
fn a_run_that_failed_early_is_the_last_run() {
    let lab = Lab::framework(&capacity());
    lab.thing("a", "size = 2").direct().apply();
    lab.drift("a", json!({ "size": 7 }));
    for (file, words) in
        [("broken.tf", "terraform plan ended with"), (".trueplan/broken.hcl", "broken.hcl:1")]
    {
        lab.write(file, "").proxied().plan();
        assert_eq!(report(&lab)["failures"], json!([]));
        lab.write(file, "{").proxied().run(&["plan"]).code(1);
        for log in [&["log"][..], &["log", "../rewrites.jsonl"]] {
            lab.trueplan(log).ok().says("the run failed").says(words).omits("kept");
        }
        lab.write(file, "");
    }
}

#[test]
fn the_last_run_is_found_where_it_was_typed_and_in_the_log_that_is_set() {
    let mut lab = repository(&capacity());
    lab.shell("trueplan run -- terraform -chdir=envs/prod plan").ok();
    lab.trueplan(&["log"]).ok().says("folder envs/prod").says("size kept");
    lab.shell("trueplan run -- terraform -chdir=envs/staging plan -var undeclared=1").code(1);
    lab.trueplan(&["log"]).ok().says("the run failed").omits("kept");
    lab.shell("trueplan run -- TF_VAR_a=hunter/2 terraform plan; trueplan run -- TF_VAR_a=hunter2 terraform plan").code(1);
    lab.trueplan(&["log"]).ok().says("TF_VAR_a=");
    assert!(!lab.read(".terraform/trueplan/runs.jsonl").contains("hunter"));
    lab.env("TRUEPLAN_LOG", "other.jsonl").trueplan(&["log"]).ok().omits("failed");
}

#[test]
fn many_logs_are_summed_up_by_a_label_and_only_a_rule_that_had_its_chance_is_idle() {
    let unused = [
        rule("own idle", "attributes = [description]"),
        rule_on("aws_subnet", "own elsewhere", "attributes = [tags]"),
        rule("deny unbroken", r#"when = action == "delete"; message = "No.""#),
    ];
    let mut lab = repository(&(capacity() + &unused.concat()));
    lab.drift("staging", json!({ "size": 2 }));
    for name in ["prod", "staging"] {
        lab.env("TRUEPLAN_LABELS", format!("team={name}"))
            .shell(&format!("trueplan run -- terraform -chdir=envs/{name} plan"))
            .ok();
    }
    // No run had this one.
    lab.write(".trueplan/later.hcl", rule("own later", "attributes = [tier]"));
    std::os::unix::fs::symlink("gone", lab.path("envs/dangling.jsonl")).unwrap();
    for (by, values) in [("team", ["prod", "staging"]), ("folder", ["envs/prod", "envs/staging"])] {
        let all = lab
            .trueplan(&["log", "--all", "envs", "envs/prod", "--by", by, "--format=json"])
            .ok()
            .json();
        let rules = |at: usize, list: &str| {
            Vec::from_iter(
                all["groups"][at][list].as_array().unwrap().iter().map(|it| it["rule"].clone()),
            )
        };
        assert_eq!([0, 1].map(|at| all["groups"][at]["value"].clone()), values);
        assert_eq!(
            [rules(0, "hidden"), rules(0, "never_acted"), rules(1, "never_acted")],
            [vec!["capacity"], vec!["idle"], vec!["capacity", "idle"]]
        );
    }
    lab.trueplan(&["log", "--all", "envs", "--by", "team"])
        .ok()
        .says("Hidden on test_thing.a in envs/prod of team prod");
    lab.trueplan(&["log", "envs"]).code(1).says("add --all");
    lab.trueplan(&["log", "--all", ".trueplan"]).code(1).says("holds no *.jsonl");
}

/// The fixture is never edited.
#[test]
fn a_journal_of_version_1_still_opens() {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    lab.unset("TRUEPLAN_LOG")
        .write(".terraform/trueplan/runs.jsonl", include_str!("../fixtures/runs-v1.jsonl"));
    lab.trueplan(&["log"]).ok().says("terraform plan ended with exit status: 1").says("repo shop");
    lab.policy(&capacity()).trueplan(&["log", "--all"]).ok().says("1 rule in force never acted");
}
