//! A scratch machine: a working folder, a home and an environment that belong to one test.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::tools::Origin;
use super::{Cli, Cloud, Execute, Outcome, Plan, Provider, TRUEPLAN, test_provider, tool, tools};

/// Under [`Lab::root`] are `work/`, `home/`, `tmp/`, `cache/`, `cloud/`, `mirror/`, `cli.tfrc` and
/// `rewrites.jsonl`. Relative paths given to its methods start at `work/`.
///
/// With `TRUEPLAN_KEEP_LABS=1` the folder stays after the test, with an `env.sh` to source.
pub struct Lab {
    pub cli: Cli,
    pub root: PathBuf,
    pub work: PathBuf,
    /// The test provider's objects, calls and faults.
    pub cloud: Cloud,
    env: BTreeMap<String, OsString>,
    folder: TempDir,
}

impl Lab {
    /// A lab whose `providers.tf` requires `providers`, if there are any.
    pub fn new(cli: Cli, providers: &[Provider]) -> Self {
        // Short, because socket paths under it may not exceed about 100 bytes.
        let folder = tempfile::Builder::new().prefix("tp").tempdir_in("/tmp").unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["work", "home", "tmp", "cloud", "mirror"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        let (work, cloud) = (root.join("work"), Cloud::at(root.join("cloud")));
        let mut lab = Self { cli, root: root.clone(), work, cloud, env: BTreeMap::new(), folder };
        lab.env("PATH", format!("{}/bin:/usr/bin:/bin", tools().display()))
            .env("HOME", root.join("home"))
            .env("TMPDIR", root.join("tmp"))
            .env("TF_CLI_CONFIG_FILE", root.join("cli.tfrc"))
            .env("TRUEPLAN_CACHE_DIR", root.join("cache"))
            .env("TRUEPLAN_LOG", root.join("rewrites.jsonl"))
            .env("TF_IN_AUTOMATION", "1")
            .env("CHECKPOINT_DISABLE", "1")
            .env("HTTPS_PROXY", "http://127.0.0.1:1")
            .env("NO_PROXY", "127.0.0.1")
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .env("AWS_ACCESS_KEY_ID", "test")
            .env("AWS_SECRET_ACCESS_KEY", "test")
            .env("AWS_REGION", "us-east-1");
        lab.write("../cli.tfrc", format!("disable_checkpoint = true\n{}", lab.installation()));
        if !providers.is_empty() {
            lab.write("providers.tf", lab.require(providers));
        }
        lab
    }

    /// The `provider_installation` block of this lab's CLI configuration.
    pub fn installation(&self) -> String {
        let [own, shared] = [self.root.join("mirror"), tools().join("mirror")]
            .map(|path| format!("  filesystem_mirror {{\n    path = {path:?}\n  }}\n"));
        format!("provider_installation {{\n{own}{shared}}}\n")
    }

    /// Makes `providers` installable, and returns a `terraform` block that requires them.
    pub fn require(&self, providers: &[Provider]) -> String {
        let mut block = String::from("terraform {\n  required_providers {\n");
        for provider @ Provider { namespace, name, version, origin } in providers {
            match origin {
                Origin::Setup(part) => assert!(
                    tools().join("mirror").join(provider.package(self.cli)).exists(),
                    "the {name} provider {version} is missing: run scripts/setup {part}"
                ),
                Origin::Played(role) => {
                    let (binary, cloud) = (test_provider(), self.root.join("cloud"));
                    let script = format!("#!/bin/sh\nexec {binary:?} {role} {cloud:?}\n");
                    for cli in Cli::BOTH {
                        let package = self.root.join("mirror").join(provider.package(cli));
                        let file = format!("terraform-provider-{name}_v{version}");
                        self.write_executable(package.join(file), &script);
                    }
                }
            }
            block += &format!(
                "    {name} = {{ source = \"{namespace}/{name}\", version = \"{version}\" }}\n"
            );
        }
        block + "  }\n}\n"
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.env.remove(name);
        self
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.work.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_executable(&self, path: impl AsRef<Path>, script: &str) -> &Self {
        self.write(&path, script);
        fs::set_permissions(self.path(path), PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Replaces text in a file that must hold it.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}:\n{text}");
        self.write(path, text.replace(old, new))
    }

    /// Writes the project's policy, `.trueplan/policy.hcl`.
    pub fn policy(&self, text: &str) -> &Self {
        self.write(".trueplan/policy.hcl", text)
    }

    /// Sets an input variable for all later commands.
    pub fn var(&self, name: &str, value: impl Into<Value>) -> &Self {
        let file = "lab.auto.tfvars.json";
        let mut all: Value = fs::read(self.path(file))
            .map_or(Value::Null, |text| serde_json::from_slice(&text).unwrap());
        all[name] = value.into();
        self.write(file, all.to_string())
    }

    /// Any program, in the working folder, with only this lab's environment and no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.work).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    /// Runs `trueplan` with exactly these arguments.
    pub fn trueplan(&self, arguments: &[&str]) -> Outcome {
        self.command(TRUEPLAN).args(arguments).run()
    }

    /// Runs lines of shell, with `trueplan` on `PATH`. The first that fails ends them.
    pub fn shell(&self, script: &str) -> Outcome {
        let folder = Path::new(TRUEPLAN).parent().unwrap();
        self.command("bash")
            .args(["-eo", "pipefail", "-c", &format!("PATH={folder:?}:$PATH\n{script}")])
            .run()
    }

    /// Runs the CLI's `init`, without trueplan.
    #[track_caller]
    pub fn init(&self) -> &Self {
        self.direct().run(&["init"]).ok();
        self
    }

    /// The CLI on its own.
    pub fn direct(&self) -> Route<'_> {
        Route { lab: self, proxied: false }
    }

    /// The CLI under `trueplan run`.
    pub fn proxied(&self) -> Route<'_> {
        Route { lab: self, proxied: true }
    }

    pub fn state_file(&self) -> Value {
        serde_json::from_str(&self.read("terraform.tfstate")).unwrap()
    }

    /// The stored attributes of a resource's first instance, by `type.name`.
    #[track_caller]
    pub fn state(&self, address: &str) -> Value {
        self.instance(address)["attributes"].take()
    }

    /// All that the state holds for a resource's first instance: `private`, `status` and so on.
    #[track_caller]
    pub fn instance(&self, address: &str) -> Value {
        let (kind, name) = address.split_once('.').unwrap();
        let state = self.state_file();
        let mut resources = state["resources"].as_array().unwrap().iter();
        let Some(found) =
            resources.find(|r| r["mode"] == "managed" && r["type"] == kind && r["name"] == name)
        else {
            panic!("{address} is not in the state: {state:#}")
        };
        found["instances"][0].clone()
    }

    /// The lines of the rewrite log.
    pub fn log(&self) -> Vec<Value> {
        json_lines(Path::new(self.env.get("TRUEPLAN_LOG").expect("TRUEPLAN_LOG is unset")))
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if std::env::var_os("TRUEPLAN_KEEP_LABS").is_some() {
            self.folder.disable_cleanup(true);
            let exports = self.env.iter().map(|(name, value)| format!("export {name}={value:?}\n"));
            self.write("../env.sh", exports.collect::<String>());
            eprintln!("kept {}", self.root.display());
        }
    }
}

/// Every line of a file as JSON; none if there is no file.
pub(super) fn json_lines(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}")))
        .collect()
}

/// The lab's CLI, with or without trueplan. It initialises the folder on first use.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    lab: &'a Lab,
    proxied: bool,
}

impl Route<'_> {
    /// `arguments` start with a one-word subcommand; `-no-color` is added after it.
    #[track_caller]
    pub fn command(self, arguments: &[&str]) -> Command {
        let lab = self.lab;
        let (subcommand, rest) = arguments.split_first().unwrap();
        let initialised = [".terraform.lock.hcl", ".terraform"].map(|name| lab.path(name).exists());
        if *subcommand != "init" && !initialised.contains(&true) {
            lab.init();
        }
        let program = tool(lab.cli.name());
        let mut command = lab.command(if self.proxied { Path::new(TRUEPLAN) } else { &program });
        if self.proxied {
            command.args(["run", "--", lab.cli.name()]);
        }
        command.args([subcommand, "-no-color"]).args(rest);
        command
    }

    /// Runs [`Route::command`], which may fail.
    #[track_caller]
    pub fn run(self, arguments: &[&str]) -> Outcome {
        self.command(arguments).run()
    }

    #[track_caller]
    pub fn apply(self) -> Outcome {
        self.try_apply().ok()
    }

    #[track_caller]
    pub fn try_apply(self) -> Outcome {
        self.run(&["apply", "-auto-approve"])
    }

    /// Saves a plan as `saved.plan` and reads it back.
    #[track_caller]
    pub fn plan(self) -> Plan {
        self.plan_with(&[])
    }

    #[track_caller]
    pub fn plan_with(self, options: &[&str]) -> Plan {
        let output = self.run(&[&["plan", "-out=saved.plan"], options].concat()).ok();
        Plan::new(output, self.lab.direct().run(&["show", "-json", "saved.plan"]).ok().json())
    }

    /// Applies the last [`Route::plan`].
    #[track_caller]
    pub fn apply_saved(self) -> Outcome {
        self.run(&["apply", "saved.plan"]).ok()
    }
}
