//! A log that is the job's output, a bare environment, and a checkout with two users.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::drifted;
use crate::support::*;

/// How many whole log lines `output` has.
fn lines_in(output: &str) -> usize {
    let lines = output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    lines.filter(|line| line["rule"] == "capacity").count()
}

/// Runs `command` with one end of a channel as its output, and returns what came out of the other.
fn through(
    mut command: Command,
    mut ours: impl Read,
    theirs: impl Into<OwnedFd>,
) -> (bool, String) {
    let mut child = command.stdout(theirs.into()).stderr(Stdio::null()).spawn().unwrap();
    drop(command);
    let mut output = String::new();
    ours.read_to_string(&mut output).unwrap();
    (child.wait().unwrap().success(), output)
}

#[test]
fn a_stream_gets_the_log_whatever_it_is() {
    for cli in Cli::BOTH {
        let mut lab = drifted(cli);
        let plan = lab.env("TRUEPLAN_LOG", "/dev/stdout").proxied().run(&["plan"]).ok();
        assert_eq!((lines_in(&plan.stdout), lines_in(&plan.stderr)), (1, 0), "{plan}");
        plan.says("No changes.").says("rewrites are logged in");

        let (reader, writer) = std::io::pipe().unwrap();
        assert_eq!(lines_in(&through(lab.proxied().command(&["plan"]), reader, writer).1), 1);
        let (ours, theirs) = UnixStream::pair().unwrap();
        assert_eq!(lines_in(&through(lab.proxied().command(&["plan"]), ours, theirs).1), 1);

        let mut on_terminal = lab.command("python3");
        on_terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", TRUEPLAN, "run"]);
        let shown = on_terminal.args([cli.name(), "plan", "-no-color"]).run().stdout;
        assert_eq!(lines_in(&shown), 1, "{shown}");
    }
}

#[test]
fn every_name_of_a_stream_works_and_one_that_is_not_open_fails_the_run() {
    let mut lab = drifted(Cli::Tofu);
    symlink("/dev/stderr", lab.path("link")).unwrap();
    for name in ["/dev/stderr", "/proc/self/fd/2", "/dev/fd/7", "link"] {
        let mut shell = lab.env("TRUEPLAN_LOG", name).command("sh");
        let plan = shell.args(["-c", "\"$0\" run tofu plan 7>&2", TRUEPLAN]).run().ok();
        assert_eq!(lines_in(&plan.stderr), 1, "{plan}");
    }
    let skipped = lab.trueplan(&["run", "--skip", "capacity", "tofu", "plan"]).ok();
    assert_eq!(lines_in(&skipped.stderr), 1, "{skipped}");
    for name in ["/dev/fd/4", "/dev/stdin"] {
        let plan = lab.env("TRUEPLAN_LOG", name).proxied().run(&["plan"]);
        plan.code(1).says("not open for writing").omits("Refreshing");
        lab.trueplan(&["doctor"]).code(1).says("not open for writing");
    }
    let full = File::options().write(true).open("/dev/full").unwrap();
    let mut apply = lab.env("TRUEPLAN_LOG", "/dev/stderr").proxied().command(&["plan"]);
    assert_eq!(apply.stderr(full).output().unwrap().status.code(), Some(1));
}

#[test]
fn under_plain_overrides_a_pipe_gets_the_log_and_anything_else_fails_the_run() {
    let mut lab = drifted(Cli::Terraform);
    lab.env("TRUEPLAN_LOG", "/dev/stdout").trueplan(&["install"]).ok();
    let (reader, writer) = std::io::pipe().unwrap();
    let (succeeded, output) = through(lab.direct().command(&["plan"]), reader, writer);
    assert_eq!((succeeded, lines_in(&output)), (true, 1));
    lab.direct().run(&["plan"]).code(1).says("TRUEPLAN_LOG is /dev/stdout").says("trueplan run");
}

#[test]
fn an_empty_or_odd_tmpdir_and_no_home_are_no_obstacle() {
    let mut lab = drifted(Cli::Terraform);
    let odd = lab.root.join("a:b".repeat(40));
    fs::create_dir(&odd).unwrap();
    lab.unset("TRUEPLAN_CACHE_DIR").env("HOME", "");
    for folder in [Path::new(""), Path::new("../tmp"), &odd] {
        lab.env("TMPDIR", folder).proxied().run(&["plan", "-detailed-exitcode"]).code(0);
    }
}

/// A user with no name and no home.
const STRANGER: u32 = 54321;

fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

#[test]
fn a_second_user_of_a_checkout_gets_a_log_of_their_own() {
    Cli::BOTH.into_iter().for_each(plan_as_two_users);
}

fn plan_as_two_users(cli: Cli) {
    // Only root can become another user. Anyone else shuts themselves out of the first user's files.
    let is_root = rustix::process::geteuid().is_root();
    let mut lab = Lab::new(cli, &[NULL]);
    let package = NULL.package(lab.cli);
    let provider = lab.files(tools().join("mirror").join(&package).to_str().unwrap()).remove(0);
    let bin = lab.root.join("bin");
    let everyones = [TRUEPLAN.into(), tool(cli.name()), provider];
    for (file, folder) in everyones.iter().zip([&bin, &bin, &lab.root.join("mirror").join(package)])
    {
        fs::create_dir_all(folder).unwrap();
        fs::copy(file, folder.join(file.file_name().unwrap())).unwrap();
    }
    let warn = "when = true; severity = \"warning\"; message = \"Noted.\"";
    lab.write("main.tf", "resource \"null_resource\" \"x\" {}");
    lab.unset("TRUEPLAN_LOG").policy(&rule_on("null_resource", "deny note", warn));
    lab.proxied().run(&["plan"]).ok().says(".terraform/trueplan/rewrites.jsonl");
    let first = lab.read(".terraform/trueplan/rewrites.jsonl");

    lab.env("PATH", &bin).unset("TF_CLI_CONFIG_FILE").unset("TRUEPLAN_CACHE_DIR");
    if is_root {
        lab.unset("HOME").command("/bin/chmod").args(["-R", "a+rX"]).arg(&lab.root).run().ok();
        set_mode(lab.path("../tmp"), 0o777);
    }
    set_mode(lab.path(".terraform/trueplan"), if is_root { 0o700 } else { 0 });
    let second = |words: &[&str]| {
        let mut command = lab.command(bin.join("trueplan"));
        if is_root {
            command.uid(STRANGER).gid(STRANGER);
        }
        command.args(words).run().ok()
    };
    let plan = ["run", cli.name(), "plan", "-lock=false"];
    for (mode, is_beside) in [(0o555, false), (0o777, true)] {
        set_mode(lab.path(".terraform"), mode);
        let planned = second(&plan).says("rewrites are logged in");
        assert_eq!(planned.has(".terraform/trueplan-"), is_beside, "{planned}");
        second(&["doctor"]);
        second(&["log"]).says("Noted.");
    }
    set_mode(lab.path(".terraform/trueplan"), 0o700);
    assert_eq!(lab.read(".terraform/trueplan/rewrites.jsonl"), first);
}
