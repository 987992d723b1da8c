//! One run, by resource and rule.

mod choice;
mod grouped;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value as Json, json};

pub use choice::Wanted;

use super::attention::{Attention, Concerns};
use super::item::{Place, Resource, Rewrite, RuleName};
use super::merged;
use super::name::Name;
use super::page::{Page, minute};
use super::room::{self, Room};
use crate::report::journal::{Event, Line};
use crate::report::log::{Effect, Entry};
use crate::report::tag::Labels;
use crate::report::terminal::counted;

/// The most objects that each get a heading.
const MAX_SINGLE: usize = 50;
const UNFINISHED: &str = "it was killed, or has not ended yet";

#[derive(Default)]
pub struct OneRun {
    about: Option<About>,
    /// Where each of its CLIs ran.
    places: BTreeSet<Place>,
    /// By the id of each CLI's run.
    failures: BTreeMap<String, Failure>,
    attention: Attention,
    /// By [`Resource::unique`].
    resources: BTreeMap<Resource, Object>,
    /// It has logged lines that are no longer there.
    is_rotated: bool,
    room: Room,
    concerns: Concerns,
}

#[derive(Serialize)]
struct Failure {
    #[serde(flatten)]
    place: Place,
    message: String,
}

struct Object {
    resource: Resource,
    /// If it has an address of its own.
    name: Option<Name>,
    rules: BTreeMap<RuleName, Acts>,
}

#[derive(Serialize)]
struct About {
    id: String,
    time: Timestamp,
    trace_id: Option<String>,
    policy_digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    workspace: Option<String>,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    labels: Labels,
}

/// What one rule did to one resource.
struct Acts {
    file: String,
    line: usize,
    reason: Option<String>,
    message: Option<String>,
    /// Several for one path and effect only where objects cannot be told apart.
    rewrites: BTreeMap<(Option<String>, Effect), Vec<Rewrite>>,
    /// The keys of those that open the report, and are not said again.
    told: BTreeSet<(Option<String>, Effect)>,
}

impl OneRun {
    fn note(&mut self, Line { time, run, policy_digest, event, .. }: Line) {
        self.about.get_or_insert_with(|| About {
            id: run.root_id().into(),
            time,
            trace_id: None,
            policy_digest,
            workspace: Some(run.workspace.clone()),
            labels: run.labels.clone(),
        });
        let place = Place { folder: Some(run.folder), workspace: Some(run.workspace) };
        // A wrapper's own failure is no folder's.
        if run.outer_run_id.is_some() || !matches!(event, Event::Failed(_)) {
            self.places.insert(place.clone());
        }
        let mut fail = |message| {
            self.failures.insert(run.run_id.clone(), Failure { place: place.clone(), message })
        };
        match event {
            Event::Started => _ = fail(UNFINISHED.into()),
            Event::Failed(reason) => _ = fail(reason),
            Event::Succeeded => _ = self.failures.remove(&run.run_id),
            Event::Planned(_) | Event::Logged => {}
        }
    }

    /// An apply plans again and logs the same rewrite, which is kept once.
    fn add(&mut self, entry: Entry) {
        let about = self.about.get_or_insert_with(|| About {
            id: entry.root_id().into(),
            time: entry.time,
            trace_id: None,
            policy_digest: entry.policy_digest.clone(),
            workspace: entry.workspace.clone(),
            labels: entry.labels.clone(),
        });
        about.trace_id = about.trace_id.take().or_else(|| entry.trace_id.clone());

        let (resource, name) = (Resource::of(&entry), RuleName::of(&entry));
        let (rewrite, key) = (Rewrite::of(&entry), (entry.path.clone(), entry.effect));
        let is_told = self.attention.add(&entry, &mut self.concerns);
        let unique = resource.unique();
        let alike = (self.resources.get(&unique))
            .and_then(|object| object.rules.get(&name)?.rewrites.get(&key));
        if alike.is_some_and(|alike| alike.contains(&rewrite))
            || !self.room.admit(room::size(&entry), None)
        {
            return;
        }
        self.places.insert(resource.place.clone());
        let object = self.resources.entry(unique);
        let object = object.or_insert_with(|| Object {
            resource,
            name: entry.address.is_some().then(|| Name::of(&entry)),
            rules: BTreeMap::new(),
        });
        let acts = object.rules.entry(name).or_insert_with(|| Acts {
            file: entry.file,
            line: entry.line,
            reason: entry.reason,
            message: entry.message,
            rewrites: BTreeMap::new(),
            told: BTreeSet::new(),
        });
        acts.told.extend(is_told.then(|| key.clone()));
        acts.rewrites.entry(key).or_default().push(rewrite);
    }

    pub fn json(&self) -> Json {
        let rule = |(name, acts): (&RuleName, &Acts)| {
            let rewrites: Vec<_> = acts.rewrites.values().flatten().collect();
            let Acts { file, line, reason, message, .. } = acts;
            let more = json!({"file": file, "line": line, "reason": reason, "rewrites": rewrites});
            let message = message.as_ref().map(|message| json!({ "message": message }));
            merged([json!(name), more].into_iter().chain(message))
        };
        let resources = self.resources.values().map(|Object { resource, rules, .. }| {
            merged([json!(resource), json!({"rules": Json::from_iter(rules.iter().map(rule))})])
        });
        let fields = [
            ("run", json!(self.about)),
            ("failures", json!(Vec::from_iter(self.failures.values()))),
            ("folders", json!(self.places)),
            ("resources", resources.collect()),
            ("left_out_lines", (self.room.left_out + self.concerns.left_out).into()),
        ];
        merged([self.attention.json(), Json::from_iter(fields)])
    }

    pub fn notices(&self) -> Vec<String> {
        let rotated =
            self.is_rotated.then(|| "What this run logged is no longer in the log.".into());
        [self.concerns.notice(), self.room.notice(), rotated].into_iter().flatten().collect()
    }

    pub fn write(&self, page: &mut Page) {
        let Some(about) = &self.about else { return page.paragraph(super::NOTHING) };
        let failed = self.failures.values().map(|failure| &failure.place);
        let places = BTreeSet::from_iter(
            self.places.iter().chain(failed).chain(self.attention.resources().map(|it| &it.place)),
        );
        let at = |place: &Place, page: &Page| {
            if places.len() > 1 { place.show(page) } else { String::new() }
        };

        let count = counted(self.resources.keys().map(Resource::count).sum(), "resource");
        let what = match self.resources.keys().any(Resource::has_twins) {
            _ if !self.failures.is_empty() || self.attention.has_refusal() => {
                "ran a command that failed".into()
            }
            _ if self.is_rotated => "ran".into(),
            _ if self.resources.is_empty() && self.room.left_out == 0 => "rewrote nothing".into(),
            true => format!("acted on up to {count}"),
            false => format!("acted on {count}"),
        };
        page.title(&format!("trueplan {what} at {}", minute(about.time)));
        for Failure { place, message } in self.failures.values() {
            page.item(
                0,
                &format!("the run failed{}, so this report may not be whole:", at(place, page)),
            );
            page.quoted_lines(1, message);
        }
        self.attention.write(page, |entry, page| at(&Resource::of(entry).place, page));
        if self.attention.resources().next().is_some() {
            page.heading("The run");
        }
        self.write_about(page, about);

        let untold = Vec::from_iter(
            self.resources
                .values()
                .filter(|it| it.rules.values().any(|acts| acts.untold().next().is_some())),
        );
        let is_large = untold.iter().filter(|it| it.resource.count() > 0).count() > MAX_SINGLE;
        for objects in untold.chunk_by(|a, b| a.resource.place == b.resource.place) {
            let place = objects.first().map(|it| at(&it.resource.place, page)).unwrap_or_default();
            let (grouped, single): (Vec<_>, Vec<_>) =
                objects.iter().partition(|it| is_large && it.resource.count() > 0);
            single.into_iter().for_each(|object: &Object| object.write(page, &place));
            grouped::write(page, &grouped, &place);
        }
    }

    fn write_about(&self, page: &mut Page, about: &About) {
        let folders =
            BTreeSet::from_iter(self.places.iter().filter_map(|place| place.folder.as_ref()));
        let folders = Vec::from_iter(folders.into_iter().map(|folder| page.quote(folder)));
        match folders.as_slice() {
            [] => {}
            [only] if *only == page.quote(".") => {}
            [only] => page.item(0, &format!("folder {only}")),
            all => page.item(0, &format!("{} folders: {}", all.len(), all.join(", "))),
        }
        let is_everywhere =
            |name: &&String| self.places.iter().all(|it| it.workspace.as_ref() == Some(name));
        let workspace =
            about.workspace.as_ref().filter(is_everywhere).map(|name| ("workspace".into(), name));
        let labels = about.labels.iter().map(|(name, value)| (page.quote(name), value));
        let ids = [("run".into(), &about.id)]
            .into_iter()
            .chain(about.trace_id.iter().map(|id| ("trace".into(), id)));
        for (name, value) in
            Vec::<(String, _)>::from_iter(workspace.into_iter().chain(labels).chain(ids))
        {
            page.item(0, &format!("{name} {}", page.quote(value)));
        }
    }
}

impl Object {
    fn write(&self, page: &mut Page, place: &str) {
        page.heading(&(self.resource.show(page) + place));
        for (name, acts) in self.rules.iter().filter(|(_, acts)| acts.untold().next().is_some()) {
            page.item(0, &acts.title(name, page));
            acts.untold().for_each(|rewrite| page.item(1, &rewrite.show(page)));
            page.quoted_lines(1, acts.message.as_deref().unwrap_or_default());
        }
    }
}

impl Acts {
    fn title(&self, name: &RuleName, page: &Page) -> String {
        let place = page.quote(&format!("{}:{}", self.file, self.line));
        let reason = self.reason.as_ref().map(|text| format!(": {}", page.quote(text)));
        format!("{} ({place}){}", name.show(page), reason.unwrap_or_default())
    }

    fn untold(&self) -> impl Iterator<Item = &Rewrite> {
        self.rewrites.iter().filter(|(key, _)| !self.told.contains(key)).flat_map(|(_, all)| all)
    }
}
