//! A second CLI gets the variables that it needs, and uses up none of the user's.

use crate::at_address;
use crate::support::*;

/// A remote state that the CLI reads only once it has the variable `where`. `a` has been scaled.
fn needing_a_variable(cli: Cli) -> (Lab, Backend) {
    let lab = Lab::new(cli, &[TEST]);
    let backend = Backend::http(&lab);
    let early = if cli == Cli::Terraform { "const = true" } else { "" };
    let main = format!(
        "variable \"where\" {{ type = string; {early} }}; module \"m\" {{ source = var.where }}\n"
    );
    lab.write("main.tf", expand(&main)).write("m/main.tf", "").thing("a", "size = 2");
    lab.policy(&at_address()).write("../given", "where = \"./m\"\n");
    for words in [&["init"][..], &["apply", "-auto-approve"]] {
        lab.proxied().run(&[words, &["-var=where=./m"]].concat()).ok();
    }
    lab.drift("a", json!({ "size": 7 }));
    (lab, backend)
}

/// Runs a line of bash, in which `$run` is `trueplan run -- CLI` and `$adopt` is its like.
fn shell(lab: &Lab, line: &str) -> Outcome {
    let ours = ["run", "adopt"].map(|it| (it, format!("{TRUEPLAN} {it} -- {}", lab.cli.name())));
    lab.command("bash").envs(ours).args(["-c", line]).run()
}

#[test]
fn the_state_is_read_with_variables_from_options_files_and_pipes() {
    for cli in Cli::BOTH {
        let (lab, _backend) = needing_a_variable(cli);
        for line in [
            "$run plan -var where=./m",
            "$run plan -var-file ../given",
            "mkfifo ../fifo; cat ../given >../fifo & $run plan -var-file=../fifo",
            "$run plan -var-file <(cat ../given)",
            "cat ../given | $run plan -var-file=/dev/stdin",
            "TF_CLI_ARGS_plan=-var-file=/dev/fd/7 $run plan 7< <(cat ../given)",
        ] {
            shell(&lab, line).ok().says("test_thing.a: size kept").says("No changes");
        }
    }
}

#[test]
fn a_pipe_that_the_cli_loads_unasked_is_left_to_the_users_command() {
    for lab in Lab::both(&capacity()) {
        let _backend = Backend::http(&lab);
        lab.write("main.tf", "variable \"size\" {}\n").thing("a", "size = var.size");
        lab.proxied().run(&["apply", "-auto-approve", "-var=size=2"]).ok();
        lab.drift("a", json!({ "size": 7 }));
        // The pipe is filled for every reader, so a pull would show as an address and not as a hang.
        let line = "rm -f s.auto.tfvars; mkfifo s.auto.tfvars
            while echo 'size = 2' >s.auto.tfvars; do sleep 0.1; done &
            $run plan; status=$?; kill $!; exit $status";
        shell(&lab, line).ok().says("test_thing a: size kept").says("No changes");
        shell(lab.policy(&at_address()), line).failed().says("s.auto.tfvars, which is a pipe");
    }
}

#[test]
fn adopt_gives_a_constant_from_a_pipe_to_each_of_its_commands() {
    for cli in Cli::BOTH {
        let (lab, _backend) = needing_a_variable(cli);
        lab.direct().run(&["apply", "-refresh-only", "-auto-approve", "-var=where=./m"]).ok();
        shell(&lab, "$adopt -var-file <(cat ../given)").ok().says("size stays 7");
        lab.proxied().run(&["plan", "-detailed-exitcode", "-var=where=./m"]).code(0);
    }
}

#[test]
fn adopt_gives_an_ephemeral_variable_to_its_apply() {
    for lab in Lab::both(&capacity()) {
        let key = "-var=key=k";
        lab.write("main.tf", expand("variable \"key\" { type = string; ephemeral = true }\n"));
        lab.provider("api_key = var.key").thing("a", "size = 2");
        lab.direct().run(&["apply", "-auto-approve", key]).ok();
        lab.drift("a", json!({ "size": 7 }));
        lab.direct().run(&["apply", "-refresh-only", "-auto-approve", key]).ok();
        lab.adopt(&[], &[key]).ok().says("recorded the configuration of 1 object");
        lab.proxied().run(&["plan", "-detailed-exitcode", key]).code(0);
    }
}
