//! What a command line asks of Terraform or OpenTofu.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::words::{
    ADDED_ARGUMENTS, Given, after, is_option, join, option, split, split_option, take_chdir,
    with_environment,
};
use crate::os::{environment, files, links, parent};
use crate::workspace::cli_config::Cli;
use crate::workspace::{WorkingFolder, backend};

/// The options of `plan` and `apply` whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "backup",
    "deprecation",
    "exclude",
    "exclude-file",
    "generate-config-out",
    "invoke",
    "json-into",
    "lock-timeout",
    "out",
    "parallelism",
    "policies",
    "replace",
    "state",
    "state-out",
    "target",
    "target-file",
    "var",
    "var-file",
];

/// The options that may stand before the subcommand, besides `-chdir`. None takes a value.
const GLOBAL_FLAGS: [&str; 4] = ["h", "help", "v", "version"];

/// Counts the runs that a process is inside, to catch a script that runs itself through trueplan.
const DEPTH_VARIABLE: &str = "TRUEPLAN_RUN_DEPTH";
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Neither installs nor starts a provider.
    Aside,
    /// Installs providers or writes the lock file. Under an override it would drop pins.
    Install,
    /// May start providers. So may any subcommand that trueplan does not know.
    Operate,
}

/// What a command does with the plans that providers make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    Plan,
    /// Plans, and plans each change again as it applies it.
    Apply,
    /// Plans each change of this file again as it applies it. The path is relative to [`Invocation::folder`].
    ApplySaved(PathBuf),
    /// Makes an ordinary plan for its refresh, discards that, and plans deletes.
    Destroy,
    Other,
}

pub struct Invocation {
    /// Never a shim.
    pub program: PathBuf,
    /// `None` for a wrapper such as Terragrunt or a script.
    pub cli: Option<Cli>,
    chdir: Option<PathBuf>,
    /// Without the program and `-chdir`.
    pub arguments: Vec<OsString>,
    /// The subcommand and what follows it, with what `TF_CLI_ARGS*` adds.
    words: Vec<OsString>,
    /// Those of `TF_CLI_ARGS*` that trueplan has changed.
    environment: BTreeMap<String, OsString>,
}

impl Invocation {
    pub fn parse(command: &[OsString]) -> Result<Self> {
        let (name, arguments) =
            command.split_first().context("name the command to run, as in `-- terraform plan`")?;
        let program = locate(Path::new(name))?;
        if depth() >= MAX_DEPTH {
            bail!(
                "{} keeps starting itself through trueplan. Have it name the real CLI by its full \
                 path, or replace it with `trueplan install --shim DIR`",
                program.display()
            );
        }
        let cli = Cli::of_program(&program);
        Self::of(program, cli, arguments.into())
    }

    /// That of the CLI which launched this proxy. No call to a provider says which command is running.
    pub fn of_parent() -> Option<Self> {
        let (program, arguments) = parent::command_line()?;
        // Whatever its name, the parent of a provider is a CLI.
        let cli = Cli::of_program(&program);
        Some(Self { cli, ..Self::of(program, cli.or(Some(Cli::Terraform)), arguments).ok()? })
    }

    /// Fails on what could make a CLI work in another folder, or on another subcommand, than it seems to.
    fn of(program: PathBuf, cli: Option<Cli>, mut arguments: Vec<OsString>) -> Result<Self> {
        let chdir = take_chdir(&mut arguments, cli.is_some());
        let words = with_environment(&arguments, |name| environment::get(name));
        let invocation =
            Self { program, cli, chdir, arguments, words, environment: BTreeMap::new() };
        let global =
            invocation.arguments.iter().take_while(|word| word.is_empty() || is_option(word));
        let unread = (global.filter_map(|word| Some(split_option(word)?.0)))
            .find(|name| !GLOBAL_FLAGS.iter().any(|known| name == known))
            .or_else(|| invocation.option_names().find(|name| *name == "chdir"));
        match unread.filter(|_| cli.is_some() && invocation.subcommand().is_some()) {
            Some(name) => bail!(
                "cannot tell what the option -{} does there, and so where the CLI would work and which \
                 rules apply. Only -chdir=DIR goes before the subcommand, and all other options after it",
                name.display()
            ),
            None => Ok(invocation),
        }
    }

    /// The same for two CLIs that are asked the same, in the same place and with the same backend.
    pub(super) fn digest(&self, working_folder: &WorkingFolder) -> String {
        let state = backend::state_path(working_folder);
        files::short_digest(format!("{:?} {working_folder:?} {state:?}", self.words).as_bytes())
    }

    /// Where the CLI will work.
    pub fn folder(&self) -> &Path {
        self.chdir.as_deref().unwrap_or(Path::new("."))
    }

    /// The program and any `-chdir`.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        let chdir =
            |folder: &PathBuf| OsString::from_iter(["-chdir=".as_ref(), folder.as_os_str()]);
        command.args(self.chdir.iter().map(chdir)).env(DEPTH_VARIABLE, (depth() + 1).to_string());
        command.envs(&self.environment);
        command
    }

    pub fn is_terragrunt(&self) -> bool {
        self.program.file_name().is_some_and(|name| after(name, "terragrunt").is_some())
    }

    pub fn subcommand(&self) -> Option<&str> {
        self.words.first().map(|word| word.to_str().unwrap_or_default())
    }

    /// Such as `terraform plan`. Only a CLI's first word is known to be no secret.
    pub fn title(&self) -> String {
        match (self.cli, self.subcommand()) {
            (Some(cli), Some(subcommand)) => format!("{} {subcommand}", cli.name()),
            _ => self.program.file_name().unwrap_or_default().to_string_lossy().into(),
        }
    }

    pub fn purpose(&self) -> Purpose {
        let second = self.words.get(1).and_then(|word| word.to_str());
        match (self.subcommand().unwrap_or_default(), second) {
            ("init" | "get" | "stacks", _)
            | ("providers", Some("lock" | "mirror"))
            | ("state", Some("migrate")) => Purpose::Install,
            ("fmt" | "help" | "login" | "logout" | "version", _) => Purpose::Aside,
            _ => Purpose::Operate,
        }
    }

    pub fn operation(&self) -> Operation {
        match (self.subcommand(), self.plan_to_apply()) {
            // The apply of a saved plan passes over `-destroy`.
            (_, Some(file)) => Operation::ApplySaved(file.into()),
            (Some("destroy"), _) => Operation::Destroy,
            (Some("plan" | "apply"), _) if self.is_on("destroy") => Operation::Destroy,
            (Some("plan"), _) => Operation::Plan,
            (Some("apply"), _) => Operation::Apply,
            _ => Operation::Other,
        }
    }

    /// Whether rules may act on what the subcommand does.
    pub fn uses_policy(&self) -> bool {
        matches!(
            self.subcommand(),
            Some("plan" | "apply" | "destroy" | "refresh" | "import" | "test")
        )
    }

    /// The file that `plan -out` is to write, relative to [`Self::folder`].
    pub fn plan_to_save(&self) -> Option<&Path> {
        self.last_option("out").filter(|_| self.subcommand() == Some("plan")).map(Path::new)
    }

    /// The saved plan that `apply` is given, relative to [`Self::folder`].
    pub fn plan_to_apply(&self) -> Option<&Path> {
        let first = self.options_and_operands().1.into_iter().next();
        first.filter(|_| self.subcommand() == Some("apply")).map(Path::new)
    }

    /// The subcommand's options that have a value, by name and in order.
    pub fn options(&self) -> Vec<(&OsStr, &OsStr)> {
        let all = self.options_and_operands().0.into_iter();
        all.filter_map(|(name, value)| Some((name, value?))).collect()
    }

    pub fn last_option(&self, wanted: &str) -> Option<&OsStr> {
        self.options().into_iter().rfind(|(name, _)| *name == wanted).map(|(_, value)| value)
    }

    /// The options that `is_wanted` picks by name and value, as words for another command.
    pub fn repeated(&self, is_wanted: impl Fn(&OsStr, &OsStr) -> bool) -> Vec<OsString> {
        let wanted = self.options().into_iter().filter(|(name, value)| is_wanted(name, value));
        wanted.map(|(name, value)| option(name, value)).collect()
    }

    pub fn has_operands(&self) -> bool {
        !self.options_and_operands().1.is_empty()
    }

    /// Of the subcommand's options, with or without a value.
    pub fn option_names(&self) -> impl Iterator<Item = &OsStr> {
        self.options_and_operands().0.into_iter().map(|(name, _)| name)
    }

    /// Whether the subcommand's switch of this name is on. The last mention counts.
    pub fn is_on(&self, switch: &str) -> bool {
        let is_true =
            |value: &OsStr| ["1", "t", "true"].iter().any(|it| value.eq_ignore_ascii_case(it));
        let last = self.options_and_operands().0.into_iter().rfind(|(name, _)| *name == switch);
        last.is_some_and(|(_, value)| value.is_none_or(is_true))
    }

    /// Gives the option `name` the value `new` wherever it has `old`, in `TF_CLI_ARGS*` too.
    pub(super) fn replace_value(&mut self, name: &str, old: &OsStr, new: &OsStr) {
        let name = OsStr::new(name);
        let replace = |words: &mut Vec<OsString>| {
            let mut is_value = false;
            for word in words {
                if split_option(word) == Some((name, Some(old))) {
                    *word = option(name, new);
                } else if is_value && word == old {
                    *word = new.into();
                }
                is_value = split_option(word) == Some((name, None));
            }
        };
        let own = format!("{ADDED_ARGUMENTS}_{}", self.subcommand().unwrap_or_default());
        for variable in [ADDED_ARGUMENTS.into(), own] {
            let text =
                self.environment.get(&variable).cloned().or_else(|| environment::get(&variable));
            let before = split(&text.unwrap_or_default());
            let mut words = before.clone();
            replace(&mut words);
            if words != before {
                self.environment.insert(variable, join(&words));
            }
        }
        replace(&mut self.arguments);
        replace(&mut self.words);
    }

    /// The subcommand's options, each with its value if it has one, and its operands.
    fn options_and_operands(&self) -> (Vec<Given<'_>>, Vec<&OsStr>) {
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut words = self.words.iter().map(OsString::as_os_str).skip(1);
        while let Some(word) = words.next() {
            match split_option(word) {
                _ if word == "--" => operands.extend(words.by_ref()),
                Some((name, None)) if TAKE_A_VALUE.iter().any(|known| name == *known) => {
                    options.push((name, words.next()))
                }
                Some(option) => options.push(option),
                None => operands.push(word),
            }
        }
        (options, operands)
    }
}

fn depth() -> u32 {
    environment::text(DEPTH_VARIABLE).and_then(|depth| depth.parse().ok()).unwrap_or(0)
}

/// The program that `name` means, passing over trueplan's own shims.
fn locate(name: &Path) -> Result<PathBuf> {
    // A variable that was meant for the shell may hold a secret, and this error is kept in reports.
    let shown = |name: &Path| {
        name.to_string_lossy().split_inclusive('=').next().unwrap_or_default().to_owned()
    };
    let is_path = name.as_os_str().as_bytes().contains(&b'/');
    if is_path && !links::is_trueplan(name) {
        if !name.is_file() {
            bail!("there is no program at {}", shown(name));
        }
        return Ok(std::path::absolute(name)?);
    }
    let name = Path::new(name.file_name().unwrap_or_default());
    let found = links::real_program(name).with_context(|| {
        format!(
            "cannot find {:?} on PATH. The command must start with the CLI, \
             as in `trueplan run -- terraform plan`",
            shown(name)
        )
    })?;
    Ok(std::path::absolute(found)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invocation(line: &str, environment: &[(&str, &str)]) -> Invocation {
        let arguments = split(line.as_ref());
        let variable = |name: &str| Some(environment.iter().find(|(n, _)| *n == name)?.1.into());
        let words = with_environment(&arguments, variable);
        Invocation {
            program: "terraform".into(),
            cli: None,
            chdir: None,
            arguments,
            words,
            environment: BTreeMap::new(),
        }
    }

    #[test]
    fn whatever_can_write_the_lock_file_is_an_installation() {
        for (line, environment, purpose) in [
            ("-no-color init -upgrade", &[][..], Purpose::Install),
            ("providers lock", &[], Purpose::Install),
            ("providers", &[("TF_CLI_ARGS", "mirror out")], Purpose::Install),
            ("", &[("TF_CLI_ARGS", "init")], Purpose::Install),
            ("providers schema -json", &[], Purpose::Operate),
            ("apply init", &[("TF_CLI_ARGS", "-no-color")], Purpose::Operate),
            ("login", &[], Purpose::Aside),
        ] {
            assert_eq!(invocation(line, environment).purpose(), purpose, "{line}");
        }
    }

    #[test]
    fn saved_plans_are_found_in_every_spelling() {
        let out = [("TF_CLI_ARGS_plan", r#"-out="from env""#)];
        for (line, saved) in [("plan", "from env"), ("plan --out a", "a"), ("plan -out=a=b", "a=b")]
        {
            assert_eq!(invocation(line, &out).plan_to_save(), Some(Path::new(saved)));
        }
        let unlike_a_shell = invocation("plan", &[("TF_CLI_ARGS_plan", "-out #a\r")]);
        assert_eq!(unlike_a_shell.plan_to_save(), Some(Path::new("#a")));
        for (line, applied) in [
            ("apply -var-file a -lock=false -auto-approve b", Some("b")),
            ("apply -- -b", Some("-b")),
            ("apply -var-file a", None),
            ("show b", None),
        ] {
            assert_eq!(invocation(line, &[]).plan_to_apply(), applied.map(Path::new), "{line}");
        }
    }

    #[test]
    fn only_a_command_that_will_destroy_counts_as_one() {
        for (line, operation) in [
            ("destroy", Operation::Destroy),
            ("plan --destroy", Operation::Destroy),
            ("apply -destroy=false -destroy=T", Operation::Destroy),
            ("apply -destroy -destroy=0", Operation::Apply),
            ("apply -var -destroy", Operation::Apply),
            ("apply -policies rules", Operation::Apply),
            ("apply -destroy saved", Operation::ApplySaved("saved".into())),
            ("test -destroy", Operation::Other),
        ] {
            assert_eq!(invocation(line, &[]).operation(), operation, "{line}");
        }
    }

    #[test]
    fn a_clis_global_options_are_read_or_refused() {
        let read = |cli, line: &str| {
            let it = Invocation::of("tofu".into(), cli, split(line.as_ref())).ok()?;
            Some(format!("{} {}", it.folder().display(), it.subcommand().unwrap_or("-")))
        };
        for line in
            ["-chdir=a plan", "--chdir=a plan", "-chdir a plan", "-chdir b --chdir a -h plan"]
        {
            assert_eq!(read(Some(Cli::Tofu), line).as_deref(), Some("a plan"), "{line}");
        }
        for line in ["-profile fmt plan", "-C=a plan", "-chdir= plan", "plan -chdir=a", "-- plan"] {
            assert_eq!(read(Some(Cli::Tofu), line), None, "{line}");
        }
        assert_eq!(read(Some(Cli::Tofu), "-install-autocomplete").as_deref(), Some(". -"));
        assert_eq!(read(None, "--chdir a plan").as_deref(), Some(". a"));
    }

    #[test]
    fn joined_words_split_into_the_same() {
        let words = ["", "a b", "it's \"\\\""].map(OsString::from);
        assert_eq!(split(&join(&words)), words);
    }
}
