//! Shorthand for tests that run on the test provider's `test_thing`.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, test_kill_process};
use serde_json::Value;

use super::{Cli, Lab, Outcome, Running, TEST, TEST5, tool, wait_until};

/// Lets HCL be written on one line: `; `, `{ ` and ` }` each start a new one.
pub fn expand(hcl: &str) -> String {
    hcl.replace("; ", "\n").replace("{ ", "{\n").replace(" }", "\n}")
}

/// The policy that leaves the `size` of a `test_thing` to its owner.
pub fn capacity() -> String {
    rule("own capacity", "attributes = [size]")
}

/// A rule about `test_thing`. `head` is its kind and label, as in `own capacity`.
pub fn rule(head: &str, body: &str) -> String {
    rule_on("test_thing", head, body)
}

/// [`rule`] for any resource type.
pub fn rule_on(resource: &str, head: &str, body: &str) -> String {
    let (kind, label) = head.split_once(' ').unwrap();
    format!("{kind} \"{label}\" {{\nresource = \"{resource}\"\n{}\n}}\n", expand(body))
}

/// An expression that is unknown during a plan, and `expression` during the apply.
pub fn later(expression: &str) -> String {
    format!("(timestamp() == \"\" ? null : {expression})")
}

impl Lab {
    /// Terraform and a framework provider on protocol 6.
    pub fn framework(policy: &str) -> Self {
        let lab = Self::new(Cli::Terraform, &[TEST]);
        lab.policy(policy);
        lab
    }

    /// OpenTofu and an SDKv2 provider on protocol 5.
    pub fn sdk(policy: &str) -> Self {
        let lab = Self::new(Cli::Tofu, &[TEST5]);
        lab.policy(policy).cloud.switch("sdk", true);
        lab
    }

    /// Between them, these cover both CLIs, both protocols and both ways of writing a provider.
    pub fn both(policy: &str) -> [Self; 2] {
        [Self::framework(policy), Self::sdk(policy)]
    }

    /// Writes or rewrites `test_thing.<name>`, whose id is `name`. `body` goes through [`expand`].
    pub fn thing(&self, name: &str, body: &str) -> &Self {
        self.resource("test_thing", name, body)
    }

    /// [`Lab::thing`] for any of the test provider's types.
    pub fn resource(&self, kind: &str, name: &str, body: &str) -> &Self {
        let body = expand(body);
        let text = format!("resource \"{kind}\" \"{name}\" {{\nname = \"{name}\"\n{body}\n}}\n");
        self.write(format!("{name}.tf"), text)
    }

    /// Configures the test provider.
    pub fn provider(&self, body: &str) -> &Self {
        self.write("provider.tf", format!("provider \"test\" {{\n{}\n}}\n", expand(body)))
    }

    /// Writes the organisation's policy.
    pub fn organisation(&mut self, policy: &str) -> &mut Self {
        self.write("../org/policy.hcl", policy);
        self.env("TRUEPLAN_ORG_DIR", self.root.join("org"))
    }

    /// Has OpenTofu encrypt the plans that it saves.
    pub fn encrypt_plans(&mut self) -> &mut Self {
        self.env(
            "TF_ENCRYPTION",
            r#"key_provider "pbkdf2" "k" {
                 passphrase = "only for this one test"
                 iterations = 200000
               }
               method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
               plan { method = method.aes_gcm.m }"#,
        )
    }

    /// Makes trueplan start a script in the CLI's place, which runs `first` and then the real `$cli`.
    pub fn wrap_cli(&mut self, first: &str) -> &mut Self {
        let name = self.cli.name();
        let script = format!("#!/bin/sh\ncli={:?}\n{first}\nexec \"$cli\" \"$@\"\n", tool(name));
        self.write_executable(format!("../bin/{name}"), &script);
        self.env("PATH", format!("{}/bin:/usr/bin:/bin", self.root.display()))
    }

    /// Has each plan that is saved through trueplan overwritten, so that the CLI cannot show it.
    pub fn spoil_saved_plans(&mut self) -> &mut Self {
        self.wrap_cli(
            r#""$cli" "$@"; status=$?
               for word; do
                 [ "$last" != -out ] || echo spoilt >"$word"
                 case $word in -out=*) echo spoilt >"${word#-out=}" ;; esac
                 last=$word
               done
               exit $status"#,
        )
    }

    /// Runs `trueplan adopt OPTIONS -- CLI WORDS`.
    pub fn adopt(&self, options: &[&str], words: &[&str]) -> Outcome {
        self.trueplan(&[&["adopt"], options, &["--", self.cli.name()], words].concat())
    }

    /// Sets these attributes of an object behind Terraform's back.
    #[track_caller]
    pub fn drift(&self, id: &str, attributes: Value) -> &Self {
        self.cloud.edit(id, |object| {
            object.as_object_mut().unwrap().extend(attributes.as_object().unwrap().clone());
        });
        self
    }

    /// One attribute of each of these live objects.
    #[track_caller]
    pub fn live<const N: usize>(&self, attribute: &str, ids: [&str; N]) -> [Value; N] {
        ids.map(|id| self.cloud.get(id)[attribute].take())
    }

    /// What trueplan wrote in a run with `-json`: its diagnostics, its own lines and the log.
    /// Terraform's snippets are left out, since they quote the configuration.
    pub fn written(&self, run: &Outcome) -> String {
        let words = |found: &Value| format!("{}{}\n", found["summary"], found["detail"]);
        let log = self.log().into_iter().map(|line| format!("{line}\n"));
        run.diagnostics().iter().map(words).chain(log).collect::<String>() + &run.stderr
    }

    /// The distinct `rule effect path` of the log's lines, sorted.
    pub fn logged(&self) -> Vec<String> {
        let words = |entry: &Value| {
            ["rule", "effect", "path"].map(|key| entry[key].as_str().unwrap_or_default()).join(" ")
        };
        let mut lines: Vec<_> = self.log().iter().map(|e| words(e).trim().to_owned()).collect();
        lines.sort();
        lines.dedup();
        lines
    }

    /// Waits until `command` is in the call that the switch `hang_in` names, and returns that call.
    #[track_caller]
    pub fn hanging(&self, command: &mut Running) -> Value {
        wait_until("the provider hangs", || {
            assert!(!command.has_ended(), "it ended first: {}", command.output());
            self.cloud.calls("hanging").pop()
        })
    }

    /// Asserts that each test provider and the process that started it ends, and no socket stays.
    #[track_caller]
    pub fn assert_nothing_left(&self) {
        for launch in self.cloud.calls("launch") {
            for pid in [&launch["pid"], &launch["parent"]] {
                wait_until(&format!("process {pid} ends"), || (!is_running(pid)).then_some(()));
            }
        }
        let mut sockets = files_under(&self.root);
        sockets.retain(|path| fs::symlink_metadata(path).unwrap().file_type().is_socket());
        assert_eq!(sockets, [] as [PathBuf; 0]);
    }

    /// Everything but folders under a path, which need not exist. Links are not followed.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        files_under(&self.path(folder))
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    entries
        .flat_map(|entry| match entry.file_type().unwrap().is_dir() {
            true => files_under(&entry.path()),
            false => vec![entry.path()],
        })
        .collect()
}

fn is_running(pid: &Value) -> bool {
    // In a container, nothing may ever reap an orphan.
    let zombie = fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| s.contains(") Z "));
    !zombie && test_kill_process(Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap()).is_ok()
}
