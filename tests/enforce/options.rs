//! What stands before the subcommand is read or refused, since it may say where the CLI works.

use crate::drifted;
use crate::support::*;

/// Runs `trueplan run -- CLI WORDS` in the folder above the working folder.
fn from_above(lab: &Lab, words: &[&str]) -> Outcome {
    let mut run = lab.command(TRUEPLAN);
    run.current_dir(&lab.root).args(["run", "--", lab.cli.name()]).args(words).run()
}

#[test]
fn chdir_is_read_in_every_spelling_and_any_other_option_stops_the_run() {
    for cli in Cli::BOTH {
        let mut lab = drifted(cli);
        for chdir in [&["-chdir", "work"][..], &["--chdir=work"], &["--chdir", "work"]] {
            from_above(&lab, &[chdir, &["plan"]].concat()).ok().says("size kept");
        }
        lab.wrap_cli("echo started; exit");
        for (words, name) in [(["-C=work", "plan"], "-C"), (["plan", "-chdir=work"], "-chdir")] {
            let refusal = format!("cannot tell what the option {name} does there");
            from_above(&lab, &words).code(1).says(&refusal).omits("started");
        }
    }
}

#[test]
fn a_script_under_the_clis_name_that_works_elsewhere_is_warned_of() {
    const WARNING: &str = "nothing was proxied while terraform plan ran";
    let mut lab = drifted(Cli::Terraform);
    lab.wrap_cli("").proxied().run(&["plan"]).ok().says("size kept").omits(WARNING);
    lab.wrap_cli("export TF_CLI_CONFIG_FILE=../cli.tfrc");
    lab.proxied().run(&["plan"]).ok().says("1 to change").says(WARNING);
}
