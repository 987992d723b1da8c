//! One run: one version of the policy, one reading of the clock, one log.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::launch::channel::{Channel, Observe};
use crate::launch::coordinator::Note;
use crate::launch::once::once_per_command;
use crate::launch::unignore::{LetThrough, Unignored};
use crate::os::{self, atomic, clock::today, environment, files};
use crate::policy::{self, Layer, Mode, Policy, Rule, Source, hex};
use crate::report::Reporter;
use crate::report::journal::{self, Journal};
use crate::report::tag::{Tag, labels_in_environment};
use crate::value::Text;
use crate::workspace::layers::{self, unread};
use crate::workspace::state::selected_workspace;
use crate::workspace::{Locked, WorkingFolder};

/// Names the private folder of the run that a process belongs to.
const FOLDER_VARIABLE: &str = "TRUEPLAN_RUN";
const TASK_VARIABLE: &str = "TRUEPLAN_RUN_TASK";
const SNAPSHOT: &str = "run.json";
const FORMAT: u32 = 4;

const POLICY_VARIABLE: &str = "TRUEPLAN_POLICY";
const ORGANISATION_VARIABLE: &str = "TRUEPLAN_ORG_DIR";
const LOG_VARIABLE: &str = "TRUEPLAN_LOG";

/// What the command that started the CLI wants of the proxy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    #[default]
    Proxy,
    AdoptCollect,
    AdoptRecord,
    Suggest,
    RecordTests,
    Explain,
    /// The CLI only reads something for trueplan.
    Read,
}

impl Task {
    /// Whether the command learns from the plan of every object.
    pub fn watches(self) -> bool {
        matches!(self, Self::Suggest | Self::RecordTests | Self::Explain)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    version: u32,
    pub tag: Tag,
    /// In UTC.
    pub today: Date,
    pub log: PathBuf,
    /// Its own and those of the runs that it is inside. A plan that is only looked at has none.
    pub(super) journals: Vec<PathBuf>,
    /// Where the outermost run began.
    start: PathBuf,
    /// Whether what needs attention is an error.
    pub is_strict: bool,
    /// `suggest --applied`.
    pub is_applied: bool,
    /// To the command that started the run. Without one there is none.
    pub channel: Option<Channel>,
    /// Whether that command started this very CLI, and so knows its state.
    pub is_coordinated: bool,
    #[serde(skip)]
    pub outer: Option<Outer>,
    /// The run's private folder, which is removed at its end. Only trueplan's commands make one.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
    #[serde(skip)]
    pub task: Task,
    /// Both layers.
    pub sources: Vec<Source>,
    /// A sentence on each thing that was passed over when the policy was read for this run.
    #[serde(skip)]
    pub unread: Vec<String>,
    /// The labels of the project rules that `--skip` lifts.
    pub skip: Vec<String>,
    /// `TRUEPLAN_MODE`.
    pub mode: Mode,
    /// Whether the project layer was named, and so holds in every folder.
    named: bool,
    /// Whether the command is a wrapper such as Terragrunt, whose CLIs each get a run of their own.
    pub wraps: bool,
    /// Whether the command applies a saved plan, which it does not show again.
    pub applies_saved_plan: bool,
    /// What the CLI's modules no longer ignore, so that the proxies must.
    pub unignored: Unignored,
    /// That of the encrypted plan which is applied.
    pub let_through: LetThrough,
    /// The addresses that `-replace` names. Their objects' first Plan call looks like any other.
    pub(super) replaced: Vec<Text>,
    /// The folder whose checkout held the organisation's bundles.
    checkout: PathBuf,
    /// Where the CLI works.
    working_folder: PathBuf,
    /// The variables that name files, as they were when those were read.
    variables: BTreeMap<String, Option<OsString>>,
}

/// The run whose wrapper or provisioner started this one.
#[derive(Clone)]
pub struct Outer {
    pub channel: Channel,
    /// Whether both have one `TRUEPLAN_LOG`.
    pub shares_log: bool,
}

impl Run {
    /// Reads the policy and the clock for a new run. Inside another run it takes them from that.
    pub fn start(
        working_folder: &WorkingFolder,
        policies: &[PathBuf],
        skip: &[String],
    ) -> Result<Self> {
        let mut run = Self::without_policy(working_folder)?;
        match Self::outer() {
            Some(outer) => run.read_within(outer, policies)?,
            None => {
                run.read(policies)?;
                run.unread = unread::of_organisation(&run.sources);
                run.unread.extend(unread::of_project(policies, &working_folder.path, &run.sources));
            }
        }
        run.skip.extend_from_slice(skip);
        run.skip.sort();
        run.skip.dedup();
        Ok(run)
    }

    /// The run that this launch of the proxy belongs to.
    pub fn current(working_folder: &WorkingFolder) -> Result<Self> {
        let Some(folder) = Self::folder_in_environment() else {
            let mut run = Self::without_policy(working_folder)?;
            run.read(&[])?;
            run.tag.run_id = os::parent::id();
            run.agree_with_first_launch(working_folder)?;
            return Ok(run);
        };
        let mut run = Self::load(&folder).with_context(|| {
            format!("the `trueplan run` that set {FOLDER_VARIABLE} is over. Run the command again")
        })?;
        run.check_against(Path::new(layers::SYSTEM_FOLDER))?;
        // A CLI that passed the shims by has no run of its own, but it has its own workspace and state.
        let selected = selected_workspace(working_folder);
        if run.wraps || run.working_folder != working_folder.path || run.tag.workspace != selected {
            (run.tag.workspace, run.is_coordinated) = (selected, false);
            run.tag.folder = folder_name(working_folder, &run.start);
        }
        if run.working_folder != working_folder.path {
            run.unignored.clear();
        }
        if let Some(task) = environment::text(TASK_VARIABLE) {
            run.task = serde_json::from_str(&task).context(TASK_VARIABLE)?;
        }
        Ok(run)
    }

    /// The channel, for what only the command that started this very CLI can know.
    pub fn coordinator(&self) -> Option<&Channel> {
        self.channel.as_ref().filter(|_| self.is_coordinated && self.task != Task::Read)
    }

    pub fn journal(&self, policy_digest: &str) -> Journal {
        Journal {
            files: self.journals.clone(),
            run: self.tag.clone(),
            log: self.log.clone(),
            policy_digest: policy_digest.into(),
        }
    }

    /// `provider` is that of a proxy.
    pub fn reporter(&self, policy: &Policy, provider: Option<Locked>) -> Result<Reporter> {
        let outlet = self.channel.as_ref().map(Channel::outlet);
        Reporter::new(
            self.journal(&policy.digest),
            outlet,
            provider,
            self.is_strict && self.task == Task::Proxy,
        )
    }

    /// Leaves `note` with the command that started the run, if one did.
    pub fn observe(&self, note: Note) -> Result<()> {
        self.channel.as_ref().map_or(Ok(()), |channel| channel.ask_now(Observe { note }))
    }

    /// The private folder of the run that this process belongs to.
    pub(super) fn folder_in_environment() -> Option<PathBuf> {
        environment::path(FOLDER_VARIABLE)
    }

    /// Without `trueplan run`, a run is one command of the CLI. It keeps the date that its first
    /// launch read, and fails if that launch read another policy.
    fn agree_with_first_launch(&mut self, working_folder: &WorkingFolder) -> Result<()> {
        let texts = Vec::from_iter(self.sources.iter().map(|source| (source.layer, &source.text)));
        let ours = (self.today, files::short_digest(&serde_json::to_vec(&texts)?));
        if let Ok(Some((today, policy))) = once_per_command(working_folder, "policy", &ours) {
            if policy != ours.1 {
                bail!("the policy changed while this command was running. Run the command again");
            }
            self.today = today;
        }
        Ok(())
    }

    /// The compiled policy, with `--skip` and `TRUEPLAN_MODE` applied.
    pub fn policy(&self) -> Result<Policy> {
        Ok(self.policy_and_skipped()?.0)
    }

    /// [`Self::policy`], and the rules that `--skip` took out of it.
    pub fn policy_and_skipped(&self) -> Result<(Policy, Vec<Rule>)> {
        let mut policy = policy::compile(&self.sources)?;
        let in_project = |rule: &Rule| rule.origin.layer == Layer::Project;
        let lifted = |rule: &mut Rule| in_project(rule) && self.skip.contains(&rule.origin.label);
        let skipped = policy.rules.extract_if(.., lifted).collect();
        if self.mode == Mode::Audit {
            for rule in policy.rules.iter_mut().filter(|rule| in_project(rule)) {
                rule.mode = Mode::Audit;
            }
        }
        Ok((policy, skipped))
    }

    /// Whether `-replace` names the object that is stored at one of `addresses`.
    pub fn replaces(&self, addresses: &[Text]) -> bool {
        !addresses.is_empty() && addresses.iter().all(|address| self.replaced.contains(address))
    }

    /// Leaves the run in its private `folder` for the proxy to find.
    pub fn save(&self, folder: &Path) -> Result<()> {
        atomic::overwrite(&folder.join(SNAPSHOT), &[&serde_json::to_vec(self)?])
            .with_context(|| format!("cannot write in {}", folder.display()))
    }

    /// The environment under which [`Self::current`] finds the run that was saved in `folder`.
    pub fn environment(folder: &Path, task: Task) -> Result<[(&'static str, OsString); 2]> {
        Ok([
            (FOLDER_VARIABLE, folder.into()),
            (TASK_VARIABLE, serde_json::to_string(&task)?.into()),
        ])
    }

    /// The run whose wrapper or provisioner has started this process.
    fn outer() -> Option<Self> {
        Self::load(&Self::folder_in_environment()?).ok()
    }

    /// All of a new run that a broken policy or setting cannot keep from being known.
    pub fn without_policy(working_folder: &WorkingFolder) -> Result<Self> {
        let mut id = [0; 8];
        getrandom::fill(&mut id).ok().context("the system gives no random numbers")?;
        let (outer, variables) = (Self::outer(), variables());
        // A variable that is unchanged means what it did where the outer run began, even if it is relative.
        let shares_log = |outer: &&Self| {
            environment::path(LOG_VARIABLE).is_some()
                && outer.variables.get(LOG_VARIABLE) == variables.get(LOG_VARIABLE)
        };
        let shared_log = outer.as_ref().filter(shares_log).map(|outer| outer.log.clone());
        let start =
            outer.as_ref().map_or_else(std::env::current_dir, |outer| Ok(outer.start.clone()))?;
        let own_journal = working_folder.own_data().join(journal::FILE);
        // After `-chdir`, the report is asked for where the command was typed.
        let others = match &outer {
            Some(outer) => outer.journals.clone(),
            None => vec![WorkingFolder::open(&start)?.own_data().join(journal::FILE)],
        };
        let journals = BTreeSet::from_iter(others.into_iter().chain([own_journal]));
        Ok(Self {
            version: FORMAT,
            tag: Tag {
                run_id: hex(&id),
                outer_run_id: outer.as_ref().map(|outer| outer.tag.root_id().into()),
                workspace: selected_workspace(working_folder),
                folder: folder_name(working_folder, &start),
                labels: labels_in_environment().unwrap_or_default(),
            },
            today: outer.as_ref().map_or_else(today, |outer| outer.today),
            journals: journals.into_iter().collect(),
            start,
            is_strict: outer.as_ref().is_some_and(|outer| outer.is_strict),
            outer: outer
                .and_then(|it| it.channel)
                .map(|channel| Outer { channel, shares_log: shared_log.is_some() }),
            log: shared_log.map_or_else(|| working_folder.log(), Ok)?,
            is_applied: false,
            channel: None,
            is_coordinated: false,
            folder: None,
            task: Task::Proxy,
            sources: Vec::new(),
            unread: Vec::new(),
            skip: Vec::new(),
            mode: Mode::Enforce,
            named: false,
            wraps: false,
            applies_saved_plan: false,
            unignored: Unignored::new(),
            let_through: LetThrough::new(),
            replaced: Vec::new(),
            checkout: working_folder.path.clone(),
            working_folder: working_folder.path.clone(),
            variables,
        })
    }

    fn read(&mut self, policies: &[PathBuf]) -> Result<()> {
        self.sources = layers::organisation(&self.working_folder)?;
        self.sources.extend(layers::project(policies, &self.working_folder)?);
        self.named = !layers::named(policies).is_empty();
        self.read_settings()
    }

    /// Takes the policy from the `outer` run, unless this one has been given another.
    fn read_within(&mut self, outer: Self, policies: &[PathBuf]) -> Result<()> {
        outer.check_against(Path::new(layers::SYSTEM_FOLDER))?;
        (self.sources, self.skip, self.named, self.checkout) =
            (outer.sources, outer.skip, outer.named, outer.checkout);
        let is_changed = |name: &str| outer.variables.get(name) != self.variables.get(name);
        if is_changed(ORGANISATION_VARIABLE) {
            let added = layers::organisation(&self.working_folder)?;
            self.unread = unread::of_organisation(&added);
            layers::add_new(&mut self.sources, added);
        }
        if !self.named || !policies.is_empty() || is_changed(POLICY_VARIABLE) {
            let project = layers::project(policies, &self.working_folder)?;
            self.unread.extend(unread::of_project(policies, &self.working_folder, &project));
            self.named = !layers::named(policies).is_empty();
            self.sources.retain(|source| source.layer == Layer::Organisation);
            self.sources.extend(project);
        }
        self.read_settings()
    }

    fn read_settings(&mut self) -> Result<()> {
        let modes = [("enforce", Mode::Enforce), ("audit", Mode::Audit)];
        self.mode = environment::choice("TRUEPLAN_MODE", &modes)?.unwrap_or(Mode::Enforce);
        let switch = [("1", true), ("true", true), ("0", false), ("false", false)];
        self.is_strict |= environment::choice("TRUEPLAN_STRICT", &switch)? == Some(true);
        self.tag.labels = labels_in_environment()?;
        Ok(())
    }

    fn load(folder: &Path) -> Result<Self> {
        let run: Self = serde_json::from_slice(&std::fs::read(folder.join(SNAPSHOT))?)?;
        if run.version != FORMAT {
            bail!("it was started by another version of trueplan");
        }
        Ok(Self { folder: Some(folder.into()), ..run })
    }

    /// A snapshot is found through the environment, which must be able neither to drop what
    /// `system_folder` requires nor to revive its old waivers.
    fn check_against(&self, system_folder: &Path) -> Result<()> {
        let required = layers::system(system_folder, &self.checkout)?;
        let held = |wanted: &Source| {
            self.sources.iter().any(|ours| ours.layer == wanted.layer && ours.text == wanted.text)
        };
        if let Some(Source { name, .. }) = required.iter().find(|source| !held(source)) {
            bail!("{name} changed while this command was running. Run the command again");
        }
        if !required.is_empty() && self.today.saturating_add(2.days()) < today() {
            bail!("this run began on {}, which is too long ago. Run the command again", self.today);
        }
        Ok(())
    }
}

fn variables() -> BTreeMap<String, Option<OsString>> {
    let names = [POLICY_VARIABLE, ORGANISATION_VARIABLE, LOG_VARIABLE];
    names.map(|name| (name.into(), environment::path(name).map(OsString::from))).into()
}

/// See [`Tag::folder`].
fn folder_name(working_folder: &WorkingFolder, start: &Path) -> String {
    let home = working_folder.home();
    match home.strip_prefix(layers::repository_root(home).unwrap_or(start)) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        inside => inside.unwrap_or(home).display().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_launches_keep_the_date_and_refuse_another_policy() {
        let root = tempfile::tempdir().unwrap();
        let folder = WorkingFolder { path: root.path().into(), data_dir: root.path().into() };
        let launch = |text: &str, day| {
            let mut run = Run::without_policy(&folder).unwrap();
            run.sources = vec![Source::new("p", text, Layer::Project)];
            run.today = jiff::civil::date(2030, 1, day);
            run.agree_with_first_launch(&folder).map(|()| run.today.day())
        };
        assert_eq!([1, 2].map(|day| launch("a", day).unwrap()), [1, 1]);
        assert!(launch("b", 1).unwrap_err().to_string().contains("policy changed"));
    }

    #[test]
    fn a_snapshot_cannot_drop_or_outlive_the_system_folder() {
        let system = tempfile::tempdir().unwrap();
        let text = "use \"aws\" {}";
        std::fs::write(system.path().join("guard.hcl"), text).unwrap();
        let check = |layer, today| {
            let source = Source::new("guard.hcl", text, layer);
            let run = Run::without_policy(&WorkingFolder::open(system.path()).unwrap()).unwrap();
            Run { today, sources: vec![source], ..run }.check_against(system.path())
        };
        check(Layer::Organisation, today()).unwrap();
        assert!(check(Layer::Project, today()).unwrap_err().to_string().contains("guard.hcl"));
        let stale = check(Layer::Organisation, today() - 30.days());
        assert!(stale.unwrap_err().to_string().contains("too long ago"));
    }
}
