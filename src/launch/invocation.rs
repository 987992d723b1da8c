//! What a command line asks of Terraform or OpenTofu.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::os::{environment, files, links};
use crate::workspace::cli_config::Cli;
use crate::workspace::{WorkingFolder, local_backend};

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
    "replace",
    "state",
    "state-out",
    "target",
    "target-file",
    "var",
    "var-file",
];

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
        let mut arguments = arguments.to_vec();
        let options = arguments.iter().take_while(|word| is_option(word)).enumerate();
        let chdir = options.filter_map(|(at, word)| Some((at, after(word, "-chdir=")?))).last();
        let chdir = chdir.map(|(at, folder)| (at, PathBuf::from(folder)));
        let chdir = chdir.filter(|(_, folder)| !folder.as_os_str().is_empty());
        let chdir = chdir.map(|(at, folder)| (arguments.remove(at), folder).1);
        let words = with_environment(&arguments, |name| environment::get(name));
        Ok(Self { program, cli, chdir, arguments, words })
    }

    /// That of the CLI which launched this proxy. No call to a provider says which command is running.
    pub fn of_parent() -> Option<Self> {
        Self::parse(&parent_words()?).ok()
    }

    /// The same for two CLIs that are asked the same, in the same place and with the same backend.
    pub(super) fn digest(&self, working_folder: &WorkingFolder) -> String {
        let state = local_backend::state_path(working_folder);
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

    /// Whether rules may act on what the subcommand does.
    pub fn uses_policy(&self) -> bool {
        matches!(
            self.subcommand(),
            Some("plan" | "apply" | "destroy" | "refresh" | "import" | "test")
        )
    }

    /// The file that `plan -out` is to write, relative to [`Self::folder`].
    pub fn plan_to_save(&self) -> Option<&Path> {
        let options = self.options_and_operands("plan").0;
        options.into_iter().rev().find(|(name, _)| *name == "out").map(|(_, path)| Path::new(path))
    }

    /// The saved plan that `apply` is given, relative to [`Self::folder`].
    pub fn plan_to_apply(&self) -> Option<&Path> {
        self.options_and_operands("apply").1.first().map(|word| Path::new(*word))
    }

    /// The subcommand's options that have a value, by name and in order.
    pub fn options(&self) -> Vec<(&OsStr, &OsStr)> {
        self.options_and_operands(self.subcommand().unwrap_or_default()).0
    }

    pub fn has_operands(&self) -> bool {
        !self.options_and_operands(self.subcommand().unwrap_or_default()).1.is_empty()
    }

    /// Of the subcommand's options, with or without a value.
    pub fn option_names(&self) -> impl Iterator<Item = &[u8]> {
        let options = self.words.iter().filter_map(|it| after(it, "--").or_else(|| after(it, "-")));
        options.filter_map(|option| option.as_bytes().split(|byte| *byte == b'=').next())
    }

    /// Whether one of these options is given without a value, before the subcommand or after it.
    pub fn has_flag(&self, names: &[&str]) -> bool {
        let words = self.arguments.iter().chain(&self.words);
        let mut flags = words.filter_map(|word| after(word, "--").or_else(|| after(word, "-")));
        flags.any(|flag| names.iter().any(|name| flag == *name))
    }

    /// The options that have a value, and the operands. Both are empty for another subcommand.
    fn options_and_operands(&self, subcommand: &str) -> (Vec<(&OsStr, &OsStr)>, Vec<&OsStr>) {
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut words = self.words.iter().map(OsString::as_os_str);
        if words.next().is_none_or(|first| first != subcommand) {
            return (options, operands);
        }
        while let Some(word) = words.next() {
            if word == "--" {
                operands.extend(words.by_ref());
            } else if let Some(option) = after(word, "--").or_else(|| after(word, "-")) {
                let mut parts = option.as_bytes().splitn(2, |byte| *byte == b'=');
                let name = OsStr::from_bytes(parts.next().unwrap_or_default());
                let takes_next = TAKE_A_VALUE.iter().any(|known| name == *known);
                let value = parts.next().map(OsStr::from_bytes);
                let value = value.or_else(|| takes_next.then(|| words.next()).flatten());
                options.extend(value.map(|value| (name, value)));
            } else {
                operands.push(word);
            }
        }
        (options, operands)
    }
}

/// The parent's program and its arguments.
fn parent_words() -> Option<Vec<OsString>> {
    let pid = std::os::unix::process::parent_id().to_string();
    if let Ok(line) = std::fs::read(format!("/proc/{pid}/cmdline")) {
        let words = line.strip_suffix(b"\0")?.split(|byte| *byte == 0).skip(1);
        let arguments = words.map(|word| OsStr::from_bytes(word).into());
        return Some([format!("/proc/{pid}/exe").into()].into_iter().chain(arguments).collect());
    }
    let ps = |column| {
        let output =
            Command::new("/bin/ps").args(["-ww", "-o", column, "-p", &pid]).output().ok()?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let (program, line) = (ps("comm=")?, ps("args=")?);
    let arguments = line.strip_prefix(&program)?.split_whitespace();
    Some([program.as_str()].into_iter().chain(arguments).map(OsString::from).collect())
}

fn depth() -> u32 {
    environment::text(DEPTH_VARIABLE).and_then(|depth| depth.parse().ok()).unwrap_or(0)
}

/// The program that `name` means, passing over trueplan's own shims.
fn locate(name: &Path) -> Result<PathBuf> {
    let is_path = name.as_os_str().as_bytes().contains(&b'/');
    if is_path && !links::is_trueplan(name) {
        if !name.is_file() {
            bail!("there is no program at {}", name.display());
        }
        return Ok(std::path::absolute(name)?);
    }
    let name = Path::new(name.file_name().unwrap_or_default());
    let found = links::real_program(name).with_context(|| {
        format!(
            "cannot find {name:?} on PATH. The command must start with the CLI, \
             as in `trueplan run -- terraform plan`"
        )
    })?;
    Ok(std::path::absolute(found)?)
}

fn is_option(word: &OsStr) -> bool {
    after(word, "-").is_some()
}

fn after<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// The words from the subcommand on, as the CLI sees them: `TF_CLI_ARGS_<subcommand>` and then
/// `TF_CLI_ARGS` come straight after the subcommand, or first if there is none.
fn with_environment(
    arguments: &[OsString],
    variable: impl Fn(&str) -> Option<OsString>,
) -> Vec<OsString> {
    let before_subcommand = |word: &OsString| word.is_empty() || is_option(word);
    let mut typed = arguments.iter().cloned().skip_while(before_subcommand).peekable();
    let mut words = Vec::from_iter(typed.next());
    if words.first().is_some_and(|first| first == "providers" || first == "state") {
        words.extend(typed.next_if(|word| !is_option(word)));
    }
    let suffix = words.join("_".as_ref()).to_string_lossy().replace('-', "_");
    for name in [format!("TF_CLI_ARGS_{suffix}").as_str(), "TF_CLI_ARGS"] {
        words.extend(split(&variable(name).unwrap_or_default()));
    }
    words.into_iter().chain(typed).skip_while(before_subcommand).collect()
}

/// Splits at blanks, honouring quotes and backslashes and expanding nothing.
///
/// This is the CLI's way and not a shell's: `#` starts no comment, and a carriage return is a blank.
fn split(text: &OsStr) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.as_bytes().iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (byte, quote) {
            (b'\\', None | Some(b'"')) => word.extend(bytes.next()),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invocation(line: &str, environment: &[(&str, &str)]) -> Invocation {
        let arguments = split(line.as_ref());
        let variable = |name: &str| Some(environment.iter().find(|(n, _)| *n == name)?.1.into());
        let words = with_environment(&arguments, variable);
        Invocation { program: "terraform".into(), cli: None, chdir: None, arguments, words }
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
}
