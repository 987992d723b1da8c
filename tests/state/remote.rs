//! Backends with a lock, and wrappers that keep all that the CLI prints.

use std::fs;

use crate::at_address;
use crate::support::*;

const SECRET: &str = "hunter2-in-the-state";

/// Plays a team's commands on two backends, with the plain CLI and through trueplan.
fn adds_no_write_and_no_lock(cli: Cli, is_wrapped: bool) {
    let [(plain, its_backend), (mut lab, backend)] = [(); 2].map(|()| {
        let lab = Lab::new(cli, &[TEST]);
        let backend = Backend::http(&lab);
        lab.policy(&at_address()).thing("a", &format!("size = 2; password = {SECRET:?}"));
        lab.thing("b", "size = 1").direct().apply();
        (lab, backend)
    });
    if is_wrapped {
        wrap_as_github_does(&mut lab);
    }
    let change = |from: &str, to: &str| _ = [&plain, &lab].map(|it| it.edit("b.tf", from, to));
    let costs_the_same = |words: &[&str]| {
        let usual = its_backend.during(|| plain.direct().run(words).ok());
        let ours = backend.during(|| lab.proxied().run(words).ok());
        assert_eq!((ours.writes, ours.locks), (usual.writes, 1), "{words:?}");
    };

    // `a` has no record, and nothing to apply that would give it one.
    change("size = 1", "size = 2");
    costs_the_same(&["plan"]);
    costs_the_same(&["plan", "-out=saved.plan"]);
    costs_the_same(&["apply", "saved.plan"]);
    change("size = 2", "size = 3");
    lab.drift("a", json!({ "size": 7 }));
    costs_the_same(&["apply", "-auto-approve"]);
    assert_eq!(lab.live("size", ["a", "b"]), [7, 3]);

    // An apply without trueplan stores the owner's value, and leaves `adopt` something to do.
    let refresh = ["apply", "-refresh-only", "-auto-approve"];
    lab.drift("a", json!({ "size": 8 }));
    let usual = backend.during(|| lab.direct().run(&refresh).ok());
    let adopt = || lab.adopt(&[], &[]).ok().says("recorded the configuration of 1 object");
    let Requests { writes, locks, .. } = backend.during(adopt);
    assert_eq!((writes, locks), (usual.writes, 3), "adopt is two plans and one apply");
    lab.proxied().run(&["plan", "-detailed-exitcode"]).code(0);

    if is_wrapped {
        lab.drift("b", json!({ "size": 9 }));
        for (command, told) in [("explain", "test_thing.b is updated"), ("suggest", "own \"")] {
            let ask = || lab.trueplan(&[command, "--", cli.name(), "plan"]).ok().says(told);
            assert_eq!(backend.during(|| ask().omits("cannot read").omits(SECRET)).writes, 0);
        }
        let outputs = lab.read("../outputs");
        assert!(outputs.contains("Apply complete!") && !outputs.contains(SECRET), "{outputs}");
        let calls = lab.read("../calls");
        assert!(!calls.contains("state") && !calls.contains("show"), "{calls}");
    }
}

/// GitHub's set-up actions put a program in the CLI's place that passes on no input, and stores
/// both streams as outputs of the step.
fn wrap_as_github_does(lab: &mut Lab) {
    lab.env("GITHUB_OUTPUT", lab.root.join("outputs")).wrap_cli(
        r#"echo "$1" >>../calls
           kept=$(mktemp -d)
           "$cli" "$@" </dev/null >"$kept/out" 2>"$kept/err"; status=$?
           cat "$kept/out"; cat "$kept/err" >&2
           cat "$kept/out" "$kept/err" >>"$GITHUB_OUTPUT"
           exit $status"#,
    );
}

#[test]
fn terraform_writes_and_locks_as_it_would_alone() {
    adds_no_write_and_no_lock(Cli::Terraform, false);
}

#[test]
fn tofu_writes_and_locks_as_it_would_alone() {
    adds_no_write_and_no_lock(Cli::Tofu, false);
}

#[test]
fn terraforms_wrapper_never_sees_the_state() {
    adds_no_write_and_no_lock(Cli::Terraform, true);
}

#[test]
fn tofus_wrapper_never_sees_the_state() {
    adds_no_write_and_no_lock(Cli::Tofu, true);
}

#[test]
fn a_record_that_is_behind_is_written_only_by_the_next_apply() {
    for lab in Lab::both(&capacity()) {
        let backend = Backend::http(&lab);
        lab.thing("a", "").direct().apply();
        // The first apply stores what the refresh has inferred.
        lab.proxied().apply().says("noted the configuration of 1 unchanged object");
        let apply = || backend.during(|| lab.proxied().apply().omits("noted"));
        let [storing, idle] = [apply(), apply()].map(|it| (it.writes, it.locks));
        assert_eq!((storing, idle), ((1, 1), (0, 1)));
    }
}

#[test]
fn consul_is_read_without_its_lock_outside_the_default_workspace() {
    for lab in Lab::both(&at_address()) {
        let backend = Backend::consul(&lab);
        lab.init().command(tool(lab.cli.name())).args(["workspace", "new", "blue"]).run().ok();
        lab.thing("a", "size = 2").proxied().apply();
        lab.drift("a", json!({ "size": 7 }));
        let settings = fs::read(lab.path(".terraform/terraform.tfstate")).unwrap();
        let plan = ["plan", "-detailed-exitcode"];
        let usual = backend.during(|| lab.direct().run(&plan).code(2));
        let ours = backend.during(|| lab.proxied().run(&plan).code(0));
        assert!(usual.locks > 0 && ours.reads > usual.reads, "{usual:?} {ours:?}");
        assert_eq!((ours.writes, ours.locks), (usual.writes, usual.locks));
        assert_eq!(fs::read(lab.path(".terraform/terraform.tfstate")).unwrap(), settings);
    }
}
