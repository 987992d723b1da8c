//! One object, its configuration and its state, as a history changes them.

use super::adapter::Trueplan;
use super::checks::{Fault, Property};
use super::extras::{Removal, respelled};
use super::history::{Change, History, Run, Step, first_config, writable};
use super::memory::{Memory, Outcome};
use super::object::{Attr, Field, Object, Shape, Subject};
use super::places::{INHERITED, Place, Places};
use super::plain::{Action, Plain, Resource};
use super::policy::{Policy, Rule};
use super::provider::{Kind, Provider};
use super::tally::Tally;

#[derive(Clone)]
pub struct World {
    pub kind: Kind,
    pub policy: Policy,
    pub config: Object,
    /// The configuration and the default tags before the last edit.
    previous: (Object, Field),
    pub ignored: Option<Attr>,
    pub provider: Provider,
    pub trueplan: Trueplan,
    /// One for each of [`Attr::CONFIGURABLE`].
    pub memories: [Memory; 4],
    pub removal: Removal,
    /// Whether an apply is followed by a plan, which must be empty.
    pub plans_again: bool,
}

impl World {
    pub fn new(history: &History) -> Self {
        let config = first_config(history.kind.subject);
        Self {
            kind: history.kind,
            policy: history.policy,
            previous: (config.clone(), Field::Null),
            config,
            ignored: None,
            provider: Provider::new(history.kind),
            trueplan: Trueplan::new(history.kind, history.policy),
            memories: Default::default(),
            removal: Removal::default(),
            plans_again: true,
        }
    }

    fn shape(&self, attr: Attr) -> Shape {
        self.kind.subject.shape(attr)
    }

    pub fn places(&self, object: Option<&Object>, attr: Attr) -> Places {
        object.map(|it| Places::of(&it[attr], self.shape(attr))).unwrap_or_default()
    }

    pub fn take(&mut self, step: Step, tally: &mut Tally) -> Result<(), Fault> {
        if matches!(step, Step::Edit(..) | Step::EditDefaultTags(_) | Step::CatchUp(_)) {
            self.previous = (self.config.clone(), self.provider.default_tags.clone());
        }
        match step {
            Step::Edit(attr, change) => {
                self.configure(attr, change.made_to(&self.config[attr], self.shape(attr)));
            }
            Step::EditDefaultTags(change) => {
                let tags = &mut self.provider.default_tags;
                *tags = change.made_to(tags, Shape::Map);
            }
            Step::CatchUp(attr) => self.catch_up(attr),
            Step::Revert => {
                std::mem::swap(&mut self.config, &mut self.previous.0);
                std::mem::swap(&mut self.provider.default_tags, &mut self.previous.1);
            }
            Step::Ignore(attr) => self.ignored = attr,
            Step::Outside(attr, change) => self.change_outside(attr, change),
            Step::Vanish => self.provider.live = None,
            Step::Refresh => {
                self.trueplan = self.refreshed(tally)?;
                self.note_returned();
            }
            Step::Apply(run) if run.destroy && self.provider.live.is_none() => {}
            Step::Apply(run) => match self.policy.extra {
                Some(extra) => self.run_with(extra, run, tally)?,
                None => self.run(run, tally)?,
            },
            Step::ApplyWithoutTrueplan => self.run_without_trueplan(),
            Step::Import => self.import(),
            Step::Adopt => self.adopt(),
            Step::DamageRecord if self.trueplan.damage_record() => {
                self.removal = self.removal.perhaps(Removal::NotDue);
                self.memories.iter_mut().for_each(Memory::note_damage);
            }
            Step::DamageRecord => {}
            Step::AgeRecord => self.trueplan.age_record(),
            Step::ChangeRule(attr, rule) => {
                if rule.claim() != self.policy.rules(attr)[0].claim() {
                    self.memories[attr as usize].note_new_claim();
                }
                *if attr == Attr::Size { &mut self.policy.size } else { &mut self.policy.main } =
                    rule;
                self.trueplan.set_policy(self.policy);
            }
        }
        Ok(())
    }

    /// Whether a rule needs a record of `attr`, and the type can hold one.
    pub fn records(&self, attr: Attr) -> bool {
        self.kind.holds_record() && self.policy.claims(attr)
    }

    fn configure(&mut self, attr: Attr, field: Field) {
        self.config[attr] = writable(self.kind.subject, attr, field);
    }

    fn catch_up(&mut self, attr: Attr) {
        let (shape, Some(live)) = (self.shape(attr), &self.provider.live) else { return };
        let defaults = self.provider.default_tags.entries();
        let field = match &live[attr] {
            field if shape == Shape::Scalar && field.is_blank() => Field::Null,
            field => field.map(shape, |entry| (!defaults.contains(&entry)).then_some(entry)),
        };
        self.configure(attr, field);
    }

    pub fn change_outside(&mut self, attr: Attr, change: Change) {
        let (shape, Some(live)) = (self.shape(attr), &mut self.provider.live) else { return };
        let changed = Field::Known(change.made_to(&live[attr], shape).entries().to_vec());
        let (before, after) = (Places::of(&live[attr], shape), Places::of(&changed, shape));
        self.memories[attr as usize].note_outside_change(&before, &after);
        live[attr] = changed;
    }

    pub fn resource(&self, run: Run) -> Resource {
        let mut config = self.config.clone();
        if let Some((attr, part)) = run.unknown {
            config[attr] = part.hide(&config[attr], self.shape(attr));
        }
        let config = (!run.destroy).then_some(config);
        Resource {
            config,
            ignored: self.ignored,
            is_unignored: false,
            force_replace: run.force_replace,
            plain_overrides: run.plain_overrides,
        }
    }

    /// Terraform alone, with this state and a copy of the live object.
    pub fn twin(&self, mended: bool) -> Plain {
        let provider = Provider { mended, ..self.provider.clone() };
        let mut twin = Plain { state: self.trueplan.state(), provider };
        twin.refresh();
        twin
    }

    pub fn refreshed(&mut self, tally: &mut Tally) -> Result<Trueplan, Fault> {
        let stored = self.trueplan.state();
        for attr in [Attr::Size, Attr::Main] {
            // A type without a record goes by the manifest in its state, not by what that derives.
            let stand_in =
                if self.kind.holds_record() { self.kind.subject.mirror(attr) } else { attr };
            let places = self.places(stored.as_ref(), stand_in);
            let sees_values =
                self.policy.rules(attr).iter().all(|it| it.claim() != Some(Rule::Elements));
            self.memories[attr as usize].note_stored(&places, sees_values);
        }
        let refreshed = self.trueplan.refreshed(&mut self.provider);
        let (state, read) =
            (refreshed.state(), stored.as_ref().and_then(|it| self.provider.read(it)));
        let due = match (&read, &stored, self.policy.respells()) {
            (Some(read), Some(stored), true) => Some(respelled(read, stored)),
            _ => read.clone(),
        };
        let property = if due == read { Property::StateIsTrue } else { Property::SpellingStays };
        tally.check(property, true, state == due, || {
            format!("the refresh gives {state:?}, the provider {read:?}")
        })?;
        Ok(refreshed)
    }

    pub fn note_returned(&mut self) {
        let state = self.trueplan.state();
        for attr in [Attr::Size, Attr::Main] {
            let places = self.places(state.as_ref(), self.kind.subject.mirror(attr));
            let records = self.records(attr);
            self.memories[attr as usize].note_returned(places, records);
        }
    }

    /// Each attribute in a run that has just ended, given the live object at its plan and its apply.
    pub fn outcomes(&self, seen: Option<&Object>, before: Option<&Object>) -> [Outcome; 4] {
        let built = self.provider.built(&self.config);
        Attr::CONFIGURABLE.map(|attr| {
            let mut written = self.places(Some(&self.config), attr);
            // To write a zero value is an edit, though the service takes it for unset.
            for zero in self.config[attr].entries().iter().filter(|it| it.is_zero()) {
                written.push(Place::Value(zero.key), zero.value);
            }
            let default_tags =
                if attr == Attr::Main { self.provider.default_tags.clone() } else { Field::Null };
            for tag in default_tags.entries() {
                if !written.has(tag.key) {
                    written.push(Place::Value(tag.key), tag.value);
                    written.push(Place::Value(tag.key), INHERITED);
                }
            }
            Outcome {
                shape: self.shape(attr),
                is_sent_as_one: self.shape(attr).is_ordered()
                    || (attr == Attr::Main && self.kind.document.is_some()),
                source: [self.config[attr].clone(), default_tags],
                written,
                built: self.places(Some(&built), attr),
                seen: self.places(seen, attr),
                before: self.places(before, attr),
                after: self.places(self.provider.live.as_ref(), attr),
                ignored: self.ignored == Some(attr),
                overlooked: attr == Attr::Main
                    && self.kind.subject == Subject::Disk
                    && !self.policy.mends(),
                left_to_provider: attr == Attr::Size && self.config[attr] == Field::Null,
            }
        })
    }

    fn run_without_trueplan(&mut self) {
        let (mut plain, resource) = (self.twin(false), self.resource(Run::default()));
        let action = plain.action(&resource);
        plain.apply(&resource, action == Action::Replace);
        let before = std::mem::replace(&mut self.provider.live, plain.provider.live);
        let survives = action == Action::None || (action == Action::Update && !self.kind.legacy);
        self.trueplan.overwrite(plain.state.as_ref(), survives);
        self.note_plain_removal();
        if action >= Action::Replace {
            self.memories = Default::default();
        }
        let outcomes = self.outcomes(before.as_ref(), before.as_ref());
        for (outcome, memory) in outcomes.iter().zip(&mut self.memories) {
            memory.note_plain_apply(outcome, survives && self.kind.holds_record());
        }
    }
}
